#include "check.h"

#include "base/out.h"
#include "stream/spans/tracker.h"

#include <inttypes.h>

/* The tests count in milliseconds, so that no two events are taken for one. */
static struct tracker tracker;
static VEC(struct span) spans;

static struct tacho_error *keep(UNUSED void *context, const struct span *span)
{
	return VEC_PUSH(&spans, *span);
}

static int reset(UNUSED void **state)
{
	tracker_free(&tracker);
	VEC_FREE(&spans);
	tracker = (struct tracker){.sink.on_span = keep};
	return 0;
}

static uint32_t thread(int32_t tid)
{
	uint32_t index;

	assert_ok(tracker_thread(&tracker, tid, &index));
	return index;
}

static struct moment at(uint64_t ms, int cpu)
{
	return (struct moment){.time = ms * NS_PER_MS, .cpu = cpu};
}

static void enter(uint64_t ms, int cpu, int32_t tid)
{
	assert_ok(tracker_enter(&tracker, at(ms, cpu), thread(tid)));
}

static void leave(uint64_t ms, int cpu, int32_t tid, char letter)
{
	assert_ok(tracker_leave(&tracker, at(ms, cpu), thread(tid), letter, (uint32_t)ms));
}

static struct waker by(int32_t tid)
{
	return (struct waker){.kind = WAKER_THREAD, .thread = thread(tid)};
}

static void wake(uint64_t ms, int cpu, int32_t tid, int32_t waker)
{
	assert_ok(tracker_wake(&tracker, at(ms, cpu), thread(tid), by(waker)));
}

static void finish(uint64_t ms)
{
	assert_ok(tracker_finish(&tracker, ms * NS_PER_MS));
}

static void assert_life(uint32_t index, const char *expected)
{
	AUTO_OUT struct out life = OUT_MEMORY;

	VEC_FOREACH(span, &spans) {
		if (span->thread != index)
			continue;
		out_printf(&life, "%s%s %" PRIu64 "-%" PRIu64, life.length ? ", " : "",
			   span_state_name(span->state), span->start / NS_PER_MS,
			   span->end / NS_PER_MS);
		if (span->waker.kind != WAKER_NONE)
			out_printf(&life, " by %d", tracker.threads.items[span->waker.thread].tid);
	}
	assert_string_equal(out_string(&life), expected);
}

TEST(a_wait_is_blocked_until_its_wake_up_and_runnable_after)
{
	enter(1, 0, 7);
	leave(3, 0, 7, 'S');
	wake(6, 1, 7, 8);
	enter(7, 1, 7);
	leave(9, 1, 7, 'R');
	enter(12, 0, 7);
	finish(13);
	assert_life(thread(7), "running 1-3, blocked 3-6 by 8, runnable 6-7 by 8, running 7-9, "
			       "runnable 9-12, running 12-13");
	assert_int_equal(spans.items[1].stack, 3);
	assert_int_equal(spans.items[1].letter, 'S');
	assert_int_equal(spans.items[2].cpu, 1);
	assert_true(spans.items[5].is_cut && !spans.items[4].is_cut);
}

TEST(a_sleep_whose_end_is_missed_is_never_running)
{
	enter(1, 0, 7);
	leave(2, 0, 7, 'S');
	leave(12, 0, 7, 'S');
	assert_ok(tracker_see_running(&tracker, at(22, 0), thread(7), NS_PER_MS));
	leave(22, 0, 7, 'X');
	finish(30);
	assert_life(thread(7),
		    "running 1-2, unknown 2-12, running 12-12, blocked 12-21, running 21-22");
}

TEST(a_thread_that_is_not_recorded_does_not_keep_the_cpu)
{
	enter(1, 0, 9);
	leave(5, 0, 7, 'S');
	wake(6, 1, 10, 7);
	finish(8);
	assert_life(thread(9), "unknown 1-8");
	assert_life(thread(10), "unknown 6-8");
	assert_false(tracker.threads.items[thread(9)].is_followed);
}

TEST(a_wake_up_may_come_just_before_the_switch_or_twice)
{
	enter(1, 0, 7);
	wake(2, 1, 7, 8);
	leave(2, 0, 7, 'S');
	enter(4, 0, 7);
	wake(5, 1, 7, 8);
	leave(6, 0, 7, 'S');
	enter(8, 0, 7);
	leave(9, 0, 7, 'S');
	wake(10, 1, 7, 8);
	wake(10, 1, 7, 8);
	finish(11);
	assert_life(thread(7), "running 1-2, blocked 2-2 by 8, runnable 2-4 by 8, running 4-6, "
			       "blocked 6-8, running 8-9, blocked 9-10 by 8, runnable 10-11 by 8");
}

TEST(a_loss_spares_only_what_runs_on_another_cpu)
{
	enter(1, 0, 7);
	enter(1, 1, 8);
	leave(2, 1, 8, 'S');
	enter(2, 1, 9);
	assert_ok(tracker_see_running(&tracker, at(3, 1), thread(9), 0));
	assert_ok(tracker_see_running(&tracker, at(4, 0), thread(7), 0));
	assert_ok(tracker_lose(&tracker, at(10, 0)));
	enter(11, 0, 8);
	finish(12);
	assert_life(thread(7), "running 1-4, unknown 4-12");
	assert_life(thread(8), "running 1-2, blocked 2-4, unknown 4-11, running 11-12");
	assert_life(thread(9), "running 2-12");
}

TEST(a_pause_is_unknown_until_the_thread_is_seen_again)
{
	enter(1, 0, 7);
	leave(2, 0, 7, 'S');
	assert_ok(tracker_pause(&tracker, 3 * NS_PER_MS));
	enter(4, 0, 7);
	tracker_resume(&tracker, 10 * NS_PER_MS);
	assert_ok(tracker_see_waiting(&tracker, 11 * NS_PER_MS, thread(7), 'S', 1));
	finish(15);
	assert_life(thread(7), "running 1-2, blocked 2-3, unknown 3-11, blocked 11-15");
}

TEST(a_thread_found_ready_was_runnable_or_running_and_a_last_pause_is_the_end)
{
	for (int32_t tid = 7; tid <= 8; tid++)
		assert_ok(tracker_see_waiting(&tracker, NS_PER_MS, thread(tid), 'R', NO_STACK));
	leave(3, 0, 7, 'S');
	enter(3, 0, 8);
	assert_ok(tracker_see_running(&tracker, at(4, 0), thread(8), 0));
	assert_ok(tracker_pause(&tracker, 5 * NS_PER_MS));
	enter(8, 0, 7);
	finish(9);
	assert_life(thread(7), "running 1-3, blocked 3-5");
	assert_life(thread(8), "runnable 1-3, running 3-5");
}

TEST(a_life_runs_from_the_fork_to_the_exit_and_a_tid_can_have_two)
{
	uint32_t first, again, second;

	assert_ok(tracker_fork(&tracker, at(1, 0), 7, by(5), &first));
	assert_ok(tracker_fork(&tracker, at(2, 0), 7, by(5), &again));
	assert_int_equal(first, again);
	enter(3, 0, 7);
	tracker_exit(&tracker, at(4, 0), first);
	wake(5, 0, 5, 7);
	assert_ok(tracker_fork(&tracker, at(8, 0), 7, by(5), &second));
	enter(9, 0, 7);
	leave(10, 0, 7, 'Z');
	finish(20);
	assert_life(first, "runnable 2-3 by 5, running 3-5");
	assert_life(second, "runnable 8-9 by 5, running 9-10");
}

enum { THREADS = 5, CPUS = 2, STEPS = 400 };

/* A machine whose threads switch at random, and which tells the tracker of only some of it. */
struct simulation {
	uint64_t seed;
	unsigned dropped_percent;
	bool reports_losses, has_lost[CPUS];
	int32_t on_cpu[CPUS];
	uint8_t truth[THREADS + 1][STEPS + 1];
};

static bool tells(struct simulation *machine, uint64_t ms, int cpu)
{
	if (next_random(&machine->seed) % 100 < machine->dropped_percent) {
		machine->has_lost[cpu] = true;
		return false;
	}
	for (int i = 0; i < CPUS; i++)
		if (machine->has_lost[i] && machine->reports_losses)
			assert_ok(tracker_lose(&tracker, at(ms, i)));
	memset(machine->has_lost, 0, sizeof(machine->has_lost));
	return true;
}

static void step(struct simulation *machine, uint64_t ms)
{
	int cpu = (int)(next_random(&machine->seed) % CPUS);
	int32_t tid = 1 + (int32_t)(next_random(&machine->seed) % THREADS);
	int32_t current = machine->on_cpu[cpu];

	for (int i = 1; i <= THREADS; i++)
		machine->truth[i][ms] = ms > 1 ? machine->truth[i][ms - 1] : SPAN_BLOCKED;
	if (machine->truth[tid][ms] == SPAN_BLOCKED) {
		machine->truth[tid][ms] = SPAN_RUNNABLE;
		if (tells(machine, ms, cpu))
			wake(ms, cpu, tid, 99);
	} else if (current) {
		bool blocks = next_random(&machine->seed) % 2;

		machine->truth[current][ms] = blocks ? SPAN_BLOCKED : SPAN_RUNNABLE;
		machine->on_cpu[cpu] = 0;
		if (tells(machine, ms, cpu))
			leave(ms, cpu, current, blocks ? 'S' : 'R');
	} else if (machine->truth[tid][ms] == SPAN_RUNNABLE) {
		machine->truth[tid][ms] = SPAN_RUNNING;
		machine->on_cpu[cpu] = tid;
		if (tells(machine, ms, cpu))
			enter(ms, cpu, tid);
	}
}

static void assert_spans_tile_each_life(void)
{
	VEC_FOREACH(each, &tracker.threads) {
		uint64_t reached = each->born, totals[SPAN_STATE_COUNT] = {0};

		VEC_FOREACH(span, &spans) {
			if (span->thread != each->open.thread)
				continue;
			require(span->start == reached && span->end >= span->start);
			reached = span->end;
			totals[span->state] += span->end - span->start;
		}
		assert_int_equal(reached - each->born, tracked_lifetime(each));
		assert_true(!each->born || reached == (STEPS + 1) * NS_PER_MS);
		assert_memory_equal(totals, each->totals, sizeof(totals));
	}
}

static void assert_no_span_is_wrong(const struct simulation *machine)
{
	VEC_FOREACH(span, &spans) {
		const uint8_t *truth = machine->truth[tracker.threads.items[span->thread].tid];

		require(span->state != SPAN_UNKNOWN || machine->dropped_percent);
		for (uint64_t ms = span->start / NS_PER_MS; ms < span->end / NS_PER_MS; ms++)
			require(span->state == SPAN_UNKNOWN || span->state == truth[ms]);
	}
}

TEST(states_add_up_whatever_is_dropped_and_are_true_if_losses_are_reported)
{
	for (uint64_t seed = 0; seed < 400; seed++) {
		struct simulation machine = {.seed = seed,
					     .dropped_percent = seed / 2 % 10 * 8,
					     .reports_losses = seed % 2};

		reset(NULL);
		for (uint64_t ms = 1; ms <= STEPS; ms++)
			step(&machine, ms);
		while (!tells(&machine, STEPS + 1, 0))
			continue;
		finish(STEPS + 1);
		assert_true(spans.count > 0);
		assert_spans_tile_each_life();
		if (machine.reports_losses)
			assert_no_span_is_wrong(&machine);
	}
}

#define AFRESH(test) cmocka_unit_test_setup_teardown(test, reset, reset)

int main(void)
{
	const struct CMUnitTest tests[] = {
		AFRESH(a_wait_is_blocked_until_its_wake_up_and_runnable_after),
		AFRESH(a_sleep_whose_end_is_missed_is_never_running),
		AFRESH(a_thread_that_is_not_recorded_does_not_keep_the_cpu),
		AFRESH(a_wake_up_may_come_just_before_the_switch_or_twice),
		AFRESH(a_loss_spares_only_what_runs_on_another_cpu),
		AFRESH(a_pause_is_unknown_until_the_thread_is_seen_again),
		AFRESH(a_thread_found_ready_was_runnable_or_running_and_a_last_pause_is_the_end),
		AFRESH(a_life_runs_from_the_fork_to_the_exit_and_a_tid_can_have_two),
		AFRESH(states_add_up_whatever_is_dropped_and_are_true_if_losses_are_reported),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
