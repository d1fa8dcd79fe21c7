#include "metric/check.h"

#include "base/text.h"
#include "catalog/compile.h"
#include "catalog/internal.h"
#include "catalog/tree.h"
#include "event/known.h"
#include "metric/metrics.h"

enum visit { UNVISITED, VISITING, VISITED };

struct checker {
	struct event_names *names;
	const struct notes *report;
	struct check_totals *totals;
	struct notes counted;
	struct catalog_table table, siblings;
	VEC(uint8_t) visits;
	struct arena arena;
	bool has_named_model;
};

/* A formula whose names are being followed, and those that led to it. */
struct trail {
	struct checker *checker;
	const struct table_entry *entry;
	enum field field;
	const struct trail *referrer;
	unsigned depth;
};

static void checker_free(struct checker *checker)
{
	table_free(&checker->table);
	table_free(&checker->siblings);
	VEC_FREE(&checker->visits);
	arena_free(&checker->arena);
}

static void count_problem(void *context, const char *text)
{
	struct checker *checker = context;

	checker->totals->problems++;
	note(checker->report, "%s", text);
}

static struct tacho_error *report(struct checker *checker, struct tacho_error *error)
{
	if (error_is_no_memory(error))
		return error;
	note_error(&checker->counted, error);
	return NULL;
}

static const char *name_of(const struct catalog_table *table, const struct table_entry *entry)
{
	return table_value(table, entry,
			   entry->kind == ENTRY_METRIC  ? FIELD_METRIC_NAME
			   : entry->kind == ENTRY_EVENT ? FIELD_EVENT_NAME
							: FIELD_GROUPS);
}

static struct tacho_error *report_at(struct checker *checker, const struct table_entry *entry,
				     enum field field, struct tacho_error *error)
{
	const struct catalog_table *table = &checker->table;
	unsigned line = entry->line;

	for (size_t i = 0; i < entry->field_count; i++)
		if (table->fields[entry->first_field + i].id == field)
			line = table->fields[entry->first_field + i].line;
	return report(checker, error_prefix(error, "%s:%u: %s", table_string(table, entry->file),
					    line, name_of(table, entry)));
}

static bool has_constant(const char *constants, const char *name)
{
	for (const char *next = constants; next; next = strchr(next, ';')) {
		next += *next == ';';
		if (strncasecmp(next, name, strlen(name)) == 0 && next[strlen(name)] == '=')
			return true;
	}
	return false;
}

static bool table_has(const struct catalog_table *table, enum entry_kind kind, const char *name)
{
	struct entry_range range = table_find(table, kind, name);

	return range.first != range.end;
}

static struct tacho_error *unknown_name(struct checker *checker, const struct expr *leaf,
					const char *name)
{
	struct nearest nearest = {.wanted = name};

	for (size_t i = 0; i < checker->table.count; i++)
		nearest_offer(&nearest, name_of(&checker->table, &checker->table.entries[i]));
	for (size_t i = 0; i < checker->siblings.count; i++)
		nearest_offer(&nearest, name_of(&checker->siblings, &checker->siblings.entries[i]));
	TRY(error_unless_optional(catalog_offer_metrics(checker->names->catalog, false, &nearest)));
	TRY(error_unless_optional(event_offer_names(checker->names, &nearest)));
	return expr_point_at(
		leaf, nearest_hint(&nearest,
				   error_new("there is no metric, event or constant '%s'", name),
				   "check the file on the machine that it is for"));
}

static bool file_has_event(const struct checker *checker, const char *name)
{
	return table_has(&checker->table, ENTRY_EVENT, name) ||
	       table_has(&checker->siblings, ENTRY_EVENT, name);
}

static struct tacho_error *find_metric_here(struct checker *checker, const char *name,
					    const struct catalog_metric **metric)
{
	AUTO_VEC pmu_vec cores = {0};

	*metric = NULL;
	TRY(event_names_cores(checker->names, &cores));
	for (size_t i = 0; i < MAX(cores.count, 1) && !*metric; i++)
		TRY(catalog_find_metric(checker->names->catalog,
					cores.count ? cores.items[i] : NULL, name, metric));
	return NULL;
}

/*
 * "PMU/EVENT,TERMS/" or "EVENT/TERMS/" in a kernel's tree, which also holds other machines' files.
 * A name with a dot is the tree's own. The rest is a driver's, which can be asked where it is here.
 */
static struct tacho_error *check_in_tree(const struct trail *trail, const struct expr *leaf)
{
	struct checker *checker = trail->checker;
	AUTO(event_list_free) struct event_list events = {0};
	AUTO_VEC string_vec words = {0};
	const struct catalog_metric *metric = NULL;
	bool is_own = false;

	TRY(text_split(&checker->arena, leaf->name, "/,", &words));
	VEC_FOREACH(word, &words) {
		is_own |= file_has_event(checker, *word);
		if (!is_own && strchr(*word, '.') && !strchr(*word, '=') && !trail->entry->compat)
			return report_at(checker, trail->entry, trail->field,
					 unknown_name(checker, leaf, *word));
	}
	if (!is_own && trail->entry->compat)
		TRY(error_unless_optional(find_metric_here(
			checker, name_of(&checker->table, trail->entry), &metric)));
	if (!metric || metric->formula_origin.layer != LAYER_METRIC_FILE)
		return NULL;
	struct tacho_error *error = event_parse(checker->names, leaf->name, &events);
	return error ? report_at(checker, trail->entry, trail->field, error) : NULL;
}

static struct tacho_error *is_known(const struct trail *trail, const struct expr *leaf, bool *known)
{
	struct checker *checker = trail->checker;
	AUTO(event_list_free) struct event_list events = {0};
	const struct catalog_metric *metric = NULL;
	char *name = arena_copy(&checker->arena, leaf->name, strcspn(leaf->name, ":"));
	struct known_event event;

	TRY_ALLOC(name);
	*known = has_constant(table_value(&checker->table, trail->entry, FIELD_CONSTANTS), name) ||
		 catalog_find_define(checker->names->catalog, name) ||
		 known_event_find(name, &event);
	if (*known || leaf->kind == EXPR_LITERAL)
		return NULL;
	/* What a PMU takes is tried later, on a machine that has it. */
	*known = strchr(name, '/') || file_has_event(checker, name) ||
		 table_has(&checker->siblings, ENTRY_METRIC, name);
	if (*known)
		return NULL;
	TRY(error_unless_optional(find_metric_here(checker, name, &metric)));
	TRY(error_unless_optional(event_parse(checker->names, leaf->name, &events)));
	*known = metric || events.events.count;
	return NULL;
}

static struct tacho_error *cycle_error(const struct trail *trail, const struct table_entry *start,
				       const struct expr *leaf)
{
	struct checker *checker = trail->checker;
	const char *path = name_of(&checker->table, start);

	for (const struct trail *step = trail; step;
	     step = step->entry == start ? NULL : step->referrer)
		TRY_ALLOC(path = arena_format(&checker->arena, "%s -> %s",
					      name_of(&checker->table, step->entry), path));
	return expr_point_at(leaf, error_new("metrics refer to each other in a cycle, %s", path));
}

static struct tacho_error *check_formula(struct trail trail);

static struct tacho_error *check_leaf(void *context, const struct expr *leaf)
{
	const struct trail *trail = context;
	struct checker *checker = trail->checker;
	struct entry_range range = table_find(&checker->table, ENTRY_METRIC, leaf->name);
	bool is_metric = leaf->kind == EXPR_NAME && range.first != range.end, known;
	enum visit visit =
		is_metric ? checker->visits.items[range.first - checker->table.entries] : UNVISITED;

	if (leaf->kind == EXPR_HAS_EVENT || leaf->kind == EXPR_CPUID ||
	    (is_metric && (trail->field != FIELD_FORMULA || visit == VISITED)))
		return NULL;
	if (is_metric && visit == UNVISITED)
		return check_formula((struct trail){.checker = checker,
						    .entry = range.first,
						    .field = FIELD_FORMULA,
						    .referrer = trail,
						    .depth = trail->depth + 1});
	/* A metric may have the name of an event that it uses. */
	if (is_metric)
		return table_has(&checker->table, ENTRY_EVENT, leaf->name) ||
				       known_event_find(leaf->name, &(struct known_event){0})
			       ? NULL
			       : report_at(checker, trail->entry, trail->field,
					   cycle_error(trail, range.first, leaf));
	if (checker->siblings.count && strchr(leaf->name, '/') &&
	    !strstr(leaf->formula, "has_event"))
		return check_in_tree(trail, leaf);
	TRY(is_known(trail, leaf, &known));
	return known || strstr(leaf->formula, "has_event")
		       ? NULL
		       : report_at(checker, trail->entry, trail->field,
				   unknown_name(checker, leaf, leaf->name));
}

static struct tacho_error *check_formula(struct trail trail)
{
	struct checker *checker = trail.checker;
	uint8_t *visit = &checker->visits.items[trail.entry - checker->table.entries];
	const char *text = table_value(&checker->table, trail.entry, trail.field);
	const struct expr *expr;

	if (!text || (trail.field == FIELD_FORMULA ? *visit != UNVISITED : !*text))
		return NULL;
	*visit = VISITING;
	struct tacho_error *error =
		trail.depth > REFERENCE_DEPTH_LIMIT
			? error_new("references go more than %d deep", REFERENCE_DEPTH_LIMIT)
			: expr_parse(&checker->arena, text, &expr);
	error = error ? report_at(checker, trail.entry, trail.field, error)
		      : expr_visit(expr, NULL, check_leaf, &trail);
	*visit = VISITED;
	return error;
}

static struct tacho_error *check_entry(struct checker *checker, const struct table_entry *entry)
{
	const struct catalog_table *table = &checker->table;
	struct definition definition = {.key = name_of(table, entry)};
	const char *unit;
	double scale;

	for (const struct table_entry *before = entry; before > table->entries &&
						       (--before)->kind == entry->kind &&
						       before->key == entry->key;)
		if (before->unit == entry->unit && before->compat == entry->compat)
			TRY(report_at(
				checker, entry, FIELD_COUNT,
				error_new("a duplicate of the entry on line %u", before->line)));
	definition.values[FIELD_SCALE_UNIT] = table_value(table, entry, FIELD_SCALE_UNIT);
	definition.origins[FIELD_SCALE_UNIT] =
		(struct catalog_origin){.layer = LAYER_METRIC_FILE,
					.file = table_string(table, entry->file),
					.line = entry->line};
	TRY(report(checker, definition_scale(&definition, &scale, &unit)));
	checker->totals->events += entry->kind == ENTRY_EVENT;
	checker->totals->metrics += entry->kind == ENTRY_METRIC;
	TRY(check_formula(
		(struct trail){.checker = checker, .entry = entry, .field = FIELD_FORMULA}));
	return check_formula(
		(struct trail){.checker = checker, .entry = entry, .field = FIELD_THRESHOLD});
}

/* Encodes the event, or binds the metric, as 'stat' would. */
static struct tacho_error *try_entry(struct checker *checker, const struct table_entry *entry)
{
	struct event_names *names = checker->names;
	AUTO(metric_set_free)
	struct metric_set set = {.names = names, .target = {.machine = names->machine}};
	const char *name = name_of(&checker->table, entry);
	const struct catalog_metric *metric = NULL;
	struct catalog_mismatch mismatch;

	/* A tree's files are for many machines. One note stands for every entry of another model.
	 */
	TRY(catalog_find_mismatch(names->catalog, name, &mismatch));
	if (mismatch.text && mismatch.is_slip && (!checker->siblings.count || entry->compat))
		return report(checker, error_new("%s", mismatch.text));
	if (mismatch.text && !checker->has_named_model)
		note(checker->report, "%s", mismatch.text);
	checker->has_named_model |= mismatch.text != NULL;
	if (entry->kind == ENTRY_EVENT) {
		struct tacho_error *error = event_parse_in(
			names, (struct event_scope){.optional = true}, name, &set.pool);

		return error ? report_at(checker, entry, FIELD_COUNT, error) : NULL;
	}
	if (entry->kind == ENTRY_METRIC)
		TRY(report(checker, find_metric_here(checker, name, &metric)));
	if (metric && !checker->siblings.count)
		return report(checker, metric_set_add(&set, name));
	if (entry->kind == ENTRY_METRIC && !metric && !entry->unit && !entry->compat &&
	    !table_value(&checker->table, entry, FIELD_FORMULA))
		return report_at(
			checker, entry, FIELD_COUNT,
			error_new("it has no MetricExpr, and amends no metric of the catalog"));
	checker->totals->elsewhere += entry->kind == ENTRY_METRIC && !(metric && entry->compat);
	return NULL;
}

/* A file of a kernel's tree may use the names of those beside it. */
static struct tacho_error *read_siblings(struct checker *checker, const char *path)
{
	AUTO(compiler_free) struct compiler compiler = {0};
	AUTO_VEC string_vec paths = {0};
	const char *architecture, *folder = arena_format(&checker->arena, "%.*s.",
							 (int)(path_base_name(path) - path), path);

	TRY_ALLOC(folder);
	TRY(tree_architecture_of(&checker->arena, path, &architecture));
	if (!architecture)
		return NULL;
	TRY(tree_json_files(&checker->arena, folder, &paths));
	VEC_FOREACH(sibling, &paths)
		TRY(error_unless_optional(compile_file(&compiler, *sibling)));
	return table_builder_finish(&compiler.builder, 0, &checker->siblings);
}

struct tacho_error *check_catalog_file(struct event_names *names, const char *path,
				       const struct notes *problems, struct check_totals *totals)
{
	AUTO(checker_free)
	struct checker checker = {.names = names,
				  .report = problems,
				  .totals = totals,
				  .counted = {.emit = count_problem, .context = &checker}};
	AUTO(compiler_free)
	struct compiler compiler = {.problems = &checker.counted, .strict = true};
	struct catalog *catalog;

	TRY(compile_file(&compiler, path));
	TRY(table_builder_finish(&compiler.builder, 0, &checker.table));
	TRY(read_siblings(&checker, path));
	TRY(event_names_catalog(names, &catalog));
	TRY(VEC_EXTEND_TO(&checker.visits, checker.table.count));
	size_t before = totals->problems;
	for (size_t i = 0; i < checker.table.count; i++)
		TRY(check_entry(&checker, &checker.table.entries[i]));
	bool reads_well = totals->problems == before;
	for (size_t i = 0; i < checker.table.count && reads_well; i++)
		TRY(try_entry(&checker, &checker.table.entries[i]));
	return NULL;
}
