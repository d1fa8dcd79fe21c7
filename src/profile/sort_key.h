/* What samples can be grouped by. A key turns a sample or a frame into a number, and that into
 * text. */
#pragma once

#include "stream/resolver.h"

struct profile;

/* A sample, and one of its branches where the profile counts branches. */
struct key_input {
	const struct resolved_sample *resolved;
	const struct branch *branch;
	uint32_t from, to; /* the branch's frames */
};

/* Exactly one of `of_sample` and `of_frame` is set. */
struct sort_key {
	const char *name;  /* NULL ends a table */
	const char *alias; /* may be NULL */
	const char *header;
	struct tacho_error *(*of_sample)(struct profile *profile, const struct key_input *input,
					 uint64_t *value);
	/* Unless it `needs_addresses`, it must only read: two threads call it at once. */
	struct tacho_error *(*of_frame)(struct profile *profile, uint32_t frame, uint64_t *value);
	/* Writes the value unescaped. */
	void (*format)(const struct profile *profile, uint64_t value, struct out *out);
	/* Orders values; NULL: as numbers. */
	int (*compare)(const struct profile *profile, uint64_t a, uint64_t b);
	uint64_t needs;          /* PERF_SAMPLE_ bits, of which the recording must have one */
	const char *record_flag; /* what records them */
	bool needs_addresses;    /* DETAIL_ADDRESS */
	bool of_branch;
	/* A number that never disagrees with `compare`, and settles most of its cases; may be NULL.
	 */
	uint64_t (*rough_order)(const struct profile *profile, uint64_t value);
};

extern const struct sort_key usual_keys[], branch_keys[];

/* Searches every table of keys, ignoring case. An error names the nearest keys. */
MUST_CHECK struct tacho_error *sort_key_find(const char *name, const struct sort_key **key);

/* For a name that the code knows to exist. */
const struct sort_key *sort_key_named(const char *name);

/* Those of `usual_keys`, which take a sample's value without looking up any address. */
bool sort_key_is_usual(const struct sort_key *key);

/* For keys whose value is a text: profile_text() makes the value. */
void format_text_key(const struct profile *profile, uint64_t value, struct out *out);
int compare_text_key(const struct profile *profile, uint64_t a, uint64_t b);
void format_number_key(const struct profile *profile, uint64_t value, struct out *out);
