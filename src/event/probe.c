#include "event/probe.h"

#include "event/open.h"

#include <errno.h>
#include <sys/ioctl.h>

enum { TRIAL_LIMIT = 2 * GROUP_LIMIT, FIXED_COUNTERS = 3 };

/* A group that is opened only to see what the kernel says. */
struct trial {
	bool to_run;
	int fds[TRIAL_LIMIT];
	size_t count;
	int failure; /* the last errno */
};

static void trial_close(struct trial *trial)
{
	while (trial->count)
		close(trial->fds[--trial->count]);
}

static bool trial_add(struct trial *trial, const struct event *event)
{
	bool on_cpu = event_is_on(event, PMU_UNCORE) && event->cpus.count;
	struct event_attr attr = event->attr;
	struct open_site site = {.tid = on_cpu ? -1 : 0,
				 .cpu = on_cpu ? event->cpus.items[0] : -1,
				 .group_fd = trial->count ? trial->fds[0] : -1,
				 .cgroup_fd = -1};

	attr.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr.precise_ip = attr.exclusive = 0;
	/* Arm's driver leaves a disabled leader out of its check. A pinned one waits for nobody. */
	attr.disabled = attr.pinned = trial->to_run && !trial->count;
	if (!event->pmu || event->pmu->kind == PMU_CORE) {
		attr.exclude_user = 0;
		attr.exclude_kernel = attr.exclude_hv = 1;
	}
	int fd = open_attr(event, &attr, site);
	if (fd >= 0)
		trial->fds[trial->count++] = fd;
	else
		trial->failure = -fd;
	return fd >= 0;
}

static bool trial_runs(const struct trial *trial)
{
	uint64_t words[2] = {0};

	return ioctl(trial->fds[0], PERF_EVENT_IOC_ENABLE, 0) == 0 &&
	       read(trial->fds[0], words, sizeof(words)) == sizeof(words) && words[1];
}

bool probe_is_supported(const struct event *event)
{
	AUTO(trial_close) struct trial trial = {0};

	return trial_add(&trial, event) || trial.failure == EACCES || trial.failure == EPERM ||
	       trial.failure == EMFILE;
}

/* Adds copies of one event until the driver objects, if it ever does. */
static struct pmu_habits study(const struct event *event)
{
	AUTO(trial_close) struct trial trial = {0};
	bool core = event->pmu->kind == PMU_CORE;
	struct event filler = core ? event_cycles_on(event->pmu) : *event;

	while (trial.count < TRIAL_LIMIT && trial_add(&trial, &filler))
		continue;
	return (struct pmu_habits){.pmu = event->pmu,
				   .validates = trial.count < TRIAL_LIMIT,
				   .capacity = core && trial.count ? trial.count + FIXED_COUNTERS
								   : GROUP_LIMIT};
}

static struct pmu_habits habits_of(struct prober *prober, const struct event *event)
{
	for (size_t i = 0; i < prober->known_count; i++)
		if (prober->known[i].pmu == event->pmu)
			return prober->known[i];

	struct pmu_habits habits = study(event);
	if (prober->known_count < PROBED_PMU_LIMIT)
		prober->known[prober->known_count++] = habits;
	return habits;
}

bool probe_is_cheap(struct prober *prober, const struct event *event)
{
	return habits_of(prober, event).validates;
}

bool probe_fits(struct prober *prober, const struct event *const *events, size_t count)
{
	const struct event *leader = NULL, *topdown = NULL;
	size_t ordinary = 0;

	if (!count || count > GROUP_LIMIT)
		return !count;
	for (size_t i = 0; i < count; i++) {
		if (event_needs_slots(events[i]))
			topdown = events[i];
		else if (!leader && event_is_slots(events[i]))
			leader = events[i];
		else
			ordinary++;
	}
	struct pmu_habits habits = habits_of(prober, events[0]);
	struct event slots = topdown ? event_slots_for(topdown) : (struct event){0};
	AUTO(trial_close) struct trial trial = {.to_run = !habits.validates};

	if (ordinary > habits.capacity ||
	    ((leader || topdown) && !trial_add(&trial, leader ? leader : &slots)))
		return false;
	for (size_t i = 0; i < count; i++) {
		if (events[i] == leader)
			leader = NULL;
		else if (!trial_add(&trial, events[i]))
			return false;
	}
	for (unsigned i = 0; i < prober->reserved && event_is_on(events[0], PMU_CORE); i++) {
		struct event cycles = event_cycles_on(events[0]->pmu);

		if (!trial_add(&trial, &cycles))
			return false;
	}
	return habits.validates || trial_runs(&trial);
}
