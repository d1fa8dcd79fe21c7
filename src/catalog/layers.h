/* The tables of every layer that apply to one kind of CPU. */
#pragma once

#include "catalog/catalog.h"
#include "catalog/table.h"

struct layer {
	enum catalog_layer kind;
	struct catalog_table table;
};

/* Lowest first. */
typedef VEC(struct layer) layer_vec;

/* Each appends its layer, if there is one. Unknown fields of the user's files go to the notes. */
MUST_CHECK struct tacho_error *layers_add_built_in(layer_vec *layers, const char *name,
						   const char *cpuid);
MUST_CHECK struct tacho_error *layers_add_imported(layer_vec *layers, const char *cpuid);
MUST_CHECK struct tacho_error *layers_add_user(layer_vec *layers, const char *cpuid,
					       const struct notes *notes);
MUST_CHECK struct tacho_error *layers_add_metric_files(layer_vec *layers, const string_vec *paths,
						       const char *cpuid,
						       const struct notes *notes);
void layers_free(layer_vec *layers);

enum import_origin { IMPORT_NONE, IMPORT_VARIABLE, IMPORT_USER, IMPORT_SHIPPED };

/* The names of the imported layer's folder in USER_DATA, and of the user's in USER_CONFIG. */
#define IMPORTED_FOLDER "pmu-events"
#define USER_CATALOG_FOLDER "catalog"

/* Where the imported layer is read from. The caller frees *root, which is NULL for IMPORT_NONE. */
MUST_CHECK struct tacho_error *imported_root(char **root, enum import_origin *origin);

/* In an imported folder: one line that says what it was made from. */
#define CATALOG_VERSION_FILE "VERSION"
#define UNKNOWN_CATALOG_VERSION "unknown version"

/*
 * The version of the vendors' catalog in use, such as "Linux 7.3.8", or "unknown version". It is
 * NULL if there is only the built-in catalog. The caller frees it, and escapes it for a terminal.
 */
MUST_CHECK struct tacho_error *catalog_version(char **version);
/* The same for the catalog in a folder. */
MUST_CHECK struct tacho_error *catalog_version_in(const char *root, char **version);
