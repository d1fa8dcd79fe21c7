#include "view/report/report_text.h"

#include "base/escape.h"

#include <inttypes.h>

static void print_rounded_count(struct out *out, uint64_t count)
{
	const char *unit = " KMG";

	for (; count > 1000 && unit[1]; unit++)
		count /= 1000;
	out_printf(out, "%" PRIu64 "%c", count, *unit);
}

void print_report_title(struct out *out, const struct event_view *view,
			const struct totals *members, bool by_latency)
{
	struct totals totals = {0};

	for (size_t i = 0; i < view->member_count; i++)
		totals_add(&totals, &members[i]);
	out_text(out, "#\n# Samples: ");
	print_rounded_count(out, totals.samples);
	out_text(out, view->kind == VIEW_GROUP ? " of events '" : " of event '");
	out_terminal_text(out, view->name, 0);
	out_text(out, by_latency ? "'\n# Total weight :" : "'\n# Event count (approx.):");
	if (view->kind != VIEW_BY_TIME)
		out_printf(out, " %" PRIu64, totals.period);
	for (size_t i = 0; view->kind == VIEW_BY_TIME && i < view->member_count; i++) {
		out_printf(out, "%s %" PRIu64 " on ", i ? "," : "", members[i].period);
		out_terminal_text(out, view->members[i].label, 0);
	}
	if (view_explanation(view))
		out_printf(out, "\n# %s", view_explanation(view));
	out_text(out, "\n#\n");
}

struct tacho_error *print_report(struct out *out, const struct report *report,
				 const struct table_style *style)
{
	if (!style->quiet)
		out_printf(out, "#\n# Total Lost Samples: %" PRIu64 "\n",
			   trust_lost_samples(&report->profile->resolver->trust));
	VEC_FOREACH(view, &report->views.views) {
		AUTO(histogram_destroy_p) struct histogram *histogram = NULL;

		if (!view_totals(view, report->profile).samples)
			continue;
		TRY(report_histogram(report, view, &histogram));
		if (!style->quiet)
			print_report_title(out, view, histogram->member_totals.items,
					   report->profile->weighs_by_latency);
		TRY(print_report_table(out, report, histogram, style));
		out_text(out, "\n\n");
	}
	return NULL;
}
