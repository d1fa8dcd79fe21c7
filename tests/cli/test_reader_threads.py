"""Recording and reading with any number of threads."""

import os
import re
import signal
import time
from collections import Counter
from pathlib import Path

import pytest
from harness import TACHO, Word, needs_root, perf_peers, refusal, run, running, tacho, wait_until
from recordings import known, report, sample_count, stacks, three_to_one

RECORD = ("record", "-N", "-o", "perf.data")
CPUS = sorted(os.sched_getaffinity(0))
LAYOUTS = ["1", "2", "cpu", "core", "package", "numa", f"{CPUS[-1]}/{CPUS[0]}"]


def on_every_cpu(*words: Word) -> tuple[str, ...]:
    command = " ".join(map(str, words))
    return "sh", "-c", "".join(f"taskset -c {cpu} {command} & " for cpu in CPUS[:4]) + "wait"


@needs_root
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("flags", ["-m 1", "-m 8 --call-graph unwind,512 -z"])
def test_kept_and_lost_samples_add_up(layout: str, flags: str) -> None:
    events = ("-e", "syscalls:sys_enter_write", *flags.split())
    tacho(*RECORD, f"--threads={layout}", *events, *on_every_cpu(known(), "writes", 20000))
    whole = report("--sort", "comm", "-g", "none")
    assert whole["events"][0]["samples"] + whole["lost_samples"] == 20000 * len(CPUS[:4])
    assert not any("out of order" in note for note in whole["notes"])


@needs_root
def test_small_rings_do_not_make_rounds_shorter_than_an_interrupt() -> None:
    began = time.monotonic()
    tacho(*RECORD, "-m", 1, "-e", "syscalls:sys_enter_write", known(), "writes", 400000)
    seconds = time.monotonic() - began
    rounds = tacho("script", "--show-round-events", "-F", "tid").stdout.count("FINISHED_ROUND")
    assert 2 <= rounds <= 1 + seconds / 0.02


@pytest.mark.parametrize("flags", ["", "--per-thread", "--overwrite", "--off-cpu", "--wall"])
def test_threads_unwind_as_one_thread_does(flags: str) -> None:
    if flags in ("--off-cpu", "--wall") and os.geteuid():
        pytest.skip("needs root")
    command = (known(), "split", 700)
    words = ("-v", "-e", "cpu-clock:u", "-F", 1000, "--call-graph", "unwind", "--no-buffering")
    done = tacho(*RECORD, *words, "--threads", *flags.split(), *command)
    assert f"rings: at most {os.cpu_count()}" in done.stderr
    found = Counter(tuple(x[x.index("heavy") :]) for x in stacks("--no-inline") if "heavy" in x)
    ((stack, count),) = found.items()
    assert count > 200 and stack[1:3] == ("split", "main") and stack[-1] == "_start"
    for perf in perf_peers():
        assert run(perf, "script", "-F", "ip,sym").stdout.count(" heavy\n") == count


def test_a_recorder_with_threads_survives_a_kill() -> None:
    words = (*RECORD, "--threads", "-z", "-e", "cpu-clock:u", "--call-graph", "unwind")
    with running(TACHO, *words, *on_every_cpu(known(), "split", 600000)) as recorder:
        wait_until(lambda: Path("perf.data").exists() and sample_count() > 2000)
        recorder.send_signal(signal.SIGKILL)
    assert sample_count() > 2000 and report("-g", "none")["truncated"]


@pytest.mark.parametrize(
    "layout, cause",
    [("some", "not a layout"), ("0", "not a layout"), ("0/0:0/0", "both"), ("9999/0", "online")],
)
def test_a_bad_layout(layout: str, cause: str) -> None:
    assert cause in refusal(*RECORD, f"--threads={layout}", "true")
    assert not Path("perf.data").exists()


def test_stacks_names_and_lines_are_the_same_at_any_count() -> None:
    script = f"{known()} split 150 & {known('-Dheavy=other')} split 150; {known()} clocks 900000"
    tacho(*RECORD, "-e", "cpu-clock:u", "--call-graph", "dwarf,256", "sh", "-c", script + "; wait")
    for command in ("script -F +srcline", "report --json", "export --format pprof -o -"):
        outputs = [
            tacho(*command.split(), env={"TACHO_THREADS": str(count)}) for count in (1, 3, 9)
        ]
        assert len({(done.stdout, done.stderr) for done in outputs}) == 1
    assert sample_count() > 1000


def test_compression_is_the_same_at_any_count() -> None:
    three_to_one(samples=40000).save()
    for count in (1, 7):
        tacho("inject", "-i", "perf.data", "-z", "-o", count, env={"TACHO_THREADS": str(count)})
    assert Path("1").read_bytes() == Path("7").read_bytes()
    assert sample_count("-i", 7) == 40000 and Path("7").stat().st_size < 400000
    for perf in perf_peers():
        assert re.search(r"SAMPLE events: +40000", run(perf, "report", "-i", 7, "--stats").stdout)


@pytest.mark.parametrize("flags", ["", "-z"])
@pytest.mark.parametrize("perf", perf_peers(), ids=str)
def test_the_folder_of_perfs_threads(perf: Path, flags: str) -> None:
    words = ("-e", "cpu-clock:u", "-F", "10000", "-g", "--threads", *flags.split())
    run(perf, *RECORD, *words, *on_every_cpu(known(), "split", 200))
    fields = ("script", "-G", "--ns", "-F", "time,tid,ip,sym")
    ours, theirs = (run(tool, *fields).stdout.split() for tool in (TACHO, perf))
    assert ours.count("heavy") == theirs.count("heavy") > 1000
    assert [x for x in ours if x.endswith(":")] == [x for x in theirs if x.endswith(":")]
    tacho("repair", "perf.data/data", "one.data")
    assert sample_count("-i", "one.data") == sample_count()
    Path("perf.data/data").rename("header")
    assert "name that folder" in refusal("report", "-i", "header")
