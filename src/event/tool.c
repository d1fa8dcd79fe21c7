#include "event/tool.h"

static bool covers_whole_cores(const struct tool_context *context, const struct topology *topology)
{
	const struct cpu_place *places = topology->cpus;

	if (!topology->smt || !context->on_cpus || context->cpus.count == topology->count)
		return !topology->smt || context->on_cpus;
	for (size_t i = 0; i < topology->count; i++)
		for (size_t j = 0; j < i; j++)
			if (cpu_places_share_core(&places[i], &places[j]) &&
			    cpu_list_has(context->cpus, places[i].cpu) !=
				    cpu_list_has(context->cpus, places[j].cpu))
				return false;
	return true;
}

static struct tacho_error *topology_constant(const struct tool_context *context,
					     enum tool_event tool, double *value)
{
	const struct topology *topology;

	TRY(machine_topology(context->machine, &topology));
	*value = (double)(tool == TOOL_NUM_CORES      ? topology->cores
			  : tool == TOOL_NUM_DIES     ? topology->dies
			  : tool == TOOL_NUM_PACKAGES ? topology->sockets
			  : tool == TOOL_SMT_ON       ? topology->smt
						      : covers_whole_cores(context, topology));
	return NULL;
}

static struct tacho_error *count_cpus(struct machine *machine, bool online_only, double *value)
{
	char text[SYSFS_VALUE_LIMIT];
	struct cpu_list cpus;

	if (online_only || !machine_read(machine, text, sizeof(text), "devices/system/cpu/present"))
		TRY(machine_online_cpus(machine, &cpus));
	else
		TRY(cpu_list_parse(&machine->arena, text, &cpus));
	*value = (double)cpus.count;
	return NULL;
}

static struct tacho_error *read_slots(struct machine *machine, const struct pmu *core,
				      double *value)
{
	const pmu_vec *cores;
	uint64_t slots = 0;

	TRY(machine_core_pmus(machine, &cores));
	if (cores->count)
		pmu_capability(core ? core : cores->items[0], "slots", &slots);
	*value = slots ? (double)slots : -1;
	return NULL;
}

static bool has_persistent_memory(const struct machine *machine)
{
	char range[64];

	return machine_read(machine, range, sizeof(range), "bus/nd/devices/region0/size");
}

struct tacho_error *tool_constant(const struct tool_context *context, const struct pmu *core,
				  enum tool_event tool, double *value)
{
	switch (tool) {
	case TOOL_NUM_CPUS:
	case TOOL_NUM_CPUS_ONLINE:
		return count_cpus(context->machine, tool == TOOL_NUM_CPUS_ONLINE, value);
	case TOOL_SLOTS:
		return read_slots(context->machine, core, value);
	case TOOL_HAS_PMEM:
		*value = has_persistent_memory(context->machine);
		return NULL;
	case TOOL_SYSTEM_TSC_FREQ:
		*value = machine_tsc_frequency();
		*value = *value > 0 ? *value : -1;
		return NULL;
	case TOOL_TARGET_CPU:
		*value = context->on_cpus;
		return NULL;
	default:
		return topology_constant(context, tool, value);
	}
}
