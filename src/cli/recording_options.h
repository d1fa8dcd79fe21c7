/* The options that every command which reads a recording shares. */
#pragma once

#include "cli/command.h"
#include "profile/event_view.h"
#include "stream/stream.h"

/* All zeros is the default. */
struct recording_arguments {
	const char *input;
	struct stream_options stream;
	int max_stack;
	bool shows_interpreter;
	enum choice inlines, demangle, whole_names, hybrid_merge, itrace;
	bool for_people; /* the command sets it unless its output is for programs */
};

/* Each table's offsets count from a struct recording_arguments. */
extern const struct option input_options[];  /* -i, -f */
extern const struct option symbol_options[]; /* --symfs, --kallsyms, --vmlinux, --demangle... */
extern const struct option stack_options[];  /* --inline, --max-stack */
extern const struct option filter_options[]; /* --comms, --pid, --time... */
extern const struct option hybrid_options[]; /* --hybrid-merge */

/* What -i named, or else a piped standard input, or else perf.data. */
const char *recording_path(const struct recording_arguments *arguments);

enum hybrid_merge recording_hybrid_merge(const struct recording_arguments *arguments);

MUST_CHECK struct tacho_error *recording_stream_options(const struct recording_arguments *arguments,
							const struct notes *notes,
							struct stream_options *options);

/* Inlined frames are on unless refused. */
MUST_CHECK struct tacho_error *open_recording(const struct recording_arguments *arguments,
					      const struct notes *notes, struct stream **stream);
