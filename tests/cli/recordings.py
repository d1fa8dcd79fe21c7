"""Building perf.data files by hand, and reading what tacho says about recordings."""

import json
import struct
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness import Word, tacho, workload

IP, TID, TIME, ADDR, CALLCHAIN, CPU, PERIOD = 1, 2, 4, 8, 32, 128, 256
REGS_USER, WEIGHT, DATA_SRC, IDENTIFIER = 1 << 12, 1 << 14, 1 << 15, 1 << 16
USUAL_FIELDS = IDENTIFIER | IP | TID | TIME | CPU | PERIOD | CALLCHAIN
USER_MARK = 2**64 - 512
SAMPLE, ROUND = 9, 68
ABI_64, LINK_REGISTER = 2, 1 << 30
PID = 100

Json = dict[str, Any]


def known(*flags: str) -> Path:
    return workload("known.c", *flags)


def report(*words: Word, **options: Any) -> Json:
    parsed: Json = json.loads(tacho("report", "--json", *words, **options).stdout)
    return parsed


def shares(*words: Word, key: str = "symbol", event: int = 0, **options: Any) -> dict[str, float]:
    rows = report("--no-children", "--sort", key, *words, **options)["events"][event]["rows"]
    return {row[key]: row["overhead"] for row in rows}


def sample_count(*words: Word) -> int:
    return sum(event["samples"] for event in report("--sort", "comm", *words)["events"])


def stacks(*words: Word) -> list[list[str]]:
    """Each sample's function names, leaf first."""
    text = tacho("script", "-F", "comm,ip,sym", *words).stdout
    samples = [block.splitlines()[1:] for block in text.split("\n\n") if block.strip()]
    return [[line.split(maxsplit=1)[1] for line in lines] for lines in samples]


def json_lines(text: str) -> list[Json]:
    return [json.loads(line) for line in text.splitlines() if line]


def padded(text: str) -> bytes:
    raw = text.encode(errors="surrogateescape")
    return raw + bytes(8 - len(raw) % 8)


@dataclass
class Recording:
    """One process, whose event N has the id N + 1."""

    order: str = "<"
    fields: int = USUAL_FIELDS
    events: list[tuple[int, int]] = field(default_factory=lambda: [(1, 0)])
    records: list[bytes] = field(default_factory=list)
    features: dict[int, bytes] = field(default_factory=dict)

    def pack(self, layout: str, *values: int) -> bytes:
        return struct.pack(self.order + layout, *values)

    def add(self, kind: int, body: bytes, misc: int = 2) -> None:
        self.records.append(self.pack("IHH", kind, misc, 8 + len(body)) + body)

    def add_timed(self, kind: int, body: bytes, time: int = 0, misc: int = 2) -> None:
        self.add(kind, body + self.pack("IIQIIQ", PID, PID, time, 0, 0, 1), misc)

    def name(self, comm: str, tid: int = PID, time: int = 0) -> None:
        self.add_timed(3, self.pack("II", PID, tid) + padded(comm), time)

    def map(self, start: int, size: int, path: Word, offset: int = 0, time: int = 0) -> None:
        self.add_timed(
            1, self.pack("IIQQQ", PID, PID, start, size, offset) + padded(str(path)), time
        )

    def sample(
        self,
        time: int,
        *stack: int,
        tid: int = PID,
        period: int = 1000,
        event: int = 0,
        access: tuple[int, int, int] = (0, 0, 0),
        link: int = 0,
    ) -> None:
        """`access` is the data's address, latency and source. `link` is arm64's register."""
        body = self.pack("QQIIQ", event + 1, stack[0], PID, tid, time)
        body += self.pack("Q", access[0]) if self.fields & ADDR else b""
        body += self.pack(
            f"IIQ{len(stack) + 2}Q", tid % 2, 0, period, len(stack) + 1, USER_MARK, *stack
        )
        body += self.pack("QQ", ABI_64, link) if self.fields & REGS_USER else b""
        self.add(SAMPLE, body + (self.pack("QQ", *access[1:]) if self.fields & DATA_SRC else b""))

    def attr(self, kind: int, config: int) -> bytes:
        sample_id_all = 1 << 18 if self.order == "<" else 1 << 63 - 18
        head = self.pack("IIQQQQQ", kind, 112, config, 1000, self.fields, 0, sample_id_all)
        registers = LINK_REGISTER if self.fields & REGS_USER else 0
        return head + bytes(32) + self.pack("Q", registers) + bytes(24)

    def describe(self, feature: int, text: str) -> None:
        self.features[feature] = self.pack("I", len(padded(text))) + padded(text)

    def magic(self) -> bytes:
        return b"PERFILE2"[:: 1 if self.order == "<" else -1]

    def data_offset(self) -> int:
        return 104 + 136 * len(self.events)

    def file(self) -> bytes:
        count, data = len(self.events), b"".join(self.records)
        sections = [104 + 8 * count, 128 * count, self.data_offset(), len(data), 0, 0]
        bits = sum(1 << feature for feature in self.features)
        head = self.magic() + self.pack("12Q", 104, 128, *sections, bits, 0, 0, 0)
        head += self.pack(f"{count}Q", *range(1, count + 1))
        for index, event in enumerate(self.events):
            head += self.attr(*event) + self.pack("QQ", 104 + 8 * index, 8)
        bodies = [body for _, body in sorted(self.features.items())]
        place, table = len(head) + len(data) + 16 * len(bodies), b""
        for body in bodies:
            table += self.pack("QQ", place, len(body))
            place += len(body)
        return head + data + table + b"".join(bodies)

    def pipe(self) -> bytes:
        start = Recording(self.order)
        for index, event in enumerate(self.events):
            start.add(64, self.attr(*event) + self.pack("Q", index + 1))
        return self.magic() + self.pack("Q", 16) + b"".join(start.records + self.records)

    def save(self, path: str = "perf.data") -> Path:
        Path(path).write_bytes(self.file())
        return Path(path)


def with_objects(names: list[str], order: str = "<", fields: int = USUAL_FIELDS) -> Recording:
    """Maps a missing object of each name, the Nth at 0x1000 * (N + 1)."""
    recording = Recording(order, fields, [(4, 0x1CD) if fields & DATA_SRC else (1, 0)])
    recording.name("demo")
    for index, name in enumerate(names, 1):
        recording.map(0x1000 * index, 0x1000, f"/missing/{name}")
    return recording


def three_to_one(order: str = "<", samples: int = 20) -> Recording:
    """Three of four samples are in `hot`, the rest in `cold`, and all are called from `app`."""
    recording = with_objects(["app", "hot", "cold"], order)
    recording.name("demo", PID + 1)
    recording.describe(3, "host")
    for index in range(samples):
        recording.sample(
            10**9 + index * 10**6, 0x2010 if index % 4 else 0x3010, 0x1010, tid=PID + index % 2
        )
        if index % 8 == 7:
            recording.add(ROUND, b"")
    return recording


def spe_record(
    pc: int, address: int, latency: int, source: int, store: bool = False, time: int = 1
) -> bytes:
    """One operation, in the packets of the Arm Architecture Reference Manual."""
    retired_l1_access = 0b110
    packets = struct.pack("<BQ", 0xB0, pc | 1 << 63) + struct.pack("<BI", 0x64, PID)
    packets += bytes([0x49, store]) + struct.pack("<BH", 0x52, retired_l1_access)
    packets += struct.pack("<BH", 0x98, latency) + struct.pack("<BQ", 0xB2, address)
    return packets + (b"" if store else bytes([0x43, source])) + struct.pack("<BQ", 0x71, time)


def with_spe_trace(trace: bytes) -> Recording:
    spe_type, trace_kind = 8, 4
    recording = with_objects(["app"])
    recording.events = [(spe_type, 0)]
    recording.describe(6, "aarch64")
    recording.describe(9, "0x00000000410fd490")
    recording.add(70, recording.pack("IIQQ", trace_kind, 0, spe_type, 0))
    recording.records.insert(0, recording.records.pop())
    trace += bytes(-len(trace) % 8)
    recording.add(71, recording.pack("QQQIIII", len(trace), 0, 0, 0, PID, 0, 0))
    recording.records[-1] += trace
    return recording
