/* Setting a sampler up, and starting and stopping its events. */
#include "base/clock.h"
#include "base/text.h"
#include "count/cgroup.h"
#include "event/switching.h"
#include "sample/clock_pair.h"
#include "sample/describe.h"
#include "sample/memory_events.h"
#include "sample/sampler_state.h"
#include "sample/synthesize.h"
#include "sample/wall_events.h"

#include <errno.h>
#include <sys/ioctl.h>

static struct tacho_error *add_channel(struct sampler *sampler, enum channel_role role,
				       struct event *event, struct event_plan plan)
{
	TRY(VEC_PUSH(
		&sampler->channels,
		(struct channel){.role = role, .event = event, .plan = plan, .cgroup_fd = -1}));
	if (!event->cgroup)
		return NULL;
	return cgroup_open(event->cgroup,
			   &sampler->channels.items[sampler->channels.count - 1].cgroup_fd);
}

static struct tacho_error *add_channels(struct sampler *sampler)
{
	const struct sampler_setup *setup = &sampler->setup;
	struct event_list *list = setup->events;
	bool wants_switches =
		setup->options->switch_events || sampling_follows_waits(setup->options);

	TRY(memory_events_add_leaders(list, setup->options));
	if (setup->options->wall)
		TRY(wall_events_add(setup));
	if (setup->options->off_cpu)
		TRY(attrs_add_off_cpu_event(list));
	if (!list->events.count)
		return error_new("there is no event to sample");
	AUTO_FREE struct event_plan *plans = calloc(list->events.count, sizeof(*plans));
	TRY_ALLOC(plans);
	TRY(attrs_configure(setup, plans));
	for (size_t i = 0; i < list->events.count; i++) {
		TRY(add_channel(sampler, CHANNEL_SAMPLES, &list->events.items[i], plans[i]));
		/* A trace says little about which thread ran. */
		wants_switches |= plans[i].has_aux_area;
	}
	if (wants_switches) {
		sampler->switches = attrs_switch_event(setup);
		TRY(add_channel(sampler, CHANNEL_SWITCHES, &sampler->switches,
				(struct event_plan){0}));
	}
	sampler->side_band = attrs_side_band_event(setup);
	return add_channel(sampler, CHANNEL_SIDE_BAND, &sampler->side_band, (struct event_plan){0});
}

static struct tacho_error *add_recorded_event(struct recording_info *info, struct channel *channel)
{
	const struct event *event = channel->event;

	TRY(recording_info_add_event(info, &event->attr, event->name, &channel->recorded));
	channel->recorded->leader = event->leader;
	if (event->group_name)
		TRY_ALLOC(channel->recorded->group_name =
				  arena_string(&info->arena, event->group_name));
	return NULL;
}

/* Readers learn from an event's attribute which other records to expect. */
static void claim_records(struct event_attr *attr, const struct event_attr *silent)
{
	const struct event_attr kinds = {.mmap = 1,
					 .mmap2 = 1,
					 .mmap_data = 1,
					 .comm = 1,
					 .comm_exec = 1,
					 .task = 1,
					 .ksymbol = 1,
					 .build_id = 1,
					 .namespaces = 1,
					 .cgroup = 1,
					 .context_switch = 1};

	attr->flags |= silent->flags & kinds.flags;
}

void sampler_read_clocks(struct sampler *sampler)
{
	read_clock_pair(&sampler->side_band.attr, sampler->info);
}

static struct tacho_error *fill_info(struct sampler *sampler)
{
	struct recording_info *info = sampler->info;

	VEC_FOREACH(channel, &sampler->channels) {
		if (channel->role == CHANNEL_SAMPLES) {
			TRY(add_recorded_event(info, channel));
		} else {
			channel->recorded = sampler->channels.items[0].recorded;
			claim_records(&channel->recorded->attr, &channel->event->attr);
		}
		VEC_FOREACH(id, &channel->ids)
			TRY(recording_info_add_id(info, channel->recorded, *id));
	}
	if (sampler->side_band.attr.use_clockid)
		sampler_read_clocks(sampler);
	return describe_host(sampler->setup.machine, info);
}

/* A child inherits events only when it starts. */
static struct tacho_error *count_left_out_children(struct sampler *sampler)
{
	const struct sampler_setup *setup = &sampler->setup;
	AUTO_VEC int_vec family = {0};

	if (!setup->target->pids.count || setup->options->with_children ||
	    setup->options->no_inherit)
		return NULL;
	VEC_FOREACH(pid, &setup->target->pids)
		TRY(VEC_PUSH(&family, *pid));
	TRY(process_add_descendants(&family));
	VEC_FOREACH(pid, &family)
		sampler->left_out_children += !map_find(&setup->target->known_tids, (uint64_t)*pid);
	if (sampler->left_out_children)
		note(setup->notes, LEFT_OUT_NOTE, sampler->left_out_children);
	return NULL;
}

struct tacho_error *sampler_open(const struct sampler_setup *setup, struct recording_info *info,
				 struct sampler **sampler)
{
	AUTO(sampler_close_p) struct sampler *made = calloc(1, sizeof(*made));

	TRY_ALLOC(made);
	made->setup = *setup;
	made->info = info;
	made->opener = (struct event_opener){.list = setup->events, .notes = setup->notes};
	made->built = OUT_MEMORY;
	made->owners = (struct owners){.user = setup->selection.user, .own_pid = getpid()};
	TRY(add_channels(made));
	/* Before the rings take all the memory that may be locked. */
	if (setup->wants_clocks)
		sampler_read_clocks(made);
	TRY(count_left_out_children(made));
	TRY(python_sampler_create(made, setup->command, &made->python));
	TRY(sampler_attach_within_limits(made));
	TRY(attrs_state_precision(setup));
	made->totals.ring_pages = made->pages.samples;
	TRY(fill_info(made));
	*sampler = TAKE(made);
	return NULL;
}

void sampler_close(struct sampler *sampler)
{
	if (!sampler)
		return;
	readers_stop(sampler);
	python_sampler_destroy(sampler->python);
	sampler_detach(sampler);
	VEC_FOREACH(channel, &sampler->channels)
		close_fd(&channel->cgroup_fd);
	VEC_FREE(&sampler->channels);
	VEC_FREE(&sampler->polls);
	map_free(&sampler->descendants);
	owners_free(&sampler->owners);
	out_free(&sampler->built);
	free(sampler);
}

struct tacho_error *sampler_use_threads(struct sampler *sampler, struct sample_digester digester)
{
	sampler->readers.digester = digester;
	return readers_start(sampler);
}

static bool is_named(const struct channel *channel, const char *name)
{
	const struct event *event = channel->event;

	if (!name)
		return channel->role != CHANNEL_SIDE_BAND;
	return channel->role == CHANNEL_SAMPLES &&
	       (text_equal(event->name, name) || (event->typed && text_equal(event->typed, name)));
}

static struct tacho_error *switch_events(struct sampler *sampler, const char *name, bool on)
{
	bool found = false;

	/* Backwards, so that a group is whole when its leader starts. */
	for (size_t i = sampler->channels.count; i--;) {
		struct channel *channel = &sampler->channels.items[i];

		if (!is_named(channel, name))
			continue;
		found = true;
		channel->is_stopped = !on;
		VEC_FOREACH(fd, &channel->fds)
			if (ioctl(*fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0) < 0)
				return error_from_errno(errno, "cannot %s the event %s",
							on ? "start" : "stop",
							channel->event->name);
	}
	return found ? NULL : error_new("no event is named '%s'", name);
}

struct tacho_error *sampler_enable(struct sampler *sampler, const char *name, bool on)
{
	bool follows_forks = sampler->setup.target->kind != TARGET_CPUS;

	TRY(switch_events(sampler, name, on));
	for (int i = 0; follows_forks && i < SWITCH_REPEATS; i++) {
		wait_for_forks();
		TRY(switch_events(sampler, name, on));
	}
	return NULL;
}

struct tacho_error *sampler_stop(struct sampler *sampler)
{
	return switch_events(sampler, NULL, false);
}

enum event_purpose sampler_event_purpose(const struct sampler *sampler, size_t index)
{
	return sampler->channels.items[index].plan.purpose;
}

bool sampler_event_unwinds(const struct sampler *sampler, size_t index)
{
	return sampler->channels.items[index].plan.unwinds;
}

bool sampler_event_keeps_newest(const struct sampler *sampler, size_t index)
{
	return sampler->channels.items[index].plan.keeps_newest;
}

static bool samples_kernel(const struct sampler *sampler)
{
	VEC_FOREACH(channel, &sampler->channels)
		if (!channel->event->attr.exclude_kernel)
			return true;
	return false;
}

static struct tacho_error *synthesize_tasks(struct sampler *sampler,
					    struct synthesizer *synthesizer)
{
	const struct target *target = sampler->setup.target;
	const struct map *descendants = &sampler->descendants;

	if (sampler->setup.options->skips_tasks)
		return NULL;
	if (target->kind == TARGET_CPUS)
		return synthesize_all_processes(synthesizer);
	VEC_FOREACH(thread, &target->threads) {
		/* A command that is still held will replace all that it has mapped. */
		if (target->kind == TARGET_COMMAND && !sampler->has_synthesized)
			TRY(synthesize_name(synthesizer, thread->pid, thread->tid, thread->comm));
		else
			TRY(synthesize_process(synthesizer, thread->pid));
	}
	for (size_t i = 0; i < descendants->capacity; i++)
		if (descendants->slots[i].used)
			TRY(synthesize_process(synthesizer, (pid_t)descendants->slots[i].key));
	return NULL;
}

static struct synthesizer make_synthesizer(const struct sampler *sampler,
					   const struct record_sink *sink)
{
	return (struct synthesizer){
		.info = sampler->info,
		.sink = python_sampler_watch(sampler->python, sink),
		.notes = sampler->has_synthesized ? NULL : sampler->setup.notes,
		.build_ids = !sampler->setup.options->no_mmap_build_ids,
		.skips_mappings = sampler->setup.options->skips_mappings,
		.data_mappings = sampler->side_band.attr.mmap_data,
		.namespaces = sampler->side_band.attr.namespaces,
		.built = OUT_MEMORY,
	};
}

/* Those whose forks were among the lost records. */
static struct tacho_error *find_descendants(struct sampler *sampler)
{
	const struct map *descendants = &sampler->descendants;
	AUTO_VEC int_vec family = {0};

	VEC_FOREACH(thread, &sampler->setup.target->threads)
		TRY(VEC_PUSH(&family, thread->pid));
	for (size_t i = 0; i < descendants->capacity; i++)
		if (descendants->slots[i].used)
			TRY(VEC_PUSH(&family, (pid_t)descendants->slots[i].key));
	size_t known = family.count;

	TRY(process_add_descendants(&family));
	for (size_t i = known; i < family.count; i++)
		TRY(map_put(&sampler->descendants, (uint64_t)family.items[i], 0));
	return NULL;
}

struct tacho_error *sampler_resynchronise(struct sampler *sampler, uint64_t time,
					  const struct record_sink *sink)
{
	AUTO(synthesizer_free) struct synthesizer synthesizer = make_synthesizer(sampler, sink);

	synthesizer.time = time;
	if (sampler->side_band.attr.inherit)
		TRY(find_descendants(sampler));
	return synthesize_tasks(sampler, &synthesizer);
}

struct tacho_error *sampler_synthesize(struct sampler *sampler, const struct record_sink *sink)
{
	AUTO(synthesizer_free) struct synthesizer synthesizer = make_synthesizer(sampler, sink);
	struct left_out_record left_out = {
		.own = {.header = {.type = RECORD_HEADER_EVENT_TYPE, .size = sizeof(left_out)},
			.tag = TAG_LEFT_OUT},
		.children = sampler->left_out_children};

	if (left_out.children)
		TRY(sink->add(sink->context, &(struct record){.header = &left_out.own.header}));
	sampler_describe_aux(sampler);
	TRY(sink_take(sink, sampler->info, &sampler->built));
	TRY(python_sampler_describe(sampler->python, sink));
	if (samples_kernel(sampler))
		TRY(synthesize_kernel(&synthesizer));
	if (sampler->side_band.attr.cgroup && !sampler->setup.options->skips_cgroups)
		TRY(synthesize_cgroups(&synthesizer));
	TRY(synthesize_tasks(sampler, &synthesizer));
	sampler->has_synthesized = true;
	return NULL;
}

const struct sampler_totals *sampler_totals(const struct sampler *sampler)
{
	return &sampler->totals;
}
