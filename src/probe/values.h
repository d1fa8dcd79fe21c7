/* Variables and their fields, as what a probe fetches and how to read that. */
#pragma once

#include "base/out.h"
#include "probe/scopes.h"

enum value_kind {
	VALUE_OTHER, /* as a whole struct, which probes do not fetch */
	VALUE_SIGNED,
	VALUE_UNSIGNED,
	VALUE_BOOL,
	VALUE_FLOAT,
	VALUE_POINTER,
};

/* Its texts live as long as the program. */
struct probe_value {
	const char *name;
	enum value_kind kind;
	unsigned size;            /* in bytes */
	unsigned bits, first_bit; /* of a bit-field within that; else 0 */
	const char *fetch;        /* NULL: the kernel cannot read it here */
	const char *text_fetch;   /* of the text that it is or points to; may be NULL */
	bool fetch_is_length;     /* of that text, which has no zero byte, as in Go */
	Dwarf_Die declaration, type;
};

typedef VEC(struct probe_value) probe_value_vec;

/* Appends the parameters of the innermost function or inlined call, and maybe its other variables.
 */
MUST_CHECK struct tacho_error *values_list(struct probe_scopes *scopes, bool with_locals,
					   probe_value_vec *values);
/* A variable with any fields and indexes, as "queue->items[2].name". */
MUST_CHECK struct tacho_error *value_find(struct probe_scopes *scopes, const char *expression,
					  struct probe_value *value);
/* What the function returns, as it is at a return. False for nothing. */
bool value_of_result(struct probe_scopes *scopes, struct probe_value *value);

/* As "struct queue*", without qualifiers. */
void value_write_type(const struct probe_value *value, struct out *out);
/* The name that its enumeration gives the number, or NULL. */
const char *value_enumerator(const struct probe_value *value, uint64_t number);
