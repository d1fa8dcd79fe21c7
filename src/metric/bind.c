#include "metric/bind.h"

#include "base/text.h"
#include "event/known.h"

/* A formula that is being bound, and those that led to it. */
struct binder {
	struct metric_set *set;
	struct metric_node *node;
	const struct binder *referrer;
	unsigned depth;
};

static struct tacho_error *bind_node(const struct binder *referrer, struct metric_set *set,
				     const struct catalog_metric *metric, struct pmu *core,
				     struct metric_node **node);

static struct tacho_error *in_file(const struct catalog_metric *metric, const char *text,
				   struct tacho_error *error)
{
	struct catalog_origin origin =
		text == metric->threshold ? metric->threshold_origin : metric->formula_origin;

	return error_prefix(error, "%s:%u: %s %s", origin.file ? origin.file : "catalog",
			    origin.line, text == metric->threshold ? "threshold of" : "metric",
			    metric->name);
}

static struct tacho_error *at_leaf(const struct metric_node *node, const struct expr *leaf,
				   struct tacho_error *error)
{
	return in_file(node->metric, leaf->formula, expr_point_at(leaf, error));
}

/* `problem` is NULL if memory ran out. */
static struct tacho_error *missing(struct name_binding *binding, const char *problem)
{
	binding->kind = BOUND_MISSING;
	TRY_ALLOC(binding->problem = problem);
	return NULL;
}

/* Makes the pool's events from `first` on an input, unless there is one like it. */
static struct tacho_error *intern_input(struct metric_set *set, size_t first, uint32_t *input)
{
	const struct event *pool = set->pool.events.items;
	size_t count = set->pool.events.count - first;

	VEC_FOREACH(known, &set->inputs) {
		size_t same = 0;

		while (known->count == count && same < count &&
		       events_are_alike(&pool[known->first + same], &pool[first + same]))
			same++;
		if (same == count) {
			set->pool.events.count = first;
			*input = (uint32_t)(known - set->inputs.items);
			return NULL;
		}
	}
	*input = (uint32_t)set->inputs.count;
	return VEC_PUSH(&set->inputs, (struct metric_input){.first = first, .count = count});
}

static struct tacho_error *find_events(struct metric_set *set, const struct catalog_metric *metric,
				       struct pmu *core, const char *name)
{
	struct event_scope scope = {.core = core, .family = metric->pmu, .optional = true};

	return event_parse_in(set->names, scope, name, &set->pool);
}

static struct tacho_error *bind_event(const struct binder *binder, const char *name,
				      struct name_binding *binding)
{
	struct metric_set *set = binder->set;
	size_t first = set->pool.events.count;
	struct tacho_error *error =
		find_events(set, binder->node->metric, binder->node->core, name);

	if (error || set->pool.events.count == first) {
		set->pool.events.count = first;
		binding->unknown = true;
		TRY(error_unless_optional(error));
		return missing(binding,
			       arena_format(&set->pool.arena, "the event %s is missing", name));
	}
	const struct event *event = &set->pool.events.items[first];
	if (event_is_on(event, PMU_CORE) && event->pmu != binder->node->core)
		return missing(binding, arena_format(&set->pool.arena,
						     "the event %s is another core type's", name));
	if (event_is_generic(&event->attr) && !probe_is_supported(event))
		return missing(binding,
			       arena_format(&set->pool.arena, "the event %s is missing", name));
	if (event->retire_latency) {
		binding->number = event->definition ? event->definition->retire_latency : 0;
		return binding->number > 0
			       ? NULL
			       : missing(binding,
					 arena_format(&set->pool.arena,
						      "the catalog has no mean for the latency %s",
						      name));
	}
	binding->kind = BOUND_INPUT;
	return intern_input(set, first, &binding->input);
}

static struct tacho_error *cycle_error(const struct binder *binder, const struct expr *leaf,
				       const struct catalog_metric *metric)
{
	const char *path = metric->name;

	for (const struct binder *step = binder; step; step = step->referrer) {
		TRY_ALLOC(path = arena_format(&binder->set->pool.arena, "%s -> %s",
					      step->node->metric->name, path));
		if (step->node->metric == metric)
			break;
	}
	return at_leaf(binder->node, leaf,
		       error_hint(error_new("metrics refer to each other in a cycle, %s", path),
				  "write one of them in terms of events"));
}

static struct metric_node *find_node(const struct metric_set *set,
				     const struct catalog_metric *metric, const struct pmu *core)
{
	VEC_FOREACH(node, &set->nodes)
		if ((*node)->metric == metric && (*node)->core == core)
			return *node;
	return NULL;
}

static struct tacho_error *bind_name(const struct binder *binder, const struct expr *leaf,
				     struct name_binding *binding)
{
	struct metric_set *set = binder->set;
	const struct catalog_metric *metric;

	TRY(catalog_find_metric(set->names->catalog, binder->node->core, leaf->name, &metric));
	for (size_t i = 0; set->settled && !binder->node->binding && i < set->settled->count; i++) {
		const struct settled_share *share = &set->settled->items[i];

		/* Only in a threshold: the parts of a formula have to be from one run. */
		if (share->metric == metric && share->core == binder->node->core) {
			binding->number = share->value;
			return NULL;
		}
	}
	const struct metric_node *known =
		metric ? find_node(set, metric, binder->node->core) : NULL;
	if (!metric || (known && known->binding)) {
		/* A metric may have the name of an event that it uses. */
		TRY(bind_event(binder, leaf->name, binding));
		return metric && binding->unknown ? cycle_error(binder, leaf, metric) : NULL;
	}
	if (binder->depth == REFERENCE_DEPTH_LIMIT)
		return at_leaf(binder->node, leaf,
			       error_new("references go more than %d deep", REFERENCE_DEPTH_LIMIT));
	binding->kind = BOUND_METRIC;
	return bind_node(binder, set, metric, binder->node->core, &binding->node);
}

static bool is_literal(const struct known_event *known)
{
	return known->kind == KNOWN_TOOL && !tool_is_time((enum tool_event)known->config);
}

static struct tacho_error *bind_literal(const struct binder *binder, const struct expr *leaf,
					struct name_binding *binding)
{
	struct nearest nearest = {.wanted = leaf->name};
	struct known_event known;

	if (known_event_find(leaf->name, &known) && is_literal(&known)) {
		TRY(tool_constant(&binder->set->target, binder->node->core,
				  (enum tool_event)known.config, &binding->number));
		return binding->number >= 0
			       ? NULL
			       : missing(binding, arena_format(&binder->set->pool.arena,
							       "this machine does not tell #%s",
							       leaf->name));
	}
	for (size_t i = 0; known_event_at(i, &known); i++)
		if (is_literal(&known))
			nearest_offer(&nearest, known.name);
	return at_leaf(binder->node, leaf,
		       nearest_hint(&nearest, error_new("there is no literal #%s", leaf->name),
				    "--define NAME=VALUE makes one"));
}

static struct tacho_error *bind_function(const struct binder *binder, const struct expr *leaf,
					 struct name_binding *binding)
{
	const char *cpuid;

	if (leaf->kind == EXPR_CPUID) {
		TRY(machine_cpuid(binder->set->names->machine, binder->node->core, &cpuid));
		binding->number = cpuid_matches(leaf->name, cpuid);
		return NULL;
	}
	TRY(bind_event(binder, leaf->name, binding));
	if (leaf->kind == EXPR_HAS_EVENT)
		*binding = (struct name_binding){.number = binding->kind != BOUND_MISSING};
	else if (binding->kind == BOUND_INPUT && leaf->kind == EXPR_SOURCE_COUNT)
		*binding = (struct name_binding){
			.number = (double)binder->set->inputs.items[binding->input].count,
			.counts_boxes = true};
	else if (binding->kind == BOUND_INPUT)
		binding->kind = BOUND_CPU_COUNT;
	return NULL;
}

static struct tacho_error *bind_leaf(void *context, const struct expr *leaf)
{
	const struct binder *binder = context;
	struct metric_set *set = binder->set;
	struct name_binding binding = {.kind = BOUND_NUMBER};

	if (leaf->kind != EXPR_NAME && leaf->kind != EXPR_LITERAL)
		TRY(bind_function(binder, leaf, &binding));
	else if (!catalog_constant(set->names->catalog, binder->node->metric, leaf->name,
				   &binding.number))
		TRY(leaf->kind == EXPR_NAME ? bind_name(binder, leaf, &binding)
					    : bind_literal(binder, leaf, &binding));
	TRY(VEC_PUSH(&set->bindings, binding));
	return map_put(&set->binding_by_leaf, (uintptr_t)leaf, (uint32_t)set->bindings.count - 1);
}

static struct tacho_error *bind_text(struct binder *binder, const char *text,
				     const struct expr **expr)
{
	struct tacho_error *error = expr_parse(&binder->set->pool.arena, text, expr);

	return error ? in_file(binder->node->metric, text, error)
		     : expr_visit(*expr, NULL, bind_leaf, binder);
}

static struct tacho_error *bind_node(const struct binder *referrer, struct metric_set *set,
				     const struct catalog_metric *metric, struct pmu *core,
				     struct metric_node **node)
{
	if ((*node = find_node(set, metric, core)))
		return NULL;
	struct metric_node *made = arena_alloc(&set->pool.arena, sizeof(*made));
	struct binder binder = {.set = set,
				.node = made,
				.referrer = referrer,
				.depth = referrer ? referrer->depth + 1 : 0};

	TRY_ALLOC(made);
	*made = (struct metric_node){.metric = metric, .core = core, .binding = true};
	TRY(VEC_PUSH(&set->nodes, made));
	TRY(bind_text(&binder, metric->formula, &made->formula));
	made->binding = false;
	*node = made;
	return NULL;
}

struct tacho_error *bind_metric(struct metric_set *set, const struct catalog_metric *metric,
				struct pmu *core, struct metric_node **node)
{
	return bind_node(NULL, set, metric, core, node);
}

struct tacho_error *bind_threshold(struct metric_set *set, struct metric_node *node)
{
	struct binder binder = {.set = set, .node = node};

	return node->threshold || !node->metric->threshold
		       ? NULL
		       : bind_text(&binder, node->metric->threshold, &node->threshold);
}

static struct tacho_error *is_known_elsewhere(struct metric_set *set,
					      const struct metric_node *node, const char *name,
					      bool *known)
{
	size_t first = set->pool.events.count;
	const struct catalog_metric *metric = NULL;
	const pmu_vec *cores;

	TRY(machine_core_pmus(set->names->machine, &cores));
	for (size_t i = 0; i < cores->count && !metric; i++)
		TRY(catalog_find_metric(set->names->catalog, cores->items[i], name, &metric));
	struct tacho_error *error = metric ? NULL : find_events(set, node->metric, NULL, name);
	*known = metric || set->pool.events.count > first;
	set->pool.events.count = first;
	return error;
}

/* Whether a name in "pmu/.../" form asks for a PMU that is here. */
static struct tacho_error *names_present_pmu(struct machine *machine, const char *name,
					     bool *present)
{
	AUTO_FREE char *head = strndup(name, strcspn(name, "/"));
	const string_vec *pmus;

	TRY_ALLOC(head);
	TRY(machine_pmu_names(machine, &pmus));
	*present = false;
	VEC_FOREACH(pmu, pmus)
		*present |= pmu_name_matches(*pmu, head);
	return NULL;
}

/*
 * Vendors' files use events that many machines lack, so there a name is a mistake only if it is a
 * metric's but for a slip. In the user's own files, any name that this machine cannot have is.
 */
struct tacho_error *check_missing(struct metric_set *set, const struct metric_node *node,
				  const struct expr *leaf)
{
	enum { SLIP = 2 };
	const struct catalog_metric *metric = node->metric;
	enum catalog_layer layer = leaf->formula == metric->threshold
					   ? metric->threshold_origin.layer
					   : metric->formula_origin.layer;
	struct nearest nearest = {.wanted = leaf->name};
	bool qualified = strchr(leaf->name, '/'), here;

	if (!metric_binding(set, leaf)->unknown || layer <= LAYER_BUILT_IN ||
	    (layer == LAYER_IMPORTED && qualified))
		return NULL;
	TRY(catalog_offer_metrics(set->names->catalog, false, &nearest));
	if (layer == LAYER_IMPORTED && (!nearest.count || nearest.best[0].distance > SLIP))
		return NULL;
	struct tacho_error *error = is_known_elsewhere(set, node, leaf->name, &here);
	if (error)
		return at_leaf(node, leaf, error);
	if (here)
		return NULL;
	if (qualified) {
		TRY(names_present_pmu(set->names->machine, leaf->name, &here));
		error = here ? event_parse(set->names, leaf->name, &set->pool) : NULL;
		return error ? at_leaf(node, leaf, error) : NULL;
	}
	TRY(event_offer_names(set->names, &nearest));
	return at_leaf(
		node, leaf,
		catalog_advise(set->names->catalog, leaf->name,
			       nearest_hint(&nearest,
					    error_new("there is no metric, event or constant '%s'",
						      leaf->name),
					    "'tacho list' shows the names, and --define NAME=VALUE "
					    "makes a constant")));
}
