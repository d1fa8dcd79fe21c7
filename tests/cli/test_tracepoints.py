"""Tracepoints' fields as sort keys, and their print formats."""

import random
import struct
from pathlib import Path

import pytest
from harness import needs_root, refusal, run, tacho
from recordings import PID, Recording, report
from scheduler_events import two_taking_turns


def debts() -> Recording:
    recording = Recording(events=[])
    owes = recording.add_tracepoint("shop:debt", '"%d", REC->amount', who="4s", amount="i")
    pays = recording.add_tracepoint("shop:paid", '"%u", REC->amount', amount="I")
    for time, values in enumerate([(b"ada", -5), (b"ada", 30), (b"fill", -5), (b"ada", 4)], 1):
        recording.sample(time, 0x1000, event=owes, values=values)
    recording.sample(9, 0x1000, event=pays, values=(2**32 - 1,))
    return recording


def printed(text: str, *values: object, **layouts: str) -> str:
    recording = Recording(events=[])
    recording.sample(
        1, 0x1000, event=recording.add_tracepoint("a:b", text, **layouts), values=values
    )
    recording.save()
    return tacho("script", "-F", "trace").stdout.strip()


def test_a_field_is_a_typed_key() -> None:
    debts().save()
    owed, paid = (event["rows"] for event in report("-s", "amount")["events"])
    assert [(row["amount"], row["samples"]) for row in owed] == [(-5, 2), (4, 1), (30, 1)]
    assert paid[0]["amount"] == 2**32 - 1
    owed, paid = (event["rows"] for event in report("-s", "who,paid.amount")["events"])
    assert [(row["who"], row["paid.amount"]) for row in owed] == [("ada", None), ("fill", None)]
    assert (paid[0]["who"], paid[0]["paid.amount"]) == (None, 2**32 - 1)
    lines = tacho("report", "-q", "-g", "none", "-F", "amount,sample").stdout.split("\n\n")[0]
    assert lines.split() == ["-5", "2", "4", "1", "30", "1"]
    assert "did you mean amount" in refusal("report", "-s", "amuont").replace("'", "")


@needs_root
def test_writes_group_by_their_size() -> None:
    writes = "dd if=/dev/zero of=/dev/null status=none"
    script = f"{writes} bs=3 count=7; {writes} bs=500 count=2"
    tacho("record", "-e", "syscalls:sys_enter_write", "sh", "-c", script)
    rows = report("-s", "count")["events"][0]["rows"]
    assert [(row["count"], row["samples"]) for row in rows] == [(3, 7), (500, 2)]


@pytest.mark.parametrize(
    "text, wanted",
    [
        (
            '"%d %u %x %hd %hhu", REC->a, REC->a, REC->a, REC->a, REC->a',
            "-2 4294967294 fffffffe -2 254",
        ),
        ('"%05llu|%-4llx|%#llo|100%%", REC->b, REC->b, REC->b', "00013|d   |015|100%"),
        ('"%s", __print_flags(REC->b, "|", {1, "A"}, {2, "B"}, {4, "C"})', "A|C|0x8"),
        ('"%s", __print_symbolic(REC->b, {12, "no"}, {13, "yes"})', "yes"),
        ('"%s %llu", REC->b > 9 ? "big" : "small", (REC->b << 2) + 1', "big 53"),
        ('"%llu", REC->b / 0', "0"),
        ('"%ps %p", (void *)REC->b, (void *)REC->b', "0xd 0xd"),
        ('"%*d", 4, REC->a', "-2"),
        ('"%d %d", (REC)->b / (1 << 2), REC->b % 0x5', "3 3"),
        ('"%d %d", REC->b & (1 | 2), REC->b & ((1 | 2))', "1 1"),
        ('"%d %d", REC->b * (REC->b + 2), REC->b - (REC->b - 2)', "195 2"),
        ('"%d %d", 2 * REC->b * 3, REC->b + 3 - 2', "78 14"),
        ('"%d %d %d", REC->b - 3 - 2, REC->b * 3 / 2, REC->b ^ 1', "8 19 12"),
        ('"%s", __print_flags(REC->b & (1 | 2), "|", {1, "A"}, {2, "B"}, {4, "C"})', "A"),
    ],
)
def test_a_format_prints_as_printf_would(text: str, wanted: str) -> None:
    assert printed(text, -2, 13, a="i", b="Q") == wanted


@pytest.mark.parametrize(
    "text",
    [
        '"%*d", 4, REC->a / REC->zero',
        '"%*d", 4, REC->a % 0',
        '"%*d", 4, REC->list[REC->huge]',
        '"%s", __print_hex(REC->list, REC->huge)',
        '"%999999999d", REC->a',
        '"%d", (((REC->a',
        '"%d, REC->a',
        '"%d", REC->a ? "b" : "c->',
        '"%s", REC->a ? "b" : "\x05}"',
        '"%d", 1000 / UNKNOWN',
        '"%d", 1000 % (1 - 1)',
        '"%d", REC->a ? 1 : 2;',
        '"%d", REC->a ? 1 : 2}',
        '"%s", __print_hex(REC->a + 1, 2)',
        '"%s", __print_hex(REC->list, REC->a % REC->zero)',
        '"%s", __get_cpumask(gone)',
        '"%d", ' + "(" * 300 + "REC->a" + ")" * 300,
    ],
)
def test_a_dangerous_or_damaged_format_shows_the_fields(text: str) -> None:
    assert "a=5" in printed(text, 5, 0, 2**31 - 1, b"", a="i", zero="i", huge="i", list="4s")


@needs_root
def test_only_the_kernels_addresses_become_functions() -> None:
    tacho("record", "-e", "exceptions:page_fault_user,kmem:kmalloc", "true")
    for text in (tacho("script").stdout, tacho("report", "--stdio", "-s", "trace").stdout):
        assert text.count("address=0x") == text.count("address=") > 0
        assert text.count("call_site=0x") < text.count("call_site=") / 2


def test_formats_may_count_in_their_records_own_size() -> None:
    recording = debts()
    formats = recording.tracing_data()
    recording.records.insert(0, b"")
    recording.add(
        66, (struct.pack("<I", len(formats)) + formats).ljust(len(formats) // 8 * 8 + 16, b"\0")
    )
    recording.records[0] = recording.records.pop()
    recording.name("worker", PID)
    Path("perf.data").write_bytes(recording.file())
    assert len(tacho("script", "-G", "-F", "trace").stdout.split()) == 5


@pytest.mark.parametrize("printer", ['flags(REC->gone, "|", ', "symbolic(REC->gone, "])
def test_a_format_that_decodes_a_missing_field_shows_the_others(printer: str) -> None:
    recording = Recording(events=[])
    event = recording.add_tracepoint("a:b", f'"%s", __print_{printer}{{ 1, "A" }})', size="i")
    recording.sample(1, 0x1000, event=event, values=(7,))
    recording.save()
    assert "size=7" in tacho("script").stdout


@pytest.mark.parametrize("size", ["[\x01]", "[\x7f]", '["4]', "['4]", "[4"])
def test_a_format_with_a_damaged_array_is_called_damaged(size: str) -> None:
    recording = debts()
    recording.details[0].format = recording.details[0].format.replace("[4]", size)
    recording.save()
    lines = [line.strip() for line in tacho("script", "-G", "-F", "trace").stdout.splitlines()]
    assert lines == ["[this tracepoint's format is missing or damaged]"] * 4 + ["4294967295"]


@pytest.mark.parametrize("command", ["sched latency", "sched timehist", "why", "trace", "script"])
def test_a_damaged_format_is_named_once(command: str) -> None:
    recording = two_taking_turns()
    details = recording.details[recording.wakes]
    details.format = details.format.replace("[16]", "[16")
    recording.save()
    notes = tacho(*command.split(), "-i", "perf.data").stderr
    assert notes.count("the format of sched:sched_waking is damaged") == 1


def random_expression(chance: random.Random, depth: int) -> str:
    """Of 64-bit fields, with no division by zero and no long shift."""
    if not depth:
        return chance.choice(["REC->a", "REC->b", "(REC)->a", "3UL", "0x50UL"])
    first, second, third = (random_expression(chance, chance.randrange(depth)) for _ in range(3))
    sign = chance.choice("+ - * & | ^ + - * & | < == && ||".split())
    return chance.choice(
        [f"{first} {sign} {second}"] * 3
        + [f"({first} {sign} {second})"] * 3
        + [f"({first})", f"({first} ? {second} : {third})", f"{first} ? {second} : {third}"]
        + [f"{first} / 3UL", f"(REC->b {chance.choice(['<<', '>>', '%'])} 2UL)"]
        + [f"{chance.choice('!~-')}({first})", f"{chance.choice('!~-')}REC->a"]
    )


def test_an_expression_has_the_value_that_c_gives_it() -> None:
    chance = random.Random(1)
    texts = [random_expression(chance, 4) for _ in range(400)]
    recording = Recording(events=[])
    for time, text in enumerate(texts, 1):
        event = recording.add_tracepoint(f"a:e{time}", f'"%x", {text}', a="Q", b="Q")
        recording.sample(time, 0x1000, event=event, values=(45, 1013))
    recording.save()
    calls = "".join(f'printf("%x\\n", (unsigned)({text}));' for text in texts)
    fields = "struct { unsigned long a, b; } fields = {45, 1013}, *REC = &fields;"
    Path("truth.c").write_text(f"#include <stdio.h>\n{fields} int main(void) {{ {calls} }}")
    run("cc", "-w", "-o", "truth", "truth.c")
    lines = tacho("script", "-G", "-F", "trace").stdout.splitlines()
    found = zip(texts, map(str.strip, lines), run("./truth").stdout.split())
    assert len(lines) == len(texts)
    assert [(text, line, right) for text, line, right in found if line != right] == []
