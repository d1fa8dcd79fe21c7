#include "doctor/checks.h"

#include "base/file.h"
#include "base/perf_abi.h"
#include "machine/permissions.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#define TRACEFS "/sys/kernel/tracing"

enum {
	DEFAULT_SAMPLE_RATE = 4000,
	DEFAULT_RING_KIB = 516,
	DEFAULT_STACK_DEPTH = 127,
	EVENTS_PER_CPU = 32, /* what a top-down level or `stat -ddd` opens */
};

static int kernel_setting(const char *name, int otherwise)
{
	char path[128];

	snprintf(path, sizeof(path), "/proc/sys/kernel/%s", name);
	file_read_int(AT_FDCWD, path, &otherwise);
	return otherwise;
}

static struct tacho_error *check_kernel(struct permissions have, struct diagnosis *diagnosis)
{
	int failure = try_event(NULL, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
	struct utsname system = {0};
	char reason[128];

	uname(&system);
	diagnosis->can_measure = !failure;
	if (!have.has_perf_events && failure)
		return add_finding(diagnosis, "kernel",
				   "boot a kernel built with CONFIG_PERF_EVENTS=y",
				   "Linux %s has no perf events", system.release);
	if (!failure || (have.paranoid > 2 && !have.administrator))
		return add_finding(diagnosis, "kernel", NULL, "Linux %s, with perf events",
				   system.release);
	return add_finding(
		diagnosis, "kernel",
		"allow it in the security policy; for a container: docker run --cap-add PERFMON",
		"Linux %s refuses perf_event_open here: %s", system.release,
		strerror_r(failure, reason, sizeof(reason)));
}

static struct tacho_error *check_paranoid(struct permissions have, struct diagnosis *diagnosis)
{
	static const struct {
		const char *allows, *fix;
	} levels[] = {
		{"you may measure everything", NULL},
		{"you may measure whole CPUs, but not record tracepoints' data",
		 "sudo sysctl kernel.perf_event_paranoid=-1"},
		{"you may measure your own programs and their time in the kernel, but not whole "
		 "CPUs (-a)",
		 "sudo sysctl kernel.perf_event_paranoid=0"},
		{"you may measure your own programs in user space, but not the kernel or whole "
		 "CPUs (-a)",
		 "sudo sysctl kernel.perf_event_paranoid=1  # 0 for whole CPUs too"},
		{"you may measure nothing without CAP_SYS_ADMIN",
		 "sudo sysctl kernel.perf_event_paranoid=2  # 1 for the "
		 "kernel too, 0 for whole CPUs"},
	};
	/* Only some distributions' kernels give a level above 2 a meaning. */
	int level = MAX(MIN(have.paranoid, diagnosis->can_measure ? 2 : 3), -1);
	bool exempt = level > 2 ? have.administrator : have.privileged;

	if (!have.has_perf_events)
		return NULL;
	return add_finding(diagnosis, "paranoid", exempt ? NULL : levels[level + 1].fix,
			   "kernel.perf_event_paranoid is %d: %s", have.paranoid,
			   exempt ? "you are privileged, so it does not limit you"
				  : levels[level + 1].allows);
}

/* A hidden address reads as zeros. So do the per-CPU variables, but those are not code. */
static bool shows_addresses(FILE *kallsyms)
{
	char line[1024];

	while (fgets(line, sizeof(line), kallsyms))
		if (strstr(line, " T ") || strstr(line, " t "))
			return line[strspn(line, "0")] != ' ';
	return false;
}

static struct tacho_error *check_kernel_symbols(struct permissions have,
						struct diagnosis *diagnosis)
{
	FILE *kallsyms = fopen("/proc/kallsyms", "re");

	if (!kallsyms && errno == ENOMEM)
		return error_no_memory();
	if (!kallsyms)
		return add_finding(
			diagnosis, "kernel symbols", "tacho report --vmlinux FILE",
			"/proc/kallsyms cannot be read, so kernel functions have no names");
	bool shown = shows_addresses(kallsyms);
	fclose(kallsyms);
	if (shown)
		return add_finding(diagnosis, "kernel symbols", NULL,
				   "/proc/kallsyms shows addresses");
	return add_finding(
		diagnosis, "kernel symbols",
		have.privileged ? "sudo sysctl kernel.kptr_restrict=1"
		: have.paranoid > 1
			? "sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1"
			: "sudo sysctl kernel.kptr_restrict=0",
		"/proc/kallsyms hides addresses from you (kernel.kptr_restrict is %d), so "
		"kernel functions have no names",
		kernel_setting("kptr_restrict", 0));
}

static struct tacho_error *check_tracefs(struct diagnosis *diagnosis)
{
	if (access(TRACEFS "/events/header_page", R_OK) == 0 ||
	    access("/sys/kernel/debug/tracing/events/header_page", R_OK) == 0)
		return add_finding(diagnosis, "tracefs", NULL, "you can read the tracepoints");
	if (access(TRACEFS, F_OK) != 0)
		return add_finding(diagnosis, "tracefs", "boot a kernel built with CONFIG_FTRACE=y",
				   "there is no " TRACEFS ", and so there are no tracepoints");
	if (access(TRACEFS "/events/header_page", R_OK) != 0 && errno == EACCES)
		return add_finding(diagnosis, "tracefs",
				   "sudo mount -o remount,mode=750,gid=$(id -g) " TRACEFS,
				   "you may not read " TRACEFS ", so tracepoints have no names");
	if (geteuid() == 0)
		return add_finding(
			diagnosis, "tracefs", "sudo mount -t tracefs nodev " TRACEFS,
			"not mounted; tacho will try to mount it for the first tracepoint");
	return add_finding(diagnosis, "tracefs",
			   "sudo mount -t tracefs -o mode=750,gid=$(id -g) nodev " TRACEFS,
			   "not mounted, so tracepoints have no names");
}

static struct tacho_error *check_descriptors(struct machine *machine, struct diagnosis *diagnosis)
{
	struct rlimit limit = {0};
	struct cpu_list cpus;
	char fix[128];

	TRY(machine_online_cpus(machine, &cpus));
	getrlimit(RLIMIT_NOFILE, &limit);
	size_t wanted = MAX(cpus.count * EVENTS_PER_CPU, 1024);
	snprintf(fix, sizeof(fix), "sudo prlimit --pid $$ --nofile=%zu", wanted);
	return add_finding(diagnosis, "open files", limit.rlim_max < wanted ? fix : NULL,
			   "the limit is %ju; each event takes one for each CPU or thread",
			   (uintmax_t)limit.rlim_max);
}

/* A setting that leaves a gap when it is below the kernel's or tacho's default. */
static struct tacho_error *check_setting(struct diagnosis *diagnosis, const char *topic,
					 const char *name, int wanted, const char *unit)
{
	int value = kernel_setting(name, -1);
	char fix[128];

	snprintf(fix, sizeof(fix), "sudo sysctl kernel.%s=%d", name, wanted);
	return value < 0 ? NULL
			 : add_finding(diagnosis, topic, value < wanted ? fix : NULL,
				       "kernel.%s is %d %s", name, value, unit);
}

struct tacho_error *check_access(struct machine *machine, struct diagnosis *diagnosis)
{
	struct permissions have = permissions_read();

	TRY(check_kernel(have, diagnosis));
	TRY(check_paranoid(have, diagnosis));
	TRY(check_kernel_symbols(have, diagnosis));
	TRY(check_tracefs(diagnosis));
	TRY(check_descriptors(machine, diagnosis));
	TRY(check_setting(diagnosis, "locked memory", "perf_event_mlock_kb", DEFAULT_RING_KIB,
			  "KiB for each CPU, beside 'ulimit -l'"));
	TRY(check_setting(diagnosis, "sample rate", "perf_event_max_sample_rate",
			  DEFAULT_SAMPLE_RATE, "samples a second"));
	return check_setting(diagnosis, "stack depth", "perf_event_max_stack", DEFAULT_STACK_DEPTH,
			     "frames");
}
