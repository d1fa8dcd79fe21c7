/* Replaces a copy of the vendors' catalog, whole or not at all. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

#define IMPORT_SIZE_LIMIT (1024 * MIB)

/* Where a kernel's source has what an import takes. */
#define KERNEL_EVENTS_FOLDER "tools/perf/pmu-events"
#define KERNEL_LICENCE_FILE "LICENSES/preferred/GPL-2.0"

#define FRACTION_UNKNOWN (-1.0)

struct import_progress {
	/* Called often, from any thread. False stops the import. */
	bool (*show)(void *context, const char *stage, double fraction);
	void *context;
};

/* A catalog on its way in. Set the first three, which may each be NULL, and zero the rest. */
struct import {
	/* A folder to be shipped, which gets the compiled form too. NULL: the user's own copy. */
	const char *into;
	const struct import_progress *progress;
	const struct notes *notes;

	const char *destination;
	const char *work;  /* locked, and removed at the end */
	const char *draft; /* in `work` */
	int lock;
	const char *version; /* such as "Linux 7.3.8"; NULL if unknown */
	const char *source;  /* for the credit; NULL if it was a file or folder of the user's */
	size_t files;
	uint64_t bytes;
	struct arena arena;
};

MUST_CHECK struct tacho_error *import_open(struct import *import);
/* Removes what was not committed. */
void import_close(struct import *import);

/* Generators are programs, so they run only from a source that is verified or the user's choice. */
enum generator_policy { GENERATORS_RUN, GENERATORS_SKIP };

/* A kernel tree, or its pmu-events folder, or the arch folder in that. */
MUST_CHECK struct tacho_error *import_folder(struct import *import, const char *path,
					     enum generator_policy policy);
/* A kernel's source or a Debian package of that, with any compression that libarchive knows. */
MUST_CHECK struct tacho_error *import_tarball(struct import *import, const char *path);
/* The default branch of a kernel's repository. */
MUST_CHECK struct tacho_error *import_git(struct import *import, const char *url,
					  enum generator_policy policy);
/* The output of 'perf list --json' on a machine with CPUs of these identities. */
MUST_CHECK struct tacho_error *import_perf_list(struct import *import, const char *text,
						const string_vec *cpuids);
/*
 * The distribution's newest kernel source, or else the kernel's repository. It takes no files if
 * `current`, a version or NULL, is as new as the distribution's.
 */
MUST_CHECK struct tacho_error *import_newest(struct import *import, const char *current);

/* Fails if the files for one of the CPUs are broken. Sets how many of the CPUs have any. */
MUST_CHECK struct tacho_error *import_commit(struct import *import, const string_vec *cpuids,
					     size_t *covered);
