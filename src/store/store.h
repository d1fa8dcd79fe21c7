/*
 * Copies of objects by build ID, so that names outlive the files. Each entry is one file that
 * appears whole and may vanish at any time, so processes share the store without locks.
 */
#pragma once

#include "base/build_id.h"
#include "base/file.h"

#include <limits.h>

enum store_kind {
	STORE_ELF,
	STORE_DEBUG,
	STORE_SPLIT_DWARF,
	STORE_KALLSYMS,
	STORE_JIT_MAP,
	STORE_JITDUMP,
	STORE_KIND_COUNT
};

/* All zeros is a store that holds nothing. */
struct store {
	char *folder;      /* NULL if the user has no home */
	char *perf_folder; /* perf's own cache, which is only read; may be NULL */
};

struct store_entry {
	struct build_id id;
	enum store_kind kind;
	const char *origin; /* the path that it was copied from, or "" */
	uint64_t size;
	uint64_t used_at;
};

typedef VEC(struct store_entry) store_entry_vec;

/* Creates nothing. */
MUST_CHECK struct tacho_error *store_open(struct store *store);
void store_close(struct store *store);

/* As "ID.elf". */
enum { STORE_NAME_SIZE = BUILD_ID_TEXT_SIZE + 16 };
const char *store_entry_name(const struct build_id *id, enum store_kind kind,
			     char name[STORE_NAME_SIZE]);

const char *store_kind_name(enum store_kind kind);

/* As ".build-id/ab/cdef/elf": where perf's cache and an archive have the entry. */
enum { PERF_NAME_SIZE = STORE_NAME_SIZE + 32 };
const char *store_perf_name(const struct store_entry *entry, char name[PERF_NAME_SIZE]);
bool store_parse_perf_name(const char *name, struct build_id *id, enum store_kind *kind);

/* True if the entry exists, which counts as a use. The path is set either way, if only to "". */
bool store_find(const struct store *store, const struct build_id *id, enum store_kind kind,
		char path[PATH_MAX]);
/* The same in perf's cache. */
bool store_find_in_perf(const struct store *store, const struct build_id *id, enum store_kind kind,
			char path[PATH_MAX]);

/* Each replaces the entry with entry->size bytes. */
MUST_CHECK struct tacho_error *store_add_file(const struct store *store,
					      const struct store_entry *entry, int fd);
MUST_CHECK struct tacho_error *store_add_bytes(const struct store *store,
					       const struct store_entry *entry, const void *bytes);

/* A binary or debug file that the user names. It trims the store. */
MUST_CHECK struct tacho_error *store_add_program(const struct store *store, const char *path);

/* For one that the caller writes and commits. */
MUST_CHECK struct tacho_error *store_begin_entry(const struct store *store,
						 const struct store_entry *entry,
						 struct draft_file *draft);

MUST_CHECK struct tacho_error *store_list(const struct store *store, struct arena *arena,
					  store_entry_vec *entries);
MUST_CHECK struct tacho_error *store_remove(const struct store *store,
					    const struct store_entry *entry);

/* The user's buildid.max-size. */
MUST_CHECK struct tacho_error *store_size_limit(uint64_t *limit);
MUST_CHECK struct tacho_error *store_too_small(const char *what);
/* Removes the entries that were used longest ago until the rest fit. */
MUST_CHECK struct tacho_error *store_trim(const struct store *store, uint64_t limit);

/* The key of what has no build ID and belongs to one recording, such as a process's JIT map. */
struct build_id store_private_id(uint64_t first_sample_time, uint64_t number);
