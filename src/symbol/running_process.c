#include "symbol/running_process.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/text.h"
#include "object/elf_file.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/syscall.h>

enum { PROC_PATH_SIZE = 96 };
#define MAPS_LIMIT (64 * MIB)

uint64_t file_key_number(const struct object_key *key)
{
	/* The top bit keeps it apart from process IDs. */
	return hash_mix(hash_bytes(key->path, strlen(key->path)), key->inode) | UINT64_C(1) << 63;
}

static int open_in_root(int root, const char *path)
{
	struct open_how how = {.flags = O_PATH | O_CLOEXEC,
			       .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
	int handle = (int)syscall(SYS_openat2, root, path, &how, sizeof(how));

	/* Before Linux 5.6, and under some seccomp filters. */
	if (handle < 0 && (errno == ENOSYS || errno == EPERM))
		handle = openat(root, path + strspn(path, "/"), O_PATH | O_CLOEXEC | O_NOFOLLOW);
	return handle;
}

static int open_root(int32_t pid)
{
	char path[PROC_PATH_SIZE];

	snprintf(path, sizeof(path), "/proc/%d/root", pid);
	return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

int process_open_folder(int32_t pid, const char *path)
{
	AUTO_CLOSE int root = open_root(pid);

	return root < 0 ? -1 : open_in_root(root, path);
}

struct tacho_error *root_open_file(int root, const char *path, int *fd)
{
	AUTO_CLOSE int handle = open_in_root(root, path);
	char link[PROC_PATH_SIZE];

	if (handle < 0)
		return error_from_errno(errno, "cannot open %s", path);
	snprintf(link, sizeof(link), "/proc/self/fd/%d", handle);
	return file_open_regular(AT_FDCWD, link, fd, NULL);
}

struct tacho_error *process_open_file(int32_t pid, const char *path, int *fd)
{
	AUTO_CLOSE int root = open_root(pid);

	if (root < 0)
		return error_from_errno(errno, "cannot reach the files of process %d", pid);
	return root_open_file(root, path, fd);
}

/* Closes *fd unless it is the file of the key. Passes on only a lack of memory. */
static struct tacho_error *keep_if_mapped(const struct object_key *key,
					  struct tacho_error *open_failure, int *fd)
{
	AUTO(elf_file_close_p) struct elf_file *file = NULL;
	struct tacho_error *failure =
		open_failure ? open_failure : elf_file_map(*fd, key->path, &file);

	if (!file || (key->build_id.size ? !build_id_equal(&key->build_id, &file->build_id)
					 : key->inode && key->inode != file->status.st_ino))
		close_fd(fd);
	return error_unless_optional(failure);
}

/* Needs CAP_SYS_ADMIN or CAP_CHECKPOINT_RESTORE. The mappings may have been split since. */
static struct tacho_error *open_through_map_files(const struct object_key *key, int *fd)
{
	char path[PROC_PATH_SIZE];
	AUTO_FREE char *maps = NULL;
	size_t size;

	snprintf(path, sizeof(path), "/proc/%d/maps", key->pid);
	AUTO_CLOSE int list = open(path, O_RDONLY | O_CLOEXEC);

	if (list >= 0)
		TRY(error_unless_optional(file_read_all(list, path, MAPS_LIMIT, &maps, &size)));
	for (char *cursor = maps, *line; *fd < 0 && maps && (line = text_next_line(&cursor));) {
		const char *name = strchr(line, '/');
		uint64_t start = strtoull(line, &line, 16),
			 end = strtoull(line + !!*line, NULL, 16);

		if (!name || !text_starts_with(name, key->path))
			continue;
		snprintf(path, sizeof(path), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, key->pid,
			 start, end);
		TRY(keep_if_mapped(key, file_open_regular(AT_FDCWD, path, fd, NULL), fd));
	}
	return NULL;
}

struct tacho_error *process_open_mapped(const struct object_key *key, int *fd)
{
	AUTO_CLOSE int found = -1;
	char program[PROC_PATH_SIZE];

	snprintf(program, sizeof(program), "/proc/%d/exe", key->pid);
	TRY(keep_if_mapped(key, process_open_file(key->pid, key->path, &found), &found));
	if (found < 0)
		TRY(keep_if_mapped(key, file_open_regular(AT_FDCWD, key->path, &found, NULL),
				   &found));
	if (found < 0 && (key->build_id.size || key->inode))
		TRY(keep_if_mapped(key, file_open_regular(AT_FDCWD, program, &found, NULL),
				   &found));
	if (found < 0)
		TRY(open_through_map_files(key, &found));
	if (found < 0)
		return error_new("cannot reach %s of process %d", key->path, key->pid);
	*fd = take_fd(&found);
	return NULL;
}

/* The numbers on a line of /proc/PID/status: the one at `index`, or the last before it. */
static bool status_number(const char *status, const char *label, int index, long *value)
{
	const char *found = strstr(status, label);
	char *end;

	if (!found)
		return false;
	*value = strtol(found + strlen(label), &end, 10);
	while (index-- > 0 && *end == '\t')
		*value = strtol(end, &end, 10);
	return true;
}

bool process_read_facts(int32_t pid, struct process_facts *facts)
{
	enum { EFFECTIVE_USER = 1, INNERMOST_NAMESPACE = 64 };
	char path[PROC_PATH_SIZE], status[4096];
	long user, own_pid = pid;

	snprintf(path, sizeof(path), "/proc/%d/status", pid);
	if (!file_read_value(AT_FDCWD, path, status, sizeof(status)) ||
	    !status_number(status, "\nUid:", EFFECTIVE_USER, &user))
		return false;
	status_number(status, "\nNStgid:", INNERMOST_NAMESPACE, &own_pid);
	*facts = (struct process_facts){.user = (uint32_t)user, .own_pid = (int32_t)own_pid};
	return true;
}
