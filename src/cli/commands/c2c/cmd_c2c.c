#include "base/text.h"
#include "cli/commands/mem/memory_record.h"
#include "cli/interactive.h"
#include "cli/recording_options.h"
#include "profile/memory/memory_place.h"
#include "table/json.h"
#include "table/text.h"
#include "tui/outline.h"
#include "view/memory/contention_view.h"
#include "view/report/report_json.h"

struct c2c_arguments {
	struct recording_arguments recording;
	struct interface_arguments interface;
	struct contention_options contention;
	const char *call_graph;
	bool stats, json;
};

static struct tacho_error *set_display(void *field, const char *text)
{
	static const struct {
		const char *name;
		unsigned transfers;
	} kinds[] = {{"tot", ALL_TRANSFERS},
		     {"lcl", LOCAL_TRANSFERS},
		     {"rmt", REMOTE_TRANSFERS},
		     {"peer", PEER_TRANSFERS}};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (text_equal(text, kinds[i].name)) {
			*(unsigned *)field = kinds[i].transfers;
			return NULL;
		}
	}
	return error_new("'%s' is not tot, lcl, rmt or peer", text);
}

static struct tacho_error *set_coalesce(void *field, const char *text)
{
	static const char *const names[] = {"pid", "tid", "iaddr", "dso"};
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC string_vec words = {0};
	unsigned *bits = field;

	*bits = 0;
	TRY(text_split(&arena, text, ",", &words));
	VEC_FOREACH(word, &words) {
		size_t bit = 0;

		while (bit < ARRAY_SIZE(names) && !text_equal(*word, names[bit]))
			bit++;
		if (bit == ARRAY_SIZE(names))
			return error_new("'%s' is not pid, tid, iaddr or dso", *word);
		*bits |= 1U << bit;
	}
	return NULL;
}

#define AT(field) offsetof(struct c2c_arguments, field)

static const struct option report_options[] = {
	{'d', "display", "tot|lcl|rmt|peer",
	 "rank lines by all contended accesses, or by the local, the remote or the peer ones",
	 OPTION_CALL, AT(contention.transfers), .parse = set_display},
	{'c', "coalesce", "pid|tid|iaddr|dso,...",
	 "what tells the rows of one offset apart (default: pid,iaddr)", OPTION_CALL,
	 AT(contention.coalesce), .parse = set_coalesce},
	{0, "double-cl", NULL, "treat two adjacent lines as one, as prefetchers do", OPTION_FLAG,
	 AT(contention.double_lines)},
	{'g', "call-graph", "none|STYLE", "show the commonest stacks of each offset", OPTION_TEXT,
	 AT(call_graph), .implied = "graph"},
	{0, "show-all", NULL, "show lines with under 0.05% of the contention too", OPTION_FLAG,
	 AT(contention.shows_all)},
	{0, "stats", NULL, "print only the statistics", OPTION_FLAG, AT(stats)},
	{0, "json", NULL, "print JSON", OPTION_FLAG, AT(json)},
	{0, "full-symbols", NULL, "no effect: names are never cut", OPTION_NO_EFFECT},
	{'N', "node-info", NULL, "no effect: nodes are always shown", OPTION_NO_EFFECT},
	{0},
};

static struct tacho_error *load(struct c2c_arguments *arguments, struct stream *stream,
				struct contention *contention)
{
	bool has_sources = false;

	VEC_FOREACH(event, &stream->info->events)
		has_sources |= event_has_data_source(*event);
	if (!has_sources)
		return error_hint(
			error_new("the recording does not say where loads and stores were served"),
			"make one with 'tacho c2c record'");
	arguments->contention.stacks =
		arguments->call_graph && !text_equal(arguments->call_graph, "none");
	if (arguments->contention.stacks && !recording_has_stacks(stream->info))
		return error_hint(error_new("the recording has no stacks"),
				  "make one with 'tacho c2c record -g'");
	return contention_load(contention, stream, &arguments->contention);
}

static struct tacho_error *print_json(struct out *out, struct contention *contention,
				      const struct table *lines)
{
	struct json_out json = {.out = out};
	struct table *totals;

	TRY(contention_totals(contention, &totals));
	json_out_begin_object(&json, NULL);
	TRY(json_out_table(&json, "statistics", totals));
	if (lines)
		TRY(json_out_table(&json, "lines", lines));
	json_out_trust(&json, contention->stream);
	json_out_end_object(&json);
	out_char(out, '\n');
	return NULL;
}

static struct tacho_error *run_report(struct invocation *call)
{
	struct c2c_arguments arguments = {
		.contention = {.transfers = ALL_TRANSFERS, .coalesce = BY_PID | BY_CODE}};
	AUTO(tui_destroy_p) struct tui *tui = NULL;
	AUTO(stream_close_p) struct stream *stream = NULL;
	AUTO(contention_free) struct contention contention = {0};
	struct text_style style = {.spaces_rows = true};
	struct table *statistics, *collisions, *lines = NULL;
	const char *remark;

	TRY(parse_options(call, &arguments));
	TRY(refuse_operands(call));
	if (!arguments.stats && !arguments.json)
		TRY(interface_open(call, &arguments.interface, &tui));
	if (!tui)
		TRY(interface_use_text(call, &arguments.interface));
	arguments.recording.for_people = !arguments.json;
	TRY(interface_open_recording(call, tui, &arguments.recording, &stream));
	TRY(load(&arguments, stream, &contention));
	stream_state_trust(stream, interface_notes(call, tui));
	if (!arguments.stats)
		TRY(contention_lines(&contention, &lines));
	if (arguments.json)
		return print_json(call->out, &contention, lines);
	TRY(contention_statistics(&contention, &statistics));
	TRY(contention_remark(&contention, &remark));
	TRY(contention_collisions(&contention, &collisions));
	if (tui)
		return outline_run(
			tui,
			(struct outline[]){
				{.title = "Contended cache lines",
				 .table = lines,
				 .remark = remark},
				{.title = "Statistics", .table = statistics, .starts_open = true},
				{.title = "Fields that collide",
				 .table = collisions,
				 .starts_open = true}},
			collisions->row_count ? 3 : 2);
	TRY(table_print(call->out, statistics, &style));
	if (lines)
		TRY(table_print(call->out, lines, &style));
	if (lines && remark)
		out_printf(call->out, "%s\n", remark);
	if (lines && collisions->row_count)
		TRY(table_print(call->out, collisions, &style));
	return NULL;
}

static struct tacho_error *run_record(struct invocation *call)
{
	AUTO(memory_record_arguments_free)
	struct memory_record_arguments arguments = {.for_contention = true};

	return memory_record_run(call, &arguments);
}

static struct tacho_error *run(struct invocation *call)
{
	TRY(parse_options(call, NULL));
	TRY(enter_subcommand(call));
	return call->command->run(call);
}

static const struct command c2c_record = {
	.name = "c2c record",
	.summary = "sample loads and stores, with their CPUs",
	.usage = "[OPTIONS] [--] [RECORD_OPTIONS] COMMAND...",
	.description = "Record as 'tacho mem record' does, with each sample's CPU and, for root, "
		       "its physical address.",
	.groups =
		(const struct option_group[]){
			{memory_record_options, 0, .overrides = MEMORY_RECORD_OVERRIDES},
			RECORD_OPTION_GROUPS(offsetof(struct memory_record_arguments, record)),
			{0}},
	.options_first = true,
	.run = run_record,
};

static const struct command c2c_report = {
	.name = "c2c report",
	.summary = "show the cache lines that cores take from each other",
	.usage = "[OPTIONS]",
	.description = "Count the accesses of every level, and list each contended line with a "
		       "verdict of false or true sharing, and its offsets with their threads, "
		       "nodes, code and latency.",
	.groups = (const struct option_group[]){{input_options, 0},
						{interface_options, AT(interface)},
						{report_options, 0, .overrides = "-d -c"},
						{filter_options, 0},
						{stack_options, 0},
						{symbol_options, 0},
						{0}},
	.run = run_report,
};

const struct command cmd_c2c = {
	.name = "c2c",
	.summary = "find false sharing",
	.usage = "record|report ...",
	.description = "Find the cache lines that cores take from each other, and tell false "
		       "sharing from true.",
	.options_first = true,
	.subcommands = (const struct command *const[]){&c2c_record, &c2c_report, NULL},
	.run = run,
};
