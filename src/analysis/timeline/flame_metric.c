#include "analysis/timeline/flame_metric.h"

static void add_tally(struct period_tally *sum, const struct period_tally *part)
{
	sum->samples += part->samples;
	sum->period += part->period;
	sum->period_squares += part->period_squares;
}

struct tacho_error *flame_estimate_metric(const struct flame *flame,
					  const struct timeline *timeline, bool inverted,
					  const struct metric_tally *tally,
					  const struct bound_metric *metric,
					  struct metric_estimate **result)
{
	size_t events = tally->metrics->event_count;
	AUTO_FREE struct period_tally *totals =
		calloc(flame->nodes.count, events * sizeof(*totals));
	AUTO_FREE struct metric_estimate *estimates =
		calloc(flame->nodes.count, sizeof(*estimates));
	AUTO_VEC u32_vec sites = {0};

	TRY_ALLOC(totals && estimates);
	VEC_FOREACH(total, &timeline->totals) {
		size_t event = timeline->sources.items[total->source].event;
		const uint32_t root = ROOT_NODE, *node = &root;

		TRY(timeline_stack_sites(timeline, total->stack, &sites));
		for (size_t i = 0; node && event < events; i++) {
			add_tally(&totals[*node * events + event], &total->tally);
			if (i == sites.count)
				break;
			uint32_t site = sites.items[inverted ? i : sites.count - 1 - i];

			node = flame_find_child(flame, *node, timeline->sites.items[site].name);
		}
	}
	for (size_t i = 0; i < flame->nodes.count; i++)
		estimates[i] = metric_of_totals(tally, metric, &totals[i * events],
						estimates[ROOT_NODE].value);
	*result = TAKE(estimates);
	return NULL;
}
