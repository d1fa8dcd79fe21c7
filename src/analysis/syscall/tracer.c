/* The tracer's life, and which part takes each event. */
#include "analysis/syscall/tracer_state.h"

#include "analysis/syscall/proc_descriptors.h"

/* A recording's rounds may be of any length, so its entries wait for this many others instead. */
enum { RECORDED_BATCH = 4096, CPU_LIMIT = 1 << 16 };
#define LONG_WAIT (500 * NS_PER_MS)

static bool needs_frames(const struct stream *stream, const struct tracer_options *options)
{
	if (options->stacks || options->asked_events || !stream->info->events.count)
		return true;
	VEC_FOREACH(event, &stream->info->events)
		if (!event_is_of_calls(*event))
			return true;
	return false;
}

struct tacho_error *tracer_create(struct stream *stream, const struct tracer_options *options,
				  struct tracer **tracer)
{
	AUTO(tracer_destroy_p) struct tracer *made = calloc(1, sizeof(*made));
	bool has_frames = needs_frames(stream, options);

	TRY_ALLOC(made);
	made->stream = stream;
	made->options = *options;
	made->totals.follows_descriptors = options->follows_descriptors;
	made->backlog.sink = options->sink;
	made->text = OUT_MEMORY;
	TRY(stream_start(stream,
			 (struct stream_needs){
				 .kinds = STREAM_SAMPLE | STREAM_TASK | STREAM_LOSS | STREAM_OTHER,
				 .detail = has_frames ? DETAIL_ADDRESS : DETAIL_OBJECT,
				 .stacks = options->stacks,
				 .records_as_they_are = !has_frames}));
	*tracer = TAKE(made);
	return NULL;
}

void tracer_destroy(struct tracer *tracer)
{
	if (!tracer)
		return;
	VEC_FOREACH(thread, &tracer->threads) {
		entry_free(&thread->call);
		free(thread->program);
	}
	backlog_free(&tracer->backlog);
	descriptors_free(&tracer->descriptors);
	VEC_FREE(&tracer->sources);
	VEC_FREE(&tracer->signatures);
	VEC_FREE(&tracer->threads);
	VEC_FREE(&tracer->processes);
	VEC_FREE(&tracer->spare_threads);
	VEC_FREE(&tracer->spare_processes);
	VEC_FREE(&tracer->last_time_on_cpu);
	map_free(&tracer->signature_by_number);
	map_free(&tracer->thread_by_tid);
	map_free(&tracer->process_by_pid);
	out_free(&tracer->text);
	arena_free(&tracer->arena);
	free(tracer);
}

static inline bool is_wanted(const struct tracer *tracer, const struct trace_entry *entry)
{
	const struct tracer_options *options = &tracer->options;

	if (entry->kind == ENTRY_CALL && !entry->signature->is_selected)
		return false;
	if (options->hidden_pids)
		VEC_FOREACH(pid, options->hidden_pids)
			if (*pid == entry->pid || *pid == entry->tid)
				return false;
	return !options->cpus.count || cpu_list_has(options->cpus, entry->cpu);
}

struct tacho_error *tracer_emit(struct tracer *tracer, struct trace_entry *entry)
{
	if (!is_wanted(tracer, entry)) {
		entry_free(entry);
		return NULL;
	}
	TRY(backlog_add(&tracer->backlog, entry));
	return tracer->stream->reader && backlog_newest_count(&tracer->backlog) >= RECORDED_BATCH
		       ? backlog_advance(&tracer->backlog)
		       : NULL;
}

static bool shows_source(const struct tracer *tracer, const struct recorded_event *event,
			 const struct trace_source *source)
{
	const struct syscall_selection *selection = tracer->options.selection;

	if (source->role == SOURCE_IGNORED)
		return false;
	if (!tracer->stream->reader)
		return event->index < tracer->options.asked_events;
	if (source->format && (selection_has_event(selection, source->format->name) ||
			       selection_has_event(selection, event->name)))
		return true;
	return source->role >= SOURCE_TRACEPOINT && !selection->events.count &&
	       !selection->wanted.count;
}

/* A recording in a pipe describes its events only just before their samples. */
OUT_OF_LINE static struct tacho_error *meet_source(struct tracer *tracer,
						   const struct recorded_event *event)
{
	bool is_first = !tracer->stream->tracepoints;

	TRY(VEC_EXTEND_TO(&tracer->sources, event->index + 1));
	struct trace_source *source = &tracer->sources.items[event->index];
	TRY(trace_source_of(tracer->stream, event, source));
	source->is_shown = shows_source(tracer, event, source);
	if (!is_first || !source->format)
		return NULL;
	VEC_FOREACH(each, &tracer->stream->info->events)
		tracer->has_task_flags |= (*each)->name && strstr((*each)->name, NEW_TASK_EVENT);
	if (tracer->stream->reader)
		tracer->totals.follows_descriptors &= recording_follows_descriptors(tracer->stream);
	return NULL;
}

static struct tacho_error *take_sample(struct tracer *tracer,
				       const struct resolved_sample *resolved)
{
	const struct sample *sample = resolved->sample;
	size_t index = sample->event->index;

	if (index >= tracer->sources.count || !tracer->sources.items[index].role)
		TRY(meet_source(tracer, sample->event));
	if (sample->cpu >= 0 && sample->cpu < CPU_LIMIT) {
		TRY(VEC_EXTEND_TO(&tracer->last_time_on_cpu, (size_t)sample->cpu + 1));
		tracer->last_time_on_cpu.items[sample->cpu] = sample->time;
	}
	const struct trace_source *source = &tracer->sources.items[index];
	if (source->role == SOURCE_IGNORED)
		return NULL;
	/* Tasks outside the PID namespace have no ids, so their calls cannot be told apart. */
	if (sample->tid <= 0 && source->role <= SOURCE_EXIT && !source->is_shown) {
		tracer->totals.has_nameless_tasks = true;
		return NULL;
	}
	if (!tracer->totals.samples++)
		tracer->totals.first_time = sample->time;
	if (tracer->descriptors.proposals.count)
		descriptors_reach(&tracer->descriptors, sample->time);
	if (source->is_shown)
		TRY(take_shown_event(tracer, source, resolved));
	if (source->role == SOURCE_RAW_ENTRY || source->role == SOURCE_NAMED_ENTRY)
		return take_call_entry(tracer, source, resolved);
	if (source->role == SOURCE_EXIT)
		return take_call_exit(tracer, source, resolved);
	return source->role < SOURCE_TRACEPOINT ? take_call_detail(tracer, source, sample) : NULL;
}

void tracer_lose_events(struct tracer *tracer, int32_t cpu)
{
	uint64_t since = tracer->last_time_on_cpu.count ? UINT64_MAX : 0;

	if (cpu >= 0)
		since = (size_t)cpu < tracer->last_time_on_cpu.count
				? tracer->last_time_on_cpu.items[cpu]
				: 0;
	else
		VEC_FOREACH(time, &tracer->last_time_on_cpu)
			since = *time ? MIN(since, *time) : since;
	if (tracer->stream->reader && since && since < tracer->backlog.handed_until) {
		tracer->totals.doubtful_from = MIN(tracer->totals.doubtful_from ?: since, since);
		tracer->totals.doubtful_until = tracer->backlog.handed_until;
	}
	tracer->losses++;
	backlog_doubt(&tracer->backlog, since);
	descriptors_forget(&tracer->descriptors);
}

static void take_loss(struct tracer *tracer, const struct stream_event *event)
{
	struct sample origin;

	/* The other kind sums up, for each event, what the rings have already said. */
	if (!event->lost || event->record->header->type != PERF_RECORD_LOST)
		return;
	if (event->record->event && event->record->time &&
	    record_decode_sample(event->record, &origin))
		tracer_lose_events(tracer, origin.cpu);
	else
		tracer->has_untimed_loss = true;
}

struct tacho_error *tracer_run(struct tracer *tracer)
{
	const bool *is_done = tracer->options.is_done;
	struct stream_event event;

	while (!is_done || !*is_done) {
		TRY(stream_next(tracer->stream, &event));
		if (!event.kind)
			break;
		if (event.kind == STREAM_SAMPLE)
			TRY(take_sample(tracer, event.resolved));
		else if (event.kind == STREAM_LOSS)
			take_loss(tracer, &event);
		else
			TRY(take_task_record(tracer, event.record));
	}
	return NULL;
}

static struct tacho_error *show_waiting(struct tracer *tracer, uint64_t now)
{
	const struct entry_sink *sink = &tracer->options.sink;

	VEC_FOREACH(thread, &tracer->threads) {
		struct trace_entry *call = &thread->call;

		if (!thread->is_in_call || call->has_waited || call->start + LONG_WAIT > now ||
		    thread->losses != tracer->losses || !is_wanted(tracer, call))
			continue;
		call->state = CALL_WAITING;
		TRY(sink->take(sink->context, call));
		call->has_waited = true;
	}
	return NULL;
}

struct tacho_error *tracer_end_round(struct tracer *tracer, uint64_t reached)
{
	descriptors_reach(&tracer->descriptors, reached);
	TRY(descriptors_look_up(&tracer->descriptors));
	TRY(backlog_advance(&tracer->backlog));
	return tracer->options.shows_waiting ? show_waiting(tracer, reached) : NULL;
}

struct tacho_error *tracer_finish(struct tracer *tracer)
{
	tracer->totals.lost_events = trust_lost_samples(&tracer->stream->trust);
	if (tracer->has_untimed_loss || (tracer->totals.lost_events && !tracer->losses))
		tracer_lose_events(tracer, -1);
	VEC_FOREACH(thread, &tracer->threads)
		TRY(tracer_drop_call(tracer, thread));
	for (int i = 0; i < BACKLOG_BATCHES; i++)
		TRY(backlog_advance(&tracer->backlog));
	return NULL;
}

struct descriptors *tracer_descriptors(struct tracer *tracer)
{
	return &tracer->descriptors;
}

const struct tracer_totals *tracer_totals(const struct tracer *tracer)
{
	return &tracer->totals;
}
