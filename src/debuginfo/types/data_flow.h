/* Follows typed pointers forwards through a function, until nothing changes. */
#pragma once

#include "debuginfo/types/access.h"
#include "debuginfo/types/flow_graph.h"
#include "debuginfo/types/location.h"

struct flow_input {
	const struct described_code *code;
	struct type_catalog *catalog;
	const struct flow_graph *graph;
	const struct function_locations *locations;
	struct data_type *const
		*results; /* for each step: what a call's result points to, or NULL */
	uint64_t entry;
};

/* Sets an access for each step, or leaves them alone if the function is past the limits. */
MUST_CHECK struct tacho_error *data_flow_solve(const struct flow_input *input,
					       struct data_access *accesses);
