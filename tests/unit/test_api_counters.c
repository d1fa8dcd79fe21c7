/* The public counting API, on the real kernel. */
#include "check.h"

#include "base/text.h"

#include <tacho/tacho.h>

#include <pthread.h>
#include <sys/mman.h>

/* Sanitizers fault on their own pages too. */
enum { PAGES = 2000, SLACK = 700 };

static void *touch_pages(void *unused)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	char *memory = mmap(NULL, PAGES * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	require(memory != MAP_FAILED);
	madvise(memory, PAGES * page, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < PAGES; i++)
		memory[i * page] = 1;
	munmap(memory, PAGES * page);
	return unused;
}

static struct tacho_counters *open_counters(struct tacho_counters_options options)
{
	struct tacho_counters *counters;

	options.size = sizeof(options);
	assert_ok(tacho_counters_open(&options, &counters));
	return counters;
}

static const struct tacho_counts *read_counts(struct tacho_counters *counters)
{
	const struct tacho_counts *counts;

	assert_ok(tacho_counters_read(counters, &counts));
	return counts;
}

static void assert_touches(struct tacho_counters *counters, uint64_t times)
{
	const struct tacho_value *faults = read_counts(counters)->values[0];

	assert_null(faults->missing);
	assert_true(faults->coverage == 1);
	assert_in_range((uint64_t)faults->value, times * PAGES, times * (PAGES + SLACK) + SLACK);
}

TEST(only_regions_count_and_they_add_up)
{
	struct tacho_counters *counters =
		open_counters((struct tacho_counters_options){.events = "page-faults"});

	for (uint64_t times = 1; times <= 2; times++) {
		touch_pages(NULL);
		tacho_counters_start(counters);
		touch_pages(NULL);
		assert_touches(counters, times);
		tacho_counters_stop(counters);
		touch_pages(NULL);
		assert_touches(counters, times);
	}
	tacho_counters_close(counters);
}

TEST(a_reset_forgets_and_keeps_running)
{
	struct tacho_counters *counters =
		open_counters((struct tacho_counters_options){.events = "page-faults"});

	tacho_counters_start(counters);
	touch_pages(NULL);
	assert_ok(tacho_counters_reset(counters));
	touch_pages(NULL);
	tacho_counters_stop(counters);
	assert_touches(counters, 1);
	assert_ok(tacho_counters_reset(counters));
	assert_int_equal(read_counts(counters)->duration, 0);
	assert_non_null(read_counts(counters)->values[0]->missing);
	tacho_counters_close(counters);
}

TEST(other_threads_count_only_in_the_process_scope)
{
	for (uint64_t scope = TACHO_SCOPE_THREAD; scope <= TACHO_SCOPE_PROCESS; scope++) {
		struct tacho_counters *counters = open_counters(
			(struct tacho_counters_options){.events = "page-faults", .scope = scope});
		pthread_t thread;

		tacho_counters_start(counters);
		require(pthread_create(&thread, NULL, touch_pages, NULL) == 0);
		pthread_join(thread, NULL);
		tacho_counters_stop(counters);
		assert_touches(counters, scope == TACHO_SCOPE_PROCESS);
		tacho_counters_close(counters);
	}
}

TEST(a_metric_follows_from_its_events)
{
	struct tacho_counters *counters =
		open_counters((struct tacho_counters_options){.metrics = "CPUs_utilized"});

	tacho_counters_start(counters);
	touch_pages(NULL);
	tacho_counters_stop(counters);

	const struct tacho_counts *counts = read_counts(counters);
	const struct tacho_value *clock = counts->values[0],
				 *last = counts->values[counts->count - 1];
	assert_true(text_starts_with(clock->name, "task-clock") && !clock->is_metric);
	assert_true(text_equal(last->name, "CPUs_utilized") && last->is_metric && !last->missing);
	assert_float_equal(last->value, clock->value * NS_PER_MS / (double)counts->duration, 1e-3);
	tacho_counters_close(counters);
}

TEST(no_options_are_the_usual_events)
{
	struct tacho_counters *counters;

	assert_ok(tacho_counters_open(NULL, &counters));
	assert_true(read_counts(counters)->count >= 8);
	tacho_counters_close(counters);
	tacho_counters_close(NULL);
}

static void assert_refused(struct tacho_counters_options options, const char *part)
{
	struct tacho_counters *counters = NULL;

	assert_fails_with(tacho_counters_open(&options, &counters), part);
	assert_null(counters);
}

TEST(bad_options_are_named)
{
	size_t size = sizeof(struct tacho_counters_options);

	assert_refused((struct tacho_counters_options){0}, "'size'");
	assert_refused((struct tacho_counters_options){.size = size, .events = "page-fault"},
		       "page-faults");
	assert_refused(
		(struct tacho_counters_options){.size = size, .events = NULL, .metrics = "frobs"},
		"frobs");
	assert_refused((struct tacho_counters_options){.size = size, .scope = 9}, "scope 9");
	assert_refused((struct tacho_counters_options){.size = size, .flags = 1 << 30}, "flag");
}

TEST(callers_of_other_ages_are_served)
{
	struct {
		struct tacho_counters_options known;
		uint64_t newer;
	} options = {{sizeof(options), "cs"}};
	struct tacho_counters *counters;

	assert_ok(tacho_counters_open(&options.known, &counters));
	tacho_counters_close(counters);
	options.newer = 1;
	assert_fails_with(tacho_counters_open(&options.known, &counters), "lacks");

	options.known.size = offsetof(struct tacho_counters_options, metrics);
	options.known.metrics = "not part of the old struct";
	assert_ok(tacho_counters_open(&options.known, &counters));
	assert_int_equal(read_counts(counters)->count, 1);
	tacho_counters_close(counters);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_regions_count_and_they_add_up),
		cmocka_unit_test(a_reset_forgets_and_keeps_running),
		cmocka_unit_test(other_threads_count_only_in_the_process_scope),
		cmocka_unit_test(a_metric_follows_from_its_events),
		cmocka_unit_test(no_options_are_the_usual_events),
		cmocka_unit_test(bad_options_are_named),
		cmocka_unit_test(callers_of_other_ages_are_served),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
