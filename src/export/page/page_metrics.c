/* Each function's metrics, over the whole recording. */
#include "export/page/page_parts.h"

#include "profile/metrics/estimate.h"
#include "profile/metrics/recorded.h"

enum { PAGE_METRIC_LIMIT = 64 };

/* By site and event. */
struct site_tallies {
	struct period_tally *self, *total, *whole;
	size_t events;
};

static void add_tally(struct period_tally *sum, const struct period_tally *part)
{
	sum->samples += part->samples;
	sum->period += part->period;
	sum->period_squares += part->period_squares;
}

static struct tacho_error *tally_sites(const struct timeline *timeline,
				       struct site_tallies *tallies)
{
	AUTO_VEC VEC(const struct stack_total *) last = {0}; /* so that recursion counts once */

	TRY(VEC_EXTEND_TO(&last, timeline->sites.count));
	VEC_FOREACH(total, &timeline->totals) {
		size_t event = timeline->sources.items[total->source].event;
		bool has_holder = false;

		if (event >= tallies->events || !last.items)
			continue;
		add_tally(&tallies->whole[event], &total->tally);
		for (uint32_t at = total->stack; at != ROOT_NODE;
		     at = timeline->nodes.items[at].parent) {
			uint32_t site = timeline->nodes.items[at].site;

			if (!has_holder && timeline->sites.items[site].kind != SITE_INLINED) {
				add_tally(&tallies->self[site * tallies->events + event],
					  &total->tally);
				has_holder = true;
			}
			if (last.items[site] != total)
				add_tally(&tallies->total[site * tallies->events + event],
					  &total->tally);
			last.items[site] = total;
		}
	}
	return NULL;
}

static struct tacho_error *write_metric(struct json_out *json, const struct metric_tally *tally,
					const struct bound_metric *metric,
					const struct site_tallies *tallies, size_t sites)
{
	struct metric_estimate whole = metric_of_totals(tally, metric, tallies->whole, 0);
	AUTO_OUT struct out text = OUT_MEMORY;

	json_out_begin_object(json, NULL);
	json_out_string(json, "name", metric->label);
	json_out_bool(json, "isDetail", metric->level > 1);
	out_estimate(&text, metric, &whole);
	json_out_string(json, "whole", out_string(&text));
	for (int with_callees = 0; with_callees < 2; with_callees++) {
		const struct period_tally *own = with_callees ? tallies->total : tallies->self;

		json_out_begin_array(json, with_callees ? "total" : "self");
		for (size_t site = 0; site < sites; site++) {
			struct metric_estimate estimate =
				metric_of_totals(tally, metric, &own[site * tallies->events],
						 whole.reason ? 0 : whole.value);

			if (estimate.reason)
				continue;
			text.length = 0;
			out_estimate(&text, metric, &estimate);
			json_out_begin_array(json, NULL);
			json_out_u64(json, NULL, site);
			json_out_double(json, NULL, estimate.value);
			json_out_string(json, NULL, out_string(&text));
			json_out_end_array(json);
		}
		json_out_end_array(json);
	}
	json_out_end_object(json);
	return out_flush(&text);
}

static struct tacho_error *write_metrics(struct json_out *json, const struct stack_profile *stacks,
					 const struct bound_metrics *metrics)
{
	size_t cells = stacks->timeline.sites.count * metrics->event_count, written = 0;
	AUTO_FREE struct period_tally *all =
		calloc(2 * cells + metrics->event_count + 1, sizeof(*all));
	AUTO(metric_tally_free) struct metric_tally tally = {0};

	TRY_ALLOC(all);
	struct site_tallies tallies = {.self = all,
				       .total = all + cells,
				       .whole = all + 2 * cells,
				       .events = metrics->event_count};

	TRY(metric_tally_init(&tally, metrics, stacks->profile));
	TRY(tally_sites(&stacks->timeline, &tallies));
	VEC_FOREACH(metric, &metrics->list)
		if (!metric->problem && written++ < PAGE_METRIC_LIMIT)
			TRY(write_metric(json, &tally, metric, &tallies,
					 stacks->timeline.sites.count));
	return NULL;
}

struct tacho_error *page_write_metrics(struct json_out *json, const struct stack_profile *stacks)
{
	AUTO(bound_metrics_free) struct bound_metrics stored = {0};
	const struct bound_metrics *metrics = stacks->colour_metric ? &stacks->metrics : &stored;

	if (!stacks->colour_metric)
		TRY(recording_metrics(stack_profile_info(stacks), &(struct metric_choice){0},
				      stacks->stream->options.notes, &stored));
	json_out_string(json, "colourBy",
			stacks->colour_metric ? stacks->colour_metric->label : "");
	json_out_begin_array(json, "metrics");
	if (stacks->profile && metrics->list.count)
		TRY(write_metrics(json, stacks, metrics));
	json_out_end_array(json);
	return NULL;
}
