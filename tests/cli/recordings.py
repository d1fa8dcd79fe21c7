"""Building perf.data files by hand, and reading what tacho says about recordings."""

import functools
import json
import re
import struct
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Optional

from harness import Word, run, tacho, workload

IP, TID, TIME, ADDR, READ, CALLCHAIN, CPU, PERIOD, RAW = 1, 2, 4, 8, 16, 32, 128, 256, 1024
REGS_USER, WEIGHT, DATA_SRC, IDENTIFIER = 1 << 12, 1 << 14, 1 << 15, 1 << 16
BRANCH_STACK = 1 << 11
USUAL_FIELDS = IDENTIFIER | IP | TID | TIME | CPU | PERIOD | CALLCHAIN
MEMORY_FIELDS = USUAL_FIELDS | ADDR | WEIGHT | DATA_SRC
USER_MARK = 2**64 - 512
LOST, FORK, SAMPLE, SWITCH, ROUND = 2, 7, 9, 14, 68
TRACING_DATA, ARCH, CPUID, EVENT_DESC, GROUP_DESC = 1, 6, 9, 12, 17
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


@functools.cache
def landmarks() -> dict[str, int]:
    """The address of each function and variable of landmarks.c."""
    symbols = run("nm", workload("landmarks.c", "-no-pie")).stdout
    return {name: int(at, 16) for at, name in re.findall(r"^(\w+) [TD] (\w+)$", symbols, re.M)}


@functools.cache
def segments(binary: Path) -> list[list[int]]:
    """The offset, address and size of each that is loaded."""
    found = re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+)", run("readelf", "-lW", binary).stdout)
    return [[int(number, 16) for number in segment] for segment in found]


def data_source(operation: str, level: str, snoop: str = "", remote: bool = False) -> int:
    """A hit, as the kernel's `union perf_mem_data_src` has it."""
    levels = {"L1": 1, "L2": 2, "L3": 3, "L4": 4, "CXL": 9, "LFB": 12, "RAM": 13, "PMEM": 14}
    word = {"load": 2, "store": 4}[operation] | 2 << 5 | levels[level] << 33 | remote << 37
    return word | {"": 0, "hit": 4 << 19, "hitm": 16 << 19, "peer": 2 << 38}[snoop]


@dataclass
class EventDetails:
    name: str = ""
    frequency: int = 0  # 0: a period of 1,000
    more_fields: int = 0
    group_size: int = 0  # of the group that it leads
    format: str = ""  # a tracepoint's, as in tracefs
    layout: str = ""  # a tracepoint's own fields, for struct.pack
    branch_kinds: int = 0


@dataclass
class Recording:
    """One process, whose event N has the id N + 1. Start with `events=[]` to add named ones."""

    order: str = "<"
    fields: int = USUAL_FIELDS
    events: list[tuple[int, int]] = field(default_factory=lambda: [(1, 0)])
    records: list[bytes] = field(default_factory=list)
    features: dict[int, bytes] = field(default_factory=dict)
    details: dict[int, EventDetails] = field(default_factory=dict)

    def pack(self, layout: str, *values: object) -> bytes:
        return struct.pack(self.order + layout, *values)

    def add(self, kind: int, body: bytes, misc: int = 2) -> None:
        self.records.append(self.pack("IHH", kind, misc, 8 + len(body)) + body)

    def add_timed(
        self, kind: int, body: bytes, time: int = 0, misc: int = 2, tid: int = PID, cpu: int = 0
    ) -> None:
        self.add(kind, body + self.pack("IIQIIQ", PID, tid, time, cpu, 0, 1), misc)

    def add_event(self, name: str, kind: int = 1, config: int = 0, frequency: int = 0) -> int:
        """Returns what `sample` takes as `event`."""
        self.details[len(self.events)] = EventDetails(name, frequency)
        self.events.append((kind, config))
        return len(self.events) - 1

    def add_group(self, events: dict[str, tuple[int, int]]) -> int:
        """Returns the leader, whose samples take `counts`: each event's running total."""
        leader, *members = (self.add_event(name, *event) for name, event in events.items())
        self.details[leader].group_size = len(events)
        for event in (leader, *members):
            self.details[event].more_fields = READ
        return leader

    def add_tracepoint(self, name: str, printed: str, /, **layouts: str) -> int:
        """Each field is laid out as "i", "Q" or "16s"; samples take their `values` in order."""
        types = {"B": "u8", "H": "u16", "i": "int", "I": "u32", "q": "s64", "Q": "u64", "s": "char"}
        number = 1000 + len(self.events)
        common = dict(common_type="H", common_flags="B", common_preempt_count="B", common_pid="i")
        text, offset = f"name: {name.split(':')[1]}\nID: {number}\nformat:\n", 0
        for part in (common, layouts):
            for label, code in part.items():
                size = struct.calcsize(code)
                label += f"[{size}]" if code.endswith("s") else ""
                text += f"\tfield:{types[code[-1]]} {label};\toffset:{offset};\tsize:{size};"
                text += f"\tsigned:{int(code in 'iq')};\n"
                offset += size
            text += "\n"
        event = self.add_event(name, 2, number)
        self.details[event].more_fields = RAW
        self.details[event].format = f"{text}print fmt: {printed}\n"
        self.details[event].layout = "".join(layouts.values())
        return event

    def switch(
        self, time: int, out: bool, preempted: bool = False, tid: int = PID, cpu: int = 0
    ) -> None:
        self.add_timed(SWITCH, b"", time, out << 13 | preempted << 14, tid, cpu)

    def lose(self, time: int, records: int, cpu: int = 0, tid: int = PID) -> None:
        """A ring overflowed."""
        self.add_timed(LOST, self.pack("QQ", 1, records), time, tid=tid, cpu=cpu)

    def name(self, comm: str, tid: int = PID, time: int = 0) -> None:
        self.add_timed(3, self.pack("II", PID, tid) + padded(comm), time)

    def start_thread(self, time: int, tid: int) -> None:
        self.add_timed(FORK, self.pack("IIIIQ", PID, PID, tid, PID, time), time)

    def map(self, start: int, size: int, path: Word, offset: int = 0, time: int = 0) -> None:
        self.add_timed(
            1, self.pack("IIQQQ", PID, PID, start, size, offset) + padded(str(path)), time
        )

    def map_landmarks(self) -> dict[str, int]:
        binary = workload("landmarks.c", "-no-pie")
        for offset, start, size in segments(binary):
            self.map(start & ~4095, size + start % 4096, binary, offset & ~4095)
        return landmarks()

    def sample(
        self,
        time: int,
        *stack: int,
        tid: int = PID,
        period: int = 1000,
        event: int = 0,
        access: tuple[int, int, int] = (0, 0, 0),
        link: int = 0,
        cpu: Optional[int] = None,
        counts: Sequence[int] = (),
        values: Sequence[object] = (),
        branches: Sequence[tuple[int, int, int]] = (),
    ) -> None:
        """`access` is the data's address, latency and source. `link` is arm64's register.

        A branch is its source, its target and its cycles, and the newest comes first.
        """
        details = self.details.get(event, EventDetails())
        fields = self.fields | details.more_fields
        body = self.pack("QQIIQ", event + 1, stack[0], PID, tid, time)
        body += self.pack("Q", access[0]) if fields & ADDR else b""
        body += self.pack("IIQ", tid % 2 if cpu is None else cpu, 0, period)
        if fields & READ:
            body += self.pack("Q", len(counts))
            body += b"".join(self.pack("QQ", x, id) for id, x in enumerate(counts, event + 1))
        if fields & CALLCHAIN:
            body += self.pack(f"{len(stack) + 2}Q", len(stack) + 1, USER_MARK, *stack)
        if fields & RAW:
            raw = self.pack("HBBi" + details.layout, self.events[event][1], 0, 0, tid, *values)
            raw += bytes((4 - len(raw)) % 8)
            body += self.pack("I", len(raw)) + raw
        if fields & BRANCH_STACK:
            body += self.pack("Q", len(branches))
            body += b"".join(self.pack("QQQ", at, to, cycles << 4) for at, to, cycles in branches)
        body += self.pack("QQ", ABI_64, link) if fields & REGS_USER else b""
        self.add(SAMPLE, body + (self.pack("QQ", *access[1:]) if fields & DATA_SRC else b""))

    def attr(self, kind: int, config: int, details: Optional[EventDetails] = None) -> bytes:
        details = details or EventDetails()
        frequency_bit, sample_id_all_bit, group_with_ids = 10, 18, 12
        bits = [sample_id_all_bit] + [frequency_bit] * bool(details.frequency)
        flags = sum(1 << (bit if self.order == "<" else 63 - bit) for bit in bits)
        fields = self.fields | details.more_fields
        is_only_read = fields & READ and not details.group_size
        rate = 0 if is_only_read else details.frequency or 1000
        read_format = group_with_ids if fields & READ else 0
        head = self.pack("IIQQQQQ", kind, 112, config, rate, fields, read_format, flags)
        registers = LINK_REGISTER if fields & REGS_USER else 0
        return head + bytes(24) + self.pack("QQ", details.branch_kinds, registers) + bytes(24)

    def attrs(self) -> list[bytes]:
        return [self.attr(*event, self.details.get(n)) for n, event in enumerate(self.events)]

    def string(self, text: str) -> bytes:
        return self.pack("I", len(padded(text))) + padded(text)

    def describe(self, feature: int, text: str) -> None:
        self.features[feature] = self.string(text)

    def tracing_data(self) -> bytes:
        def sized(text: str) -> bytes:
            return self.pack("Q", len(text)) + text.encode()

        formats = [x for x in self.details.values() if x.format]
        page = "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
        page += "\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
        page += "\tfield: char data;\toffset:16;\tsize:4080;\tsigned:1;\n"
        data = b"\x17\x08Dtracing0.6\0" + self.pack("BBI", self.order == ">", 8, 4096)
        data += b"header_page\0" + sized(page) + b"header_event\0" + sized("")
        data += self.pack("II", 0, len(formats))
        for x in formats:
            data += x.name.split(":")[0].encode() + b"\0" + self.pack("I", 1) + sized(x.format)
        data += bytes(16)  # no symbols, printk formats or command names
        return data + bytes(-len(data) % 8)

    def event_features(self) -> dict[int, bytes]:
        """What the header says about the events that have details."""
        features, attrs = {}, self.attrs()
        if self.details:
            features[EVENT_DESC] = self.pack("II", len(self.details), 112) + b"".join(
                attrs[n] + self.pack("I", 1) + self.string(x.name) + self.pack("Q", n + 1)
                for n, x in self.details.items()
            )
        if groups := [(n, x.group_size) for n, x in self.details.items() if x.group_size]:
            features[GROUP_DESC] = self.pack("I", len(groups)) + b"".join(
                self.string("{anon_group}") + self.pack("II", *group) for group in groups
            )
        if any(x.format for x in self.details.values()):
            features[TRACING_DATA] = self.tracing_data()
        return features

    def magic(self) -> bytes:
        return b"PERFILE2"[:: 1 if self.order == "<" else -1]

    def data_offset(self) -> int:
        return 104 + 136 * len(self.events)

    def file(self) -> bytes:
        count, data = len(self.events), b"".join(self.records)
        sections = [104 + 8 * count, 128 * count, self.data_offset(), len(data), 0, 0]
        features = self.event_features() | self.features
        bits = sum(1 << feature for feature in features)
        head = self.magic() + self.pack("12Q", 104, 128, *sections, bits, 0, 0, 0)
        head += self.pack(f"{count}Q", *range(1, count + 1))
        for index, attr in enumerate(self.attrs()):
            head += attr + self.pack("QQ", 104 + 8 * index, 8)
        bodies = [body for _, body in sorted(features.items())]
        place, table = len(head) + len(data) + 16 * len(bodies), b""
        for body in bodies:
            table += self.pack("QQ", place, len(body))
            place += len(body)
        return head + data + table + b"".join(bodies)

    def pipe(self) -> bytes:
        start = Recording(self.order)
        for index, attr in enumerate(self.attrs()):
            start.add(64, attr + self.pack("Q", index + 1))
        for feature, body in self.event_features().items():
            if feature == TRACING_DATA:
                start.add(66, self.pack("II", len(body), 0))
                start.records[-1] += body
            else:
                start.add(80, self.pack("Q", feature) + body + bytes(-len(body) % 8))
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


def on_two_core_types(big: str = "cpu_core", little: str = "cpu_atom") -> Recording:
    """Two functions do the same work, each on one type, and a third runs on both.

                      instructions   cycles      ms
    on_big     big           3,000    1,000       5
    on_both    big           3,000    3,000       5
    on_both    little        1,000    4,000      10
    on_little  little        3,000    6,000      30
    """
    recording = Recording(events=[])
    is_intel = big == "cpu_core"
    recording.describe(ARCH, "x86_64" if is_intel else "aarch64")
    recording.describe(CPUID, "GenuineIntel,6,151,2" if is_intel else "0x00000000410fd0b0")
    recording.name("demo")
    at = recording.map_landmarks()
    work = {
        (big, 4): [("on_big", 3000, 1000, 5), ("on_both", 3000, 3000, 5)],
        (little, 10): [("on_both", 1000, 4000, 10), ("on_little", 3000, 6000, 30)],
    }
    time = 10**9
    for cpu, ((pmu, kind), functions) in enumerate(work.items()):
        cycles, instructions = (
            recording.add_event(f"{pmu}/{name}/", 0, kind << 32 | config, frequency=1000)
            for config, name in enumerate(("cycles", "instructions"))
        )
        for function, instruction_count, cycle_count, milliseconds in functions:
            stack = at[function], at["main"] + 1
            for _ in range(milliseconds):
                time += 10**6
                for event, count in ((instructions, instruction_count), (cycles, cycle_count)):
                    period = count // milliseconds
                    recording.sample(time, *stack, period=period, event=event, cpu=cpu)
    return recording


def with_sharing() -> Recording:
    """Two threads, whose loads hit these levels.

    stats   each has a field: 6 loads find the line modified in L3, at 100 cycles; 6 stores
    turn    both use it: 2 loads find it modified in a remote L3, at 300 cycles; 2 stores
    table   read only: 10 loads from L1 at 4 cycles, 4 from L2 at 15, and 2 from RAM at 350
    """
    recording = Recording(fields=MEMORY_FIELDS, events=[(4, 0x1CD)])
    recording.name("demo")
    recording.name("demo", PID + 1)
    at = recording.map_landmarks()
    accesses = [  # how many, by what, to where, the step between the threads, latency, source
        (6, "on_big", "stats", 8, 100, data_source("load", "L3", "hitm")),
        (6, "on_big", "stats", 8, 0, data_source("store", "L1")),
        (2, "on_both", "turn", 0, 300, data_source("load", "L3", "hitm", remote=True)),
        (2, "on_both", "turn", 0, 0, data_source("store", "L1")),
        (10, "on_little", "table", 0, 4, data_source("load", "L1")),
        (4, "on_little", "table", 0, 15, data_source("load", "L2")),
        (2, "on_little", "table", 0, 350, data_source("load", "RAM")),
    ]
    for count, function, variable, step, latency, source in accesses:
        for thread in [0, 1] * (count // 2):
            access = (at[variable] + step * thread, latency, source)
            stack = at[function], at["main"] + 1
            recording.sample(len(recording.records), *stack, tid=PID + thread, access=access)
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
    recording.describe(ARCH, "aarch64")
    recording.describe(CPUID, "0x00000000410fd490")
    recording.add(70, recording.pack("IIQQ", trace_kind, 0, spe_type, 0))
    recording.records.insert(0, recording.records.pop())
    trace += bytes(-len(trace) % 8)
    recording.add(71, recording.pack("QQQIIII", len(trace), 0, 0, 0, PID, 0, 0))
    recording.records[-1] += trace
    return recording
