/* Finding the files that apply to a CPU in a folder laid out as the kernel's pmu-events/arch. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

struct tree_files {
	string_vec sources;  /* the CPU's own first, then system PMUs', then the common ones */
	string_vec standard; /* what ArchStdEvent refers to */
	const char *model;   /* the folder that mapfile.csv names for the CPU, or NULL */
};

/* Fills a zeroed struct. Files that lie in the root itself apply to every CPU. */
MUST_CHECK struct tacho_error *tree_find_files(struct arena *arena, const char *root,
					       const char *cpuid, struct tree_files *files);
void tree_files_free(struct tree_files *files);

/* Appends the paths of a folder's JSON files, sorted. A missing folder has none. */
MUST_CHECK struct tacho_error *tree_json_files(struct arena *arena, const char *folder,
					       string_vec *paths);

/* The nearest folder above the file that has a mapfile.csv, or NULL. */
MUST_CHECK struct tacho_error *tree_architecture_of(struct arena *arena, const char *file,
						    const char **folder);

bool path_is_folder(const char *path);
bool path_is_json(const char *path);
