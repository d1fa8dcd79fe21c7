#include "view/report/hierarchy.h"

#include "base/text.h"
#include "profile/measure.h"
#include "view/report/call_graph_text.h"

enum { SHARE_WIDTH = 8, COUNT_WIDTH = 12, GAP = 2, INDENT = 3 };

struct hierarchy_level {
	struct histogram *histogram; /* by this level's key and those before */
	const struct table_column *columns;
	u32_vec first_child;  /* by a row's id: a place in the next level + 1, or 0 */
	u32_vec next_sibling; /* by a row's place: the same in this level */
};

struct hierarchy {
	const struct report *report;
	struct arena *arena;
	column_vec numbers;
	struct hierarchy_level levels[SORT_KEY_LIMIT];
	struct cell *cells; /* of one row: the numbers, the key and the children */
	struct out text;
};

static void hierarchy_free(struct hierarchy *hierarchy)
{
	for (size_t i = 0; i < SORT_KEY_LIMIT; i++) {
		histogram_destroy(hierarchy->levels[i].histogram);
		VEC_FREE(&hierarchy->levels[i].first_child);
		VEC_FREE(&hierarchy->levels[i].next_sibling);
	}
	VEC_FREE(&hierarchy->numbers);
	out_free(&hierarchy->text);
}

static struct tacho_error *choose_numbers(struct hierarchy *hierarchy,
					  const struct event_view *view)
{
	AUTO_VEC column_vec all = {0};

	TRY(layout_columns(&hierarchy->report->layout, view, &all));
	VEC_FOREACH(column, &all)
		if (column->measure)
			TRY(VEC_PUSH(&hierarchy->numbers, *column));
	TRY_ALLOC(hierarchy->cells = arena_array(hierarchy->arena, hierarchy->numbers.count + 2,
						 sizeof(*hierarchy->cells)));
	return NULL;
}

/* Only the first level has headers. */
static struct tacho_error *make_columns(struct hierarchy *hierarchy, size_t depth)
{
	const struct key_list *keys = &hierarchy->report->histogram.keys;
	size_t count = hierarchy->numbers.count;
	struct table_column *columns = arena_array(hierarchy->arena, count + 2, sizeof(*columns));
	const char *title = "";

	TRY_ALLOC(hierarchy->levels[depth].columns = columns);
	for (size_t i = 0; i < count; i++) {
		const struct column *number = &hierarchy->numbers.items[i];
		const char *header = column_header(hierarchy->levels[0].histogram, number);

		TRY_ALLOC(columns[i].header = arena_string(hierarchy->arena, depth ? "" : header));
		columns[i].width = MAX(number->measure->is_share ? SHARE_WIDTH : COUNT_WIDTH,
				       (int)strlen(header));
		columns[i].gap = GAP;
	}
	for (size_t i = 0; !depth && i < keys->count; i++) {
		const char *header = keys->items[i]->header;

		TRY_ALLOC(title = arena_format(hierarchy->arena, "%s%s%s", title, i ? " / " : "",
					       header + strspn(header, " ")));
	}
	columns[count] = (struct table_column){.header = title, .width = -1, .gap = GAP};
	columns[count + 1].header = "";
	columns[0].gap += INDENT * (int)depth;
	return NULL;
}

/* A row's key starts with its parent's. */
static struct tacho_error *link_rows(struct hierarchy_level *above, struct hierarchy_level *level,
				     size_t depth)
{
	const struct histogram *histogram = level->histogram;

	TRY(VEC_EXTEND_TO(&level->next_sibling, histogram->rows.count + 1));
	TRY(VEC_EXTEND_TO(&level->first_child, histogram->row_keys.keys.count + 1));
	for (uint32_t place = (uint32_t)histogram->rows.count; place; place--) {
		const uint8_t *key = row_key(histogram, &histogram->rows.items[place - 1]).bytes;
		uint32_t parent;

		if (!depth) {
			level->next_sibling.items[place - 1] =
				place < histogram->rows.count ? place + 1 : 0;
		} else if (intern_find(&above->histogram->row_keys, key,
				       (size_t)(skip_numbers(key, depth) - key), &parent)) {
			level->next_sibling.items[place - 1] = above->first_child.items[parent];
			above->first_child.items[parent] = place;
		}
	}
	return NULL;
}

static struct tacho_error *graph_lines(struct hierarchy *hierarchy,
				       const struct histogram *histogram, const struct row *row,
				       struct cell *cell)
{
	static const struct table_column columns[] = {{.header = "", .width = -1}};
	struct table *lines = TABLE_NEW(hierarchy->arena, columns);

	hierarchy->text.length = 0;
	TRY(print_call_graph(&hierarchy->text, histogram, row, &hierarchy->report->graph, NULL));
	TRY(out_flush(&hierarchy->text));
	AUTO_FREE char *text = strdup(out_string(&hierarchy->text));

	TRY_ALLOC(text && lines);
	for (char *cursor = text, *line; (line = text_next_line(&cursor));)
		TRY(TABLE_ADD(lines, TEXT_CELL(line)));
	*cell = lines->row_count ? TABLE_CELL(lines) : NO_CELL;
	return NULL;
}

static struct tacho_error *add_rows(struct hierarchy *hierarchy, size_t depth, uint32_t first,
				    struct cell *result)
{
	const struct hierarchy_level *level = &hierarchy->levels[depth];
	const struct histogram *histogram = level->histogram;
	size_t count = hierarchy->numbers.count;
	struct table *table = table_new(hierarchy->arena, level->columns, count + 2);

	TRY_ALLOC(table);
	*result = TABLE_CELL(table);
	for (uint32_t place = first; place; place = level->next_sibling.items[place - 1]) {
		const struct row *row = &histogram->rows.items[place - 1];
		struct cell children = NO_CELL;

		if (depth + 1 < hierarchy->report->histogram.keys.count)
			TRY(add_rows(hierarchy, depth + 1, level->first_child.items[row->id],
				     &children));
		else if (hierarchy->report->graph.shape != GRAPH_NONE)
			TRY(graph_lines(hierarchy, histogram, row, &children));
		for (size_t i = 0; i < count; i++)
			hierarchy->cells[i] =
				column_cell(histogram, row, &hierarchy->numbers.items[i]);
		hierarchy->text.length = 0;
		sort_key_text(histogram->options.keys.items[depth], histogram->profile,
			      row_value(histogram, row, depth), &hierarchy->text);
		TRY(out_flush(&hierarchy->text));
		hierarchy->cells[count] = TEXT_CELL(out_string(&hierarchy->text));
		hierarchy->cells[count + 1] = children;
		TRY(table_add(table, hierarchy->cells, count + 2));
	}
	return NULL;
}

struct tacho_error *hierarchy_table(const struct report *report, const struct event_view *view,
				    struct arena *arena, const struct table **table)
{
	AUTO(hierarchy_free)
	struct hierarchy hierarchy = {.report = report, .arena = arena, .text = OUT_MEMORY};
	struct report by_first_keys = *report;
	struct cell top;

	if (!report->histogram.keys.count)
		return error_new("--hierarchy needs a key");
	TRY(choose_numbers(&hierarchy, view));
	for (size_t depth = 0; depth < report->histogram.keys.count; depth++) {
		struct hierarchy_level *level = &hierarchy.levels[depth];

		by_first_keys.histogram.keys.count = depth + 1;
		TRY(report_histogram(&by_first_keys, view, &level->histogram));
		TRY(make_columns(&hierarchy, depth));
		TRY(link_rows(level - (depth > 0), level, depth));
	}
	TRY(add_rows(&hierarchy, 0, hierarchy.levels[0].histogram->rows.count > 0, &top));
	*table = top.table;
	return NULL;
}
