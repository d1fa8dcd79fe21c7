"""Reading what `tacho trace` says, and recordings of system calls whose truth is known."""

import json
from pathlib import Path
from typing import Any

from harness import Word, tacho
from recordings import ARCH, Json, Recording


def trace(*words: Word, **options: Any) -> Json:
    """The JSON of a trace, and its notes as "notes"."""
    done = tacho("trace", "--json", "-o", "trace.json", *words, **options)
    return {**json.loads(Path("trace.json").read_text()), "notes": done.stderr, "out": done.stdout}


def calls(parsed: Json, name: str = "") -> list[Json]:
    return [x for x in parsed["events"] if x["type"] == "call" and name in ("", x["name"])]


def texts(call: Json) -> list[str]:
    return [argument["text"] for argument in call["arguments"]]


def marks(parsed: Json) -> dict[int, str]:
    """The file of each `mark` of workloads/calls.c, or "" if it has no name."""
    whole = [call for call in calls(parsed, "lseek") if call["arguments"]]
    return {int(texts(x)[1]) - 1000: x["arguments"][0]["file"] or "" for x in whole}


class CallRecording(Recording):
    """The raw tracepoints, as `perf trace record` has them."""

    def __init__(self, arch: str = "x86_64", order: str = "<") -> None:
        super().__init__(events=[], order=order)
        self.describe(ARCH, arch)
        self.add_tracepoint("raw_syscalls:sys_enter", '"NR %ld", REC->id', id="q", args="48s")
        self.add_tracepoint("raw_syscalls:sys_exit", '"NR %ld", REC->id', id="q", ret="q")
        entry = self.details[0]
        entry.format = entry.format.replace("char args[48]", "unsigned long args[6]")
        self.name("app")

    def enter(self, time: int, number: int, *arguments: int, cpu: int = 0) -> None:
        words = self.pack("6q", *(arguments + (0,) * 6)[:6])
        self.sample(time, 1, values=(number, words), cpu=cpu)

    def leave(self, time: int, number: int, result: int = 0, cpu: int = 0) -> None:
        self.sample(time, 1, event=1, values=(number, result), cpu=cpu)

    def call(self, time: int, duration: int, number: int, *arguments: int, result: int = 0) -> None:
        self.enter(time, number, *arguments)
        self.leave(time + duration, number, result)
