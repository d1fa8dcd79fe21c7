/* Long text on a terminal goes through the user's pager. */
#pragma once

#include "cli/command.h"

/* Does nothing where standard output is no terminal, or the user wants no pager. */
MUST_CHECK struct tacho_error *pager_start(struct invocation *call);
/* Waits until the user has left it. Flush the output first. */
void pager_finish(struct invocation *call);
