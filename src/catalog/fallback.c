/* What is built in for a CPU that the built-in index does not know, or knows only in part. */
#include "base/text.h"
#include "catalog/internal.h"

/* An entry that only amends another does not count. */
static bool has_entry(const struct model *model, enum catalog_layer kind, enum entry_kind entry,
		      const char *name)
{
	enum field body = entry == ENTRY_EVENT ? FIELD_ENCODING : FIELD_FORMULA;

	VEC_FOREACH(layer, &model->layers) {
		struct entry_range range = table_find(&layer->table, entry, name);

		for (; layer->kind == kind && range.first != range.end; range.first++)
			if (table_value(&layer->table, range.first, body))
				return true;
	}
	return false;
}

static bool has_topdown(const struct model *model, enum catalog_layer kind)
{
	return has_entry(model, kind, ENTRY_METRIC, "frontend_bound") ||
	       has_entry(model, kind, ENTRY_METRIC, "tma_frontend_bound");
}

static bool has_arm_slots(const struct pmu *core)
{
	static const char *const events[] = {"stall_slot", "stall_slot_frontend",
					     "stall_slot_backend", "op_retired", "op_spec"};
	uint64_t slots = 0, code;
	bool found = pmu_capability(core, "slots", &slots) && slots;

	for (size_t i = 0; found && i < ARRAY_SIZE(events); i++)
		found = pmu_event_code(core, events[i], &code);
	return found;
}

/* Apple's cores are arm64, but have none of that architecture's events. */
static bool has_basics(const struct model *model, const struct pmu *core)
{
	uint64_t code;

	return has_entry(model, LAYER_BUILT_IN, ENTRY_METRIC, "insn_per_cycle") &&
	       (!text_equal(cpuid_architecture(model->cpuid), "arm64") ||
		has_entry(model, LAYER_BUILT_IN, ENTRY_EVENT, "inst_retired") ||
		pmu_event_code(core, "inst_retired", &code));
}

/* It goes below the imported layer, which then overrides it as it does all that is built in. */
static struct tacho_error *add_built_in(struct model *model, const char *name)
{
	TRY(layers_add_built_in(&model->layers, name, model->cpuid));
	for (struct layer *layer = &model->layers.items[model->layers.count - 1];
	     layer[-1].kind != LAYER_BUILT_IN; layer--) {
		struct layer above = layer[-1];

		layer[-1] = *layer;
		*layer = above;
	}
	return NULL;
}

struct tacho_error *model_add_fallbacks(struct machine *machine, struct model *model)
{
	const struct pmu *core = NULL;
	const pmu_vec *cores;
	const char *cpuid;

	TRY(machine_core_pmus(machine, &cores));
	for (size_t i = 0; i < cores->count && !core; i++) {
		TRY(machine_cpuid(machine, cores->items[i], &cpuid));
		core = text_equal(cpuid, model->cpuid) ? cores->items[i] : NULL;
	}
	if (core && !has_basics(model, core))
		TRY(add_built_in(model, "common/generic.json"));
	if (has_topdown(model, LAYER_BUILT_IN))
		return NULL;
	if (has_topdown(model, LAYER_IMPORTED))
		return add_built_in(model, "vendor_trees.json");
	return core && has_arm_slots(core) ? add_built_in(model, "arm/any_slots.json") : NULL;
}
