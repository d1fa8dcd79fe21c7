#include "event/event.h"

#include "base/text.h"
#include "event/known.h"

#include <inttypes.h>

void event_list_free(struct event_list *list)
{
	VEC_FREE(&list->events);
	arena_free(&list->arena);
}

size_t event_group_size(const struct event_list *list, size_t leader)
{
	size_t end = leader + 1;

	while (end < list->events.count && list->events.items[end].leader == leader)
		end++;
	return end - leader;
}

bool events_are_alike(const struct event *a, const struct event *b)
{
	return a->pmu == b->pmu && a->tool == b->tool && a->cpus.items == b->cpus.items &&
	       memcmp(&a->attr, &b->attr, sizeof(a->attr)) == 0;
}

enum { SLOTS_CONFIG = 0x400, FIRST_TOPDOWN_CONFIG = 0x8000, TOPDOWN_INDEX_BITS = 0xf00 };

static bool has_slots(const struct event *event)
{
	return event_is_on(event, PMU_CORE) && event->attr.type == event->pmu->type &&
	       pmu_has_slots(event->pmu);
}

bool event_is_slots(const struct event *event)
{
	return event->attr.config == SLOTS_CONFIG && has_slots(event);
}

bool event_needs_slots(const struct event *event)
{
	return (event->attr.config & ~(uint64_t)TOPDOWN_INDEX_BITS) == FIRST_TOPDOWN_CONFIG &&
	       has_slots(event);
}

struct event event_slots_for(const struct event *member)
{
	struct event slots = *member;

	slots.name = slots.typed = slots.qualified = slots.symbol = "slots";
	slots.attr.config = SLOTS_CONFIG;
	slots.definition = NULL;
	slots.hidden = true;
	return slots;
}

struct event event_cycles_on(struct pmu *core)
{
	return (struct event){
		.name = "cycles:u",
		.pmu = core,
		.attr = {.type = PERF_TYPE_HARDWARE,
			 .config = generic_config(core, PERF_COUNT_HW_CPU_CYCLES),
			 .exclude_kernel = 1,
			 .exclude_hv = 1},
		.cpus = core->cpus,
		.unit = "",
		.scale = 1,
		.hidden = true,
	};
}

uint32_t event_attr_size(const struct event_attr *attr)
{
	static const uint32_t sizes[] = {
		PERF_ATTR_SIZE_VER0, PERF_ATTR_SIZE_VER1, PERF_ATTR_SIZE_VER2, PERF_ATTR_SIZE_VER3,
		PERF_ATTR_SIZE_VER4, PERF_ATTR_SIZE_VER5, PERF_ATTR_SIZE_VER6, PERF_ATTR_SIZE_VER7,
		PERF_ATTR_SIZE_VER8, PERF_ATTR_SIZE_VER9,
	};
	size_t used = sizeof(*attr), version = 0;

	while (used && !((const char *)attr)[used - 1])
		used--;
	while (sizes[version] < used)
		version++;
	return sizes[version];
}

static char *name_without_modifiers(struct arena *arena, const struct event_attr *attr)
{
	struct known_event known;

	for (size_t i = 0; known_event_at(i, &known); i++)
		if (known.kind != KNOWN_TOOL && known.type == attr->type &&
		    known.config == (attr->config & PERF_HW_EVENT_MASK))
			return arena_string(arena, known.kind == KNOWN_HARDWARE && known.alias &&
								   !strchr(known.alias, '-')
							   ? known.alias
							   : known.name);
	if (attr->type == PERF_TYPE_BREAKPOINT)
		return arena_format(arena, "mem:0x%" PRIx64, attr->bp_addr);
	if (attr->type == PERF_TYPE_RAW)
		return arena_format(arena, "r%" PRIx64, attr->config);
	return arena_format(arena, "type=%" PRIu32 "/config=0x%" PRIx64 "/", attr->type,
			    attr->config);
}

char *event_attr_name(struct arena *arena, const struct event_attr *attr)
{
	bool limited = attr->exclude_user || attr->exclude_kernel || attr->exclude_hv;
	char *name = name_without_modifiers(arena, attr);

	if (!name || (!limited && !attr->precise_ip))
		return name;
	return arena_format(arena, "%s%s%s%s%s%.*s", name, text_ends_with(name, "/") ? "" : ":",
			    limited && !attr->exclude_kernel ? "k" : "",
			    limited && !attr->exclude_user ? "u" : "",
			    limited && !attr->exclude_hv ? "h" : "", (int)attr->precise_ip, "ppp");
}
