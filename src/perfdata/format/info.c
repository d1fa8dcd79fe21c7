#include "perfdata/format/info.h"

#include "base/text.h"

struct tacho_error *recording_info_add_event(struct recording_info *info,
					     const struct event_attr *attr, const char *name,
					     struct recorded_event **event)
{
	struct recorded_event *added = arena_alloc(&info->arena, sizeof(*added));

	TRY_ALLOC(added);
	added->attr = *attr;
	added->index = added->leader = info->events.count;
	if (name)
		TRY_ALLOC(added->name = arena_string(&info->arena, name));
	TRY(VEC_PUSH(&info->events, added));
	*event = added;
	return NULL;
}

struct tacho_error *recording_info_add_id(struct recording_info *info, struct recorded_event *event,
					  uint64_t id)
{
	TRY(VEC_PUSH(&event->ids, id));
	return map_put(&info->event_by_id, id, (uint32_t)event->index);
}

const char *recording_info_pmu_name(const struct recording_info *info,
				    const struct recorded_event *event)
{
	uint32_t type = event->attr.type;

	/* A generic event names its PMU in the high half of config, or else runs on the raw one. */
	if (type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE)
		type = event->attr.config >> 32 ? (uint32_t)(event->attr.config >> 32)
						: PERF_TYPE_RAW;
	VEC_FOREACH(pmu, &info->pmus)
		if (pmu->type == type)
			return pmu->name;
	return NULL;
}

void recording_info_free(struct recording_info *info)
{
	VEC_FOREACH(event, &info->events)
		VEC_FREE(&(*event)->ids);
	VEC_FREE(&info->events);
	VEC_FREE(&info->command_line);
	VEC_FREE(&info->build_ids);
	VEC_FREE(&info->pmus);
	VEC_FREE(&info->part_starts);
	VEC_FREE(&info->core_types);
	VEC_FREE(&info->nodes);
	VEC_FREE(&info->memory_ranges);
	VEC_FREE(&info->socket_siblings);
	VEC_FREE(&info->die_siblings);
	VEC_FREE(&info->core_siblings);
	VEC_FREE(&info->cpus);
	map_free(&info->event_by_id);
	arena_free(&info->arena);
	*info = (struct recording_info){0};
}
