#include "analysis/why/chronicle.h"

#include "base/search.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>

static struct tacho_error *thread_story(struct chronicle *chronicle, uint32_t index,
					struct thread_story **thread)
{
	TRY(VEC_EXTEND_TO(&chronicle->threads, (size_t)index + 1));
	*thread = &chronicle->threads.items[index];
	return NULL;
}

/* For a tid below 1, *thread is NULL. */
static struct tacho_error *story_of_tid(struct chronicle *chronicle, int32_t tid,
					struct thread_story **thread)
{
	uint32_t index;

	*thread = NULL;
	TRY(tracker_thread(&chronicle->reader.tracker, tid, &index));
	return index == NO_THREAD ? NULL : thread_story(chronicle, index, thread);
}

static struct tacho_error *add_span(void *context, const struct span *span)
{
	struct thread_story *thread;

	if (span->start == span->end && span->state != SPAN_BLOCKED)
		return NULL;
	TRY(thread_story(context, span->thread, &thread));
	return VEC_PUSH(&thread->stretches,
			(struct stretch){.start = span->start,
					 .end = span->end,
					 .waker = span->waker,
					 .stack = span->stack,
					 .argument = span->stack == NO_STACK ? 0 : thread->argument,
					 .state = span->state,
					 .is_cut = span->is_cut});
}

static struct tacho_error *add_loss(void *context, UNUSED int cpu, uint64_t start, uint64_t end)
{
	struct chronicle *chronicle = context;

	return VEC_PUSH(&chronicle->losses, (struct time_range){.start = start, .end = end});
}

static struct tacho_error *find_argument(struct chronicle *chronicle, int32_t pid, uint64_t value,
					 uint32_t *argument)
{
	TRY(intern(&chronicle->argument_keys, (uint64_t[]){(uint64_t)pid, value}, 2 * sizeof(value),
		   argument));
	++*argument;
	TRY(VEC_EXTEND_TO(&chronicle->arguments, (size_t)*argument + 1));
	chronicle->arguments.items[*argument].value = value;
	return NULL;
}

/* The variable at an address, if it belongs to the object that has this code. */
static struct tacho_error *find_variable(struct process_table *table, const struct thread *thread,
					 uint64_t code, uint64_t address,
					 const struct symbol **variable, uint64_t *offset)
{
	const struct mapping *mapping = address_space_find(thread->space, code);
	struct object *object;
	uint64_t linked;

	if (!mapping || mapping->image->key.kind != OBJECT_FILE)
		return NULL;
	TRY(image_object(table, mapping->image, &object));
	if (!object_data_address(object, code + mapping->to_position, &linked))
		return NULL;
	linked += address - code;
	TRY(object_variable(object, linked, variable));
	*offset = *variable ? linked - (*variable)->start : 0;
	return NULL;
}

/* Data mappings are not recorded, but a static lock belongs to some object on its waiter's stack.
 */
static struct tacho_error *name_lock(struct chronicle *chronicle, const struct thread *thread,
				     const uint64_t *stack, size_t depth,
				     struct wait_argument *lock)
{
	const struct symbol *variable = NULL;
	uint64_t offset = 0;
	char name[512];

	lock->was_sought = depth;
	for (size_t i = 0; i < depth && !variable; i++)
		TRY(find_variable(chronicle->reader.stream->table, thread, stack[i], lock->value,
				  &variable, &offset));
	if (!variable)
		snprintf(name, sizeof(name), "%#" PRIx64, lock->value);
	else if (offset)
		snprintf(name, sizeof(name), "%s+%#" PRIx64, variable->name, offset);
	else
		snprintf(name, sizeof(name), "%s", variable->name);
	return keep_text(&chronicle->why->texts, name, &lock->lock);
}

/* A stack's addresses, with the first argument of the system call that it waits in. */
struct wait_site {
	const struct thread *thread;
	const uint64_t *addresses;
	size_t depth;
	uint32_t stack;
	uint64_t argument;
};

static struct tacho_error *note_argument(struct chronicle *chronicle, struct wait_site site,
					 struct thread_story *thread)
{
	struct stack_meaning meaning;

	TRY(stack_meaning_of(&chronicle->meanings, site.stack, &meaning));
	thread->argument = 0;
	if (!meaning.is_on_futex && !meaning.is_on_descriptor)
		return NULL;
	TRY(find_argument(chronicle, site.thread->pid, site.argument, &thread->argument));
	struct wait_argument *argument = &chronicle->arguments.items[thread->argument];

	return meaning.is_on_futex && site.argument &&
			       (site.depth ? !argument->was_sought : !argument->lock)
		       ? name_lock(chronicle, site.thread, site.addresses, site.depth, argument)
		       : NULL;
}

static struct tacho_error *add_found_thread(struct chronicle *chronicle,
					    const struct wall_note *note)
{
	struct thread_story *thread;
	struct thread *known;

	TRY(story_of_tid(chronicle, note->tid, &thread));
	if (!thread)
		return NULL;
	const struct span *open =
		&chronicle_tracked(chronicle, (size_t)(thread - chronicle->threads.items))->open;

	/* Its own events may have said more already. */
	if (note->kind == NOTE_WAIT ? chronicle->reader.wait_stack == NO_STACK
				    : open->start < note->time || open->stack == NO_STACK)
		return NULL;
	TRY(process_table_thread(chronicle->reader.stream->table, note->pid, note->tid, &known));
	return note_argument(
		chronicle,
		(struct wait_site){.thread = known,
				   .addresses = note->addresses,
				   .depth = words_before_interpreted(note->addresses, note->depth),
				   .stack = open->stack,
				   .argument = note->thread.argument},
		thread);
}

static struct tacho_error *add_quota(struct why *why, const struct wall_note *note,
				     const char *cgroup)
{
	VEC_FOREACH(quota, &why->quotas) {
		if (quota->cgroup == cgroup) {
			quota->throttled += note->quota.throttled;
			return NULL;
		}
	}
	return VEC_PUSH(&why->quotas, (struct why_quota){.cgroup = cgroup,
							 .allowed = note->quota.allowed,
							 .period = note->quota.period,
							 .throttled = note->quota.throttled});
}

static struct tacho_error *add_note(void *context, const struct wall_note *note)
{
	struct chronicle *chronicle = context;
	struct thread_story *thread;
	uint32_t argument;
	const char *text;

	if (note->kind == NOTE_THREAD || note->kind == NOTE_WAIT)
		return add_found_thread(chronicle, note);
	TRY(keep_text(&chronicle->why->texts, wall_note_text(note), &text));
	if (note->kind == NOTE_QUOTA && note->time > chronicle->range.start &&
	    note->time <= chronicle->range.end)
		return add_quota(chronicle->why, note, text);
	if (note->kind == NOTE_DESCRIPTOR) {
		TRY(find_argument(chronicle, note->pid, note->descriptor, &argument));
		return VEC_PUSH(&chronicle->arguments.items[argument].looks,
				(struct descriptor_look){.time = note->time, .name = text});
	}
	TRY(story_of_tid(chronicle, note->tid, &thread));
	if (thread && note->kind == NOTE_COMMAND)
		thread->command = text;
	if (!thread || note->kind != NOTE_MUTEX)
		return NULL;
	thread->mutex_seen_at = note->time;
	return tracker_thread(&chronicle->reader.tracker, note->mutex.holder,
			      &thread->mutex_holder);
}

static struct tacho_error *add_sample(struct chronicle *chronicle,
				      const struct resolved_sample *resolved)
{
	const struct sample *sample = resolved->sample;
	const struct sched_event *event = &chronicle->reader.events.items[sample->event->index];
	enum sched_role role = event->role;
	bool is_switch = role == ROLE_SWITCH || role == ROLE_SWITCH_STACK;
	struct thread_story *thread;
	uint32_t stack;

	if (!chronicle->sampled && role == ROLE_OTHER &&
	    sample->event->attr.type != PERF_TYPE_TRACEPOINT)
		chronicle->sampled = sample->event;
	chronicle->why->has_stacks |= is_switch && resolved->depth > 1;
	/* A hybrid machine samples with one such event for each core type. */
	if (is_switch ? !(sample->event->attr.sample_type & PERF_SAMPLE_ADDR)
		      : !chronicle->sampled ||
				sample->event->attr.type != chronicle->sampled->attr.type ||
				(uint32_t)sample->event->attr.config !=
					(uint32_t)chronicle->sampled->attr.config)
		return NULL;
	TRY(story_of_tid(chronicle, sample->tid, &thread));
	if (!thread)
		return NULL;
	if (is_switch && event->is_bare)
		stack = chronicle->reader.wait_stack;
	else
		TRY(span_reader_intern(&chronicle->reader, resolved->stack, resolved->depth,
				       &stack));
	if (!is_switch)
		return VEC_PUSH(
			&thread->samples,
			(struct running_sample){
				.time = chronicle->reader.tracker.now,
				.stack = stack,
				.weight = (uint32_t)MIN(MAX(sample->period, 1), UINT32_MAX)});
	return note_argument(chronicle,
			     (struct wait_site){.thread = resolved->thread,
						.addresses = resolved->addresses,
						.depth = event->is_bare ? 0 : resolved->depth,
						.stack = stack,
						.argument = sample->address},
			     thread);
}

/* The recorder forks its command before the recording starts. */
static struct tacho_error *look_for_command(struct chronicle *chronicle,
					    const struct record *record)
{
	struct comm_record comm;
	uint32_t thread;

	if (chronicle->command != NO_THREAD || !chronicle->reader.has_begun ||
	    record->header->type != PERF_RECORD_COMM || !record_decode_comm(record, &comm) ||
	    !comm.exec || !record->time)
		return NULL;
	TRY(tracker_thread(&chronicle->reader.tracker, comm.tid, &thread));
	if (thread != NO_THREAD && chronicle_tracked(chronicle, thread)->parent == NO_THREAD)
		chronicle->command = thread;
	return NULL;
}

static struct tacho_error *add_event(void *context, const struct stream_event *event)
{
	struct chronicle *chronicle = context;

	TRY(span_reader_add(&chronicle->reader, event));
	if (event->kind == STREAM_TASK)
		return look_for_command(chronicle, event->record);
	return event->kind == STREAM_SAMPLE ? add_sample(chronicle, event->resolved) : NULL;
}

static int compare_ranges(const void *left, const void *right)
{
	return COMPARE(((const struct time_range *)left)->start,
		       ((const struct time_range *)right)->start);
}

/* A wait is unknown from the first loss that it overlaps. The losses are sorted by their starts. */
static struct tacho_error *apply_losses(const struct chronicle *chronicle,
					struct thread_story *thread)
{
	AUTO_VEC __typeof__(thread->stretches) before = thread->stretches;
	size_t next = 0;

	thread->stretches = (__typeof__(thread->stretches)){0};
	VEC_FOREACH(stretch, &before) {
		while (next < chronicle->losses.count &&
		       chronicle->losses.items[next].end <= stretch->start)
			next++;
		struct stretch unknown = {.start = stretch->end, .end = stretch->end};

		if (next < chronicle->losses.count && stretch->state != SPAN_RUNNING &&
		    chronicle->losses.items[next].start < stretch->end) {
			unknown.start = MAX(stretch->start, chronicle->losses.items[next].start);
			stretch->end = unknown.start;
			stretch->is_cut = true;
			stretch->waker.kind = WAKER_NONE;
		}
		if (stretch->end > stretch->start || unknown.start == unknown.end)
			TRY(VEC_PUSH(&thread->stretches, *stretch));
		if (unknown.start < unknown.end)
			TRY(VEC_PUSH(&thread->stretches, unknown));
	}
	return NULL;
}

static struct tacho_error *finish(void *context)
{
	struct chronicle *chronicle = context;

	TRY(span_reader_finish(&chronicle->reader));
	TRY(VEC_EXTEND_TO(&chronicle->threads, chronicle->reader.tracker.threads.count));
	VEC_SORT(&chronicle->losses, compare_ranges);
	for (size_t i = 0; i < chronicle->threads.count; i++) {
		const struct tracked_thread *tracked = chronicle_tracked(chronicle, i);
		struct thread_story *thread = &chronicle->threads.items[i];

		TRY(keep_text(&chronicle->why->texts, tracked->comm[0] ? tracked->comm : NULL,
			      &thread->comm));
		if (!tracked->is_followed)
			thread->stretches.count = 0;
		if (chronicle->losses.count)
			TRY(apply_losses(chronicle, thread));
	}
	return NULL;
}

struct tacho_error *chronicle_read(struct chronicle *chronicle, struct stream *stream)
{
	chronicle->reader = (struct span_reader){
		.stream = stream,
		.tracker.sink = {.context = chronicle, .on_span = add_span, .on_loss = add_loss},
		.on_note = add_note};
	chronicle->meanings = (struct stack_meanings){.reader = &chronicle->reader,
						      .texts = &chronicle->why->texts};
	chronicle->command = NO_THREAD;
	TRY(VEC_EXTEND_TO(&chronicle->arguments, 1));
	return stream_run(stream, &(struct analysis){.needs = {.kinds = SPAN_EVENT_KINDS,
							       .detail = DETAIL_ADDRESS,
							       .stacks = true},
						     .context = chronicle,
						     .on_event = add_event,
						     .finish = finish});
}

const struct stretch *chronicle_stretch_before(const struct thread_story *thread, uint64_t time)
{
	size_t count =
		COUNT_UP_TO(thread->stretches.items, thread->stretches.count, start, time - 1);

	return count && thread->stretches.items[count - 1].end >= time
		       ? &thread->stretches.items[count - 1]
		       : NULL;
}

uint32_t chronicle_leader(const struct chronicle *chronicle, size_t thread)
{
	const struct tracked_thread *own = chronicle_tracked(chronicle, thread);
	const uint32_t *leader =
		map_find(&chronicle->reader.tracker.thread_by_tid, (uint32_t)own->pid);

	return leader && own->pid != own->tid ? *leader : (uint32_t)thread;
}

void chronicle_free(struct chronicle *chronicle)
{
	VEC_FREE(&chronicle->path);
	VEC_FOREACH(thread, &chronicle->threads) {
		VEC_FREE(&thread->stretches);
		VEC_FREE(&thread->samples);
	}
	VEC_FOREACH(argument, &chronicle->arguments)
		VEC_FREE(&argument->looks);
	VEC_FREE(&chronicle->threads);
	VEC_FREE(&chronicle->arguments);
	VEC_FREE(&chronicle->losses);
	interner_free(&chronicle->argument_keys);
	stack_meanings_free(&chronicle->meanings);
	span_reader_free(&chronicle->reader);
}
