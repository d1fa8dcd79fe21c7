#include "base/text.h"
#include "cli/commands/stat/stat_output.h"
#include "cli/recording_options.h"
#include "cli/target_options.h"
#include "count/stored/stat_reader.h"

#define AT(field) offsetof(struct stat_arguments, field)
#define COUNTING_GROUPS                                                                      \
	{stat_count_options, 0}, {target_options, AT(target)}, {cgroup_options, AT(target)}, \
		{catalog_layer_options, AT(names)},                                          \
	{                                                                                    \
		stat_output_options, 0                                                       \
	}

static struct tacho_error *print_rounds(struct stat_reader *reader, struct stat_output *output)
{
	AUTO(readings_free) struct readings before = {0};
	AUTO(readings_free) struct readings change = {0};
	struct stat_summary summary = {.subject = reader->subject, .runs = 1, .passes = 1};
	bool intervals = output->printer.style.intervals = reader->settings.interval_ms;

	for (bool found = true; found && intervals;) {
		TRY(readings_advance(&reader->plan.list, &reader->readings, &before, &change));
		if (!reader->is_final)
			TRY(stat_output_interval(output, &change, reader->readings.times.duration));
		TRY(stat_reader_next(reader, &found));
	}
	if (intervals && !output->arguments->summary)
		return NULL;
	tallies_reset(&output->tallies);
	TRY(tallies_add(&output->tallies, &reader->readings));
	return stat_output_print(output, &summary);
}

static struct tacho_error *report(struct invocation *call, struct stat_arguments *arguments)
{
	struct stat_output_arguments *shown = &arguments->output;
	AUTO(stat_reader_close) struct stat_reader reader = {0};
	AUTO(stat_output_close) struct stat_output output = {0};

	TRY(refuse_operands(call));
	TRY(stat_output_open(call, shown, &output));
	TRY(stat_reader_open(
		recording_path(&(struct recording_arguments){.input = arguments->recording}),
		&output.notes, &reader));
	if (!shown->has_aggregation)
		shown->aggregation = reader.settings.aggregation;
	shown->no_scale |= reader.settings.no_scale;
	TRY(stat_reader_check_aggregation(&reader, shown->aggregation));
	TRY(stat_output_begin(&output, &reader.plan, &reader.topology));
	return print_rounds(&reader, &output);
}

static struct tacho_error *run(struct invocation *call);

static const struct option record_options[] = {
	{'o', "output", "FILE",
	 "store the counts in this file, not in perf.data; - is standard output", OPTION_TEXT,
	 AT(recording), .completion = COMPLETE_FILE},
	{0},
};

static const struct command stat_record = {
	.name = "stat record",
	.summary = "count events, and store the counts",
	.usage = "[OPTIONS] [--] [COMMAND...]",
	.description = "Count as 'tacho stat' does, and store every CPU's or thread's counts for "
		       "'tacho stat report'.",
	.groups = (const struct option_group[]){{record_options, 0, .overrides = "-o --output"},
						COUNTING_GROUPS,
						{0}},
	.options_first = true,
	.run = run,
};

static const struct option report_options[] = {
	{'i', "input", "FILE", "read this file, not perf.data; - is standard input", OPTION_TEXT,
	 AT(recording), .only_once = true, .completion = COMPLETE_FILE},
	{0},
};

static const struct command stat_report = {
	.name = "stat report",
	.summary = "print stored counts",
	.usage = "[OPTIONS]",
	.description = "Print the counts that 'tacho stat record' or 'perf stat record' stored, "
		       "added up in any way that they allow.",
	.groups =
		(const struct option_group[]){
			{report_options, 0}, {stat_file_options, 0}, {stat_output_options, 0}, {0}},
	.run = run,
};

static struct tacho_error *run(struct invocation *call)
{
	AUTO(stat_arguments_free) struct stat_arguments arguments = STAT_DEFAULTS;
	bool has_dashes = false;

	for (int i = 0; i < call->argc; i++)
		has_dashes |= text_equal(call->argv[i], "--");
	TRY(parse_options(call, &arguments));
	for (int i = 0; i < call->argc; i++)
		has_dashes &= !text_equal(call->argv[i], "--");

	/* Options may come before a subcommand, but after -- every word is the workload's. */
	if (call->command->subcommands && !has_dashes && find_subcommand(call)) {
		TRY(enter_subcommand(call));
		TRY(parse_options(call, &arguments));
	}
	if (call->command == &stat_record && !arguments.recording)
		arguments.recording = "perf.data";
	return call->command == &stat_report ? report(call, &arguments)
					     : stat_run(call, &arguments);
}

const struct command cmd_stat = {
	.name = "stat",
	.summary = "count events and compute metrics",
	.usage = "[OPTIONS] [--] COMMAND...\n[OPTIONS] -p PID | -t TID | -a | -C CPUS [[--] "
		 "COMMAND...]",
	.description = "Count events while a command runs, or in running tasks or on CPUs until it "
		       "ends or tacho is interrupted. The results go to standard error, and the "
		       "exit status is the command's.",
	.groups = (const struct option_group[]){COUNTING_GROUPS, {stat_file_options, 0}, {0}},
	.options_first = true,
	.subcommands = (const struct command *const[]){&stat_record, &stat_report, NULL},
	.run = run,
};
