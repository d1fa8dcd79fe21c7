#include "profile/efficiency.h"

#include "base/text.h"
#include "event/synonyms.h"

/* With fewer samples of either event, their ratio is mostly noise. */
enum { IPC_LEAST_SAMPLES = 5 };

static const struct event_view *find_view(const struct event_views *views, const char *const *names)
{
	VEC_FOREACH(view, &views->views) {
		size_t length = strcspn(view->name, ":");

		for (const char *const *name = names; *name && view_is_merged(view); name++)
			if (strlen(*name) == length && !strncasecmp(*name, view->name, length))
				return view;
	}
	return NULL;
}

static int member_labelled(const struct event_view *view, const char *label)
{
	for (size_t i = 0; i < view->member_count; i++)
		if (text_equal(view->members[i].label, label))
			return (int)i;
	return -1;
}

/* A bit for each of u, k and h that the modifiers ask for. */
static unsigned privilege_of(const struct event_view *view)
{
	const char *modifiers = strchrnul(view->name, ':');

	return (strchr(modifiers, 'u') ? 1 : 0) | (strchr(modifiers, 'k') ? 2 : 0) |
	       (strchr(modifiers, 'h') ? 4 : 0);
}

bool efficiency_find(const struct event_views *views, struct efficiency *efficiency)
{
	const struct event_view *instructions = find_view(views, event_synonyms("instructions"));
	const struct event_view *cycles = find_view(views, event_synonyms("cycles"));

	if (!instructions || !cycles || instructions->kind != VIEW_SUMMED ||
	    instructions->member_count != cycles->member_count ||
	    privilege_of(instructions) != privilege_of(cycles))
		return false;
	for (size_t i = 0; i < instructions->member_count; i++)
		if (member_labelled(cycles, instructions->members[i].label) < 0)
			return false;
	efficiency->instructions = instructions;
	efficiency->time = *cycles;
	efficiency->time.kind = VIEW_BY_TIME;
	return true;
}

struct tacho_error *efficiency_build(struct efficiency *efficiency, struct profile *profile,
				     const struct histogram_options *options)
{
	efficiency_free(efficiency);
	TRY(histogram_build(profile, efficiency->instructions, options,
			    &efficiency->by_instructions));
	TRY(histogram_build(profile, &efficiency->time, options, &efficiency->by_time));
	efficiency->by_instructions->efficiency = efficiency->by_time->efficiency = efficiency;
	return NULL;
}

void efficiency_free(struct efficiency *efficiency)
{
	histogram_destroy(TAKE(efficiency->by_instructions));
	histogram_destroy(TAKE(efficiency->by_time));
}

struct row_amount {
	double samples, period, measure;
};

static struct row_amount amount_of(const struct efficiency *efficiency,
				   const struct histogram *histogram, struct interned key,
				   int core_type, bool with_children)
{
	const struct event_view *view = histogram->view;
	struct row_amount sum = {0};
	struct row row = {0};

	if (!intern_find(&histogram->row_keys, key.bytes, key.size, &row.id))
		return sum;
	int only =
		core_type == WHOLE_VIEW
			? WHOLE_VIEW
			: member_labelled(view, efficiency->instructions->members[core_type].label);
	for (size_t i = 0; i < view->member_count; i++) {
		struct totals totals = *row_totals(histogram, &row, i, with_children);

		if (only != WHOLE_VIEW && (size_t)only != i)
			continue;
		sum.samples += (double)totals.samples;
		sum.period += (double)totals.period;
		sum.measure += view_measure(view, histogram->profile, i, &totals);
	}
	return sum;
}

static double share_of(const struct histogram *histogram, double measure)
{
	return histogram->total > 0 ? 100 * measure / histogram->total : 0;
}

double efficiency_instructions(const struct efficiency *efficiency, struct interned row,
			       bool with_children)
{
	const struct histogram *histogram = efficiency->by_instructions;

	return share_of(histogram,
			amount_of(efficiency, histogram, row, WHOLE_VIEW, with_children).measure);
}

double efficiency_time(const struct efficiency *efficiency, struct interned row, int core_type)
{
	const struct histogram *histogram = efficiency->by_time;

	return share_of(histogram, amount_of(efficiency, histogram, row, core_type, true).measure);
}

double efficiency_ipc(const struct efficiency *efficiency, struct interned row, int core_type)
{
	struct row_amount work =
		amount_of(efficiency, efficiency->by_instructions, row, core_type, true);
	struct row_amount cost = amount_of(efficiency, efficiency->by_time, row, core_type, true);

	if (MIN(work.samples, cost.samples) < IPC_LEAST_SAMPLES || cost.period <= 0)
		return NAN;
	return work.period / cost.period;
}

double efficiency_core_time(const struct efficiency *efficiency, int core_type)
{
	const struct histogram *histogram = efficiency->by_time;
	size_t member = (size_t)member_labelled(&efficiency->time,
						efficiency->instructions->members[core_type].label);

	return share_of(histogram, view_measure(&efficiency->time, histogram->profile, member,
						&histogram->member_totals.items[member]));
}
