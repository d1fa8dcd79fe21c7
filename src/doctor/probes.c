#include "doctor/checks.h"

#include "probe/kernel_events.h"

#include <errno.h>

#define TOPIC "probes"

static int access_failure(struct machine *machine, enum probe_table table)
{
	struct tacho_error *error = probes_check_access(machine, table);
	int failure = error ? tacho_error_errno(error) : 0;

	tacho_error_free(error);
	return failure;
}

struct tacho_error *check_probes(struct machine *machine, struct diagnosis *diagnosis)
{
	if (geteuid() != 0)
		return add_finding(
			diagnosis, TOPIC, NULL,
			"only root may set them: run latency, probe and sdt_ events with sudo");
	/* The check of tracefs has said why there is none. */
	if (access("/sys/kernel/tracing/events", F_OK) != 0)
		return NULL;
	int failure = access_failure(machine, USER_PROBES);

	if (failure == ENOENT)
		return add_finding(
			diagnosis, TOPIC, "boot a kernel built with CONFIG_UPROBE_EVENTS=y",
			"there are none for programs, which latency and sdt_ events need");
	if (failure)
		return add_finding(diagnosis, TOPIC,
				   "mount tracefs writable, and lift any lockdown",
				   "even root may not set them here");
	return add_finding(diagnosis, TOPIC, NULL, "you can set them in programs%s",
			   access_failure(machine, KERNEL_PROBES)
				   ? ", but this kernel has no kprobes"
				   : " and in the kernel");
}
