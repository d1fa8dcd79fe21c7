"""inject, data convert, script --json, kallsyms and check."""

import json
import re
import shutil
from pathlib import Path

import pytest
from harness import TACHO, needs_root, refusal, run, tacho, workload
from recordings import PID, json_lines, known, shares, stacks, three_to_one

needs_perf = pytest.mark.skipif(not shutil.which("perf"), reason="needs perf")


def record(*words: object) -> None:
    tacho("record", "-o", "raw", "-e", "cpu-clock:u", *map(str, words))


def build_id(path: Path) -> str:
    return str(re.findall(r"Build ID: (\w+)", run("readelf", "-n", path).stdout)[0])


@pytest.mark.parametrize("flag", ["-b", "--buildid-all", "-B", "--mmap2-buildid-all"])
def test_inject_adds_build_ids_and_keeps_every_sample(flag: str) -> None:
    record("--no-buildid", "--no-buildid-mmap", "-c", 2_000_000, known(), "split", 30)
    assert build_id(known()) not in tacho("buildid-list", "-i", "raw").stdout
    tacho("inject", flag, "-i", "raw", "-o", "perf.data")
    assert build_id(known()) in tacho("buildid-list").stdout
    assert stacks() == stacks("-i", "raw") != []
    run("sh", "-c", f"cat raw | {TACHO} inject {flag} > piped")
    assert stacks("-i", "piped") == stacks()


def test_only_mappings_with_samples_are_kept() -> None:
    recording = three_to_one()
    recording.map(0x9000, 0x1000, "/missing/unused")
    recording.save("raw")
    for flag, is_kept in (("-B", False), ("--mmap2-buildid-all", True)):
        tacho("inject", flag, "-i", "raw", "-o", "perf.data")
        text = tacho("script", "--show-mmap-events").stdout
        assert ("/missing/unused" in text) == is_kept and "/missing/hot" in text
    assert "no stack copies" in refusal("inject", "--convert-callchain", "-i", "raw", "-o", "x")
    assert not Path("x").exists() and refusal("inject", "-i", "raw", "-o", "raw")


def test_stack_copies_become_the_same_stacks() -> None:
    record("--call-graph", "dwarf", known("-O2", "-fomit-frame-pointer"), "split", 30)
    tacho("inject", "--convert-callchain", "-i", "raw", "-o", "perf.data")
    assert stacks() == stacks("-i", "raw") and any("main" in stack for stack in stacks())
    assert Path("perf.data").stat().st_size < Path("raw").stat().st_size / 5


@needs_perf
def test_perf_names_the_generated_code_that_was_injected() -> None:
    record("-k", "mono", workload("jit.c"), "dump")
    tacho("inject", "--jit", "-i", "raw", "-o", "perf.data")
    before, after = shares("-i", "raw"), shares()
    hottest = max(before, key=lambda name: before[name])
    assert after[hottest] == before[hottest]
    assert re.search(rf"{re.escape(hottest)}.*jitted-", run("perf", "script").stdout)
    record(workload("jit.c"), "dump")
    assert "-k mono" in refusal("inject", "--jit", "-i", "raw", "-o", "perf.data")


def test_samples_as_json() -> None:
    recording = three_to_one()
    event = recording.add_tracepoint("a:b", '"%d", REC->level', level="i", label="8s")
    recording.sample(10**12, 0x1000, event=event, values=(-3, b'x"y'))
    recording.save()
    lines = json_lines(tacho("script", "--json").stdout)
    assert len(lines) == 21 and lines[-1]["fields"] == {"level": -3, "label": 'x"y'}
    assert (lines[-1]["timestamp"], lines[-1]["pid"], lines[-1]["event"]) == (10**12, PID, "a:b")
    assert lines[-1]["callchain"] == [{"ip": "0x1000", "dso": "app"}]
    tacho("data", "convert", "--to-json", "out.json")
    document = json.loads(Path("out.json").read_text())
    assert document["linux-perf-json-version"] == 1 and document["samples"][:20] == lines[:20]
    assert document["samples"][20]["level"] == "-3"


@needs_root
def test_kallsyms_finds_a_symbol_of_the_running_kernel() -> None:
    start = re.findall(r"^(\w+) T schedule$", Path("/proc/kallsyms").read_text(), re.M)[0]
    found, missing = tacho("kallsyms", "schedule", "no_such_thing").stdout.splitlines()
    assert found.startswith(f"schedule: [kernel] [kernel.kallsyms] 0x{start}-0x")
    assert missing == "no_such_thing: not found"


def test_check_feature_answers_with_its_status() -> None:
    assert "[ on  ]" in tacho("check", "feature", "HAVE_LIBELF_SUPPORT").stdout
    assert not tacho("check", "feature", "-q", "zstd,libperl", status=1).stdout
    assert "no feature 'x'" in refusal("check", "-q", "feature", "x")
