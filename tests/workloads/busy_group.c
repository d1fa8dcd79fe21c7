/* A library to preload: reads of an event fail three times in four, as while children exit. */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <unistd.h>

ssize_t read(int fd, void *buf, size_t nbytes)
{
	static unsigned reads;
	uint64_t id;

	if (ioctl(fd, PERF_EVENT_IOC_ID, &id) == 0 && ++reads % 4) {
		errno = ECHILD;
		return -1;
	}
	return (__extension__(__typeof__(read) *) dlsym(RTLD_NEXT, "read"))(fd, buf, nbytes);
}
