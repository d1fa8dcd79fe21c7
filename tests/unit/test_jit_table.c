#include "check.h"

#include "runtime/jit_table.h"

enum { ADDRESSES = 200, TIMES = 20, FUNCTIONS = 120 };

struct announcement {
	struct symbol symbol;
	uint64_t time;
};

static void expect_same(const struct symbol *found, const struct announcement *expected)
{
	require(!found == !expected);
	if (!found)
		return;
	assert_string_equal(found->name, expected->symbol.name);
	assert_int_equal(found->start, expected->symbol.start);
	assert_int_equal(found->size, expected->symbol.size);
}

static void check_address(struct jit_table *table, const struct announcement *all, size_t count,
			  uint64_t address, uint64_t time)
{
	const struct announcement *best = NULL;
	const char *name = NULL;
	bool is_ambiguous = false;

	for (const struct announcement *one = all; one < all + count; one++) {
		if (address - one->symbol.start >= one->symbol.size)
			continue;
		is_ambiguous |= name && name != one->symbol.name;
		name = one->symbol.name;
		if (one->time <= time && (!best || one->time >= best->time))
			best = one;
	}
	expect_same(jit_table_find(table, address, time), best);
	const struct symbol *only = jit_table_find_unambiguous(table, address);

	assert_string_equal(only ? only->name : "", name && !is_ambiguous ? name : "");
}

TEST(an_address_has_the_code_that_came_last_by_that_time)
{
	AUTO(jit_table_free) struct jit_table table = {0};
	struct announcement all[FUNCTIONS];
	uint64_t seed = 1;

	assert_null(jit_table_find(&table, 1, 1));
	for (size_t i = 0; i < FUNCTIONS; i++) {
		all[i].symbol = (struct symbol){.name = i % 8 ? "usual" : "rare",
						.start = next_random(&seed) % ADDRESSES};
		all[i].symbol.size = 1 + next_random(&seed) % (i % 10 ? 6 : 80);
		all[i].time = next_random(&seed) % TIMES;
		assert_ok(jit_table_add(&table, &(struct jit_function){.symbol = all[i].symbol},
					all[i].time));
		assert_ok(jit_table_index(&table));
		for (uint64_t address = 0; address < 2 * ADDRESSES; address++)
			check_address(&table, all, i + 1, address, next_random(&seed) % TIMES);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_address_has_the_code_that_came_last_by_that_time),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
