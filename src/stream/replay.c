#include "stream/replay.h"

struct tacho_error *replay_open(struct replay *replay, const char *path, const struct notes *notes)
{
	replay->path = path;
	return reader_open(path, &(struct reader_options){.notes = notes}, &replay->reader);
}

struct tacho_error *replay_start(struct replay *replay, const struct resolver_options *options)
{
	struct resolver_options with_path = *options;

	with_path.path = replay->path;
	return resolver_create(reader_info(replay->reader), &with_path, &replay->resolver);
}

void replay_close(struct replay *replay)
{
	resolver_destroy(replay->resolver);
	reader_close(replay->reader);
	*replay = (struct replay){0};
}

struct tacho_error *replay_next(struct replay *replay, const struct resolved_sample **resolved)
{
	for (;;) {
		struct record record;

		TRY(resolver_next(replay->resolver, resolved));
		if (*resolved || replay->ended)
			return NULL;
		TRY(reader_next(replay->reader, &record));
		replay->ended = !record.header;
		TRY(resolver_add(replay->resolver, &record));
		if (replay->on_record && record.header && record.header->type != PERF_RECORD_SAMPLE)
			TRY(replay->on_record(replay->context, &record));
	}
}

double replay_progress(const struct replay *replay)
{
	const struct reader_progress *progress = reader_progress(replay->reader);

	return progress->data_size ? (double)progress->bytes_read / (double)progress->data_size : 0;
}

void replay_state_trust(const struct replay *replay, const struct notes *notes)
{
	struct trust trust = replay->resolver->trust;

	trust.late_records = reader_progress(replay->reader)->late_records;
	if (replay->skips_trace)
		trust.aux_bytes = 0;
	trust_state(&trust, replay->resolver->table, notes);
}

bool recording_has_stacks(const struct recording_info *info)
{
	VEC_FOREACH(event, &info->events)
		if (event_has_stacks(*event))
			return true;
	return false;
}
