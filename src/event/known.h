/* The events that have the same name on every machine. */
#pragma once

#include "event/event.h"

enum known_kind { KNOWN_HARDWARE, KNOWN_SOFTWARE, KNOWN_CACHE, KNOWN_TOOL };

struct known_event {
	enum known_kind kind;
	char name[40];
	const char *alias;       /* NULL: none */
	const char *description; /* NULL for cache events */
	uint32_t type;           /* the attr's; not for tool events */
	uint64_t config;         /* the attr's, or an enum tool_event */
};

/* Gives each in turn for index 0, 1, 2..., then false. */
bool known_event_at(size_t index, struct known_event *event);
/* Ignores letter case, and takes every spelling of a cache event. */
bool known_event_find(const char *name, struct known_event *event);

/* Asks the kernel whether a hardware or cache event opens on this core PMU, which may be NULL. */
bool known_event_supported(const struct known_event *event, struct pmu *pmu);

/* A hardware or cache event's config for one of machine_core_pmus, which may be NULL. */
uint64_t generic_config(const struct pmu *pmu, uint64_t config);
/* The code with which an Arm or Apple core counts such an event, if sysfs has it. */
bool generic_own_code(const struct pmu *core, uint32_t type, uint64_t config, uint64_t *code);
