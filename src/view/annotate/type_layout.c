#include "view/annotate/type_layout.h"

#include <inttypes.h>

enum { INDENT = 4, LAYOUT_ROW_LIMIT = 1 << 16 };

struct layout_writer {
	const struct type_usage *usage;
	struct table *table;
	struct out text;
	uint64_t line_size, line; /* the cache line of the latest row */
};

struct layout_part {
	uint64_t offset, size;
	int depth;
	bool is_shared; /* other members have these bytes too, so its samples may be theirs */
};

static struct cell hex_cell(const struct layout_writer *writer, uint64_t number)
{
	return COUNT_CELL(number, .shown = arena_format(writer->table->arena, "%#" PRIx64, number));
}

static struct tacho_error *add_border(struct layout_writer *writer, uint64_t offset)
{
	uint64_t line = offset / writer->line_size;

	if (line <= writer->line)
		return NULL;
	writer->line = line;
	return TABLE_ADD(
		writer->table, NO_CELL, NO_CELL, NO_CELL, NO_CELL,
		TEXT_CELL(arena_format(writer->table->arena,
				       "---- cache line %" PRIu64 " (from %#" PRIx64 ") ----", line,
				       line * writer->line_size)));
}

static struct out *start_text(struct layout_writer *writer, int depth)
{
	writer->text.length = 0;
	out_repeat(&writer->text, ' ', (long)depth * INDENT);
	return &writer->text;
}

/* With the text that was started. `reach` is the size in which samples count. */
static struct tacho_error *add_row(struct layout_writer *writer, struct layout_part part,
				   uint64_t reach)
{
	struct type_amount amount = type_usage_within(writer->usage, part.offset, reach);

	TRY(add_border(writer, part.offset));
	if (part.is_shared && amount.samples)
		out_text(&writer->text, "  /* ambiguous */");
	return TABLE_ADD(writer->table,
			 PERCENT_CELL(percent_of(amount.measure, writer->usage->amount.measure)),
			 COUNT_CELL(amount.samples), hex_cell(writer, part.offset),
			 hex_cell(writer, part.size), TEXT_CELL(out_string(&writer->text)));
}

static struct tacho_error *add_padding(struct layout_writer *writer, uint64_t start, uint64_t end,
				       int depth)
{
	if (start >= end)
		return NULL;
	out_text(start_text(writer, depth), "/* padding */");
	return add_row(writer,
		       (struct layout_part){.offset = start, .size = end - start, .depth = depth},
		       end - start);
}

static struct tacho_error *add_members(struct layout_writer *writer, const struct data_type *record,
				       struct layout_part whole);

/* A struct without samples stays closed. */
static struct tacho_error *add_member(struct layout_writer *writer, struct data_member *member,
				      struct layout_part part)
{
	struct out *text = start_text(writer, part.depth);
	uint64_t reach = member->type->is_open && !part.size ? UINT64_MAX : part.size;
	bool opens = member->type->kind == TYPE_RECORD &&
		     type_usage_within(writer->usage, part.offset, reach).samples;
	uint64_t last_line = (part.offset + MAX(part.size, 1) - 1) / writer->line_size;

	type_write_declared(&member->die, text);
	if (member->name)
		out_printf(text, "%s%s",
			   text->length && text->bytes[text->length - 1] == '*' ? "" : " ",
			   member->name);
	if (member->bits)
		out_printf(text, ":%" PRIu32, member->bits);
	out_text(text, opens ? " {" : ";");
	if (!opens && last_line > part.offset / writer->line_size)
		out_printf(text, "  /* to cache line %" PRIu64 " */", last_line);
	TRY(add_row(writer, part, reach));
	return opens ? add_members(writer, member->type, part) : NULL;
}

static struct tacho_error *add_members(struct layout_writer *writer, const struct data_type *record,
				       struct layout_part whole)
{
	uint64_t end = 0;

	for (size_t i = 0; i < record->member_count && writer->table->row_count < LAYOUT_ROW_LIMIT;
	     i++) {
		struct data_member *member = &record->members[i];
		bool overlaps = member->offset < end || (i + 1 < record->member_count &&
							 member_covers(member, member[1].offset));

		TRY(add_padding(writer, whole.offset + end, whole.offset + member->offset,
				whole.depth + 1));
		TRY(add_member(writer, member,
			       (struct layout_part){.offset = whole.offset + member->offset,
						    .size = member->size,
						    .depth = whole.depth + 1,
						    .is_shared = whole.is_shared || overlaps}));
		end = MAX(end, member->offset + member->size);
	}
	if (!record->is_open)
		TRY(add_padding(writer, whole.offset + end, whole.offset + record->size,
				whole.depth + 1));
	out_text(start_text(writer, whole.depth), "};");
	return TABLE_ADD(writer->table, NO_CELL, NO_CELL, NO_CELL, NO_CELL,
			 TEXT_CELL(out_string(&writer->text)));
}

static struct tacho_error *add_type(struct layout_writer *writer)
{
	const struct data_type *type = writer->usage->type;
	struct layout_part whole = {.size = type->size};

	out_printf(start_text(writer, 0), "%s%s", writer->usage->name,
		   type->kind == TYPE_RECORD ? " {" : "");
	TRY(add_row(writer, whole, UINT64_MAX));
	if (type->kind == TYPE_RECORD)
		TRY(add_members(writer, type, whole));
	return out_flush(&writer->text);
}

struct tacho_error *type_layout_table(const struct type_usage *usage, unsigned line_size,
				      struct arena *arena, struct table **table)
{
	static const struct table_column columns[] = {{"percent", "Percent", 8},
						      {"samples", "Samples", 9, 1},
						      {"offset", "Offset", 9, 1},
						      {"size", "Size", 9, 1},
						      {"field", "Field", -1, 2}};

	TRY_ALLOC(*table = TABLE_NEW(arena, columns));
	struct layout_writer writer = {
		.usage = usage, .table = *table, .text = OUT_MEMORY, .line_size = line_size};
	struct tacho_error *error = add_type(&writer);

	out_free(&writer.text);
	return error;
}
