/* Events, from perf's syntax to what the kernel takes. */
#pragma once

#include "base/nearest.h"
#include "base/perf_abi.h"
#include "machine/pmu.h"

/* What tacho measures itself. */
enum tool_event {
	TOOL_NONE,
	TOOL_DURATION_TIME,
	TOOL_USER_TIME,
	TOOL_SYSTEM_TIME,
	TOOL_HAS_PMEM,
	TOOL_NUM_CORES,
	TOOL_NUM_CPUS,
	TOOL_NUM_CPUS_ONLINE,
	TOOL_NUM_DIES,
	TOOL_NUM_PACKAGES,
	TOOL_SLOTS,
	TOOL_SMT_ON,
	TOOL_SYSTEM_TSC_FREQ,
	TOOL_CORE_WIDE,
	TOOL_TARGET_CPU,
};

enum term_switch { TERM_UNSET, TERM_OFF, TERM_ON };

/* The event's own settings, which override the command's options. Zero is unset. */
struct sampling_terms {
	uint64_t period, frequency;
	uint64_t default_period; /* the catalog's suggestion */
	const char *call_graph;  /* "fp", "dwarf", "lbr" or "no" */
	const char *branch_type;
	uint64_t stack_size, max_stack, max_events, aux_sample_size;
	enum term_switch time, inherit, overwrite;
};

struct event {
	const char *name;  /* to show: as typed, or "cpu_core/cycles/u" where that is ambiguous */
	const char *typed; /* "cycles:u": the same on every PMU that the word stands for */
	const char *qualified; /* with its PMU's name, if it has a PMU */
	const char *symbol; /* "cycles": without PMU, terms or modifiers; NULL if it has no name */
	size_t origin;      /* index of the first event that the same word stands for */
	size_t leader;      /* index of its group's leader, which comes first; its own if alone */
	const char *group_name; /* "" for plain braces; NULL outside them */

	/* NULL for software and tool events, tracepoints, breakpoints, and without counters. */
	struct pmu *pmu;
	/* The type, the configs, and the bits that modifiers set. The rest is the caller's. */
	struct event_attr attr;
	enum tool_event tool;
	struct cpu_list cpus; /* from cpu= or the PMU; empty: any */
	const char *cgroup;   /* NULL: none */
	const char *filter;   /* a tracepoint's; NULL: none */

	const char *unit; /* "" if none */
	double scale;
	bool snapshot, per_core;
	const struct catalog_event *definition; /* NULL if the catalog did not name it */

	bool has_privilege;  /* u, k or h was given */
	bool has_guest;      /* G or H was given */
	bool precise_max;    /* P: attr.precise_ip is lowered until the event opens */
	bool sample_read;    /* S */
	bool weak_group;     /* W */
	bool retire_latency; /* R */
	bool named;          /* by name= */
	bool hidden;         /* added for the sake of others, and not shown */
	bool for_metric;     /* the run goes on without it, if this user may not count it */
	bool forbidden;      /* as happened */
	unsigned pass;       /* the only run that counts it, from 1; 0: every run */
	struct sampling_terms sampling;
};

/* All zeros is an empty list. A group's events are adjacent. */
struct event_list {
	VEC(struct event) events;
	struct arena arena;
};

void event_list_free(struct event_list *list);
/* The number of events in the group that starts at `leader`. */
size_t event_group_size(const struct event_list *list, size_t leader);

/* Where names come from. Set `machine` and maybe `notes`, and zero the rest. */
struct event_names {
	struct machine *machine;
	const struct notes *notes;
	const char *pmu_filter;  /* NULL, or the only core PMU to use: "atom" or "cpu_atom" */
	string_vec metric_files; /* the catalog's top layer; the caller frees it */
	string_vec defines;      /* NAME=VALUE for its metrics; the caller frees it */
	struct catalog *catalog; /* opened on first need */
};

MUST_CHECK struct tacho_error *event_names_catalog(struct event_names *names,
						   struct catalog **catalog);
/* Appends the core PMUs that pass the filter. */
MUST_CHECK struct tacho_error *event_names_cores(const struct event_names *names, pmu_vec *cores);
/* Closes the catalog. */
void event_names_close(struct event_names *names);

/*
 * Appends the events of a list such as "cycles:u,{a,b},sched:*". A word becomes one event per core
 * type, uncore box or tracepoint that it names, and a group is split by PMU.
 */
MUST_CHECK struct tacho_error *event_parse(struct event_names *names, const char *text,
					   struct event_list *list);

/* Where a name without a PMU is looked for. All zeros: on every core type, or else on the rest. */
struct event_scope {
	struct pmu *core;   /* the only core type */
	const char *family; /* the PMUs that are asked first */
	bool every_pmu;     /* other PMUs add their events of that name to the cores' */
	bool optional;      /* an unknown name adds nothing, and is no error */
};

MUST_CHECK struct tacho_error *event_parse_in(struct event_names *names, struct event_scope scope,
					      const char *text, struct event_list *list);

/* Offers the name of every event but the tracepoints. */
MUST_CHECK struct tacho_error *event_offer_names(struct event_names *names,
						 struct nearest *nearest);

static inline bool event_is_on(const struct event *event, enum pmu_kind kind)
{
	return event->pmu && event->pmu->kind == kind;
}

/* Whether it competes for its PMU's counters. Other events can join any group. */
static inline bool event_takes_counter(const struct event *event)
{
	return event->pmu && event->pmu->kind != PMU_OTHER;
}

/* Whether they count the same thing, whatever their names. */
bool events_are_alike(const struct event *a, const struct event *b);

/* Intel's top-down events count only in a group that the slots event leads. */
bool event_is_slots(const struct event *event);
bool event_needs_slots(const struct event *event);
/* A hidden leader for such an event. */
struct event event_slots_for(const struct event *member);
/* A hidden event that counts a core's cycles in user space. */
struct event event_cycles_on(struct pmu *core);

static inline bool event_is_generic(const struct event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
}

static inline bool event_is_clock(const struct event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CPU_CLOCK ||
						    attr->config == PERF_COUNT_SW_TASK_CLOCK);
}

/* The smallest of the kernel's sizes, from PERF_ATTR_SIZE_VER0 on, that holds every set field. */
uint32_t event_attr_size(const struct event_attr *attr);

/* A name for an event known only by its attr, with modifiers. NULL when memory runs out. */
char *event_attr_name(struct arena *arena, const struct event_attr *attr);
