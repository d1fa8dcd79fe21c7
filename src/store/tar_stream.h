/* Regular files in a gzipped tar archive, written and read in order by libarchive. */
#pragma once

#include "base/error.h"

/* A longer name needs an extension of the format. */
enum { TAR_NAME_SIZE = 100 };

struct tar_stream;

struct tar_member {
	const char *name; /* until the next member; NULL at the end of the archive */
	uint64_t size;
	bool is_regular;
};

/* The descriptor stays the caller's. Reading also takes an archive that is not compressed. */
MUST_CHECK struct tacho_error *tar_open(int fd, const char *name, bool for_writing,
					struct tar_stream **tar);
void tar_close(struct tar_stream *tar);

MUST_CHECK struct tacho_error *tar_add(struct tar_stream *tar, const char *name, const void *bytes,
				       uint64_t size);
MUST_CHECK struct tacho_error *tar_finish(struct tar_stream *tar);

/* Skips what is left of the current member. */
MUST_CHECK struct tacho_error *tar_next(struct tar_stream *tar, struct tar_member *member);
/* Copies the current member to `fd`, which `path` names in messages. */
MUST_CHECK struct tacho_error *tar_extract(struct tar_stream *tar, int fd, const char *path);
