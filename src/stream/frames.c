#include "stream/frames.h"

#include "base/text.h"
#include "stream/spelling.h"

/* Kept beside a frame's number, which saves most samples two more cache misses. */
#define NAMED_BIT (UINT32_C(1) << 31)

enum { EXTENT_START_BITS = 36 }; /* of a key, whose other bits are the image's index */
enum { WAYS_OF_LOOKING = 4, UNMAPPED_KINDS = PERF_RECORD_MISC_CPUMODE_MASK + 1 };

static char level_of(uint8_t cpumode)
{
	static const char marks[UNMAPPED_KINDS + 1] = "Hk.HguHH";

	return marks[cpumode % UNMAPPED_KINDS];
}

static struct tacho_error *add_function(struct frames *frames, struct function function,
					uint32_t *id)
{
	const char *dso = function.image ? function.image->short_name : UNKNOWN_NAME;

	TRY(intern_string(&frames->names, spell_object(frames, &function, dso), &function.dso));
	TRY(settle_names(frames, dso, &function));
	*id = (uint32_t)frames->functions.count;
	return VEC_PUSH(&frames->functions, function);
}

static struct tacho_error *find_function(struct frames *frames, struct map *known, uint64_t key,
					 struct function function, uint32_t *id)
{
	const uint32_t *found = map_find(known, key);

	if (found) {
		*id = *found;
		return NULL;
	}
	TRY(add_function(frames, function, id));
	return map_put(known, key, *id);
}

static struct tacho_error *add_frame(struct frames *frames, struct frame frame, uint32_t *id)
{
	const struct function *function = &frames->functions.items[frame.function];
	bool shared = frames->detail == DETAIL_SYMBOL || (frames->detail == DETAIL_FUNCTION &&
							  (function->name || function->has_extent));
	uint64_t key = (uint64_t)frame.caller << 32 | frame.function;
	const uint32_t *found = shared ? map_find(&frames->frame_by_function, key) : NULL;

	if (found) {
		*id = *found;
		return NULL;
	}
	*id = (uint32_t)frames->frames.count;
	TRY(VEC_PUSH(&frames->frames, frame));
	return shared ? map_put(&frames->frame_by_function, key, *id) : NULL;
}

static struct tacho_error *find_symbol(struct frames *frames, const struct place *place,
				       uint64_t position, const struct symbol **symbol)
{
	struct image *image = place->mapping ? place->mapping->image : NULL;
	struct object *object;

	*symbol = image && image->only_symbol.name ? &image->only_symbol : NULL;
	if (!image || *symbol || frames->detail == DETAIL_OBJECT)
		return NULL;
	TRY(image_object(frames->table, image, &object));
	/* A call that never returns may be the last instruction of its function. */
	if (place->is_return)
		TRY(object_symbol(object, position - 1, place->time, symbol));
	return *symbol ? NULL : object_symbol(object, position, place->time, symbol);
}

/* Adds the real function's frame and those inlined into it, and returns the innermost. */
static struct tacho_error *add_inlined_frames(struct frames *frames, struct frame frame,
					      uint32_t *id)
{
	struct function function = frames->functions.items[frame.function];
	struct source_frame sources[INLINE_DEPTH_LIMIT];
	size_t count = 0;

	TRY(object_inlines(function.image->object, frame.position - frame.is_return, sources,
			   &count));
	frame.inline_level = (uint8_t)(MAX(count, 1) - 1);
	TRY(add_frame(frames, frame, id));
	function.kind = FRAME_INLINED;
	while (frame.inline_level) {
		uint32_t name_id;

		TRY(spell_inlined(frames, &sources[--frame.inline_level], &name_id));
		function.name = interned_bytes(&frames->names, name_id);
		TRY(find_function(frames, &frames->function_by_inlined_name,
				  (uint64_t)function.image->index << 32 | name_id, function,
				  &frame.function));
		frame.caller = *id;
		TRY(add_frame(frames, frame, id));
	}
	return NULL;
}

/* True if every address of a symbol there gives the same frame. */
static bool has_frame_per_symbol(const struct frames *frames, const struct place *place)
{
	const struct object *object = place->mapping->image->object;

	return (frames->detail == DETAIL_FUNCTION || frames->detail == DETAIL_SYMBOL) &&
	       (!place->with_inlines || !object || object_lacks_source(object));
}

static size_t first_map_of(const struct place *place)
{
	return WAYS_OF_LOOKING * (place->mapping
					  ? UNMAPPED_KINDS + (size_t)place->mapping->image->index
					  : place->cpumode % UNMAPPED_KINDS);
}

/* The unwind table gives the bounds of a function that has no symbol. */
static struct tacho_error *find_extent(const struct frames *frames, const struct place *place,
				       struct function *function)
{
	struct object *object = function->image ? function->image->object : NULL;
	uint64_t start;
	bool known;

	if (!object || frames->detail == DETAIL_SYMBOL || frames->detail == DETAIL_OBJECT)
		return NULL;
	TRY(object_function_start(object, function->position - place->is_return, &known, &start));
	function->has_extent = known && start < UINT64_C(1) << EXTENT_START_BITS;
	if (function->has_extent)
		function->position = start;
	return NULL;
}

/* Any other unnamed address is one function, however it was reached. */
static struct tacho_error *find_unnamed_function(struct frames *frames, const struct place *place,
						 struct function function, uint32_t *id)
{
	if (frames->detail == DETAIL_SYMBOL)
		return find_function(frames, &frames->function_by_symbol, first_map_of(place),
				     function, id);
	if (function.has_extent)
		return find_function(frames, &frames->function_by_extent,
				     (uint64_t)function.image->index << EXTENT_START_BITS |
					     function.position,
				     function, id);
	for (size_t way = 0; way < WAYS_OF_LOOKING; way++) {
		const uint32_t *other = map_find(
			&frames->by_position.items[first_map_of(place) + way], function.position);

		if (other && !(*other & NAMED_BIT) && !frame_function(frames, *other)->has_extent) {
			*id = frames->frames.items[*other].function;
			return NULL;
		}
	}
	return add_function(frames, function, id);
}

/* For people, the tiers of generated code are one function, which has the first one's symbol. */
static struct tacho_error *find_named_function(struct frames *frames, struct function function,
					       uint32_t *id)
{
	uint64_t spelling = 0;

	if (!map_find(&frames->function_by_symbol, (uintptr_t)function.symbol))
		TRY(spell_function(frames, &function, &spelling));
	if (!spelling)
		return find_function(frames, &frames->function_by_symbol,
				     (uintptr_t)function.symbol, function, id);
	TRY(find_function(frames, &frames->function_by_spelling, spelling, function, id));
	return map_put(&frames->function_by_symbol, (uintptr_t)function.symbol, *id);
}

static bool is_frame_of(const struct frames *frames, uint32_t frame, const struct symbol *symbol)
{
	if (frame_function(frames, frame)->symbol == symbol)
		return true;
	const uint32_t *function =
		symbol ? map_find(&frames->function_by_symbol, (uintptr_t)symbol) : NULL;

	return function && *function == frames->frames.items[frame].function;
}

static struct tacho_error *add_place(struct frames *frames, const struct place *place,
				     uint64_t position, const struct symbol *symbol, uint32_t *id)
{
	struct function function = {.image = place->mapping ? place->mapping->image : NULL,
				    .symbol = symbol,
				    .level = level_of(place->cpumode)};
	struct frame frame = {
		.position = position, .caller = NO_FRAME, .is_return = place->is_return};

	if (!symbol) {
		function.position = position;
		TRY(find_extent(frames, place, &function));
		frame.symbol_offset = (uint32_t)(position - function.position);
		TRY(find_unnamed_function(frames, place, function, &frame.function));
		return add_frame(frames, frame, id);
	}
	function.name = symbol->name;
	frame.symbol_offset = (uint32_t)(position - symbol->start);
	TRY(find_named_function(frames, function, &frame.function));
	return place->with_inlines && function.image && function.image->object
		       ? add_inlined_frames(frames, frame, id)
		       : add_frame(frames, frame, id);
}

static inline size_t map_of(const struct place *place)
{
	return first_map_of(place) + 2 * place->with_inlines + place->is_return;
}

bool frames_know(const struct frames *frames, const struct place *place)
{
	return map_of(place) < frames->by_position.count &&
	       map_find(&frames->by_position.items[map_of(place)], place_position(place));
}

void frames_prefetch(const struct frames *frames, const struct place *place)
{
	if (map_of(place) < frames->by_position.count)
		map_prefetch(&frames->by_position.items[map_of(place)], place_position(place));
}

OUT_OF_LINE static struct tacho_error *
resolve_place(struct frames *frames, const struct place *place, uint64_t position, uint32_t *entry)
{
	const struct symbol *symbol;

	TRY(VEC_EXTEND_TO(&frames->by_position, first_map_of(place) + WAYS_OF_LOOKING));
	TRY(find_symbol(frames, place, position, &symbol));
	if (*entry != NO_FRAME && is_frame_of(frames, *entry & ~NAMED_BIT, symbol))
		return NULL;
	TRY_ALLOC(frames->frames.count < NAMED_BIT - 2 * INLINE_DEPTH_LIMIT);
	/* A new address is mostly in a known function, and the long way there misses the cache
	 * often. */
	bool is_shared = symbol && has_frame_per_symbol(frames, place);
	const uint32_t *shared =
		is_shared ? map_find(&frames->frame_by_symbol, (uintptr_t)symbol) : NULL;

	if (shared) {
		*entry = *shared;
	} else {
		TRY(add_place(frames, place, position, symbol, entry));
		if (is_shared)
			TRY(map_put(&frames->frame_by_symbol, (uintptr_t)symbol, *entry));
	}
	*entry |= symbol ? NAMED_BIT : 0;
	return map_put(&frames->by_position.items[map_of(place)], position, *entry);
}

static inline bool names_may_change(const struct image *image)
{
	return image->key.kind == OBJECT_JIT && image->object &&
	       object_changes_over_time(image->object);
}

struct tacho_error *frames_find(struct frames *frames, const struct place *place, uint32_t *frame,
				bool *named)
{
	bool is_stray = !place->mapping && (place->is_caller || frames->merges_unmapped);
	uint64_t position = is_stray ? 0 : place_position(place);
	const uint32_t *known =
		map_of(place) < frames->by_position.count
			? map_find(&frames->by_position.items[map_of(place)], position)
			: NULL;
	uint32_t entry = known ? *known : NO_FRAME;

	if (!known || (place->mapping && names_may_change(place->mapping->image)))
		TRY(resolve_place(frames, place, position, &entry));
	*frame = entry & ~NAMED_BIT;
	if (named)
		*named = entry & NAMED_BIT;
	return NULL;
}

struct tacho_error *frames_label(struct frames *frames, const char *text, uint32_t *frame)
{
	struct frame label = {.caller = NO_FRAME};
	uint32_t name;

	TRY(intern_string(&frames->names, text, &name));
	if (!map_find(&frames->frame_by_label, name)) {
		TRY(add_function(frames,
				 (struct function){.name = interned_bytes(&frames->names, name),
						   .kind = FRAME_LABEL},
				 &label.function));
		TRY(add_frame(frames, label, frame));
		TRY(map_put(&frames->frame_by_label, name, *frame));
	}
	*frame = *map_find(&frames->frame_by_label, name);
	return NULL;
}

struct tacho_error *frames_interpreted(struct frames *frames, struct image *image, const char *name,
				       uint32_t line, uint32_t *frame)
{
	struct frame made = {.position = line, .caller = NO_FRAME};
	uint32_t id;

	TRY(intern_string(&frames->names, name, &id));
	TRY(find_function(frames, &frames->function_by_interpreted_name,
			  (uint64_t)image->index << 32 | id,
			  (struct function){.image = image,
					    .name = interned_bytes(&frames->names, id),
					    .level = '.',
					    .is_interpreted = image->key.kind == OBJECT_NAMELESS},
			  &made.function));
	uint64_t key = (uint64_t)made.function << 32 | line;
	const uint32_t *known = map_find(&frames->frame_by_line, key);

	if (known) {
		*frame = *known;
		return NULL;
	}
	TRY(add_frame(frames, made, frame));
	return map_put(&frames->frame_by_line, key, *frame);
}

void frames_free(struct frames *frames)
{
	VEC_FOREACH(map, &frames->by_position)
		map_free(map);
	VEC_FREE(&frames->by_position);
	VEC_FREE(&frames->frames);
	VEC_FREE(&frames->functions);
	interner_free(&frames->names);
	map_free(&frames->function_by_symbol);
	map_free(&frames->function_by_inlined_name);
	map_free(&frames->function_by_extent);
	map_free(&frames->frame_by_function);
	map_free(&frames->frame_by_label);
	map_free(&frames->frame_by_symbol);
	map_free(&frames->function_by_interpreted_name);
	map_free(&frames->frame_by_line);
	map_free(&frames->function_by_spelling);
}

struct tacho_error *frame_source(struct frames *frames, uint32_t id, struct source_frame *source)
{
	const struct frame *frame = &frames->frames.items[id];
	struct image *image = frame_function(frames, id)->image;
	struct source_frame sources[INLINE_DEPTH_LIMIT];
	struct object *object;
	size_t count = 0;

	frames->was_asked_for_source = true;
	if (frames->short_names && function_is_generated(frame_function(frames, id)))
		return spell_source(frames, frame_function(frames, id), source);
	if (image && frame_function(frames, id)->is_interpreted) {
		sources[count++] =
			(struct source_frame){.function = frame_function(frames, id)->name,
					      .file = image->long_name,
					      .line = (uint32_t)frame->position};
	} else if (image && !image->only_symbol.name) {
		TRY(image_object(frames->table, image, &object));
		TRY(object_source(object, frame->position - frame->is_return, sources, &count));
	}
	*source = frame->inline_level < count ? sources[frame->inline_level]
					      : (struct source_frame){0};
	return NULL;
}

void function_label(const struct function *function, struct out *out)
{
	if (function->short_name)
		out_text(out, short_name_text(function->short_name));
	else if (function->name)
		out_text(out, function->name);
	else if (function->image || function->position)
		out_full_hex(out, function->position);
	else
		out_text(out, UNKNOWN_NAME);
	if (function->kind == FRAME_INLINED)
		out_text(out, " (inlined)");
}
