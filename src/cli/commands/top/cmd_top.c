#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/commands/top/top_options.h"
#include "cli/machine_names.h"
#include "cli/stop_signals.h"
#include "config/config.h"
#include "machine/permissions.h"
#include "profile/live.h"
#include "stream/stream.h"
#include "tui/browser.h"
#include "tui/top_text.h"

#define FIRST_UPDATE_NS (200 * NS_PER_MS)
#define DECAY_PER_UPDATE 0.875

struct top {
	struct top_arguments arguments;
	struct tui *tui;
	const struct notes *notes;
	struct event_names names;
	struct event_list events;
	struct target target;
	struct user_selection selection;
	struct live_profile live;
	struct metric_columns metrics;
	struct live_source source;
	uint64_t updates, updated_at, received_by_update, rate;
	char user[16], status[256];
};

static void top_free(struct top *top)
{
	live_profile_close(&top->live);
	metric_columns_free(&top->metrics);
	target_free(&top->target);
	event_list_free(&top->events);
	machine_names_close(&top->names);
	tui_destroy(top->tui);
	top_arguments_free(&top->arguments);
}

static void describe(void *context)
{
	struct top *top = context;
	const struct sampler_totals *totals = sampler_totals(top->live.sampler);
	const struct live_source *source = &top->source;

	top->live.discards = source->frozen;
	snprintf(top->status, sizeof(top->status),
		 "%.80s: %" PRIu64 " samples/s, lost: %" PRIu64 "%s%s%s%s%s%s%s",
		 top->target.description, top->rate, totals->lost_samples,
		 totals->lost_side_band ? ", mappings were lost and read again" : "",
		 totals->throttles ? ", throttled" : "",
		 source->hides_kernel ? ", kernel hidden" : "",
		 source->hides_user ? ", user hidden" : "", source->zeroes ? ", zeroing" : "",
		 source->frozen ? ", frozen" : "", source->ended ? ", ended" : "");
}

static struct tacho_error *wait_for_samples(void *context, struct pollfd *fds, size_t count,
					    int timeout_ms)
{
	return live_profile_wait(&((struct top *)context)->live, fds, count, timeout_ms);
}

static struct tacho_error *update(void *context)
{
	struct top *top = context;
	uint64_t now = clock_now(), period = (uint64_t)(top->arguments.delay * NS_PER_SECOND);
	bool tasks_ended = top->target.kind == TARGET_TASKS && !target_is_alive(&top->target);

	/* What has ended keeps its last picture. */
	TRY(live_profile_update(&top->live, tasks_ended          ? 1
					    : top->source.zeroes ? 0
								 : DECAY_PER_UPDATE));
	top->rate = (top->live.received - top->received_by_update) * NS_PER_SECOND /
		    MAX(now - top->updated_at, 1);
	top->received_by_update = top->live.received;
	top->updated_at = now;
	top->source.next_update =
		now + (top->live.received || !top->tui ? period : MIN(period, FIRST_UPDATE_NS));
	top->source.ended = tasks_ended;
	describe(top);
	top->source.ended |= ++top->updates == top->arguments.iterations;
	return NULL;
}

static struct tacho_error *choose_target(struct top *top)
{
	struct target_spec *spec = &top->arguments.target;
	struct permissions permissions = permissions_read();

	if (!spec->pids.count && !spec->tids.count && !spec->cpus && !spec->user &&
	    !spec->all_cpus && !spec->cgroups.count && !permissions.privileged &&
	    permissions.paranoid > 0) {
		snprintf(top->user, sizeof(top->user), "%u", getuid());
		spec->user = top->user;
		note(top->notes, "showing your own processes and their children; all take root or "
				 "kernel.perf_event_paranoid=0");
	}
	return selection_resolve(top->names.machine, spec, false, &top->events,
				 &top->arguments.sampling, *top->user ? NULL : top->notes,
				 &top->target, &top->selection);
}

static struct tacho_error *choose_order(const char *order, bool *by_time)
{
	AUTO(config_free) struct config config = {0};

	TRY(order ? setting_check(&settings[SETTING_TOP_ORDER], order) : config_load(&config));
	*by_time =
		text_equal_nocase(order ? order : config_text(&config, SETTING_TOP_ORDER), "time");
	return NULL;
}

static struct tacho_error *start(struct top *top, const struct invocation *call,
				 struct sheet_options *sheet)
{
	struct top_arguments *arguments = &top->arguments;
	struct stream_options options;
	bool has_history = arguments->recording.stream.shape.adds_branches;
	bool counts_branches = arguments->sampling.branch_type && !has_history;

	if (has_history && !arguments->sampling.branch_type)
		TRY(branch_type_parse("any", &arguments->sampling.branch_type));
	TRY(machine_names_open(&top->names, top->notes));
	TRY(machine_names_add_markers(&top->names, call, &arguments->target));
	TRY(metric_arguments_parse(&arguments->metrics, &arguments->events, &top->names,
				   &arguments->target, &arguments->sampling, true, &top->events));
	TRY(choose_target(top));
	arguments->recording.for_people = true;
	TRY(recording_stream_options(&arguments->recording, top->notes, &options));
	options.inlines = arguments->recording.inlines == CHOICE_YES;
	TRY(live_profile_open(
		&top->live,
		&(struct sampler_setup){.machine = top->names.machine,
					.events = &top->events,
					.target = &top->target,
					.selection = top->selection,
					.options = &arguments->sampling,
					.notes = top->notes,
					.default_events = !arguments->events.words.count &&
							  !arguments->metrics.definitions},
		&options));
	struct stream_needs needs = {.stacks = recording_has_stacks(&top->live.info) &&
					       !counts_branches};

	if (arguments->metrics.definitions) {
		TRY(bound_metrics_read(arguments->metrics.definitions, &top->live.info,
				       &top->metrics.metrics));
		TRY(metric_columns_make(&top->metrics));
		arguments->layout.metrics = &top->metrics;
	}
	arguments->layout.default_sort =
		counts_branches ? "dso_from,symbol_from,symbol_to" : "dso,symbol";
	arguments->layout.children =
		needs.stacks && !has_history && choice_or(arguments->children, true);
	TRY(layout_parse(&arguments->layout, top->live.stream, &sheet->layout));

	struct profile_options profile = {.keys = sheet->layout.keys,
					  .metrics = &top->metrics.metrics};
	needs.detail = top->tui ? DETAIL_ADDRESS : layout_detail(&sheet->layout);
	needs.stacks |= layout_needs_stacks(&sheet->layout, top->live.stream);
	if (top->tui)
		TRY(key_list_add_zooms(&profile.keys));
	TRY(live_profile_start(&top->live, needs, &profile));
	sheet->profile = top->live.profile;
	top->updated_at = clock_now();
	top->source = (struct live_source){.context = top,
					   .wait = wait_for_samples,
					   .update = update,
					   .describe = describe,
					   .next_update = top->updated_at + FIRST_UPDATE_NS,
					   .status = top->status,
					   .zeroes = arguments->zeroes,
					   .hides_kernel = arguments->hides_kernel,
					   .hides_user = arguments->hides_user};
	describe(top);
	return NULL;
}

static struct tacho_error *run(struct invocation *call)
{
	AUTO(top_free) struct top top = {.arguments.delay = 2};
	struct top_arguments *arguments = &top.arguments;
	int signal_fd;

	TRY(parse_options(call, arguments));
	TRY(refuse_operands(call));
	if (!(arguments->delay >= 0.01 && arguments->delay <= 86400))
		return error_new("--delay: the time between updates is from 0.01 to 86400 seconds");
	struct sheet_options sheet = {.merge = recording_hybrid_merge(&arguments->recording),
				      .grouping = arguments->group ? GROUP_ALL : GROUPS_AS_RECORDED,
				      .hides_kernel = arguments->hides_kernel,
				      .hides_user = arguments->hides_user,
				      .percent_limit = arguments->percent_limit,
				      .least_samples = arguments->least_samples,
				      .row_limit = arguments->entries,
				      .relative = arguments->percentage &&
						  text_equal(arguments->percentage, "relative"),
				      .shows_efficiency = true};
	if (arguments->percentage && !sheet.relative &&
	    !text_equal(arguments->percentage, "absolute"))
		return error_new("--percentage: '%s' is neither relative nor absolute",
				 arguments->percentage);
	if (arguments->hierarchy && (sheet.hides_kernel || sheet.hides_user || sheet.least_samples))
		return error_hint(error_new("--hierarchy does not go with -K, -U or -f"),
				  "sample one mode, as with -e cycles:u, and use --percent-limit");
	sheet.shows_efficiency = !arguments->hierarchy;
	TRY(choose_order(arguments->order, &sheet.by_time));
	arguments->interface.stdio |= arguments->iterations > 0 || arguments->hierarchy;
	TRY(interface_open(call, &arguments->interface, &top.tui));
	top.notes = interface_notes(call, top.tui);
	TRY(stop_signals_catch(&signal_fd));
	TRY(start(&top, call, &sheet));
	if (top.tui)
		return browser_run(top.tui,
				   &(struct browser_options){.sheet = sheet,
							     .annotation = arguments->annotation,
							     .live = &top.source});
	return top_text_run(call->out,
			    &(struct top_text_options){.sheet = sheet,
						       .live = &top.source,
						       .notes = call->notes,
						       .nests = arguments->hierarchy,
						       .widths = arguments->widths,
						       .signal_fd = signal_fd,
						       .check_stop_signals = stop_signals_check});
}

const struct command cmd_top = {
	.name = "top",
	.summary = "show a live profile",
	.usage = "[OPTIONS]",
	.description =
		"Sample every CPU, or some tasks, and show where the time goes now. On a hybrid "
		"machine it shows instructions merged over the core types, with each function's "
		"time and instructions per cycle on each. In the browser, ? lists the keys.",
	.groups = top_option_groups,
	.run = run,
};
