/* What a recording says about the machine that tacho runs on. */
#pragma once

#include "machine/machine.h"
#include "perfdata/format/info.h"

/* The host's names, the numbers of CPUs, the PMUs and the core types. */
MUST_CHECK struct tacho_error *describe_host(struct machine *machine, struct recording_info *info);
/* The CPU model, the memory, and the CPU, NUMA and memory topology. */
MUST_CHECK struct tacho_error *describe_hardware(struct machine *machine,
						 struct recording_info *info);
/* The formats of the info's tracepoints, if it has any, as FEATURE_TRACING_DATA. */
MUST_CHECK struct tacho_error *describe_tracepoints(struct machine *machine,
						    struct recording_info *info);
