/* From an event list to named events in groups. */
#include "base/text.h"
#include "catalog/catalog.h"
#include "event/resolve.h"
#include "event/terms.h"

struct tacho_error *event_names_catalog(struct event_names *names, struct catalog **catalog)
{
	struct catalog_options options = {.metric_files = names->metric_files,
					  .defines = names->defines,
					  .notes = names->notes};

	if (!names->catalog)
		TRY(catalog_open(names->machine, &options, &names->catalog));
	*catalog = names->catalog;
	return NULL;
}

void event_names_close(struct event_names *names)
{
	catalog_close(TAKE(names->catalog));
}

static bool same_family(const struct pmu *a, const struct pmu *b)
{
	if (!a || !b || a->kind == PMU_CORE || b->kind == PMU_CORE)
		return a == b;
	size_t length = pmu_family_length(a->name);
	return length == pmu_family_length(b->name) && strncmp(a->name, b->name, length) == 0;
}

/* Whether the name as typed would not tell on which PMU the event is. */
static bool needs_pmu_name(const struct event *event, const event_vec *siblings)
{
	if (!event->pmu)
		return false;
	if (event->pmu->kind == PMU_CORE)
		return event->pmu->machine->core_pmus.count > 1;
	return !same_family(event->pmu, siblings->items[0].pmu) ||
	       !same_family(event->pmu, siblings->items[siblings->count - 1].pmu);
}

static struct tacho_error *name_event(struct arena *arena, const struct word *word,
				      const event_vec *siblings, struct event *event)
{
	const char *terms = word->terms.text ? word->terms.text : "";
	const char *modifiers = word->modifiers.text ? word->modifiers.text : "";

	event->typed = event->named ? event->name : word->whole.text;
	if (event->attr.type == PERF_TYPE_TRACEPOINT && word->second.text && !event->named)
		TRY_ALLOC(event->typed = arena_format(arena, "%s%s", event->symbol,
						      word->whole.text + strlen(word->head.text) +
							      1 + strlen(word->second.text)));
	event->name = event->qualified = event->typed;
	if (!event->pmu || event->named)
		return NULL;

	bool headed_by_pmu = word->terms.text && (!event->symbol || strstr(terms, event->symbol));
	event->qualified = arena_format(arena, "%s/%s%s%s/%s", event->pmu->name,
					headed_by_pmu ? "" : word->head.text,
					!headed_by_pmu && *terms ? "," : "", terms, modifiers);
	TRY_ALLOC(event->qualified);
	if (needs_pmu_name(event, siblings))
		event->name = event->qualified;
	return NULL;
}

/* Appends the word's events. Their origin is the word's number, for now. */
static struct tacho_error *expand_word(const struct event_resolver *resolver,
				       const struct word_group *group, const struct word *word,
				       event_vec *members)
{
	AUTO_VEC event_vec events = {0};

	TRY(resolve_word(resolver, word, &events));
	if (!events.count && !resolver->scope.optional)
		return unknown_word(resolver, word);
	if (members->count + events.count > EVENT_COUNT_LIMIT)
		return error_new("there are more than %d events", EVENT_COUNT_LIMIT);
	VEC_FOREACH(event, &events) {
		TRY(apply_modifiers(resolver->text, word->modifiers, event));
		TRY(apply_modifiers(resolver->text, group->modifiers, event));
		TRY(name_event(resolver->arena, word, &events, event));
		/* Precise events cannot follow a guest's addresses. */
		if (event->attr.precise_ip && !event->has_guest && event->pmu)
			event->attr.exclude_guest = 1;
		event->group_name = group->name;
		event->origin = (size_t)(word - group->words.items);
		TRY(VEC_PUSH(members, *event));
	}
	return NULL;
}

/* The PMU whose counters the event takes; NULL if it can join any group. */
static const struct pmu *counter_owner(const struct event *event)
{
	return event_takes_counter(event) ? event->pmu : NULL;
}

/* Software events stay with the hardware ones only where those are all on one core PMU. */
static bool needs_splitting(const event_vec *members)
{
	const struct pmu *first = NULL;

	VEC_FOREACH(event, members) {
		const struct pmu *owner = counter_owner(event);

		if (owner && (owner->kind == PMU_UNCORE || (first && owner != first)))
			return true;
		first = first ? first : owner;
	}
	return false;
}

static struct tacho_error *append(struct event_list *list, struct event event, size_t leader,
				  size_t *origin)
{
	if (list->events.count == EVENT_COUNT_LIMIT)
		return error_new("there are more than %d events", EVENT_COUNT_LIMIT);
	*origin = MIN(*origin, list->events.count);
	event.origin = *origin;
	event.leader = leader;
	/* The kernel takes these two from the leader alone. */
	if (leader != list->events.count)
		event.attr.pinned = event.attr.exclusive = 0;
	return VEC_PUSH(&list->events, event);
}

static struct tacho_error *append_groups(struct event_list *list, const struct word_group *group,
					 event_vec *members)
{
	ASSUME(group->words.count > 0);
	AUTO_FREE size_t *origins = malloc(group->words.count * sizeof(*origins));
	bool split = needs_splitting(members);

	TRY_ALLOC(origins);
	memset(origins, 0xff, group->words.count * sizeof(*origins));
	for (size_t first = 0; first < members->count; first++) {
		const struct event *head = &members->items[first];
		size_t leader = list->events.count;
		size_t end = group->name && !head->tool ? members->count : first + 1;

		for (size_t i = first; head->name && i < end; i++) {
			struct event *member = &members->items[i];

			if (i > first && (!member->name || member->tool ||
					  (split && counter_owner(member) != counter_owner(head))))
				continue;
			TRY(append(list, *member, leader, &origins[member->origin]));
			if (i > first)
				member->name = NULL; /* taken */
		}
	}
	return NULL;
}

struct tacho_error *event_parse_in(struct event_names *names, struct event_scope scope,
				   const char *text, struct event_list *list)
{
	struct event_resolver resolver = {
		.names = names, .scope = scope, .text = text, .arena = &list->arena};
	struct scanner scanner = {.text = text, .at = 0, .arena = &list->arena};

	if (strlen(text) > EVENT_TEXT_LIMIT)
		return error_new("an event list is longer than %d bytes", EVENT_TEXT_LIMIT);
	do {
		struct word_group group = {0};
		struct tacho_error *error = scan_group(&scanner, &group);
		AUTO_FREE struct word *words = group.words.items;
		AUTO_VEC event_vec members = {0};

		TRY(error);
		for (size_t i = 0; i < group.words.count; i++)
			TRY(expand_word(&resolver, &group, &words[i], &members));
		TRY(append_groups(list, &group, &members));
	} while (text[scanner.at]);
	return NULL;
}

struct tacho_error *event_parse(struct event_names *names, const char *text,
				struct event_list *list)
{
	return event_parse_in(names, (struct event_scope){0}, text, list);
}
