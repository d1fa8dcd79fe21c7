#include "view/list/event_listing.h"

#include <fnmatch.h>

#include "base/text.h"
#include "catalog/catalog.h"
#include "event/known.h"
#include "machine/tracefs.h"

#define BIT(kind) (1U << (kind))
/* Room for this many at once, since growing the list is a noticeable part of making it. */
#define USUAL_ITEM_COUNT 12000

struct gathering {
	struct event_names *names;
	const struct listing_request *request;
	struct listing *listing;
	struct catalog *catalog;
};

struct tacho_error *listing_request_add(struct listing_request *request, const char *word)
{
	static const struct {
		const char *word;
		unsigned kinds;
	} words[] = {{"hw", BIT(LISTED_HARDWARE)},
		     {"hardware", BIT(LISTED_HARDWARE)},
		     {"sw", BIT(LISTED_SOFTWARE) | BIT(LISTED_TOOL)},
		     {"software", BIT(LISTED_SOFTWARE) | BIT(LISTED_TOOL)},
		     {"tool", BIT(LISTED_TOOL)},
		     {"cache", BIT(LISTED_CACHE)},
		     {"hwcache", BIT(LISTED_CACHE)},
		     {"pmu", BIT(LISTED_PMU)},
		     {"tracepoint", BIT(LISTED_TRACEPOINT)},
		     {"metric", BIT(LISTED_METRIC)},
		     {"metrics", BIT(LISTED_METRIC)},
		     {"metricgroup", BIT(LISTED_GROUP)},
		     {"metricgroups", BIT(LISTED_GROUP)}};

	if (text_equal(word, "sdt"))
		return error_hint(error_new("USDT markers are listed apart from other events"),
				  "write 'tacho list sdt [FILE|PATTERN]...'");
	if (text_equal(word, "pfm"))
		return error_new("tacho does not list %s events", word);
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (text_equal(word, words[i].word)) {
			request->kinds |= words[i].kinds;
			return NULL;
		}
	}
	return VEC_PUSH(&request->patterns, word);
}

void listing_free(struct listing *listing)
{
	VEC_FREE(&listing->items);
	arena_free(&listing->arena);
}

static bool wants(const struct gathering *gathering, enum listed_kind kind)
{
	return !gathering->request->kinds || gathering->request->kinds & BIT(kind);
}

static bool has_pattern(const char *text, const char *pattern)
{
	return text && (strpbrk(pattern, "*?[") ? fnmatch(pattern, text, FNM_CASEFOLD) == 0
						: strcasestr(text, pattern) != NULL);
}

static bool matches(const struct listed *item, const char *pattern)
{
	for (const char *const *group = item->metric ? item->metric->groups : NULL; group && *group;
	     group++)
		if (has_pattern(*group, pattern))
			return true;
	return has_pattern(item->name, pattern) || has_pattern(item->alias, pattern) ||
	       has_pattern(item->topic, pattern) || has_pattern(item->pmu, pattern) ||
	       (!strpbrk(pattern, "*?[") && has_pattern(item->brief, pattern));
}

static struct tacho_error *add(const struct gathering *gathering, struct listed item)
{
	const struct listing_request *request = gathering->request;
	bool wanted = !request->patterns.count;

	TRY_ALLOC(item.name);
	VEC_FOREACH(pattern, &request->patterns)
		wanted = wanted || matches(&item, *pattern);
	if (!wanted || !wants(gathering, item.kind) ||
	    (item.deprecated && !request->with_deprecated) ||
	    (request->unit && !(item.pmu && (pmu_name_matches(item.pmu, request->unit) ||
					     pmu_name_matches(request->unit, item.pmu)))))
		return NULL;
	return VEC_PUSH(&gathering->listing->items, item);
}

static struct tacho_error *add_known(const struct gathering *gathering, const pmu_vec *cores)
{
	static const enum listed_kind kinds[] = {[KNOWN_HARDWARE] = LISTED_HARDWARE,
						 [KNOWN_SOFTWARE] = LISTED_SOFTWARE,
						 [KNOWN_CACHE] = LISTED_CACHE,
						 [KNOWN_TOOL] = LISTED_TOOL};
	struct known_event known;

	for (size_t i = 0; known_event_at(i, &known); i++) {
		struct listed item = {.kind = kinds[known.kind],
				      .name = arena_string(&gathering->listing->arena, known.name),
				      .alias = known.alias,
				      .brief = known.description,
				      .pmu = known.kind == KNOWN_TOOL ? "tool" : "software"};

		if (known.kind == KNOWN_SOFTWARE || known.kind == KNOWN_TOOL) {
			TRY(add(gathering, item));
			continue;
		}
		VEC_FOREACH(core, cores) {
			item.pmu = (*core)->name;
			if (wants(gathering, item.kind) && known_event_supported(&known, *core))
				TRY(add(gathering, item));
		}
	}
	return NULL;
}

static int compare_event_name(const void *name, const void *event)
{
	return strcmp(name, (*(const struct catalog_event *const *)event)->name);
}

static struct tacho_error *add_pmu(const struct gathering *gathering, struct pmu *pmu,
				   const char *family)
{
	AUTO_VEC catalog_event_vec events = {0};
	const string_vec *aliases;

	TRY(catalog_list_events(gathering->catalog, pmu, &events));
	VEC_FOREACH(found, &events) {
		const struct catalog_event *event = *found;

		TRY(add(gathering, (struct listed){.kind = LISTED_PMU,
						   .name = event->name,
						   .alias = NULL,
						   .topic = event->topic,
						   .brief = event->brief,
						   .details = event->details,
						   .pmu = family,
						   .terms = event->terms,
						   .unit = event->unit,
						   .scale = event->scale,
						   .deprecated = event->deprecated}));
	}
	TRY(pmu_alias_names(pmu, &aliases));
	VEC_FOREACH(name, aliases) {
		struct pmu_alias alias;

		if (events.count && bsearch(*name, events.items, events.count,
					    sizeof(*events.items), compare_event_name))
			continue;
		TRY(pmu_find_alias(pmu, *name, &alias));
		if (alias.name)
			TRY(add(gathering, (struct listed){.kind = LISTED_PMU,
							   .name = alias.name,
							   .pmu = family,
							   .terms = alias.terms,
							   .unit = alias.unit,
							   .scale = alias.scale,
							   .needs_pmu = true}));
	}
	return NULL;
}

static bool is_listed(const pmu_vec *pmus, const struct pmu *pmu)
{
	VEC_FOREACH(listed, pmus)
		if (*listed == pmu)
			return true;
	return false;
}

/* The boxes of an uncore PMU are listed once. */
static struct tacho_error *add_pmus(const struct gathering *gathering, const pmu_vec *cores)
{
	const char *previous = "";
	const string_vec *names;
	struct pmu *pmu;

	TRY(machine_pmu_names(gathering->names->machine, &names));
	VEC_FOREACH(name, names) {
		const char *family =
			arena_copy(&gathering->listing->arena, *name, pmu_family_length(*name));

		TRY_ALLOC(family);
		if (text_equal(family, previous))
			continue;
		TRY(machine_find_pmu(gathering->names->machine, *name, &pmu));
		if (!pmu || (pmu->kind == PMU_CORE && !is_listed(cores, pmu)))
			continue;
		previous = pmu->kind == PMU_CORE ? *name : family;
		TRY(add_pmu(gathering, pmu, previous));
	}
	return NULL;
}

static struct tacho_error *add_tracepoints(const struct gathering *gathering)
{
	AUTO_VEC tracepoint_vec found = {0};
	struct tacho_error *error = tracepoints_match(gathering->names->machine, "*", "*", &found);

	if (error &&
	    (gathering->request->kinds == BIT(LISTED_TRACEPOINT) || error_is_no_memory(error)))
		return error;
	if (error)
		note_error(gathering->names->notes,
			   error_prefix(error, "tracepoints are left out"));
	VEC_FOREACH(tracepoint, &found) {
		char *name = arena_alloc(&gathering->listing->arena,
					 strlen(tracepoint->system) + strlen(tracepoint->name) + 2);

		TRY_ALLOC(name);
		stpcpy(stpcpy(stpcpy(name, tracepoint->system), ":"), tracepoint->name);
		TRY(add(gathering, (struct listed){.kind = LISTED_TRACEPOINT,
						   .name = name,
						   .pmu = "tracepoint"}));
	}
	return NULL;
}

static struct tacho_error *add_metrics(const struct gathering *gathering, const pmu_vec *cores)
{
	AUTO_VEC catalog_group_vec groups = {0};

	for (size_t i = 0; i < MAX(cores->count, 1); i++) {
		AUTO_VEC catalog_metric_vec metrics = {0};
		const struct pmu *core = cores->count ? cores->items[i] : NULL;

		TRY(catalog_list_metrics(gathering->catalog, core, NULL, &metrics));
		VEC_FOREACH(found, &metrics) {
			const struct catalog_metric *metric = *found;
			bool per_core =
				core && !metric->pmu &&
				(metric->core_specific ||
				 (cores->count > 1 && !text_starts_with(core->name, "cpu")));

			TRY(add(gathering,
				(struct listed){.kind = LISTED_METRIC,
						.name = metric->name,
						.brief = metric->brief,
						.details = metric->details,
						.pmu = per_core ? core->name : metric->pmu,
						.unit = metric->unit,
						.scale = metric->scale,
						.metric = metric}));
		}
	}
	TRY(catalog_list_groups(gathering->catalog, &groups));
	VEC_FOREACH(group, &groups)
		TRY(add(gathering, (struct listed){.kind = LISTED_GROUP,
						   .name = group->name,
						   .brief = group->brief}));
	return NULL;
}

static int compare_texts(const char *a, const char *b)
{
	return a == b ? 0 : strcmp(a ? a : "", b ? b : "");
}

static int compare_items(const void *left, const void *right)
{
	const struct listed *a = left, *b = right;
	int order = COMPARE(a->kind, b->kind);

	order = order ? order : compare_texts(a->topic, b->topic);
	order = order || !a->needs_pmu || !b->needs_pmu ? order : compare_texts(a->pmu, b->pmu);
	order = order ? order : strcmp(a->name, b->name);
	return order ? order : compare_texts(a->pmu, b->pmu);
}

struct tacho_error *listing_gather(struct event_names *names, const struct listing_request *request,
				   struct listing *listing)
{
	struct gathering gathering = {.names = names, .request = request, .listing = listing};
	AUTO_VEC pmu_vec cores = {0};
	size_t kept = 0;

	TRY(event_names_cores(names, &cores));
	TRY(event_names_catalog(names, &gathering.catalog));
	TRY(VEC_RESERVE(&listing->items, USUAL_ITEM_COUNT));
	TRY(add_known(&gathering, &cores));
	if (wants(&gathering, LISTED_PMU))
		TRY(add_pmus(&gathering, &cores));

	if (wants(&gathering, LISTED_METRIC) || wants(&gathering, LISTED_GROUP))
		TRY(add_metrics(&gathering, &cores));
	if (wants(&gathering, LISTED_TRACEPOINT))
		TRY(add_tracepoints(&gathering));
	VEC_SORT(&listing->items, compare_items);
	VEC_FOREACH(item, &listing->items)
		if (!kept || compare_items(item, &listing->items.items[kept - 1]))
			listing->items.items[kept++] = *item;
	listing->items.count = kept;
	return NULL;
}
