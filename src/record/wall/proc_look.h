/* What /proc says of a task at this moment. Nothing here stops it, and false means it cannot tell.
 */
#pragma once

#include "base/out.h"

#include <sys/types.h>

/* A thread that is not running. */
struct blocked_call {
	long number; /* -1: it is in no system call */
	uint64_t arguments[6], sp, pc;
};

bool look_at_state(pid_t tid, char *letter);
bool look_at_call(pid_t tid, struct blocked_call *call);
/* Appends the names of its kernel functions, innermost first, one a line. */
void look_at_kernel_stack(pid_t tid, struct out *names);
/* Returns how many bytes could be read. */
size_t look_at_memory(pid_t tid, uint64_t address, void *bytes, size_t size);

/* Appends it as a shell would take it, up to a limit. */
bool look_at_command_line(pid_t pid, struct out *line);
/* The pthread mutex that the thread waits for, and the thread that holds it. */
bool look_at_mutex(pid_t pid, pid_t tid, uint64_t *address, pid_t *holder);

/* A path, or as "pipe:[12]" or "socket:[34]". */
bool look_at_descriptor(pid_t tid, int fd, char *link, size_t size);
/* Appends, for such a socket, its protocol and its peer, or else its own address. It is slow. */
bool look_at_socket(pid_t tid, int fd, const char *link, struct out *name);
