"""sched, lock and kwork."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
from harness import TACHO, Word, needs_root, perf_peers, refusal, run, running, tacho, workload
from recordings import PID, Json, Recording, three_to_one
from scheduler_events import MS, START, A, B, Scheduler, two_taking_turns
from terminal import in_terminal


def answer(*words: Word) -> Json:
    parsed: Json = json.loads(tacho(*words, "--json").stdout)
    return parsed


def figures(rows: list[Json], *names: str) -> list[tuple[Any, ...]]:
    """With times in milliseconds."""

    def scaled(value: Any) -> Any:
        return value / MS if isinstance(value, int) and value >= MS else value

    return [tuple(scaled(row.get(name)) for name in names) for row in rows]


def test_latency_has_runtimes_and_delays() -> None:
    two_taking_turns().save("a.data")
    names = "comm", "runtime", "count", "avg_delay", "max_delay", "max_delay_start"
    found = answer("sched", "-i", "a.data", "latency", "-H")
    assert figures(found["tasks"], *names) == [
        ("alpha", 24, 2, 10.5, 16, 1034),
        ("beta", 26, 1, 4, 4, 1030),
    ]
    assert [row["count"] for row in found["histogram"]] == [1, 1, 1]
    text = tacho("sched", "latency", "-i", "a.data", "-s", "runtime").stdout
    assert re.search(r"beta:102 +\| +26\.000 ms \| +1 \| +4\.000 ms .*\n  alpha", text)
    assert re.search(r"TOTAL: +\| +50\.000 ms \| +3 \|", text)


def test_a_range_of_time_clips_what_spans_it() -> None:
    two_taking_turns().save()
    tasks = answer("sched", "latency", "--time", "1.020,1.040")["tasks"]
    assert figures(tasks, "comm", "runtime", "total_delay") == [("alpha", 4, 11), ("beta", 16, 4)]


def test_timehist_lists_runs_and_wakeups() -> None:
    two_taking_turns().save()
    events = answer("sched", "timehist", "-w", "-t", A)["events"]
    assert figures(events, "event", "comm", "wait", "delay", "run", "state") == [
        ("switch", "alpha", None, None, 10, "S"),
        ("wakeup", "beta", None, None, None, None),
        ("switch", "alpha", 20, 5, 4, "R"),
        ("switch", "alpha", 16, 16, 10, "S"),
    ]
    assert events[0]["stack"] == ["on_big", "main"]
    assert "on_big <- main" in tacho("sched", "timehist").stdout


def test_the_quick_rows_are_the_tables_rows() -> None:
    two_taking_turns().save()
    quick = tacho("sched", "timehist", "--no-call-graph").stdout.splitlines()
    slow = tacho("sched", "timehist", "--no-call-graph", "-n").stdout.splitlines()
    assert quick == [line.split("  next:")[0] for line in slow] and len(quick) == 10
    assert quick[6].split() == "1.034000 [0000] alpha[101/100] 20.000 5.000 4.000".split()


def test_the_summary_has_idle_time() -> None:
    two_taking_turns().save()
    found = answer("sched", "timehist", "-s")
    assert figures(found["threads"], "comm", "count", "runtime", "min_run", "max_run") == [
        ("beta", 2, 26, 6, 20),
        ("alpha", 3, 24, 4, 10),
    ]
    assert figures(found["cpus"], "idle") == [(10,)] and "events" not in found


def test_map_marks_each_task() -> None:
    two_taking_turns().save()
    lines = tacho("sched", "map").stdout.splitlines()
    assert [line.split()[0] for line in lines] == "*A0 *B0 *A0 *B0 *. *A0 *.".split()
    assert lines[1].endswith("1.010000 secs B0 => beta:102")


def test_sleep_is_not_running_in_a_recording_of_one_task() -> None:
    events = Scheduler()
    for time in (2, 102, 202):
        events.account(time, A, 2)
        events.hand_over(time, A, "S", 0)
    events.save()
    done = tacho("sched", "timehist", "-S", "--json")
    found = json.loads(done.stdout)
    assert figures(found["events"], "wait", "delay", "run")[1:] == [(98, None, 2)] * 2
    assert found["cpus"][0]["idle"] is None and "lacks 2 of the wake-ups" in done.stderr


@pytest.mark.parametrize("reported_at", [90 * MS, 100 * MS + 300])
def test_time_across_a_loss_is_unknown(reported_at: int) -> None:
    """The kernel reads the clock for the report after it has for the record that follows."""
    events = Scheduler()
    events.hand_over(0, 0, "R", A)
    events.hand_over(10, A, "R", B)
    events.lose(START + reported_at, 7, tid=B)
    events.hand_over(100, B, "R", A)
    events.hand_over(105, A, "S", 0)
    events.save()
    done = tacho("sched", "latency", "--json")
    (alpha,) = json.loads(done.stdout)["tasks"]
    assert (alpha["runtime"], alpha["count"], alpha["unknown"]) == (15 * MS, 0, 90 * MS)
    assert "unknown" in done.stderr


@pytest.mark.parametrize("words", ["sched timehist", "lock contention", "kwork timehist"])
def test_another_recording_is_refused(words: str) -> None:
    three_to_one().save()
    done = tacho(*words.split(), "--json", status=1)
    assert f"tacho {words.split()[0]} record" in done.stderr and not done.stdout


def test_bad_words_are_named() -> None:
    assert "'nope' is not avg, max" in refusal("sched", "latency", "-s", "nope")
    assert "not a type of lock" in refusal("lock", "contention", "-Y", "nope")
    assert "not irq, softirq" in refusal("kwork", "-k", "nope", "report")
    assert "no command 'nope'" in refusal("sched", "-i", "x", "nope")


def with_futexes() -> None:
    """Two threads wait in on_big. on_little wakes the first, and on_both the second."""
    events = Scheduler()
    enter = events.add_tracepoint("syscalls:sys_enter_futex", '""', uaddr="Q", op="Q", val="Q")
    leave = events.add_tracepoint("syscalls:sys_exit_futex", '""', ret="q")
    lock, wait, wake = events.at["turn"], 128, 129
    events.hit(enter, 0, A, "on_big", lock, wait, 2)
    events.hit(enter, 5, B, "on_big", lock, wait, 2)
    events.hit(enter, 10, PID, "on_little", lock, wake, 1)
    events.hit(enter, 11, PID, "on_both", lock, wake, 1)
    events.hit(leave, 12, B, "on_big", 0)
    events.hit(leave, 20, A, "on_big", 0)
    events.hit(enter, 20, A, "on_both", lock + 64, wait, 2)
    events.hit(leave, 25, PID, "on_both", 1)
    events.save()


def test_a_futex_has_its_holders_and_open_waits_count() -> None:
    with_futexes()
    first, stuck = answer("lock", "contention")["locks"]
    assert figures([first, stuck], "caller", "contended", "wait_total", "unfinished") == [
        ("on_big", 2, 27, 0),
        ("on_both", 1, 5, 1),
    ]
    assert figures(first["holders"], "function", "wait_total") == [
        ("on_little", 20),
        ("on_both", 7),
    ]
    assert answer("lock", "report", "-L", "turn")["locks"][0]["symbol"] == "turn"
    lines = tacho("lock", "contention", "-t", "-x,", "-F", "wait_total", "-q").stdout.split()
    assert lines[0].startswith(f"{25 * MS},{A},alpha")


def test_a_kernel_mutex_that_begins_twice_waits_once() -> None:
    events = Scheduler()
    begin = events.add_tracepoint("lock:contention_begin", '""', lock_addr="Q", flags="I")
    end = events.add_tracepoint("lock:contention_end", '""', lock_addr="Q", ret="i")
    for time, address, flags in ((0, 8, 33), (2, 8, 32), (3, 16, 1)):
        events.hit(begin, time, A, "on_big", address, flags)
    for time, address in ((4, 16), (9, 8)):
        events.hit(end, time, A, "on_big", address, 0)
    events.save()
    locks = answer("lock", "contention")["locks"]
    assert figures(locks, "type", "contended", "wait_total") == [
        ("mutex", 1, 9),
        ("spinlock", 1, 1),
    ]


def with_soft_interrupts() -> None:
    events = Recording(events=[])
    phases = [
        events.add_tracepoint(f"irq:softirq_{phase}", '""', vec="I")
        for phase in ("raise", "entry", "exit")
    ]
    for time, phase, cpu in [(0, 0, 0), (1, 0, 0), (3, 1, 0), (4, 1, 1), (5, 2, 0), (9, 2, 1)]:
        events.sample(START + time * MS, 1, event=phases[phase], cpu=cpu, values=[9])
    events.save()


def test_kwork_pairs_events_by_cpu() -> None:
    with_soft_interrupts()
    work = answer("kwork", "report")["work"]
    assert figures(work, "name", "cpu", "runtime") == [("RCU", 1, 5), ("RCU", 0, 2)]
    assert figures(answer("kwork", "latency")["work"], "cpu", "max_delay") == [(0, 3)]
    runs = answer("kwork", "timehist")["events"]
    assert figures(runs, "runtime", "delay") == [(2, 3), (5, None)]
    assert "(s)RCU:9" in tacho("kwork", "report", "-C", "0").stdout


def test_the_tables_open_in_the_browser() -> None:
    cases: list[tuple[Callable[[], object], str, str]] = [
        (two_taking_turns().save, "sched latency", r"alpha:101 +24\.000 ms"),
        (two_taking_turns().save, "sched timehist", r"alpha\[101/100\] +20\.000"),
        (two_taking_turns().save, "sched map", "B0 => beta"),
        (with_futexes, "lock contention", r"27\.00 ms.*on_big"),
        (with_soft_interrupts, "kwork timehist", r"\(s\)RCU:9 +5\.000"),
    ]
    for make, words, wanted in cases:
        make()
        with in_terminal(TACHO, *words.split(), columns=140) as terminal:
            terminal.wait_for(f"(?s){wanted}.*quit")


@needs_root
def test_a_mutex_held_through_a_sleep() -> None:
    program = workload("lockers.c", "-O2", "-fomit-frame-pointer")
    (row,) = json.loads(tacho("lock", "contention", "--json", "-Y", "user:mutex", program).stdout)[
        "locks"
    ]
    assert row["caller"] == "want_ledger" and row["wait_total"] > 0
    assert row["holders"][0]["function"] == "hold_through_sleep"
    assert answer("lock", "report", "-Y", "user:mutex")["locks"][0]["symbol"] == "ledger"


@needs_root
def test_a_kernel_locks_caller_is_beyond_its_own_frames() -> None:
    tacho("lock", "record", workload("lockers.c"), "mmap")
    callers = [row["caller"] for row in answer("lock", "contention", "-Y", "rwsem:W")["locks"]]
    if not callers or "+0x" not in callers[0]:
        pytest.skip("needs contention, and the kernel's names")
    assert re.search("m(un)?map", callers[0]) and not re.match("down_|rwsem|mmap_write", callers[0])


@needs_root
def test_a_sleeper_does_not_run_when_attached_to() -> None:
    with running("sh", "-c", "while :; do sleep 0.02; done") as sleeper:
        tacho("sched", "record", "-p", sleeper.pid, "sleep", "0.4")
    found = answer("sched", "timehist", "-s", "-t", sleeper.pid)
    assert 0 < found["total"]["runtime"] < found["total"]["elapsed"] / 2


@needs_root
@pytest.mark.parametrize("perf", perf_peers(), ids=str)
def test_latency_counts_every_run_in_perfs_recording(perf: Path) -> None:
    """By its list of events, since the `latency` of perf 6.1 overlooks sched_waking."""
    run(perf, "sched", "record", "-o", "a.data", workload("lockers.c"))
    events = run(perf, "script", "-i", "a.data").stdout
    (waiter,) = answer("sched", "-i", "a.data", "latency", "-p", "--comms", "waiter")["tasks"]
    runs = len(re.findall(rf"(?:prev_pid=|sched_switch: .*:){waiter['tid']} .*==>", events))
    assert runs >= 5 and abs(waiter["count"] - runs) <= 2


@needs_root
def test_kwork_records_timer_interrupts() -> None:
    tacho("kwork", "-k", "softirq", "record", "sleep", "0.2")
    assert {row["kind"] for row in answer("kwork", "report")["work"]} == {"softirq"}
