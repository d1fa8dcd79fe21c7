/* What the files that implement catalog.h share. */
#pragma once

#include "base/hash.h"
#include "base/intern.h"
#include "catalog/layers.h"
#include "machine/pmu.h"

/* The layers for one CPU identity. */
struct model {
	const char *cpuid;
	layer_vec layers;
};

/* Call it when the model has its built-in and its imported layer. */
MUST_CHECK struct tacho_error *model_add_fallbacks(struct machine *machine, struct model *model);

/* The catalog as one PMU sees it. */
struct view {
	struct catalog *catalog;
	const struct pmu *pmu; /* NULL on a machine without a core PMU */
	const struct model *model;
	struct map
		verdicts; /* from an entry's layer, kind, Unit and Compat to whether it applies */
	catalog_metric_vec metrics;
	bool has_metrics;
};

struct define {
	struct catalog_constant constant;
	bool used;
};

struct catalog {
	struct machine *machine;
	const struct notes *notes;
	struct arena arena;
	string_vec metric_files;
	VEC(struct define) defines;
	const char *known_constant; /* one that a formula has, to suggest for a mistyped define */
	VEC(struct model *) models;
	VEC(struct view *) views;
	struct interner result_keys;
	VEC(const void *) results;
	struct libpfm *libpfm;
};

MUST_CHECK struct tacho_error *catalog_view(struct catalog *catalog, const struct pmu *pmu,
					    struct view **view);

/*
 * The place that keeps the result for what `identity` points to in this view. It holds NULL at
 * first, and is valid until the next call.
 */
MUST_CHECK struct tacho_error *view_result(struct view *view, const void *identity,
					   const void ***result);

MUST_CHECK struct tacho_error *entry_applies(struct view *view, const struct layer *layer,
					     const struct table_entry *entry, bool *applies);

/* The pattern, for pmu_name_matches, of the PMUs that a Unit field means; NULL for any core. */
const char *unit_pmu(const char *unit);

/* What all layers together say about one name. */
struct definition {
	const struct table_entry *first; /* NULL: no layer has the name */
	const char *key;
	const char *values[FIELD_COUNT];
	struct catalog_origin origins[FIELD_COUNT];
	struct catalog_origin encoding; /* the entry that gave an event its code */
	const char *group_lists[8];     /* each layer's MetricGroup */
	size_t group_list_count;
	/* The built-in fields that an import replaced. */
	const char *built_in_formula, *built_in_scale_unit;
	struct catalog_origin built_in_origin;
};

MUST_CHECK struct tacho_error *view_define(struct view *view, enum entry_kind kind,
					   const char *name, struct definition *definition);

/* Appends the keys of the entries that apply, sorted and without repeats. */
MUST_CHECK struct tacho_error *view_names(struct view *view, enum entry_kind kind,
					  string_vec *names);

/* An error that names the field, its value, its file and line, and what it should be. */
MUST_CHECK struct tacho_error *definition_error(const struct definition *definition,
						enum field field, const char *expected);
const char *definition_text(const struct definition *definition, enum field field);
bool field_is_true(const char *value);
/* Splits a ScaleUnit such as "100%". */
MUST_CHECK struct tacho_error *definition_scale(const struct definition *definition, double *scale,
						const char **unit);

/* Reads NAME=VALUE. Sets constant->name to NULL if the text is not of that form. */
MUST_CHECK struct tacho_error *constant_parse(struct arena *arena, const char *text,
					      struct catalog_constant *constant);
struct define *catalog_find_define(const struct catalog *catalog, const char *name);

/* Sets NULL for a definition that only amends a metric which no layer has. */
MUST_CHECK struct tacho_error *metric_build(struct view *view, struct definition *definition,
					    const struct catalog_metric **metric);
