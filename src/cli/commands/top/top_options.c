#include "cli/commands/top/top_options.h"

#include "cli/annotation_options.h"
#include "cli/target_options.h"

void top_arguments_free(struct top_arguments *arguments)
{
	event_arguments_free(&arguments->events);
	metric_arguments_free(&arguments->metrics);
	target_spec_free(&arguments->target);
}

#define AT(field) offsetof(struct top_arguments, field)

static const struct option options[] = {
	{'d', "delay", "SECONDS", "the time between updates (default: 2)", OPTION_DOUBLE,
	 AT(delay)},
	{'s', "sort", "KEY,...", "group by these keys, as in 'report' (default: dso,symbol)",
	 OPTION_TEXT, AT(layout.sort)},
	{0, "fields", "FIELD,...", "show these columns, as in 'report'", OPTION_TEXT,
	 AT(layout.fields)},
	{0, "order", "instructions|time",
	 "what orders the rows on a hybrid machine (default: the setting top.order)", OPTION_TEXT,
	 AT(order)},
	{'z', "zero", NULL, "forget old samples at each update, instead of letting them fade",
	 OPTION_FLAG, AT(zeroes)},
	{'E', "entries", "N", "show this many rows", OPTION_U64, AT(entries)},
	{'f', "count-filter", "N", "show only rows with this many samples", OPTION_U64,
	 AT(least_samples)},
	{0, "percent-limit", "PERCENT", "show only rows with this share", OPTION_DOUBLE,
	 AT(percent_limit)},
	{'K', "hide_kernel_symbols", NULL, "hide the kernel's functions", OPTION_FLAG,
	 AT(hides_kernel)},
	{'U', "hide_user_symbols", NULL, "hide the functions of user space", OPTION_FLAG,
	 AT(hides_user)},
	{'n', "show-nr-samples", NULL, "add a column of samples", OPTION_FLAG, AT(layout.samples)},
	{0, "show-total-period", NULL, "add a column of events", OPTION_FLAG, AT(layout.period)},
	{0, "children", NULL, "with stacks, count what a function called too (default: on)",
	 OPTION_CHOICE, AT(children)},
	{0, "group", NULL, "show all events side by side", OPTION_FLAG, AT(group)},
	{0, "group-sort-idx", "N", "order a group's rows by its event N, counted from 0",
	 OPTION_U64, AT(layout.ordering_member)},
	{'H', "hierarchy", NULL, "print plain text, with a level of rows for each key", OPTION_FLAG,
	 AT(hierarchy)},
	{0, "parent", "REGEX", "add a column with the innermost caller that matches", OPTION_TEXT,
	 AT(recording.stream.shape.parent)},
	{0, "exclude-other", NULL, "hide samples that have no such caller", OPTION_FLAG,
	 AT(recording.stream.shape.needs_parent)},
	{0, "percentage", "relative|absolute",
	 "give shares of what the filters leave, or of all samples (default)", OPTION_TEXT,
	 AT(percentage)},
	{'w', "column-widths", "WIDTHS",
	 "the columns' widths in plain text, where 0 fits the content", OPTION_TEXT, AT(widths)},
	{'v', "verbose", NULL, "say where missing symbols were looked for", OPTION_FLAG,
	 AT(recording.stream.is_verbose)},
	{0, "all-cgroups", NULL, "take each sample's cgroup, for the key 'cgroup'", OPTION_FLAG,
	 AT(sampling.cgroups)},
	{0, "force", NULL, "no effect: tacho reads a file whoever owns it", OPTION_NO_EFFECT},
	{0, "no-bpf-event", NULL, "no effect: BPF programs are named at no cost", OPTION_NO_EFFECT},
	{0, "num-thread-synthesize", "N", "no effect: one thread reads /proc", OPTION_NO_EFFECT},
	{0, "comms", "NAMES", "only these commands", OPTION_TEXT,
	 AT(recording.stream.filter.comms)},
	{0, "dsos", "NAMES", "only these objects", OPTION_TEXT, AT(recording.stream.filter.dsos)},
	{0, "symbols", "NAMES", "only these functions", OPTION_TEXT,
	 AT(recording.stream.filter.symbols)},
	{'i', "no-inherit", NULL, "leave out the children and new threads of the tasks",
	 OPTION_FLAG, AT(sampling.no_inherit)},
	{0, "iterations", "N", "print plain text, and stop after N updates", OPTION_U64,
	 AT(iterations)},
	{0},
};

const struct option_group top_option_groups[] = {{options, 0},
						 {interface_options, AT(interface)},
						 {sampled_event_options, AT(events)},
						 {live_metric_options, AT(metrics)},
						 {metric_sampling_options, AT(metrics)},
						 {target_options, AT(target)},
						 {cgroup_options, AT(target)},
						 {sampling_rate_options, AT(sampling)},
						 {branch_options, AT(sampling)},
						 {hybrid_options, AT(recording)},
						 {stack_options, AT(recording)},
						 {switch_options, AT(recording)},
						 {shape_options, AT(recording)},
						 {symbol_options, AT(recording)},
						 {annotation_option_table, AT(annotation)},
						 {0}};
