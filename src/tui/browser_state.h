/* What the browser's keys change and its drawing reads. */
#pragma once

#include "tui/browser.h"
#include "tui/screen.h"
#include "tui/unfolding.h"

struct browser {
	struct screen screen;
	const struct browser_options *options;
	struct annotation_options annotation;
	struct sheet sheet;
	struct unfolding unfolding;
	struct list list;
	enum hybrid_merge merge; /* to go back to after a split */
	bool is_hybrid, hides_headers, shows_objects;
};

extern const struct key_binding browser_bindings[];

/* NULL in an empty table. */
static inline const struct unfolded_line *browser_line(const struct browser *browser)
{
	return browser->list.cursor < browser->unfolding.lines.count
		       ? &browser->unfolding.lines.items[browser->list.cursor]
		       : NULL;
}

/* Each keeps the cursor on its line. The first builds the sheet again, the second only its lines.
 */
MUST_CHECK struct tacho_error *browser_rebuild(struct browser *browser);
MUST_CHECK struct tacho_error *browser_refold(struct browser *browser);

/* Annotates the line under the cursor, and then its neighbours as the user asks for them. */
MUST_CHECK struct tacho_error *browser_annotate(struct browser *browser, int *closing_key);

MUST_CHECK struct tacho_error *browser_draw(void *context);
