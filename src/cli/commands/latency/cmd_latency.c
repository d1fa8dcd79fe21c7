#include "base/text.h"
#include "cli/commands/probe/root_remedy.h"
#include "cli/output_file.h"
#include "cli/stop_signals.h"
#include "view/call_latency/latency_view.h"

#include <math.h>

enum { USUAL_SLOWEST = 5, SLOWEST_LIMIT = 10000, USUAL_STACK_SIZE = 8192 };

#define LONGEST_DURATION 1e9

struct latency_arguments {
	struct timing_request request;
	const char *output, *ring_pages;
	int slowest;
	uint64_t stack_size;
	double seconds;
	bool json;
};

static void arguments_free(struct latency_arguments *arguments)
{
	VEC_FREE(&arguments->request.files);
	target_spec_free(&arguments->request.target);
}

#define AT(field) .offset = offsetof(struct latency_arguments, field)

static const struct option options[] = {
	{'p', "pid", "PID,...", "time calls in these running processes", OPTION_LIST,
	 AT(request.target.pids), .completion = COMPLETE_PID},
	{'t', "tid", "TID,...", "time calls in these running threads", OPTION_LIST,
	 AT(request.target.tids), .completion = COMPLETE_PID},
	{0, "with-children", NULL, "with -p, also time the children that are running already",
	 OPTION_FLAG, AT(request.with_children)},
	{'x', "exec", "FILE", "seek the functions only in this file, which may be loaded later",
	 OPTION_LIST, AT(request.files), .completion = COMPLETE_FILE},
	{0, "duration", "SECONDS", "stop after so long", OPTION_DOUBLE, AT(seconds)},
	{'n', "slowest", "N", "show so many of each function's slowest calls (default: 5)",
	 OPTION_INT, AT(slowest)},
	{0, "stack-size", "BYTES", "copy so much of the stack for callers; 0: none (default: 8K)",
	 OPTION_SIZE, AT(stack_size)},
	{'m', "mmap-pages", "PAGES", "the size of each ring buffer, in pages or as 64M",
	 OPTION_TEXT, AT(ring_pages)},
	{0, "json", NULL, "print JSON, with times in nanoseconds", OPTION_FLAG, AT(json)},
	{'o', "output", "FILE", "write the result to this file", OPTION_TEXT, AT(output),
	 .completion = COMPLETE_FILE},
	{0},
};

/* Takes "--" and what follows it off the words. */
static char *const *take_command(struct invocation *call)
{
	static char *const none[] = {NULL};

	for (int i = 0; i < call->argc; i++) {
		if (text_equal(call->argv[i], "--")) {
			call->argc = i;
			return call->argv + i + 1;
		}
	}
	return none;
}

static struct tacho_error *settle(struct latency_arguments *arguments)
{
	struct timing_request *request = &arguments->request;
	struct sampling_options sampling = {0};

	if (!request->pattern_count || !(*request->measurement.command ||
					 request->target.pids.count || request->target.tids.count))
		return error_hint(
			error_new("%s", request->pattern_count
						? "there is no command or process to measure"
						: "there is no function to time"),
			"write 'tacho latency FUNCTION... -- COMMAND', or give -p PID");
	if (arguments->slowest < 0 || arguments->slowest > SLOWEST_LIMIT)
		return error_new("--slowest: the number of calls is from 0 to %d", SLOWEST_LIMIT);
	if (!(arguments->seconds >= 0 && arguments->seconds <= LONGEST_DURATION))
		return error_new("--duration: the time is from 0 to a billion seconds");
	if (arguments->stack_size)
		TRY(stack_size_check(arguments->stack_size));
	if (arguments->ring_pages)
		TRY(ring_pages_parse(arguments->ring_pages, &sampling));
	request->slowest_count = (size_t)arguments->slowest;
	request->duration = (uint64_t)ceil(arguments->seconds * NS_PER_SECOND);
	request->stack_size = (uint32_t)arguments->stack_size;
	request->ring_pages = sampling.ring_pages;
	return NULL;
}

static struct tacho_error *run(struct invocation *call)
{
	AUTO(arguments_free)
	struct latency_arguments arguments = {
		.request = {.measurement = {.command = take_command(call),
					    .stop = &stop_signals,
					    .exit_status = &call->exit_status},
			    .notes = call->notes},
		.slowest = USUAL_SLOWEST,
		.stack_size = USUAL_STACK_SIZE};
	AUTO(timing_session_close) struct timing_session session = TIMING_SESSION_NONE;
	AUTO(output_file_close) struct output_file file = {0};

	TRY(parse_options(call, &arguments));
	arguments.request.patterns = call->argv;
	arguments.request.pattern_count = (size_t)call->argc;
	TRY(settle(&arguments));
	arguments.request.measurement.stdout_to_stderr =
		arguments.json && (!arguments.output || text_equal(arguments.output, "-"));
	TRY(output_file_open(call, arguments.output, &file));
	TRY(with_root_remedy(call, timing_session_run(&session, &arguments.request)));
	TRY((arguments.json ? latency_print_json : latency_print_text)(file.out, &session));
	TRY(output_file_commit(&file));
	TRY(out_flush(call->out));
	latency_state_limits(&session, call->notes);
	return NULL;
}

const struct command cmd_latency = {
	.name = "latency",
	.summary = "time every call of some functions",
	.usage = "[OPTIONS] FUNCTION... -- COMMAND [ARGUMENT...]\n[OPTIONS] FUNCTION... -p PID",
	.description = "Time each call of functions in a program or its libraries, and show the "
		       "slowest with their arguments, callers and waits. A function is a name, "
		       "mangled or not, or a glob. It takes root. For the wait for a CPU, see "
		       "'tacho sched latency'.",
	.groups = (const struct option_group[]){{options, 0}, {0}},
	.run = run,
};
