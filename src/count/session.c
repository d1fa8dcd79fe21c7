#include "count/session.h"

#define NEVER UINT64_MAX

void count_session_free(struct count_session *session)
{
	counters_close(session->counters);
	measurement_close(&session->measurement);
	stat_writer_close(session->writer);
	readings_free(&session->before);
	readings_free(&session->change);
	count_plan_free(&session->plan);
	target_free(&session->target);
}

/* Uncore PMUs cannot tell tasks apart. */
static void account_for_uncore(struct count_session *session)
{
	const struct event *uncore = NULL;
	bool follows_tasks = false;

	VEC_FOREACH(event, &session->plan.list.events) {
		if (!event_is_on(event, PMU_UNCORE))
			follows_tasks |= !event->tool;
		else if (!uncore)
			uncore = event;
	}
	if (!uncore || session->target.kind == TARGET_CPUS)
		return;
	note(session->names->notes, "counting %s system-wide: its PMU cannot tell tasks apart",
	     uncore->pmu->name);
	if (!follows_tasks && session->target.kind == TARGET_COMMAND) {
		session->target.kind = TARGET_CPUS;
		session->target.description = "'system wide'";
		session->plan.target.on_cpus = true;
	}
}

struct tacho_error *count_session_plan(struct count_session *session,
				       const struct count_request *request,
				       const struct target_spec *spec, bool has_command,
				       enum aggregation by)
{
	struct target *target = &session->target;

	TRY(target_resolve(session->names->machine, spec, has_command, target));
	if (by == AGGREGATE_THREAD && target->kind == TARGET_CPUS && !target->cpus_chosen) {
		target->kind = TARGET_TASKS;
		target->by_user = target->every_thread = true;
		TRY(target_add_all_threads(target));
	}
	TRY(count_plan_make(session->names, request, spec, target, &session->plan));
	account_for_uncore(session);
	if (by == AGGREGATE_ALL || (by == AGGREGATE_THREAD) == (target->kind != TARGET_CPUS))
		return NULL;
	if (by == AGGREGATE_THREAD)
		return error_hint(error_new("--per-thread cannot split what is counted on CPUs"),
				  "name the tasks with -p or -t");
	return error_hint(error_new("counts per %s need counting on CPUs", aggregation_name(by)),
			  "add -a or -C");
}

struct tacho_error *count_session_replan(struct count_session *session,
					 const struct count_request *request,
					 const struct target_spec *spec)
{
	session->begun = false;
	return count_plan_make(session->names, request, spec, &session->target, &session->plan);
}

static struct tacho_error *open_counters(struct count_session *session, unsigned pass)
{
	struct counter_options options = {
		.enable_on_exec =
			session->target.kind == TARGET_COMMAND && !session->measurement.delayed,
		.no_inherit = session->schedule.no_inherit,
		.pass = pass,
		.has_other_passes = session->plan.passes > 1 && session->target.kind != TARGET_CPUS,
		.verbose = session->schedule.verbose && !session->begun,
		.notes = session->names->notes};

	TRY(counters_open(session->names->machine, &session->plan.list, &session->target, &options,
			  &session->counters));
	if (session->begun)
		return NULL;
	session->begun = true;
	return session->observer.begin(session->observer.context);
}

static struct tacho_error *end_interval(struct count_session *session)
{
	uint64_t time = measurement_elapsed(&session->measurement);
	const struct readings *readings;

	TRY(counters_read(session->counters, &readings));
	if (session->writer)
		TRY(stat_writer_add(session->writer, readings, time, false));
	TRY(readings_advance(&session->plan.list, readings, &session->before, &session->change));
	return session->observer.interval(session->observer.context, &session->change, time);
}

/* False after 'stop'. */
static bool obey_commands(struct count_session *session)
{
	enum control_command command;
	const char *argument;
	bool goes_on = true;

	while ((command = measurement_next_command(&session->measurement, &argument))) {
		if ((command == CONTROL_ENABLE || command == CONTROL_DISABLE) && !*argument)
			counters_switch(session->counters, command == CONTROL_ENABLE);
		else if (command == CONTROL_STOP)
			goes_on = false;
		else if (command != CONTROL_PING)
			note(session->names->notes,
			     "--control: 'stat' takes enable, disable, stop and ping, not '%s'",
			     session->measurement.control.line);
		measurement_acknowledge(&session->measurement, argument);
	}
	return goes_on;
}

static struct tacho_error *wait_for_end(struct count_session *session)
{
	const struct count_schedule *schedule = &session->schedule;
	uint64_t interval = schedule->interval_ms * NS_PER_MS, tick = interval ? interval : NEVER,
		 ticks = 0;
	uint64_t timeout = schedule->timeout_ms ? schedule->timeout_ms * NS_PER_MS : NEVER;

	while (!measurement_is_over(&session->measurement) && obey_commands(session)) {
		uint64_t now = measurement_elapsed(&session->measurement);
		struct pollfd fds[MEASUREMENT_FDS];

		/* The last interval is printed with the end. */
		if (now >= timeout || (now >= tick && ++ticks == schedule->interval_count))
			break;
		if (now >= tick) {
			TRY(end_interval(session));
			tick = align_up(now + 1, interval);
		}
		poll(fds, MEASUREMENT_FDS,
		     measurement_watch(&session->measurement, fds, MIN(tick, timeout)));
	}
	return NULL;
}

static struct tacho_error *run_hook(const char *option, const char *command)
{
	AUTO(workload_close) struct workload shell = WORKLOAD_NONE;

	if (!command)
		return NULL;
	TRY(workload_prepare((char *[]){"/bin/sh", "-c", (char *)command, NULL}, NULL, &shell));
	TRY(workload_release(&shell));
	workload_wait(&shell);
	return workload_exit_status(&shell) ? error_new("the %s command ended with status %d",
							option, workload_exit_status(&shell))
					    : NULL;
}

static struct tacho_error *run_once(struct count_session *session, unsigned pass)
{
	const struct count_schedule *schedule = &session->schedule;
	const struct readings *readings;

	TRY(run_hook("--pre", schedule->before));
	if (schedule->sync)
		sync();
	TRY(measurement_prepare(&session->measurement));
	TRY(open_counters(session, pass));
	session->before.cells.count = 0;
	session->before.times = (struct run_times){0};
	if (!session->measurement.delayed)
		counters_switch(session->counters, true);
	TRY(measurement_start(&session->measurement));
	TRY(wait_for_end(session));
	counters_disable(session->counters);
	if (schedule->interval_ms)
		TRY(end_interval(session));
	TRY(counters_read(session->counters, &readings));
	if (session->writer)
		TRY(stat_writer_add(session->writer, readings, readings->times.duration, true));
	TRY(session->observer.run(session->observer.context, readings));
	counters_close(TAKE(session->counters));
	measurement_end(&session->measurement);
	return run_hook("--post", schedule->after);
}

struct tacho_error *count_session_run(struct count_session *session)
{
	const struct count_schedule *schedule = &session->schedule;
	bool stopped = false, each_alone = !schedule->repeat || schedule->interval_ms;

	for (unsigned runs = 1; !stopped; runs++) {
		for (unsigned pass = 1; pass <= session->plan.passes && !stopped; pass++) {
			TRY(run_once(session, pass));
			stopped = session->measurement.options.stop->check();
		}
		stopped |= runs == (unsigned)schedule->repeat;
		if (stopped || each_alone)
			TRY(session->observer.total(session->observer.context,
						    each_alone ? 1 : runs));
	}
	return NULL;
}
