/* A list of events, open on a target. */
#pragma once

#include "count/readings.h"
#include "count/target.h"

struct counters;

struct counter_options {
	bool enable_on_exec; /* threads start counting when they execute their command */
	bool no_inherit;
	unsigned pass; /* leaves out the events of other passes */
	bool has_other_passes;
	bool verbose; /* a note says why each unsupported event is */
	const struct notes *notes;
};

/*
 * Opens the events disabled; one that the machine lacks is no error. Uncore events count on their
 * own CPUs whatever the target. A metric's event that this user may not count costs a note, unless
 * nothing else is left. Names may gain ":u". The arguments must outlive the counters.
 */
MUST_CHECK struct tacho_error *counters_open(struct machine *machine, struct event_list *list,
					     struct target *target,
					     const struct counter_options *options,
					     struct counters **counters);
void counters_close(struct counters *counters);
DEFINE_AUTO(struct counters, counters_close)

/* With enable_on_exec, the first call leaves the threads' events to the kernel. */
void counters_enable(struct counters *counters);
void counters_disable(struct counters *counters);
/* Either of those for tasks that may be forking meanwhile. It takes a few milliseconds. */
void counters_switch(struct counters *counters, bool on);

/* Reads the totals since they were opened. They are valid until the next call. */
MUST_CHECK struct tacho_error *counters_read(struct counters *counters,
					     const struct readings **readings);
