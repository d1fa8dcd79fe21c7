#include "profile/parallelism.h"

#include "base/text.h"
#include "profile/profile.h"

#define NOTABLE_PERCENT 5

static struct tacho_error *parallelism_of(struct profile *profile,
					  UNUSED const struct key_input *input, uint64_t *value)
{
	if (!profile->parallelism)
		return error_hint(error_new("only 'report' sorts by parallelism"),
				  "use 'tacho record --latency' and 'tacho report'");
	*value = parallelism_now(profile->parallelism);
	return NULL;
}

static void format_level(UNUSED const struct profile *profile, uint64_t value, struct out *out)
{
	out_u64(out, value, 0);
}

static void retype_level(UNUSED const struct profile *profile, uint64_t value, struct cell *cell)
{
	*cell = COUNT_CELL(value);
}

static const struct key_type level_type = {.format = format_level, .retype = retype_level};

const struct sort_key parallelism_keys[] = {
	{.name = "parallelism",
	 .header = "Parallelism",
	 .type = &level_type,
	 .of_sample = parallelism_of,
	 .is_thread_safe = true},
	{0},
};

static struct tacho_error *count(struct parallelism *parallelism, uint32_t thread, bool is_running)
{
	TRY(VEC_EXTEND_TO(&parallelism->is_counted, (size_t)thread + 1));
	parallelism->running += (uint32_t)(is_running - parallelism->is_counted.items[thread]);
	parallelism->is_counted.items[thread] = is_running;
	return NULL;
}

/* Whatever a span was, its thread is not running now unless the event goes on to say so. */
static struct tacho_error *take_span(void *context, const struct span *span)
{
	return count(context, span->thread, false);
}

struct tacho_error *parallelism_start(struct parallelism *parallelism, struct stream *stream,
				      const char *wanted)
{
	bool has_switches = false;

	VEC_FOREACH(event, &stream->info->events)
		has_switches |= (*event)->attr.context_switch;
	if (!has_switches)
		return error_hint(
			error_new("the recording does not say how many threads were running"),
			"make one with 'tacho record --latency'");
	parallelism->reader = (struct span_reader){
		.stream = stream, .tracker.sink = {.context = parallelism, .on_span = take_span}};
	return wanted ? parse_number_list(wanted, &parallelism->wanted) : NULL;
}

struct tacho_error *parallelism_add(struct parallelism *parallelism,
				    const struct stream_event *event)
{
	struct tracker *tracker = &parallelism->reader.tracker;
	bool was_asleep = !parallelism->running && tracker->first_time;
	uint32_t index;

	TRY(span_reader_add(&parallelism->reader, event));
	if (was_asleep)
		parallelism->asleep += tracker->now - parallelism->counted_until;
	parallelism->counted_until = tracker->now;
	if (!event->resolved)
		return NULL;
	TRY(tracker_thread(tracker, event->resolved->sample->tid, &index));
	if (index == NO_THREAD)
		return NULL;
	const struct tracked_thread *thread = &tracker->threads.items[index];

	/* A task's last switch is not recorded. */
	return count(parallelism, index, thread->open.state == SPAN_RUNNING && !thread->exited_at);
}

struct tacho_error *parallelism_finish(struct parallelism *parallelism, const struct notes *notes)
{
	const struct tracker *tracker = &parallelism->reader.tracker;
	uint64_t running = 0, runnable = 0;

	TRY(span_reader_finish(&parallelism->reader));
	VEC_FOREACH(thread, &tracker->threads) {
		running += thread->totals[SPAN_RUNNING];
		runnable += thread->is_followed ? thread->totals[SPAN_RUNNABLE] : 0;
	}
	double asleep = percent_of((double)parallelism->asleep,
				   (double)(tracker->now - tracker->first_time)),
	       queued = percent_of((double)runnable, (double)(runnable + running));

	if (asleep >= NOTABLE_PERCENT)
		note(notes,
		     "no thread ran for %.1f%% of the recording's wall time, which is in no row; "
		     "'tacho why' explains it",
		     asleep);
	if (queued >= NOTABLE_PERCENT)
		note(notes,
		     "threads waited for a CPU for %.1f%% of the time that they could have run, so "
		     "with more free CPUs the parallelism would differ",
		     queued);
	return NULL;
}

bool parallelism_is_wanted(const struct parallelism *parallelism)
{
	VEC_FOREACH(level, &parallelism->wanted)
		if ((uint32_t)*level == parallelism_now(parallelism))
			return true;
	return !parallelism->wanted.count;
}

void parallelism_free(struct parallelism *parallelism)
{
	span_reader_free(&parallelism->reader);
	VEC_FREE(&parallelism->wanted);
	VEC_FREE(&parallelism->is_counted);
}
