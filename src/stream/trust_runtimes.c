/* The notes on programs whose own functions are hidden inside their interpreter. */
#include "runtime/runtime.h"
#include "stream/trust.h"

#define LEAST_INTERPRETER_PERCENT 5.0

static bool names_its_code(const struct process_table *table, const struct runtime *runtime)
{
	const struct image *image;

	for (size_t i = 0; (image = process_table_image(table, i)); i++)
		if (image->key.kind == OBJECT_JIT && image->object &&
		    process_table_runtime(table, image) == runtime &&
		    object_names_generated_code(image->object))
			return true;
	return false;
}

static double share_inside(const struct trust *trust, const struct process_table *table,
			   const struct runtime *runtime)
{
	double largest = 0;

	VEC_FOREACH(event, &trust->leaves) {
		uint64_t inside = 0;

		for (size_t i = 1; i < event->images.count; i++)
			if (process_table_image(table, i - 1)->runtime == runtime)
				inside += event->images.items[i].all;
		if (inside)
			largest = MAX(largest, trust_percent(inside, event->samples));
	}
	return largest;
}

void trust_state_interpreters(const struct trust *trust, const struct process_table *table,
			      const struct notes *notes)
{
	for (const struct runtime *const *each = runtimes; table && *each; each++) {
		if (!(*each)->interprets ||
		    (*each == &python_runtime && trust->interpreter.is_explained))
			continue;
		double share = share_inside(trust, table, *each);

		if (share >= LEAST_INTERPRETER_PERCENT && !names_its_code(table, *each))
			note(notes,
			     "%.2f%% of the samples are in the %s interpreter, and the program's "
			     "own "
			     "frames are missing; %s",
			     share, (*each)->name, (*each)->to_get_frames);
	}
}
