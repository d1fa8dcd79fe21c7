#include "cli/commands/record/record_command.h"

#include "base/text.h"

void record_arguments_free(struct record_arguments *arguments)
{
	event_arguments_free(&arguments->events);
	metric_arguments_free(&arguments->metrics);
	target_spec_free(&arguments->target);
	free(arguments->finished_path);
}

static struct tacho_error *set_registers(void *field, const char *text)
{
	return registers_parse(text, field);
}

static struct tacho_error *set_clock(void *field, const char *text)
{
	struct sampling_options *options = field;

	options->use_clock = true;
	return clock_parse(text, &options->clock);
}

struct tacho_error *set_compression_level(void *field, const char *text)
{
	enum { HIGHEST = 22 };
	int *level = field;

	return parse_int(text, level) && *level >= 0 && *level <= HIGHEST
		       ? NULL
		       : error_new("'%s' is not a level from 0 to %d", text, HIGHEST);
}

static struct tacho_error *set_switching(void *field, const char *text)
{
	return rotation_parse(text, field);
}

static struct tacho_error *set_keeping(void *field, const char *text)
{
	return keep_limit_parse(text, field);
}

static struct tacho_error *set_synthesis(void *field, const char *text)
{
	return synthesis_parse(text, field);
}

#define AT(field) .offset = offsetof(struct record_arguments, field)

const struct option record_options[] = {
	{'o', "output", "FILE", "write this file, not perf.data; - is standard output", OPTION_TEXT,
	 AT(recorder.path), .completion = COMPLETE_FILE},
	{'z', "compression-level", "N", "compress with zstd, by default at level 1", OPTION_CALL,
	 AT(recorder.compression_level), .implied = "1", .parse = set_compression_level},
	{0, "off-cpu", NULL, "add the event offcpu-time: how long threads were blocked, and where",
	 OPTION_FLAG, AT(sampling.off_cpu)},
	{0, "wall", NULL, "add every switch and wake-up, with stacks, for 'tacho why'", OPTION_FLAG,
	 AT(sampling.wall)},
	{0, "all-stacks", NULL, "with --wall, take a stack at every wait, however often they come",
	 OPTION_FLAG, AT(sampling.all_stacks)},
	{0, "runtimes", NULL,
	 "have Java, Node.js and Python name their code (default: in 'profile' and 'why')",
	 OPTION_CHOICE, AT(runtimes)},
	{0, "hybrid-merge", NULL, "on a hybrid machine, sample instructions as well as cycles",
	 OPTION_FLAG, AT(hybrid_merge)},
	{'D', "delay", "MS", DELAY_HELP, OPTION_TEXT, AT(delay)},
	{0, "control", CONTROL_ARGUMENT, CONTROL_HELP, OPTION_TEXT, AT(control)},
	{0, "switch-output", "signal|SIZE|TIME",
	 "start a new file on SIGUSR2, at a size such as 100M, or after a time such as 5m",
	 OPTION_CALL, AT(switching), .implied = "signal", .parse = set_switching},
	{0, "switch-output-event", "EVENT,...",
	 "start a new file at each hit of these events, which are not recorded", OPTION_TEXT,
	 AT(trigger), .completion = COMPLETE_EVENT},
	{0, "switch-max-files", "N", "keep only the last N of those files", OPTION_U64,
	 AT(switching.files_kept)},
	{0, "keep", "TIME|SIZE",
	 "be a flight recorder: keep the last 10m, or 500M, as segments in the folder of -o",
	 OPTION_CALL, AT(switching.keep), .parse = set_keeping},
	{0, "on-segment", "COMMAND",
	 "run this shell command for each finished file, with its path as $1 or as the last word",
	 OPTION_TEXT, AT(switching.command)},
	{0, "timestamp-filename", NULL, "put the time after the file's name", OPTION_FLAG,
	 AT(recorder.timestamped)},
	{0, "max-size", "SIZE", "stop once this much has been written", OPTION_SIZE, AT(max_size)},
	{0, "overwrite", NULL,
	 "keep only the newest samples, and write them at the end, on SIGUSR2 or on 'snapshot'",
	 OPTION_FLAG, AT(sampling.overwrite)},
	{'d', "data", NULL, "record the address of the data", OPTION_FLAG, AT(data)},
	{0, "sample-mem-info", NULL, "record where the data came from", OPTION_FLAG,
	 AT(sampling.data_source)},
	{0, "data-mmap", NULL, "record the mappings of data too", OPTION_FLAG,
	 AT(sampling.data_mmap)},
	{0, "phys-data", NULL, "record the physical address of the data", OPTION_FLAG,
	 AT(sampling.physical_address)},
	{0, "data-page-size", NULL, "record the size of the data's page", OPTION_FLAG,
	 AT(sampling.data_page_size)},
	{0, "code-page-size", NULL, "record the size of the code's page", OPTION_FLAG,
	 AT(sampling.code_page_size)},
	{'W', "weight", NULL, "record each sample's weight, such as a load's latency", OPTION_FLAG,
	 AT(sampling.weight)},
	{0, "transaction", NULL, "record transaction flags", OPTION_FLAG, AT(sampling.transaction)},
	{'I', "intr-regs", "REGISTER,...", "record the registers at the interrupt", OPTION_CALL,
	 AT(sampling.interrupt_registers), .implied = "", .parse = set_registers},
	{0, "user-regs", "REGISTER,...", "record the registers of user space", OPTION_CALL,
	 AT(sampling.user_registers), .implied = "", .parse = set_registers},
	{'R', "raw-samples", NULL, "record each event's raw data", OPTION_FLAG, AT(sampling.raw)},
	{0, "sample-cpu", NULL, "record the CPU", OPTION_FLAG, AT(sampling.cpu)},
	{0, "sample-identifier", NULL, "record the event's id, even where there is only one",
	 OPTION_FLAG, AT(sampling.identifier)},
	{'T', "timestamp", NULL, "record the time, which is the default", OPTION_CHOICE, AT(time)},
	{'P', "period", NULL, "record the period, even where it is fixed", OPTION_FLAG,
	 AT(sampling.with_period)},
	{0, "running-time", NULL, "record how long :S events were counting", OPTION_FLAG,
	 AT(sampling.running_time)},
	{'s', "stat", NULL, "record each thread's counts", OPTION_FLAG, AT(sampling.thread_counts)},
	{'n', "no-samples", NULL, "take no samples", OPTION_FLAG, AT(sampling.no_samples)},
	{0, "switch-events", NULL, "record context switches", OPTION_FLAG,
	 AT(sampling.switch_events)},
	{0, "latency", NULL, "record how many threads run, for 'report --latency'", OPTION_FLAG,
	 AT(sampling.switch_events)},
	{0, "namespaces", NULL, "record namespaces", OPTION_FLAG, AT(sampling.namespaces)},
	{0, "all-cgroups", NULL, "record each sample's cgroup", OPTION_FLAG, AT(sampling.cgroups)},
	{0, "user-callchains", NULL, "keep only the user's part of stacks", OPTION_FLAG,
	 AT(sampling.user_callchains)},
	{0, "kernel-callchains", NULL, "keep only the kernel's part of stacks", OPTION_FLAG,
	 AT(sampling.kernel_callchains)},
	{0, "no-python-frames", NULL,
	 "attach no BPF program to read Python's frames at each sample", OPTION_FLAG,
	 AT(sampling.no_python_frames)},
	{'k', "clockid", "CLOCK", "take times from this clock, such as mono", OPTION_CALL,
	 AT(sampling), .parse = set_clock},
	{'i', "no-inherit", NULL, "leave out the children and new threads of the tasks",
	 OPTION_FLAG, AT(sampling.no_inherit)},
	{0, "per-thread", NULL, "use a ring buffer for each thread, not for each CPU", OPTION_FLAG,
	 AT(sampling.per_thread)},
	{0, "threads", "LAYOUT",
	 "read the rings on these threads: a number, cpu, core, package, numa, or as in "
	 "0-3/0:4-7/4 (default: as the load needs)",
	 OPTION_TEXT, AT(sampling.threads), .implied = "cpu"},
	{0, "no-buffering", NULL, "take in each sample at once", OPTION_FLAG,
	 AT(sampling.no_buffering)},
	{0, "strict-freq", NULL, "fail if the kernel does not allow the frequency", OPTION_FLAG,
	 AT(sampling.strict_frequency)},
	{'r', "realtime", "PRIORITY", "record at this real-time priority", OPTION_INT,
	 AT(realtime)},
	{'B', "no-buildid", NULL, "list no build IDs, and keep no copies of objects", OPTION_FLAG,
	 AT(recorder.no_build_ids)},
	{'N', "no-buildid-cache", NULL, "keep no copies of objects", OPTION_FLAG,
	 AT(recorder.no_capture)},
	{0, "buildid-mmap", NULL, "put build IDs in the records of mappings, which is the default",
	 OPTION_CHOICE, AT(mmap_build_ids)},
	{0, "synth", "no|all|task|mmap|cgroup",
	 "describe only this of what ran before the recording (default: all)", OPTION_CALL,
	 AT(sampling), .parse = set_synthesis},
	{0, "tail-synthesize", NULL,
	 "no effect: every file describes its processes, also with --overwrite", OPTION_NO_EFFECT},
	{0, "num-thread-synthesize", "N", "no effect: one thread reads /proc", OPTION_NO_EFFECT},
	{0, "off-cpu-thresh", "MS", "no effect: every wait is stored with its own time",
	 OPTION_NO_EFFECT},
	{0, "affinity", "node|cpu", "no effect: threads that read rings stay on their CPUs' node",
	 OPTION_NO_EFFECT},
	{0, "mmap-flush", "SIZE", "no effect: rings are read in batches", OPTION_NO_EFFECT},
	{0, "buildid-all", NULL, "no effect: every mapped object's build ID is listed",
	 OPTION_NO_EFFECT},
	{0, "timestamp-boundary", NULL,
	 "no effect: the first and last sample times are always stored", OPTION_NO_EFFECT},
	{0, "aio", "N", "no effect: writes are batched, and leave the rings time to be read",
	 OPTION_NO_EFFECT, .implied = ""},
	{0, "no-bpf-event", NULL, "no effect: only the names of BPF programs are recorded",
	 OPTION_NO_EFFECT},
	{0, "dry-run", NULL, "check the options and events, and record nothing", OPTION_FLAG,
	 AT(dry_run)},
	{'v', "verbose", NULL, "list the events as they were opened", OPTION_COUNT, AT(verbose)},
	{'q', "quiet", NULL, "print only errors", OPTION_FLAG, AT(quiet)},
	{0},
};
