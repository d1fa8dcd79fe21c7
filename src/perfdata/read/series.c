#include "perfdata/read/series.h"

#include "base/text.h"
#include "perfdata/format/time_shift.h"
#include "perfdata/read/time_ranges.h"

#include <errno.h>

/* More than this between two parts' clocks means a restart or a suspension of the machine. */
#define CLOCK_JUMP NS_PER_SECOND

struct series {
	struct recording_parts parts;
	struct reader_options options;
	struct recording_info *info;
	struct reader_progress *progress;
	uint64_t bytes_before; /* of the parts that are read */
	struct reader *reader; /* of the part before `next`; NULL between parts */
	size_t next;
	int rounds_due; /* in a copy, two put all of a part before the next one's first records */
	struct map build_ids; /* their hashes, as keys */
	uint64_t scratch[(RECORD_SIZE_LIMIT + 1) / 8];
};

void series_close(struct series *series)
{
	if (!series)
		return;
	reader_close(series->reader);
	parts_free(&series->parts);
	map_free(&series->build_ids);
	free(series);
}

/* *reader stays NULL for a part of a folder that is gone or beyond reading, as after a power cut.
 */
static struct tacho_error *open_part(const struct series *series, const struct recording_part *part,
				     const struct notes *notes, struct reader **reader)
{
	struct tacho_error *error = reader_open(
		part->path,
		&(struct reader_options){.file_order = series->options.file_order,
					 .notes = part->is_being_written ? NULL : notes},
		reader);

	if (!error || !part->is_in_folder || error_is_no_memory(error) ||
	    tacho_error_errno(error) == EACCES)
		return error;
	note(series->options.notes, "left out of the folder: %s", tacho_error_message(error));
	tacho_error_free(error);
	series->progress->cut_short = true;
	return NULL;
}

static bool texts_differ(const char *a, const char *b)
{
	return a && b && !text_equal(a, b);
}

static bool have_one_layout(const struct event_attr *a, const struct event_attr *b)
{
	return a->type == b->type && a->config == b->config && a->sample_type == b->sample_type &&
	       a->read_format == b->read_format && a->sample_id_all == b->sample_id_all &&
	       a->sample_regs_user == b->sample_regs_user &&
	       a->sample_regs_intr == b->sample_regs_intr &&
	       a->branch_sample_type == b->branch_sample_type &&
	       (a->sample_type & PERF_SAMPLE_PERIOD || a->sample_period == b->sample_period);
}

/* NULL if nothing keeps the two from being one recording. */
static const char *find_difference(const struct recording_info *a, const struct recording_info *b)
{
	if (texts_differ(a->hostname, b->hostname) || texts_differ(a->arch, b->arch) ||
	    a->swapped != b->swapped)
		return "on another machine";
	if (a->events.count != b->events.count)
		return "with other events";
	for (size_t i = 0; i < a->events.count; i++) {
		const struct recorded_event *one = a->events.items[i], *other = b->events.items[i];

		if (!text_equal(one->name, other->name))
			return "with other events";
		if (!have_one_layout(&one->attr, &other->attr))
			return "with other options";
		if (one->attr.type == PERF_TYPE_TRACEPOINT &&
		    texts_differ(a->osrelease, b->osrelease))
			return "with another kernel's tracepoints";
	}
	return NULL;
}

static struct tacho_error *add_ids(struct recording_info *whole, const struct recording_info *part)
{
	for (size_t i = 0; i < MIN(part->events.count, whole->events.count); i++)
		VEC_FOREACH(id, &part->events.items[i]->ids)
			if (recording_info_event(whole, *id) != whole->events.items[i])
				TRY(recording_info_add_id(whole, whole->events.items[i], *id));
	return NULL;
}

static struct tacho_error *add_build_ids(struct series *series, const struct recording_info *part)
{
	struct recording_info *whole = series->info;

	VEC_FOREACH(entry, &part->build_ids) {
		uint64_t key = hash_mix(hash_bytes(entry->path, strlen(entry->path)),
					hash_bytes(entry->id.bytes, entry->id.size));
		struct recorded_build_id copy = *entry;

		if (map_find(&series->build_ids, key))
			continue;
		TRY(map_put(&series->build_ids, key, 0));
		if (part == whole)
			continue;
		TRY_ALLOC(copy.path = arena_string(&whole->arena, entry->path));
		TRY(VEC_PUSH(&whole->build_ids, copy));
	}
	return NULL;
}

/* The first that is read gives the whole its description. */
static struct tacho_error *take_part_in(struct series *series, struct recording_part *part,
					struct reader *reader)
{
	struct recording_info *own = reader_info(reader), *whole = series->info;

	part->first_sample_time = own->first_sample_time;
	part->last_sample_time = own->last_sample_time;
	part->wall_clock_ns = own->wall_clock_ns;
	part->sample_clock_ns = own->sample_clock_ns;
	part->data_size = reader_progress(reader)->data_size;
	series->progress->data_size += part->data_size;
	if (!whole->events.count) {
		*whole = *own;
		*own = (struct recording_info){0};
		series->progress->modified = reader_progress(reader)->modified;
		TRY_ALLOC(series->progress->path =
				  arena_string(&whole->arena, reader_progress(reader)->path));
		own = whole;
	}
	TRY(add_ids(whole, own));
	return add_build_ids(series, own);
}

static struct tacho_error *read_headers(struct series *series)
{
	struct recording_part *parts = series->parts.list.items;
	const char *model = NULL, *difference = NULL, *example = NULL;
	size_t count = series->parts.list.count, kept = count, unlike = 0;

	for (size_t i = count; i--;) {
		AUTO(reader_close_p) struct reader *reader = NULL;

		TRY(open_part(series, &parts[i], NULL, &reader));
		const char *own =
			reader && model ? find_difference(series->info, reader_info(reader)) : NULL;

		if (own && !parts[i].is_in_folder)
			return error_hint(
				error_new(
					"%s was recorded %s than %s, so they are not one recording",
					parts[i].path, own, model),
				"name one; 'tacho diff' compares recordings");
		if (own && !unlike++) {
			difference = own;
			example = parts[i].path;
		}
		if (!reader || own)
			continue;
		model = model ?: parts[i].path;
		TRY(take_part_in(series, &parts[i], reader));
		parts[--kept] = parts[i];
	}
	if (!model)
		return error_new("no recording in the folder can be read");
	series->progress->cut_short |= unlike > 0;
	if (unlike)
		note(series->options.notes,
		     "%zu files are left out, such as %s, which was recorded %s than %s; choose "
		     "them with --time or -i",
		     unlike, example, difference, model);
	memmove(parts, parts + kept, (series->parts.list.count = count - kept) * sizeof(*parts));
	return NULL;
}

static int compare_by_wall_clock(const void *a, const void *b)
{
	return COMPARE(((const struct recording_part *)a)->wall_clock_ns,
		       ((const struct recording_part *)b)->wall_clock_ns);
}

static int compare_by_first_sample(const void *a, const void *b)
{
	return COMPARE(((const struct recording_part *)a)->first_sample_time,
		       ((const struct recording_part *)b)->first_sample_time);
}

/* Each part that follows a jump of the clock is moved to where the wall clock puts it. */
static void join_clocks(struct series *series)
{
	struct recording_parts *parts = &series->parts;
	struct recording_part *first = parts->list.items;
	uint64_t wall = parts->wall_clock_ns ?: first->wall_clock_ns, shift = 0;
	uint64_t offset =
		wall - (parts->wall_clock_ns ? parts->sample_clock_ns : first->sample_clock_ns);

	VEC_FOREACH(part, &parts->list) {
		uint64_t own = part->wall_clock_ns - part->sample_clock_ns;

		if ((uint64_t)llabs((int64_t)(own - offset)) >
		    CLOCK_JUMP + clock_drift(part->wall_clock_ns - wall))
			shift += own - offset;
		part->shift = shift;
		wall = part->wall_clock_ns;
		offset = own;
	}
	series->info->wall_clock_ns = first->wall_clock_ns;
	series->info->sample_clock_ns = first->sample_clock_ns + first->shift;
}

static struct tacho_error *order_parts(struct series *series)
{
	bool have_clocks = true, have_times = true;

	VEC_FOREACH(part, &series->parts.list) {
		have_clocks &= part->wall_clock_ns != 0;
		have_times &= part->first_sample_time != 0;
	}
	if (have_clocks || have_times)
		VEC_SORT(&series->parts.list,
			 have_clocks ? compare_by_wall_clock : compare_by_first_sample);
	if (have_clocks)
		join_clocks(series);
	else
		series->info->wall_clock_ns = 0;
	VEC_FOREACH(part, &series->parts.list)
		if (part > series->parts.list.items && part->first_sample_time &&
		    part->first_sample_time == part[-1].first_sample_time &&
		    part->last_sample_time == part[-1].last_sample_time &&
		    part->data_size == part[-1].data_size)
			return error_hint(
				error_new(
					"%s and %s are the same recording, which would count twice",
					part[-1].path, part->path),
				"name only one of them");
	return NULL;
}

static struct tacho_error *find_span(struct series *series)
{
	struct recording_info *info = series->info;
	const char *times = series->options.times;
	bool needs_end = times && !series->parts.wall_end &&
			 time_forms(times) & (TIME_SHARE | TIME_BEFORE_END | TIME_OF_DAY);
	const struct recording_part *overlapping = NULL;

	info->first_sample_time = info->last_sample_time = 0;
	info->features[FEATURE_SAMPLE_TIME] = info->features[FEATURE_CLOCK_DATA] =
		(struct feature_bytes){0};
	VEC_FOREACH(part, &series->parts.list) {
		uint64_t first = part->first_sample_time ?: part->sample_clock_ns;

		if (needs_end && !part->last_sample_time)
			TRY(find_last_sample(part->path, &part->last_sample_time));
		if (part->first_sample_time)
			TRY(VEC_PUSH(&info->part_starts, part->first_sample_time));
		if (first && !info->first_sample_time)
			info->first_sample_time = first + part->shift;
		if (part->first_sample_time &&
		    first + part->shift + 100 * NS_PER_MS < info->last_sample_time)
			overlapping = part;
		if (part->last_sample_time)
			info->last_sample_time =
				MAX(info->last_sample_time, part->last_sample_time + part->shift);
	}
	if (series->parts.wall_end)
		info->ends_at =
			series->parts.wall_end - info->wall_clock_ns + info->sample_clock_ns;
	if (overlapping)
		note(series->options.notes,
		     "%s overlaps another file in time; they are read one after another, so sums "
		     "are right but the order of events is not",
		     overlapping->path);
	return NULL;
}

struct tacho_error *series_open(const char *path, const struct reader_options *options,
				struct recording_info *info, struct reader_progress *progress,
				struct series **series)
{
	AUTO(series_close_p) struct series *made = calloc(1, sizeof(*made));

	TRY_ALLOC(made);
	made->options = *options;
	made->info = info;
	made->progress = progress;
	TRY(parts_add(&made->parts, path));
	for (const char *const *more = options->more_paths; more && *more; more++)
		TRY(parts_add(&made->parts, *more));
	TRY(options->times ? parts_choose(&made->parts, options->times) : NULL);
	TRY(read_headers(made));
	TRY(order_parts(made));
	TRY(find_span(made));
	*series = TAKE(made);
	return NULL;
}

static void leave_part(struct series *series, const struct recording_part *part)
{
	const struct reader_progress *own = reader_progress(series->reader);
	struct reader_progress *whole = series->progress;

	series->bytes_before += part->data_size;
	whole->damaged_records += own->damaged_records;
	whole->late_records += own->late_records;
	for (size_t i = 0; i < ARRAY_SIZE(whole->compressed); i++)
		whole->compressed[i] += own->compressed[i];
	whole->cut_short |= own->cut_short && !part->is_being_written;
	series->rounds_due = series->options.file_order ? 2 : 0;
	reader_close(TAKE(series->reader));
}

struct tacho_error *series_next(struct series *series, struct record *record)
{
	const struct recording_part *parts = series->parts.list.items;

	for (*record = (struct record){0}; !record->header;) {
		if (series->reader) {
			TRY(reader_next(series->reader, record));
			if (!record->header)
				leave_part(series, &parts[series->next - 1]);
		} else if (series->rounds_due && series->next < series->parts.list.count) {
			series->rounds_due--;
			record->header = &round_mark;
			return NULL;
		} else if (series->next < series->parts.list.count) {
			TRY(open_part(series, &parts[series->next++], series->options.notes,
				      &series->reader));
			/* After a restart of the machine, an id may be another event's. */
			TRY(series->reader ? add_ids(series->info, reader_info(series->reader))
					   : NULL);
		} else {
			return NULL;
		}
	}
	if (record->event && record->event->index >= series->info->events.count)
		return error_new("%s changed while it was being read",
				 parts[series->next - 1].path);
	if (record->event)
		record->event = series->info->events.items[record->event->index];
	if (UNLIKELY(parts[series->next - 1].shift))
		record_shift_time(record, parts[series->next - 1].shift, series->scratch);
	series->progress->bytes_read =
		series->bytes_before + reader_progress(series->reader)->bytes_read;
	return NULL;
}
