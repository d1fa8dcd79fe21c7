#include "base/arena.h"

#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct arena_block {
	struct arena_block *previous;
	size_t size;
	char bytes[];
};

static void *fail(struct arena *arena)
{
	arena->has_failed = true;
	return NULL;
}

void *arena_alloc(struct arena *arena, size_t size)
{
	if (size > SIZE_MAX / 2)
		return fail(arena);
	size = align_up(MAX(size, 1), 8);
	if (size > arena->room) {
		size_t usual = arena->blocks ? MIN(arena->blocks->size * 2, 256 * KIB) : 4 * KIB;
		size_t block_size = is_kept_tight(0) ? size : MAX(size, usual);
		struct arena_block *block = calloc(1, sizeof(*block) + block_size);

		if (!block)
			return fail(arena);
		block->previous = arena->blocks;
		block->size = block_size;
		arena->blocks = block;
		arena->next = block->bytes;
		arena->room = block_size;
	}
	arena->next += size;
	arena->room -= size;
	return arena->next - size;
}

void *arena_array(struct arena *arena, size_t count, size_t item_size)
{
	size_t size;

	return __builtin_mul_overflow(count, item_size, &size) ? fail(arena)
							       : arena_alloc(arena, size);
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
	void *copy = arena_alloc(arena, size + 1);

	return copy && size ? memcpy(copy, bytes, size) : copy;
}

char *arena_string(struct arena *arena, const char *text)
{
	return arena_copy(arena, text, strlen(text));
}

char *arena_format(struct arena *arena, const char *format, ...)
{
	char small[256];
	va_list arguments;

	va_start(arguments, format);
	int length = vsnprintf(small, sizeof(small), format, arguments);
	va_end(arguments);
	if (length >= 0 && (size_t)length < sizeof(small))
		return arena_copy(arena, small, (size_t)length);
	va_start(arguments, format);
	AUTO_FREE char *text = text_vformat(format, arguments);
	va_end(arguments);
	return text ? arena_string(arena, text) : fail(arena);
}

void arena_free(struct arena *arena)
{
	while (arena->blocks) {
		struct arena_block *block = arena->blocks;

		arena->blocks = block->previous;
		free(block);
	}
	*arena = (struct arena){0};
}
