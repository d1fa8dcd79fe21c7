#pragma once

enum wait_kind {
	WAIT_OTHER,
	WAIT_LOCK,
	WAIT_SLEEP,
	WAIT_DISK,
	WAIT_NETWORK,
	WAIT_PIPE,
	WAIT_CHILD,
	WAIT_PAGE_FAULT,
	WAIT_POLL,
	WAIT_GIL, /* Python's lock on the interpreter */
};

static inline const char *wait_kind_name(enum wait_kind kind)
{
	static const char *const names[] = {"other", "lock",  "sleep",      "disk", "network",
					    "pipe",  "child", "page fault", "poll", "GIL"};

	return names[kind];
}
