/* The one way to perf_event_open, for counting, sampling and every probe. */
#pragma once

#include "event/event.h"

#include <sys/types.h>

struct open_site {
	pid_t tid;     /* -1: every task */
	int cpu;       /* -1: wherever the task runs */
	int group_fd;  /* -1: it leads */
	int cgroup_fd; /* -1: none */
};

#define OWN_THREAD ((struct open_site){.cpu = -1, .group_fd = -1, .cgroup_fd = -1})

/*
 * Opens `attr`, which is the event's or a variant of it, in the form that the PMU's driver takes.
 * That may change attr->exclude_guest, and sets attr->size. Returns a descriptor or a negative
 * errno.
 */
int open_attr(const struct event *event, struct event_attr *attr, struct open_site site);

/* Counts a generic or software event in this thread's user space. Returns 0 or an errno. */
int try_event(struct pmu *core, uint32_t type, uint64_t config);
