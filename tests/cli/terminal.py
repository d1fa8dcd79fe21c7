"""Driving a program in tmux, and reading its screen."""

import contextlib
import itertools
import os
import re
import signal
import time
from collections.abc import Iterator
from typing import Optional

from harness import Word, program, run

SERVERS = itertools.count()


class Terminal:
    def __init__(self) -> None:
        # A server that was told to end may linger on its socket.
        self.command = ("tmux", "-u", "-f", "/dev/null", "-S", f"tmux{next(SERVERS)}.socket")

    def tmux(self, *words: Word) -> str:
        return run(*self.command, *words).stdout

    def type(self, text: str, *keys: str) -> None:
        self.tmux("send-keys", "-l", text, ";", "send-keys", *keys)

    def press(self, *keys: str) -> None:
        self.tmux("send-keys", *keys)

    def screen(self, *flags: str) -> str:
        return self.tmux("capture-pane", "-p", *flags)

    def wait_for(self, pattern: str, without: str = "") -> str:
        deadline = time.monotonic() + 60
        while True:
            screen = self.screen()
            found = re.search(pattern, screen)
            if found and not (without and re.search(without, screen)):
                return found[0]
            assert time.monotonic() < deadline, screen
            time.sleep(0.03)


@contextlib.contextmanager
def in_terminal(
    *words: Word, columns: int = 100, env: Optional[dict[str, str]] = None
) -> Iterator[Terminal]:
    program("tmux")
    env = {"LC_ALL": "C.UTF-8", **(env or {})}
    terminal = Terminal()
    start = ("new-session", "-d", "-P", "-F", "#{pane_pid}", "-x", columns, "-y", 30)
    group = int(run(*terminal.command, *start, *words, env=env).stdout)
    try:
        yield terminal
    finally:
        # A hang-up's SIGCONT can leave LeakSanitizer spinning for ever in a program that is ending.
        with contextlib.suppress(ProcessLookupError):
            os.killpg(group, signal.SIGKILL)
        run(*terminal.command, "kill-server", status=None)
