/* From perf's words for a place in a program, as "parse:12" or "main.c:40", to addresses. */
#pragma once

#include "probe/program.h"

/* FUNCTION[@FILE][+OFFSET|:LINE|%return], FILE:LINE or 0xADDRESS. What is absent is zero. */
struct point_words {
	const char *function, *file;
	uint64_t offset;
	bool has_line, is_return;
	int line, last_line; /* within the function, if there is one; a range is for listings */
};

MUST_CHECK struct tacho_error *point_parse(struct arena *arena, const char *text,
					   struct point_words *words);

struct probe_point {
	uint64_t address;
	struct program_function function; /* that holds it */
	const char *name;                 /* of that, or of the function that is inlined here */
	Dwarf_Die inlined;                /* its `addr` is NULL for any other point */
};

typedef VEC(struct probe_point) probe_point_vec;

/* Appends at least one, or fails. */
MUST_CHECK struct tacho_error *points_find(struct program *program, const struct point_words *words,
					   probe_point_vec *points);

/* Lines of a source file, and those at which a probe can be set. */
struct source_span {
	const char *path;
	int base, first, last; /* numbers count from `base`; `last` may be INT_MAX */
	struct map probed_lines;
};

MUST_CHECK struct tacho_error *source_span_find(struct program *program,
						const struct point_words *words,
						struct source_span *span);
void source_span_free(struct source_span *span);

/* The error for a name that none of the programs has. */
MUST_CHECK struct tacho_error *no_such_function(struct program *const *programs, size_t count,
						const char *name, const char *advice);
