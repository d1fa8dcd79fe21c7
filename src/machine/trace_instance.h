/* A tracefs instance of this process's own, which goes away however the process ends. */
#pragma once

#include "machine/machine.h"

#include <sys/types.h>

/* All zeros is none. */
struct trace_instance {
	char *path;
	int folder;
	pid_t guard; /* removes the instance once `lifeline` is closed */
	int lifeline;
};

/* Leaves it as none where this process may not have one, or would not know its tasks' ids there. */
MUST_CHECK struct tacho_error *trace_instance_open(struct machine *machine,
						   struct trace_instance *instance);
/* Close its files first. */
void trace_instance_close(struct trace_instance *instance);

/* Appends to one of its files. */
MUST_CHECK struct tacho_error *trace_instance_write(const struct trace_instance *instance,
						    const char *file, const char *text);
