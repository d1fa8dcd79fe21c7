/* Readings scaled for multiplexing, added up by CPU, core or thread, and averaged over runs. */
#pragma once

#include "count/readings.h"
#include "event/tool.h"

enum aggregation {
	AGGREGATE_ALL,
	AGGREGATE_CPU,
	AGGREGATE_CORE,
	AGGREGATE_CLUSTER,
	AGGREGATE_CACHE,
	AGGREGATE_DIE,
	AGGREGATE_SOCKET,
	AGGREGATE_NODE,
	AGGREGATE_THREAD,
};

/* "cpu", "core" and so on; NULL for AGGREGATE_ALL. */
const char *aggregation_name(enum aggregation aggregation);

/* In the order in which one takes another's place when they are added. */
enum tally_state {
	TALLY_ABSENT, /* not opened on these CPUs */
	TALLY_UNSUPPORTED,
	TALLY_IDLE,      /* disabled, or its threads never ran */
	TALLY_ELSEWHERE, /* the threads ran, but never on its core type */
	TALLY_STARVED,   /* it never got a counter */
	TALLY_COUNTED,
};

/* A mean, and what its error is computed from. */
struct average {
	double mean, squares;
	unsigned count;
};

void average_add(struct average *average, double value);
/* The standard error of the mean. */
double average_error(const struct average *average);

struct tally {
	enum tally_state state;
	struct average value;    /* before the event's own scale */
	double running, enabled; /* nanoseconds */
	double residency;        /* the share of the time or of the CPUs that was its core type's */
	unsigned counters;
};

enum { BUCKET_LABEL_SIZE = 64 };

/* What is added up: everything, a CPU, a core, a thread... */
struct count_bucket {
	char label[BUCKET_LABEL_SIZE];
	int key[4];
	unsigned sites;
	char core_label[BUCKET_LABEL_SIZE]; /* of a CPU that is its core's first; otherwise "" */
};

struct tally_options {
	enum aggregation aggregation;
	int cache_level; /* 0: the last */
	bool no_scale;
	const struct topology *topology; /* needed for aggregating by CPU, core and so on */
	struct tool_context target;      /* its machine may be NULL; then there are no caches */
};

/* Set `list` and `options`, and zero the rest. */
struct tallies {
	const struct event_list *list;
	struct tally_options options;
	VEC(struct count_bucket) buckets;
	VEC(struct tally) cells; /* a row of buckets for each event */
	struct average duration;
};

void tallies_free(struct tallies *tallies);
/* Forgets the runs so far. */
void tallies_reset(struct tallies *tallies);
/* Adds a run. An event's mean is over the runs that counted it. */
MUST_CHECK struct tacho_error *tallies_add(struct tallies *tallies,
					   const struct readings *readings);

static inline struct tally *tallies_at(const struct tallies *tallies, size_t event, size_t bucket)
{
	return &tallies->cells.items[event * tallies->buckets.count + bucket];
}
