#include "stream/stack.h"

#define STACK_COPY_FIELDS (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

struct stack_walk {
	struct stack_builder *builder;
	const struct thread *thread;
	struct place place;
	size_t room;
};

const struct mapping *find_mapping(const struct process_table *table, const struct thread *thread,
				   uint8_t cpumode, uint64_t address)
{
	if (cpumode == PERF_RECORD_MISC_USER)
		return address_space_find(thread->space, address);
	return cpumode == PERF_RECORD_MISC_KERNEL ? process_table_find_kernel(table, address)
						  : NULL;
}

static bool has_branch_stacks(const struct event_attr *attr)
{
	return attr->sample_type & PERF_SAMPLE_BRANCH_STACK &&
	       attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
}

static bool has_stack_copies(const struct event_attr *attr)
{
	return (attr->sample_type & STACK_COPY_FIELDS) == STACK_COPY_FIELDS;
}

bool event_has_stacks(const struct recorded_event *event)
{
	return event->attr.sample_type & PERF_SAMPLE_CALLCHAIN || has_stack_copies(&event->attr) ||
	       has_branch_stacks(&event->attr);
}

bool recording_has_stacks(const struct recording_info *info)
{
	VEC_FOREACH(event, &info->events)
		if (event_has_stacks(*event))
			return true;
	return false;
}

static void enter_mode(struct stack_walk *walk, uint8_t cpumode)
{
	walk->place.cpumode = cpumode;
	walk->place.mapping = NULL;
	walk->place.is_return = false;
}

static inline struct tacho_error *add_address(struct stack_walk *walk, uint64_t address)
{
	struct stack_builder *builder = walk->builder;
	struct place *place = &walk->place;
	const struct mapping *last = place->mapping;
	uint32_t frame;

	if (!walk->room)
		return NULL;
	walk->room--;
	place->address = address;
	if (!last || place->cpumode != PERF_RECORD_MISC_USER || address < last->start ||
	    address >= last->end)
		place->mapping =
			find_mapping(builder->frames->table, walk->thread, place->cpumode, address);
	place->is_caller = builder->stack.count > 0;
	TRY(frames_find(builder->frames, place, &frame, NULL));
	for (; frame != NO_FRAME; frame = builder->frames->frames.items[frame].caller) {
		TRY(VEC_PUSH(&builder->stack, frame));
		TRY(VEC_PUSH(&builder->addresses, address));
		TRY(VEC_PUSH(&builder->positions, place_position(place)));
	}
	return NULL;
}

static uint8_t mode_of_marker(uint64_t marker)
{
	switch (marker) {
	case PERF_CONTEXT_KERNEL:
		return PERF_RECORD_MISC_KERNEL;
	case PERF_CONTEXT_USER:
	case PERF_CONTEXT_USER_DEFERRED:
		return PERF_RECORD_MISC_USER;
	case PERF_CONTEXT_GUEST_KERNEL:
		return PERF_RECORD_MISC_GUEST_KERNEL;
	case PERF_CONTEXT_GUEST_USER:
		return PERF_RECORD_MISC_GUEST_USER;
	default:
		return PERF_RECORD_MISC_HYPERVISOR;
	}
}

static struct tacho_error *need_unwinder(struct stack_builder *builder)
{
	struct unwinder_options options = {.arch = builder->arch, .join_cut_stacks = true};

	return builder->unwinder
		       ? NULL
		       : unwinder_create(builder->frames->table, &options, &builder->unwinder);
}

static struct tacho_error *add_skipped_caller(struct stack_walk *walk, const struct sample *sample,
					      size_t leaf)
{
	uint64_t caller;

	TRY(need_unwinder(walk->builder));
	TRY(unwind_skipped_caller(walk->builder->unwinder, walk->thread, sample,
				  sample->callchain + leaf, sample->callchain_length - leaf,
				  &caller));
	/* By the last byte of its call, as perf shows it. */
	return caller ? add_address(walk, caller - 1) : NULL;
}

static struct tacho_error *add_callchain(struct stack_walk *walk, const struct sample *sample,
					 bool kernel_only)
{
	for (size_t i = 0; i < sample->callchain_length; i++) {
		uint64_t entry = sample->callchain[i];

		if (entry >= PERF_CONTEXT_MAX) {
			enter_mode(walk, mode_of_marker(entry));
			i += entry == PERF_CONTEXT_USER_DEFERRED; /* a cookie follows */
		} else if (!kernel_only || walk->place.cpumode != PERF_RECORD_MISC_USER) {
			TRY(add_address(walk, entry));
			if (!walk->place.is_return && sample->user_registers.abi &&
			    walk->place.cpumode == PERF_RECORD_MISC_USER)
				TRY(add_skipped_caller(walk, sample, i));
			walk->place.is_return = true;
		}
	}
	return NULL;
}

static struct tacho_error *add_branch_stack(struct stack_walk *walk, const struct sample *sample)
{
	branch_vec stitched = {0};

	enter_mode(walk, PERF_RECORD_MISC_USER);
	TRY(add_address(walk, sample->cpumode == PERF_RECORD_MISC_USER ? sample->ip
								       : sample->branches[0].to));
	if (walk->builder->stitcher.is_on)
		TRY(stitch_calls(&walk->builder->stitcher, walk->thread->serial, sample,
				 &stitched));
	for (size_t i = 0; i < MAX(sample->branch_count, stitched.count); i++)
		TRY(add_address(walk, (stitched.items ?: sample->branches)[i].from));
	return NULL;
}

struct tacho_error *stack_unwind(struct stack_builder *builder, const struct thread *thread,
				 const struct sample *sample)
{
	TRY(need_unwinder(builder));
	if (builder->begun.copy && builder->begun.copy == sample->stack &&
	    builder->begun.space_version == address_space_version(thread->space))
		return unwind_finish(builder->unwinder, thread, sample, builder->begun.walk,
				     &builder->unwound);
	return unwind_sample(builder->unwinder, thread, sample, &builder->unwound);
}

struct tacho_error *stack_build(struct stack_builder *builder, const struct thread *thread,
				const struct sample *sample)
{
	struct stack_walk walk = {.builder = builder,
				  .thread = thread,
				  .place = {.time = sample->time,
					    .cpumode = sample->cpumode,
					    .with_inlines = builder->with_inlines},
				  .room = builder->max_depth ? builder->max_depth : SIZE_MAX};
	const struct event_attr *attr = &sample->event->attr;
	struct unwound_stack *unwound = &builder->unwound;
	bool from_branches = has_branch_stacks(attr) && sample->branch_count;

	builder->stack.count = builder->addresses.count = builder->positions.count =
		unwound->count = 0;
	unwound->end = UNWIND_NO_STACK;
	if (has_stack_copies(attr) && !from_branches)
		TRY(stack_unwind(builder, thread, sample));
	TRY(add_callchain(&walk, sample, from_branches || unwound->count));
	if (from_branches)
		TRY(add_branch_stack(&walk, sample));
	enter_mode(&walk, PERF_RECORD_MISC_USER);
	/* perf shows an unwound caller by the last byte of its call. */
	for (size_t i = 0; i < unwound->count; i++)
		TRY(add_address(&walk, unwound->addresses[i] - (i > 0)));
	if (builder->stack.count)
		return NULL;
	enter_mode(&walk, sample->cpumode);
	return add_address(&walk, sample->ip);
}

struct tacho_error *stack_build_spliced(struct stack_builder *builder, const struct thread *thread,
					const struct sample *sample,
					const struct interpreted_stack *interpreted,
					enum splice_result *result)
{
	size_t limit = builder->max_depth, depth = 0, real_frames = 0;

	builder->max_depth = 0;
	struct tacho_error *error = stack_build(builder, thread, sample);

	builder->max_depth = limit;
	TRY(error);
	TRY(splice_interpreted(builder, interpreted, result));
	if (!limit)
		return NULL;
	while (depth < builder->stack.count && real_frames < limit)
		real_frames +=
			frame_function(builder->frames, builder->stack.items[depth++])->kind !=
			FRAME_INLINED;
	builder->stack.count = builder->addresses.count = builder->positions.count = depth;
	return NULL;
}

struct tacho_error *stack_splice_frames(struct stack_builder *builder, u32_vec *frames,
					const struct interpreted_stack *interpreted)
{
	enum splice_result result;

	if (!interpreted)
		return NULL;
	/* The last sample's stack may still be in use. */
	struct stack_builder apart = {
		.frames = builder->frames, .stack = *frames, .splicer = builder->splicer};
	struct tacho_error *error = VEC_EXTEND_TO(&apart.addresses, frames->count);

	error = error ? error : VEC_EXTEND_TO(&apart.positions, frames->count);
	error = error ? error : splice_interpreted(&apart, interpreted, &result);
	builder->splicer = apart.splicer;
	*frames = apart.stack;
	VEC_FREE(&apart.addresses);
	VEC_FREE(&apart.positions);
	return error;
}

void stack_builder_free(struct stack_builder *builder)
{
	splicer_free(&builder->splicer);
	branch_stitcher_free(&builder->stitcher);
	unwinder_destroy(builder->unwinder);
	VEC_FREE(&builder->stack);
	VEC_FREE(&builder->addresses);
	VEC_FREE(&builder->positions);
}
