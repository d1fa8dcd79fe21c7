/* An architecture's standard events and metrics, which entries name with ArchStdEvent. */
#pragma once

#include "base/arena.h"
#include "catalog/source.h"

/* All zeros is one that has not been read. */
struct standard_entries {
	json_t *by_name;
	struct arena arena;
};

/* On first use, reads the files beside the nearest mapfile.csv above `file`. */
MUST_CHECK struct tacho_error *standard_find(struct standard_entries *standard, const char *file,
					     const char *name, json_t **entry);
void standard_free(struct standard_entries *standard);
