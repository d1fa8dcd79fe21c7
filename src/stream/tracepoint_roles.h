/* Tells which of an analysis's tracepoints a sample is of, and reads the fields that it named. */
#pragma once

#include "stream/stream.h"

enum { ROLE_FIELD_LIMIT = 4, NO_ROLE = -1 };

struct tracepoint_role {
	const char *name; /* as "sched:sched_switch"; NULL ends a table */
	const char *fields[ROLE_FIELD_LIMIT];
};

struct found_role {
	int index; /* in the table, or NO_ROLE */
	const struct tracepoint_field *fields[ROLE_FIELD_LIMIT];
};

/* Set the table, and zero the rest. */
struct tracepoint_roles {
	const struct tracepoint_role *table;
	VEC(struct found_role) by_event;
	uint32_t recorded; /* a bit for each row of the table */
};

/* Looks at the recording's events. The function below does when it must. */
MUST_CHECK struct tacho_error *tracepoint_roles_update(struct tracepoint_roles *roles,
						       struct stream *stream);

MUST_CHECK static inline struct tacho_error *tracepoint_role_of(struct tracepoint_roles *roles,
								struct stream *stream,
								const struct sample *sample,
								const struct found_role **role)
{
	if (UNLIKELY(sample->event->index >= roles->by_event.count))
		TRY(tracepoint_roles_update(roles, stream));
	*role = &roles->by_event.items[sample->event->index];
	return NULL;
}

/* 0 if the kernel or the sample lacks the field. */
static inline uint64_t role_number(const struct found_role *role, int field,
				   const struct sample *sample)
{
	uint64_t value;

	return role->fields[field] && tracepoint_number(role->fields[field], sample, 0, &value)
		       ? value
		       : 0;
}
