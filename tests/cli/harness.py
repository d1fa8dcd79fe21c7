"""Running tacho, its peers and small workloads from a test."""

import atexit
import contextlib
import functools
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Optional, Union

import pytest

Word = Union[str, float, Path]
Result = subprocess.CompletedProcess[str]

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
TACHO = Path(os.environ.get("TACHO", ROOT / "build" / "tacho")).resolve()
SANITIZED = bool(os.environ.get("TACHO_SANITIZE"))
REAL_HOME = Path.home()
NOBODY = 65534
CRASHES = (signal.SIGSEGV, signal.SIGBUS, signal.SIGABRT, signal.SIGILL, signal.SIGFPE)

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="needs ../shared")
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


class CommandFailed(AssertionError):
    """A crash, a sanitizer's report or a wrong exit status."""


def has_crashed(status: int, stderr: str) -> bool:
    return -status in CRASHES or "Sanitizer" in stderr or "runtime error:" in stderr


def run(
    *words: Word, status: Optional[int] = 0, env: Optional[dict[str, str]] = None, **options: Any
) -> Result:
    """Runs a command, and fails the test unless it ends with `status` (None: no crash)."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    options.setdefault("stdout", subprocess.PIPE)
    options.setdefault("timeout", 120)
    done = subprocess.run(
        [str(word) for word in words],
        env={**os.environ, **(env or {})},
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="surrogateescape",
        **options,
    )
    if status not in (None, done.returncode) or has_crashed(done.returncode, done.stderr):
        raise CommandFailed(f"status {done.returncode}: {done.stderr}")
    return done


def tacho(*words: Word, **options: Any) -> Result:
    return run(TACHO, *words, **options)


def refusal(*words: Word, **options: Any) -> str:
    """The message of a tacho command that must fail."""
    done = tacho(*words, status=None, **options)
    if done.returncode <= 0:
        raise CommandFailed(f"status {done.returncode}: {done.stderr}")
    return done.stderr


def on_machine(machine: Word, *words: Word, flags: tuple[Word, ...] = (), **options: Any) -> Result:
    """Runs tacho on a simulated machine; `flags` are on-machine's own."""
    if not SHARED.is_dir():
        pytest.skip("needs ../shared")
    return run(SHARED / "tools" / "on-machine", machine, *flags, "--", TACHO, *words, **options)


@functools.cache
def scratch() -> Path:
    """A folder that lasts for the test run, and that every user can read."""
    folder = Path(tempfile.mkdtemp(prefix="tacho-test-"))
    folder.chmod(0o755)
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


@functools.cache
def workload(source: str, *flags: str) -> Path:
    """Builds tests/workloads/SOURCE, by default with frame pointers and debug information."""
    path = ROOT / "tests" / "workloads" / source
    folder = Path(tempfile.mkdtemp(dir=scratch()))
    folder.chmod(0o755)
    compiler = "cc" if path.suffix == ".c" else "c++"
    defaults = ["-O1", "-g", "-fno-omit-frame-pointer", "-pthread", "-D_GNU_SOURCE"]
    run(compiler, *defaults, "-o", folder / path.stem, path, *flags)
    return folder / path.stem


def as_nobody(*words: Word, **options: Any) -> Result:
    """Runs tacho as an ordinary user, in a folder of that user's own."""
    if os.geteuid() != 0:
        return tacho(*words, **options)
    program, home = scratch() / "tacho", scratch() / "nobody"
    if not program.exists():
        shutil.copy(TACHO, program)
        home.mkdir()
        os.chown(home, NOBODY, NOBODY)
    env = {name: str(home) for name in ("HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME")}
    env |= options.pop("env", {})
    options.setdefault("cwd", home)
    return run(program, *words, env=env, user=NOBODY, group=NOBODY, extra_groups=[], **options)


def perf_peers() -> list[Path]:
    """The system's perf and a current one, where they are installed."""
    found = [shutil.which("perf"), REAL_HOME / ".cache" / "perf-peer" / "bin" / "perf"]
    paths = [Path(path) for path in found if path and Path(path).exists()]
    return [path for path in paths if path.resolve().name != "tacho"]


def unread_errors(process: "subprocess.Popen[str]") -> str:
    """Without waiting, since a child may hold the pipe open."""
    if not process.stderr or process.stderr.closed:
        return ""
    os.set_blocking(process.stderr.fileno(), False)
    try:
        return os.read(process.stderr.fileno(), 1 << 16).decode(errors="replace")
    except BlockingIOError:
        return ""


@contextlib.contextmanager
def running(*words: Word, **options: Any) -> Iterator["subprocess.Popen[str]"]:
    """A command in the background, which ends with the block along with all that it started."""
    for stream in ("stdin", "stdout"):
        options.setdefault(stream, subprocess.DEVNULL)
    command = [str(word) for word in words]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, start_new_session=True, **options
    ) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            status, stderr = process.wait(), unread_errors(process)
            if command[0] == str(TACHO) and has_crashed(status, stderr):
                raise CommandFailed(f"status {status}: {stderr}")


def wait_until(condition: Callable[[], object], seconds: float = 30) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def program(name: str) -> str:
    """Skips the test unless the program is installed."""
    return shutil.which(name) or pytest.skip(f"needs {name}")


def paranoid_level() -> int:
    return int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
