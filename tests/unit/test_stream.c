/* What an analysis is given, and in which order. */
#include "made_stream.h"

#include <inttypes.h>

static const uint64_t stack[] = {0x1010, 0x2020, 0};

struct event_log {
	struct made_stream made;
	struct out text;
};

static struct tacho_error *log_event(void *context, const struct stream_event *event)
{
	struct event_log *log = context;
	const struct resolved_sample *resolved = event->resolved;

	if (event->kind == STREAM_SAMPLE) {
		const struct image *image =
			frame_function(&log->made.stream->frames, resolved->leaf)->image;

		out_printf(&log->text, "%" PRIu64 ":%s/%s/%zu%s ", resolved->sample->time,
			   resolved->thread->comm, image ? image->short_name : "?", resolved->depth,
			   resolved->hidden ? "/hidden" : "");
	} else if (event->kind == STREAM_LOSS) {
		out_printf(&log->text, "lost:%" PRIu64 " ", event->lost);
	} else {
		out_text(&log->text, event->kind == STREAM_ROUND    ? "round "
				     : event->kind == STREAM_SWITCH ? "switch "
				     : event->kind == STREAM_TASK   ? "task "
								    : "other ");
	}
	return NULL;
}

static void expect(struct event_log *log, bool drains, struct stream_needs needs, const char *text)
{
	log->text = OUT_MEMORY;
	stream_end_round(log->made.stream, drains);
	assert_ok(stream_run(
		log->made.stream,
		&(struct analysis){.needs = needs, .context = log, .on_event = log_event}));
	assert_string_equal(out_string(&log->text), text);
	out_free(&log->text);
}

TEST(a_sample_waits_for_what_another_ring_still_holds)
{
	struct event_log log;

	made_stream_open(&log.made, (struct filter_options){0});
	add_name(&log.made, 1, PID, "early");
	add_sample(&log.made, 30, PID, 1, stack);
	expect(&log, false, (struct stream_needs){0}, "");
	add_mapping(&log.made, 10, 0x1000, "/nowhere/late.so");
	add_sample(&log.made, 40, PID, 1, stack);
	expect(&log, false, (struct stream_needs){0}, "30:early/late.so/1 ");
	expect(&log, true, (struct stream_needs){0}, "40:early/late.so/1 ");
	made_stream_close(&log.made);
}

TEST(an_analysis_gets_the_kinds_that_it_asks_for)
{
	static const struct {
		struct stream_needs needs;
		const char *text;
	} cases[] = {
		{{.kinds = STREAM_EVERYTHING, .stacks = true},
		 "task other switch lost:7 5:app/a.so/2 round "},
		{{.kinds = STREAM_LOSS | STREAM_SWITCH}, "switch lost:7 "},
		{{0}, "5:app/a.so/1 "},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct event_log log;

		made_stream_open(&log.made, (struct filter_options){0});
		add_name(&log.made, 1, PID, "app");
		add_mapping(&log.made, 2, 0x1000, "/nowhere/a.so");
		begin_record(&log.made, PERF_RECORD_SWITCH);
		end_record(&log.made, PID, 3);
		begin_record(&log.made, PERF_RECORD_LOST);
		encode_u64(&log.made.bytes, 0);
		encode_u64(&log.made.bytes, 7);
		end_record(&log.made, PID, 4);
		add_sample(&log.made, 5, PID, 1, stack);
		expect(&log, true, cases[i].needs, cases[i].text);
		assert_int_equal(trust_lost_samples(&log.made.stream->trust), 7);
		made_stream_close(&log.made);
	}
}

TEST(time_drops_samples_and_threads_only_hide_them)
{
	struct event_log log;

	made_stream_open(&log.made, (struct filter_options){.times = "0.00000001,0.00000002",
							    .comms = "kept"});
	add_name(&log.made, 1, PID, "kept");
	add_name(&log.made, 2, PID + 1, "other");
	for (int i = 0; i < 4; i++)
		add_sample(&log.made, 3 + 7 * (uint64_t)i, PID + i % 2, 1, stack);
	expect(&log, true, (struct stream_needs){0}, "10:other/?/1/hidden 17:kept/?/1 ");
	made_stream_close(&log.made);
}

TEST(a_label_is_one_frame_for_each_text)
{
	struct made_stream made;
	uint32_t first, second, again;

	made_stream_open(&made, (struct filter_options){0});
	assert_ok(stream_start(made.stream, (struct stream_needs){0}));
	assert_ok(frames_label(&made.stream->frames, "one", &first));
	assert_ok(frames_label(&made.stream->frames, "two", &second));
	assert_ok(frames_label(&made.stream->frames, "one", &again));
	require(first == again && first != second);
	assert_int_equal(frame_function(&made.stream->frames, second)->kind, FRAME_LABEL);
	assert_string_equal(frame_function(&made.stream->frames, second)->name, "two");
	made_stream_close(&made);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_sample_waits_for_what_another_ring_still_holds),
		cmocka_unit_test(an_analysis_gets_the_kinds_that_it_asks_for),
		cmocka_unit_test(time_drops_samples_and_threads_only_hide_them),
		cmocka_unit_test(a_label_is_one_frame_for_each_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
