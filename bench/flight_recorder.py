#!/usr/bin/env python3
"""A flight recorder's CPU time, memory and bytes on a busy machine. It needs root.

Usage: flight_recorder.py [MINUTES]. Short-lived processes run for twenty minutes by default.
"""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from measure import ENV, TACHO, output, scratch_folder

BUSY = [sys.executable, "-c", "import json\nwhile True: json.loads(json.dumps(list(range(999))))"]
SHORT_LIVED = ["sh", "-c", "while :; do ls / | sort; date; done"]
CPUS = len(os.sched_getaffinity(0))
RECORD = [str(TACHO), "record", "-q", "-a", "-F", "99", "--call-graph", "unwind", "--keep", "10m"]


@contextlib.contextmanager
def recording(folder: str, load: list[str]) -> Iterator[int]:
    null = subprocess.DEVNULL
    workers = [subprocess.Popen(["nice", "-19", *load], stdout=null) for _ in range(CPUS)]
    recorder = subprocess.Popen([*RECORD, "-o", folder], env=ENV)
    try:
        yield recorder.pid
    finally:
        for process in (recorder, *workers):
            process.send_signal(signal.SIGTERM)
            process.wait()


def usage(pid: int) -> tuple[float, float]:
    """Seconds of CPU time, and resident megabytes, with the rings."""
    facts = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    seconds = (int(facts[11]) + int(facts[12])) / os.sysconf("SC_CLK_TCK")
    return seconds, int(facts[21]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def watch(folder: str, load: list[str], minutes: int) -> None:
    with recording(folder, load) as pid:
        before = 0.0
        for minute in range(1, minutes + 1):
            time.sleep(60)
            seconds, megabytes = usage(pid)
            share = 100 * (seconds - before) / 60 / CPUS
            print(f"{folder}, minute {minute}: {share:.2f}% of the CPUs, {megabytes:.1f} MB")
            sys.stdout.flush()
            before = seconds
    report = json.loads(output(TACHO, "report", "-i", folder, "--json", "-g", "none", "-s", "comm"))
    size = sum(path.stat().st_size for path in Path(folder).iterdir())
    each = size / report["events"][0]["samples"]
    print(f"{folder}: {each:.0f} bytes a sample, {report['lost_samples']} lost")


with scratch_folder():
    watch("busy", BUSY, 1)
    watch("short-lived", SHORT_LIVED, int(sys.argv[1]) if sys.argv[1:] else 20)
