/* What to say of a name that is not an event. */
#include "base/text.h"
#include "catalog/catalog.h"
#include "event/known.h"
#include "event/resolve.h"
#include "machine/tracefs.h"

#define SEE_LIST "'tacho list' shows the events that this machine has"

static struct tacho_error *offer_pmu_events(struct event_names *names, struct pmu *pmu,
					    struct nearest *nearest)
{
	AUTO_VEC catalog_event_vec events = {0};
	const string_vec *aliases;
	struct catalog *catalog;

	TRY(pmu_alias_names(pmu, &aliases));
	VEC_FOREACH(alias, aliases)
		nearest_offer(nearest, *alias);
	TRY(event_names_catalog(names, &catalog));
	TRY(catalog_list_events(catalog, pmu, &events));
	VEC_FOREACH(event, &events)
		nearest_offer(nearest, (*event)->name);
	return NULL;
}

struct tacho_error *event_offer_names(struct event_names *names, struct nearest *nearest)
{
	struct known_event known;
	const pmu_vec *pmus;

	for (size_t i = 0; known_event_at(i, &known); i++) {
		if (known.alias)
			nearest_offer(nearest, known.alias);
		nearest_offer(nearest, known.name);
	}
	TRY(machine_pmus(names->machine, &pmus));
	VEC_FOREACH(pmu, pmus)
		TRY(offer_pmu_events(names, *pmu, nearest));
	return NULL;
}

static struct tacho_error *unknown_tracepoint(const struct event_resolver *resolver,
					      const struct word *word)
{
	struct machine *machine = resolver->names->machine;
	const char *wanted =
		arena_format(resolver->arena, "%s:%s", word->head.text, word->second.text);
	AUTO_VEC tracepoint_vec found = {0};
	struct nearest nearest = {.wanted = wanted};

	TRY_ALLOC(wanted);
	TRY(tracepoints_match(machine, word->head.text, "*", &found));
	struct token bad = found.count ? word->second : word->head;
	if (!found.count)
		TRY(tracepoints_match(machine, "*", "*", &found));
	VEC_FOREACH(tracepoint, &found) {
		AUTO_FREE char *name = text_format("%s:%s", tracepoint->system, tracepoint->name);

		TRY_ALLOC(name);
		nearest_offer(&nearest, name);
	}
	return point_at(resolver->text, bad,
			nearest_hint(&nearest, error_new("unknown tracepoint '%s'", wanted),
				     "'tacho list tracepoint' shows those of this kernel"));
}

static struct tacho_error *unknown_on_pmu(const struct event_resolver *resolver,
					  const struct word *word, struct pmu *pmu)
{
	AUTO_VEC term_vec terms = {0};
	struct token name = word->terms;
	const struct term *naming;

	TRY(scan_terms(resolver->arena, word->terms, &terms));
	TRY(find_naming_term(resolver->names, pmu, &terms, &naming, &name));
	struct nearest nearest = {.wanted = name.text};
	TRY(offer_pmu_events(resolver->names, pmu, &nearest));
	VEC_FOREACH(format, &pmu->formats)
		nearest_offer(&nearest, format->name);
	return point_at(resolver->text, name,
			catalog_advise(resolver->names->catalog, name.text,
				       nearest_hint(&nearest,
						    error_new("unknown event or term '%s' for %s",
							      name.text, word->head.text),
						    SEE_LIST)));
}

static struct tacho_error *is_metric(struct event_names *names, const char *name, bool *found)
{
	const struct catalog_metric *metric;
	struct catalog *catalog;
	const pmu_vec *cores;

	TRY(machine_core_pmus(names->machine, &cores));
	TRY(event_names_catalog(names, &catalog));
	TRY(catalog_find_metric(catalog, cores->count ? cores->items[0] : NULL, name, &metric));
	*found = metric;
	return NULL;
}

struct tacho_error *unknown_word(const struct event_resolver *resolver, const struct word *word)
{
	struct nearest nearest = {.wanted = word->head.text};
	AUTO_VEC pmu_vec pmus = {0};
	const string_vec *pmu_names;
	bool metric;

	if (word->second.text)
		return unknown_tracepoint(resolver, word);
	if (word->terms.text) {
		TRY(match_pmus(resolver, word->head.text, &pmus));
		if (pmus.count)
			return unknown_on_pmu(resolver, word, pmus.items[0]);
		TRY(machine_pmu_names(resolver->names->machine, &pmu_names));
		VEC_FOREACH(name, pmu_names)
			nearest_offer(&nearest, *name);
	}
	TRY(event_offer_names(resolver->names, &nearest));
	TRY(is_metric(resolver->names, word->head.text, &metric));
	struct tacho_error *error = nearest_hint(
		&nearest,
		error_new("unknown %s '%s'", word->terms.text ? "PMU or event" : "event",
			  word->head.text),
		metric ? "that is a metric: count it with 'tacho stat -M'" : SEE_LIST);
	return point_at(resolver->text, word->head,
			metric ? error
			       : catalog_advise(resolver->names->catalog, word->head.text, error));
}
