/* Turns a catalog's formulas into the text that bound.h reads. Private to this folder. */
#pragma once

#include "catalog/catalog.h"
#include "profile/metrics/bound.h"

/* A part of a formula: a problem, or else a text, or else a number. */
struct bound_part {
	const char *problem, *text;
	double number;
};

/* One metric while it is bound. Set the first three, and zero the rest. */
struct formula_binding {
	struct arena *arena;
	/* `scope` is that of the term which has the leaf. */
	struct tacho_error *(*bind_leaf)(struct formula_binding *binding, const void *scope,
					 const struct expr *leaf, struct bound_part *part);
	void *context;

	string_vec terms;
	VEC(struct bound_part) parts;
	struct map part_by_scope;
};

void formula_binding_free(struct formula_binding *binding);

/* Binds the formula of a scope, such as a metric, once. Whatever is constant becomes a number. */
MUST_CHECK struct tacho_error *formula_bind(struct formula_binding *binding, const void *scope,
					    const struct expr *formula, struct bound_part *part);

struct written_metric {
	const struct catalog_metric *metric;
	const char *core_type; /* NULL unless the machine is hybrid */
	const char *problem;
	const char *const *terms;
	size_t term_count;
	int value, threshold, locator;
};

typedef VEC(struct written_metric) written_metric_vec;

/* Binds the metric's formula and its threshold, which may be NULL. Both have this scope. */
MUST_CHECK struct tacho_error *written_metric_bind(struct formula_binding *binding,
						   const void *scope, const struct expr *formula,
						   const struct expr *threshold,
						   struct written_metric *written);

/* Says which have a problem, and fails if all do. */
MUST_CHECK struct tacho_error *written_metrics_check(const written_metric_vec *metrics,
						     const struct notes *notes);

/* Puts parents before their children. The caller frees the text. */
MUST_CHECK struct tacho_error *written_metrics_text(const written_metric_vec *metrics,
						    const u32_vec *auxiliary, char **text);
