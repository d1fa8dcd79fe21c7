"""Running a command again and again, with one allocation or one write failing each time."""

import collections
import functools
import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from harness import SANITIZED, Word, workload

# With more calls than this, only the first and the last call of each distinct stack fail.
EVERY_CALL_LIMIT = int(os.environ.get("TACHO_FAULT_LIMIT", 150))
# With more than this, only the first.
LAST_CALL_LIMIT = 0 if SANITIZED else 1500
FOLDER = Path("trial")
CAUSES = {"allocation": ("out of memory", "Cannot allocate memory"), "write": ("No space left",)}

# A sanitized run is slow, and checks the way back from a stack, which commands have in common.
sanitized_stacks: set[str] = set()


@dataclass
class Outcome:
    status: int
    stdout: bytes
    stderr: str
    log: str


def standard_output(outcome: Outcome) -> object:
    return outcome.stdout


@dataclass
class Job:
    """A command that runs in an empty folder, which is also its home."""

    words: Iterable[Word]
    result: Callable[[Outcome], object] = standard_output  # what must be the same in every run
    env: dict[str, str] = field(default_factory=dict)
    losses: tuple[str, ...] = ()  # notes that name a part of the result as missing

    def run(self, kind: str, index: int) -> Outcome:
        shutil.rmtree(FOLDER, ignore_errors=True)
        FOLDER.mkdir()
        log = Path("fault.log").resolve()
        library = workload("fail_one_call.c", "-shared", "-fPIC", "-fno-builtin")
        env = {"HOME": str(FOLDER.resolve()), "XDG_CACHE_HOME": "", "LD_PRELOAD": str(library)}
        # Libraries start in reverse order, so the job's own has started before any call fails.
        env["LD_PRELOAD"] += " " + self.env.get("LD_PRELOAD", "")
        env |= {"FAULT_KIND": kind, "FAULT_INDEX": str(index), "FAULT_LOG": str(log)}
        # The library's first backtrace loads the unwinder, which the loader never frees.
        Path("known.leaks").write_text("leak:ld-linux\n")
        env["LSAN_OPTIONS"] = f"print_suppressions=0:suppressions={Path('known.leaks').resolve()}"
        # Naming that leak's frames would take most of each run.
        env["LSAN_OPTIONS"] += ":symbolize=0"
        done = subprocess.run(
            [str(word) for word in self.words],
            env={**os.environ, **self.env, **env},
            cwd=FOLDER,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=120,
        )
        stderr = done.stderr.decode(errors="replace")
        stacks = re.sub(r"\[0x\w+\]", "", log.read_text())  # addresses differ in every run
        return Outcome(done.returncode, done.stdout, stderr, stacks)


def calls_to_fail(stacks: list[str]) -> list[int]:
    if len(stacks) <= EVERY_CALL_LIMIT:
        return list(range(1, len(stacks) + 1))
    first: dict[str, int] = {}
    for index, stack in enumerate(stacks, 1):
        first.setdefault(stack, index)
    last = {stack: index for index, stack in enumerate(stacks, 1) if len(stacks) <= LAST_CALL_LIMIT}
    return sorted({*first.values(), *last.values()})


@functools.cache
def source_lines(backtrace: str) -> str:
    """Names the frames that backtrace_symbols_fd printed."""
    lines = []
    for path, offset in re.findall(r"^(.*)\(\+0x(\w+)\)", backtrace, re.M):
        where = Path(path).name
        if "tacho" in where and shutil.which("addr2line"):
            words = ["addr2line", "-fisp", "-e", path, f"{int(offset, 16) - 1:x}"]
            where = subprocess.run(words, capture_output=True, text=True).stdout.strip()
        lines += [] if where == "fail_one_call" else [where]
    return "\n".join(lines)


def messages(outcome: Outcome) -> set[str]:
    return set(re.sub(r"[\d.,]+", "N", outcome.stderr).splitlines())


def fault_in(outcome: Outcome, job: Job, kind: str, clean: Outcome, right: object) -> str:
    """What is wrong with a run, or nothing."""
    # glibc's regular expressions leak what they have built when an allocation fails.
    if "LeakSanitizer" in outcome.stderr and "pattern_matches" in source_lines(outcome.log):
        return ""
    # libdw neither checks nor then frees its hash tables. Its shared form has no symbols.
    crashed = outcome.status < 0 or "DEADLYSIGNAL" in outcome.stderr
    leaked = "LeakSanitizer" in outcome.stderr and "tacho: out of memory" in outcome.stderr
    if (crashed or leaked) and re.match(
        r"(libasan.*\n)*(Dwarf_\w+_Hash_|libdw)", source_lines(outcome.log)
    ):
        return ""
    # libtraceevent's parser does the same with its tokens.
    if (crashed or "LeakSanitizer" in outcome.stderr) and "tep_parse" in source_lines(outcome.log):
        return ""
    news = "\n".join(messages(outcome) - messages(clean))
    if "Sanitizer" in outcome.stderr or "runtime error:" in outcome.stderr:
        return "a sanitizer's report"
    if outcome.status not in (0, 1):
        return f"status {outcome.status}"
    if outcome.status == 1:
        return "" if news else "a failure with no message"
    if any(words in news for words in (*CAUSES[kind], *job.losses)) or job.result(outcome) == right:
        return ""
    return (
        "a wrong result whose note names neither cause nor loss"
        if news
        else "a silently wrong result"
    )


def assert_survives(job: Job, kind: str) -> None:
    """Every run must give the right result, or fail, or name in a note the cause or the loss."""
    clean = job.run(kind, 0)
    assert clean.status == 0, clean.stderr
    right = job.result(clean)
    faults = collections.defaultdict(list)
    noticed = 0
    stacks = clean.log.splitlines()
    repeated = sanitized_stacks.intersection(stacks)
    if SANITIZED and kind == "allocation":
        sanitized_stacks.update(stacks)
    for index in calls_to_fail(stacks):
        if stacks[index - 1] in repeated:
            continue
        outcome = job.run(kind, index)
        noticed += outcome.status != 0
        if fault := fault_in(outcome, job, kind, clean, right):
            faults[f"{fault} after failing\n{source_lines(outcome.log)}"].append((index, outcome))
    assert noticed or repeated, f"no failed {kind} was noticed"
    report = [
        f"{kind} {[index for index, _ in runs]}: {fault}\n{runs[0][1].stderr[:3000]}"
        for fault, runs in faults.items()
    ]
    if report:
        raise AssertionError("\n\n".join(report))
