#include "analysis/sched/schedule.h"

#include "base/escape.h"
#include "base/text.h"
#include "stream/interval_filter.h"

#include <inttypes.h>

enum { SCHED_SWITCH, SCHED_MIGRATE };
enum { PREV_PID, NEXT_PID, PREV_PRIO };
enum { MOVED_PID, FROM_CPU, TO_CPU };

static const struct tracepoint_role roles[] = {
	[SCHED_SWITCH] = {"sched:sched_switch", {"prev_pid", "next_pid", "prev_prio"}},
	[SCHED_MIGRATE] = {"sched:sched_migrate_task", {"pid", "orig_cpu", "dest_cpu"}},
	{0},
};

static const struct sched_task idle_task = {.thread = NO_THREAD,
					    .comm = "swapper",
					    .label = "<idle>",
					    .plain_length = sizeof("<idle>") - 1};

static const struct tracked_thread *tracked(const struct schedule *schedule, uint32_t thread)
{
	return &schedule->reader.tracker.threads.items[thread];
}

static inline struct tacho_error *find_thread(struct schedule *schedule, uint32_t index,
					      struct sched_thread **thread)
{
	while (UNLIKELY(schedule->threads.count <= index))
		TRY(VEC_PUSH(&schedule->threads, (struct sched_thread){.wait = UNKNOWN_TIME,
								       .delay = UNKNOWN_TIME,
								       .priority = NO_PRIORITY}));
	*thread = &schedule->threads.items[index];
	return NULL;
}

struct tacho_error *schedule_task(struct schedule *schedule, uint32_t index,
				  const struct sched_task **result)
{
	struct sched_thread *thread;

	*result = &idle_task;
	if (index == NO_THREAD)
		return NULL;
	TRY(find_thread(schedule, index, &thread));
	const struct tracked_thread *known = tracked(schedule, index);

	if (!thread->task || thread->task->pid != known->pid ||
	    !text_equal(thread->task->comm, known->comm)) {
		struct sched_task task = {.pid = known->pid, .tid = known->tid, .thread = index};

		memcpy(task.comm, known->comm, sizeof(task.comm));
		task.label =
			known->pid > 0 && known->pid != known->tid
				? arena_format(&schedule->arena, "%s[%d/%d]", known->comm,
					       known->tid, known->pid)
				: arena_format(&schedule->arena, "%s[%d]", known->comm, known->tid);
		TRY_ALLOC(task.label);
		task.plain_length = is_plain_ascii(task.label) ? strlen(task.label) : 0;
		TRY_ALLOC(thread->task = arena_copy(&schedule->arena, &task, sizeof(task)));
	}
	*result = thread->task;
	return NULL;
}

static struct tacho_error *task_of_tid(struct schedule *schedule, int32_t tid,
				       const struct sched_task **task)
{
	uint32_t thread;

	TRY(tracker_thread(&schedule->reader.tracker, tid, &thread));
	return schedule_task(schedule, thread, task);
}

static bool is_chosen(const struct schedule *schedule, const struct sched_task *task)
{
	return task &&
	       interval_filter_has_thread(&schedule->filter, task->pid, task->tid, task->comm);
}

bool schedule_shows(const struct schedule *schedule, uint32_t index)
{
	const struct tracked_thread *thread = tracked(schedule, index);

	return thread->is_followed && interval_filter_has_thread(&schedule->filter, thread->pid,
								 thread->tid, thread->comm);
}

static bool wants(const struct schedule *schedule, enum sched_step_kind kind)
{
	return schedule->options.step_kinds & 1U << kind;
}

static bool has_priority(const struct schedule *schedule, int priority)
{
	VEC_FOREACH(wanted, &schedule->priorities)
		if (*wanted == priority)
			return true;
	return !schedule->priorities.count;
}

/* An entry is always given, since it also says that whoever ran before has left. */
static struct tacho_error *give(const struct schedule *schedule, const struct sched_step *step)
{
	bool is_run = step->kind == STEP_RUN;
	uint64_t start = step->time - (is_run && step->run != UNKNOWN_TIME ? step->run : 0), inside;

	if (step->kind == STEP_ENTRY)
		return schedule->options.on_step(schedule->options.context, step);
	if (!interval_filter_clip(&schedule->filter, start, step->time, &inside) ||
	    !interval_filter_has_cpu(&schedule->filter, step->cpu) ||
	    (is_run && !has_priority(schedule, step->priority)) ||
	    (schedule->options.only_idle && step->task != &idle_task && step->other != &idle_task))
		return NULL;
	return step->kind == STEP_LOSS || is_chosen(schedule, step->task) ||
			       (!is_run && is_chosen(schedule, step->other))
		       ? schedule->options.on_step(schedule->options.context, step)
		       : NULL;
}

static size_t delay_bucket(const struct schedule *schedule, uint64_t delay)
{
	uint64_t us = delay / NS_PER_US;
	uint64_t bucket = schedule->options.linear_buckets ? delay / LINEAR_BUCKET_NS
			  : us                             ? 64 - (uint64_t)__builtin_clzll(us)
							   : 0;

	return MIN(bucket, DELAY_BUCKETS - 1);
}

static inline bool counts(const struct schedule *schedule, const struct span *span,
			  uint64_t *inside)
{
	return interval_filter_clip(&schedule->filter, span->start, span->end, inside) &&
	       interval_filter_has_cpu(&schedule->filter, span->cpu) &&
	       has_priority(schedule, schedule->threads.items[span->thread].priority);
}

static struct tacho_error *add_run(struct schedule *schedule, struct sched_thread *thread,
				   const struct span *span)
{
	struct sched_step step = {.kind = STEP_RUN,
				  .time = span->end,
				  .wait = thread->has_run ? thread->wait : UNKNOWN_TIME,
				  .delay = thread->delay,
				  .run = span->end > span->start ? span->end - span->start
								 : UNKNOWN_TIME,
				  .before_migration = thread->before_migration,
				  .other = thread->next,
				  .stack = span->stack,
				  .cpu = span->cpu,
				  .priority = thread->priority,
				  .letter = span->letter};
	uint64_t inside;

	if (counts(schedule, span, &inside)) {
		thread->runtime += inside;
		thread->migrations += thread->has_run && thread->last_cpu != span->cpu;
		thread->run_squares += (double)inside * (double)inside;
		if (step.run != UNKNOWN_TIME)
			interval_sum_add(&thread->runs, span->start, span->end, inside);
	}
	thread->has_run = true;
	thread->last_cpu = span->cpu;
	thread->wait = thread->before_migration = 0;
	thread->delay = UNKNOWN_TIME;
	thread->next = NULL;
	if (span->is_cut || !wants(schedule, STEP_RUN))
		return NULL;
	TRY(schedule_task(schedule, span->thread, &step.task));
	return give(schedule, &step);
}

static struct tacho_error *take_span(void *context, const struct span *span)
{
	struct schedule *schedule = context;
	struct sched_thread *thread;
	uint64_t inside;

	TRY(find_thread(schedule, span->thread, &thread));
	if (span->state == SPAN_RUNNING)
		return add_run(schedule, thread, span);
	thread->delay = UNKNOWN_TIME;
	if (span->state == SPAN_UNKNOWN || span->is_cut) {
		thread->wait = UNKNOWN_TIME;
		return NULL;
	}
	if (thread->wait != UNKNOWN_TIME)
		thread->wait += span->end - span->start;
	if (span->state == SPAN_BLOCKED) {
		thread->unseen_wakeups += span->waker.kind == WAKER_NONE;
		return NULL;
	}
	thread->delay = span->end - span->start;
	if (thread->migrated_at > span->start && thread->migrated_at <= span->end)
		thread->before_migration = thread->migrated_at - span->start;
	if (counts(schedule, span, &inside)) {
		interval_sum_add(&thread->delays, span->start, span->end, inside);
		thread->delay_buckets[delay_bucket(schedule, inside)]++;
	}
	return NULL;
}

static struct tacho_error *take_loss(void *context, int cpu, uint64_t start, uint64_t end)
{
	struct schedule *schedule = context;

	for (size_t i = 0; i < schedule->cpus.count; i++)
		schedule->cpus.items[i].idle_is_unknown |= cpu < 0 || (size_t)cpu == i;
	return wants(schedule, STEP_LOSS)
		       ? give(schedule, &(struct sched_step){.kind = STEP_LOSS,
							     .time = end,
							     .wait = end - start,
							     .cpu = (int16_t)cpu})
		       : NULL;
}

static inline struct tacho_error *find_cpu(struct schedule *schedule, int index,
					   struct sched_cpu **cpu)
{
	*cpu = NULL;
	if (index < 0 || index >= CPU_LIMIT)
		return NULL;
	while (UNLIKELY(schedule->cpus.count <= (size_t)index))
		TRY(VEC_PUSH(&schedule->cpus, (struct sched_cpu){.shown_thread = NO_THREAD}));
	*cpu = &schedule->cpus.items[index];
	return NULL;
}

static void add_idle(const struct schedule *schedule, struct sched_cpu *cpu, uint64_t start)
{
	uint64_t inside;

	interval_filter_clip(&schedule->filter, start, schedule->reader.tracker.now, &inside);
	cpu->idle += inside;
}

/* The idle task has no spans, so its time comes from the switches themselves. */
static struct tacho_error *follow_cpu(struct schedule *schedule, const struct found_role *role,
				      const struct sample *sample)
{
	int32_t prev = (int32_t)role_number(role, PREV_PID, sample),
		next = (int32_t)role_number(role, NEXT_PID, sample);
	const struct tracker *tracker = &schedule->reader.tracker;
	struct sched_cpu *cpu;

	TRY(find_cpu(schedule, sample->cpu, &cpu));
	if (!cpu)
		return NULL;
	bool is_first = !cpu->switches++, is_missed = !is_first && cpu->tid != prev;
	uint64_t start = is_first ? tracker->first_time : cpu->switched_at;

	cpu->missed_switches += is_missed;
	cpu->idle_is_unknown |= is_missed && (!prev || !cpu->tid);
	cpu->tid = next;
	cpu->switched_at = tracker->now;
	if (prev)
		return NULL;
	schedule->saw_idle_task = true;
	add_idle(schedule, cpu, start);
	if (!wants(schedule, STEP_RUN))
		return NULL;
	struct sched_step step = {.kind = STEP_RUN,
				  .time = tracker->now,
				  .wait = UNKNOWN_TIME,
				  .delay = UNKNOWN_TIME,
				  .run = is_first || is_missed ? UNKNOWN_TIME
							       : tracker->now - start,
				  .task = &idle_task,
				  .cpu = (int16_t)sample->cpu,
				  .priority = NO_PRIORITY,
				  .letter = 'I'};

	TRY(task_of_tid(schedule, next, &step.other));
	return give(schedule, &step);
}

/* Keeps what the switch says beyond the span that it ends. */
static struct tacho_error *expect_run_end(struct schedule *schedule, const struct found_role *role,
					  const struct sample *sample)
{
	const struct sched_task *next;
	struct sched_thread *thread;
	uint32_t index;

	TRY(tracker_thread(&schedule->reader.tracker, (int32_t)role_number(role, PREV_PID, sample),
			   &index));
	if (index == NO_THREAD)
		return NULL;
	TRY(task_of_tid(schedule, (int32_t)role_number(role, NEXT_PID, sample), &next));
	TRY(find_thread(schedule, index, &thread));
	thread->next = next;
	thread->priority = (int16_t)role_number(role, PREV_PRIO, sample);
	return NULL;
}

static struct tacho_error *add_migration(struct schedule *schedule, const struct found_role *role,
					 const struct sample *sample)
{
	struct sched_step step = {.kind = STEP_MIGRATION,
				  .time = sample->time,
				  .cpu = (int16_t)sample->cpu,
				  .from_cpu = (int16_t)role_number(role, FROM_CPU, sample),
				  .to_cpu = (int16_t)role_number(role, TO_CPU, sample)};

	TRY(task_of_tid(schedule, (int32_t)role_number(role, MOVED_PID, sample), &step.other));
	if (step.other->thread != NO_THREAD)
		schedule->threads.items[step.other->thread].migrated_at = sample->time;
	if (!wants(schedule, STEP_MIGRATION))
		return NULL;
	if (sample->tid >= 0)
		TRY(task_of_tid(schedule, sample->tid, &step.task));
	return give(schedule, &step);
}

static struct tacho_error *add_wakeup(struct schedule *schedule, const struct sample *sample)
{
	const struct span_reader *reader = &schedule->reader;
	struct sched_step step = {.kind = STEP_WAKEUP,
				  .time = sample->time,
				  .stack = reader->waker.stack,
				  .cpu = (int16_t)sample->cpu,
				  .waker_kind = (uint8_t)reader->waker.kind};

	if (reader->waker.thread != NO_THREAD)
		TRY(schedule_task(schedule, reader->waker.thread, &step.task));
	TRY(schedule_task(schedule, reader->woken, &step.other));
	return give(schedule, &step);
}

static struct tacho_error *add_entry(struct schedule *schedule, const struct sample *sample)
{
	const struct tracker *tracker = &schedule->reader.tracker;
	struct sched_step step = {
		.kind = STEP_ENTRY, .time = sample->time, .cpu = (int16_t)sample->cpu};
	struct sched_cpu *cpu;

	TRY(find_cpu(schedule, sample->cpu, &cpu));
	if (!cpu || (size_t)sample->cpu >= tracker->cpus.count ||
	    cpu->shown_thread == tracker->cpus.items[sample->cpu].thread)
		return NULL;
	cpu->shown_thread = tracker->cpus.items[sample->cpu].thread;
	TRY(schedule_task(schedule, cpu->shown_thread, &step.task));
	return give(schedule, &step);
}

static struct tacho_error *take_event(void *context, const struct stream_event *event)
{
	struct schedule *schedule = context;
	const struct found_role *role = &(const struct found_role){.index = NO_ROLE};

	if (!event->resolved)
		return span_reader_add(&schedule->reader, event);
	const struct sample *sample = event->resolved->sample;

	/* perf takes forks and exits for a while before it takes switches. */
	if (event->kind == STREAM_TASK && event->record->header->type != PERF_RECORD_COMM &&
	    !schedule->reader.tracker.first_time)
		return NULL;
	if (event->kind == STREAM_SAMPLE)
		TRY(tracepoint_role_of(&schedule->roles, schedule->reader.stream, sample, &role));
	if (role->index == SCHED_SWITCH &&
	    (wants(schedule, STEP_RUN) || schedule->priorities.count))
		TRY(expect_run_end(schedule, role, sample));
	TRY(span_reader_add(&schedule->reader, event));
	if (role->index == SCHED_SWITCH)
		TRY(follow_cpu(schedule, role, sample));
	if (role->index == SCHED_MIGRATE)
		TRY(add_migration(schedule, role, sample));
	if (schedule->reader.woken != NO_THREAD && wants(schedule, STEP_WAKEUP))
		TRY(add_wakeup(schedule, sample));
	return wants(schedule, STEP_ENTRY) && event->kind & (STREAM_SAMPLE | STREAM_SWITCH)
		       ? add_entry(schedule, sample)
		       : NULL;
}

struct tacho_error *schedule_load(struct schedule *schedule, struct stream *stream,
				  const struct schedule_options *options)
{
	struct span_reader *reader = &schedule->reader;
	bool stacks = options->stacks && recording_has_stacks(stream->info);
	struct sched_thread *last;

	schedule->options = *options;
	schedule->roles.table = roles;
	reader->stream = stream;
	reader->tracker.sink =
		(struct span_sink){.context = schedule, .on_span = take_span, .on_loss = take_loss};
	if (options->priorities)
		TRY(parse_number_list(options->priorities, &schedule->priorities));
	TRY(interval_filter_take(stream, &schedule->filter));
	TRY(stream_run(stream, &(struct analysis){
				       .needs = {.kinds = SPAN_EVENT_KINDS,
						 .detail = stacks ? DETAIL_SYMBOL : DETAIL_OBJECT,
						 .stacks = stacks,
						 .without_code = !stacks},
				       .context = schedule,
				       .on_event = take_event}));
	if (!reader->has_switch_samples && !reader->has_switch_records)
		return error_hint(error_new("the recording has no context switches"),
				  "make one with 'tacho sched record'");
	TRY(span_reader_finish(reader));
	/* Only the innermost frames are shown. */
	stream->trust.full_callchains = 0;
	VEC_FOREACH(cpu, &schedule->cpus)
		if (cpu->switches && !cpu->tid)
			add_idle(schedule, cpu, cpu->switched_at);
	interval_filter_clip(&schedule->filter, reader->tracker.first_time, reader->tracker.now,
			     &schedule->elapsed);
	return reader->tracker.threads.count
		       ? find_thread(schedule, (uint32_t)reader->tracker.threads.count - 1, &last)
		       : NULL;
}

bool schedule_covers_cpus(const struct schedule *schedule)
{
	uint64_t switches = 0, missed = 0;

	VEC_FOREACH(cpu, &schedule->cpus) {
		switches += cpu->switches;
		missed += cpu->missed_switches;
	}
	return schedule->saw_idle_task || missed * 10 < switches;
}

void schedule_state_trust(const struct schedule *schedule, const struct notes *notes)
{
	uint64_t unknown = 0, lifetime = 0, unseen = 0;

	for (uint32_t i = 0; i < schedule->threads.count; i++) {
		if (!schedule_shows(schedule, i))
			continue;
		unknown += tracked(schedule, i)->totals[SPAN_UNKNOWN];
		lifetime += tracked_lifetime(tracked(schedule, i));
		unseen += schedule->threads.items[i].unseen_wakeups;
	}
	if (unknown > lifetime / 1000)
		note(notes,
		     "%.1f%% of the threads' time is unknown and counted nowhere, since the "
		     "recording lacks some of their switches",
		     trust_percent(unknown, lifetime));
	if (unseen)
		note(notes,
		     "the recording lacks %" PRIu64
		     " of the wake-ups, so the delays after those are unknown%s",
		     unseen,
		     schedule_covers_cpus(schedule)
			     ? ""
			     : "; 'tacho sched record' without -p or -t sees every wake-up");
}

void schedule_free(struct schedule *schedule)
{
	span_reader_free(&schedule->reader);
	VEC_FREE(&schedule->threads);
	VEC_FREE(&schedule->cpus);
	VEC_FREE(&schedule->priorities);
	VEC_FREE(&schedule->roles.by_event);
	filter_free(&schedule->filter);
	arena_free(&schedule->arena);
}
