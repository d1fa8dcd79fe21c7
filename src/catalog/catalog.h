/*
 * Event and metric definitions for one machine. Layers override each other by name, field by field:
 * built in; imported or TACHO_CATALOG; the user's folder; metric files.
 *
 * Names match in any letter case. Files are read on first need, so every query can fail. Results
 * live as long as the catalog, and the same query gives the same pointer. Generic, software and
 * tool events and sysfs aliases are not here. A catalog is for one thread at a time.
 */
#pragma once

#include "base/nearest.h"
#include "base/vec.h"

struct catalog;
struct machine;
struct pmu;

enum catalog_layer { LAYER_LIBPFM, LAYER_BUILT_IN, LAYER_IMPORTED, LAYER_USER, LAYER_METRIC_FILE };

/* "built in", "imported" and so on. */
const char *catalog_layer_name(enum catalog_layer layer);

struct catalog_origin {
	enum catalog_layer layer;
	const char *file; /* NULL: the field is not set */
	unsigned line;
};

struct catalog_event {
	const char *name;  /* in lower case */
	const char *terms; /* for the PMU's sysfs formats: "event=0xc0,umask=0x1,cmask=0x2" */
	const char *brief, *details; /* "" if there is none */
	const char *topic;
	const char *unit; /* "" if there is none */
	double scale;
	uint64_t period;       /* the vendor's sampling period, or 0; not among the terms */
	double retire_latency; /* the vendor's mean for EVENT:R, or 0 */
	bool deprecated;
	struct catalog_origin origin; /* of the encoding */
};

enum metric_constraint {
	METRIC_GROUP_EVENTS,
	METRIC_NO_GROUP_EVENTS,
	METRIC_NO_GROUP_EVENTS_NMI,
	METRIC_NO_GROUP_EVENTS_SMT,
	METRIC_NO_THRESHOLD_AND_NMI,
};

enum workload_kind { WORKLOAD_CLIENT, WORKLOAD_SERVER, WORKLOAD_HPC, WORKLOAD_KINDS };

/* "client", "server" and "hpc". */
extern const char *const workload_names[WORKLOAD_KINDS];

/* In the unit that is shown, that is after `scale`. high is 0 if there is no range. */
struct usual_range {
	double low, high;
};

struct catalog_constant {
	const char *name;
	double value;
	bool defined; /* by --define */
};

struct catalog_metric {
	const char *name;
	const char *formula;
	const char *brief, *details; /* "" if there is none */
	/* The formula's value times `scale` is in `unit` ("" if none). Every percent unit starts
	 * with
	 * "%" or "percent". References between metrics and thresholds use the unscaled value. */
	const char *unit;
	double scale;
	const char *const *groups; /* ends with NULL */
	enum metric_constraint constraint;
	/* For a metric of an uncore or system PMU, a pattern for pmu_name_matches ("iMC",
	 * "imx9_ddr"): look for its plain event names there first. Otherwise NULL. */
	const char *pmu;
	/* It belongs to the core type that was asked about, rather than to any. */
	bool core_specific;

	const char *threshold;     /* an expression, true when over; or NULL */
	const char *borrowed_from; /* whose threshold it is, if not the vendor's own; or NULL */
	struct usual_range ranges[WORKLOAD_KINDS];
	const char *ranges_borrowed_from;

	int level;             /* in the top-down tree, from 1; 0: not in it */
	const char *parent;    /* a metric's name, or NULL */
	const char *title;     /* for a verdict ("front end") or a histogram's row; or NULL */
	const char *next;      /* what to run when it is the bottleneck, between "tacho " and the
				  workload ("stat -M tma_frontend_bound_group"); or NULL */
	bool useful;           /* a share that is not a loss (retiring) */
	bool stalls_only;      /* a share of stalled cycles, on a core that has no slot events */
	bool of_parent;        /* a share of its parent, and not of all slots */
	const char *histogram; /* the title of the histogram that it is a bar of; or NULL */

	const struct catalog_constant *constants; /* what --define can set */
	size_t constant_count;

	struct catalog_origin formula_origin, threshold_origin, unit_origin, description_origin;
};

bool metric_is_child(const struct catalog_metric *child, const struct catalog_metric *parent);

struct catalog_group {
	const char *name;
	const char *brief; /* "" if there is none */
};

typedef VEC(const struct catalog_event *) catalog_event_vec;
typedef VEC(const struct catalog_metric *) catalog_metric_vec;
typedef VEC(struct catalog_group) catalog_group_vec;

struct catalog_options {
	string_vec metric_files;
	string_vec defines; /* NAME=VALUE */
	const struct notes *notes;
};

/* Reads nothing unless there are metric files. options may be NULL. The machine must outlive the
 * catalog. */
MUST_CHECK struct tacho_error *catalog_open(struct machine *machine,
					    const struct catalog_options *options,
					    struct catalog **catalog);
void catalog_close(struct catalog *catalog);
DEFINE_AUTO(struct catalog, catalog_close)

/* *event is NULL if the PMU has none of that name. Cheap enough to ask of every PMU. */
MUST_CHECK struct tacho_error *catalog_find_event(struct catalog *catalog, const struct pmu *pmu,
						  const char *name,
						  const struct catalog_event **event);

/*
 * The last resort, for a name that neither a layer nor sysfs has: asks libpfm4 about a core PMU's
 * event. The terms are then "config=...,config1=...". Finds nothing under PERF_CPUID.
 */
MUST_CHECK struct tacho_error *catalog_find_libpfm_event(struct catalog *catalog,
							 const struct pmu *pmu, const char *name,
							 const struct catalog_event **event);

/* Appends the PMU's events, sorted by name. */
MUST_CHECK struct tacho_error *catalog_list_events(struct catalog *catalog, const struct pmu *pmu,
						   catalog_event_vec *events);

/*
 * Metrics are looked up as one core type sees them: `core` is a core PMU, or NULL on a machine that
 * has none. Metrics of uncore PMUs, and those that name no PMU, are seen from every core type.
 * *metric is NULL if there is none of that name.
 */
MUST_CHECK struct tacho_error *catalog_find_metric(struct catalog *catalog, const struct pmu *core,
						   const char *name,
						   const struct catalog_metric **metric);

/* Appends a group's metrics, or all if group is NULL, sorted by name. Level N of the top-down tree
 * is the group TopdownLN on every vendor's CPUs. */
MUST_CHECK struct tacho_error *catalog_list_metrics(struct catalog *catalog, const struct pmu *core,
						    const char *group, catalog_metric_vec *metrics);

/* Appends the groups of all core types, sorted by name. */
MUST_CHECK struct tacho_error *catalog_list_groups(struct catalog *catalog,
						   catalog_group_vec *groups);

/* Offers the name of every metric, and with `groups` of every group, of all core types. */
MUST_CHECK struct tacho_error *catalog_offer_metrics(struct catalog *catalog, bool groups,
						     struct nearest *nearest);

/*
 * The value of a name (or #name) in the metric's formula, if --define or the metric makes it a
 * constant. Ask this before trying the name as anything else.
 */
bool catalog_constant(struct catalog *catalog, const struct catalog_metric *metric,
		      const char *name, double *value);

/* Fails if catalog_constant was never asked for one of the defines, which is then a mistake. */
MUST_CHECK struct tacho_error *catalog_check_defines(const struct catalog *catalog);

/* Whether the vendors' catalog has this machine's CPU, or on a hybrid machine each core type. */
MUST_CHECK struct tacho_error *catalog_knows_cpu(struct catalog *catalog, bool *known);

/* Why the entries of a name do not apply to this machine. */
struct catalog_mismatch {
	const char *text; /* with the nearest Unit or Compat that would; NULL: there is none */
	bool is_slip;     /* rather than the name of another model */
};

MUST_CHECK struct tacho_error *catalog_find_mismatch(struct catalog *catalog, const char *name,
						     struct catalog_mismatch *mismatch);

/* Adds to the hint of an error about an unknown name: a mismatch, or how to get the catalog. */
MUST_CHECK struct tacho_error *catalog_advise(struct catalog *catalog, const char *name,
					      struct tacho_error *error);

/*
 * For strcmp_cpuid_str(): compares as mapfile.csv does. An Arm id matches later revisions too, and
 * the name of an architecture each of its CPUs.
 */
bool cpuid_matches(const char *pattern, const char *cpuid);
