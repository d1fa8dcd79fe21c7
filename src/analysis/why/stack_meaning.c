#include "analysis/why/stack_meaning.h"

#include "analysis/why/own_code.h"
#include "analysis/why/python_waits.h"
#include "base/text.h"

#include <ctype.h>
#include <stdio.h>

#define PARTS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The first rule that any kernel function of a stack meets gives its kind. */
static const struct kind_rule {
	enum wait_kind kind;
	const char *const *parts;
} kind_rules[] = {
	{WAIT_PAGE_FAULT, PARTS("page_fault", "handle_mm_fault", "do_mem_abort")},
	{WAIT_LOCK, PARTS("futex", "sys_flock", "locks_lock_", "fcntl_setlk", "semtimedop")},
	{WAIT_CHILD, PARTS("do_wait", "kernel_wait", "sys_wait", "do_notify_parent")},
	{WAIT_SLEEP, PARTS("nanosleep")},
	{WAIT_POLL, PARTS("epoll_wait", "epoll_pwait", "do_select", "sys_select", "sys_pselect",
			  "sys_poll", "sys_ppoll", "io_cqring_wait")},
	{WAIT_PIPE, PARTS("pipe_", "fifo_open", "wait_for_partner")},
	{WAIT_NETWORK, PARTS("sock_", "sk_wait", "sk_stream_wait", "inet_", "tcp_", "udp_", "unix_",
			     "sys_recv", "sys_send", "sys_accept", "sys_connect")},
	{WAIT_DISK,
	 PARTS("fsync", "fdatasync", "sys_sync", "io_schedule", "folio_wait", "wait_on_page",
	       "wait_on_buffer", "filemap_", "balance_dirty", "submit_bio", "blk_", "iomap_",
	       "jbd2", "ext4_", "xfs_", "btrfs_", "f2fs_", "nfs_", "fuse_")},
	{WAIT_LOCK, PARTS("mutex_lock", "rwsem_")},
	{WAIT_CHILD, PARTS("vfork", "kernel_clone")},
};

static const char *const *const descriptor_calls = PARTS(
	"sys_read", "sys_write", "sys_pread", "sys_pwrite", "vfs_read", "vfs_write", "fsync",
	"fdatasync", "sync_file_range", "sys_recv", "sys_send", "sys_accept", "sys_connect",
	"sys_flock", "sys_fcntl", "sys_ftruncate", "sys_fallocate", "sys_getdents", "sys_ioctl");

static const char *const *const joins = PARTS("pthread_join", "clockjoin", "thread::join");
static const char *const *const conditions = PARTS("cond_", "condition_variable", "Condvar");
static const char *const *const waking = PARTS("wake", "ttwu", "trace", "perf_", "complete", "up_q",
					       "spin_", "poll_callback", "schedule");

static bool has_any(const char *name, const char *const *parts)
{
	for (; name && *parts; parts++)
		if (strstr(name, *parts))
			return true;
	return false;
}

/* As a word of the name: not in "clock", "block" or "unlock". */
static bool names_a_lock(const char *name)
{
	for (const char *at = name; at && (at = strcasestr(at, "lock")); at++)
		if (at == name || *at == 'L' || !isalpha((unsigned char)at[-1]))
			return true;
	return name && (strcasestr(name, "mutex") || strcasestr(name, "rwlock"));
}

struct tacho_error *keep_text(struct interner *texts, const char *text, const char **kept)
{
	uint32_t id;

	*kept = NULL;
	if (!text)
		return NULL;
	TRY(intern_string(texts, text, &id));
	*kept = interned_bytes(texts, id);
	return NULL;
}

static struct tacho_error *read_kernel_part(struct stack_meanings *meanings, const uint32_t *stack,
					    size_t depth, struct stack_meaning *meaning)
{
	const struct frames *frames = &meanings->reader->stream->frames;
	size_t best = ARRAY_SIZE(kind_rules);

	for (size_t i = 0; i < depth && function_is_kernel(frame_function(frames, stack[i])); i++) {
		const char *name = frame_function(frames, stack[i])->name;

		for (size_t rule = 0; rule < best; rule++)
			if (has_any(name, kind_rules[rule].parts))
				best = rule;
		meaning->is_on_futex |= has_any(name, PARTS("futex"));
		meaning->is_on_descriptor |= has_any(name, descriptor_calls);
		if (name && text_equal(name, "do_exit"))
			TRY(keep_text(meanings->texts, "exit", &meaning->kernel_function));
		else if (!meaning->kernel_function && !has_any(name, waking))
			TRY(keep_text(meanings->texts, name, &meaning->kernel_function));
	}
	meaning->kind = best < ARRAY_SIZE(kind_rules) ? kind_rules[best].kind : WAIT_OTHER;
	meaning->is_on_futex &= meaning->kind == WAIT_LOCK;
	meaning->is_on_descriptor &= meaning->kind != WAIT_PAGE_FAULT;
	return NULL;
}

static struct tacho_error *ask_if_own(struct stack_meanings *meanings, uint32_t frame, bool *is_own)
{
	TRY(VEC_EXTEND_TO(&meanings->is_own, (size_t)frame + 1));
	if (meanings->is_own.items[frame] == CHOICE_DEFAULT) {
		TRY(frame_is_own(&meanings->reader->stream->frames, frame, is_own));
		meanings->is_own.items[frame] = *is_own ? CHOICE_YES : CHOICE_NO;
	}
	*is_own = meanings->is_own.items[frame] == CHOICE_YES;
	return NULL;
}

/* Code without a name goes by its object's, in brackets. */
static struct tacho_error *keep_name(struct interner *texts, const struct function *function,
				     const char **kept)
{
	char name[256];

	if (function->name)
		return keep_text(texts, function->name, kept);
	snprintf(name, sizeof(name), "[%s]", function->image->short_name);
	return keep_text(texts, name, kept);
}

struct tacho_error *keep_call(struct interner *texts, const char *name, const char **kept)
{
	bool has_types = name && *name != '<' && strstr(name, "::");
	char plain[256] = {0};
	size_t length = 0;
	int depth = 0;

	/* libc ends these in calls that leave no frame of the public function. */
	if (has_any(name, PARTS("new_sem_wait")))
		name = "sem_wait";
	if (has_any(name, PARTS("pthread_clockjoin")))
		name = "pthread_join";
	if (!name)
		return keep_text(texts, NULL, kept);
	name = function_without_type(name);
	for (const char *const *start = PARTS("__GI_", "___", "__libc_", "__"); *start; start++)
		name += text_starts_with(name, *start) ? strlen(*start) : 0;
	for (; *name && *name != '@' && length + 1 < sizeof(plain); name++) {
		if (has_types && !depth && *name == '(')
			break;
		depth += has_types && *name == '<';
		if (!depth)
			plain[length++] = *name;
		depth -= depth && *name == '>';
	}
	return keep_text(texts, plain, kept);
}

static struct tacho_error *read_user_part(struct stack_meanings *meanings, const uint32_t *stack,
					  size_t depth, struct stack_meaning *meaning)
{
	const struct frames *frames = &meanings->reader->stream->frames;
	bool is_for_condition = false, is_own;
	const char *call = NULL;
	size_t callers = 0;

	for (size_t i = 0; i < depth && callers < WHY_CALLERS; i++) {
		const struct function *function = frame_function(frames, stack[i]);

		if (function_is_kernel(function))
			continue;
		TRY(ask_if_own(meanings, stack[i], &is_own));
		meaning->is_for_lock |= !is_for_condition && names_a_lock(function->name);
		if (is_own && !meaning->function) {
			TRY(keep_name(meanings->texts, function, &meaning->function));
		} else if (is_own && function->name) {
			TRY(keep_name(meanings->texts, function, &meaning->callers[callers++]));
		} else if (!meaning->function) {
			call = function->name;
			is_for_condition |= has_any(call, conditions);
			if (meaning->is_on_futex && has_any(call, joins)) {
				meaning->kind = WAIT_CHILD;
				meaning->is_on_futex = false;
			}
		}
	}
	return keep_call(meanings->texts, meaning->function ? call : meaning->kernel_function,
			 &meaning->call);
}

struct tacho_error *stack_meaning_of(struct stack_meanings *meanings, uint32_t stack,
				     struct stack_meaning *meaning)
{
	TRY(VEC_EXTEND_TO(&meanings->by_stack, (size_t)stack + 1));
	*meaning = meanings->by_stack.items[stack];
	if (meaning->is_known)
		return NULL;
	bool is_python = false;
	size_t depth;
	const uint32_t *frames = span_stack(meanings->reader, stack, &depth);

	TRY(read_kernel_part(meanings, frames, depth, meaning));
	meaning->is_for_lock = meaning->kind == WAIT_LOCK && !meaning->is_on_futex;
	if (meanings->reader->stream->builder.splicer.is_needed)
		TRY(read_python_part(meanings, frames, depth, meaning, &is_python));
	if (!is_python)
		TRY(read_user_part(meanings, frames, depth, meaning));
	meaning->label = meaning->function;
	if (meaning->function && meaning->function[0] == '[' && meaning->callers[0]) {
		AUTO_FREE char *label =
			text_format("%s < %s", meaning->function, meaning->callers[0]);

		TRY_ALLOC(label);
		TRY(keep_text(meanings->texts, label, &meaning->label));
	}
	meaning->is_known = true;
	meanings->by_stack.items[stack] = *meaning;
	return NULL;
}

void stack_meanings_free(struct stack_meanings *meanings)
{
	VEC_FREE(&meanings->by_stack);
	VEC_FREE(&meanings->is_own);
}
