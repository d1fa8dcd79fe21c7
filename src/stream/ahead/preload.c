#include "stream/ahead/preload.h"

#include "base/parallel.h"
#include "base/thread.h"

/* A look into a unit's debug information serves the places near it too. */
enum { NEARBY = 1024 };

struct preloading {
	const struct wanted_place *places;
	VEC(size_t) ends; /* of each object's places */
	bool with_lines;
};

static int compare_places(const void *left, const void *right)
{
	const struct wanted_place *a = left, *b = right;

	return a->image->object != b->image->object
		       ? COMPARE((uintptr_t)a->image->object, (uintptr_t)b->image->object)
		       : COMPARE(a->position, b->position);
}

static struct tacho_error *preload_object(void *context, size_t index)
{
	const struct preloading *job = context;
	const struct wanted_place *place = job->places + (index ? job->ends.items[index - 1] : 0);
	struct object *object = place->image->object;
	struct source_frame sources[INLINE_DEPTH_LIMIT];
	const struct symbol *symbol;
	size_t count;

	for (uint64_t next = 0; place < job->places + job->ends.items[index]; place++) {
		if (place->position < next)
			continue;
		next = place->position + NEARBY;
		TRY(object_symbol(object, place->position, 0, &symbol));
		if (job->with_lines || (symbol && place->with_inlines))
			TRY((job->with_lines ? object_source : object_inlines)(
				object, place->position, sources, &count));
	}
	return NULL;
}

struct tacho_error *preload_places(struct frames *frames, wanted_place_vec *places)
{
	struct preloading job = {.places = places->items,
				 .with_lines = frames->was_asked_for_source};
	struct tacho_error *error = NULL;
	struct object *object;
	size_t kept = 0;

	VEC_FOREACH(place, places) {
		TRY(image_object(frames->table, place->image, &object));
		if (object_stands_alone(object))
			places->items[kept++] = *place;
	}
	places->count = kept;
	VEC_SORT(places, compare_places);
	for (size_t i = 1; i <= kept && !error; i++)
		if (i == kept ||
		    places->items[i].image->object != places->items[i - 1].image->object)
			error = VEC_PUSH(&job.ends, i);

	if (!error && job.ends.count > 1)
		error = parallel_for(job.ends.count, preload_object, &job);
	VEC_FREE(&job.ends);
	return error;
}

struct tacho_error *preload_sources(struct frames *frames)
{
	AUTO_VEC wanted_place_vec places = {0};

	frames->was_asked_for_source = true;
	if (usable_cpus() < 2)
		return NULL;
	VEC_FOREACH(frame, &frames->frames) {
		const struct function *function = &frames->functions.items[frame->function];

		if (function->symbol && function->image && function->image->object &&
		    frame->caller == NO_FRAME)
			TRY(VEC_PUSH(&places, (struct wanted_place){.image = function->image,
								    .position = frame->position -
										frame->is_return}));
	}
	return preload_places(frames, &places);
}
