#include "perfdata/decode/print_brackets.h"

#include "perfdata/decode/c_token.h"

#include <ctype.h>

enum { NESTING_LIMIT = 200 };

static const char *const ranks[] = {" * / % ", " + - ", " << >> ", " < > <= >= ", " == != ",
				    " & ",     " ^ ",   " | ",     " && ",        " || "};

/* What is written before one byte of the text, in this order. */
struct insertion {
	uint16_t closing;
	bool has_cast;
	uint16_t opening;
};

struct bracketer {
	const char *text;
	struct insertion *insertions;
	struct c_token last, next;
	int depth;
	bool has_failed;
};

struct operand {
	const char *start, *end;
	bool has_operator, is_field;
};

static bool fail(struct bracketer *parser)
{
	parser->has_failed = true;
	parser->next.length = 0;
	return false;
}

static bool advance(struct bracketer *parser)
{
	if (!parser->next.length || parser->next.is_cut)
		return fail(parser);
	parser->last = parser->next;
	parser->next = token_after(parser->last);
	return true;
}

static bool accepts(struct bracketer *parser, const char *choices)
{
	return token_is_one_of(parser->next, choices) && advance(parser);
}

static bool expects(struct bracketer *parser, const char *choices)
{
	return accepts(parser, choices) || fail(parser);
}

static struct operand ended(const struct bracketer *parser, struct operand operand)
{
	operand.end = parser->last.text + parser->last.length;
	return operand;
}

/* After an operator, the library reaches into brackets unless a cast stands before them. */
static void enclose(struct bracketer *parser, struct operand operand, bool follows_operator)
{
	if (!operand.has_operator || parser->has_failed)
		return;
	struct insertion *before = &parser->insertions[operand.start - parser->text];

	before->has_cast |= follows_operator;
	parser->insertions[operand.end - parser->text].closing++;
	if (++before->opening == NESTING_LIMIT)
		fail(parser);
}

/* The library divides constants as it parses, and takes an unknown name for 0. */
static bool is_safe_divisor(struct c_token token)
{
	for (int depth = 0;; token = token_after(token)) {
		if (token_is_one_of(token, " REC sizeof "))
			return true;
		depth += token_is_one_of(token, " ( ") - token_is_one_of(token, " ) ");
		if (isdigit((unsigned char)*token.text)
			    ? !(int)strtol(token.text, NULL, 0)
			    : !token_is_one_of(token, depth ? " ( ) << * + " : " ) "))
			return false;
		if (depth <= 0)
			return true;
	}
}

/* Skips words and then stars, if a closing bracket follows. */
static bool accepts_type(struct bracketer *parser)
{
	struct c_token token = parser->next;

	while (token_is_word(token) && !token_is_one_of(token, " REC "))
		token = token_after(token);
	while (token.text != parser->next.text && token_is_one_of(token, " * const "))
		token = token_after(token);
	if (token.text == parser->next.text || !token_is_one_of(token, " ) "))
		return false;
	parser->next = token;
	return advance(parser);
}

static struct operand parse_choice(struct bracketer *parser);

static void parse_arguments(struct bracketer *parser, bool has_lists)
{
	bool is_first = true;

	do {
		if (!is_first && has_lists && accepts(parser, " { ")) {
			if (!token_is_one_of(parser->next, " } "))
				parse_arguments(parser, false);
			expects(parser, " } ");
		} else {
			parse_choice(parser);
		}
		is_first = false;
	} while (accepts(parser, " , ") && !token_is_one_of(parser->next, " ) "));
}

static bool accepts_field(struct bracketer *parser)
{
	bool is_enclosed = token_is_one_of(parser->next, " ( ");
	struct c_token record = is_enclosed ? token_after(parser->next) : parser->next;

	if (!token_is_one_of(record, " REC ") ||
	    (is_enclosed && !token_is_one_of(record = token_after(record), " ) ")))
		return false;
	parser->next = token_after(record);
	return expects(parser, " -> ") &&
	       (token_is_word(parser->next) ? advance(parser) : fail(parser));
}

static struct operand parse_operand(struct bracketer *parser);

static void parse_name_or_call(struct bracketer *parser)
{
	bool has_lists = token_is_one_of(parser->next, " __print_flags __print_symbolic ");

	if (!advance(parser) || !accepts(parser, " ( ") || accepts_type(parser))
		return;
	parse_arguments(parser, has_lists);
	expects(parser, " ) ");
}

/* What follows an opening bracket. Returns whether it has an operator. */
static bool parse_cast_or_group(struct bracketer *parser)
{
	if (!accepts_type(parser)) {
		bool has_operator = parse_choice(parser).has_operator;

		return expects(parser, " ) ") && has_operator;
	}
	if (token_is_word(parser->next) || token_is_one_of(parser->next, " ( "))
		enclose(parser, parse_operand(parser), false);
	return false;
}

static struct operand parse_operand(struct bracketer *parser)
{
	struct operand operand = {.start = parser->next.text};

	if (++parser->depth >= NESTING_LIMIT)
		fail(parser);
	if (accepts(parser, " + - ! ~ ")) {
		enclose(parser, parse_operand(parser), true);
		operand.has_operator = true;
	} else if (accepts_field(parser)) {
		operand.has_operator = accepts(parser, " [ ");
		operand.is_field = true;
		if (operand.has_operator) {
			enclose(parser, parse_choice(parser), false);
			expects(parser, " ] ");
		}
	} else if (accepts(parser, " ( ")) {
		operand.has_operator = parse_cast_or_group(parser);
	} else if (token_is_word(parser->next)) {
		parse_name_or_call(parser);
	} else if (parser->next.length && strchr("\"'", *parser->next.text)) {
		while (advance(parser) && *parser->next.text == '"')
			;
	} else {
		fail(parser);
	}
	parser->depth--;
	return ended(parser, operand);
}

/* With the operators of the first `rank_count` ranks. */
static struct operand parse_operation(struct bracketer *parser, size_t rank_count)
{
	struct operand left = parse_operand(parser);

	for (size_t rank = 0; rank < rank_count; rank++)
		while (accepts(parser, ranks[rank])) {
			if (token_is_one_of(parser->last, " / % ") && !left.is_field &&
			    !is_safe_divisor(parser->next))
				fail(parser);
			enclose(parser, left, false);
			enclose(parser, parse_operation(parser, rank), true);
			left = ended(parser,
				     (struct operand){.start = left.start, .has_operator = true});
		}
	return left;
}

static struct operand parse_choice(struct bracketer *parser)
{
	struct operand condition = parse_operation(parser, ARRAY_SIZE(ranks));

	if (!accepts(parser, " ? "))
		return condition;
	parser->depth++;
	enclose(parser, condition, false);
	enclose(parser, parse_choice(parser), false);
	expects(parser, " : ");
	enclose(parser, parse_choice(parser), false);
	parser->depth--;
	return ended(parser, (struct operand){.start = condition.start, .has_operator = true});
}

struct tacho_error *write_with_brackets(const char *arguments, struct out *out)
{
	size_t length = strlen(arguments);
	AUTO_FREE struct insertion *insertions = calloc(length + 1, sizeof(*insertions));
	struct c_token start = {.text = arguments};
	struct bracketer parser = {.text = arguments,
				   .insertions = insertions,
				   .last = start,
				   .next = token_after(start)};

	TRY_ALLOC(insertions);
	parse_arguments(&parser, false);
	if (parser.has_failed || parser.next.length)
		return NULL;
	for (size_t i = 0; i <= length; i++) {
		out_repeat(out, ')', insertions[i].closing);
		if (insertions[i].has_cast)
			out_text(out, "(u64)");
		out_repeat(out, '(', insertions[i].opening);
		out_bytes(out, arguments + i, i < length);
	}
	return NULL;
}
