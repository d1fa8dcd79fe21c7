/* What this user may measure. */
#pragma once

#include "base/common.h"

struct permissions {
	bool has_perf_events; /* the kernel was built with them */
	int paranoid;         /* kernel.perf_event_paranoid */
	bool privileged;      /* CAP_PERFMON or CAP_SYS_ADMIN, to which that does not apply */
	bool administrator;   /* CAP_SYS_ADMIN: nothing less passes Debian's levels above 2 */
};

struct permissions permissions_read(void);

/* Whether the NMI watchdog holds one of each core's counters. */
bool nmi_watchdog_enabled(void);
