"""The less usual forms of report, top and script: levels, parents, branches, dumps and switches."""

import re
from pathlib import Path

import pytest
from harness import TACHO, Word, needs_root, refusal, run, tacho, workload
from recordings import (
    BRANCH_STACK,
    PID,
    USUAL_FIELDS,
    EventDetails,
    Recording,
    known,
    landmarks,
    report,
    sample_count,
    shares,
    stacks,
    three_to_one,
    with_objects,
)

CALL_STACK = 1 << 11


def rows(*words: Word) -> list[str]:
    lines = tacho("report", "--stdio", "-g", "none", *words).stdout.splitlines()
    return [line for line in lines if line.strip() and not line.startswith("#")]


def with_functions(fields: int = USUAL_FIELDS) -> tuple[Recording, list[str], list[int]]:
    """A recording, and the names and an address of three of its functions."""
    recording = Recording(fields=fields)
    recording.name("demo")
    recording.map_landmarks()
    symbols = run("nm", workload("landmarks.c", "-no-pie")).stdout
    names = sorted(re.findall(r" T ([a-z]\w+)$", symbols, re.M))[:3]
    return recording, names, [landmarks()[name] + 1 for name in names]


def test_each_level_adds_up_its_own() -> None:
    recording = with_objects(["a", "b"])
    recording.name("other", PID + 1)
    for time, (address, tid) in enumerate(
        [(0x1000, 0)] * 5 + [(0x2000, 0)] * 3 + [(0x2000, 1)] * 2
    ):
        recording.sample(time + 1, address, tid=PID + tid)
    recording.save()
    words = ("-H", "--no-children", "-s", "comm,dso")
    assert rows(*words) == [
        "    80.00%  demo",
        "       50.00%  a",
        "       30.00%  b",
        "    20.00%  other",
        "       20.00%  b",
    ]
    assert len(rows(*words, "--percent-limit", 40)) == 2
    assert "for people" in refusal("report", "-H", "--json")


def test_top_nests_too() -> None:
    assert "does not go with -K" in refusal("top", "-H", "-K")
    text = run(
        "sh",
        "-c",
        'while :; do :; done & "$0" top -H -e cpu-clock:u -p $! --iterations 1; kill $!',
        TACHO,
    ).stdout
    assert re.search(r"Shared Object / Symbol\n +[\d.]+%  \S+\n {6,}[\d.]+%  \[\.\]", text)


def test_parents_and_ignored_callees() -> None:
    recording, (a, b, c), (in_a, in_b, in_c) = with_functions()
    for time, stack in enumerate(
        [(in_a, in_b, in_c), (in_a, in_b, in_a, in_b), (in_a, in_c), (in_c,)]
    ):
        recording.sample(time + 1, *stack)
    recording.save()
    assert shares("-p", f"^{b}$", key="parent") == {b: 50, "[other]": 50}
    assert shares("-p", f"^{b}$", "-x", "-g", "none") == {a: 50}
    assert shares("-p", f"^{b}$", "-x", "--percentage", "relative") == {a: 100}
    assert shares("--ignore-callees", f"^{b}$", "-g", "none") == {b: 50, a: 25, c: 25}
    assert "no regular expression" in refusal("report", "--parent", "(")


def test_script_ends_stacks_at_named_functions() -> None:
    recording, (a, b, c), (in_a, in_b, in_c) = with_functions()
    for time, stack in enumerate([(in_a, in_b, in_c), (in_a, in_b, in_a, in_b), (in_a, in_c)]):
        recording.sample(time + 1, *stack)
    recording.save()
    text = tacho("script", "-F", "ip,sym", "--stop-bt", f"nothing,{b}").stdout
    stacks = [block.split()[1::2] for block in text.strip().split("\n\n")]
    assert stacks == [[a, b], [a, b], [a, c]]


def test_blocks_and_history() -> None:
    recording, (a, b, c), (in_a, in_b, in_c) = with_functions(USUAL_FIELDS | BRANCH_STACK)
    for time in (1, 2):
        recording.sample(
            time, in_c, branches=[(in_b + 2, in_c, 20 * time), (in_a, in_b, 10), (0, 0, 0)]
        )
    recording.save()
    first, second = (row.split() for row in rows("--total-cycles"))
    assert first[:4] == ["75.00%", "60", "37.50%", "30"] and second[:5] == [
        "25.00%",
        "20",
        "12.50%",
        "10",
        "[?",
    ]
    text = tacho("report", "--stdio", "--branch-history", "-g", "folded,function").stdout
    assert re.search(rf"{c};({c};)?{b};({b};)?{a}$", text, re.M), text
    three_to_one().save()
    assert "record with -b" in refusal("report", "--branch-history")


def test_stitching_takes_only_one_match() -> None:
    recording, (a, b, c), (in_a, in_b, in_c) = with_functions(USUAL_FIELDS | BRANCH_STACK)
    recording.details[0] = EventDetails("cycles", branch_kinds=CALL_STACK)
    inner, outer = (in_b, in_a, 0), (in_c, in_b, 0)
    for time, calls in enumerate([[inner, outer], [inner], [inner, inner, outer], [inner]]):
        recording.sample(time + 1, in_a, branches=calls)
    recording.sample(9, in_a, branches=[inner], tid=PID + 1)
    recording.save()
    assert stacks() == [[a, b, c], [a, b], [a, b, b, c], [a, b], [a, b]]
    assert stacks("--stitch-lbr") == [[a, b, c], [a, b, c], [a, b, b, c], [a, b], [a, b]]
    assert "1 stacks have outer callers" in tacho("report", "--stitch-lbr").stderr


def with_switches() -> None:
    recording = with_objects(["a"])
    recording.events = []
    work = recording.add_event("work")
    on, off = (
        recording.add_tracepoint(name, '"is %d", REC->n', n="i") for name in ("a:on", "a:off")
    )
    for time, event in enumerate([work, on, work, work, off, work, on, work], 1):
        recording.sample(time, 0x1000, event=event, values=() if event == work else (time,))
    recording.save()


@pytest.mark.parametrize(
    "words, times",
    [
        ("--switch-on a:on", [3, 4, 5, 6, 7, 8]),
        ("--switch-off a:off", [1, 2, 3, 4]),
        ("--switch-on a:on --switch-off a:off", [3, 4, 8]),
        ("--switch-on a:on --switch-off a:off --show-on-off-events", [2, 3, 4, 5, 7, 8]),
        ("--switch-on a:on --switch-off a:off --time 0.000000003,", [3, 4, 8]),
    ],
)
def test_switching(words: str, times: list[int]) -> None:
    with_switches()
    text = tacho("script", "-F", "time", "--ns", *words.split()).stdout
    assert [int(time) for time in re.findall(r"\.(\d+):", text)] == times
    assert sample_count(*words.split()) == len(times)


def test_raw_fields_and_files_by_event() -> None:
    with_switches()
    assert "not among those sampled" in refusal("report", "--switch-on", "a:other")
    assert set(shares("--raw-trace", key="trace", event=1)) == {"n=2", "n=7"}
    assert "a:on: trace_fields: n\n" in tacho("evlist", "--trace-fields").stdout
    assert "perf.data.work.dump (5 samples)" in tacho("script", "--per-event-dump", "-G").stdout
    assert re.findall(r"is \d", Path("perf.data.a:on.dump").read_text()) == ["is 2", "is 7"]
    assert rows("-s", "time", "--ns", "--time-quantum", "4ns", "--no-children")[1].endswith(
        "0.000000004"
    )


def test_a_group_in_the_order_of_another_member() -> None:
    recording = with_objects(["a", "b"])
    recording.events = []
    leader = recording.add_group({"cycles": (0, 0), "instructions": (0, 1)})
    recording.sample(1, 0x1000, event=leader, counts=(90, 10))
    recording.sample(2, 0x2000, event=leader, counts=(100, 100))
    recording.save()
    for index, order in enumerate((["a", "b"], ["b", "a"])):
        found = report("-s", "dso", "--group-sort-idx", index)["events"][0]["rows"]
        assert [row["dso"] for row in found] == order
    assert "only 2" in refusal("report", "--group-sort-idx", 2)


def test_the_dump_has_every_record_at_its_offset() -> None:
    content = three_to_one().save().read_bytes()
    text = tacho("report", "-D").stdout
    assert text == tacho("script", "-D").stdout and text.count("PERF_RECORD_SAMPLE(") == 20
    found = re.findall(r"^(0x\w+)@perf.data .*\n.\n.*\n.  0000: ((?: \w\w)+)", text, re.M)
    assert f"TOTAL events: {len(found):10}" in text
    for offset, start in found:
        assert content[int(offset, 16) :].startswith(bytes.fromhex(start))


def test_tasks_mappings_instructions_and_compressed_counts() -> None:
    tacho("record", "-Nz", "-e", "cpu-clock:u", "sh", "-c", f"{known()} split 40; true")
    program = known().name[:15]
    tree = re.search(
        rf"(\d+) +\1 +-1 \| sh\n +(\d+) +\2 +\1 \|  {program}\n", tacho("report", "--tasks").stdout
    )
    assert tree and re.search(rf"r-xp \w+ \w+ {known()}\n", tacho("report", "--mmaps").stdout)
    assert re.search(r"COMPRESSED events: +[1-9]", tacho("report", "--stats").stdout)
    listing = " ".join(run("objdump", "-dw", known()).stdout.split())
    text = tacho("script", "-F", "insn,insnlen,disasm", "-S", "heavy").stdout
    found = re.findall(r"ilen: (\d+) insn: (.*)\t\t\w", text)
    assert len(found) == len(text.splitlines()) > 0
    for length, code in set(found):
        word = "".join(reversed(code.split()))
        assert len(code.split()) == int(length) and (f": {code} " in listing or word in listing)
    assert (
        str(known())
        in tacho("buildid-cache", "-M", "perf.data", env={"XDG_CACHE_HOME": str(Path.cwd())}).stdout
    )


@needs_root
def test_counts_in_a_script() -> None:
    counting = ("stat", "record", "-e", "syscalls:sys_enter_write")
    tacho(*counting, known(), "writes", 1000)
    header, line = (line.split() for line in tacho("script").stdout.splitlines())
    assert header == "CPU THREAD VAL ENA RUN TIME EVENT".split()
    assert line[2] == "1000" and line[6] == "syscalls:sys_enter_write"
    piped = run(
        "sh", "-c", '"$0" "$@" | "$0" script', TACHO, *counting, "-o", "-", known(), "writes", 9
    )
    assert piped.stdout.splitlines()[1].split()[2] == "9"
