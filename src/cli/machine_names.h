/* Event names together with the machine that they are looked up on. */
#pragma once

#include "cli/command.h"
#include "event/event.h"

/* --metric-file, --define and --cputype, with offsets in a struct event_names. */
extern const struct option catalog_layer_options[];

/* Keeps what the options have set. */
MUST_CHECK struct tacho_error *machine_names_open(struct event_names *names,
						  const struct notes *notes);
/* Also for names that were never opened. */
void machine_names_close(struct event_names *names);
