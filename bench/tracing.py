#!/usr/bin/env python3
"""Half a million system calls, listed by tacho, perf trace and strace. It needs root."""

import subprocess
import time
from pathlib import Path

from measure import ENV, TACHO, perf, quietly, scratch_folder

BYTES = 250000
RUNS = 5
DD = ["dd", "if=/dev/zero", "of=/dev/null", "bs=1", f"count={BYTES}", "status=none"]


def tacho_trace(output: str) -> None:
    """It says so on standard error if events were lost."""
    command = [str(TACHO), "trace", "-o", output, *DD]
    notes = subprocess.run(command, env=ENV, stderr=subprocess.PIPE, text=True, check=True).stderr
    if notes:
        raise SystemExit(notes)


with scratch_folder():
    tacho_trace("trace.txt")
    listed = Path("trace.txt").read_text().count(" write(fd: 1</dev/null>")
    print(f"tacho lists {listed} of {BYTES} writes")
    ours = []
    for _ in range(RUNS):
        start = time.perf_counter()
        tacho_trace("/dev/null")
        ours.append(time.perf_counter() - start)
    print(f"tacho: {min(ours):.2f} s, with no event lost in {RUNS} runs")
    peers: dict[str, tuple[list[str], int]] = {
        "alone": ([], RUNS),
        "perf trace": ([perf(), "trace", "-o", "/dev/null"], RUNS),
        "strace": (["strace", "-o", "/dev/null"], 2),
    }
    for name, (tool, runs) in peers.items():
        best = min(quietly([*tool, *DD]) for _ in range(runs))
        print(f"{name}: {best:.2f} s, {best / min(ours):.1f} times tacho's")
