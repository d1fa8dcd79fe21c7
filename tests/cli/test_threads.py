"""Work that is split over threads gives what one thread gives."""

import os
import random
from pathlib import Path

import pytest
from harness import TACHO, run, scratch, tacho
from recordings import with_objects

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
