/* A program's types, read from DWARF as they are needed. All live as long as the DWARF. */
#pragma once

#include "base/hash.h"
#include "base/intern.h"
#include "base/out.h"
#include "debuginfo/dwarf.h"

/* How deep types may lie in each other, and how many members one question may look at. */
enum { TYPE_DEPTH_LIMIT = 64, MEMBER_VISIT_LIMIT = 4096 };

enum type_kind { TYPE_SCALAR, TYPE_POINTER, TYPE_ARRAY, TYPE_RECORD };

struct data_member {
	const char *name; /* NULL for a base class, and for a struct or union without one */
	struct data_type *type;
	Dwarf_Die die;
	uint64_t offset, size; /* a bit-field has every byte that it touches */
	uint32_t bits;         /* of a bit-field; else 0 */
};

/* Typedefs and qualifiers are left out, and an array has one dimension. */
struct data_type {
	enum type_kind kind;
	uint64_t size;
	uint64_t signature; /* the same for the copies that each unit has */
	bool is_open;       /* it ends in an array of no or one element, which may have more */
	bool is_declared;   /* and not defined */
	struct data_type *element; /* of an array */
	uint64_t length;
	struct data_member *members; /* by offset */
	size_t member_count;

	Dwarf_Die die, named; /* the second may be a typedef */
	const char *name;
	struct data_type *target; /* of a pointer, or a declared type's definition */
	bool target_sought;
};

/* Lack of memory leaves types out, and sets `failure`. */
struct type_catalog {
	struct dwarf_info *dwarf;
	struct tacho_error *failure;
	struct arena arena;
	struct map by_die;
	VEC(struct data_type *) types;
	bool has_definitions;
	struct map latest_definition; /* by the hash of a name */
	VEC(struct type_definition) definitions;
};

/* The DWARF's own, which is made on first need. */
MUST_CHECK struct tacho_error *dwarf_types(struct dwarf_info *dwarf, struct type_catalog **catalog);
void type_catalog_destroy(struct type_catalog *catalog);

/* That of a variable, a member or a function's result. NULL for void, and where DWARF is silent. */
struct data_type *type_of_die(struct type_catalog *catalog, Dwarf_Die *die);
/* What a pointer points to, or NULL. */
struct data_type *type_target(struct type_catalog *catalog, struct data_type *pointer);
/* As "struct queue", with namespaces. */
const char *type_name(struct type_catalog *catalog, struct data_type *type);
/* The type of a variable or member as it was declared, such as "size_t" or "struct node *[4]". */
void type_write_declared(Dwarf_Die *die, struct out *out);

static inline bool type_equal(const struct data_type *a, const struct data_type *b)
{
	return a->signature == b->signature;
}
