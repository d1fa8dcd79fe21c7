/* The options that 'record' and 'top' share. */
#pragma once

#include "cli/command.h"
#include "count/target.h"
#include "sample/options.h"

/* A --filter, and the number of -e options that came before it. */
struct event_filter {
	size_t after;
	const char *text;
};

struct event_arguments {
	string_vec words; /* as for -e; none: the default events */
	VEC(struct event_filter) filters;
};

void event_arguments_free(struct event_arguments *arguments);
/* Appends the events, or the default ones, each with its filter and its cgroup. */
MUST_CHECK struct tacho_error *event_arguments_parse(const struct event_arguments *arguments,
						     struct event_names *names,
						     const struct target_spec *target,
						     bool hybrid_instructions,
						     struct event_list *list);

/* With offsets in a struct event_arguments, and in a struct sampling_options. */
extern const struct option sampled_event_options[], sampling_rate_options[], branch_options[];
