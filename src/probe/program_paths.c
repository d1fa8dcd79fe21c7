#include "probe/program_paths.h"

#include "base/file.h"
#include "base/text.h"
#include "object/elf_file.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>

#define LISTING_LIMIT (256 * MIB)

enum { SHEBANG_LIMIT = 256 };

struct mapped_code {
	uint64_t start, end, offset;
	const char *path;
};

typedef VEC(struct mapped_code) mapped_code_vec;

void program_paths_free(struct program_paths *list)
{
	VEC_FREE(&list->paths);
}

static struct tacho_error *add_path(struct program_paths *list, const char *path)
{
	char real[PATH_MAX];

	if (!text_starts_with(path, "/proc/") && realpath(path, real))
		path = real;
	VEC_FOREACH(known, &list->paths)
		if (text_equal(*known, path))
			return NULL;
	TRY_ALLOC(path = arena_string(list->arena, path));
	return VEC_PUSH(&list->paths, path);
}

static bool is_program(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

static const char *search_path(void)
{
	return getenv("PATH") ?: "/bin:/usr/bin";
}

static bool find_program(const char *name, char path[PATH_MAX])
{
	if (strchr(name, '/'))
		return snprintf(path, PATH_MAX, "%s", name) < PATH_MAX && is_program(path);
	for (const char *next = search_path();; next++) {
		int length = (int)strcspn(next, ":");

		snprintf(path, PATH_MAX, "%.*s%s/%s", length, next, length ? "" : ".", name);
		if (is_program(path))
			return true;
		next += length;
		if (!*next)
			return false;
	}
}

struct tacho_error *program_paths_add_named(struct program_paths *list, const char *name)
{
	char path[PATH_MAX];

	if (access(name, F_OK) == 0)
		return add_path(list, name);
	int failure = errno;

	return find_program(name, path) ? add_path(list, path)
					: error_from_errno(failure, "cannot find '%s'", name);
}

static const char *loader_of(const struct elf_file *file)
{
	GElf_Phdr segment;

	for (int i = 0; file->elf && gelf_getphdr(file->elf, i, &segment); i++)
		if (segment.p_type == PT_INTERP)
			return string_at((struct bytes){.start = file->bytes, .size = file->size},
					 segment.p_offset);
	return NULL;
}

/* As ldd does: only the loader knows all the rules of its search. */
static struct tacho_error *ask_loader(const char *loader, const char *program, char **listing)
{
	char *const words[] = {(char *)loader, "--list", (char *)program, NULL};
	posix_spawn_file_actions_t actions;
	size_t size;
	int ends[2];
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_from_errno(errno, "cannot list the libraries of %s", program);
	posix_spawn_file_actions_init(&actions);
	int failure = posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO)
			      ?: posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO)
				 ?: posix_spawn(&pid, loader, &actions, NULL, words, environ);

	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	struct tacho_error *error = file_read_all(ends[0], loader, LISTING_LIMIT, listing, &size);

	close(ends[0]);
	if (!failure)
		waitpid(pid, NULL, 0);
	return failure == ENOMEM ? error_first(error, error_no_memory()) : error;
}

static struct tacho_error *add_with_libraries(struct program_paths *list, const char *path)
{
	AUTO(elf_file_close_p) struct elf_file *file = NULL;
	AUTO_FREE char *listing = NULL;
	char real[PATH_MAX];

	TRY(add_path(list, path));
	TRY(error_unless_optional(elf_file_open(path, &file)));
	if (!file || !loader_of(file) || !realpath(path, real))
		return NULL;
	TRY(ask_loader(loader_of(file), real, &listing));
	/* "libc.so.6 => /lib/libc.so.6 (0x7f...)" */
	for (char *rest = listing, *line; (line = text_next_line(&rest));) {
		char *arrow = strstr(line, " => "), *address = strstr(line, " (0x");

		if (!address)
			continue;
		*address = '\0';
		line = text_trim(arrow && arrow < address ? arrow + strlen(" =>") : line);
		if (strchr(line, '/'))
			TRY(add_path(list, line));
	}
	return NULL;
}

/* Replaces a script's path with that of its interpreter. */
static void follow_shebang(char path[PATH_MAX])
{
	char head[SHEBANG_LIMIT] = {0}, *rest = NULL;
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (read_fully(fd, head, sizeof(head) - 1, 0) < 2 || !text_starts_with(head, "#!"))
		return;
	head[strcspn(head, "\n")] = '\0';
	for (char *word = strtok_r(head + 2, " \t", &rest); word;
	     word = strtok_r(NULL, " \t", &rest))
		if (find_program(word, path) && !text_equal(path_base_name(word), "env"))
			return;
}

struct tacho_error *program_paths_add_command(struct program_paths *list, char *const *command)
{
	char path[PATH_MAX];

	if (!*command || !find_program(*command, path))
		return NULL;
	follow_shebang(path);
	TRY(add_with_libraries(list, path));
	/* These may be mere data, so no loader that they name is run. */
	for (char *const *word = command + 1; *word; word++)
		if (find_program(*word, path))
			TRY(add_path(list, path));
	return NULL;
}

/* A file that was deleted, or that lies in a container, is reached through the process. */
static const char *reachable_path(struct arena *arena, pid_t pid, const struct mapped_code *code)
{
	const char *ways[] = {code->path, arena_format(arena, "/proc/%d/root%s", pid, code->path),
			      arena_format(arena, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid,
					   code->start, code->end)};
	struct stat mapped, found;

	if (!ways[1] || !ways[2])
		return NULL;
	if (stat(ways[2], &mapped) < 0)
		return arena_string(arena, code->path);
	for (size_t i = 0; i < 2; i++)
		if (stat(ways[i], &found) == 0 && found.st_ino == mapped.st_ino &&
		    found.st_dev == mapped.st_dev)
			return arena_string(arena, ways[i]);
	return ways[2];
}

static struct tacho_error *read_mapped_code(struct arena *arena, pid_t pid, mapped_code_vec *codes)
{
	AUTO_FREE char *listing = NULL;
	char path[64];
	size_t size;

	snprintf(path, sizeof(path), "/proc/%d/maps", pid);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd >= 0)
		TRY(error_unless_optional(file_read_all(fd, path, LISTING_LIMIT, &listing, &size)));
	/* "start-end r-xp offset device inode path" */
	for (char *rest = listing, *line; rest && (line = text_next_line(&rest));) {
		struct mapped_code code = {.path = strchr(line, '/')};

		if (!code.path)
			continue;
		code.start = strtoull(line, &line, 16);
		code.end = strtoull(line + 1, &line, 16);
		if (line[strlen(" r-")] != 'x')
			continue;
		code.offset = strtoull(line + strlen(" r-xp"), NULL, 16);
		TRY_ALLOC(code.path = reachable_path(arena, pid, &code));
		TRY(VEC_PUSH(codes, code));
	}
	return NULL;
}

struct tacho_error *program_paths_add_process(struct program_paths *list, pid_t pid)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC mapped_code_vec codes = {0};

	TRY(read_mapped_code(&arena, pid, &codes));
	VEC_FOREACH(code, &codes)
		TRY(add_path(list, code->path));
	return NULL;
}

struct tacho_error *program_paths_add_machine(struct program_paths *list)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC string_vec processes = {0};
	AUTO_VEC string_vec folders = {0};
	char path[PATH_MAX];
	int pid;

	TRY(folder_list(AT_FDCWD, "/proc", &arena, &processes));
	VEC_FOREACH(name, &processes)
		if (parse_int(*name, &pid))
			TRY(program_paths_add_process(list, pid));
	TRY(text_split(&arena, search_path(), ":", &folders));
	VEC_FOREACH(folder, &folders) {
		AUTO_VEC string_vec names = {0};

		TRY(error_unless_optional(folder_list(AT_FDCWD, *folder, &arena, &names)));
		VEC_FOREACH(name, &names) {
			snprintf(path, sizeof(path), "%s/%s", *folder, *name);
			if (is_program(path))
				TRY(add_path(list, path));
		}
	}
	return NULL;
}

struct tacho_error *own_code_position(struct arena *arena, uint64_t address, const char **path,
				      uint64_t *offset)
{
	AUTO_VEC mapped_code_vec codes = {0};

	TRY(read_mapped_code(arena, getpid(), &codes));
	VEC_FOREACH(code, &codes) {
		if (address >= code->start && address < code->end) {
			*path = code->path;
			*offset = code->offset + address - code->start;
			return NULL;
		}
	}
	return error_new("cannot find tacho's own code in /proc");
}
