/* From JSON files to a table: standard events, includes and parameters are all resolved here. */
#pragma once

#include "catalog/builder.h"
#include "catalog/standard.h"

#define CATALOG_NAME_LIMIT 255

/* Set the first three, which may each be NULL or false, and zero the rest. */
struct compiler {
	const char *cpuid;            /* entries for another Cpuid are dropped; NULL keeps all */
	const struct notes *problems; /* hears of unknown fields and entries that are skipped */
	bool strict;                  /* refuses an entry that has a field twice */

	struct table_builder builder;
	struct standard_entries standard;
};

MUST_CHECK struct tacho_error *compile_file(struct compiler *compiler, const char *path);
MUST_CHECK struct tacho_error *compile_text(struct compiler *compiler, const char *path,
					    const char *text);
/* `name` is relative to catalog/. */
MUST_CHECK struct tacho_error *compile_built_in(struct compiler *compiler, const char *name);
void compiler_free(struct compiler *compiler);
