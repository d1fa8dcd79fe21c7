#include "cli/machine_names.h"

#include "probe/markers.h"

const struct option catalog_layer_options[] = {
	{0, "metric-file", "FILE",
	 "read events and metrics from this JSON file, over those of the catalog", OPTION_LIST,
	 offsetof(struct event_names, metric_files), .completion = COMPLETE_FILE},
	{0, "define", "NAME=VALUE", "set a constant that formulas use", OPTION_LIST,
	 offsetof(struct event_names, defines)},
	{0, "cputype", "TYPE", "on a hybrid machine, use only this core type, such as atom",
	 OPTION_TEXT, offsetof(struct event_names, pmu_filter)},
	{0, "pmu-filter", "PMU", "the same as --cputype", OPTION_TEXT,
	 offsetof(struct event_names, pmu_filter)},
	{0},
};

struct tacho_error *machine_names_open(struct event_names *names, const struct notes *notes)
{
	names->notes = notes;
	return machine_create(&names->machine);
}

struct tacho_error *machine_names_add_markers(struct event_names *names,
					      const struct invocation *call,
					      const struct target_spec *target)
{
	return markers_offer(
		names->machine,
		&(struct marker_scope){.command = call->argc ? call->argv : NULL,
				       .pids = &target->pids,
				       .tids = &target->tids,
				       .has_other_tasks = target->all_cpus || target->cpus ||
							  target->user || target->cgroups.count,
				       .notes = names->notes});
}

void machine_names_close(struct event_names *names)
{
	event_names_close(names);
	machine_destroy(TAKE(names->machine));
	VEC_FREE(&names->metric_files);
	VEC_FREE(&names->defines);
}
