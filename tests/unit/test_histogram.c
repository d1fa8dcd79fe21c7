/* Samples with known stacks, grouped by keys. */
#include "made_stream.h"

#include "profile/histogram_table.h"
#include "profile/report.h"
#include "table/text.h"

enum { A = 0x1010, B = 0x2010, C = 0x3010 };

static void open_with_objects(struct made_stream *made)
{
	made_stream_open(made, (struct filter_options){0});
	add_name(made, 1, PID, "main");
	add_name(made, 1, PID + 1, "helper");
	add_mapping(made, 2, 0x1000, "/nowhere/a");
	add_mapping(made, 2, 0x2000, "/nowhere/b");
	add_mapping(made, 2, 0x3000, "/nowhere/c");
}

/* Takes the stream over. */
static struct histogram *load(struct made_stream *made, struct report *report,
			      struct report_request request)
{
	struct histogram *histogram;

	stream_end_round(made->stream, true);
	*report = (struct report){.stream = TAKE(made->stream)};
	assert_ok(report_plan(report, &request));
	assert_ok(report_load(report, NULL, NULL));
	assert_ok(report_histogram(report, report->views.views.items, &histogram));
	return histogram;
}

static void expect(struct report_request request, const char *text)
{
	struct histogram_table table = {0};
	AUTO_OUT struct out out = OUT_MEMORY;
	struct made_stream made;
	struct report report;

	open_with_objects(&made);
	add_sample(&made, 3, PID, 60, (uint64_t[]){B, A, B, A, 0});
	add_sample(&made, 4, PID, 10, (uint64_t[]){A, 0});
	add_sample(&made, 5, PID + 1, 30, (uint64_t[]){C, A, 0});
	struct histogram *histogram = load(&made, &report, request);

	histogram_table_start(&table, histogram);
	for (size_t i = 0; i < report.layout.field_count; i++)
		assert_ok(histogram_table_add(&table, report.layout.fields[i],
					      (struct table_column){.header = ""}));
	assert_ok(table_print(&out, &table.table,
			      &(struct text_style){.separator = " ", .hides_header = true}));
	assert_string_equal(out_string(&out), text);
	histogram_table_free(&table);
	histogram_destroy(histogram);
	report_free(&report);
	made_stream_close(&made);
}

TEST(recursion_counts_once_towards_children)
{
	expect((struct report_request){.layout.sort = "dso"},
	       "100.00% 10.00% a\n60.00% 60.00% b\n30.00% 30.00% c\n");
}

TEST(keys_of_samples_and_of_frames_combine)
{
	expect((struct report_request){.layout.fields = "comm,dso,period,sample",
				       .children = CHOICE_NO},
	       "helper c 30 1\nmain a 10 1\nmain b 60 1\n");
}

TEST(the_limit_hides_rows_and_keeps_shares)
{
	expect((struct report_request){.layout.sort = "dso",
				       .children = CHOICE_NO,
				       .percent_limit = 20},
	       "60.00% b\n30.00% c\n");
}

/* With enough rows to be named on a second thread, and sorted in pieces. */
TEST(many_rows_add_up_and_are_in_order)
{
	uint64_t seed = 1, total = 0, sum = 0, last = UINT64_MAX;
	struct made_stream made;
	struct report report;

	open_with_objects(&made);
	for (uint64_t time = 3; time < 60000; time++) {
		uint64_t period = 1 + next_random(&seed) % 1000;

		add_sample(&made, time, PID + (int)(next_random(&seed) % 2), period,
			   (uint64_t[]){0x1000 + next_random(&seed) % 0x3000, 0});
		total += period;
	}
	struct histogram *histogram =
		load(&made, &report,
		     (struct report_request){.call_graph = "none", .children = CHOICE_NO});

	require(histogram->rows.count > 20000);
	VEC_FOREACH(row, &histogram->rows) {
		uint64_t period = MEASURE(PERIOD)->of(histogram, row, WHOLE_VIEW).count;

		require(period <= last);
		sum += last = period;
	}
	assert_int_equal(sum, total);
	histogram_destroy(histogram);
	report_free(&report);
	made_stream_close(&made);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(recursion_counts_once_towards_children),
		cmocka_unit_test(keys_of_samples_and_of_frames_combine),
		cmocka_unit_test(the_limit_hides_rows_and_keeps_shares),
		cmocka_unit_test(many_rows_add_up_and_are_in_order),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
