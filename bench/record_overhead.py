#!/usr/bin/env python3
"""How much `record -g -F 10000` slows a fixed amount of work, which times itself."""

import statistics
import sys

from measure import TACHO, output, perf, scratch_folder

RUNS = 15
WORK = """import time
def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)
start = time.perf_counter(); fib(34); print(time.perf_counter() - start)"""

with scratch_folder():
    record = ["record", "-e", "cpu-clock", "-g", "-F", "10000", "-o", "perf.data"]
    tools: dict[str, list[str]] = {
        "alone": [],
        "tacho": [str(TACHO), *record, "--no-python-frames", "--"],
        "tacho with Python's frames": [str(TACHO), *record, "--"],
        "perf": [perf(), *record, "--"],
    }
    times: dict[str, list[float]] = {name: [] for name in tools}
    for _ in range(RUNS):
        for name, tool in tools.items():
            times[name].append(float(output(*tool, sys.executable, "-c", WORK)))
    for name, seconds in times.items():
        best, median = min(seconds), statistics.median(seconds)
        print(
            f"{name}: best {best:.3f} s, {best / min(times['alone']):.2f}x; median {median:.3f} s"
        )
