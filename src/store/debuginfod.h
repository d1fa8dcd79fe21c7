/* Downloads by build ID, from the servers in DEBUGINFOD_URLS and no others. */
#pragma once

#include "base/build_id.h"
#include "base/error.h"

struct debuginfod;

enum debuginfod_kind { DEBUGINFOD_EXECUTABLE, DEBUGINFOD_DEBUG };

bool debuginfod_is_configured(void);

/*
 * Sets *path, which the caller frees, to the file in libdebuginfod's cache, or to NULL. *client
 * starts as NULL. `name` is for notes. Fails only for lack of memory.
 */
MUST_CHECK struct tacho_error *
debuginfod_fetch(struct debuginfod **client, const struct notes *notes, const struct build_id *id,
		 enum debuginfod_kind kind, const char *name, char **path);
void debuginfod_destroy(struct debuginfod *client);
