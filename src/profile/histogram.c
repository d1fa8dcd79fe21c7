#include "profile/histogram.h"

#include "profile/row_keys.h"

enum { FETCH_AHEAD = 8 };

struct histogram_builder {
	struct histogram *histogram;
	struct bucket bucket;
	uint32_t bucket_index;
	size_t member;
	bool bucket_is_shown; /* by its leaf or a caller */
	struct key_maker caller_keys;
	u32_vec last_bucket; /* + 1, by row: under recursion a row must count a bucket once */
	struct leaf_keys leaf_keys;
};

static void builder_free(struct histogram_builder *builder)
{
	leaf_keys_free(&builder->leaf_keys);
	VEC_FREE(&builder->last_bucket);
}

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
	if (frame_function(&histogram->profile->resolver->frames, frame)->level == 'k') {
		TRY(VEC_EXTEND_TO(&histogram->kernel_periods, cell + 1));
		ASSUME(histogram->kernel_periods.items);
		histogram->kernel_periods.items[cell] += totals->period;
	}
	return NULL;
}

static struct tacho_error *add_frame(struct histogram_builder *builder, const uint8_t *key,
				     size_t key_size, uint32_t hash, uint32_t position,
				     bool is_self)
{
	struct histogram *histogram = builder->histogram;
	const struct totals *totals = &builder->bucket.totals;
	uint32_t frame = is_self ? builder->bucket.leaf : builder->bucket.stack[position], id;

	TRY(intern_hashed(&histogram->row_keys, key, key_size, hash, &id));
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

static struct tacho_error *add_callers(struct histogram_builder *builder)
{
	uint8_t key[PACKED_VALUES_LIMIT];
	uint16_t size;
	bool shown;

	key_maker_enter_bucket(&builder->caller_keys, &builder->bucket);
	for (uint32_t i = 0; i < builder->bucket.depth; i++) {
		TRY(key_maker_pack(&builder->caller_keys, builder->bucket.stack[i], key, &size,
				   &shown));
		if (shown)
			TRY(add_frame(builder, key, size, intern_hash(key, size), i, false));
	}
	return NULL;
}

static struct tacho_error *add_batch(struct histogram_builder *builder,
				     const struct leaf_key_batch *batch)
{
	const struct histogram *histogram = builder->histogram;
	const uint8_t *bytes = batch->bytes.items;

	for (size_t i = 0; i < batch->keys.count; bytes += batch->keys.items[i++].size) {
		const struct leaf_key *key = &batch->keys.items[i];

		if (i + FETCH_AHEAD < batch->keys.count)
			intern_prefetch_slot(&histogram->row_keys, key[FETCH_AHEAD].hash);
		bucket_store_prefetch(&histogram->profile->buckets, key->bucket);
		builder->bucket = profile_bucket(histogram->profile, key->bucket);
		builder->bucket_index = key->bucket;
		builder->bucket_is_shown = false;
		builder->member = (size_t)view_member_of(histogram->view, builder->bucket.event);
		if (key->shown)
			TRY(add_frame(builder, bytes, key->size, key->hash, 0, true));
		if (histogram->options.children)
			TRY(add_callers(builder));
	}
	return NULL;
}

static struct tacho_error *add_buckets(struct histogram *histogram)
{
	AUTO(builder_free) struct histogram_builder builder = {.histogram = histogram};

	key_maker_start(&builder.caller_keys, histogram);
	key_maker_start(&builder.leaf_keys.maker, histogram);
	do {
		TRY(leaf_keys_advance(&builder.leaf_keys));
		TRY(add_batch(&builder, &builder.leaf_keys.ready));
	} while (builder.leaf_keys.ready.keys.count);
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
	if (!profile->resolver->options.stacks)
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
