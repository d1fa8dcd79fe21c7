/* The options that choose what is measured. Both tables fill a struct target_spec. */
#pragma once

#include "cli/command.h"
#include "count/target.h"

/* -p, -t, -a, -C and -u. */
extern const struct option target_options[];
/* -G. */
extern const struct option cgroup_options[];
