/* A metric's formula, which must give a finite number or a reason. */
#include "fuzz.h"

#include "metric/expr.h"

#include <math.h>

static struct expr_value value_of(void *context, const struct expr *leaf)
{
	static const double numbers[] = {0, 1, -3, 0.5, 1e19, 1e308};

	(void)context;
	if (*leaf->name == 'm')
		return (struct expr_value){.status = EXPR_MISSING};
	return expr_known(numbers[strlen(leaf->name) % ARRAY_SIZE(numbers)]);
}

static struct tacho_error *check_leaf(void *formula, const struct expr *leaf)
{
	REQUIRE(leaf->name && leaf->start + leaf->length <= strlen(formula));
	return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	AUTO_FREE char *formula = as_text(bytes, size);
	AUTO(arena_free) struct arena arena = {0};
	const struct expr_resolver resolver = {.value = value_of};
	const struct expr *expr;

	if (!succeeds(expr_parse(&arena, formula, &expr)))
		return 0;
	REQUIRE(succeeds(expr_visit(expr, NULL, check_leaf, formula)));
	REQUIRE(succeeds(expr_visit(expr, &resolver, check_leaf, formula)));
	struct expr_value value = expr_evaluate(expr, &resolver);
	if (value.status == EXPR_KNOWN)
		REQUIRE(isfinite(value.number));
	else
		succeeds(expr_point_at(value.culprit, error_new("no value")));
	return 0;
}
