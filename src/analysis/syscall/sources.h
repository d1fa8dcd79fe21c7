/* What each event of a stream means for a trace, and where its fields lie. */
#pragma once

#include "analysis/syscall/signature.h"
#include "stream/stream.h"

#define RAW_ENTRY_EVENT "raw_syscalls:sys_enter"
#define RAW_EXIT_EVENT "raw_syscalls:sys_exit"
#define NAMED_ENTRY_PREFIX "syscalls:sys_enter_"
#define NAMED_EXIT_PREFIX "syscalls:sys_exit_"
/* These say what a call's own tracepoints leave out. */
#define EXEC_EVENT "sched:sched_process_exec"
#define NEW_TASK_EVENT "task:task_newtask"
#define SOCKET_EVENT "sock:inet_sock_set_state"

enum source_role {
	SOURCE_UNSEEN,
	SOURCE_IGNORED,
	SOURCE_RAW_ENTRY,
	SOURCE_NAMED_ENTRY,
	SOURCE_EXIT,
	SOURCE_EXEC,
	SOURCE_NEW_TASK,
	SOURCE_SOCKET,
	SOURCE_TRACEPOINT,
	SOURCE_MINOR_FAULT,
	SOURCE_MAJOR_FAULT,
};

struct trace_source {
	enum source_role role;
	const struct tracepoint_format *format;
	const char *call_name; /* of a tracepoint that is one call's */
	bool has_exits;        /* the stream has the exits of these entries */
	bool has_raw_entries;
	bool is_shown; /* each sample is a line; for the user of this to set */
	const struct tracepoint_field *number;
	/* Of an exit, the result; of a raw entry, the array of them all. */
	const struct tracepoint_field *arguments[SYSCALL_ARGUMENTS];
	const struct tracepoint_field *texts[SYSCALL_ARGUMENTS];
};

MUST_CHECK struct tacho_error *trace_source_of(struct stream *stream,
					       const struct recorded_event *event,
					       struct trace_source *source);

/* Whether its name says that it only serves the tracing of calls. */
bool event_is_of_calls(const struct recorded_event *event);

/* Whether it has every change to descriptors, as far as its events and its command line say. */
bool recording_follows_descriptors(const struct stream *stream);
bool recording_covers_every_cpu(const struct recording_info *info);

/* A field that is looked up by name, for the rare events. 0 if the sample lacks it. */
uint64_t source_number(const struct trace_source *source, const struct sample *sample,
		       const char *field);
const char *source_bytes(const struct trace_source *source, const struct sample *sample,
			 const char *field, size_t *size);
