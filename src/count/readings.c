#include "count/readings.h"

#include <string.h>

void readings_free(struct readings *readings)
{
	VEC_FREE(&readings->sites);
	VEC_FREE(&readings->cells);
}

static uint64_t advance(uint64_t now, uint64_t *before)
{
	uint64_t change = now > *before ? now - *before : 0;

	*before += change;
	return change;
}

struct tacho_error *readings_advance(const struct event_list *list, const struct readings *now,
				     struct readings *before, struct readings *change)
{
	change->sites.count = change->cells.count = 0;
	VEC_FOREACH(site, &now->sites)
		TRY(VEC_PUSH(&change->sites, *site));
	TRY(VEC_EXTEND_TO(&before->cells, now->cells.count));
	for (size_t i = 0; i < now->cells.count; i++) {
		struct reading cell = now->cells.items[i], *earlier = &before->cells.items[i];

		if (!list->events.items[i / now->sites.count].snapshot)
			cell.value = advance(cell.value, &earlier->value);
		cell.running = advance(cell.running, &earlier->running);
		cell.enabled = MAX(advance(cell.enabled, &earlier->enabled), cell.running);
		cell.alive = advance(cell.alive, &earlier->alive);
		TRY(VEC_PUSH(&change->cells, cell));
	}
	change->times = (struct run_times){
		.duration = advance(now->times.duration, &before->times.duration),
		.user = advance(now->times.user, &before->times.user),
		.system = advance(now->times.system, &before->times.system)};
	return NULL;
}

/* The time on a core type is that of its longest-running event: one that never has to wait. */
static bool time_on(const struct event_list *list, const struct readings *readings, size_t site,
		    const struct pmu *core, struct reading *longest)
{
	*longest = (struct reading){0};
	for (size_t i = 0; i < list->events.count; i++) {
		const struct reading *cell = readings_at(readings, i, site);

		if (list->events.items[i].pmu == core && cell->state == READING_OPEN &&
		    cell->running >= longest->running)
			*longest = *cell;
	}
	return longest->state == READING_OPEN;
}

static void confine_thread(const struct event_list *list, const pmu_vec *cores,
			   struct readings *readings, size_t site)
{
	static const double timing_slack = 0.99;
	struct reading longest;
	double seen = 0, alive = 0;
	bool sees_all = true;

	VEC_FOREACH(core, cores) {
		sees_all &= time_on(list, readings, site, *core, &longest);
		seen += (double)longest.running;
		alive = MAX(alive, (double)longest.alive);
	}
	/* Time that no type accounts for went to other programs' events. */
	double stretch = sees_all && seen < timing_slack * alive ? alive / MAX(seen, 1) : 1;
	VEC_FOREACH(core, cores) {
		time_on(list, readings, site, *core, &longest);
		for (size_t i = 0; i < list->events.count; i++)
			if (list->events.items[i].pmu == *core)
				readings_at(readings, i, site)->enabled =
					(uint64_t)((double)longest.running * stretch);
	}
}

void readings_confine_to_core_types(const struct event_list *list, const pmu_vec *cores,
				    struct readings *readings)
{
	for (size_t site = 0; cores->count > 1 && site < readings->sites.count; site++)
		if (readings->sites.items[site].cpu < 0)
			confine_thread(list, cores, readings, site);
}
