/* Opens a sampler's events on its threads and CPUs, and leads them into rings. */
#include "base/text.h"
#include "sample/sampler_state.h"

#include <errno.h>
#include <sys/ioctl.h>

/* Each pass lists the threads that were started during the one before. */
enum { ATTACH_PASS_LIMIT = 16 };

enum ring_kind channel_ring_kind(const struct sampler *sampler, const struct channel *channel)
{
	if (channel->role == CHANNEL_SIDE_BAND && sampler->pages.side_band)
		return RING_SIDE_BAND;
	return channel->event->attr.write_backward ? RING_OVERWRITTEN : RING_SAMPLES;
}

static struct tacho_error *mapping_error(struct sampler *sampler, int failure)
{
	sampler->lacks_locked_memory = failure == EPERM || failure == ENOMEM;
	return error_from_errno(failure, "cannot map a ring buffer");
}

static struct tacho_error *find_outlet(struct sampler *sampler, enum ring_kind kind,
				       struct open_site site, struct outlet **outlet)
{
	uint64_t key = (uint64_t)kind << 32 | (uint32_t)(site.cpu < 0 ? site.tid : site.cpu);
	const uint32_t *found = map_find(&sampler->outlet_by_site, key);
	uint32_t index = found ? *found : (uint32_t)sampler->outlets.count;

	if (!found) {
		TRY(VEC_PUSH(&sampler->outlets,
			     (struct outlet){.kind = kind,
					     .cpu = site.cpu,
					     .tid = site.cpu < 0 ? site.tid : -1}));
		TRY(map_put(&sampler->outlet_by_site, key, index));
	}
	*outlet = &sampler->outlets.items[index];
	return NULL;
}

static struct tacho_error *lead_into_ring(struct sampler *sampler, struct channel *channel,
					  struct open_site site, int fd)
{
	enum ring_kind kind = channel_ring_kind(sampler, channel);
	const struct ring_sizes *pages = &sampler->pages;
	struct outlet *outlet;
	uint64_t id;
	int failure = 0;

	TRY(find_outlet(sampler, kind, site, &outlet));
	if (!outlet->ring.page)
		failure = ring_map(&outlet->ring, fd,
				   kind == RING_SIDE_BAND ? pages->side_band : pages->samples,
				   kind == RING_OVERWRITTEN);
	else if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, outlet->fds.items[0]) < 0)
		return error_from_errno(errno, "cannot lead the event %s into a ring buffer",
					channel->event->name);
	if (!failure && channel->plan.has_aux_area && !outlet->ring.aux)
		failure = ring_map_aux(&outlet->ring, fd, pages->aux);
	if (failure)
		return mapping_error(sampler, failure);
	if (!outlet->fds.count || !sampler_has_spares(sampler))
		TRY(VEC_PUSH(&outlet->fds, fd));
	if (ioctl(fd, PERF_EVENT_IOC_ID, &id) < 0)
		return error_from_errno(errno, "cannot identify the event %s",
					channel->event->name);
	return VEC_PUSH(&channel->ids, id);
}

static bool may_use_clock(const struct sampler *sampler, const struct event *event, int failure)
{
	const struct event_attr *attr = &event->attr;
	bool has_no_counter = !event->pmu || failure == ENOENT || failure == ENXIO;

	return attr->type == PERF_TYPE_HARDWARE &&
	       (uint32_t)attr->config == PERF_COUNT_HW_CPU_CYCLES && !attr->branch_sample_type &&
	       open_errno_is_unsupported(failure) &&
	       (has_no_counter || sampler->setup.default_events);
}

static struct tacho_error *use_clock(struct sampler *sampler, struct event *event)
{
	struct event_attr *attr = &event->attr;

	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = PERF_COUNT_SW_CPU_CLOCK;
	attr->precise_ip = 0;
	event->precise_max = false;
	event->pmu = NULL;
	event->symbol = "cpu-clock";
	if (!event->named)
		TRY_ALLOC(event->name = event->typed =
				  event_attr_name(&sampler->setup.events->arena, attr));
	if (!sampler->noted_clock)
		note(sampler->setup.notes,
		     "there are no hardware counters to sample here: using cpu-clock, not cycles");
	sampler->noted_clock = true;
	return NULL;
}

/* This event and the later members of its group go on alone. */
static void leave_group(struct sampler *sampler, struct event *member)
{
	struct event_list *list = sampler->setup.events;
	size_t leader = member->leader;

	for (size_t i = (size_t)(member - list->events.items);
	     i < list->events.count && list->events.items[i].leader == leader; i++) {
		list->events.items[i].leader = i;
		list->events.items[i].attr.disabled = 1;
		list->events.items[i].attr.enable_on_exec =
			list->events.items[leader].attr.enable_on_exec;
	}
}

/* Sets *fd as event_open does. The event changes only if that makes it open. */
static struct tacho_error *open_for_any_kernel(struct sampler *sampler, struct event *event,
					       struct open_site site, int *fd)
{
	struct event_attr wanted = event->attr;

	TRY(event_open(&sampler->opener, event, site, fd));
	while (*fd == -EINVAL && attr_ask_older_kernel(&event->attr))
		TRY(event_open(&sampler->opener, event, site, fd));
	if (*fd < 0)
		event->attr = wanted;
	return NULL;
}

static struct tacho_error *open_first(struct sampler *sampler, struct event *event,
				      struct open_site site, int *fd)
{
	TRY(open_for_any_kernel(sampler, event, site, fd));
	if (*fd >= 0)
		return NULL;
	if (may_use_clock(sampler, event, -*fd)) {
		TRY(use_clock(sampler, event));
	} else if (*fd == -EINVAL && event->weak_group && site.group_fd >= 0) {
		leave_group(sampler, event);
		site.group_fd = -1;
	} else {
		return NULL;
	}
	return open_for_any_kernel(sampler, event, site, fd);
}

static bool runs_on(const struct sampler *sampler, const struct channel *channel, int cpu)
{
	struct cpu_list own = channel->event->cpus;

	/* A task can map a file on one CPU and run it on another. */
	if (cpu < 0 || channel->role == CHANNEL_SIDE_BAND)
		return true;
	/* A wait that begins on a chosen CPU may end on any. */
	if (channel->role == CHANNEL_SWITCHES && sampler->setup.options->off_cpu)
		return true;
	return cpu_list_has(sampler->setup.target->cpus, cpu) &&
	       (!own.count || cpu_list_has(own, cpu));
}

/*
 * A task may end at any moment, and some of a user's tasks may be closed to that user. If all are,
 * the last one says why.
 */
static bool is_passed_over(const struct sampler *sampler, const struct channel *channel, pid_t tid,
			   int failure)
{
	const struct target *target = sampler->setup.target;

	return failure == ESRCH || (failure == EACCES && target->by_user &&
				    (channel->fds.count ||
				     tid != target->threads.items[target->threads.count - 1].tid));
}

/* As AMD's IBS before Linux 6.2, which precise cycles use too. */
static bool samples_only_cpus(const struct event *event, struct open_site site, int failure)
{
	bool is_ibs = event->pmu && text_starts_with(event->pmu->name, "ibs_");
	struct event_attr attr = event->attr;

	if (site.tid == -1 || site.group_fd >= 0 || !open_errno_is_unsupported(failure) ||
	    (!is_ibs && !attr.precise_ip))
		return false;
	site.tid = -1;
	site.cpu = MAX(site.cpu, 0);
	attr.inherit = attr.enable_on_exec = 0;
	AUTO_CLOSE int fd = open_attr(event, &attr, site);

	return fd >= 0 || (is_ibs && fd == -EACCES);
}

static struct tacho_error *explain_refusal(const struct event *event, struct open_site site,
					   int failure)
{
	if (!samples_only_cpus(event, site, failure))
		return event_open_error(event, site, failure);
	return error_hint(
		error_new("this kernel samples %s only on whole CPUs", event->name),
		"add -a, as root, and pick the process with 'report --pid'; IBS follows a "
		"single process from Linux 6.2 on");
}

static struct tacho_error *open_channel(struct sampler *sampler, struct channel *channel, pid_t tid,
					int cpu)
{
	struct event *event = channel->event;
	struct channel *leader = channel->role == CHANNEL_SAMPLES
					 ? &sampler->channels.items[event->leader]
					 : channel;
	struct open_site site = {.tid = tid,
				 .cpu = cpu,
				 .group_fd = leader == channel ? -1 : leader->site_fd,
				 .cgroup_fd = channel->cgroup_fd};
	int fd;

	channel->site_fd = -1;
	if (!runs_on(sampler, channel, cpu) || (leader != channel && site.group_fd < 0))
		return NULL;
	TRY(VEC_RESERVE(&channel->fds, 1));
	if (channel->fds.count)
		TRY(event_open(&sampler->opener, event, site, &fd));
	else
		TRY(open_first(sampler, event, site, &fd));
	if (fd < 0)
		return is_passed_over(sampler, channel, tid, -fd)
			       ? NULL
			       : explain_refusal(event, site, -fd);
	channel->fds.items[channel->fds.count++] = channel->site_fd = fd;
	python_sampler_attach(sampler->python, channel, fd);
	return lead_into_ring(sampler, channel, site, fd);
}

static struct tacho_error *open_spare(struct sampler *sampler, struct channel *channel, int cpu)
{
	struct open_site site = {.tid = -1, .cpu = cpu, .group_fd = -1, .cgroup_fd = -1};
	uint64_t frequency = sampler->setup.options->thinned_frequency;
	struct event event = *channel->event;
	int fd;

	event.attr.inherit = event.attr.enable_on_exec = 0;
	event.attr.disabled = 1;
	event.attr.exclude_idle |= event_is_clock(&event.attr);
	if (frequency && event.attr.freq && !event.sampling.frequency)
		event.attr.sample_freq = frequency;
	TRY(VEC_RESERVE(&channel->spare_fds, 1));
	TRY(open_for_any_kernel(sampler, &event, site, &fd));
	if (fd < 0)
		return event_open_error(&event, site, -fd);
	channel->spare_fds.items[channel->spare_fds.count++] = fd;
	TRY(lead_into_ring(sampler, channel, site, fd));
	return map_put(&sampler->widening.spare_ids, channel->ids.items[channel->ids.count - 1], 0);
}

/*
 * A ring keeps its first event open, so a spare must come first in each. The spares of events that
 * may change as they are opened come last.
 */
static struct tacho_error *attach_spares(struct sampler *sampler, struct cpu_list cpus, bool first)
{
	for (size_t i = 0; sampler_has_spares(sampler) && i < cpus.count; i++)
		VEC_FOREACH(channel, &sampler->channels)
			if (channel->role != CHANNEL_SWITCHES &&
			    channel->plan.purpose != PURPOSE_ALL_WAKES &&
			    first == (channel->role == CHANNEL_SIDE_BAND ||
				      purpose_is_bare(channel->plan.purpose)) &&
			    runs_on(sampler, channel, cpus.items[i]))
				TRY(open_spare(sampler, channel, cpus.items[i]));
	return NULL;
}

/* A tid of -1 opens the events that are for whole CPUs. */
static struct tacho_error *attach_task(struct sampler *sampler, struct cpu_list cpus, pid_t tid)
{
	bool is_all_on_cpus = sampler->setup.target->kind == TARGET_CPUS;

	for (size_t i = 0; i < cpus.count; i++)
		VEC_FOREACH(channel, &sampler->channels)
			if (!purpose_is_bare(channel->plan.purpose) &&
			    (is_all_on_cpus ||
			     (tid == -1) == (channel->plan.purpose == PURPOSE_ALL_WAKES)))
				TRY(open_channel(sampler, channel, tid, cpus.items[i]));
	return NULL;
}

static struct tacho_error *note_inheritor(void *inheritors, const struct perf_event_header *header)
{
	struct task_record task;

	if (header->type != PERF_RECORD_FORK ||
	    !record_decode_task(&(struct record){.header = header}, &task))
		return NULL;
	return map_put(inheritors, (uint64_t)task.tid, 0);
}

/* A thread that an attached thread has started has its events already, and a record says so. */
static struct tacho_error *find_inheritors(struct sampler *sampler, struct map *inheritors)
{
	struct ring_visitor visitor = {
		.visit = note_inheritor, .context = inheritors, .scratch = sampler->scratch};

	VEC_FOREACH(outlet, &sampler->outlets)
		if (outlet->kind != RING_OVERWRITTEN && sampler->side_band.attr.inherit)
			TRY(ring_peek(&outlet->ring, &visitor));
	return NULL;
}

static struct tacho_error *list_new_threads(struct sampler *sampler)
{
	if (sampler->setup.options->with_children)
		TRY(process_add_descendants(&sampler->setup.target->pids));
	return target_add_new_threads(sampler->setup.target);
}

static struct tacho_error *attach_threads(struct sampler *sampler, struct cpu_list cpus)
{
	AUTO(map_free) struct map inheritors = {0};
	struct target *target = sampler->setup.target;
	size_t next = 0;

	for (int pass = 0; pass < ATTACH_PASS_LIMIT && next < target->threads.count; pass++) {
		bool attached_any = false;

		TRY(reserve_descriptors((target->threads.count - next) * cpus.count *
					sampler->channels.count));
		TRY(find_inheritors(sampler, &inheritors));
		for (; next < target->threads.count; next++) {
			pid_t tid = target->threads.items[next].tid;

			if (map_find(&inheritors, (uint64_t)tid))
				continue;
			TRY(attach_task(sampler, cpus, tid));
			attached_any = true;
		}
		if (attached_any)
			TRY(list_new_threads(sampler));
	}
	return NULL;
}

struct tacho_error *sampler_attach(struct sampler *sampler)
{
	static const int any_cpu = -1;
	const struct target *target = sampler->setup.target;
	struct cpu_list cpus = {.items = &any_cpu, .count = 1};

	if (!sampler->setup.options->per_thread)
		TRY(machine_online_cpus(sampler->setup.machine, &cpus));
	TRY(reserve_descriptors((1 + sampler_has_spares(sampler)) * cpus.count *
				sampler->channels.count));
	TRY(attach_spares(sampler, cpus, true));
	if (target->kind != TARGET_CPUS) {
		TRY(attach_threads(sampler, cpus));
		if (!sampler->channels.items[sampler->channels.count - 1].fds.count)
			return error_new("%s has ended",
					 target->description ? target->description : "the command");
	}
	TRY(attach_task(sampler, cpus, -1));
	TRY(attach_spares(sampler, cpus, false));
	VEC_FOREACH(channel, &sampler->channels)
		if (channel->role == CHANNEL_SAMPLES && channel->fds.count)
			return NULL;
	return error_hint(error_new("%s cannot be sampled on the chosen CPUs",
				    sampler->channels.items[0].event->name),
			  "its PMU covers other CPUs; see -C");
}

void sampler_detach(struct sampler *sampler)
{
	VEC_FOREACH(outlet, &sampler->outlets) {
		ring_unmap(&outlet->ring);
		VEC_FREE(&outlet->fds);
	}
	VEC_FREE(&sampler->outlets);
	map_free(&sampler->outlet_by_site);
	widening_free(&sampler->widening);
	VEC_FOREACH(channel, &sampler->channels) {
		VEC_FOREACH(fd, &channel->fds)
			close(*fd);
		VEC_FOREACH(fd, &channel->spare_fds)
			close(*fd);
		VEC_FREE(&channel->fds);
		VEC_FREE(&channel->spare_fds);
		VEC_FREE(&channel->ids);
	}
}
