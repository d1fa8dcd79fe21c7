#include "record/wall/watcher.h"

#include "arch/arch.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "perfdata/write/encode.h"
#include "record/wall/cpu_quota.h"
#include "record/wall/survey.h"
#include "record/wall/thinning.h"
#include "sample/python/python_sampler.h"
#include "stream/spans/wall_note.h"

#include <limits.h>
#include <stdio.h>

#define SWEEP_PERIOD (100 * NS_PER_MS)
#define SURVEY_SLICE (10 * NS_PER_MS)
/* A wait that has lasted this long gets its own stack, even while they are thinned. */
#define LONG_WAIT (50 * NS_PER_MS)
#define LONGEST_REST NS_PER_SECOND
/* No descriptor is as high, and no futex as low. */
#define DESCRIPTOR_LIMIT (1 << 20)
#define FIELDS_BEFORE_ADDRESS \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

enum {
	/* An exec is reported before the new program has its arguments. */
	COMMAND_TRIES = 8,
	/* Looks at descriptors and waits may take this part of the time, beyond a first allowance.
	 */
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
	const struct tracepoint_field *woken_field, *state_field, *next_field;
	struct thinning thinning;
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

struct tacho_error *watcher_create(const struct sampler_setup *setup, struct sampler *sampler,
				   struct stream *stream, const struct record_sink *sink,
				   struct watcher **watcher)
{
	TRY_ALLOC(*watcher = malloc(sizeof(**watcher)));
	**watcher = (struct watcher){.setup = setup,
				     .sampler = sampler,
				     .stream = stream,
				     .sink = sink,
				     .thinning.sampler = sampler,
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
	thinning_free(&watcher->thinning);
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

static bool may_look(const struct watcher *watcher, uint64_t time)
{
	return watcher->looking_paid_at <= time + NS_PER_MS * LOOKING_ALLOWANCE_MS * LOOKING_PART;
}

/* `worked` is the thread's CPU time at the start. */
static void pay_for_look(struct watcher *watcher, uint64_t start, uint64_t worked)
{
	watcher->looking_paid_at = MAX(watcher->looking_paid_at, start) +
				   (clock_read(CLOCK_THREAD_CPUTIME_ID) - worked) * LOOKING_PART;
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

	if (!may_look(watcher, start))
		return NULL;
	uint64_t worked = clock_read(CLOCK_THREAD_CPUTIME_ID);

	descriptor->looked_at = start;
	TRY(name_descriptor(watcher, task, fd, descriptor));
	pay_for_look(watcher, start, worked);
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
	*argument = sampled_register(&sample->user_registers, arch_native()->argument_register);
	return sample->user_registers.abi == PERF_SAMPLE_REGS_ABI_64 &&
	       arch_native()->argument_register;
}

/* Gives 0 for an event that lacks it. */
static struct tacho_error *read_field(struct watcher *watcher, const struct sample *sample,
				      const char *name, const struct tracepoint_field **field,
				      uint64_t *value)
{
	struct tracepoint_format *format;

	if (!*field) {
		TRY(stream_tracepoint(watcher->stream, sample->event, &format));
		*field = format ? tracepoint_field(format, name) : NULL;
	}
	if (!*field || !tracepoint_number(*field, sample, 0, value))
		*value = 0;
	return NULL;
}

static struct tacho_error *read_letter(struct watcher *watcher, const struct sample *sample,
				       char *letter)
{
	uint64_t state;

	TRY(read_field(watcher, sample, "prev_state", &watcher->state_field, &state));
	*letter = sample->event->attr.type == PERF_TYPE_TRACEPOINT ? state_letter(state) : 'S';
	return NULL;
}

static bool is_target(const struct watcher *watcher, uint64_t tid)
{
	return watcher->setup->target->kind == TARGET_CPUS || map_find(&watcher->followed, tid);
}

bool watcher_follows(const struct watcher *watcher, pid_t tid)
{
	return !watcher->thinning.since || is_target(watcher, (uint32_t)tid);
}

struct tacho_error *watcher_glance(struct watcher *watcher, const struct record *record)
{
	struct comm_record comm;
	struct sample sample;

	if (record->header->type == PERF_RECORD_COMM && record_decode_comm(record, &comm) &&
	    comm.pid == comm.tid && (comm.exec || !record->time))
		return VEC_PUSH(&watcher->execs,
				(struct watched_task){.pid = comm.pid, .tid = comm.tid});
	enum event_purpose purpose = sampler_event_purpose(watcher->sampler, record->event->index);
	char letter;

	if (record->header->type != PERF_RECORD_SAMPLE ||
	    (purpose != PURPOSE_WAITS && purpose != PURPOSE_BARE_SWITCHES) ||
	    !record_decode_sample(record, &sample) || sample.tid <= 0 ||
	    !watcher_follows(watcher, sample.tid) || !read_argument(&sample, &sample.address))
		return NULL;
	TRY(read_letter(watcher, &sample, &letter));
	if (letter == 'R')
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
	struct switch_tally *tally = &watcher->thinning.tally;
	bool is_thinned = watcher->thinning.since && sample->time >= watcher->thinning.since;
	bool is_own = is_target(watcher, (uint32_t)sample->tid);
	bool counts = is_thinned == (purpose == PURPOSE_BARE_WAKES);
	uint64_t woken;

	TRY(read_field(watcher, sample, "pid", &watcher->woken_field, &woken));
	/* For a waker in the target, its own event has reported the same, with the user's stack. */
	*is_wanted = is_target(watcher, woken) && !(purpose == PURPOSE_ALL_WAKES && is_own);
	tally->wakes += counts && *is_wanted;
	tally->machine_wakes += counts && !(purpose == PURPOSE_ALL_WAKES && is_own);
	return *is_wanted && !is_own && (is_thinned || purpose == PURPOSE_ALL_WAKES)
		       ? name_outsider(watcher, sample)
		       : NULL;
}

/* The registers are not stored, so the call's first argument becomes the sample's address. */
static void store_argument(const struct stream_event *event)
{
	const struct sample *sample = event->resolved->sample;
	uint64_t *words = (uint64_t *)(event->record->header + 1), argument;

	if (read_argument(sample, &argument))
		words[__builtin_popcountll(sample->event->attr.sample_type &
					   FIELDS_BEFORE_ADDRESS)] = argument;
}

static struct stack_place place_of_sample(const struct resolved_sample *resolved, char letter)
{
	return place_of_wait(resolved->thread, user_position_of(arch_native(), resolved->sample),
			     letter);
}

static struct tacho_error *admit_wait(struct watcher *watcher, const struct stream_event *event)
{
	const struct sample *sample = event->resolved->sample;
	struct thinning *thinning = &watcher->thinning;
	char letter;

	store_argument(event);
	TRY(read_letter(watcher, sample, &letter));
	struct stack_place place = place_of_sample(event->resolved, letter);

	if (!thinning->since || sample->time < thinning->since)
		TRY(thinning_begin_wait(thinning, sample, place));
	return thinning_add_stack(thinning, place);
}

static struct tacho_error *send_switch(struct watcher *watcher, struct sample origin, uint16_t misc)
{
	const struct recorded_event *event = watcher->stream->info->events.items[0];

	origin.id = event->ids.items[0];
	encode_begin(&watcher->built, PERF_RECORD_SWITCH, misc);
	encode_sample_id(&watcher->built, &event->attr, &origin);
	return send_built(watcher, event);
}

/* Stores what the target's own events would have given, but for the stack. */
static struct tacho_error *store_bare_switch(struct watcher *watcher,
					     const struct stream_event *event)
{
	struct sample sample = *event->resolved->sample;
	struct thinning *thinning = &watcher->thinning;
	uint64_t next;
	char letter;

	TRY(read_letter(watcher, &sample, &letter));
	TRY(read_field(watcher, &sample, "next_pid", &watcher->next_field, &next));
	thinning->tally.machine_waits += letter != 'R';
	if (sample.tid > 0 && is_target(watcher, (uint32_t)sample.tid)) {
		if (letter != 'R') {
			store_argument(event);
			TRY(thinning_begin_wait(thinning, &sample,
						place_of_sample(event->resolved, letter)));
			TRY(watcher->sink->add(watcher->sink->context, event->record));
		}
		TRY(send_switch(watcher, sample,
				PERF_RECORD_MISC_SWITCH_OUT |
					(letter == 'R' ? PERF_RECORD_MISC_SWITCH_OUT_PREEMPT : 0)));
	}
	if (!next || !is_target(watcher, next))
		return NULL;
	const uint32_t *pid = map_find(&watcher->followed, next);

	sample.tid = (int32_t)next;
	sample.pid = pid ? (int32_t)*pid : -1;
	thinning_end_wait(thinning, sample.tid);
	return send_switch(watcher, sample, 0);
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

	switch (purpose) {
	case PURPOSE_ASKED_FOR:
		*is_wanted = watcher_follows(watcher, sample->tid);
		return NULL;
	case PURPOSE_WAITS:
		*is_wanted = sample->tid > 0 && watcher_follows(watcher, sample->tid);
		return *is_wanted ? admit_wait(watcher, event) : NULL;
	case PURPOSE_BARE_SWITCHES:
		*is_wanted = false;
		return store_bare_switch(watcher, event);
	default:
		return admit_wake(watcher, sample, purpose, is_wanted);
	}
}

static struct tacho_error *look_at_thread(struct watcher *watcher, enum wall_note_kind kind,
					  struct watched_task task, struct found_thread *found)
{
	AUTO_OUT struct out stack = OUT_MEMORY;

	TRY(survey_thread(watcher->stream, task.pid, task.tid, found, &watcher->text));
	if (!found->letter || (kind == NOTE_WAIT && !found->depth)) {
		watcher->text.length = 0;
		return NULL;
	}
	if (found->depth) {
		out_bytes(&stack, found->addresses, found->depth * sizeof(uint64_t));
		TRY(python_look_at_thread(watcher->sampler, task.pid, task.tid, watcher->sink,
					  &stack));
	}
	TRY(out_flush(&stack));
	return send_note(watcher,
			 &(struct wall_note){.kind = kind,
					     .time = task.since,
					     .pid = task.pid,
					     .tid = task.tid,
					     .depth = (uint32_t)(stack.length / sizeof(uint64_t)),
					     .thread = {.argument = found->argument,
							.letter = found->letter,
							.pc = found->pc,
							.sp = found->sp}},
			 (const uint64_t *)stack.bytes);
}

/* The thread may be in a later wait by now, which is then the one that the reader learns of. */
static struct tacho_error *look_at_wait(struct watcher *watcher, struct bare_wait *wait)
{
	uint64_t start = now(watcher), worked = clock_read(CLOCK_THREAD_CPUTIME_ID);
	struct found_thread found;
	struct thread *thread;

	wait->since = 0;
	TRY(look_at_thread(
		watcher, NOTE_WAIT,
		(struct watched_task){.pid = wait->pid, .tid = wait->tid, .since = start}, &found));
	pay_for_look(watcher, start, worked);
	if (!found.depth)
		return NULL;
	TRY(process_table_thread(watcher->stream->table, wait->pid, wait->tid, &thread));
	return thinning_add_stack(
		&watcher->thinning,
		place_of_wait(thread, (struct user_position){.pc = found.pc, .sp = found.sp},
			      found.letter));
}

/* Those that no stack could be lent to come first. */
static struct tacho_error *look_at_waits(struct watcher *watcher, uint64_t stored_until)
{
	thinning_tidy(&watcher->thinning);
	VEC_FOREACH(wait, &watcher->thinning.bare_waits)
		if (wait->is_strange && may_look(watcher, now(watcher)))
			TRY(look_at_wait(watcher, wait));
	VEC_FOREACH(wait, &watcher->thinning.bare_waits)
		if (wait->since && wait->since + LONG_WAIT < stored_until &&
		    may_look(watcher, now(watcher)))
			TRY(look_at_wait(watcher, wait));
	return NULL;
}

static struct tacho_error *tell_of_thinning(struct watcher *watcher)
{
	return send_note(watcher,
			 &(struct wall_note){.kind = NOTE_THINNED, .time = watcher->thinning.since},
			 NULL);
}

static struct tacho_error *thin_stacks(struct watcher *watcher, uint64_t stored_until)
{
	uint64_t before = watcher->thinning.since;

	TRY(thinning_adjust(&watcher->thinning, stored_until));
	return watcher->thinning.since == before ? look_at_waits(watcher, stored_until)
						 : tell_of_thinning(watcher);
}

/* A slice at a time, so that the rings do not overflow on a machine with many threads. */
static struct tacho_error *survey_some(struct watcher *watcher)
{
	uint64_t start = now(watcher);
	struct found_thread found;

	while (watcher->unsurveyed.count && now(watcher) - start < SURVEY_SLICE) {
		struct watched_task task = watcher->unsurveyed.items[--watcher->unsurveyed.count];

		TRY(look_at_thread(watcher, NOTE_THREAD, task, &found));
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
	if (!watcher->is_paused)
		TRY(thin_stacks(watcher, stored_until));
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
	map_free(&watcher->thinning.known_places);
	if (watcher->thinning.since)
		TRY(tell_of_thinning(watcher));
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
