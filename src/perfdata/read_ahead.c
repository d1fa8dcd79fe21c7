#include "perfdata/read_ahead.h"

#include <string.h>

#include "perfdata/format.h"

/* Enough to make waking a thread cheap, and little enough to stay in the CPU's cache. */
enum { BATCH_RECORDS = 4096, BATCH_BYTES = 1 << 20 };

static const struct perf_event_header round_end = {RECORD_FINISHED_ROUND, 0, sizeof(round_end)};

static struct tacho_error *take_from_input(struct batch_job *job)
{
	struct record raw, record;

	TRY(input_next(job->input, job->info, &raw));
	if (raw.header && memcmp(raw.header, &round_end, sizeof(round_end)) == 0) {
		order_end_round(job->order);
		TRY(VEC_PUSH(&job->records, (struct record){&round_end}));
	} else if (raw.header && record_identify(job->info, raw.header, &record) && record.time &&
		   record.event->attr.sample_id_all) {
		TRY(order_add(job->order, &record));
	} else {
		job->stopped_at = raw;
		job->stopped = true;
	}
	job->took_records |= !job->stopped;
	return NULL;
}

static struct tacho_error *fill(void *context)
{
	struct batch_job *job = context;
	struct record record;

	order_keep(job->order, true);
	job->records.count = 0;
	job->stopped = job->took_records = false;
	for (size_t bytes = 0;
	     !job->stopped && job->records.count < BATCH_RECORDS && bytes < BATCH_BYTES;) {
		if (order_next(job->order, &record)) {
			bytes += record.header->size;
			TRY(VEC_PUSH(&job->records, record));
		} else {
			TRY(take_from_input(job));
		}
	}
	return NULL;
}

struct tacho_error *read_ahead_refill(struct read_ahead *ahead, struct input *input,
				      const struct recording_info *info, struct order *order)
{
	struct batch_job *job = &ahead->job;
	record_vec used = ahead->ready;
	bool was_running = ahead->is_running;

	if (!was_running)
		*job = (struct batch_job){input, info, order, job->records};
	ahead->is_running = false;
	TRY(was_running ? worker_wait(&ahead->worker) : fill(job));
	ahead->ready = job->records;
	ahead->taken = 0;
	ahead->offset = input->record_offset;
	ahead->took_records = job->took_records;
	ahead->holds_record = job->stopped;
	job->records = used;
	if ((ahead->is_running = !job->stopped))
		worker_begin(&ahead->worker, fill, job);
	return NULL;
}

bool read_ahead_take_held(struct read_ahead *ahead, struct record *record)
{
	if (!ahead->holds_record)
		return false;
	*record = ahead->job.stopped_at;
	ahead->holds_record = false;
	return true;
}

void read_ahead_free(struct read_ahead *ahead)
{
	worker_free(&ahead->worker);
	VEC_FREE(&ahead->ready);
	VEC_FREE(&ahead->job.records);
}
