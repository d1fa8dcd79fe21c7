#include "check.h"

#include "base/escape.h"
#include "base/intern.h"
#include "base/nearest.h"
#include "base/text.h"

TEST(map_agrees_with_an_array_through_puts_and_removes)
{
	AUTO(map_free) struct map map = {0};
	uint32_t expected[200] = {0};
	uint64_t seed = 1;

	for (uint32_t step = 1; step < 20000; step++) {
		uint64_t key = next_random(&seed) % ARRAY_SIZE(expected);

		expected[key] = next_random(&seed) % 3 ? step : 0;
		if (expected[key])
			assert_ok(map_put(&map, key, step));
		else
			map_remove(&map, key);
		key = next_random(&seed) % ARRAY_SIZE(expected);
		const uint32_t *found = map_find(&map, key);
		assert_int_equal(found ? *found : 0, expected[key]);
	}
}

TEST(interned_keys_keep_their_first_number)
{
	AUTO(interner_free) struct interner table = {0};
	uint32_t id;

	for (uint32_t i = 0; i < 3000; i++) {
		uint32_t key = i % 1000;

		assert_ok(intern(&table, &key, sizeof(key), &id));
		assert_int_equal(id, key);
	}
	assert_false(intern_find(&table, "absent", 6, &id));
}

TEST(numbers_are_whole_words_that_fit)
{
	uint64_t value = 0;

	assert_true(parse_u64("0xFf", &value) && value == 255);
	assert_true(parse_size("3MiB", &value) && value == 3 * MIB);
	assert_false(parse_u64("18446744073709551616", &value));
	assert_false(parse_u64("-1", &value) || parse_u64("", &value) || parse_u64("1x", &value));
	assert_false(parse_size("99999999999T", &value) || parse_size("1q", &value));
}

TEST(number_lists_are_sorted_and_bounded)
{
	AUTO_VEC int_vec numbers = {0};

	assert_ok(parse_number_list("8,0-2,1", &numbers));
	assert_int_equal(numbers.count, 4);
	assert_memory_equal(numbers.items, ((int[]){0, 1, 2, 8}), 4 * sizeof(int));
	assert_fails_with(parse_number_list("3-1", &numbers), "not a list");
	assert_fails_with(parse_number_list("0-2000000000", &numbers), "more than");
}

TEST(hostile_text_stays_text)
{
	static const char name[] = "a\"\\\x1b\xff\xc2\x9b</é,'";
	AUTO_OUT struct out out = OUT_MEMORY;

	out_json_string(&out, name);
	assert_string_equal(out_string(&out), "\"a\\\"\\\\\\u001b\\ufffd\\u009b\\u003c/é,'\"");
	out.length = 0;
	out_terminal_text(&out, name, 0);
	assert_string_equal(out_string(&out), "a\"\\\\x1b\\xff\\xc2\\x9b</é,'");
	out.length = 0;
	out_csv_field(&out, "a,\"b", ",");
	out_markup_text(&out, "<&");
	out_shell_word(&out, "it's");
	assert_string_equal(out_string(&out), "\"a,\"\"b\"&#60;&#38;'it'\\''s'");
}

TEST(a_typo_gets_the_closest_names_first)
{
	struct nearest nearest = {.wanted = "cylces"};

	nearest_offer(&nearest, "instructions");
	nearest_offer(&nearest, "cycles");
	assert_fails_with(nearest_hint(&nearest, error_new("unknown"), ""),
			  "did you mean 'cycles'?");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(map_agrees_with_an_array_through_puts_and_removes),
		cmocka_unit_test(interned_keys_keep_their_first_number),
		cmocka_unit_test(numbers_are_whole_words_that_fit),
		cmocka_unit_test(number_lists_are_sorted_and_bounded),
		cmocka_unit_test(hostile_text_stays_text),
		cmocka_unit_test(a_typo_gets_the_closest_names_first),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
