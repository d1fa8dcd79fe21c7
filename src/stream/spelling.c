#include "stream/spelling.h"

#include "base/text.h"
#include "object/demangle.h"
#include "runtime/jit_table.h"
#include "runtime/runtime.h"
#include "symbol/name_outline.h"

#include <inttypes.h>

/* Leaves the text empty for a name that no runtime knows. */
static struct tacho_error *spell_generated(const struct frames *frames, const char *announced,
					   struct out *text)
{
	AUTO(arena_free) struct arena arena = {0};
	struct code_spelling spelling;

	TRY(runtime_spell(announced, &arena, &spelling));
	if (!spelling.function)
		return NULL;
	out_text(text, spelling.function);
	if (spelling.file && frames->short_names && frames->short_names->spans_builds) {
		out_printf(text, " (%s", path_base_name(spelling.file));
		/* Lines move from version to version, but a function without a name has no more. */
		if (*spelling.function == '(')
			out_printf(text, ":%" PRIu32, spelling.line);
		out_char(text, ')');
	} else if (spelling.file) {
		out_printf(text, " (%s", spelling.file);
		if (spelling.line)
			out_printf(text, ":%" PRIu32, spelling.line);
		if (spelling.column)
			out_printf(text, ":%" PRIu32, spelling.column);
		out_char(text, ')');
	}
	return out_flush(text);
}

static bool accepts(const struct frames *frames, const char *dso, const struct function *function,
		    const char *name)
{
	return filter_accepts_function(frames->filter, dso,
				       function->image ? function->image->long_name : NULL, name);
}

/* A tier stays apart where its own code can be shown, or where a filter asks for just that one. */
static bool stays_apart(const struct frames *frames, const struct function *function,
			const char *spelt)
{
	const char *dso = function->image->short_name;

	return (frames->detail == DETAIL_ADDRESS &&
		((const struct jit_function *)function->symbol)->code_offset) ||
	       (accepts(frames, dso, function, function->name) &&
		!accepts(frames, dso, function, spelt));
}

struct tacho_error *spell_function(struct frames *frames, struct function *function, uint64_t *key)
{
	AUTO_OUT struct out text = OUT_MEMORY;
	uint32_t number = 0, id;

	*key = 0;
	if (!frames->short_names || !function->image)
		return NULL;
	if (function_is_generated(function))
		TRY(spell_generated(frames, function->name, &text));
	else if (function->image->object && !frames->short_names->spans_builds &&
		 text_ends_with(function->name, RUST_CLOSURE))
		TRY(object_number_closure(function->image->object, function->symbol, &number));
	if (number)
		out_printf(&text, "%s#%" PRIu32, function->name, number);
	TRY(out_flush(&text));
	if (!text.length || (!number && stays_apart(frames, function, out_string(&text))))
		return NULL;
	TRY(intern_string(&frames->names, out_string(&text), &id));
	function->name = interned_bytes(&frames->names, id);
	if (!number)
		*key = ((uint64_t)function->image->index + 1) << 32 | id;
	return NULL;
}

struct tacho_error *spell_inlined(struct frames *frames, const struct source_frame *source,
				  uint32_t *name)
{
	if (!frames->short_names || frames->short_names->spans_builds || !source->lambda_file)
		return intern_string(&frames->names, source->function ?: UNKNOWN_NAME, name);
	AUTO_FREE char *text =
		text_format("%s (%s:%" PRIu32 ":%" PRIu32 ")", source->function,
			    source->lambda_file, source->lambda_line, source->lambda_column);

	TRY_ALLOC(text);
	return intern_string(&frames->names, text, name);
}

const char *spell_object(const struct frames *frames, const struct function *function,
			 const char *dso)
{
	return frames->short_names && frames->short_names->spans_builds && function->image &&
			       function->image->key.kind == OBJECT_JIT
		       ? "[JIT]"
		       : dso;
}

struct tacho_error *spell_source(struct frames *frames, const struct function *function,
				 struct source_frame *source)
{
	AUTO(arena_free) struct arena arena = {0};
	struct code_spelling spelling;
	uint32_t file;

	*source = (struct source_frame){0};
	TRY(runtime_spell(function->symbol->name, &arena, &spelling));
	if (!spelling.file)
		return NULL;
	TRY(intern_string(&frames->names, spelling.file, &file));
	*source = (struct source_frame){.function = function->name,
					.file = interned_bytes(&frames->names, file),
					.line = spelling.line};
	return NULL;
}

bool function_goes_by(const struct function *function, const char *text)
{
	return name_stands_for(text, function->name) || text_equal(text, function->symbol->name);
}

struct tacho_error *settle_names(struct frames *frames, const char *dso, struct function *function)
{
	AUTO_OUT struct out spelt = OUT_MEMORY;

	function->hidden = !accepts(frames, dso, function, function->name);
	if (function->hidden && function->symbol && function->kind == FRAME_ADDRESS)
		function->hidden = !accepts(frames, dso, function, function->symbol->name);
	if (function->hidden && function_is_generated(function)) {
		TRY(spell_generated(frames, function->symbol->name, &spelt));
		function->hidden =
			!spelt.length || !accepts(frames, dso, function, out_string(&spelt));
	}
	function->short_name = NULL;
	return frames->short_names && function->name && function->kind != FRAME_LABEL
		       ? short_names_add(frames->short_names, function->name, &function->short_name)
		       : NULL;
}
