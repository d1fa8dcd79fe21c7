"""The types and fields that samples accessed."""

import functools
import json
import re
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from harness import ROOT, Word, program, refusal, run, scratch, tacho, workload
from recordings import ARCH, MEMORY_FIELDS, PID, Recording, data_source, padded, report

WORKLOADS = ROOT / "tests" / "workloads"
FAULTS, CLOCK, LOADS = (1, 2), (1, 0), (4, 0x1CD)
MMAP, USER, OF_DATA, EXACT = 1, 2, 1 << 13, 1 << 14
HEAP = 0x7000_0000_0000
ARM = "aarch64-linux-gnu-"


@functools.cache
def built(source: str, command: str) -> Path:
    compiler, *flags = command.split()
    binary = Path(tempfile.mkdtemp(dir=scratch())) / "program"
    bare = ["-g", "-nostdlib", "-fno-stack-protector", "-Wl,-e,0"]
    run(program(compiler), *bare, *flags, "-o", binary, WORKLOADS / source, cwd=binary.parent)
    return binary


def instructions(binary: Path, tools: str = "") -> dict[str, list[tuple[int, str]]]:
    text = run(program(tools + "objdump"), "-d", "--no-show-raw-insn", binary).stdout
    return {
        name: [(int(at, 16), words) for at, words in re.findall(r"^ +(\w+):\t(.*)", body, re.M)]
        for name, body in re.findall(r"<(\S+)>:\n(.*?)(?:\n\n|\Z)", text, re.S)
    }


def recording_of(binary: Path, event: tuple[int, int]) -> Recording:
    recording = Recording(fields=MEMORY_FIELDS, events=[event])
    recording.name("demo")
    pattern = r"LOAD +(\w+) (\w+) \w+ \w+ (\w+) (...)"
    for *numbers, flags in re.findall(pattern, run("readelf", "-lW", binary).stdout):
        offset, start, size = (int(number, 16) for number in numbers)
        place = (start & ~4095, (size + start % 4096 + 4095) & ~4095, offset & ~4095)
        body = recording.pack("IIQQQ", PID, PID, *place) + padded(str(binary))
        recording.add_timed(MMAP, body, misc=USER if "E" in flags else USER | OF_DATA)
    heap = recording.pack("IIQQQ", PID, PID, HEAP, 1 << 20, 0) + padded("//anon")
    recording.add_timed(MMAP, heap, misc=USER | OF_DATA)
    return recording


def sample_everything(binary: Path, tools: str = "", event: tuple[int, int] = FAULTS) -> None:
    recording = recording_of(binary, event)
    if tools:
        recording.describe(ARCH, "aarch64")
    for function in instructions(binary, tools).values():
        for address, _ in function:
            recording.sample(1, address)
    recording.save()


def rows(keys: str, *words: Word) -> Counter[tuple[str, ...]]:
    found: Counter[tuple[str, ...]] = Counter()
    for row in report("--no-children", "-s", keys, *words)["events"][0]["rows"]:
        found[tuple(row[key] for key in keys.split(","))] += row["samples"]
    return found


def promised(source: str) -> dict[str, list[tuple[str, str]]]:
    """Each function's types and members, from the comment before it."""
    pattern = r"/\* (.*) \*/\nKEPT .*?(\w+)\("
    return {
        function: [
            (name, member)
            for name, members in re.findall(r"(\w[^;]*?): ([^;]*)", comment)
            for member in members.split(", ")
        ]
        for comment, function in re.findall(pattern, (WORKLOADS / source).read_text())
    }


@pytest.mark.parametrize(
    "source,command",
    [
        ("accesses.c", "gcc -O0"),
        ("accesses.c", "gcc -O2"),
        ("accesses.c", "gcc -O2 -gdwarf-4 -fno-pie -no-pie -gz"),
        ("accesses.c", "gcc -O0 -gsplit-dwarf"),
        ("accesses.c", "clang -O0"),
        ("accesses.c", "clang -O2"),
        ("accesses.c", ARM + "gcc -O0 -march=armv8.1-a"),
        ("accesses.c", ARM + "gcc -O2 -mno-outline-atomics --param=case-values-threshold=4"),
        ("classes.cc", "g++ -O0"),
        ("classes.cc", "g++ -O2"),
        ("classes.cc", "clang++ -O0"),
        ("classes.cc", "clang++ -O2"),
    ],
)
def test_each_function_has_its_fields_and_no_others(source: str, command: str) -> None:
    sample_everything(built(source, command), ARM if command.startswith(ARM) else "")
    found = defaultdict(set)
    for function, place in rows("symbol,typeoff"):
        if (parts := re.fullmatch(r"(.*) \+\w+ \((.*)\)", place)) and parts[2] != "no field":
            found[function].add((parts[1], parts[2]))
    functions = promised(source)
    assert len(functions) >= 3
    wrong, missing = {}, {}
    for function, members in functions.items():
        wrong[function] = found[function] - {(name, x.lstrip("?")) for name, x in members}
        missing[function] = {x for x in members if x[1][0] != "?"} - found[function]
    assert {name: x for name, x in wrong.items() if x} == {}
    assert {name: x for name, x in missing.items() if x} == {}


def test_real_faults_fall_on_the_heads_and_tails() -> None:
    tacho("record", "-d", "-e", "page-faults:u", "-c", "1", "--", workload("queue.c", "-O2"))
    found = rows("type,typeoff,typecln")
    for member in ("+0 (head)", "+0x8 (tail)"):
        key = ("struct queue", f"struct queue {member}", "struct queue: cache-line 0")
        assert found[key] == 600
    assert rows("type")[("(instruction fetch)",)] > 0
    assert rows("symbol,symbol_daddr")[("pop", "global+0x8")] == 300
    assert "not precise" not in tacho("report", "-s", "type").stderr
    text = tacho("mem", "report", "-T").stdout
    assert re.search(r" 600 +struct queue +struct queue \+0x8 \(tail\)", text)


def first_access(binary: Path, function: str, operand: str) -> int:
    return next(at for at, words in instructions(binary)[function] if operand in words)


def test_every_sample_has_a_row_and_doubts_are_stated() -> None:
    binary = built("accesses.c", "gcc -O2")
    recording = recording_of(binary, CLOCK)
    recording.map(1 << 30, 4096, "/missing/libplain.so")
    places = [1 << 30] * 3 + [first_access(binary, "nested", "(%rdi)")] * 4
    places += [first_access(binary, "through_union", "(%rax)")]
    places += [first_access(binary, "nested", "ret"), first_access(binary, "walk", "xor")]
    for place in places:
        recording.sample(1, place)
    recording.save()
    assert rows("type") == {
        ("struct node",): 4,
        ("(unknown)",): 4,
        ("(stack operation)",): 1,
        ("(no memory operand)",): 1,
    }
    notes = tacho("report", "-s", "type").stderr
    assert "30% of the samples have no type because their code has no DWARF" in notes
    assert "most of them in libplain.so" in notes and "7 samples are not precise" in notes


def test_an_imprecise_access_is_named_by_its_address_or_not_at_all() -> None:
    binary = built("accesses.c", "gcc -O2")
    owner = int(re.findall(r"(\w+) B the_owner", run("nm", binary).stdout)[0], 16)
    recording = recording_of(binary, LOADS)
    for address in (owner + 24 + 8 * 20, HEAP):
        access = (address, 1, data_source("load", "L1"))
        recording.sample(1, first_access(binary, "nested", "(%rdi)"), access=access)
    recording.save()
    assert rows("typeoff,typecln") == {
        ("struct owner +0xb8 (counts[20])", "struct owner: cache-line 2"): 1,
        ("(unknown)", "(unknown)"): 1,
    }
    assert "may come after the access" in tacho("report", "-s", "type").stderr


def test_a_layout_has_shares_borders_and_padding() -> None:
    binary = built("accesses.c", "gcc -O2")
    recording = recording_of(binary, FAULTS)
    for function, operand, count in (("chain", "0x168(", 3), ("through_union", "(%rdi)", 1)):
        for _ in range(count):
            recording.sample(1, first_access(binary, function, operand))
    recording.sample(1, first_access(binary, "nested", "(%rdi)"))
    recording.save()
    text = tacho("annotate", "--data-type=owner").stdout
    assert "'struct owner' (4 samples, 80.00% of" in text and "Annotate type: 'struct n" not in text
    for line in (
        r"0\.00% +0 +0x18 +0x100 +long int\[32\] counts; +/\* to cache line 4 \*/",
        r"-- cache line 5 \(from 0x140\) --.*\n +25\.00% +1 +0x158 +0x8 +union \{\.\.\.\} value \{",
        r"25\.00% +1 +0x158 +0x8 +struct node \*node; +/\* ambiguous \*/",
        r"0x161 +0x7 +/\* padding \*/\n +75\.00% +3 +0x168 +0x8 +long int last;",
    ):
        assert re.search(line, text), line
    assert tacho("annotate", "--data-type").stdout.count("Annotate type") == 2
    limited = tacho("annotate", "--data-type", "--percent-limit", "50").stdout
    assert limited == text
    assert "struct owner" in refusal("annotate", "--data-type=struct ownr")
    assert "--data-type=NAME" in refusal("annotate", "--data-type", "owner")


def test_false_sharing_on_the_heap_has_its_fields_and_writers() -> None:
    binary = workload("queue.c", "-O2")
    recording = recording_of(binary, LOADS)
    for turn, function in enumerate(["push", "pop"] * 3):
        for source in (data_source("store", "L1"), data_source("load", "L3", "hitm")):
            access = (HEAP + 8 * (turn % 2), 100, source)
            place = first_access(binary, function, "(%rdi)")
            recording.sample(turn + 1, place, tid=PID + turn % 2, access=access)
            sample = recording.records[-1]
            recording.records[-1] = sample[:4] + recording.pack("H", USER | EXACT) + sample[6:]
    recording.save()
    [line] = json.loads(tacho("c2c", "report", "--json").stdout)["lines"]
    assert (line["verdict"], line["type"]) == ("false sharing", "struct queue")
    assert [(x["data"], x["type"], x["writers"]) for x in line["fields"]] == [
        ("head", "struct queue", [PID]),
        ("tail", "struct queue", [PID + 1]),
    ]
    text = tacho("c2c", "report").stdout
    assert "struct queue in //anon" in text
    assert re.search(rf"0x08 +tail +struct queue +{PID + 1} +{PID + 1} +pop\n", text)
