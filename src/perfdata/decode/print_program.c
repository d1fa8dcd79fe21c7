#include "perfdata/decode/print_program.h"

#include "base/text.h"

#include <ctype.h>
#include <event-parse.h>
#include <inttypes.h>
#include <stdio.h>

enum {
	DEPTH_LIMIT = 200,
	SPECIFICATION_LIMIT = 16,
	DIGITS_LIMIT = 3,
	LENGTH_LIMIT = 4096,
	PART_LIMIT = 4096
};

/* The other operations are C's, with their one or two characters as the code. */
enum { CONSTANT, FIELD, TEXT, FIELD_TEXT, FLAGS, SYMBOL };
#define PAIR(first, second) ((first) << 8 | (second))

struct print_node {
	int operation;
	uint64_t value;
	const char *text;
	const struct tracepoint_field *field;
	/* The names of flags and symbols are a list through `other`. */
	const struct print_node *left, *right, *other;
};

/* A literal text, and then a conversion, unless it is the last. */
struct print_program {
	const char *literal;
	size_t length;
	char conversion,
		specification[SPECIFICATION_LIMIT]; /* for printf; empty if it has no flags */
	unsigned spare_bits;
	int zero_width; /* of a specification such as %03d, which is common; else 0 */
	const struct print_node *argument;
	struct print_program *next;
};

struct print_compiler {
	const struct tracepoint_format *format;
	struct arena *arena;
	int depth, parts;
	const struct print_node *hazard;
};

static uint64_t evaluate(const struct print_node *node, const struct sample *sample)
{
	if (node->operation == CONSTANT)
		return node->value;
	uint64_t left = node->left->operation == CONSTANT ? node->left->value
							  : evaluate(node->left, sample);
	uint64_t right = 0;

	if (node->operation == FIELD)
		return tracepoint_number(node->field, sample, left, &right) ? right & node->value
									    : 0;
	if (node->operation == '?')
		return evaluate(left ? node->right : node->other, sample);
	right = evaluate(node->right, sample);
	switch (node->operation) {
	case '!':
		return !right;
	case '~':
		return ~right;
	case '+':
		return left + right;
	case '-':
		return left - right;
	case '*':
		return left * right;
	case '/':
		return right ? left / right : 0;
	case '%':
		return right ? left % right : 0;
	case '&':
		return left & right;
	case '|':
		return left | right;
	case '^':
		return left ^ right;
	case '<':
		return left < right;
	case '>':
		return left > right;
	case PAIR('&', '&'):
		return left && right;
	case PAIR('|', '|'):
		return left || right;
	case PAIR('<', '<'):
		return left << right % 64;
	case PAIR('>', '>'):
		return left >> right % 64;
	case PAIR('<', '='):
		return left <= right;
	case PAIR('>', '='):
		return left >= right;
	default:
		return (left == right) == (node->operation == PAIR('=', '='));
	}
}

/* The functions that compile give NULL for what they cannot, and when the arena fails. */
static const struct print_node *make(struct print_compiler *compiler, struct print_node node)
{
	return arena_copy(compiler->arena, &node, sizeof(node));
}

static const struct print_node *combine(struct print_compiler *compiler, int operation,
					const struct print_node *left,
					const struct print_node *right)
{
	struct print_node node = {.operation = operation, .left = left, .right = right};

	if (!left || !right)
		return NULL;
	return make(compiler, left->operation || right->operation
				      ? node
				      : (struct print_node){.value = evaluate(&node, NULL)});
}

/* The library takes a cast for a mask, and so a signed field for an unsigned one. */
static uint64_t mask_of_type(const char *type)
{
	static const char *const names[][3] = {
		{"char", "u8", "s8"}, {"short", "u16", "s16"}, {"int", "u32", "s32"}};

	type += text_starts_with(type, "unsigned ") ? strlen("unsigned ") : 0;
	for (size_t i = 0; i < ARRAY_SIZE(names) * 3; i++)
		if (text_equal(type, names[i / 3][i % 3]))
			return (UINT64_C(1) << (8 << i / 3)) - 1;
	return UINT64_MAX;
}

static const struct print_node *compile(struct print_compiler *compiler,
					const struct tep_print_arg *arg, bool as_text);

static const struct print_node *compile_field(struct print_compiler *compiler,
					      const struct tep_print_arg *arg,
					      const struct print_node *index)
{
	const struct tracepoint_field *field =
		arg && arg->type == TEP_PRINT_FIELD
			? tracepoint_field(compiler->format, arg->field.name)
			: NULL;

	if (!field || field->is_dynamic || (field->kind == FIELD_IS_NUMBER) == !!index)
		return NULL;
	struct print_node node = {.operation = FIELD,
				  .field = field,
				  .value = UINT64_MAX >> (64 - 8 * field->item_size),
				  .left = index ? index : make(compiler, (struct print_node){0})};

	return node.left ? make(compiler, node) : NULL;
}

static const struct print_node *compile_operator(struct print_compiler *compiler,
						 const struct tep_print_arg_op *op, bool as_text)
{
	char spaced[8];

	if (!op->op || !op->right)
		return NULL;
	if (text_equal(op->op, "?") && op->right->type == TEP_PRINT_OP) {
		struct print_node node = {.operation = '?',
					  .left = compile(compiler, op->left, false),
					  .right = compile(compiler, op->right->op.left, as_text),
					  .other = compile(compiler, op->right->op.right, as_text)};

		return node.left && node.right && node.other ? make(compiler, node) : NULL;
	}
	const struct print_node *right = as_text ? NULL : compile(compiler, op->right, false);

	if (right && text_equal(op->op, "["))
		return compile_field(compiler, op->left, right);
	snprintf(spaced, sizeof(spaced), " %s ", op->op);
	if (!strstr(" ! ~ + - * / % & | ^ < > && || << >> <= >= == != ", spaced))
		return NULL;
	return combine(compiler, op->op[1] ? PAIR(op->op[0], op->op[1]) : op->op[0],
		       compile(compiler, op->left, false), right);
}

static const struct print_node *compile_names(struct print_compiler *compiler,
					      struct print_node node,
					      const struct tep_print_flag_sym *name)
{
	for (const struct print_node **link = &node.other; name; name = name->next) {
		if (!name->value || !isdigit((unsigned char)*name->value) || !name->str)
			return NULL;
		if (!(*link = make(compiler,
				   (struct print_node){.value = strtoull(name->value, NULL, 0),
						       .text = name->str})))
			return NULL;
		link = &((struct print_node *)*link)->other;
	}
	return node.left ? make(compiler, node) : NULL;
}

static const struct print_node *compile_text(struct print_compiler *compiler,
					     const struct tep_print_arg *arg)
{
	const struct tracepoint_field *field;

	switch (arg->type) {
	case TEP_PRINT_NULL:
	case TEP_PRINT_ATOM:
		return make(compiler,
			    (struct print_node){.operation = TEXT,
						.text = arg->type == TEP_PRINT_ATOM ? arg->atom.atom
										    : ""});
	case TEP_PRINT_FIELD:
	case TEP_PRINT_STRING:
		field = tracepoint_field(compiler->format, arg->type == TEP_PRINT_FIELD
								   ? arg->field.name
								   : arg->string.string);
		return field && field->kind == FIELD_IS_TEXT &&
				       field->is_dynamic == (arg->type == TEP_PRINT_STRING)
			       ? make(compiler,
				      (struct print_node){.operation = FIELD_TEXT, .field = field})
			       : NULL;
	case TEP_PRINT_FLAGS:
		return compile_names(
			compiler,
			(struct print_node){.operation = FLAGS,
					    .text = arg->flags.delim ? arg->flags.delim : "",
					    .left = compile(compiler, arg->flags.field, false)},
			arg->flags.flags);
	case TEP_PRINT_SYMBOL:
		return compile_names(
			compiler,
			(struct print_node){.operation = SYMBOL,
					    .left = compile(compiler, arg->symbol.field, false)},
			arg->symbol.symbols);
	default:
		return NULL;
	}
}

static const struct print_node *compile(struct print_compiler *compiler,
					const struct tep_print_arg *arg, bool as_text)
{
	const struct print_node *node = NULL;

	if (!arg || compiler->depth == DEPTH_LIMIT)
		return NULL;
	compiler->depth++;
	if (arg->type == TEP_PRINT_OP)
		node = compile_operator(compiler, &arg->op, as_text);
	else if (as_text)
		node = compile_text(compiler, arg);
	else if (arg->type == TEP_PRINT_NULL || arg->type == TEP_PRINT_ATOM)
		node = make(compiler,
			    (struct print_node){.value = arg->type == TEP_PRINT_ATOM
								 ? strtoull(arg->atom.atom, NULL, 0)
								 : 0});
	else if (arg->type == TEP_PRINT_TYPE)
		node = combine(compiler, '&', compile(compiler, arg->typecast.item, false),
			       make(compiler, (struct print_node){
						      .value = mask_of_type(arg->typecast.type)}));
	else
		node = compile_field(compiler, arg, NULL);
	compiler->depth--;
	return node;
}

/* Returns what follows the conversion that starts after a '%', or NULL. */
static const char *parse_conversion(const char *text, struct print_program *piece)
{
	size_t flags = strspn(text, "#-."), digits = strspn(text + flags, "0123456789");
	const char *size = text + flags + digits, *end = size + strspn(size, "hlLz");
	bool is_function =
		*end == 'p' && end[1] && strchr("sSfF", end[1]) && !isalnum((unsigned char)end[2]);
	bool is_number = *end && strchr("diuxXo", *end);

	piece->conversion = *end;
	if (is_function && end == text) {
		piece->conversion = isupper((unsigned char)end[1]) ? 'F' : 'f';
		return end + 2;
	}
	piece->spare_bits = size == end && is_number ? 32
			    : *size != 'h'           ? 0
			    : size[1] == 'h'         ? 56
						     : 48;
	if (flags > 1 || digits > DIGITS_LIMIT ||
	    (!is_number &&
	     (end != text || (*end != 's' && (*end != 'p' || isalnum((unsigned char)end[1]))))))
		return NULL;
	if (*text == '0' && strchr("diu", *end))
		piece->zero_width = (int)strtol(text, NULL, 10);
	if (size > text || *end == 'X' || *end == 'o')
		snprintf(piece->specification, sizeof(piece->specification), "%%%.*sll%c",
			 (int)(size - text), text, *end);
	return end + 1;
}

static const char *parse_literal(const char *text, struct print_program *piece, struct arena *arena)
{
	char *literal = arena_alloc(arena, strlen(text));

	for (piece->literal = literal; literal && *text && (*text != '%' || text[1] == '%');
	     text++) {
		bool is_escape = *text == '\\' && text[1];

		text += is_escape || *text == '%';
		literal[piece->length++] = (char)(!is_escape     ? *text
						  : *text == 'n' ? '\n'
						  : *text == 't' ? '\t'
						  : *text == 'r' ? '\r'
								 : *text);
	}
	return literal ? text : NULL;
}

static const struct print_node *constant(struct print_compiler *compiler, uint64_t value)
{
	return make(compiler, (struct print_node){.value = value});
}

/* Adds to the hazard that the operand compares so with the bound. One that is unknown always does.
 */
static void add_hazard(struct print_compiler *compiler, const struct tep_print_arg *operand,
		       int comparison, uint64_t bound)
{
	const struct print_node *test = combine(
		compiler, comparison, compile(compiler, operand, false), constant(compiler, bound));

	if (!operand || operand->type != TEP_PRINT_DYNAMIC_ARRAY_LEN || comparison != '>')
		compiler->hazard = combine(compiler, '|', compiler->hazard,
					   test ? test : constant(compiler, 1));
}

/* The library takes any other operand for a field too. */
static void require_array(struct print_compiler *compiler, const struct tep_print_arg *operand)
{
	if (!operand ||
	    (operand->type != TEP_PRINT_FIELD && operand->type != TEP_PRINT_DYNAMIC_ARRAY))
		compiler->hazard = constant(compiler, 1);
}

static void find_hazards(struct print_compiler *compiler, const struct tep_print_arg *arg)
{
	const struct tep_print_arg *parts[2] = {0};

	if (!arg || ++compiler->parts > PART_LIMIT)
		return;
	if (arg->type == TEP_PRINT_OP) {
		parts[0] = arg->op.left;
		parts[1] = arg->op.right;
		if (arg->op.op && (*arg->op.op == '/' || *arg->op.op == '%'))
			add_hazard(compiler, parts[1], '<', 1);
		else if (arg->op.op && *arg->op.op == '[')
			add_hazard(compiler, parts[1], '>', LENGTH_LIMIT);
		else if (arg->op.op && *arg->op.op == '^') /* the library gives 0 */
			compiler->hazard = constant(compiler, 1);
	} else if (arg->type == TEP_PRINT_HEX || arg->type == TEP_PRINT_HEX_STR) {
		parts[0] = arg->hex.size;
		require_array(compiler, arg->hex.field);
		add_hazard(compiler, arg->hex.size, '>', LENGTH_LIMIT);
	} else if (arg->type == TEP_PRINT_INT_ARRAY) {
		parts[0] = arg->int_array.count;
		parts[1] = arg->int_array.el_size;
		require_array(compiler, arg->int_array.field);
		add_hazard(compiler, arg->int_array.count, '>', LENGTH_LIMIT);
		add_hazard(compiler, arg->int_array.el_size, '>', sizeof(uint64_t));
	} else if (arg->type == TEP_PRINT_TYPE) {
		parts[0] = arg->typecast.item;
	} else if (arg->type == TEP_PRINT_FLAGS || arg->type == TEP_PRINT_SYMBOL) {
		parts[0] = arg->type == TEP_PRINT_FLAGS ? arg->flags.field : arg->symbol.field;
	}
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		find_hazards(compiler, parts[i]);
	find_hazards(compiler, arg->next);
}

static bool has_huge_width(const char *text)
{
	for (; text && (text = strchr(text, '%')); text++)
		if (strspn(text + 1, "#-.0123456789") > DIGITS_LIMIT + 2)
			return true;
	return false;
}

bool print_by_library_is_safe(const struct tracepoint_format *format, const struct sample *sample)
{
	return format->hazard && !evaluate(format->hazard, sample);
}

struct tacho_error *print_program_compile(struct tracepoint_format *format, struct arena *arena)
{
	struct print_compiler compiler = {.format = format, .arena = arena};
	const struct tep_print_arg *arg = format->event->print_fmt.args;
	const char *text = format->event->flags ? NULL : format->event->print_fmt.format;
	struct print_program *first = NULL, *piece;

	for (struct print_program **link = &first;
	     text && (piece = *link = arena_alloc(arena, sizeof(*piece))); link = &piece->next) {
		if ((text = parse_literal(text, piece, arena)) && !*text) {
			format->program = first;
			break;
		}
		if (!text || !(text = parse_conversion(text + 1, piece)) ||
		    !(piece->argument = compile(&compiler, arg, piece->conversion == 's')))
			break;
		arg = arg->next;
	}
	if (!format->program && !format->event->flags &&
	    !has_huge_width(format->event->print_fmt.format)) {
		compiler.hazard = constant(&compiler, 0);
		find_hazards(&compiler, format->event->print_fmt.args);
		format->hazard = compiler.parts > PART_LIMIT ? NULL : compiler.hazard;
	}
	TRY_ALLOC(!arena->has_failed);
	return NULL;
}

static void write_names(const struct print_node *node, uint64_t value, struct out *out)
{
	const char *separator = "";

	for (const struct print_node *name = node->other; name; name = name->other) {
		if (node->operation == SYMBOL ? value == name->value
					      : !value && (int64_t)name->value < 0) {
			out_text(out, name->text);
			return;
		}
		if (node->operation == FLAGS && (int64_t)name->value > 0 &&
		    (value & name->value) == name->value) {
			out_text(out, separator);
			out_text(out, name->text);
			separator = node->text;
			value &= ~name->value;
		}
	}
	if (value || node->operation == SYMBOL)
		out_printf(out, "%s0x%" PRIx64, separator, value);
}

static void write_text(const struct print_node *node, const struct sample *sample, struct out *out)
{
	while (node->operation == '?')
		node = evaluate(node->left, sample) ? node->right : node->other;
	if (node->operation == TEXT)
		out_text(out, node->text);
	else if (node->operation == FIELD_TEXT)
		tracepoint_write_field(node->field, sample, out);
	else
		write_names(node, evaluate(node->left, sample), out);
}

static void write_number(const struct print_program *piece, uint64_t value, struct out *out)
{
	bool is_signed = piece->conversion == 'd' || piece->conversion == 'i';

	value <<= piece->spare_bits;
	value = is_signed ? (uint64_t)((int64_t)value >> piece->spare_bits)
			  : value >> piece->spare_bits;
	if (piece->zero_width && (int64_t)value >= 0)
		out_zero_padded(out, value, piece->zero_width);
	else if (*piece->specification)
		out_printf(out, piece->specification, value);
	else if (piece->conversion == 'p')
		out_printf(out, value ? "0x%" PRIx64 : "(nil)", value);
	else if (is_signed)
		out_i64(out, (int64_t)value, 0);
	else
		(piece->conversion == 'x' ? out_hex : out_u64)(out, value, 0);
}

static void write_function(uint64_t address, bool with_offset, const struct address_namer *namer,
			   struct out *out)
{
	uint64_t start = 0;
	const char *name = namer->name(namer->context, address, &start);

	out_text(out, name ? name : "");
	if (name && !with_offset)
		return;
	out_text(out, name ? "+0x" : "0x");
	out_hex(out, name ? address - start : address, 0);
}

void print_program_run(const struct print_program *piece, const struct sample *sample,
		       const struct address_namer *namer, struct out *out)
{
	for (; piece; piece = piece->next) {
		out_bytes(out, piece->literal, piece->length);
		if (piece->conversion == 's')
			write_text(piece->argument, sample, out);
		else if (piece->conversion == 'f' || piece->conversion == 'F')
			write_function(evaluate(piece->argument, sample), piece->conversion == 'F',
				       namer, out);
		else if (piece->conversion)
			write_number(piece, evaluate(piece->argument, sample), out);
	}
}
