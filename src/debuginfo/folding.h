/* Tells another name for a function from another function that was folded into the same code. */
#pragma once

#include "debuginfo/dwarf.h"
#include "object/symbol_table.h"

enum symbol_relation {
	RELATION_ALIAS, /* the names differ, but nothing suggests two functions */
	RELATION_SAME,
	RELATION_FOLDED,
};

/* For a function of the unit and a symbol that cover the same address. */
MUST_CHECK struct tacho_error *relate_to_symbol(const struct dwarf_info *dwarf,
						struct dwarf_unit *unit, Dwarf_Die *function,
						const struct symbol_entry *symbol,
						enum symbol_relation *relation);
