/* A library to preload before given_counts.c, with two rules of the drivers that sample. */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { BIG_CORE_TYPE = 4, IBS_TYPE = 11, LOADS = 0x1cd, AUXILIARY = 0x8203, FD_LIMIT = 1024 };

static bool has_auxiliary[FD_LIMIT]; /* by the group's leader */

static int objection(const struct perf_event_attr *attr, int pid, int group_fd)
{
	/* AMD before Linux 6.2. */
	if (attr->type == IBS_TYPE && pid != -1)
		return EINVAL;
	/* Intel from Sapphire Rapids on. */
	if (attr->type == BIG_CORE_TYPE && attr->config == LOADS &&
	    attr->sample_type & PERF_SAMPLE_DATA_SRC && (group_fd < 0 || !has_auxiliary[group_fd]))
		return ENODATA;
	return 0;
}

long syscall(long sysno, ...)
{
	long (*next)(long, ...) = __extension__(long (*)(long, ...)) dlsym(RTLD_NEXT, "syscall");
	va_list list;

	va_start(list, sysno);
	const struct perf_event_attr *attr = va_arg(list, void *);
	long rest[5];
	for (int i = 0; i < 5; i++)
		rest[i] = va_arg(list, long);
	va_end(list);
	int group_fd = (int)rest[2];
	int cause = sysno == SYS_perf_event_open ? objection(attr, (int)rest[0], group_fd) : 0;

	if (cause) {
		errno = cause;
		return -1;
	}
	long result = next(sysno, attr, rest[0], rest[1], rest[2], rest[3], rest[4]);

	if (sysno != SYS_perf_event_open || result < 0 || result >= FD_LIMIT)
		return result;
	has_auxiliary[result] = false;
	has_auxiliary[group_fd < 0 ? result : group_fd] |= attr->config == AUXILIARY;
	return result;
}
