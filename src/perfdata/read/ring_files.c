#include "perfdata/read/ring_files.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <sys/resource.h>

#define TURN_SIZE (64 * KIB)

bool is_perfs_folder(const char *path)
{
	AUTO_CLOSE int folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct stat status;

	return fstatat(folder, PERF_FOLDER_HEADER, &status, 0) == 0 && S_ISREG(status.st_mode);
}

struct tacho_error *ring_files_open(struct ring_files *rings, const char *folder)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC string_vec names = {0};
	struct rlimit limit;
	int number;

	TRY(folder_list(AT_FDCWD, folder, &arena, &names));
	/* There is a file for each CPU. */
	if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < 2 * names.count)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
	VEC_FOREACH(name, &names) {
		struct ring_file file = {.input.seekable = true};
		struct stat status;

		if (!text_starts_with(*name, PERF_FOLDER_HEADER ".") ||
		    !parse_int(*name + sizeof(PERF_FOLDER_HEADER), &number))
			continue;
		const char *path = arena_format(&arena, "%s/%s", folder, *name);

		TRY_ALLOC(path);
		TRY(VEC_RESERVE(&rings->files, 1));
		TRY(file_open_regular(AT_FDCWD, path, &file.input.fd, &status));
		rings->size += file.input.limit = (uint64_t)status.st_size;
		rings->files.items[rings->files.count++] = file;
	}
	return NULL;
}

static void choose_file(struct ring_files *rings)
{
	rings->current = NULL;
	rings->bytes_read = 0;
	VEC_FOREACH(file, &rings->files) {
		rings->bytes_read += file->input.record_offset;
		if (!file->has_ended &&
		    (!rings->current || file->last_time < rings->current->last_time))
			rings->current = file;
	}
	rings->whole_until = rings->current ? rings->current->last_time : rings->whole_until;
	rings->left_in_turn = TURN_SIZE;
}

struct tacho_error *ring_files_next(struct ring_files *rings, const struct recording_info *info,
				    struct record *record)
{
	struct record identified;

	for (*record = (struct record){0}; !record->header;) {
		if (!rings->current || rings->current->has_ended || !rings->left_in_turn)
			choose_file(rings);
		struct ring_file *file = rings->current;

		if (!file)
			return NULL;
		TRY(input_next(&file->input, info, record));
		file->has_ended = !record->header;
		rings->damage = rings->damage ?: file->input.damage;
	}
	rings->left_in_turn -= MIN(rings->left_in_turn, record->header->size);
	if (record_identify(info, record->header, &identified))
		rings->current->last_time = MAX(rings->current->last_time, identified.time);
	return NULL;
}

void ring_files_free(struct ring_files *rings)
{
	VEC_FOREACH(file, &rings->files) {
		close(file->input.fd);
		input_free(&file->input);
	}
	VEC_FREE(&rings->files);
}
