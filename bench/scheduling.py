#!/usr/bin/env python3
"""sched latency and timehist beside perf's, on a million of the scheduler's events."""

from measure import TACHO, measure, perf, print_comparison, race_recording

path = race_recording("sched.data")
for command in ("latency", "timehist", "timehist -s", "map"):
    runs = ([tool, "sched", "-i", str(path), *command.split()] for tool in (str(TACHO), perf()))
    print_comparison(f"sched {command}", measure(*runs, runs=4))
