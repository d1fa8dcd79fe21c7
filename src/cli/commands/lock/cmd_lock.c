#include "base/text.h"
#include "cli/commands/sched/traced_command.h"
#include "cli/output_file.h"
#include "machine/tracefs.h"
#include "view/lock/lock_view.h"

struct lock_arguments {
	struct traced_arguments traced;
	struct lock_options lock;
	struct lock_view_options view;
	struct record_arguments record;
	const char *separator, *output;
	bool by_thread, by_address, by_holder, quiet;
};

static struct tacho_error *set_types(void *field, const char *text)
{
	*(const char **)field = text;
	return lock_types_check(text);
}

#define AT(field) offsetof(struct lock_arguments, field)
#define FIGURES "wait_total|contended|wait_max|avg_wait|wait_min|acquired,..."

static const struct option table_options[] = {
	{'t', "threads", NULL, "a row for each thread that waited", OPTION_FLAG, AT(by_thread)},
	{'k', "key", FIGURES, "order the rows by these (default: wait_total)", OPTION_CALL,
	 AT(view.sort), .parse = lock_parse_figures},
	{'F', "field", FIGURES, "show these figures", OPTION_CALL, AT(view.fields),
	 .parse = lock_parse_figures},
	{'E', "entries", "N", "show only the first N rows", OPTION_INT, AT(view.entries)},
	{'Y', "type-filter", "TYPES",
	 "only these types, such as kernel, user, rwsem, rwsem:W, mutex or cond", OPTION_CALL,
	 AT(lock.types), .parse = set_types},
	{'L', "lock-filter", "LOCKS", "only the locks of these names or addresses", OPTION_TEXT,
	 AT(lock.locks)},
	{'S', "callstack-filter", "NAMES", "only waits with one of these functions in their stack",
	 OPTION_TEXT, AT(lock.functions)},
	{'x', "field-separator", "TEXT", "print CSV, with times in nanoseconds", OPTION_TEXT,
	 AT(separator)},
	{'v', "verbose", NULL, "show the stack of each row's longest wait", OPTION_FLAG,
	 AT(view.with_stacks)},
	{'q', "quiet", NULL, "print neither the header nor notes", OPTION_FLAG, AT(quiet)},
	{0, "output", "FILE", "write the table to this file", OPTION_TEXT, AT(output),
	 .completion = COMPLETE_FILE},
	{0, "comms", "NAMES", "only the waits of these commands", OPTION_TEXT,
	 AT(traced.recording.stream.filter.comms)},
	{0},
};

static const struct option contention_options[] = {
	{'l', "lock-addr", NULL, "a row for each lock", OPTION_FLAG, AT(by_address)},
	{'o', "lock-owner", NULL, "a row for each thread that held a program's lock", OPTION_FLAG,
	 AT(by_holder)},
	{0, "stack-skip", "N", "take a kernel lock's caller from this depth of the stack",
	 OPTION_INT, AT(lock.stack_skip)},
	{0, "max-stack", "N", "keep the innermost N frames of each stack (default: all)",
	 OPTION_INT, AT(traced.recording.max_stack)},
	{'a', "all-cpus", NULL, "record every CPU first", OPTION_FLAG, AT(record.target.all_cpus)},
	{'C', "cpu", "CPUS", "record these CPUs first", OPTION_TEXT, AT(record.target.cpus)},
	{'p', "pid", "PIDS", "record these processes first", OPTION_LIST, AT(record.target.pids),
	 .completion = COMPLETE_PID},
	{0, "tid", "TIDS", "record these threads first", OPTION_LIST, AT(record.target.tids)},
	{'b', "use-bpf", NULL, "no effect: a command or a target is recorded without BPF",
	 OPTION_NO_EFFECT},
	{0},
};

static const struct option report_options[] = {
	{'c', "combine-locks", NULL, "one row for all the locks of a name", OPTION_FLAG,
	 AT(lock.combines_names)},
	{0},
};

/* A copy of the stack is what finds a program's function, but is too slow under a spinlock. */
static struct tacho_error *record_locks(struct invocation *call, struct record_arguments *arguments)
{
	AUTO(machine_destroy_p) struct machine *machine = NULL;
	AUTO_VEC tracepoint_vec found = {0};
	const char *events[] = {"syscalls:sys_enter_futex",
				WITH_STACKS("syscalls:sys_exit_futex", "no"),
				WITH_STACKS("lock:contention_begin", "fp"),
				WITH_STACKS("lock:contention_end", "no"), NULL};

	TRY(machine_create(&machine));
	TRY(tracepoints_match(machine, "lock", "contention_begin", &found));
	if (!found.count) {
		note(call->notes,
		     "recording only the locks of programs, since this kernel does not "
		     "trace waits for its own; Linux 5.19 and later do");
		events[2] = NULL;
	}
	if (arguments->sampling.call_graph.mode == CALL_GRAPH_NONE)
		arguments->sampling.call_graph.mode = CALL_GRAPH_UNWIND;
	/* A lock's name comes from the mapping that holds it. */
	arguments->sampling.data_mmap = true;
	return record_tracepoints(call, arguments, events);
}

static struct tacho_error *print_table(struct invocation *call,
				       const struct lock_arguments *arguments,
				       const struct table *table)
{
	if (!table->row_count)
		note(call->notes, "there was no such wait for a lock");
	return table_print(call->out, table,
			   &(struct text_style){.separator = arguments->separator,
						.hides_header = arguments->quiet});
}

static struct tacho_error *show(struct invocation *call, struct lock_arguments *arguments)
{
	AUTO(traced_job_close) struct traced_job job = {0};
	AUTO(lock_waits_free) struct lock_waits waits = {0};
	struct table *table;

	arguments->traced.interface.stdio |= arguments->separator || arguments->output;
	TRY(traced_job_open(&job, call, &arguments->traced));
	TRY(lock_waits_load(&waits, job.stream, &arguments->lock));
	lock_waits_state_trust(&waits, job.notes);
	arguments->view.for_programs = arguments->traced.json;
	arguments->view.in_nanoseconds = arguments->separator;
	arguments->view.with_stacks =
		job.tui || (arguments->view.with_stacks && !arguments->separator);
	TRY(lock_table(&waits, &arguments->view, &table));
	TRY(TRACED_JOB_SHOW(&job, {.title = "Waits for locks", .key = "locks", .table = table}));
	return job.is_text ? print_table(call, arguments, table) : NULL;
}

static struct tacho_error *record_first(struct invocation *call, struct lock_arguments *arguments)
{
	const struct target_spec *target = &arguments->record.target;

	if (!call->argc && !names_tasks(target) && !target->all_cpus && !target->cpus)
		return NULL;
	if (arguments->traced.recording.input)
		return error_hint(error_new("-i reads a recording, but a command, -a, -C, -p and "
					    "--tid make a new one"),
				  "choose a recording's waits with --comms");
	arguments->record.quiet = arguments->quiet;
	TRY(record_locks(call, &arguments->record));
	arguments->traced.recording.input = arguments->record.recorder.path;
	call->argc = 0;
	return NULL;
}

static void lock_arguments_free(struct lock_arguments *arguments)
{
	record_arguments_free(&arguments->record);
}

static struct tacho_error *run_table(struct invocation *call, bool is_report)
{
	AUTO(lock_arguments_free) struct lock_arguments arguments = {.view.is_report = is_report};
	AUTO(output_file_close) struct output_file file = {0};

	TRY(parse_options(call, &arguments));
	call->quiet = arguments.quiet;
	if (arguments.by_address && (arguments.by_thread || arguments.by_holder))
		return error_new("-l makes a row for each lock, so it goes with neither -t nor -o");
	if (arguments.view.entries < 0 || arguments.lock.stack_skip < 0)
		return error_new("--entries and --stack-skip take a number of 0 or more");
	arguments.lock.grouping = arguments.by_holder                 ? BY_HOLDING_THREAD
				  : arguments.by_thread               ? BY_WAITING_THREAD
				  : arguments.by_address || is_report ? BY_LOCK_ADDRESS
								      : BY_LOCK_CALLER;
	if (!is_report)
		TRY(record_first(call, &arguments));
	if (arguments.output)
		TRY(refuse_own_input(&arguments.traced.recording, arguments.output));
	TRY(output_file_open(call, arguments.output, &file));
	struct invocation to_file = *call;

	to_file.out = file.out;
	TRY(show(&to_file, &arguments));
	return output_file_commit(&file);
}

static struct tacho_error *run_contention(struct invocation *call)
{
	return run_table(call, false);
}

static struct tacho_error *run_report(struct invocation *call)
{
	return run_table(call, true);
}

static struct tacho_error *run_record(struct invocation *call)
{
	AUTO(record_arguments_free) struct record_arguments arguments = {0};

	TRY(parse_options(call, &arguments));
	return record_locks(call, &arguments);
}

static const struct command lock_record = {
	.name = "lock record",
	.summary = "record waits for locks",
	.usage = "[OPTIONS] [--] COMMAND...\n[OPTIONS] -p PID | -a [[--] COMMAND...]",
	.description = "Record each wait for one of the kernel's locks, and each wait and wake-up "
		       "of a futex, with their stacks.",
	.groups = (const struct option_group[]){RECORD_OPTION_GROUPS(0), {0}},
	.options_first = true,
	.run = run_record,
};

static const struct command lock_contention = {
	.name = "lock contention",
	.summary = "show who waited for locks, and who held them",
	.usage = "[OPTIONS]\n[OPTIONS] [-p PID | -a] [[--] COMMAND...]",
	.description = "Show the waits for locks by the function that asked for the lock. Given a "
		       "command or a target, record it into perf.data first.",
	.groups = (const struct option_group[]){{contention_options, 0},
						{table_options, 0, .overrides = "-k -v --verbose"},
						TRACED_OPTION_GROUPS,
						{0}},
	.options_first = true,
	.run = run_contention,
};

static const struct command lock_report = {
	.name = "lock report",
	.summary = "show the waits for each lock",
	.usage = "[OPTIONS]",
	.description = "Show the number, total and extremes of the waits for each lock.",
	.groups = (const struct option_group[]){{report_options, 0},
						{table_options, 0, .overrides = "-k -v --verbose"},
						TRACED_OPTION_GROUPS,
						{0}},
	.run = run_report,
};

static const struct command lock_script = {
	.name = "lock script",
	.summary = "print every event",
	.usage = "[SCRIPT_OPTIONS]",
	.description = "The same as 'tacho script', with its options.",
	.groups = script_groups,
	.run = run_as_script,
};

const struct command cmd_lock = {
	.name = "lock",
	.summary = "find the locks that threads wait for",
	.usage = "[-i FILE] record|contention|report|script ...",
	.description = "Record and show the waits for the kernel's locks, and for the mutexes and "
		       "other locks of programs.",
	.groups = (const struct option_group[]){{input_options, 0}, {0}},
	.options_first = true,
	.subcommands = (const struct command *const[]){&lock_record, &lock_contention, &lock_report,
						       &lock_script, NULL},
	.run = run_with_leading_options,
};
