#include "sample/wall_events.h"

#include "machine/permissions.h"
#include "machine/tracefs.h"

static const char *const names[] = {[PURPOSE_WAITS] = "context-switches",
				    [PURPOSE_WAKES] = "sched:sched_waking",
				    [PURPOSE_ALL_WAKES] = "wakeups-from-outside"};

/* By the name's address, since the user may have typed the same. */
enum event_purpose wall_event_purpose(const struct event *event)
{
	for (enum event_purpose purpose = PURPOSE_WAITS; purpose < ARRAY_SIZE(names); purpose++)
		if (event->typed == names[purpose])
			return purpose;
	return PURPOSE_ASKED_FOR;
}

static struct tacho_error *add_event(struct event_list *list, enum event_purpose purpose,
				     uint32_t type, uint64_t config)
{
	size_t index = list->events.count;
	const char *cgroup = index ? list->events.items[0].cgroup : NULL;

	return VEC_PUSH(&list->events,
			(struct event){.name = names[purpose],
				       .typed = names[purpose],
				       .origin = index,
				       .leader = index,
				       .attr = {.type = type, .config = config},
				       .cgroup = purpose == PURPOSE_WAITS ? cgroup : NULL,
				       .unit = "",
				       .scale = 1,
				       .named = true,
				       .sampling.period = 1});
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

struct tacho_error *wall_events_add(const struct sampler_setup *setup)
{
	struct permissions permissions = permissions_read();
	struct event_list *list = setup->events;
	uint64_t waking;

	TRY(check_options(setup));
	if (!permissions.privileged && permissions.paranoid > 1)
		return NULL;
	TRY(add_event(list, PURPOSE_WAITS, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES));
	if (!permissions.privileged && permissions.paranoid > -1)
		return NULL;
	struct tacho_error *missing = tracepoint_id(
		setup->machine, (struct tracepoint){.system = "sched", .name = "sched_waking"},
		&waking);

	if (missing) {
		if (error_is_no_memory(missing))
			return missing;
		note_error(setup->notes, error_prefix(missing, "wake-ups are not recorded"));
		return NULL;
	}
	TRY(add_event(list, PURPOSE_WAKES, PERF_TYPE_TRACEPOINT, waking));
	/* A task's own event sees only the wake-ups that are made while it runs. */
	return setup->target->kind == TARGET_CPUS
		       ? NULL
		       : add_event(list, PURPOSE_ALL_WAKES, PERF_TYPE_TRACEPOINT, waking);
}
