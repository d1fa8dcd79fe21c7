#include "record/series/flight_folder.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#include "perfdata/format/segments.h"

#include <errno.h>

struct tacho_error *keep_limit_parse(const char *text, struct keep_limit *limit)
{
	*limit = (struct keep_limit){0};
	if (parse_duration(text, &limit->time)
		    ? limit->time >= NS_PER_SECOND
		    : parse_size(text, &limit->size) && limit->size >= MIB)
		return NULL;
	return error_new("'%s' is not a time from 1s up, such as 10m or 2h, or a size from 1M up, "
			 "such as 500M",
			 text);
}

struct tacho_error *flight_folder_open(struct flight_folder *folder, const char *path,
				       struct keep_limit limit)
{
	AUTO_FREE char *lock = text_format("%s/" SEGMENT_LOCK, path);
	struct stat status;

	TRY_ALLOC(lock);
	if (stat(path, &status) == 0 && !S_ISDIR(status.st_mode))
		return error_hint(error_new("--keep fills a folder, and %s is a file", path),
				  "name a folder with -o");
	TRY(folder_make(path, 0700));
	*folder = (struct flight_folder){
		.path = path,
		.limit = limit,
		.lock = open(lock, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600)};
	if (folder->lock < 0)
		return error_hint(error_from_errno(errno, "cannot write in %s", path),
				  "choose another place with -o");
	if (fcntl(folder->lock, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) < 0)
		return error_hint(errno == EAGAIN
					  ? error_new("another recorder is writing to %s", path)
					  : error_from_errno(errno, "cannot lock %s", path),
				  "stop that one, or name another folder with -o");
	return flight_folder_name_segment(folder);
}

struct tacho_error *flight_folder_name_segment(struct flight_folder *folder)
{
	char name[SEGMENT_NAME_SIZE];

	for (uint64_t now = clock_read(CLOCK_REALTIME);; now += NS_PER_MS) {
		free(folder->segment);
		TRY_ALLOC(folder->segment =
				  text_format("%s/%s", folder->path, segment_name(now, name)));
		if (access(folder->segment, F_OK) < 0)
			return NULL;
	}
}

/* Time counts only while it was recorded, so what came before a crash outlasts any pause. */
struct tacho_error *flight_folder_trim(const struct flight_folder *folder, uint64_t room)
{
	AUTO_CLOSE int place = open(folder->path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC string_vec names = {0};
	uint64_t time = 0, size = room, next_start = UINT64_MAX, kept = 0;
	bool is_full = false;

	TRY(folder_list(AT_FDCWD, folder->path, &arena, &names));
	while (names.count) {
		const char *name = names.items[--names.count], *rest;
		uint64_t start = segment_start(name, &rest);
		struct stat status;

		if (!start || text_starts_with(name, path_base_name(folder->segment)) ||
		    fstatat(place, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
			continue;
		/* A recorder that was killed may have left a draft. Other files are the user's. */
		if (*rest) {
			if (text_equal(strchrnul(rest + 1, '.'), ".tmp"))
				unlinkat(place, name, 0);
			continue;
		}
		size += (uint64_t)status.st_size;
		is_full |= kept++ && (folder->limit.size ? size > folder->limit.size
							 : time >= folder->limit.time);
		if (is_full && unlinkat(place, name, 0) < 0 && errno != ENOENT)
			return error_from_errno(errno, "cannot remove %s/%s", folder->path, name);
		time += MAX(MIN(file_time(&status.st_mtim), next_start), start) - start;
		next_start = start;
	}
	return NULL;
}

void flight_folder_close(struct flight_folder *folder)
{
	if (folder->path)
		close_fd(&folder->lock);
	free(folder->segment);
	*folder = (struct flight_folder){0};
}
