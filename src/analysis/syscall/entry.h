/* One line of a trace: a system call, a tracepoint's hit or a page fault. */
#pragma once

#include "analysis/syscall/descriptors.h"
#include "analysis/syscall/signature.h"

enum trace_entry_kind { ENTRY_CALL, ENTRY_TRACEPOINT, ENTRY_MINOR_FAULT, ENTRY_MAJOR_FAULT };

enum call_state {
	CALL_WHOLE,
	CALL_NO_ENTRY, /* it began before the trace did */
	CALL_NO_EXIT,  /* it did not return while it was traced */
	CALL_WAITING,  /* it has lasted long, and will come again when it ends */
	/* Halves with a loss between them, which may belong to different calls. */
	CALL_UNPAIRED_ENTRY,
	CALL_UNPAIRED_EXIT,
};

struct entry_text {
	size_t size;
	bool is_cut;
	char bytes[]; /* followed by a zero byte */
};

/* What the texts of the other kinds are. A fault's address is its first argument. */
enum { TRACEPOINT_NAME, TRACEPOINT_FIELDS };
enum { FAULT_CODE, FAULT_TARGET };

/* It owns its texts and stack, and is a user of its files. Each of them may be NULL. */
struct trace_entry {
	enum trace_entry_kind kind;
	enum call_state state;
	const struct syscall_signature *signature;
	const char *comm;
	int32_t pid, tid, cpu;
	bool has_waited; /* it has come before, as CALL_WAITING */
	bool has_moved;  /* it ended on another CPU */
	uint16_t depth;
	uint64_t start, end;
	uint64_t arguments[SYSCALL_ARGUMENTS];
	int64_t result;
	struct open_file *files[SYSCALL_FILES];
	struct open_file *target; /* what its path leads to, or the descriptor that it made */
	struct entry_text *texts[SYSCALL_TEXTS];
	uint32_t *stack; /* frames, leaf first */
};

/* NULL when memory runs out. */
struct entry_text *entry_text_new(const char *bytes, size_t size, bool is_cut);
void entry_drop_files(struct trace_entry *entry);
/* Leaves it without files, texts and stack. */
void entry_free(struct trace_entry *entry);

static inline bool call_has_entry(const struct trace_entry *call)
{
	return call->state != CALL_NO_ENTRY && call->state != CALL_UNPAIRED_EXIT;
}

static inline bool call_has_result(const struct trace_entry *call)
{
	return call->state == CALL_WHOLE || !call_has_entry(call);
}

/* 0 unless it failed. */
static inline int call_errno(const struct trace_entry *call)
{
	enum { ERRNO_LIMIT = 4096 };

	return call_has_result(call) && call->result < 0 && call->result > -ERRNO_LIMIT
		       ? (int)-call->result
		       : 0;
}

/* The text of its first path, or NULL. */
static inline const struct entry_text *call_path(const struct trace_entry *call)
{
	const struct syscall_signature *signature = call->signature;

	return signature->first_path < 0
		       ? NULL
		       : call->texts[signature->arguments[signature->first_path].slot];
}

struct entry_sink {
	struct tacho_error *(*take)(void *context, const struct trace_entry *entry);
	void *context;
};
