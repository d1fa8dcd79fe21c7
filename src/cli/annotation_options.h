/* The options of every command that can show a function's code. */
#pragma once

#include "analysis/annotate/annotation_options.h"
#include "cli/command.h"

/* Its offsets count from a struct annotation_options. */
extern const struct option annotation_option_table[];
