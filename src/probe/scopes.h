/* The function, inlined calls and blocks around a probe, and where their variables are there. */
#pragma once

#include "probe/program.h"

enum { SCOPE_LIMIT = 64 };

struct probe_scopes {
	struct program *program;
	uint64_t address;
	bool is_entry; /* of the function, whose frame is not made yet */
	bool is_kernel;
	Dwarf_Die unit;
	Dwarf_Die dies[SCOPE_LIMIT]; /* the function first */
	size_t count;                /* 0: DWARF does not cover the address */
};

/* Scopes within `innermost`, which may be NULL, are left out. So are all on a function's entry. */
MUST_CHECK struct tacho_error *scopes_find(struct program *program, uint64_t address,
					   const Dwarf_Die *innermost, struct probe_scopes *scopes);
/* The index of the innermost function or inlined call. There must be a scope. */
size_t scopes_innermost_call(struct probe_scopes *scopes);

/* A value is what `base` fetches, or lies in memory so far from that. */
struct fetch_place {
	const char *base; /* NULL: the kernel cannot read it */
	bool in_memory;
	bool is_global; /* the offset is then from the file's start, or from the symbol `base` */
	int64_t offset;
};

/* Of the part of a variable that starts at the offset. */
MUST_CHECK struct tacho_error *scopes_locate(struct probe_scopes *scopes, Dwarf_Die *variable,
					     uint64_t offset, struct fetch_place *place);
/* As "%di" or "+8(%sp)". NULL if it has no base, or when memory runs out. */
const char *fetch_place_text(struct arena *arena, struct fetch_place place);

/* Without typedefs and qualifiers. False for void. */
bool die_bare_type(Dwarf_Die *die, Dwarf_Die *type);
/* Go lists a function's results among its parameters. */
bool die_is_result(Dwarf_Die *parameter);
