#!/usr/bin/env python3
"""`report` on race's million samples, and on ten copies of them one after another."""

import struct
from collections.abc import Iterator
from pathlib import Path

from measure import TACHO, measure, race_recording, scratch_folder

COPIES = 10
SAMPLE, FIRST_TOOL_RECORD = 9, 64
IP_TID_TIME, FIELDS_AFTER_TIME = 0x7, 0x102C0


def time_offsets(data: bytearray) -> Iterator[int]:
    place = 0
    while place < len(data):
        kind, _, size = struct.unpack_from("IHH", data, place)
        if kind < FIRST_TOOL_RECORD:
            yield place + (24 if kind == SAMPLE else size - 8)
        place += size


def repeat(source: Path, target: Path) -> None:
    whole = source.read_bytes()
    attrs, _, start, size = struct.unpack_from("4Q", whole, 24)
    fields = struct.unpack_from("Q", whole, attrs + 24)[0]
    assert fields & IP_TID_TIME == IP_TID_TIME and not fields & FIELDS_AFTER_TIME
    head, data, tail = (
        bytearray(part)
        for part in (whole[:start], whole[start : start + size], whole[start + size :])
    )
    struct.pack_into("Q", head, 48, size * COPIES)
    for feature in range(bin(int.from_bytes(head[72:104], "little")).count("1")):
        offset = struct.unpack_from("Q", tail, 16 * feature)[0]
        struct.pack_into("Q", tail, 16 * feature, offset + size * (COPIES - 1))
    words = memoryview(data).cast("Q")
    times = [offset // 8 for offset in time_offsets(data) if words[offset // 8]]
    span = max(words[index] for index in times) - min(words[index] for index in times) + 10**9
    with target.open("wb") as file:
        file.write(head)
        for _ in range(COPIES):
            file.write(data)
            for index in times:
                words[index] += span
        file.write(tail)


with scratch_folder():
    one, ten = race_recording("build.data"), Path("ten.data")
    repeat(one, ten)
    for case, flags in (("flat", "--no-children -g none"), ("callers", "")):
        small, large = measure(
            *(f"{TACHO} report --stdio {flags} -i {path}".split() for path in (one, ten)),
            runs=4,
        )
        print(f"{case}: {small}; ten copies {large}: {large.seconds / small.seconds:.1f}x the time")
