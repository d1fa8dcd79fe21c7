#include "record/rewrite.h"

#include "base/clock.h"
#include "perfdata/write/encode.h"
#include "record/early_unwind.h"
#include "record/newest.h"
#include "record/stack_copy.h"
#include "record/waits.h"
#include "record/wall/watcher.h"
#include "sample/attrs.h"
#include "stream/stream.h"

#include <malloc.h>

/* A long wait is stored in parts, so that a recorder which is killed leaves all but the last. */
#define WAIT_PART (400 * NS_PER_MS)

struct rewriter {
	const struct sampler_setup *setup;
	const struct sampler *sampler;
	const struct record_sink *sink;
	struct stream *stream;
	struct early_unwinding early;
	struct waits waits;
	struct watcher *watcher;                    /* NULL without --wall */
	uint64_t round_began_at, reported_waits_at; /* on the records' clock */
	struct record_sink rewritten;               /* leads to the sink, or to `newest` */
	struct newest_records newest;
	size_t files_since_shed;
	size_t usual_images;                    /* in the stream, one file after it began anew */
	struct stack_counts unreported, unkept; /* the second go to `newest` with its next record */

	struct out built;
};

static bool unwinds_any(const struct sampler_setup *setup, const struct sampler *sampler)
{
	for (size_t i = 0; i < setup->events->events.count; i++)
		if (sampler_event_unwinds(sampler, i))
			return true;
	return false;
}

bool rewriter_is_needed(const struct sampler_setup *setup, const struct sampler *sampler)
{
	return unwinds_any(setup, sampler) || sampling_follows_waits(setup->options);
}

static uint64_t kept_registers(const struct sampler_setup *setup, const struct sampler *sampler,
			       size_t index)
{
	return setup->options->user_registers
		       ? UINT64_MAX
		       : attrs_place_registers(sampler_event_purpose(sampler, index));
}

struct event_attr rewriter_stored_attr(const struct sampler_setup *setup,
				       const struct sampler *sampler, size_t index,
				       struct event_attr attr)
{
	return sampler_event_unwinds(sampler, index)
		       ? attr_with_call_chains(attr, kept_registers(setup, sampler, index))
		       : attr;
}

static bool is_overwritten(const struct rewriter *rewriter, const struct record *record)
{
	switch (record->header->type) {
	case PERF_RECORD_SAMPLE:
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
	case PERF_RECORD_LOST:
		return sampler_event_keeps_newest(rewriter->sampler, record->event->index);
	default:
		return false;
	}
}

static struct tacho_error *store_or_keep(void *context, const struct record *record)
{
	struct rewriter *rewriter = context;

	if (!is_overwritten(rewriter, record))
		return rewriter->sink->add(rewriter->sink->context, record);
	TRY(newest_add(&rewriter->newest, record, &rewriter->unkept));
	rewriter->unkept = (struct stack_counts){0};
	return NULL;
}

struct tacho_error *rewriter_create(const struct sampler_setup *setup, struct sampler *sampler,
				    const struct recording_info *info,
				    const struct record_sink *sink, struct rewriter **rewriter)
{
	AUTO(rewriter_destroy_p) struct rewriter *made = calloc(1, sizeof(*made));

	TRY_ALLOC(made);
	made->setup = setup;
	made->sampler = sampler;
	made->sink = sink;
	made->rewritten = (struct record_sink){.add = store_or_keep, .context = made};
	made->waits.sink = &made->rewritten;
	made->newest = (struct newest_records){.limit = sampler_kept_bytes(sampler),
					       .entries = OUT_MEMORY};
	made->built = OUT_MEMORY;
	TRY(stream_open_live(info, &(struct stream_options){0}, &made->stream));
	made->early = (struct early_unwinding){.sampler = sampler, .stream = made->stream};
	if (setup->options->wall)
		TRY(watcher_create(setup, sampler, made->stream, sink, &made->watcher));
	*rewriter = TAKE(made);
	return NULL;
}

void rewriter_destroy(struct rewriter *rewriter)
{
	if (!rewriter)
		return;
	watcher_destroy(rewriter->watcher);
	waits_forget(&rewriter->waits);
	early_unwinding_free(&rewriter->early);
	stream_close(rewriter->stream);
	out_free(&rewriter->newest.entries);
	out_free(&rewriter->built);
	free(rewriter);
}

/* Makes the record point to what was built. */
static struct tacho_error *take_built(struct rewriter *rewriter, struct record *record)
{
	encode_end(&rewriter->built, 0);
	TRY(out_flush(&rewriter->built));
	rewriter->built.length = 0;
	record->header = (const struct perf_event_header *)rewriter->built.bytes;
	return NULL;
}

static bool unwinds(const struct rewriter *rewriter, const struct record *record)
{
	return record->header->type == PERF_RECORD_SAMPLE &&
	       sampler_event_unwinds(rewriter->sampler, record->event->index);
}

/* Most of a copy's room is unused, and need not wait with it. A word of it shows that it was. */
static struct tacho_error *drop_unused_room(struct rewriter *rewriter, struct record *record)
{
	struct sample sample;

	if (!record_decode_sample(record, &sample) ||
	    !encode_without_room(&rewriter->built, record, &sample))
		return NULL;
	return take_built(rewriter, record);
}

static struct tacho_error *store_as_call_chain(struct rewriter *rewriter,
					       const struct thread *thread,
					       const struct sample *sample, struct record *record)
{
	static const struct unwound_stack none;
	struct stack_builder *builder = &rewriter->stream->builder;
	const struct unwound_stack *stack = &builder->unwound;

	/* Nothing is known of the mappings of a waker that is not followed. */
	if (rewriter->watcher && !watcher_follows(rewriter->watcher, sample->tid)) {
		stack = &none;
	} else {
		if (sample_is_unwound(record->header))
			decode_unwound(sample, &builder->unwound);
		else
			TRY(stack_unwind(builder, thread, sample));
		stack_counts_add_stack(is_overwritten(rewriter, record) ? &rewriter->unkept
									: &rewriter->unreported,
				       stack);
	}
	encode_with_call_chain(
		&rewriter->built, record, sample, stack,
		kept_registers(rewriter->setup, rewriter->sampler, record->event->index));
	return take_built(rewriter, record);
}

/* A file needs its records in order only from round to round. */
static struct tacho_error *store_at_once(struct rewriter *rewriter, struct record *record)
{
	struct sample sample;

	if (!record_decode_sample(record, &sample))
		return NULL;
	stream_pass_time(rewriter->stream, record->time);
	TRY(store_as_call_chain(rewriter, NULL, &sample, record));
	return rewriter->sink->add(rewriter->sink->context, record);
}

struct tacho_error *rewriter_add(struct rewriter *rewriter, const struct record *record)
{
	struct record kept = *record;

	if (!record->event)
		return rewriter->sink->add(rewriter->sink->context, record);
	if (rewriter->watcher)
		TRY(watcher_glance(rewriter->watcher, record));
	if (!unwinds(rewriter, record))
		TRY(early_unwinding_note(&rewriter->early, record));
	else if (!sample_is_unwound(record->header))
		TRY(drop_unused_room(rewriter, &kept));
	else if (!sampling_follows_waits(rewriter->setup->options) &&
		 !is_overwritten(rewriter, record))
		return store_at_once(rewriter, &kept);
	return stream_add(rewriter->stream, &kept);
}

struct sample_digester rewriter_digester(struct rewriter *rewriter)
{
	return rewriter && unwinds_any(rewriter->setup, rewriter->sampler)
		       ? early_unwinding_digester(&rewriter->early)
		       : (struct sample_digester){0};
}

static struct tacho_error *pass_sample(struct rewriter *rewriter,
				       const struct resolved_sample *resolved,
				       struct record *record)
{
	bool is_switch = rewriter->setup->options->off_cpu &&
			 record->event->index == rewriter->setup->events->events.count - 1;

	/* Neither the idle task nor one that has ended waits for anything. */
	if (is_switch && (resolved->sample->tid <= 0 || resolved->thread->exited))
		return NULL;
	if (unwinds(rewriter, record))
		TRY(store_as_call_chain(rewriter, resolved->thread, resolved->sample, record));
	return is_switch ? waits_begin(&rewriter->waits, resolved->sample->tid, record)
			 : store_or_keep(rewriter, record);
}

static struct tacho_error *pass_on(void *context, const struct stream_event *event)
{
	struct rewriter *rewriter = context;
	const struct sampling_options *options = rewriter->setup->options;
	struct record record = *event->record;
	bool is_wanted = true;

	if (rewriter->watcher)
		TRY(watcher_admit(rewriter->watcher, event, &is_wanted));
	if (!is_wanted)
		return NULL;
	if (event->kind == STREAM_SAMPLE)
		return pass_sample(rewriter, event->resolved, &record);
	if (event->kind & (STREAM_SWITCH | STREAM_LOSS) && options->off_cpu) {
		TRY(waits_follow(&rewriter->waits, &record));
		if (event->kind == STREAM_SWITCH && !options->switch_events && !options->wall)
			return NULL;
	}
	return store_or_keep(rewriter, &record);
}

struct tacho_error *rewriter_end_round(struct rewriter *rewriter, bool drain)
{
	early_unwinding_end_round(&rewriter->early);
	/* A drained stream has taken in this round's changes too. */
	if (drain)
		early_unwinding_end_round(&rewriter->early);
	stream_end_round(rewriter->stream, drain);
	return stream_run(rewriter->stream,
			  &(struct analysis){.needs = {.kinds = STREAM_EVERYTHING & ~STREAM_ROUND,
						       .detail = DETAIL_OBJECT,
						       .records_as_they_are = true},
					     .context = rewriter,
					     .on_event = pass_on});
}

/* The files of programs that have ended stay open until all is forgotten. */
void rewriter_shed(struct rewriter *rewriter)
{
	enum { SPARE_IMAGES = 256, FILES_BETWEEN_SHEDS = 5 };
	struct stream *stream = rewriter->stream;

	if (!rewriter->usual_images) {
		while (process_table_image(stream->table, rewriter->usual_images))
			rewriter->usual_images++;
	} else if (++rewriter->files_since_shed == FILES_BETWEEN_SHEDS ||
		   process_table_image(stream->table, rewriter->usual_images + SPARE_IMAGES)) {
		early_unwinding_free(&rewriter->early);
		stream_forget(stream);
		malloc_trim(0);
		rewriter->usual_images = rewriter->files_since_shed = 0;
	}
}

struct tacho_error *rewriter_report_stacks(struct rewriter *rewriter)
{
	struct stack_counts *counts = &rewriter->unreported;

	if (!counts->whole && !counts->joined && !counts->cut && !counts->stuck)
		return NULL;
	struct stack_counts_record report = {
		.own = {.header = {RECORD_HEADER_EVENT_TYPE, 0, sizeof(report)},
			.tag = TAG_STACK_COUNTS},
		.counts = *counts};
	*counts = (struct stack_counts){0};
	return rewriter->sink->add(rewriter->sink->context,
				   &(struct record){.header = &report.own.header});
}

uint64_t rewriter_now(const struct rewriter *rewriter)
{
	return clock_read(rewriter->stream->info->clockid);
}

struct tacho_error *rewriter_follow_waits(struct rewriter *rewriter, uint64_t round_began_at)
{
	/* What was in the rings when the round before began has been passed on by now. */
	uint64_t whole_until = rewriter->round_began_at;

	rewriter->round_began_at = round_began_at;
	if (whole_until - rewriter->reported_waits_at >= WAIT_PART / 4) {
		rewriter->reported_waits_at = whole_until;
		TRY(waits_report(&rewriter->waits, whole_until, WAIT_PART));
	}
	return rewriter->watcher ? watcher_step(rewriter->watcher, whole_until) : NULL;
}

struct tacho_error *rewriter_end_waits(struct rewriter *rewriter, uint64_t time, bool forgets)
{
	TRY(waits_report(&rewriter->waits, time, 0));
	if (forgets)
		waits_forget(&rewriter->waits);
	return NULL;
}

struct watcher *rewriter_watcher(const struct rewriter *rewriter)
{
	return rewriter ? rewriter->watcher : NULL;
}

struct tacho_error *rewriter_snapshot(struct rewriter *rewriter)
{
	TRY(newest_take(&rewriter->newest, rewriter->sink, &rewriter->unreported));
	return rewriter_report_stacks(rewriter);
}
