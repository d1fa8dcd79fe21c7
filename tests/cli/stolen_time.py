"""A second try for a test that failed while a hypervisor held the machine still.

Known times and shares assume CPUs that keep running. Any other failure is final, as is a
CommandFailed.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from harness import CommandFailed

STALL_SECONDS = 0.02
IS_SECOND_TRY = "TACHO_IS_SECOND_TRY"


def stolen_seconds() -> float:
    return int(Path("/proc/stat").read_text().split()[8]) / os.sysconf("SC_CLK_TCK")


class SecondTries:
    def __init__(self) -> None:
        self.stolen_before = 0.0
        self.stalled: dict[str, float] = {}

    def pytest_runtest_logstart(self) -> None:
        self.stolen_before = stolen_seconds()

    def pytest_runtest_makereport(self, item: pytest.Item, call: "pytest.CallInfo[None]") -> None:
        stolen = round(stolen_seconds() - self.stolen_before, 2)
        error = call.excinfo and call.excinfo.value
        is_wrong_answer = isinstance(error, Exception) and not isinstance(error, CommandFailed)
        if is_wrong_answer and call.when == "call" and stolen >= STALL_SECONDS:
            self.stalled[item.nodeid] = stolen

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if IS_SECOND_TRY in os.environ or not 0 < len(self.stalled) == session.testsfailed:
            return
        for test, stolen in self.stalled.items():
            print(f"\nSECOND TRY {test}: it failed while {stolen} s were stolen", flush=True)
        again = subprocess.run(
            [sys.executable, "-m", "pytest", *self.stalled],
            cwd=session.config.rootpath,
            env={**os.environ, IS_SECOND_TRY: "1"},
        )
        session.exitstatus = again.returncode
