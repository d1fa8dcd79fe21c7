#include "cli/commands/sched/traced_command.h"

#include "table/json.h"
#include "tui/outline.h"
#include "view/report/report_json.h"

extern const struct command cmd_script;

#define AT(field) offsetof(struct traced_arguments, field)

const struct option traced_options[] = {
	{0, "json", NULL, "print JSON, with times in nanoseconds", OPTION_FLAG, AT(json)},
	{0, "time", "RANGES", "only START,END in seconds, or shares such as 10%/2 and 0%-50%",
	 OPTION_TEXT, AT(recording.stream.filter.times)},
	{0},
};

const struct option traced_cpu_options[] = {
	{'C', "cpu", "CPUS", "only these CPUs, as in 0-3,8", OPTION_TEXT,
	 AT(recording.stream.filter.cpus)},
	{0},
};

const struct option traced_thread_options[] = {
	{'p', "pid", "PIDS", "only these processes", OPTION_TEXT, AT(recording.stream.filter.pids)},
	{'t', "tid", "TIDS", "only these threads", OPTION_TEXT, AT(recording.stream.filter.tids)},
	{0, "comms", "NAMES", "only these commands", OPTION_TEXT,
	 AT(recording.stream.filter.comms)},
	{0},
};

struct tacho_error *run_with_leading_options(struct invocation *call)
{
	AUTO_FREE char **words = calloc((size_t)call->argc + 1, sizeof(*words));
	struct invocation trial = *call;
	struct {
		struct traced_arguments traced;
		uint64_t own_option;
	} unused = {0};

	TRY_ALLOC(words);
	trial.argv = memcpy(words, call->argv, (size_t)call->argc * sizeof(*words));
	TRY(parse_options(&trial, &unused));
	size_t leading = (size_t)(call->argc - trial.argc);

	TRY(enter_subcommand(&trial));
	call->command = trial.command;
	memmove(call->argv + 1, call->argv, leading * sizeof(*words));
	call->argv++;
	call->argc--;
	return call->command->run(call);
}

struct tacho_error *run_as_script(struct invocation *call)
{
	call->command = &cmd_script;
	return cmd_script.run(call);
}

struct tacho_error *record_tracepoints(struct invocation *call, struct record_arguments *arguments,
				       const char *const *events)
{
	for (; *events; events++)
		TRY(VEC_PUSH(&arguments->events.words, *events));
	arguments->sampling.cpu = true;
	return record_run(call, arguments);
}

struct tacho_error *traced_job_open(struct traced_job *job, struct invocation *call,
				    struct traced_arguments *arguments)
{
	TRY(refuse_operands(call));
	if (!arguments->json)
		TRY(interface_open(call, &arguments->interface, &job->tui));
	job->call = call;
	job->notes = interface_notes(call, job->tui);
	job->is_text = !job->tui && !arguments->json;
	job->json.out = arguments->json ? call->out : NULL;
	job->feed = (struct row_feed){.out = job->tui ? NULL : call->out,
				      .json = arguments->json ? &job->json : NULL,
				      .key = "events"};
	return interface_open_recording(call, job->tui, &arguments->recording, &job->stream);
}

void traced_job_close(struct traced_job *job)
{
	row_feed_free(&job->feed);
	stream_close(job->stream);
	tui_destroy(job->tui);
}

static struct tacho_error *print_json(struct traced_job *job, const struct traced_page *pages,
				      size_t count)
{
	if (!job->feed.has_begun)
		json_out_begin_object(&job->json, NULL);
	for (size_t i = 0; i < count; i++)
		if (pages[i].key && pages[i].table)
			TRY(json_out_table(&job->json, pages[i].key, pages[i].table));
	json_out_trust(&job->json, job->stream);
	json_out_end_object(&job->json);
	out_char(job->json.out, '\n');
	return NULL;
}

struct tacho_error *traced_job_show(struct traced_job *job, const struct traced_page *pages,
				    size_t count)
{
	AUTO_VEC VEC(struct outline) outlines = {0};

	stream_state_trust(job->stream, job->notes);
	if (!job->tui)
		return job->is_text ? NULL : print_json(job, pages, count);
	for (size_t i = 0; i < count; i++)
		if (pages[i].title && pages[i].table)
			TRY(VEC_PUSH(&outlines, (struct outline){.title = pages[i].title,
								 .table = pages[i].table}));
	return outline_run(job->tui, outlines.items, outlines.count);
}
