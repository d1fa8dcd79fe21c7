/* The files of catalog/, which the build puts into the library. */
#pragma once

struct built_in_file {
	const char *name; /* "catalog/index.json" */
	const char *text;
};

/* Ends with a NULL name. */
extern const struct built_in_file built_in_files[];
