#include "check.h"

#include "object/symbol_table.h"

/* Of those that hold the address, the one that starts last. */
static const struct symbol_entry *find_slowly(const struct symbol_table *table, uint64_t address)
{
	const struct symbol_entry *found = NULL;

	VEC_FOREACH(entry, &table->entries)
		if (address >= entry->start && address - entry->start < entry->size)
			found = entry;
	return found;
}

TEST(a_search_agrees_with_a_scan_however_symbols_are_spread)
{
	const uint64_t clusters[] = {0, 0x400000, UINT64_MAX - 2000};
	uint64_t seed = 1;
	size_t hits = 0;

	for (size_t round = 0; round < 300; round++) {
		AUTO(symbol_table_free) struct symbol_table table = {0};
		size_t spread = round % ARRAY_SIZE(clusters) + 1;

		for (size_t i = 0; i < round % 100; i++) {
			uint64_t start = clusters[i % spread] + next_random(&seed) % 2000;

			assert_ok(symbol_table_add(&table, "name", start, next_random(&seed) % 60,
						   MERIT_SIZED));
		}
		symbol_table_finish(&table, ALIAS_LAST);
		for (size_t i = 1; i < table.entries.count; i++)
			assert_true(table.entries.items[i - 1].start <
				    table.entries.items[i].start);
		for (size_t i = 0; i < 200; i++) {
			uint64_t address = clusters[i % 3] + next_random(&seed) % 2200 - 100;

			assert_ptr_equal(symbol_table_find(&table, address),
					 find_slowly(&table, address));
			hits += find_slowly(&table, address) != NULL;
		}
	}
	assert_true(hits > 5000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_search_agrees_with_a_scan_however_symbols_are_spread),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
