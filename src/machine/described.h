/* Another machine, as far as a recording tells: enough to look its metrics up in the catalog. */
#pragma once

#include "machine/machine.h"

/* `cpuid` is as perf stores it, and may be NULL. Nothing is read from this machine. */
MUST_CHECK struct tacho_error *
machine_create_described(const char *cpuid, const string_vec *core_pmus, struct machine **machine);
