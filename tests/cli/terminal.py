"""Driving a program in tmux, and reading its screen."""

import contextlib
import re
import time
from collections.abc import Iterator
from typing import Optional

from harness import Word, program, run

TMUX = ("tmux", "-u", "-f", "/dev/null", "-S", "tmux.socket")


class Terminal:
    def tmux(self, *words: Word) -> str:
        return run(*TMUX, *words).stdout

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
    run(*TMUX, "new-session", "-d", "-x", columns, "-y", 30, *words, env=env)
    try:
        yield Terminal()
    finally:
        run(*TMUX, "kill-server", status=None)
