#include "perfdata/read/parts.h"

#include "base/file.h"
#include "base/text.h"
#include "perfdata/format/segments.h"
#include "perfdata/read/ring_files.h"
#include "perfdata/read/time_ranges.h"

#include <errno.h>

/* A segment has a few samples from after the moment that names the next. */
#define OVERLAP (100 * NS_PER_MS)

static bool is_folder(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool is_folder_of_recordings(const char *path)
{
	return is_folder(path) && !is_perfs_folder(path);
}

bool file_is_recording(const char *path)
{
	AUTO_CLOSE int fd = -1;
	char magic[sizeof(FILE_MAGIC)] = "";
	struct tacho_error *error = file_open_regular(AT_FDCWD, path, &fd, NULL);
	/* Reading it will say so. */
	bool is_closed = error && tacho_error_errno(error) == EACCES;

	tacho_error_free(error);
	return is_closed ||
	       (fd >= 0 && read_fully(fd, magic, sizeof(magic) - 1, 0) > 0 &&
		(text_equal(magic, FILE_MAGIC) || text_equal(magic, FILE_MAGIC_SWAPPED)));
}

static struct tacho_error *add_folder(struct recording_parts *parts, const char *folder)
{
	AUTO_VEC string_vec names = {0};
	size_t before = parts->list.count;
	bool is_being_written = segments_are_being_written(folder), has_segments = false;
	const char *rest;

	TRY(folder_list(AT_FDCWD, folder, &parts->arena, &names));
	VEC_FOREACH(name, &names)
		has_segments |= segment_start(*name, &rest) && !*rest;
	VEC_FOREACH(name, &names) {
		struct recording_part part = {
			.path = arena_format(&parts->arena, "%s%s%s", folder,
					     text_ends_with(folder, "/") ? "" : "/", *name),
			.named_start = segment_start(*name, &rest),
			.is_in_folder = true};

		TRY_ALLOC(part.path);
		/* Beside segments, a recording is a copy of one. Elsewhere these are drafts and
		 * backups. */
		if (has_segments
			    ? part.named_start && !*rest
			    : !text_ends_with(*name, ".tmp") && !text_ends_with(*name, ".old") &&
				      file_is_recording(part.path))
			TRY(VEC_PUSH(&parts->list, part));
	}
	if (parts->list.count == before)
		return error_hint(error_new("the folder %s holds no recording", folder),
				  "name a file with -i, or fill the folder with 'tacho record "
				  "--keep 10m -o FOLDER'");
	parts->list.items[parts->list.count - 1].is_being_written = is_being_written;
	return NULL;
}

struct tacho_error *parts_add(struct recording_parts *parts, const char *path)
{
	struct stat status;

	if (is_folder_of_recordings(path))
		return add_folder(parts, path);
	if (text_equal(path, "-") ||
	    (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)))
		return error_hint(
			error_new("'%s' is not a file, and so cannot be one of several recordings",
				  path),
			"save it as a file first");
	return VEC_PUSH(&parts->list, (struct recording_part){.path = path});
}

struct tacho_error *find_last_sample(const char *path, uint64_t *time)
{
	AUTO(reader_close_p) struct reader *reader = NULL;
	struct record record;

	TRY(reader_open(path, &(struct reader_options){.file_order = true}, &reader));
	if ((*time = reader_info(reader)->last_sample_time))
		return NULL;
	do {
		TRY(reader_next(reader, &record));
		if (record.header && record.header->type == PERF_RECORD_SAMPLE)
			*time = MAX(*time, record.time);
	} while (record.header);
	return NULL;
}

static struct tacho_error *read_clocks(const struct recording_part *part,
				       struct recording_info *clocks)
{
	AUTO(reader_close_p) struct reader *reader = NULL;

	TRY(reader_open(part->path, &(struct reader_options){0}, &reader));
	clocks->wall_clock_ns = reader_info(reader)->wall_clock_ns;
	clocks->sample_clock_ns = reader_info(reader)->sample_clock_ns;
	return NULL;
}

/* A segment that has just begun, or in which nothing ran, has no sample yet. */
static struct tacho_error *find_wall_end(struct recording_parts *parts)
{
	const struct recording_part *newest = &parts->list.items[parts->list.count - 1];
	struct recording_info clocks = {0};
	uint64_t last;

	TRY(read_clocks(newest, &clocks));
	TRY(find_last_sample(newest->path, &last));
	parts->wall_end = last && clocks.wall_clock_ns
				  ? last + clocks.wall_clock_ns - clocks.sample_clock_ns
				  : newest->named_start;
	return NULL;
}

static bool is_needed(const struct recording_parts *parts, size_t index,
		      const time_range_vec *ranges, const struct recording_info *clocks)
{
	uint64_t start = parts->list.items[index].named_start,
		 offset = clocks->wall_clock_ns - clocks->sample_clock_ns;
	uint64_t end = index + 1 < parts->list.count ? parts->list.items[index + 1].named_start : parts->wall_end ?: INT64_MAX;
	uint64_t margin =
		OVERLAP + (offset ? clock_drift(start - MIN(start, clocks->wall_clock_ns)) : 0);

	VEC_FOREACH(range, ranges)
		if (MIN(range->start, INT64_MAX) + offset <= end + margin &&
		    MIN(range->end, INT64_MAX) + offset + margin >= start)
			return true;
	return false;
}

static bool are_segments_in_order(const struct recording_parts *parts)
{
	VEC_FOREACH(part, &parts->list)
		if (part->named_start <= (part > parts->list.items ? part[-1].named_start : 0))
			return false;
	return true;
}

struct tacho_error *parts_choose(struct recording_parts *parts, const char *times)
{
	/* Until a header says more, times are read as those of the wall clock. */
	struct recording_info clocks = {.wall_clock_ns = 1, .sample_clock_ns = 1};
	AUTO_VEC time_range_vec ranges = {0};
	unsigned forms = time_forms(times);
	char text[WALL_TIME_SIZE];
	size_t kept = 0;

	if (!forms || forms == TIME_SHARE || !are_segments_in_order(parts))
		return NULL;
	if (forms & TIME_SECONDS) {
		TRY(read_clocks(parts->list.items, &clocks));
		if (!(parts->wall_clock_ns = clocks.wall_clock_ns))
			return NULL;
		parts->sample_clock_ns = clocks.sample_clock_ns;
	}
	if (forms & (TIME_BEFORE_END | TIME_OF_DAY)) {
		TRY(find_wall_end(parts));
		clocks.first_sample_time = parts->list.items[0].named_start - clocks.wall_clock_ns +
					   clocks.sample_clock_ns;
		clocks.ends_at = parts->wall_end - clocks.wall_clock_ns + clocks.sample_clock_ns;
	}
	TRY(time_ranges_parse(times, &clocks, &ranges));
	wall_time_text(parts->list.items[0].named_start, text);
	for (size_t i = 0; i < parts->list.count; i++)
		if (is_needed(parts, i, &ranges, &clocks))
			parts->list.items[kept++] = parts->list.items[i];
	if (!kept)
		return error_hint(error_new("--time: the recording has nothing from '%s'", times),
				  "its oldest segment began at %s; '--time -1m' is its last minute",
				  text);
	parts->list.count = kept;
	return NULL;
}

void parts_free(struct recording_parts *parts)
{
	VEC_FREE(&parts->list);
	arena_free(&parts->arena);
}
