/* From one word of an event list to its events. Private to src/event. */
#pragma once

#include "event/event.h"
#include "event/syntax.h"

typedef VEC(struct event) event_vec;

struct event_resolver {
	struct event_names *names;
	struct event_scope scope;
	const char *text;
	struct arena *arena;
};

/* Appends events with their terms applied, but not their modifiers. An unknown name adds none. */
MUST_CHECK struct tacho_error *resolve_word(const struct event_resolver *resolver,
					    const struct word *word, event_vec *events);

/* Appends the PMUs that the head of "pmu/terms/" names. */
MUST_CHECK struct tacho_error *match_pmus(const struct event_resolver *resolver,
					  const char *pattern, pmu_vec *pmus);

/* The term of "pmu/terms/" that names an event rather than setting a field, or NULL. */
MUST_CHECK struct tacho_error *find_naming_term(struct event_names *names, struct pmu *pmu,
						const term_vec *terms, const struct term **naming,
						struct token *name);

/* The error for a word that gave no event, with the nearest names. */
MUST_CHECK struct tacho_error *unknown_word(const struct event_resolver *resolver,
					    const struct word *word);
