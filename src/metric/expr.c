#include "metric/expr.h"

#include <math.h>

static struct expr_value no_value(enum expr_status status, const struct expr *culprit)
{
	return (struct expr_value){.status = status, .culprit = culprit};
}

static double apply(enum expr_kind kind, double a, double b)
{
	switch (kind) {
	case EXPR_ADD:
		return a + b;
	case EXPR_SUBTRACT:
		return a - b;
	case EXPR_MULTIPLY:
		return a * b;
	case EXPR_MODULO:
		return fmod(trunc(a), trunc(b));
	case EXPR_LESS:
		return a < b;
	case EXPR_GREATER:
		return a > b;
	case EXPR_AND:
		return a != 0 && b != 0;
	case EXPR_OR:
		return a != 0 || b != 0;
	case EXPR_XOR:
		return (a != 0) != (b != 0);
	case EXPR_MIN:
		return MIN(a, b);
	case EXPR_MAX:
		return MAX(a, b);
	default:
		return b == 0 ? 0 : a / b;
	}
}

/* Whether this operand alone gives the result: false in an `&`, true in an `|`. */
static bool decides(enum expr_kind kind, struct expr_value operand)
{
	return operand.status == EXPR_KNOWN && (kind == EXPR_AND || kind == EXPR_OR) &&
	       (operand.number != 0) == (kind == EXPR_OR);
}

static struct expr_value as_truth(struct expr_value value)
{
	value.number = value.number != 0;
	return value;
}

static struct expr_value evaluate_binary(const struct expr *expr,
					 const struct expr_resolver *resolver)
{
	struct expr_value a = expr_evaluate(expr->operands[0], resolver);

	if (a.status == EXPR_PENDING)
		return a;
	if (decides(expr->kind, a))
		return as_truth(a);
	struct expr_value b = expr_evaluate(expr->operands[1], resolver);

	if (decides(expr->kind, b))
		return as_truth(b);
	if (a.status != EXPR_KNOWN || b.status != EXPR_KNOWN)
		return a.status == EXPR_KNOWN || b.status == EXPR_PENDING ? b : a;
	struct expr_value result = {.number = apply(expr->kind, a.number, b.number)};

	if ((expr->kind == EXPR_DIVIDE && b.number == 0) ||
	    (expr->kind == EXPR_MODULO && trunc(b.number) == 0))
		result = no_value(EXPR_ZERO_DIVISOR, expr->operands[1]);
	else if (!isfinite(result.number))
		result = no_value(EXPR_UNDEFINED, expr);
	result.coverage = MIN(a.coverage, b.coverage);
	return result;
}

static struct expr_value evaluate_if(const struct expr *expr, const struct expr_resolver *resolver)
{
	const struct expr *test = expr->operands[1];
	struct expr_value condition = expr_evaluate(test, resolver);

	if (condition.status != EXPR_KNOWN)
		return condition;
	const struct expr *branch = expr->operands[condition.number != 0 ? 0 : 2];
	struct expr_value value = expr_evaluate(branch, resolver);

	/* "x if has_event(x) else NaN" is how a catalog says that it needs x. */
	if (value.culprit == branch && branch->kind == EXPR_NUMBER &&
	    test->kind == EXPR_HAS_EVENT && condition.number == 0)
		return no_value(EXPR_MISSING, test);
	value.coverage = MIN(value.coverage, condition.coverage);
	return value;
}

struct expr_value expr_evaluate(const struct expr *expr, const struct expr_resolver *resolver)
{
	struct expr_value value;

	if (expr->kind == EXPR_IF)
		return evaluate_if(expr, resolver);
	if (expr->operands[1])
		return evaluate_binary(expr, resolver);
	if (expr->kind == EXPR_NEGATE) {
		value = expr_evaluate(expr->operands[0], resolver);
		value.number = 0 - value.number;
		return value;
	}
	value = expr->kind == EXPR_NUMBER ? expr_known(expr->number)
					  : resolver->value(resolver->context, expr);
	if (value.status == EXPR_KNOWN && !isfinite(value.number))
		return no_value(EXPR_UNDEFINED, expr);
	if (value.status != EXPR_KNOWN && !value.culprit)
		value.culprit = expr;
	return value;
}

struct tacho_error *expr_visit(const struct expr *expr, const struct expr_resolver *early,
			       expr_visitor *visit, void *context)
{
	if (expr->name)
		return visit(context, expr);
	if (early && expr->kind == EXPR_IF) {
		struct expr_value condition = expr_evaluate(expr->operands[1], early);

		if (condition.status == EXPR_KNOWN)
			return expr_visit(expr->operands[condition.number != 0 ? 0 : 2], early,
					  visit, context);
	}
	if (early && (expr->kind == EXPR_AND || expr->kind == EXPR_OR) &&
	    decides(expr->kind, expr_evaluate(expr->operands[0], early)))
		return expr_visit(expr->operands[0], early, visit, context);
	for (size_t i = 0; i < ARRAY_SIZE(expr->operands) && expr->operands[i]; i++)
		TRY(expr_visit(expr->operands[i], early, visit, context));
	return NULL;
}
