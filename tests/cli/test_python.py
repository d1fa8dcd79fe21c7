"""Python's frames. TACHO_PYTHONS names more interpreters to try, with colons between them."""

import collections
import functools
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import (
    ROOT,
    TACHO,
    Word,
    as_nobody,
    needs_root,
    perf_peers,
    program,
    run,
    running,
    scratch,
    tacho,
    wait_until,
)

pytestmark = needs_root

SYSTEM = "/usr/bin/python3"
PYTHONS = [SYSTEM, *filter(None, os.environ.get("TACHO_PYTHONS", "").split(":"))]
SCRIPT = ROOT / "tests" / "workloads" / "interpreted.py"
RECORD = ("record", "-e", "cpu-clock", "-F", "2000", "-N")
UNWIND = (*RECORD, "--call-graph", "unwind,16384")
MISSING = "Python's own frames are missing"
Stack = list[str]

each_python = pytest.mark.parametrize("python", PYTHONS)


@pytest.fixture(autouse=True)
def needs_bpf() -> None:
    if lack_of_bpf():
        pytest.skip(lack_of_bpf())


@functools.cache
def lack_of_bpf() -> str:
    """Only what the build or the machine lacks; a program that fails to load fails the tests."""
    said = tacho(*UNWIND, "-o", scratch() / "probe.data", program(SYSTEM), SCRIPT, "split", 0.02)
    found = re.search("built without BPF|may not load BPF|does not load BPF", said.stderr)
    return found[0] if found else ""


def stacks(*words: Word, path: Word = "perf.data") -> list[Stack]:
    """Each sample's functions, outermost first, without their places."""
    text = tacho("script", "-i", path, "-F", "ip,sym", *words).stdout
    lines = [sample.strip().splitlines() for sample in text.split("\n\n") if sample.strip()]
    return [[line.split()[1] for line in reversed(sample)] for sample in lines]


def share(found: list[Stack], *chain: str) -> float:
    """The percentage of stacks with these functions, in this order."""

    def has_chain(stack: Stack) -> bool:
        rest = iter(stack)
        return all(any(f".{name}".endswith(f".{wanted}") for name in rest) for wanted in chain)

    return 100 * sum(map(has_chain, found)) / len(found)


def assert_split(found: list[Stack]) -> None:
    working = [stack for stack in found if "work" in stack]
    assert len(working) > len(found) / 2
    assert share(working, "<module>", "split", "serve", "heavy", "work") == pytest.approx(75, abs=5)
    assert share(working, "serve", "<lambda>", "light", "work") == pytest.approx(25, abs=5)


@functools.cache
def split_recording(python: str) -> Path:
    path = scratch() / f"split-{PYTHONS.index(python)}.data"
    tacho(*UNWIND, "-o", path, python, SCRIPT, "split", 0.7)
    return path


def cpu_seconds(pid: int) -> float:
    return int(Path(f"/proc/{pid}/stat").read_text().split()[13]) / os.sysconf("SC_CLK_TCK")


def line_of(text: str) -> int:
    return next(n for n, line in enumerate(SCRIPT.read_text().splitlines(), 1) if text in line)


@each_python
def test_work_is_split_under_the_right_callers(python: str) -> None:
    assert_split(stacks(path=split_recording(python)))


@each_python
def test_lines_are_python_lines(python: str) -> None:
    words = ("report", "-i", split_recording(python), "--stdio", "-g", "none", "-s", "srcline")
    rows = re.findall(r"([\d.]+)% +[\d.]+% +interpreted.py:(\d+)", tacho(*words).stdout)
    totals = {int(line): float(total) for total, line in rows}
    assert totals[line_of("the hot line")] > 70
    assert totals[line_of("work(30)")] == pytest.approx(3 * totals[line_of("work(10)")], rel=0.3)


@each_python
def test_line_tables_read_as_the_interpreter_reads_them(python: str) -> None:
    source = ROOT / "src" / "runtime" / "python" / "lines.c"
    includes = (f"-I{ROOT / 'src'}", f"-I{ROOT / 'include'}")
    run("cc", "-shared", "-fPIC", *includes, source, "-o", "lines.so")
    assert int(run(python, SCRIPT.with_name("line_tables.py"), "./lines.so").stdout) > 5000


@each_python
def test_plumbing_is_folded_unless_asked_for(python: str) -> None:
    evaluator = "_PyEval_EvalFrameDefault"
    folded = stacks("--no-inline", path=split_recording(python))
    assert not any(evaluator in stack for stack in folded if "work" in stack)
    whole = stacks("--no-inline", "--show-interpreter", path=split_recording(python))
    # The key function is called from C, so it gets an evaluator of its own.
    assert share(whole, "serve", evaluator, "<lambda>", "work", evaluator) > 15


def test_views_agree_on_what_is_folded() -> None:
    words = ("report", "-i", split_recording(SYSTEM), "--stdio", "--no-children", "-s", "sym")
    rows = [
        sorted(re.findall(r"^ +[\d.]+% +\[.*", tacho(*words, "-g", graph).stdout, re.M))
        for graph in ("none", "flat")
    ]
    assert rows[0] == rows[1] and any(" work (" in row for row in rows[0])
    assert {len(s) for s in stacks("--no-inline", "--max-stack", 2, path=words[2])} <= {1, 2}


@each_python
def test_short_calls_pair_with_their_own_native_frames(python: str) -> None:
    tacho(*UNWIND, python, SCRIPT, "alternate")
    pairs = collections.Counter(
        (function, operation)
        for stack in stacks("--show-interpreter")
        for function in {"multiply", "divide"} & set(stack)
        for operation, pattern in [("*", r"Number_Multiply|^\w+_mul\b"), ("/", "Divide|divrem")]
        if any(re.search(pattern, name) for name in stack[stack.index(function) + 1 :])
    )
    assert pairs["multiply", "*"] + pairs["divide", "/"] > 100
    assert pairs["multiply", "/"] + pairs["divide", "*"] == 0


@each_python
def test_each_thread_has_its_own_frames(python: str) -> None:
    tacho(*UNWIND, python, SCRIPT, "threads", 0.15)
    by_thread = collections.defaultdict(set)
    for sample in tacho("script", "-F", "tid,ip,sym").stdout.split("\n\n"):
        for name in re.findall(r" (heavy|light) \(", sample):
            by_thread[sample.split()[0]].add(name)
    assert sorted(map(sorted, by_thread.values())) == [["heavy"], ["light"]]


@each_python
def test_forks_and_freed_code_keep_their_names(python: str) -> None:
    tacho(*UNWIND, python, SCRIPT, "forks")
    found = [stack for stack in stacks() if "work" in stack]
    for name in ("first_in_parent", "second_in_parent", "first_in_child", "second_in_child"):
        assert share(found, "forks", name, "heavy") == pytest.approx(25, abs=8)


@each_python
def test_names_beyond_ascii(python: str) -> None:
    script = shutil.copy(SCRIPT, "größe 😀.py")
    tacho(*UNWIND, python, script, "größe_函数", 0.1)
    assert re.search(r"größe_函数 \(.*größe 😀.py:\d+\)", tacho("script").stdout)


@each_python
def test_attaching(python: str) -> None:
    with running(python, SCRIPT, "ready_then_split", 60, stdout=subprocess.PIPE) as process:
        assert process.stdout and process.stdout.readline()
        with running(TACHO, *UNWIND, "-p", process.pid) as recorder:
            wait_until(lambda: Path("perf.data").exists())
            start = cpu_seconds(process.pid)
            wait_until(lambda: cpu_seconds(process.pid) > start + 0.6)
            recorder.terminate()
            recorder.wait()
    assert_split(stacks())


def test_a_child_in_a_container_with_no_stack_copies() -> None:
    container = (program("unshare"), "--pid", "--mount", "--fork")
    if run(*container, "true", status=None).returncode:
        pytest.skip("needs namespaces")
    tacho(*RECORD, "-g", *container, SYSTEM, SCRIPT, "split", 1)
    assert_split(stacks())


def test_each_file_of_a_series_names_its_functions() -> None:
    tacho(*UNWIND, "--switch-output=40K", SYSTEM, SCRIPT, "split", 0.5)
    found = [stacks(path=path) for path in sorted(Path().glob("perf.data.2*"))]
    assert sum(bool(part) and share(part, "serve", "work") > 50 for part in found) >= 2


@pytest.mark.parametrize(
    "words", [("--call-graph", "unwind,65528"), ("--call-graph", "dwarf", "-z"), ("-g", "-m", 2)]
)
def test_other_ways_to_record(words: tuple[Word, ...]) -> None:
    tacho(*RECORD, *words, SYSTEM, SCRIPT, "split", 0.2)
    assert share(stacks(), "serve", "work") > 30
    assert "damaged" not in tacho("report", "--stdio").stderr


def test_deep_stacks_say_that_they_are_cut() -> None:
    tacho(*UNWIND, SYSTEM, SCRIPT, "descend", 0.05)
    assert max(stack.count("descend") for stack in stacks()) > 500
    assert "innermost 512" in tacho("report", "--stdio").stderr


def test_perf_reads_the_recording() -> None:
    path = split_recording(SYSTEM)
    for perf in perf_peers() or pytest.skip("needs perf"):
        theirs = run(perf, "script", "-i", path, "-F", "tid").stdout
        assert len(theirs.split()) == len(stacks(path=path))


def test_the_program_can_be_left_out() -> None:
    tacho(*UNWIND, "--no-python-frames", SYSTEM, SCRIPT, "split", 0.05)
    assert share(stacks(), "work") == 0


def test_an_unknown_version_gets_a_note_and_no_frames() -> None:
    known = int(run(SYSTEM, "-c", "import sys; print(sys.hexversion)").stdout)
    symbols = run(program("readelf"), "--dyn-syms", "-W", SYSTEM).stdout
    found = re.search(r": (\w+) +\d+ OBJECT .* \d+ Py_Version", symbols)
    if not found:
        pytest.skip("needs a static Python 3.11 or later")
    base = re.findall(r"LOAD +\w+ (\w+)", run("readelf", "-lW", SYSTEM).stdout)[0]
    image, offset = bytearray(Path(SYSTEM).read_bytes()), int(found[1], 16) - int(base, 16)
    assert int.from_bytes(image[offset : offset + 4], "little") == known
    for minor, cause in [(40, "is version 3.40"), (9, "does not lay its objects out")]:
        image[offset + 2] = minor
        copy = Path(f"python3.{minor}")
        copy.write_bytes(image)
        copy.chmod(0o755)
        said = tacho(*UNWIND, copy.resolve(), SCRIPT, "split", 0.05).stderr
        assert MISSING in said and cause in said
        assert cause in tacho("report", "--stdio").stderr and share(stacks(), "work") == 0


@each_python
def test_an_ordinary_user_gets_frames_or_the_reason(python: str) -> None:
    script = shutil.copy(SCRIPT, scratch())
    done = as_nobody("profile", "-F", 2000, python, script, "split", 0.6)
    if run(python, "-c", "import sys; exit(sys.version_info < (3, 12))", status=None).returncode:
        assert MISSING in done.stdout and "record as root" in done.stdout
    else:
        assert MISSING not in done.stdout
        text = as_nobody("export", "--format", "folded", "-o", "-").stdout
        rows = [line.rsplit(" ", 1) for line in text.splitlines()]
        weight = {n: sum(int(w) for s, w in rows if f"::{n}:" in s) for n in ("heavy", "serve")}
        assert 100 * weight["heavy"] / weight["serve"] == pytest.approx(75, abs=5)


@each_python
def test_why_names_the_function_that_waits_and_the_gil(python: str) -> None:
    answer = json.loads(tacho("why", "--json", python, SCRIPT, "waits", 0.1).stdout)
    kinds = {(wait["kind"], (wait["function"] or "").split(" ")[0]) for wait in answer["waits"]}
    # Before 3.11, time.sleep calls select.
    assert kinds & {("sleep", "nap"), ("poll", "nap")} and ("child", "in_parallel") in kinds
    has_gil = "free-threading" not in run(python, "-VV").stdout
    assert (("GIL", "work") in kinds) == has_gil


@each_python
def test_why_names_the_functions_of_threads_that_were_waiting_already(python: str) -> None:
    with running(python, SCRIPT, "hang", 60, stdout=subprocess.PIPE) as process:
        assert process.stdout and process.stdout.readline()
        tasks = list(Path(f"/proc/{process.pid}/task").iterdir())
        wait_until(lambda: all(" S " in (task / "stat").read_text() for task in tasks))
        answer = json.loads(tacho("why", "--json", "-p", process.pid, "sleep", 0.1).stdout)
    calls = {(wait["function"] or "").split(" ")[0]: wait["call"] for wait in answer["waits"]}
    assert "nap" in calls and calls["take"].endswith("get")


def test_a_folded_sample_keeps_its_instruction() -> None:
    words = ("script", "-i", split_recording(SYSTEM), "-G", "-F", "ip,sym,insnlen")
    lines = [line for line in tacho(*words).stdout.splitlines() if " work " in line]
    assert lines and all(" ilen: " in line for line in lines)
