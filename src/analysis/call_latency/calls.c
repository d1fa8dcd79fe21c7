#include "analysis/call_latency/calls.h"

#include <stdio.h>

/* A call that has ended is kept this long, since its stack comes in a record of its own. */
#define STACK_DELAY (10 * NS_PER_MS)

enum { SWEEP_THRESHOLD = 4096 };

struct probe_hit {
	const struct resolved_sample *resolved;
	const struct timing_site *site;
	uint64_t frame, return_address;
};

static struct tacho_error *find_fields(struct stream *stream, size_t event,
				       struct probe_fields *fields)
{
	struct tracepoint_format *format;
	char name[16];

	TRY(stream_tracepoint(stream, stream->info->events.items[event], &format));
	if (format)
		*fields = (struct probe_fields){.site = tracepoint_field(format, "site"),
						.depth = tracepoint_field(format, "depth"),
						.top = tracepoint_field(format, "top"),
						.owner = tracepoint_field(format, "owner"),
						.caller = tracepoint_field(format, "caller")};
	if (!format || !fields->site)
		return error_new("cannot read the format of the probes' events");
	for (int i = 0; i < VALUE_SLOTS; i++) {
		snprintf(name, sizeof(name), "v%d", i);
		fields->values[i] = tracepoint_field(format, name);
	}
	for (int i = 0; i < TEXT_SLOTS; i++) {
		snprintf(name, sizeof(name), "t%d", i);
		fields->texts[TEXT_ENDED][i] = tracepoint_field(format, name);
		snprintf(name, sizeof(name), "c%d", i);
		fields->texts[TEXT_COUNTED][i] = tracepoint_field(format, name);
	}
	return NULL;
}

static const struct stream_needs needs = {.kinds = SPAN_EVENT_KINDS, .leaves_unnamed = true};

struct tacho_error *call_pairing_start(struct call_pairing *pairing)
{
	pairing->spans.stream = pairing->stream;
	TRY_ALLOC(pairing->times = calloc(pairing->plan->functions.count, sizeof(*pairing->times)));
	TRY(stream_start(pairing->stream, needs));
	TRY(find_fields(pairing->stream, pairing->entry_event, &pairing->fields[TIMING_ENTRY]));
	return find_fields(pairing->stream, pairing->entry_event + 1,
			   &pairing->fields[TIMING_EXIT]);
}

static void call_free(struct timed_call *call)
{
	VEC_FREE(&call->entry);
	VEC_FREE(&call->exit);
	VEC_FREE(&call->callers);
}

static void calls_free(timed_call_vec *calls)
{
	VEC_FOREACH(call, calls)
		call_free(call);
	VEC_FREE(calls);
}

void call_pairing_free(struct call_pairing *pairing)
{
	for (size_t i = 0; pairing->times && i < pairing->plan->functions.count; i++) {
		distribution_free(&pairing->times[i].durations);
		calls_free(&pairing->times[i].slowest);
	}
	free(TAKE(pairing->times));
	calls_free(&pairing->calls);
	map_free(&pairing->call_by_key);
	span_reader_free(&pairing->spans);
}

static bool is_among_slowest(const struct call_pairing *pairing, uint32_t function,
			     uint64_t duration)
{
	const timed_call_vec *slowest = &pairing->times[function].slowest;

	return slowest->count < pairing->slowest_count ||
	       (slowest->count && duration > call_duration(&slowest->items[slowest->count - 1]));
}

/* Takes the call's buffers, and leaves it those of the one that it displaces. */
static struct tacho_error *keep_among_slowest(struct call_pairing *pairing, struct timed_call *call)
{
	timed_call_vec *slowest = &pairing->times[call->function].slowest;

	if (slowest->count < pairing->slowest_count)
		TRY(VEC_EXTEND_TO(slowest, slowest->count + 1));
	size_t at = slowest->count - 1;
	struct timed_call displaced = slowest->items[at];

	for (; at && call_duration(&slowest->items[at - 1]) < call_duration(call); at--)
		slowest->items[at] = slowest->items[at - 1];
	slowest->items[at] = *call;
	displaced.key = call->key;
	*call = displaced;
	return NULL;
}

static struct tacho_error *settle(struct call_pairing *pairing, struct timed_call *call)
{
	struct function_times *times = &pairing->times[call->function];

	times->unreturned += call->stage == CALL_OPEN;
	times->jumped += call->stage == CALL_JUMPED;
	if (call->stage >= CALL_JUMPED) {
		TRY(distribution_add(&times->durations, call_duration(call)));
		times->by_power[63 - __builtin_clzll(call_duration(call) | 1)]++;
		if (is_among_slowest(pairing, call->function, call_duration(call)))
			TRY(keep_among_slowest(pairing, call));
	}
	call->stage = CALL_NONE;
	return NULL;
}

static uint64_t number_in(const struct tracepoint_field *field, const struct sample *sample)
{
	uint64_t value;

	return field && tracepoint_number(field, sample, 0, &value) ? value : 0;
}

static struct tacho_error *keep_fields(raw_fields *kept, const struct sample *sample)
{
	kept->count = 0;
	TRY(VEC_RESERVE(kept, sample->raw_size));
	memcpy(kept->items, sample->raw, kept->count = sample->raw_size);
	return NULL;
}

/* How long the thread, which is running now, has been in each state. */
static struct tacho_error *read_states(struct call_pairing *pairing, const struct sample *sample,
				       uint32_t *index, uint64_t states[SPAN_STATE_COUNT])
{
	TRY(tracker_thread(&pairing->spans.tracker, sample->tid, index));
	if (*index == NO_THREAD)
		return NULL;
	const struct tracked_thread *thread = &pairing->spans.tracker.threads.items[*index];

	memcpy(states, thread->totals, sizeof(thread->totals));
	states[thread->open.state] += sample->time - MIN(thread->open.start, sample->time);
	return NULL;
}

static struct timed_call *find_call(const struct call_pairing *pairing, const struct probe_hit *hit,
				    uint32_t function)
{
	const uint32_t *index = map_find(&pairing->call_by_key, hash_mix(hit->frame, function));

	return index ? &pairing->calls.items[*index] : NULL;
}

static struct tacho_error *enter(struct call_pairing *pairing, const struct probe_hit *hit)
{
	const struct sample *sample = hit->resolved->sample;
	uint32_t function = hit->site->entered;
	struct timed_call *call = find_call(pairing, hit, function);

	if (!call) {
		uint64_t key = hash_mix(hit->frame, function);

		TRY(VEC_PUSH(&pairing->calls, (struct timed_call){.key = key}));
		TRY(map_put(&pairing->call_by_key, key, (uint32_t)pairing->calls.count - 1));
		call = &pairing->calls.items[pairing->calls.count - 1];
	}
	if (call->restarts && call->stage == CALL_OPEN &&
	    call->return_address == hit->return_address) {
		call->restarts = false;
		return NULL;
	}
	TRY(settle(pairing, call));
	call->stage = CALL_OPEN;
	call->restarts = false;
	call->function = function;
	call->pid = sample->pid;
	call->tid = sample->tid;
	call->start = sample->time;
	call->return_address = hit->return_address;
	call->callers.count = call->exit.count = 0;
	TRY(read_states(pairing, sample, &call->thread, call->states_before));
	return keep_fields(&call->entry, sample);
}

static struct tacho_error *leave(struct call_pairing *pairing, const struct probe_hit *hit,
				 struct exit_role role, struct timed_call *call)
{
	const struct sample *sample = hit->resolved->sample;
	uint32_t thread;

	if (call->stage == CALL_RETURNED)
		return NULL;
	call->restarts = role.kind == EXIT_RESTART;
	call->stage = call->restarts             ? CALL_OPEN
		      : role.kind == EXIT_RETURN ? CALL_RETURNED
						 : CALL_JUMPED;
	call->end = MAX(sample->time, call->start);
	TRY(read_states(pairing, sample, &thread, call->states));
	for (size_t i = 0; i < SPAN_STATE_COUNT; i++)
		call->states[i] -= MIN(call->states[i], call->states_before[i]);
	/* A thread runs other goroutines while one of them waits. */
	call->has_states = thread == call->thread && thread != NO_THREAD &&
			   !call->states[SPAN_UNKNOWN] &&
			   !pairing->plan->functions.items[role.function].is_go;
	return role.kind == EXIT_RETURN && hit->site->entered == NO_FUNCTION
		       ? keep_fields(&call->exit, sample)
		       : NULL;
}

/* It comes just after the exit's own record, though nothing promises that. Few are unwound. */
static struct tacho_error *take_stack(struct call_pairing *pairing, const struct probe_hit *hit,
				      struct timed_call *call)
{
	const struct sample *sample = hit->resolved->sample;
	struct stack_builder *builder = &pairing->stream->builder;
	uint64_t duration = (call->stage == CALL_RETURNED ? call->end : sample->time) - call->start;
	size_t first = 0;

	/* With a margin, in case the exit's own time is yet to come. */
	if (call->callers.count ||
	    !is_among_slowest(pairing, call->function,
			      duration + (call->stage == CALL_RETURNED ? 0 : duration / 4)))
		return NULL;
	TRY(stack_build(builder, hit->resolved->thread, sample));
	while (first < builder->stack.count &&
	       pairing->stream->frames.frames.items[builder->stack.items[first++]].caller !=
		       NO_FRAME)
		;
	for (size_t i = first; i < builder->stack.count; i++)
		TRY(VEC_PUSH(&call->callers, builder->stack.items[i]));
	return NULL;
}

static struct tacho_error *take_hit(struct call_pairing *pairing,
				    const struct resolved_sample *resolved)
{
	const struct sample *sample = resolved->sample;
	const struct probe_fields *fields =
		&pairing->fields[sample->event->index == pairing->entry_event ? TIMING_ENTRY
									      : TIMING_EXIT];
	uint64_t site = number_in(fields->site, sample);

	if (site >= pairing->plan->sites.count)
		return NULL;
	struct probe_hit hit = {.resolved = resolved, .site = &pairing->plan->sites.items[site]};
	uint64_t mask = hit.site->program->convention->arch->address_mask ?: UINT64_MAX;

	/* Go moves a stack to grow it, so there only the distance from its top stays. */
	hit.frame = hash_mix(
		hash_mix(hash_mix(0, (uint64_t)sample->pid), number_in(fields->owner, sample)),
		number_in(fields->depth, sample) - number_in(fields->top, sample));
	hit.return_address = number_in(fields->caller, sample) & mask;
	if (hit.site->entered != NO_FUNCTION)
		TRY(enter(pairing, &hit));
	VEC_FOREACH(role, &hit.site->exits) {
		struct timed_call *call = find_call(pairing, &hit, role->function);

		if (!call || call->stage == CALL_NONE || call->return_address != hit.return_address)
			continue;
		if (sample->event->index >= pairing->entry_event)
			TRY(leave(pairing, &hit, *role, call));
		else if (role->kind != EXIT_RESTART)
			TRY(take_stack(pairing, &hit, call));
	}
	return NULL;
}

/* The exit that comes next may be that of a later call, whose entry was lost. */
static struct tacho_error *drop_open_calls(struct call_pairing *pairing)
{
	VEC_FOREACH(call, &pairing->calls) {
		if (call->stage == CALL_OPEN) {
			pairing->times[call->function].dropped++;
			call->stage = CALL_NONE;
		}
		TRY(settle(pairing, call));
	}
	return NULL;
}

static struct tacho_error *take_event(void *context, const struct stream_event *event)
{
	struct call_pairing *pairing = context;

	TRY(span_reader_add(&pairing->spans, event));
	if (event->kind == STREAM_LOSS && event->record->header->type == PERF_RECORD_LOST)
		return drop_open_calls(pairing);
	if (event->kind != STREAM_SAMPLE ||
	    event->resolved->sample->event->index >= pairing->entry_event + TIMING_EVENT_COUNT)
		return NULL;
	return take_hit(pairing, event->resolved);
}

/* Forgets the frames that are no longer used, as those of processes that have ended. */
static struct tacho_error *sweep(struct call_pairing *pairing)
{
	timed_call_vec *calls = &pairing->calls;

	for (size_t i = calls->count; i--;) {
		struct timed_call *call = &calls->items[i];

		if (call->stage == CALL_RETURNED &&
		    call->end + STACK_DELAY < pairing->spans.tracker.now)
			TRY(settle(pairing, call));
		if (call->stage != CALL_NONE)
			continue;
		map_remove(&pairing->call_by_key, call->key);
		call_free(call);
		*call = calls->items[--calls->count];
		if (i < calls->count)
			TRY(map_put(&pairing->call_by_key, call->key, (uint32_t)i));
	}
	pairing->calls_after_sweep = calls->count;
	return NULL;
}

struct tacho_error *call_pairing_run(struct call_pairing *pairing)
{
	TRY(stream_run(
		pairing->stream,
		&(struct analysis){.needs = needs, .context = pairing, .on_event = take_event}));
	return pairing->calls.count > 2 * pairing->calls_after_sweep + SWEEP_THRESHOLD
		       ? sweep(pairing)
		       : NULL;
}

struct tacho_error *call_pairing_finish(struct call_pairing *pairing)
{
	VEC_FOREACH(call, &pairing->calls)
		TRY(settle(pairing, call));
	return NULL;
}

static struct fetched_value read_value(const struct probe_value *value, const raw_fields *raw,
				       const struct tracepoint_field *number,
				       const struct tracepoint_field *text)
{
	struct sample sample = {.raw = raw->items, .raw_size = raw->count};
	struct fetched_value fetched = {.is_known = value->fetch && raw->count};
	unsigned bits = 8 * value->size;

	if (!fetched.is_known)
		return fetched;
	fetched.number = number_in(number, &sample);
	if (bits && bits < 64)
		fetched.number &= (UINT64_C(1) << bits) - 1;
	if (bits && value->kind == VALUE_SIGNED)
		fetched.number = sign_extend(fetched.number, bits);
	if (text)
		fetched.text = tracepoint_bytes(text, &sample, &fetched.text_size);
	/* The kernel gives not even the zero byte of a text that it could not read. */
	if (!fetched.text_size)
		fetched.text = NULL;
	fetched.is_cut = value->fetch_is_length && fetched.number > fetched.text_size;
	fetched.text_size = fetched.text ? strnlen(fetched.text, fetched.text_size) : 0;
	if (value->fetch_is_length)
		fetched.text_size = MIN(fetched.text_size, fetched.number);
	fetched.is_known = fetched.text || value->kind != VALUE_OTHER;
	return fetched;
}

struct fetched_value call_argument(const struct call_pairing *pairing,
				   const struct timed_call *call, size_t index)
{
	const struct probe_value *values =
		pairing->plan->functions.items[call->function].arguments.items;
	const struct probe_fields *fields = &pairing->fields[TIMING_ENTRY];
	enum text_kind kind = values[index].fetch_is_length;
	size_t slot = 0;

	for (size_t i = 0; i < index; i++)
		slot += values[i].text_fetch && values[i].fetch_is_length == kind;
	return read_value(&values[index], &call->entry,
			  index < VALUE_SLOTS ? fields->values[index] : NULL,
			  values[index].text_fetch ? fields->texts[kind][slot] : NULL);
}

struct fetched_value call_result(const struct call_pairing *pairing, const struct timed_call *call)
{
	const struct probe_value *result = &pairing->plan->functions.items[call->function].result;
	const struct probe_fields *fields = &pairing->fields[TIMING_EXIT];

	return read_value(result, &call->exit, fields->values[0],
			  result->text_fetch ? fields->texts[TEXT_ENDED][0] : NULL);
}
