/* A library to preload: as before Linux 6.12, an inherited event's samples cannot read counters. */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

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
	if (sysno == SYS_perf_event_open && attr->inherit && attr->sample_type & PERF_SAMPLE_READ) {
		errno = EINVAL;
		return -1;
	}
	return next(sysno, attr, rest[0], rest[1], rest[2], rest[3], rest[4]);
}
