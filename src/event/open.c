#include "event/open.h"

#include "event/known.h"

#include <errno.h>
#include <sys/syscall.h>

static int call_kernel(struct event_attr attr, struct open_site site)
{
	bool in_cgroup = site.cgroup_fd >= 0;
	unsigned long flags = PERF_FLAG_FD_CLOEXEC | (in_cgroup ? PERF_FLAG_PID_CGROUP : 0);
	long fd = syscall(SYS_perf_event_open, &attr, in_cgroup ? site.cgroup_fd : site.tid,
			  site.cpu, site.group_fd, flags);

	return fd < 0 ? -errno : (int)fd;
}

/*
 * Arm's drivers take a generic event that names its PMU only from Linux 6.6 on. Before 5.13 they
 * refuse cycles but count a cache event on the wrong PMU, so cycles answer for all.
 */
static bool needs_own_codes(struct pmu *core)
{
	struct event_attr cycles = {.size = PERF_ATTR_SIZE_VER0,
				    .config = generic_config(core, PERF_COUNT_HW_CPU_CYCLES),
				    .disabled = 1,
				    .exclude_kernel = 1,
				    .exclude_hv = 1,
				    .exclude_guest = 1};
	uint64_t code;

	if (!core->knows_generic && generic_own_code(core, cycles.type, cycles.config, &code)) {
		AUTO_CLOSE int fd = call_kernel(cycles, OWN_THREAD);

		core->needs_own_codes = fd == -ENOENT || fd == -EINVAL;
	}
	core->knows_generic = true;
	return core->needs_own_codes;
}

/* The caller's attr keeps the generic event, which is what results and recordings go by. */
static int open_on_pmu(struct pmu *pmu, struct event_attr attr, struct open_site site)
{
	if (pmu && event_is_generic(&attr) && attr.config >> PERF_PMU_TYPE_SHIFT &&
	    needs_own_codes(pmu)) {
		if (!generic_own_code(pmu, attr.type, attr.config, &attr.config))
			return -ENOENT;
		attr.type = pmu->type;
	}
	return call_kernel(attr, site);
}

int open_attr(const struct event *event, struct event_attr *attr, struct open_site site)
{
	attr->size = MAX(attr->size, event_attr_size(attr));
	int fd = open_on_pmu(event->pmu, *attr, site);

	/* Apple's cores must exclude guests. AMD's IBS and most other PMUs cannot. */
	if (event->has_guest || (fd != -EOPNOTSUPP && (fd != -EINVAL || !attr->exclude_guest)))
		return fd;
	struct event_attr other = *attr;
	other.exclude_guest = !attr->exclude_guest;
	int second = open_on_pmu(event->pmu, other, site);
	if (second >= 0)
		*attr = other;
	return second == -EOPNOTSUPP ? fd : second;
}

int try_event(struct pmu *core, uint32_t type, uint64_t config)
{
	struct event_attr attr = {.type = type,
				  .config = generic_config(core, config),
				  .exclude_kernel = 1,
				  .exclude_hv = 1};
	AUTO_CLOSE int fd = open_attr(&(struct event){.pmu = core}, &attr, OWN_THREAD);

	return fd < 0 ? -fd : 0;
}
