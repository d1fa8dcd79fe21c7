#include "analysis/diff/diff.h"

#include "base/text.h"

#include <math.h>

struct tacho_error *diff_counts_add(struct diff_counts *counts,
				    const struct resolved_sample *resolved)
{
	struct profile *profile = counts->profile;
	const struct sample *sample = resolved->sample;
	bool shown = resolved_is_shown(profile->stream, resolved);
	uint64_t values[1 + SORT_KEY_LIMIT];
	uint32_t group;

	TRY(VEC_EXTEND_TO(&counts->by_event, sample->event->index + 1));
	if (shown || !counts->relative)
		period_tally_add(&counts->by_event.items[sample->event->index], sample->period);
	if (!shown)
		return NULL;
	values[0] = sample->event->index;
	for (size_t i = 0; i < counts->keys.count; i++) {
		const struct sort_key *key = counts->keys.items[i];

		TRY(key->of_frame
			    ? key->of_frame(profile, resolved->leaf, &values[1 + i])
			    : key->of_sample(profile,
					     &(struct key_input){.key = key, .resolved = resolved},
					     &values[1 + i]));
	}
	TRY(intern(&counts->groups, values, (1 + counts->keys.count) * sizeof(*values), &group));
	TRY(VEC_EXTEND_TO(&counts->by_group, (size_t)group + 1));
	period_tally_add(&counts->by_group.items[group], sample->period);
	return NULL;
}

void diff_counts_free(struct diff_counts *counts)
{
	interner_free(&counts->groups);
	VEC_FREE(&counts->by_group);
	VEC_FREE(&counts->by_event);
}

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

static struct tacho_error *find_row(struct diff_table *table, const struct diff_counts *counts,
				    const uint64_t *values, uint32_t *id)
{
	AUTO_OUT struct out texts = OUT_MEMORY;

	for (size_t i = 0; i < counts->keys.count; i++) {
		sort_key_text(counts->keys.items[i], counts->profile, values[i], &texts);
		out_char(&texts, '\0');
	}
	TRY(out_flush(&texts));
	TRY(intern(&table->row_texts, texts.bytes, texts.length, id));
	return VEC_EXTEND_TO(&table->amounts, ((size_t)*id + 1) * table->files.count);
}

static struct tacho_error *add_file(struct diff_table *table, size_t index)
{
	struct diff_file *file = &table->files.items[index];
	const struct diff_counts *counts = file->counts;

	for (size_t event = 0; event < counts->by_event.count; event++)
		amount_add(&file->whole,
			   weigh_tally(file->weighing, event, &counts->by_event.items[event]));
	for (uint32_t group = 0; group < counts->by_group.count; group++) {
		const uint64_t *values = interned_bytes(&counts->groups, group);
		uint32_t id;

		if (!weighing_counts(file->weighing, values[0]))
			continue;
		TRY(find_row(table, counts, values + 1, &id));
		amount_add(&table->amounts.items[id * table->files.count + index],
			   weigh_tally(file->weighing, values[0], &counts->by_group.items[group]));
	}
	return NULL;
}

struct portion diff_portion(const struct diff_table *table, const struct diff_row *row, size_t file)
{
	return (struct portion){.part = table->amounts.items[row->id * table->files.count + file],
				.whole = table->files.items[file].whole};
}

bool diff_change(const struct diff_table *table, const struct diff_row *row, size_t file,
		 struct change *change)
{
	struct portion older = diff_portion(table, row, 0), newer = diff_portion(table, row, file);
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

static double rank_of(const struct diff_table *table, const struct diff_row *row)
{
	struct change change;

	if (!table->options.order)
		return row->baseline;
	if (!diff_change(table, row, table->options.order, &change))
		return -INFINITY;
	return table->options.method == DIFF_DELTA_ABS ? fabs(change.value) : change.value;
}

static int compare_rows(const void *left, const void *right)
{
	const struct diff_row *a = left, *b = right;

	if (a->rank != b->rank)
		return COMPARE(b->rank, a->rank);
	return a->baseline != b->baseline ? COMPARE(b->baseline, a->baseline)
					  : COMPARE(a->id, b->id);
}

struct tacho_error *diff_table_build(struct diff_table *table)
{
	for (size_t i = 0; i < table->files.count; i++)
		TRY(add_file(table, i));
	for (uint32_t id = 0; id < table->row_texts.keys.count; id++) {
		struct diff_row row = {.id = id, .texts = interned_bytes(&table->row_texts, id)};

		row.baseline = diff_portion(table, &row, 0).part.sum;
		if (row.baseline || !table->options.baseline_only)
			TRY(VEC_PUSH(&table->rows, row));
	}
	table->deviations =
		deviations_for_comparisons(table->rows.count * (table->files.count - 1));
	VEC_FOREACH(row, &table->rows)
		row->rank = rank_of(table, row);
	VEC_SORT(&table->rows, compare_rows);
	return NULL;
}

void diff_table_free(struct diff_table *table)
{
	VEC_FREE(&table->files);
	VEC_FREE(&table->rows);
	VEC_FREE(&table->amounts);
	interner_free(&table->row_texts);
}
