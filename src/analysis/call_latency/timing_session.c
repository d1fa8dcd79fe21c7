#include "analysis/call_latency/timing_session.h"

#include "base/clock.h"
#include "base/text.h"
#include "probe/program_paths.h"
#include "sample/describe.h"

#define READ_PERIOD (10 * NS_PER_MS)
#define FIRST_PID_NAMESPACE UINT64_C(0xeffffffc)

enum { COST_BATCHES = 15, CALLS_PER_BATCH = 4, SMALL_RING_PAGES = 256 };

static void feed_close(struct timing_feed *feed)
{
	sampler_close(TAKE(feed->sampler));
	event_list_free(&feed->events);
	*feed = (struct timing_feed){0};
}

static void remove_probes(struct timing_session *session)
{
	for (size_t i = 0; i < SOURCE_COUNT; i++)
		feed_close(&session->feeds[i]);
	passing_probes_close(&session->probes);
}

void timing_session_close(struct timing_session *session)
{
	remove_probes(session);
	measurement_close(&session->measurement);
	call_pairing_free(&session->pairing);
	stream_close(session->stream);
	recording_info_free(&session->info);
	timing_plan_free(&session->plan);
	target_free(&session->target);
	target_free(&session->all_cpus);
	event_names_close(&session->names);
	machine_destroy(session->names.machine);
}

/* The store keeps its first instruction from being its last. */
OUT_OF_LINE static void do_nothing(void)
{
	UNUSED volatile int unread = 0;
}

static struct tacho_error *open_programs(struct timing_session *session, size_t *searched)
{
	const struct timing_request *request = session->request;
	struct program_set *set = &session->plan.programs;
	AUTO(arena_free) struct arena arena = {0};
	AUTO(program_paths_free) struct program_paths list = {.arena = &arena};
	struct program *program;
	pid_t last = 0;

	VEC_FOREACH(file, &request->files)
		TRY(program_paths_add_named(&list, *file));
	VEC_FOREACH(path, &list.paths)
		TRY(program_set_add(set, *path, &program));
	size_t named = set->programs.count;

	VEC_FOREACH(thread, &session->target.threads) {
		if (session->target.kind == TARGET_TASKS && thread->pid != last)
			TRY(program_paths_add_process(&list, thread->tid));
		last = thread->pid;
	}
	if (session->target.kind != TARGET_TASKS)
		TRY(program_paths_add_command(&list, request->measurement.command));
	VEC_FOREACH(path, &list.paths)
		TRY(error_unless_optional(program_set_add(set, *path, &program)));
	*searched = named ?: set->programs.count;
	return *searched ? NULL
			 : error_hint(error_new("there is no program to seek the functions in"),
				      "name its file with -x");
}

static struct tacho_error *make_plan(struct timing_session *session)
{
	const struct timing_request *request = session->request;
	size_t searched;

	session->plan.programs.notes = request->notes;
	TRY(open_programs(session, &searched));
	for (size_t i = 0; i < request->pattern_count; i++)
		TRY(timing_plan_add(&session->plan, searched, request->patterns[i]));
	session->function_count = session->plan.functions.count;
	TRY(timing_plan_add_own(&session->plan, do_nothing));
	return timing_plan_define(&session->plan, &session->probes);
}

static struct tacho_error *add_probe_event(struct timing_session *session, struct timing_feed *feed,
					   const char *name, bool with_stack)
{
	const char *word = arena_format(&feed->events.arena, "%s:%s", session->probes.group, name);

	TRY_ALLOC(word);
	TRY(event_parse(&session->names, word, &feed->events));
	struct event *event = &feed->events.events.items[feed->events.events.count - 1];

	if (with_stack) {
		event->sampling.call_graph = "dwarf";
		event->sampling.stack_size = session->request->stack_size;
	}
	return NULL;
}

static struct tacho_error *feed_open(struct timing_session *session, struct timing_feed *feed,
				     struct target *target, struct recording_info *info)
{
	feed->options.identifier = true;
	return sampler_open(&(struct sampler_setup){.machine = session->names.machine,
						    .events = &feed->events,
						    .target = target,
						    .options = &feed->options,
						    .notes = feed == session->feeds
								     ? session->request->notes
								     : NULL},
			    info, &feed->sampler);
}

static struct tacho_error *open_wakes(struct timing_session *session)
{
	struct timing_feed *feed = &session->feeds[SOURCE_WAKES];

	/* The tracepoint names threads as the first namespace does. */
	if (pid_namespace() != FIRST_PID_NAMESPACE)
		return NULL;
	feed->options.ring_pages = (size_t)4 * SMALL_RING_PAGES;
	TRY(event_parse(&session->names, "sched:sched_waking", &feed->events));
	TRY(target_resolve(session->names.machine, &(struct target_spec){.all_cpus = true}, false,
			   &session->all_cpus));
	return feed_open(session, feed, &session->all_cpus, &session->info);
}

static struct tacho_error *open_feeds(struct timing_session *session)
{
	const struct timing_request *request = session->request;
	struct timing_feed *calls = &session->feeds[SOURCE_CALLS];
	struct timing_feed *stacks = &session->feeds[SOURCE_STACKS];

	calls->options.switch_events = request->slowest_count > 0;
	calls->options.ring_pages = stacks->options.ring_pages = request->ring_pages;
	calls->options.with_children = stacks->options.with_children = request->with_children;
	/* The kernel serves the newest event first, so a call ends before its stack is copied. */
	if (request->slowest_count && request->stack_size) {
		TRY(add_probe_event(session, stacks, EXIT_EVENT, true));
		TRY(feed_open(session, stacks, &session->target, &session->info));
	}
	session->pairing.entry_event = session->info.events.count;
	TRY(add_probe_event(session, calls, ENTRY_EVENT, false));
	TRY(add_probe_event(session, calls, EXIT_EVENT, false));
	TRY(feed_open(session, calls, &session->target, &session->info));
	if (!request->slowest_count)
		return NULL;
	TRY(error_unless_optional(open_wakes(session)));
	session->has_wakes = session->feeds[SOURCE_WAKES].sampler != NULL;
	return NULL;
}

static struct tacho_error *time_own_calls(uint64_t *cost)
{
	AUTO(distribution_free) struct distribution batches = {0};
	void (*volatile call)(void) = do_nothing;

	for (int batch = 0; batch < COST_BATCHES; batch++) {
		uint64_t start = clock_now();

		for (int i = 0; i < CALLS_PER_BATCH; i++)
			call();
		TRY(distribution_add(&batches, (clock_now() - start) / CALLS_PER_BATCH));
	}
	*cost = distribution_percentile(&batches, 50);
	return NULL;
}

/* With the same events, on a function of this thread's own. */
static struct tacho_error *measure_cost(struct timing_session *session)
{
	AUTO(target_free) struct target self = {.kind = TARGET_TASKS};
	AUTO(recording_info_free) struct recording_info info = {0};
	AUTO(feed_close)
	struct timing_feed feed = {.options = {.per_thread = true, .ring_pages = SMALL_RING_PAGES}};

	TRY(machine_online_cpus(session->names.machine, &self.cpus));
	TRY(target_add_thread(&self, getpid(), gettid()));
	TRY(add_probe_event(session, &feed, ENTRY_EVENT, false));
	TRY(add_probe_event(session, &feed, EXIT_EVENT, false));
	if (session->feeds[SOURCE_STACKS].sampler)
		TRY(add_probe_event(session, &feed, EXIT_EVENT, true));
	TRY(feed_open(session, &feed, &self, &info));
	TRY(sampler_enable(feed.sampler, NULL, true));
	return time_own_calls(&session->probe_cost);
}

static struct tacho_error *keep_record(void *stream, const struct record *record)
{
	return record->event ? stream_add(stream, record) : NULL;
}

static struct tacho_error *keep_sample(void *stream, const struct record *record)
{
	return record->header->type == PERF_RECORD_SAMPLE ? keep_record(stream, record) : NULL;
}

static struct record_sink sink_of(struct timing_session *session, size_t source)
{
	return (struct record_sink){.add = source == SOURCE_CALLS ? keep_record : keep_sample,
				    .context = session->stream};
}

static struct tacho_error *read_round(struct timing_session *session, bool is_last)
{
	for (size_t i = 0; i < SOURCE_COUNT; i++) {
		struct sampler *sampler = session->feeds[i].sampler;
		struct record_sink sink = sink_of(session, i);

		if (sampler)
			TRY(sampler_read(sampler, &sink));
		if (sampler && is_last)
			TRY(sampler_settle_losses(sampler, &sink));
	}
	stream_end_round(session->stream, is_last);
	return call_pairing_run(&session->pairing);
}

static struct tacho_error *start(struct timing_session *session)
{
	bool is_running = session->target.kind != TARGET_COMMAND;

	TRY(describe_tracepoints(session->names.machine, &session->info));
	TRY(stream_open_live(
		&session->info,
		&(struct stream_options){.inlines = true, .notes = session->request->notes},
		&session->stream));
	session->pairing.plan = &session->plan;
	session->pairing.stream = session->stream;
	session->pairing.slowest_count = session->request->slowest_count;
	TRY(call_pairing_start(&session->pairing));
	struct record_sink sink = sink_of(session, SOURCE_CALLS);

	if (is_running)
		TRY(sampler_synthesize(session->feeds[SOURCE_CALLS].sampler, &sink));
	for (size_t i = SOURCE_COUNT; i--;)
		if (session->feeds[i].sampler && (is_running || i == SOURCE_WAKES))
			TRY(sampler_enable(session->feeds[i].sampler, NULL, true));
	return measurement_start(&session->measurement);
}

static struct tacho_error *follow(struct timing_session *session)
{
	struct measurement *measurement = &session->measurement;
	uint64_t end = session->request->duration ?: UINT64_MAX;
	struct pollfd fds[MEASUREMENT_FDS];

	while (!measurement_is_over(measurement) && measurement_elapsed(measurement) < end) {
		int timeout = measurement_watch(
			measurement, fds, MIN(end, measurement_elapsed(measurement) + READ_PERIOD));

		TRY(sampler_wait(session->feeds[SOURCE_CALLS].sampler, fds, MEASUREMENT_FDS,
				 timeout));
		TRY(read_round(session, false));
	}
	for (size_t i = 0; i < SOURCE_COUNT; i++)
		if (session->feeds[i].sampler)
			TRY(sampler_stop(session->feeds[i].sampler));
	TRY(read_round(session, true));
	session->lost_records = sampler_totals(session->feeds[SOURCE_CALLS].sampler)->lost_samples;
	if (session->feeds[SOURCE_STACKS].sampler)
		session->lost_stacks =
			sampler_totals(session->feeds[SOURCE_STACKS].sampler)->lost_samples;
	return call_pairing_finish(&session->pairing);
}

struct tacho_error *timing_session_run(struct timing_session *session,
				       const struct timing_request *request)
{
	session->request = request;
	session->names.notes = request->notes;
	TRY(machine_create(&session->names.machine));
	TRY(target_resolve(session->names.machine, &request->target,
			   *request->measurement.command != NULL, &session->target));
	TRY(measurement_open(&request->measurement, &session->target, &session->measurement));
	TRY(passing_probes_open(session->names.machine, &session->probes));
	TRY(measurement_prepare(&session->measurement));
	TRY(make_plan(session));
	TRY(open_feeds(session));
	TRY(measure_cost(session));
	TRY(start(session));
	TRY(follow(session));
	measurement_end(&session->measurement);
	remove_probes(session);
	return NULL;
}
