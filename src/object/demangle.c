#include "object/demangle.h"

#include "base/text.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

/* Back references let a short name grow exponentially. */
enum { DEMANGLED_LIMIT = 32768 };

struct demangled {
	char text[DEMANGLED_LIMIT];
	size_t length;
	jmp_buf too_long;
};

static void append(const char *part, size_t length, void *context)
{
	struct demangled *name = context;

	if (length > sizeof(name->text) - name->length)
		longjmp(name->too_long, 1);
	memcpy(name->text + name->length, part, length);
	name->length += length;
}

static bool run_demanglers(const char *name, struct demangled *result)
{
	if (setjmp(result->too_long))
		return false;
	/* Rust first, since its older names are also valid C++ ones. */
	result->length = 0;
	if (rust_demangle_callback(name, DMGL_NO_OPTS, append, result))
		return true;
	result->length = 0;
	return cplus_demangle_v3_callback(name, DMGL_PARAMS | DMGL_ANSI, append, result);
}

const char *demangle(struct arena *arena, const char *name)
{
	struct demangled result;

	if (!text_starts_with(name, "_Z") && !text_starts_with(name, "_R"))
		return name;
	return run_demanglers(name, &result) ? arena_copy(arena, result.text, result.length) : name;
}
