#include "cli/commands/trace/trace_common.h"

#include <inttypes.h>

struct tracer_options trace_tracer_options(const struct trace_arguments *arguments,
					   struct trace_view *view)
{
	const struct trace_view_options *options = &arguments->view;
	bool by_file = options->summary_mode == SUMMARY_BY_FILE;

	return (struct tracer_options){
		.selection = &arguments->selection,
		.shows_calls = trace_shows_calls(arguments),
		.reads_arguments = options->lists || by_file,
		.follows_descriptors = options->lists || by_file,
		.finds_targets = by_file,
		.shows_waiting = options->lists && !options->json,
		.hidden_pids = arguments->hidden_pids.count ? &arguments->hidden_pids : NULL,
		.sink = trace_view_sink(view),
		.is_done = &view->is_done};
}

static void note_paths(const struct notes *notes, const struct trace_view *view,
		       const struct trace_plan *plan)
{
	if (view->cut_paths)
		note(notes,
		     "the kernel cut %" PRIu64 " paths at 63 bytes; \"...\" marks what is missing",
		     view->cut_paths);
	if (view->missing_paths && plan && !plan->kernel_has_paths)
		note(notes,
		     "%" PRIu64
		     " paths are unknown, since tracepoints hold them only from Linux 6.19 on; a "
		     "file is named where it stayed open long enough for /proc to tell",
		     view->missing_paths);
	else if (view->missing_paths && !plan)
		note(notes,
		     "the recording lacks %" PRIu64
		     " paths; 'tacho trace record' keeps them, from Linux 6.19 on",
		     view->missing_paths);
}

struct tacho_error *trace_conclude(const struct invocation *call, struct trace_view *view,
				   const struct trace_plan *plan)
{
	const struct tracer_totals *totals = tracer_totals(view->tracer);
	const struct notes *notes = call->notes;
	uint64_t origin =
		view->options.absolute_times ? 0 : MIN(totals->first_time, totals->doubtful_from);

	TRY(trace_view_finish(view));
	if (totals->lost_events)
		note(notes,
		     "%" PRIu64 " events were lost, so calls are missing, and %" PRIu64
		     " entries and exits are unpaired and have no duration; %s",
		     totals->lost_events, view->unpaired,
		     plan ? "trace fewer calls (-e), write to a file (-o), or use a larger buffer "
			    "(-m)"
			  : "record with a larger buffer (-m)");
	if (totals->doubtful_until)
		note(notes,
		     "the recording tells of a loss only later, so lines from %" PRIu64
		     " to %" PRIu64
		     " ms are not marked, and may have the wrong file or the exit of another call",
		     (totals->doubtful_from - origin) / NS_PER_MS,
		     (totals->doubtful_until - origin) / NS_PER_MS + 1);
	if (view->options.switch_on && !view->switched_on)
		note(notes, "-e gave no hit of %s, so nothing is shown", view->options.switch_on);
	if (view->rows_left_out)
		note(notes, "--max-summary leaves out %" PRIu64 " rows", view->rows_left_out);
	note_paths(notes, view, plan);
	if (totals->has_32_bit_program)
		note(notes,
		     plan && !plan->sees_32_bit_calls
			     ? "the calls of a 32-bit program are missing: the kernel shows them "
			       "only to root, and without -e"
			     : "the calls of a 32-bit program are shown by number, as syscall32_N");
	if (totals->has_nameless_tasks)
		note(notes, "the calls of tasks outside this PID namespace are left out; trace "
			    "from the host to see them");
	if (totals->has_io_uring && totals->follows_descriptors)
		note(notes, "what io_uring does is not traced; a descriptor that it replaces keeps "
			    "its earlier name");
	trust_state_stacks(&view->stream->trust, notes);
	return NULL;
}
