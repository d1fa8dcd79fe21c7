/* The choice between the terminal browser and plain text. */
#pragma once

#include "cli/command.h"
#include "cli/recording_options.h"
#include "tui/tui.h"

struct interface_arguments {
	bool stdio, tui;
	enum choice colour;
};

/* --stdio, --stdio-color and --tui, with offsets in a struct interface_arguments. */
extern const struct option interface_options[];

/*
 * Sets *tui to NULL for plain text: after --stdio, or where standard output is no terminal. Give
 * the library interface_notes(), and free what holds those before the tui.
 */
MUST_CHECK struct tacho_error *interface_open(const struct invocation *call,
					      const struct interface_arguments *arguments,
					      struct tui **tui);

/* Sets up the colours and the pager, for a command that prints once. */
MUST_CHECK struct tacho_error *interface_use_text(struct invocation *call,
						  const struct interface_arguments *arguments);

/* Opens a recording whose notes and progress go to the tui, if there is one. */
MUST_CHECK struct tacho_error *interface_open_recording(const struct invocation *call,
							struct tui *tui,
							struct recording_arguments *arguments,
							struct stream **stream);

static inline const struct notes *interface_notes(const struct invocation *call, struct tui *tui)
{
	return tui ? tui_notes(tui) : call->notes;
}
