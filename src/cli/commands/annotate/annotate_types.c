#include "cli/commands/annotate/annotate_types.h"

#include "base/escape.h"
#include "base/nearest.h"
#include "table/text.h"
#include "view/annotate/type_layout.h"

#include <inttypes.h>

struct type_request {
	const char *name;
	const struct notes *notes;
	struct nearest nearest;
	double percent_limit;
	size_t matches, printed;
};

static struct tacho_error *print_usage(const struct histogram *histogram,
				       const struct type_usage *usage, struct out *out)
{
	AUTO(arena_free) struct arena arena = {0};
	struct table *layout;

	out_text(out, usage->type ? "Annotate type: '" : "No type: ");
	out_terminal_text(out, usage->name, 0);
	out_printf(out, "%s (%" PRIu64 " samples, ", usage->type ? "'" : "", usage->amount.samples);
	out_percent(out, percent_of(usage->amount.measure, histogram->total));
	out_text(out, " of ");
	out_terminal_text(out, histogram->view->name, 0);
	out_text(out, ")\n");
	if (usage->type) {
		TRY(type_layout_table(usage, cache_line_size(histogram->profile->stream->info),
				      &arena, &layout));
		TRY(table_print(out, layout, &(struct text_style){0}));
	}
	out_char(out, '\n');
	return NULL;
}

static struct tacho_error *print_view(struct type_request *request, struct report *report,
				      const struct event_view *view, struct out *out)
{
	AUTO(histogram_destroy_p) struct histogram *histogram = NULL;
	AUTO(type_usages_free) struct type_usages usages = {0};

	TRY(report_histogram(report, view, &histogram));
	TRY(type_usages_build(&usages, histogram));
	VEC_FOREACH(usage, &usages.types) {
		if (*request->name && !type_usage_is_named(usage, request->name)) {
			if (usage->type)
				nearest_offer(&request->nearest, usage->name);
			continue;
		}
		request->matches++;
		if (percent_of(usage->amount.measure, histogram->total) < request->percent_limit)
			continue;
		request->printed++;
		TRY(print_usage(histogram, usage, out));
	}
	return NULL;
}

static struct tacho_error *print_types(void *context, struct report *report, struct out *out)
{
	struct type_request *request = context;

	VEC_FOREACH(view, &report->views.views)
		TRY(print_view(request, report, view, out));
	if (!request->matches && *request->name)
		return nearest_hint(
			&request->nearest,
			error_new("no sample accessed a type named '%s'", request->name),
			"'tacho report -s type' lists the sampled types");
	if (!request->printed && report->stream->trust.samples)
		note(request->notes, request->matches ? "no type reaches --percent-limit"
						      : "no samples pass the filters");
	return NULL;
}

struct tacho_error *annotate_types(struct invocation *call, struct report_arguments *arguments,
				   const char *name)
{
	struct type_request request = {.name = name,
				       .notes = call->notes,
				       .nearest.wanted = name,
				       .percent_limit = arguments->request.percent_limit};

	/* The limit is for whole types, and each event has its own layouts. */
	if (request.percent_limit > 0 && request.percent_limit <= 100)
		arguments->request.percent_limit = 0;
	arguments->request.group = CHOICE_NO;
	arguments->request.annotates = false;
	arguments->request.layout.default_sort = "typeoff";
	return run_report(
		call, arguments,
		&(struct report_variant){.context = &request, .print_tables = print_types});
}
