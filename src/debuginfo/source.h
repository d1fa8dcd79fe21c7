/* The functions, inlined calls and lines at an address. */
#pragma once

#include "base/error.h"

struct dwarf_info;
struct unit_source;

struct source_frame {
	const char *function; /* demangled; NULL if DWARF does not name it */
	const char *file;     /* NULL if unknown */
	uint32_t line;
};

enum { INLINE_DEPTH_LIMIT = 64 };

/* The innermost function comes first. Strings live as long as the DWARF. */
MUST_CHECK struct tacho_error *source_find(struct dwarf_info *dwarf, uint64_t address,
					   bool with_lines,
					   struct source_frame frames[INLINE_DEPTH_LIMIT],
					   size_t *count);
void source_destroy(struct unit_source *source);
