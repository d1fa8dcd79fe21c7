/* --control: commands from another program, over FIFOs or inherited descriptors. */
#pragma once

#include "base/error.h"

enum control_command {
	CONTROL_NONE, /* no whole command is waiting */
	CONTROL_ENABLE,
	CONTROL_DISABLE,
	CONTROL_SNAPSHOT,
	CONTROL_EVLIST,
	CONTROL_STOP,
	CONTROL_PING,
	CONTROL_UNKNOWN,
};

enum { CONTROL_LINE_LIMIT = 256 };

struct control {
	int fd; /* to poll; -1 without --control and once the other side has closed it */
	int ack_fd;
	char pending[CONTROL_LINE_LIMIT], line[CONTROL_LINE_LIMIT];
	size_t pending_length;
};

#define CONTROL_CLOSED ((struct control){.fd = -1, .ack_fd = -1})

/* From "fifo:CONTROL[,ACK]" or "fd:CONTROL[,ACK]". A NULL spec leaves it closed. */
MUST_CHECK struct tacho_error *control_open(const char *spec, struct control *control);
/*
 * Takes the next command without waiting; call it until CONTROL_NONE. *argument is what follows the
 * command's word, or for an unknown command all of it.
 */
enum control_command control_next(struct control *control, const char **argument);
/* Tells the other side that the command has been carried out. */
void control_acknowledge(struct control *control);
void control_close(struct control *control);
