/* The numbers in a histogram's columns. */
#include "profile/histogram.h"

static uint64_t kernel_period(const struct histogram *histogram, size_t cell)
{
	return cell < histogram->kernel_periods.count ? histogram->kernel_periods.items[cell] : 0;
}

static uint64_t cell_count(const struct histogram *histogram, const struct row *row, size_t member,
			   enum column_kind kind)
{
	size_t cell = row_cell(histogram, row, member);
	const struct totals *self = &histogram->selves.items[cell];

	switch (kind) {
	case COLUMN_SAMPLES:
		return self->samples;
	case COLUMN_WEIGHT:
		return self->weight;
	case COLUMN_CHILDREN:
		return row_totals(histogram, row, member, true)->period;
	case COLUMN_KERNEL:
		return kernel_period(histogram, cell);
	case COLUMN_USER:
		return self->period - kernel_period(histogram, cell);
	default:
		return self->period;
	}
}

uint64_t row_count(const struct histogram *histogram, const struct row *row,
		   const struct column *column)
{
	size_t members = view_is_merged(histogram->view) ? histogram->view->member_count : 1;
	uint64_t sum = 0;

	if (column->member != WHOLE_VIEW)
		return cell_count(histogram, row, (size_t)column->member, column->kind);
	for (size_t i = 0; i < members; i++)
		sum += cell_count(histogram, row, i, column->kind);
	return sum;
}

double row_measure(const struct histogram *histogram, const struct row *row, bool with_children)
{
	double sum = 0;

	for (size_t i = 0; i < histogram->view->member_count; i++) {
		const struct totals *totals = row_totals(histogram, row, i, with_children);

		sum += histogram->weights.items[i].per_sample * (double)totals->samples +
		       histogram->weights.items[i].per_period * (double)totals->period;
	}
	return sum;
}

static double percent(double part, double whole)
{
	return whole > 0 ? 100 * part / whole : 0;
}

double row_share(const struct histogram *histogram, const struct row *row,
		 const struct column *column)
{
	/* The commonest column needs no look at the row's counts. */
	if (column->member == WHOLE_VIEW &&
	    (column->kind == COLUMN_CHILDREN ||
	     (column->kind == COLUMN_SELF && !histogram->options.children)))
		return percent(row->children, histogram->total);
	double count = (double)row_count(histogram, row, column);

	if (column->member != WHOLE_VIEW)
		return percent(
			count,
			histogram->view->kind == VIEW_SUMMED
				? histogram->total
				: (double)histogram->member_totals.items[column->member].period);
	double self = (double)row_count(
		histogram, row,
		&(struct column){.kind = COLUMN_SELF, .key = NULL, .member = WHOLE_VIEW});
	double measure = row_measure(histogram, row, false);
	return percent(self > 0 ? measure * (count / self) : measure, histogram->total);
}

double row_prominence(const struct histogram *histogram, const struct row *row)
{
	return percent(row->children, histogram->total);
}
