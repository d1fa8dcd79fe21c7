#include "cli/commands/trace/trace_options.h"

#include "base/text.h"

void trace_arguments_free(struct trace_arguments *arguments)
{
	record_arguments_free(&arguments->record);
	selection_free(&arguments->selection);
	VEC_FREE(&arguments->hidden_pids);
}

static struct tacho_error *select_events(void *field, const char *text)
{
	struct trace_arguments *arguments = field;
	string_vec *words = &arguments->record.events.words;

	TRY(selection_add(&arguments->selection, text));
	while (words->count < arguments->selection.events.count)
		TRY(VEC_PUSH(words, arguments->selection.events.items[words->count]));
	return NULL;
}

static struct tacho_error *add_filter(void *field, const char *text)
{
	struct event_arguments *events = field;

	if (!events->words.count)
		return error_hint(
			error_new("it must follow the -e option of a tracepoint"),
			"for a call, that is as in -e syscalls:sys_enter_write --filter 'fd == 1'");
	return VEC_PUSH(&events->filters,
			(struct event_filter){.after = events->words.count, .text = text});
}

static struct tacho_error *set_faults(void *field, const char *text)
{
	unsigned kinds = text_equal(text, "all")   ? MAJOR_FAULTS | MINOR_FAULTS
			 : text_equal(text, "maj") ? MAJOR_FAULTS
			 : text_equal(text, "min") ? MINOR_FAULTS
						   : 0;

	*(unsigned *)field |= kinds;
	return kinds ? NULL : error_new("'%s' is none of all, maj and min", text);
}

static struct tacho_error *set_duration(void *field, const char *text)
{
	double milliseconds;

	if (!parse_double(text, &milliseconds) || !(milliseconds >= 0 && milliseconds < 1e12))
		return error_new("'%s' is not a number of milliseconds", text);
	*(uint64_t *)field = (uint64_t)(milliseconds * NS_PER_MS);
	return NULL;
}

static struct tacho_error *set_summary_mode(void *field, const char *text)
{
	static const char *const names[] = {[SUMMARY_BY_THREAD] = "thread",
					    [SUMMARY_TOTAL] = "total",
					    [SUMMARY_BY_FILE] = "file"};
	struct trace_view_options *view = field;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (text_equal(text, names[i])) {
			view->summary_mode = (enum summary_mode)i;
			view->summarises = true;
			return NULL;
		}
	}
	return error_new("'%s' is none of thread, total and file", text);
}

static struct tacho_error *hide_pids(void *field, const char *text)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC string_vec words = {0};
	int pid;

	TRY(text_split(&arena, text, ",", &words));
	VEC_FOREACH(word, &words) {
		if (!parse_int(*word, &pid) || pid < 0)
			return error_new("'%s' is not a process id", *word);
		TRY(VEC_PUSH((int_vec *)field, pid));
	}
	return NULL;
}

static struct tacho_error *set_call_graph(void *field, const char *text)
{
	return call_graph_parse(text, field);
}

static struct tacho_error *set_ring_pages(void *field, const char *text)
{
	return ring_pages_parse(text, field);
}

#define AT(field) .offset = offsetof(struct trace_arguments, field)

const struct option trace_choice_options[] = {
	{'e', "event", "CALL,...",
	 "only these calls, globs, classes such as %file and %network, and tracepoints; calls "
	 "after a ! are left out",
	 OPTION_CALL, .parse = select_events, .completion = COMPLETE_EVENT},
	{0, "expr", "CALL,...", "the same as -e", OPTION_CALL, .parse = select_events},
	{0, "filter", "FILTER", "take the tracepoint before it only where this holds", OPTION_CALL,
	 AT(record.events), .parse = add_filter},
	{'F', "pf", "all|maj|min", "trace page faults, by default the major ones", OPTION_CALL,
	 AT(faults), .implied = "maj", .detached = true, .parse = set_faults},
	{0, "syscalls", NULL,
	 "trace system calls, which is the default unless only faults or tracepoints are asked for",
	 OPTION_CHOICE, AT(syscalls)},
	{0},
};

const struct option trace_output_options[] = {
	{'i', "input", "FILE", "show a recording or a folder, or standard input for -", OPTION_CALL,
	 AT(recording), .parse = recording_add_input, .completion = COMPLETE_FILE},
	{'o', "output", "FILE", "write this file, not standard error; - is standard output",
	 OPTION_TEXT, AT(output), .completion = COMPLETE_FILE},
	{0, "json", NULL, "write JSON; that of a recording goes to standard output", OPTION_FLAG,
	 AT(view.json)},
	{0, "duration", "MS", "list only calls that took at least this long", OPTION_CALL,
	 AT(view.least_duration), .parse = set_duration},
	{0, "failure", NULL, "list only calls that failed", OPTION_FLAG, AT(view.only_failures)},
	{0, "max-events", "N", "stop after this many, and end the command", OPTION_U64,
	 AT(view.max_events)},
	{0, "switch-on", "EVENT",
	 "only what ends after a hit of this tracepoint, which -e names too", OPTION_TEXT,
	 AT(view.switch_on), .completion = COMPLETE_EVENT},
	{0, "switch-off", "EVENT", "nothing after a hit of this one, until the next --switch-on",
	 OPTION_TEXT, AT(view.switch_off), .completion = COMPLETE_EVENT},
	{0, "show-on-off-events", NULL, "show the hits that switch too", OPTION_FLAG,
	 AT(view.shows_switches)},
	{'G', "cgroup", "NAME", "trace all that runs in this cgroup, such as a container's",
	 OPTION_TEXT, AT(cgroup)},
	{0, "filter-pids", "PID,...", "leave these processes out, such as the terminal under -a",
	 OPTION_CALL, AT(hidden_pids), .parse = hide_pids, .completion = COMPLETE_PID},
	{'s', "summary", NULL, "print only a summary of each call's count and times", OPTION_FLAG,
	 AT(only_summary)},
	{'S', "with-summary", NULL, "print the summary after the calls", OPTION_FLAG,
	 AT(with_summary)},
	{0, "errno-summary", NULL, "count each error in the summary", OPTION_FLAG,
	 AT(view.lists_errnos)},
	{0, "summary-mode", "thread|total|file", "what the summary is grouped by", OPTION_CALL,
	 AT(view), .parse = set_summary_mode},
	{0, "max-summary", "N", "print only the N slowest rows of each summary", OPTION_U64,
	 AT(view.max_rows)},
	{'T', "time", NULL, "print the clock's times, not those since the first event", OPTION_FLAG,
	 AT(view.absolute_times)},
	{0, "comm", NULL, "print each thread's name (default: on)", OPTION_CHOICE, AT(comm)},
	{0, "show-cpu", NULL, "print the CPU", OPTION_FLAG, AT(view.shows_cpu)},
	{0, "call-graph", "fp|unwind[,SIZE]|dwarf[,SIZE]|lbr", "print each event's stack",
	 OPTION_CALL, AT(record.sampling.call_graph), .parse = set_call_graph},
	{'m', "mmap-pages", "PAGES", "the size of each ring buffer, in pages or as in 64M",
	 OPTION_CALL, AT(record.sampling), .parse = set_ring_pages},
	{0, "no-inherit", NULL, "leave out the children and new threads of the tasks", OPTION_FLAG,
	 AT(record.sampling.no_inherit)},
	{'D', "delay", "MS", "start tracing after MS", OPTION_U64, AT(delay)},
	{0, "proc-map-timeout", "MS", "no effect: a process's mappings are always read whole",
	 OPTION_NO_EFFECT},
	{'v', "verbose", NULL, "no effect: what is missing is always said", OPTION_NO_EFFECT},
	{0, "bpf-summary", NULL, "no effect: the summary needs no BPF", OPTION_NO_EFFECT},
	{0, "force-btf", NULL,
	 "no effect: arguments are always shown by name where tacho knows them", OPTION_NO_EFFECT},
	{0, "sort-events", NULL, "no effect: events are always in order", OPTION_NO_EFFECT},
	{'f', "force", NULL, "no effect: tacho reads a recording whoever owns it",
	 OPTION_NO_EFFECT},
	{0},
};

struct tacho_error *trace_arguments_settle(struct trace_arguments *arguments)
{
	struct trace_view_options *view = &arguments->view;

	view->summarises |= arguments->only_summary || arguments->with_summary ||
			    view->lists_errnos || view->max_rows;
	view->lists = !view->summarises || (arguments->with_summary && !arguments->only_summary);
	if (arguments->cgroup)
		TRY(VEC_PUSH(&arguments->record.target.cgroups, arguments->cgroup));
	if (arguments->cgroup && (!*arguments->cgroup || strchr(arguments->cgroup, ',')))
		return error_hint(error_new("-G takes the name of one cgroup"),
				  "to trace several, name the one that holds them");
	view->hides_comm = arguments->comm == CHOICE_NO;
	if (!view->lists && (view->only_failures || view->least_duration))
		return error_hint(error_new("--failure and --duration choose lines, and a summary "
					    "counts every call"),
				  "ask for both with -S");
	if (!trace_shows_calls(arguments) && !arguments->faults &&
	    !arguments->selection.events.count && !arguments->recording.input)
		return error_new("--no-syscalls leaves nothing to trace");
	return NULL;
}

bool trace_shows_calls(const struct trace_arguments *arguments)
{
	return choice_or(arguments->syscalls,
			 selection_names_calls(&arguments->selection) ||
				 (!arguments->faults && !arguments->selection.events.count));
}

struct tacho_error *trace_choose_events(struct trace_arguments *arguments, struct machine *machine,
					struct trace_request request, struct trace_plan *plan)
{
	struct sampling_options *sampling = &arguments->record.sampling;
	string_vec *words = &arguments->record.events.words;

	if (arguments->faults & MAJOR_FAULTS)
		TRY(VEC_PUSH(words, "major-faults/period=1/"));
	if (arguments->faults & MINOR_FAULTS)
		TRY(VEC_PUSH(words, "minor-faults/period=1/"));
	sampling->data_address |= arguments->faults;
	sampling->data_mmap |= arguments->faults;
	sampling->cpu = true;
	sampling->user_callchains |= !words->count;
	request.selection = &arguments->selection;
	request.stacks = sampling->call_graph.mode != CALL_GRAPH_NONE;
	return trace_shows_calls(arguments) ? trace_plan_make(machine, &request, plan) : NULL;
}
