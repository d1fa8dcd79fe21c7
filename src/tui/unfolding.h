/* A sheet's rows as lines, with the callers and callees of those that the user has opened. */
#pragma once

#include "profile/call_tree.h"
#include "tui/sheet.h"

/* A deep line also opens what it holds, as far as that matters. */
enum fold { FOLD_CLOSED, FOLD_OPEN, FOLD_DEEP };

enum line_kind { LINE_ROW, LINE_CALLERS, LINE_CALLEES, LINE_CALL };

struct unfolded_line {
	enum line_kind kind;
	const struct row *row;
	uint32_t frame;
	uint64_t id;  /* the same after the sheet is built again */
	double share; /* negative: that of the line above */
	int depth;
	char mark; /* '+' closed, '-' open, ' ' holds nothing */
};

/* All zeros is an empty one. The lines are valid until the sheet changes. */
struct unfolding {
	VEC(struct unfolded_line) lines;
	struct map folds; /* by id */
	bool deep;        /* every row that is not in `folds` */
};

MUST_CHECK struct tacho_error *unfolding_build(struct unfolding *unfolding, struct sheet *sheet);
void unfolding_free(struct unfolding *unfolding);

/* As plain text. */
MUST_CHECK struct tacho_error *unfolding_print(const struct unfolding *unfolding,
					       const struct sheet *sheet, struct out *out);

/* The text of a line that is not a row, with its indentation and mark. It is not escaped. */
void unfolded_line_text(const struct sheet *sheet, const struct unfolded_line *line,
			bool with_object, struct out *out);
