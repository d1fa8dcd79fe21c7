/* Numbers as text, searching, and formulas, against plain ways of doing the same. */
#include "check.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/out.h"
#include "base/search.h"
#include "metric/expr.h"

TEST(numbers_are_written_as_printf_writes_them)
{
	AUTO_OUT struct out out = OUT_MEMORY;
	uint64_t seed = 1;
	char right[512];

	for (int i = 0; i < 20000; i++) {
		uint64_t value = next_random(&seed) >> i % 64;
		int width = (int)(next_random(&seed) % 81) - 40;
		size_t start = out.length = i % 7 ? out.length : 0;

		out_u64(&out, value, width);
		out_i64(&out, (int64_t)(0 - value), width);
		out_hex(&out, value, width);
		out_zero_padded(&out, value, abs(width));
		out_full_hex(&out, value);
		snprintf(right, sizeof(right),
			 "%*" PRIu64 "%*" PRId64 "%*" PRIx64 "%0*" PRIu64 "0x%016" PRIx64, width,
			 value, width, (int64_t)(0 - value), width, value, abs(width), value,
			 value);
		assert_string_equal(out_string(&out) + start, right);
	}
}

TEST(a_search_counts_as_a_scan_does)
{
	struct {
		uint64_t key;
	} items[40];

	for (size_t i = 0; i < ARRAY_SIZE(items); i++)
		items[i].key = 1 + i / 3 * 2;
	for (size_t count = 0; count <= ARRAY_SIZE(items); count++) {
		for (uint64_t key = 0; key < 30; key++) {
			size_t right = 0;

			while (right < count && items[right].key <= key)
				right++;
			assert_int_equal(COUNT_UP_TO(items, count, key, key), right);
		}
	}
}

/* A name is worth its length, so that its spelling shows. */
static struct expr_value length_of(UNUSED void *context, const struct expr *leaf)
{
	return expr_known((double)strlen(leaf->name));
}

TEST(formulas_mean_what_they_do_in_perf)
{
	static const struct {
		const char *formula;
		double value;
	} cases[] = {{"1 + 2 * 3 - 8 / 4", 5},
		     {"-(2 - 5) % 2", 1},
		     {"1e2 + .5", 100.5},
		     {"1 if 2 > 3 else 4 if 0 else 5", 5},
		     {"1 < 2 & 2 < 1 | 3 > 2", 1},
		     {"1 ^ 1", 0},
		     {"min(3, 4) + max(5, 6)", 9},
		     {"d_ratio(1, 0) + d_ratio(6, 3)", 2},
		     {"a.b + a\\.b", 6},
		     {"cpu@a\\,b\\=1@", 10},
		     {"#SMT_on", 6},
		     {"1 if 1 else 1 / 0", 1}};
	AUTO(arena_free) struct arena arena = {0};
	const struct expr *expr;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_ok(expr_parse(&arena, cases[i].formula, &expr));
		struct expr_value value =
			expr_evaluate(expr, &(struct expr_resolver){.value = length_of});
		if (value.status != EXPR_KNOWN || value.number != cases[i].value)
			fail_msg("%s gave %g", cases[i].formula, value.number);
	}
	assert_ok(expr_parse(&arena, "1 / (a - a)", &expr));
	assert_int_equal(expr_evaluate(expr, &(struct expr_resolver){.value = length_of}).status,
			 EXPR_ZERO_DIVISOR);
	assert_fails_with(expr_parse(&arena, "1 + * 2", &expr), "^");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_are_written_as_printf_writes_them),
		cmocka_unit_test(a_search_counts_as_a_scan_does),
		cmocka_unit_test(formulas_mean_what_they_do_in_perf),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
