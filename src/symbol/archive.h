/*
 * A recording with the files that its names come from, as a .tar.gz. The files are laid out as in
 * perf's cache, so plain tar can also unpack them there.
 */
#pragma once

#include "symbol/symbolizer.h"

#define ARCHIVE_SUFFIX ".tar.gz"
#define USUAL_RECORDING "perf.data"

/* Whether an archive may hold a recording under that name. */
bool is_recording_name(const char *name);

struct archive_summary {
	size_t files; /* not counting the recording */
	uint64_t bytes;
	char *recording; /* where it was unpacked, or NULL; the caller frees it */
};

/* Packs the files of every object that the symbolizer was asked about. Notes those that are
 * missing. */
MUST_CHECK struct tacho_error *archive_pack(struct symbolizer *symbolizer, const char *recording,
					    const char *path, const struct notes *notes,
					    struct archive_summary *summary);

struct unpack_options {
	const char
		*recording; /* NULL: in the current folder, under its own name if that is plain */
	bool overwrite;     /* even if another file is there */
	const struct notes *notes;
};

/* Puts the files in the store. No name in the archive chooses where anything else is written. */
MUST_CHECK struct tacho_error *archive_unpack(const char *path,
					      const struct unpack_options *options,
					      struct archive_summary *summary);
