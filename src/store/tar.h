/* Regular files in a gzipped tar archive, written and read in order. */
#pragma once

#include "base/error.h"

enum { TAR_NAME_SIZE = 100 };

struct tar {
	struct gzFile_s *stream;
	const char *name; /* for messages */
	uint64_t left;    /* of the member that is being read */
	size_t padding;
};

struct tar_member {
	char name[TAR_NAME_SIZE + 1]; /* "" at the end of the archive */
	uint64_t size;
	bool is_regular;
};

/* The descriptor stays the caller's. Reading also takes an archive that is not compressed. */
MUST_CHECK struct tacho_error *tar_open(int fd, const char *name, bool for_writing,
					struct tar *tar);
void tar_close(struct tar *tar);

MUST_CHECK struct tacho_error *tar_add(struct tar *tar, const char *name, const void *bytes,
				       uint64_t size);
MUST_CHECK struct tacho_error *tar_finish(struct tar *tar);

/* Skips what is left of the current member. */
MUST_CHECK struct tacho_error *tar_next(struct tar *tar, struct tar_member *member);
/* Copies the current member to `fd`, which `path` names in messages; -1 drops it. */
MUST_CHECK struct tacho_error *tar_extract(struct tar *tar, int fd, const char *path);
