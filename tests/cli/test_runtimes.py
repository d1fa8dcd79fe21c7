"""Java and Node.js under their own names, and the notes on other runtimes."""

import functools
import os
import re
import subprocess
from pathlib import Path

import pytest
from harness import ROOT, program, run, running, scratch, tacho, workload
from recordings import Recording, shares

SCRIPT = ROOT / "tests" / "workloads" / "split.js"
EVENT = ("-e", "cpu-clock:u")
# A method that is inlined has no name of its own in the JVM's map.
NO_INLINING = ("-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,Split::*")


@functools.cache
def classes() -> Path:
    run(program("javac"), "-d", scratch() / "classes", SCRIPT.with_name("Split.java"))
    return scratch() / "classes"


def java(milliseconds: int, *flags: str) -> list[str]:
    return [
        program("java"),
        *NO_INLINING,
        *flags,
        "-cp",
        str(classes()),
        "Split",
        f"{milliseconds}",
    ]


def weight(ending: str) -> int:
    """Of the stacks that end so, by the names that people see."""
    text = tacho("export", "--format", "folded", "--samples", "--no-whole-names").stdout
    stacks = [line.rsplit(" ", 1) for line in text.splitlines()]
    return sum(int(count) for stack, count in stacks if stack.endswith(ending))


def assert_three_to_one(caller: str, heavy: str, light: str) -> None:
    more, less = weight(f";{caller};{heavy}"), weight(f";{caller};{light}")
    assert more + less > 200 and 70 < 100 * more / (more + less) < 80


def test_node_has_its_functions_and_leaves_no_files() -> None:
    command = f"mkdir away; cd away; {program('node')} --no-turbo-inlining {SCRIPT}"
    done = tacho(
        "profile", "-F", 4000, *EVENT, "sh", "-c", command, env={"NODE_OPTIONS": "--title=own"}
    )
    pid, title = done.stdout.split()[:2]
    assert title == "own" and done.stderr.count("NODE_OPTIONS") == 1 and "Java" not in done.stderr
    assert not Path(f"/tmp/perf-{pid}.map").exists() and not os.listdir("away")
    assert_three_to_one("both (split.js:14)", "heavy (split.js:2)", "light (split.js:8)")
    text = tacho("report", "--stdio", "-g", "none", "-S", "heavy (split.js:2)").stdout
    assert text.count("heavy") == 1
    assert f"JS:*heavy {SCRIPT}:2:15" in shares("-S", "heavy (split.js:2)")


@pytest.mark.parametrize("words", ["record", "profile --no-runtimes"])
def test_the_environment_can_stay_as_it_is(words: str) -> None:
    text = tacho(*words.split(), *EVENT, "env").stdout
    assert "HOME=" in text and not re.search("NODE_OPTIONS|JAVA_TOOL|PYTHONPERF", text)


@pytest.mark.parametrize("ours, its", [("-N", "--no-warnings"), ("-g", "--perf-basic-prof")])
def test_a_map_stays_if_it_is_the_users_or_the_only_copy(ours: str, its: str) -> None:
    pid = tacho("profile", ours, *EVENT, program("node"), its, "-p", "process.pid").stdout.split()[
        0
    ]
    Path(f"/tmp/perf-{pid}.map").unlink()


def test_java_has_its_methods_and_leaves_no_files() -> None:
    done = tacho("profile", "-F", 4000, *EVENT, *java(800), env={"JAVA_TOOL_OPTIONS": "-Down=kept"})
    pid, own = done.stdout.split()[:2]
    assert own == "kept" and not Path(f"/tmp/perf-{pid}.map").exists()
    assert_three_to_one("Split.both(int)", "Split.heavy(int)", "Split.light(int)")


@pytest.mark.parametrize("flag", ["-Xshare:auto", "-XX:+DisableAttachMechanism"])
def test_a_running_jvm_is_asked_for_its_map_and_not_disturbed(flag: str) -> None:
    with running(*java(60000, flag), stdout=subprocess.PIPE) as process:
        assert process.stdout and process.stdout.readline()
        done = tacho("profile", *EVENT, "-p", process.pid, "sleep", 0.5)
        assert process.poll() is None and not list(Path("/tmp").glob(f"*[-d]{process.pid}.map"))
        assert not Path(f"/tmp/.attach_pid{process.pid}").exists()
        process.terminate()
        assert process.stdout.read() == ""
    assert "-XX:+PreserveFramePointer" in done.stderr
    assert ("Split.heavy(int)" in done.stdout) == (flag not in done.stderr) == ("share" in flag)


def test_a_forked_childs_map_is_stored() -> None:
    for path in set(tacho("record", *EVENT, workload("forked_jit.c")).stdout.split()):
        Path(path).unlink()
    assert shares()["childs_own"] > 10


@pytest.mark.parametrize(
    "file, sampled, switch",
    [
        ("libcoreclr.so", 0x9000, "DOTNET_PerfMapEnabled=1"),
        ("beam.smp", 0x9000, "+JPperf true"),
        ("libjvm.so", 0x9000, "Compiler.perfmap"),
        ("node", 0x9000, "--perf-basic-prof"),
        ("libruby-3.1.so.3.1.2", 0x1000, "--yjit-perf"),
        ("php-fpm8.2", 0x1000, "opcache.jit_debug"),
        ("luajit-2.1.0-beta3", 0x1000, "LUAJIT_USE_PERFTOOLS"),
    ],
)
def test_each_runtime_has_its_switch_named(file: str, sampled: int, switch: str) -> None:
    recording = Recording()
    recording.map(0x9000, 0x1000, "//anon")
    recording.map(0x1000, 0x1000, f"/missing/{file}")
    recording.sample(10**9, sampled + 16)
    recording.save()
    assert switch in tacho("report", "--stdio").stderr


def test_the_32_bit_vdso_has_no_image_to_look_for() -> None:
    recording = Recording()
    recording.map(0xF7000000, 0x1000, "[vdso]")
    recording.sample(10**9, 0xF7000010)
    recording.save()
    notes = tacho("report", "--stdio").stderr
    assert "32-bit vDSO's image is unavailable" in notes and "--symfs" not in notes
