/* The metrics that were asked for: their formulas bound to events, and those events in groups. */
#pragma once

#include "base/hash.h"
#include "catalog/catalog.h"
#include "event/probe.h"
#include "event/tool.h"
#include "metric/expr.h"

enum { REFERENCE_DEPTH_LIMIT = 64 };

/* An event as formulas see it: one count, summed over the boxes of an uncore PMU. */
struct metric_input {
	size_t first, count; /* in metric_set.pool */
	bool placed;
	uint32_t home; /* the first group that has it */
};

enum binding_kind { BOUND_NUMBER, BOUND_METRIC, BOUND_INPUT, BOUND_CPU_COUNT, BOUND_MISSING };

/* What a leaf of a formula stands for. */
struct name_binding {
	enum binding_kind kind;
	double number;
	struct metric_node *node;
	uint32_t input;
	const char *problem; /* why it is missing, as in "the event X is missing" */
	bool counts_boxes;   /* the number is that of the PMUs that are added up */
	bool unknown;        /* nothing on this core type has the name */
};

/* A metric as one core type sees it. */
struct metric_node {
	const struct catalog_metric *metric;
	struct pmu *core; /* NULL without counters */
	const struct expr *formula, *threshold;
	bool binding; /* its references are being followed */
	/* What the walk with this stamp found, so that shared references are visited once. */
	uint64_t visit_stamp, value_stamp;
	struct expr_value value;
};

/* A metric to show. */
struct metric_instance {
	struct metric_node *node;
	const char *core_name; /* NULL unless it has to be told from another core type's */
	bool in_tree;          /* asked for as part of the top-down tree */
	int next_level;        /* that of its nearest children there; 0: it is a leaf */
	u32_vec inputs, threshold_inputs;
	u32_vec groups; /* those that were made to keep its inputs together */
};

struct metric_group {
	uint32_t inputs[GROUP_LIMIT];
	size_t count;
	size_t first; /* its first event in the list; each further box follows with `count` more */
};

/* A share of the tree that an earlier run has measured. */
struct settled_share {
	const struct catalog_metric *metric;
	struct pmu *core;
	double value; /* before the metric's scale */
	bool is_open; /* its children are to be counted */
};

typedef VEC(struct settled_share) settled_vec;

/* Set the first two, and zero the rest. */
struct metric_set {
	struct event_names *names;
	struct tool_context target;

	VEC(struct metric_instance) instances;
	VEC(struct metric_input) inputs;
	VEC(struct metric_group) groups;
	VEC(struct metric_node *) nodes;
	VEC(struct name_binding) bindings;
	struct map binding_by_leaf;
	struct event_list pool;
	const settled_vec *settled; /* may be NULL */
	uint64_t stamp;
};

void metric_set_free(struct metric_set *set);

/* Adds the metrics and groups of a comma-separated list. */
MUST_CHECK struct tacho_error *metric_set_add(struct metric_set *set, const char *names);
/* Adds the top-down tree down to a level. */
MUST_CHECK struct tacho_error *metric_set_add_topdown(struct metric_set *set, int level);
/* Adds the children of the open shares. Thresholds count no event for a share that is settled. */
MUST_CHECK struct tacho_error *metric_set_add_children(struct metric_set *set,
						       const settled_vec *settled);

struct metric_packing {
	bool no_group;     /* every event alone */
	bool no_merge;     /* no group serves two metrics */
	bool no_threshold; /* count nothing for the sake of thresholds */
};

/* Packs the inputs into groups that can run, and appends them to the list, which borrows strings.
 */
MUST_CHECK struct tacho_error *metric_set_place(struct metric_set *set,
						struct metric_packing packing,
						struct prober *prober, struct event_list *list);

static inline const struct event *metric_input_event(const struct metric_set *set, uint32_t input)
{
	return &set->pool.events.items[set->inputs.items[input].first];
}

/* The index in the list of the event that counts an input on one box; SIZE_MAX if none does. */
size_t metric_event_index(const struct metric_set *set, const struct metric_instance *instance,
			  uint32_t input, size_t box);

static inline const struct name_binding *metric_binding(const struct metric_set *set,
							const struct expr *leaf)
{
	return &set->bindings.items[*map_find(&set->binding_by_leaf, (uintptr_t)leaf)];
}

/* Gives the count of an input, or with `cpus` the number of CPUs on which it was counted. */
struct input_source {
	struct expr_value (*count)(void *context, uint32_t input, bool cpus);
	void *context;
	bool one_box; /* counts are not added up over PMUs */
};

/* Evaluates a formula or threshold. Without a source, every input is EXPR_PENDING. */
struct expr_value metric_evaluate(struct metric_set *set, const struct expr *expr,
				  const struct input_source *source);

/* Visits the leaves that matter on this machine, without following references. */
MUST_CHECK struct tacho_error *metric_visit(struct metric_set *set, const struct expr *expr,
					    expr_visitor *visit, void *context);
