"""Timing a command beside perf. The best of several alternating runs counts."""

import contextlib
import os

import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Optional, Union

Command = Sequence[Union[str, Path]]

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
TACHO = Path(os.environ.get("TACHO", ROOT / "build" / "tacho")).resolve()
ENV = {**os.environ, "DEBUGINFOD_URLS": "", "LC_ALL": "C"}


def perf() -> str:
    """$PERF, or else the current perf that ../shared unpacks, or else the system's."""
    getter = SHARED / "tools" / "get-perf"
    if "PERF" in os.environ or not getter.exists():
        return os.environ.get("PERF", "perf")
    return subprocess.check_output([getter], text=True).strip()


def quietly(command: Command, folder: Optional[Path] = None) -> float:
    """Runs a command with its output thrown away, and returns its wall seconds."""
    start = time.perf_counter()
    null = subprocess.DEVNULL
    subprocess.run(command, cwd=folder, env=ENV, stdin=null, stdout=null, stderr=null, check=True)
    return time.perf_counter() - start


@dataclass
class Cost:
    seconds: float
    mib: float

    def __str__(self) -> str:
        return f"{self.seconds:.4f} s, {self.mib:.0f} MiB"


def first_run(command: Command, folder: Optional[Path]) -> Cost:
    # GNU time, since a child of Python starts with Python's peak memory.
    with tempfile.NamedTemporaryFile("r") as peak:
        seconds = quietly(["time", "-f%M", "-o", peak.name, *command], folder)
        return Cost(seconds, int(peak.read()) / 1024)


def measure(*commands: Command, runs: int = 2, folder: Optional[Path] = None) -> list[Cost]:
    """Each command's best wall time, and the peak memory of its first run."""
    costs = [first_run(command, folder) for command in commands]
    for _ in range(runs):
        for command, cost in zip(commands, costs):
            cost.seconds = min(cost.seconds, quietly(command, folder))
    return costs


def print_comparison(case: str, costs: list[Cost], peer: str = "perf") -> None:
    ours, theirs = costs
    speed, memory = theirs.seconds / ours.seconds, theirs.mib / ours.mib
    print(f"{case}: {ours}; {peer} {theirs}: {speed:.1f}x the speed, {memory:.1f}x less memory")


def race_recording(name: str) -> Path:
    """One of the files that ../shared's race records once for each boot."""
    boot = Path("/proc/sys/kernel/random/boot_id").read_text()[:8]
    cache, pattern = Path.home() / ".cache" / "perf-race", f"{boot}-50*/done"
    if not any(cache.glob(pattern)):
        subprocess.run([SHARED / "tools" / "race", TACHO, "flat"], stdout=subprocess.DEVNULL)
    return max(cache.glob(pattern)).with_name(name)


def output(*command: Union[str, Path]) -> str:
    return subprocess.check_output(command, env=ENV, text=True, stderr=subprocess.DEVNULL)


@contextlib.contextmanager
def scratch_folder() -> Iterator[None]:
    with tempfile.TemporaryDirectory(prefix="tacho-bench-") as folder:
        os.chdir(folder)
        yield
