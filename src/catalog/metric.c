/* From a metric's definition to what the engine needs: its groups, place in the tree and limits. */
#include "base/out.h"
#include "base/text.h"
#include "catalog/internal.h"
#include "catalog/mergeable.h"

#include <ctype.h>

#define TOPDOWN_GROUP "TopdownL"
#define CHILDREN_SUFFIX "_group"

const char *const workload_names[WORKLOAD_KINDS] = {"client", "server", "hpc"};

static const char *optional_text(const struct definition *definition, enum field field)
{
	const char *text = definition->values[field];

	return text && *text ? text : NULL;
}

bool metric_is_child(const struct catalog_metric *child, const struct catalog_metric *parent)
{
	return child->parent && parent->level < child->level &&
	       text_equal_nocase(child->parent, parent->name);
}

/* AMD calls its levels PipelineL1 and PipelineL2. */
static int group_level(const char *group)
{
	static const char *const prefixes[] = {TOPDOWN_GROUP, "PipelineL"};
	int level = 0;

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (strncasecmp(group, prefixes[i], strlen(prefixes[i])) == 0)
			parse_int(group + strlen(prefixes[i]), &level);
	return MAX(level, 0);
}

static struct tacho_error *join_group(string_vec *groups, const char *name)
{
	TRY_ALLOC(name);
	VEC_FOREACH(group, groups)
		if (text_equal_nocase(*group, name))
			return NULL;
	return VEC_PUSH(groups, name);
}

/* Whether a layer gives this core a top-down tree that is more than stall shares. */
static struct tacho_error *has_full_topdown(struct view *view, bool *found)
{
	*found = false;
	VEC_FOREACH(layer, &view->model->layers) {
		struct entry_range range = table_find(&layer->table, ENTRY_METRIC, NULL);

		for (const struct table_entry *entry = range.first; entry != range.end && !*found;
		     entry++) {
			const char *groups = table_value(&layer->table, entry, FIELD_GROUPS);

			if (groups && strcasestr(groups, TOPDOWN_GROUP "1") &&
			    table_value(&layer->table, entry, FIELD_FORMULA))
				TRY(entry_applies(view, layer, entry, found));
		}
	}
	return NULL;
}

/* The children of X are the group X_group. */
static struct tacho_error *find_parent(struct view *view, const string_vec *groups,
				       struct catalog_metric *metric)
{
	for (size_t i = 0; i < groups->count && !metric->parent; i++) {
		const char *group = groups->items[i];
		struct definition parent;

		if (!text_ends_with(group, CHILDREN_SUFFIX))
			continue;
		AUTO_FREE char *name = strndup(group, strlen(group) - strlen(CHILDREN_SUFFIX));

		TRY_ALLOC(name);
		TRY(view_define(view, ENTRY_METRIC, name, &parent));
		if (parent.values[FIELD_FORMULA] && !text_equal_nocase(name, metric->name))
			metric->parent = parent.values[FIELD_METRIC_NAME];
	}
	return NULL;
}

static struct tacho_error *read_groups(struct view *view, const struct definition *definition,
				       struct catalog_metric *metric)
{
	struct arena *arena = &view->catalog->arena;
	AUTO_VEC string_vec listed = {0};
	AUTO_VEC string_vec groups = {0};

	for (size_t i = 0; i < definition->group_list_count; i++)
		TRY(text_split(arena, definition->group_lists[i], ";", &listed));
	VEC_FOREACH(group, &listed) {
		int level = group_level(*group);

		TRY(join_group(&groups, *group));
		if (level && (!metric->level || level < metric->level))
			metric->level = level;
	}
	if (metric->stalls_only) {
		bool superseded;

		TRY(has_full_topdown(view, &superseded));
		metric->stalls_only = !superseded;
		metric->level = metric->stalls_only ? 1 : metric->level;
	}
	if (metric->level)
		TRY(join_group(&groups, arena_format(arena, TOPDOWN_GROUP "%d", metric->level)));
	if (metric->level > 1)
		TRY(find_parent(view, &groups, metric));
	TRY(VEC_PUSH(&groups, NULL));
	TRY_ALLOC(metric->groups =
			  arena_copy(arena, groups.items, groups.count * sizeof(*groups.items)));
	return NULL;
}

static struct tacho_error *read_constraint(const struct definition *definition,
					   struct catalog_metric *metric)
{
	static const struct {
		const char *name;
		enum metric_constraint value;
	} constraints[] = {
		{"", METRIC_GROUP_EVENTS},
		{"NO_GROUP_EVENTS", METRIC_NO_GROUP_EVENTS},
		{"NO_GROUP_EVENTS_NMI", METRIC_NO_GROUP_EVENTS_NMI},
		{"NO_NMI_WATCHDOG", METRIC_NO_GROUP_EVENTS_NMI},
		{"NO_GROUP_EVENTS_SMT", METRIC_NO_GROUP_EVENTS_SMT},
		{"NO_THRESHOLD_AND_NMI", METRIC_NO_THRESHOLD_AND_NMI},
	};

	for (size_t i = 0; i < ARRAY_SIZE(constraints); i++) {
		if (text_equal_nocase(definition_text(definition, FIELD_CONSTRAINT),
				      constraints[i].name)) {
			metric->constraint = constraints[i].value;
			return NULL;
		}
	}
	/* A later kernel may add one, and a constraint is only a hint to the planner. */
	if (definition->origins[FIELD_CONSTRAINT].layer == LAYER_IMPORTED)
		return NULL;
	return definition_error(definition, FIELD_CONSTRAINT,
				"NO_GROUP_EVENTS, NO_GROUP_EVENTS_NMI, NO_GROUP_EVENTS_SMT or "
				"NO_THRESHOLD_AND_NMI");
}

/* FlagAbove is in the unit that is shown, so it holds whichever layer's formula and scale win. */
static struct tacho_error *write_threshold(struct arena *arena, const struct definition *definition,
					   struct catalog_metric *metric)
{
	AUTO_OUT struct out text = OUT_MEMORY;
	double limit;

	if (!parse_double(definition->values[FIELD_FLAG_ABOVE], &limit))
		return definition_error(definition, FIELD_FLAG_ABOVE, "a number");
	for (const char *c = metric->name; *c; c++) {
		if (!isalnum((unsigned char)*c) && *c != '_' && *c != '.')
			out_char(&text, '\\');
		out_char(&text, *c);
	}
	out_text(&text, " > ");
	out_significant(&text, limit / metric->scale, 12);
	TRY(out_flush(&text));
	TRY_ALLOC(metric->threshold = arena_string(arena, out_string(&text)));
	return NULL;
}

/* A credit holds only for a value from its own layer or a lower one. */
static const char *credit(const struct definition *definition, enum field lender, enum field value)
{
	return definition->values[value] &&
			       definition->origins[lender].layer >= definition->origins[value].layer
		       ? optional_text(definition, lender)
		       : NULL;
}

static struct tacho_error *read_threshold(struct arena *arena, const struct definition *definition,
					  struct catalog_metric *metric)
{
	bool from_limit = optional_text(definition, FIELD_FLAG_ABOVE) &&
			  definition->origins[FIELD_FLAG_ABOVE].layer >
				  definition->origins[FIELD_THRESHOLD].layer;
	enum field field = from_limit ? FIELD_FLAG_ABOVE : FIELD_THRESHOLD;

	if (!optional_text(definition, field))
		return NULL;
	metric->threshold = definition->values[field];
	metric->threshold_origin = definition->origins[field];
	metric->borrowed_from = credit(definition, FIELD_BORROWED_FROM, field);
	return from_limit ? write_threshold(arena, definition, metric) : NULL;
}

/* Reads "client=5-10". */
static bool parse_range(const char *text, struct usual_range ranges[WORKLOAD_KINDS])
{
	for (size_t kind = 0; kind < WORKLOAD_KINDS; kind++) {
		size_t length = strlen(workload_names[kind]);
		char *end;

		if (strncasecmp(text, workload_names[kind], length) != 0 || text[length] != '=')
			continue;
		ranges[kind].low = scan_double(text + length + 1, &end);
		return *end == '-' && parse_double(end + 1, &ranges[kind].high) &&
		       ranges[kind].low <= ranges[kind].high;
	}
	return false;
}

static struct tacho_error *read_ranges(struct arena *arena, const struct definition *definition,
				       struct catalog_metric *metric)
{
	AUTO_VEC string_vec parts = {0};

	TRY(text_split(arena, definition_text(definition, FIELD_RANGES), ";", &parts));
	VEC_FOREACH(part, &parts)
		if (!parse_range(*part, metric->ranges))
			return definition_error(
				definition, FIELD_RANGES,
				"like {\"client\": \"5-10\", \"server\": \"10-25\", "
				"\"hpc\": \"5-10\"}");
	metric->ranges_borrowed_from = credit(definition, FIELD_RANGES_BORROWED_FROM, FIELD_RANGES);
	return NULL;
}

static struct tacho_error *read_constants(struct catalog *catalog,
					  const struct definition *definition,
					  struct catalog_metric *metric)
{
	AUTO_VEC string_vec parts = {0};

	TRY(text_split(&catalog->arena, definition_text(definition, FIELD_CONSTANTS), ";", &parts));
	if (!parts.count)
		return NULL;
	struct catalog_constant *constants =
		arena_array(&catalog->arena, parts.count, sizeof(*constants));

	TRY_ALLOC(constants);
	for (size_t i = 0; i < parts.count; i++) {
		TRY(constant_parse(&catalog->arena, parts.items[i], &constants[i]));
		if (!constants[i].name)
			return definition_error(definition, FIELD_CONSTANTS,
						"like {\"peak_rate\": 12.8e9}");
		const struct define *define = catalog_find_define(catalog, constants[i].name);

		if (define)
			constants[i] = define->constant;
	}
	metric->constants = constants;
	metric->constant_count = parts.count;
	return NULL;
}

/*
 * An imported formula has its numbers written out, so it gives way once the user sets a constant.
 * So does one that is known to be wrong.
 */
static void prefer_built_in_formula(struct definition *definition,
				    const struct catalog_metric *metric)
{
	enum catalog_layer layer = definition->origins[FIELD_CONSTANTS].layer;
	bool gives_way =
		layer > LAYER_IMPORTED || field_is_true(definition->values[FIELD_CORRECTS_IMPORT]);

	for (size_t i = 0; i < metric->constant_count; i++)
		gives_way |= metric->constants[i].defined;
	if (!gives_way || layer == LAYER_IMPORTED || !definition->built_in_formula ||
	    definition->origins[FIELD_FORMULA].layer != LAYER_IMPORTED)
		return;
	definition->values[FIELD_FORMULA] = definition->built_in_formula;
	definition->origins[FIELD_FORMULA] = definition->built_in_origin;
	if (definition->origins[FIELD_SCALE_UNIT].layer == LAYER_IMPORTED) {
		definition->values[FIELD_SCALE_UNIT] = definition->built_in_scale_unit;
		definition->origins[FIELD_SCALE_UNIT] = definition->built_in_origin;
	}
}

static void read_texts(const struct definition *definition, struct catalog_metric *metric)
{
	const char *pmu = unit_pmu(definition_text(definition, FIELD_UNIT));

	metric->name = definition->values[FIELD_METRIC_NAME];
	metric->formula = definition->values[FIELD_FORMULA];
	metric->brief = definition_text(definition, FIELD_BRIEF);
	metric->details = definition_text(definition, FIELD_DETAILS);
	metric->core_specific = pmu && pmu_name_is_core(pmu);
	metric->pmu = metric->core_specific ? NULL : pmu;
	metric->parent = optional_text(definition, FIELD_PARENT);
	metric->title = optional_text(definition, FIELD_TITLE);
	metric->next = optional_text(definition, FIELD_NEXT);
	metric->histogram = optional_text(definition, FIELD_HISTOGRAM);
	metric->useful = field_is_true(definition->values[FIELD_USEFUL]);
	metric->of_parent = field_is_true(definition->values[FIELD_OF_PARENT]);
	metric->stalls_only = field_is_true(definition->values[FIELD_STALLS_ONLY]);
	metric->formula_origin = definition->origins[FIELD_FORMULA];
	metric->unit_origin = definition->origins[FIELD_SCALE_UNIT];
	metric->description_origin = definition->origins[FIELD_BRIEF];
}

struct tacho_error *metric_build(struct view *view, struct definition *definition,
				 const struct catalog_metric **metric)
{
	struct arena *arena = &view->catalog->arena;
	struct catalog_metric built = {0};

	*metric = NULL;
	if (!definition->values[FIELD_FORMULA] || !definition->values[FIELD_METRIC_NAME])
		return NULL;
	TRY(read_constants(view->catalog, definition, &built));
	prefer_built_in_formula(definition, &built);
	read_texts(definition, &built);
	TRY(definition_scale(definition, &built.scale, &built.unit));
	TRY(read_groups(view, definition, &built));
	/* HiSilicon gives its shares as plain ratios. */
	if (built.level && !*built.unit && built.scale == 1 &&
	    built.formula_origin.layer == LAYER_IMPORTED) {
		built.unit = "%";
		built.scale = 100;
	}
	TRY(read_constraint(definition, &built));
	TRY(read_threshold(arena, definition, &built));
	TRY(read_ranges(arena, definition, &built));
	TRY_ALLOC(*metric = arena_copy(arena, &built, sizeof(built)));
	return NULL;
}
