#!/usr/bin/env python3
"""`stat -M TopdownL1` and `list` on the simulated sapphirerapids, with the kernel's catalog."""

import os
import sys

from measure import ENV, SHARED, TACHO, measure, perf, print_comparison, quietly, scratch_folder

# Inside the simulator, so that its own start is not timed.
if "PERF_CPUID" not in os.environ:
    simulator = str(SHARED / "tools" / "on-machine")
    os.environ["PERF"] = perf()
    os.execv(simulator, [simulator, "sapphirerapids", "--", sys.executable, __file__])

ENV["TACHO_CATALOG"] = str(SHARED / "pmu-events")
for words in (["stat", "-M", "TopdownL1", "true"], ["list"]):
    quietly([TACHO, *words])
    print_comparison(" ".join(words), measure([TACHO, *words], [perf(), *words], runs=20))

# As after an install: a shipped copy, and a cache that can hold nothing.
with scratch_folder():
    quietly([TACHO, "catalog", "update", "--from", ENV.pop("TACHO_CATALOG"), "--into", "shipped"])
    ENV.update(TACHO_SHIPPED_CATALOG="shipped", XDG_CACHE_HOME=os.devnull, XDG_DATA_HOME=os.devnull)
    words = ["stat", "-M", "TopdownL1", "true"]
    print_comparison("first run", measure([TACHO, *words], [perf(), *words], runs=20))
