#include "perfdata/read/event_names.h"

#include "event/event.h"
#include "perfdata/decode/tracepoints.h"

struct tacho_error *name_unnamed_events(struct recording_info *info)
{
	AUTO(tracepoints_free_p) struct tracepoints *tracepoints = NULL;

	VEC_FOREACH(entry, &info->events) {
		struct recorded_event *event = *entry;
		const char *tracepoint = NULL;

		if (event->name)
			continue;
		if (event->attr.type == PERF_TYPE_TRACEPOINT) {
			if (!tracepoints)
				TRY(tracepoints_load(info, NULL, &tracepoints));
			tracepoint = tracepoints_name(tracepoints, event->attr.config);
		}
		event->name = tracepoint ? arena_string(&info->arena, tracepoint)
					 : event_attr_name(&info->arena, &event->attr);
		TRY_ALLOC(event->name);
	}
	return NULL;
}
