#!/usr/bin/env python3
"""`top` in a terminal: its first rows, its CPU time beside perf's, and its memory over time.

Usage: top.py [MINUTES]. The memory is watched for ten minutes by default.
"""

import contextlib
import os
import pty
import select
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from measure import ENV, TACHO, perf

BUSY = [sys.executable, "-c", "import json\nwhile True: json.loads(json.dumps(list(range(999))))"]
SHORT_LIVED = ["sh", "-c", "while :; do ls / | sort; date; done"]


class Screen:
    def __init__(self, terminal: int, pid: int) -> None:
        self.terminal, self.pid = terminal, pid

    def watch(self, seconds: float, until: bytes = b"\0never") -> float:
        start, shown = time.monotonic(), b""
        while (left := start + seconds - time.monotonic()) > 0 and until not in shown:
            if select.select([self.terminal], [], [], left)[0]:
                shown = shown[-99:] + os.read(self.terminal, 1 << 16)
        return time.monotonic() - start

    def facts(self) -> list[str]:
        return Path(f"/proc/{self.pid}/stat").read_text().rsplit(")", 1)[1].split()

    def cpu_seconds(self) -> float:
        return sum(map(int, self.facts()[11:13])) / os.sysconf("SC_CLK_TCK")

    def mib(self) -> float:
        return int(self.facts()[21]) * os.sysconf("SC_PAGE_SIZE") / 2**20


@contextlib.contextmanager
def top(tool: str, load: list[str]) -> Iterator[Screen]:
    workers = [subprocess.Popen(load, stdout=subprocess.DEVNULL) for _ in os.sched_getaffinity(0)]
    pid, terminal = pty.fork()
    if not pid:
        os.execvpe(tool, [tool, "top"], ENV | {"TERM": "xterm", "LINES": "50", "COLUMNS": "120"})
    try:
        yield Screen(terminal, pid)
    finally:
        for each in (pid, *(worker.pid for worker in workers)):
            os.kill(each, 9)
            os.waitpid(each, 0)


for load_name, load in (("busy", BUSY), ("short-lived", SHORT_LIVED)):
    for name, tool in (("tacho", str(TACHO)), ("perf", perf())):
        with top(tool, load) as screen:
            first = screen.watch(30, until=b"[.] ")
            screen.watch(30 - first)
            print(
                f"{load_name}, {name}: rows after {first:.2f} s;"
                f" {screen.cpu_seconds():.2f} s of CPU in 30 s"
            )
with top(str(TACHO), SHORT_LIVED) as screen:
    for minute in range(1, int(sys.argv[1]) + 1 if sys.argv[1:] else 11):
        screen.watch(60)
        print(f"minute {minute}: {screen.mib():.1f} MiB", flush=True)
