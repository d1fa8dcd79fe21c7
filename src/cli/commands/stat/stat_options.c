#include "cli/commands/stat/stat_options.h"

#include "base/text.h"
#include "cli/target_options.h"

#define LONGEST_MS (UINT64_C(366) * 24 * 3600 * 1000)

void stat_arguments_free(struct stat_arguments *arguments)
{
	count_request_free(&arguments->request);
	target_spec_free(&arguments->target);
	machine_names_close(&arguments->names);
}

static struct tacho_error *aggregate(struct stat_output_arguments *output, enum aggregation by)
{
	if (output->has_aggregation && output->aggregation != by)
		return error_new("counts are added up per %s already, and can be only one way",
				 aggregation_name(output->aggregation));
	output->has_aggregation = true;
	output->aggregation = by;
	return NULL;
}

#define DEFINE_AGGREGATION(function, by)                                            \
	static struct tacho_error *function(void *output, UNUSED const char *value) \
	{                                                                           \
		return aggregate(output, by);                                       \
	}
DEFINE_AGGREGATION(per_cpu, AGGREGATE_CPU)
DEFINE_AGGREGATION(per_core, AGGREGATE_CORE)
DEFINE_AGGREGATION(per_cluster, AGGREGATE_CLUSTER)
DEFINE_AGGREGATION(per_die, AGGREGATE_DIE)
DEFINE_AGGREGATION(per_socket, AGGREGATE_SOCKET)
DEFINE_AGGREGATION(per_node, AGGREGATE_NODE)
DEFINE_AGGREGATION(per_thread, AGGREGATE_THREAD)

static struct tacho_error *per_cache(void *field, const char *level)
{
	struct stat_output_arguments *output = field;

	if (*level && ((*level | ' ') != 'l' || !parse_int(level + 1, &output->cache_level) ||
		       output->cache_level < 1))
		return error_new("'%s' is not a cache level such as L2", level);
	return aggregate(output, AGGREGATE_CACHE);
}

static struct tacho_error *add_filter(void *field, const char *filter)
{
	struct count_request *request = field;

	if (!request->events.count)
		return error_new("it must follow the -e option of a tracepoint");
	TRY(VEC_EXTEND_TO(&request->filters, request->events.count));
	request->filters.items[request->events.count - 1] = filter;
	return NULL;
}

#define AT(field) .offset = offsetof(struct stat_arguments, field)

const struct option stat_count_options[] = {
	{'e', "event", "EVENT,...", "count these events; 'tacho list' shows them", OPTION_LIST,
	 AT(request.events), .completion = COMPLETE_EVENT},
	{0, "filter", "FILTER", "count the tracepoint before it only where this holds", OPTION_CALL,
	 AT(request), .parse = add_filter},
	{'M', "metrics", "METRIC,...", "compute these metrics or groups of metrics", OPTION_LIST,
	 AT(request.metrics), .completion = COMPLETE_METRIC},
	{0, "topdown", NULL,
	 "split the pipeline's slots by what became of them, and name the bottleneck", OPTION_FLAG,
	 AT(topdown)},
	{0, "td-level", "N", "how deep --topdown goes; 0 is as deep as the catalog", OPTION_INT,
	 AT(topdown_level)},
	{0, "drill", NULL,
	 "run the command again for each level of --topdown, counting only below the worst share",
	 OPTION_FLAG, AT(drill)},
	{0, "td-unfold", NULL,
	 "below level 2, also show the shares that are not over their thresholds", OPTION_FLAG,
	 AT(unfold)},
	{0, "workload", "client|server|hpc",
	 "judge top-down shares by the usual ranges for this kind of program", OPTION_TEXT,
	 AT(output.workload)},
	{'T', "transaction", NULL, "the metrics of Intel's transactional memory", OPTION_FLAG,
	 AT(transactions)},
	{0, "smi-cost", NULL,
	 "the number of system management interrupts, and their share of cycles", OPTION_FLAG,
	 AT(smi_cost)},
	{0, "iostat", "list",
	 "the traffic through each PCIe root port of an Intel server, or the ports", OPTION_TEXT,
	 AT(iostat), .implied = ""},
	{0, "affinity", NULL, "no effect: counters are read from where tacho runs",
	 OPTION_NO_EFFECT},
	{'d', "detailed", NULL, "add cache events; twice for TLBs, three times for prefetches",
	 OPTION_COUNT, AT(request.detail)},
	{'n', "null", NULL, "count nothing, and only take the time", OPTION_FLAG,
	 AT(request.no_events)},
	{0, "exact", NULL,
	 "run the command once for each set of events, so that none has to take turns", OPTION_FLAG,
	 AT(request.exact)},
	{0, "metric-no-group", NULL, "do not count a metric's events together", OPTION_FLAG,
	 AT(request.packing.no_group)},
	{0, "metric-no-merge", NULL, "do not share events between metrics", OPTION_FLAG,
	 AT(request.packing.no_merge)},
	{0, "metric-no-threshold", NULL, "count no further events for the sake of thresholds",
	 OPTION_FLAG, AT(request.packing.no_threshold)},
	{0, "all-user", NULL, "count only in user space", OPTION_FLAG, AT(request.all_user)},
	{0, "all-kernel", NULL, "count only in the kernel", OPTION_FLAG, AT(request.all_kernel)},
	{0, "for-each-cgroup", "NAME,...",
	 "count every event in each of these cgroups, which may be regular expressions",
	 OPTION_TEXT, AT(request.each_cgroup)},
	{'i', "no-inherit", NULL, "leave out the children and new threads of the tasks",
	 OPTION_FLAG, AT(schedule.no_inherit)},
	{'I', "interval-print", "MS", "print the counts at this interval", OPTION_U64,
	 AT(schedule.interval_ms)},
	{0, "interval-count", "N", "stop after N intervals", OPTION_U64,
	 AT(schedule.interval_count)},
	{0, "prometheus", "FILE",
	 "with -I, keep the counts and metrics in a file for node_exporter", OPTION_TEXT,
	 AT(prometheus), .completion = COMPLETE_FILE},
	{0, "timeout", "MS", "stop after this time, and end the command", OPTION_U64,
	 AT(schedule.timeout_ms)},
	{'D', "delay", "MS", DELAY_HELP, OPTION_TEXT, AT(delay)},
	{0, "control", CONTROL_ARGUMENT, CONTROL_HELP, OPTION_TEXT, AT(control)},
	{'r', "repeat", "N",
	 "run the command N times, and show the mean and its error; 0 runs it for ever", OPTION_INT,
	 AT(schedule.repeat)},
	{0, "table", NULL, "with -r, show the time of each run", OPTION_FLAG, AT(table)},
	{0, "pre", "COMMAND", "run this shell command before each run", OPTION_TEXT,
	 AT(schedule.before)},
	{0, "post", "COMMAND", "run this shell command after each run", OPTION_TEXT,
	 AT(schedule.after)},
	{'S', "sync", NULL, "write out the file systems' caches before each run", OPTION_FLAG,
	 AT(schedule.sync)},
	{'v', "verbose", NULL, "say why an event is not supported", OPTION_COUNT,
	 AT(schedule.verbose)},
	{0, "quiet", NULL, "print no results and no notes", OPTION_FLAG, AT(quiet)},
	{0},
};

const struct option stat_file_options[] = {
	{'o', "output", "FILE", "print to this file, not to standard error", OPTION_TEXT,
	 AT(output.path), .completion = COMPLETE_FILE},
	{0},
};

const struct option stat_output_options[] = {
	{'x', "field-separator", "TEXT", "print CSV with this between the fields", OPTION_TEXT,
	 AT(output.separator)},
	{'j', "json-output", NULL, "print a JSON object for each line", OPTION_FLAG,
	 AT(output.json)},
	{0, "json", NULL, "the same as -j", OPTION_FLAG, AT(output.json)},
	{0, "append", NULL, "add to the file of printed results", OPTION_FLAG, AT(output.append)},
	{0, "log-fd", "N", "print to this descriptor", OPTION_INT, AT(output.log_fd)},
	{0, "metric-only", NULL, "print the metrics as a table, without the counts", OPTION_FLAG,
	 AT(output.metric_only)},
	{'A', "no-aggr", NULL, "show each CPU, and each box of an uncore PMU", OPTION_CALL,
	 AT(output), .parse = per_cpu},
	{0, "no-merge", NULL, "show each box of an uncore PMU", OPTION_FLAG, AT(output.no_merge)},
	{0, "per-thread", NULL, "show each thread", OPTION_CALL, AT(output), .parse = per_thread},
	{0, "per-core", NULL, "show each core", OPTION_CALL, AT(output), .parse = per_core},
	{0, "per-cluster", NULL, "show each cluster", OPTION_CALL, AT(output),
	 .parse = per_cluster},
	{0, "per-cache", "LEVEL", "show each cache of a level, by default the last", OPTION_CALL,
	 AT(output), .implied = "", .parse = per_cache},
	{0, "per-die", NULL, "show each die", OPTION_CALL, AT(output), .parse = per_die},
	{0, "per-socket", NULL, "show each socket", OPTION_CALL, AT(output), .parse = per_socket},
	{0, "per-node", NULL, "show each NUMA node", OPTION_CALL, AT(output), .parse = per_node},
	{0, "percore-show-thread", NULL,
	 "with -A, show the core's count of a percore event for each of its CPUs", OPTION_FLAG,
	 AT(output.threads_of_cores)},
	{0, "hybrid-merge", NULL, "add up each event over the core types", OPTION_FLAG,
	 AT(output.hybrid_merge)},
	{0, "no-scale", NULL, "do not make up for the time that an event waited for a counter",
	 OPTION_FLAG, AT(output.no_scale)},
	{0, "hide-zero-events", NULL, "leave out counts of zero", OPTION_FLAG,
	 AT(output.hide_zeros)},
	{'B', "big-num", NULL, "put commas in large numbers, by default if the locale does",
	 OPTION_CHOICE, AT(output.big_numbers)},
	{0, "summary", NULL, "after the intervals, print their total", OPTION_FLAG,
	 AT(output.summary)},
	{0, "no-csv-summary", NULL, "do not start that total's CSV lines with 'summary'",
	 OPTION_FLAG, AT(output.no_csv_summary)},
	{0, "interval-clear", NULL, "clear the screen before each interval", OPTION_FLAG,
	 AT(output.interval_clear)},
	{0},
};

static const char *find_conflict(const struct stat_arguments *a, bool has_command)
{
	const struct {
		bool found;
		const char *text;
	} conflicts[] = {
		{a->schedule.repeat < 0, "-r takes 0 or more runs"},
		{a->topdown_level < -1, "--td-level takes 0 or more"},
		{a->schedule.interval_ms > LONGEST_MS || a->schedule.timeout_ms > LONGEST_MS,
		 "-I and --timeout take at most a year"},
		{a->schedule.repeat != 1 && !has_command, "-r needs a command to repeat"},
		{a->request.exact && !has_command, "--exact needs a command to repeat"},
		{a->request.exact && a->schedule.interval_ms,
		 "--exact repeats the command, so it cannot go with -I"},
		{a->recording && (a->schedule.repeat != 1 || a->request.exact),
		 "'stat record' stores one run, so it cannot go with -r or --exact"},
		{a->drill && !has_command, "--drill needs a command to repeat"},
		{a->drill && (a->schedule.interval_ms || a->recording || !a->schedule.repeat),
		 "--drill repeats the command, so it cannot go with -I, -r 0 or 'stat record'"},
		{a->drill && (a->output.has_aggregation || a->request.each_cgroup),
		 "--drill follows one tree, so it cannot go with -A, --per-* or --for-each-cgroup"},
		{a->drill && (a->request.events.count || a->request.metrics.count ||
			      a->request.detail || a->request.no_events),
		 "--drill chooses the events, so it cannot go with -e, -M, -d or -n"},
		{a->schedule.interval_count && !a->schedule.interval_ms,
		 "--interval-count needs -I"},
		{a->prometheus && !a->schedule.interval_ms,
		 "--prometheus needs -I, for how often to write the file"},
		{a->table && a->schedule.repeat < 2, "--table needs -r with 2 or more runs"},
		{a->request.all_user && a->request.all_kernel,
		 "--all-user and --all-kernel together would count nothing"},
		{a->request.each_cgroup && a->target.cgroups.count,
		 "-G and --for-each-cgroup cannot go together"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(conflicts); i++)
		if (conflicts[i].found)
			return conflicts[i].text;
	return NULL;
}

struct tacho_error *stat_arguments_settle(struct stat_arguments *arguments, bool has_command)
{
	enum { DEEPEST = 16 };
	const char *conflict = find_conflict(arguments, has_command);

	if (conflict)
		return error_hint(error_new("%s", conflict), "see 'tacho stat --help'");
	if (arguments->topdown || arguments->topdown_level >= 0 ||
	    (arguments->output.workload && !arguments->request.metrics.count))
		arguments->request.topdown_level = arguments->topdown_level < 0 ? 1
						   : arguments->topdown_level
							   ? arguments->topdown_level
							   : DEEPEST;
	if (arguments->drill) {
		arguments->deepest_drilled =
			arguments->topdown_level > 0 ? arguments->topdown_level : DEEPEST;
		arguments->request.topdown_level = 1;
	}
	/* Only a CPU can be counted for a cgroup. */
	if ((arguments->request.each_cgroup || arguments->target.cgroups.count) &&
	    !arguments->target.cpus)
		arguments->target.all_cpus = true;
	return NULL;
}
