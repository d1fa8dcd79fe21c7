/* Which CPUs' rings each reader of a sampler takes, and where it runs. */
#pragma once

#include "machine/machine.h"

#include <sched.h>

enum { READER_LIMIT = 1024 };

struct reader_place {
	cpu_set_t reads, runs_on;
};

typedef VEC(struct reader_place) reader_place_vec;

/* Shares the CPUs evenly. Each reader runs anywhere on the NUMA nodes of its own. */
MUST_CHECK struct tacho_error *reader_layout_even(struct machine *machine, struct cpu_list cpus,
						  size_t count, reader_place_vec *places);
/* From a number, "cpu", "core", "package", "numa", or lists as in "0-3/0:4-7/4". */
MUST_CHECK struct tacho_error *reader_layout_parse(struct machine *machine, struct cpu_list cpus,
						   const char *text, reader_place_vec *places);
