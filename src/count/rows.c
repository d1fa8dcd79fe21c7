#include "count/rows.h"

#include "base/text.h"
#include "catalog/mergeable.h"

static bool same_text(const char *a, const char *b)
{
	return a && b ? text_equal(a, b) : a == b;
}

static bool on_core_type(const struct event *event)
{
	return event_is_on(event, PMU_CORE) && event->pmu->machine->core_pmus.count > 1;
}

static bool has_pmu(const struct results *results, const struct count_row *row,
		    const struct pmu *pmu)
{
	VEC_FOREACH(index, &row->events)
		if (results->plan->list.events.items[*index].pmu == pmu)
			return true;
	return false;
}

/* The row that the event is added to, or NULL. A core event goes by its key. */
static struct count_row *find_row(const struct results *results, const struct event *event,
				  const char *key)
{
	VEC_FOREACH(row, &results->rows) {
		bool same = key ? same_text(row->merge_key, key)
				: row->event->origin == event->origin &&
					    text_equal(row->name, event->name);

		if (same && same_text(row->event->cgroup, event->cgroup) &&
		    !has_pmu(results, row, event->pmu))
			return row;
	}
	return NULL;
}

static struct tacho_error *add_to_row(struct results *results, struct count_row *row, size_t index,
				      struct count_row new_row)
{
	if (!row) {
		TRY(VEC_PUSH(&results->rows, new_row));
		row = &results->rows.items[results->rows.count - 1];
	}
	if (!row->is_total)
		results->row_of_event.items[index] = (uint32_t)(row - results->rows.items);
	return VEC_PUSH(&row->events, (uint32_t)index);
}

/* A total stands below the last of its parts. */
static struct tacho_error *add_to_total(struct results *results, size_t index,
					struct count_row total)
{
	struct count_row *row = find_row(results, total.event, total.merge_key);

	total.is_total = true;
	if (row) {
		total.events = row->events;
		row->events = (u32_vec){0};
		row->merge_key = NULL;
	}
	struct tacho_error *error = VEC_PUSH(&results->rows, total);
	if (error) {
		VEC_FREE(&total.events);
		return error;
	}
	return VEC_PUSH(&results->rows.items[results->rows.count - 1].events, (uint32_t)index);
}

static struct tacho_error *add_core_event(struct results *results, struct merge_rules **rules,
					  size_t index)
{
	const struct event *event = &results->plan->list.events.items[index];
	struct count_row own = {.name = event->name, .event = event, .core = event->pmu};
	struct event_identity identity;

	if (!results->options.hybrid_merge && !results->options.totals)
		return add_to_row(results, NULL, index, own);
	if (!*rules)
		TRY(merge_rules_open(NULL, results->options.notes, rules));
	TRY(merge_rules_identify(*rules, event->name, &identity));

	struct count_row merged = {.name = arena_string(&results->names, identity.name),
				   .event = event,
				   .merge_key = arena_string(&results->names, identity.key)};
	TRY_ALLOC(merged.name && merged.merge_key);
	if (!results->options.hybrid_merge) {
		TRY(add_to_row(results, NULL, index, own));
		return identity.mergeable ? add_to_total(results, index, merged) : NULL;
	}
	struct count_row *row = find_row(results, event, merged.merge_key);
	own.merge_key = merged.merge_key;
	if (row) {
		row->name = merged.name;
		row->core = NULL;
		row->is_unlike_sum = !identity.mergeable;
	}
	return add_to_row(results, row, index, own);
}

static struct tacho_error *add_event(struct results *results, struct merge_rules **rules,
				     size_t index)
{
	const struct event *event = &results->plan->list.events.items[index];
	bool boxes = event->pmu && event->pmu->kind != PMU_CORE;
	bool apart = results->options.no_merge && boxes && event->qualified &&
		     pmu_family_length(event->pmu->name) < strlen(event->pmu->name);

	if (on_core_type(event))
		return add_core_event(results, rules, index);
	return add_to_row(
		results, boxes && !apart ? find_row(results, event, NULL) : NULL, index,
		(struct count_row){.name = apart ? event->qualified : event->name, .event = event});
}

static int compare_origins(const void *a, const void *b)
{
	const struct event *left = *(const struct event *const *)a,
			   *right = *(const struct event *const *)b;

	return left->origin != right->origin ? COMPARE(left->origin, right->origin)
					     : COMPARE(left, right);
}

struct tacho_error *lay_out_rows(struct results *results)
{
	const struct event_list *list = &results->plan->list;
	AUTO(merge_rules_close_p) struct merge_rules *rules = NULL;
	AUTO_VEC VEC(const struct event *) shown = {0};

	TRY(VEC_EXTEND_TO(&results->row_of_event, list->events.count));
	VEC_FOREACH(event, &list->events)
		if (!event->hidden)
			TRY(VEC_PUSH(&shown, event));
	VEC_SORT(&shown, compare_origins);
	VEC_FOREACH(event, &shown)
		TRY(add_event(results, &rules, (size_t)(*event - list->events.items)));
	/* A total of one part says nothing, and a row without events is not shown. */
	VEC_FOREACH(row, &results->rows)
		if (row->is_total && row->events.count < 2)
			row->events.count = 0;
	return NULL;
}
