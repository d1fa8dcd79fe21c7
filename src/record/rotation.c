#include "record/rotation.h"

#include "base/clock.h"
#include "base/text.h"

static bool parse_duration(const char *text, uint64_t *nanoseconds)
{
	static const uint64_t seconds[] = {1, 60, 3600, 86400};
	static const char units[] = "smhd";
	char *end;
	double number = scan_double(text, &end);
	const char *unit = *end && !end[1] ? strchr(units, *end) : NULL;

	if (!unit || !(number > 0 && number < 1e5))
		return false;
	*nanoseconds = (uint64_t)(number * (double)(seconds[unit - units] * NS_PER_SECOND));
	return true;
}

struct tacho_error *rotation_parse(const char *text, struct rotation_options *options)
{
	options->enabled = true;
	if (text_equal(text, "signal") || parse_duration(text, &options->period) ||
	    (parse_size(text, &options->size) && options->size))
		return NULL;
	return error_new(
		"'%s' is not 'signal', a size such as 100M, or a time such as 30s, 5m or 1h", text);
}

void rotation_free(struct rotation *rotation)
{
	VEC_FREE(&rotation->files);
	arena_free(&rotation->arena);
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
	const char *path =
		arena_string(&rotation->arena, recorder_finished_path(rotation->recorder));
	uint64_t kept = rotation->options.files_kept;

	TRY_ALLOC(path);
	TRY(VEC_PUSH(&rotation->files, path));
	if (kept && rotation->files.count > kept)
		unlink(rotation->files.items[rotation->files.count - 1 - kept]);
	return NULL;
}

struct tacho_error *rotation_switch(struct rotation *rotation, uint64_t began)
{
	TRY(recorder_switch(rotation->recorder));
	rotation->size_at_start = recorder_file_size(rotation->recorder);
	rotation->switched_at = clock_now() - began;
	return keep_finished_file(rotation);
}

struct tacho_error *rotation_finish(struct rotation *rotation)
{
	TRY(recorder_finish(rotation->recorder));
	return keep_finished_file(rotation);
}
