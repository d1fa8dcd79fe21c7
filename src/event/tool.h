/* The tool events that are facts about the machine, which formulas also know as #literals. */
#pragma once

#include "event/event.h"

struct tool_context {
	struct machine *machine;
	bool on_cpus;         /* CPUs are measured, not tasks */
	struct cpu_list cpus; /* those CPUs */
};

static inline bool tool_is_time(enum tool_event tool)
{
	return tool >= TOOL_DURATION_TIME && tool <= TOOL_SYSTEM_TIME;
}

/* `core` may be NULL. Sets -1 where the machine does not tell. */
MUST_CHECK struct tacho_error *tool_constant(const struct tool_context *context,
					     const struct pmu *core, enum tool_event tool,
					     double *value);
