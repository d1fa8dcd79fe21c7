/* What the files that implement import.h share. */
#pragma once

#include "catalog/import/import.h"

/* Ends the version of a catalog whose generators did not all run. */
#define WITHOUT_GENERATED ", without generated metrics"

/* Shows the progress, and fails if the user has asked to stop. */
MUST_CHECK struct tacho_error *import_report(const struct import *import, const char *stage,
					     double fraction);
/* Whether an error is one that no other source or step should make up for. */
bool import_must_end(const struct tacho_error *error);

/* Writes a file below a folder, and makes the folders between. */
MUST_CHECK struct tacho_error *import_write(struct import *import, const char *folder,
					    const char *name, const void *bytes, size_t size);
/* Adds a file, whose name is relative to pmu-events/arch. */
MUST_CHECK struct tacho_error *import_add_file(struct import *import, const char *name,
					       const void *bytes, size_t size);
bool import_wants_file(const char *name);

/* A CPU's folder in the draft, and the first pattern that mapfile.csv has for it. */
struct mapped_model {
	const char *pattern, *folder;
};

typedef VEC(struct mapped_model) mapped_model_vec;

MUST_CHECK struct tacho_error *import_list_models(struct import *import, const char *architecture,
						  mapped_model_vec *models);

/* Takes the version and the licence from the top of a kernel tree, where it has them. */
MUST_CHECK struct tacho_error *import_describe_kernel(struct import *import, const char *top);
/* Takes the same, and the credit, from a folder that an earlier import made. */
MUST_CHECK struct tacho_error *import_describe_copy(struct import *import, const char *root);
MUST_CHECK struct tacho_error *import_write_description(struct import *import);

/* Adds the files that perf's build would make with the scripts in a pmu-events folder. */
MUST_CHECK struct tacho_error *import_generate(struct import *import, const char *scripts,
					       enum generator_policy policy);
/* Adds a compiled table for each CPU. */
MUST_CHECK struct tacho_error *import_precompile(struct import *import);
