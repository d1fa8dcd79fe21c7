#include "profile/histogram.h"

#include "profile/metrics/rows.h"

enum { BUCKETS_AT_ONCE = 32 };

/* A bucket that the histogram takes. */
struct taken_bucket {
	struct bucket bucket;
	uint32_t index;
	size_t member;
	bool is_shown; /* by its leaf or a caller */
	uint64_t values[SORT_KEY_LIMIT];
	uint8_t key[PACKED_VALUES_LIMIT];
};

struct histogram_builder {
	struct histogram *histogram;
	struct taken_bucket batch[BUCKETS_AT_ONCE];
	struct taken_bucket *taken; /* the one that is being added */
	int places[SORT_KEY_LIMIT]; /* of the keys among the profile's, or -1 */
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
	const struct totals *totals = &builder->taken->bucket.totals;
	size_t cell = row_cell(histogram, row, builder->taken->member);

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

/* The key's bytes are NULL if the frame is not shown. */
static struct tacho_error *make_key(const struct histogram *histogram, struct taken_bucket *taken,
				    uint32_t frame, struct interned *key)
{
	const struct key_list *keys = &histogram->options.keys;
	uint8_t *end = taken->key;
	bool shown;

	TRY(frame_is_shown(histogram, frame, &shown));
	for (size_t i = 0; shown && i < keys->count; i++) {
		if (keys->items[i]->of_frame)
			TRY(keys->items[i]->of_frame(histogram->profile, frame, &taken->values[i]));
		end = pack_number(end, taken->values[i]);
	}
	*key = (struct interned){.bytes = shown ? taken->key : NULL,
				 .size = (size_t)(end - taken->key)};
	return NULL;
}

static struct tacho_error *add_frame(struct histogram_builder *builder, struct interned key,
				     uint32_t position, bool is_self)
{
	struct histogram *histogram = builder->histogram;
	const struct totals *totals = &builder->taken->bucket.totals;
	uint32_t frame = is_self ? builder->taken->bucket.leaf
				 : builder->taken->bucket.stack[position],
		 id;

	if (!key.bytes)
		return NULL;
	TRY(intern(&histogram->row_keys, key.bytes, key.size, &id));
	if (id == histogram->rows.count)
		TRY(add_row(builder, frame, (uint32_t)(builder->taken->bucket.depth - position)));
	struct row *row = &histogram->rows.items[id];

	if (!builder->taken->is_shown)
		totals_add(&histogram->member_totals.items[builder->taken->member], totals);
	builder->taken->is_shown = true;
	if (histogram->options.children) {
		ASSUME(builder->last_bucket.items);
		if (builder->last_bucket.items[row->id] == builder->taken->index + 1) {
			if (histogram->options.keeps_stacks)
				histogram->occurrences.items[row->first_occurrence - 1].outermost =
					position;
			return NULL;
		}
		builder->last_bucket.items[row->id] = builder->taken->index + 1;
		totals_add(row_totals(histogram, row, builder->taken->member, true), totals);
	}
	if (is_self)
		TRY(add_to_self(builder, row, frame));
	if (!histogram->options.keeps_stacks)
		return NULL;
	TRY(VEC_PUSH(&histogram->occurrences, (struct occurrence){.bucket = builder->taken->index,
								  .next = row->first_occurrence,
								  .innermost = position,
								  .outermost = position,
								  .is_self = is_self}));
	row->first_occurrence = (uint32_t)histogram->occurrences.count;
	return NULL;
}

static bool take_bucket(const struct histogram_builder *builder, size_t index,
			struct taken_bucket *taken)
{
	const struct histogram *histogram = builder->histogram;
	const struct histogram_options *options = &histogram->options;
	const struct key_list *sample_keys = &histogram->profile->keys;
	uint64_t values[SORT_KEY_LIMIT];

	taken->bucket = profile_bucket(histogram->profile, index);
	int member = view_member_of(histogram->view, taken->bucket.event);

	unpack_numbers(taken->bucket.values, values, sample_keys->count);
	for (size_t i = 0; i < options->zoom_count; i++) {
		int place = key_list_find(sample_keys, options->zooms[i].key);

		if (place >= 0 && values[place] != options->zooms[i].value)
			return false;
	}
	for (size_t i = 0; i < options->keys.count; i++)
		taken->values[i] = builder->places[i] < 0 ? 0 : values[builder->places[i]];
	taken->index = (uint32_t)index;
	taken->member = (size_t)member;
	taken->is_shown = false;
	return member >= 0;
}

/* Several at once, so that the cache misses of their rows overlap. */
static struct tacho_error *add_some_buckets(struct histogram_builder *builder, size_t *next)
{
	const struct histogram *histogram = builder->histogram;
	struct taken_bucket *taken = builder->batch;
	struct interned keys[BUCKETS_AT_ONCE];
	uint32_t ids[BUCKETS_AT_ONCE];
	size_t count = 0;

	for (; count < BUCKETS_AT_ONCE && *next < histogram->profile->buckets.totals.count;
	     ++*next) {
		if (!take_bucket(builder, *next, &taken[count]))
			continue;
		TRY(make_key(histogram, &taken[count], taken[count].bucket.leaf, &keys[count]));
		count++;
	}
	intern_prefetch(&histogram->row_keys, keys, count, ids);
	for (size_t i = 0; i < count; i++) {
		builder->taken = &taken[i];
		TRY(add_frame(builder, keys[i], 0, true));
		for (uint32_t depth = 0;
		     histogram->options.children && depth < taken[i].bucket.depth; depth++) {
			TRY(make_key(histogram, &taken[i], taken[i].bucket.stack[depth], &keys[i]));
			TRY(add_frame(builder, keys[i], depth, false));
		}
	}
	return NULL;
}

static struct tacho_error *add_buckets(struct histogram *histogram)
{
	const struct profile *profile = histogram->profile;
	struct histogram_builder builder = {.histogram = histogram};
	struct tacho_error *error = NULL;

	for (size_t i = 0; i < histogram->options.keys.count; i++)
		builder.places[i] = key_list_find(&profile->keys, histogram->options.keys.items[i]);
	for (size_t next = 0; !error && next < profile->buckets.totals.count;)
		error = add_some_buckets(&builder, &next);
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
	metric_rows_destroy(histogram->metrics);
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
