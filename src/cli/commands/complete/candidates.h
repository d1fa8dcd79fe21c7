/* The words that can finish one that the user has begun. */
#pragma once

#include "cli/command.h"

struct candidates {
	struct out *out;
	const char *word;  /* as typed so far */
	const char *begun; /* the end of it that is being completed, as "ins" of "-ecycles,ins" */
};

/* Prints the whole word, a tab and the description (which may be NULL), if the name fits. */
void offer(const struct candidates *candidates, const char *name, const char *description);

/* These complete the last item of a comma-separated list. */
MUST_CHECK struct tacho_error *offer_events(struct candidates candidates);
MUST_CHECK struct tacho_error *offer_metrics(struct candidates candidates);
MUST_CHECK struct tacho_error *offer_processes(struct candidates candidates);
void offer_sort_keys(struct candidates candidates);
/* From an option's argument as help shows it, such as "fp|dwarf[,SIZE]|lbr". */
void offer_fixed_words(struct candidates candidates, const char *argument);
