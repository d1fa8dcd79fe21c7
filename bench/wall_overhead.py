#!/usr/bin/env python3
"""What `record --wall` costs PostgreSQL under pgbench on loopback. Needs root."""

import glob
import os
import re
import shutil
import socket
import statistics
import subprocess
import sys
from pathlib import Path

from measure import TACHO, output, quietly, scratch_folder

PAIRS, SECONDS, CLIENTS = int(sys.argv[1]) if sys.argv[1:] else 15, 3, 8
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
        record = [str(TACHO), "record", "--wall", "-p", server, "--"]
        pairs = [(throughput(*load), throughput(*record, *load)) for _ in range(PAIRS)]
    finally:
        subprocess.run([*control, "-m", "immediate", "stop"], stdout=subprocess.DEVNULL)
    alone, recorded = (statistics.median(column) for column in zip(*pairs))
    costs = sorted(100 * (1 - second / first) for first, second in pairs)
    print(f"median of {PAIRS} pairs: {alone:.0f} transactions a second, {recorded:.0f} with --wall")
    print(f"cost: median {statistics.median(costs):.1f}%, from {costs[0]:.1f}% to {costs[-1]:.1f}%")
