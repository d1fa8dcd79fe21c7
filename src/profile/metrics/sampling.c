/*
 * Each group has a pace: cycles, or a clock where there is no counter. Its samples read the rest.
 * Groups of one core type take turns, so a count is scaled by all of their paces over its own.
 */
#include "profile/metrics/sampling.h"

#include "base/text.h"
#include "event/open.h"
#include "event/synonyms.h"
#include "machine/permissions.h"
#include "metric/metrics.h"
#include "profile/metrics/binding.h"

#include <ctype.h>
#include <errno.h>

enum { USUAL_TOPDOWN_LEVEL = 2 };

#define LOCATOR_MARK "Sample with: "

struct paced_group {
	struct pmu *core; /* NULL: it has only software events */
	struct event events[GROUP_LIMIT];
	size_t places[GROUP_LIMIT]; /* of each in the list; the first event is the pace */
	size_t count;
};

struct sampling_planner {
	struct metric_set set;
	struct prober prober;
	struct event_list *list;
	VEC(struct paced_group) groups;
	written_metric_vec written;
	u32_vec auxiliary;
	struct pmu *core; /* of the metric that is being bound */
	bool is_trial;    /* only to find its problems, before any event has a place */
};

static void planner_free(struct sampling_planner *planner)
{
	metric_set_free(&planner->set);
	VEC_FREE(&planner->groups);
	VEC_FREE(&planner->written);
	VEC_FREE(&planner->auxiliary);
}

static struct pmu *core_of(const struct metric_set *set, const struct metric_instance *instance)
{
	VEC_FOREACH(input, &instance->inputs)
		if (event_is_on(metric_input_event(set, *input), PMU_CORE))
			return instance->node->core;
	return NULL;
}

static bool can_be_sampled(const struct event *event)
{
	return event->tool == TOOL_NONE &&
	       (event->pmu ? event->pmu->kind == PMU_CORE || event->attr.type < PERF_TYPE_MAX
			   : true);
}

static bool is_topdown(const struct event *event)
{
	return event_is_slots(event) || event_needs_slots(event);
}

/* A vendor's name for plain cycles needs no counter beside the pace. */
static bool is_plain_cycles(const struct event *event)
{
	return event->symbol && event_synonyms(event->symbol) == event_synonyms("cycles") &&
	       !event->has_privilege && !event->has_guest && !strpbrk(event->typed, "=,");
}

static const struct paced_group *find_event(const struct sampling_planner *planner,
					    const struct event *event, size_t *member)
{
	VEC_FOREACH(group, &planner->groups)
		for (*member = 0; group->core == planner->core && *member < group->count; ++*member)
			if (events_are_alike(&group->events[*member], event) ||
			    (group->core && is_plain_cycles(event)))
				return group;
	return NULL;
}

static struct tacho_error *bind_event(const struct sampling_planner *planner, struct arena *arena,
				      const struct event *event, struct bound_part *part)
{
	AUTO_OUT struct out paces = OUT_MEMORY;
	size_t member = 0, groups = 0;
	const struct paced_group *own = find_event(planner, event, &member);

	if (planner->is_trial && can_be_sampled(event)) {
		part->text = event->name;
		return NULL;
	}
	if (!own) {
		TRY_ALLOC(part->problem = arena_format(
				  arena,
				  "it needs %s, which cannot be split by function; 'tacho stat' "
				  "measures it",
				  event->typed));
		return NULL;
	}
	VEC_FOREACH(group, &planner->groups)
		if (group->core == own->core)
			out_printf(&paces, "%s%c%zu", groups++ ? " + " : "", LEAF_PACE,
				   group->places[0]);
	TRY_ALLOC(part->text =
			  groups == 1
				  ? arena_format(arena, "%c%zu", LEAF_EVENT, own->places[member])
				  : arena_format(arena, "(%c%zu * (%s) / %c%zu)", LEAF_EVENT,
						 own->places[member], out_string(&paces),
						 LEAF_EVENT, own->places[0]));
	return out_flush(&paces);
}

static struct tacho_error *bind_leaf(struct formula_binding *binding, UNUSED const void *scope,
				     const struct expr *leaf, struct bound_part *part)
{
	const struct sampling_planner *planner = binding->context;
	const struct name_binding *name = metric_binding(&planner->set, leaf);

	if (name->kind == BOUND_METRIC)
		return formula_bind(binding, name->node, name->node->formula, part);
	if (name->kind == BOUND_INPUT)
		return bind_event(planner, binding->arena,
				  metric_input_event(&planner->set, name->input), part);
	/* A function runs on one CPU at a time. */
	part->number = name->kind == BOUND_CPU_COUNT ? 1 : name->number;
	part->problem = name->kind == BOUND_MISSING ? name->problem : NULL;
	return NULL;
}

static struct tacho_error *bind_instances(struct sampling_planner *planner, bool is_trial)
{
	planner->is_trial = is_trial;
	TRY(VEC_EXTEND_TO(&planner->written, planner->set.instances.count));
	for (size_t i = 0; i < planner->written.count; i++) {
		const struct metric_instance *instance = &planner->set.instances.items[i];
		const struct metric_node *node = instance->node;
		struct written_metric *written = &planner->written.items[i];
		AUTO(formula_binding_free)
		struct formula_binding binding = {.arena = &planner->set.pool.arena,
						  .bind_leaf = bind_leaf,
						  .context = planner};

		if (written->problem)
			continue;
		planner->core = core_of(&planner->set, instance);
		*written = (struct written_metric){.metric = node->metric,
						   .core_type = instance->core_name};
		TRY(written_metric_bind(&binding, node, node->formula,
					instance->in_tree ? node->threshold : NULL, written));
	}
	return NULL;
}

static struct tacho_error *add_group(struct sampling_planner *planner, const struct event *first)
{
	struct event_list *pool = &planner->set.pool;
	struct paced_group group = {.core = planner->core, .events = {*first}, .count = 1};

	if (planner->core || !event_is_clock(&first->attr)) {
		TRY(event_parse_in(planner->set.names, (struct event_scope){.core = planner->core},
				   planner->core ? "cycles" : "cpu-clock", pool));
		group.events[0] = pool->events.items[pool->events.count - 1];
	}
	return VEC_PUSH(&planner->groups, group);
}

static bool has_room(struct sampling_planner *planner, const struct paced_group *group,
		     const struct event *added)
{
	const struct event *events[GROUP_LIMIT] = {added};
	size_t count = 1;

	/* One place is kept for a slots leader. */
	if (group->core != planner->core || group->count + 2 > GROUP_LIMIT)
		return false;
	for (size_t i = 0; i < group->count; i++)
		if (event_takes_counter(&group->events[i]))
			events[count++] = &group->events[i];
	return !event_takes_counter(added) || probe_fits(&planner->prober, events, count);
}

static struct tacho_error *place_event(struct sampling_planner *planner, struct event event)
{
	size_t member, groups = planner->groups.count;

	for (size_t i = 0; i <= groups; i++) {
		if (i == groups && !find_event(planner, &event, &member))
			TRY(add_group(planner, &event));
		if (find_event(planner, &event, &member))
			return NULL;
		struct paced_group *group = &planner->groups.items[i];

		if (has_room(planner, group, &event)) {
			group->events[group->count++] = event;
			return NULL;
		}
	}
	return error_hint(error_new("%s cannot be sampled together with cycles", event.name),
			  "'tacho stat -e %s true' shows whether it counts at all", event.typed);
}

/* Clocks come first, to be the pace, and so do top-down events, which must all share a group. */
static struct tacho_error *place_inputs(struct sampling_planner *planner, const u32_vec *inputs,
					bool only_urgent)
{
	VEC_FOREACH(input, inputs) {
		const struct event *event = metric_input_event(&planner->set, *input);

		if (can_be_sampled(event) && (planner->core || !event_takes_counter(event)) &&
		    (!only_urgent || is_topdown(event) || event_is_clock(&event->attr)))
			TRY(place_event(planner, *event));
	}
	return NULL;
}

static struct tacho_error *place_events(struct sampling_planner *planner)
{
	enum { URGENT, OF_VALUES, OF_THRESHOLDS, PASSES };

	for (int pass = 0; pass < PASSES; pass++) {
		for (size_t i = 0; i < planner->written.count; i++) {
			const struct metric_instance *instance = &planner->set.instances.items[i];

			planner->core = core_of(&planner->set, instance);
			if (!planner->written.items[i].problem && pass != OF_THRESHOLDS)
				TRY(place_inputs(planner, &instance->inputs, pass == URGENT));
			if (planner->written.items[i].threshold != NO_INDEX && pass != OF_VALUES)
				TRY(place_inputs(planner, &instance->threshold_inputs,
						 pass == URGENT));
		}
	}
	return NULL;
}

/* Linux 6.12 and later. */
static bool kernel_reads_inherited_groups(void)
{
	struct event_attr attr = {.type = PERF_TYPE_SOFTWARE,
				  .config = PERF_COUNT_SW_CPU_CLOCK,
				  .sample_period = NS_PER_SECOND,
				  .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_READ,
				  .disabled = 1,
				  .inherit = 1,
				  .exclude_kernel = 1,
				  .exclude_hv = 1};
	AUTO_CLOSE int fd = open_attr(&(struct event){0}, &attr, OWN_THREAD);

	return fd != -EINVAL;
}

static struct tacho_error *append_event(struct sampling_planner *planner, struct event event,
					size_t leader, bool is_auxiliary)
{
	struct arena *arena = &planner->list->arena;
	const char **texts[] = {&event.name,
				&event.typed,
				&event.qualified,
				&event.symbol,
				&event.unit,
				&event.sampling.call_graph,
				&event.sampling.branch_type};

	/* The list outlives the pool that the event came from. */
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		if (*texts[i])
			TRY_ALLOC(*texts[i] = arena_string(arena, *texts[i]));
	event.origin = planner->list->events.count;
	event.leader = leader;
	event.hidden = false;
	if (is_auxiliary)
		TRY(VEC_PUSH(&planner->auxiliary, (uint32_t)event.origin));
	return VEC_PUSH(&planner->list->events, event);
}

static struct tacho_error *append_group(struct sampling_planner *planner, struct paced_group *group,
					bool reads, bool is_first)
{
	size_t leader = planner->list->events.count;
	struct event slots = {0};

	/* Top-down events cannot sample, so their group is read whatever it costs. */
	for (size_t i = 0; i < group->count; i++)
		if (is_topdown(&group->events[i]))
			slots = event_slots_for(&group->events[i]);
	if (slots.name) {
		reads = slots.sample_read = true;
		slots.group_name = "";
		if (planner->set.names->machine->core_pmus.count > 1)
			TRY_ALLOC(slots.name = arena_format(&planner->list->arena, "%s/slots/",
							    slots.pmu->name));
		TRY(append_event(planner, slots, leader, true));
	}
	for (size_t i = 0; i < group->count; i++) {
		struct event event = group->events[i];

		group->places[i] = event_is_slots(&event) ? leader : planner->list->events.count;
		if (event_is_slots(&event))
			continue;
		event.group_name = "";
		event.sample_read = reads && group->count > 1;
		event.cpus = group->core ? group->core->cpus : (struct cpu_list){0};
		TRY(append_event(planner, event, leader, i || !is_first));
	}
	return NULL;
}

static struct tacho_error *append_groups(struct sampling_planner *planner,
					 const struct metric_sampling *request)
{
	bool can_read = !request->is_inherited || kernel_reads_inherited_groups();

	if (!can_read && !request->reads_no_group)
		note(planner->set.names->notes,
		     "each event takes its own samples where it can, so the intervals are wider: "
		     "reading a group that follows new threads needs Linux 6.12, or -a, or -i");
	VEC_FOREACH(group, &planner->groups) {
		const struct paced_group *first = planner->groups.items;
		bool has_counters = false;

		while (first->core != group->core)
			first++;
		VEC_FOREACH(other, &planner->groups)
			has_counters |= !!other->core;
		TRY(append_group(planner, group, can_read && !request->reads_no_group,
				 group == first && (group->core || !has_counters)));
	}
	return NULL;
}

/* The first event of "Sample with: A_PS;B", where _PS asks for precise samples. */
static struct tacho_error *add_locator(struct sampling_planner *planner, struct pmu *core,
				       struct written_metric *written)
{
	const char *start = strstr(written->metric->details, LOCATOR_MARK), *end;
	struct event_list *list = planner->list;
	size_t place = list->events.count;

	if (!start || !core || written->problem || written->metric->useful)
		return NULL;
	start += strlen(LOCATOR_MARK);
	for (end = start; isalnum((unsigned char)*end) || *end == '_' || *end == '-' ||
			  (*end == '.' && isalnum((unsigned char)end[1]));)
		end++;
	if (end - start > 3 && text_starts_with(end - 3, "_PS"))
		end -= 3;
	const char *word = arena_format(&list->arena, "%.*s:P", (int)(end - start), start);

	TRY_ALLOC(word);
	TRY(error_unless_optional(
		event_parse_in(planner->set.names,
			       (struct event_scope){.core = core, .optional = true}, word, list)));
	if (list->events.count != place + 1 || !event_is_on(&list->events.items[place], PMU_CORE) ||
	    is_topdown(&list->events.items[place]) ||
	    !probe_is_supported(&list->events.items[place])) {
		list->events.count = place;
		return NULL;
	}
	list->events.items[place].sampling.call_graph = "no";
	written->locator = (int)place;
	VEC_FOREACH(other, &planner->written) {
		if (other == written || other->locator == NO_INDEX ||
		    !text_equal(list->events.items[other->locator].name,
				list->events.items[place].name))
			continue;
		written->locator = other->locator;
		list->events.count = place;
		break;
	}
	return NULL;
}

static struct tacho_error *choose_metrics(struct metric_set *set,
					  const struct metric_sampling *request)
{
	struct event_names *names = set->names;
	const struct notes *notes = names->notes;
	struct catalog *catalog;

	if (request->topdown_level < 0)
		return error_new("--td-level takes 1 or more");
	TRY(event_names_catalog(names, &catalog));
	if (request->topdown || request->topdown_level) {
		/* A tree that ends above the usual level is worth no word. */
		names->notes = request->topdown_level ? notes : NULL;
		struct tacho_error *error = metric_set_add_topdown(
			set, request->topdown_level ? request->topdown_level : USUAL_TOPDOWN_LEVEL);

		names->notes = notes;
		TRY(error);
	}
	VEC_FOREACH(item, &request->metrics)
		TRY(metric_set_add(set, *item));
	return catalog_check_defines(catalog);
}

struct tacho_error *metric_sampling_plan(struct event_names *names,
					 const struct metric_sampling *request,
					 struct event_list *list, char **definitions)
{
	AUTO(planner_free)
	struct sampling_planner planner = {
		.set = {.names = names, .target.machine = names->machine}, .list = list};
	const pmu_vec *cores;

	TRY(machine_core_pmus(names->machine, &cores));
	planner.prober.reserved = cores->count && nmi_watchdog_enabled();
	TRY(choose_metrics(&planner.set, request));
	TRY(bind_instances(&planner, true));
	TRY(written_metrics_check(&planner.written, names->notes));
	TRY(place_events(&planner));
	if (!planner.groups.count)
		return error_new("the metrics count no event, so there is nothing to sample");
	TRY(append_groups(&planner, request));
	TRY(bind_instances(&planner, false));
	for (size_t i = 0; i < planner.written.count; i++)
		if (planner.set.instances.items[i].in_tree &&
		    (request->topdown || request->topdown_level))
			TRY(add_locator(&planner, planner.set.instances.items[i].node->core,
					&planner.written.items[i]));
	return written_metrics_text(&planner.written, &planner.auxiliary, definitions);
}
