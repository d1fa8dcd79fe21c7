/* Libraries that are loaded on first need, because linking them slows every start. */
#pragma once

#include "base/error.h"

struct dynamic_function {
	const char *name;
	size_t offset; /* of its pointer in the caller's table */
};

/* Declares a table's member, and describes it, for a function of the library's header. */
#define DYNAMIC_POINTER(function) __typeof__ (&(function))(function)
#define DYNAMIC_FUNCTION(table_type, function)            \
	{                                                 \
#function, offsetof(table_type, function) \
	}

/*
 * Loads a library for good and fills the table. `functions` ends with a NULL name, and `package` is
 * what the error tells the user to install.
 */
MUST_CHECK struct tacho_error *dynamic_load(const char *soname, const char *package,
					    const struct dynamic_function *functions, void *table);
