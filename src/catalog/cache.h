/*
 * Compiled tables: those that ship with a catalog, and those in the user's cache folder, which
 * renew themselves when a source changes.
 */
#pragma once

#include "catalog/table.h"
#include "catalog/tree.h"

#define PRECOMPILED_FOLDER "tacho-tables"

/* Maps the saved table, or compiles the files and tries to save it. A cache is never required. */
MUST_CHECK struct tacho_error *cache_load(const char *root, const char *cpuid,
					  const struct tree_files *files,
					  struct catalog_table *table);

/* Saves a CPU's table in the catalog's own folder, in a form that holds when that is moved. */
MUST_CHECK struct tacho_error *cache_precompile(const char *root, const char *cpuid);
