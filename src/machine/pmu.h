/* The performance monitoring units that sysfs describes, each read on first need. */
#pragma once

#include "base/perf_abi.h"
#include "machine/machine.h"

enum pmu_kind {
	PMU_CORE,   /* a core type's counters */
	PMU_UNCORE, /* counts for a package or device, through the CPUs in its cpumask */
	PMU_OTHER,  /* software, tracepoint, msr and the like */
};

enum { CONFIG_WORDS = 5 };

/* A term such as umask: which bits of config, config1... take its value, lowest first. */
struct pmu_format {
	const char *name;
	const char *text; /* "config:8-15,32-63" */
	unsigned word;
	uint64_t bits;
};

/* An event that sysfs names. */
struct pmu_alias {
	const char *name;
	const char *terms; /* "event=0x3c,umask=0x1" */
	const char *unit;  /* "" if none */
	double scale;
	bool snapshot;
};

struct pmu {
	struct machine *machine;
	const char *name;
	uint32_t type;
	enum pmu_kind kind;
	struct cpu_list cpus; /* empty: any CPU */

	/* Caches for the functions below. */
	const char *identifier;
	VEC(struct pmu_format) formats;
	string_vec alias_names, alias_details;
	VEC(struct pmu_alias) aliases;
	bool has_formats, has_alias_names;
	bool has_slots, knows_slots;
	bool needs_own_codes, knows_generic; /* event/open.c finds out */
};

/* Sorted by name, with box numbers in numeric order. Reads no PMU. */
MUST_CHECK struct tacho_error *machine_pmu_names(struct machine *machine, const string_vec **names);
/* Sets NULL if there is no PMU of exactly that name. */
MUST_CHECK struct tacho_error *machine_find_pmu(struct machine *machine, const char *name,
						struct pmu **pmu);
MUST_CHECK struct tacho_error *machine_pmus(struct machine *machine, const pmu_vec **pmus);
/* One per core type, ordered by first CPU: none without counters, several on a hybrid machine. */
MUST_CHECK struct tacho_error *machine_core_pmus(struct machine *machine, const pmu_vec **pmus);

/* The length of a name without its box number: that of "uncore_imc" for "uncore_imc_12". */
size_t pmu_family_length(const char *name);
/* Whether the pattern, which may be a glob and may omit "uncore_" and the box number, names it. */
bool pmu_name_matches(const char *name, const char *pattern);

/* The `identifier` file, which a catalog's Compat field matches; "" if there is none. */
MUST_CHECK struct tacho_error *pmu_identifier(struct pmu *pmu, const char **identifier);
/* A number in caps/, such as max_precise. */
bool pmu_capability(const struct pmu *pmu, const char *name, uint64_t *value);

/* The code of an event that sysfs gives as "event=CODE" and nothing else. */
bool pmu_event_code(const struct pmu *pmu, const char *name, uint64_t *code);

/* Whether it has Intel's slots event. */
bool pmu_has_slots(struct pmu *pmu);

/* Sets NULL if the PMU has no such term. Fills pmu->formats. */
MUST_CHECK struct tacho_error *pmu_find_format(struct pmu *pmu, const char *name,
					       const struct pmu_format **format);
uint64_t pmu_format_limit(const struct pmu_format *format);
/* Replaces the term's bits. False if the value is too large. */
bool pmu_format_set(const struct pmu_format *format, uint64_t value, struct event_attr *attr);

MUST_CHECK struct tacho_error *pmu_alias_names(struct pmu *pmu, const string_vec **names);
/* Ignores letter case. Sets alias->name to NULL if there is none. */
MUST_CHECK struct tacho_error *pmu_find_alias(struct pmu *pmu, const char *name,
					      struct pmu_alias *alias);

/* For machine_destroy. */
void pmu_release(struct pmu *pmu);
