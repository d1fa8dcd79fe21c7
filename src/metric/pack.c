/*
 * Packs the events of all metrics into few groups. First come the sets of events that a metric
 * wants counted together, largest first, each into the group that it adds least to. Then come the
 * events of metrics that fit no group and those of thresholds, wherever there is room.
 */
#include "machine/permissions.h"

#include "metric/metrics.h"
#include <string.h>

/* Inputs of one PMU that one metric wants in one group. */
struct demand {
	struct metric_group wanted;
	size_t instance;
};

struct packer {
	struct metric_set *set;
	struct metric_packing packing;
	struct prober *prober;
	VEC(struct demand) demands;
};

static void packer_free(struct packer *packer)
{
	VEC_FREE(&packer->demands);
}

/* Whether two inputs take counters of the same PMUs, box for box. */
static bool compete(const struct metric_set *set, uint32_t a, uint32_t b)
{
	const struct event *left = metric_input_event(set, a), *right = metric_input_event(set, b);
	size_t boxes = set->inputs.items[a].count;

	if (!event_takes_counter(left) || boxes != set->inputs.items[b].count)
		return false;
	for (size_t box = 0; box < boxes; box++)
		if (left[box].pmu != right[box].pmu ||
		    left[box].cpus.items != right[box].cpus.items)
			return false;
	return true;
}

static bool has_input(const struct metric_group *group, uint32_t input)
{
	for (size_t i = 0; i < group->count; i++)
		if (group->inputs[i] == input)
			return true;
	return false;
}

static size_t count_new(const struct metric_group *group, const struct metric_group *wanted)
{
	size_t count = 0;

	for (size_t i = 0; i < wanted->count; i++)
		count += !has_input(group, wanted->inputs[i]);
	return count;
}

static bool fits(const struct packer *packer, const struct metric_group *group)
{
	const struct event *events[GROUP_LIMIT];

	for (size_t i = 0; i < group->count; i++)
		events[i] = metric_input_event(packer->set, group->inputs[i]);
	return group->count == 1 || probe_fits(packer->prober, events, group->count);
}

static bool try_to_join(const struct packer *packer, struct metric_group *group,
			const struct metric_group *wanted)
{
	struct metric_group joined = *group;

	if (group->count + count_new(group, wanted) > GROUP_LIMIT)
		return false;
	for (size_t i = 0; i < wanted->count; i++)
		if (!has_input(group, wanted->inputs[i]))
			joined.inputs[joined.count++] = wanted->inputs[i];
	if (joined.count > group->count &&
	    (!probe_is_cheap(packer->prober, metric_input_event(packer->set, wanted->inputs[0])) ||
	     !fits(packer, &joined)))
		return false;
	*group = joined;
	return true;
}

/* The group from `first` on that now holds the wanted inputs, or the number of groups. */
static size_t join_best_group(const struct packer *packer, const struct metric_group *wanted,
			      size_t first)
{
	const struct metric_set *set = packer->set;

	for (size_t added = 0; added <= wanted->count; added++) {
		for (size_t i = first; i < set->groups.count; i++) {
			struct metric_group *group = &set->groups.items[i];

			if (compete(set, group->inputs[0], wanted->inputs[0]) &&
			    count_new(group, wanted) == added && try_to_join(packer, group, wanted))
				return i;
		}
	}
	return set->groups.count;
}

/* Puts the inputs in one of the groups from `first` on, or in a new one. */
static struct tacho_error *place(const struct packer *packer, const struct metric_group *wanted,
				 size_t first, struct metric_instance *instance)
{
	struct metric_set *set = packer->set;
	size_t index = packer->packing.no_group ? set->groups.count
						: join_best_group(packer, wanted, first);

	if (index == set->groups.count)
		TRY(VEC_PUSH(&set->groups, *wanted));
	for (size_t i = 0; i < wanted->count; i++) {
		struct metric_input *input = &set->inputs.items[wanted->inputs[i]];

		input->home = input->placed ? input->home : (uint32_t)index;
		input->placed = true;
	}
	return VEC_PUSH(&instance->groups, (uint32_t)index);
}

static struct tacho_error *forbids_group(const struct metric_set *set,
					 const struct catalog_metric *metric, bool *forbids)
{
	double smt = 0;

	if (metric->constraint == METRIC_NO_GROUP_EVENTS_SMT)
		TRY(tool_constant(&set->target, NULL, TOOL_SMT_ON, &smt));
	*forbids = metric->constraint == METRIC_NO_GROUP_EVENTS || smt > 0 ||
		   (metric->constraint == METRIC_NO_GROUP_EVENTS_NMI && nmi_watchdog_enabled());
	return NULL;
}

/* Top-down events are read as one, so they stay together whatever becomes of the rest. */
static void keep_topdown_only(const struct metric_set *set, struct metric_group *group)
{
	size_t kept = 0;

	for (size_t i = 0; i < group->count; i++) {
		const struct event *event = metric_input_event(set, group->inputs[i]);

		if (event_needs_slots(event) || event_is_slots(event))
			group->inputs[kept++] = group->inputs[i];
	}
	group->count = kept;
}

/* The bars of a histogram add up only if all of them were counted at the same time. */
static void widen_to_histogram(const struct packer *packer, const struct metric_instance *bar,
			       struct metric_group *wanted)
{
	const char *histogram = bar->node->metric->histogram;
	struct metric_group all = *wanted;

	VEC_FOREACH(other, &packer->set->instances) {
		if (!other->node->metric->histogram ||
		    strcmp(other->node->metric->histogram, histogram) != 0)
			continue;
		VEC_FOREACH(input, &other->inputs)
			if (compete(packer->set, all.inputs[0], *input) &&
			    !has_input(&all, *input) && all.count < GROUP_LIMIT)
				all.inputs[all.count++] = *input;
	}
	if (fits(packer, &all))
		*wanted = all;
}

static struct tacho_error *add_demands(struct packer *packer, size_t index)
{
	const struct metric_set *set = packer->set;
	const struct metric_instance *instance = &set->instances.items[index];
	const u32_vec *inputs = &instance->inputs;
	bool forbidden;

	TRY(forbids_group(set, instance->node->metric, &forbidden));
	for (size_t first = 0; first < inputs->count; first++) {
		struct demand demand = {.instance = index};
		bool is_first = true;

		for (size_t i = 0; i < inputs->count && is_first; i++) {
			if (!compete(set, inputs->items[first], inputs->items[i]))
				continue;
			is_first = i >= first;
			if (demand.wanted.count < GROUP_LIMIT)
				demand.wanted.inputs[demand.wanted.count++] = inputs->items[i];
		}
		if (!is_first || demand.wanted.count < 2)
			continue;
		if (instance->node->metric->histogram && !packer->packing.no_merge)
			widen_to_histogram(packer, instance, &demand.wanted);
		if (forbidden || !fits(packer, &demand.wanted))
			keep_topdown_only(set, &demand.wanted);
		if (demand.wanted.count > 1)
			TRY(VEC_PUSH(&packer->demands, demand));
	}
	return NULL;
}

static int compare_demands(const void *a, const void *b)
{
	const struct demand *left = a, *right = b;
	int order = COMPARE(right->wanted.count, left->wanted.count);

	return order ? order : COMPARE(left->instance, right->instance);
}

static struct tacho_error *place_loose(const struct packer *packer,
				       struct metric_instance *instance, const u32_vec *inputs,
				       size_t first_group)
{
	struct metric_set *set = packer->set;

	ASSUME(inputs);
	VEC_FOREACH(input, inputs) {
		bool own_copy = packer->packing.no_merge &&
				event_takes_counter(metric_input_event(set, *input));
		bool has = set->inputs.items[*input].placed && !own_copy;

		for (size_t i = first_group; own_copy && i < set->groups.count; i++)
			has |= has_input(&set->groups.items[i], *input);
		if (!has)
			TRY(place(packer, &(struct metric_group){.inputs = {*input}, .count = 1},
				  first_group, instance));
	}
	return NULL;
}

static bool wants_threshold(const struct packer *packer, const struct metric_instance *instance)
{
	return !packer->packing.no_threshold &&
	       !(instance->node->metric->constraint == METRIC_NO_THRESHOLD_AND_NMI &&
		 nmi_watchdog_enabled());
}

/* Packs the instances from `first` to before `end` into new groups. */
static struct tacho_error *pack_instances(struct packer *packer, size_t first, size_t end)
{
	struct metric_instance *instances = packer->set->instances.items;
	size_t first_group = packer->set->groups.count;

	packer->demands.count = 0;
	for (size_t i = first; i < end && !packer->packing.no_group; i++)
		TRY(add_demands(packer, i));
	VEC_SORT(&packer->demands, compare_demands);
	VEC_FOREACH(demand, &packer->demands)
		TRY(place(packer, &demand->wanted, first_group, &instances[demand->instance]));
	for (size_t i = first; i < end; i++)
		TRY(place_loose(packer, &instances[i], &instances[i].inputs, first_group));
	for (size_t i = first; i < end; i++)
		if (wants_threshold(packer, &instances[i]))
			TRY(place_loose(packer, &instances[i], &instances[i].threshold_inputs,
					first_group));
	return NULL;
}

/* An event of the list that takes no counter and counts the same, or the list's length. */
static size_t find_twin(const struct event_list *list, const struct event *event)
{
	size_t index = 0;

	VEC_FOREACH(listed, &list->events) {
		if (!event_takes_counter(listed) && !listed->group_name && !listed->filter &&
		    events_are_alike(listed, event))
			break;
		index++;
	}
	return index;
}

static struct tacho_error *append_group(const struct metric_set *set, struct metric_group *group,
					struct event_list *list)
{
	size_t boxes = set->inputs.items[group->inputs[0]].count;

	group->first = boxes == 1 ? find_twin(list, metric_input_event(set, group->inputs[0]))
				  : list->events.count;
	if (group->first < list->events.count)
		return NULL;
	for (size_t box = 0; box < boxes; box++) {
		for (size_t i = 0; i < group->count; i++) {
			struct event event = metric_input_event(set, group->inputs[i])[box];

			event.leader = group->first + box * group->count;
			event.origin = group->first + i;
			event.for_metric = true;
			TRY(VEC_PUSH(&list->events, event));
		}
	}
	return NULL;
}

struct tacho_error *metric_set_place(struct metric_set *set, struct metric_packing packing,
				     struct prober *prober, struct event_list *list)
{
	AUTO(packer_free) struct packer packer = {.set = set, .packing = packing, .prober = prober};
	size_t step = packing.no_merge ? 1 : set->instances.count;

	set->groups.count = 0;
	VEC_FOREACH(input, &set->inputs)
		input->placed = false;
	VEC_FOREACH(instance, &set->instances) {
		instance->groups.count = 0;
		/* A metric that lacks an event has no use for its others. */
		if (metric_evaluate(set, instance->node->formula, NULL).status == EXPR_MISSING)
			instance->inputs.count = instance->threshold_inputs.count = 0;
	}
	for (size_t first = 0; first < set->instances.count; first += step)
		TRY(pack_instances(&packer, first, first + step));
	VEC_FOREACH(group, &set->groups)
		TRY(append_group(set, group, list));
	return NULL;
}
