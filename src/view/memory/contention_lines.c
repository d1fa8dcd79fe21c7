/* The contended lines of 'c2c', each with its offsets and their stacks. */
#include "analysis/memory/contention_stacks.h"
#include "base/text.h"
#include "view/memory/contention_view.h"

#include <inttypes.h>

enum { LISTED_VALUES = 4, LISTED_STACKS = 5 };

/* People see the first few. */
static struct tacho_error *list_distinct(struct contention *contention, const struct touch *touches,
					 size_t count, enum touch_trait trait, struct cell *cell)
{
	struct table *list = table_of_values(&contention->texts);
	AUTO_OUT struct out text = OUT_MEMORY;
	AUTO_VEC u64_vec values = {0};

	TRY(touches_distinct(contention, touches, count, trait, &values));
	for (size_t i = 0; i < values.count; i++) {
		TRY(TABLE_ADD(list, COUNT_CELL(values.items[i])));
		if (i <= LISTED_VALUES)
			out_printf(&text, "%s%" PRIu64,
				   !i                  ? ""
				   : i < LISTED_VALUES ? ","
						       : ",+",
				   i < LISTED_VALUES ? values.items[i] : values.count - i);
	}
	*cell = TABLE_CELL(
		list,
		.shown = values.count ? arena_string(&contention->texts, out_string(&text)) : "-");
	return out_flush(&text);
}

static void describe_code(const struct frames *frames, uint32_t frame, struct source_frame source,
			  struct out *text)
{
	const struct function *function = frame_function(frames, frame);

	function_label(function, text);
	if (function->symbol || function->has_extent)
		out_printf(text, "+0x%" PRIx32, frames->frames.items[frame].symbol_offset);
	if (source.file)
		out_printf(text, " %s:%" PRIu32, path_base_name(source.file), source.line);
	out_printf(text, " (%s)", (const char *)interned_bytes(&frames->names, function->dso));
}

static struct tacho_error *list_code(struct contention *contention, const struct offset_row *row,
				     struct cell *cell)
{
	static const struct table_column columns[] = {
		{"address"}, {"symbol"}, {"dso"}, {"file"}, {"line"}};
	struct table *code = TABLE_NEW(&contention->texts, columns);
	struct frames *frames = &contention->stream->frames;
	AUTO(map_free) struct map seen = {0};
	AUTO_OUT struct out text = OUT_MEMORY;
	struct source_frame source = {0};

	for (size_t i = 0; i < row->touch_count; i++) {
		const struct accessor *accessor = row->touches[i].accessor;

		if (map_find(&seen, accessor->frame))
			continue;
		TRY(map_put(&seen, accessor->frame, 0));
		TRY(frame_source(frames, accessor->frame, &source));
		const struct function *function = frame_function(frames, accessor->frame);

		TRY(TABLE_ADD(code, ADDRESS_CELL(accessor->code_address), TEXT_CELL(function->name),
			      TEXT_CELL(interned_bytes(&frames->names, function->dso)),
			      TEXT_CELL(source.file),
			      NUMBER_CELL(source.file ? (double)source.line : NAN)));
	}
	if (row->data)
		out_printf(&text, row->part.type ? "%s (%s) in  " : "%s in  ", row->data,
			   row->part.type);
	else if (row->part.type)
		out_printf(&text, "(%s) in  ", row->part.type);
	if (seen.count > 1)
		out_text(&text, "(several places)");
	else
		describe_code(frames, row->touches->accessor->frame, source, &text);
	*cell = TABLE_CELL(code, .shown = arena_string(&contention->texts, out_string(&text)));
	return out_flush(&text);
}

/* Programs get them all, and people the commonest. */
static struct tacho_error *list_stacks(struct contention *contention, const struct offset_row *row,
				       struct table **all, struct table **commonest)
{
	static const struct table_column columns[] = {{"samples"}, {"symbols"}};
	static const struct table_column shown_columns[] = {{NULL, "", 20, 2}, {NULL, "", -1, 2}};
	AUTO_VEC stack_share_vec stacks = {0};
	AUTO_OUT struct out text = OUT_MEMORY;
	uint64_t left = row->counts.samples;

	*all = TABLE_NEW(&contention->texts, columns);
	*commonest = TABLE_NEW(&contention->texts, shown_columns);
	TRY(offset_row_stacks(contention, row, &stacks));
	for (size_t i = 0; i < stacks.count; left -= stacks.items[i++].samples) {
		const struct stack_share *stack = &stacks.items[i];
		struct table *symbols = table_of_values(&contention->texts);

		text.length = 0;
		for (size_t depth = 0; depth < stack->depth; depth++) {
			const struct function *function =
				frame_function(&contention->stream->frames, stack->frames[depth]);

			TRY(TABLE_ADD(symbols, TEXT_CELL(function->name)));
			out_text(&text, depth ? " <- " : "");
			function_label(function, &text);
		}
		TRY(TABLE_ADD(*all, COUNT_CELL(stack->samples), TABLE_CELL(symbols)));
		if (i <= LISTED_STACKS)
			TRY(TABLE_ADD(
				*commonest,
				PERCENT_CELL(percent_of(
					(double)(i < LISTED_STACKS ? stack->samples : left),
					(double)row->counts.samples)),
				TEXT_CELL(i < LISTED_STACKS ? out_string(&text) : "other stacks")));
	}
	return out_flush(&text);
}

static struct cell rounded_latency(struct timed_count count)
{
	return count.samples && count.latency
		       ? COUNT_CELL((count.latency + count.samples / 2) / count.samples)
		       : TEXT_CELL(NULL);
}

static struct cell offset_cell(struct contention *contention, const struct offset_row *row)
{
	return COUNT_CELL(
		row->touches->offset,
		.shown = arena_format(&contention->texts, "0x%02" PRIx32, row->touches->offset));
}

static struct tacho_error *list_offsets(struct contention *contention,
					const struct contended_line *line, struct table **offsets)
{
	static const struct table_column columns[] = {{"offset", "Offset", 11, 2},
						      {"data"},
						      {"type"},
						      ACCESS_COLUMNS,
						      {NULL, "Share", 7, 2},
						      {NULL, "Loads", 9},
						      {NULL, "Stores", 9},
						      {NULL, "Latency", 7, 2},
						      {NULL, "Other", 7, 2},
						      {"threads", "Threads", -14, 2},
						      {"cpus"},
						      {"nodes", "Nodes", -5, 2},
						      {"code", "Data and code", -1, 2},
						      {"stacks"},
						      {NULL, ""}};

	*offsets = TABLE_NEW(&contention->texts, columns);
	VEC_FOREACH(row, &line->rows) {
		struct timed_count transfers =
			access_counts_transfers(&row->counts, contention->options.transfers);
		struct cell threads, cpus, nodes, code;
		struct table *stacks, *commonest;

		TRY(list_distinct(contention, row->touches, row->touch_count, TRAIT_THREAD,
				  &threads));
		TRY(list_distinct(contention, row->touches, row->touch_count, TRAIT_CPU, &cpus));
		TRY(list_distinct(contention, row->touches, row->touch_count, TRAIT_CPU_NODE,
				  &nodes));
		TRY(list_code(contention, row, &code));
		TRY(list_stacks(contention, row, &stacks, &commonest));
		TRY(TABLE_ADD(*offsets, offset_cell(contention, row), TEXT_CELL(row->data),
			      TEXT_CELL(row->part.type), ACCESS_CELLS(&row->counts),
			      PERCENT_CELL(percent_of((double)transfers.samples,
						      (double)line->transfers)),
			      COUNT_CELL(row->counts.loads), COUNT_CELL(row->counts.stores),
			      rounded_latency(transfers), rounded_latency(row->counts.other_loads),
			      threads, cpus, nodes, code, TABLE_CELL(stacks),
			      TABLE_CELL(commonest)));
	}
	return NULL;
}

/* The function with the most samples among those that write. */
static const char *chief_writer(const struct contention *contention, const struct touch *touches,
				size_t count)
{
	const struct touch *chief = NULL;

	for (const struct touch *touch = touches; touch < touches + count; touch++)
		if (touch_writes(touch) &&
		    (!chief || touch->amount.samples > chief->amount.samples))
			chief = touch;
	return chief ? frame_function(&contention->stream->frames, chief->accessor->frame)->name
		     : NULL;
}

static struct tacho_error *list_fields(struct contention *contention,
				       const struct contended_line *line, struct table **fields)
{
	static const struct table_column columns[] = {
		{"offset", "Offset", 11, 2},
		{"data", "Field", -5, 2, .fits_cells = true},
		{"type", "Of", -4, 2, .fits_cells = true},
		{"writers", "Written by", -10, 2, .fits_cells = true},
		{"readers", "Read by", -7, 2, .fits_cells = true},
		{NULL, "Written in", -1, 2}};
	const struct offset_row *end = line->rows.items + line->rows.count;

	*fields = TABLE_NEW(&contention->texts, columns);
	for (const struct offset_row *row = line->rows.items, *next = row; row < end; row = next) {
		struct cell writers, readers;
		size_t count = 0;

		do
			count += next++->touch_count;
		while (next < end && !next->starts_datum);
		TRY(list_distinct(contention, row->touches, count, TRAIT_WRITER, &writers));
		TRY(list_distinct(contention, row->touches, count, TRAIT_READER, &readers));
		TRY(TABLE_ADD(*fields, offset_cell(contention, row), TEXT_CELL(row->data),
			      TEXT_CELL(row->part.type), writers, readers,
			      TEXT_CELL(chief_writer(contention, row->touches, count))));
	}
	return NULL;
}

static const char *describe_data(struct contention *contention, const struct contended_line *line)
{
	const char *object = line->image ? line->image->short_name : UNKNOWN_NAME;

	return line->symbol ? line->symbol
	       : line->type ? arena_format(&contention->texts, "%s in %s", line->type, object)
			    : object;
}

struct tacho_error *contention_collisions(struct contention *contention, struct table **table)
{
	static const struct table_column columns[] = {{NULL, "Index", 5},
						      {NULL, "Address", 18, 2},
						      {NULL, "Falsely shared data", -1, 2},
						      {NULL, ""}};

	TRY_ALLOC(*table = TABLE_NEW(&contention->texts, columns));
	for (size_t i = 0; i < contention->shown_lines; i++) {
		const struct contended_line *line = &contention->lines.items[i];
		struct table *fields;

		if (line->verdict != FALSE_SHARING)
			continue;
		TRY(list_fields(contention, line, &fields));
		TRY(TABLE_ADD(*table, COUNT_CELL(i), ADDRESS_CELL(line->address),
			      TEXT_CELL(describe_data(contention, line)), TABLE_CELL(fields)));
	}
	return NULL;
}

struct tacho_error *contention_lines(struct contention *contention, struct table **table)
{
	static const struct table_column columns[] = {{NULL, "Index", 5},
						      {"address", "Address", 18, 2},
						      {"symbol"},
						      {"dso"},
						      {"verdict"},
						      {"percent", "Share", 7, 2},
						      ACCESS_COLUMNS,
						      {NULL, "Local", 8},
						      {NULL, "Remote", 8},
						      {NULL, "Loads", 8},
						      {NULL, "Stores", 8},
						      {"data_nodes", "Node", 4, 2},
						      {NULL, "Verdict", -13, 2},
						      {NULL, "Data", -1, 2},
						      {"offsets", ""},
						      {"type"},
						      {"fields"}};

	TRY_ALLOC(*table = TABLE_NEW(&contention->texts, columns));
	for (size_t i = 0; i < contention->shown_lines; i++) {
		const struct contended_line *line = &contention->lines.items[i];
		const char *object = line->image ? line->image->short_name : NULL;
		struct cell verdict = TEXT_CELL(verdict_name(line->verdict)), nodes;
		struct table *offsets, *fields;

		TRY(list_distinct(contention, line->touches, line->touch_count, TRAIT_DATA_NODE,
				  &nodes));
		TRY(list_offsets(contention, line, &offsets));
		TRY(list_fields(contention, line, &fields));
		TRY(TABLE_ADD(
			*table, COUNT_CELL(i), ADDRESS_CELL(line->address), TEXT_CELL(line->symbol),
			TEXT_CELL(object), verdict,
			PERCENT_CELL(
				percent_of((double)line->transfers, (double)contention->transfers)),
			ACCESS_CELLS(&line->counts),
			COUNT_CELL(access_counts_transfers(&line->counts, LOCAL_TRANSFERS).samples),
			COUNT_CELL(
				access_counts_transfers(&line->counts, REMOTE_TRANSFERS).samples),
			COUNT_CELL(line->counts.loads), COUNT_CELL(line->counts.stores), nodes,
			verdict, TEXT_CELL(describe_data(contention, line)), TABLE_CELL(offsets),
			TEXT_CELL(line->type), TABLE_CELL(fields)));
	}
	return NULL;
}

struct tacho_error *contention_remark(struct contention *contention, const char **remark)
{
	uint64_t left = contention->transfers;

	for (size_t i = 0; i < contention->shown_lines; i++)
		left -= contention->lines.items[i].transfers;
	*remark = contention->transfers ? NULL : "No sample took a line from another core's cache.";
	if (left)
		TRY_ALLOC(*remark = arena_format(&contention->texts,
						 "%" PRIu64
						 " contended accesses have no address, or are on "
						 "lines with under 0.05%% each (--show-all).",
						 left));
	return NULL;
}
