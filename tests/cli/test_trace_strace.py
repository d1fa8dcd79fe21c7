"""tacho trace beside strace, and its table of calls beside the kernel's headers and formats."""

import os
import re
import sys
from pathlib import Path
from typing import Optional

import pytest
from harness import ROOT, Word, needs_root, program, run, workload
from recordings import Json
from traces import calls, trace

pytestmark = needs_root

# These return or take what differs from run to run, or strace changes them.
VARYING_RESULTS = "brk mmap mremap getpid getppid gettid set_tid_address".split()
STRACE_LINE = re.compile(r"(\w+)\((.*)\) += (\?|-?\w+)(?: (E\w+))?")
TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|/\*.*?\*/|<[^>]*>|[][{}(),]|[^][{}(),"</]+|.')
ENV = {"LC_ALL": "C", "PYTHONHASHSEED": "0", "PYTHONDONTWRITEBYTECODE": "1"}


def split_arguments(text: str) -> list[str]:
    parts, depth = [""], 0
    for token in TOKEN.findall(text):
        depth += (token in "[{(") - (token in "]})")
        if token == "," and not depth:
            parts.append("")
        else:
            parts[-1] += token
    return [part.strip() for part in parts]


def check_argument(ours: Json, theirs: str) -> Optional[str]:
    """Returns what kind of thing was compared."""
    text, (value, _, file) = ours["text"], theirs.partition("<")
    if "path" in ours and ours["path"] is not None:
        assert theirs.startswith(text[:-4]) if ours["cut"] else theirs == text
        return "path"
    if "file" in ours:
        assert value == text
        if not (file.startswith("/") and text != "AT_FDCWD"):
            return None
        name, right = ours["file"], file.partition(">")[0].partition("<")[0]
        assert "..." in name or right in (name, os.path.realpath(name)) or "/proc/" in name
        return "file"
    if re.fullmatch(r"[A-Z][A-Z_0-9|]+", text) and text != "NULL":
        assert set(text.split("|")) == set(theirs.split(" or ")[-1].split("|"))
        return "flags"
    if re.fullmatch(r"-?\d+", text) and re.fullmatch(r"-?\d+", theirs) and ours["name"] != "pid":
        assert text == theirs
    elif not text.startswith('"'):
        assert not re.fullmatch(r"[A-Z_|]{5,}", theirs), "strace has a name for it"
    return None


def command_for(name: str) -> list[Word]:
    commands: dict[str, list[Word]] = {
        "ls": ["ls", "-l", "tree"],
        "cp": ["cp", "-rp", "tree", "made"],
        "tar": ["tar", "cf", "made", "tree"],
        "python": [sys.executable, "-c", "pass"],
    }
    return commands.get(name) or [workload("calls.c"), "loopback"]


@pytest.mark.parametrize("name", ["ls", "cp", "tar", "python", "loopback"])
def test_calls_results_paths_and_flags_are_those_of_strace(name: str) -> None:
    Path("tree/folder").mkdir(parents=True)
    Path("tree/folder/a file").write_text("text\n")
    Path("tree/link").symlink_to("folder")
    command = command_for(name)
    run(program("strace"), "-qqy", "-e", "signal=none", "-o", "strace.txt", *command, env=ENV)
    run("rm", "-rf", "made")
    parsed = trace(*command, env=ENV)
    if "only from Linux 6.19" in parsed["notes"]:
        pytest.skip("needs a kernel whose tracepoints hold paths")
    ours = calls(parsed)
    theirs = [STRACE_LINE.match(line) for line in Path("strace.txt").read_text().splitlines()]
    assert [call["name"] for call in ours] == [line and line[1] for line in theirs]
    compared: list[Optional[str]] = []
    for call, line in zip(ours, theirs):
        assert line and call.get("error") == line[4], line
        reads_proc = "</proc/" in line[2] or "<socket" in line[2] and name != "loopback"
        if not (line[4] or line[3] == "?" or call["name"] in VARYING_RESULTS or reads_proc):
            assert call["result"] == int(line[3], 8 if call["name"] == "umask" else 0), line
        compared += map(check_argument, call["arguments"], split_arguments(line[2]))
    assert min(compared.count(kind) for kind in ("path", "file", "flags")) >= 4


def table_rows() -> list[tuple[str, ...]]:
    text = re.sub(r'"\s+"', "", (ROOT / "src/arch/syscall_table.c").read_text())
    return re.findall(r'\{"(\w+)", (\w+), (\w+),\s+("[^"]*"|NULL)\}', text)


@pytest.mark.parametrize("column, compiler", [(1, "x86_64"), (2, "aarch64")])
def test_the_numbers_are_those_of_the_headers(column: int, compiler: str) -> None:
    ours = {row[0]: row[column] for row in table_rows() if row[column] != "NONE"}
    source = "#include <asm/unistd.h>\n" + "".join(f'"{x[0]}" __NR_{x[0]}\n' for x in table_rows())
    expanded = run(program(f"{compiler}-linux-gnu-gcc"), "-E", "-P", "-", input=source).stdout
    theirs = dict(re.findall(r'"(\w+)" (\d+)', expanded))
    assert len(theirs) > 280 and {name: ours.get(name) for name in theirs} == theirs


def test_the_arguments_are_those_of_the_formats() -> None:
    column, differing, count = 1 if os.uname().machine == "x86_64" else 2, [], 0
    for row in table_rows():
        path = Path(f"/sys/kernel/tracing/events/syscalls/sys_enter_{row[0]}/format")
        if row[column] != "NONE" and row[3] != "NULL" and path.exists():
            count += 1
            theirs = re.findall(r"field:(?!__data_loc).* (\w+);\toffset", path.read_text())[5:]
            differing += [row[0]] * (re.findall(r"(\w+):", row[3]) != theirs)
    # Kernels rename a parameter now and then.
    assert count > 250 and len(differing) < 10, differing
