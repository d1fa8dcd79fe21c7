#include "cli/commands/mem/memory_record.h"
#include "cli/commands/report/report_command.h"
#include "perfdata/decode/data_source.h"
#include "profile/memory/memory_place.h"
#include "sample/memory_events.h"
#include "view/memory/memory_levels_view.h"

struct mem_arguments {
	struct memory_record_arguments record; /* first, since it parses into this */
	struct report_arguments report;
	bool by_type, page_sizes;
};

struct memory_report {
	unsigned accesses; /* 0: all */
	bool by_type;
	struct memory_levels levels;
};

static void arguments_free(struct mem_arguments *arguments)
{
	memory_record_arguments_free(&arguments->record);
}

static void memory_report_free(struct memory_report *report)
{
	memory_levels_free(&report->levels);
}

static struct tacho_error *prepare(void *context, const struct recording_info *info,
				   struct report_arguments *arguments)
{
	bool has_sources = false, has_addresses = false;

	VEC_FOREACH(event, &info->events) {
		has_sources |= event_has_data_source(*event);
		has_addresses |= !!((*event)->attr.sample_type & PERF_SAMPLE_ADDR);
	}
	if (!has_sources && !has_addresses)
		return error_hint(error_new("the recording has no memory accesses"),
				  "make one with 'tacho mem record'");
	if (!has_sources && ((struct memory_report *)context)->accesses)
		return error_hint(error_new("the recording does not tell loads from stores"),
				  "leave out -t");
	if (((struct memory_report *)context)->by_type)
		arguments->request.layout.default_sort =
			has_sources ? "mem,snoop,tlb,type,typeoff" : "type,typeoff";
	else if (!has_sources)
		arguments->request.layout.default_sort = "symbol,dso,symbol_daddr,dso_daddr";
	arguments->request.mem_mode = arguments->request.layout.samples = true;
	return NULL;
}

static struct tacho_error *take_sample(void *context, struct report *report,
				       const struct resolved_sample *resolved, bool *keep)
{
	struct memory_report *memory = context;

	if (memory->accesses) {
		struct data_source source = data_source_decode(resolved->sample->data_src);

		*keep = data_source_kind(&source) & memory->accesses;
	}
	if (!*keep || !resolved_is_shown(report->stream, resolved))
		return NULL;
	return memory_levels_add(&memory->levels, report->stream->info, resolved->sample);
}

static struct tacho_error *print_preface(void *context, UNUSED struct report *report,
					 struct out *out)
{
	struct memory_report *memory = context;

	return print_memory_levels(out, &memory->levels);
}

static struct tacho_error *write_json(void *context, UNUSED struct report *report,
				      struct json_out *json)
{
	struct memory_report *memory = context;

	return json_out_memory_levels(json, &memory->levels);
}

static struct tacho_error *report(struct invocation *call, struct mem_arguments *arguments)
{
	static const char *const more_keys[2][2] = {{NULL, "+data_page_size"},
						    {"+phys_daddr", "+phys_daddr,data_page_size"}};
	AUTO(memory_report_free) struct memory_report memory = {0};

	TRY(parse_options(call, arguments));
	TRY(refuse_operands(call));
	memory.by_type = arguments->by_type;
	if (!arguments->report.request.layout.sort)
		arguments->report.request.layout.sort =
			more_keys[arguments->record.request.physical_addresses]
				 [arguments->page_sizes];
	if (arguments->record.types)
		TRY(memory_accesses_parse(arguments->record.types, &memory.accesses));
	return run_report(
		call, &arguments->report,
		&(struct report_variant){.context = &memory,
					 .on_sample = take_sample,
					 .prepare = prepare,
					 .print_preface = arguments->report.table.hides_header
								  ? NULL
								  : print_preface,
					 .write_json = write_json});
}

#define AT(field) offsetof(struct mem_arguments, field)

/* perf's 'mem report' hands -t on to 'report', where it sets the separator. */
static struct tacho_error *set_type_or_separator(void *field, const char *text)
{
	struct mem_arguments *arguments = field;

	*(strlen(text) > 2 ? &arguments->record.types : &arguments->report.table.separator) = text;
	return NULL;
}

static const struct option type_options[] = {
	{'t', "type", "load|store|load,store", "only these operations", OPTION_CALL,
	 .parse = set_type_or_separator},
	{0},
};

static const struct option address_options[] = {
	{'p', "phys-data", NULL,
	 "record physical addresses; with process ids after it, measure those processes",
	 OPTION_FLAG, AT(record.request.physical_addresses)},
	{0},
};

static const struct option table_options[] = {
	{'x', "field-separator", "TEXT", "put this between the columns", OPTION_TEXT,
	 AT(report.table.separator)},
	{0},
};

static const struct option report_only_options[] = {
	{'p', "phys-data", NULL, "add a column of physical addresses", OPTION_FLAG,
	 AT(record.request.physical_addresses)},
	{0, "data-page-size", NULL, "add a column of the data's page size", OPTION_FLAG,
	 AT(page_sizes)},
	{'T', "type-profile", NULL, "group by the type and the field that were accessed",
	 OPTION_FLAG, AT(by_type)},
	{0},
};

static struct tacho_error *run(struct invocation *call);

static const struct command mem_record = {
	.name = "mem record",
	.summary = "sample loads and stores",
	.usage = "[OPTIONS] [--] [RECORD_OPTIONS] COMMAND...",
	.description =
		"Record with this machine's memory events: Intel's mem-loads and mem-stores, AMD's "
		"IBS or Arm's SPE. After --, every letter means what it does for 'tacho record'.",
	.groups = (const struct option_group[]){{type_options, 0, .overrides = "-t"},
						{address_options, 0, .overrides = "-p --phys-data"},
						{memory_record_options, AT(record),
						 .overrides = MEMORY_RECORD_OVERRIDES},
						RECORD_OPTION_GROUPS(AT(record.record)),
						{0}},
	.options_first = true,
	.run = run,
};

static const struct command mem_report = {
	.name = "mem report",
	.summary = "show where loads and stores were served, and how long they took",
	.usage = "[OPTIONS]",
	.description =
		"Show the memory hierarchy, and then the samples as 'tacho report' does, "
		"with shares of the summed latency. Further sort keys are mem, cache, "
		"memory, region, snoop, tlb, locked, blocked, op, symbol_daddr, dso_daddr, "
		"dcacheline, type, typeoff, typecln, phys_daddr, data_page_size and local_weight.",
	.groups = (const struct option_group[]){{type_options, 0, .overrides = "-t"},
						{table_options, 0,
						 .overrides = "-x --field-separator"},
						{report_only_options, 0, .overrides = "-p"},
						REPORT_OPTION_GROUPS(AT(report)),
						{0}},
	.run = run,
};

static struct tacho_error *run(struct invocation *call)
{
	AUTO(arguments_free) struct mem_arguments arguments = {0};

	if (call->command->subcommands) {
		TRY(parse_options(call, &arguments));
		TRY(enter_subcommand(call));
	}
	return call->command == &mem_record ? memory_record_run(call, &arguments.record)
					    : report(call, &arguments);
}

const struct command cmd_mem = {
	.name = "mem",
	.summary = "profile memory accesses",
	.usage = "[OPTIONS] record|report ...",
	.description = "Sample loads and stores, and report them by the level that served them, by "
		       "data and by code.",
	.groups = (const struct option_group[]){{type_options, 0},
						{address_options, 0},
						{table_options, 0},
						{input_options, AT(report)},
						{0}},
	.options_first = true,
	.subcommands = (const struct command *const[]){&mem_record, &mem_report, NULL},
	.run = run,
};
