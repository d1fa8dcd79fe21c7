#include "record/stack_copy.h"

#include "perfdata/format/interpreted.h"
#include "perfdata/write/encode.h"

#define FIELDS_AFTER_STACK                                                          \
	(PERF_SAMPLE_WEIGHT_TYPE | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION | \
	 PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CGROUP | PERF_SAMPLE_DATA_PAGE_SIZE |  \
	 PERF_SAMPLE_CODE_PAGE_SIZE)

/* The kernel never sets it, and no file gets it. */
#define MISC_UNWOUND PERF_RECORD_MISC_EXT_RESERVED

struct unwound_header {
	uint32_t end, cause;
	uint64_t needed_bytes;
};

struct event_attr attr_with_call_chains(struct event_attr attr, uint64_t kept_registers)
{
	attr.sample_type &= ~(uint64_t)PERF_SAMPLE_STACK_USER;
	attr.sample_stack_user = 0;
	attr.exclude_callchain_user = 0;
	attr.sample_max_stack = 2 * UNWIND_FRAME_LIMIT;
	attr.sample_regs_user &= kept_registers;
	if (!attr.sample_regs_user)
		attr.sample_type &= ~(uint64_t)PERF_SAMPLE_REGS_USER;
	return attr;
}

static size_t registers_size(const struct sample_registers *registers)
{
	return sizeof(uint64_t) *
	       (1 + (registers->abi ? (size_t)__builtin_popcountll(registers->mask) : 0));
}

/* Where the parts of a sample with a stack copy start, as offsets. */
struct parts {
	size_t registers, stack, rest;
};

static struct parts find_parts(const struct record *record, const struct sample *sample)
{
	uint64_t fields = record->event->attr.sample_type;
	struct parts parts = {.rest = sample_fields_size(record->header) -
				      sizeof(uint64_t) * (size_t)__builtin_popcountll(
								 fields & FIELDS_AFTER_STACK)};

	if (fields & PERF_SAMPLE_REGS_INTR)
		parts.rest -= registers_size(&sample->interrupt_registers);
	parts.stack = parts.rest - sizeof(uint64_t) -
		      (sample->stack_room ? sample->stack_room + sizeof(uint64_t) : 0);
	parts.registers = parts.stack - registers_size(&sample->user_registers);
	return parts;
}

static void copy_part(struct out *out, const struct record *record, size_t start, size_t end)
{
	out_bytes(out, (const char *)record->header + start, end - start);
}

static void encode_header(struct out *out, const struct record *record, bool is_unwound)
{
	struct perf_event_header header = *record->header;

	header.misc = (header.misc & ~MISC_UNWOUND) | (is_unwound ? MISC_UNWOUND : 0);
	out_bytes(out, &header, sizeof(header));
}

void encode_unwound(struct out *out, const struct record *record, const struct sample *sample,
		    const struct unwound_stack *stack)
{
	struct unwound_header header = {
		.end = stack->end, .cause = stack->cause, .needed_bytes = stack->needed_bytes};
	struct parts parts = find_parts(record, sample);
	size_t rest = record->header->size - (parts.rest - parts.stack) + sizeof(header) +
		      2 * sizeof(uint64_t);
	size_t frames = MIN(stack->count, (RECORD_SIZE_LIMIT - rest) / sizeof(uint64_t));

	encode_header(out, record, true);
	copy_part(out, record, sizeof(*record->header), parts.stack);
	encode_u64(out, sizeof(header) + frames * sizeof(uint64_t));
	out_bytes(out, &header, sizeof(header));
	out_bytes(out, stack->addresses, frames * sizeof(uint64_t));
	encode_u64(out, sizeof(header) + frames * sizeof(uint64_t));
	copy_part(out, record, parts.rest, record->header->size);
}

bool sample_is_unwound(const struct perf_event_header *header)
{
	return header->misc & MISC_UNWOUND;
}

void decode_unwound(const struct sample *sample, struct unwound_stack *stack)
{
	const struct unwound_header *header = sample->stack;

	stack->end = header->end;
	stack->cause = header->cause;
	stack->needed_bytes = header->needed_bytes;
	stack->count =
		(MAX(sample->stack_size, sizeof(*header)) - sizeof(*header)) / sizeof(uint64_t);
	memcpy(stack->addresses, header + 1, stack->count * sizeof(uint64_t));
}

bool encode_without_room(struct out *out, const struct record *record, const struct sample *sample)
{
	size_t room = align_up(sample->stack_size + 1, sizeof(uint64_t));

	if (room >= sample->stack_room)
		return false;
	struct parts parts = find_parts(record, sample);
	copy_part(out, record, 0, parts.stack);
	encode_u64(out, room);
	out_bytes(out, sample->stack, room);
	encode_u64(out, sample->stack_size);
	copy_part(out, record, parts.rest, record->header->size);
	return true;
}

static void encode_registers(struct out *out, const struct sample_registers *registers,
			     uint64_t kept)
{
	encode_u64(out, registers->abi);
	for (kept &= registers->mask; kept; kept &= kept - 1)
		encode_u64(out, sampled_register(registers, kept & -kept));
}

void encode_with_call_chain(struct out *out, const struct record *record,
			    const struct sample *sample, const struct unwound_stack *stack,
			    uint64_t kept_registers)
{
	struct parts parts = find_parts(record, sample);
	size_t chain = (size_t)((const char *)sample->callchain - (const char *)record->header);
	size_t chain_end = chain + sample->callchain_length * sizeof(uint64_t);
	size_t frames = MIN(stack->count, (RECORD_SIZE_LIMIT - record->header->size + parts.rest -
					   parts.stack) / sizeof(uint64_t) -
						  1);

	encode_header(out, record, false);
	copy_part(out, record, sizeof(*record->header), chain - sizeof(uint64_t));
	encode_u64(out, sample->callchain_length + (frames ? frames + 1 : 0));
	copy_part(out, record, chain, chain_end);
	if (frames) {
		encode_u64(out, PERF_CONTEXT_USER);
		out_bytes(out, stack->addresses, frames * sizeof(uint64_t));
	}
	copy_part(out, record, chain_end, parts.registers);
	if (kept_registers)
		encode_registers(out, &sample->user_registers, kept_registers);
	copy_part(out, record, parts.rest, record->header->size);
}
