/* From perf probe's "[[GROUP:]EVENT=]PLACE [ARGUMENT...]" to the kernel's definitions. */
#pragma once

#include "probe/kernel_events.h"
#include "probe/program.h"

struct planned_probe {
	struct defined_probe probe;
	const char *description; /* as "parse%return in /bin/app with $retval" */
};

/* Set the first group, and zero the rest. */
struct probe_plan {
	struct program *program; /* may be NULL for the kernel */
	enum probe_table table;
	const defined_probe_vec *existing;
	bool renames; /* a name that is taken gets a number */
	const struct notes *notes;

	VEC(struct planned_probe) probes;
	struct arena arena;
};

/* Changes nothing in the kernel. */
MUST_CHECK struct tacho_error *probe_plan_add(struct probe_plan *plan, const char *definition);
/* Defines all of them, or else none. */
MUST_CHECK struct tacho_error *probe_plan_apply(const struct probe_plan *plan,
						struct machine *machine);
void probe_plan_free(struct probe_plan *plan);

/* In the same words, for a probe that the kernel lists. It lives in the arena. */
MUST_CHECK struct tacho_error *probe_describe(struct program_set *set, struct arena *arena,
					      const struct defined_probe *probe,
					      const char **description);
