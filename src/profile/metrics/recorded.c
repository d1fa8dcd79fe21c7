#include "profile/metrics/recorded.h"

#include "base/text.h"
#include "catalog/mergeable.h"
#include "event/known.h"
#include "event/synonyms.h"
#include "machine/described.h"
#include "metric/metrics.h"
#include "profile/metrics/binding.h"

#include <strings.h>

/* No core has fewer, so that many events never have to take turns. */
enum { LEAST_COUNTERS = 4, CORE_TYPE_LIMIT = 16 };

struct recorded_binder {
	const struct recording_info *info;
	struct machine *machine;
	struct catalog *catalog;
	struct arena arena;
	written_metric_vec written;
	bool is_hybrid, mixes_groups;

	/* Of one attempt to bind a metric. */
	const struct pmu *core;
	const struct recorded_event *anchor; /* all of its events are like this one */
	bool in_one_group, uses_core, uses_other_group;
	unsigned depth;
};

static void binder_free(struct recorded_binder *binder)
{
	catalog_close(binder->catalog);
	machine_destroy(binder->machine);
	arena_free(&binder->arena);
	VEC_FREE(&binder->written);
}

void metric_choice_free(struct metric_choice *choice)
{
	VEC_FREE(&choice->metric_files);
	VEC_FREE(&choice->defines);
}

/* The name of its core PMU, in the buffer or the info; NULL if it is no core's. */
static const char *core_pmu_of(const struct recording_info *info,
			       const struct recorded_event *event, char (*buffer)[64])
{
	const char *pmu = recording_info_pmu_name(info, event);
	size_t length = strcspn(event->name, "/");

	if (event->name[length] && length < sizeof(*buffer)) {
		*(char *)mempcpy(*buffer, event->name, length) = '\0';
		if (pmu_name_is_core(*buffer))
			return *buffer;
	}
	return pmu && pmu_name_is_core(pmu) ? pmu : NULL;
}

bool recorded_event_suits(const struct recording_info *info, const struct recorded_event *event,
			  const char *core_type)
{
	char buffer[64];
	const char *own = core_type ? core_pmu_of(info, event, &buffer) : NULL;

	return !own || text_equal(own, core_type);
}

/* "cycles" for "cpu_core/cycles,period=9/u" and "cycles:uS". Terms that select an event stay. */
static struct tacho_error *bare_name(struct arena *arena, const char *name, const char **bare)
{
	static const char *const of_sampling[] = {"period=", "freq=", "call-graph=", "stack-size="};
	AUTO_FREE char *text = strdup(name);
	AUTO_VEC string_vec words = {0};
	AUTO_OUT struct out out = OUT_MEMORY;

	TRY_ALLOC(text);
	char *end = strrchr(text, '/'), *colon = strrchr(text, ':');

	if (end || (colon && !colon[1 + strspn(colon + 1, "ukhpPGHSDIWe")]))
		*(end ? end : colon) = '\0';
	TRY(text_split(arena, text, "/,", &words));
	VEC_FOREACH(word, &words) {
		bool is_kept = word > words.items || !end || !pmu_name_is_core(*word);

		for (size_t i = 0; i < ARRAY_SIZE(of_sampling); i++)
			is_kept &= !text_starts_with(*word, of_sampling[i]);
		if (is_kept)
			out_printf(&out, "%s%s", out.length ? "," : "", *word);
	}
	TRY_ALLOC(*bare = arena_string(arena, out_string(&out)));
	return out_flush(&out);
}

static bool is_named(const struct recorded_event *event, const char *bare, const char *name)
{
	struct known_event known;

	return text_equal_nocase(bare, name) ||
	       (known_event_find(name, &known) && known.kind != KNOWN_TOOL &&
		known.type == event->attr.type && known.config == (uint32_t)event->attr.config);
}

static bool counts(const struct recorded_event *event, const char *bare, const char *wanted)
{
	for (const char *const *name = event_synonyms(wanted); *name; name++)
		if (is_named(event, bare, *name))
			return true;
	return is_named(event, bare, wanted);
}

static unsigned modes_of(const struct event_attr *attr)
{
	return (unsigned)attr->exclude_user << 1 | (unsigned)attr->exclude_kernel;
}

/* A name such as "instructions:k" asks for its own modes; the rest must all have the same. */
static unsigned modes_wanted(const struct recorded_binder *binder, const char *name)
{
	const char *end = strrchr(name, '/') ? strrchr(name, '/') : strrchr(name, ':');

	if (end && (text_equal(end + 1, "k") || text_equal(end + 1, "u")))
		return end[1] == 'k' ? 2 : 1;
	return modes_of(&binder->anchor->attr);
}

static struct tacho_error *find_event(struct recorded_binder *binder, const char *name,
				      const struct recorded_event **found)
{
	const char *wanted, *bare;

	*found = NULL;
	TRY(bare_name(&binder->arena, name, &wanted));
	VEC_FOREACH(each, &binder->info->events) {
		const struct recorded_event *event = *each;

		if ((binder->in_one_group && event->leader != binder->anchor->leader) ||
		    modes_of(&event->attr) != modes_wanted(binder, name) ||
		    !recorded_event_suits(binder->info, event,
					  binder->is_hybrid ? binder->core->name : NULL))
			continue;
		TRY(bare_name(&binder->arena, event->name, &bare));
		if (counts(event, bare, wanted) && (!*found || text_equal_nocase(bare, wanted)))
			*found = event;
	}
	return NULL;
}

/* What the recording's header tells, for a function, which runs on one CPU at a time. */
static bool find_literal(const struct recording_info *info, const char *name, double *value)
{
	if (text_equal(name, "target_cpu") || text_equal(name, "core_wide"))
		*value = 0;
	else if (text_equal(name, "smt_on") && info->core_siblings.count)
		*value = strpbrk(info->core_siblings.items[0], ",-") != NULL;
	else if (text_equal(name, "num_cpus") && info->cpus_available)
		*value = info->cpus_available;
	else if (text_equal(name, "num_cpus_online") && info->cpus_online)
		*value = info->cpus_online;
	else
		return false;
	return true;
}

static struct tacho_error *parse_formula(struct recorded_binder *binder,
					 const struct catalog_metric *metric, const char *text,
					 const struct expr **expr)
{
	struct tacho_error *error = expr_parse(&binder->arena, text, expr);

	return error ? error_prefix(error, "metric %s", metric->name) : NULL;
}

static struct tacho_error *bind_name(struct formula_binding *binding, const void *scope,
				     const struct expr *leaf, struct bound_part *part)
{
	struct recorded_binder *binder = binding->context;
	const struct catalog_metric *metric = NULL;
	const struct recorded_event *event;
	const struct expr *formula;

	TRY(catalog_find_metric(binder->catalog, binder->core, leaf->name, &metric));
	if (metric && metric != scope) {
		if (binder->depth == REFERENCE_DEPTH_LIMIT)
			return error_new("metric %s: references go more than %d deep", metric->name,
					 REFERENCE_DEPTH_LIMIT);
		TRY(parse_formula(binder, metric, metric->formula, &formula));
		binder->depth++;
		TRY(formula_bind(binding, metric, formula, part));
		binder->depth--;
		return NULL;
	}
	TRY(find_event(binder, leaf->name, &event));
	if (event) {
		binder->uses_core |= event->attr.type != PERF_TYPE_SOFTWARE &&
				     event->attr.type != PERF_TYPE_TRACEPOINT;
		binder->uses_other_group |= event->leader != binder->anchor->leader;
		TRY_ALLOC(part->text =
				  arena_format(binding->arena, "%c%zu", LEAF_EVENT, event->index));
	} else if (metric && map_find(&binding->part_by_scope, (uintptr_t)metric)) {
		/* Its own threshold. */
		*part = binding->parts.items[*map_find(&binding->part_by_scope, (uintptr_t)metric)];
	} else {
		const char *generic = *event_synonyms(leaf->name);

		TRY_ALLOC(part->problem = arena_format(
				  binding->arena, "the recording lacks the event %s%s",
				  generic ? generic : leaf->name,
				  modes_of(&binder->anchor->attr) == 1 && !strpbrk(leaf->name, ":/")
					  ? ":u"
					  : ""));
	}
	return NULL;
}

static struct tacho_error *bind_leaf(struct formula_binding *binding, const void *scope,
				     const struct expr *leaf, struct bound_part *part)
{
	struct recorded_binder *binder = binding->context;
	const struct recorded_event *event;
	const char *cpuid;

	if (leaf->kind == EXPR_HAS_EVENT) {
		TRY(find_event(binder, leaf->name, &event));
		part->number = event != NULL;
	} else if (leaf->kind == EXPR_CPUID) {
		TRY(machine_cpuid(binder->machine, binder->core, &cpuid));
		part->number = cpuid_matches(leaf->name, cpuid);
	} else if (leaf->kind != EXPR_NAME && leaf->kind != EXPR_LITERAL) {
		part->number = 1;
	} else if (catalog_constant(binder->catalog, scope, leaf->name, &part->number)) {
		return NULL;
	} else if (leaf->kind == EXPR_NAME) {
		return bind_name(binding, scope, leaf, part);
	} else if (!find_literal(binder->info, leaf->name, &part->number)) {
		TRY_ALLOC(part->problem = arena_format(
				  binding->arena,
				  "the recording does not tell #%s; --define %s=VALUE does",
				  leaf->name, leaf->name));
	}
	return NULL;
}

/* Events of one group are best, since they were counted at the same time. */
static struct tacho_error *bind_best(struct recorded_binder *binder, struct written_metric *written)
{
	const struct catalog_metric *metric = written->metric;
	const struct expr *formula, *threshold = NULL;
	size_t count = binder->info->events.count;
	unsigned tried_modes = 0;
	const char *problem = NULL;

	TRY(parse_formula(binder, metric, metric->formula, &formula));
	if (metric->threshold && metric->level)
		TRY(parse_formula(binder, metric, metric->threshold, &threshold));
	for (size_t attempt = 0; attempt < 2 * count; attempt++) {
		AUTO(formula_binding_free)
		struct formula_binding binding = {
			.arena = &binder->arena, .bind_leaf = bind_leaf, .context = binder};

		binder->anchor = binder->info->events.items[attempt % count];
		binder->in_one_group = attempt < count;
		unsigned modes = 1U << modes_of(&binder->anchor->attr);

		if (binder->in_one_group ? binder->anchor->index != binder->anchor->leader + 1
					 : tried_modes & modes)
			continue;
		tried_modes |= binder->in_one_group ? 0 : modes;
		binder->uses_core = binder->uses_other_group = false;
		TRY(written_metric_bind(&binding, metric, formula, threshold, written));
		if (!written->problem)
			return NULL;
		problem = problem || binder->in_one_group ? problem : written->problem;
	}
	written->problem = problem;
	return NULL;
}

static struct tacho_error *add_metric(struct recorded_binder *binder,
				      const struct catalog_metric *metric, bool is_wish)
{
	struct written_metric written = {.metric = metric};

	TRY(bind_best(binder, &written));
	if (binder->is_hybrid && (binder->uses_core || written.problem))
		written.core_type = binder->core->name;
	VEC_FOREACH(earlier, &binder->written)
		if (earlier->core_type == written.core_type &&
		    text_equal_nocase(earlier->metric->name, metric->name))
			return NULL;
	binder->mixes_groups |= !written.problem && binder->uses_core && binder->uses_other_group;
	return is_wish && written.problem ? NULL : VEC_PUSH(&binder->written, written);
}

static struct tacho_error *add_name(struct recorded_binder *binder, const char *name, bool is_wish)
{
	struct nearest nearest = {.wanted = name};
	bool found = is_wish;
	const pmu_vec *cores;

	TRY(machine_core_pmus(binder->machine, &cores));
	VEC_FOREACH(core, cores) {
		AUTO_VEC catalog_metric_vec members = {0};
		const struct catalog_metric *metric;

		binder->core = *core;
		TRY(catalog_find_metric(binder->catalog, *core, name, &metric));
		TRY(metric ? VEC_PUSH(&members, metric)
			   : catalog_list_metrics(binder->catalog, *core, name, &members));
		VEC_FOREACH(member, &members)
			TRY(add_metric(binder, *member, is_wish));
		found |= members.count > 0;
	}
	if (found)
		return NULL;
	TRY(catalog_offer_metrics(binder->catalog, true, &nearest));
	return nearest_hint(
		&nearest,
		error_new("there is no metric or group '%s' for the recording's CPU", name),
		"'tacho catalog update' gets the vendors' newest, and --metric-file adds "
		"your own");
}

/* Sets *busiest to the most events that any core type has. */
static struct tacho_error *open_catalog(struct recorded_binder *binder,
					const struct metric_choice *choice,
					const struct notes *notes, size_t *busiest)
{
	const struct recording_info *info = binder->info;
	size_t events[CORE_TYPE_LIMIT] = {0};
	AUTO_VEC string_vec cores = {0};
	char buffer[64];

	VEC_FOREACH(event, &info->events) {
		const char *pmu = core_pmu_of(info, *event, &buffer);
		size_t place = 0;

		while (pmu && place < cores.count && !text_equal(cores.items[place], pmu))
			place++;
		if (!pmu || place == CORE_TYPE_LIMIT)
			continue;
		TRY_ALLOC(pmu = arena_string(&binder->arena, pmu));
		if (place == cores.count)
			TRY(VEC_PUSH(&cores, pmu));
		events[place]++;
		*busiest = MAX(*busiest, events[place]);
	}
	binder->is_hybrid = cores.count > 1;
	if (!cores.count)
		TRY(VEC_PUSH(&cores, "cpu"));
	TRY(machine_create_described(info->cpuid, &cores, &binder->machine));
	return catalog_open(binder->machine,
			    &(struct catalog_options){.metric_files = choice->metric_files,
						      .defines = choice->defines,
						      .notes = notes},
			    &binder->catalog);
}

static struct tacho_error *bind_from_catalog(const struct recording_info *info,
					     const struct metric_choice *choice,
					     const string_vec *names, const struct notes *notes,
					     struct bound_metrics *metrics)
{
	AUTO(binder_free) struct recorded_binder binder = {.info = info};
	AUTO_FREE char *text = NULL;
	size_t busiest = 0;

	TRY(open_catalog(&binder, choice, notes, &busiest));
	VEC_FOREACH(name, names)
		TRY(add_name(&binder, *name, choice->is_wish));
	TRY(catalog_check_defines(binder.catalog));
	struct tacho_error *error = written_metrics_check(&binder.written, notes);

	if (error)
		return error_hint(error, "'tacho record -M %s' samples what it needs",
				  choice->names);
	if (binder.mixes_groups && busiest > LEAST_COUNTERS)
		note(notes,
		     "these metrics mix events that were sampled apart, and are wrong if those "
		     "took "
		     "unequal turns on the counters; 'tacho record -M %s' allows for that",
		     choice->names);
	TRY(written_metrics_text(&binder.written, &(u32_vec){0}, &text));
	return bound_metrics_read(text, info, metrics);
}

/* Those that are named lose their place in the tree, so that each has a column. */
static void keep_named(struct bound_metrics *metrics, const string_vec *names)
{
	size_t kept = 0;

	VEC_FOREACH(metric, &metrics->list) {
		bool is_wanted = false;

		VEC_FOREACH(name, names)
			is_wanted |= text_equal_nocase(metric->name, *name) ||
				     text_equal_nocase(metric->label, *name);
		metric->parent = NO_INDEX;
		if (is_wanted)
			metrics->list.items[kept++] = *metric;
		else
			VEC_FREE(&metric->events);
	}
	metrics->list.count = kept;
}

struct tacho_error *recording_metrics(const struct recording_info *info,
				      const struct metric_choice *choice, const struct notes *notes,
				      struct bound_metrics *metrics)
{
	bool are_stored = !choice->metric_files.count && !choice->defines.count;
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC string_vec names = {0};

	if (!choice->names && !are_stored)
		return error_new("--metric-file and --define need --metrics");
	if (choice->names && text_equal_nocase(choice->names, "none"))
		return NULL;
	struct tacho_error *error =
		info->metric_definitions
			? bound_metrics_read(info->metric_definitions, info, metrics)
			: NULL;

	if (error_is_no_memory(error))
		return error;
	if (error) {
		bound_metrics_free(metrics);
		note_error(notes, error_prefix(error, "the recording's metrics are left out"));
	}
	if (!choice->names || (choice->is_wish && metrics->list.count))
		return NULL;
	TRY(text_split(&arena, choice->names, ",", &names));
	if (!names.count)
		return error_new("the list of metrics is empty");
	VEC_FOREACH(name, &names)
		are_stored &= bound_metric_named(metrics, *name) != NULL;
	if (are_stored) {
		keep_named(metrics, &names);
		return NULL;
	}
	AUTO(bound_metrics_free) struct bound_metrics stored = *metrics;

	*metrics = (struct bound_metrics){0};
	TRY(bind_from_catalog(info, choice, &names, notes, metrics));
	if (stored.is_auxiliary)
		memcpy(metrics->is_auxiliary, stored.is_auxiliary, stored.event_count);
	return NULL;
}
