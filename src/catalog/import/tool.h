/* Running apt, git or Python for an import. */
#pragma once

#include "catalog/import/import.h"

#define TOOL_OUTPUT_LIMIT (64 * MIB)

struct tool_call {
	const char *const *words; /* ends with NULL */
	const char *name;         /* for messages; by default the first word */
	const char *folder;       /* to run in; NULL: this one */
	const char *stage;
	double fraction;
	const char *percent_after; /* in its standard error: what comes before a better fraction */
};

struct tool_result {
	char *output;
	char *complaint; /* the line of its standard error that best says what went wrong, or "" */
};

/* Fails unless the status is 0. `result` may be NULL. Several threads may call it at once. */
MUST_CHECK struct tacho_error *tool_run(const struct import *import, const struct tool_call *call,
					struct tool_result *result);
void tool_result_free(struct tool_result *result);
