#include "analysis/syscall/live_trace.h"

#include "analysis/syscall/proc_descriptors.h"
#include "base/clock.h"
#include "sample/describe.h"

/* An event takes four passes to be shown, and /proc names only what is still open after two. */
enum { BUSY_PASS_MS = 5, IDLE_PASS_MS = 50, PASSES_UNTIL_IDLE = 8 };

static struct tacho_error *keep(void *context, const struct record *record)
{
	struct live_trace *live = context;

	live->quiet_passes = 0;
	live->pass_bytes += record->header->size;
	if (record->header->type == PERF_RECORD_LOST)
		live->lost_in_records += ((const uint64_t *)(record->header + 1))[1];
	TRY(live->buffer ? trace_buffer_learn(live->buffer, record) : NULL);
	return record->event ? stream_add(live->stream, record) : NULL;
}

static struct tacho_error *keep_hit(void *context, const struct record *record)
{
	struct live_trace *live = context;

	live->quiet_passes = 0;
	return stream_add(live->stream, record);
}

/* The sampler must have been read since that time. */
static struct tacho_error *read_buffer(struct live_trace *live, uint64_t until)
{
	return live->buffer
		       ? trace_buffer_read(live->buffer, until,
					   &(struct record_sink){.add = keep_hit, .context = live})
		       : NULL;
}

struct tacho_error *live_trace_open(struct live_trace *live, const struct sampler_setup *setup,
				    const struct stream_options *stream,
				    const struct tracer_options *tracer)
{
	TRY(sampler_open(setup, &live->info, &live->sampler));
	if (live->buffer)
		TRY(trace_buffer_attach(live->buffer, live->buffered_events, setup->target,
					!setup->options->no_inherit, &live->info));
	if (live->buffer && setup->target->kind == TARGET_COMMAND && !setup->delayed)
		TRY(trace_buffer_start(live->buffer, true));
	TRY(describe_tracepoints(setup->machine, &live->info));
	TRY(stream_open_live(&live->info, stream, &live->stream));
	TRY(tracer_create(live->stream, tracer, &live->tracer));
	return sampler_synthesize(live->sampler,
				  &(struct record_sink){.add = keep, .context = live});
}

struct tacho_error *live_trace_start(struct live_trace *live)
{
	TRY(sampler_enable(live->sampler, NULL, true));
	return live->buffer ? trace_buffer_start(live->buffer, false) : NULL;
}

void live_trace_close(struct live_trace *live)
{
	trace_buffer_close(live->buffer);
	tracer_destroy(live->tracer);
	stream_close(live->stream);
	sampler_close(live->sampler);
	recording_info_free(&live->info);
}

struct tacho_error *live_trace_list_descriptors(struct live_trace *live,
						const struct target *target)
{
	pid_t listed = 0;

	if (!tracer_totals(live->tracer)->follows_descriptors)
		return NULL;
	VEC_FOREACH(thread, &target->threads)
		if (thread->pid != listed)
			TRY(descriptors_list_process(tracer_descriptors(live->tracer),
						     listed = thread->pid,
						     target->kind == TARGET_COMMAND));
	return NULL;
}

/* A full ring tells of its loss with its next record, and there is none if the task has moved on.
 */
static struct tacho_error *ask_for_losses(struct live_trace *live)
{
	enum { NEXT_TWO = 6 };
	const struct sampler_totals *totals = sampler_totals(live->sampler);

	if (live->pass_bytes < totals->ring_pages * (size_t)getpagesize() / 2)
		return NULL;
	TRY(sampler_settle_losses(live->sampler,
				  &(struct record_sink){.add = keep, .context = live}));
	if (totals->lost_samples > MAX(live->lost, live->lost_in_records))
		live->doubtful_rounds |= NEXT_TWO;
	live->lost = totals->lost_samples;
	return NULL;
}

struct tacho_error *live_trace_step(struct live_trace *live, struct pollfd *others,
				    size_t other_count, int timeout_ms)
{
	int longest = live->quiet_passes < PASSES_UNTIL_IDLE ? BUSY_PASS_MS : IDLE_PASS_MS;
	uint64_t reached = live->last_pass;

	TRY(sampler_wait(live->sampler, others, other_count,
			 timeout_ms < 0 ? longest : MIN(timeout_ms, longest)));
	live->quiet_passes = MIN(live->quiet_passes + 1, PASSES_UNTIL_IDLE);
	live->last_pass = clock_now();
	live->pass_bytes = 0;
	TRY(sampler_read(live->sampler, &(struct record_sink){.add = keep, .context = live}));
	TRY(read_buffer(live, live->last_pass));
	TRY(ask_for_losses(live));
	stream_end_round(live->stream, false);
	TRY(tracer_run(live->tracer));
	if (live->doubtful_rounds & 1)
		tracer_lose_events(live->tracer, -1);
	live->doubtful_rounds >>= 1;
	return tracer_end_round(live->tracer, reached);
}

struct tacho_error *live_trace_finish(struct live_trace *live)
{
	struct record_sink sink = {.add = keep, .context = live};
	uint64_t reached = clock_now();

	TRY(live->buffer ? trace_buffer_stop(live->buffer) : NULL);
	TRY(sampler_stop(live->sampler));
	TRY(sampler_read(live->sampler, &sink));
	TRY(read_buffer(live, UINT64_MAX));
	TRY(sampler_settle_losses(live->sampler, &sink));
	stream_end_round(live->stream, true);
	TRY(tracer_run(live->tracer));
	if (live->doubtful_rounds)
		tracer_lose_events(live->tracer, -1);
	if (!sampler_totals(live->sampler)->lost_samples)
		descriptors_reach(tracer_descriptors(live->tracer), reached);
	return tracer_finish(live->tracer);
}
