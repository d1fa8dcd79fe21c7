/* Sorts a histogram's rows by one criterion after another, each only among the ties so far. */
#include "profile/measure.h"

#include "base/hash.h"
#include "base/parallel.h"

enum { WORTH_THREADS = 16384, PIECE_LIMIT = 64, FETCH_AHEAD = 8 };

enum basis { BY_COLUMN, BY_KEY, BY_MEASURE, BY_DISTANCE, BY_ID };

struct criterion {
	enum basis basis;
	struct column column;
	size_t key; /* its place among the histogram's */
};

struct row_range {
	const struct histogram *histogram;
	const struct criterion *criterion; /* the rows' ranks are by this; the last is BY_ID */
	struct row *rows;
	size_t count;
};

/* The bits of a double that is not negative are in its order. */
static uint64_t descending(double value)
{
	uint64_t bits;

	memcpy(&bits, &value, sizeof(bits));
	return ~bits;
}

static uint64_t rank_of_cell(struct cell cell)
{
	if (cell.kind == CELL_COUNT)
		return ~cell.count;
	if (cell.kind == CELL_TEXT)
		return cell.text ? hash_bytes(cell.text, strlen(cell.text)) / 2 : UINT64_MAX;
	if (cell.kind == CELL_NONE || isnan(cell.number))
		return UINT64_MAX;
	/* Those of a negative one are in the opposite order, and go after the rest. */
	return cell.number < 0 ? ~descending(cell.number)
			       : descending(fabs(cell.number)) & INT64_MAX;
}

static uint64_t rank_of(const struct row_range *range, const struct row *row)
{
	const struct column *column = &range->criterion->column;

	switch (range->criterion->basis) {
	case BY_COLUMN:
		return rank_of_cell(column_cell(range->histogram, row, column));
	case BY_KEY:
		return row_value(range->histogram, row, range->criterion->key);
	case BY_MEASURE:
		return descending(row->children);
	case BY_DISTANCE:
		return row->distance_from_root;
	default:
		return row->id;
	}
}

static void rank_rows(const struct row_range *range)
{
	bool reads_keys = range->criterion->column.key;

	for (size_t i = 0; i < range->count; i++) {
		if (reads_keys && i + 2 * FETCH_AHEAD < range->count)
			row_prefetch_key(range->histogram, &range->rows[i], FETCH_AHEAD);
		range->rows[i].rank = rank_of(range, &range->rows[i]);
	}
}

static void swap_rows(struct row *a, struct row *b)
{
	struct row moved = *a;

	*a = *b;
	*b = moved;
}

/* A median of three that no usual order of the rows defeats. */
static uint64_t choose_pivot(const struct row_range *range)
{
	uint64_t a = range->rows[hash_mix(1, range->count) % range->count].rank;
	uint64_t b = range->rows[range->count / 2].rank, c = range->rows[0].rank;

	return MAX(MIN(a, b), MIN(MAX(a, b), c));
}

/* Returns where the rest begin. With no branch, since the comparison cannot be predicted. */
static struct row *move_lower_first(struct row *rows, struct row *end, uint64_t bound)
{
	struct row *rest = rows;

	for (struct row *next = rows; next < end; next++) {
		bool is_lower = next->rank < bound;

		swap_rows(rest, next);
		rest += is_lower;
	}
	return rest;
}

/* Narrows `ties` and `after` from the whole range to the rows that tie with the pivot. */
static void compare_with_pivot(const struct row_range *range, uint64_t pivot, struct row **ties,
			       struct row **after)
{
	const struct sort_key *key = range->criterion->column.key;

	for (struct row *next = *ties; next < *after;) {
		int order = next->rank == pivot ? 0
						: key->type->compare(range->histogram->profile,
								     next->rank, pivot);

		if (order < 0)
			swap_rows((*ties)++, next++);
		else if (order > 0)
			swap_rows(next, --*after);
		else
			next++;
	}
}

/* Into the rows before a pivot, those that tie with it, and those after. */
static void partition(const struct row_range *range, uint64_t pivot, struct row_range parts[3])
{
	struct row *ties = range->rows, *after = ties + range->count;

	if (range->criterion->basis == BY_KEY && range->criterion->column.key->type->compare) {
		compare_with_pivot(range, pivot, &ties, &after);
	} else {
		ties = move_lower_first(ties, after, pivot);
		if (pivot < UINT64_MAX)
			after = move_lower_first(ties, after, pivot + 1);
	}
	parts[0] = (struct row_range){.histogram = range->histogram,
				      .criterion = range->criterion,
				      .rows = range->rows,
				      .count = (size_t)(ties - range->rows)};
	parts[1] = (struct row_range){.histogram = range->histogram,
				      .criterion = range->criterion + 1,
				      .rows = ties,
				      .count = (size_t)(after - ties)};
	parts[2] = (struct row_range){.histogram = range->histogram,
				      .criterion = range->criterion,
				      .rows = after,
				      .count = range->count - (size_t)(after - range->rows)};
	if (parts[1].count > 1)
		rank_rows(&parts[1]);
}

static size_t largest_of(const struct row_range parts[3])
{
	size_t largest = parts[1].count > parts[0].count;

	return parts[2].count > parts[largest].count ? 2 : largest;
}

static void sort_range(struct row_range range)
{
	struct row_range parts[3];

	while (range.count > 1) {
		partition(&range, choose_pivot(&range), parts);
		size_t largest = largest_of(parts);
		for (size_t i = 0; i < 3; i++)
			if (i != largest && parts[i].count > 1)
				sort_range(parts[i]);
		range = parts[largest];
	}
}

static struct tacho_error *sort_piece(void *pieces, size_t index)
{
	sort_range(((const struct row_range *)pieces)[index]);
	return NULL;
}

static int compare_sizes(const void *a, const void *b)
{
	return COMPARE(((const struct row_range *)b)->count, ((const struct row_range *)a)->count);
}

static struct tacho_error *sort_in_pieces(struct row_range whole)
{
	struct row_range pieces[PIECE_LIMIT] = {whole}, parts[3];
	size_t count = 1;

	while (pieces[0].count > MAX(whole.count / 2, WORTH_THREADS) && count + 2 <= PIECE_LIMIT) {
		partition(&pieces[0], choose_pivot(&pieces[0]), parts);
		pieces[0] = parts[0];
		pieces[count++] = parts[1];
		pieces[count++] = parts[2];
		qsort(pieces, count, sizeof(*pieces), compare_sizes);
	}
	return parallel_for(count, sort_piece, pieces);
}

typedef VEC(struct criterion) criterion_vec;

static struct tacho_error *add_key(const struct histogram *histogram, const struct sort_key *key,
				   criterion_vec *criteria)
{
	int place = key_list_find(&histogram->options.keys, key);

	if (place < 0)
		return NULL;

	return VEC_PUSH(
		criteria,
		(struct criterion){.basis = BY_KEY, .column = {.key = key}, .key = (size_t)place});
}

static struct tacho_error *add_usual_criteria(const struct histogram *histogram,
					      criterion_vec *criteria)
{
	const struct event_view *view = histogram->view;

	TRY(VEC_PUSH(criteria, (struct criterion){.basis = BY_MEASURE}));
	/* A caller goes before the function that has all of its time. */
	if (histogram->options.children)
		TRY(VEC_PUSH(criteria, (struct criterion){.basis = BY_DISTANCE}));
	for (size_t i = 1; view->kind == VIEW_GROUP && i < view->member_count; i++)
		TRY(VEC_PUSH(criteria, (struct criterion){.basis = BY_COLUMN,
							  .column = {.measure = MEASURE(CHILDREN),
								     .member = (int)i}}));
	for (size_t i = 0; i < histogram->options.keys.count; i++)
		TRY(add_key(histogram, histogram->options.keys.items[i], criteria));
	return VEC_PUSH(criteria, (struct criterion){.basis = BY_ID});
}

struct tacho_error *histogram_sort(struct histogram *histogram, const struct column *order,
				   size_t count)
{
	AUTO_VEC criterion_vec criteria = {0};

	for (size_t i = 0; i < count; i++)
		if (order[i].member < (int)histogram->view->member_count)
			TRY(order[i].key
				    ? add_key(histogram, order[i].key, &criteria)
				    : VEC_PUSH(&criteria, (struct criterion){.basis = BY_COLUMN,
									     .column = order[i]}));
	TRY(add_usual_criteria(histogram, &criteria));

	struct row_range whole = {.histogram = histogram,
				  .criterion = criteria.items,
				  .rows = histogram->rows.items,
				  .count = histogram->rows.count};
	rank_rows(&whole);
	return sort_in_pieces(whole);
}
