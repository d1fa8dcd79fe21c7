"""Tiny machines: a sysfs tree, and hardware events that count what a test says."""

import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Union

from harness import Result, Word, tacho, workload

GENERIC_EVENTS = {"cpu-cycles": 0, "instructions": 1}
X86_FORMAT = {"event": "config:0-7", "umask": "config:8-15", "cmask": "config:24-31"}

Configs = tuple[int, int, int]


class Partly(NamedTuple):
    """The count of an event that ran for a share of the time."""

    counted: int
    share: float


Counts = dict[str, Union[int, Partly]]


@dataclass
class Pmu:
    type: int
    format: dict[str, str]
    events: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)  # its other files in sysfs
    counters: int = 6
    counts: Counts = field(default_factory=dict)

    def encode(self, event: str) -> Configs:
        """Takes the name of an event in sysfs, or terms such as "event=0xc0,cmask=1"."""
        words = {"config": 0, "config1": 0, "config2": 0}
        for term in filter(None, self.events.get(event, event).split(",")):
            name, number = term.split("=")
            word, spans = self.format[name].split(":")
            value = int(number, 0)
            for span in spans.split(","):
                low, high = int(span.split("-")[0]), int(span.split("-")[-1])
                value, part = divmod(value, 2 << high - low)
                words[word] |= part << low
        return words["config"], words["config1"], words["config2"]

    def rows(self) -> list[tuple[int, ...]]:
        """As given_counts.c reads them. Events in sysfs count nothing unless a count is given."""
        cpu = self.files.get("cpus", self.files.get("cpumask", ""))
        place = (self.type, 1 << int(cpu) if cpu.isdigit() else 0b11, self.counters)
        results = {}
        for event, given in (dict.fromkeys(self.events, 0) | self.counts).items():
            count, share = given if isinstance(given, Partly) else (given, 1.0)
            results[self.encode(event)] = (*place, count, round(share * 10**9))
        rows: list[tuple[int, ...]]
        rows = [(self.type, *configs, *result) for configs, result in results.items()]
        for name in GENERIC_EVENTS.keys() & self.events.keys():
            for config in (GENERIC_EVENTS[name], GENERIC_EVENTS[name] | self.type << 32):
                rows.append((0, config, 0, 0, *results[self.encode(name)]))
        return rows


@dataclass
class Machine:
    """Two CPUs, each a core. An event gives its whole count on each CPU that it is opened on."""

    cpuid: str
    pmus: dict[str, Pmu]
    midrs: tuple[str, ...] = ()  # Arm's id of each CPU, in place of `cpuid`

    def give(self, pmu: str, counts: Counts) -> "Machine":
        self.pmus[pmu].counts |= counts
        return self

    def files(self) -> dict[str, str]:
        files = {"devices/system/cpu/online": "0-1"}
        files |= {f"devices/system/cpu/cpu{cpu}/topology/core_id": str(cpu) for cpu in (0, 1)}
        for cpu, midr in enumerate(self.midrs):
            files[f"devices/system/cpu/cpu{cpu}/regs/identification/midr_el1"] = midr
        for name, pmu in self.pmus.items():
            own = {"type": str(pmu.type), **pmu.files}
            own |= {f"format/{term}": bits for term, bits in pmu.format.items()}
            own |= {f"events/{event}": terms for event, terms in pmu.events.items()}
            files |= {f"bus/event_source/devices/{name}/{path}": own[path] for path in own}
        return files

    def environment(self) -> dict[str, str]:
        """Writes the machine into the working folder."""
        root = Path(tempfile.mkdtemp(prefix="machine-", dir=Path.cwd()))
        for path, text in self.files().items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(text + "\n")
        rows = [row for pmu in self.pmus.values() for row in pmu.rows()]
        (root / "counts").write_text("".join(" ".join(map(hex, row)) + "\n" for row in rows))
        (root / "no-catalog").mkdir()
        library = workload("given_counts.c", "-shared", "-fPIC", "-U_FORTIFY_SOURCE")
        return {
            "SYSFS_PATH": str(root),
            "PERF_CPUID": self.cpuid,
            "TACHO_CATALOG": str(root / "no-catalog"),
            "GIVEN_COUNTS": str(root / "counts"),
            "GIVEN_LOG": str(Path("opened.log").resolve()),
            "LD_PRELOAD": str(library),
        }

    def tacho(self, *words: Word, **options: Any) -> Result:
        return tacho(*words, env=self.environment() | options.pop("env", {}), **options)

    def opened(self) -> dict[str, list[Configs]]:
        """What the last command asked of each PMU by its own type: in order, and each once."""
        found: dict[str, list[Configs]] = {}
        names = {pmu.type: name for name, pmu in self.pmus.items()}
        for line in dict.fromkeys(Path("opened.log").read_text().splitlines()):
            kind, config, config1, config2 = (int(word, 16) for word in line.split())
            if kind in names:
                found.setdefault(names[kind], []).append((config, config1, config2))
        return found


def intel_hybrid() -> Machine:
    """Alder Lake: CPU 0 is a P-core and CPU 1 an E-core."""
    terms = X86_FORMAT | {"ldlat": "config1:0-15"}
    common = {"cpu-cycles": "event=0x3c", "instructions": "event=0xc0"}
    kinds = "retiring bad-spec fe-bound be-bound heavy-ops br-mispredict fetch-lat mem-bound"
    big = {f"topdown-{kind}": f"event=0,umask={0x80 + n}" for n, kind in enumerate(kinds.split())}
    big |= {
        "slots": "event=0,umask=4",
        "mem-loads": "event=0xcd,umask=1,ldlat=3",
        "mem-loads-aux": "event=0x03,umask=0x82",
        "mem-stores": "event=0xcd,umask=2",
    }
    little = {"mem-loads": "event=0xd0,umask=5,ldlat=3", "mem-stores": "event=0xd0,umask=6"}
    return Machine(
        "GenuineIntel-6-97-2",
        {
            "cpu_core": Pmu(4, terms, common | big, {"cpus": "0"}, counters=12),
            "cpu_atom": Pmu(10, terms, common | little, {"cpus": "1"}, counters=8),
        },
    )


def amd() -> Machine:
    """Zen 4."""
    terms = X86_FORMAT | {"event": "config:0-7,32-35"}
    events = {"cpu-cycles": "event=0x76", "instructions": "event=0xc0"}
    return Machine("AuthenticAMD-25-11-1", {"cpu": Pmu(4, terms, events)})


def zen_waiting_for_memory() -> Machine:
    """1,000 cycles have 6,000 slots."""
    counts: Counts = {
        "cpu-cycles": 1000,
        "event=0x1a0,umask=0x1": 600,  # slots with nothing from the front end
        "event=0x1a0,umask=0x1,cmask=6": 70,  # cycles in which that was all six
        "event=0x1a0,umask=0x1e": 3000,  # slots that the back end refused
        "event=0x1a0,umask=0x60": 300,  # slots of the other thread
        "event=0xaa,umask=0x7": 2100,  # operations dispatched
        "event=0xc1": 1800,  # retired
        "event=0x1c2": 180,  # from microcode
        "event=0xc3": 8,  # mispredictions
        "event=0x96": 2,  # other flushes
        "event=0xd6,umask=0x2": 500,  # cycles that waited for the oldest operation
        "event=0xd6,umask=0xa2": 400,  # which was a load
    }
    return amd().give("cpu", counts)


def arm_core(kind: int, cpus: str) -> Pmu:
    events = {"cpu-cycles": "event=0x11", "instructions": "event=0x8"}
    return Pmu(kind, {"event": "config:0-15"}, events, {"cpus": cpus}, counters=7)


def neoverse() -> Machine:
    """Neoverse V2."""
    return Machine("0x00000000410fd4f0", {"armv8_pmuv3_0": arm_core(8, "0-1")})


def big_little() -> Machine:
    """CPU 0 is a Cortex-A76 and CPU 1 a Cortex-A55."""
    pmus = {"armv8_cortex_a76": arm_core(8, "0"), "armv8_cortex_a55": arm_core(9, "1")}
    return Machine("", pmus, midrs=("0x00000000414fd0b0", "0x00000000412fd050"))


def imx95() -> Machine:
    """Cortex-A55, and the DDR controller of NXP's i.MX 95."""
    terms = {"event": "config:0-7", "counter": "config:8-15"}
    terms |= {"axi_id": "config1:0-17", "axi_mask": "config2:0-17"}
    events = {
        "eddrtq_pm_wr_beat_filt": "event=73,counter=2",
        "eddrtq_pm_rd_beat_filt0": "event=73,counter=5",
    }
    ddr = Pmu(9, terms, events, {"cpumask": "0", "identifier": "imx95"}, counters=11)
    return Machine("0x00000000412fd050", {"armv8_cortex_a55": arm_core(8, "0-1"), "imx9_ddr0": ddr})
