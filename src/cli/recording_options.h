/* The options that every command which reads a recording shares. */
#pragma once

#include "cli/command.h"
#include "profile/event_view.h"
#include "stream/stream.h"

enum { INPUT_LIMIT = 256 };

/* All zeros is the default. */
struct recording_arguments {
	const char *input;
	const char *more_inputs[INPUT_LIMIT]; /* NULL-terminated */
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
extern const struct option switch_options[]; /* --switch-on, --switch-off */
extern const struct option shape_options[];  /* --ignore-callees, --branch-history, --raw-trace */
extern const struct option hybrid_options[]; /* --hybrid-merge */

/* The `parse` of an -i whose field is the arguments. */
MUST_CHECK struct tacho_error *recording_add_input(void *arguments, const char *path);
/* Fails if writing the output, which may be NULL, would replace a file that is read. */
MUST_CHECK struct tacho_error *refuse_own_input(const struct recording_arguments *arguments,
						const char *output);

/* What -i named, or else a piped standard input, or else perf.data. */
const char *recording_path(const struct recording_arguments *arguments);

enum hybrid_merge recording_hybrid_merge(const struct recording_arguments *arguments);

MUST_CHECK struct tacho_error *recording_stream_options(const struct recording_arguments *arguments,
							const struct notes *notes,
							struct stream_options *options);

/* Inlined frames are on unless refused. */
MUST_CHECK struct tacho_error *open_recording(const struct recording_arguments *arguments,
					      const struct notes *notes, struct stream **stream);
