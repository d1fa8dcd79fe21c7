#include "view/trace/trace_view.h"

#include "base/text.h"

void trace_view_start(struct trace_view *view, struct out *out,
		      const struct trace_view_options *options)
{
	*view = (struct trace_view){.options = *options,
				    .out = out,
				    .summary.mode = options->summary_mode,
				    .json.out = out,
				    .line = OUT_MEMORY};
}

static struct tacho_error *check_switch(const struct recording_info *info, const char *name)
{
	if (!name)
		return NULL;
	VEC_FOREACH(event, &info->events)
		if ((*event)->attr.type == PERF_TYPE_TRACEPOINT && text_equal((*event)->name, name))
			return NULL;
	return error_hint(error_new("'%s' is not among the tracepoints, so it cannot switch", name),
			  "trace it too, as in -e '%s' --syscalls", name);
}

struct tacho_error *trace_view_attach(struct trace_view *view, const struct tracer *tracer,
				      const struct stream *stream)
{
	view->tracer = tracer;
	view->stream = stream;
	TRY(check_switch(stream->info, view->options.switch_on));
	return check_switch(stream->info, view->options.switch_off);
}

/* Returns whether the entry counts. */
static bool follow_switches(struct trace_view *view, const struct trace_entry *entry)
{
	bool was_on = choice_or(view->switched_on, !view->options.switch_on);
	const char *awaited = was_on ? view->options.switch_off : view->options.switch_on;

	if (!awaited || entry->kind != ENTRY_TRACEPOINT ||
	    !text_equal(entry->texts[TRACEPOINT_NAME]->bytes, awaited))
		return was_on;
	view->switched_on = was_on ? CHOICE_NO : CHOICE_YES;
	return view->options.shows_switches;
}

/* Not before there is something to say, so that an error leaves no half of an object. */
static void open_json(struct trace_view *view)
{
	json_out_begin_object(&view->json, NULL);
	if (view->options.lists)
		json_out_begin_array(&view->json, "events");
}

static bool passes(const struct trace_view_options *options, const struct trace_entry *entry)
{
	if (entry->kind != ENTRY_CALL)
		return true;
	if (options->only_failures && !call_errno(entry))
		return false;
	return !options->least_duration ||
	       (entry->state == CALL_WHOLE && entry->end - entry->start >= options->least_duration);
}

static void count_gaps(struct trace_view *view, const struct trace_entry *call)
{
	const struct entry_text *path = call_path(call);

	view->cut_paths += path && path->is_cut;
	view->missing_paths += !path && call->signature->first_path >= 0 && call_has_entry(call) &&
			       call->arguments[call->signature->first_path];
}

static struct tacho_error *take_entry(void *context, const struct trace_entry *entry)
{
	struct trace_view *view = context;
	const struct trace_view_options *options = &view->options;

	if (view->is_done || !follow_switches(view, entry))
		return NULL;
	view->unpaired += entry->state >= CALL_UNPAIRED_ENTRY;
	if (options->summarises)
		TRY(syscall_summary_add(&view->summary, entry));
	bool is_listed = options->lists && passes(options, entry);
	if (entry->kind == ENTRY_CALL && entry->state != CALL_WAITING &&
	    (is_listed || options->summary_mode == SUMMARY_BY_FILE))
		count_gaps(view, entry);
	if (is_listed && options->json && !view->shown)
		open_json(view);
	if (is_listed)
		(options->json ? trace_print_json : trace_print_line)(view, entry);
	if ((is_listed || !options->lists) && entry->state != CALL_WAITING)
		view->is_done = ++view->shown == options->max_events;
	TRY_ALLOC(!view->line.failure);
	return view->out->failure ? out_flush(view->out) : NULL;
}

struct entry_sink trace_view_sink(struct trace_view *view)
{
	return (struct entry_sink){.take = take_entry, .context = view};
}

struct tacho_error *trace_view_finish(struct trace_view *view)
{
	const struct trace_view_options *options = &view->options;

	if (options->json && !(options->lists && view->shown))
		open_json(view);
	if (options->json && options->lists)
		json_out_end_array(&view->json);
	if (options->summarises)
		TRY(trace_print_summary(view));
	if (options->json) {
		json_out_u64(&view->json, "lost_events", tracer_totals(view->tracer)->lost_events);
		json_out_end_object(&view->json);
		out_char(view->out, '\n');
	}
	return out_flush(view->out);
}

void trace_view_free(struct trace_view *view)
{
	syscall_summary_free(&view->summary);
	out_free(&view->line);
}
