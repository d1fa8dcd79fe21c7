/* The shape of an event list, before any name is looked up. Private to src/event. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

enum { EVENT_TEXT_LIMIT = 1 << 20, EVENT_COUNT_LIMIT = 1 << 16, TERM_COUNT_LIMIT = 256 };

/* A copy of part of the text, and where it was. `text` is NULL for a part that is absent. */
struct token {
	const char *text;
	size_t start;
};

struct term {
	struct token name, value;
};

typedef VEC(struct term) term_vec;

/* HEAD[:SECOND][/TERMS/][:MODIFIERS], or mem:SECOND[/LENGTH][:ACCESS] and the rest. */
struct word {
	struct token whole, head, second, length, access, terms, modifiers;
};

/* A word, or the words in braces. */
struct word_group {
	VEC(struct word) words;
	const char *name; /* NULL: no braces */
	struct token modifiers;
};

struct scanner {
	const char *text;
	size_t at;
	struct arena *arena;
};

/* Reads the next item of the list and the comma after it. The caller frees group->words. */
MUST_CHECK struct tacho_error *scan_group(struct scanner *scanner, struct word_group *group);

/* Appends the terms of "event=0x3c,edge,name='a,b'". */
MUST_CHECK struct tacho_error *scan_terms(struct arena *arena, struct token list, term_vec *terms);

/* Appends the text to an error's message, with a caret under the token. */
MUST_CHECK struct tacho_error *point_at(const char *text, struct token token,
					struct tacho_error *error);
