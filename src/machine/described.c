#include "machine/described.h"

#include "base/text.h"
#include "machine/pmu.h"

/* "GenuineIntel,6,151,2" becomes "GenuineIntel-6-97-2". */
static struct tacho_error *set_cpuid(struct machine *machine, const char *stored)
{
	AUTO_VEC string_vec parts = {0};
	uint64_t model, stepping;

	TRY(text_split(&machine->arena, stored, ",", &parts));
	TRY_ALLOC(machine->cpuid = parts.count == 4 && parse_u64(parts.items[2], &model) &&
						   parse_u64(parts.items[3], &stepping)
					   ? arena_format(&machine->arena, "%s-%s-%X-%X",
							  parts.items[0], parts.items[1],
							  (unsigned)model, (unsigned)stepping)
					   : arena_string(&machine->arena, stored));
	return NULL;
}

struct tacho_error *machine_create_described(const char *cpuid, const string_vec *core_pmus,
					     struct machine **result)
{
	AUTO(machine_destroy_p) struct machine *machine = NULL;

	TRY(machine_create(&machine));
	machine->sysfs = "/dev/null";
	machine->has_pmu_names = machine->has_all_pmus = machine->has_core_pmus = true;
	TRY(set_cpuid(machine, cpuid ? cpuid : ""));
	VEC_FOREACH(name, core_pmus) {
		struct pmu *pmu = arena_alloc(&machine->arena, sizeof(*pmu));

		TRY_ALLOC(pmu);
		*pmu = (struct pmu){.machine = machine, .kind = PMU_CORE, .identifier = ""};
		TRY_ALLOC(pmu->name = arena_string(&machine->arena, *name));
		TRY(VEC_PUSH(&machine->loaded_pmus, pmu));
		TRY(VEC_PUSH(&machine->all_pmus, pmu));
		TRY(VEC_PUSH(&machine->core_pmus, pmu));
		TRY(VEC_PUSH(&machine->pmu_names, pmu->name));
	}
	*result = TAKE(machine);
	return NULL;
}
