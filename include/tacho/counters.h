/* Counting events and metrics around a region of the caller's own code. */
#ifndef TACHO_COUNTERS_H
#define TACHO_COUNTERS_H

#include <tacho/error.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* For one thread at a time. Different handles are independent. */
struct tacho_counters;

/* Whose work is counted. Uncore events, such as memory traffic, count everyone's in any scope. */
enum {
	TACHO_SCOPE_THREAD,  /* the thread that opens the counters */
	TACHO_SCOPE_PROCESS, /* every thread of the process, and threads and children to come */
	TACHO_SCOPE_SYSTEM,  /* every CPU */
};

enum {
	TACHO_COUNTERS_USER_ONLY = 1,     /* leave out the time in the kernel */
	TACHO_COUNTERS_PER_CORE_TYPE = 2, /* on a hybrid CPU, do not add an event's core types up */
};

/* Zero is the default of every field but `size`. Strings are copied. */
struct tacho_counters_options {
	size_t size; /* sizeof(struct tacho_counters_options) */
	const char
		*events; /* as for `tacho stat -e`; with no metrics either: stat's usual events */
	const char *metrics; /* as for `tacho stat -M` */
	uint64_t scope;      /* TACHO_SCOPE_... */
	uint64_t flags;      /* TACHO_COUNTERS_... */
	/* Told of what is left out, such as the kernel's share; NULL drops that. */
	void (*on_note)(void *context, const char *text);
	void *note_context;
};

/* The library owns values, and may add fields at their end. */
struct tacho_value {
	const char *name;
	const char *unit;      /* "" if there is none */
	const char *core_type; /* the PMU of a hybrid CPU that the value is limited to, or NULL */
	const char *missing;   /* why there is no value, or NULL if there is one */
	double value;          /* scaled up to the whole time; 0 if it is missing */
	double coverage;       /* the share of the time that it was on a counter, from 0 to 1 */
	bool is_metric;
	bool over_threshold; /* the catalog's threshold for the metric says that it matters */
};

struct tacho_counts {
	size_t count;
	const struct tacho_value *const *values; /* the events in order, then the metrics */
	uint64_t duration;                       /* nanoseconds between starts and stops */
};

/* The counters are stopped at first. `options` may be NULL. */
TACHO_API struct tacho_error *tacho_counters_open(const struct tacho_counters_options *options,
						  struct tacho_counters **counters);

/* Counts add up over any number of regions. Neither call allocates, and repeating one is harmless.
 */
TACHO_API void tacho_counters_start(struct tacho_counters *counters);
TACHO_API void tacho_counters_stop(struct tacho_counters *counters);

/* What was counted since opening or resetting, valid until the next read. Works while running. */
TACHO_API struct tacho_error *tacho_counters_read(struct tacho_counters *counters,
						  const struct tacho_counts **counts);

/* Sets the counts to zero, and leaves the counters running or stopped. */
TACHO_API struct tacho_error *tacho_counters_reset(struct tacho_counters *counters);

/* Accepts NULL. */
TACHO_API void tacho_counters_close(struct tacho_counters *counters);

#ifdef __cplusplus
}
#endif

#endif
