#include "table/text.h"

#include "base/escape.h"
#include "base/hash.h"
#include "base/parallel.h"
#include "base/text.h"

enum { WIDTH_LIMIT = 4096, ROWS_IN_A_TURN = 4096, TURNS_AT_ONCE = 4, KEPT_TEXTS = 256 };

/* A cell's text, escaped. Formatting the same few again and again is most of a large table's time.
 */
struct kept_text {
	uint64_t id;
	uint8_t length, width; /* a length of 0: unused */
	char bytes[54];
};

/* One thread's way to a table's texts. */
struct cell_reader {
	const struct table *table;
	struct cell_scratch scratch;
	struct out escaped;
	uint64_t *ids; /* of the current row; NULL if no texts are kept */
	struct kept_text *kept;
	bool colours;
};

struct shown_text {
	const char *bytes;
	size_t length;
	long width;
	bool is_blank;      /* and not an empty text */
	const char *colour; /* NULL: none */
};

/* Rows are measured and drawn in turns, each on a thread of its own where the table allows. */
struct text_job {
	const struct table *table;
	const struct text_style *style;
	int_vec widths;
	size_t first_row;
	int *turn_widths;
	struct out lines[TURNS_AT_ONCE];
};

static void text_job_free(struct text_job *job)
{
	VEC_FREE(&job->widths);
	for (size_t i = 0; i < TURNS_AT_ONCE; i++)
		out_free(&job->lines[i]);
}

static struct tacho_error *take_turns(struct text_job *job, size_t rows,
				      struct tacho_error *(*turn)(void *job, size_t index))
{
	size_t count = align_up(rows, ROWS_IN_A_TURN) / ROWS_IN_A_TURN;

	if (job->table->is_thread_safe)
		return parallel_for(count, turn, job);
	for (size_t i = 0; i < count; i++)
		TRY(turn(job, i));
	return NULL;
}

static void cell_reader_free(struct cell_reader *reader)
{
	cell_scratch_free(&reader->scratch);
	out_free(&reader->escaped);
	free(reader->ids);
	free(reader->kept);
}

static struct cell_reader cell_reader_of(const struct table *table)
{
	return (struct cell_reader){.table = table, .scratch = CELL_SCRATCH, .escaped = OUT_MEMORY};
}

static struct tacho_error *enter_row(struct cell_reader *reader, size_t row)
{
	const struct table *table = reader->table;

	if (!table->identify || table->row_count < KEPT_TEXTS)
		return NULL;
	if (!reader->ids)
		TRY_ALLOC((reader->ids = calloc(table->column_count, sizeof(*reader->ids))) &&
			  (reader->kept = calloc(table->column_count * KEPT_TEXTS,
						 sizeof(*reader->kept))));
	table->identify(table, row, reader->ids);
	return NULL;
}

/* As in perf. */
static const char *colour_of(const struct cell *cell)
{
	if (cell->kind != CELL_PERCENT)
		return NULL;
	return fabs(cell->number) >= 5 ? "\033[31m" : fabs(cell->number) > 0.5 ? "\033[32m" : NULL;
}

/* With a limit above 0, the text is cut to so many columns. */
OUT_OF_LINE static struct tacho_error *make_text(struct cell_reader *reader, size_t row,
						 size_t column, int limit, struct shown_text *shown)
{
	struct cell cell;
	size_t width;

	TRY(table_cell(reader->table, row, column, &reader->scratch, &cell));
	const char *text = cell_text(&cell, &reader->scratch);

	if (limit > 0)
		TRY_ALLOC(text = arena_copy(&reader->scratch.arena, text,
					    terminal_text_fit(text, (size_t)limit, &width)));
	*shown = (struct shown_text){.bytes = text,
				     .length = strlen(text),
				     .is_blank = !*text && cell.kind != CELL_TEXT,
				     .colour = colour_of(&cell)};
	shown->width = (long)shown->length;
	if (!is_plain_ascii(text)) {
		shown->width = (long)terminal_text_width(text);
		reader->escaped.length = 0;
		out_terminal_text(&reader->escaped, text, 0);
		shown->bytes = out_string(&reader->escaped);
		shown->length = reader->escaped.length;
	}
	TRY_ALLOC(!reader->escaped.failure && !reader->scratch.text.failure);
	return NULL;
}

static inline struct tacho_error *read_text(struct cell_reader *reader, size_t row, size_t column,
					    int limit, struct shown_text *shown)
{
	if (!reader->ids || !reader->table->columns[column].repeats)
		return make_text(reader, row, column, limit, shown);
	uint64_t id = reader->ids[column];
	struct kept_text *kept = &reader->kept[column * KEPT_TEXTS + hash_mix(0, id) % KEPT_TEXTS];

	if (kept->length && kept->id == id) {
		*shown = (struct shown_text){
			.bytes = kept->bytes, .length = kept->length, .width = kept->width};
		return NULL;
	}
	TRY(make_text(reader, row, column, limit, shown));
	if (shown->length <= sizeof(kept->bytes) && !(shown->colour && reader->colours)) {
		*kept = (struct kept_text){
			.id = id, .length = (uint8_t)shown->length, .width = (uint8_t)shown->width};
		memcpy(kept->bytes, shown->bytes, shown->length);
	}
	return NULL;
}

static struct tacho_error *measure_turn(void *context, size_t turn)
{
	const struct text_job *job = context;
	const struct table *table = job->table;
	AUTO(cell_reader_free) struct cell_reader reader = cell_reader_of(table);
	int *widths = job->turn_widths + turn * table->column_count;
	struct shown_text text;

	for (size_t row = turn * ROWS_IN_A_TURN;
	     row < MIN((turn + 1) * ROWS_IN_A_TURN, table->row_count); row++) {
		TRY(enter_row(&reader, row));
		for (size_t i = 0; i < table->column_count; i++) {
			if (!table->columns[i].fits_cells)
				continue;
			TRY(read_text(&reader, row, i, 0, &text));
			if (text.width > widths[i])
				widths[i] = (int)MIN(text.width, WIDTH_LIMIT);
		}
	}
	return NULL;
}

struct tacho_error *table_measure(const struct table *table, int_vec *widths)
{
	size_t turns = table->row_count / ROWS_IN_A_TURN + 1, count = table->column_count;
	AUTO_FREE int *found = calloc(turns * count + 1, sizeof(*found));

	TRY_ALLOC(found);
	TRY(take_turns(&(struct text_job){.table = table, .turn_widths = found}, table->row_count,
		       measure_turn));
	widths->count = 0;
	for (size_t i = 0; i < count; i++) {
		const struct table_column *column = &table->columns[i];
		int width = column->header ? (int)terminal_text_width(column->header) : 0;

		for (size_t turn = 0; turn < turns; turn++)
			width = MAX(MAX(width, abs(column->width)), found[turn * count + i]);
		TRY(VEC_PUSH(widths, column->width < 0 ? -width : width));
	}
	return NULL;
}

static struct tacho_error *apply_given_widths(const char *text, int_vec *widths)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC string_vec words = {0};
	int width;

	TRY(text_split(&arena, text, ",", &words));
	for (size_t i = 0; i < words.count && i < widths->count; i++) {
		if (!parse_int(words.items[i], &width) || width < 0 || width > WIDTH_LIMIT)
			return error_new("--column-widths: '%s' is not a width from 0 to %d",
					 words.items[i], WIDTH_LIMIT);
		if (width)
			widths->items[i] = widths->items[i] < 0 ? -width : width;
	}
	return NULL;
}

/* Blanks wait in *owed until something follows them, so that no line ends in padding. */
static void put_field(struct out *out, const char *text, int width, long *owed)
{
	long room = abs(width) - (long)terminal_text_width(text);

	out_repeat(out, ' ', *owed + (width > 0 ? MAX(room, 0) : 0));
	out_terminal_text(out, text, 0);
	*owed = width < 0 ? MAX(room, 0) : 0;
}

static void print_header(struct out *out, const struct table *table, const int *widths, long owed,
			 bool as_dots)
{
	for (size_t i = 0, next; i < table->column_count; i = next) {
		const struct table_column *column = &table->columns[i];
		int width = widths[i];

		for (next = i + 1;
		     next < table->column_count && table->columns[next].shares_header;)
			width += widths[next++];
		if (!column->header)
			continue;
		owed += column->gap;
		if (as_dots) {
			put_field(out, "", 0, &owed);
			out_repeat(out, '.', abs(width));
		} else if (*column->header) {
			put_field(out, column->header, width, &owed);
		} else {
			owed += abs(width);
		}
	}
	out_char(out, '\n');
}

void table_print_groups(struct out *out, const struct table *table, const int *widths)
{
	bool has_groups = false;
	int span = 0;

	for (size_t i = 0; i < table->column_count; i++) {
		const char *group = table->columns[i].group;

		span += table->columns[i].gap + abs(widths[i]);
		if (!group || (i + 1 < table->column_count && table->columns[i + 1].group == group))
			continue;
		out_terminal_text(out, group, span);
		span = 0;
		has_groups = true;
	}
	out_repeat(out, '\n', has_groups);
}

static struct tacho_error *print_row(struct out *out, struct cell_reader *reader, const int *widths,
				     size_t row, bool cuts)
{
	const struct table *table = reader->table;
	struct shown_text text;
	long owed = 0;

	reader->colours = out->colours;
	TRY(enter_row(reader, row));
	for (size_t i = 0; i < table->column_count; i++) {
		if (!table->columns[i].header)
			continue;

		TRY(read_text(reader, row, i, cuts ? -widths[i] : 0, &text));
		long room = MAX(abs(widths[i]) - text.width, 0);

		owed += table->columns[i].gap + (widths[i] > 0 || text.is_blank ? room : 0);
		if (text.is_blank)
			continue;
		out_repeat(out, ' ', owed);
		if (out->colours && text.colour)
			out_printf(out, "%s%.*s\033[m", text.colour, (int)text.length, text.bytes);
		else
			out_bytes(out, text.bytes, text.length);
		owed = widths[i] > 0 ? 0 : room;
	}
	out_char(out, '\n');
	return NULL;
}

struct tacho_error *table_print_row(struct out *out, const struct table *table, const int *widths,
				    size_t row)
{
	AUTO(cell_reader_free) struct cell_reader reader = cell_reader_of(table);

	if (row != HEADER_ROW)
		return print_row(out, &reader, widths, row, false);
	print_header(out, table, widths, 0, false);
	return NULL;
}

static struct tacho_error *print_turn(void *context, size_t turn)
{
	struct text_job *job = context;
	AUTO(cell_reader_free) struct cell_reader reader = cell_reader_of(job->table);
	const struct table *table = job->table;
	const struct text_style *style = job->style;
	/* A copy, since the turns' buffers share cache lines. */
	struct out lines = job->lines[turn];
	struct tacho_error *error = NULL;
	size_t first = job->first_row + turn * ROWS_IN_A_TURN;

	for (size_t row = first; !error && row < MIN(first + ROWS_IN_A_TURN, table->row_count);
	     row++) {
		out_repeat(&lines, '\n', style->spaces_rows);
		out_text(&lines, style->lead ? style->lead : "");
		error = print_row(&lines, &reader, job->widths.items, row, style->widths);
		if (!error && table_children(table, row))
			error = table_print(&lines, table_children(table, row),
					    &(struct text_style){.lead = style->lead});
		if (!error && style->after_row)
			error = style->after_row(table, row, &lines);
	}
	job->lines[turn] = lines;
	return error;
}

static void print_heading(struct out *out, const struct text_job *job)
{
	const struct text_style *style = job->style;
	const struct table *table = job->table;

	out_repeat(out, '\n', style->spaces_rows);
	table_print_groups(out, table, job->widths.items);
	for (int dots = 0; dots <= style->header_is_comment; dots++) {
		out_text(out, style->header_is_comment ? "#" : style->lead ? style->lead : "");
		print_header(out, table, job->widths.items, -(long)style->header_is_comment, dots);
	}
	out_text(out, style->header_is_comment ? "#\n" : "");
}

struct tacho_error *table_print(struct out *out, const struct table *table,
				const struct text_style *style)
{
	AUTO(text_job_free) struct text_job job = {.table = table, .style = style};

	if (style->separator)
		return table_print_csv(out, table, style);
	TRY(table_measure(table, &job.widths));
	if (!job.widths.items)
		return NULL;
	if (style->widths)
		TRY(apply_given_widths(style->widths, &job.widths));
	if (!style->hides_header && table_has_headers(table))
		print_heading(out, &job);
	for (size_t i = 0; i < TURNS_AT_ONCE; i++)
		job.lines[i] = (struct out){.fd = -1, .colours = out->colours};
	while (job.first_row < table->row_count && !out->failure) {
		size_t rows = MIN(table->row_count - job.first_row, TURNS_AT_ONCE * ROWS_IN_A_TURN);

		TRY(take_turns(&job, rows, print_turn));
		for (struct out *lines = job.lines; lines < job.lines + TURNS_AT_ONCE; lines++) {
			TRY(out_flush(lines));
			if (lines->length)
				out_bytes(out, lines->bytes, lines->length);
			lines->length = 0;
		}
		job.first_row += rows;
	}
	return NULL;
}
