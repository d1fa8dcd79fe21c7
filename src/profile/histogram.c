#include "profile/histogram.h"

struct builder {
	struct histogram *histogram;
	struct bucket bucket;
	uint32_t bucket_index;
	size_t member;
	uint64_t values[SORT_KEY_LIMIT];
	u32_vec last_bucket; /* + 1, by row: under recursion a row must count a bucket once */
};

static bool bucket_in_zoom(const struct histogram *histogram, const struct bucket *bucket)
{
	for (size_t i = 0; i < histogram->options.zoom_count; i++) {
		const struct zoom *zoom = &histogram->options.zooms[i];
		int place = key_list_find(&histogram->profile->keys, zoom->key);

		if (place >= 0 && bucket->values[place] != zoom->value)
			return false;
	}
	return true;
}

static struct tacho_error *frame_is_shown(const struct histogram *histogram, uint32_t frame,
					  bool *shown)
{
	const struct function *function =
		frame_function(&histogram->profile->resolver->frames, frame);

	*shown = !function->hidden && (function->name || !histogram->options.hides_unnamed);
	for (size_t i = 0; *shown && i < histogram->options.zoom_count; i++) {
		const struct zoom *zoom = &histogram->options.zooms[i];
		uint64_t value = zoom->value;

		if (zoom->key->of_frame)
			TRY(zoom->key->of_frame(histogram->profile, frame, &value));
		*shown = value == zoom->value;
	}
	return NULL;
}

/* *row is NULL if the frame is not shown. */
static struct tacho_error *find_row(struct builder *builder, uint32_t frame, size_t position,
				    struct row **row)
{
	struct histogram *histogram = builder->histogram;
	const struct key_list *keys = &histogram->options.keys;
	bool shown;
	uint32_t id;

	*row = NULL;
	TRY(frame_is_shown(histogram, frame, &shown));
	if (!shown)
		return NULL;
	for (size_t i = 0; i < keys->count; i++)
		if (keys->items[i]->of_frame)
			TRY(keys->items[i]->of_frame(histogram->profile, frame,
						     &builder->values[i]));
	TRY(intern(&histogram->row_keys, builder->values, keys->count * sizeof(*builder->values),
		   &id));
	if (id == histogram->rows.count) {
		TRY(VEC_EXTEND_TO(&histogram->cells,
				  ((size_t)id + 1) * histogram->view->member_count));
		TRY(VEC_PUSH(&builder->last_bucket, 0));
		TRY(VEC_PUSH(&histogram->rows,
			     (struct row){.values = interned_bytes(&histogram->row_keys, id),
					  .id = id,
					  .frame = frame,
					  .distance_from_root =
						  (uint32_t)(builder->bucket.depth - position)}));
	}
	*row = &histogram->rows.items[id];
	return NULL;
}

static struct tacho_error *add_frame(struct builder *builder, uint32_t frame, uint32_t position,
				     bool is_self)
{
	struct histogram *histogram = builder->histogram;
	const struct totals *totals = &builder->bucket.totals;
	struct row *row;

	TRY(find_row(builder, frame, position, &row));
	if (!row)
		return NULL;
	ASSUME(builder->last_bucket.items);
	if (builder->last_bucket.items[row->id] == builder->bucket_index + 1) {
		if (histogram->options.keeps_stacks)
			histogram->occurrences.items[row->first_occurrence - 1].outermost =
				position;
		return NULL;
	}
	builder->last_bucket.items[row->id] = builder->bucket_index + 1;

	struct cell *cell = &row_cells(histogram, row)[builder->member];
	cell->children_samples += totals->samples;
	cell->children_period += totals->period;
	if (is_self) {
		bool in_kernel =
			frame_function(&histogram->profile->resolver->frames, frame)->level == 'k';

		totals_add(&cell->self, totals);
		cell->kernel_period += in_kernel ? totals->period : 0;
		totals_add(&histogram->member_totals.items[builder->member], totals);
	}
	if (!histogram->options.keeps_stacks)
		return NULL;
	TRY(VEC_PUSH(&histogram->occurrences,
		     (struct occurrence){builder->bucket_index, row->first_occurrence, position,
					 position, is_self}));
	row->first_occurrence = (uint32_t)histogram->occurrences.count;
	return NULL;
}

static struct tacho_error *add_bucket(struct builder *builder)
{
	struct histogram *histogram = builder->histogram;
	const struct key_list *keys = &histogram->options.keys;
	const struct bucket *bucket = &builder->bucket;

	for (size_t i = 0; i < keys->count; i++) {
		int place = key_list_find(&histogram->profile->keys, keys->items[i]);

		builder->values[i] = place < 0 ? 0 : bucket->values[place];
	}
	TRY(add_frame(builder, bucket->leaf, 0, true));
	for (uint32_t i = 0; histogram->options.children && i < bucket->depth; i++)
		TRY(add_frame(builder, bucket->stack[i], i, false));
	return NULL;
}

static struct tacho_error *add_buckets(struct builder *builder)
{
	const struct histogram *histogram = builder->histogram;

	for (uint32_t i = 0; i < histogram->profile->buckets.totals.count; i++) {
		builder->bucket = profile_bucket(histogram->profile, i);
		int member = view_member_of(histogram->view, builder->bucket.event);

		if (member < 0 || !bucket_in_zoom(histogram, &builder->bucket))
			continue;
		builder->bucket_index = i;
		builder->member = (size_t)member;
		TRY(add_bucket(builder));
	}
	return NULL;
}

static void measure_rows(struct histogram *histogram)
{
	const struct event_view *view = histogram->view;

	for (size_t member = 0; member < view->member_count; member++) {
		struct totals *total = &histogram->member_totals.items[member];
		double per_sample = view_measure(view, histogram->profile, member,
						 &(struct totals){.samples = 1});
		double per_period = view_measure(view, histogram->profile, member,
						 &(struct totals){.period = 1});

		if (!histogram->options.relative)
			*total = profile_event_totals(histogram->profile,
						      view->members[member].event);
		histogram->total +=
			per_sample * (double)total->samples + per_period * (double)total->period;
		VEC_FOREACH(row, &histogram->rows) {
			const struct cell *cell = &row_cells(histogram, row)[member];

			row->self += per_sample * (double)cell->self.samples +
				     per_period * (double)cell->self.period;
			row->children += per_sample * (double)cell->children_samples +
					 per_period * (double)cell->children_period;
		}
	}
}

struct tacho_error *histogram_build(struct profile *profile, const struct event_view *view,
				    const struct histogram_options *options,
				    struct histogram **result)
{
	AUTO(histogram_destroy_p) struct histogram *histogram = calloc(1, sizeof(*histogram));
	struct builder builder = {histogram};

	TRY_ALLOC(histogram);
	*histogram = (struct histogram){profile, view, *options};
	TRY(VEC_EXTEND_TO(&histogram->member_totals, view->member_count));
	struct tacho_error *error = add_buckets(&builder);
	VEC_FREE(&builder.last_bucket);
	TRY(error);
	measure_rows(histogram);
	histogram_sort(histogram, NULL, 0);
	*result = TAKE(histogram);
	return NULL;
}

void histogram_destroy(struct histogram *histogram)
{
	if (!histogram)
		return;
	VEC_FREE(&histogram->rows);
	VEC_FREE(&histogram->member_totals);
	VEC_FREE(&histogram->cells);
	VEC_FREE(&histogram->occurrences);
	interner_free(&histogram->row_keys);
	free(histogram);
}
