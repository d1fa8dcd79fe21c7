#include "event/syntax.h"

#include "base/out.h"
#include "base/text.h"

#define BLANKS " \t\r\n"
#define NAME_ENDS ",:/{}" BLANKS
#define MODIFIER_LETTERS "ukhIGHpPSDWebRX"

struct tacho_error *point_at(const char *text, struct token token, struct tacho_error *error)
{
	enum { CONTEXT = 36 };
	size_t length = MAX(1, MIN(token.text ? strlen(token.text) : 1, 2 * (size_t)CONTEXT));
	size_t skipped = token.start > CONTEXT ? token.start - CONTEXT : 0;
	size_t shown = token.start - skipped + length + CONTEXT;
	AUTO_OUT struct out picture = OUT_MEMORY;

	if (error_is_no_memory(error))
		return error;
	out_text(&picture, skipped ? "\n  ..." : "\n  ");
	for (text += skipped; *text && shown; text++, shown--)
		out_char(&picture, strchr(BLANKS, *text) ? ' ' : *text);
	out_text(&picture, *text ? "...\n" : "\n");
	out_repeat(&picture, ' ', (long)(token.start - skipped) + (skipped ? 5 : 2));
	out_char(&picture, '^');
	out_repeat(&picture, '~', (long)length - 1);

	struct tacho_error *drawn =
		error_new("%s%s", tacho_error_message(error), out_string(&picture));
	if (tacho_error_hint(error))
		drawn = error_hint(drawn, "%s", tacho_error_hint(error));
	tacho_error_free(error);
	return drawn;
}

static char peek(const struct scanner *scanner)
{
	return scanner->text[scanner->at];
}

static bool accept(struct scanner *scanner, char wanted)
{
	bool found = peek(scanner) == wanted;

	scanner->at += found;
	return found;
}

static void skip_blanks(struct scanner *scanner)
{
	scanner->at += strspn(scanner->text + scanner->at, BLANKS);
}

static struct tacho_error *expected(const struct scanner *scanner, const char *what)
{
	return point_at(scanner->text, (struct token){.start = scanner->at},
			error_hint(error_new("bad event syntax: expected %s", what),
				   "events look like cycles:u, cpu/event=0x3c/, sched:sched_switch "
				   "or '{cycles,instructions}'"));
}

static struct tacho_error *take(struct scanner *scanner, size_t length, struct token *token)
{
	*token = (struct token){
		.text = arena_copy(scanner->arena, scanner->text + scanner->at, length),
		.start = scanner->at};
	TRY_ALLOC(token->text);
	scanner->at += length;
	return NULL;
}

static size_t name_length(const struct scanner *scanner)
{
	return strcspn(scanner->text + scanner->at, NAME_ENDS);
}

static struct tacho_error *take_name(struct scanner *scanner, const char *what, struct token *token)
{
	return name_length(scanner) ? take(scanner, name_length(scanner), token)
				    : expected(scanner, what);
}

/* Whether a colon follows, then a name that is made of these letters alone. */
static bool colon_then(const struct scanner *scanner, const char *letters)
{
	const char *next = scanner->text + scanner->at + 1;

	return peek(scanner) == ':' && strspn(next, letters) &&
	       strspn(next, letters) == strcspn(next, NAME_ENDS);
}

/* Up to the first of `ends` that is outside single quotes. */
static size_t unquoted_length(const char *text, char end)
{
	size_t length = 0;

	for (bool quoted = false; text[length] && (quoted || text[length] != end); length++)
		quoted ^= text[length] == '\'';
	return length;
}

static struct tacho_error *scan_breakpoint(struct scanner *scanner, struct word *word)
{
	TRY(take_name(scanner, "an address", &word->second));
	if (peek(scanner) == '/' && strspn(scanner->text + scanner->at + 1, "0123456789")) {
		scanner->at++;
		TRY(take_name(scanner, "a length", &word->length));
	}
	if (!colon_then(scanner, "rwx"))
		return NULL;
	scanner->at++;
	return take_name(scanner, "r, w or x", &word->access);
}

static struct tacho_error *scan_word(struct scanner *scanner, struct word *word)
{
	size_t start = scanner->at;

	TRY(take_name(scanner, "the name of an event", &word->head));
	if (text_equal(word->head.text, "mem") && accept(scanner, ':'))
		TRY(scan_breakpoint(scanner, word));
	else if (!colon_then(scanner, MODIFIER_LETTERS) && accept(scanner, ':'))
		TRY(take_name(scanner, "a modifier or a tracepoint's name", &word->second));
	if (accept(scanner, '/')) {
		TRY(take(scanner, unquoted_length(scanner->text + scanner->at, '/'), &word->terms));
		if (!accept(scanner, '/'))
			return expected(scanner, "a closing /");
	}
	if (accept(scanner, ':') || (word->terms.text && name_length(scanner)))
		TRY(take_name(scanner, "a modifier", &word->modifiers));

	size_t length = scanner->at - start;
	scanner->at = start;
	TRY(take(scanner, length, &word->whole));
	skip_blanks(scanner);
	return NULL;
}

struct tacho_error *scan_group(struct scanner *scanner, struct word_group *group)
{
	struct token name;

	skip_blanks(scanner);
	if (scanner->text[scanner->at + name_length(scanner)] == '{') {
		TRY(take(scanner, name_length(scanner), &name));
		group->name = name.text;
		scanner->at++;
	}
	do {
		struct word word = {0};

		skip_blanks(scanner);
		TRY(scan_word(scanner, &word));
		TRY(VEC_PUSH(&group->words, word));
	} while (group->name && accept(scanner, ','));
	if (group->name && !accept(scanner, '}'))
		return expected(scanner, "a comma or a closing }");
	if (group->name && accept(scanner, ':'))
		TRY(take_name(scanner, "a modifier", &group->modifiers));
	skip_blanks(scanner);
	if (peek(scanner) && !accept(scanner, ','))
		return expected(scanner, "a comma");
	skip_blanks(scanner);
	return NULL;
}

static struct token trimmed(char *text, const char *copy, size_t start)
{
	text = text_trim(text);
	size_t length = strlen(text);

	if (length >= 2 && text[0] == '\'' && text[length - 1] == '\'') {
		text[length - 1] = '\0';
		text++;
	}
	return (struct token){.text = text, .start = start + (size_t)(text - copy)};
}

struct tacho_error *scan_terms(struct arena *arena, struct token list, term_vec *terms)
{
	char *copy = arena_string(arena, list.text ? list.text : "");

	TRY_ALLOC(copy);
	for (char *next = copy; *next;) {
		char *name = next, *value = name;
		struct term term = {0};

		next += unquoted_length(next, ',');
		if (*next)
			*next++ = '\0';
		strsep(&value, "=");
		term.name = trimmed(name, copy, list.start);
		if (value)
			term.value = trimmed(value, copy, list.start);
		if (terms->count == TERM_COUNT_LIMIT)
			return error_new("an event has more than %d terms", TERM_COUNT_LIMIT);
		if (*term.name.text || value)
			TRY(VEC_PUSH(terms, term));
	}
	return NULL;
}
