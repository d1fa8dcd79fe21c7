/* The usual figures beside counts, under perf's names. They need no catalog. */
#include "count/rows.h"

#include "base/text.h"

/* An event by its attr's type and config. */
#define CODE(type, config) ((uint64_t)(type) << 32 | (config))
#define HARDWARE(name) CODE(PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name)
#define SOFTWARE(name) CODE(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name)
#define CACHE(name, operation)   \
	CODE(PERF_TYPE_HW_CACHE, \
	     PERF_COUNT_HW_CACHE_##name | PERF_COUNT_HW_CACHE_OP_##operation << 8)
#define MISSES(access) ((access) | PERF_COUNT_HW_CACHE_RESULT_MISS << 16)
#define MISS_RATE(label, access)                         \
	{                                                \
		MISSES(access), access,                  \
		{                                        \
			label, .unit = "%", .scale = 100 \
		}                                        \
	}
#define CLOCK SOFTWARE(CPU_CLOCK)
#define WALL_TIME UINT64_MAX

static const struct figure {
	uint64_t event, divisor;
	struct catalog_metric metric;
} figures[] = {
	{CLOCK, WALL_TIME, {"CPUs_utilized", .unit = "CPUs", .scale = 1}},
	{SOFTWARE(CONTEXT_SWITCHES), CLOCK, {"cs_per_second", .unit = "cs/sec", .scale = 1e9}},
	{SOFTWARE(CPU_MIGRATIONS),
	 CLOCK,
	 {"migrations_per_second", .unit = "migrations/sec", .scale = 1e9}},
	{SOFTWARE(PAGE_FAULTS),
	 CLOCK,
	 {"page_faults_per_second", .unit = "faults/sec", .scale = 1e9}},
	{HARDWARE(CPU_CYCLES), CLOCK, {"cycles_frequency", .unit = "GHz", .scale = 1}},
	{HARDWARE(INSTRUCTIONS),
	 HARDWARE(CPU_CYCLES),
	 {"insn_per_cycle", .unit = "instructions", .scale = 1}},
	{HARDWARE(BRANCH_INSTRUCTIONS), CLOCK, {"branch_frequency", .unit = "M/sec", .scale = 1e3}},
	{HARDWARE(BRANCH_MISSES),
	 HARDWARE(BRANCH_INSTRUCTIONS),
	 {"branch_miss_rate", .unit = "%", .scale = 100}},
	{HARDWARE(CACHE_MISSES),
	 HARDWARE(CACHE_REFERENCES),
	 {"cache_miss_rate", .unit = "%", .scale = 100}},
	{HARDWARE(STALLED_CYCLES_FRONTEND),
	 HARDWARE(CPU_CYCLES),
	 {"frontend_cycles_idle", .unit = "", .scale = 1}},
	{HARDWARE(STALLED_CYCLES_BACKEND),
	 HARDWARE(CPU_CYCLES),
	 {"backend_cycles_idle", .unit = "", .scale = 1}},
	MISS_RATE("l1d_miss_rate", CACHE(L1D, READ)),
	MISS_RATE("llc_miss_rate", CACHE(LL, READ)),
	MISS_RATE("l1i_miss_rate", CACHE(L1I, READ)),
	MISS_RATE("dtlb_miss_rate", CACHE(DTLB, READ)),
	MISS_RATE("itlb_miss_rate", CACHE(ITLB, READ)),
	MISS_RATE("l1_prefetch_miss_rate", CACHE(L1D, PREFETCH)),
};

static uint64_t code_of(const struct event *event)
{
	return event_is_clock(&event->attr)
		       ? CLOCK
		       : CODE(event->attr.type, event->attr.config & PERF_HW_EVENT_MASK);
}

static bool can_divide(const struct count_row *row, const struct count_row *divisor)
{
	const struct event *a = row->event, *b = divisor->event;

	if (divisor->is_total ||
	    !text_equal(a->cgroup ? a->cgroup : "", b->cgroup ? b->cgroup : ""))
		return false;
	if (event_is_clock(&b->attr))
		return true;
	return row->core == divisor->core && a->attr.exclude_user == b->attr.exclude_user &&
	       a->attr.exclude_kernel == b->attr.exclude_kernel &&
	       a->attr.exclude_host == b->attr.exclude_host;
}

/* One in the row's own group is best. */
static size_t find_divisor(const struct results *results, const struct count_row *row,
			   uint64_t code)
{
	size_t found = NO_ROW;

	VEC_FOREACH(other, &results->rows)
		if (code_of(other->event) == code && can_divide(row, other) &&
		    (found == NO_ROW || other->event->leader == row->event->leader))
			found = (size_t)(other - results->rows.items);
	return found;
}

struct tacho_error *lay_out_figures(struct results *results)
{
	VEC_FOREACH(row, &results->rows) {
		for (size_t i = 0; !row->is_total && i < ARRAY_SIZE(figures); i++) {
			if (figures[i].event != code_of(row->event))
				continue;
			struct metric_column column = {
				.metric = &figures[i].metric,
				.core_name = row->core ? row->core->name : NULL,
				.cgroup = row->event->cgroup,
				.row = (size_t)(row - results->rows.items),
				.divisor_row = find_divisor(results, row, figures[i].divisor),
			};
			if (column.divisor_row != NO_ROW || figures[i].divisor == WALL_TIME)
				TRY(VEC_PUSH(&results->columns, column));
		}
	}
	return NULL;
}

struct tacho_error *compute_figure(struct results *results, size_t bucket,
				   const struct metric_column *column, struct metric_value *value)
{
	const struct count_row *row = &results->rows.items[column->row];
	const struct count_value *count = results_count(results, bucket, column->row);
	double divisor = results->tallies->duration.mean;
	const char *divisor_name = "the elapsed time";

	*value = (struct metric_value){.applies = count->state != TALLY_ABSENT,
				       .coverage = count->coverage,
				       .row = column->row};
	if (count->state != TALLY_COUNTED) {
		TRY_ALLOC(value->reason = describe_uncounted(&results->reasons, row->name,
							     row->event, count->state));
		return NULL;
	}
	if (column->divisor_row != NO_ROW) {
		const struct count_row *other = &results->rows.items[column->divisor_row];
		const struct count_value *below =
			results_count(results, bucket, column->divisor_row);

		divisor_name = other->name;
		if (below->state != TALLY_COUNTED) {
			TRY_ALLOC(value->reason = describe_uncounted(&results->reasons, other->name,
								     other->event, below->state));
			return NULL;
		}
		divisor = below->value / other->event->scale;
		if (row->core && event_is_clock(&other->event->attr))
			divisor *= count->residency;
		value->coverage = MIN(value->coverage, below->coverage);
	}
	if (divisor > 0)
		value->value = count->value / row->event->scale / divisor * column->metric->scale;
	else
		TRY_ALLOC(value->reason = arena_format(&results->reasons,
						       "%s was zero in a divisor", divisor_name));
	return NULL;
}
