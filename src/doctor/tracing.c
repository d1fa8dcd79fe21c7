#include "doctor/checks.h"

#include "analysis/syscall/plan.h"

#define TRACEFS "/sys/kernel/tracing"
#define TOPIC "system calls"

struct tacho_error *check_tracing(struct diagnosis *diagnosis)
{
	const char *remedy = tracing_remedy();

	if (remedy)
		return add_finding(diagnosis, TOPIC, remedy, "you may not trace them");
	/* The check of tracefs has said why there is none. */
	if (access(TRACEFS "/events", F_OK) != 0)
		return NULL;
	if (access(TRACEFS "/events/syscalls", F_OK) != 0)
		return add_finding(
			diagnosis, TOPIC, "boot a kernel built with CONFIG_FTRACE_SYSCALLS=y",
			"they have no tracepoints of their own, so 'tacho trace' shows no paths");
	if (!kernel_traces_paths(TRACEFS))
		return add_finding(diagnosis, TOPIC, "boot Linux 6.19 or later",
				   "their tracepoints hold no paths, so 'tacho trace' names only "
				   "files that stay open");
	return add_finding(diagnosis, TOPIC, NULL, "you can trace them, with their paths");
}
