/* perf_event_open, with its fallbacks and the reasons why it fails. */
#pragma once

#include "event/open.h"

/* Set the first two, and zero the rest. */
struct event_opener {
	struct event_list *list; /* whose arena takes changed names */
	const struct notes *notes;
	bool user_only; /* the kernel's share had to be left out, and a note has said so */
};

/*
 * Opens event->attr, close-on-exec, and applies event->filter. Where the kernel refuses, it changes
 * the event and tries again: less precision for :P, and user space only (with a note, and :u in the
 * name) for a user who may see no more.
 *
 * Sets *result to the descriptor or to a negative errno; -ESRCH is a task that has gone.
 */
MUST_CHECK struct tacho_error *event_open(struct event_opener *opener, struct event *event,
					  struct open_site site, int *result);

/* Whether the errno says that this machine cannot count the event. */
bool open_errno_is_unsupported(int errno_value);

/* The cause of a failed event_open, and the way out. */
MUST_CHECK struct tacho_error *event_open_error(const struct event *event, struct open_site site,
						int errno_value);

/* Raises the limit on descriptors so that `count` more can be opened, or says how many it takes. */
MUST_CHECK struct tacho_error *reserve_descriptors(size_t count);
