#include "sample/wall_events.h"

#include "base/text.h"
#include "machine/permissions.h"
#include "machine/tracefs.h"
#include "runtime/python/interpreter.h"

struct wall_event {
	char name[24];
	enum event_purpose purpose;
	const char *tracepoint; /* of the scheduler; NULL: the software event */
	const char *filter;
};

enum { ANY_SWITCH, BLOCKING_SWITCH, OWN_WAKES, ALL_WAKES, BARE_SWITCHES, BARE_WAKES };

/* A stack is most of a switch's cost, and a tracepoint's filter spares it where none begins a wait.
 */
static const struct wall_event wall_events[] = {
	[ANY_SWITCH] = {.name = "context-switches", .purpose = PURPOSE_WAITS},
	[BLOCKING_SWITCH] = {.name = "sched:sched_switch",
			     .purpose = PURPOSE_WAITS,
			     .tracepoint = "sched_switch",
			     .filter = "prev_state & 255"},
	[OWN_WAKES] = {.name = "sched:sched_waking",
		       .purpose = PURPOSE_WAKES,
		       .tracepoint = "sched_waking"},
	[ALL_WAKES] = {.name = "wakeups-from-outside",
		       .purpose = PURPOSE_ALL_WAKES,
		       .tracepoint = "sched_waking"},
	[BARE_SWITCHES] = {.name = "switches-without-stack",
			   .purpose = PURPOSE_BARE_SWITCHES,
			   .tracepoint = "sched_switch"},
	[BARE_WAKES] = {.name = "wakeups-without-stack",
			.purpose = PURPOSE_BARE_WAKES,
			.tracepoint = "sched_waking"},
};

/* By the name's address, since the user may have typed the same. */
enum event_purpose wall_event_purpose(const struct event *event)
{
	for (size_t i = 0; i < ARRAY_SIZE(wall_events); i++)
		if (event->typed == wall_events[i].name)
			return wall_events[i].purpose;
	return PURPOSE_ASKED_FOR;
}

bool is_wall_event_name(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(wall_events); i++)
		if (text_equal(name, wall_events[i].name))
			return true;
	return false;
}

static struct tacho_error *add_event(const struct sampler_setup *setup,
				     const struct wall_event *wanted)
{
	struct event_list *list = setup->events;
	size_t index = list->events.count;
	struct event event = {
		.name = wanted->name,
		.typed = wanted->name,
		.origin = index,
		.leader = index,
		.attr = {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CONTEXT_SWITCHES},
		.filter = wanted->filter,
		.unit = "",
		.scale = 1,
		.named = true,
		.sampling.period = 1};

	if (index && wanted->purpose == PURPOSE_WAITS)
		event.cgroup = list->events.items[0].cgroup;
	if (wanted->tracepoint) {
		event.attr.type = PERF_TYPE_TRACEPOINT;
		TRY(tracepoint_id(
			setup->machine,
			(struct tracepoint){.system = "sched", .name = wanted->tracepoint},
			&event.attr.config));
	}
	return VEC_PUSH(&list->events, event);
}

static struct tacho_error *check_options(const struct sampler_setup *setup)
{
	const struct sampling_options *options = setup->options;

	if (options->overwrite)
		return error_hint(
			error_new("--wall needs every switch, and --overwrite drops some"),
			"keep the newest with --switch-output and --switch-max-files");
	if (setup->target->cpus_chosen || options->per_thread)
		return error_new("--wall follows threads on every CPU, so it cannot take %s",
				 options->per_thread ? "--per-thread" : "-C");
	return NULL;
}

/* Python's frames come with the software event, and not with the cheaper tracepoint. */
static bool wants_python_frames(const struct sampler_setup *setup)
{
	bool is_python = setup->command && python_is_command(setup->command);

	VEC_FOREACH(pid, &setup->target->pids)
		is_python = is_python || python_is_mapped_by(*pid);
	return is_python && !setup->options->no_python_frames;
}

/* Whether events on whole CPUs, less what other processes do, would give the same samples. */
static bool may_be_widened(const struct sampler_setup *setup)
{
	const struct sampling_options *options = setup->options;

	VEC_FOREACH(event, &setup->events->events)
		if (event->cgroup || event->sample_read || event->sampling.inherit == TERM_OFF ||
		    event->leader != (size_t)(event - setup->events->events.items) ||
		    (event->attr.type != PERF_TYPE_SOFTWARE &&
		     event->attr.type != PERF_TYPE_HARDWARE))
			return false;
	return !options->all_stacks && !options->off_cpu && !options->no_inherit &&
	       !options->thread_counts && !setup->selection.has_user &&
	       (setup->target->kind != TARGET_TASKS || setup->target->pids.count);
}

struct tacho_error *wall_events_add(const struct sampler_setup *setup)
{
	bool may_widen = may_be_widened(setup);
	struct permissions permissions = permissions_read();

	TRY(check_options(setup));
	if (!permissions.privileged && permissions.paranoid > 1)
		return NULL;
	if (!permissions.privileged && permissions.paranoid > -1)
		return add_event(setup, &wall_events[ANY_SWITCH]);
	struct tacho_error *missing = add_event(setup, &wall_events[BLOCKING_SWITCH]);

	if (missing) {
		if (error_is_no_memory(missing))
			return missing;
		note_error(setup->notes, error_prefix(missing, "wake-ups are not recorded"));
		return add_event(setup, &wall_events[ANY_SWITCH]);
	}
	if (wants_python_frames(setup)) {
		may_widen = false;
		setup->events->events.count--;
		TRY(add_event(setup, &wall_events[ANY_SWITCH]));
	}
	TRY(add_event(setup, &wall_events[OWN_WAKES]));
	/* A task's own event sees only the wake-ups that are made while it runs. */
	if (setup->target->kind != TARGET_CPUS)
		TRY(add_event(setup, &wall_events[ALL_WAKES]));
	if (!may_widen)
		return NULL;
	TRY(add_event(setup, &wall_events[BARE_SWITCHES]));
	return add_event(setup, &wall_events[BARE_WAKES]);
}
