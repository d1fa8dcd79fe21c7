#include "record/series/rotation.h"

#include "base/clock.h"
#include "base/text.h"

#define LONGEST_SEGMENT (60 * NS_PER_SECOND)

enum { SEGMENTS_KEPT = 10, SEGMENT_COMPRESSION = 6 };

struct tacho_error *rotation_parse(const char *text, struct rotation_options *options)
{
	options->enabled = true;
	if (text_equal(text, "signal") || parse_duration(text, &options->period) ||
	    (parse_size(text, &options->size) && options->size))
		return NULL;
	return error_new(
		"'%s' is not 'signal', a size such as 100M, or a time such as 30s, 5m or 1h", text);
}

struct tacho_error *rotation_open(struct rotation *rotation, const struct rotation_options *options,
				  const struct notes *notes, struct recorder_options *recorder)
{
	struct rotation_options *own = &rotation->options;
	struct keep_limit keep = options->keep;

	*rotation = (struct rotation){.options = *options,
				      .command = {.text = options->command, .notes = notes}};
	if (!rotation_keeps_folder(options))
		return NULL;
	if (!own->period && !own->size)
		own->period = MAX(MIN(keep.time / SEGMENTS_KEPT ?: UINT64_MAX, LONGEST_SEGMENT),
				  NS_PER_SECOND);
	if (keep.size)
		own->size = MIN(own->size ?: keep.size / SEGMENTS_KEPT, keep.size / 2);
	TRY(flight_folder_open(&rotation->folder, recorder->path, keep));
	recorder->path = rotation->folder.segment;
	recorder->compression_level = recorder->compression_level ?: SEGMENT_COMPRESSION;
	/* On a quiet machine, the checkpoints would be most of the file. */
	recorder->flush_period = NS_PER_SECOND;
	return flight_folder_trim(&rotation->folder, own->size);
}

void rotation_close(struct rotation *rotation)
{
	VEC_FOREACH(path, &rotation->files)
		free(*path);
	VEC_FREE(&rotation->files);
	flight_folder_close(&rotation->folder);
	segment_command_free(&rotation->command);
}

uint64_t rotation_deadline(const struct rotation *rotation)
{
	uint64_t period = rotation->options.period;

	return period ? align_up(rotation->switched_at + 1, period) : UINT64_MAX;
}

bool rotation_is_due(const struct rotation *rotation, uint64_t now)
{
	uint64_t size = recorder_file_size(rotation->recorder) - rotation->size_at_start;

	return now >= rotation_deadline(rotation) ||
	       (rotation->options.size && size >= rotation->options.size);
}

static struct tacho_error *keep_finished_file(struct rotation *rotation)
{
	const char *path = recorder_finished_path(rotation->recorder);
	uint64_t kept = rotation->options.files_kept;

	rotation->finished_files++;
	TRY(segment_command_add(&rotation->command, path));
	if (rotation->folder.path)
		return flight_folder_trim(&rotation->folder, rotation->options.size);
	if (!kept)
		return NULL;
	TRY(VEC_RESERVE(&rotation->files, 1));
	char **files = rotation->files.items;

	TRY_ALLOC(files[rotation->files.count] = strdup(path));
	if (rotation->files.count++ == kept) {
		unlink(files[0]);
		free(files[0]);
		memmove(files, files + 1, --rotation->files.count * sizeof(*files));
	}
	return NULL;
}

struct tacho_error *rotation_switch(struct rotation *rotation, uint64_t began)
{
	TRY(rotation->folder.path ? flight_folder_name_segment(&rotation->folder) : NULL);
	TRY(recorder_switch(rotation->recorder, rotation->folder.segment));
	rotation->size_at_start = recorder_file_size(rotation->recorder);
	rotation->switched_at = clock_now() - began;
	return keep_finished_file(rotation);
}

struct tacho_error *rotation_finish(struct rotation *rotation)
{
	TRY(recorder_finish(rotation->recorder));
	return keep_finished_file(rotation);
}
