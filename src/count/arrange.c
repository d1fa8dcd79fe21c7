#include "count/arrange.h"

/* Events that are to be on one PMU's counters at once. One too many means that they cannot. */
struct selection {
	const struct event *events[GROUP_LIMIT + 1];
	size_t count;
};

static void select_event(struct selection *selection, const struct event *event)
{
	if (event_takes_counter(event) && selection->count <= GROUP_LIMIT)
		selection->events[selection->count++] = event;
}

static void select_group(struct selection *selection, const struct event_list *list, size_t leader)
{
	VEC_FOREACH(event, &list->events)
		if (event->leader == leader)
			select_event(selection, event);
}

static bool fits(struct prober *prober, const struct selection *selection)
{
	return selection->count < 2 || probe_fits(prober, selection->events, selection->count);
}

/* Starts a new group wherever the next event does not fit. Returns the number of groups. */
static size_t split_group(struct event_list *list, size_t first, size_t end, struct prober *prober)
{
	struct selection part = {0};
	size_t leader = first, parts = 1;

	for (size_t i = first; i < end; i++) {
		struct event *event = &list->events.items[i];

		if (event_takes_counter(event) &&
		    (event_needs_slots(event) || probe_is_supported(event))) {
			select_event(&part, event);
			if (!fits(prober, &part)) {
				part = (struct selection){.events = {event}, .count = 1};
				leader = i;
				parts++;
			}
		}
		event->leader = leader;
	}
	return parts;
}

void arrange_split_groups(struct event_list *list, struct prober *prober, const struct notes *notes)
{
	for (size_t first = 0, end; first < list->events.count; first = end) {
		const struct event *leader = &list->events.items[first];
		struct selection whole = {0};

		end = first + event_group_size(list, first);
		for (size_t i = first; i < end; i++)
			select_event(&whole, &list->events.items[i]);
		if (fits(prober, &whole))
			continue;
		size_t parts = split_group(list, first, end, prober);
		if (parts > 1 && !leader->weak_group && leader->origin == first)
			note(notes,
			     "the group that starts with %s does not fit the counters, so it is "
			     "counted as %zu groups that take turns",
			     leader->name, parts);
	}
}

static bool is_alone(const struct event_list *list, size_t index)
{
	VEC_FOREACH(event, &list->events)
		if ((event->leader == index) != (event == &list->events.items[index]))
			return false;
	return true;
}

/* A slots event in the member's group or, for a member that is alone, outside braces. */
static size_t find_slots(const struct event_list *list, size_t member)
{
	const struct event *events = list->events.items, *wanted = &events[member];
	struct event model = event_slots_for(wanted);
	bool alone = is_alone(list, member);

	for (size_t i = 0; i < list->events.count; i++) {
		if (!event_is_slots(&events[i]))
			continue;
		if (events[i].leader == wanted->leader)
			return i;
		if (!alone || events[i].group_name || !events_are_alike(&events[i], &model))
			continue;
		/* Each top-down event can be in a group only once. */
		bool usable = true;
		VEC_FOREACH(other, &list->events)
			usable &= other->leader != events[i].leader ||
				  !events_are_alike(other, wanted);
		if (usable)
			return i;
	}
	return list->events.count;
}

struct tacho_error *arrange_topdown(struct event_list *list)
{
	for (size_t i = 0; i < list->events.count; i++) {
		if (!event_needs_slots(&list->events.items[i]))
			continue;
		size_t slots = find_slots(list, i);
		if (slots == list->events.count) {
			struct event added = event_slots_for(&list->events.items[i]);

			added.origin = slots;
			TRY(VEC_PUSH(&list->events, added));
		}
		size_t own = list->events.items[i].leader,
		       joined = list->events.items[slots].leader;
		VEC_FOREACH(event, &list->events)
			if (event->leader == own || event->leader == joined)
				event->leader = slots;
	}
	return NULL;
}

static bool group_fits_pass(const struct event_list *list, size_t leader, unsigned pass,
			    struct prober *prober)
{
	struct selection together = {0};

	select_group(&together, list, leader);
	size_t own = together.count;
	VEC_FOREACH(event, &list->events)
		if (own && event->pass == pass && event->pmu == together.events[0]->pmu)
			select_event(&together, event);
	return together.count == own || fits(prober, &together);
}

unsigned arrange_passes(struct event_list *list, struct prober *prober)
{
	unsigned passes = 1;

	VEC_FOREACH(event, &list->events) {
		size_t leader = event->leader;
		unsigned pass = 1;

		if (!event_takes_counter(event) || event->pass)
			continue;
		while (!group_fits_pass(list, leader, pass, prober))
			pass++;
		VEC_FOREACH(member, &list->events)
			if (member->leader == leader)
				member->pass = pass;
		passes = MAX(passes, pass);
	}
	return passes;
}

static bool take_turns(const struct event_list *list, const struct pmu *core, struct prober *prober)
{
	struct selection all = {0};

	VEC_FOREACH(event, &list->events)
		if (event->pmu == core && all.count <= GROUP_LIMIT &&
		    (event_needs_slots(event) || probe_is_supported(event)))
			select_event(&all, event);
	return !fits(prober, &all);
}

bool arrange_any_take_turns(const struct event_list *list, const pmu_vec *cores,
			    struct prober *prober)
{
	VEC_FOREACH(core, cores)
		if (take_turns(list, *core, prober))
			return true;
	return false;
}

static bool leaves_room(const struct event_list *list, const struct pmu *core, struct prober prober)
{
	prober.reserved++;
	for (size_t i = 0; i < list->events.count; i++) {
		struct selection group = {0};

		if (list->events.items[i].leader == i)
			select_group(&group, list, i);
		if (group.count && group.events[0]->pmu == core && !fits(&prober, &group)) {
			/* It may hold an event that never opens, and then proves nothing. */
			prober.reserved--;
			if (fits(&prober, &group))
				return false;
			prober.reserved++;
		}
	}
	return true;
}

struct tacho_error *arrange_core_clocks(struct event_list *list, const pmu_vec *cores,
					struct prober *prober, const struct notes *notes)
{
	VEC_FOREACH(core, cores) {
		struct event clock = event_cycles_on(*core);

		if (!take_turns(list, *core, prober))
			continue;
		if (!leaves_room(list, *core, *prober)) {
			note(notes,
			     "a group fills all counters of %s, so its counts are scaled by an "
			     "estimate of the time on that core type; --exact avoids that",
			     (*core)->name);
			continue;
		}
		clock.attr.pinned = 1;
		clock.leader = clock.origin = list->events.count;
		TRY(VEC_PUSH(&list->events, clock));
	}
	return NULL;
}
