/* The code objects that walks have described, and the functions that a recording knows them as. */
#pragma once

#include "base/hash.h"
#include "base/intern.h"
#include "base/out.h"
#include "perfdata/format/interpreted.h"
#include "runtime/python/walk.h"

struct python_code {
	uint32_t function, lines; /* in the table's interners */
	uint32_t minor, first_line;
};

/* All zeros is an empty table. */
struct python_code_table {
	struct map by_hash;
	struct interner codes, functions, line_tables;
};

/* `size` is that of the message, which may be damaged. */
MUST_CHECK struct tacho_error *python_code_add(struct python_code_table *table,
					       const struct python_code_message *message,
					       size_t size);
/* Appends the record that names a function. They are numbered up to table->functions.keys.count. */
void python_code_encode_function(const struct python_code_table *table, uint32_t function,
				 struct out *out);
/* Appends the frames and their struct interpreted_stack, or nothing if some code is not known. */
void python_code_encode_stack(const struct python_code_table *table,
			      const struct python_stack_message *message, size_t size,
			      struct out *out);
void python_code_table_free(struct python_code_table *table);
