/* Everything that can be counted on this machine, as `list` shows it. */
#pragma once

#include "base/out.h"
#include "event/event.h"

enum listed_kind {
	LISTED_HARDWARE,
	LISTED_SOFTWARE,
	LISTED_TOOL,
	LISTED_CACHE,
	LISTED_PMU,
	LISTED_TRACEPOINT,
	LISTED_METRIC,
	LISTED_GROUP,
	LISTED_KINDS
};

/* Strings other than the name may be NULL or empty. */
struct listed {
	enum listed_kind kind;
	const char *name, *alias, *topic, *brief, *details;
	const char *pmu;   /* without a box number */
	const char *terms; /* of an event */
	const char *unit;
	double scale;
	bool deprecated, needs_pmu;
	const struct catalog_metric *metric; /* NULL for anything else */
};

struct listing_request {
	unsigned kinds;      /* a bit for each; 0: all, or those that match */
	string_vec patterns; /* globs, or words to find in names and descriptions */
	const char *unit;    /* only this PMU's; may be NULL */
	bool with_deprecated;
};

/* All zeros is an empty one. */
struct listing {
	VEC(struct listed) items; /* by kind, topic and name */
	struct arena arena;
};

/* The words are kinds such as "hw" or "metric", and patterns. */
MUST_CHECK struct tacho_error *listing_request_add(struct listing_request *request,
						   const char *word);
MUST_CHECK struct tacho_error *listing_gather(struct event_names *names,
					      const struct listing_request *request,
					      struct listing *listing);
void listing_free(struct listing *listing);

struct listing_style {
	bool no_descriptions, long_descriptions, details;
};

void listing_print_text(struct out *out, const struct listing *listing,
			const struct listing_style *style);
/* As 'perf list --json'. */
MUST_CHECK struct tacho_error *listing_print_json(struct out *out, const struct listing *listing);
void listing_print_names(struct out *out, const struct listing *listing);
