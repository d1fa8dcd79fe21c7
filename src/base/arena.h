/* Memory that is freed all at once. All zeros is an empty arena. */
#pragma once

#include "base/common.h"

struct arena {
	struct arena_block *blocks;
	char *next;
	size_t room;
	bool has_failed; /* some allocation returned NULL */
};

/* Each returns NULL when memory runs out. Memory is zeroed and aligned to eight bytes. */
void *arena_alloc(struct arena *arena, size_t size);
void *arena_array(struct arena *arena, size_t count, size_t item_size);
/* The copy is followed by a zero byte, so a copy of part of a string is a string. */
void *arena_copy(struct arena *arena, const void *bytes, size_t size);
char *arena_string(struct arena *arena, const char *text);
char *arena_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);

void arena_free(struct arena *arena);
