/*
 * An object's DWARF and its compilation units. tacho opens dwz and split files itself, since libdw
 * would open whatever path a file names, be it a FIFO or a device.
 */
#pragma once

#include "base/arena.h"
#include "debuginfo/range_index.h"
#include "object/elf_file.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <errno.h>
#include <limits.h>

enum { DIE_DEPTH_LIMIT = 256 };

/* Declares `child` as each child of a DIE in turn. */
#define FOREACH_CHILD(child, parent)                                            \
	for (Dwarf_Die child##_,                                                \
	     *(child) = dwarf_child(parent, &child##_) == 0 ? &child##_ : NULL; \
	     (child); (child) = dwarf_siblingof(child, child) == 0 ? (child) : NULL)

struct dwarf_unit {
	Dwarf_Die die;      /* has the line table */
	Dwarf_Die contents; /* the same DIE, or the split file's */
	uint64_t offset;    /* of `die` */
	bool split_sought, is_in_summary;
	struct split_unit *split;
};

struct dwarf_info {
	struct elf_file *file;        /* the object's image or debug file */
	struct elf_file *shared_file; /* dwz's, which it owns; may be NULL */
	bool keep_mangled, places_lambdas;
	/* Split files are sought under the root, beside the object's path, and in the store. */
	const char *root, *path;
	bool (*find_stored)(const void *store, const struct build_id *key, char path[PATH_MAX]);
	const void *store;
	struct build_id store_id;

	Dwarf *dwarf, *shared;
	VEC(struct dwarf_unit) units;
	range_index units_by_address;
	struct unit_source *source;
	struct variables *variables;
	struct type_catalog *types;
	struct known_accesses *accesses;
	struct elf_section old_locations,
		locations; /* hidden from libdw; the handles may be NULL */
	struct arena arena;
};

/* Set the first group of fields, and zero the rest. `dwarf` stays NULL if libdw cannot read it. */
MUST_CHECK struct tacho_error *dwarf_info_load(struct dwarf_info *info);
void dwarf_info_destroy(struct dwarf_info *info);
DEFINE_AUTO(struct dwarf_info, dwarf_info_destroy)

/* Readies unit->contents. */
MUST_CHECK struct tacho_error *dwarf_unit_open(const struct dwarf_info *info,
					       struct dwarf_unit *unit);

/* Adds each address range of a DIE of the unit's contents. */
MUST_CHECK struct tacho_error *dwarf_unit_ranges(const struct dwarf_unit *unit, Dwarf_Die *die,
						 size_t value, range_index *index);

/* The location lists of units of this version of DWARF, which are unpacked on first need. */
MUST_CHECK struct tacho_error *dwarf_location_lists(struct dwarf_info *info, unsigned version,
						    struct bytes *lists);

/* *dwarf is NULL if libdw cannot read the file. */
MUST_CHECK struct tacho_error *dwarf_open_file(struct elf_file *file, Dwarf **dwarf);

/* An attribute of the DIE itself, or `otherwise`. */
uint64_t die_number(Dwarf_Die *die, unsigned attribute, uint64_t otherwise);
const char *die_string(Dwarf_Die *die, unsigned attribute);
/* Also through the declaration or the inline function that the DIE refers to. May be NULL. */
const char *die_linkage_name(Dwarf_Die *die);

/* libdw reports a failed allocation as it does missing data, and only errno tells them apart. */
#define TRY_LIBDW(statement)                \
	do {                                \
		errno = 0;                  \
		statement;                  \
		TRY_ALLOC(errno != ENOMEM); \
	} while (0)
