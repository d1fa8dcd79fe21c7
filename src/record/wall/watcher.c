#include "record/wall/watcher.h"

#include "arch/arch.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "perfdata/write/encode.h"
#include "record/wall/cpu_quota.h"
#include "record/wall/survey.h"
#include "sample/python/python_sampler.h"
#include "stream/spans/wall_note.h"

#include <limits.h>
#include <stdio.h>

#define SWEEP_PERIOD (100 * NS_PER_MS)
#define SURVEY_SLICE (10 * NS_PER_MS)
#define LONGEST_REST NS_PER_SECOND
/* No descriptor is as high, and no futex as low. */
#define DESCRIPTOR_LIMIT (1 << 20)
#define FIELDS_BEFORE_ADDRESS \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

enum {
	/* An exec is reported before the new program has its arguments. */
	COMMAND_TRIES = 8,
	/* Looks at descriptors may take this part of the time, beyond a first allowance. */
	LOOKING_PART = 50,
	LOOKING_ALLOWANCE_MS = 20,
};

struct watched_task {
	pid_t pid, tid;
	uint64_t since; /* of a wait: when it began. Of an exec: the tries so far. */
};

typedef VEC(struct watched_task) watched_task_vec;

struct watched_descriptor {
	uint64_t link_hash, looked_at, rest;
	uint32_t name; /* in `names` */
};

struct watcher {
	const struct sampler_setup *setup;
	const struct sampler *sampler;
	struct stream *stream;
	const struct record_sink *sink;
	bool has_begun, is_paused;
	bool has_lost; /* records, since the last survey */

	struct map followed;  /* the tids of the target, to their pids */
	struct map outsiders; /* the tids of other wakers that have been named */
	const struct tracepoint_field *woken_field;
	watched_task_vec unsurveyed, execs, futex_waits;
	struct map futex_wait_by_tid;
	uint64_t swept_at, surveyed_at;

	struct map descriptor_by_key;
	VEC(struct watched_descriptor) descriptors;
	struct interner names;
	uint64_t looking_paid_at;

	struct cpu_quotas quotas;
	struct out text, built;
};

struct tacho_error *watcher_create(const struct sampler_setup *setup, const struct sampler *sampler,
				   struct stream *stream, const struct record_sink *sink,
				   struct watcher **watcher)
{
	TRY_ALLOC(*watcher = malloc(sizeof(**watcher)));
	**watcher = (struct watcher){.setup = setup,
				     .sampler = sampler,
				     .stream = stream,
				     .sink = sink,
				     .text = OUT_MEMORY,
				     .built = OUT_MEMORY};
	return NULL;
}

void watcher_destroy(struct watcher *watcher)
{
	if (!watcher)
		return;
	map_free(&watcher->followed);
	map_free(&watcher->outsiders);
	map_free(&watcher->futex_wait_by_tid);
	map_free(&watcher->descriptor_by_key);
	VEC_FREE(&watcher->unsurveyed);
	VEC_FREE(&watcher->execs);
	VEC_FREE(&watcher->futex_waits);
	VEC_FREE(&watcher->descriptors);
	interner_free(&watcher->names);
	cpu_quotas_free(&watcher->quotas);
	out_free(&watcher->text);
	out_free(&watcher->built);
	free(watcher);
}

static uint64_t now(const struct watcher *watcher)
{
	return clock_read(watcher->stream->info->clockid);
}

static struct tacho_error *send_built(struct watcher *watcher, const struct recorded_event *event)
{
	encode_end(&watcher->built, 0);
	TRY(out_flush(&watcher->built));
	watcher->built.length = 0;
	return watcher->sink->add(
		watcher->sink->context,
		&(struct record){.header = (const void *)watcher->built.bytes, .event = event});
}

/* With the text that has been gathered. A time of 0 is now. */
static struct tacho_error *send_note(struct watcher *watcher, const struct wall_note *fields,
				     const uint64_t *addresses)
{
	struct wall_note note = *fields;

	note.own =
		(struct own_record){.header.type = RECORD_HEADER_EVENT_TYPE, .tag = TAG_WALL_NOTE};
	note.time = note.time ? note.time : now(watcher);
	out_bytes(&watcher->built, &note, sizeof(note));
	if (addresses)
		out_bytes(&watcher->built, addresses, note.depth * sizeof(*addresses));
	encode_name(&watcher->built, 0, out_string(&watcher->text));
	watcher->text.length = 0;
	TRY(out_flush(&watcher->text));
	return send_built(watcher, NULL);
}

static struct tacho_error *name_descriptor(struct watcher *watcher, struct watched_task task,
					   int fd, struct watched_descriptor *descriptor)
{
	char link[PATH_MAX];
	pid_t owner = task.tid;

	/* Either the thread or its process's first one may have ended. */
	if (!look_at_descriptor(owner, fd, link, sizeof(link)))
		owner = task.pid;
	if (!link[0] && !look_at_descriptor(owner, fd, link, sizeof(link)))
		return NULL;
	uint64_t hash = hash_bytes(link, strlen(link));

	/* One that keeps its name is looked at ever less often. */
	descriptor->rest = MIN(2 * descriptor->rest + NS_PER_MS, LONGEST_REST);
	if (hash != descriptor->link_hash) {
		if (!look_at_socket(owner, fd, link, &watcher->text))
			out_text(&watcher->text, link);
		TRY(intern_string(&watcher->names, out_string(&watcher->text), &descriptor->name));
		watcher->text.length = 0;
		descriptor->link_hash = hash;
		descriptor->rest = 0;
	}
	out_text(&watcher->text, interned_bytes(&watcher->names, descriptor->name));
	return send_note(watcher,
			 &(struct wall_note){.kind = NOTE_DESCRIPTOR,
					     .time = descriptor->looked_at,
					     .pid = task.pid,
					     .tid = task.tid,
					     .descriptor = (uint64_t)fd},
			 NULL);
}

static struct tacho_error *watch_descriptor(struct watcher *watcher, struct watched_task task,
					    int fd)
{
	uint64_t key = (uint64_t)task.pid << 32 | (uint32_t)fd;

	if (!map_find(&watcher->descriptor_by_key, key)) {
		TRY(VEC_PUSH(&watcher->descriptors, (struct watched_descriptor){0}));
		TRY(map_put(&watcher->descriptor_by_key, key,
			    (uint32_t)watcher->descriptors.count - 1));
	}
	struct watched_descriptor *descriptor =
		&watcher->descriptors.items[*map_find(&watcher->descriptor_by_key, key)];

	if (task.since <= descriptor->looked_at + descriptor->rest)
		return NULL;
	uint64_t start = now(watcher);

	if (watcher->looking_paid_at > start + NS_PER_MS * LOOKING_ALLOWANCE_MS * LOOKING_PART)
		return NULL;
	uint64_t worked = clock_read(CLOCK_THREAD_CPUTIME_ID);

	descriptor->looked_at = start;
	TRY(name_descriptor(watcher, task, fd, descriptor));
	watcher->looking_paid_at = MAX(watcher->looking_paid_at, start) +
				   (clock_read(CLOCK_THREAD_CPUTIME_ID) - worked) * LOOKING_PART;
	return NULL;
}

/* Which system call it is shows only when the recording is read, so either is tried. */
static struct tacho_error *watch_argument(struct watcher *watcher, struct watched_task task,
					  uint64_t argument)
{
	if (argument < DESCRIPTOR_LIMIT)
		return watch_descriptor(watcher, task, (int)argument);
	const uint32_t *known = map_find(&watcher->futex_wait_by_tid, (uint32_t)task.tid);

	if (known) {
		watcher->futex_waits.items[*known] = task;
		return NULL;
	}
	TRY(VEC_PUSH(&watcher->futex_waits, task));
	return map_put(&watcher->futex_wait_by_tid, (uint32_t)task.tid,
		       (uint32_t)watcher->futex_waits.count - 1);
}

static bool read_argument(const struct sample *sample, uint64_t *argument)
{
	const struct sample_registers *registers = &sample->user_registers;
	uint64_t bit = arch_native()->argument_register;

	if (registers->abi != PERF_SAMPLE_REGS_ABI_64 || !(registers->mask & bit))
		return false;
	*argument = registers->values[__builtin_popcountll(registers->mask & (bit - 1))];
	return true;
}

struct tacho_error *watcher_glance(struct watcher *watcher, const struct record *record)
{
	struct comm_record comm;
	struct sample sample;

	if (record->header->type == PERF_RECORD_COMM && record_decode_comm(record, &comm) &&
	    comm.pid == comm.tid && (comm.exec || !record->time))
		return VEC_PUSH(&watcher->execs,
				(struct watched_task){.pid = comm.pid, .tid = comm.tid});
	if (record->header->type != PERF_RECORD_SAMPLE ||
	    sampler_event_purpose(watcher->sampler, record->event->index) != PURPOSE_WAITS ||
	    !record_decode_sample(record, &sample) || sample.tid <= 0 ||
	    !read_argument(&sample, &sample.address))
		return NULL;
	return watch_argument(
		watcher,
		(struct watched_task){.pid = sample.pid, .tid = sample.tid, .since = sample.time},
		sample.address);
}

static struct tacho_error *follow_task(struct watcher *watcher, const struct record *record)
{
	const struct target *target = watcher->setup->target;
	struct comm_record comm;
	struct task_record task;

	if (record->header->type == PERF_RECORD_COMM) {
		if (!record_decode_comm(record, &comm))
			return NULL;
		/* Every thread of a process is described, even if -t chose only some. */
		bool is_chosen = comm.exec || target->kind == TARGET_CPUS ||
				 (target->kind == TARGET_TASKS &&
				  map_find(&target->known_tids, (uint64_t)comm.tid));

		return is_chosen
			       ? map_put(&watcher->followed, (uint32_t)comm.tid, (uint32_t)comm.pid)
			       : NULL;
	}
	if (!record_decode_task(record, &task) || !record->time)
		return NULL;
	if (record->header->type == PERF_RECORD_FORK)
		return map_put(&watcher->followed, (uint32_t)task.tid, (uint32_t)task.pid);
	map_remove(&watcher->followed, (uint32_t)task.tid);
	return map_put(&watcher->outsiders, (uint32_t)task.tid, 0);
}

/* No record names a thread outside the target. */
static struct tacho_error *name_outsider(struct watcher *watcher, const struct sample *sample)
{
	const struct recorded_event *event = watcher->stream->info->events.items[0];
	struct sample origin = *sample;
	char path[64], name[64];

	if (sample->tid <= 0 || map_find(&watcher->outsiders, (uint32_t)sample->tid))
		return NULL;
	TRY(map_put(&watcher->outsiders, (uint32_t)sample->tid, 0));
	snprintf(path, sizeof(path), "/proc/%d/comm", sample->tid);
	if (!file_read_value(AT_FDCWD, path, name, sizeof(name)))
		return NULL;
	origin.id = event->ids.count ? event->ids.items[0] : 0;
	encode_begin(&watcher->built, PERF_RECORD_COMM, 0);
	encode_u32(&watcher->built, (uint32_t)sample->pid);
	encode_u32(&watcher->built, (uint32_t)sample->tid);
	encode_name(&watcher->built, 0, name);
	encode_sample_id(&watcher->built, &event->attr, &origin);
	return send_built(watcher, event);
}

static struct tacho_error *admit_wake(struct watcher *watcher, const struct sample *sample,
				      enum event_purpose purpose, bool *is_wanted)
{
	struct tracepoint_format *format;
	uint64_t woken;

	if (!watcher->woken_field) {
		TRY(stream_tracepoint(watcher->stream, sample->event, &format));
		watcher->woken_field = format ? tracepoint_field(format, "pid") : NULL;
	}
	if (!watcher->woken_field || !tracepoint_number(watcher->woken_field, sample, 0, &woken))
		return NULL;
	*is_wanted =
		watcher->setup->target->kind == TARGET_CPUS || map_find(&watcher->followed, woken);
	if (purpose == PURPOSE_WAKES || !*is_wanted)
		return NULL;
	/* The target's own event has reported the same, with the user's stack. */
	*is_wanted = !map_find(&watcher->followed, (uint32_t)sample->tid);
	return *is_wanted ? name_outsider(watcher, sample) : NULL;
}

struct tacho_error *watcher_admit(struct watcher *watcher, const struct stream_event *event,
				  bool *is_wanted)
{
	*is_wanted = true;
	watcher->has_lost |= event->kind == STREAM_LOSS;
	if (event->kind == STREAM_TASK)
		return follow_task(watcher, event->record);
	if (event->kind != STREAM_SAMPLE)
		return NULL;
	const struct sample *sample = event->resolved->sample;
	enum event_purpose purpose = sampler_event_purpose(watcher->sampler, sample->event->index);
	uint64_t *words = (uint64_t *)(event->record->header + 1);

	if (purpose == PURPOSE_WAKES || purpose == PURPOSE_ALL_WAKES)
		return admit_wake(watcher, sample, purpose, is_wanted);
	if (purpose != PURPOSE_WAITS)
		return NULL;
	*is_wanted = sample->tid > 0;
	/* The registers are not stored, so the call's first argument becomes the sample's address.
	 */
	read_argument(sample, &words[__builtin_popcountll(sample->event->attr.sample_type &
							  FIELDS_BEFORE_ADDRESS)]);
	return NULL;
}

/* A slice at a time, so that the rings do not overflow on a machine with many threads. */
static struct tacho_error *survey_some(struct watcher *watcher)
{
	uint64_t start = now(watcher);
	struct found_thread found;

	while (watcher->unsurveyed.count && now(watcher) - start < SURVEY_SLICE) {
		struct watched_task task = watcher->unsurveyed.items[--watcher->unsurveyed.count];

		TRY(survey_thread(watcher->stream, task.pid, task.tid, &found, &watcher->text));
		if (!found.letter)
			continue;
		AUTO_OUT struct out stack = OUT_MEMORY;

		if (found.depth) {
			out_bytes(&stack, found.addresses, found.depth * sizeof(uint64_t));
			TRY(python_look_at_thread(watcher->sampler, task.pid, task.tid,
						  watcher->sink, &stack));
		}
		TRY(out_flush(&stack));
		TRY(send_note(
			watcher,
			&(struct wall_note){
				.kind = NOTE_THREAD,
				.time = task.since,
				.pid = task.pid,
				.tid = task.tid,
				.depth = (uint32_t)(stack.length / sizeof(uint64_t)),
				.thread = {.argument = found.argument, .letter = found.letter}},
			(const uint64_t *)stack.bytes));
		if (found.depth)
			TRY(watch_argument(watcher, task, found.argument));
	}
	return NULL;
}

static struct tacho_error *start_survey(struct watcher *watcher, uint64_t time)
{
	const struct sampler_setup *setup = watcher->setup;
	const struct map *followed = &watcher->followed;

	watcher->surveyed_at = time;
	watcher->has_lost = false;
	/* /proc does not say which threads such events would report. */
	if (setup->events->events.items[0].cgroup || setup->selection.by_owner)
		return NULL;
	for (const struct map_slot *slot = followed->slots;
	     slot && slot < followed->slots + followed->capacity; slot++)
		if (slot->used)
			TRY(VEC_PUSH(&watcher->unsurveyed,
				     (struct watched_task){.pid = (pid_t)slot->value,
							   .tid = (pid_t)slot->key,
							   .since = time}));
	return survey_some(watcher);
}

static struct tacho_error *read_command_lines(struct watcher *watcher)
{
	size_t kept = 0;

	VEC_FOREACH(exec, &watcher->execs) {
		if (look_at_command_line(exec->pid, &watcher->text))
			TRY(send_note(watcher,
				      &(struct wall_note){.kind = NOTE_COMMAND,
							  .pid = exec->pid,
							  .tid = exec->pid},
				      NULL));
		else if (++exec->since < COMMAND_TRIES)
			watcher->execs.items[kept++] = *exec;
	}
	watcher->execs.count = kept;
	return NULL;
}

/* A thread stays on the list while it keeps blocking, or is found at a mutex. */
static struct tacho_error *sweep_mutexes(struct watcher *watcher, uint64_t blocked_before)
{
	size_t kept = 0;

	map_free(&watcher->futex_wait_by_tid);
	VEC_FOREACH(wait, &watcher->futex_waits) {
		struct wall_note note = {.kind = NOTE_MUTEX, .pid = wait->pid, .tid = wait->tid};

		if (wait->since < blocked_before) {
			if (!look_at_mutex(wait->pid, wait->tid, &note.mutex.address,
					   &note.mutex.holder))
				continue;
			TRY(send_note(watcher, &note, NULL));
		}
		TRY(map_put(&watcher->futex_wait_by_tid, (uint32_t)wait->tid, (uint32_t)kept));
		watcher->futex_waits.items[kept++] = *wait;
	}
	watcher->futex_waits.count = kept;
	return NULL;
}

static struct tacho_error *sweep(struct watcher *watcher, uint64_t blocked_before)
{
	watcher->swept_at = now(watcher);
	VEC_FOREACH(quota, &watcher->quotas.list) {
		struct wall_note note = {.kind = NOTE_QUOTA,
					 .quota = {.allowed = quota->allowed,
						   .period = quota->period,
						   .throttled = cpu_quota_read(quota)}};

		if (!note.quota.throttled)
			continue;
		out_text(&watcher->text, quota->name);
		TRY(send_note(watcher, &note, NULL));
	}
	return sweep_mutexes(watcher, blocked_before);
}

struct tacho_error *watcher_step(struct watcher *watcher, uint64_t stored_until)
{
	TRY(read_command_lines(watcher));
	TRY(survey_some(watcher));
	if (watcher->is_paused || now(watcher) - watcher->swept_at < SWEEP_PERIOD)
		return NULL;
	TRY(sweep(watcher, watcher->swept_at));
	/* Otherwise a thread that sleeps on would stay unknown after a loss. */
	if (watcher->has_lost && !watcher->unsurveyed.count &&
	    now(watcher) - watcher->surveyed_at >= LONGEST_REST)
		TRY(start_survey(watcher, now(watcher)));
	return stored_until
		       ? send_note(watcher,
				   &(struct wall_note){.kind = NOTE_ALIVE, .time = stored_until},
				   NULL)
		       : NULL;
}

struct tacho_error *watcher_pause(struct watcher *watcher)
{
	if (watcher->is_paused)
		return NULL;
	while (watcher->unsurveyed.count)
		TRY(survey_some(watcher));
	TRY(sweep(watcher, UINT64_MAX));
	watcher->is_paused = true;
	return send_note(watcher, &(struct wall_note){.kind = NOTE_PAUSE}, NULL);
}

struct tacho_error *watcher_resume(struct watcher *watcher)
{
	uint64_t time = now(watcher);

	if (!watcher->is_paused)
		return NULL;
	watcher->is_paused = false;
	VEC_FOREACH(quota, &watcher->quotas.list)
		cpu_quota_read(quota);
	TRY(send_note(watcher, &(struct wall_note){.kind = NOTE_RESUME, .time = time}, NULL));
	return start_survey(watcher, time);
}

struct tacho_error *watcher_begin(struct watcher *watcher, bool is_paused)
{
	const struct target *target = watcher->setup->target;
	bool is_first = !watcher->has_begun;

	watcher->has_begun = true;
	map_free(&watcher->outsiders);
	map_free(&watcher->descriptor_by_key);
	watcher->descriptors.count = 0;
	VEC_FOREACH(thread, &target->threads)
		if (is_first && (thread == target->threads.items || thread->pid != thread[-1].pid))
			TRY(cpu_quotas_add(&watcher->quotas, thread->pid));
	/* A command's events start at its exec, and miss nothing. */
	if (is_first && !is_paused && target->kind == TARGET_COMMAND)
		return NULL;
	watcher->is_paused = true;
	return is_paused ? send_note(watcher, &(struct wall_note){.kind = NOTE_PAUSE}, NULL)
			 : watcher_resume(watcher);
}
