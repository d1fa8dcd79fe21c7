#include "symbol/name_outline.h"

#include "base/text.h"

#define ELLIPSIS "..."

/* Deeper brackets are copied as they are. */
enum { NESTING_LIMIT = 64 };

static bool is_word_character(char c)
{
	return c == '_' || (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

/* A word, with its symbol if it is "operator"; an arrow; or one character. */
static uint32_t token_length(const char *text)
{
	static const char *const symbols[] = {"()", "<=>", "<<", ">>", "->", "<", ">", ","};
	uint32_t length = 0;

	while (is_word_character(text[length]))
		length++;
	if (length == strlen("operator") && text_starts_with(text, "operator"))
		for (size_t i = 0; i < ARRAY_SIZE(symbols); i++)
			if (text_starts_with(text + length, symbols[i]))
				return length + (uint32_t)strlen(symbols[i]);
	return length ? length : text_starts_with(text, "->") ? 2 : 1;
}

/* A '<' or '>' without a partner is a comparison. */
static struct tacho_error *pair_brackets(struct name_outline *outline)
{
	static const char openers[] = "<([{", closers[] = ">)]}";
	const char *text = outline->text;
	AUTO_VEC u32_vec open = {0};

	TRY_ALLOC(outline->closers = calloc(outline->length + 1, sizeof(*outline->closers)));
	for (uint32_t at = 0; at < outline->end; at += token_length(text + at)) {
		const char *closer = strchr(closers, text[at]);

		if (strchr(openers, text[at]))
			TRY(VEC_PUSH(&open, at));
		while (closer && *closer != '>' && open.count &&
		       text[open.items[open.count - 1]] == '<')
			open.count--;
		if (closer && open.count &&
		    text[open.items[open.count - 1]] == openers[closer - closers])
			outline->closers[open.items[--open.count]] = at;
	}
	return NULL;
}

/* Where a ":NUMBER" that ends there starts, or else the same offset. */
static uint32_t before_number(const char *text, uint32_t end)
{
	uint32_t at = end;

	while (at && text[at - 1] >= '0' && text[at - 1] <= '9')
		at--;
	return at && at < end && text[at - 1] == ':' ? at - 1 : end;
}

static void find_place(struct name_outline *outline)
{
	const char *text = outline->text, *open = NULL;

	if (!text_ends_with(text, ")"))
		return;
	uint32_t close = outline->length - 1, last = before_number(text, close),
		 line = before_number(text, last);

	for (uint32_t at = close, depth = 0; at-- > 1 && !open;) {
		if (text[at] == '(' && !depth)
			open = text + at;
		depth += (text[at] == ')') - (text[at] == '(');
	}
	if (!open || open[-1] != ' ' || (line == close && open[1] != '/'))
		return;
	outline->end = (uint32_t)(open - text) - 1;
	outline->path = outline->end + 2;
	outline->line = line;
	outline->column = line == last ? close : last;
}

/* Not so "(anonymous namespace)", Go's "(*T)", Java's "<init>" or Rust's "<T as Trait>". */
static bool holds_arguments(const struct name_outline *outline, uint32_t at)
{
	const char *bracket = outline->text + at;

	if (!at || *bracket == '{')
		return false;
	if (*bracket == '[')
		return text_starts_with(bracket, "[go.shape.");
	if (bracket[-1] == ':')
		return *bracket == '<' && !text_starts_with(bracket, "<impl ");
	if (bracket[-1] == ' ')
		return at > 1 && bracket[-2] == '<' && *bracket == '<';
	return bracket[-1] == '<' ? *bracket == '(' : !strchr(".(,&*{[", bracket[-1]);
}

static uint32_t skip_token(const struct name_outline *outline, uint32_t at)
{
	return outline->closers[at] ? outline->closers[at] + 1
				    : at + token_length(outline->text + at);
}

/* Only a template's name has one. Words such as "virtual thunk to" are none. */
static uint32_t skip_return_type(const struct name_outline *outline)
{
	const char *text = outline->text;
	bool in_operator = false;
	uint32_t start = 0;

	for (uint32_t at = 0; at < outline->end; at = skip_token(outline, at)) {
		if (text[at] == '(' && holds_arguments(outline, at))
			return text[at - 1] == '>' ? start : 0;
		if (text_starts_with(text + at, " to ") || text_starts_with(text + at, " for "))
			return 0;
		in_operator |= text_starts_with(text + at, "operator");
		if (text[at] == ' ' && !in_operator)
			start = at + 1;
	}
	return 0;
}

struct tacho_error *name_outline_read(const char *text, struct name_outline *outline)
{
	uint32_t length = (uint32_t)strlen(text);

	*outline = (struct name_outline){.text = text, .end = length, .length = length};
	find_place(outline);
	TRY(pair_brackets(outline));
	if (outline->end > SHORT_NAME_LENGTH)
		outline->start = skip_return_type(outline);
	return NULL;
}

void name_outline_free(struct name_outline *outline)
{
	free(TAKE(outline->closers));
}

bool name_may_be_shortened(const char *text)
{
	const char *bracket = strpbrk(text, "<([");

	return bracket && (strlen(text) > SHORT_NAME_LENGTH || strstr(text, " ("));
}

/* At the comma or the bracket that ends the argument. */
static uint32_t argument_end(const struct name_outline *outline, uint32_t at, uint32_t close)
{
	while (at < close && outline->text[at] != ',')
		at = skip_token(outline, at);
	return MIN(at, close);
}

struct name_printer {
	const struct name_outline *outline;
	const u32_vec *kept;
	struct out *out;
};

static bool keeps_any(const struct name_printer *printer, uint32_t first, uint32_t last)
{
	VEC_FOREACH(offset, printer->kept)
		if (*offset + printer->outline->start - first <= last - first)
			return true;
	return false;
}

static void print_range(const struct name_printer *printer, uint32_t at, uint32_t end, int depth);

static void print_arguments(const struct name_printer *printer, uint32_t first, uint32_t close,
			    int depth)
{
	bool in_gap = false;

	for (uint32_t at = first, end; at <= close; at = end + 1) {
		end = argument_end(printer->outline, at, close);
		bool is_kept = keeps_any(printer, at, end);

		if (at > first && (is_kept || !in_gap))
			out_char(printer->out, ',');
		if (is_kept)
			print_range(printer, at, end, depth);
		else if (!in_gap)
			out_text(printer->out, at > first ? " " ELLIPSIS : ELLIPSIS);
		in_gap = !is_kept;
	}
}

static void print_range(const struct name_printer *printer, uint32_t at, uint32_t end, int depth)
{
	const struct name_outline *outline = printer->outline;

	for (; at < end; at++) {
		uint32_t close = depth < NESTING_LIMIT ? outline->closers[at] : 0;

		out_char(printer->out, outline->text[at]);
		if (close > at + 1 + strlen(ELLIPSIS) && holds_arguments(outline, at)) {
			print_arguments(printer, at + 1, close, depth + 1);
			at = close - 1;
		}
	}
}

void name_outline_print(const struct name_outline *outline, const u32_vec *kept, struct out *out)
{
	print_range(&(struct name_printer){.outline = outline, .kept = kept, .out = out},
		    outline->start, outline->end,
		    outline->end > SHORT_NAME_LENGTH ? 0 : NESTING_LIMIT);
}

/* An ellipsis stands for one argument or several. `steps` bounds the search. */
static bool functions_match(const struct name_outline *typed, uint32_t from,
			    const struct name_outline *whole, uint32_t at, int *steps)
{
	while (from < typed->end && !text_starts_with(typed->text + from, ELLIPSIS))
		if (at == whole->end || typed->text[from++] != whole->text[at++])
			return false;
	if (from == typed->end)
		return at == whole->end;
	for (; at < whole->end; at = skip_token(whole, at)) {
		if (!strchr(",>)]", whole->text[at]))
			continue;
		if (--*steps < 0)
			return false;
		if (functions_match(typed, from + (uint32_t)strlen(ELLIPSIS), whole, at, steps))
			return true;
		if (whole->text[at] != ',')
			break;
	}
	return false;
}

static bool places_match(const struct name_outline *typed, const struct name_outline *whole)
{
	if (!typed->path || !whole->path)
		return !typed->path;
	bool has_column = typed->column < typed->length - 1;
	uint32_t length = typed->length - 1 - typed->path,
		 end = has_column ? whole->length - 1 : whole->column;

	if (length > end - whole->path)
		return false;
	const char *tail = whole->text + end - length;

	return strchr("/(", tail[-1]) && !memcmp(tail, typed->text + typed->path, length);
}

bool name_stands_for(const char *typed_text, const char *whole_text)
{
	enum { STEP_LIMIT = 4096 };
	AUTO(name_outline_free) struct name_outline typed = {0};
	AUTO(name_outline_free) struct name_outline whole = {0};
	int steps = STEP_LIMIT;

	if (text_equal(typed_text, whole_text))
		return true;
	if (!strpbrk(typed_text, "([") && !strstr(typed_text, ELLIPSIS) &&
	    !strstr(whole_text, " ("))
		return false;
	struct tacho_error *error =
		name_outline_read(typed_text, &typed) ?: name_outline_read(whole_text, &whole);
	bool matches = !error && places_match(&typed, &whole) &&
		       (functions_match(&typed, 0, &whole, whole.start, &steps) ||
			functions_match(&typed, 0, &whole, 0, &steps));

	tacho_error_free(error);
	return matches;
}
