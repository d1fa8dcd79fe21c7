/* Which events are the same on every core type, and which of those may be added up. */
#pragma once

#include "base/error.h"

struct merge_rules;

/* For "cpu_atom/INST_RETIRED.ANY/upp": "cpu_atom", "INST_RETIRED.ANY:upp", "inst_retired.any:u". */
struct event_identity {
	const char *core_pmu; /* NULL if the name has none */
	const char *name; /* to show for all core types; the name as given if it has another PMU */
	const char *key;  /* equal for events that are the same, whatever their core type */
	bool mergeable;
};

/*
 * Reads the catalog's Mergeable fields and the user's config, and nothing of this machine. With a
 * `cpuid` (a recording's, say; may be NULL), the imported catalog's fields for that CPU count too.
 */
MUST_CHECK struct tacho_error *merge_rules_open(const char *cpuid, const struct notes *notes,
						struct merge_rules **rules);
void merge_rules_close(struct merge_rules *rules);
DEFINE_AUTO(struct merge_rules, merge_rules_close)

/* Takes a name from a recording or a command line. The strings live as long as the rules. */
MUST_CHECK struct tacho_error *merge_rules_identify(struct merge_rules *rules, const char *event,
						    struct event_identity *identity);

/* Judges by the name alone: cpu, cpu_atom, armv8_cortex_a55 and so on. */
bool pmu_name_is_core(const char *name);
