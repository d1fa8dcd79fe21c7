#include "runtime/python/lines.h"

/* Pairs of steps: so many bytes on, the line changes by so much. */
static uint32_t line_in_3_9(struct bytes table, uint32_t line, int64_t left)
{
	for (size_t at = 0; at + 1 < table.size && (left -= table.start[at]) >= 0; at += 2)
		line += (uint32_t)(int8_t)table.start[at + 1];
	return line;
}

/*
 * Pairs again, but the bytes are those that have the changed line. Here and later, instructions
 * that belong to no line, such as a loop's jump, get that of the ones before.
 */
static uint32_t line_in_3_10(struct bytes table, uint32_t line, int64_t left)
{
	for (size_t at = 0; at + 1 < table.size; at += 2) {
		int8_t change = (int8_t)table.start[at + 1];

		line += change == INT8_MIN ? 0 : (uint32_t)change;
		if ((left -= table.start[at]) < 0)
			return line;
	}
	return 0;
}

/* Six bits a byte, lowest first, with the sign in the lowest bit of all. */
static uint32_t read_change(struct bytes table, size_t at)
{
	enum { MORE = 64 };
	uint32_t value = 0;

	for (unsigned shift = 0; at < table.size && shift < 32; shift += 6) {
		value |= (uint32_t)(table.start[at] % MORE) << shift;
		if (!(table.start[at++] & MORE))
			break;
	}
	return value & 1 ? -(value >> 1) : value >> 1;
}

/* Only an entry's first byte has the top bit. It holds a form, and how many instructions less one.
 */
static uint32_t line_since_3_11(struct bytes table, uint32_t line, int64_t left)
{
	enum { FIRST_BYTE = 128, SAME_LINE = 10, NO_COLUMNS = 13, LONG_FORM = 14 };

	for (size_t at = 0; at < table.size; at++) {
		unsigned form = table.start[at] >> 3 & 15;

		if (!(table.start[at] & FIRST_BYTE))
			continue;
		if (form == NO_COLUMNS || form == LONG_FORM)
			line += read_change(table, at + 1);
		else if (form > SAME_LINE && form < NO_COLUMNS)
			line += form - SAME_LINE;
		if ((left -= 2L * ((table.start[at] & 7) + 1)) < 0)
			return line;
	}
	return 0;
}

uint32_t python_line_at(struct bytes table, unsigned minor, uint32_t first_line,
			int32_t instruction)
{
	if (instruction < 0)
		return first_line;
	if (minor == 9)
		return line_in_3_9(table, first_line, instruction);
	if (minor == 10)
		return line_in_3_10(table, first_line, instruction);
	return minor ? line_since_3_11(table, first_line, instruction) : 0;
}
