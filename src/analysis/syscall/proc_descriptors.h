/* Names for the descriptors of running processes. Times are those of CLOCK_MONOTONIC. */
#pragma once

#include "analysis/syscall/descriptors.h"
#include "base/out.h"

/*
 * Takes in what a process has open. For one that is held still, that is all, and counts at once.
 * For one that runs, whose events must already be on, the names are proposals.
 */
MUST_CHECK struct tacho_error *descriptors_list_process(struct descriptors *descriptors,
							int32_t pid, bool is_held);
/* Proposes a name for each open file that lacks part of its own. */
MUST_CHECK struct tacho_error *descriptors_look_up(struct descriptors *descriptors);

struct socket_end {
	uint8_t address[16]; /* in network order */
	uint16_t port;       /* 0: there is no such end yet */
};

/* As "TCP:[127.0.0.1:40000->127.0.0.1:80]". */
void write_socket_name(struct out *out, const char *protocol, int family,
		       const struct socket_end ends[2]);
