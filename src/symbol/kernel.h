/* The symbols of the kernel and its modules, from kallsyms. */
#pragma once

#include "symbol/object.h"

#define KALLSYMS_LIMIT (256 * MIB)

/* Whether the recording's kernel is the build that is running. `kernel` may be NULL. */
enum sameness kernel_sameness(const struct symbolizer *symbolizer, const struct object_key *kernel);

/* Each fills the object's table and shift, or leaves the table empty. */
MUST_CHECK struct tacho_error *kernel_read_kallsyms(struct object *kernel);
MUST_CHECK struct tacho_error *module_read_kallsyms(struct object *module);

/* Finds what takes a recorded address to one of the table, which is not yet finished. */
bool kernel_relocate(const struct object_key *key, const struct symbol_table *table,
		     uint64_t *shift);

/*
 * Reads /proc/kallsyms, and keeps a copy in the store. *text is NULL if the addresses are hidden
 * from this user. The caller frees it.
 */
MUST_CHECK struct tacho_error *kernel_capture_kallsyms(const struct store *store, char **text);

/* Whether the kernel or module is running now, at the address where it was recorded. */
MUST_CHECK struct tacho_error *kernel_is_in_place(const struct object *object, bool *in_place);

/* The text of /proc/kallsyms, which the caller frees. */
MUST_CHECK struct tacho_error *kernel_read_running(char **kallsyms);

struct kernel_symbol {
	uint64_t start, end; /* it ends where the next one starts */
	char module[64];     /* "" for the kernel's own */
};

bool kernel_find_symbol(char *kallsyms, const char *name, struct kernel_symbol *symbol);
