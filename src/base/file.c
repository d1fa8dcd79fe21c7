#include "base/file.h"

#include "base/clock.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>

/* True if the call should be made again; a descriptor that was inherited may not block. */
static bool can_retry(int fd, short events)
{
	struct pollfd ready = {.fd = fd, .events = events};

	return errno == EINTR || (errno == EAGAIN && (poll(&ready, 1, -1) >= 0 || errno == EINTR));
}

int write_fully(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = write(fd, (const char *)bytes + done, size - done);

		if (written >= 0)
			done += (size_t)written;
		else if (!can_retry(fd, POLLOUT))
			return errno;
	}
	return 0;
}

ssize_t read_fully(int fd, void *bytes, size_t size, off_t offset)
{
	size_t done = 0;

	while (done < size) {
		char *next = (char *)bytes + done;
		ssize_t got = offset < 0 ? read(fd, next, size - done)
					 : pread(fd, next, size - done, offset + (off_t)done);

		if (got == 0)
			break;
		if (got > 0)
			done += (size_t)got;
		else if (!can_retry(fd, POLLIN))
			return -1;
	}
	return (ssize_t)done;
}

struct tacho_error *file_open_regular(int directory, const char *path, int *fd, struct stat *status)
{
	enum { FLAGS = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY };
	AUTO_CLOSE int handle = openat(directory, path, O_PATH | O_CLOEXEC);
	struct stat found;
	char link[64];

	if (handle < 0 || fstat(handle, &found) < 0)
		return error_from_errno(errno, "cannot open %s", path);
	if (!S_ISREG(found.st_mode))
		return error_new("%s is %s", path,
				 S_ISDIR(found.st_mode) ? "a folder, not a file"
							: "not a regular file");
	/* Through the handle, so that the path cannot be swapped after the check. */
	snprintf(link, sizeof(link), "/proc/self/fd/%d", handle);
	int opened = open(link, FLAGS);
	if (opened < 0 && errno == ENOENT)
		opened = openat(directory, path, FLAGS);
	if (opened < 0)
		return error_from_errno(errno, "cannot open %s", path);
	*fd = opened;
	if (status)
		*status = found;
	return NULL;
}

struct tacho_error *file_read_all(int fd, const char *path, size_t limit, char **bytes,
				  size_t *size)
{
	AUTO_VEC VEC(char) content = {0};
	struct stat status;
	size_t expected =
		fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;

	while (MAX(expected, content.count) <= limit) {
		TRY(VEC_RESERVE(&content, MAX(expected + 1, 4 * KIB)));
		size_t room = content.capacity - content.count;
		ssize_t got = read_fully(fd, content.items + content.count, room, -1);

		if (got < 0)
			return error_from_errno(errno, "cannot read %s", path);
		content.count += (size_t)got;
		if ((size_t)got < room && content.count <= limit) {
			content.items[content.count] = '\0';
			*size = content.count;
			*bytes = TAKE(content.items);
			return NULL;
		}
	}
	return error_new("%s is larger than the limit of %zu %s", path,
			 limit / (limit < MIB ? KIB : MIB), limit < MIB ? "KiB" : "MiB");
}

static struct tacho_error *convert_utf16(const char *path, char *bytes, size_t size, char **text)
{
	size_t room = size * 2;
	AUTO_FREE char *converted = calloc(1, room + 1);
	char *next = converted;

	TRY_ALLOC(converted);
	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	bool opened = (intptr_t)converter != -1;
	bool whole = opened && iconv(converter, &bytes, &size, &next, &room) != (size_t)-1;
	if (opened)
		iconv_close(converter);
	if (!whole || strlen(converted) != (size_t)(next - converted))
		return error_hint(error_new("%s is not valid UTF-16", path), "save it as UTF-8");
	*text = TAKE(converted);
	return NULL;
}

/* Old Macs end lines with a carriage return alone, and one comment would then hide the rest. */
static void mend_line_ends(char *text)
{
	if (!strchr(text, '\n'))
		for (; (text = strchr(text, '\r')); text++)
			*text = '\n';
}

struct tacho_error *file_read_text(int directory, const char *path, size_t limit, char **text)
{
	AUTO_CLOSE int fd = -1;
	AUTO_FREE char *bytes = NULL;
	size_t size;

	TRY(file_open_regular(directory, path, &fd, NULL));
	TRY(file_read_all(fd, path, limit, &bytes, &size));
	if (text_starts_with(bytes, "\xff\xfe") || text_starts_with(bytes, "\xfe\xff")) {
		TRY(convert_utf16(path, bytes, size, text));
		mend_line_ends(*text);
		return NULL;
	}
	if (strlen(bytes) != size)
		return error_hint(error_new("%s is not text: it has a zero byte at offset %zu",
					    path, strlen(bytes)),
				  "save it as UTF-8");
	if (text_starts_with(bytes, "\xef\xbb\xbf"))
		memmove(bytes, bytes + 3, size - 2);
	mend_line_ends(bytes);
	*text = TAKE(bytes);
	return NULL;
}

bool file_read_value(int directory, const char *path, char *buffer, size_t size)
{
	AUTO_CLOSE int fd = openat(directory, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	ssize_t got = fd < 0 ? -1 : read(fd, buffer, size - 1);

	if (got < 0)
		return false;
	buffer[got] = '\0';
	const char *value = text_trim(buffer);
	memmove(buffer, value, strlen(value) + 1);
	return true;
}

bool file_read_int(int directory, const char *path, int *value)
{
	char text[32];

	return file_read_value(directory, path, text, sizeof(text)) && parse_int(text, value);
}

static int compare_names(const void *a, const void *b)
{
	return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static void close_folder(DIR **folder)
{
	if (*folder)
		closedir(*folder);
}

struct tacho_error *folder_list(int directory, const char *path, struct arena *arena,
				string_vec *names)
{
	AUTO_CLOSE int fd = openat(directory, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	AUTO(close_folder) DIR *folder = fd < 0 ? NULL : fdopendir(fd);
	size_t first = names->count;

	if (!folder)
		return errno == ENOMEM ? error_no_memory()
				       : error_from_errno(errno, "cannot list %s", path);
	take_fd(&fd);
	for (const struct dirent *entry; (entry = readdir(folder));) {
		if (entry->d_name[0] == '.')
			continue;
		const char *name = arena_string(arena, entry->d_name);
		TRY_ALLOC(name);
		TRY(VEC_PUSH(names, name));
	}
	if (names->count > first)
		qsort(names->items + first, names->count - first, sizeof(*names->items),
		      compare_names);
	return NULL;
}

struct tacho_error *folder_make(const char *path, mode_t mode)
{
	AUTO_FREE char *prefix = text_format("%s/", path);

	TRY_ALLOC(prefix);
	for (char *slash = strchr(prefix + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		if (mkdir(prefix, mode) < 0 && errno != EEXIST)
			return error_from_errno(errno, "cannot make the folder %s", prefix);
		*slash = '/';
	}
	return NULL;
}

struct tacho_error *draft_file_open(const char *path, mode_t mode, struct draft_file *file)
{
	AUTO_FREE char *name = strdup(path);
	AUTO_FREE char *draft =
		text_format("%s.%x-%" PRIx64 ".tmp", path, (unsigned)gettid(), clock_now());

	TRY_ALLOC(name && draft);
	int fd = open(draft, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	if (fd < 0)
		return error_from_errno(errno, "cannot create %s", path);
	file->fd = fd;
	file->path = TAKE(name);
	file->draft_path = TAKE(draft);
	return NULL;
}

struct tacho_error *draft_file_commit(struct draft_file *file)
{
	if (close(take_fd(&file->fd)) < 0 || rename(file->draft_path, file->path) < 0)
		return error_from_errno(errno, "cannot write %s", file->path);
	free(TAKE(file->draft_path));
	return NULL;
}

void draft_file_close(struct draft_file *file)
{
	close_fd(&file->fd);
	if (file->draft_path)
		unlink(file->draft_path);
	free(file->draft_path);
	free(file->path);
	*file = DRAFT_FILE_NONE;
}

struct tacho_error *file_replace(const char *path, mode_t mode, const void *bytes, size_t size)
{
	AUTO(draft_file_close) struct draft_file file = DRAFT_FILE_NONE;

	TRY(draft_file_open(path, mode, &file));
	int failure = write_fully(file.fd, bytes, size);
	return failure ? error_from_errno(failure, "cannot write %s", path)
		       : draft_file_commit(&file);
}
