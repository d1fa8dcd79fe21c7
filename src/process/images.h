/* Works out what kind of object a mapping shows, and keeps one image for each. */
#pragma once

#include "perfdata/format/record.h"
#include "process/space.h"

/* Set `info`, and zero the rest. */
struct images {
	const struct recording_info *info;
	VEC(struct image *) all;
	struct interner identities, paths;
	struct map build_id_by_path; /* index in info->build_ids */
	struct map runtime_by_pid;   /* the index of the last runtime's image that it mapped */
	size_t build_ids_seen;
	struct arena arena;
};

MUST_CHECK struct tacho_error *images_find(struct images *images, const struct mmap_record *mmap,
					   bool in_kernel, struct image **image);

MUST_CHECK struct tacho_error *images_find_source(struct images *images, const char *path,
						  struct image **image);

/* A new image for the generated code of a process that was forked at that time. */
MUST_CHECK struct tacho_error *images_fork(struct images *images, struct image *parent, int32_t pid,
					   uint64_t time, struct image **child);

/* Gives the image the build ID that the recording lists for its path, if it has none yet. */
MUST_CHECK struct tacho_error *images_complete(struct images *images, struct image *image);

/* The runtime that generated a JIT image's code, or NULL. */
const struct runtime *images_runtime(const struct images *images, const struct image *image);

void images_free(struct images *images);
