"""Gives every test an empty working folder and home, and tells CTest about skips."""

from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from harness import scratch  # noqa: E402
from stolen_time import SecondTries  # noqa: E402

SKIPPED = 77
ran: list[str] = []


@pytest.fixture(autouse=True)
def isolated(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(scratch() / "cache"))
    monkeypatch.setenv("DEBUGINFOD_URLS", "")
    monkeypatch.setenv("LC_ALL", "C")
    monkeypatch.setenv("PAGER", "cat")
    # No test depends on whether the build has fetched the vendors' catalog, and none fetches it.
    monkeypatch.setenv("TACHO_SHIPPED_CATALOG", "")
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    for name in ("PERF_CONFIG", "PERF_PAGER"):
        monkeypatch.delenv(name, raising=False)
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "TACHO_CATALOG", "SYSFS_PATH", "PERF_CPUID"):
        monkeypatch.delenv(name, raising=False)


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(SecondTries())


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    if report.when == "call" and not report.skipped:
        ran.append(report.nodeid)


def pytest_sessionfinish(session: pytest.Session, exitstatus: int) -> None:
    if exitstatus == 0 and not ran:
        session.exitstatus = SKIPPED
