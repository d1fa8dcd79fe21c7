#include "cli/commands/trace/trace_live.h"

#include "analysis/syscall/live_trace.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/commands/trace/trace_common.h"
#include "cli/machine_names.h"
#include "cli/stop_signals.h"
#include "machine/permissions.h"

#include <stdio.h>
#include <time.h>

struct trace_job {
	struct invocation *call;
	struct trace_arguments *arguments;
	struct trace_view *view;

	struct event_names names;
	struct event_list events, buffered_events;
	size_t asked_events;
	struct target target;
	struct cpu_list shown_cpus;
	struct trace_plan plan;
	struct measurement measurement;
	struct live_trace live;
	bool is_on;
};

static void trace_job_free(struct trace_job *job)
{
	live_trace_close(&job->live);
	measurement_close(&job->measurement);
	trace_plan_free(&job->plan);
	target_free(&job->target);
	event_list_free(&job->events);
	event_list_free(&job->buffered_events);
	machine_names_close(&job->names);
}

/* A call may end on another CPU than it began on, so all are traced, and -C only chooses lines. */
static struct tacho_error *choose_target(struct trace_job *job)
{
	struct trace_arguments *arguments = job->arguments;
	struct target *target = &job->target;
	struct permissions have = permissions_read();

	TRY(target_resolve(job->names.machine, &arguments->record.target, job->call->argc, target));
	if (target->kind == TARGET_CPUS && trace_shows_calls(arguments) && !have.privileged &&
	    have.paranoid >= 0)
		return error_hint(error_new("tracing whole CPUs is not allowed: "
					    "kernel.perf_event_paranoid is %d",
					    have.paranoid),
				  "run as root, or name a command or -p");
	if (target->kind == TARGET_CPUS || target->by_user)
		TRY(VEC_PUSH(&arguments->hidden_pids, getpid()));
	if (!target->cpus_chosen || !trace_shows_calls(arguments))
		return NULL;
	job->shown_cpus = target->cpus;
	return machine_online_cpus(job->names.machine, &target->cpus);
}

static bool has_other_threads(const struct target_thread *thread)
{
	enum { LINKS_WITH_ONE = 3 };
	struct stat tasks;
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/task", thread->tid);
	return stat(path, &tasks) == 0 && tasks.st_nlink > LINKS_WITH_ONE;
}

/* Threads share their descriptors, so one that is not traced may change them unseen. */
static bool sees_every_thread(const struct trace_job *job)
{
	if (job->arguments->record.target.tids.count)
		VEC_FOREACH(thread, &job->target.threads)
			if (has_other_threads(thread))
				return false;
	return !job->arguments->record.sampling.no_inherit;
}

/* For every call of some tasks, and nothing else, the trace buffer is the cheaper way. */
static struct tacho_error *add_planned_events(struct trace_job *job)
{
	enum { PAGES_FOR_SIDE_BAND = 256 };
	struct sampling_options *sampling = &job->arguments->record.sampling;
	const struct trace_plan *plan = &job->plan;

	if (plan->sees_32_bit_calls && !job->asked_events &&
	    sampling->call_graph.mode == CALL_GRAPH_NONE && job->target.kind != TARGET_CPUS &&
	    !job->target.by_user)
		TRY(trace_buffer_open(job->names.machine, sampling->ring_pages, &job->live.buffer));
	struct event_list *calls = job->live.buffer ? &job->buffered_events : &job->events;

	VEC_FOREACH(word, &plan->events)
		TRY(event_parse(&job->names, *word, calls));
	if (plan->first_filter)
		calls->events.items[job->asked_events].filter = plan->first_filter;
	if (!job->live.buffer)
		return NULL;
	job->live.buffered_events = calls;
	sampling->ring_pages = PAGES_FOR_SIDE_BAND;
	return event_parse(&job->names, "dummy", &job->events);
}

static struct tacho_error *choose_events(struct trace_job *job)
{
	struct trace_arguments *arguments = job->arguments;
	struct record_arguments *record = &arguments->record;
	struct trace_request request = {.wants_arguments =
						arguments->view.lists ||
						arguments->view.summary_mode == SUMMARY_BY_FILE,
					.may_follow_descriptors = sees_every_thread(job)};

	TRY(trace_choose_events(arguments, job->names.machine, request, &job->plan));
	if (job->plan.events.count && request.wants_arguments && !request.may_follow_descriptors)
		note(job->call->notes, "descriptors get no names, since threads that are not "
				       "traced may change them; trace the whole process");
	if (record->events.words.count)
		TRY(event_arguments_parse(&record->events, &job->names, &record->target, false,
					  &job->events));
	job->asked_events = job->events.events.count;
	for (size_t i = 0; i < job->asked_events - (size_t)__builtin_popcount(arguments->faults);
	     i++)
		if (job->events.events.items[i].attr.type != PERF_TYPE_TRACEPOINT)
			return error_hint(error_new("%s is neither a system call nor a tracepoint",
						    job->events.events.items[i].name),
					  "'tacho record' samples it");
	TRY(add_planned_events(job));
	TRY(target_assign_cgroups(&record->target, &job->events));
	if (job->target.kind != TARGET_CPUS && !job->target.by_user)
		return NULL;
	/* Or each line that is written would make another. */
	VEC_FOREACH(event, &job->events.events)
		if (event->attr.type == PERF_TYPE_TRACEPOINT)
			TRY_ALLOC(event->filter =
					  arena_format(&job->events.arena,
						       event->filter ? "common_pid != %d && (%s)"
								     : "common_pid != %d%s",
						       getpid(), event->filter ?: ""));
	return NULL;
}

static struct tacho_error *switch_on(struct trace_job *job)
{
	struct target running = job->target;

	job->is_on = true;
	running.kind = TARGET_TASKS;
	TRY(live_trace_start(&job->live));
	return live_trace_list_descriptors(&job->live, &running);
}

static struct tacho_error *start(struct trace_job *job)
{
	struct trace_arguments *arguments = job->arguments;
	struct sampling_options *sampling = &arguments->record.sampling;
	struct tracer_options tracer = trace_tracer_options(arguments, job->view);
	struct stream_options stream;

	sampling->use_clock = true;
	sampling->clock = CLOCK_MONOTONIC;
	tracer.asked_events = job->asked_events;
	tracer.follows_descriptors = job->plan.follows_descriptors;
	tracer.stacks = sampling->call_graph.mode != CALL_GRAPH_NONE;
	tracer.cpus = job->shown_cpus;
	TRY(recording_stream_options(&arguments->recording, job->call->notes, &stream));
	TRY(measurement_open(&(struct measurement_options){.command = job->call->argv,
							   .stop = &stop_signals,
							   .exit_status = &job->call->exit_status},
			     &job->target, &job->measurement));
	TRY(measurement_prepare(&job->measurement));
	TRY(live_trace_open(&job->live,
			    &(struct sampler_setup){.machine = job->names.machine,
						    .events = &job->events,
						    .target = &job->target,
						    .options = sampling,
						    .notes = job->call->notes,
						    .delayed = arguments->delay},
			    &stream, &tracer));
	TRY(trace_view_attach(job->view, job->live.tracer, job->live.stream));
	job->is_on = job->target.kind == TARGET_COMMAND && !arguments->delay;
	if (job->is_on)
		TRY(live_trace_list_descriptors(&job->live, &job->target));
	else if (!arguments->delay)
		TRY(switch_on(job));
	return measurement_start(&job->measurement);
}

static struct tacho_error *step(struct trace_job *job)
{
	struct pollfd fds[MEASUREMENT_FDS];

	TRY(live_trace_step(&job->live, fds, MEASUREMENT_FDS,
			    measurement_watch(&job->measurement, fds, UINT64_MAX)));
	if (!job->is_on &&
	    measurement_elapsed(&job->measurement) / NS_PER_MS >= job->arguments->delay)
		TRY(switch_on(job));
	return out_flush(job->view->out);
}

struct tacho_error *trace_live(struct invocation *call, struct trace_arguments *arguments,
			       struct trace_view *view)
{
	AUTO(trace_job_free)
	struct trace_job job = {.call = call,
				.arguments = arguments,
				.view = view,
				.measurement = MEASUREMENT_NONE};

	TRY(machine_names_open(&job.names, call->notes));
	TRY(machine_names_add_markers(&job.names, call, &arguments->record.target));
	TRY(choose_target(&job));
	TRY(choose_events(&job));
	TRY(start(&job));
	while (!view->is_done && !measurement_is_over(&job.measurement))
		TRY(step(&job));
	TRY(live_trace_finish(&job.live));
	measurement_end(&job.measurement);
	return trace_conclude(call, view, &job.plan);
}
