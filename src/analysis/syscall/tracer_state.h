/* What the parts of the tracer share. */
#pragma once

#include "analysis/syscall/backlog.h"
#include "analysis/syscall/sources.h"
#include "analysis/syscall/tracer.h"

struct traced_thread {
	int32_t pid, tid;
	uint32_t process; /* in tracer.processes */
	bool is_in_call;
	unsigned roles_seen; /* a call has an entry from each kind of tracepoint */
	uint64_t losses;     /* how many the tracer had seen at its last entry or exit */
	struct trace_entry call;
	uint64_t call_key;          /* of its signature, in tracer.signature_by_number */
	uint64_t socket;            /* the kernel's address of the call's; 0: not known yet */
	struct entry_text *program; /* the whole path of an exec that is under way */
	bool is_newborn;            /* the next exit is from the call that made it */
};

struct traced_process {
	size_t threads; /* that have been seen, and live */
	bool is_32_bit;
	bool has_unseen_threads; /* it may, since it was there before the trace */
};

struct tracer {
	struct stream *stream;
	struct tracer_options options;
	struct tracer_totals totals;
	VEC(struct trace_source) sources; /* by event */
	struct map signature_by_number;
	VEC(struct syscall_signature *) signatures;
	VEC(struct traced_thread) threads;
	VEC(struct traced_process) processes;
	struct traced_thread *latest_thread; /* most often the next too; NULL after a change */
	struct map thread_by_tid, process_by_pid;
	u32_vec spare_threads, spare_processes;
	struct descriptors descriptors;
	bool has_task_flags; /* the stream has NEW_TASK_EVENT */
	struct backlog backlog;
	u64_vec last_time_on_cpu;
	uint64_t losses;
	bool has_untimed_loss;
	struct out text;
	struct arena arena;
};

/* NULL if it has not been seen. Like the next one's, the result lasts until a thread is added. */
struct traced_thread *traced_thread_find(const struct tracer *tracer, int32_t tid);
MUST_CHECK struct tacho_error *traced_thread_of(struct tracer *tracer, int32_t pid, int32_t tid,
						struct traced_thread **thread);

/* Moves a call into the backlog, or frees it if it is not wanted. */
MUST_CHECK struct tacho_error *tracer_emit(struct tracer *tracer, struct trace_entry *entry);
/* Ends the thread's call, if it is in one, without an exit. */
MUST_CHECK struct tacho_error *tracer_drop_call(struct tracer *tracer,
						struct traced_thread *thread);
MUST_CHECK struct tacho_error *tracer_take_stack(const struct tracer *tracer,
						 const struct resolved_sample *resolved,
						 struct trace_entry *entry);

MUST_CHECK struct tacho_error *take_call_entry(struct tracer *tracer,
					       const struct trace_source *source,
					       const struct resolved_sample *resolved);
MUST_CHECK struct tacho_error *take_call_exit(struct tracer *tracer,
					      const struct trace_source *source,
					      const struct resolved_sample *resolved);
/* A fork, an exit, an exec or a mapping. */
MUST_CHECK struct tacho_error *take_task_record(struct tracer *tracer, const struct record *record);
/* A sample of EXEC_EVENT, NEW_TASK_EVENT or SOCKET_EVENT. */
MUST_CHECK struct tacho_error *take_call_detail(struct tracer *tracer,
						const struct trace_source *source,
						const struct sample *sample);
/* A tracepoint or a page fault, as an entry of its own. */
MUST_CHECK struct tacho_error *take_shown_event(struct tracer *tracer,
						const struct trace_source *source,
						const struct resolved_sample *resolved);
