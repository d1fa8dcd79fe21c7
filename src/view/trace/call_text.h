/* A call's arguments and result, as strace writes them. */
#pragma once

#include "analysis/syscall/entry.h"

/* False for one that is unknown, or that the call ignores, as open does a mode without O_CREAT. */
bool call_shows_argument(const struct trace_entry *call, int index);
/* Without its file. */
void call_write_argument(struct out *out, const struct trace_entry *call, int index);
/* The name of an argument's file or peer, or NULL. */
const char *call_argument_file(const struct trace_entry *call, int index);
/* The same for a descriptor that it returns. */
const char *call_result_file(const struct trace_entry *call);

/* As in `fd: 3</etc/passwd>, buf: 0x7ffd0000, count: 832`. */
void call_write_arguments(struct out *out, const struct trace_entry *call);
void call_write_result(struct out *out, const struct trace_entry *call);
