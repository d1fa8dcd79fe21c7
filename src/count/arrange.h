/*
 * Regroups events so that each gets to run. Afterwards a group's members name their leader but may
 * be anywhere in the list, so that events keep the order in which they were asked for.
 */
#pragma once

#include "event/probe.h"

/* Splits each group that could never run, with a note unless it is weak. */
void arrange_split_groups(struct event_list *list, struct prober *prober,
			  const struct notes *notes);

/* Puts Intel's top-down events under a slots leader, which is added where there is none. */
MUST_CHECK struct tacho_error *arrange_topdown(struct event_list *list);

/* Spreads the groups over runs in which none has to wait. Returns the number of runs. */
unsigned arrange_passes(struct event_list *list, struct prober *prober);

/* Whether any core type has more events than it can count at once. */
bool arrange_any_take_turns(const struct event_list *list, const pmu_vec *cores,
			    struct prober *prober);

/*
 * For a thread on a hybrid machine: adds a pinned event to each core type whose events take turns,
 * to tell waiting for a counter from running on another type.
 */
MUST_CHECK struct tacho_error *arrange_core_clocks(struct event_list *list, const pmu_vec *cores,
						   struct prober *prober,
						   const struct notes *notes);
