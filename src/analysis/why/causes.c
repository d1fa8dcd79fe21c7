/* Groups the blocked stretches by kind, function and object. */
#include "analysis/why/chronicle.h"

#include "base/search.h"
#include "table/distribution.h"

/* Where one place waits on more objects than this, only those with that share get a row. */
enum { OBJECTS_OF_A_PLACE = 4 };

/* Keys are interned as bytes, so they have no padding. */
struct place_key {
	const char *function, *callers[WHY_CALLERS], *call;
	uint32_t kind, may_idle;
};

struct object_of_place {
	uint64_t place;
	const char *object;
};

struct waker_of_wait {
	uint64_t wait;
	const char *comm, *function;
};

/* Distinct keys, each with a sum of time. */
struct time_sums {
	struct interner keys;
	u64_vec totals;
};

struct cause_search {
	struct chronicle *chronicle;
	struct time_sums places, objects, wakers;
	u32_vec object_counts, minor_waits; /* by place; a wait is its index and 1 */
	u32_vec wait_of_object;
	VEC(struct distribution) lengths; /* by wait */
};

static void time_sums_free(struct time_sums *sums)
{
	interner_free(&sums->keys);
	VEC_FREE(&sums->totals);
}

static void cause_search_free(struct cause_search *search)
{
	time_sums_free(&search->places);
	time_sums_free(&search->objects);
	time_sums_free(&search->wakers);
	VEC_FREE(&search->object_counts);
	VEC_FREE(&search->minor_waits);
	VEC_FREE(&search->wait_of_object);
	VEC_FOREACH(lengths, &search->lengths)
		distribution_free(lengths);
	VEC_FREE(&search->lengths);
}

static struct tacho_error *add_time(struct time_sums *sums, const void *key, size_t size,
				    uint64_t time, uint32_t *id)
{
	TRY(intern(&sums->keys, key, size, id));
	TRY(VEC_EXTEND_TO(&sums->totals, (size_t)*id + 1));
	sums->totals.items[*id] += time;
	return NULL;
}

/* Polls and futexes serve many ends, which show in what ends them and in their callers' names. */
static enum wait_kind refine_kind(const struct stack_meaning *wait, const struct stretch *stretch,
				  const struct stack_meaning *waker)
{
	bool is_vague = wait->kind == WAIT_POLL || wait->kind == WAIT_OTHER;

	if (is_vague && stretch->waker.kind != WAKER_TIMER &&
	    (waker->kind == WAIT_NETWORK || waker->kind == WAIT_PIPE || waker->kind == WAIT_CHILD))
		return waker->kind;
	if (wait->kind == WAIT_POLL && wait->is_for_lock)
		return WAIT_LOCK;
	if (wait->is_on_futex && !wait->is_for_lock && stretch->waker.kind == WAKER_TIMER)
		return WAIT_SLEEP;
	return wait->kind;
}

/* The recorder looks only now and then, and the number may have been used again between looks. */
static const char *descriptor_name(const struct wait_argument *argument,
				   const struct stretch *stretch)
{
	const struct descriptor_look *looks = argument->looks.items;
	size_t count = argument->looks.count,
	       next = COUNT_UP_TO(looks, count, time, stretch->start);

	if (next == count)
		return count ? looks[count - 1].name : NULL;
	return !next || looks[next].time <= stretch->end || looks[next - 1].name == looks[next].name
		       ? looks[next].name
		       : NULL;
}

/* Leaves the object's number in stretch->wait. */
static struct tacho_error *count_object(struct cause_search *search, struct stretch *stretch)
{
	struct chronicle *chronicle = search->chronicle;
	const struct wait_argument *argument = &chronicle->arguments.items[stretch->argument];
	uint64_t length = chronicle_length(chronicle, stretch);
	struct stack_meaning wait, waker;
	uint32_t id;

	TRY(stack_meaning_of(&chronicle->meanings, stretch->stack, &wait));
	TRY(stack_meaning_of(&chronicle->meanings, stretch->waker.stack, &waker));
	struct place_key place = {.function = wait.function,
				  .call = wait.call,
				  .kind = refine_kind(&wait, stretch, &waker)};

	place.may_idle = place.kind != WAIT_DISK && place.kind != WAIT_GIL &&
			 place.kind != WAIT_PAGE_FAULT &&
			 !(place.kind == WAIT_LOCK && wait.is_for_lock);
	memcpy(place.callers, wait.callers, sizeof(place.callers));
	TRY(add_time(&search->places, &place, sizeof(place), length, &id));
	struct object_of_place object = {.place = id};
	size_t known = search->objects.totals.count;

	if (wait.is_on_descriptor)
		object.object = descriptor_name(argument, stretch);
	else if (place.kind == WAIT_LOCK && wait.is_on_futex)
		object.object = argument->lock;
	TRY(add_time(&search->objects, &object, sizeof(object), length, &stretch->wait));
	TRY(VEC_EXTEND_TO(&search->object_counts, (size_t)id + 1));
	search->object_counts.items[id] += stretch->wait == known;
	return NULL;
}

static struct tacho_error *make_wait(struct cause_search *search, uint32_t id)
{
	const struct object_of_place *object = interned_bytes(&search->objects.keys, id);
	const struct place_key *place =
		interned_bytes(&search->places.keys, (uint32_t)object->place);
	struct why *why = search->chronicle->why;
	uint32_t *shared = &search->minor_waits.items[object->place];
	bool is_minor = search->object_counts.items[object->place] > OBJECTS_OF_A_PLACE &&
			search->objects.totals.items[id] * OBJECTS_OF_A_PLACE <
				search->places.totals.items[object->place];
	struct why_wait wait = {.kind = place->kind,
				.function = place->function,
				.call = place->call,
				.object = object->object,
				.objects = !!object->object,
				.is_for_lock = place->kind == WAIT_LOCK && !place->may_idle,
				.is_idle = place->may_idle};

	if (is_minor && *shared) {
		why->waits.items[*shared - 1].object = NULL;
		why->waits.items[*shared - 1].objects += wait.objects;
		return VEC_PUSH(&search->wait_of_object, *shared - 1);
	}
	memcpy(wait.callers, place->callers, sizeof(wait.callers));
	TRY(VEC_PUSH(&why->waits, wait));
	if (is_minor)
		*shared = (uint32_t)why->waits.count;
	return VEC_PUSH(&search->wait_of_object, (uint32_t)why->waits.count - 1);
}

static struct tacho_error *count_wait(struct cause_search *search, struct stretch *stretch)
{
	static const char *const causes[] = {[WAKER_TIMER] = "timer",
					     [WAKER_DEVICE] = "device",
					     [WAKER_INTERRUPT] = "interrupt"};
	struct chronicle *chronicle = search->chronicle;
	uint64_t length = chronicle_length(chronicle, stretch);
	struct waker by = stretch->waker;
	struct stack_meaning meaning;
	uint32_t id;

	stretch->wait = search->wait_of_object.items[stretch->wait];
	TRY(distribution_add(&search->lengths.items[stretch->wait], length));
	if (by.kind == WAKER_NONE)
		return NULL;
	TRY(stack_meaning_of(&chronicle->meanings, by.stack, &meaning));
	struct waker_of_wait waker = {.wait = stretch->wait, .comm = causes[by.kind]};

	if (by.kind == WAKER_THREAD)
		waker.comm = chronicle->threads.items[by.thread].comm;
	/* The rest of an interrupt's stack is that of whatever it interrupted. */
	if (by.kind == WAKER_THREAD && meaning.function)
		waker.function = meaning.label;
	else if (by.kind != WAKER_TIMER)
		waker.function = meaning.kernel_function;
	return add_time(&search->wakers, &waker, sizeof(waker), length, &id);
}

static struct tacho_error *each_wait(struct cause_search *search,
				     struct tacho_error *(*visit)(struct cause_search *search,
								  struct stretch *stretch))
{
	const struct time_range *range = &search->chronicle->range;

	VEC_FOREACH(thread, &search->chronicle->threads)
		VEC_FOREACH(stretch, &thread->stretches)
			if (stretch->state == SPAN_BLOCKED && stretch->end > range->start &&
			    stretch->start < range->end)
				TRY(visit(search, stretch));
	return NULL;
}

struct tacho_error *find_causes(struct chronicle *chronicle)
{
	AUTO(cause_search_free) struct cause_search search = {.chronicle = chronicle};
	struct why *why = chronicle->why;

	TRY(each_wait(&search, count_object));
	TRY(VEC_EXTEND_TO(&search.minor_waits, search.places.totals.count));
	for (uint32_t i = 0; i < search.objects.totals.count; i++)
		TRY(make_wait(&search, i));
	TRY(VEC_EXTEND_TO(&search.lengths, why->waits.count));
	TRY(each_wait(&search, count_wait));
	for (size_t i = 0; i < why->waits.count; i++) {
		struct distribution *lengths = &search.lengths.items[i];
		struct why_wait *wait = &why->waits.items[i];

		wait->total = lengths->sum;
		wait->count = lengths->count;
		wait->p50 = distribution_percentile(lengths, 50);
		wait->p99 = distribution_percentile(lengths, 99);
		wait->max = lengths->most;
	}
	for (uint32_t i = 0; i < search.wakers.totals.count; i++) {
		const struct waker_of_wait *waker = interned_bytes(&search.wakers.keys, i);
		struct why_wait *wait = &why->waits.items[waker->wait];

		if (search.wakers.totals.items[i] < wait->woken_by.total)
			continue;
		wait->woken_by.comm = waker->comm;
		wait->woken_by.function = waker->function;
		wait->woken_by.total = search.wakers.totals.items[i];
	}
	return NULL;
}
