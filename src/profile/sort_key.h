/* What samples can be grouped by. A key turns a sample or a frame into a number, and that into a
 * cell. */
#pragma once

#include "stream/stream.h"
#include "table/table.h"

struct profile;

/* A sample, and one of its branches where the profile counts branches. */
struct key_input {
	const struct sort_key *key;
	const struct resolved_sample *resolved;
	const struct branch *branch;
	uint32_t from, to; /* the branch's frames */
};

/* How a key's values read. Nothing is escaped. */
struct key_type {
	void (*format)(const struct profile *profile, uint64_t value, struct out *out);
	/* Each of the rest may be NULL. This writes what people see before the value, as "[k] ". */
	void (*mark)(const struct profile *profile, uint64_t value, struct out *out);
	/* Without it, values are in the order of their numbers. */
	int (*compare)(const struct profile *profile, uint64_t a, uint64_t b);
	/* For a value that is not a text to programs. */
	void (*retype)(const struct profile *profile, uint64_t value, struct cell *cell);
};

/* Exactly one of `of_sample` and `of_frame` is set. */
struct sort_key {
	const char *name; /* NULL ends a table */
	const char *header;
	const struct key_type *type;
	struct tacho_error *(*of_sample)(struct profile *profile, const struct key_input *input,
					 uint64_t *value);
	struct tacho_error *(*of_frame)(struct profile *profile, uint32_t frame, uint64_t *value);
	const void *context;     /* tells the keys of one function apart */
	const char *alias;       /* may be NULL */
	uint64_t needs;          /* PERF_SAMPLE_ bits, of which the recording must have one */
	const char *record_flag; /* what records them */
	bool needs_addresses;    /* DETAIL_ADDRESS */
	bool of_branch;
	/* What threads may do with it. */
	bool is_thread_safe;     /* once the samples are in, several may use it at once */
	bool looks_up_addresses; /* `of_sample` does, so no other may find frames meanwhile */
};

extern const struct sort_key usual_keys[], branch_keys[], memory_keys[];
/* profile_text() makes a value of the first. */
extern const struct key_type text_type, number_type;

/* Every key of those tables in turn, and then NULL. */
const struct sort_key *sort_key_at(size_t index);
/* One of those, ignoring case, or NULL. */
const struct sort_key *sort_key_named(const char *name);
/* The same, or else a tracepoint's FIELD or EVENT.FIELD. An error names the nearest keys. */
MUST_CHECK struct tacho_error *sort_key_find(struct stream *stream, const char *name,
					     const struct sort_key **key);
/* The value as people see it. */
void sort_key_text(const struct sort_key *key, const struct profile *profile, uint64_t value,
		   struct out *out);
struct cell sort_key_cell(const struct sort_key *key, const struct profile *profile, uint64_t value,
			  struct out *scratch);
