/* The type and the field that an instruction reads or writes. */
#pragma once

#include "debuginfo/types/field.h"

struct cfi;
struct symbol_entry;

enum data_kind {
	DATA_UNKNOWN,
	DATA_TYPED,
	DATA_STACK, /* and no variable there: saved registers, spills and return addresses */
	DATA_CANARY,
	DATA_NONE,        /* the instruction has no operand in memory */
	DATA_FETCH,       /* the sample is of fetching the instruction itself */
	DATA_UNDESCRIBED, /* DWARF does not cover the code */
};

struct data_access {
	enum data_kind kind;
	uint16_t width;
	bool is_global; /* the field comes from an address in the code, and not from a pointer */
	struct type_field field;
	struct type_catalog *catalog; /* which has the type */
};

/* An object's code and what describes it. */
struct described_code {
	struct dwarf_info *dwarf;
	const struct elf_file *file;
	struct cfi *cfi;
};

/* `symbol`, which may be NULL, names the address. The first call in a function follows all of it.
 */
MUST_CHECK struct tacho_error *data_access_find(const struct described_code *code, uint64_t address,
						const struct symbol_entry *symbol,
						struct data_access *access);
/* For an access to a global variable at a linked address. */
MUST_CHECK struct tacho_error *data_access_at(struct dwarf_info *dwarf, uint64_t address,
					      struct data_access *access);

void known_accesses_destroy(struct known_accesses *accesses);
