#include "record/wall/cpu_quota.h"

#include "base/file.h"
#include "base/text.h"

#include <limits.h>
#include <stdio.h>

#define CGROUP_ROOT "/sys/fs/cgroup"

/* The number after `key` in a cgroup's file; 0 if there is none, or it is "max" or -1. */
static uint64_t read_number(const char *folder, const char *file, const char *key)
{
	char path[PATH_MAX], text[1024];

	snprintf(path, sizeof(path), "%s/%s", folder, file);
	const char *found =
		file_read_value(AT_FDCWD, path, text, sizeof(text)) ? strstr(text, key) : NULL;
	long long number = found ? strtoll(found + strlen(key), NULL, 10) : 0;

	return number > 0 ? (uint64_t)number : 0;
}

/* Each of these has one file or key in version 1, and another in version 2. */
uint64_t cpu_quota_read(struct cpu_quota *quota)
{
	uint64_t before = quota->throttled;

	quota->throttled = read_number(quota->folder, "cpu.stat", "throttled_time ") +
			   read_number(quota->folder, "cpu.stat", "throttled_usec ") * NS_PER_US;
	return MAX(quota->throttled, before) - before;
}

static struct tacho_error *add_cgroup(struct cpu_quotas *quotas, const char *root, const char *name)
{
	char folder[PATH_MAX];

	snprintf(folder, sizeof(folder), "%s%s", root, name);
	VEC_FOREACH(known, &quotas->list)
		if (text_equal(known->folder, folder))
			return NULL;
	struct cpu_quota quota = {
		.allowed = NS_PER_US * (read_number(folder, "cpu.cfs_quota_us", "") +
					read_number(folder, "cpu.max", "")),
		.period = NS_PER_US * (read_number(folder, "cpu.cfs_period_us", "") +
				       read_number(folder, "cpu.max", " "))};

	if (!quota.allowed)
		return NULL;
	TRY_ALLOC(quota.folder = arena_string(&quotas->arena, folder));
	quota.name = *name ? quota.folder + strlen(root) : "/";
	cpu_quota_read(&quota);
	return VEC_PUSH(&quotas->list, quota);
}

struct tacho_error *cpu_quotas_add(struct cpu_quotas *quotas, pid_t pid)
{
	char path[64], text[8192], *lines = text;

	snprintf(path, sizeof(path), "/proc/%d/cgroup", pid);
	if (!file_read_value(AT_FDCWD, path, text, sizeof(text)))
		return NULL;
	for (char *line; (line = text_next_line(&lines));) {
		const char *controllers = strchrnul(line, ':');
		bool is_unified = text_starts_with(controllers, "::");
		char *name = strchr(line, '/');

		if (!name ||
		    !(is_unified || text_starts_with(controllers, ":cpu:") ||
		      text_starts_with(controllers, ":cpu,") || strstr(controllers, ",cpu:")))
			continue;
		for (char *end = name + strlen(name) - !name[1]; end; end = strrchr(name, '/')) {
			*end = '\0';
			TRY(add_cgroup(quotas, is_unified ? CGROUP_ROOT : CGROUP_ROOT "/cpu",
				       name));
		}
	}
	return NULL;
}

void cpu_quotas_free(struct cpu_quotas *quotas)
{
	VEC_FREE(&quotas->list);
	arena_free(&quotas->arena);
}
