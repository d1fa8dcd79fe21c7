/* Looking metrics and their groups up. */
#include "base/intern.h"
#include "base/text.h"
#include "catalog/internal.h"

static struct tacho_error *find_metric(struct view *view, const char *name,
				       const struct catalog_metric **metric)
{
	struct definition definition;
	const void **result;

	*metric = NULL;
	TRY(view_define(view, ENTRY_METRIC, name, &definition));
	if (!definition.first)
		return NULL;
	TRY(view_result(view, definition.first, &result));
	*metric = *result;
	if (!*metric)
		TRY(metric_build(view, &definition, metric));
	*result = *metric;
	return NULL;
}

struct tacho_error *catalog_find_metric(struct catalog *catalog, const struct pmu *core,
					const char *name, const struct catalog_metric **metric)
{
	struct view *view;

	TRY(catalog_view(catalog, core, &view));
	return find_metric(view, name, metric);
}

static struct tacho_error *load_metrics(struct view *view)
{
	AUTO_VEC string_vec names = {0};

	view->metrics.count = 0;
	TRY(view_names(view, ENTRY_METRIC, &names));
	VEC_FOREACH(name, &names) {
		const struct catalog_metric *metric;

		TRY(find_metric(view, *name, &metric));
		if (metric)
			TRY(VEC_PUSH(&view->metrics, metric));
	}
	view->has_metrics = true;
	return NULL;
}

static bool is_in_group(const struct catalog_metric *metric, const char *name)
{
	for (const char *const *group = metric->groups; *group; group++)
		if (text_equal_nocase(*group, name))
			return true;
	return false;
}

struct tacho_error *catalog_list_metrics(struct catalog *catalog, const struct pmu *core,
					 const char *group, catalog_metric_vec *metrics)
{
	struct view *view;

	TRY(catalog_view(catalog, core, &view));
	if (!view->has_metrics)
		TRY(load_metrics(view));
	VEC_FOREACH(metric, &view->metrics)
		if (!group || is_in_group(*metric, group))
			TRY(VEC_PUSH(metrics, *metric));
	return NULL;
}

static struct tacho_error *list_for_all_cores(struct catalog *catalog, catalog_metric_vec *metrics)
{
	const pmu_vec *cores;

	TRY(machine_core_pmus(catalog->machine, &cores));
	VEC_FOREACH(core, cores)
		TRY(catalog_list_metrics(catalog, *core, NULL, metrics));
	return cores->count ? NULL : catalog_list_metrics(catalog, NULL, NULL, metrics);
}

static int compare_names(const void *left, const void *right)
{
	const char *a = *(const char *const *)left, *b = *(const char *const *)right;
	int order = strcasecmp(a, b);

	return order ? order : strcmp(a, b);
}

static struct tacho_error *describe_group(struct catalog *catalog, struct catalog_group *group)
{
	VEC_FOREACH(view, &catalog->views) {
		struct definition definition;

		if (!(*view)->has_metrics || *group->brief)
			continue;
		TRY(view_define(*view, ENTRY_GROUP, group->name, &definition));
		group->brief = definition_text(&definition, FIELD_BRIEF);
	}
	return NULL;
}

struct tacho_error *catalog_list_groups(struct catalog *catalog, catalog_group_vec *groups)
{
	AUTO_VEC catalog_metric_vec metrics = {0};
	AUTO_VEC string_vec names = {0};
	AUTO(interner_free) struct interner seen = {0};
	uint32_t id;

	TRY(list_for_all_cores(catalog, &metrics));
	VEC_FOREACH(metric, &metrics) {
		for (const char *const *name = (*metric)->groups; *name; name++) {
			TRY(intern_string(&seen, *name, &id));
			if (id == names.count)
				TRY(VEC_PUSH(&names, *name));
		}
	}
	VEC_SORT(&names, compare_names);
	for (size_t i = 0; i < names.count; i++) {
		struct catalog_group group = {.name = names.items[i], .brief = ""};

		if (i && text_equal_nocase(names.items[i - 1], group.name))
			continue;
		TRY(describe_group(catalog, &group));
		TRY(VEC_PUSH(groups, group));
	}
	return NULL;
}

struct tacho_error *catalog_offer_metrics(struct catalog *catalog, bool groups,
					  struct nearest *nearest)
{
	AUTO_VEC catalog_metric_vec metrics = {0};

	TRY(list_for_all_cores(catalog, &metrics));
	VEC_FOREACH(metric, &metrics) {
		nearest_offer(nearest, (*metric)->name);
		for (const char *const *name = (*metric)->groups; groups && *name; name++)
			nearest_offer(nearest, *name);
	}
	return NULL;
}
