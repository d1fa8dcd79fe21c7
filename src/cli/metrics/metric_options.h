/* The options that ask for metrics: of commands that sample, and of those that read a recording. */
#pragma once

#include "cli/sampling_options.h"
#include "profile/metrics/recorded.h"
#include "profile/metrics/sampling.h"

struct metric_arguments {
	struct metric_sampling sampling;
	string_vec metric_files, defines;
	const char *core_type;
	char *definitions; /* of the metrics, once the events are chosen; NULL if there are none */
};

void metric_arguments_free(struct metric_arguments *arguments);

/*
 * As event_arguments_parse, and then appends the metrics' events, which take the place of the
 * default ones.
 */
MUST_CHECK struct tacho_error *
metric_arguments_parse(struct metric_arguments *metrics, const struct event_arguments *events,
		       struct event_names *names, const struct target_spec *target,
		       const struct sampling_options *sampling, bool hybrid_instructions,
		       struct event_list *list);

/*
 * With offsets in a struct metric_arguments: -M; the same without its letter, where that is the
 * disassembler's style; and the options that go with either.
 */
extern const struct option sampled_metric_options[], live_metric_options[],
	metric_sampling_options[];
/* With offsets in a struct metric_choice: --metrics, and the options that go with it. */
extern const struct option recorded_metric_options[], metric_source_options[];
