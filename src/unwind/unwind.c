#include "unwind/unwind.h"

#include "unwind/unwind_cause.h"
#include "unwind/unwind_history.h"
#include "unwind/unwind_trampoline.h"

enum { SITE_CACHE_SIZE = 8192, FILE_SITE_CACHE_SIZE = 32768 };

/* No stack is larger; an address further away is on another one. */
#define STACK_SIZE_LIMIT (64 * MIB)
/* What the kernel pushes for a handler is smaller, even with every vector register. */
#define SIGNAL_FRAME_LIMIT (128 * KIB)

struct unwinder {
	struct process_table *table;
	const struct arch *kernel_arch, *arch; /* the second is that of the sample in hand */
	bool join_cut_stacks;
	struct unwind_site sites[SITE_CACHE_SIZE];
	struct frame_mark marks[UNWIND_FRAME_LIMIT];
	struct unwind_history history;
	/* The rest is for one that has others beside it. */
	pthread_mutex_t *lock;
	struct address_space *view;
	struct unwind_site
		*file_sites; /* by image and position, so that a new process needs no lock */
};

/* What the second half of unwinding needs from the first. */
struct walk_result {
	uint64_t sp, missed; /* where the copy starts, and what lay past it */
	uint32_t count;
	uint8_t end, cause;
	bool was_walked, ended_by_table;
};

struct tacho_error *unwinder_create(struct process_table *table,
				    const struct unwinder_options *options,
				    struct unwinder **unwinder)
{
	TRY_ALLOC(*unwinder = calloc(1, sizeof(**unwinder)));
	(*unwinder)->table = table;
	(*unwinder)->kernel_arch = options->arch ? arch_named(options->arch) : arch_native();
	(*unwinder)->join_cut_stacks = options->join_cut_stacks;
	if (((*unwinder)->lock = options->lock))
		TRY_ALLOC((*unwinder)->file_sites =
				  calloc(FILE_SITE_CACHE_SIZE, sizeof(struct unwind_site)));
	return NULL;
}

void unwinder_destroy(struct unwinder *unwinder)
{
	if (!unwinder)
		return;
	history_free(&unwinder->history);
	free(unwinder->view);
	free(unwinder->file_sites);
	free(unwinder);
}

static inline void take_objects(const struct unwinder *unwinder)
{
	if (unwinder->lock)
		pthread_mutex_lock(unwinder->lock);
}

static inline void leave_objects(const struct unwinder *unwinder)
{
	if (unwinder->lock)
		pthread_mutex_unlock(unwinder->lock);
}

/* Objects load their parts on first need, so only one unwinder at a time may ask them. */
#define WITH_OBJECTS(unwinder, call)          \
	__extension__({                       \
		take_objects(unwinder);       \
		__auto_type result_ = (call); \
		leave_objects(unwinder);      \
		result_;                      \
	})

static inline bool is_same_site(const struct unwind_site *a, const struct unwind_site *b)
{
	return a->pc == b->pc && a->space_version == b->space_version &&
	       a->interrupted == b->interrupted && a->word_size == b->word_size;
}

static struct tacho_error *examine_site(struct unwinder *unwinder, struct address_space *space,
					struct unwind_site *site)
{
	const struct mapping *mapping =
		unwinder->lock ? address_space_find(space, site->pc - !site->interrupted) : NULL;

	if (!mapping || !mapping->executable)
		return site_examine(unwinder->table, unwinder->arch, space, site);
	struct unwind_site key = *site;

	key.space_version = (uintptr_t)mapping->image;
	key.pc += mapping->to_position;
	struct unwind_site *known =
		&unwinder->file_sites[hash_mix(key.space_version, key.pc) % FILE_SITE_CACHE_SIZE];

	if (is_same_site(known, &key)) {
		site->row = known->row;
		site->kind = known->kind;
		return NULL;
	}
	TRY(WITH_OBJECTS(unwinder, site_examine(unwinder->table, unwinder->arch, space, site)));
	key.row = site->row;
	key.kind = site->kind;
	*known = key;
	return NULL;
}

static struct tacho_error *find_site(struct unwinder *unwinder, struct address_space *space,
				     uint64_t version, const struct unwind_frame *frame,
				     const struct unwind_site **result)
{
	uint64_t pc = frame->registers[UNWIND_PC];
	struct unwind_site *site = &unwinder->sites[hash_mix(version, pc) % SITE_CACHE_SIZE];

	struct unwind_site wanted = {.space_version = version,
				     .pc = pc,
				     .interrupted = frame->interrupted,
				     .word_size = unwinder->arch->word_size};

	if (UNLIKELY(!is_same_site(site, &wanted))) {
		TRY(examine_site(unwinder, space, &wanted));
		*site = wanted;
	}
	*result = site;
	return NULL;
}

/* Without a table, only the registers tell whether the frame pointer is this function's own. */
static struct tacho_error *choose_step(struct unwinder *unwinder, struct address_space *space,
				       struct stack_copy copy, const struct unwind_frame *frame,
				       enum unwind_site_kind *kind)
{
	const struct arch *arch = unwinder->arch;
	uint64_t recorded = 0;
	bool leads;

	if (*kind != SITE_FRAME_POINTER || !frame->interrupted || !frame_knows(frame, arch->link))
		return NULL;
	uint64_t link = frame->registers[arch->link] & arch->address_mask;

	if (frame_knows(frame, arch->fp) &&
	    stack_read(&copy, frame->registers[arch->fp] + sizeof(uint64_t), &recorded) &&
	    (recorded & arch->address_mask) == link)
		return NULL;
	TRY(WITH_OBJECTS(unwinder,
			 link_leads_to_caller(unwinder->table, arch, space,
					      frame->registers[UNWIND_PC], link, &leads)));
	if (leads)
		*kind = SITE_NO_FRAME_RECORD;
	return NULL;
}

static bool step(const struct unwinder *unwinder, const struct unwind_site *site,
		 enum unwind_site_kind kind, struct stack_copy *copy, struct unwind_frame *frame)
{
	const struct arch *arch = unwinder->arch;

	copy->missed = 0;
	switch (kind) {
	case SITE_TABLE:
		if (!site->row->frame)
			return step_by_table(arch, site->row, copy, frame);
		if (arch->pc_column)
			frame_set(frame, arch->pc_column, site->pc);
		return WITH_OBJECTS(unwinder, step_by_table(arch, site->row, copy, frame));
	case SITE_NO_FRAME:
		return step_without_frame(arch, 0, copy, frame);
	case SITE_FRAME_HALF_MADE:
		return step_without_frame(arch, arch->word_size, copy, frame);
	case SITE_NO_FRAME_RECORD:
		return step_by_link(arch, frame);
	case SITE_SIGNAL_RETURN:
		return step_over_signal(arch, copy, frame);
	case SITE_UNSEEN_VDSO:
		return step_out_of_vdso(arch, copy, frame);
	default:
		return step_by_frame_pointer(arch, copy, frame);
	}
}

static struct frame_mark mark_frame(const struct arch *arch, const struct unwind_site *site,
				    const struct unwind_frame *frame, bool is_leaf)
{
	bool follows_call = !frame->interrupted && site->kind != SITE_SIGNAL_RETURN &&
			    !(site->row && site->row->is_signal_frame);
	uint64_t hash = 0;

	for (uint32_t left = frame->known & arch->callee_saved; left; left &= left - 1)
		hash = hash * 31 + frame->registers[__builtin_ctz(left)];
	return (struct frame_mark){.sp = frame->registers[arch->sp],
				   .address = site->pc + (!is_leaf && !follows_call),
				   .registers = (uint32_t)hash_mix(0, hash)};
}

/* Leaves the stack's end alone unless it is whole. */
static struct tacho_error *walk(struct unwinder *unwinder, struct stack_copy *copy,
				struct unwind_frame *frame, struct walk_trail *trail,
				struct unwound_stack *stack)
{
	const struct arch *arch = unwinder->arch;
	uint64_t version = address_space_version(trail->space);
	const struct unwind_site *site;

	while (stack->count < UNWIND_FRAME_LIMIT) {
		uint64_t sp = frame->registers[arch->sp];

		TRY(find_site(unwinder, trail->space, version, frame, &site));
		if (site->kind == SITE_NOT_CODE)
			break;
		unwinder->marks[stack->count] = mark_frame(arch, site, frame, !stack->count);
		stack->addresses[stack->count] = unwinder->marks[stack->count].address;
		stack->count++;
		trail->reached_by_table = trail->reached_by_table << 1 |
					  (trail->last_step == SITE_TABLE &&
					   stack->addresses[stack->count - 1] == site->pc);
		enum unwind_site_kind kind = site->kind;

		TRY(choose_step(unwinder, trail->space, *copy, frame, &kind));
		if (kind == SITE_FRAME_POINTER && trail->last_step == SITE_TABLE &&
		    stack->count > 1 && arch->link >= CFI_REGISTERS)
			TRY(WITH_OBJECTS(
				unwinder,
				recognise_trampoline(unwinder->table, trail->space, site->pc,
						     stack->addresses[stack->count - 2], &kind)));
		trail->last_step = kind;
		if (kind != SITE_OUTERMOST && !step(unwinder, site, kind, copy, frame)) {
			trail->ran_out = copy->missed;
			break;
		}
		/* Some runtimes end a stack with a return address of 0. */
		if (kind == SITE_OUTERMOST ||
		    (kind == SITE_TABLE && !frame->registers[UNWIND_PC])) {
			stack->end = UNWIND_WHOLE;
			break;
		}
		trail->left_signal_stack |=
			frame->interrupted && frame->registers[arch->sp] - sp > SIGNAL_FRAME_LIMIT;
	}
	return NULL;
}

/* False if the sample lacks the PC or the stack pointer. */
static bool load_registers(const struct arch *arch, const struct sample_registers *sampled,
			   struct unwind_frame *frame)
{
	const uint64_t *value = sampled->values;

	*frame = (struct unwind_frame){.interrupted = true};
	for (size_t i = 0; i < arch->register_count; i++) {
		if (!(sampled->mask >> i & 1))
			continue;
		if (arch->dwarf_numbers[i] >= 0)
			frame_set(frame, (unsigned)arch->dwarf_numbers[i],
				  arch->word_size == sizeof(uint32_t) ? (uint32_t)*value : *value);
		value++;
	}
	return frame->registers[UNWIND_PC] && frame_knows(frame, arch->sp);
}

/* To where an earlier stack ended, or else to the end of its mapping. 0 if neither is known. */
static uint64_t distance_to_top(struct address_space *space, const struct thread_history *history,
				const struct walk_result *walked)
{
	const struct mapping *mapping = address_space_find(space, walked->sp);
	uint64_t top = history->outermost_sp;

	if (top <= walked->missed || top - walked->sp > STACK_SIZE_LIMIT)
		top = mapping ? mapping->end : 0;
	return top > walked->missed && top - walked->sp <= STACK_SIZE_LIMIT
		       ? align_up(top - walked->sp, KIB)
		       : 0;
}

static uint64_t size_that_would_do(const struct sample *sample, uint64_t distance)
{
	/* The kernel's room is a little less than the largest size, to leave some for the rest. */
	if (sample->event->attr.sample_stack_user >= STACK_COPY_LIMIT)
		return STACK_COPY_LIMIT + 1;
	return distance ? MAX(distance, sample->stack_room + KIB) : STACK_COPY_LIMIT;
}

/* Returns the number of frames that it added. */
static size_t join(const struct unwinder *unwinder, const struct thread_history *history,
		   const struct frame_mark *marks, struct unwound_stack *stack)
{
	size_t callers =
		history_find_callers(&unwinder->history, history, &marks[stack->count - 1]);

	if (!callers || stack->count < 2 || stack->count + callers > UNWIND_FRAME_LIMIT)
		return 0;
	for (size_t i = callers; i-- > 0;)
		stack->addresses[stack->count++] = history->frames.items[i].address;
	stack->end = UNWIND_JOINED;
	return callers;
}

/* NULL if tacho does not unwind such a program. */
static const struct arch *arch_of_program(const struct arch *kernel, uint64_t abi)
{
	const struct arch *arch =
		abi == PERF_SAMPLE_REGS_ABI_32 && kernel->word_size != sizeof(uint32_t)
			? kernel->compat
			: kernel;

	return arch && arch->dwarf_numbers ? arch : NULL;
}

static void keep_only_leaf(const struct arch *kernel, const struct sample *sample,
			   struct unwound_stack *stack)
{
	struct unwind_frame frame = {0};

	if (kernel->dwarf_numbers)
		load_registers(kernel, &sample->user_registers, &frame);
	if (frame.registers[UNWIND_PC])
		stack->addresses[stack->count++] = frame.registers[UNWIND_PC];
	else if (sample->cpumode == PERF_RECORD_MISC_USER &&
		 sample->event->attr.exclude_callchain_user)
		stack->addresses[stack->count++] = sample->ip;
	stack->end = UNWIND_STUCK;
	stack->cause = CAUSE_ARCHITECTURE;
}

static struct tacho_error *walk_sample(struct unwinder *unwinder, struct address_space *space,
				       const struct sample *sample, struct unwound_stack *stack,
				       struct walk_result *walked)
{
	const struct arch *arch =
		arch_of_program(unwinder->kernel_arch, sample->user_registers.abi);
	struct unwind_frame frame;

	stack->count = stack->needed_bytes = 0;
	stack->end = UNWIND_NO_STACK;
	stack->cause = CAUSE_USUAL;
	if (sample->user_registers.abi == PERF_SAMPLE_REGS_ABI_NONE)
		return NULL;
	if (!arch)
		keep_only_leaf(unwinder->kernel_arch, sample, stack);
	if (!arch || !load_registers(arch, &sample->user_registers, &frame))
		return NULL;
	struct stack_copy copy = {.bytes = sample->stack,
				  .start = frame.registers[arch->sp],
				  .size = sample->stack_size,
				  .word_size = arch->word_size};
	struct walk_trail trail = {.arch = arch, .space = space};

	unwinder->arch = arch;
	TRY(walk(unwinder, &copy, &frame, &trail, stack));
	*walked = (struct walk_result){.sp = copy.start,
				       .missed = copy.missed,
				       .was_walked = true,
				       .ended_by_table = trail.last_step == SITE_TABLE};
	return stack->end == UNWIND_WHOLE
		       ? NULL
		       : WITH_OBJECTS(unwinder, find_cause(unwinder->table, &trail, sample, stack));
}

static struct tacho_error *use_history(struct unwinder *unwinder, const struct thread *thread,
				       const struct sample *sample,
				       const struct walk_result *walked,
				       const struct frame_mark *marks, struct unwound_stack *stack)
{
	if (!walked->was_walked)
		return NULL;
	struct thread_history *history = history_of(&unwinder->history, thread);
	size_t count = stack->count;
	size_t joined = stack->end == UNWIND_CUT && unwinder->join_cut_stacks
				? join(unwinder, history, marks, stack)
				: 0;

	if (stack->end == UNWIND_WHOLE || joined)
		return history_remember(&unwinder->history, history, joined, marks, count);
	history->frames.count = 0;
	if (stack->cause != CAUSE_USUAL)
		return NULL;
	if (stack->end == UNWIND_CUT)
		stack->needed_bytes = size_that_would_do(
			sample, distance_to_top(unwinder->view ?: thread->space, history, walked));
	else if (walked->ended_by_table && history->outermost_sp &&
		 history->outermost_sp - walked->sp > STACK_SIZE_LIMIT)
		stack->cause = CAUSE_FIBER;
	return NULL;
}

static struct tacho_error *walk_thread(struct unwinder *unwinder, const struct thread *thread,
				       const struct sample *sample, struct unwound_stack *stack,
				       struct walk_result *walked)
{
	TRY(unwinder->lock ? address_space_view(thread->space, &unwinder->view) : NULL);
	return walk_sample(unwinder, unwinder->view ?: thread->space, sample, stack, walked);
}

struct tacho_error *unwind_sample(struct unwinder *unwinder, const struct thread *thread,
				  const struct sample *sample, struct unwound_stack *stack)
{
	struct walk_result walked = {0};

	TRY(walk_thread(unwinder, thread, sample, stack, &walked));
	return use_history(unwinder, thread, sample, &walked, unwinder->marks, stack);
}

struct tacho_error *unwind_begin(struct unwinder *unwinder, const struct thread *thread,
				 const struct sample *sample, struct unwound_stack *stack,
				 struct out *begun)
{
	struct walk_result walked = {0};

	TRY(walk_thread(unwinder, thread, sample, stack, &walked));
	walked.count = (uint32_t)stack->count;
	walked.end = (uint8_t)stack->end;
	walked.cause = (uint8_t)stack->cause;
	out_bytes(begun, &walked, sizeof(walked));
	out_bytes(begun, stack->addresses, stack->count * sizeof(*stack->addresses));
	out_bytes(begun, unwinder->marks, stack->count * sizeof(*unwinder->marks));
	return out_flush(begun);
}

struct tacho_error *unwind_finish(struct unwinder *unwinder, const struct thread *thread,
				  const struct sample *sample, const void *begun,
				  struct unwound_stack *stack)
{
	const struct walk_result *walked = begun;
	const uint64_t *addresses = (const uint64_t *)(walked + 1);

	stack->count = walked->count;
	stack->end = walked->end;
	stack->cause = walked->cause;
	stack->needed_bytes = 0;
	memcpy(stack->addresses, addresses, stack->count * sizeof(*addresses));
	return use_history(unwinder, thread, sample, walked,
			   (const struct frame_mark *)(addresses + stack->count), stack);
}

struct tacho_error *unwind_skipped_caller(struct unwinder *unwinder, const struct thread *thread,
					  const struct sample *sample, const uint64_t *chain,
					  size_t length, uint64_t *caller)
{
	const struct arch *arch = unwinder->arch = unwinder->kernel_arch;
	struct unwind_frame frame;
	const struct unwind_site *site;

	*caller = 0;
	if (sample->user_registers.abi != PERF_SAMPLE_REGS_ABI_64 || !arch->dwarf_numbers)
		return NULL;
	load_registers(arch, &sample->user_registers, &frame);
	if (!frame_knows(&frame, arch->link))
		return NULL;
	uint64_t link = frame.registers[arch->link] & arch->address_mask;

	/* A chain that tacho unwound has one added to a signal's return address. */
	if (length > 1 && chain[1] - link <= 1)
		return NULL;
	frame_set(&frame, UNWIND_PC, chain[0]);
	TRY(find_site(unwinder, thread->space, address_space_version(thread->space), &frame,
		      &site));
	bool leads = site_has_link_unsaved(site);

	/* A table does not say when the frame pointer is set, which may be long after the save. */
	if (!leads && (site->kind == SITE_TABLE || site->kind == SITE_FRAME_POINTER))
		TRY(link_leads_to_caller(unwinder->table, arch, thread->space, chain[0], link,
					 &leads));
	*caller = leads ? link : 0;
	return NULL;
}
