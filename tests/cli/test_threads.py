"""Work that is split over threads gives what one thread gives."""

import os
import random
import re
from pathlib import Path

import pytest
from harness import TACHO, run, scratch, tacho
from recordings import ROUND, SAMPLE, with_objects

UNKNOWN_RECORD = 200

pytestmark = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")


@pytest.fixture(scope="module")
def large() -> Path:
    recording, draw = with_objects([f"part{n}" for n in range(20)]), random.Random(1)
    for time in range(1, 60000):
        recording.sample(time, draw.randrange(0x1000, 0x15000), 0x1000 + draw.randrange(4))
    return recording.save(str(scratch() / "large.data"))


@pytest.mark.parametrize(
    "command", ["report --no-children -g none", "report", "script", "export --format firefox"]
)
def test_one_cpu_and_many_agree(large: Path, command: str) -> None:
    words = (*command.split(), "-i", str(large))
    alone = run("taskset", "-c", min(os.sched_getaffinity(0)), TACHO, *words).stdout
    assert len(alone) > 100000 and tacho(*words).stdout == alone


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
