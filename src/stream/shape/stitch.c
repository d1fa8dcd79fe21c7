#include "stream/shape/stitch.h"

#include "unwind/unwind.h"

/* What follows the call in the earlier stack. Nothing if it is there twice, as under recursion. */
static size_t count_older(const branch_vec *earlier, const struct branch *call)
{
	size_t matches = 0, older = 0;

	for (size_t i = 0; i < earlier->count; i++) {
		if (memcmp(&earlier->items[i], call, sizeof(*call)) != 0)
			continue;
		matches++;
		older = earlier->count - i - 1;
	}
	return matches == 1 ? older : 0;
}

struct tacho_error *stitch_calls(struct branch_stitcher *stitcher, uint64_t thread,
				 const struct sample *sample, branch_vec *calls)
{
	if (!map_find(&stitcher->calls_by_thread, thread)) {
		TRY(VEC_PUSH(&stitcher->calls, (branch_vec){0}));
		TRY(map_put(&stitcher->calls_by_thread, thread,
			    (uint32_t)stitcher->calls.count - 1));
	}
	branch_vec *earlier = &stitcher->calls.items[*map_find(&stitcher->calls_by_thread, thread)];
	size_t older = count_older(earlier, &sample->branches[sample->branch_count - 1]);

	stitcher->lengthened += older > 0;
	stitcher->scratch.count = 0;
	for (size_t i = 0; i < sample->branch_count; i++)
		TRY(VEC_PUSH(&stitcher->scratch, sample->branches[i]));
	for (; older && stitcher->scratch.count < UNWIND_FRAME_LIMIT; older--)
		TRY(VEC_PUSH(&stitcher->scratch, earlier->items[earlier->count - older]));
	*calls = stitcher->scratch;
	stitcher->scratch = *earlier;
	*earlier = *calls;
	return NULL;
}

void branch_stitcher_free(struct branch_stitcher *stitcher)
{
	VEC_FOREACH(calls, &stitcher->calls)
		VEC_FREE(calls);
	VEC_FREE(&stitcher->calls);
	VEC_FREE(&stitcher->scratch);
	map_free(&stitcher->calls_by_thread);
}
