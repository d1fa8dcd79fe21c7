/* Metrics as bars: the top-down tree with its verdict, and histograms. */
#include "view/stat/stat_print.h"

#include <math.h>

#include "base/colour.h"
#include "base/escape.h"
#include "base/text.h"
#include "count/verdict.h"

enum { BAR_WIDTH = 20, INDENT = 2, ALWAYS_SHOWN_LEVELS = 2 };

struct drawing {
	struct stat_printer *printer;
	struct topdown_tree tree;
	int name_width;
	const char *lender; /* of a threshold or range that was used */
	unsigned folded;
};

static const struct metric_column *column_at(const struct drawing *drawing, size_t index)
{
	return &drawing->tree.results->columns.items[index];
}

static const struct metric_value *value_at(const struct drawing *drawing, size_t index)
{
	return results_metric(drawing->tree.results, drawing->tree.bucket, index);
}

static void draw_heading(const struct drawing *drawing, const char *title)
{
	struct stat_printer *printer = drawing->printer;
	const struct metric_column *column = drawing->tree.sample;
	const char *places[] = {
		printer->results->tallies->buckets.items[drawing->tree.bucket].label,
		column->core_name, column->cgroup};

	if (printer->style.intervals && !printer->is_summary)
		out_interval_time(printer->out, printer->time, 6);
	out_char(printer->out, ' ');
	out_terminal_text(printer->out, title, 0);
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		if (!places[i] || !*places[i])
			continue;
		out_text(printer->out, ", on ");
		out_terminal_text(printer->out, places[i], 0);
	}
	out_text(printer->out, ":\n");
}

/* Leaves the line open. */
static void draw_bar(const struct drawing *drawing, size_t index, int depth, bool over)
{
	struct stat_printer *printer = drawing->printer;
	const struct metric_column *column = column_at(drawing, index);
	const struct metric_value *value = value_at(drawing, index);
	bool coloured = printer->style.colour && over;
	struct out *out = printer->out;

	out_repeat(out, ' ', 1 + INDENT * (depth + 1));
	out_terminal_text(out, column->metric->name, INDENT * depth - drawing->name_width);
	if (value->reason) {
		out_text(out, "  no value: ");
		out_terminal_text(out, value->reason, 0);
		return;
	}
	long filled = lround(MAX(MIN(value->value, 100), 0) * BAR_WIDTH / 100);
	out_colour(out, coloured, column->metric->useful ? COLOUR_GOOD : COLOUR_BAD);
	out_char(out, ' ');
	out_padded(out, stat_metric_text(printer, column, value->value), 6);
	out_text(out, metric_is_share(column->metric) ? "%  " : "   ");
	out_repeat(out, '#', filled);
	out_colour(out, coloured, COLOUR_END);
	out_repeat(out, '.', BAR_WIDTH - filled);
	if (column->in_tree && column->metric->of_parent && column->metric->parent) {
		out_text(out, "  of ");
		out_terminal_text(out, column->metric->parent, 0);
	}
	if (value->out_of_range)
		out_text(out, "  (" OUT_OF_RANGE ")");
	if (coverage_percent(value->coverage) < 100) {
		out_text(out, "  (counted ");
		out_percent(out, coverage_percent(value->coverage));
		out_char(out, ')');
	}
}

/* `on_path`: the parent is shown and over its limit. What cannot be judged there is shown too. */
static bool is_shown(const struct drawing *drawing, size_t index, int depth, bool on_path)
{
	return depth < ALWAYS_SHOWN_LEVELS || drawing->printer->style.unfolds ||
	       (on_path && value_at(drawing, index)->threshold != THRESHOLD_WITHIN);
}

/* Makes room for the names that are shown, and counts the rest. */
static void measure_branches(struct drawing *drawing, const struct metric_column *parent, int depth,
			     bool on_path)
{
	for (size_t i = 0; (i = topdown_next_child(&drawing->tree, parent, i)) != NO_COLUMN; i++) {
		bool shown = is_shown(drawing, i, depth, on_path);
		int width = (int)terminal_text_width(column_at(drawing, i)->metric->name) +
			    INDENT * depth;

		drawing->folded += !shown;
		drawing->name_width = MAX(drawing->name_width, shown ? width : 0);
		measure_branches(drawing, column_at(drawing, i), depth + 1,
				 shown && topdown_is_over(&drawing->tree, i));
	}
}

static void draw_branches(struct drawing *drawing, const struct metric_column *parent, int depth,
			  bool on_path)
{
	struct out *out = drawing->printer->out;

	for (size_t i = 0; (i = topdown_next_child(&drawing->tree, parent, i)) != NO_COLUMN; i++) {
		const struct catalog_metric *metric = column_at(drawing, i)->metric;
		const struct usual_range *range = topdown_range(&drawing->tree, i);
		const char *lender = range ? metric->ranges_borrowed_from : metric->borrowed_from;
		bool over = topdown_is_over(&drawing->tree, i);

		if (!is_shown(drawing, i, depth, on_path))
			continue;
		draw_bar(drawing, i, depth, over);
		if (range && !value_at(drawing, i)->reason) {
			out_text(out, over ? "  <== over the usual " : "  usually ");
			out_significant(out, range->low, 3);
			out_char(out, '-');
			out_significant(out, range->high, 3);
			out_char(out, '%');
		} else if (over) {
			out_text(out, "  <== over threshold");
		}
		out_char(out, '\n');
		drawing->lender = lender ? lender : drawing->lender;
		draw_branches(drawing, column_at(drawing, i), depth + 1, over);
	}
}

static void name_share(const struct drawing *drawing, const char *before, size_t index)
{
	const struct metric_column *column = column_at(drawing, index);
	struct out *out = drawing->printer->out;

	out_text(out, before);
	out_terminal_text(out, column->metric->title ? column->metric->title : column->metric->name,
			  0);
	out_text(out, " (");
	if (column->metric->title) {
		out_terminal_text(out, column->metric->name, 0);
		out_text(out, ", ");
	}
	out_printf(out, "%s%s%s)",
		   stat_metric_text(drawing->printer, column, value_at(drawing, index)->value),
		   metric_is_share(column->metric) ? "%" : "",
		   column->metric->of_parent ? " of its parent" : "");
}

static void put_words(struct out *out, const char *words)
{
	out_terminal_text(out, words ? words : "", 0);
}

/* Ends a suggested command with what makes it measure the same. */
static void put_scope(const struct drawing *drawing, bool uses_catalog, bool counts)
{
	const struct stat_style *style = &drawing->printer->style;
	const char *cgroup = drawing->tree.sample->cgroup;
	struct out *out = drawing->printer->out;

	put_words(out, uses_catalog ? style->catalog_scope : NULL);
	put_words(out, counts ? style->counting_scope : NULL);
	if (cgroup && *cgroup) {
		out_text(out, " -G ");
		out_shell_word(out, cgroup);
	}
	put_words(out, style->command_tail);
	out_char(out, '\n');
}

/*
 * One level down, if there is one that was not counted. Otherwise on to the functions, and then
 * what the catalog advises.
 */
static void suggest(const struct drawing *drawing, size_t index)
{
	const struct metric_column *column = index == NO_COLUMN ? NULL : column_at(drawing, index);
	const char *advice = column ? column->metric->next : NULL;
	int level = column && topdown_next_child(&drawing->tree, column, 0) == NO_COLUMN
			    ? column->instance->next_level
			    : 0;
	struct out *out = drawing->printer->out;

	if (level)
		out_printf(out, " Next: tacho stat --topdown --td-level %d", level);
	else
		out_text(out, column ? " Next: tacho profile --topdown" : " Next: tacho profile");
	if (!level && column && column->metric->level > ALWAYS_SHOWN_LEVELS)
		out_printf(out, " --td-level %d", column->metric->level);
	put_scope(drawing, column, level);
	if (level || !advice || text_equal(advice, "profile"))
		return;
	out_text(out, " Also: tacho ");
	put_words(out, advice);
	put_scope(drawing, text_starts_with(advice, "stat "), text_starts_with(advice, "stat "));
}

static void state_verdict(const struct drawing *drawing)
{
	struct verdict verdict = topdown_verdict(&drawing->tree);
	bool colour = drawing->printer->style.colour;
	struct out *out = drawing->printer->out;

	if (drawing->lender) {
		out_text(out, " The vendor publishes no limits; these are borrowed from ");
		out_terminal_text(out, drawing->lender, 0);
		out_text(out, ".\n");
	}
	out_colour(out, colour, COLOUR_BOLD);
	out_text(out, " Bottleneck: ");
	if (verdict.unaccounted > 0) {
		out_text(out, "unknown, since the shares without a value come to ");
		out_fixed(out, verdict.unaccounted, 0, 1);
		name_share(drawing, "%; of the rest, the largest loss is ", verdict.largest_loss);
	} else if (verdict.top != NO_COLUMN) {
		name_share(drawing, "", verdict.top);
		if (verdict.deepest != verdict.top)
			name_share(drawing, ", above all ", verdict.deepest);
	} else if (verdict.largest_loss == NO_COLUMN) {
		out_text(out, "unknown");
	} else {
		name_share(drawing,
			   verdict.judged
				   ? "none over its limit; the largest loss is "
				   : "not judged, for lack of thresholds; the largest loss is ",
			   verdict.largest_loss);
	}
	if ((verdict.incomplete || verdict.doubtful) && !(verdict.unaccounted > 0))
		out_text(out, verdict.incomplete ? "; some shares have no value"
						 : "; doubtful, since a share is " OUT_OF_RANGE);
	out_colour(out, colour, COLOUR_END);
	out_char(out, '\n');
	suggest(drawing, verdict.unaccounted > 0 ? NO_COLUMN : verdict.deepest);
}

static void draw_tree(struct drawing *drawing)
{
	const struct metric_column *sample = drawing->tree.sample;

	draw_heading(
		drawing,
		sample->metric->stalls_only
			? "Stalled cycles, as shares of all cycles (this core has no slot events)"
			: "Top-down, as shares of pipeline slots");
	measure_branches(drawing, NULL, 0, true);
	draw_branches(drawing, NULL, 0, true);
	if (drawing->folded)
		out_printf(drawing->printer->out,
			   " Folded: %u more, off the path that is over threshold; --td-unfold "
			   "shows them.\n",
			   drawing->folded);
	state_verdict(drawing);
}

static bool same_drawing(const struct metric_column *a, const struct metric_column *b)
{
	if (!column_is_drawn(b) || a->in_tree != b->in_tree || !columns_are_neighbours(a, b))
		return false;
	return a->in_tree || text_equal(a->metric->histogram, b->metric->histogram);
}

static void draw_histogram(const struct drawing *drawing)
{
	draw_heading(drawing, drawing->tree.sample->metric->histogram);
	for (size_t i = 0; i < drawing->tree.results->columns.count; i++) {
		const char *title = column_at(drawing, i)->metric->title;

		if (!same_drawing(drawing->tree.sample, column_at(drawing, i)))
			continue;
		draw_bar(drawing, i, 0, false);
		out_text(drawing->printer->out, title ? "  " : "");
		out_terminal_text(drawing->printer->out, title ? title : "", 0);
		out_char(drawing->printer->out, '\n');
	}
}

/* Draws what the column belongs to, if it is the first that does. */
static void draw_from(struct stat_printer *printer, size_t bucket,
		      const struct metric_column *first)
{
	struct drawing drawing = {.printer = printer,
				  .tree = {.results = printer->results,
					   .bucket = bucket,
					   .sample = first,
					   .workload = printer->style.judge_by_range
							       ? &printer->style.workload
							       : NULL}};

	VEC_FOREACH(column, &printer->results->columns) {
		if (!same_drawing(first, column))
			continue;
		if (column < first)
			return;
		if (!first->in_tree)
			drawing.name_width = MAX(drawing.name_width,
						 (int)terminal_text_width(column->metric->name));
	}
	if (first->in_tree)
		draw_tree(&drawing);
	else
		draw_histogram(&drawing);
	out_char(printer->out, '\n');
}

void stat_draw(struct stat_printer *printer)
{
	const struct results *results = printer->results;

	/* Trees come last, so that the verdict ends the output. */
	for (int trees = 0; trees < 2; trees++)
		for (size_t bucket = 0; bucket < results->tallies->buckets.count; bucket++)
			for (size_t i = 0; i < results->columns.count; i++)
				if (column_is_drawn(&results->columns.items[i]) &&
				    results->columns.items[i].in_tree == trees &&
				    results_metric(results, bucket, i)->applies)
					draw_from(printer, bucket, &results->columns.items[i]);
}
