/* The numbers in a histogram's columns, and the order of its rows. */
#include "profile/histogram.h"

static uint64_t cell_count(const struct cell *cell, enum column_kind kind)
{
	switch (kind) {
	case COLUMN_SAMPLES:
		return cell->self.samples;
	case COLUMN_WEIGHT:
		return cell->self.weight;
	case COLUMN_CHILDREN:
		return cell->children_period;
	case COLUMN_KERNEL:
		return cell->kernel_period;
	case COLUMN_USER:
		return cell->self.period - cell->kernel_period;
	default:
		return cell->self.period;
	}
}

uint64_t row_count(const struct histogram *histogram, const struct row *row,
		   const struct column *column)
{
	const struct cell *cells = row_cells(histogram, row);
	size_t members = view_is_merged(histogram->view) ? histogram->view->member_count : 1;
	uint64_t sum = 0;

	if (column->member != WHOLE_VIEW)
		return cell_count(&cells[column->member], column->kind);
	for (size_t i = 0; i < members; i++)
		sum += cell_count(&cells[i], column->kind);
	return sum;
}

static double percent(double part, double whole)
{
	return whole > 0 ? 100 * part / whole : 0;
}

double row_share(const struct histogram *histogram, const struct row *row,
		 const struct column *column)
{
	double count = (double)row_count(histogram, row, column);

	if (column->member != WHOLE_VIEW)
		return percent(
			count,
			histogram->view->kind == VIEW_SUMMED
				? histogram->total
				: (double)histogram->member_totals.items[column->member].period);
	if (column->kind == COLUMN_CHILDREN)
		return percent(row->children, histogram->total);
	double self =
		(double)row_count(histogram, row, &(struct column){COLUMN_SELF, NULL, WHOLE_VIEW});
	return percent(self > 0 ? row->self * (count / self) : row->self, histogram->total);
}

double row_prominence(const struct histogram *histogram, const struct row *row)
{
	return percent(row->children, histogram->total);
}

struct ordering {
	const struct histogram *histogram;
	const struct column *columns;
	size_t count;
};

static int compare_key(const struct histogram *histogram, size_t index, const struct row *a,
		       const struct row *b)
{
	const struct sort_key *key = histogram->options.keys.items[index];
	uint64_t first = a->values[index], second = b->values[index];

	return first == second || !key->compare ? COMPARE(first, second)
						: key->compare(histogram->profile, first, second);
}

static int compare_column(const struct histogram *histogram, const struct column *column,
			  const struct row *a, const struct row *b)
{
	if (column->kind == COLUMN_KEY) {
		int index = key_list_find(&histogram->options.keys, column->key);

		return index < 0 ? 0 : compare_key(histogram, (size_t)index, a, b);
	}
	if (column_is_share(column)) {
		double first = row_share(histogram, a, column),
		       second = row_share(histogram, b, column);

		return COMPARE(second, first);
	}
	uint64_t first = row_count(histogram, a, column), second = row_count(histogram, b, column);
	return COMPARE(second, first);
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct ordering *ordering = context;
	const struct histogram *histogram = ordering->histogram;
	const struct row *a = left, *b = right;
	int order = 0;

	for (size_t i = 0; !order && i < ordering->count; i++)
		order = compare_column(histogram, &ordering->columns[i], a, b);
	if (!order)
		order = COMPARE(b->children, a->children);
	/* A caller goes before the function that has all of its time. */
	if (!order && histogram->options.children)
		order = COMPARE(a->distance_from_root, b->distance_from_root);
	for (size_t i = 1;
	     !order && histogram->view->kind == VIEW_GROUP && i < histogram->view->member_count;
	     i++)
		order = compare_column(histogram, &(struct column){COLUMN_CHILDREN, NULL, (int)i},
				       a, b);
	for (size_t i = 0; !order && i < histogram->options.keys.count; i++)
		order = compare_key(histogram, i, a, b);
	return order ? order : COMPARE(a->id, b->id);
}

struct part {
	struct ordering *ordering;
	struct row *rows;
	size_t count;
};

static struct tacho_error *sort_part(void *context)
{
	struct part *part = context;

	if (part->count)
		qsort_r(part->rows, part->count, sizeof(struct row), compare_rows, part->ordering);
	return NULL;
}

/* Sorts a copy of the first half on a second thread, and merges it back. */
static void sort_in_halves(struct part whole, struct row *spare)
{
	AUTO(worker_free) struct worker worker = {0};
	struct part first = {whole.ordering,
			     memcpy(spare, whole.rows, whole.count / 2 * sizeof(*spare)),
			     whole.count / 2};
	struct part second = {whole.ordering, whole.rows + first.count, whole.count - first.count};

	worker_begin(&worker, sort_part, &first);
	tacho_error_free(error_first(sort_part(&second), worker_wait(&worker)));
	for (struct row *next = whole.rows; first.count; next++) {
		struct part *least =
			second.count && compare_rows(second.rows, first.rows, whole.ordering) < 0
				? &second
				: &first;

		*next = *least->rows++;
		least->count--;
	}
}

void histogram_sort(struct histogram *histogram, const struct column *order, size_t count)
{
	enum { WORTH_A_THREAD = 16384 };
	struct ordering ordering = {histogram, order, count};
	struct part whole = {&ordering, histogram->rows.items, histogram->rows.count};
	AUTO_FREE struct row *spare =
		whole.count < WORTH_A_THREAD ? NULL : malloc(whole.count / 2 * sizeof(*spare));

	if (spare)
		sort_in_halves(whole, spare);
	else
		sort_part(&whole);
}
