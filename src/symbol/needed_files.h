/* The files that the answers of a symbolizer came from, as entries for another store. */
#pragma once

#include "store/store.h"
#include "symbol/symbolizer.h"

struct needed_file_visitor {
	/* The bytes are only valid during the call. */
	struct tacho_error *(*found)(void *context, const struct store_entry *entry,
				     const void *bytes);
	/* For an object of which nothing was found; may be NULL. */
	void (*missing)(void *context, struct object *object);
	void *context;
};

/* Visits, once each, the files of every object that was asked for a name. */
MUST_CHECK struct tacho_error *
symbolizer_visit_needed_files(struct symbolizer *symbolizer,
			      const struct needed_file_visitor *visitor);
