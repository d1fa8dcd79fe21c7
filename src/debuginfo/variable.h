/* What DWARF says about the bytes of a global or static variable. */
#pragma once

#include "symbol/symbolizer.h"

/* The strings live as long as the object. */
struct variable_part {
	const char *variable; /* NULL if DWARF has no variable at the address */
	const char *type;     /* of the variable, as "struct stats" or "long int[4]" */
	const char *field;    /* what follows its name, as ".rows[2].hits"; "" for a scalar */
	uint64_t offset;      /* of the address in the variable */
	uint64_t size;        /* of the innermost field; 0 in padding */
};

/* The first call reads all of the object's DWARF. Fails only for lack of memory. */
MUST_CHECK struct tacho_error *object_variable_part(struct object *object, uint64_t linked_address,
						    struct variable_part *part);

struct variables;
void variables_destroy(struct variables *variables);
