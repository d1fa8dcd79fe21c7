#include "cli/metrics/metric_options.h"

#define METRIC_FILE_HELP "read events and metrics from this JSON file, over those of the catalog"
#define DEFINE_HELP "set a constant that formulas use"

void metric_arguments_free(struct metric_arguments *arguments)
{
	VEC_FREE(&arguments->sampling.metrics);
	VEC_FREE(&arguments->metric_files);
	VEC_FREE(&arguments->defines);
	free(TAKE(arguments->definitions));
}

struct tacho_error *metric_arguments_parse(struct metric_arguments *metrics,
					   const struct event_arguments *events,
					   struct event_names *names,
					   const struct target_spec *target,
					   const struct sampling_options *sampling,
					   bool hybrid_instructions, struct event_list *list)
{
	bool is_wanted = metric_sampling_is_wanted(&metrics->sampling);

	if (!is_wanted && (metrics->defines.count || metrics->sampling.reads_no_group))
		return error_new("--define and --metric-no-group need --metrics or --topdown");
	VEC_FOREACH(file, &metrics->metric_files)
		TRY(VEC_PUSH(&names->metric_files, *file));
	VEC_FOREACH(define, &metrics->defines)
		TRY(VEC_PUSH(&names->defines, *define));
	names->pmu_filter = metrics->core_type;
	if (!is_wanted)
		return event_arguments_parse(events, names, target, hybrid_instructions, list);
	if (events->words.count)
		TRY(event_arguments_parse(events, names, &(struct target_spec){0}, false, list));
	metrics->sampling.is_inherited = !sampling->no_inherit && !sampling->per_thread &&
					 !target->all_cpus && !target->cgroups.count;
	TRY(metric_sampling_plan(names, &metrics->sampling, list, &metrics->definitions));
	return target_assign_cgroups(target, list);
}

#define AT(field) .offset = offsetof(struct metric_arguments, field)

#define METRICS_OPTION(letter)                                                                  \
	{                                                                                       \
		letter, "metrics", "METRIC,...",                                                \
			"sample what gives each function these metrics or groups", OPTION_LIST, \
			AT(sampling.metrics), .completion = COMPLETE_METRIC                     \
	}

const struct option sampled_metric_options[] = {METRICS_OPTION('M'), {0}};
const struct option live_metric_options[] = {METRICS_OPTION(0), {0}};

const struct option metric_sampling_options[] = {
	{0, "topdown", NULL, "sample what splits each function's pipeline slots", OPTION_FLAG,
	 AT(sampling.topdown)},
	{0, "td-level", "N", "how deep --topdown goes (default: 2)", OPTION_INT,
	 AT(sampling.topdown_level)},
	{0, "metric-no-group", NULL,
	 "let each event of a metric take its own samples: sharper by line, but noisier",
	 OPTION_FLAG, AT(sampling.reads_no_group)},
	{0, "metric-file", "FILE", METRIC_FILE_HELP, OPTION_LIST, AT(metric_files),
	 .completion = COMPLETE_FILE},
	{0, "define", "NAME=VALUE", DEFINE_HELP, OPTION_LIST, AT(defines)},
	{0, "cputype", "TYPE", "on a hybrid machine, use only this core type, such as atom",
	 OPTION_TEXT, AT(core_type)},
	{0},
};

#define IN_CHOICE(field) .offset = offsetof(struct metric_choice, field)

const struct option recorded_metric_options[] = {
	{0, "metrics", "METRIC,...",
	 "compute these metrics or groups from the recording's events, or none (default: those it "
	 "stores)",
	 OPTION_TEXT, IN_CHOICE(names), .completion = COMPLETE_METRIC},
	{0},
};

const struct option metric_source_options[] = {
	{0, "metric-file", "FILE", METRIC_FILE_HELP, OPTION_LIST, IN_CHOICE(metric_files),
	 .completion = COMPLETE_FILE},
	{0, "define", "NAME=VALUE", DEFINE_HELP, OPTION_LIST, IN_CHOICE(defines)},
	{0},
};
