"""Input past a stated limit is refused quickly, under a cap on memory and CPU time."""

import json
import os
import re
from pathlib import Path

import pytest
from harness import SANITIZED, TACHO, Word, run, tacho
from recordings import sample_count, three_to_one

MIB = 1 << 20
# The sanitizers reserve terabytes of addresses.
CAPS = ["prlimit", "--cpu=10", *([] if SANITIZED else [f"--as={256 * MIB}"])]


def refusal_under_caps(*words: Word) -> str:
    message = run(*CAPS, TACHO, *words, status=1).stderr
    assert "out of memory" not in message and len(message) < 5000
    return message


def sparse(path: str, size: int) -> str:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("[")
    os.truncate(path, size)
    return path


def metric_refusal(formulas: list[str]) -> str:
    metrics = [{"MetricName": f"m{n}", "MetricExpr": text} for n, text in enumerate(formulas)]
    Path("metrics.json").write_text(json.dumps(metrics))
    return refusal_under_caps("stat", "--metric-file", "metrics.json", "-M", "m0", "true")


@pytest.mark.parametrize(
    "formulas,limit",
    [
        (["(" * 20000 + "1" + ")" * 20000], "1000"),
        (["-" * 20000 + "1"], "1000"),
        (["1" + " " * 70000], "65536"),
        (["1" + " " * 2 * MIB], "1 MiB"),
        ([f"m{n + 1} + m{n + 1}" for n in range(100)] + ["1"], "64"),
    ],
)
def test_formulas(formulas: list[str], limit: str) -> None:
    assert limit in metric_refusal(formulas)


def test_files() -> None:
    assert "32 MiB" in refusal_under_caps("list", "--metric-file", sparse("big.json", 1 << 36))
    Path("deep.json").write_text('[{"MetricName": ' + "[" * 100000)
    assert "depth" in refusal_under_caps("list", "--metric-file", "deep.json")
    three_to_one().save()
    assert "16 MiB" in refusal_under_caps("report", "-S", "file://" + sparse("names", 1 << 36))
    sparse("home/.config/tacho/config", 1 << 36)
    assert "1 MiB" in refusal_under_caps("config")


@pytest.mark.parametrize(
    "words,limit",
    [
        (["report", "--cpu", "0-2000000000"], "65536"),
        (["report", "--sort", "dso", "-w", "99999999"], "4096"),
        (["diff", *["perf.data"] * 101], "100"),
        (["record", "--call-graph", "dwarf,99999", "true"], "65528"),
        (["record", "-m", "64G", "true"], "2"),
        (["stat", "-e", "software/" + "config=1," * 300 + "config=1/", "true"], "256"),
    ],
)
def test_command_lines(words: list[str], limit: str) -> None:
    three_to_one().save()
    assert limit in refusal_under_caps(*words)


def spinner(directives: str, layout: str) -> None:
    """Builds a program whose hot function has these lines in its unwind table."""
    Path("spin.c").write_text(
        f"""__attribute__((noinline)) static void spin(void)
        {{ __asm__({json.dumps(directives)}); for (volatile int i = 0; i < 60000000; i++); }}
        int main(void) {{ spin(); return 0; }}"""
    )
    flags = {"no index": ["-static"], "debug_frame": ["-fno-asynchronous-unwind-tables"]}
    run("cc", "-O1", "-g", "-fomit-frame-pointer", *flags.get(layout, []), "-o", "spin", "spin.c")
    image = bytearray(Path("spin").read_bytes())
    if layout == "no sections":
        image[0x28:0x30], image[0x3C:0x40] = bytes(8), bytes(4)
    if layout == "unsorted index":
        table = run("readelf", "-SW", "spin").stdout
        pairs = int(re.findall(r"\.eh_frame_hdr +\w+ +\w+ (\w+)", table)[0], 16) + 12
        image[pairs : pairs + 4] = (1 << 30).to_bytes(4, "little")
    Path("spin").write_bytes(image)


@pytest.mark.parametrize(
    "layout", ["index", "no index", "unsorted index", "no sections", "debug_frame"]
)
@pytest.mark.parametrize(
    "directives,usable",
    [
        (".cfi_undefined 255; .rept 64; .cfi_remember_state; .endr", True),
        (".cfi_undefined 100000000", False),
        (".cfi_undefined 255; .rept 100000; .cfi_remember_state; .endr", False),
    ],
)
def test_unwind_tables(directives: str, usable: bool, layout: str) -> None:
    spinner(directives, layout)
    tacho("record", "-e", "cpu-clock:u", "-F", 1000, "--call-graph", "dwarf", "./spin")
    stacks = json.loads(run(*CAPS, TACHO, "report", "--json").stdout)["stacks"]
    assert (stacks["whole"] > sample_count() / 2) == usable
