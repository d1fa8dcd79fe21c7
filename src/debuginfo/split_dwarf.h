/* The part of a unit that -gsplit-dwarf put in a .dwo file, or that dwp then packed. */
#pragma once

#include "debuginfo/dwarf.h"

/* Leaves both outputs alone if the file is missing or belongs to another build. */
MUST_CHECK struct tacho_error *split_unit_open(const struct dwarf_info *info, Dwarf_Die *skeleton,
					       struct split_unit **unit, Dwarf_Die *contents);
void split_unit_destroy(struct split_unit *unit);
DEFINE_AUTO(struct split_unit, split_unit_destroy)

/* A split file holds no addresses, only indexes into a table of the linked file. */
uint64_t split_unit_address(const struct split_unit *unit, uint64_t index);
MUST_CHECK struct tacho_error *split_unit_ranges(const struct split_unit *unit, Dwarf_Die *die,
						 size_t value, range_index *index);

/* Also gives the file's key in the store: the unit's ID, or for a package the object's. */
const struct elf_file *split_unit_file(const struct split_unit *unit, struct build_id *key);
