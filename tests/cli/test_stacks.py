"""Whole stacks, inlined frames and source lines."""

import re
import sys
from pathlib import Path
from typing import Optional

import pytest
from harness import TACHO, needs_root, perf_peers, program, run, tacho, workload
from recordings import (
    REGS_USER,
    USUAL_FIELDS,
    known,
    report,
    sample_count,
    shares,
    stacks,
    with_objects,
)

NO_FRAME_POINTERS = ("-O2", "-fomit-frame-pointer")
MODES = ["dwarf", "unwind"]


def record(mode: str, *command: object, tool: Path = TACHO) -> None:
    run(
        tool,
        "record",
        "-o",
        "perf.data",
        "-e",
        "cpu-clock:u",
        "-F",
        500,
        "--call-graph",
        mode,
        *map(str, command),
    )


def callers_of(function: str) -> list[list[str]]:
    found = [stack[stack.index(function) :] for stack in stacks("--no-inline") if function in stack]
    assert len(found) > 10
    return found


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    "flags",
    [
        "",
        "-no-pie",
        "-static",
        "-fuse-ld=lld",
        "-fuse-ld=gold",
        "-fuse-ld=mold",
        "-fno-asynchronous-unwind-tables",
        "-g0 -fno-asynchronous-unwind-tables -fno-omit-frame-pointer",
    ],
)
def test_every_stack_reaches_main(flags: str, mode: str) -> None:
    if "-fuse-ld" in flags:
        program("ld." + flags.split("=")[1])
    record(mode, known(*NO_FRAME_POINTERS, *flags.split()), "split", 120)
    assert all(stack[:3] == ["heavy", "split", "main"] for stack in callers_of("heavy"))


@pytest.mark.parametrize("perf", perf_peers())
def test_perfs_copies_are_unwound(perf: Path) -> None:
    # Without the flag, recent kernels refuse perf's stacks to an ordinary user.
    app = known(*NO_FRAME_POINTERS, "-fuse-ld=lld")
    record("dwarf", "--user-callchains", app, "split", 120, tool=perf)
    assert all(stack[-1] == "_start" for stack in callers_of("heavy"))


@pytest.mark.parametrize("mode", MODES)
def test_signal_frames_and_the_vdso_are_crossed(mode: str) -> None:
    record(f"{mode},32768", known(*NO_FRAME_POINTERS), "handler")
    assert all({"on_signal", "handler", "main"} <= set(stack) for stack in callers_of("light"))
    record(mode, known(*NO_FRAME_POINTERS), "clocks", 10000000)
    assert shares(key="dso")["[vdso]"] > 20 and report()["stacks"]["stuck"] <= 2
    assert len(callers_of("main")) > 0.9 * sample_count()


@pytest.mark.parametrize(
    "arch, link, objects",
    [
        ("aarch64", 0x2010, "leaf caller app"),
        ("aarch64", 0x2010 | 0x5A << 48, "leaf caller app"),  # signed
        ("aarch64", 0x3010, "leaf app"),  # already in a frame record
        ("aarch64", 0x1080, "leaf app"),  # left over from a call of its own
        ("aarch64", 0x9010, "leaf app"),  # not code
        ("aarch64", 0x2011, "leaf app"),
        ("x86_64", 0x2010, "leaf app"),
    ],
)
def test_the_link_register_supplies_a_skipped_caller(arch: str, link: int, objects: str) -> None:
    recording = with_objects(["leaf", "caller", "app"], fields=USUAL_FIELDS | REGS_USER)
    recording.describe(6, arch)
    recording.sample(10**9, 0x1010, 0x3010, link=link)
    recording.save()
    assert re.findall(r"/missing/(\w+)", tacho("script", "-F", "ip,dso").stdout) == objects.split()


def assert_deep_stacks_are_whole() -> None:
    assert all(
        " ".join(stack).count("descend") == 41 and "main" in stack for stack in callers_of("light")
    )


@needs_root
def test_a_deep_stack_is_whole_given_the_locked_memory() -> None:
    record("unwind", known(*NO_FRAME_POINTERS), "deep", 40)
    assert_deep_stacks_are_whole()


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("size", [8192, 32768])
def test_a_cut_stack_is_counted_with_the_size_that_would_do(mode: str, size: int) -> None:
    record(f"{mode},{size}", known(*NO_FRAME_POINTERS), "deep", 40)
    assert report()["stacks"]["cut"] > 0.8 * sample_count()
    [advice] = re.findall(rf"{mode},\d+", tacho("report").stderr)
    record(advice, known(*NO_FRAME_POINTERS), "deep", 40)
    assert_deep_stacks_are_whole()


@pytest.mark.parametrize("mode", MODES)
def test_a_stack_deeper_than_any_copy_is_sent_to_frame_pointers(mode: str) -> None:
    record(f"{mode},65528", known(*NO_FRAME_POINTERS), "deep", 80)
    notes = tacho("report").stderr
    assert "-fno-omit-frame-pointer" in notes and f"{mode}," not in notes


def test_an_unwound_sample_is_small() -> None:
    record("unwind", known(*NO_FRAME_POINTERS), "split", 1000)
    assert Path("perf.data").stat().st_size / sample_count() < 250


@pytest.mark.parametrize("debug", ["-g", "-gdwarf-4", "-gsplit-dwarf", "dwz", "-gz"])
def test_inlined_frames_and_lines(debug: str) -> None:
    binary = workload("nested_calls.c", "-O2", debug if debug != "dwz" else "-g3")
    if debug == "dwz":
        run("cp", binary, "twin")
        run(program("dwz"), "-m", Path("common.debug").resolve(), binary, "twin")
    record("dwarf", binary, 500000000)
    assert ["count_up (inlined)", "innermost", "middle", "outer", "main"] in [
        stack[:5] for stack in stacks()
    ]
    assert re.fullmatch(r"nested_calls\.c:\d+", next(iter(shares(key="srcline"))))
    assert shares(key="srcfile")["nested_calls.c"] > 90
    assert "nested_calls.c:" in tacho("script", "-F", "ip,srcline").stdout


@pytest.mark.parametrize("summary", ["none", "of another unit", "damaged"])
def test_a_unit_is_found_without_its_entry_in_debug_aranges(summary: str) -> None:
    Path("other.c").write_text("int other(void) { return 1; }")
    whole, binary = workload("nested_calls.c", "-O2", "other.c"), Path("changed").resolve()
    run("objcopy", "--dump-section", ".debug_aranges=summary", whole, binary)
    entries = Path("summary").read_bytes()
    second = 4 + int.from_bytes(entries[:4], sys.byteorder)
    # The shorter of the two is that of other.c, which has one range.
    other = min(entries[:second], entries[second:], key=len)
    Path("summary").write_bytes(other if summary == "of another unit" else b"\x7f" * 48)
    change = (
        "--remove-section=.debug_aranges"
        if summary == "none"
        else "--update-section=.debug_aranges=summary"
    )
    run("objcopy", change, whole, binary)
    record("dwarf", binary, 200000000)
    assert 0 < len(other) < len(entries) / 2 and shares(key="srcfile")["nested_calls.c"] > 90


@pytest.mark.parametrize("damage", [None, "size", "bytes"])
@pytest.mark.parametrize("packing", ["zlib", "zstd"])
def test_packed_debug_sections_give_lines_or_none(packing: str, damage: Optional[str]) -> None:
    if packing not in run("objcopy", "--help").stdout:
        pytest.skip(f"this objcopy lacks {packing}")
    # Enough debug information to be worth the fast way of unpacking.
    Path("bulk.c").write_text("".join(f"struct s{i} {{ int m{i}; }} v{i};" for i in range(4000)))
    binary = Path("packed").resolve()
    plain = workload("nested_calls.c", "-O2", "bulk.c")
    run("objcopy", f"--compress-debug-sections={packing}", plain, binary)
    if damage:
        table = run("readelf", "-SW", binary).stdout
        header = int(re.findall(r"\.debug_info +\w+ +\w+ (\w+)", table)[0], 16)
        with binary.open("r+b") as file:
            file.seek(header + (8 if damage == "size" else 24))
            file.write((1 << 46).to_bytes(8, "little"))
    record("dwarf", binary, 300000000)
    assert shares()["innermost"] > 90
    assert (shares(key="srcfile").get("nested_calls.c", 0) > 90) == (not damage)


def test_threads_of_cpp_reach_their_entry() -> None:
    record("unwind", workload("shapes.cc", *NO_FRAME_POINTERS), 2000000)
    assert report()["stacks"]["whole"] > 0.97 * sample_count()
    assert (
        "long shapes::Sorter<long>::shuffle_and_sort(long)".split(" ", 1)[1]
        in tacho("script").stdout
    )
    assert "_ZN6shapes" in tacho("script", "--no-demangle").stdout
