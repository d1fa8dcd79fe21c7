#include "analysis/lock/lock_waits.h"

#include "base/text.h"
#include "profile/memory/memory_place.h"
#include "stream/interval_filter.h"

#include <inttypes.h>
#include <linux/futex.h>

enum { CONTENTION_BEGIN, CONTENTION_END, FUTEX_ENTER, FUTEX_EXIT };
enum { LOCK_ADDRESS, LOCK_FLAGS, FUTEX_OPERATION = LOCK_FLAGS, FUTEX_VALUE };
enum { OPERATION_LOCK_PI2 = 13, NESTING_LIMIT = 8 };

static const struct tracepoint_role roles[] = {
	[CONTENTION_BEGIN] = {"lock:contention_begin", {"lock_addr", "flags"}},
	[CONTENTION_END] = {"lock:contention_end", {"lock_addr"}},
	[FUTEX_ENTER] = {"syscalls:sys_enter_futex", {"uaddr", "op", "val"}},
	[FUTEX_EXIT] = {"syscalls:sys_exit_futex", {"ret"}},
	{0},
};

/* Each CPU has an idle task of its own, and all have the tid 0. */
static struct tacho_error *find_waiter(struct lock_waits *waits, const struct sample *sample,
				       uint32_t *waiter)
{
	uint64_t key =
		sample->tid > 0 ? (uint64_t)sample->tid : (uint64_t)(sample->cpu + 2LL) << 32;
	const uint32_t *found = map_find(&waits->waiter_by_tid, key);

	*waiter = found ? *found : (uint32_t)waits->waiters.count;
	TRY(VEC_EXTEND_TO(&waits->waiters, (size_t)*waiter + 1));
	return found ? NULL : map_put(&waits->waiter_by_tid, key, *waiter);
}

static struct tacho_error *name_lock(struct lock_waits *waits, const struct thread *thread,
				     uint64_t address, const char **name)
{
	AUTO_OUT struct out text = OUT_MEMORY;
	struct data_place place;
	uint32_t id;

	TRY(data_place_find(waits->stream->table, thread, address, &place));
	if (!place.variable)
		return NULL;
	out_text(&text, place.variable->name);
	if (place.linked_address != place.variable->start)
		out_printf(&text, "+%#" PRIx64, place.linked_address - place.variable->start);
	TRY(out_flush(&text));
	TRY(intern_string(&waits->names, out_string(&text), &id));
	*name = interned_bytes(&waits->names, id);
	return NULL;
}

/* The scope is the process for a private futex, and otherwise 0. */
static struct tacho_error *find_lock(struct lock_waits *waits, const struct thread *thread,
				     int32_t scope, uint64_t address, uint32_t *lock)
{
	const uint64_t key[] = {(uint32_t)scope, address};

	TRY(intern(&waits->lock_keys, key, sizeof(key), lock));
	if (*lock < waits->known_locks.count)
		return NULL;
	TRY(VEC_EXTEND_TO(&waits->known_locks, (size_t)*lock + 1));
	return name_lock(waits, thread, address, &waits->known_locks.items[*lock].name);
}

static struct lock_party party_of(const struct resolved_sample *resolved, uint32_t caller)
{
	return (struct lock_party){.comm = resolved->thread->comm,
				   .pid = resolved->sample->pid,
				   .tid = resolved->sample->tid,
				   .caller = caller};
}

static struct tacho_error *intern_stack(struct lock_waits *waits,
					const struct resolved_sample *resolved, uint32_t *stack)
{
	return intern(&waits->stacks, resolved->stack, resolved->depth * sizeof(uint32_t), stack);
}

static struct open_lock_wait *find_open(const struct lock_waits *waits, uint32_t waiter,
					bool is_futex, uint64_t address)
{
	VEC_FOREACH(wait, &waits->waiters.items[waiter].waits)
		if (wait->is_futex == is_futex && (is_futex || wait->address == address))
			return wait;
	return NULL;
}

static void dequeue(u32_vec *queue, size_t place, size_t count)
{
	queue->count -= count;
	if (count)
		memmove(queue->items + place, queue->items + place + count,
			(queue->count - place) * sizeof(*queue->items));
}

/* Also forgets the waits that began inside it, whose ends were missed. */
static void close_wait(struct lock_waits *waits, uint32_t index, const struct open_lock_wait *wait)
{
	struct lock_waiter *waiter = &waits->waiters.items[index];
	size_t place = (size_t)(wait - waiter->waits.items);

	waits->unpaired += waiter->waits.count - place - 1;
	for (; waiter->waits.count > place; waiter->waits.count--) {
		u32_vec *queue =
			&waits->known_locks.items[waiter->waits.items[waiter->waits.count - 1].lock]
				 .queue;

		for (size_t i = 0; i < queue->count; i++)
			if (queue->items[i] == index)
				dequeue(queue, i, 1);
	}
}

static void forget_waits(struct lock_waits *waits, uint32_t index)
{
	const struct lock_waiter *waiter = &waits->waiters.items[index];

	if (!waiter->waits.count)
		return;
	waits->unpaired++;
	close_wait(waits, index, waiter->waits.items);
}

static struct tacho_error *begin_kernel_wait(struct lock_waits *waits,
					     const struct found_role *role,
					     const struct resolved_sample *resolved,
					     uint32_t waiter)
{
	struct open_lock_wait wait = {
		.start = waits->now,
		.address = role_number(role, LOCK_ADDRESS, resolved->sample),
		.type = kernel_lock_type(role_number(role, LOCK_FLAGS, resolved->sample))};
	const struct open_lock_wait *earlier = find_open(waits, waiter, false, wait.address);

	/* A mutex begins again each time that it goes from spinning to sleeping. */
	if (earlier && text_equal(wait.type, "mutex"))
		return NULL;
	if (earlier) {
		waits->unpaired++;
		close_wait(waits, waiter, earlier);
	}
	if (waits->waiters.items[waiter].waits.count == NESTING_LIMIT)
		forget_waits(waits, waiter);
	wait.waiter = party_of(resolved, kernel_lock_caller(&waits->stream->frames, resolved->stack,
							    resolved->depth,
							    (size_t)waits->options.stack_skip));
	TRY(intern_stack(waits, resolved, &wait.stack));
	TRY(find_lock(waits, resolved->thread, 0, wait.address, &wait.lock));
	return VEC_PUSH(&waits->waiters.items[waiter].waits, wait);
}

static struct tacho_error *find_site(struct lock_waits *waits,
				     const struct resolved_sample *resolved, uint32_t *stack,
				     struct lock_site *site)
{
	TRY(intern_stack(waits, resolved, stack));
	TRY(VEC_EXTEND_TO(&waits->sites, (size_t)*stack + 1));
	if (!waits->sites.items[*stack].futex_type)
		TRY(futex_site(&waits->stream->frames, resolved->stack, resolved->depth,
			       &waits->sites.items[*stack]));
	*site = waits->sites.items[*stack];
	return NULL;
}

/* The kernel wakes a futex's waiters in the order in which they came. */
static void credit_wake(struct lock_waits *waits, struct known_lock *lock, struct lock_party waker,
			size_t count)
{
	count = MIN(count, lock->queue.count);
	for (size_t i = 0; i < count; i++) {
		struct open_lock_wait *wait = find_open(waits, lock->queue.items[i], true, 0);

		if (wait)
			wait->holder = waker;
	}
	dequeue(&lock->queue, 0, count);
	lock->last_waker = waker;
	lock->woken_at = waits->now;
}

static struct tacho_error *enter_futex(struct lock_waits *waits, const struct found_role *role,
				       const struct resolved_sample *resolved, uint32_t waiter)
{
	const struct sample *sample = resolved->sample;
	uint32_t word = (uint32_t)role_number(role, FUTEX_OPERATION, sample),
		 operation = word & (FUTEX_PRIVATE_FLAG - 1);
	struct open_lock_wait wait = {.start = waits->now,
				      .address = role_number(role, LOCK_ADDRESS, sample),
				      .is_futex = true};
	struct lock_site site;

	forget_waits(waits, waiter);
	if (operation == FUTEX_TRYLOCK_PI)
		return NULL;
	TRY(find_site(waits, resolved, &wait.stack, &site));
	TRY(find_lock(waits, resolved->thread, word & FUTEX_PRIVATE_FLAG ? sample->pid : 0,
		      wait.address, &wait.lock));
	struct known_lock *lock = &waits->known_locks.items[wait.lock];

	wait.waiter = party_of(resolved, site.caller);
	wait.type = site.futex_type;
	if (operation != FUTEX_WAIT && operation != FUTEX_WAIT_BITSET &&
	    operation != FUTEX_LOCK_PI && operation != OPERATION_LOCK_PI2 &&
	    operation != FUTEX_WAIT_REQUEUE_PI) {
		credit_wake(waits, lock, wait.waiter,
			    operation == FUTEX_UNLOCK_PI
				    ? 1
				    : (uint32_t)role_number(role, FUTEX_VALUE, sample));
		return NULL;
	}
	TRY(VEC_PUSH(&lock->queue, waiter));
	return VEC_PUSH(&waits->waiters.items[waiter].waits, wait);
}

static struct tacho_error *end_wait(struct lock_waits *waits, const struct found_role *role,
				    const struct sample *sample, uint32_t waiter)
{
	bool is_futex = role->index == FUTEX_EXIT;
	uint64_t address_or_result = role_number(role, 0, sample);
	struct open_lock_wait *wait = find_open(waits, waiter, is_futex, address_or_result);

	if (!wait) {
		waits->unpaired += !is_futex;
		return NULL;
	}
	const struct known_lock *lock = &waits->known_locks.items[wait->lock];

	/* Its wake-up may have been credited to a waiter that had not gone to sleep yet. */
	if (is_futex && !address_or_result && !wait->holder.comm && lock->woken_at >= wait->start)
		wait->holder = lock->last_waker;
	TRY(lock_rows_add(waits, wait, false));
	close_wait(waits, waiter, wait);
	return NULL;
}

static struct tacho_error *cut_waits(struct lock_waits *waits, uint32_t index)
{
	struct lock_waiter *waiter = &waits->waiters.items[index];

	while (waiter->waits.count) {
		const struct open_lock_wait *wait = &waiter->waits.items[waiter->waits.count - 1];

		TRY(lock_rows_add(waits, wait, true));
		close_wait(waits, index, wait);
	}
	return NULL;
}

static struct tacho_error *take_event(void *context, const struct stream_event *event)
{
	struct lock_waits *waits = context;
	const struct found_role *role;
	uint32_t waiter;

	for (uint32_t i = 0; event->lost && i < waits->waiters.count; i++)
		forget_waits(waits, i);
	if (!event->resolved || event->kind == STREAM_LOSS)
		return NULL;
	const struct sample *sample = event->resolved->sample;

	waits->now = MAX(waits->now, sample->time);
	if (event->kind == STREAM_TASK && event->record->header->type != PERF_RECORD_EXIT)
		return NULL;
	TRY(find_waiter(waits, sample, &waiter));
	if (event->kind == STREAM_TASK)
		return cut_waits(waits, waiter);
	TRY(tracepoint_role_of(&waits->roles, waits->stream, sample, &role));
	switch (role->index) {
	case CONTENTION_BEGIN:
		return begin_kernel_wait(waits, role, event->resolved, waiter);
	case FUTEX_ENTER:
		return enter_futex(waits, role, event->resolved, waiter);
	case NO_ROLE:
		return NULL;
	default:
		return end_wait(waits, role, sample, waiter);
	}
}

struct tacho_error *lock_types_check(const char *types)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC string_vec words = {0};
	AUTO_OUT struct out all = OUT_MEMORY;

	TRY(text_split(&arena, types, ", ", &words));
	for (size_t i = 0; lock_type_at(i); i++)
		out_printf(&all, ", %s", lock_type_at(i));
	VEC_FOREACH(word, &words)
		if (!is_lock_type_word(*word))
			return error_hint(error_new("'%s' is not a type of lock", *word),
					  "the types are kernel, user%s", out_string(&all));
	return NULL;
}

static bool has_pair(const struct lock_waits *waits, int first)
{
	return (waits->roles.recorded >> first & 3) == 3;
}

struct tacho_error *lock_waits_load(struct lock_waits *waits, struct stream *stream,
				    const struct lock_options *options)
{
	waits->stream = stream;
	waits->options = *options;
	waits->roles.table = roles;
	TRY(text_split(&waits->arena, options->types ? options->types : "", ", ", &waits->types));
	TRY(text_split(&waits->arena, options->locks ? options->locks : "", ", ", &waits->locks));
	TRY(text_split(&waits->arena, options->functions ? options->functions : "", ",",
		       &waits->functions));
	TRY(interval_filter_take(stream, &waits->filter));
	TRY(stream_run(stream, &(struct analysis){
				       .needs = {.kinds = STREAM_SAMPLE | STREAM_TASK | STREAM_LOSS,
						 .detail = DETAIL_ADDRESS,
						 .stacks = true},
				       .context = waits,
				       .on_event = take_event}));
	TRY(tracepoint_roles_update(&waits->roles, stream));
	/* perf takes eight frames on purpose, and a caller beyond them shows as unknown. */
	stream->trust.full_callchains = 0;
	if (!has_pair(waits, CONTENTION_BEGIN) && !has_pair(waits, FUTEX_ENTER))
		return error_hint(error_new("the recording has no events of waits for locks"),
				  "make one with 'tacho lock record'");
	for (uint32_t i = 0; i < waits->waiters.count; i++)
		TRY(cut_waits(waits, i));
	return NULL;
}

void lock_waits_state_trust(const struct lock_waits *waits, const struct notes *notes)
{
	if (!has_pair(waits, FUTEX_ENTER))
		note(notes, "the recording has only the kernel's locks; 'tacho lock record' also "
			    "takes those of programs");
	if (waits->signals.count)
		note(notes,
		     "waits for conditions, barriers and other threads' ends are left out (%" PRIu64
		     ", of %" PRIu64 " ms in all); '-Y cond,barrier,join' shows them",
		     waits->signals.count, waits->signals.total / NS_PER_MS);
	if (waits->unfinished)
		note(notes,
		     "%" PRIu64
		     " of the waits never ended, and count up to the end of the recording",
		     waits->unfinished);
	if (waits->unpaired)
		note(notes,
		     "%" PRIu64 " of the waits could not be counted, since the recording lacks "
		     "their start or end",
		     waits->unpaired);
}

void lock_waits_free(struct lock_waits *waits)
{
	VEC_FOREACH(row, &waits->rows)
		VEC_FREE(&row->holders);
	VEC_FOREACH(waiter, &waits->waiters)
		VEC_FREE(&waiter->waits);
	VEC_FOREACH(lock, &waits->known_locks)
		VEC_FREE(&lock->queue);
	VEC_FREE(&waits->rows);
	VEC_FREE(&waits->waiters);
	VEC_FREE(&waits->known_locks);
	VEC_FREE(&waits->sites);
	VEC_FREE(&waits->types);
	VEC_FREE(&waits->locks);
	VEC_FREE(&waits->functions);
	VEC_FREE(&waits->roles.by_event);
	interner_free(&waits->stacks);
	interner_free(&waits->row_keys);
	interner_free(&waits->lock_keys);
	interner_free(&waits->names);
	map_free(&waits->waiter_by_tid);
	filter_free(&waits->filter);
	arena_free(&waits->arena);
}
