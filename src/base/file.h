/* Reading and writing files, safely even where someone else chose the path. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

#include <fcntl.h>
#include <sys/stat.h>

static inline uint64_t file_time(const struct timespec *time)
{
	return (uint64_t)time->tv_sec * NS_PER_SECOND + (uint64_t)time->tv_nsec;
}

/* Writes every byte. Returns 0 or an errno. */
int write_fully(int fd, const void *bytes, size_t size);

/* Reads until `size` bytes or the end; at the file position if offset is -1. -1 sets errno. */
ssize_t read_fully(int fd, void *bytes, size_t size, off_t offset);

/*
 * Opens a regular file for reading, relative to `directory` or AT_FDCWD. It never opens a device or
 * waits on a FIFO. `status` may be NULL.
 */
MUST_CHECK struct tacho_error *file_open_regular(int directory, const char *path, int *fd,
						 struct stat *status);

/* Reads to the end and adds a zero byte; refuses more than `limit` bytes. The caller frees. */
MUST_CHECK struct tacho_error *file_read_all(int fd, const char *path, size_t limit, char **bytes,
					     size_t *size);

/* Reads a regular text file as UTF-8: a byte order mark is dropped, and UTF-16 is converted. */
MUST_CHECK struct tacho_error *file_read_text(int directory, const char *path, size_t limit,
					      char **text);

/* Reads a small sysfs or procfs file into the buffer, trimmed. False sets errno. */
bool file_read_value(int directory, const char *path, char *buffer, size_t size);
bool file_read_int(int directory, const char *path, int *value);

/* Appends a folder's entries, sorted, without those that start with a dot. */
MUST_CHECK struct tacho_error *folder_list(int directory, const char *path, struct arena *arena,
					   string_vec *names);

/* Makes the folder and any missing parents. */
MUST_CHECK struct tacho_error *folder_make(const char *path, mode_t mode);

/* A file that takes its name only once it is whole, so that readers never see part of it. */
struct draft_file {
	int fd;
	char *path, *draft_path;
};

#define DRAFT_FILE_NONE ((struct draft_file){.fd = -1})

MUST_CHECK struct tacho_error *draft_file_open(const char *path, mode_t mode,
					       struct draft_file *file);
MUST_CHECK struct tacho_error *draft_file_commit(struct draft_file *file);
/* Removes the draft unless it was committed. */
void draft_file_close(struct draft_file *file);

/* Writes a whole file through a draft. */
MUST_CHECK struct tacho_error *file_replace(const char *path, mode_t mode, const void *bytes,
					    size_t size);
