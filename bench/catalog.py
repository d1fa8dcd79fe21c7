#!/usr/bin/env python3
"""`stat -M TopdownL1` and `list` on the simulated sapphirerapids, with the kernel's catalog."""

import os
import sys

from measure import ENV, SHARED, TACHO, measure, perf, print_comparison, quietly

# Inside the simulator, so that its own start is not timed.
if "PERF_CPUID" not in os.environ:
    simulator = str(SHARED / "tools" / "on-machine")
    os.environ["PERF"] = perf()
    os.execv(simulator, [simulator, "sapphirerapids", "--", sys.executable, __file__])

ENV["TACHO_CATALOG"] = str(SHARED / "pmu-events")
for words in (["stat", "-M", "TopdownL1", "true"], ["list"]):
    quietly([TACHO, *words])
    print_comparison(" ".join(words), measure([TACHO, *words], [perf(), *words], runs=20))
