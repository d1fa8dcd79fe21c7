#include "view/diff/diff_words.h"

#include "base/text.h"

enum { NAMED_FAILURES = 4 };

static void out_signed(struct out *out, double value, int decimals)
{
	out_repeat(out, '+', !signbit(value));
	out_fixed(out, value, 0, decimals);
}

void out_diff_amount(struct out *out, const struct diff_table *table, const struct diff_row *row,
		     double amount)
{
	if (row && table->subject == DIFF_OF_COUNTS)
		out_fixed(out, amount, 0, amount >= 1000 || amount == floor(amount) ? 0 : 2);
	else if (row && diff_judges_shares(table))
		out_percent(out, amount);
	else
		out_weight(out, &(struct weighing){.in_nanoseconds = table->in_nanoseconds},
			   amount);
}

static void out_difference(struct out *out, const struct diff_table *table,
			   const struct diff_row *row, double before, double difference)
{
	if ((!row || table->subject == DIFF_OF_COUNTS) && before > 0) {
		double percent = 100 * difference / before;

		out_signed(out, percent, fabs(percent) < 9.95);
		out_char(out, '%');
	} else {
		out_char(out, difference < 0 ? '-' : '+');
		out_diff_amount(out, table, row, fabs(difference));
	}
}

void out_diff_change(struct out *out, const struct diff_table *table, const struct diff_row *row,
		     struct growth growth)
{
	out_difference(out, table, row, growth.before, growth.change.value);
}

void out_diff_interval(struct out *out, const struct diff_table *table, const struct diff_row *row,
		       struct growth growth)
{
	if (growth_is_unjudged(growth))
		return;
	out_difference(out, table, row, growth.before, MAX(growth.change.low, -growth.before));
	out_text(out, "..");
	out_difference(out, table, row, growth.before, growth.change.high);
}

const char *growth_verdict(struct growth growth)
{
	static const char *const verdicts[] = {"less", "noise", "more"};

	return growth_is_unjudged(growth) ? NULL : verdicts[1 + growth.change.direction];
}

static void out_total(struct out *out, const struct diff_table *table, size_t side)
{
	struct growth growth = diff_growth(table, NULL, side);

	out_text(out, text_equal(table->total_name ?: "", "elapsed") ? "Elapsed" : "Total");
	if (table->side_count > 2)
		out_printf(out, " of file %zu", side);
	out_text(out, ": from ");
	out_diff_amount(out, table, NULL, growth.before);
	out_text(out, " to ");
	out_diff_amount(out, table, NULL, growth.after);
	if (!diff_judges_shares(table)) {
		out_text(out, ", ");
		out_diff_change(out, table, NULL, growth);
	}
	if (!diff_judges_shares(table) && !growth_is_unjudged(growth)) {
		out_text(out, " (");
		out_diff_interval(out, table, NULL, growth);
		out_printf(out, "), %s", growth_verdict(growth));
	}
	out_char(out, '\n');
}

void out_diff_summary(struct out *out, const struct diff_table *table)
{
	for (size_t side = 1; side < table->side_count; side++)
		out_total(out, table, side);
	if (diff_judges_shares(table))
		out_printf(out, "Shares are judged, not costs: %s.%s\n", table->incomparable,
			   table->options.basis ? "" : " --judge cost overrules that.");
	if (diff_covers_runs(table, 1))
		out_printf(
			out,
			"Means of %zu and %zu runs. The 95%% intervals cover what varies between "
			"runs.\n",
			diff_side_runs(table, 0), diff_side_runs(table, 1));
	else
		out_printf(
			out, "%s; for that, name several runs: OLD... vs NEW...\n",
			table->subject == DIFF_OF_SAMPLES
				? "The 95% intervals cover sampling, not what varies between runs"
				: "One run of each cannot tell a change from noise");
}

/* The function, or else the last key; for a count the first, since its last is the unit. */
static const char *row_name(const struct diff_table *table, const struct diff_row *row)
{
	const char *text = row->texts;

	for (size_t i = 0; i + 1 < table->key_count && table->subject != DIFF_OF_COUNTS &&
			   !text_equal(table->keys[i].name, "symbol");
	     i++)
		text += strlen(text) + 1;
	/* A symbol comes after its level, as in "[k] ". */
	return strlen(text) > 4 && text[0] == '[' && text_starts_with(text + 2, "] ") ? text + 4
										      : text;
}

static void judge(struct diff_gate *gate, const struct diff_table *table,
		  const struct diff_row *row, size_t side)
{
	if (!diff_fails(table, row, side, gate->percent) || ++gate->failures > NAMED_FAILURES)
		return;
	out_text(&gate->grown, gate->failures > 1 ? ", " : "");
	if (row && table->subject == DIFF_OF_TIMES)
		out_printf(&gate->grown, "%s%s", row->texts, *row_name(table, row) ? " in " : "");
	out_printf(&gate->grown, "%s ", row ? row_name(table, row) : table->total_name ?: "total");
	out_diff_change(&gate->grown, table, row, diff_growth(table, row, side));
	if (table->side_count > 2)
		out_printf(&gate->grown, " in file %zu", side);
}

void diff_gate_add(struct diff_gate *gate, const struct diff_table *table)
{
	for (size_t side = 1; side < table->side_count; side++) {
		judge(gate, table, NULL, side);
		VEC_FOREACH(row, &table->rows)
			judge(gate, table, row, side);
	}
}

const char *diff_gate_finish(struct diff_gate *gate)
{
	if (gate->failures > NAMED_FAILURES)
		out_printf(&gate->grown, " and %zu more", gate->failures - NAMED_FAILURES);
	if (!gate->failures)
		out_printf(&gate->grown, "nothing grew by more than %g%% beyond noise",
			   gate->percent);
	return out_string(&gate->grown);
}
