/* The script fields beyond a sample's thread, time and stack. */
#include "view/script/script_printer.h"

#include "arch/arch.h"
#include "base/escape.h"
#include "base/text.h"
#include "perfdata/decode/data_source.h"
#include "profile/memory/memory_keys.h"
#include "symbol/code.h"

#include <inttypes.h>

static struct tacho_error *print_located(struct script_printer *printer, uint64_t address,
					 uint64_t fields)
{
	uint32_t frame;

	TRY(stream_locate(printer->stream, printer->current, address, &frame));
	return print_frame(printer, frame, fields & ~FIELD_BIT(SRCLINE), false, printer->out);
}

static bool is_page_fault(const struct event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_PAGE_FAULTS ||
						    attr->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
						    attr->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

struct tacho_error *print_data_fields(struct script_printer *printer, uint64_t fields)
{
	const struct sample *sample = printer->current->sample;
	struct out *out = printer->out;

	if (fields & FIELD_BIT(TRACE))
		TRY(stream_print_fields(printer->stream, out));
	if (fields & FIELD_BIT(ADDR)) {
		out_hex(out, sample->address, 16);
		if (is_page_fault(&sample->event->attr))
			TRY(print_located(printer, sample->address, fields));
	}
	if (fields & FIELD_BIT(DATA_SRC)) {
		out_hex(out, sample->data_src, 16);
		out_char(out, ' ');
		data_source_describe(sample->data_src, out);
	}
	if (fields & FIELD_BIT(WEIGHT))
		out_u64(out, sample->weight, 16);
	if (fields & FIELD_BIT(INS_LAT))
		out_u64(out, sample->instruction_latency, 16);
	if (fields & FIELD_BIT(RETIRE_LAT))
		out_u64(out, sample->retire_latency, 16);
	if (fields & FIELD_BIT(CGROUP)) {
		const char *path = process_table_cgroup(printer->stream->table, sample->cgroup);

		out_char(out, ' ');
		out_terminal_text(out, path ? path : "unknown", 0);
	}
	return NULL;
}

static void print_registers(struct script_printer *printer,
			    const struct sample_registers *registers)
{
	const uint64_t *value = registers->values;

	if (!value)
		return;
	out_printf(printer->out, " ABI:%" PRIu64 " ", registers->abi);
	for (uint64_t mask = registers->mask; mask; mask &= mask - 1) {
		arch_write_register(arch_named(printer->stream->info->arch),
				    (unsigned)__builtin_ctzll(mask), printer->out);
		out_printf(printer->out, ":0x%" PRIx64 " ", *value++);
	}
}

static void print_branch_flags(struct out *out, const struct branch *branch)
{
	enum { EXTENDED_TYPE = 15 };
	static const char *const types[] = {"",         "COND", "UNCOND",  "IND",    "CALL",
					    "IND_CALL", "RET",  "SYSCALL", "SYSRET", "COND_CALL",
					    "COND_RET", "ERET", "IRQ",     "SERROR", "NO_TX"};
	static const char *const extended[] = {"FAULT_ALGN", "FAULT_DATA", "FAULT_INST", "ARCH_1",
					       "ARCH_2",     "ARCH_3",     "ARCH_4",     "ARCH_5"};
	static const char *const speculation[] = {"-", "SPEC_WRONG_PATH", "NON_SPEC_CORRECT_PATH",
						  "SPEC_CORRECT_PATH"};
	const char *type = branch->type != EXTENDED_TYPE             ? types[branch->type]
			   : branch->new_type < ARRAY_SIZE(extended) ? extended[branch->new_type]
								     : "";

	out_printf(out, "/%c/%c/%c/%u/%s/%s ",
		   branch->mispredicted ? 'M'
		   : branch->predicted  ? 'P'
					: '-',
		   branch->in_transaction ? 'X' : '-', branch->aborted ? 'A' : '-',
		   (unsigned)branch->cycles, type, speculation[branch->speculation]);
}

static struct tacho_error *print_branch_end(struct script_printer *printer, uint64_t address,
					    uint64_t form, uint64_t fields)
{
	const struct frames *frames = &printer->stream->frames;
	uint32_t frame;

	TRY(stream_locate(printer->stream, printer->current, address, &frame));
	printer->scratch.length = 0;
	if (form == FIELD_BIT(BRSTACKSYM)) {
		TRY(print_frame(printer, frame, FIELD_BIT(SYM) | FIELD_BIT(SYMOFF), false,
				&printer->scratch));
	} else {
		out_text(&printer->scratch, " 0x");
		out_hex(&printer->scratch,
			form == FIELD_BIT(BRSTACKOFF) ? frames->frames.items[frame].position
						      : address,
			0);
	}
	TRY(out_flush(&printer->scratch));
	out_text(printer->out, out_string(&printer->scratch) + 1);
	return print_frame(printer, frame, fields & (FIELD_BIT(DSO) | FIELD_BIT(DSOFF)), false,
			   printer->out);
}

static struct tacho_error *print_branches(struct script_printer *printer, uint64_t form,
					  uint64_t fields)
{
	const struct sample *sample = printer->current->sample;

	for (size_t i = 0; i < sample->branch_count; i++) {
		out_char(printer->out, ' ');
		TRY(print_branch_end(printer, sample->branches[i].from, form, fields));
		out_char(printer->out, '/');
		TRY(print_branch_end(printer, sample->branches[i].to, form, fields));
		print_branch_flags(printer->out, &sample->branches[i]);
	}
	return NULL;
}

static struct tacho_error *print_instruction(struct script_printer *printer, uint64_t fields)
{
	enum { LONGEST_INSTRUCTION = 16 };
	const struct sample *sample = printer->current->sample;
	/* Not the leaf's, which may be a line of an interpreted program. */
	const struct mapping *mapping = find_mapping(
		printer->stream->table, printer->current->thread, sample->cpumode, sample->ip);
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC instruction_vec decoded = {0};
	struct object_code code = {0};
	struct object *object = NULL;

	if (mapping)
		TRY(image_object(printer->stream->table, mapping->image, &object));
	if (object)
		TRY(object_code(object, sample->ip + mapping->to_position, &code));
	code.size = MIN(code.size, LONGEST_INSTRUCTION);
	TRY(code.size ? disassemble(&code, false, &arena, &decoded) : NULL);
	if (!decoded.count) {
		printer->without_code++;
		return NULL;
	}
	const struct instruction *first = decoded.items;

	if (fields & FIELD_BIT(INSNLEN))
		out_printf(printer->out, " ilen: %zu", first->size);
	for (size_t i = 0; fields & FIELD_BIT(INSN) && i < first->size; i++)
		out_printf(printer->out, "%s %02x", i ? "" : " insn:", first->bytes[i]);
	if (fields & FIELD_BIT(DISASM))
		out_printf(printer->out, "\t\t%s%s%s", first->mnemonic, *first->operands ? " " : "",
			   first->operands);
	return NULL;
}

static void print_page_size(struct out *out, uint64_t size)
{
	out_char(out, ' ');
	out_page_size(out, size);
}

struct tacho_error *print_trailing_fields(struct script_printer *printer, uint64_t fields)
{
	const struct sample *sample = printer->current->sample;
	uint64_t forms =
		fields & (FIELD_BIT(BRSTACK) | FIELD_BIT(BRSTACKSYM) | FIELD_BIT(BRSTACKOFF));

	if (fields & FIELD_BIT(IREGS))
		print_registers(printer, &sample->interrupt_registers);
	if (fields & FIELD_BIT(UREGS))
		print_registers(printer, &sample->user_registers);
	if (forms)
		TRY(print_branches(printer, forms & -forms, fields));
	if (fields & (FIELD_BIT(INSNLEN) | FIELD_BIT(INSN) | FIELD_BIT(DISASM)))
		TRY(print_instruction(printer, fields));
	if (fields & FIELD_BIT(PHYS_ADDR))
		out_hex(printer->out, sample->physical_address, 16);
	if (fields & FIELD_BIT(DATA_PAGE_SIZE))
		print_page_size(printer->out, sample->data_page_size);
	if (fields & FIELD_BIT(CODE_PAGE_SIZE))
		print_page_size(printer->out, sample->code_page_size);
	return NULL;
}
