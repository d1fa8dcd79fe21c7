"""Code in anonymous memory: moved there, inherited by a child, or rewritten by perf inject."""

import subprocess
from pathlib import Path

import pytest
from harness import perf_peers, run, running, tacho, workload
from recordings import Recording, segments, shares, stacks

RECORD = ("record", "-N", "-e", "cpu-clock:u", "-F", 1000)
MIB = 1 << 20


def assert_moved_text_has_its_stacks() -> None:
    found = stacks("--no-inline")
    assert sum(stack[:3] == ["leaf", "middle", "main"] for stack in found) > 0.7 * len(found) > 5


@pytest.mark.parametrize("flags", ["--call-graph dwarf", "--call-graph unwind -d"])
def test_moved_text_keeps_its_names_and_tables(flags: str) -> None:
    tacho(*RECORD, *flags.split(), workload("moved_text.c"))
    assert_moved_text_has_its_stacks()


def test_text_that_was_moved_before_the_recording_does_too() -> None:
    with running(workload("moved_text.c"), "forever", stdout=subprocess.PIPE) as process:
        assert process.stdout and process.stdout.readline() == "moved\n"
        tacho(*RECORD, "--call-graph", "dwarf", "-p", process.pid, "sleep", 0.5)
    assert_moved_text_has_its_stacks()


@pytest.mark.parametrize("size, expected", [(2 * MIB, "library.so"), (4096, "[JIT] tid 100")])
def test_only_huge_pages_keep_a_librarys_text(size: int, expected: str) -> None:
    """Anything smaller is likelier to be generated code where a closed library was."""
    Path("library.s").write_text(f".text\n.zero {6 * MIB}\n")
    run("cc", "-shared", "-nostdlib", "-Wl,-z,noexecstack", "library.s", "-o", "library.so")
    library = Path("library.so").resolve()
    offset, _, length = max(segments(library), key=lambda segment: segment[2])
    recording = Recording()
    recording.map(0x1000, 0x1000, "/missing/app")
    recording.map(16 * MIB, length, library, offset)
    recording.map(18 * MIB, size, "//anon")
    recording.sample(10**9, 18 * MIB + 16)
    recording.save()
    assert list(shares(key="dso")) == [expected]


def test_a_child_names_its_own_code_and_inherits_the_rest() -> None:
    maps = set(tacho(*RECORD, workload("forked_jit.c")).stdout.split())
    try:
        found = shares()
    finally:
        for path in maps:
            Path(path).unlink()
    assert found["inherited"] > 10 and found["childs_own"] > 10 and "never_run" not in found


@pytest.mark.parametrize("perf", perf_peers())
def test_injected_code_has_its_names_and_callers(perf: Path) -> None:
    flags = ("-e", "cpu-clock:u", "-F", 500, "-k", "mono", "--user-callchains")
    run(perf, "record", *flags, "--call-graph", "dwarf", "-o", "raw", workload("jit.c"), "dump")
    run(perf, "inject", "--jit", "-i", "raw", "-o", "perf.data")
    found = shares()
    assert found["first_version"] > 10 and found["second_version"] > 10
    # The loop makes no frame, so frame pointers lead past main.
    assert all(len(stack) > 1 for stack in stacks() if stack[0] == "first_version")
