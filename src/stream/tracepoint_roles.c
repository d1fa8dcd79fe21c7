#include "stream/tracepoint_roles.h"

#include "base/text.h"

struct tacho_error *tracepoint_roles_update(struct tracepoint_roles *roles, struct stream *stream)
{
	while (roles->by_event.count < stream->info->events.count) {
		struct found_role found = {.index = NO_ROLE};
		struct tracepoint_format *format;

		TRY(stream_tracepoint(stream, stream->info->events.items[roles->by_event.count],
				      &format));
		for (int i = 0; format && roles->table[i].name; i++) {
			const struct tracepoint_role *role = &roles->table[i];

			if (!text_equal(role->name, format->name))
				continue;
			found.index = i;
			roles->recorded |= 1U << i;
			for (int field = 0; field < ROLE_FIELD_LIMIT && role->fields[field];
			     field++)
				found.fields[field] = tracepoint_field(format, role->fields[field]);
		}
		TRY(VEC_PUSH(&roles->by_event, found));
	}
	return NULL;
}
