/* The parts of a diagnosis. */
#pragma once

#include "doctor/doctor.h"
#include "event/open.h"

/* Adds a finding. `fix` is copied, and may be NULL. */
MUST_CHECK struct tacho_error *add_finding(struct diagnosis *diagnosis, const char *topic,
					   const char *fix, const char *format, ...) PRINTF_LIKE(4);

/* What the user is allowed: perf events as such, the paranoid level, symbols, tracefs, limits. */
MUST_CHECK struct tacho_error *check_access(struct machine *machine, struct diagnosis *diagnosis);

/* Whether system calls can be traced, and with their paths. */
MUST_CHECK struct tacho_error *check_tracing(struct diagnosis *diagnosis);

/* Whether probes can be set, in programs and in the kernel. */
MUST_CHECK struct tacho_error *check_probes(struct machine *machine, struct diagnosis *diagnosis);

/* What the machine has: virtualisation, PMUs, the watchdog's counter, the catalog. */
MUST_CHECK struct tacho_error *check_hardware(struct machine *machine, struct diagnosis *diagnosis);
