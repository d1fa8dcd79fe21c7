/* The options that choose what is measured. Both tables fill a struct target_spec. */
#pragma once

#include "cli/command.h"
#include "count/target.h"

#define DELAY_HELP                                                                               \
	"start counting after MS; -1 waits for --control, and ranges such as 10-20,30-40 count " \
	"only then"
#define CONTROL_HELP                                                                            \
	"take enable, disable and other commands from a FIFO or a descriptor, and acknowledge " \
	"them on another"
#define CONTROL_ARGUMENT "fifo:CTL[,ACK]|fd:CTL[,ACK]"

/* -p, -t, -a, -C and -u. */
extern const struct option target_options[];
/* -G. */
extern const struct option cgroup_options[];
