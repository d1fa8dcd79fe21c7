#include "view/lock/lock_view.h"

#include "base/text.h"

#include <inttypes.h>

enum lock_field {
	LOCK_TOTAL,
	LOCK_CONTENDED,
	LOCK_LONGEST,
	LOCK_MEAN,
	LOCK_SHORTEST,
	LOCK_ACQUIRED,
	LOCK_FIGURES,
	LOCK_TYPE = LOCK_FIGURES,
	LOCK_CALLER,
	LOCK_TID,
	LOCK_COMM,
	LOCK_PLACE,
	LOCK_SYMBOL,
	LOCK_NAME,
	LOCK_TOP_HOLDER,
	LOCK_HOLDERS,
	LOCK_UNFINISHED,
	LOCK_STACK,
	LOCK_FIELDS
};

static const struct table_column all_columns[] = {
	[LOCK_TOTAL] = {.name = "wait_total", .header = "total wait", .width = 12, .gap = 1},
	[LOCK_CONTENDED] = {.name = "contended", .header = "contended", .width = 9, .gap = 1},
	[LOCK_LONGEST] = {.name = "wait_max", .header = "max wait", .width = 12, .gap = 1},
	[LOCK_MEAN] = {.name = "avg_wait", .header = "avg wait", .width = 12, .gap = 1},
	[LOCK_SHORTEST] = {.name = "wait_min", .header = "min wait", .width = 12, .gap = 1},
	[LOCK_ACQUIRED] = {.header = "acquired", .width = 10, .gap = 1},
	[LOCK_TYPE] = {.name = "type", .header = "type", .width = 12, .gap = 1},
	[LOCK_CALLER] = {.name = "caller", .header = "caller", .width = -1, .gap = 3},
	[LOCK_TID] = {.name = "tid", .header = "pid", .width = 12, .gap = 1},
	[LOCK_COMM] = {.name = "comm", .header = "comm", .width = -1, .gap = 3},
	[LOCK_PLACE] = {.name = "address", .header = "address", .width = 18, .gap = 1},
	[LOCK_SYMBOL] = {.name = "symbol", .header = "symbol", .width = -1, .gap = 3},
	[LOCK_NAME] = {.header = "Name", .width = 20, .fits_cells = true},
	[LOCK_TOP_HOLDER] = {.header = "holder", .width = -1, .gap = 3},
	[LOCK_HOLDERS] = {.name = "holders"},
	[LOCK_UNFINISHED] = {.name = "unfinished"},
	[LOCK_STACK] = {.name = "stack", .header = ""},
};

struct ranked_lock {
	struct ranks ranks;
	struct lock_row *row;
};

struct tacho_error *lock_parse_figures(void *order, const char *text)
{
	return rank_order_parse(text,
				(const char *const[]){"wait_total", "contended", "wait_max",
						      "avg_wait", "wait_min", "acquired", NULL},
				order);
}

/* The kernel's callers have an offset, as in perf. NULL if unknown. */
static const char *frame_text(struct lock_waits *waits, uint32_t index)
{
	if (index == NO_FRAME)
		return NULL;
	const struct frame *frame = &waits->stream->frames.frames.items[index];
	const struct function *function = frame_function(&waits->stream->frames, index);

	if (!function->name)
		return arena_format(&waits->arena, "%s+%#" PRIx64,
				    function->image ? function->image->short_name : UNKNOWN_NAME,
				    frame->position);
	return function->level == 'k'
		       ? arena_format(&waits->arena, "%s+%#x", function->name, frame->symbol_offset)
		       : function->name;
}

static int compare_holders(const void *a, const void *b)
{
	return COMPARE(((const struct lock_holder *)b)->total,
		       ((const struct lock_holder *)a)->total);
}

static struct cell top_holder_cell(struct lock_waits *waits, const struct lock_row *row)
{
	if (!row->holders.count)
		return NO_CELL;
	const struct lock_holder *top = row->holders.items;
	const char *function = frame_text(waits, top->party.caller);

	return TEXT_CELL(arena_format(&waits->arena, "%s in %s (%.0f%%)", top->party.comm,
				      function ? function : UNKNOWN_NAME,
				      percent_of((double)top->total, (double)row->waits.total)));
}

static struct tacho_error *holders_cell(struct lock_waits *waits, const struct lock_row *row,
					struct cell *cell)
{
	static const struct table_column columns[] = {
		{.name = "comm"}, {.name = "function"}, {.name = "count"}, {.name = "wait_total"}};
	struct table *table = TABLE_NEW(&waits->arena, columns);

	VEC_FOREACH(holder, &row->holders)
		TRY(TABLE_ADD(table, TEXT_CELL(holder->party.comm),
			      TEXT_CELL(frame_text(waits, holder->party.caller)),
			      COUNT_CELL(holder->count), COUNT_CELL(holder->total)));
	*cell = TABLE_CELL(table);
	return NULL;
}

static struct tacho_error *stack_cell(struct lock_waits *waits, const struct lock_row *row,
				      struct cell *cell)
{
	static const struct table_column columns[] = {{.header = "", .gap = 24}};
	struct table *table = TABLE_NEW(&waits->arena, columns);
	size_t depth;
	const uint32_t *frames = lock_stack(waits, row->stack, &depth);

	TRY_ALLOC(table);
	table->shape = TABLE_OF_VALUES;
	for (size_t i = 0; i < depth; i++)
		if (!row->is_futex ||
		    frame_function(&waits->stream->frames, frames[i])->level != 'k')
			TRY(TABLE_ADD(table, TEXT_CELL(frame_text(waits, frames[i]))));
	*cell = TABLE_CELL(table);
	return NULL;
}

/* A row has both the readers and the writers of its lock. */
static const char *symbol_text(struct lock_waits *waits, const struct lock_row *row)
{
	bool has_side = text_ends_with(row->type, ":R") || text_ends_with(row->type, ":W");

	return arena_format(&waits->arena, "%s%s(%.*s)", row->name ? row->name : "",
			    row->name ? " " : "", (int)strlen(row->type) - 2 * has_side, row->type);
}

static struct cell label_cell(struct lock_waits *waits, const struct lock_row *row,
			      enum lock_field field)
{
	switch (field) {
	case LOCK_TYPE:
		return TEXT_CELL(row->type);
	case LOCK_CALLER:
		return TEXT_CELL(frame_text(waits, row->party.caller));
	case LOCK_TID:
		return row->party.comm ? INTEGER_CELL(row->party.tid)
				       : (struct cell){.kind = CELL_UNKNOWN};
	case LOCK_COMM:
		return TEXT_CELL(row->party.comm, .shown = row->party.comm ? NULL : "Unknown");
	case LOCK_PLACE:
		return ADDRESS_CELL(
			row->address,
			.shown = arena_format(&waits->arena, "%016" PRIx64, row->address));
	case LOCK_SYMBOL:
		return TEXT_CELL(row->name, .shown = symbol_text(waits, row));
	case LOCK_NAME:
		if (waits->options.grouping != BY_LOCK_ADDRESS)
			return TEXT_CELL(row->party.comm);
		return TEXT_CELL(row->name ? row->name
					   : arena_format(&waits->arena, "%" PRIx64, row->address));
	case LOCK_TOP_HOLDER:
		return top_holder_cell(waits, row);
	default:
		return COUNT_CELL(row->unfinished);
	}
}

static struct tacho_error *add_row(struct lock_waits *waits,
				   const struct lock_view_options *options, const int_vec *fields,
				   const struct ranked_lock *ranked, struct table *table)
{
	char texts[LOCK_FIGURES][TIME_TEXT_SIZE];
	struct cell cells[LOCK_FIELDS], *cell = cells;

	VEC_SORT(&ranked->row->holders, compare_holders);
	VEC_FOREACH(field, fields) {
		if (*field == LOCK_HOLDERS)
			TRY(holders_cell(waits, ranked->row, cell));
		else if (*field == LOCK_STACK)
			TRY(stack_cell(waits, ranked->row, cell));
		else if (*field >= LOCK_FIGURES)
			*cell = label_cell(waits, ranked->row, (enum lock_field) * field);
		else if (*field == LOCK_CONTENDED || *field == LOCK_ACQUIRED ||
			 options->in_nanoseconds)
			*cell = COUNT_CELL(ranked->ranks.of[*field]);
		else
			*cell = time_cell(ranked->ranks.of[*field], IN_ANY_UNIT_BRIEFLY,
					  texts[*field]);
		cell++;
	}
	return table_add(table, cells, fields->count);
}

static struct tacho_error *choose_fields(const struct lock_waits *waits,
					 const struct lock_view_options *options, int_vec *fields)
{
	static const struct rank_order of_contention = {
		.keys = {LOCK_CONTENDED, LOCK_TOTAL, LOCK_LONGEST, LOCK_MEAN}, .count = 4};
	static const struct rank_order of_report = {.keys = {LOCK_ACQUIRED, LOCK_CONTENDED,
							     LOCK_MEAN, LOCK_TOTAL, LOCK_LONGEST,
							     LOCK_SHORTEST},
						    .count = LOCK_FIGURES};
	const struct rank_order *figures = options->for_programs   ? &of_report
					   : options->fields.count ? &options->fields
					   : options->is_report    ? &of_report
								   : &of_contention;
	enum lock_grouping grouping = waits->options.grouping;
	bool has_labels = !options->is_report || options->for_programs, has_holders = false;

	VEC_FOREACH(row, &waits->rows)
		has_holders |= row->holders.count > 0;
	const bool is_wanted[LOCK_FIELDS] = {
		[LOCK_TYPE] = grouping == BY_LOCK_CALLER ||
			      (grouping == BY_LOCK_ADDRESS && options->for_programs),
		[LOCK_CALLER] = grouping == BY_LOCK_CALLER,
		[LOCK_TID] = has_labels && grouping >= BY_WAITING_THREAD,
		[LOCK_COMM] = has_labels && grouping >= BY_WAITING_THREAD,
		[LOCK_PLACE] = has_labels && grouping == BY_LOCK_ADDRESS,
		[LOCK_SYMBOL] = has_labels && grouping == BY_LOCK_ADDRESS,
		[LOCK_TOP_HOLDER] = has_holders,
		[LOCK_HOLDERS] = options->for_programs,
		[LOCK_UNFINISHED] = options->for_programs,
		[LOCK_STACK] = options->with_stacks || options->for_programs};

	if (!has_labels)
		TRY(VEC_PUSH(fields, LOCK_NAME));
	for (size_t i = 0; i < figures->count; i++)
		TRY(VEC_PUSH(fields, figures->keys[i]));
	for (int field = 0; field < LOCK_FIELDS; field++)
		if (is_wanted[field])
			TRY(VEC_PUSH(fields, field));
	return NULL;
}

struct tacho_error *lock_table(struct lock_waits *waits, const struct lock_view_options *options,
			       struct table **table)
{
	AUTO_VEC VEC(struct ranked_lock) rows = {0};
	AUTO_VEC int_vec fields = {0};
	struct table_column *columns = arena_array(&waits->arena, LOCK_FIELDS, sizeof(*columns));

	TRY(choose_fields(waits, options, &fields));
	TRY_ALLOC(columns && (*table = table_new(&waits->arena, columns, fields.count)));
	for (size_t i = 0; i < fields.count; i++) {
		columns[i] = all_columns[fields.items[i]];
		columns[i].fits_cells |= columns[i].width < 0;
	}
	VEC_FOREACH(row, &waits->rows) {
		const struct interval_sum *sum = &row->waits;
		struct ranks ranks = {.of = {[LOCK_TOTAL] = sum->total,
					     [LOCK_CONTENDED] = sum->count,
					     [LOCK_LONGEST] = sum->longest,
					     [LOCK_MEAN] = interval_sum_mean(sum),
					     [LOCK_SHORTEST] = sum->shortest,
					     [LOCK_ACQUIRED] = sum->count - row->unfinished},
				      .place = rows.count};

		TRY(VEC_PUSH(&rows, (struct ranked_lock){.ranks = ranks, .row = row}));
	}
	RANK_ROWS(&rows, options->sort);
	if (options->entries > 0)
		rows.count = MIN(rows.count, (size_t)options->entries);
	VEC_FOREACH(row, &rows)
		TRY(add_row(waits, options, &fields, row, *table));
	return NULL;
}
