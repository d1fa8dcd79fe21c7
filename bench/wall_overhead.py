#!/usr/bin/env python3
"""What `record --wall` costs PostgreSQL under pgbench on loopback. Needs root."""

import glob
import os
import random
import re
import shutil
import socket
import statistics
import subprocess
import sys
from pathlib import Path

from measure import TACHO, output, quietly, scratch_folder

ROUNDS, SECONDS, CLIENTS = int(sys.argv[1]) if sys.argv[1:] else 25, 3, 8
TRACEPOINTS = "sched:sched_switch,sched:sched_waking"
PROGRAMS = Path(max(glob.glob("/usr/lib/postgresql/*/bin")))
AS_POSTGRES = ["setpriv", "--reuid", "postgres", "--regid", "postgres", "--clear-groups"]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def throughput(*command: str) -> float:
    return float(re.findall(r"tps = ([\d.]+)", output(*command))[0])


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
        load = [*pgbench, "-n", "-c", str(CLIENTS), "-T", str(SECONDS), "postgres"]
        record = [str(TACHO), "record"]
        ways: dict[str, list[str]] = {
            "alone": [],
            "--wall": [*record, "--wall", "-p", server, "--"],
            # Into rings that nobody reads: the least that keeping every switch can cost.
            "its tracepoints": [*record, "-a", "--overwrite", "-m4", "-e", TRACEPOINTS, "--"],
        }
        rates: dict[str, list[float]] = {name: [] for name in ways}
        order = random.Random(1)
        for _ in range(ROUNDS):
            for name in order.sample(list(ways), len(ways)):
                rates[name].append(throughput(*ways[name], *load))
    finally:
        subprocess.run([*control, "-m", "immediate", "stop"], stdout=subprocess.DEVNULL)
    alone = rates.pop("alone")
    print(f"median of {ROUNDS} rounds: {statistics.median(alone):.0f} transactions a second")
    for name, recorded in rates.items():
        costs = [100 * (1 - second / first) for first, second in zip(alone, recorded)]
        low, median, high = statistics.quantiles(costs)
        print(f"cost of {name}: median {median:.1f}%, quartiles {low:.1f}% and {high:.1f}%")
