/* Walking the entries of a catalog's JSON file, with the line of each. */
#pragma once

#include "base/out.h"

#include <jansson.h>

#define CATALOG_FILE_LIMIT (32 * MIB)
#define CATALOG_ENTRY_LIMIT MIB

struct source_entry {
	json_t *object;
	const char *file;
	unsigned line;
	const char *text; /* of this entry alone */
	size_t length;
	bool whole_file; /* the file is this object, not an array */
};

typedef struct tacho_error *source_visitor(void *context, const struct source_entry *entry);

/* `strict` refuses an entry that has a field twice. Syntax errors name the line and column. */
MUST_CHECK struct tacho_error *source_walk(const char *file, const char *text, bool strict,
					   source_visitor *visit, void *context);

unsigned source_field_line(const struct source_entry *entry, const char *field);

/* Writes a value as text: true as 1, an array as "a;b", an object as "a=1;b=2". */
void source_value_text(struct out *out, json_t *value);
