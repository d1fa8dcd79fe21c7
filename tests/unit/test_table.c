/* One table, through each renderer. */
#include "check.h"

#include "table/distribution.h"
#include "table/json.h"
#include "table/text.h"

static struct table *fruit(struct arena *arena)
{
	static const struct table_column columns[] = {{"name", "Name", -1, .fits_cells = true},
						      {"share", "Share", 7, 1},
						      {"id"},
						      {NULL, "Note", -1, 2},
						      {"parts", ""}};
	static const struct table_column part_columns[] = {{"grams", "", 6}};
	struct table *table = TABLE_NEW(arena, columns), *parts = TABLE_NEW(arena, part_columns);

	assert_ok(TABLE_ADD(parts, NUMBER_CELL(1.25, .decimals = 1, .suffix = "g")));
	assert_ok(TABLE_ADD(table, TEXT_CELL("a,\"b\"\n"), PERCENT_CELL(12.345678),
			    ADDRESS_CELL(255), TEXT_CELL("ripe")));
	assert_ok(TABLE_ADD(table, TEXT_CELL("梨", .shown = "[梨]"), PERCENT_CELL(NAN), NO_CELL,
			    NO_CELL, TABLE_CELL(parts)));
	return table;
}

static void expect_text(struct text_style style, const char *text)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO_OUT struct out out = OUT_MEMORY;

	assert_ok(table_print(&out, fruit(&arena), &style));
	assert_string_equal(out_string(&out), text);
}

TEST(text_is_aligned_by_columns_on_the_screen)
{
	expect_text((struct text_style){0}, "Name        Share  Note\n"
					    "a,\"b\"\\x0a  12.35%  ripe\n"
					    "[梨]            -\n"
					    "  1.2g\n");
	expect_text((struct text_style){.widths = "2", .hides_header = true},
		    "a,  12.35%  ripe\n[        -\n  1.2g\n");
}

TEST(a_separator_never_splits_a_cell)
{
	expect_text((struct text_style){.separator = ","},
		    "Name,Share,Note,\n\"a,\"\"b\"\"\\x0a\",12.35%,ripe,\n[梨],-,,\n");
	expect_text(
		(struct text_style){.separator = ",", .never_quotes = true, .hides_header = true},
		"a.\"b\"\\x0a,12.35%,ripe,\n[梨],-,,\n");
}

TEST(json_has_the_values_and_not_what_people_see)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO_OUT struct out out = OUT_MEMORY;

	assert_ok(json_out_table(&(struct json_out){.out = &out}, NULL, fruit(&arena)));
	assert_string_equal(out_string(&out),
			    "[{\"name\":\"a,\\\"b\\\"\\u000a\",\"share\":12.345678,\"id\":\"0xff\"}"
			    ",{\"name\":\"梨\",\"share\":null,\"parts\":[{\"grams\":1.25}]}]");
}

static struct tacho_error *square_of(UNUSED const struct table *table, size_t row, size_t column,
				     UNUSED struct cell_scratch *scratch, struct cell *cell)
{
	*cell = COUNT_CELL(column ? row * row % 1000 : row);
	return NULL;
}

static void identify_square(UNUSED const struct table *table, size_t row, uint64_t *ids)
{
	ids[1] = row * row % 1000;
}

TEST(threads_and_kept_texts_change_nothing)
{
	static const struct table_column columns[] = {
		{NULL, "n", 1, .fits_cells = true},
		{NULL, "square", 1, 1, .fits_cells = true, .repeats = true}};
	struct table table = {.columns = columns,
			      .column_count = 2,
			      .row_count = 40000,
			      .cell = square_of,
			      .identify = identify_square,
			      .is_thread_safe = true};
	AUTO_OUT struct out out = OUT_MEMORY, wanted = OUT_MEMORY;

	for (size_t row = 0; row < table.row_count; row++)
		out_printf(&wanted, "%5zu %6zu\n", row, row * row % 1000);
	assert_ok(table_print(&out, &table, &(struct text_style){.hides_header = true}));
	require(strcmp(out_string(&out), out_string(&wanted)) == 0);
}

TEST(percentiles_are_by_nearest_rank)
{
	for (uint64_t count = 1; count < 20000; count = 3 * count + 1) {
		AUTO(distribution_free) struct distribution values = {0};

		/* Every number below the count, out of order. */
		for (uint64_t i = 0; i < count; i++)
			assert_ok(distribution_add(&values, i * 100003 % count));
		for (unsigned percent = 1; percent <= 100; percent++)
			assert_int_equal(distribution_percentile(&values, percent),
					 (count * percent + 99) / 100 - 1);
		assert_int_equal(values.sum, count * (count - 1) / 2);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(text_is_aligned_by_columns_on_the_screen),
		cmocka_unit_test(a_separator_never_splits_a_cell),
		cmocka_unit_test(json_has_the_values_and_not_what_people_see),
		cmocka_unit_test(threads_and_kept_texts_change_nothing),
		cmocka_unit_test(percentiles_are_by_nearest_rank),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
