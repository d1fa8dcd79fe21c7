#include "analysis/memory/contention_stacks.h"

static int compare_shares(const void *left, const void *right)
{
	const struct stack_share *a = left, *b = right;

	return a->samples != b->samples ? COMPARE(b->samples, a->samples)
					: COMPARE(a->frames, b->frames);
}

struct tacho_error *offset_row_stacks(const struct contention *contention,
				      const struct offset_row *row, stack_share_vec *stacks)
{
	AUTO(map_free) struct map places = {0};

	for (const struct touch *touch = row->touches; touch < row->touches + row->touch_count;
	     touch++) {
		if (touch->accessor->stack == STACK_UNKNOWN)
			continue;
		const struct interned *stack =
			&contention->stacks.keys.items[touch->accessor->stack];
		const uint32_t *known = map_find(&places, (uint64_t)touch->accessor->stack);
		size_t place = known ? *known : stacks->count;

		if (!known) {
			TRY(map_put(&places, (uint64_t)touch->accessor->stack, (uint32_t)place));
			TRY(VEC_PUSH(stacks, (struct stack_share){.frames = stack->bytes,
								  .depth = stack->size /
									   sizeof(uint32_t)}));
		}
		stacks->items[place].samples += touch->amount.samples;
	}
	VEC_SORT(stacks, compare_shares);
	return NULL;
}
