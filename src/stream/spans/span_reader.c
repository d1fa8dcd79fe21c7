#include "stream/spans/span_reader.h"

#include "base/text.h"
#include "sample/attrs.h"

#include <stdio.h>

static bool is_named(const struct tracepoint_format *format, const char *name)
{
	return format && text_equal(format->name, name);
}

static struct sched_event describe_tracepoint(const struct tracepoint_format *format,
					      bool has_waking)
{
	bool is_switch = is_named(format, "sched:sched_switch");
	struct sched_event event = {
		.flags = tracepoint_field(format, "common_flags"),
		.current = tracepoint_field(format, "common_pid"),
		.pid = tracepoint_field(format, is_switch ? "prev_pid" : "pid"),
		.comm = tracepoint_field(format, is_switch ? "prev_comm" : "comm"),
		.state = tracepoint_field(format, "prev_state"),
		.next_pid = tracepoint_field(format, "next_pid"),
		.next_comm = tracepoint_field(format, "next_comm"),
		.runtime = tracepoint_field(format, "runtime")};

	if (!text_equal(format->system, "sched"))
		event.role = ROLE_OTHER;
	else if (is_switch)
		event.role = ROLE_SWITCH;
	else if (is_named(format, has_waking ? "sched:sched_waking" : "sched:sched_wakeup"))
		event.role = ROLE_WAKE;
	else if (is_named(format, "sched:sched_wakeup_new"))
		event.role = ROLE_WAKE_NEW;
	else
		event.role =
			is_named(format, "sched:sched_stat_runtime") ? ROLE_RUNTIME : ROLE_IGNORED;
	return event;
}

static struct tacho_error *describe_events(struct span_reader *reader)
{
	const struct recording_info *info = reader->stream->info;
	struct tracepoint_format *format;
	bool has_waking = false;

	VEC_FOREACH(event, &info->events) {
		TRY(stream_tracepoint(reader->stream, *event, &format));
		has_waking |= is_named(format, "sched:sched_waking");
		reader->has_switch_records |= (*event)->attr.context_switch;
	}
	reader->events.count = 0;
	reader->arch = arch_named(info->arch);
	VEC_FOREACH(event, &info->events) {
		const struct event_attr *attr = &(*event)->attr;
		struct sched_event described = {.role = ROLE_OTHER};

		TRY(stream_tracepoint(reader->stream, *event, &format));
		if (format)
			described = describe_tracepoint(format, has_waking);
		else if (text_starts_with((*event)->name ? (*event)->name : "", OFF_CPU_EVENT))
			described.role = ROLE_IGNORED;
		else if (attr->type == PERF_TYPE_SOFTWARE &&
			 attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES)
			described.role = ROLE_SWITCH_STACK;
		described.has_place =
			attr->sample_type & PERF_SAMPLE_REGS_USER && reader->stream->needs.stacks;
		described.is_bare = !(attr->sample_type & PERF_SAMPLE_CALLCHAIN);
		reader->has_switch_samples |= described.role == ROLE_SWITCH;
		reader->has_runtimes |= described.role == ROLE_RUNTIME;
		reader->has_wakes |= described.role == ROLE_WAKE;
		TRY(VEC_PUSH(&reader->events, described));
	}
	return NULL;
}

static inline uint64_t number_or(const struct tracepoint_field *field, const struct sample *sample,
				 uint64_t otherwise)
{
	uint64_t value;

	return field && tracepoint_number(field, sample, 0, &value) ? value : otherwise;
}

static struct tracked_thread *tracked(const struct span_reader *reader, uint32_t thread)
{
	return &reader->tracker.threads.items[thread];
}

/* The process table calls a thread that no record named ":TID". */
static void take_identity(struct span_reader *reader, uint32_t index, const struct thread *known)
{
	if (index == NO_THREAD || tracked(reader, index)->tid != known->tid)
		return;
	struct tracked_thread *thread = tracked(reader, index);

	if (known->pid > 0)
		thread->pid = known->pid;
	if (known->comm[0] != ':')
		snprintf(thread->comm, sizeof(thread->comm), "%s", known->comm);
}

static inline struct tacho_error *find_sampled(struct span_reader *reader,
					       const struct resolved_sample *resolved, int32_t tid,
					       uint32_t *thread)
{
	TRY(tracker_thread(&reader->tracker, tid, thread));
	if (*thread != NO_THREAD && UNLIKELY(tracked(reader, *thread)->pid < 0))
		take_identity(reader, *thread, resolved->thread);
	return NULL;
}

static inline void name_by_field(struct span_reader *reader, uint32_t index,
				 const struct tracepoint_field *comm, const struct sample *sample)
{
	if (index == NO_THREAD || tracked(reader, index)->comm[0] || !comm)
		return;
	struct tracked_thread *thread = tracked(reader, index);
	size_t size;
	const char *name = tracepoint_bytes(comm, sample, &size);

	if (name)
		memcpy(thread->comm, name, strnlen(name, MIN(size, sizeof(thread->comm) - 1)));
}

static inline struct tacho_error *find_by_fields(struct span_reader *reader,
						 const struct resolved_sample *resolved,
						 const struct tracepoint_field *pid,
						 const struct tracepoint_field *comm,
						 uint32_t *thread)
{
	TRY(find_sampled(reader, resolved, (int32_t)number_or(pid, resolved->sample, 0), thread));
	name_by_field(reader, *thread, comm, resolved->sample);
	return NULL;
}

struct tacho_error *span_reader_intern(struct span_reader *reader, const uint32_t *frames,
				       size_t depth, uint32_t *stack)
{
	TRY(intern(&reader->stacks, frames, depth * sizeof(*frames), stack));
	++*stack;
	return NULL;
}

static inline struct tacho_error *
take_stack(struct span_reader *reader, const struct resolved_sample *resolved, uint32_t *stack)
{
	*stack = NO_STACK;
	return resolved->depth > 1
		       ? span_reader_intern(reader, resolved->stack, resolved->depth, stack)
		       : NULL;
}

static struct moment moment_of(const struct sample *sample)
{
	return (struct moment){.time = sample->time, .cpu = sample->cpu};
}

static struct tacho_error *expect_switch(struct span_reader *reader, uint32_t thread,
					 uint32_t stack, char letter)
{
	if (thread == NO_THREAD)
		return NULL;
	TRY(VEC_EXTEND_TO(&reader->coming, (size_t)thread + 1));
	struct coming_switch *coming = &reader->coming.items[thread];

	if (stack != NO_STACK)
		coming->stack = stack;
	if (letter)
		coming->letter = letter;
	return NULL;
}

static struct tacho_error *note_latest_stack(struct span_reader *reader, uint32_t thread,
					     uint32_t stack)
{
	if (thread == NO_THREAD || stack == NO_STACK || !reader->has_switch_records)
		return NULL;
	TRY(VEC_EXTEND_TO(&reader->coming, (size_t)thread + 1));
	reader->coming.items[thread].latest = stack;
	return NULL;
}

static size_t count_kernel_frames(const struct span_reader *reader, const uint32_t *frames,
				  size_t depth)
{
	size_t count = 0;

	for (; count < depth; count++) {
		const struct function *function =
			frame_function(&reader->stream->frames, frames[count]);

		if (function->level != 'k' && function->kind != FRAME_LABEL)
			break;
	}
	return count;
}

/* One system call can wait in several of the kernel's functions. */
static bool have_same_user_part(const struct span_reader *reader, uint32_t one, uint32_t other)
{
	size_t depth, other_depth;
	const uint32_t *frames = span_stack(reader, one, &depth),
		       *others = span_stack(reader, other, &other_depth);
	size_t skipped = count_kernel_frames(reader, frames, depth),
	       others_skipped = count_kernel_frames(reader, others, other_depth);

	if (depth - skipped != other_depth - others_skipped)
		return false;
	for (; skipped < depth; skipped++, others_skipped++)
		if (frame_function(&reader->stream->frames, frames[skipped]) !=
		    frame_function(&reader->stream->frames, others[others_skipped]))
			return false;
	return true;
}

static bool waits_at(const struct span_reader *reader, uint32_t thread, struct stack_place place)
{
	return thread < reader->wait_places.count &&
	       tracked(reader, thread)->open.state == SPAN_BLOCKED &&
	       reader->wait_places.items[thread].exact == place.exact;
}

/* A stack may come just before the bare sample of its wait, or at any time during the wait. */
static struct tacho_error *learn_wait(struct span_reader *reader, uint32_t thread,
				      struct stack_place place, uint32_t stack)
{
	if (stack == NO_STACK)
		return NULL;
	if (reader->is_thinned && waits_at(reader, thread, place))
		reader->wait_stack = tracked(reader, thread)->open.stack = stack;
	return places_learn(&reader->stack_by_place, place, stack);
}

/* Lends a stack to a bare sample, and learns that of any other. */
static struct tacho_error *place_wait(struct span_reader *reader, const struct sched_event *event,
				      const struct resolved_sample *resolved, uint32_t thread,
				      char letter, uint32_t *stack)
{
	struct stack_place place = place_of_wait(
		resolved->thread, user_position_of(reader->arch, resolved->sample), letter);
	struct thinning_counts *counts = &reader->stream->trust.thinning;
	uint32_t known = places_recall(&reader->stack_by_place, place);

	if (event->is_bare)
		*stack = known;
	else
		TRY(learn_wait(reader, thread, place, *stack));
	if (reader->is_thinned && !event->is_bare) {
		counts->checked += known && *stack;
		counts->agreed += known && *stack && have_same_user_part(reader, known, *stack);
		return NULL;
	}
	counts->waits += reader->is_thinned;
	TRY(VEC_EXTEND_TO(&reader->wait_places, (size_t)thread + 1));
	reader->wait_places.items[thread] = place;
	return NULL;
}

/* Its place may have become known meanwhile. */
static void end_thinned_wait(struct span_reader *reader, uint32_t thread)
{
	struct span *open = &tracked(reader, thread)->open;

	if (open->state != SPAN_BLOCKED || open->stack != NO_STACK ||
	    thread >= reader->wait_places.count)
		return;
	open->stack = places_recall(&reader->stack_by_place, reader->wait_places.items[thread]);
	reader->stream->trust.thinning.waits_without_stack += open->stack == NO_STACK;
}

static struct tacho_error *add_switch_sample(struct span_reader *reader,
					     const struct sched_event *event,
					     const struct resolved_sample *resolved)
{
	const struct sample *sample = resolved->sample;
	char letter = state_letter(number_or(event->state, sample, 0));
	uint32_t thread, stack;

	TRY(find_by_fields(reader, resolved, event->pid, event->comm, &thread));
	TRY(take_stack(reader, resolved, &stack));
	if (event->has_place && reader->has_switch_records && thread != NO_THREAD)
		TRY(place_wait(reader, event, resolved, thread, letter, &stack));
	if (reader->is_thinned && !event->is_bare)
		return NULL;
	reader->wait_stack = stack;
	if (reader->has_switch_records)
		return expect_switch(reader, thread, stack, letter);
	TRY(tracker_leave(&reader->tracker, moment_of(sample), thread, letter, stack));
	TRY(find_by_fields(reader, resolved, event->next_pid, event->next_comm, &thread));
	return tracker_enter(&reader->tracker, moment_of(sample), thread);
}

static struct tacho_error *add_switch_record(struct span_reader *reader,
					     const struct stream_event *event)
{
	const struct sample *sample = event->resolved->sample;
	struct tracker *tracker = &reader->tracker;
	uint16_t misc = event->record->header->misc;
	struct coming_switch coming = {0};
	uint32_t thread;

	reader->has_switch_records = true;
	TRY(find_sampled(reader, event->resolved, sample->tid, &thread));
	if (thread < reader->coming.count) {
		coming = reader->coming.items[thread];
		reader->coming.items[thread] = (struct coming_switch){0};
	}
	if (!(misc & PERF_RECORD_MISC_SWITCH_OUT)) {
		if (thread != NO_THREAD)
			tracked(reader, thread)->is_followed = true;
		if (thread != NO_THREAD && reader->is_thinned)
			end_thinned_wait(reader, thread);
		return tracker_enter(tracker, moment_of(sample), thread);
	}
	if (misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT && !coming.letter)
		coming.letter = 'R';
	if (coming.letter == 'R' && coming.stack == NO_STACK)
		coming.stack = coming.latest;
	return tracker_leave(tracker, moment_of(sample), thread,
			     coming.letter ? coming.letter : 'S', coming.stack);
}

static bool is_any_of(const char *name, const char *const *starts)
{
	for (; name && *starts; starts++)
		if (text_starts_with(name, *starts))
			return true;
	return false;
}

/*
 * A packet to this machine is delivered in a soft interrupt that its sender runs, so there the
 * sender is the waker.
 */
static enum waker_kind interrupt_kind(const struct span_reader *reader, uint32_t stack)
{
	static const char *const timers[] = {"hrtimer_wakeup",    "__hrtimer_run_queues",
					     "process_timeout",   "call_timer_fn",
					     "hrtimer_interrupt", NULL};
	static const char *const entries[] = {"irq_exit", "__irq_exit",  "run_ksoftirqd",
					      "asm_",     "el1h_64_irq", "el0t_64_irq",
					      NULL};
	size_t depth;
	const uint32_t *frames = span_stack(reader, stack, &depth);
	bool is_named = false, is_local_packet = false;

	for (size_t i = 0; i < depth; i++) {
		const struct function *function =
			frame_function(&reader->stream->frames, frames[i]);

		if (function->level != 'k' || !function->name)
			continue;
		is_named = true;
		if (is_any_of(function->name, timers))
			return WAKER_TIMER;
		if (is_any_of(function->name, entries))
			break;
		is_local_packet |= text_starts_with(function->name, "process_backlog");
		if (is_local_packet && text_starts_with(function->name, "__local_bh_enable"))
			return WAKER_THREAD;
	}
	return is_named ? WAKER_DEVICE : WAKER_INTERRUPT;
}

static struct tacho_error *place_wake(struct span_reader *reader, const struct sched_event *event,
				      const struct resolved_sample *resolved, uint32_t *stack)
{
	const struct sample *sample = resolved->sample;
	const uint32_t *woken = map_find(&reader->tracker.thread_by_tid,
					 (uint32_t)number_or(event->pid, sample, 0));
	struct stack_place place = place_of_wake(
		resolved->thread, user_position_of(reader->arch, sample),
		number_or(event->flags, sample, 0),
		woken && *woken < reader->wait_places.count ? reader->wait_places.items[*woken]
							    : (struct stack_place){0});

	if (event->is_bare)
		*stack = places_recall(&reader->stack_by_place, place);
	return event->is_bare || *stack == NO_STACK
		       ? NULL
		       : places_learn(&reader->stack_by_place, place, *stack);
}

static struct tacho_error *find_waker(struct span_reader *reader, const struct sched_event *event,
				      const struct resolved_sample *resolved, struct waker *waker)
{
	const struct sample *sample = resolved->sample;

	*waker = (struct waker){.kind = WAKER_THREAD, .thread = NO_THREAD};
	TRY(take_stack(reader, resolved, &waker->stack));
	if (event->has_place && reader->has_switch_records)
		TRY(place_wake(reader, event, resolved, &waker->stack));
	if (number_or(event->flags, sample, 0) & IN_ANY_INTERRUPT) {
		TRY(VEC_EXTEND_TO(&reader->interrupt_kinds, (size_t)waker->stack + 1));
		uint8_t *kind = &reader->interrupt_kinds.items[waker->stack];

		if (!*kind)
			*kind = (uint8_t)interrupt_kind(reader, waker->stack);
		waker->kind = *kind;
	}
	if (waker->kind != WAKER_THREAD)
		return NULL;
	/* Late in its exit, only the tracepoint still knows the thread. */
	TRY(find_sampled(reader, resolved,
			 sample->tid >= 0 ? sample->tid
					  : (int32_t)number_or(event->current, sample, 0),
			 &waker->thread));
	if (waker->thread == NO_THREAD)
		waker->kind = WAKER_INTERRUPT;
	return NULL;
}

static struct tacho_error *add_wake(struct span_reader *reader, const struct sched_event *event,
				    const struct resolved_sample *resolved)
{
	const struct sample *sample = resolved->sample;
	struct tracker *tracker = &reader->tracker;

	TRY(find_waker(reader, event, resolved, &reader->waker));
	if (reader->is_thinned && !event->is_bare)
		return NULL;
	TRY(note_latest_stack(reader, reader->waker.thread, reader->waker.stack));
	/* The account of its run time that follows will also say when the waker came back. */
	if (!reader->has_switch_records && reader->has_switch_samples && !reader->has_runtimes)
		TRY(tracker_see_running(tracker, moment_of(sample), reader->waker.thread, 0));
	if (event->role == ROLE_WAKE) {
		TRY(find_by_fields(reader, resolved, event->pid, event->comm, &reader->woken));
		return tracker_wake(tracker, moment_of(sample), reader->woken, reader->waker);
	}
	TRY(tracker_fork(tracker, moment_of(sample), (int32_t)number_or(event->pid, sample, 0),
			 reader->waker, &reader->woken));
	name_by_field(reader, reader->woken, event->comm, sample);
	return NULL;
}

/* Where switch records tell the rest, only a thread that has had none yet is of interest. */
static struct tacho_error *see_running(struct span_reader *reader,
				       const struct resolved_sample *resolved, struct moment at,
				       uint64_t since)
{
	uint32_t thread;

	TRY(find_sampled(reader, resolved, resolved->sample->tid, &thread));
	if (thread != NO_THREAD && reader->has_switch_records &&
	    tracked(reader, thread)->is_followed &&
	    tracked(reader, thread)->open.state != SPAN_UNKNOWN)
		thread = NO_THREAD;
	return tracker_see_running(&reader->tracker, at, thread, since);
}

static struct tacho_error *add_sample(struct span_reader *reader,
				      const struct resolved_sample *resolved)
{
	const struct sample *sample = resolved->sample;
	const struct sched_event *event = &reader->events.items[sample->event->index];
	uint32_t thread, stack;

	switch (event->role) {
	case ROLE_SWITCH:
		return add_switch_sample(reader, event, resolved);
	case ROLE_SWITCH_STACK:
		TRY(find_sampled(reader, resolved, sample->tid, &thread));
		TRY(take_stack(reader, resolved, &stack));
		reader->wait_stack = stack;
		return expect_switch(reader, thread, stack, 0);
	case ROLE_WAKE:
	case ROLE_WAKE_NEW:
		return add_wake(reader, event, resolved);
	case ROLE_RUNTIME:
		/* Another CPU can bring a task's account up to date. */
		return number_or(event->pid, sample, 0) == (uint64_t)sample->tid
			       ? see_running(reader, resolved, moment_of(sample),
					     number_or(event->runtime, sample, 0))
			       : NULL;
	case ROLE_OTHER:
		if (resolved->depth > 1 && reader->has_switch_records) {
			TRY(find_sampled(reader, resolved, sample->tid, &thread));
			TRY(take_stack(reader, resolved, &stack));
			TRY(note_latest_stack(reader, thread, stack));
		}
		return see_running(reader, resolved, moment_of(sample), 0);
	default:
		return NULL;
	}
}

static struct tacho_error *add_name(struct span_reader *reader, const struct stream_event *event)
{
	struct comm_record comm;
	uint32_t thread;

	if (!record_decode_comm(event->record, &comm))
		return NULL;
	TRY(tracker_thread(&reader->tracker, comm.tid, &thread));
	take_identity(reader, thread, event->resolved->thread);
	if (!comm.exec || !event->record->time)
		return NULL;
	struct moment at = moment_of(event->resolved->sample);

	/* As with forks, this record does not show that its CPU's switches are being heard. */
	at.cpu = reader->has_begun ? -1 : at.cpu;
	reader->has_begun |= reader->stream->info->events.items[0]->attr.enable_on_exec;
	/* Without switch records, only the scheduler's own events date a run. */
	return reader->has_begun && reader->has_switch_records
		       ? see_running(reader, event->resolved, at, 0)
		       : NULL;
}

static struct tacho_error *add_task(struct span_reader *reader, const struct stream_event *event)
{
	/* These records may have a ring of their own, so they do not vouch for their CPU's. */
	struct moment at = {.time = event->resolved->sample->time, .cpu = -1};
	struct tracker *tracker = &reader->tracker;
	struct waker parent = {.kind = WAKER_PARENT};
	struct task_record task;
	struct thread *known;
	uint32_t thread;

	if (event->record->header->type == PERF_RECORD_COMM)
		return add_name(reader, event);
	/* A recorder makes up a fork, with no time, for each thread that it finds. */
	if (!record_decode_task(event->record, &task) || !at.time || !reader->has_begun)
		return NULL;
	if (event->record->header->type == PERF_RECORD_EXIT) {
		TRY(find_sampled(reader, event->resolved, task.tid, &thread));
		tracker_exit(tracker, at, thread);
		return NULL;
	}
	TRY(find_sampled(reader, event->resolved, task.parent_tid, &parent.thread));
	TRY(tracker_fork(tracker, at, task.tid, parent, &thread));
	TRY(process_table_thread(reader->stream->table, task.pid, task.tid, &known));
	take_identity(reader, thread, known);
	return NULL;
}

static struct tacho_error *add_loss(struct span_reader *reader, const struct stream_event *event)
{
	/* By its place in the order, which can be a little before the time that it holds. */
	struct moment at = {.time = event->record->time, .cpu = event->resolved->sample->cpu};

	/* LOST_SAMPLES, at the end of a recording, counts the same losses again. */
	if (!event->lost || event->record->header->type != PERF_RECORD_LOST)
		return NULL;
	/* One with no time is the recorder's own account of the last losses of all rings. */
	reader->has_lost_its_end |= !at.time;
	return at.time ? tracker_lose(&reader->tracker, at) : NULL;
}

static struct tacho_error *hold_note(struct span_reader *reader, const struct wall_note *note)
{
	TRY(VEC_RESERVE(&reader->notes, 1));
	struct wall_note *copy = malloc(note->own.header.size), **notes = reader->notes.items;
	size_t place = reader->notes.count;

	TRY_ALLOC(copy);
	for (; place > reader->next_note && notes[place - 1]->time > note->time; place--)
		notes[place] = notes[place - 1];
	notes[place] = memcpy(copy, note, note->own.header.size);
	reader->notes.count++;
	return NULL;
}

/* /proc names a thread's kernel functions but hides their addresses, so they become labels. */
static struct tacho_error *stack_of_note(struct span_reader *reader, const struct wall_note *note,
					 const struct thread *thread, uint32_t *stack)
{
	struct frames *frames = &reader->stream->frames;
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC string_vec names = {0};
	AUTO_VEC u32_vec found = {0};
	uint32_t frame;

	TRY(text_split(&arena, wall_note_text(note), "\n", &names));
	VEC_FOREACH(name, &names) {
		TRY(frames_label(frames, *name, &frame));
		TRY(VEC_PUSH(&found, frame));
	}
	for (size_t i = 0; i < words_before_interpreted(note->addresses, note->depth); i++) {
		struct place place = {.mapping =
					      address_space_find(thread->space, note->addresses[i]),
				      .address = note->addresses[i],
				      .time = note->time,
				      .cpumode = PERF_RECORD_MISC_USER,
				      .is_return = i > 0,
				      .is_caller = true,
				      .with_inlines = reader->stream->options.inlines};

		TRY(frames_find(frames, &place, &frame, NULL));
		for (; frame != NO_FRAME; frame = frames->frames.items[frame].caller)
			TRY(VEC_PUSH(&found, frame));
	}
	TRY(stack_splice_frames(&reader->stream->builder, &found,
				interpreted_stack_in(note->addresses, note->depth)));
	return found.count ? span_reader_intern(reader, found.items, found.count, stack) : NULL;
}

static struct tacho_error *add_found_thread(struct span_reader *reader,
					    const struct wall_note *note)
{
	uint32_t thread, stack = NO_STACK;
	struct thread *known;

	TRY(process_table_thread(reader->stream->table, note->pid, note->tid, &known));
	TRY(tracker_thread(&reader->tracker, note->tid, &thread));
	take_identity(reader, thread, known);
	if (reader->stream->needs.stacks)
		TRY(stack_of_note(reader, note, known, &stack));
	if (note->kind == NOTE_WAIT)
		return learn_wait(reader, thread,
				  place_of_wait(known,
						(struct user_position){.pc = note->thread.pc,
								       .sp = note->thread.sp},
						note->thread.letter),
				  stack);
	return tracker_see_waiting(&reader->tracker, note->time, thread, note->thread.letter,
				   stack);
}

static struct tacho_error *apply_note(struct span_reader *reader, const struct wall_note *note)
{
	struct tracker *tracker = &reader->tracker;

	if (note->kind == NOTE_PAUSE && !reader->pauses++)
		TRY(tracker_pause(tracker, note->time));
	if (note->kind == NOTE_RESUME && !(reader->pauses -= reader->pauses > 0))
		tracker_resume(tracker, note->time);
	reader->has_begun |= note->kind == NOTE_RESUME;
	if (note->kind == NOTE_ALIVE)
		tracker->now = MAX(tracker->now, note->time);
	reader->is_thinned |= note->kind == NOTE_THINNED;
	reader->wait_stack = NO_STACK;
	if (note->kind == NOTE_THREAD || note->kind == NOTE_WAIT)
		TRY(add_found_thread(reader, note));
	return reader->on_note ? reader->on_note(tracker->sink.context, note) : NULL;
}

static struct tacho_error *apply_notes(struct span_reader *reader, uint64_t until)
{
	while (reader->next_note < reader->notes.count &&
	       reader->notes.items[reader->next_note]->time <= until) {
		AUTO_FREE struct wall_note *note = reader->notes.items[reader->next_note++];

		TRY(apply_note(reader, note));
	}
	if (reader->next_note == reader->notes.count)
		reader->next_note = reader->notes.count = 0;
	return NULL;
}

struct tacho_error *span_reader_add(struct span_reader *reader, const struct stream_event *event)
{
	reader->woken = NO_THREAD;
	if (!event->resolved) {
		const struct wall_note *note = wall_note_of(event->record->header);

		return note ? hold_note(reader, note) : NULL;
	}
	if (reader->notes.count)
		TRY(apply_notes(reader, event->resolved->sample->time));
	if (UNLIKELY(reader->events.count < reader->stream->info->events.count))
		TRY(describe_events(reader));
	reader->wait_stack = NO_STACK;
	reader->has_begun |= event->kind & (STREAM_SAMPLE | STREAM_SWITCH);
	switch (event->kind) {
	case STREAM_SAMPLE:
		return add_sample(reader, event->resolved);
	case STREAM_SWITCH:
		return add_switch_record(reader, event);
	case STREAM_TASK:
		return add_task(reader, event);
	case STREAM_LOSS:
		return add_loss(reader, event);
	default:
		return NULL;
	}
}

struct tacho_error *span_reader_finish(struct span_reader *reader)
{
	if (reader->has_lost_its_end)
		TRY(tracker_lose(&reader->tracker, (struct moment){.cpu = -1}));
	TRY(apply_notes(reader, UINT64_MAX));
	return tracker_finish(&reader->tracker, 0);
}

void span_reader_free(struct span_reader *reader)
{
	tracker_free(&reader->tracker);
	while (reader->next_note < reader->notes.count)
		free(reader->notes.items[reader->next_note++]);
	VEC_FREE(&reader->notes);
	VEC_FREE(&reader->events);
	VEC_FREE(&reader->coming);
	VEC_FREE(&reader->interrupt_kinds);
	interner_free(&reader->stacks);
	map_free(&reader->stack_by_place);
	VEC_FREE(&reader->wait_places);
}
