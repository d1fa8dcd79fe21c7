/* The work of 'stat' and 'stat record'. */
#pragma once

#include "cli/commands/stat/stat_options.h"

/* Counts the command in call->argv, or the target, and sets call->exit_status. */
MUST_CHECK struct tacho_error *stat_run(struct invocation *call, struct stat_arguments *arguments);
