#include "count/cpu_time.h"

#include "base/file.h"
#include "base/text.h"

#include <stdio.h>
#include <sys/resource.h>

enum { USER, SYSTEM, MODES };

static void scan_numbers(const char *text, uint64_t *numbers, size_t count)
{
	for (char *end; count--; text = end)
		*numbers++ = strtoull(text, &end, 10);
}

/* `tid` is 0 for a whole process, whose waited-for children count too. */
static void add_task_ticks(pid_t pid, pid_t tid, uint64_t ticks[MODES])
{
	enum { UTIME = 10, STIME, CHILD_UTIME, CHILD_STIME, FIELDS }; /* after the state */
	uint64_t fields[FIELDS];
	char path[64], text[1024];

	if (tid)
		snprintf(path, sizeof(path), "/proc/%d/task/%d/stat", pid, tid);
	else
		snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	const char *name_end =
		file_read_value(AT_FDCWD, path, text, sizeof(text)) ? strrchr(text, ')') : NULL;
	if (!name_end || strlen(name_end) < strlen(") S"))
		return;
	scan_numbers(name_end + strlen(") S"), fields, FIELDS);
	ticks[USER] += fields[UTIME] + (tid ? 0 : fields[CHILD_UTIME]);
	ticks[SYSTEM] += fields[STIME] + (tid ? 0 : fields[CHILD_STIME]);
}

static void add_cpu_ticks(struct cpu_list cpus, uint64_t ticks[MODES])
{
	enum { CPU, USER_TICKS, NICE_TICKS, SYSTEM_TICKS, FIELDS };
	FILE *file = fopen("/proc/stat", "re");
	uint64_t fields[FIELDS];
	char line[256];

	while (file && fgets(line, sizeof(line), file) && text_starts_with(line, "cpu")) {
		scan_numbers(line + strlen("cpu"), fields, FIELDS);
		if (line[strlen("cpu")] == ' ' || !cpu_list_has(cpus, (int)fields[CPU]))
			continue;
		ticks[USER] += fields[USER_TICKS] + fields[NICE_TICKS];
		ticks[SYSTEM] += fields[SYSTEM_TICKS];
	}
	if (file)
		fclose(file);
}

void target_cpu_time(const struct target *target, uint64_t *user, uint64_t *system)
{
	uint64_t ticks[MODES] = {0}, tick = NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
	struct rusage reaped = {0};

	if (target->kind == TARGET_CPUS) {
		add_cpu_ticks(target->cpus, ticks);
	} else if (target->pids.count) {
		VEC_FOREACH(pid, &target->pids)
			add_task_ticks(*pid, 0, ticks);
	} else {
		VEC_FOREACH(thread, &target->threads)
			add_task_ticks(thread->pid,
				       target->kind == TARGET_COMMAND ? 0 : thread->tid, ticks);
	}
	/* Once a command has been waited for, its time is among this process's children's. */
	if (target->kind == TARGET_COMMAND)
		getrusage(RUSAGE_CHILDREN, &reaped);
	*user = ticks[USER] * tick + timeval_ns(reaped.ru_utime);
	*system = ticks[SYSTEM] * tick + timeval_ns(reaped.ru_stime);
}
