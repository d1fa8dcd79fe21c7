#include "analysis/build_ids/build_ids.h"

struct id_listing {
	build_id_vec *ids;
	struct interner seen;
};

static void listing_free(struct id_listing *listing)
{
	interner_free(&listing->seen);
}

static struct tacho_error *add_once(struct id_listing *listing, struct recorded_build_id entry)
{
	uint64_t key[] = {hash_bytes(entry.id.bytes, BUILD_ID_LIMIT),
			  hash_bytes(entry.path, strlen(entry.path))};
	uint32_t index;

	if (!entry.id.size)
		return NULL;
	TRY(intern(&listing->seen, key, sizeof(key), &index));
	return index < listing->ids->count ? NULL : VEC_PUSH(listing->ids, entry);
}

static struct tacho_error *add_image(struct id_listing *listing, struct process_table *table,
				     struct image *image)
{
	struct object *object;

	/* That also takes the build ID from the header, where the records have none. */
	TRY(image_object(table, image, &object));
	return add_once(listing, (struct recorded_build_id){.path = image->long_name,
							    .id = image->key.build_id});
}

struct tacho_error *list_build_ids(struct stream *stream, bool only_hit, build_id_vec *ids)
{
	const struct recording_info *info = stream->info;
	AUTO(listing_free) struct id_listing listing = {.ids = ids};

	if (only_hit || !info->features[FEATURE_BUILD_ID].present) {
		TRY(stream_run(stream, &(struct analysis){.needs = {.detail = DETAIL_OBJECT,
								    .stacks = true}}));
		VEC_FOREACH(function, &stream->frames.functions)
			if (function->image)
				TRY(add_image(&listing, stream->table, function->image));
	}
	for (size_t i = 0; !only_hit && i < info->build_ids.count; i++)
		TRY(add_once(&listing, info->build_ids.items[i]));
	return NULL;
}
