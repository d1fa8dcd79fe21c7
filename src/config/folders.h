/* Where tacho keeps a user's files, by the XDG base directory rules. */
#pragma once

#include "base/error.h"

enum user_folder { USER_CONFIG, USER_DATA, USER_CACHE };

/*
 * The path of `name` in tacho's part of the folder, such as ~/.cache/tacho/NAME. Nothing is
 * created. *path is NULL if the user has no home. The caller frees it.
 */
MUST_CHECK struct tacho_error *user_path(enum user_folder folder, const char *name, char **path);

/* The same for a place that must exist to go on: having no home is an error. */
MUST_CHECK struct tacho_error *user_path_required(enum user_folder folder, const char *name,
						  char **path);
