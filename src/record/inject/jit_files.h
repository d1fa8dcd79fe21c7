/* An ELF file for each function in a jitdump, and the mapping that puts it in place. */
#pragma once

#include "base/arena.h"
#include "perfdata/format/record.h"

struct jit_file {
	struct mmap_record mapping;
	struct sample trailer;
	size_t order;
};

/* All zeros is an empty list. */
struct jit_files {
	VEC(struct jit_file) files;
	size_t next;
	struct map pids;
	struct arena arena;
};

/* Writes the files beside the jitdump that the record maps. */
MUST_CHECK struct tacho_error *jit_files_add(struct jit_files *files, const struct record *record,
					     const struct mmap_record *mapped,
					     const struct notes *notes);
void jit_files_sort(struct jit_files *files);
/* The next in time that was loaded by then, or NULL. */
const struct jit_file *jit_files_next(struct jit_files *files, uint64_t until);
bool jit_files_cover(const struct jit_files *files, int32_t pid);
void jit_files_free(struct jit_files *files);
