/* Where DWARF says that a function's variables are, and what its calls return. */
#pragma once

#include "arch/step.h"
#include "debuginfo/types/data_type.h"

enum { FRAME_BASE = SOME_NUMBER + 1 }; /* as a base: the CFA */

struct variable_location {
	uint64_t start,
		end; /* of the code where this holds; equal ones stand for one instruction */
	struct data_type *type;
	int64_t offset;
	uint8_t base;
	/* True: the variable lies at `base` plus the offset. False: `base` points so far into one.
	 */
	bool is_home;
	bool is_weak; /* it counts only where nothing else is known */
};

struct call_site {
	uint64_t return_address;
	Dwarf_Die callee;
};

/* All zeros is an empty one. */
struct function_locations {
	VEC(struct variable_location) variables;
	VEC(struct call_site) calls;
};

/* Covers every scope and inlined call of the function. */
MUST_CHECK struct tacho_error *function_locations_read(struct type_catalog *catalog,
						       const struct dwarf_unit *unit,
						       Dwarf_Die *function,
						       struct function_locations *locations);
void function_locations_free(struct function_locations *locations);
