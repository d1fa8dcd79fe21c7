/* The events with which a machine samples its loads and stores. */
#pragma once

#include "machine/pmu.h"

/* As "load", "store" or "load,store": ACCESS_LOAD and ACCESS_STORE bits. */
MUST_CHECK struct tacho_error *memory_accesses_parse(const char *text, unsigned *accesses);

struct memory_request {
	uint64_t least_latency; /* in cycles; 0 is no threshold */
	bool has_least_latency; /* false: the usual one */
	bool one_privilege;     /* only the user's or the kernel's accesses are wanted */
	bool physical_addresses;
};

struct memory_event {
	const char *tag;  /* perf's short name, as "ldlat-loads" */
	const char *text; /* as for -e */
	unsigned accesses;
	bool has_threshold; /* it takes the request's least latency */
};

/* All zeros is an empty list. A tag comes once for each PMU, so on every core type. */
struct memory_events {
	VEC(struct memory_event) events;
	struct arena arena;
};

/* Lists nothing on a machine that cannot sample memory accesses. */
MUST_CHECK struct tacho_error *memory_events_find(struct machine *machine,
						  const struct memory_request *request,
						  struct memory_events *list);
void memory_events_free(struct memory_events *list);

/* Appends the texts that sample these accesses, and says what they sample more or less. */
MUST_CHECK struct tacho_error *memory_events_choose(const struct memory_events *list,
						    unsigned accesses, const struct notes *notes,
						    string_vec *texts);
