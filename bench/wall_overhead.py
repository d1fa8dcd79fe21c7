#!/usr/bin/env python3
"""What `record --wall` costs PostgreSQL under pgbench on loopback. Needs root.

One load runs throughout, and the ways of recording take short turns, since throughput drifts more
from one run of pgbench to the next than they differ.
"""

import bisect
import glob
import os
import random
import shutil
import socket
import statistics
import subprocess
import sys
import time
from pathlib import Path

from measure import TACHO, output, quietly, scratch_folder

SECONDS, CLIENTS = int(sys.argv[1]) if sys.argv[1:] else 500, 8
LONGEST_ROUND = 15
# It prints when a turn starts and ends, once the recorder has had time to thin its stacks.
TURN = ["sh", "-c", "sleep 0.4; date +%s.%N; sleep 0.8; date +%s.%N"]
TRACEPOINTS = "sched:sched_switch,sched:sched_waking"
PROGRAMS = Path(max(glob.glob("/usr/lib/postgresql/*/bin")))
AS_POSTGRES = ["setpriv", "--reuid", "postgres", "--regid", "postgres", "--clear-groups"]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def take_turns(ways: dict[str, list[str]]) -> dict[str, list[list[float]]]:
    turns: dict[str, list[list[float]]] = {name: [] for name in ways}
    order, end = random.Random(1), time.monotonic() + SECONDS
    while time.monotonic() < end:
        for name in order.sample(list(ways), len(ways)):
            turns[name].append([float(word) for word in output(*ways[name], *TURN).split()])
            Path("perf.data").unlink(missing_ok=True)
    return turns


def transaction_times() -> list[float]:
    (log,) = Path().glob("pgbench_log.*")
    rows = (line.split() for line in log.read_text().splitlines())
    return sorted(int(row[4]) + int(row[5]) / 1e6 for row in rows)


with scratch_folder():
    shutil.chown(".", "postgres")
    port = free_port()
    control = [*AS_POSTGRES, str(PROGRAMS / "pg_ctl"), "-D", "data", "-l", "log"]
    pgbench = [str(PROGRAMS / "pgbench"), "-h", "127.0.0.1", "-p", str(port), "-U", "postgres"]
    quietly([*AS_POSTGRES, PROGRAMS / "initdb", "-A", "trust", "data"])
    quietly([*control, "-o", f"-p {port} -h 127.0.0.1 -k {os.getcwd()}", "start"])
    try:
        quietly([*pgbench, "-i", "postgres"])
        server = Path("data/postmaster.pid").read_text().split()[0]
        load = [*pgbench, "-n", f"-c{CLIENTS}", f"-T{SECONDS + LONGEST_ROUND}", "--log", "postgres"]
        record = [str(TACHO), "record"]
        ways: dict[str, list[str]] = {
            "alone": [],
            "--wall": [*record, "--wall", "-p", server, "--"],
            # Into rings that nobody reads: the least that keeping every switch can cost.
            "its tracepoints": [*record, "-a", "--overwrite", "-m4", "-e", TRACEPOINTS, "--"],
        }
        with subprocess.Popen(load, stdout=subprocess.DEVNULL):
            turns = take_turns(ways)
    finally:
        subprocess.run([*control, "-m", "immediate", "stop"], stdout=subprocess.DEVNULL)
    times = transaction_times()
    rates = {
        name: [
            (bisect.bisect(times, end) - bisect.bisect(times, start)) / (end - start)
            for start, end in spans
        ]
        for name, spans in turns.items()
    }
    alone = rates.pop("alone")
    usual = statistics.mean(alone)
    print(f"mean of {len(alone)} rounds: {usual:.0f} transactions a second")
    for name, recorded in rates.items():
        costs = [100 * (first - second) / usual for first, second in zip(alone, recorded)]
        margin = 1.96 * statistics.stdev(costs) / len(costs) ** 0.5
        print(f"cost of {name}: {statistics.mean(costs):.1f}% +- {margin:.1f}")
