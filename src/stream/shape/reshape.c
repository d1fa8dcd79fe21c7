#include "stream/shape/reshape.h"

#include "base/choice.h"
#include "catalog/identity.h"
#include "stream/stream.h"

/* The kernel's ways in. */
#define USUAL_PARENTS "^(__[a-z0-9]+_)?sys_|^(do|exc)_page_fault"

static struct tacho_error *compile(const char *flag, const char *text,
				   struct function_pattern *pattern)
{
	pattern->is_compiled = pattern_compile(text, &pattern->regex);
	return pattern->is_compiled
		       ? NULL
		       : error_hint(error_new("%s: '%s' is no regular expression, or has over %d "
					      "characters",
					      flag, text, PATTERN_LENGTH_LIMIT),
				    "put a backslash before each of [(*+?{ that stands for itself");
}

static bool has_branch_records(const struct recording_info *info, bool of_calls)
{
	VEC_FOREACH(event, &info->events)
		if ((*event)->attr.sample_type & PERF_SAMPLE_BRANCH_STACK &&
		    !((*event)->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK) !=
			    of_calls)
			return true;
	return false;
}

struct tacho_error *reshaper_start(struct stream *stream)
{
	const struct reshape_options *options = &stream->options.shape;
	struct reshaper *reshaper = &stream->reshaper;

	if (options->adds_branches && !has_branch_records(stream->info, false))
		return error_hint(error_new("--branch-history needs branch records"),
				  "record with -b");
	if (options->stitches_branches && !has_branch_records(stream->info, true))
		note(stream->options.notes,
		     "--stitch-lbr has no effect, since no stack is of --call-graph lbr");
	if (reshape_needs_stacks(options) && !options->adds_branches &&
	    !recording_has_stacks(stream->info))
		return error_hint(error_new("--parent, --exclude-other and --ignore-callees need "
					    "stacks, and the samples have none"),
				  "record with -g or --call-graph unwind");
	stream->builder.stitcher.is_on = options->stitches_branches;
	reshaper->is_active = options->ignored_callees || options->needs_parent ||
			      options->adds_branches || stream->filter.outermost.count;
	if (options->ignored_callees)
		TRY(compile("--ignore-callees", options->ignored_callees,
			    &reshaper->ignored_callees));
	return options->parent ? compile("--parent", options->parent, &reshaper->parent) : NULL;
}

static struct tacho_error *test_frame(struct function_pattern *pattern, const struct frames *frames,
				      uint32_t frame, bool *matches)
{
	uint32_t function = frames->frames.items[frame].function;
	const char *name = frames->functions.items[function].name;

	TRY(VEC_EXTEND_TO(&pattern->verdicts, (size_t)function + 1));
	if (pattern->verdicts.items[function] == CHOICE_DEFAULT)
		pattern->verdicts.items[function] =
			name && regexec(&pattern->regex, name, 0, NULL, 0) == 0 ? CHOICE_YES
										: CHOICE_NO;
	*matches = pattern->verdicts.items[function] == CHOICE_YES;
	return NULL;
}

struct tacho_error *find_parent(struct stream *stream, const struct resolved_sample *resolved,
				uint32_t *frame)
{
	struct function_pattern *pattern = &stream->reshaper.parent;
	bool matches = false;

	if (!pattern->is_compiled)
		TRY(compile("--parent", USUAL_PARENTS, pattern));
	*frame = NO_FRAME;
	for (size_t i = 0; i < resolved->depth && !matches; i++) {
		TRY(test_frame(pattern, &stream->frames, resolved->stack[i], &matches));
		*frame = matches ? resolved->stack[i] : NO_FRAME;
	}
	return NULL;
}

/* The outermost match becomes the leaf, so that a recursion's calls add up in one row. */
static struct tacho_error *drop_callees(struct stream *stream, struct resolved_sample *resolved)
{
	size_t place = resolved->depth;
	bool matches = false;

	while (place && !matches)
		TRY(test_frame(&stream->reshaper.ignored_callees, &stream->frames,
			       resolved->stack[--place], &matches));
	if (!matches)
		return NULL;
	resolved->stack += place;
	resolved->addresses += place;
	resolved->positions += place;
	resolved->depth -= place;
	resolved->leaf = resolved->stack[0];
	resolved->leaf_image = frame_function(&stream->frames, resolved->leaf)->image;
	resolved->leaf_position = resolved->positions[0];
	return NULL;
}

static void drop_callers(const struct stream *stream, struct resolved_sample *resolved)
{
	for (size_t i = 0; i < resolved->depth; i++)
		if (filter_ends_stack_at(&stream->filter,
					 frame_function(&stream->frames, resolved->stack[i])->name))
			resolved->depth = i + 1;
}

static struct tacho_error *push_frame(struct reshaper *reshaper, uint32_t frame, uint64_t address,
				      uint64_t position)
{
	TRY(VEC_PUSH(&reshaper->stack, frame));
	TRY(VEC_PUSH(&reshaper->addresses, address));
	return VEC_PUSH(&reshaper->positions, position);
}

static struct tacho_error *push_branch_end(struct stream *stream,
					   const struct resolved_sample *resolved, uint64_t address)
{
	uint32_t frame;

	TRY(stream_locate(stream, resolved, address, &frame));
	return push_frame(&stream->reshaper, frame, address,
			  stream->frames.frames.items[frame].position);
}

/* Between the sampled instruction and its callers go both ends of each branch, the newest first. */
static struct tacho_error *add_branches(struct stream *stream, struct resolved_sample *resolved)
{
	struct reshaper *reshaper = &stream->reshaper;
	const struct sample *sample = resolved->sample;
	bool are_due = true;

	reshaper->stack.count = reshaper->addresses.count = reshaper->positions.count = 0;
	for (size_t i = 0; i < resolved->depth; i++) {
		TRY(push_frame(reshaper, resolved->stack[i], resolved->addresses[i],
			       resolved->positions[i]));
		if (!are_due ||
		    frame_function(&stream->frames, resolved->stack[i])->kind == FRAME_INLINED)
			continue;
		are_due = false;
		for (const struct branch *branch = sample->branches;
		     branch && branch < sample->branches + sample->branch_count; branch++) {
			if (!branch->from && !branch->to)
				continue;
			TRY(push_branch_end(stream, resolved, branch->to));
			TRY(push_branch_end(stream, resolved, branch->from));
		}
	}
	resolved->stack = reshaper->stack.items;
	resolved->addresses = reshaper->addresses.items;
	resolved->positions = reshaper->positions.items;
	resolved->depth = reshaper->stack.count;
	return NULL;
}

struct tacho_error *reshape_sample(struct stream *stream, struct resolved_sample *resolved)
{
	const struct reshape_options *options = &stream->options.shape;
	uint32_t parent;

	if (options->adds_branches)
		TRY(add_branches(stream, resolved));
	if (options->ignored_callees)
		TRY(drop_callees(stream, resolved));
	if (stream->filter.outermost.count)
		drop_callers(stream, resolved);
	if (!options->needs_parent)
		return NULL;
	TRY(find_parent(stream, resolved, &parent));
	resolved->hidden = parent == NO_FRAME;
	return NULL;
}

static void pattern_free(struct function_pattern *pattern)
{
	if (pattern->is_compiled)
		regfree(&pattern->regex);
	VEC_FREE(&pattern->verdicts);
}

void reshaper_free(struct reshaper *reshaper)
{
	pattern_free(&reshaper->ignored_callees);
	pattern_free(&reshaper->parent);
	VEC_FREE(&reshaper->stack);
	VEC_FREE(&reshaper->addresses);
	VEC_FREE(&reshaper->positions);
	*reshaper = (struct reshaper){0};
}
