/* Where a recording is written: a stream, or a draft that later takes a file's place. */
#pragma once

#include "base/file.h"

struct destination {
	int fd;
	const char *name; /* for messages */
	bool is_stream;
	struct draft_file draft;
};

#define DESTINATION_NONE ((struct destination){.fd = -1, .draft = DRAFT_FILE_NONE})

/* A path of "-" is standard output. It never writes to a file through a symbolic link. */
MUST_CHECK struct tacho_error *destination_open(const char *path, struct destination *destination);
/* Gives a draft its name, once. What had that name gets the suffix, unless that is NULL. */
MUST_CHECK struct tacho_error *destination_publish(struct destination *destination,
						   const char *backup_suffix);
/*
 * Another program may rename or remove a file that is being written. This sets *path to the name
 * that the published file has now, which the caller frees, or to NULL if it has none.
 */
MUST_CHECK struct tacho_error *destination_find(const struct destination *destination, char **path);
/* Gives the published file that name, from wherever it is now. One that has no name is copied. */
MUST_CHECK struct tacho_error *destination_move(const struct destination *destination,
						const char *path);
void destination_close(struct destination *destination);
