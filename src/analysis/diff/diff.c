#include "analysis/diff/diff.h"

#include "base/text.h"

#include <math.h>

/* A row with less of the total than this fails no build. */
#define WEIGHTY_PERCENT 2

static bool parse_factors(const char *text, struct diff_options *options)
{
	char *end;

	options->old_factor = scan_double(text, &end);
	return end != text && *end == ',' && isfinite(options->old_factor) &&
	       parse_double(end + 1, &options->new_factor);
}

struct tacho_error *diff_method_parse(const char *text, struct diff_options *options)
{
	static const char *const names[] = {
		[DIFF_DELTA_ABS] = "delta-abs", [DIFF_DELTA] = "delta", [DIFF_RATIO] = "ratio"};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (text_equal(text, names[i])) {
			options->method = (enum diff_method)i;
			return NULL;
		}
	}
	if (text_starts_with(text, "wdiff:") && parse_factors(text + strlen("wdiff:"), options)) {
		options->method = DIFF_WEIGHTED;
		return NULL;
	}
	return error_hint(
		error_new("tacho cannot compare by '%s'", text),
		"use delta-abs, delta, ratio, or wdiff with two weights, as in wdiff:1,2");
}

struct tacho_error *diff_table_add(struct diff_table *table, size_t run, struct out *texts,
				   struct amount amount, struct diff_row **row)
{
	size_t runs = diff_run_count(table);
	uint32_t id;

	TRY(out_flush(texts));
	TRY(intern(&table->row_texts, texts->bytes, texts->length, &id));
	texts->length = 0;
	TRY(VEC_EXTEND_TO(&table->amounts, ((size_t)id + 1) * runs));
	TRY(VEC_EXTEND_TO(&table->rows, (size_t)id + 1));
	amount_add(&table->amounts.items[id * runs + run], amount);
	*row = &table->rows.items[id];
	(*row)->id = id;
	(*row)->runs++;
	return NULL;
}

static struct run_amounts runs_of(const struct diff_table *table, const struct diff_row *row,
				  size_t side)
{
	size_t count = diff_side_runs(table, side), first = table->side_ends[side] - count;
	const struct amount *all =
		row ? &table->amounts.items[row->id * diff_run_count(table)] : table->wholes;

	return (struct run_amounts){
		.parts = all + first,
		.wholes = row && diff_judges_shares(table) ? table->wholes + first : NULL,
		.count = count};
}

struct portion diff_portion(const struct diff_table *table, const struct diff_row *row, size_t side)
{
	struct run_amounts parts = runs_of(table, row, side);

	parts.wholes = NULL;
	return (struct portion){.part = mean_amount(parts),
				.whole = mean_amount(runs_of(table, NULL, side))};
}

bool diff_change(const struct diff_table *table, const struct diff_row *row, size_t side,
		 struct change *change)
{
	struct portion older = diff_portion(table, row, 0), newer = diff_portion(table, row, side);
	const struct diff_options *options = &table->options;

	if (options->method == DIFF_RATIO ? !older.part.sum || !newer.part.sum
					  : !older.part.sum && !newer.part.sum)
		return false;
	if (options->method == DIFF_RATIO)
		*change = change_of_ratio(older.part, newer.part, table->deviations);
	else if (options->method == DIFF_WEIGHTED)
		*change = change_of_weighted(older.part, options->old_factor, newer.part,
					     options->new_factor, table->deviations);
	else
		*change = change_of_share(older, newer, table->deviations);
	return true;
}

static size_t freedom(const struct diff_table *table, size_t side)
{
	return diff_side_runs(table, 0) + diff_side_runs(table, side) - 2;
}

/* The total and the rows each get half of the chance of a false alarm. */
static struct margins margins_for(const struct diff_table *table, size_t side, size_t sampled_rows,
				  size_t varying_rows)
{
	double chance = FALSE_ALARM_CHANCE / 2 / (double)(table->side_count - 1);
	bool is_known = table->subject == DIFF_OF_SAMPLES || freedom(table, side);

	return (struct margins){
		.sampling =
			is_known ? normal_deviations(chance / (double)MAX(sampled_rows, 1)) : NAN,
		.runs = student_deviations(chance / (double)MAX(varying_rows, 1),
					   freedom(table, side))};
}

struct growth diff_growth(const struct diff_table *table, const struct diff_row *row, size_t side)
{
	return growth_between(runs_of(table, row, 0), runs_of(table, row, side),
			      row ? table->row_margins[side] : margins_for(table, side, 1, 1));
}

static bool is_weighty(const struct diff_table *table, const struct diff_row *row, size_t side)
{
	return table->subject == DIFF_OF_COUNTS ||
	       portion_percent(diff_portion(table, row, side)) >= WEIGHTY_PERCENT;
}

bool diff_fails(const struct diff_table *table, const struct diff_row *row, size_t side,
		double percent)
{
	struct growth growth = diff_growth(table, row, side);
	double measure = growth.before;

	if (row ? row->never_fails || !is_weighty(table, row, side) : *table->incomparable)
		return false;
	/* With no word on noise, a part must move the whole by that much. */
	if (growth_is_unjudged(growth) && table->subject == DIFF_OF_TIMES)
		measure = diff_portion(table, NULL, 0).whole.sum;
	return (growth.change.direction > 0 || growth_is_unjudged(growth)) &&
	       100 * growth.change.value > percent * measure;
}

static void rank(const struct diff_table *table, struct diff_row *row)
{
	const struct diff_options *options = &table->options;
	struct change change;

	if (table->subject == DIFF_OF_COUNTS) {
		row->baseline = 0; /* they keep the order that 'stat' has */
	} else if (!options->order) {
		row->rank = row->baseline;
	} else if (!options->has_perf_order) {
		struct growth growth = diff_growth(table, row, options->order);

		row->is_noise = !growth.change.direction && !growth_is_unjudged(growth);
		row->rank = fabs(growth.change.value);
	} else if (diff_change(table, row, options->order, &change)) {
		row->rank = options->method == DIFF_DELTA_ABS ? fabs(change.value) : change.value;
	} else {
		row->rank = -INFINITY;
	}
}

static int compare_rows(const void *left, const void *right)
{
	const struct diff_row *a = left, *b = right;

	if (a->is_noise != b->is_noise)
		return COMPARE(a->is_noise, b->is_noise);
	if (a->rank != b->rank)
		return COMPARE(b->rank, a->rank);
	return a->baseline != b->baseline ? COMPARE(b->baseline, a->baseline)
					  : COMPARE(a->id, b->id);
}

static void keep_shown_rows(struct diff_table *table)
{
	size_t kept = 0;

	VEC_FOREACH(row, &table->rows) {
		row->texts = interned_bytes(&table->row_texts, row->id);
		row->baseline = diff_portion(table, row, 0).part.sum;
		if (table->subject == DIFF_OF_COUNTS
			    ? row->runs == diff_run_count(table)
			    : row->baseline || !table->options.baseline_only)
			table->rows.items[kept++] = *row;
	}
	table->rows.count = kept;
}

void diff_table_finish(struct diff_table *table)
{
	keep_shown_rows(table);
	table->deviations = deviations_for_comparisons(table->rows.count * (table->side_count - 1));
	for (size_t side = 1; side < table->side_count; side++) {
		size_t weighty = 0;

		/* Chance rules the light rows. Counting them twice would blind a few runs to all.
		 */
		VEC_FOREACH(row, &table->rows)
			weighty += is_weighty(table, row, side);
		table->row_margins[side] = margins_for(table, side, table->rows.count, weighty);
	}
	VEC_FOREACH(row, &table->rows)
		rank(table, row);
	VEC_SORT(&table->rows, compare_rows);
}

void diff_table_free(struct diff_table *table)
{
	VEC_FREE(&table->rows);
	VEC_FREE(&table->amounts);
	interner_free(&table->row_texts);
}
