/* What DWARF says about the bytes of a global or static variable. */
#pragma once

#include "base/error.h"

struct dwarf_info;
struct type_catalog;
struct variables;

/* The strings live as long as the DWARF. */
struct variable_part {
	const char *variable; /* NULL if DWARF has no variable at the address */
	const char *type;     /* of the variable, as "struct stats" or "long int[4]" */
	const char *field;    /* what follows its name, as ".rows[2].hits"; "" for a scalar */
	uint64_t offset;      /* of the address in the variable */
	uint64_t size;        /* of the innermost field; 0 in padding */
};

/* Leaves *part alone if there is no variable. Fails only for lack of memory. */
MUST_CHECK struct tacho_error *variable_find(struct dwarf_info *dwarf, uint64_t address,
					     struct variable_part *part);
/* The type of the variable at an address, and the offset in it. NULL if there is none. */
struct data_type *variable_type_at(struct type_catalog *catalog, uint64_t address,
				   uint64_t *offset);
void variables_destroy(struct variables *variables);
