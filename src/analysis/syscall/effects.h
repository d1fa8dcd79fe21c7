/* What system calls do to a process's descriptors. */
#pragma once

#include "analysis/syscall/entry.h"

enum effect_kind {
	/* These return a new descriptor. */
	EFFECT_OPEN,
	EFFECT_MAKE,
	EFFECT_SOCKET,
	EFFECT_ACCEPT,
	EFFECT_DUP,
	EFFECT_DUP_ONTO,
	/* These do not, or not always. */
	EFFECT_PAIR,
	EFFECT_FCNTL,
	EFFECT_IOCTL,
	EFFECT_CLOSE,
	EFFECT_CLOSE_RANGE,
	EFFECT_ADDRESS, /* gives a socket its own, or its peer's */
	EFFECT_CHDIR,
	EFFECT_NEW_ROOT,
	EFFECT_UNSHARE,
	EFFECT_CLONE,
	EFFECT_RECEIVE, /* from a Unix socket, descriptors may come with the data */
	EFFECT_UNSEEN,  /* it may make descriptors, and tell of them only in memory */
};

struct syscall_effect {
	const char *call;
	enum effect_kind kind;
	const char *label;    /* the name of what it makes, if that is always the same */
	enum on_exec on_exec; /* unless the flag is set */
	int flags_argument;
	uint32_t cloexec_flag;
};

/* NULL for a call that has none. */
const struct syscall_effect *syscall_effect_of(const char *call);

/* Where a call takes place. */
struct effect_scene {
	struct descriptor_table *table;
	bool has_other_threads;
	bool looks_up;     /* an unknown descriptor gets a file, for /proc to name */
	bool finds_target; /* of every path, and not only of those that are opened */
};

/* At a call's entry: gives it the files of its arguments, and does what must not come late. */
MUST_CHECK struct tacho_error *effects_enter(const struct effect_scene *scene,
					     struct trace_entry *call);
/* Gives it the file that its first path leads to. Once is enough, when the path is known. */
MUST_CHECK struct tacho_error *effects_follow_path(const struct effect_scene *scene,
						   struct trace_entry *call);
MUST_CHECK struct tacho_error *effects_exit(const struct effect_scene *scene,
					    struct trace_entry *call);
