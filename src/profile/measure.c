#include "profile/measure.h"

#include "base/text.h"
#include "profile/efficiency.h"

/* The members' periods and counts, added up where the view adds them. */
static struct totals totals_of(const struct histogram *histogram, const struct row *row, int member,
			       bool with_children, uint64_t *in_kernel)
{
	size_t first = member == WHOLE_VIEW ? 0 : (size_t)member;
	size_t end = member == WHOLE_VIEW && view_is_merged(histogram->view)
			     ? histogram->view->member_count
			     : first + 1;
	struct totals sum = {0};

	for (size_t i = first; i < end; i++) {
		totals_add(&sum, row_totals(histogram, row, i, with_children));
		if (in_kernel && row_cell(histogram, row, i) < histogram->kernel_periods.count)
			*in_kernel += histogram->kernel_periods.items[row_cell(histogram, row, i)];
	}
	return sum;
}

/* Of a part of the period that the row has by itself, or for a member of any period. */
static struct cell share_of(const struct histogram *histogram, const struct row *row, int member,
			    uint64_t part)
{
	if (member != WHOLE_VIEW)
		return PERCENT_CELL(percent_of(
			(double)part,
			histogram->view->kind == VIEW_SUMMED
				? histogram->total
				: (double)histogram->member_totals.items[member].period));
	double self = (double)totals_of(histogram, row, member, false, NULL).period,
	       measure = row_measure(histogram, row, false);

	return PERCENT_CELL(
		percent_of(self > 0 ? measure * ((double)part / self) : measure, histogram->total));
}

static struct cell children_of(const struct histogram *histogram, const struct row *row, int member)
{
	return member == WHOLE_VIEW
		       ? PERCENT_CELL(row_prominence(histogram, row))
		       : share_of(histogram, row, member,
				  totals_of(histogram, row, member, true, NULL).period);
}

static struct cell self_of(const struct histogram *histogram, const struct row *row, int member)
{
	return !histogram->options.children
		       ? children_of(histogram, row, member)
		       : share_of(histogram, row, member,
				  totals_of(histogram, row, member, false, NULL).period);
}

static struct cell kernel_of(const struct histogram *histogram, const struct row *row, int member)
{
	uint64_t in_kernel = 0;

	totals_of(histogram, row, member, false, &in_kernel);
	return share_of(histogram, row, member, in_kernel);
}

static struct cell user_of(const struct histogram *histogram, const struct row *row, int member)
{
	uint64_t in_kernel = 0,
		 period = totals_of(histogram, row, member, false, &in_kernel).period;

	return share_of(histogram, row, member, period - in_kernel);
}

static struct cell latency_share(const struct histogram *histogram, const struct row *row,
				 int member, bool with_children)
{
	uint64_t whole = 0;

	if (!histogram->profile->weighs_wall_time)
		return PERCENT_CELL(NAN);
	for (size_t i = 0; i < histogram->view->member_count; i++)
		if (member == WHOLE_VIEW ? !i || view_is_merged(histogram->view) : (int)i == member)
			whole += histogram->member_totals.items[i].weight;
	return PERCENT_CELL(
		percent_of((double)totals_of(histogram, row, member, with_children, NULL).weight,
			   (double)whole));
}

/* Defines a measure's function as an expression of its arguments. */
#define FORMULA(function, ...)                                                                \
	static struct cell function(const struct histogram *histogram, const struct row *row, \
				    UNUSED int member)                                        \
	{                                                                                     \
		return __VA_ARGS__;                                                           \
	}
#define SUM(field) COUNT_CELL(totals_of(histogram, row, member, false, NULL).field)
#define EFFICIENCY(figure, last) \
	efficiency_##figure(histogram->efficiency, row_key(histogram, row), last)

FORMULA(samples_of, SUM(samples))
FORMULA(period_of, SUM(period))
FORMULA(weight_of, histogram->profile->weighs_wall_time ? NO_CELL : SUM(weight))
FORMULA(latency_of, latency_share(histogram, row, member, false))
FORMULA(children_latency_of, latency_share(histogram, row, member, true))
FORMULA(instructions_of, PERCENT_CELL(EFFICIENCY(instructions, false)))
FORMULA(children_instructions_of, PERCENT_CELL(EFFICIENCY(instructions, true)))
FORMULA(instruction_count_of, NUMBER_CELL(EFFICIENCY(instructions, false) *
					  histogram->efficiency->by_instructions->total / 100))
FORMULA(time_of, PERCENT_CELL(EFFICIENCY(time, member)))
FORMULA(ipc_of, NUMBER_CELL(EFFICIENCY(ipc, member), .decimals = 2))

const struct measure measures[] = {
	[MEASURE_SELF] = {"overhead", "Overhead", self_of, .is_share = true},
	[MEASURE_CHILDREN] = {"overhead_children", "Children", children_of, .is_share = true},
	[MEASURE_SAMPLES] = {"sample", "Samples", samples_of},
	[MEASURE_PERIOD] = {"period", "Period", period_of},
	[MEASURE_WEIGHT] = {"total_weight", "Weight", weight_of},
	[MEASURE_KERNEL] = {"overhead_sys", "sys", kernel_of, .is_share = true},
	[MEASURE_USER] = {"overhead_us", "usr", user_of, .is_share = true},
	[MEASURE_LATENCY] = {"latency", "Latency", latency_of, .is_share = true},
	[MEASURE_CHILDREN_LATENCY] = {"latency_children", "Latency+Children", children_latency_of,
				      .is_share = true},
	[MEASURE_INSTRUCTIONS] = {NULL, "Overhead", instructions_of, .is_share = true},
	[MEASURE_CHILDREN_INSTRUCTIONS] = {NULL, "Children", children_instructions_of,
					   .is_share = true},
	[MEASURE_INSTRUCTION_COUNT] = {NULL, "Period", instruction_count_of},
	[MEASURE_TIME] = {NULL, "Time", time_of, .is_share = true},
	[MEASURE_IPC] = {NULL, "IPC", ipc_of},
};

const struct measure *measure_named(const char *name)
{
	for (const struct measure *measure = measures; measure < measures + MEASURE_COUNT;
	     measure++)
		if (measure->name && text_equal_nocase(name, measure->name))
			return measure;
	return text_equal_nocase(name, "samples") ? MEASURE(SAMPLES) : NULL;
}
