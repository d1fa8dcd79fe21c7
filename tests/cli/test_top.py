"""top's plain text."""

import re
from concurrent.futures import ThreadPoolExecutor
from subprocess import PIPE

import pytest
from harness import NOBODY, TACHO, as_nobody, needs_root, paranoid_level, running, tacho
from recordings import known

FOREVER = 600000


def rows(text: str) -> dict[str, float]:
    return {name: float(share) for share, name in re.findall(r"([\d.]+)%.*\[.\] (\S+)", text)}


def test_a_process_is_followed_and_filtered() -> None:
    with running(known(), "split", FOREVER) as process:
        top = ("top", "--iterations", 1, "-d", 1, "-p", process.pid)
        text = tacho(*top).stdout
        assert "lost: 0" in text and rows(text)["heavy"] > 50
        assert len(rows(tacho(*top, "-E", 1).stdout)) == 1
        assert "[k]" not in tacho(*top, "-K").stdout and "[.]" not in tacho(*top, "-U").stdout


def test_old_samples_fade_or_are_forgotten() -> None:
    script = f"sleep 0.3; {known()} clocks 3000000; exec {known()} split {FOREVER}"
    with running("sh", "-c", script) as process, ThreadPoolExecutor() as pool:
        top = ("top", "--iterations", 6, "-d", 1, "-p", process.pid)
        runs = {80: pool.submit(tacho, *top), 90: pool.submit(tacho, *top, "-z")}
    for limit, done in runs.items():
        updates = [rows(x).get("heavy", 0) for x in done.result().stdout.split("Samples: ")[1:]]
        assert len(updates) == 6 and updates[-1] > limit > updates[0]


@needs_root
def test_an_ordinary_user_sees_their_own_processes() -> None:
    if paranoid_level() not in (1, 2):
        pytest.skip("needs perf_event_paranoid 1 or 2")
    with running(known(), "split", FOREVER, user=NOBODY, group=NOBODY):
        with running(known("-Dheavy=other"), "split", FOREVER):
            done = as_nobody("top", "--iterations", 1, "-d", 1)
    assert "heavy" in rows(done.stdout) and "other" not in rows(done.stdout)
    assert "perf_event_paranoid" in done.stderr


def test_samples_with_stack_copies_all_count_in_their_update() -> None:
    with running("sh", "-c", f"read go; exec {known()} split 500", stdin=PIPE) as process:
        words = ("-e", "cpu-clock", "-c", 600000, "--call-graph", "unwind", "-z", "-d", 0.4)
        with running(TACHO, "top", "--stdio", "-p", process.pid, *words, stdout=PIPE) as top:
            assert top.stdout
            top.stdout.readline()
            process.communicate("\n")
            text = top.stdout.read()
    counts = [int(count) for count in re.findall(r"Samples: (\d+) ", text)]
    # The last picture keeps the one before it.
    shown = sum(counts[:-2]) + counts[-1]
    assert shown + int(re.findall(r"lost: (\d+)", text)[-1]) > 700
