/* From the names of metrics and groups to what each needs on each core type. */
#include "metric/metrics.h"

#include "base/text.h"
#include "metric/bind.h"

#include <stdio.h>
#include <strings.h>

#define NO_COUNTERS                                                                             \
	"this machine shows no hardware counters, as most virtual machines do; use bare metal " \
	"or a guest with a virtual PMU. 'tacho record' still finds where the time goes"

static void instance_free(struct metric_instance *instance)
{
	VEC_FREE(&instance->inputs);
	VEC_FREE(&instance->threshold_inputs);
	VEC_FREE(&instance->groups);
}

void metric_set_free(struct metric_set *set)
{
	VEC_FOREACH(instance, &set->instances)
		instance_free(instance);
	VEC_FREE(&set->instances);
	VEC_FREE(&set->inputs);
	VEC_FREE(&set->groups);
	VEC_FREE(&set->nodes);
	VEC_FREE(&set->bindings);
	map_free(&set->binding_by_leaf);
	event_list_free(&set->pool);
}

struct collector {
	struct metric_set *set;
	const struct metric_node *node;
	uint64_t stamp;
	u32_vec *inputs;
};

static struct tacho_error *collect_leaf(void *context, const struct expr *leaf)
{
	struct collector collector = *(struct collector *)context;
	const struct name_binding *binding = metric_binding(collector.set, leaf);

	if (binding->kind == BOUND_NUMBER)
		return NULL;
	if (binding->kind == BOUND_MISSING)
		return check_missing(collector.set, collector.node, leaf);
	if (binding->kind == BOUND_METRIC) {
		if (binding->node->visit_stamp == collector.stamp)
			return NULL;
		binding->node->visit_stamp = collector.stamp;
		collector.node = binding->node;
		return metric_visit(collector.set, binding->node->formula, collect_leaf,
				    &collector);
	}
	VEC_FOREACH(input, collector.inputs)
		if (*input == binding->input)
			return NULL;
	return VEC_PUSH(collector.inputs, binding->input);
}

static struct tacho_error *collect_inputs(struct metric_set *set, const struct metric_node *node,
					  const struct expr *expr, u32_vec *inputs)
{
	struct collector collector = {
		.set = set, .node = node, .stamp = ++set->stamp, .inputs = inputs};

	return metric_visit(set, expr, collect_leaf, &collector);
}

static bool uses_core(const struct metric_set *set, const struct metric_instance *instance)
{
	VEC_FOREACH(input, &instance->inputs)
		if (event_is_on(metric_input_event(set, *input), PMU_CORE))
			return true;
	return false;
}

/* Whether an earlier instance says the same. Others of its name are told apart by core type. */
static bool is_repeat(struct metric_set *set, struct metric_instance *added)
{
	const struct metric_node *node = added->node;

	VEC_FOREACH(earlier, &set->instances) {
		if (!text_equal_nocase(earlier->node->metric->name, node->metric->name))
			continue;
		if (earlier->node == node ||
		    (!uses_core(set, earlier) && !uses_core(set, added) &&
		     text_equal(earlier->node->metric->formula, node->metric->formula) &&
		     !node->metric->level)) {
			earlier->in_tree |= added->in_tree;
			earlier->next_level = MAX(earlier->next_level, added->next_level);
			return true;
		}
		earlier->core_name = earlier->node->core->name;
		added->core_name = node->core->name;
	}
	return false;
}

static struct tacho_error *list_children(struct metric_set *set,
					 const struct catalog_metric *parent,
					 const struct pmu *core, catalog_metric_vec *children)
{
	AUTO_VEC catalog_metric_vec all = {0};

	TRY(catalog_list_metrics(set->names->catalog, core, NULL, &all));
	VEC_FOREACH(metric, &all)
		if (metric_is_child(*metric, parent))
			TRY(VEC_PUSH(children, *metric));
	return NULL;
}

static struct tacho_error *add_instance(struct metric_set *set, const struct catalog_metric *metric,
					struct pmu *core, bool in_tree)
{
	AUTO(instance_free) struct metric_instance instance = {.in_tree = in_tree && metric->level};
	AUTO_VEC catalog_metric_vec children = {0};

	if (instance.in_tree)
		TRY(list_children(set, metric, core, &children));
	VEC_FOREACH(child, &children)
		if (!instance.next_level || (*child)->level < instance.next_level)
			instance.next_level = (*child)->level;
	TRY(bind_metric(set, metric, core, &instance.node));
	struct metric_node *node = instance.node;
	TRY(collect_inputs(set, node, node->formula, &instance.inputs));
	TRY(bind_threshold(set, node));
	if (node->threshold)
		TRY(collect_inputs(set, node, node->threshold, &instance.threshold_inputs));
	if (uses_core(set, &instance) && core->machine->core_pmus.count > 1)
		instance.core_name = core->name;
	if (is_repeat(set, &instance))
		return NULL;
	TRY(VEC_PUSH(&set->instances, instance));
	instance = (struct metric_instance){0};
	return NULL;
}

static bool names_tree(const char *group)
{
	return !strncasecmp(group, "TopdownL", strlen("TopdownL")) ||
	       !strncasecmp(group, "PipelineL", strlen("PipelineL")) ||
	       text_ends_with(group, "_group");
}

/* Adds a metric, or a group's metrics, on every core type. */
static struct tacho_error *add_name(struct metric_set *set, const char *name, bool *found)
{
	AUTO_VEC pmu_vec cores = {0};
	struct catalog *catalog;

	*found = false;
	TRY(event_names_catalog(set->names, &catalog));
	TRY(event_names_cores(set->names, &cores));
	if (!cores.count)
		TRY(VEC_PUSH(&cores, NULL));
	VEC_FOREACH(core, &cores) {
		AUTO_VEC catalog_metric_vec members = {0};
		const struct catalog_metric *metric;

		TRY(catalog_find_metric(catalog, *core, name, &metric));
		if (metric)
			TRY(add_instance(set, metric, *core, false));
		TRY(catalog_list_metrics(catalog, *core, text_equal(name, "all") ? NULL : name,
					 &members));
		VEC_FOREACH(member, &members)
			TRY(add_instance(set, *member, *core, names_tree(name)));
		*found |= metric || members.count;
	}
	return NULL;
}

static struct tacho_error *no_topdown(struct metric_set *set)
{
	struct machine *machine = set->names->machine;
	const char *cpuid;

	if (!machine->core_pmus.count)
		return error_hint(
			error_new("top-down analysis needs hardware counters, and there are none"),
			NO_COUNTERS);
	TRY(machine_cpuid(machine, NULL, &cpuid));
	return error_hint(
		error_new("the catalog has no top-down metrics for this CPU (%s)", cpuid),
		"'tacho catalog update' gets the vendors' newest, and --metric-file adds your own");
}

static struct tacho_error *require_counters(struct metric_set *set)
{
	const pmu_vec *cores;

	TRY(machine_core_pmus(set->names->machine, &cores));
	return cores->count ? NULL : no_topdown(set);
}

static struct tacho_error *unknown_metric(struct metric_set *set, const char *name)
{
	struct nearest nearest = {.wanted = name};

	TRY(catalog_offer_metrics(set->names->catalog, true, &nearest));
	return catalog_advise(
		set->names->catalog, name,
		nearest_hint(&nearest,
			     error_new("there is no metric or group '%s' on this machine", name),
			     set->names->machine->core_pmus.count
				     ? "'tacho list metric' shows those that it has"
				     : "'tacho list metric' shows those that it has. "
				       "Also, " NO_COUNTERS));
}

struct tacho_error *metric_set_add(struct metric_set *set, const char *names)
{
	AUTO_VEC string_vec words = {0};
	bool found;

	TRY(text_split(&set->pool.arena, names, ",", &words));
	if (!words.count)
		return error_new("the list of metrics is empty");
	VEC_FOREACH(word, &words) {
		bool is_level_1 = text_equal_nocase(*word, "TopdownL1");

		if (is_level_1)
			TRY(require_counters(set));
		TRY(add_name(set, *word, &found));
		if (!found)
			return is_level_1 ? no_topdown(set) : unknown_metric(set, *word);
	}
	return NULL;
}

struct tacho_error *metric_set_add_topdown(struct metric_set *set, int level)
{
	size_t kept = set->instances.count;
	char group[32];
	bool found = true;

	TRY(require_counters(set));
	for (int depth = 1; depth <= level && found; depth++) {
		snprintf(group, sizeof(group), "TopdownL%d", depth);
		TRY(add_name(set, group, &found));
		if (!found && depth == 1)
			return no_topdown(set);
		if (!found)
			note(set->names->notes,
			     "the catalog's top-down tree for this CPU ends at level %d",
			     depth - 1);
	}
	/* Vendors put other figures in these groups too. */
	for (size_t i = kept; i < set->instances.count; i++) {
		if (set->instances.items[i].in_tree)
			set->instances.items[kept++] = set->instances.items[i];
		else
			instance_free(&set->instances.items[i]);
	}
	set->instances.count = kept;
	return NULL;
}

struct tacho_error *metric_set_add_children(struct metric_set *set, const settled_vec *settled)
{
	set->settled = settled;
	VEC_FOREACH(share, settled) {
		AUTO_VEC catalog_metric_vec children = {0};

		if (share->is_open)
			TRY(list_children(set, share->metric, share->core, &children));
		VEC_FOREACH(child, &children)
			TRY(add_instance(set, *child, share->core, true));
	}
	return NULL;
}
