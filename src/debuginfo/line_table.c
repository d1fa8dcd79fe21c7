#include "debuginfo/line_table.h"

#include "base/search.h"

#include <dwarf.h>

struct line_machine {
	struct byte_scanner program;
	uint64_t instruction_size, line_base, line_range, first_special;
	struct bytes operand_counts;
	struct line_row row;
	size_t first_row; /* of the current sequence */
};

static const struct line_row initial_row = {.file = 1, .line = 1};

static bool read_header(struct line_machine *machine)
{
	struct byte_scanner *header = &machine->program;
	uint64_t length = scan_fixed(header, 4);
	size_t offset_size = length == UINT32_MAX ? 8 : 4;

	if (offset_size == 8)
		length = scan_fixed(header, 8);
	header->bytes = bytes_part(header->bytes, header->at, length);
	header->at = 0;
	uint64_t version = scan_fixed(header, 2);

	header->at += version >= 5 ? 2 : 0; /* the sizes of an address and a segment */
	uint64_t program = scan_fixed(header, offset_size);

	program += header->at;
	machine->instruction_size = scan_fixed(header, 1);
	header->at += version >= 4 ? 2 : 1; /* operations in an instruction, and default_is_stmt */
	machine->line_base = sign_extend(scan_fixed(header, 1), 8);
	machine->line_range = scan_fixed(header, 1);
	machine->first_special = scan_fixed(header, 1);
	machine->operand_counts = bytes_after(header->bytes, header->at);
	header->at = program;
	return !header->failed && version >= 2 && version <= 5 && machine->line_range;
}

/* Of several rows for one address, only the last covers any code. */
static struct tacho_error *add_row(struct line_table *table, const struct line_machine *machine)
{
	if (table->rows.count > machine->first_row &&
	    table->rows.items[table->rows.count - 1].address == machine->row.address)
		table->rows.count--;
	return VEC_PUSH(&table->rows, machine->row);
}

static struct tacho_error *end_sequence(struct line_table *table, struct line_machine *machine)
{
	struct line_sequence sequence = {.first_row = machine->first_row,
					 .row_count = table->rows.count - machine->first_row};

	if (sequence.row_count) {
		TRY(VEC_PUSH(&table->sequences, sequence));
		TRY(range_index_add(&table->by_address,
				    table->rows.items[sequence.first_row].address,
				    machine->row.address, table->sequences.count - 1));
	}
	machine->first_row = table->rows.count;
	machine->row = initial_row;
	return NULL;
}

static struct tacho_error *run_extended(struct line_table *table, struct line_machine *machine)
{
	struct byte_scanner *program = &machine->program;
	uint64_t size = scan_uleb(program);
	struct byte_scanner operation = {.bytes = bytes_part(program->bytes, program->at, size),
					 .big_endian = program->big_endian};
	uint64_t opcode = scan_fixed(&operation, 1);

	program->at += operation.bytes.size;
	program->failed |= operation.bytes.size != size;
	if (opcode == DW_LNE_set_address)
		machine->row.address = scan_fixed(&operation, MIN(size - 1, sizeof(uint64_t)));
	return opcode == DW_LNE_end_sequence ? end_sequence(table, machine) : NULL;
}

static void advance_as_special(struct line_machine *machine, uint64_t opcode)
{
	machine->row.address +=
		(opcode - machine->first_special) / machine->line_range * machine->instruction_size;
}

static struct tacho_error *run_opcode(struct line_table *table, struct line_machine *machine,
				      uint64_t opcode)
{
	struct byte_scanner *program = &machine->program;
	struct line_row *row = &machine->row;

	if (opcode >= machine->first_special) {
		advance_as_special(machine, opcode);
		row->line += (uint32_t)(machine->line_base +
					(opcode - machine->first_special) % machine->line_range);
		return add_row(table, machine);
	}
	switch (opcode) {
	case 0:
		return run_extended(table, machine);
	case DW_LNS_copy:
		return add_row(table, machine);
	case DW_LNS_advance_pc:
		row->address += scan_uleb(program) * machine->instruction_size;
		break;
	case DW_LNS_advance_line:
		row->line += (uint32_t)scan_leb(program, true);
		break;
	case DW_LNS_set_file:
		row->file = (uint32_t)scan_uleb(program);
		break;
	case DW_LNS_const_add_pc:
		advance_as_special(machine, UINT8_MAX);
		break;
	case DW_LNS_fixed_advance_pc:
		row->address += scan_fixed(program, 2);
		break;
	default:
		for (uint64_t left = number_at(machine->operand_counts, opcode - 1, 1); left;
		     left--)
			scan_uleb(program);
	}
	return NULL;
}

struct tacho_error *line_table_read(struct line_table *table, struct byte_scanner program)
{
	struct line_machine machine = {.program = program, .row = initial_row};
	struct tacho_error *error = NULL;

	if (!read_header(&machine))
		return NULL;
	while (!error && !machine.program.failed && machine.program.at < machine.program.bytes.size)
		error = run_opcode(table, &machine, scan_fixed(&machine.program, 1));
	range_index_finish(&table->by_address);
	return error;
}

/* A sequence's first row may be of an inlined function, but some row is of the function itself. */
static uint64_t distance_from(struct line_row declaration, const struct line_row *rows,
			      size_t count)
{
	uint64_t nearest = UINT64_MAX;

	for (size_t i = 0; i < count; i++)
		if (rows[i].file == declaration.file && rows[i].line >= declaration.line)
			nearest = MIN(nearest, rows[i].line - declaration.line);
	return nearest;
}

const struct line_row *line_table_find(const struct line_table *table, uint64_t address,
				       struct line_row declaration)
{
	const struct line_sequence *best = NULL;

	FOREACH_RANGE_AT(range, &table->by_address, address)
	{
		const struct line_sequence *other = &table->sequences.items[range->value];

		if (!best || distance_from(declaration, table->rows.items + other->first_row,
					   other->row_count) <
				     distance_from(declaration, table->rows.items + best->first_row,
						   best->row_count))
			best = other;
	}
	if (!best)
		return NULL;
	const struct line_row *rows = table->rows.items + best->first_row;
	size_t number = COUNT_UP_TO(rows, best->row_count, address, address);

	return number ? &rows[number - 1] : NULL;
}

void line_table_free(struct line_table *table)
{
	VEC_FREE(&table->rows);
	VEC_FREE(&table->sequences);
	VEC_FREE(&table->by_address);
}
