#include "profile/histogram.h"

/* A leaf's key is made some buckets ahead, so that its slot is fetched from memory meanwhile. */
enum { KEYS_AHEAD = 8 };

struct packed_key {
	uint8_t bytes[SORT_KEY_LIMIT * PACKED_NUMBER_LIMIT];
	size_t size;
};

struct builder {
	struct histogram *histogram;
	struct packed_key leaf_keys[KEYS_AHEAD];
	struct bucket bucket;
	uint32_t bucket_index;
	size_t member;
	uint64_t values[SORT_KEY_LIMIT];
	int places[SORT_KEY_LIMIT]; /* of the keys among the profile's, or -1 */
	u32_vec last_bucket; /* + 1, by row: under recursion a row must count a bucket once */
};

static bool bucket_in_zoom(const struct histogram *histogram, const struct bucket *bucket)
{
	for (size_t i = 0; i < histogram->options.zoom_count; i++) {
		const struct zoom *zoom = &histogram->options.zooms[i];
		int place = key_list_find(&histogram->profile->keys, zoom->key);

		if (place >= 0 && packed_number_at(bucket->values, (size_t)place) != zoom->value)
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

static struct tacho_error *add_row(struct builder *builder, uint32_t frame,
				   uint32_t distance_from_root)
{
	struct histogram *histogram = builder->histogram;
	size_t cells = (histogram->rows.count + 1) * histogram->view->member_count;

	TRY(VEC_EXTEND_TO(&histogram->selves, cells));
	if (histogram->options.children) {
		TRY(VEC_EXTEND_TO(&histogram->with_children, cells));
		TRY(VEC_PUSH(&builder->last_bucket, 0));
	}
	return VEC_PUSH(&histogram->rows, (struct row){(uint32_t)histogram->rows.count, frame,
						       .distance_from_root = distance_from_root});
}

static struct tacho_error *add_to_self(struct builder *builder, const struct row *row,
				       uint32_t frame)
{
	struct histogram *histogram = builder->histogram;
	const struct totals *totals = &builder->bucket.totals;
	size_t cell = row_cell(histogram, row, builder->member);

	totals_add(&histogram->selves.items[cell], totals);
	totals_add(&histogram->member_totals.items[builder->member], totals);
	if (frame_function(&histogram->profile->resolver->frames, frame)->level == 'k') {
		TRY(VEC_EXTEND_TO(&histogram->kernel_periods, cell + 1));
		ASSUME(histogram->kernel_periods.items);
		histogram->kernel_periods.items[cell] += totals->period;
	}
	return NULL;
}

static void take_values(struct builder *builder, const struct bucket *bucket)
{
	uint64_t values[SORT_KEY_LIMIT];

	unpack_numbers(bucket->values, values, builder->histogram->profile->keys.count);
	for (size_t i = 0; i < builder->histogram->options.keys.count; i++)
		builder->values[i] = builder->places[i] < 0 ? 0 : values[builder->places[i]];
}

static inline struct tacho_error *pack_key(struct builder *builder, uint32_t frame,
					   struct packed_key *key)
{
	const struct key_list *keys = &builder->histogram->options.keys;
	uint8_t *end = key->bytes;

	for (size_t i = 0; i < keys->count; i++) {
		if (keys->items[i]->of_frame)
			TRY(keys->items[i]->of_frame(builder->histogram->profile, frame,
						     &builder->values[i]));
		end = pack_number(end, builder->values[i]);
	}
	key->size = (size_t)(end - key->bytes);
	return NULL;
}

/* *row is NULL if the frame is not shown. */
static struct tacho_error *find_row(struct builder *builder, uint32_t frame, size_t position,
				    bool is_self, struct row **row)
{
	struct histogram *histogram = builder->histogram;
	struct packed_key made,
		*key = is_self ? &builder->leaf_keys[builder->bucket_index % KEYS_AHEAD] : &made;
	bool shown;
	uint32_t id;

	*row = NULL;
	TRY(frame_is_shown(histogram, frame, &shown));
	if (!shown)
		return NULL;
	if (!is_self)
		TRY(pack_key(builder, frame, key));
	TRY(intern(&histogram->row_keys, key->bytes, key->size, &id));
	if (id == histogram->rows.count)
		TRY(add_row(builder, frame, (uint32_t)(builder->bucket.depth - position)));
	*row = &histogram->rows.items[id];
	return NULL;
}

static struct tacho_error *add_frame(struct builder *builder, uint32_t frame, uint32_t position,
				     bool is_self)
{
	struct histogram *histogram = builder->histogram;
	const struct totals *totals = &builder->bucket.totals;
	struct row *row;

	TRY(find_row(builder, frame, position, is_self, &row));
	if (!row)
		return NULL;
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
	TRY(VEC_PUSH(&histogram->occurrences,
		     (struct occurrence){builder->bucket_index, row->first_occurrence, position,
					 position, is_self}));
	row->first_occurrence = (uint32_t)histogram->occurrences.count;
	return NULL;
}

static struct tacho_error *add_bucket(struct builder *builder)
{
	struct histogram *histogram = builder->histogram;
	const struct bucket *bucket = &builder->bucket;

	TRY(add_frame(builder, bucket->leaf, 0, true));
	if (!histogram->options.children)
		return NULL;
	take_values(builder, bucket);
	for (uint32_t i = 0; i < bucket->depth; i++)
		TRY(add_frame(builder, bucket->stack[i], i, false));
	return NULL;
}

static bool takes_bucket(const struct histogram *histogram, const struct bucket *bucket)
{
	return view_member_of(histogram->view, bucket->event) >= 0 &&
	       bucket_in_zoom(histogram, bucket);
}

static struct tacho_error *make_leaf_key(struct builder *builder, size_t index)
{
	const struct histogram *histogram = builder->histogram;
	struct packed_key *key = &builder->leaf_keys[index % KEYS_AHEAD];

	if (index >= histogram->profile->buckets.totals.count)
		return NULL;
	bucket_store_prefetch(&histogram->profile->buckets, index);
	struct bucket bucket = profile_bucket(histogram->profile, index);
	bool shown = takes_bucket(histogram, &bucket);
	if (shown)
		TRY(frame_is_shown(histogram, bucket.leaf, &shown));
	if (!shown)
		return NULL;
	take_values(builder, &bucket);
	TRY(pack_key(builder, bucket.leaf, key));
	intern_prefetch_slot(&histogram->row_keys, key->bytes, key->size);
	return NULL;
}

static struct tacho_error *add_buckets(struct builder *builder)
{
	const struct histogram *histogram = builder->histogram;

	for (size_t i = 0; i < histogram->options.keys.count; i++)
		builder->places[i] =
			key_list_find(&histogram->profile->keys, histogram->options.keys.items[i]);
	for (size_t i = 0; i < KEYS_AHEAD; i++)
		TRY(make_leaf_key(builder, i));
	for (uint32_t i = 0; i < histogram->profile->buckets.totals.count; i++) {
		builder->bucket = profile_bucket(histogram->profile, i);
		if (takes_bucket(histogram, &builder->bucket)) {
			builder->bucket_index = i;
			builder->member =
				(size_t)view_member_of(histogram->view, builder->bucket.event);
			TRY(add_bucket(builder));
		}
		TRY(make_leaf_key(builder, (size_t)i + KEYS_AHEAD));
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
		histogram->weights.items[member] = (struct member_weight){per_sample, per_period};
	}
	VEC_FOREACH(row, &histogram->rows)
		row->children = row_measure(histogram, row, true);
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
	TRY(VEC_EXTEND_TO(&histogram->weights, view->member_count));
	/* Without stacks, rows are seldom much fewer than buckets, and never more. */
	if (!profile->resolver->options.stacks)
		TRY(interner_reserve(
			&histogram->row_keys,
			MIN(profile->buckets.totals.count, view_totals(view, profile).samples)));
	struct tacho_error *error = add_buckets(&builder);
	VEC_FREE(&builder.last_bucket);
	TRY(error);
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
