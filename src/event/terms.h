/* What terms and modifiers do to an event. Private to src/event. */
#pragma once

#include "event/event.h"
#include "event/syntax.h"

struct term_context {
	struct machine *machine;
	struct arena *arena;
	const char *text; /* where the tokens came from; NULL if the user did not type them */
	struct pmu *pmu;  /* whose formats apply; may be NULL */
};

/* Whether every PMU takes the term: name, period, config and so on. */
bool term_is_common(const char *name);

/* A term replaces what its bits held. */
MUST_CHECK struct tacho_error *apply_term(const struct term_context *context,
					  const struct term *term, struct event *event);

/* Adds to those that the event has. */
MUST_CHECK struct tacho_error *apply_modifiers(const char *text, struct token modifiers,
					       struct event *event);

/* Reads r1a8 or r0x1a8. */
bool parse_raw_code(const char *name, uint64_t *config);
/* Fails for bits above all fields of the PMU, which may be NULL: its driver would drop them. */
MUST_CHECK struct tacho_error *set_raw_code(struct pmu *pmu, const char *name, uint64_t config,
					    struct event *event);
