/* Which samples and functions the user asked to see. */
#pragma once

#include "base/arena.h"
#include "base/choice.h"
#include "base/vec.h"
#include "perfdata/format/record.h"
#include "perfdata/read/time_ranges.h"

/* As typed: lists have commas between their items. NULL accepts everything. */
struct filter_options {
	const char *comms, *pids, *tids, *cpus, *times, *dsos, *symbols;
	const char *symbol_part; /* names that hold this text */
	const char *outermost;   /* functions whose callers are left out of stacks */
	const char *sockets;
	const char *switch_on, *switch_off; /* events, between whose samples the others count */
	bool shows_switches;
};

/* All zeros accepts everything. */
struct filter {
	string_vec comms, dsos, symbols, outermost;
	int_vec pids, tids, cpus, sockets;
	const struct recording_info *info;
	const struct recorded_event *switch_on, *switch_off; /* may be NULL */
	bool shows_switches;
	time_range_vec times;
	const char *symbol_part;
	struct arena arena;
};

/* The info gives the span that percentages of time refer to. */
MUST_CHECK struct tacho_error *filter_parse(const struct filter_options *options,
					    const struct recording_info *info,
					    struct filter *filter);
void filter_free(struct filter *filter);

/* By time and CPU. What these leave out does not count towards the totals either. */
bool filter_covers(const struct filter *filter, const struct sample *sample);
/* The same for a wait that lasts for its period and ends at its time. It keeps the part covered. */
bool filter_clip_wait(const struct filter *filter, struct sample *sample);
/* Whether the sample counts, by --switch-on and --switch-off. It must see every sample in turn. */
bool filter_follow_switch(const struct filter *filter, const struct sample *sample,
			  enum choice *is_on);
bool filter_accepts_thread(const struct filter *filter, const struct sample *sample,
			   const char *comm);

static inline bool filter_has_span(const struct filter *filter)
{
	return filter->cpus.count || filter->times.count || filter->switch_on || filter->switch_off;
}

static inline bool filter_has_threads(const struct filter *filter)
{
	return filter->pids.count || filter->tids.count || filter->comms.count ||
	       filter->sockets.count;
}

static inline bool filter_has_functions(const struct filter *filter)
{
	return filter->dsos.count || filter->symbols.count || filter->symbol_part;
}

/* `symbol` may be NULL. */
bool filter_accepts_function(const struct filter *filter, const char *short_dso,
			     const char *long_dso, const char *symbol);
bool filter_ends_stack_at(const struct filter *filter, const char *symbol);
