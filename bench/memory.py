#!/usr/bin/env python3
"""`mem report` and `c2c report` on a million samples."""

from measure import SHARED, TACHO, measure, perf, print_comparison, quietly, scratch_folder

with scratch_folder():
    maker = SHARED / "tools" / "make-mem-recording"
    quietly([maker, "--scenario", "all", "--samples", "1000000", "perf.data"])
    for line in ("mem report --stdio", "mem report --stdio --sort mem,sym", "c2c report --stdio"):
        words = line.split()
        print_comparison(line, measure([TACHO, *words], [perf(), *words]))
