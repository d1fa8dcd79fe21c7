/* The notes on samples that have no name. */
#include "stream/trust.h"

/* Objects with a smaller percentage of unnamed samples share one note. */
#define UNNAMED_PERCENT_SHOWN 1.0

void trust_state_unnamed(const struct trust *trust, const struct process_table *table,
			 const struct notes *notes)
{
	uint64_t elsewhere = 0;

	for (size_t i = 0; i < trust->unnamed.count; i++) {
		const struct image *image = i ? process_table_image(table, i - 1) : NULL;
		double share = trust_percent(trust->unnamed.items[i], trust->samples);

		if (share < UNNAMED_PERCENT_SHOWN)
			elsewhere += trust->unnamed.items[i];
		else if (image && image->object)
			note(notes, "%.2f%% of the samples have no symbol name, in %s: %s", share,
			     image->long_name, object_explain_missing_names(image->object));
		else if (!image)
			note(notes,
			     "%.2f%% of the samples lie outside every recorded mapping, so they "
			     "have no name; they come from a guest, from a kernel whose addresses "
			     "were hidden, or from a process whose mapping records were lost",
			     share);
	}
	if (elsewhere && trust_percent(elsewhere, trust->samples) >= UNNAMED_PERCENT_SHOWN)
		note(notes,
		     "%.2f%% of the samples have no symbol name, in objects with under %.0f%% "
		     "each; --sort dso,symbol lists them",
		     trust_percent(elsewhere, trust->samples), UNNAMED_PERCENT_SHOWN);
}
