#include "cli/recording_options.h"

#include "base/file.h"
#include "base/text.h"
#include "cli/output_file.h"

#include <poll.h>

#define AT(field) .offset = offsetof(struct recording_arguments, field)

struct tacho_error *recording_add_input(void *field, const char *path)
{
	struct recording_arguments *arguments = field;
	const char **place = arguments->more_inputs;

	if (!arguments->input || text_equal(arguments->input, path)) {
		arguments->input = path;
		return NULL;
	}
	while (*place && !text_equal(*place, path))
		place++;
	if (place == &arguments->more_inputs[INPUT_LIMIT - 1])
		return error_hint(error_new("it names over %d recordings", INPUT_LIMIT),
				  "put them in a folder, and name that");
	*place = path;
	return NULL;
}

struct tacho_error *refuse_own_input(const struct recording_arguments *arguments,
				     const char *output)
{
	for (const char *const *path = arguments->more_inputs; *path; path++)
		TRY(refuse_same_file(*path, output));
	return refuse_same_file(recording_path(arguments), output);
}

const struct option input_options[] = {
	{'i', "input", "FILE",
	 "the recording or folder to read, or - for standard input; several are read as one "
	 "(default: perf.data)",
	 OPTION_CALL, .parse = recording_add_input, .completion = COMPLETE_FILE},
	{'f', "force", NULL, "no effect: tacho reads a recording whoever owns it",
	 OPTION_NO_EFFECT},
	{'v', "verbose", NULL, "say where missing symbols were looked for, and all the remedies",
	 OPTION_FLAG, AT(stream.is_verbose)},
	{0},
};

const struct option symbol_options[] = {
	{0, "symfs", "FOLDER", "look for binaries under this folder", OPTION_TEXT, AT(stream.symfs),
	 .completion = COMPLETE_FOLDER},
	{0, "kallsyms", "FILE", "take the kernel's symbols from this copy of /proc/kallsyms",
	 OPTION_TEXT, AT(stream.kallsyms), .completion = COMPLETE_FILE},
	{'k', "vmlinux", "FILE", "take the kernel's symbols from this image", OPTION_TEXT,
	 AT(stream.vmlinux), .completion = COMPLETE_FILE},
	{0, "demangle", NULL, "show C++ and Rust names as in the source (default: on)",
	 OPTION_CHOICE, AT(demangle)},
	{0, "whole-names", NULL,
	 "keep every template argument, parameter and folder (default: in output for programs)",
	 OPTION_CHOICE, AT(whole_names)},
	{0, "itrace", NULL,
	 "say so when the recording has hardware trace that tacho does not decode (default: on)",
	 OPTION_CHOICE, AT(itrace)},
	{0, "demangle-kernel", NULL, "no effect: the kernel's names are demangled like the rest",
	 OPTION_NO_EFFECT},
	{0, "ignore-vmlinux", NULL,
	 "no effect: a vmlinux is used only if it is the recorded kernel's", OPTION_NO_EFFECT},
	{0},
};

const struct option stack_options[] = {
	{0, "inline", NULL, "show inlined functions in stacks (default: on)", OPTION_CHOICE,
	 AT(inlines)},
	{0, "show-interpreter", NULL,
	 "keep CPython's own plumbing among the frames of a Python program", OPTION_FLAG,
	 AT(shows_interpreter)},
	{0, "max-stack", "N", "keep the innermost N frames of each stack (default: all)",
	 OPTION_INT, AT(max_stack)},
	{0, "stitch-lbr", NULL,
	 "lengthen the stacks of --call-graph lbr with the thread's previous one", OPTION_FLAG,
	 AT(stream.shape.stitches_branches)},
	{0, "unwind-style", "STYLE", "no effect: tacho unwinds by itself", OPTION_NO_EFFECT},
	{0, "addr2line-style", "STYLE", "no effect: tacho reads source lines by itself",
	 OPTION_NO_EFFECT},
	{0},
};

const struct option filter_options[] = {
	{'c', "comms", "NAMES", "only these commands; file://PATH reads a list", OPTION_TEXT,
	 AT(stream.filter.comms)},
	{0, "pid", "PIDS", "only these processes", OPTION_TEXT, AT(stream.filter.pids)},
	{0, "tid", "TIDS", "only these threads", OPTION_TEXT, AT(stream.filter.tids)},
	{'d', "dsos", "NAMES", "only these objects", OPTION_TEXT, AT(stream.filter.dsos)},
	{'S', "symbols", "NAMES", "only these functions", OPTION_TEXT, AT(stream.filter.symbols)},
	{'C', "cpu", "CPUS", "only these CPUs, as in 0-3,8", OPTION_TEXT, AT(stream.filter.cpus)},
	{0, "time", "RANGES",
	 "only START,END, as in 04:31,04:32, -5m or seconds, or a share such as 0%-50%",
	 OPTION_TEXT, AT(stream.filter.times)},
	{0},
};

const struct option switch_options[] = {
	{0, "switch-on", "EVENT", "only what follows a sample of this event", OPTION_TEXT,
	 AT(stream.filter.switch_on), .completion = COMPLETE_EVENT},
	{0, "switch-off", "EVENT",
	 "nothing after a sample of this event, until the next --switch-on", OPTION_TEXT,
	 AT(stream.filter.switch_off), .completion = COMPLETE_EVENT},
	{0, "show-on-off-events", NULL, "count the samples that switch too", OPTION_FLAG,
	 AT(stream.filter.shows_switches)},
	{0},
};

const struct option shape_options[] = {
	{0, "ignore-callees", "REGEX", "count all that these functions call as their own time",
	 OPTION_TEXT, AT(stream.shape.ignored_callees)},
	{0, "branch-history", NULL, "show the branches that led to each sample as its call graph",
	 OPTION_FLAG, AT(stream.shape.adds_branches)},
	{0, "raw-trace", NULL, "show a tracepoint's fields as they are, not by its format",
	 OPTION_FLAG, AT(stream.raw_trace)},
	{0},
};

const struct option hybrid_options[] = {
	{0, "hybrid-merge", NULL,
	 "treat an event as one on all core types, even cycles; or keep every type apart",
	 OPTION_CHOICE, AT(hybrid_merge)},
	{0},
};

/* A script or a CI job often has a pipe for standard input that is closed, with nothing in it. */
static bool pipe_has_recording(void)
{
	struct pollfd input = {STDIN_FILENO, POLLIN, 0};

	return poll(&input, 1, -1) < 0 || input.revents & POLLIN;
}

const char *recording_path(const struct recording_arguments *arguments)
{
	struct stat input;

	if (arguments->input)
		return arguments->input;
	return fstat(STDIN_FILENO, &input) == 0 && S_ISFIFO(input.st_mode) && pipe_has_recording()
		       ? "-"
		       : "perf.data";
}

enum hybrid_merge recording_hybrid_merge(const struct recording_arguments *arguments)
{
	if (arguments->hybrid_merge == CHOICE_DEFAULT)
		return MERGE_WHERE_SOUND;
	return arguments->hybrid_merge == CHOICE_YES ? MERGE_ALWAYS : MERGE_NEVER;
}

struct tacho_error *recording_stream_options(const struct recording_arguments *arguments,
					     const struct notes *notes,
					     struct stream_options *options)
{
	if (arguments->max_stack < 0)
		return error_new("--max-stack: %d is not a number of frames", arguments->max_stack);
	*options = arguments->stream;
	options->max_stack = (size_t)arguments->max_stack;
	options->more_paths = arguments->more_inputs;
	options->folds_interpreter = !arguments->shows_interpreter;
	options->inlines = choice_or(arguments->inlines, true);
	options->keep_mangled = arguments->demangle == CHOICE_NO;
	if (!options->keep_mangled &&
	    (arguments->for_people || arguments->whole_names == CHOICE_NO))
		options->names = arguments->whole_names == CHOICE_YES ? NAMES_WHOLE : NAMES_SHORT;
	options->skips_trace = arguments->itrace == CHOICE_NO;
	options->notes = notes;
	return NULL;
}

struct tacho_error *open_recording(const struct recording_arguments *arguments,
				   const struct notes *notes, struct stream **stream)
{
	struct stream_options options;

	TRY(recording_stream_options(arguments, notes, &options));
	options.path = recording_path(arguments);
	return stream_open(&options, stream);
}
