/* The notes on samples that have no name. */
#include "stream/trust.h"

#include <stdio.h>

/* Objects with a smaller percentage of unnamed samples share one note. */
#define UNNAMED_PERCENT_SHOWN 1.0

struct tacho_error *trust_add_leaf(struct trust *trust, size_t event, const struct image *image,
				   bool named)
{
	size_t index = image ? (size_t)image->index + 1 : 0;

	TRY(VEC_EXTEND_TO(&trust->leaves, event + 1));
	struct leaf_counts *counts = &trust->leaves.items[event];

	TRY(VEC_EXTEND_TO(&counts->images, index + 1));
	counts->samples++;
	counts->images.items[index].all++;
	/* With no branch, since it cannot be predicted. */
	counts->images.items[index].unnamed += !named;
	return NULL;
}

uint64_t trust_unnamed_samples(const struct trust *trust)
{
	uint64_t total = 0;

	VEC_FOREACH(event, &trust->leaves)
		VEC_FOREACH(count, &event->images)
			total += count->unnamed;
	return total;
}

enum { SCATTERED = -1 };

/* In one object, or SCATTERED over those that have too few for a note of their own. */
static uint64_t unnamed_in(const struct leaf_counts *event, long place)
{
	uint64_t sum = 0;

	for (size_t i = place < 0 ? 0 : (size_t)place;
	     i < event->images.count && (place < 0 || i == (size_t)place); i++)
		if ((trust_percent(event->images.items[i].unnamed, event->samples) <
		     UNNAMED_PERCENT_SHOWN) == (place == SCATTERED))
			sum += event->images.items[i].unnamed;
	return trust_percent(sum, event->samples) < UNNAMED_PERCENT_SHOWN ? 0 : sum;
}

/* Each event has a share of its own, since another's samples would dilute it. False if none has. */
static bool describe_share(const struct trust *trust, long place, char *text, size_t size)
{
	const struct leaf_counts *worst = NULL;
	size_t events = 0;

	VEC_FOREACH(event, &trust->leaves) {
		events += event->samples > 0;
		if (unnamed_in(event, place) > (worst ? unnamed_in(worst, place) : 0))
			worst = event;
	}
	if (worst)
		snprintf(text, size, "%.2f%% of the samples%s%s",
			 trust_percent(unnamed_in(worst, place), worst->samples),
			 events > 1 ? " of " : "",
			 events > 1 ? trust->info->events.items[worst - trust->leaves.items]->name
				    : "");
	return worst;
}

void trust_state_unnamed(const struct trust *trust, const struct process_table *table,
			 const struct notes *notes)
{
	size_t places = 0;
	char share[256];

	VEC_FOREACH(event, &trust->leaves)
		places = MAX(places, event->images.count);
	for (size_t i = 0; i < places; i++) {
		const struct image *image = i ? process_table_image(table, i - 1) : NULL;

		if (!describe_share(trust, (long)i, share, sizeof(share)))
			continue;
		if (image && image->object)
			note(notes, "%s have no symbol name, in %s: %s", share, image->long_name,
			     object_explain_missing_names(image->object,
							  process_table_runtime(table, image),
							  trust->is_verbose));
		else if (!image)
			note(notes, "%s lie outside every recorded mapping, so they have no name%s",
			     share,
			     trust->is_verbose ? "; they come from a guest, from a kernel whose "
						 "addresses were hidden, or from a process whose "
						 "mapping records were lost"
					       : " (-v says why)");
	}
	if (describe_share(trust, SCATTERED, share, sizeof(share)))
		note(notes,
		     "%s have no symbol name, in objects with under %.0f%% "
		     "each; --sort dso,symbol lists them",
		     share, UNNAMED_PERCENT_SHOWN);
}
