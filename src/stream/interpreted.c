#include "stream/interpreted.h"

#include "base/text.h"
#include "runtime/python/plumbing.h"
#include "runtime/runtime.h"
#include "stream/stack.h"

#include <inttypes.h>

enum native_role {
	ROLE_UNKNOWN,
	ROLE_OTHER,
	ROLE_LIBC,
	ROLE_CONDITION_WAIT,
	ROLE_STRAY,      /* in no mapping: a walk of frame pointers has gone astray */
	ROLE_TRAMPOLINE, /* of the interpreter's own support for perf */
	ROLE_ENTRY_POINT,
	/* The interpreter's. */
	ROLE_EVALUATOR,
	ROLE_PLUMBING,
	ROLE_WORK,
};

struct splice {
	struct interpreter_splicer *splicer;
	struct stack_builder *builder;
	const struct interpreted_frame *next, *end;
	size_t evaluators, trampolines;
	size_t outermost_evaluator;
	bool folds, may_wait_for_gil;
};

bool recording_may_have_interpreter(const struct recording_info *info)
{
	/* Only tacho records such frames. */
	bool may = !info->build_ids.count && (!info->version || strstr(info->version, "tacho"));

	VEC_FOREACH(entry, &info->build_ids)
		may = may || runtime_of_file(entry->path) == &python_runtime;
	return may && recording_has_stacks(info);
}

struct tacho_error *splicer_add_record(struct interpreter_splicer *splicer,
				       const struct perf_event_header *header)
{
	const struct interpreted_function_record *record = (const void *)header;

	if (!record_describes_interpreter(header))
		return NULL;
	splicer->is_needed = true;
	if (record->own.tag != TAG_INTERPRETED_FUNCTION ||
	    record->function > splicer->functions.count)
		return NULL;
	/* Each file of a series numbers them anew. */
	splicer->functions.count = record->function;
	const char *name =
		arena_copy(&splicer->texts, record->texts, header->size - sizeof(*record));

	TRY_ALLOC(name);
	return VEC_PUSH(&splicer->functions,
			(struct interpreted_function){.name = name,
						      .file = name + strlen(name) + 1,
						      .first_line = record->first_line});
}

bool python_owns_frame(const struct function *function)
{
	return function->image && !function->is_interpreted &&
	       runtime_of_file(function->image->short_name) == &python_runtime;
}

static enum native_role role_of(const struct function *function)
{
	static const char *const c_libraries[] = {"libc.so", "libc-", "libpthread", "ld-musl",
						  NULL};
	const char *name = function->name;

	if (!function->image)
		return function->level == '.' ? ROLE_STRAY : ROLE_OTHER;
	if (function->image->key.kind == OBJECT_JIT)
		return function->symbol &&
				       text_starts_with(function->symbol->name, PYTHON_ANNOUNCED)
			       ? ROLE_TRAMPOLINE
			       : ROLE_OTHER;
	if (python_owns_frame(function))
		return !name                        ? ROLE_PLUMBING
		       : text_equal(name, "_start") ? ROLE_ENTRY_POINT
		       : python_is_evaluator(name)  ? ROLE_EVALUATOR
		       : python_is_plumbing(name)   ? ROLE_PLUMBING
						    : ROLE_WORK;
	if (name && python_waits_for_gil(name))
		return ROLE_CONDITION_WAIT;
	for (const char *const *start = c_libraries; *start; start++)
		if (text_starts_with(function->image->short_name, *start))
			return ROLE_LIBC;
	return ROLE_OTHER;
}

static bool is_inlined(const struct stack_builder *builder, size_t index)
{
	return frame_function(builder->frames, builder->stack.items[index])->kind == FRAME_INLINED;
}

/* Inlined frames get the role of the one that holds them. */
static struct tacho_error *find_roles(struct splice *splice)
{
	struct interpreter_splicer *splicer = splice->splicer;
	const struct stack_builder *builder = splice->builder;
	const struct frames *frames = builder->frames;
	uint8_t role = ROLE_OTHER;

	TRY(VEC_EXTEND_TO(&splicer->role_by_function, frames->functions.count));
	TRY(VEC_EXTEND_TO(&splicer->roles, builder->stack.count));
	for (size_t i = builder->stack.count; i--; splicer->roles.items[i] = role) {
		uint32_t function = frames->frames.items[builder->stack.items[i]].function;
		uint8_t *known = &splicer->role_by_function.items[function];

		if (is_inlined(builder, i))
			continue;
		if (!*known)
			*known = (uint8_t)role_of(&frames->functions.items[function]);
		role = *known;
		splice->may_wait_for_gil |= role == ROLE_CONDITION_WAIT;
		splice->trampolines += role == ROLE_TRAMPOLINE;
		if (role == ROLE_EVALUATOR && !splice->evaluators++)
			splice->outermost_evaluator = i;
	}
	return NULL;
}

/*
 * Where the frames go whose evaluators the native stack lacks, because it is cut or because a part
 * of the evaluator has no name: inside the start of the thread if it got so far, or else last.
 */
static size_t find_place_of_rest(const struct splice *splice)
{
	const uint8_t *roles = splice->splicer->roles.items;
	size_t count = splice->builder->stack.count, place = count;

	while (place && roles[place - 1] > ROLE_OTHER && roles[place - 1] < ROLE_EVALUATOR)
		place--;
	return place && roles[place - 1] >= ROLE_EVALUATOR ? place : count;
}

static struct tacho_error *keep(struct interpreter_splicer *splicer, uint32_t frame,
				uint64_t address, uint64_t position)
{
	TRY(VEC_PUSH(&splicer->stack, frame));
	TRY(VEC_PUSH(&splicer->addresses, address));
	return VEC_PUSH(&splicer->positions, position);
}

static struct tacho_error *make_frame(struct splice *splice, struct interpreted_frame given,
				      uint32_t *frame)
{
	static const struct interpreted_function unknown = {.name = UNKNOWN_NAME,
							    .file = UNKNOWN_NAME};
	const struct interpreter_splicer *splicer = splice->splicer;
	const struct interpreted_function *function =
		given.function < splicer->functions.count
			? &splicer->functions.items[given.function]
			: &unknown;
	struct frames *frames = splice->builder->frames;
	struct image *source;
	/* With its place, since many are called <lambda>, <module> or __init__. */
	AUTO_FREE char *name = text_format("%s (%s:%" PRIu32 ")", function->name, function->file,
					   function->first_line);

	TRY_ALLOC(name);
	TRY(process_table_source_image(frames->table, function->file, &source));
	return frames_interpreted(frames, source, name, given.line, frame);
}

/* Those that one call of the evaluator runs, or all that are left. */
static struct tacho_error *add_interpreted(struct splice *splice, bool all)
{
	struct interpreter_splicer *splicer = splice->splicer;

	while (splice->next < splice->end) {
		struct interpreted_frame given = *splice->next++;
		uint64_t key = (uint64_t)given.function << 32 | given.line;
		const uint32_t *known = map_find(&splicer->frame_by_line, key);
		uint32_t frame = known ? *known : NO_FRAME;

		if (!known) {
			TRY(make_frame(splice, given, &frame));
			TRY(map_put(&splicer->frame_by_line, key, frame));
		}
		TRY(keep(splicer, frame, 0, splice->builder->frames->frames.items[frame].position));
		if (given.is_entry && !all)
			break;
	}
	return NULL;
}

static struct tacho_error *add_gil_wait(struct splice *splice, size_t caller)
{
	struct frames *frames = splice->builder->frames;
	uint32_t frame;

	TRY(frames_interpreted(frames,
			       frame_function(frames, splice->builder->stack.items[caller])->image,
			       PYTHON_GIL_WAIT, 0, &frame));
	return keep(splice->splicer, frame, 0, 0);
}

static bool is_folded(const struct splice *splice, size_t index)
{
	switch (splice->splicer->roles.items[index]) {
	case ROLE_STRAY:
		return index > 0;
	case ROLE_TRAMPOLINE:
		return splice->end;
	case ROLE_WORK:
		return splice->evaluators && index > splice->outermost_evaluator;
	case ROLE_ENTRY_POINT:
	case ROLE_EVALUATOR:
	case ROLE_PLUMBING:
		return true;
	default:
		return false;
	}
}

/* An evaluator that is just starting or ending has no frame of its own. That is the innermost. */
static size_t count_idle_evaluators(const struct splice *splice, bool is_cut)
{
	size_t entries = 0;

	for (const struct interpreted_frame *frame = splice->next; frame < splice->end; frame++)
		entries += frame->is_entry || frame + 1 == splice->end;
	return is_cut || entries > splice->evaluators ? 0 : splice->evaluators - entries;
}

static struct tacho_error *merge(struct splice *splice, bool is_cut)
{
	struct interpreter_splicer *splicer = splice->splicer;
	const struct stack_builder *builder = splice->builder;
	const uint8_t *roles = splicer->roles.items;
	size_t idle = count_idle_evaluators(splice, is_cut), rest = find_place_of_rest(splice);

	splicer->stack.count = splicer->addresses.count = splicer->positions.count = 0;
	for (size_t i = 0; i < builder->stack.count; i++) {
		if (i && roles[i - 1] == ROLE_CONDITION_WAIT && roles[i] >= ROLE_EVALUATOR)
			TRY(add_gil_wait(splice, i));
		if (!splice->folds || !is_folded(splice, i))
			TRY(keep(splicer, builder->stack.items[i], builder->addresses.items[i],
				 builder->positions.items[i]));
		if (roles[i] == ROLE_EVALUATOR && !is_inlined(builder, i)) {
			if (idle)
				idle--;
			else
				TRY(add_interpreted(splice, false));
		}
		if (i + 1 == rest)
			TRY(add_interpreted(splice, true));
	}
	return NULL;
}

#define SWAP(a, b)                          \
	do {                                \
		__typeof__(a) first_ = (a); \
		(a) = (b);                  \
		(b) = first_;               \
	} while (0)

struct tacho_error *splice_interpreted(struct stack_builder *builder,
				       const struct interpreted_stack *interpreted,
				       enum splice_result *result)
{
	struct interpreter_splicer *splicer = &builder->splicer;
	struct splice splice = {.splicer = splicer, .builder = builder};
	bool is_cut = interpreted && interpreted->is_cut;

	if (interpreted && interpreted->count) {
		splice.next = interpreted_frames(interpreted);
		splice.end = splice.next + interpreted->count;
	}
	splicer->has_folded_leaf = false;
	TRY(find_roles(&splice));
	bool has_frames = splice.end || splice.trampolines;

	if (has_frames)
		*result = is_cut ? SPLICE_CUT : SPLICE_WHOLE;
	else
		*result = splice.evaluators ? SPLICE_MISSING : SPLICE_NATIVE;
	if (!has_frames && !splice.may_wait_for_gil)
		return NULL;
	splice.folds = splicer->folds && has_frames;
	splicer->has_folded_leaf = splice.folds && builder->stack.count && is_folded(&splice, 0);
	TRY(merge(&splice, is_cut));
	SWAP(splicer->stack, builder->stack);
	SWAP(splicer->addresses, builder->addresses);
	SWAP(splicer->positions, builder->positions);
	return NULL;
}

void splicer_free(struct interpreter_splicer *splicer)
{
	VEC_FREE(&splicer->functions);
	arena_free(&splicer->texts);
	map_free(&splicer->frame_by_line);
	VEC_FREE(&splicer->role_by_function);
	VEC_FREE(&splicer->roles);
	VEC_FREE(&splicer->stack);
	VEC_FREE(&splicer->addresses);
	VEC_FREE(&splicer->positions);
}
