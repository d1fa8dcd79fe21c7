/* Takes readings as they come, and prints them where and how the options say. */
#pragma once

#include "base/intern.h"
#include "cli/commands/stat/stat_options.h"
#include "view/stat/stat_print.h"

struct stat_output {
	struct invocation *call;
	const struct stat_output_arguments *arguments;
	struct out stream;
	struct notes notes; /* keep CSV and JSON readable when they share standard error */
	struct stat_printer printer;
	struct tallies tallies;
	struct results results;
	struct interner said; /* with says_once, for when events are opened again and again */
	bool says_once, owns_fd, is_new, silent;
};

/* Changes no file yet. */
MUST_CHECK struct tacho_error *stat_output_open(struct invocation *call,
						const struct stat_output_arguments *arguments,
						struct stat_output *output);
void stat_output_close(struct stat_output *output);
/* Call it once the events are open, and for each new plan. `topology` may be NULL unless results
 * are split by it. */
MUST_CHECK struct tacho_error *stat_output_begin(struct stat_output *output,
						 struct count_plan *plan,
						 const struct topology *topology);
/* Prints one interval by itself, which ended at `time`. */
MUST_CHECK struct tacho_error *stat_output_interval(struct stat_output *output,
						    const struct readings *change, uint64_t time);
/* Prints what has been added to output->tallies. An interval has no summary. */
MUST_CHECK struct tacho_error *stat_output_print(struct stat_output *output,
						 const struct stat_summary *summary);
