#include "profile/histogram.h"

struct histogram_builder {
	struct histogram *histogram;
	struct bucket bucket;
	uint32_t bucket_index;
	size_t member;
	bool bucket_is_shown;       /* by its leaf or a caller */
	int places[SORT_KEY_LIMIT]; /* of the keys among the profile's, or -1 */
	uint64_t values[SORT_KEY_LIMIT];
	u32_vec last_bucket; /* + 1, by row: under recursion a row must count a bucket once */
};

static struct tacho_error *add_row(struct histogram_builder *builder, uint32_t frame,
				   uint32_t distance_from_root)
{
	struct histogram *histogram = builder->histogram;
	size_t cells = (histogram->rows.count + 1) * histogram->view->member_count;

	TRY(VEC_EXTEND_TO(&histogram->selves, cells));
	if (histogram->options.children) {
		TRY(VEC_EXTEND_TO(&histogram->with_children, cells));
		TRY(VEC_PUSH(&builder->last_bucket, 0));
	}
	return VEC_PUSH(&histogram->rows, (struct row){.id = (uint32_t)histogram->rows.count,
						       .frame = frame,
						       .distance_from_root = distance_from_root});
}

static struct tacho_error *add_to_self(struct histogram_builder *builder, const struct row *row,
				       uint32_t frame)
{
	struct histogram *histogram = builder->histogram;
	const struct totals *totals = &builder->bucket.totals;
	size_t cell = row_cell(histogram, row, builder->member);

	totals_add(&histogram->selves.items[cell], totals);
	if (frame_function(&histogram->profile->stream->frames, frame)->level == 'k') {
		TRY(VEC_EXTEND_TO(&histogram->kernel_periods, cell + 1));
		ASSUME(histogram->kernel_periods.items);
		histogram->kernel_periods.items[cell] += totals->period;
	}
	return NULL;
}

static struct tacho_error *frame_is_shown(const struct histogram *histogram, uint32_t frame,
					  bool *shown)
{
	const struct function *function =
		frame_function(&histogram->profile->stream->frames, frame);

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

static struct tacho_error *find_row(struct histogram_builder *builder, uint32_t frame, uint32_t *id)
{
	struct histogram *histogram = builder->histogram;
	const struct key_list *keys = &histogram->options.keys;
	uint8_t key[PACKED_VALUES_LIMIT], *end = key;

	for (size_t i = 0; i < keys->count; i++) {
		if (keys->items[i]->of_frame)
			TRY(keys->items[i]->of_frame(histogram->profile, frame,
						     &builder->values[i]));
		end = pack_number(end, builder->values[i]);
	}
	return intern(&histogram->row_keys, key, (size_t)(end - key), id);
}

static struct tacho_error *add_frame(struct histogram_builder *builder, uint32_t position,
				     bool is_self)
{
	struct histogram *histogram = builder->histogram;
	const struct totals *totals = &builder->bucket.totals;
	uint32_t frame = is_self ? builder->bucket.leaf : builder->bucket.stack[position], id;
	bool shown;

	TRY(frame_is_shown(histogram, frame, &shown));
	if (!shown)
		return NULL;
	TRY(find_row(builder, frame, &id));
	if (id == histogram->rows.count)
		TRY(add_row(builder, frame, (uint32_t)(builder->bucket.depth - position)));
	struct row *row = &histogram->rows.items[id];

	if (!builder->bucket_is_shown)
		totals_add(&histogram->member_totals.items[builder->member], totals);
	builder->bucket_is_shown = true;
	if (histogram->options.children) {
		ASSUME(builder->last_bucket.items);
		if (builder->last_bucket.items[row->id] == builder->bucket_index + 1) {
			if (histogram->options.keeps_stacks)
				histogram->occurrences.items[row->first_occurrence - 1].outermost =
					position;
			return NULL;
		}
		builder->last_bucket.items[row->id] = builder->bucket_index + 1;
		totals_add(row_totals(histogram, row, builder->member, true), totals);
	}
	if (is_self)
		TRY(add_to_self(builder, row, frame));
	if (!histogram->options.keeps_stacks)
		return NULL;
	TRY(VEC_PUSH(&histogram->occurrences, (struct occurrence){.bucket = builder->bucket_index,
								  .next = row->first_occurrence,
								  .innermost = position,
								  .outermost = position,
								  .is_self = is_self}));
	row->first_occurrence = (uint32_t)histogram->occurrences.count;
	return NULL;
}

static struct tacho_error *add_bucket(struct histogram_builder *builder)
{
	const struct histogram *histogram = builder->histogram;
	const struct histogram_options *options = &histogram->options;
	const struct key_list *sample_keys = &histogram->profile->keys;
	int member = view_member_of(histogram->view, builder->bucket.event);
	uint64_t values[SORT_KEY_LIMIT];

	if (member < 0)
		return NULL;
	unpack_numbers(builder->bucket.values, values, sample_keys->count);
	for (size_t i = 0; i < options->zoom_count; i++) {
		int place = key_list_find(sample_keys, options->zooms[i].key);

		if (place >= 0 && values[place] != options->zooms[i].value)
			return NULL;
	}
	for (size_t i = 0; i < options->keys.count; i++)
		builder->values[i] = builder->places[i] < 0 ? 0 : values[builder->places[i]];
	builder->member = (size_t)member;
	builder->bucket_is_shown = false;
	TRY(add_frame(builder, 0, true));
	for (uint32_t i = 0; options->children && i < builder->bucket.depth; i++)
		TRY(add_frame(builder, i, false));
	return NULL;
}

static struct tacho_error *add_buckets(struct histogram *histogram)
{
	const struct profile *profile = histogram->profile;
	struct histogram_builder builder = {.histogram = histogram};
	struct tacho_error *error = NULL;

	for (size_t i = 0; i < histogram->options.keys.count; i++)
		builder.places[i] = key_list_find(&profile->keys, histogram->options.keys.items[i]);
	for (; !error && builder.bucket_index < profile->buckets.totals.count;
	     builder.bucket_index++) {
		builder.bucket = profile_bucket(profile, builder.bucket_index);
		error = add_bucket(&builder);
	}
	VEC_FREE(&builder.last_bucket);
	return error;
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
		histogram->weights.items[member] =
			(struct member_weight){.per_sample = per_sample, .per_period = per_period};
	}
	VEC_FOREACH(row, &histogram->rows)
		row->children = row_measure(histogram, row, true);
}

struct tacho_error *histogram_build(struct profile *profile, const struct event_view *view,
				    const struct histogram_options *options,
				    struct histogram **result)
{
	AUTO(histogram_destroy_p) struct histogram *histogram = calloc(1, sizeof(*histogram));

	TRY_ALLOC(histogram);
	*histogram = (struct histogram){.profile = profile, .view = view, .options = *options};
	TRY(VEC_EXTEND_TO(&histogram->member_totals, view->member_count));
	TRY(VEC_EXTEND_TO(&histogram->weights, view->member_count));
	/* Without stacks, rows are seldom much fewer than buckets, and never more. */
	if (!profile->stream->needs.stacks)
		TRY(interner_reserve(
			&histogram->row_keys,
			MIN(profile->buckets.totals.count, view_totals(view, profile).samples)));
	TRY(add_buckets(histogram));
	measure_rows(histogram);
	TRY(histogram_sort(histogram, NULL, 0));
	*result = TAKE(histogram);
	return NULL;
}

void histogram_destroy(struct histogram *histogram)
{
	if (!histogram)
		return;
	VEC_FREE(&histogram->rows);
	VEC_FREE(&histogram->member_totals);
	VEC_FREE(&histogram->weights);
	VEC_FREE(&histogram->selves);
	VEC_FREE(&histogram->with_children);
	VEC_FREE(&histogram->kernel_periods);
	VEC_FREE(&histogram->occurrences);
	interner_free(&histogram->row_keys);
	free(histogram);
}
