#include "metric/expr.h"

#include "base/lower_case.h"
#include "base/nearest.h"
#include "base/text.h"

#include <ctype.h>
#include <math.h>

struct formula_parser {
	struct arena *arena;
	const char *formula;
	size_t at;
	size_t end; /* of the last token */
	unsigned nesting;
};

static const struct binary_operator {
	char sign;
	int precedence;
	enum expr_kind kind;
} operators[] = {
	{'|', 1, EXPR_OR},       {'^', 2, EXPR_XOR},      {'&', 3, EXPR_AND},
	{'<', 4, EXPR_LESS},     {'>', 4, EXPR_GREATER},  {'+', 5, EXPR_ADD},
	{'-', 5, EXPR_SUBTRACT}, {'*', 6, EXPR_MULTIPLY}, {'/', 6, EXPR_DIVIDE},
	{'%', 6, EXPR_MODULO},
};

static const struct function {
	const char *name;
	enum expr_kind kind;
} functions[] = {
	{"min", EXPR_MIN},
	{"max", EXPR_MAX},
	{"d_ratio", EXPR_RATIO},
	{"has_event", EXPR_HAS_EVENT},
	{"source_count", EXPR_SOURCE_COUNT},
	{"aggr_nr", EXPR_AGGR_NR},
	{"strcmp_cpuid_str", EXPR_CPUID},
};

struct tacho_error *expr_point_at(const struct expr *part, struct tacho_error *error)
{
	enum { CONTEXT = 36 };
	size_t from = part->start > CONTEXT ? part->start - CONTEXT : 0;
	size_t marked = MIN(part->length, CONTEXT);
	size_t to = part->start + strnlen(part->formula + part->start, marked + CONTEXT);
	char shown[3 * CONTEXT + 1] = "", marks[CONTEXT] = "";

	if (error_is_no_memory(error))
		return error;
	for (size_t i = from; i < to; i++)
		shown[i - from] = isspace((unsigned char)part->formula[i]) ? ' ' : part->formula[i];
	memset(marks, '~', marked ? marked - 1 : 0);
	const char *cut = from ? "..." : "", *hint = tacho_error_hint(error);
	struct tacho_error *placed =
		error_new("%s at column %zu\n  %s%s%s\n  %*s^%s", tacho_error_message(error),
			  part->start + 1, cut, shown, part->formula[to] ? "..." : "",
			  (int)(strlen(cut) + part->start - from), "", marks);

	if (hint)
		placed = error_hint(placed, "%s", hint);
	tacho_error_free(error);
	return placed;
}

static struct tacho_error *fail_at(const struct formula_parser *parser, size_t length,
				   struct tacho_error *error)
{
	struct expr place = {.formula = parser->formula, .start = parser->at, .length = length};

	return error_not_null(expr_point_at(&place, error));
}

static const char *rest(const struct formula_parser *parser)
{
	return parser->formula + parser->at;
}

static void advance(struct formula_parser *parser, size_t length)
{
	parser->end = parser->at += length;
	while (isspace((unsigned char)*rest(parser)))
		parser->at++;
}

static struct tacho_error *expect(struct formula_parser *parser, char sign)
{
	if (*rest(parser) != sign)
		return fail_at(parser, 1, error_new("expected '%c'", sign));
	advance(parser, 1);
	return NULL;
}

/* Between two @ signs, the punctuation of event terms needs no backslash. */
static size_t word_length(const char *text)
{
	bool in_terms = false;
	size_t length = 0;

	for (char c; (c = text[length]); length++) {
		if (c == '\\' && text[length + 1])
			length++;
		else if (c == '@')
			in_terms = !in_terms;
		else if (!isalnum((unsigned char)c) && !strchr(in_terms ? "_.:?,=-*" : "_.:?", c))
			break;
	}
	return length;
}

static bool at_word(const struct formula_parser *parser, const char *word)
{
	return word_length(rest(parser)) == strlen(word) && text_starts_with(rest(parser), word);
}

static struct tacho_error *take_name(struct formula_parser *parser, const char **name)
{
	size_t length = word_length(rest(parser)), signs = 0;
	char *copy = arena_copy(parser->arena, rest(parser), length), *next = copy;

	TRY_ALLOC(copy);
	if (!length)
		return fail_at(parser, 1, error_new("expected a name"));
	for (const char *c = copy; *c; c++) {
		signs += *c == '@';
		if (*c == '@')
			*next++ = '/';
		else
			*next++ = *(*c == '\\' ? ++c : c);
	}
	*next = '\0';
	if (signs % 2)
		return fail_at(parser, length, error_new("an event's closing '@' is missing"));
	advance(parser, length);
	*name = copy;
	return NULL;
}

static struct tacho_error *too_deep(const struct formula_parser *parser)
{
	return fail_at(parser, 1,
		       error_new("the formula is deeper than the limit of %d operations",
				 EXPR_DEPTH_LIMIT));
}

/* Completes a node that ends with the last token. */
static struct tacho_error *finish(struct formula_parser *parser, struct expr node,
				  const struct expr **expr)
{
	node.formula = parser->formula;
	node.length = parser->end - node.start;
	for (size_t i = 0; i < ARRAY_SIZE(node.operands) && node.operands[i]; i++)
		node.depth = MAX(node.depth, node.operands[i]->depth + 1);
	if (node.depth > EXPR_DEPTH_LIMIT)
		return too_deep(parser);
	TRY_ALLOC(*expr = arena_copy(parser->arena, &node, sizeof(node)));
	return NULL;
}

static struct tacho_error *parse_conditional(struct formula_parser *parser,
					     const struct expr **expr);

static struct tacho_error *unknown_function(const struct formula_parser *parser, const char *name)
{
	struct nearest nearest = {.wanted = name};

	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		nearest_offer(&nearest, functions[i].name);
	return fail_at(parser, strlen(name),
		       nearest_hint(&nearest, error_new("unknown function '%s'", name),
				    "the functions are min, max, d_ratio, has_event, source_count, "
				    "aggr_nr and strcmp_cpuid_str"));
}

/* The function's name has been read into the node. */
static struct tacho_error *parse_call(struct formula_parser *parser, struct expr *node)
{
	const struct function *function = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		if (text_equal_nocase(functions[i].name, node->name))
			function = &functions[i];
	if (!function) {
		parser->at = node->start;
		return unknown_function(parser, node->name);
	}
	node->kind = function->kind;
	node->name = NULL;
	advance(parser, 1);
	if (function->kind < EXPR_NEGATE) {
		TRY(take_name(parser, &node->name));
	} else {
		TRY(parse_conditional(parser, &node->operands[0]));
		TRY(expect(parser, ','));
		TRY(parse_conditional(parser, &node->operands[1]));
	}
	return expect(parser, ')');
}

static struct tacho_error *parse_literal(struct formula_parser *parser, struct expr *node)
{
	parser->at++;
	TRY(take_name(parser, &node->name));
	TRY_ALLOC(node->name = arena_lower_case(parser->arena, node->name));
	node->kind = EXPR_LITERAL;
	return NULL;
}

/* A word that only starts like a number, such as 4k_aliasing, is a name. */
static size_t number_length(const char *text, double *number)
{
	char *end;

	if (!isdigit((unsigned char)text[text[0] == '.']))
		return 0;
	*number = scan_double(text, &end);
	return word_length(end) ? 0 : (size_t)(end - text);
}

static struct tacho_error *parse_word(struct formula_parser *parser, struct expr *node)
{
	size_t length = number_length(rest(parser), &node->number);

	if (length && !isfinite(node->number))
		return fail_at(parser, length, error_new("the number is too large"));
	if (length) {
		advance(parser, length);
		return NULL;
	}
	length = word_length(rest(parser));
	if (!length || at_word(parser, "if") || at_word(parser, "else"))
		return fail_at(parser, length, error_new("expected a number, a name or '('"));
	TRY(take_name(parser, &node->name));
	if (*rest(parser) == '(')
		return parse_call(parser, node);
	if (text_equal_nocase(node->name, "nan"))
		*node = (struct expr){.start = node->start, .number = NAN};
	else
		node->kind = EXPR_NAME;
	return NULL;
}

static struct tacho_error *parse_operand(struct formula_parser *parser, const struct expr **expr)
{
	struct expr node = {.kind = EXPR_NUMBER, .start = parser->at};

	if (++parser->nesting > EXPR_DEPTH_LIMIT)
		return too_deep(parser);
	if (*rest(parser) == '(') {
		advance(parser, 1);
		TRY(parse_conditional(parser, expr));
		parser->nesting--;
		return expect(parser, ')');
	}
	if (*rest(parser) == '-') {
		advance(parser, 1);
		node.kind = EXPR_NEGATE;
		TRY(parse_operand(parser, &node.operands[0]));
	} else {
		TRY(*rest(parser) == '#' ? parse_literal(parser, &node)
					 : parse_word(parser, &node));
	}
	parser->nesting--;
	return finish(parser, node, expr);
}

static const struct binary_operator *next_operator(const struct formula_parser *parser)
{
	for (size_t i = 0; i < ARRAY_SIZE(operators); i++)
		if (operators[i].sign == *rest(parser))
			return &operators[i];
	return NULL;
}

/* Takes the operators that bind more tightly than `precedence`. */
static struct tacho_error *parse_binary(struct formula_parser *parser, int precedence,
					const struct expr **expr)
{
	size_t start = parser->at;
	const struct binary_operator *next;

	TRY(parse_operand(parser, expr));
	while ((next = next_operator(parser)) && next->precedence > precedence) {
		struct expr node = {.kind = next->kind, .start = start, .operands = {*expr}};

		advance(parser, 1);
		TRY(parse_binary(parser, next->precedence, &node.operands[1]));
		TRY(finish(parser, node, expr));
	}
	return NULL;
}

static struct tacho_error *parse_conditional(struct formula_parser *parser,
					     const struct expr **expr)
{
	struct expr node = {.kind = EXPR_IF, .start = parser->at};

	TRY(parse_binary(parser, 0, expr));
	if (!at_word(parser, "if"))
		return NULL;
	node.operands[0] = *expr;
	advance(parser, strlen("if"));
	TRY(parse_binary(parser, 0, &node.operands[1]));
	if (!at_word(parser, "else"))
		return fail_at(parser, 1, error_new("expected 'else'"));
	advance(parser, strlen("else"));
	parser->nesting++;
	TRY(parse_conditional(parser, &node.operands[2]));
	parser->nesting--;
	return finish(parser, node, expr);
}

struct tacho_error *expr_parse(struct arena *arena, const char *formula, const struct expr **expr)
{
	struct formula_parser parser = {.arena = arena, .formula = formula};
	const struct expr *root = NULL;

	if (strnlen(formula, EXPR_LENGTH_LIMIT + 1) > EXPR_LENGTH_LIMIT)
		return error_new("the formula is longer than the limit of %d characters",
				 EXPR_LENGTH_LIMIT);
	advance(&parser, 0);
	TRY(parse_conditional(&parser, &root));
	if (*rest(&parser))
		return fail_at(&parser, word_length(rest(&parser)),
			       error_new(*rest(&parser) == ')' ? "a ')' has no '('"
							       : "expected an operator"));
	*expr = root;
	return NULL;
}
