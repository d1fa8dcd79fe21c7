"""Disassembly with source lines and shares."""

import re
from pathlib import Path

import pytest
from harness import SHARED, needs_shared, refusal, run, tacho
from recordings import known


def record(*flags: str) -> None:
    tacho("record", "-N", "-e", "cpu-clock:u", known(*flags), "split", 200)


def annotate(*words: str) -> str:
    # With no PATH, it could not run objdump.
    return tacho("annotate", *words, env={"PATH": ""}).stdout


def test_the_shares_add_up_and_lie_in_the_loop() -> None:
    record()
    text = annotate("--stdio", "heavy")
    shares = [float(share) for share in re.findall(r"^ +(\d+\.\d\d) +: +[0-9a-f]+:", text, re.M)]
    assert sum(shares) == pytest.approx(100, abs=0.2)
    assert "sink += i;" in text and re.search(r"(call\w*|bl) .*cpu_milliseconds", text)
    source = Path(__file__).parents[1] / "workloads" / "known.c"
    hottest = re.search(r"\d+\.\d\d +\S*known\.c:(\d+)", annotate("--stdio", "-l", "heavy"))
    assert hottest and re.search("sink|rounds", source.read_text().split("\n")[int(hottest[1]) - 1])


def test_every_jump_has_its_target() -> None:
    record()
    text = annotate("--stdio2", "heavy")
    targets = set(re.findall(r"[↑↓^v] +\S+ +(?:\w+, )*([0-9a-f]+)$", text, re.M))
    assert targets and targets == set(re.findall(r" ([0-9a-f]+): ", text))


def test_code_without_line_numbers_says_so() -> None:
    record("-g0")
    done = tacho("annotate", "--stdio", "heavy")
    assert "build with -g" in done.stdout + done.stderr and "sink += i" not in done.stdout


def test_an_unknown_function_gets_the_nearest_name() -> None:
    record()
    assert "'heavy'" in refusal("annotate", "--stdio", "haevy")


@needs_shared
@pytest.mark.parametrize("scenario,types", [("intel", "cpu_atom"), ("arm", "cortex_a55")])
def test_each_core_type_has_a_column(scenario: str, types: str) -> None:
    run(SHARED / "tools" / "make-hybrid-recording", "--scenario", scenario, "perf.data")
    text = annotate("--stdio", "twin_on_little")
    assert types in text and re.search(r"^( +\d+\.\d\d){3} +:", text, re.M)
