#include "count/counters.h"

#include "base/clock.h"
#include "count/cgroup.h"
#include "count/cpu_time.h"
#include "count/open.h"
#include "event/switching.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>

/* A group as it was opened on one site. */
struct open_group {
	size_t site;
	size_t first, count; /* in counters.opened, the leader first */
	bool read_as_one;
};

struct opened {
	int fd;
	size_t event;
};

struct counters {
	struct machine *machine;
	struct event_list *list;
	struct target *target;
	struct counter_options options;
	struct event_opener opener;

	struct readings readings;
	VEC(struct open_group) groups;
	VEC(struct opened) opened;
	u64_vec buffer;
	struct tacho_error *refusal; /* of the first event that a metric has to do without */

	bool awaits_exec, enabled, wants_cpu_time;
	struct run_times started, spent; /* at the last enabling, and before that */
};

static void close_events(struct counters *counters)
{
	while (counters->opened.count)
		close(counters->opened.items[--counters->opened.count].fd);
	counters->groups.count = 0;
}

void counters_close(struct counters *counters)
{
	if (!counters)
		return;
	close_events(counters);
	readings_free(&counters->readings);
	VEC_FREE(&counters->groups);
	VEC_FREE(&counters->opened);
	VEC_FREE(&counters->buffer);
	tacho_error_free(counters->refusal);
	free(counters);
}

/* An uncore event asked for on none of its own CPUs goes through one that was asked for. */
static bool counts_on_cpu(const struct target *target, const struct event *event, int cpu)
{
	bool uncore = event_is_on(event, PMU_UNCORE);

	if (target->kind != TARGET_CPUS)
		return uncore && cpu_list_has(event->cpus, cpu);
	if (!cpu_list_has(target->cpus, cpu))
		return false;
	if (!event->cpus.count || cpu_list_has(event->cpus, cpu))
		return true;
	for (size_t i = 0; uncore && i < event->cpus.count; i++)
		if (cpu_list_has(target->cpus, event->cpus.items[i]))
			return false;
	return uncore && cpu == target->cpus.items[0];
}

static bool counts_at(const struct counters *counters, const struct event *event,
		      const struct count_site *site)
{
	if (event->tool || (event->pass && event->pass != counters->options.pass))
		return false;
	return site->cpu < 0 ? !event_is_on(event, PMU_UNCORE)
			     : counts_on_cpu(counters->target, event, site->cpu);
}

static struct tacho_error *list_sites(struct counters *counters)
{
	struct readings *readings = &counters->readings;
	const struct target *target = counters->target;
	struct cpu_list online;

	readings->sites.count = readings->cells.count = 0;
	TRY(machine_online_cpus(counters->machine, &online));
	for (size_t i = 0; i < online.count; i++) {
		struct count_site site = {.cpu = online.items[i], .tid = -1};
		bool used = target->kind == TARGET_CPUS && cpu_list_has(target->cpus, site.cpu);

		for (size_t e = 0; !used && e < counters->list->events.count; e++)
			used = counts_on_cpu(target, &counters->list->events.items[e], site.cpu);
		if (used)
			TRY(VEC_PUSH(&readings->sites, site));
	}
	for (size_t i = 0; target->kind != TARGET_CPUS && i < target->threads.count; i++) {
		struct count_site site = {.cpu = -1, .tid = target->threads.items[i].tid};

		memcpy(site.comm, target->threads.items[i].comm, sizeof(site.comm));
		TRY(VEC_PUSH(&readings->sites, site));
	}
	return VEC_EXTEND_TO(&readings->cells,
			     counters->list->events.count * readings->sites.count);
}

static struct tacho_error *reserve(const struct counters *counters)
{
	size_t needed = 0;

	VEC_FOREACH(event, &counters->list->events)
		VEC_FOREACH(site, &counters->readings.sites)
			needed += counts_at(counters, event, site);
	return reserve_descriptors(needed);
}

static void prepare_attr(const struct counters *counters, const struct open_group *group,
			 struct event *event)
{
	bool on_thread = counters->readings.sites.items[group->site].cpu < 0, leads = !group->count;
	struct event_attr *attr = &event->attr;

	attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING |
			    (group->read_as_one && leads ? PERF_FORMAT_GROUP : 0);
	attr->disabled = leads;
	attr->enable_on_exec = leads && on_thread && counters->options.enable_on_exec;
	attr->inherit = on_thread && !counters->options.no_inherit;
	attr->pinned &= leads;
	attr->exclusive &= leads;
	/* Precision is for samples, and the kernel refuses it without them. */
	attr->precise_ip = 0;
}

/* A failure that costs one count, and not the run. */
static bool is_tolerable(const struct counters *counters, struct open_site site, int errno_value,
			 struct reading *cell)
{
	if (errno_value == ESRCH || (errno_value == ENODEV && site.cpu >= 0))
		return true;
	if (errno_value == EACCES && counters->target->by_user)
		return counters->opened.count || !counters->target->threads.count ||
		       site.tid !=
			       counters->target->threads.items[counters->target->threads.count - 1]
				       .tid;
	cell->state = READING_UNSUPPORTED;
	return open_errno_is_unsupported(errno_value);
}

static struct tacho_error *open_member(struct counters *counters, struct open_group *group,
				       size_t index, int cgroup_fd)
{
	const struct count_site *place = &counters->readings.sites.items[group->site];
	struct reading *cell = readings_at(&counters->readings, index, group->site);
	struct event *event = &counters->list->events.items[index];
	struct open_site site = {.tid = place->tid,
				 .cpu = place->cpu,
				 .group_fd = group->count ? counters->opened.items[group->first].fd
							  : -1,
				 .cgroup_fd = cgroup_fd};
	int fd;

	if (!counts_at(counters, event, place))
		return NULL;
	prepare_attr(counters, group, event);
	TRY(VEC_RESERVE(&counters->opened, 1));
	TRY(event_open(&counters->opener, event, site, &fd));
	if (fd >= 0) {
		cell->state = READING_OPEN;
		group->count++;
		return VEC_PUSH(&counters->opened, (struct opened){.fd = fd, .event = index});
	}
	if (event->for_metric && (fd == -EACCES || fd == -EPERM) && !counters->target->by_user) {
		cell->state = READING_UNSUPPORTED;
		if (!counters->refusal && !event->forbidden)
			counters->refusal = event_open_error(event, site, -fd);
		event->forbidden = true;
		return NULL;
	}
	if (!is_tolerable(counters, site, -fd, cell))
		return event_open_error(event, site, -fd);
	/* Where the user's own terms are the likely cause, "not supported" is too little. */
	if (cell->state == READING_UNSUPPORTED && !group->site &&
	    (counters->options.verbose || event->attr.type == PERF_TYPE_BREAKPOINT))
		note_error(counters->options.notes, event_open_error(event, site, -fd));
	return NULL;
}

static struct tacho_error *open_group(struct counters *counters, size_t leader)
{
	const struct event_list *list = counters->list;
	const char *cgroup = list->events.items[leader].cgroup;
	AUTO_VEC u32_vec members = {0};
	AUTO_CLOSE int cgroup_fd = -1;

	TRY(VEC_PUSH(&members, (uint32_t)leader));
	for (size_t i = 0; i < list->events.count; i++)
		if (i != leader && list->events.items[i].leader == leader)
			TRY(VEC_PUSH(&members, (uint32_t)i));
	/* Uncore counters cannot tell whose work they see. */
	if (cgroup && event_is_on(&list->events.items[leader], PMU_UNCORE))
		return error_hint(error_new("%s cannot be counted for a cgroup",
					    list->events.items[leader].name),
				  "give it an empty name in -G's list");
	if (cgroup)
		TRY(cgroup_open(cgroup, &cgroup_fd));
	TRY(VEC_EXTEND_TO(&counters->buffer, 3 + members.count));
	for (size_t site = 0; site < counters->readings.sites.count; site++) {
		/* A running task may fork while its group is half made; then it cannot be read as
		 * one. */
		struct open_group group = {.site = site,
					   .first = counters->opened.count,
					   .count = 0,
					   .read_as_one = members.count > 1 &&
							  counters->target->kind != TARGET_TASKS};

		VEC_FOREACH(member, &members)
			TRY(open_member(counters, &group, *member, cgroup_fd));
		if (group.count)
			TRY(VEC_PUSH(&counters->groups, group));
	}
	return NULL;
}

static struct tacho_error *open_events(struct counters *counters)
{
	close_events(counters);
	TRY(list_sites(counters));
	TRY(reserve(counters));
	for (size_t i = 0; i < counters->list->events.count; i++)
		if (counters->list->events.items[i].leader == i)
			TRY(open_group(counters, i));
	return NULL;
}

/* A thread that starts meanwhile may or may not have inherited the events, so start again. */
static struct tacho_error *attach(struct counters *counters)
{
	enum { ATTEMPTS = 8 };
	struct target *target = counters->target;

	for (int attempt = 1;; attempt++) {
		size_t listed = target->threads.count;

		TRY(open_events(counters));
		TRY(target_add_new_threads(target));
		if (target->threads.count == listed)
			return NULL;
		if (attempt == ATTEMPTS) {
			note(counters->options.notes,
			     "threads keep starting; %zu that started while tacho attached may be "
			     "left out",
			     target->threads.count - listed);
			return NULL;
		}
		target_drop_ended_threads(target);
	}
}

struct tacho_error *counters_open(struct machine *machine, struct event_list *list,
				  struct target *target, const struct counter_options *options,
				  struct counters **counters)
{
	AUTO(counters_close_p) struct counters *made = calloc(1, sizeof(*made));

	TRY_ALLOC(made);
	*made = (struct counters){.machine = machine,
				  .list = list,
				  .target = target,
				  .options = *options,
				  .opener = {.list = list, .notes = options->notes}};
	made->awaits_exec = options->enable_on_exec;
	VEC_FOREACH(event, &list->events)
		made->wants_cpu_time |=
			event->tool == TOOL_USER_TIME || event->tool == TOOL_SYSTEM_TIME;
	TRY(attach(made));
	if (made->refusal && !made->opened.count && !options->has_other_passes)
		return TAKE(made->refusal);
	note_error(options->notes, TAKE(made->refusal));
	*counters = TAKE(made);
	return NULL;
}

static struct run_times times_now(const struct counters *counters)
{
	struct run_times times = {.duration = clock_now()};

	if (counters->wants_cpu_time)
		target_cpu_time(counters->target, &times.user, &times.system);
	return times;
}

static struct run_times times_spent(const struct counters *counters)
{
	struct run_times spent = counters->spent, started = counters->started;
	struct run_times now = counters->enabled ? times_now(counters) : started;

	spent.duration += now.duration - started.duration;
	spent.user += now.user - MIN(started.user, now.user);
	spent.system += now.system - MIN(started.system, now.system);
	return spent;
}

static void control_groups(const struct counters *counters, unsigned long request)
{
	VEC_FOREACH(group, &counters->groups)
		if (!counters->awaits_exec || counters->readings.sites.items[group->site].cpu >= 0)
			ioctl(counters->opened.items[group->first].fd, request, 0);
}

void counters_enable(struct counters *counters)
{
	if (counters->enabled)
		return;
	counters->started = times_now(counters);
	control_groups(counters, PERF_EVENT_IOC_ENABLE);
	counters->enabled = true;
	counters->awaits_exec = false;
}

void counters_disable(struct counters *counters)
{
	if (!counters->enabled)
		return;
	control_groups(counters, PERF_EVENT_IOC_DISABLE);
	counters->spent = times_spent(counters);
	counters->enabled = false;
}

void counters_switch(struct counters *counters, bool on)
{
	bool follows_forks = !counters->awaits_exec && counters->target->kind != TARGET_CPUS;

	if (on)
		counters_enable(counters);
	else
		counters_disable(counters);
	for (int i = 0; follows_forks && i < SWITCH_REPEATS; i++) {
		wait_for_forks();
		control_groups(counters, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE);
	}
}

/* A group cannot be read while a child's copy of it is half made or half torn down. */
static ssize_t read_whole_group(int fd, void *words, size_t size)
{
	enum { ATTEMPTS = 20000, PAUSE_NS = 50000 };
	ssize_t got = read(fd, words, size);

	for (int attempt = 1; got < 0 && errno == ECHILD && attempt < ATTEMPTS; attempt++) {
		nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
		got = read(fd, words, size);
	}
	return got;
}

/* Reads `count` events through the first one's descriptor. */
static struct tacho_error *read_events(struct counters *counters, const struct open_group *group,
				       const struct opened *opened, size_t count)
{
	uint64_t *words = counters->buffer.items;
	ssize_t got = read_whole_group(opened->fd, words,
				       (3 + (group->read_as_one ? count : 0)) * sizeof(*words));

	if (got < 0)
		return error_from_errno(errno, "cannot read the count of %s",
					counters->list->events.items[opened->event].name);
	for (size_t i = 0; i < count; i++) {
		struct reading *cell =
			readings_at(&counters->readings, opened[i].event, group->site);

		/* Nothing comes from a pinned group that has lost its counters. */
		if (got)
			*cell = (struct reading){.state = READING_OPEN,
						 .value = words[group->read_as_one ? 3 + i : 0],
						 .running = words[2],
						 .enabled = words[1],
						 .alive = words[1]};
	}
	return NULL;
}

struct tacho_error *counters_read(struct counters *counters, const struct readings **readings)
{
	counters->readings.times = times_spent(counters);
	VEC_FOREACH(group, &counters->groups) {
		size_t step = group->read_as_one ? group->count : 1;

		for (size_t i = 0; i < group->count; i += step)
			TRY(read_events(counters, group, &counters->opened.items[group->first + i],
					step));
	}
	readings_confine_to_core_types(counters->list, &counters->machine->core_pmus,
				       &counters->readings);
	*readings = &counters->readings;
	return NULL;
}
