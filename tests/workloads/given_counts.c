/*
 * A library to preload, which answers for hardware events from a table.
 *
 *	GIVEN_COUNTS  the table, with the fields of a `struct row` on each line, in hexadecimal
 *	GIVEN_LOG     gets the type and configs of each hardware event that is asked for
 *
 * An event with no row does not exist. One that samples is the kernel's cpu-clock underneath.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ROW_LIMIT = 256, FD_LIMIT = 1024, GROUP_LIMIT = 64, ENABLED_NS = 1000000000 };

struct row {
	uint64_t type, config, config1, config2;
	uint64_t pmu, cpu_mask, counters;
	uint64_t count, running_ns;
};

struct counter {
	uint64_t read_format;
	size_t group_size;                    /* 0 for a descriptor that is no counter */
	const struct row *group[GROUP_LIMIT]; /* itself, then those that it leads */
};

static struct row rows[ROW_LIMIT];
static size_t row_count;
static struct counter counters[FD_LIMIT];
static int log_fd = -1;

/* The definition that this library hides. */
#define NEXT(function) (__extension__(__typeof__(function) *) dlsym(RTLD_NEXT, #function))

__attribute__((constructor)) static void read_table(void)
{
	const char *path = getenv("GIVEN_COUNTS"), *log = getenv("GIVEN_LOG");
	FILE *table = path && log ? fopen(path, "re") : NULL;
	char line[256];

	if (!table)
		abort();
	while (fgets(line, sizeof(line), table)) {
		uint64_t words[sizeof(struct row) / sizeof(uint64_t)];
		char *rest = line;

		if (row_count == ROW_LIMIT)
			abort();
		for (size_t i = 0; i < sizeof(words) / sizeof(*words); i++)
			words[i] = strtoull(rest, &rest, 16);
		memcpy(&rows[row_count++], words, sizeof(words));
	}
	fclose(table);
	log_fd = open(log, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	unsetenv("LD_PRELOAD"); /* a workload runs as it is */
}

static struct counter *counter_of(int fd)
{
	return fd >= 0 && fd < FD_LIMIT && counters[fd].group_size ? &counters[fd] : NULL;
}

static const struct row *row_of(const struct perf_event_attr *attr, int cpu)
{
	for (const struct row *row = rows; row < rows + row_count; row++)
		if (row->type == attr->type && row->config == attr->config &&
		    row->config1 == attr->config1 && row->config2 == attr->config2 &&
		    (cpu < 0 || row->cpu_mask >> cpu & 1))
			return row;
	return NULL;
}

static long refuse(int cause)
{
	errno = cause;
	return -1;
}

static long open_clock(const struct perf_event_attr *attr, int pid, int cpu, int group_fd,
		       long flags)
{
	/* The program's attr may be longer than this header's. */
	struct perf_event_attr clock = *attr;

	clock.size = attr->size < sizeof(clock) ? attr->size : sizeof(clock);
	clock.type = PERF_TYPE_SOFTWARE;
	clock.config = PERF_COUNT_SW_CPU_CLOCK;
	clock.config1 = clock.config2 = clock.precise_ip = 0;
	return NEXT(syscall)(SYS_perf_event_open, &clock, pid, cpu, group_fd, flags);
}

static long open_counter(const struct row *row, uint64_t read_format, int group_fd)
{
	struct counter *leader = counter_of(group_fd);

	if (group_fd >= 0 &&
	    (!leader || leader->group[0]->pmu != row->pmu || leader->group_size >= row->counters))
		return refuse(EINVAL);
	int fd = open("/dev/null", O_RDONLY | O_CLOEXEC);

	if (fd < 0 || fd >= FD_LIMIT || row->counters > GROUP_LIMIT)
		abort();
	counters[fd] =
		(struct counter){.read_format = read_format, .group_size = 1, .group = {row}};
	if (leader)
		leader->group[leader->group_size++] = row;
	return fd;
}

static long open_event(const struct perf_event_attr *attr, int pid, int cpu, int group_fd,
		       long flags)
{
	if (attr->type == PERF_TYPE_SOFTWARE || attr->type == PERF_TYPE_TRACEPOINT)
		return NEXT(syscall)(SYS_perf_event_open, attr, pid, cpu, group_fd, flags);
	const struct row *row = row_of(attr, cpu);

	dprintf(log_fd, "%x %llx %llx %llx\n", attr->type, attr->config, attr->config1,
		attr->config2);
	if (!row)
		return refuse(ENOENT);
	return attr->sample_type & PERF_SAMPLE_IP ? open_clock(attr, pid, cpu, group_fd, flags)
						  : open_counter(row, attr->read_format, group_fd);
}

long syscall(long sysno, ...)
{
	va_list list;

	va_start(list, sysno);
	void *first = va_arg(list, void *);
	long rest[5];
	for (size_t i = 0; i < 5; i++)
		rest[i] = va_arg(list, long);
	va_end(list);
	if (sysno == SYS_perf_event_open)
		return open_event(first, (int)rest[0], (int)rest[1], (int)rest[2], rest[3]);
	return NEXT(syscall)(sysno, first, rest[0], rest[1], rest[2], rest[3], rest[4]);
}

ssize_t read(int fd, void *buf, size_t nbytes)
{
	const struct counter *counter = counter_of(fd);
	uint64_t words[3 + GROUP_LIMIT], *end = words;

	if (!counter)
		return NEXT(read)(fd, buf, nbytes);
	bool grouped = counter->read_format & PERF_FORMAT_GROUP;

	*end++ = grouped ? counter->group_size : counter->group[0]->count;
	if (counter->read_format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		*end++ = ENABLED_NS;
	if (counter->read_format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		*end++ = counter->group[0]->running_ns;
	for (size_t i = 0; grouped && i < counter->group_size; i++)
		*end++ = counter->group[i]->count;
	size_t size = (size_t)(end - words) * sizeof(*words);

	if (size > nbytes)
		return refuse(ENOSPC);
	memcpy(buf, words, size);
	return (ssize_t)size;
}

/* What _FORTIFY_SOURCE makes of some reads. */
ssize_t checked_read(int fd, void *buf, size_t nbytes, size_t room) __asm__("__read_chk");

ssize_t checked_read(int fd, void *buf, size_t nbytes, size_t room)
{
	if (nbytes > room)
		abort();
	return read(fd, buf, nbytes);
}

int ioctl(int fd, unsigned long request, ...)
{
	va_list list;

	va_start(list, request);
	void *argument = va_arg(list, void *);
	va_end(list);
	return counter_of(fd) ? 0 : NEXT(ioctl)(fd, request, argument);
}

int close(int fd)
{
	if (counter_of(fd))
		counters[fd].group_size = 0;
	return NEXT(close)(fd);
}
