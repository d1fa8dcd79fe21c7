/* A table as GitHub's Markdown. */
#pragma once

#include "table/table.h"

/* Only the columns that people see, and no row's children. */
MUST_CHECK struct tacho_error *table_print_markdown(struct out *out, const struct table *table);
/* On one line, and so that nothing in it is markup, a link or a mention. */
void out_markdown_text(struct out *out, const char *text);
