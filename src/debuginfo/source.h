/* The functions, inlined calls and lines at an address. */
#pragma once

#include "base/error.h"

#include <elfutils/libdw.h>

struct dwarf_info;
struct dwarf_unit;
struct symbol_entry;
struct unit_source;

struct source_frame {
	const char *function; /* demangled; NULL if DWARF does not name it */
	const char *file;     /* NULL if unknown */
	uint32_t line;
	/* Where a lambda is written, if its name does not tell it from others; otherwise NULL. */
	const char *lambda_file;
	uint32_t lambda_line, lambda_column;
};

enum { INLINE_DEPTH_LIMIT = 64 };

/*
 * The innermost function comes first. Strings live as long as the DWARF. `symbol`, which may be
 * NULL, names the address: where functions share their code, the source is that one's or none.
 */
MUST_CHECK struct tacho_error *source_find(struct dwarf_info *dwarf, uint64_t address,
					   const struct symbol_entry *symbol, bool with_lines,
					   struct source_frame frames[INLINE_DEPTH_LIMIT],
					   size_t *count);
/* The real function by the same rules. Leaves both outputs alone if there is none. */
MUST_CHECK struct tacho_error *source_function(struct dwarf_info *dwarf, uint64_t address,
					       const struct symbol_entry *symbol,
					       struct dwarf_unit **unit, Dwarf_Die *function);
void source_destroy(struct unit_source *source);
