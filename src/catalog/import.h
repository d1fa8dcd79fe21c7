/* Replaces the user's imported catalog, whole or not at all. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

#define IMPORT_SIZE_LIMIT (1024 * MIB)

/* A catalog on its way in. All zeros is a closed one. */
struct import {
	char *destination, *draft;
	size_t files;
	uint64_t bytes;
	struct arena arena;
};

MUST_CHECK struct tacho_error *import_open(struct import *import);
/* Removes what was not committed. */
void import_close(struct import *import);

/* A kernel tree, or its pmu-events folder, or the arch folder in that. */
MUST_CHECK struct tacho_error *import_folder(struct import *import, const char *path);
/* A kernel's source, with any compression that libarchive knows. */
MUST_CHECK struct tacho_error *import_tarball(struct import *import, const char *path);
/* The output of 'perf list --json' on a machine with CPUs of these identities. */
MUST_CHECK struct tacho_error *import_perf_list(struct import *import, const char *text,
						const string_vec *cpuids);

/* Fails if the files for one of the CPUs are broken. Sets how many of the CPUs have any. */
MUST_CHECK struct tacho_error *import_commit(struct import *import, const string_vec *cpuids,
					     size_t *covered);

/* For the above: adds a file, whose name is relative to pmu-events/arch. */
MUST_CHECK struct tacho_error *import_add_file(struct import *import, const char *name,
					       const void *bytes, size_t size);
bool import_wants_file(const char *name);
