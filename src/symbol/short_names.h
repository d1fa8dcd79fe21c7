/*
 * Names of functions and source files for people: each as short as it can be and still differ from
 * the others. One that is added later can lengthen an earlier one, so ask for texts last.
 */
#pragma once

#include "base/intern.h"
#include "base/out.h"

struct short_name;
struct short_path;

/* All zeros is an empty set. */
struct short_names {
	bool shows_whole;   /* may change at any time */
	bool spans_builds;  /* what differs from build to build, such as a folder, tells nothing
			       apart */
	size_t kept_length; /* of a name that stays whole unless it has a path */
	struct interner wholes, stems, paths, file_names;
	VEC(struct short_name *) by_whole, by_stem;
	VEC(struct short_path *) by_path, by_file_name;
	struct arena arena;
};

/* *name is NULL for one that has no short form. */
MUST_CHECK struct tacho_error *short_names_add(struct short_names *names, const char *whole,
					       const struct short_name **name);
const char *short_name_text(const struct short_name *name);
/* The text itself if it was never added, or if `names` is NULL. */
const char *short_names_find(const struct short_names *names, const char *whole);

MUST_CHECK struct tacho_error *short_names_add_path(struct short_names *names, const char *path,
						    uint32_t *id);
/* Writes the folders that go before the file's name. */
void short_names_print_folders(const struct short_names *names, uint32_t id, struct out *out);

void short_names_free(struct short_names *names);
