#include "count/plan.h"

#include "base/text.h"
#include "count/arrange.h"
#include "count/cgroup.h"
#include "machine/permissions.h"

void count_request_free(struct count_request *request)
{
	VEC_FREE(&request->events);
	VEC_FREE(&request->filters);
	VEC_FREE(&request->metrics);
}

void count_plan_free(struct count_plan *plan)
{
	event_list_free(&plan->list);
	metric_set_free(&plan->metrics);
}

/* Adds the event on the core types that can count it. */
static struct tacho_error *add_if_supported(struct event_names *names, const char *name,
					    struct event_list *list)
{
	size_t first = list->events.count, kept = first;

	TRY(event_parse(names, name, list));
	for (size_t i = first; i < list->events.count; i++) {
		struct event event = list->events.items[i];

		event.leader = kept;
		if (event.pmu && probe_is_supported(&event))
			list->events.items[kept++] = event;
	}
	list->events.count = kept;
	return NULL;
}

static struct tacho_error *add_usual_events(struct event_names *names, bool on_cpus,
					    struct event_list *list)
{
	TRY(event_parse(names, on_cpus ? "cpu-clock" : "task-clock", list));
	TRY(event_parse(names,
			"context-switches,cpu-migrations,page-faults,"
			"{cycles,instructions}:W,{branches,branch-misses}:W",
			list));
	TRY(add_if_supported(names, "stalled-cycles-frontend", list));
	return add_if_supported(names, "stalled-cycles-backend", list);
}

static struct tacho_error *add_detail(struct event_names *names, int detail,
				      struct event_list *list)
{
	static const char *const levels[] = {
		"{L1-dcache-loads,L1-dcache-load-misses}:W,{LLC-loads,LLC-load-misses}:W",
		("{L1-icache-loads,L1-icache-load-misses}:W,{dTLB-loads,dTLB-load-misses}:W,"
		 "{iTLB-loads,iTLB-load-misses}:W"),
		"{L1-dcache-prefetches,L1-dcache-prefetch-misses}:W",
	};

	for (size_t i = 0; i < MIN((size_t)detail, ARRAY_SIZE(levels)); i++)
		TRY(event_parse(names, levels[i], list));
	return NULL;
}

static struct tacho_error *check_countable(const struct event *event, bool on_cpus)
{
	bool own_cpus = event->cpus.items != (event->pmu ? event->pmu->cpus.items : NULL);

	if (event->retire_latency)
		return error_hint(
			error_new("%s: tacho does not sample retirement latencies", event->name),
			"leave out :R; metrics use the catalog's mean latency");
	if (own_cpus && !on_cpus && !event_is_on(event, PMU_UNCORE))
		return error_hint(
			error_new("%s: the cpu term is for counting on CPUs", event->name),
			"add -a");
	return NULL;
}

static struct tacho_error *add_typed_events(struct event_names *names,
					    const struct count_request *request, bool on_cpus,
					    struct event_list *list)
{
	for (size_t item = 0; item < request->events.count; item++) {
		size_t first = list->events.count;

		TRY(event_parse_in(names, (struct event_scope){.every_pmu = on_cpus},
				   request->events.items[item], list));
		for (size_t i = first; i < list->events.count; i++) {
			struct event *event = &list->events.items[i];

			TRY(check_countable(event, on_cpus));
			/* A filter is for the last word before it. */
			if (item < request->filters.count &&
			    event->origin == list->events.items[list->events.count - 1].origin)
				event->filter = request->filters.items[item];
		}
	}
	return NULL;
}

static struct tacho_error *add_metrics(struct event_names *names,
				       const struct count_request *request, struct prober prober,
				       struct count_plan *plan)
{
	plan->metrics = (struct metric_set){.names = names, .target = plan->target};
	if (request->settled)
		TRY(metric_set_add_children(&plan->metrics, request->settled));
	else if (request->topdown_level)
		TRY(metric_set_add_topdown(&plan->metrics, request->topdown_level));
	VEC_FOREACH(item, &request->metrics)
		TRY(metric_set_add(&plan->metrics, *item));
	if (names->defines.count && !request->settled) {
		struct catalog *catalog;

		TRY(event_names_catalog(names, &catalog));
		TRY(catalog_check_defines(catalog));
	}
	size_t before = plan->list.events.count;
	TRY(metric_set_place(&plan->metrics, request->packing, &prober, &plan->list));
	if (plan->target.on_cpus || request->exact || names->machine->core_pmus.count < 2 ||
	    !arrange_any_take_turns(&plan->list, &names->machine->core_pmus, &prober))
		return NULL;

	/* Again, leaving a counter for arrange_core_clocks. */
	plan->list.events.count = before;
	prober.reserved++;
	return metric_set_place(&plan->metrics, request->packing, &prober, &plan->list);
}

static void limit_privilege(const struct count_request *request, struct event_list *list)
{
	VEC_FOREACH(event, &list->events) {
		if (event->has_privilege || event->tool ||
		    (event->pmu && event->pmu->kind != PMU_CORE))
			continue;
		event->attr.exclude_kernel = request->all_user;
		event->attr.exclude_user = request->all_kernel;
		event->attr.exclude_hv = 1;
		event->has_privilege = true;
	}
}

static struct tacho_error *repeat_for_cgroups(const char *patterns, struct count_plan *plan)
{
	struct event_list *list = &plan->list;
	AUTO_VEC string_vec words = {0};
	AUTO_VEC string_vec cgroups = {0};

	TRY(text_split(&list->arena, patterns, ",", &words));
	VEC_FOREACH(word, &words)
		TRY(cgroup_expand(&list->arena, *word, &cgroups));
	if (!cgroups.count)
		return error_new("the list of cgroups is empty");
	plan->copies = cgroups.count;
	for (size_t i = 0; i < plan->copies * plan->copy_size; i++) {
		struct event event = list->events.items[i % plan->copy_size];
		size_t shift = i - i % plan->copy_size;

		event.cgroup = cgroups.items[i / plan->copy_size];
		event.leader += shift;
		event.origin += shift;
		TRY(VEC_EXTEND_TO(&list->events, i + 1));
		list->events.items[i] = event;
	}
	return NULL;
}

static struct tacho_error *add_events(struct event_names *names,
				      const struct count_request *request, struct count_plan *plan)
{
	if (request->no_events)
		return NULL;
	if (!request->events.count && !request->metrics.count && !request->topdown_level)
		TRY(add_usual_events(names, plan->target.on_cpus, &plan->list));
	TRY(add_typed_events(names, request, plan->target.on_cpus, &plan->list));
	return add_detail(names, request->detail, &plan->list);
}

struct tacho_error *count_plan_make(struct event_names *names, const struct count_request *request,
				    const struct target_spec *spec, const struct target *target,
				    struct count_plan *plan)
{
	const pmu_vec *cores = &names->machine->core_pmus;
	struct event_list *list = &plan->list;
	AUTO_VEC pmu_vec chosen = {0};

	*plan = (struct count_plan){.target = {.machine = names->machine,
					       .on_cpus = target->kind == TARGET_CPUS,
					       .cpus = target->cpus},
				    .copies = 1,
				    .passes = 1};
	/* A wrong core type is refused even where no event would look at it. */
	if (names->pmu_filter)
		TRY(event_names_cores(names, &chosen));
	TRY(add_events(names, request, plan));
	if (request->metrics.count || request->topdown_level)
		TRY(machine_core_pmus(names->machine, &cores));

	struct prober prober = {.reserved = cores->count && nmi_watchdog_enabled()};
	arrange_split_groups(list, &prober, names->notes);
	if (!request->no_events)
		TRY(add_metrics(names, request, prober, plan));
	if (request->all_user || request->all_kernel)
		limit_privilege(request, list);
	if (spec)
		TRY(target_assign_cgroups(spec, list));
	TRY(arrange_topdown(list));
	if (request->exact)
		plan->passes = arrange_passes(list, &prober);
	else if (!plan->target.on_cpus && cores->count > 1)
		TRY(arrange_core_clocks(list, cores, &prober, names->notes));
	plan->copy_size = list->events.count;
	return request->each_cgroup ? repeat_for_cgroups(request->each_cgroup, plan) : NULL;
}
