#include "perfdata/write/destination.h"

#include "base/text.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/sendfile.h>

static bool is_trusted(const struct stat *status)
{
	return status->st_uid == geteuid() || status->st_uid == 0;
}

/* These lead to a descriptor that the user passed in, whatever kind of file it is. */
static bool names_descriptor(const char *path)
{
	return text_equal(path, "/dev/stdout") || text_equal(path, "/dev/stderr") ||
	       text_starts_with(path, "/dev/fd/") || text_starts_with(path, "/proc/self/fd/");
}

static struct tacho_error *check_for_stream(const char *path, bool *is_stream)
{
	struct stat entry, target;

	*is_stream = names_descriptor(path);
	if (*is_stream || lstat(path, &entry) < 0 || stat(path, &target) < 0 ||
	    S_ISREG(target.st_mode) || (S_ISLNK(entry.st_mode) && !is_trusted(&entry)))
		return NULL;
	if (!S_ISFIFO(target.st_mode) && !S_ISCHR(target.st_mode))
		return error_hint(error_new("cannot write %s: it is %s", path,
					    S_ISDIR(target.st_mode) ? "a folder" : "not a file"),
				  "name a file with -o");
	if (S_ISFIFO(target.st_mode) && !is_trusted(&target))
		return error_hint(error_new("cannot write %s: it is another user's FIFO", path),
				  "if that is what you want, use -o - and redirect the output");
	*is_stream = true;
	return NULL;
}

static struct tacho_error *open_draft(const char *path, struct destination *destination)
{
	struct tacho_error *error = draft_file_open(path, 0600, &destination->draft);

	if (error)
		return error_hint(error, "choose another place with -o");
	/* Committing a draft closes its descriptor, and the writing goes on after that. */
	destination->fd = fcntl(destination->draft.fd, F_DUPFD_CLOEXEC, 0);
	return NULL;
}

struct tacho_error *destination_open(const char *path, struct destination *destination)
{
	destination->name = path;
	if (text_equal(path, "-")) {
		destination->name = "to standard output";
		destination->is_stream = true;
		destination->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	} else if (!*path) {
		return error_new("the name of the output file is empty");
	} else {
		TRY(check_for_stream(path, &destination->is_stream));
		if (destination->is_stream)
			destination->fd = open(path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
		else
			TRY(open_draft(path, destination));
	}
	return destination->fd < 0 ? error_from_errno(errno, "cannot write %s", destination->name)
				   : NULL;
}

struct tacho_error *destination_publish(struct destination *destination, const char *backup_suffix)
{
	const char *path = destination->name;
	struct stat earlier;

	if (!destination->draft.draft_path)
		return NULL;
	if (!backup_suffix || lstat(path, &earlier) < 0 || !earlier.st_size)
		return draft_file_commit(&destination->draft);

	AUTO_FREE char *backup = text_format("%s%s", path, backup_suffix);
	TRY_ALLOC(backup);
	if (rename(path, backup) < 0)
		return error_hint(error_from_errno(errno, "cannot keep %s as %s", path, backup),
				  "move it away, or choose another name with -o");
	struct tacho_error *error = draft_file_commit(&destination->draft);
	if (error)
		rename(backup, path);
	return error;
}

static bool is_at(const struct destination *destination, const char *path)
{
	struct stat own, named;

	return fstat(destination->fd, &own) == 0 && lstat(path, &named) == 0 &&
	       own.st_dev == named.st_dev && own.st_ino == named.st_ino;
}

struct tacho_error *destination_find(const struct destination *destination, char **path)
{
	char link[32], target[PATH_MAX] = "";

	*path = NULL;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", destination->fd);
	if (is_at(destination, destination->name))
		TRY_ALLOC(*path = strdup(destination->name));
	else if (readlink(link, target, sizeof(target) - 1) > 0 && is_at(destination, target))
		TRY_ALLOC(*path = strdup(target));
	return NULL;
}

static struct tacho_error *copy_to(const struct destination *destination, const char *path)
{
	AUTO(draft_file_close) struct draft_file copy = DRAFT_FILE_NONE;
	off_t offset = 0;
	ssize_t sent;

	TRY(draft_file_open(path, 0600, &copy));
	while ((sent = sendfile(copy.fd, destination->fd, &offset, 1024 * MIB)))
		if (sent < 0 && errno != EINTR)
			return error_from_errno(
				errno, "another program removed %s, and it cannot be saved as %s",
				destination->name, path);
	return draft_file_commit(&copy);
}

struct tacho_error *destination_move(const struct destination *destination, const char *path)
{
	AUTO_FREE char *present = NULL;

	TRY(destination_find(destination, &present));
	if (!present)
		return copy_to(destination, path);
	return rename(present, path) ? error_from_errno(errno, "cannot rename %s", present) : NULL;
}

void destination_close(struct destination *destination)
{
	close_fd(&destination->fd);
	draft_file_close(&destination->draft);
}
