/* The call graph under a row of a text report. */
#pragma once

#include "profile/report.h"

/* Writes the node's function, and its source line where the tree goes by lines. Not escaped. */
MUST_CHECK struct tacho_error *call_node_label(const struct call_tree *tree,
					       const struct call_node *node, struct out *out);

/* `separator` goes between the frames of a folded path; NULL: a semicolon. */
MUST_CHECK struct tacho_error *print_call_graph(struct out *out, const struct histogram *histogram,
						const struct row *row,
						const struct graph_style *style,
						const char *separator);
