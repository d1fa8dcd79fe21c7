#include "process/moved_text.h"

#include "symbol/code.h"

#define HUGE_PAGE_SIZE (2 * MIB)

struct text_move {
	struct process_table *table;
	struct address_space *space;
	struct mapping anonymous;
	uint64_t time;
};

static bool is_text(const struct mapping *mapping)
{
	return mapping && mapping->executable && mapping->image->key.kind == OBJECT_FILE &&
	       !mapping->image->is_injected;
}

/* Whether the anonymous memory at the address holds the code of the file that `text` maps. */
static struct tacho_error *holds_text(const struct text_move *move, const struct mapping *text,
				      uint64_t address, bool *holds)
{
	const struct mapping *anonymous = &move->anonymous;
	bool is_huge = (anonymous->start | anonymous->end) % HUGE_PAGE_SIZE == 0;
	bool is_program = text->image == address_space_program(move->space);
	const struct symbol *announced;
	struct object_code code;
	struct object *object;

	*holds = false;
	/* No record tells of a library that was closed, and anything may take its place. */
	if (!is_text(text) || (!is_program && !is_huge))
		return NULL;
	TRY(image_object(move->table, text->image, &object));
	TRY(object_code(object, address + text->to_position, &code));
	if (!code.size || (!is_program && code.size < anonymous->end - address))
		return NULL;
	TRY(image_object(move->table, anonymous->image, &object));
	TRY(object_symbol(object, address, move->time, &announced));
	*holds = !announced;
	return NULL;
}

/* A running process is listed with its text in pieces, beside the part that it has moved. */
static struct tacho_error *extend_text(const struct text_move *move, const struct mapping *text,
				       bool *extended)
{
	struct mapping moved = *text;

	moved.start = move->anonymous.start;
	moved.end = move->anonymous.end;
	TRY(holds_text(move, text, moved.start, extended));
	return *extended ? address_space_map(move->space, moved) : NULL;
}

static struct tacho_error *map_anonymous(const struct text_move *move)
{
	struct mapping rest = move->anonymous;
	const struct mapping *old = address_space_first_after(move->space, rest.start - 1);
	bool holds;

	if (rest.executable && is_text(old) && old->end == rest.start) {
		const struct mapping *next = address_space_first_after(move->space, rest.start);

		holds = false;
		if (!next || next->start >= rest.end)
			TRY(extend_text(move, old, &holds));
		if (holds)
			return NULL;
	}
	for (uint64_t at = rest.start;
	     (old = address_space_first_after(move->space, at)) && old->start < rest.end;) {
		struct mapping before = rest;

		at = old->end;
		before.end = MAX(old->start, rest.start);
		TRY(holds_text(move, old, before.end, &holds));
		if (!holds)
			continue;
		TRY(address_space_map(move->space, before));
		rest.start = at;
	}
	return address_space_map(move->space, rest);
}

struct tacho_error *map_keeping_moved_text(struct process_table *table, struct address_space *space,
					   struct mapping mapping, uint64_t time)
{
	struct text_move move = {
		.table = table, .space = space, .anonymous = mapping, .time = time};
	enum object_kind kind = mapping.image->key.kind;

	if (kind == OBJECT_JIT || kind == OBJECT_NAMELESS)
		return map_anonymous(&move);
	TRY(address_space_map(space, mapping));
	const struct mapping *before = address_space_find(space, mapping.start - 1);

	if (!is_text(&mapping) || !before || before->image->key.kind != OBJECT_JIT)
		return NULL;
	move.anonymous = *before;
	return extend_text(&move, &mapping, &(bool){false});
}
