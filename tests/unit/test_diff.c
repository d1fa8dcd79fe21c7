/* How often a comparison raises a false alarm, and how often it misses a regression. */
#include "check.h"

#include "analysis/diff/diff.h"

enum { FUNCTIONS = 30, TRIALS = 400 };

struct experiment {
	size_t runs;      /* of each version */
	double spread;    /* of the machine's speed from run to run */
	double all, part; /* how much everything grows, and how much the second function */
};

static double normal(void)
{
	return sqrt(-2 * log(1 - drand48())) * cos(2 * M_PI * drand48());
}

/* Of about 5,000 samples, the Nth function has a part that falls with N. */
static void add_run(struct diff_table *table, size_t run, const struct experiment *experiment)
{
	double speed = 1 + experiment->spread * normal();
	bool is_new = run >= experiment->runs;
	AUTO_OUT struct out name = OUT_MEMORY;
	struct diff_row *row;

	for (int i = 0; i < FUNCTIONS; i++) {
		double growth = is_new ? experiment->all + (i == 1) * experiment->part : 0;
		double mean = 1251 / (i + 1.0) * speed * (1 + growth);
		double samples = round(mean + sqrt(mean) * normal());
		struct amount amount = {.sum = samples, .squares = samples};

		out_printf(&name, "f%d%c", i, 0);
		assert_ok(diff_table_add(table, run, &name, amount, &row));
		amount_add(&table->wholes[run], amount);
	}
}

static int failed_percent(struct experiment experiment, double limit)
{
	int failures = 0;

	srand48(1);
	for (int trial = 0; trial < TRIALS; trial++) {
		AUTO(diff_table_free)
		struct diff_table table = {.side_count = 2,
					   .side_ends = {experiment.runs, 2 * experiment.runs}};

		for (size_t run = 0; run < 2 * experiment.runs; run++)
			add_run(&table, run, &experiment);
		diff_table_finish(&table);
		bool fails = diff_fails(&table, NULL, 1, limit);
		VEC_FOREACH(row, &table.rows)
			fails |= diff_fails(&table, row, 1, limit);
		failures += fails;
	}
	return (100 * failures + TRIALS - 1) / TRIALS;
}

TEST(an_unchanged_program_seldom_fails)
{
	assert_in_range(failed_percent((struct experiment){.runs = 1}, 0), 0, 5);
	for (size_t runs = 2; runs <= 5; runs++)
		assert_in_range(failed_percent((struct experiment){.runs = runs, .spread = 0.1}, 0),
				0, 5);
	/* Which is why one run of each comes with a caution. */
	assert_in_range(failed_percent((struct experiment){.runs = 1, .spread = 0.1}, 0), 20, 60);
}

TEST(a_regression_seldom_passes)
{
	assert_in_range(failed_percent((struct experiment){.runs = 1, .all = 0.1}, 5), 90, 100);
	assert_in_range(failed_percent((struct experiment){.runs = 1, .part = 0.35}, 10), 90, 100);
	assert_in_range(
		failed_percent((struct experiment){.runs = 5, .spread = 0.02, .all = 0.1}, 5), 90,
		100);
}

TEST(deviations_are_those_of_the_tables)
{
	static const double student[] = {0, 12.706, 4.303, 3.182, 2.776, 2.571};

	assert_float_equal(normal_deviations(0.05), 1.960, 0.001);
	for (size_t freedom = 0; freedom < ARRAY_SIZE(student); freedom++)
		assert_float_equal(student_deviations(0.05, freedom), student[freedom], 0.001);
	assert_float_equal(student_deviations(0.01, 60), 2.660, 0.001);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_unchanged_program_seldom_fails),
		cmocka_unit_test(a_regression_seldom_passes),
		cmocka_unit_test(deviations_are_those_of_the_tables),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
