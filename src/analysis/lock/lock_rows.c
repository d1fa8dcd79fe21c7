/* Choosing the waits that the user asked for, and adding them up. */
#include "analysis/lock/lock_waits.h"

#include "base/text.h"
#include "stream/interval_filter.h"

static bool has_type(const struct lock_waits *waits, const char *type)
{
	VEC_FOREACH(word, &waits->types)
		if (lock_type_matches(type, *word))
			return true;
	return !waits->types.count;
}

static bool has_lock(const struct lock_waits *waits, uint64_t address, const char *name)
{
	VEC_FOREACH(word, &waits->locks) {
		size_t length = strlen(*word);
		char *end;

		if ((strtoull(*word, &end, 16) == address && !*end) ||
		    (name && text_starts_with(name, *word) &&
		     (!name[length] || name[length] == '+')))
			return true;
	}
	return !waits->locks.count;
}

static bool has_function(const struct lock_waits *waits, uint32_t stack)
{
	size_t depth;
	const uint32_t *frames = lock_stack(waits, stack, &depth);

	VEC_FOREACH(word, &waits->functions) {
		for (size_t i = 0; i < depth; i++) {
			const char *name = frame_function(&waits->stream->frames, frames[i])->name;

			if (name && strstr(name, *word))
				return true;
		}
	}
	return !waits->functions.count;
}

static uint32_t function_of(const struct lock_waits *waits, uint32_t frame)
{
	return frame == NO_FRAME ? NO_FRAME : waits->stream->frames.frames.items[frame].function;
}

static struct tacho_error *find_row(struct lock_waits *waits, const struct open_lock_wait *wait,
				    const char *name, struct lock_row **row)
{
	uint64_t key[2] = {0};
	uint32_t id;

	switch (waits->options.grouping) {
	case BY_LOCK_CALLER:
		key[0] = (uintptr_t)wait->type;
		key[1] = wait->is_futex ? function_of(waits, wait->waiter.caller)
					: wait->waiter.caller;
		break;
	case BY_LOCK_ADDRESS:
		key[0] = waits->options.combines_names ? (uintptr_t)name : 0;
		key[1] = key[0] ? 0 : wait->lock;
		break;
	case BY_WAITING_THREAD:
		key[0] = (uint32_t)wait->waiter.tid;
		break;
	case BY_HOLDING_THREAD:
		key[0] = wait->holder.comm ? (uint32_t)wait->holder.tid : UINT64_MAX;
		break;
	}
	TRY(intern(&waits->row_keys, key, sizeof(key), &id));
	TRY(VEC_EXTEND_TO(&waits->rows, (size_t)id + 1));
	*row = &waits->rows.items[id];
	return NULL;
}

static struct tacho_error *add_holder(const struct lock_waits *waits, struct lock_row *row,
				      struct lock_party party, uint64_t time)
{
	VEC_FOREACH(holder, &row->holders) {
		if (holder->party.comm == party.comm &&
		    function_of(waits, holder->party.caller) == function_of(waits, party.caller)) {
			holder->count++;
			holder->total += time;
			return NULL;
		}
	}
	return VEC_PUSH(&row->holders,
			(struct lock_holder){.party = party, .count = 1, .total = time});
}

struct tacho_error *lock_rows_add(struct lock_waits *waits, const struct open_lock_wait *wait,
				  bool is_unfinished)
{
	const char *name = waits->known_locks.items[wait->lock].name;
	const struct lock_party *waiter = &wait->waiter;
	struct lock_row *row;
	uint64_t inside;

	if (!interval_filter_clip(&waits->filter, wait->start, waits->now, &inside) ||
	    !interval_filter_has_thread(&waits->filter, waiter->pid, waiter->tid, waiter->comm) ||
	    !has_type(waits, wait->type) || !has_lock(waits, wait->address, name) ||
	    !has_function(waits, wait->stack))
		return NULL;
	if (!waits->types.count && !waits->locks.count && lock_type_is_signal(wait->type)) {
		interval_sum_add(&waits->signals, wait->start, waits->now, inside);
		return NULL;
	}
	TRY(find_row(waits, wait, name, &row));
	if (!row->waits.count || inside > row->waits.longest) {
		row->party = waits->options.grouping == BY_HOLDING_THREAD ? wait->holder : *waiter;
		row->type = wait->type;
		row->name = name;
		row->address = wait->address;
		row->stack = wait->stack;
		row->is_futex = wait->is_futex;
	}
	interval_sum_add(&row->waits, wait->start, waits->now, inside);
	row->unfinished += is_unfinished;
	waits->unfinished += is_unfinished;
	return wait->holder.comm ? add_holder(waits, row, wait->holder, inside) : NULL;
}
