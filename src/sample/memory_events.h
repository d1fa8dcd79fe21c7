/* The events with which a machine samples its loads and stores. */
#pragma once

#include "machine/pmu.h"
#include "sample/options.h"

/* As "load", "store" or "load,store": ACCESS_LOAD and ACCESS_STORE bits. */
MUST_CHECK struct tacho_error *memory_accesses_parse(const char *text, unsigned *accesses);

#define FAULT_EVENT "page-faults"

/* The texts are as typed, and may be NULL. */
struct memory_request {
	string_vec words; /* tags or events; none: those that sample `types` */
	const char *types, *least_latency;
	bool physical_addresses;
	bool for_contention;  /* samples have their CPU, and their physical address where allowed */
	char *const *command; /* for hints */
	struct sampling_options *sampling; /* gains what memory samples need */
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

/* Appends the texts of the events to record, and says what they sample more or less. */
MUST_CHECK struct tacho_error *memory_events_choose(const struct memory_events *list,
						    const struct memory_request *request,
						    const struct notes *notes, string_vec *texts);

/*
 * From Sapphire Rapids on, the kernel gives a load's source only in a group with mem-loads-aux
 * before it. This inserts that event wherever the options need it.
 */
MUST_CHECK struct tacho_error *memory_events_add_leaders(struct event_list *list,
							 const struct sampling_options *options);
bool memory_event_is_auxiliary(const struct event *event);
