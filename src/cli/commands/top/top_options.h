/* The options of 'top'. */
#pragma once

#include "analysis/annotate/annotation_options.h"
#include "cli/interactive.h"
#include "cli/metrics/metric_options.h"
#include "cli/recording_options.h"
#include "cli/sampling_options.h"
#include "profile/layout.h"

struct top_arguments {
	struct event_arguments events;
	struct metric_arguments metrics;
	struct target_spec target;
	struct sampling_options sampling;
	struct recording_arguments recording;
	struct interface_arguments interface;
	struct annotation_options annotation;
	struct layout_options layout;
	const char *order, *percentage, *widths;
	enum choice children;
	double delay, percent_limit;
	uint64_t entries, least_samples, iterations;
	bool zeroes, hides_kernel, hides_user, group, hierarchy;
};

void top_arguments_free(struct top_arguments *arguments);

extern const struct option_group top_option_groups[];
