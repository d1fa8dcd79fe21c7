/* The tracepoint formats that a recording carries, and samples printed by them. */
#pragma once

#include "base/out.h"
#include "perfdata/format/record.h"

struct tracepoints;

/* Gives the name of a kernel address, or NULL, and sets *start. */
typedef const char *tracepoint_resolver(void *context, uint64_t address, uint64_t *start);

/* Keeps the formats that can be read. Fails only for lack of memory. */
MUST_CHECK struct tacho_error *tracepoints_load(const struct recording_info *info,
						struct tracepoints **tracepoints);
void tracepoints_free(struct tracepoints *tracepoints);
DEFINE_AUTO(struct tracepoints, tracepoints_free)

/* As "sched:sched_switch", or NULL. It lives as long as the tracepoints. */
const char *tracepoints_name(const struct tracepoints *tracepoints, uint64_t id);

void tracepoints_set_resolver(struct tracepoints *tracepoints, tracepoint_resolver *resolve,
			      void *context);

/* Writes the sample's fields as the kernel's format has them, with control characters escaped. */
MUST_CHECK struct tacho_error *tracepoints_print(struct tracepoints *tracepoints,
						 const struct sample *sample, struct out *out);
