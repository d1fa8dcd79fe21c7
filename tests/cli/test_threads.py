"""Work that is split over threads gives what one thread gives."""

import os
import random
import re
import select
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from harness import TACHO, run, running, scratch, tacho
from recordings import PID, ROUND, SAMPLE, report, three_to_one, with_objects

UNKNOWN_RECORD = 200

pytestmark = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")


@pytest.fixture(scope="module")
def large() -> Path:
    recording, draw = with_objects([f"part{n}" for n in range(20)]), random.Random(1)
    for time in range(1, 60000):
        recording.sample(time, draw.randrange(0x1000, 0x15000), 0x1000 + draw.randrange(4))
    return recording.save(str(scratch() / "large.data"))


@pytest.mark.parametrize(
    "command",
    [
        "report --no-children -g none",
        "report",
        "report --sort sym,srcline -g none",
        "script",
        "export --format firefox",
    ],
)
def test_one_cpu_and_many_agree(large: Path, command: str) -> None:
    words = (*command.split(), "-i", str(large))
    alone = run("taskset", "-c", min(os.sched_getaffinity(0)), TACHO, *words).stdout
    assert len(alone) > 100000 and tacho(*words).stdout == alone


@pytest.mark.parametrize("keys", ["dso,comm", "dso,comm,tid,time"])
def test_samples_that_are_named_on_a_second_thread_are_all_counted(keys: str) -> None:
    recording, draw = with_objects(["app", "library"]), random.Random(2)
    recording.map(0x3000, 0x1000, "[vdso]")
    recording.name("left-out", PID + 1)
    objects = {0x1000: "app", 0x2000: "library", 0x3000: "[vdso]", 0x9000: "[unknown]"}
    periods: Counter[str] = Counter()
    for time in range(1, 40000):
        if time == 20000:
            recording.map(0x2000, 0x1000, "/missing/other", time=time * 10**5 - 1)
            objects[0x2000] = "other"
        start, tid = draw.choice(list(objects)), draw.choice([PID, PID, PID + 1])
        recording.sample(time * 10**5, start + draw.randrange(64), tid=tid, period=time)
        periods[objects[start]] += time if tid == PID else 0
    recording.save()
    counted: Counter[str] = Counter()
    table = report("--no-children", "-g", "none", "--comms", "demo", "--sort", keys)["events"][0]
    for row in table["rows"]:
        counted[row["dso"]] += row["period"]
    assert counted == periods and table["period"] == sum(range(40000))


def test_script_prints_the_rounds_of_a_pipe_before_the_pipe_ends() -> None:
    words = ("script", "-F", "time", "-i", "-")
    with running(TACHO, *words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as script:
        assert script.stdin and script.stdout
        os.write(script.stdin.fileno(), three_to_one(samples=24).pipe())
        assert select.select([script.stdout], [], [], 30)[0]
        assert script.stdout.readline().split() == ["1.000000:"]


def test_the_list_is_the_same_on_one_cpu() -> None:
    alone = run("taskset", "-c", min(os.sched_getaffinity(0)), TACHO, "list")
    together = tacho("list")
    assert "page-faults" in alone.stdout
    assert (together.stdout, together.stderr) == (alone.stdout, alone.stderr)


@pytest.mark.parametrize("seed, order", [(1, "<"), (2, "<"), (3, ">")])
def test_a_file_that_is_read_ahead_gives_every_sample_in_order(seed: int, order: str) -> None:
    recording, draw = with_objects(["app"], order), random.Random(seed)
    written: list[tuple[int, int]] = []
    rounds = damaged = 0
    while len(written) < 60000:
        start, length = 1 + len(written), draw.choice([1, 2, 50, 3000])
        # Two rings, whose times tie within a round and with the next.
        for _ in range(2):
            for time in sorted(draw.choices(range(start, start + 2 * length + 1), k=length)):
                written.append((time, len(written) + 1))
                recording.sample(time, 0x1000, period=len(written))
        if draw.random() < 0.1:
            recording.add(draw.choice([SAMPLE, UNKNOWN_RECORD]), b"")
            damaged += recording.records[-1][:4] == recording.pack("I", SAMPLE)
        recording.add(ROUND, b"", misc=0)
        rounds += 1
    recording.save()
    done = tacho("script", "-F", "period")
    assert list(map(int, done.stdout.split())) == [number for _, number in sorted(written)]
    assert (f"has {damaged} damaged records" in done.stderr) == bool(damaged)
    assert re.search(rf"FINISHED_ROUND events: +{rounds} ", tacho("report", "--stats").stdout)

    whole = Path("perf.data").read_bytes()
    Path("perf.data").write_bytes(whole[: -len(recording.records[-1]) - 12])
    cut = tacho("script", "-F", "period")
    assert len(cut.stdout.split()) == len(written) - 1 and "truncated" in cut.stderr
