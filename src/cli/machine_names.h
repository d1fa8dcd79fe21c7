/* Event names together with the machine that they are looked up on. */
#pragma once

#include "cli/command.h"
#include "count/target.h"

/* --metric-file, --define and --cputype, with offsets in a struct event_names. */
extern const struct option catalog_layer_options[];

/* Keeps what the options have set. */
MUST_CHECK struct tacho_error *machine_names_open(struct event_names *names,
						  const struct notes *notes);
/* Adds the events sdt_PROVIDER:NAME of the call's command, or of the tasks. */
MUST_CHECK struct tacho_error *machine_names_add_markers(struct event_names *names,
							 const struct invocation *call,
							 const struct target_spec *target);
/* Also for names that were never opened. */
void machine_names_close(struct event_names *names);
