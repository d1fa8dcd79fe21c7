#include "process/unwind.h"

#include "process/unwind_frame.h"
#include "process/unwind_history.h"
#include "symbol/code.h"
#include "symbol/elf_file.h"

#include <sys/utsname.h>

enum { SITE_CACHE_SIZE = 8192, X86_64_RETURN_COLUMN = 16 };

/* No stack is larger; an address further away is on another one. */
#define STACK_SIZE_LIMIT (64 * MIB)

/* How to leave the code at an address. */
enum site_kind {
	SITE_NOT_CODE,
	SITE_TABLE,
	SITE_FRAME_POINTER,
	SITE_NO_FRAME,
	SITE_FRAME_HALF_MADE,
	SITE_SIGNAL_RETURN,
	SITE_OUTERMOST,
};

struct site {
	uint64_t space_version, pc;
	const struct cfi_row *row;
	enum site_kind kind;
	bool interrupted;
};

struct unwinder {
	struct process_table *table;
	const struct unwind_arch *arch;
	bool join_cut_stacks;
	struct site sites[SITE_CACHE_SIZE];
	struct frame_mark marks[UNWIND_FRAME_LIMIT];
	struct unwind_history history;
};

struct tacho_error *unwinder_create(struct process_table *table,
				    const struct unwinder_options *options,
				    struct unwinder **unwinder)
{
	struct utsname here = {0};

	TRY_ALLOC(*unwinder = calloc(1, sizeof(**unwinder)));
	uname(&here);
	(*unwinder)->table = table;
	(*unwinder)->arch =
		unwind_arch_for(elf_machine_of(options->arch ? options->arch : here.machine));
	(*unwinder)->join_cut_stacks = options->join_cut_stacks;
	return NULL;
}

void unwinder_destroy(struct unwinder *unwinder)
{
	if (unwinder)
		history_free(&unwinder->history);
	free(unwinder);
}

static bool code_starts_with(const struct object_code *code, const char *bytes, size_t size)
{
	return code->size >= size && memcmp(code->bytes, bytes, size) == 0;
}

/* Code that was interrupted may be about to make its frame, or have just given it up. */
static enum site_kind classify_instruction(const struct object_code *code)
{
	static const struct {
		uint16_t machine;
		const char *bytes;
		enum site_kind kind;
	} instructions[] = {
		{EM_X86_64, "\xf3\x0f\x1e\xfa", SITE_NO_FRAME},    /* endbr64 */
		{EM_X86_64, "\x55\x48\x89\xe5", SITE_NO_FRAME},    /* push %rbp; mov %rsp, %rbp */
		{EM_X86_64, "\x48\x89\xe5", SITE_FRAME_HALF_MADE}, /* mov %rsp, %rbp */
		{EM_X86_64, "\xc3", SITE_NO_FRAME},                /* ret */
		{EM_AARCH64, "\xfd\x7b\xbf\xa9", SITE_NO_FRAME},   /* stp x29, x30, [sp, #-16]! */
		{EM_AARCH64, "\xc0\x03\x5f\xd6", SITE_NO_FRAME},   /* ret */
	};

	for (size_t i = 0; i < ARRAY_SIZE(instructions); i++)
		if (code->machine == instructions[i].machine &&
		    code_starts_with(code, instructions[i].bytes, strlen(instructions[i].bytes)))
			return instructions[i].kind;
	return SITE_FRAME_POINTER;
}

static enum site_kind classify_without_table(const struct object *object,
					     const struct object_code *code, bool interrupted)
{
	enum code_role role = code->size ? object_code_role(object, code) : CODE_ORDINARY;

	if (role == CODE_ENTRY_POINT)
		return SITE_OUTERMOST;
	if (!interrupted)
		return SITE_FRAME_POINTER;
	return role == CODE_PLT ? SITE_NO_FRAME : classify_instruction(code);
}

static struct tacho_error *examine_site(struct unwinder *unwinder, struct address_space *space,
					struct site *site)
{
	const struct unwind_arch *arch = unwinder->arch;
	/* A call may be the last instruction of its function. */
	uint64_t address = site->pc - !site->interrupted;
	const struct mapping *mapping = address_space_find(space, address);
	struct object_code code;
	struct object *object;

	if (!mapping || !mapping->executable) {
		site->kind = site->interrupted ? SITE_FRAME_POINTER : SITE_NOT_CODE;
		return NULL;
	}
	TRY(image_object(unwinder->table, mapping->image, &object));
	TRY(object_cfi_row(object, arch->machine, address + mapping->to_position, &site->row));
	/* arm64's table for a signal return, where there is one, restores only two registers. */
	if (site->row && !(site->row->is_signal_frame && arch->machine == EM_AARCH64)) {
		site->kind = site->row->is_outermost ? SITE_OUTERMOST : SITE_TABLE;
		return NULL;
	}
	TRY(object_code(object, site->pc + mapping->to_position, &code));
	site->kind = code_starts_with(&code, arch->sigreturn, arch->sigreturn_size)
			     ? SITE_SIGNAL_RETURN
			     : classify_without_table(object, &code, site->interrupted);
	return NULL;
}

static struct tacho_error *find_site(struct unwinder *unwinder, struct address_space *space,
				     uint64_t version, const struct unwind_frame *frame,
				     const struct site **result)
{
	uint64_t pc = frame->registers[UNWIND_PC];
	struct site *site = &unwinder->sites[hash_mix(version, pc) % SITE_CACHE_SIZE];

	if (site->pc != pc || site->space_version != version ||
	    site->interrupted != frame->interrupted) {
		struct site found = {version, pc, .interrupted = frame->interrupted};

		TRY(examine_site(unwinder, space, &found));
		*site = found;
	}
	*result = site;
	return NULL;
}

static bool step(const struct unwind_arch *arch, const struct site *site, struct stack_copy *copy,
		 struct unwind_frame *frame)
{
	copy->missed = 0;
	switch (site->kind) {
	case SITE_TABLE:
		/* The expression for an x86-64 PLT reads the PC. */
		if (site->row->frame && arch->machine == EM_X86_64)
			frame_set(frame, X86_64_RETURN_COLUMN, site->pc);
		return step_by_table(arch, site->row, copy, frame);
	case SITE_NO_FRAME:
		return step_without_frame(arch, 0, copy, frame);
	case SITE_FRAME_HALF_MADE:
		return step_without_frame(arch, sizeof(uint64_t), copy, frame);
	case SITE_SIGNAL_RETURN:
		return step_over_signal(arch, copy, frame);
	default:
		return step_by_frame_pointer(arch, copy, frame);
	}
}

static struct frame_mark mark_frame(const struct unwind_arch *arch, const struct site *site,
				    const struct unwind_frame *frame, bool is_leaf)
{
	bool follows_call = !frame->interrupted && site->kind != SITE_SIGNAL_RETURN &&
			    !(site->row && site->row->is_signal_frame);
	uint64_t hash = 0;

	for (uint32_t left = frame->known & arch->callee_saved; left; left &= left - 1)
		hash = hash * 31 + frame->registers[__builtin_ctz(left)];
	return (struct frame_mark){frame->registers[arch->sp],
				   site->pc + (!is_leaf && !follows_call),
				   (uint32_t)hash_mix(0, hash)};
}

static struct tacho_error *walk(struct unwinder *unwinder, struct address_space *space,
				struct stack_copy *copy, struct unwind_frame *frame,
				struct unwound_stack *stack)
{
	uint64_t version = address_space_version(space);
	const struct site *site;

	for (stack->end = UNWIND_CUT; stack->count < UNWIND_FRAME_LIMIT;) {
		TRY(find_site(unwinder, space, version, frame, &site));
		if (site->kind == SITE_NOT_CODE) {
			stack->end = UNWIND_STUCK;
			break;
		}
		unwinder->marks[stack->count] =
			mark_frame(unwinder->arch, site, frame, !stack->count);
		stack->addresses[stack->count] = unwinder->marks[stack->count].address;
		stack->count++;
		if (site->kind != SITE_OUTERMOST && !step(unwinder->arch, site, copy, frame)) {
			stack->end = copy->missed ? UNWIND_CUT : UNWIND_STUCK;
			break;
		}
		/* Some runtimes end a stack with a return address of 0. */
		if (site->kind == SITE_OUTERMOST ||
		    (site->kind == SITE_TABLE && !frame->registers[UNWIND_PC])) {
			stack->end = UNWIND_WHOLE;
			break;
		}
	}
	return NULL;
}

/* False if the sample lacks the PC or the stack pointer. */
static bool load_registers(const struct unwind_arch *arch, const struct sample_registers *sampled,
			   struct unwind_frame *frame)
{
	const uint64_t *value = sampled->values;

	*frame = (struct unwind_frame){.interrupted = true};
	for (size_t i = 0; i < arch->sampled_count; i++) {
		if (!(sampled->mask >> i & 1))
			continue;
		if (arch->sampled[i] >= 0)
			frame_set(frame, (unsigned)arch->sampled[i], *value);
		value++;
	}
	return frame->registers[UNWIND_PC] && frame_knows(frame, arch->sp);
}

/* To where an earlier stack ended, or else to the end of its mapping. 0 if neither is known. */
static uint64_t distance_to_top(const struct thread *thread, const struct thread_history *history,
				const struct stack_copy *copy)
{
	const struct mapping *mapping = address_space_find(thread->space, copy->start);
	uint64_t top = history->outermost_sp;

	if (top <= copy->missed || top - copy->start > STACK_SIZE_LIMIT)
		top = mapping ? mapping->end : 0;
	return top > copy->missed && top - copy->start <= STACK_SIZE_LIMIT
		       ? align_up(top - copy->start, KIB)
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
		   struct unwound_stack *stack)
{
	size_t callers = history_find_callers(&unwinder->history, history,
					      &unwinder->marks[stack->count - 1]);

	if (!callers || stack->count < 2 || stack->count + callers > UNWIND_FRAME_LIMIT)
		return 0;
	for (size_t i = callers; i-- > 0;)
		stack->addresses[stack->count++] = history->frames.items[i].address;
	stack->end = UNWIND_JOINED;
	return callers;
}

/* Most frames lie where the last stack's did, and the walk would wait for each in turn. */
static void prefetch_frames(const struct thread_history *history, const struct stack_copy *copy)
{
	VEC_FOREACH(earlier, &history->frames) {
		uint64_t saved_registers = earlier->sp - CACHE_LINE - copy->start;

		if (saved_registers < copy->size && copy->size - saved_registers >= CACHE_LINE) {
			prefetch(copy->bytes + saved_registers);
			prefetch(copy->bytes + saved_registers + CACHE_LINE - 1);
		}
	}
}

struct tacho_error *unwind_sample(struct unwinder *unwinder, const struct thread *thread,
				  const struct sample *sample, struct unwound_stack *stack)
{
	const struct unwind_arch *arch = unwinder->arch;
	struct unwind_frame frame;

	stack->count = stack->needed_bytes = 0;
	stack->end = UNWIND_NO_STACK;
	if (sample->user_registers.abi == PERF_SAMPLE_REGS_ABI_NONE || !arch ||
	    !load_registers(arch, &sample->user_registers, &frame))
		return NULL;
	if (sample->user_registers.abi != PERF_SAMPLE_REGS_ABI_64) {
		stack->addresses[stack->count++] = frame.registers[UNWIND_PC];
		stack->end = UNWIND_STUCK;
		return NULL;
	}
	struct stack_copy copy = {sample->stack, frame.registers[arch->sp], sample->stack_size};
	struct thread_history *history = history_of(&unwinder->history, thread);

	prefetch_frames(history, &copy);
	TRY(walk(unwinder, thread->space, &copy, &frame, stack));
	size_t walked = stack->count;
	size_t joined = stack->end == UNWIND_CUT && unwinder->join_cut_stacks
				? join(unwinder, history, stack)
				: 0;

	if (stack->end == UNWIND_WHOLE || joined)
		return history_remember(&unwinder->history, history, joined, unwinder->marks,
					walked);
	history->frames.count = 0;
	/* The kernel stops copying at a page that is not in memory, and then no size would do. */
	if (stack->end == UNWIND_CUT && copy.missed && sample->stack_size == sample->stack_room)
		stack->needed_bytes =
			size_that_would_do(sample, distance_to_top(thread, history, &copy));
	return NULL;
}
