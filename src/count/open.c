#include "count/open.h"

#include "base/file.h"
#include "base/text.h"
#include "machine/permissions.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

/* Asks for less, where that still measures what was meant. False if nothing is left to give up. */
static bool ask_for_less(const struct event *event, int errno_value, struct event_attr *attr)
{
	if (errno_value == EACCES || errno_value == EPERM) {
		if (!attr->exclude_kernel && !attr->exclude_user && !event->has_privilege) {
			attr->exclude_kernel = attr->exclude_hv = 1;
			return true;
		}
		if (!attr->exclude_kernel || attr->exclude_callchain_kernel ||
		    !(attr->sample_type & PERF_SAMPLE_CALLCHAIN))
			return false;
		attr->exclude_callchain_kernel = 1;
		return true;
	}
	if (!event->precise_max || !attr->precise_ip || errno_value == ENODEV ||
	    !open_errno_is_unsupported(errno_value))
		return false;
	attr->precise_ip--;
	return true;
}

static const char *with_user_modifier(struct arena *arena, const char *name, bool is_tracepoint)
{
	const char *colon = strchr(name, ':');

	if (colon && (is_tracepoint || text_starts_with(name, "mem:")))
		colon = strchr(colon + 1, ':');
	return arena_format(arena, "%s%su", name, colon || strchr(name, '/') ? "" : ":");
}

static struct tacho_error *mark_user_only(struct event_opener *opener, struct event *event)
{
	struct arena *arena = &opener->list->arena;
	bool is_tracepoint = event->attr.type == PERF_TYPE_TRACEPOINT;
	const char *name = with_user_modifier(arena, event->name, is_tracepoint);
	const char *typed =
		event->typed ? with_user_modifier(arena, event->typed, is_tracepoint) : name;

	TRY_ALLOC(name && typed);
	if (!event->named) {
		event->name = name;
		event->typed = typed;
	}
	if (!opener->user_only)
		note(opener->notes,
		     "measuring user space only: the kernel's share is left out, because "
		     "kernel.perf_event_paranoid is %d (it takes 1 or less, or CAP_PERFMON)",
		     permissions_read().paranoid);
	opener->user_only = true;
	return NULL;
}

struct tacho_error *event_open(struct event_opener *opener, struct event *event,
			       struct open_site site, int *result)
{
	struct event_attr attr = event->attr;
	AUTO_CLOSE int fd = open_attr(event, &attr, site);
	int first_failure = fd;

	while (fd < 0 && ask_for_less(event, -fd, &attr))
		fd = open_attr(event, &attr, site);
	if (fd < 0) {
		/* A PMU that cannot leave the kernel out is barred by the permission. */
		bool barred = first_failure == -EACCES && fd == -EINVAL && event->pmu &&
			      event->pmu->kind != PMU_CORE;

		*result = barred ? first_failure : fd;
		return NULL;
	}
	if (attr.exclude_kernel && !event->attr.exclude_kernel)
		TRY(mark_user_only(opener, event));
	event->attr = attr;
	if (event->filter && ioctl(fd, PERF_EVENT_IOC_SET_FILTER, event->filter) < 0)
		return error_hint(
			error_from_errno(errno, "the kernel refuses the filter '%s' for %s",
					 event->filter, event->name),
			"filters are for tracepoints, and use the fields of their format file");
	*result = take_fd(&fd);
	return NULL;
}

bool open_errno_is_unsupported(int errno_value)
{
	return errno_value == ENOENT || errno_value == EOPNOTSUPP || errno_value == ENODEV ||
	       errno_value == ENXIO || errno_value == EINVAL;
}

static struct tacho_error *paranoid_error(const char *what, int level, int needed)
{
	return error_hint(
		error_new("%s is not allowed: kernel.perf_event_paranoid is %d", what, level),
		"run 'sudo sysctl kernel.perf_event_paranoid=%d', or run with %s", needed,
		level > 2 ? "CAP_SYS_ADMIN" : "CAP_PERFMON");
}

/* Intel's any=1 sees the core's other thread, and so takes the right to measure whole CPUs. */
static bool counts_both_threads(const struct event *event)
{
	const struct pmu_format *any = NULL;

	if (event_is_on(event, PMU_CORE) && !event_is_generic(&event->attr))
		tacho_error_free(pmu_find_format(event->pmu, "any", &any));
	return any && event->attr.config & any->bits;
}

static struct tacho_error *permission_error(const struct event *event, struct open_site site,
					    int errno_value)
{
	struct permissions have = permissions_read();
	const struct event_attr *attr = &event->attr;
	bool wants_kernel = (event->has_privilege && !attr->exclude_kernel) ||
			    (event->pmu && event->pmu->kind != PMU_CORE) || attr->exclude_user;
	/* Only some distributions' kernels give a level above 2 a meaning. */
	bool all_barred = have.paranoid > 2 && !have.administrator &&
			  try_event(NULL, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK) == EACCES;

	if (errno_value == EACCES && site.tid != -1 && counts_both_threads(event))
		return error_prefix(
			paranoid_error("counting both threads of a core", have.paranoid, 0), "%s",
			event->name);
	if (!have.privileged || all_barred) {
		if (site.tid == -1 && have.paranoid > 0)
			return paranoid_error("measuring whole CPUs", have.paranoid, 0);
		if (wants_kernel && have.paranoid > 1)
			return error_prefix(
				paranoid_error("measuring the kernel", have.paranoid, 1), "%s",
				event->name);
		if (all_barred)
			return paranoid_error("measuring anything", have.paranoid, 2);
		if (attr->type == PERF_TYPE_TRACEPOINT && errno_value == EPERM &&
		    have.paranoid > -1)
			return error_prefix(
				paranoid_error("reading tracepoint data", have.paranoid, -1), "%s",
				event->name);
		if (site.tid > 0 && errno_value == EACCES)
			return error_hint(
				error_new("measuring task %d is not allowed: it is another "
					  "user's, or has raised its privileges",
					  site.tid),
				"run as that user, or with CAP_PERFMON");
	}
	return error_hint(error_from_errno(errno_value, "cannot open the event %s", event->name),
			  "a security policy forbids perf_event_open here (seccomp, SELinux or "
			  "lockdown); in a container, add CAP_PERFMON");
}

static struct tacho_error *unsupported_error(const struct event *event, struct open_site site,
					     int errno_value)
{
	const struct event_attr *attr = &event->attr;
	bool generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
		       attr->type == PERF_TYPE_RAW;
	const char *hint = "'tacho list' shows the events that this machine has";
	int rate_limit;

	if (attr->freq &&
	    file_read_int(AT_FDCWD, "/proc/sys/kernel/perf_event_max_sample_rate", &rate_limit) &&
	    attr->sample_freq > (uint64_t)rate_limit)
		return error_hint(error_new("%s: %" PRIu64
					    " samples a second is above the limit of %d",
					    event->name, attr->sample_freq, rate_limit),
				  "lower it, or raise kernel.perf_event_max_sample_rate");
	if (generic && !event->pmu)
		hint = "there are no hardware counters here, as in most virtual machines; "
		       "software events such as cpu-clock work";
	else if (event->pmu && event->pmu->kind == PMU_UNCORE && attr->sample_period)
		hint = "its PMU can count but not sample: use 'tacho stat -a'";
	else if (event->pmu && event->pmu->kind == PMU_UNCORE && site.tid != -1)
		hint = "its PMU counts for the whole machine: add -a";
	else if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		hint = "branch stacks need a hardware event, on a CPU that records branches";
	else if (attr->precise_ip && !event->precise_max)
		hint = "try it with fewer :p, or with :P for the best that the CPU has";
	else if (attr->type == PERF_TYPE_BREAKPOINT)
		hint = "the address must be aligned to a length of 1, 2, 4 or 8, and x86 cannot "
		       "watch "
		       "reads alone";
	else if (site.group_fd >= 0 && errno_value == EINVAL)
		hint = "its group may need more counters than there are: split the group, or add "
		       ":W";
	return error_hint(error_new("the event %s is not supported on this machine", event->name),
			  "%s", hint);
}

struct tacho_error *event_open_error(const struct event *event, struct open_site site,
				     int errno_value)
{
	const char *hint = NULL;

	if (errno_value == EACCES || errno_value == EPERM)
		return permission_error(event, site, errno_value);
	if (open_errno_is_unsupported(errno_value))
		return unsupported_error(event, site, errno_value);
	if (errno_value == ESRCH)
		return error_new("task %d has ended", site.tid);
	if (errno_value == EMFILE)
		hint = "raise the limit on descriptors with 'ulimit -n', or measure fewer events";
	else if (errno_value == EBUSY)
		hint = "another program holds the PMU for itself";
	else if (errno_value == ENOSPC)
		hint = "every breakpoint register is in use; most CPUs have four";
	else if (errno_value == ENOSYS)
		hint = "this kernel or sandbox has no perf events (CONFIG_PERF_EVENTS)";
	else if (errno_value == E2BIG)
		hint = "the group is too large, or this kernel is too old for one of the event's "
		       "terms";
	else if (errno_value == EOVERFLOW)
		hint = "ask for shorter stacks, or raise kernel.perf_event_max_stack";
	struct tacho_error *error =
		error_from_errno(errno_value, "cannot open the event %s", event->name);
	return hint ? error_hint(error, "%s", hint) : error;
}

struct tacho_error *reserve_descriptors(size_t count)
{
	enum { SPARE = 8 }; /* for files that are opened in passing */
	struct rlimit limit;
	rlim_t needed = count + SPARE;

	if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
		return NULL;
	for (rlim_t fd = 0; fd < MIN(needed, limit.rlim_cur); fd++)
		needed += fcntl((int)fd, F_GETFD) >= 0;
	if (needed <= limit.rlim_cur)
		return NULL;
	struct rlimit raised = {MAX(needed, limit.rlim_max), MAX(needed, limit.rlim_max)};
	if (setrlimit(RLIMIT_NOFILE, &raised) == 0)
		return NULL;
	return error_hint(
		error_new("this takes %ju open descriptors, and the limit is %ju",
			  (uintmax_t)needed, (uintmax_t)limit.rlim_max),
		"raise it with 'ulimit -n %ju' as root, or measure fewer events, threads or "
		"CPUs",
		(uintmax_t)needed);
}
