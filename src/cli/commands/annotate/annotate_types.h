/* 'annotate --data-type'. */
#pragma once

#include "cli/commands/report/report_command.h"

/* An empty name stands for every type. */
MUST_CHECK struct tacho_error *annotate_types(struct invocation *call,
					      struct report_arguments *arguments, const char *name);
