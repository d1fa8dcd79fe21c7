"""Why a stack ends early, the remedy for each cause, and the stacks of 32-bit programs."""

import platform
import re
from pathlib import Path

import pytest
from harness import Word, needs_root, program, run, tacho, workload
from recordings import REGS_USER, USUAL_FIELDS, Recording, report, stacks, with_objects

NO_FRAME_POINTERS = ("-O2", "-fomit-frame-pointer")
each_mode = pytest.mark.parametrize("mode", ["dwarf", "unwind"])
needs_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")


def record(mode: str, *command: Word, event: str = "cpu-clock:u") -> None:
    tacho("record", "-N", "-e", event, "-F", 1000, "--call-graph", mode, *command)


def odd(*flags: str) -> Path:
    return workload("odd_stacks.c", *flags)


def odd_32_bit(*flags: str) -> Path:
    if run("cc", "-m32", "-xc", "-", input="int main() {}", status=None).returncode:
        pytest.skip("needs gcc-multilib")
    # Debian has the kernel's headers for both sizes here.
    return odd("-m32", "-idirafter", "/usr/include/x86_64-linux-gnu", *flags)


def stacks_in(function: str) -> list[list[str]]:
    found = [stack for stack in stacks("--no-inline") if function in stack]
    assert len(found) > 10
    return found


def main_note() -> str:
    """The one note that is about most of the stacks."""
    notes = re.findall(r"stacks \(([\d.]+)%\) (.*)", tacho("report").stderr)
    [text] = [str(text) for share, text in notes if float(share) > 50]
    return text


@each_mode
def test_a_signal_stack_is_left_by_frame_pointers(mode: str) -> None:
    record(f"{mode},16384", odd(*NO_FRAME_POINTERS), "signal-stack")
    assert re.search("signal stack.*-fno-omit-frame-pointer and record with -g", main_note())
    record("fp", odd("-O0"), "signal-stack")
    assert all("main" in stack for stack in stacks_in("leaf"))


@needs_x86
@each_mode
def test_a_fiber_ends_at_its_start(mode: str) -> None:
    record(mode, odd(*NO_FRAME_POINTERS), "fiber")
    assert "fiber" in main_note()
    assert all(stack[1] == "worker" and len(stack) == 3 for stack in stacks_in("leaf"))


@needs_x86
@each_mode
def test_generated_code_is_crossed_once_it_keeps_a_frame_pointer(mode: str) -> None:
    record(mode, odd(*NO_FRAME_POINTERS), "generated", 0)
    assert "generated code with no frame pointer" in main_note()
    record(mode, odd(*NO_FRAME_POINTERS), "generated", 1)
    assert all("main" in stack for stack in stacks_in("leaf"))


@each_mode
def test_deep_recursion_is_whole(mode: str) -> None:
    record(f"{mode},32768", odd(), "recurse", 1100)
    assert all(stack.count("recurse") == 1101 and "main" in stack for stack in stacks_in("leaf"))


@needs_x86
@each_mode
def test_the_limit_of_frames_is_named(mode: str) -> None:
    small_frames = odd_32_bit("-mpreferred-stack-boundary=2")
    record(f"{mode},49152", small_frames, "recurse", 4200)
    assert "tacho's limit of 4096 frames" in main_note()


@needs_x86
@each_mode
@pytest.mark.parametrize("words", ["recurse 2", "signal 0", "signal 1"])
def test_32_bit_stacks_are_whole(mode: str, words: str) -> None:
    record(f"{mode},32768", odd_32_bit(*NO_FRAME_POINTERS), *words.split())
    assert all("main" in stack and stack[-1] == "_start" for stack in stacks_in("leaf"))


@needs_root
@needs_x86
@each_mode
def test_32_bit_stacks_lead_out_of_a_system_call(mode: str) -> None:
    record(mode, odd_32_bit(*NO_FRAME_POINTERS), "kernel", event="cpu-clock")
    assert len(stacks_in("call_kernel")) > 0.8 * len(stacks())


GO_PROGRAM = """
package main

var sink int

func spin(done chan int) {
    for i := 0; i < 400000000; i++ { sink += i }
    done <- 0
}

func main() { done := make(chan int); go spin(done); <-done }
"""


def test_a_goroutines_stack_is_whole() -> None:
    Path("spin.go").write_text(GO_PROGRAM)
    run(program("go"), "build", "spin.go", env={"GOCACHE": str(Path("cache").resolve())})
    for mode in ("dwarf", "unwind"):
        record(mode, "./spin")
        assert report()["stacks"]["whole"] > 0.9 * len(stacks_in("main.spin"))


def test_another_architecture_is_said_not_to_be_unwound() -> None:
    stack_user = 1 << 13
    recording = with_objects(["app"], fields=USUAL_FIELDS | REGS_USER | stack_user)
    recording.describe(6, "riscv64")
    recording.sample(10**9, 0x1010)
    recording.add(9, recording.records.pop()[8:] + recording.pack("3Q", 8, 0, 8))
    recording.save()
    assert "tacho unwinds only" in main_note() and report()["stacks"]["stuck"] == 1


@pytest.mark.parametrize(
    "causes, expected", [((0, 0), "older recording"), ((0, 9), "signal"), ((99, 0), "limit")]
)
def test_stored_counts_keep_their_layout(causes: tuple[int, int], expected: str) -> None:
    recording: Recording = with_objects(["app"])
    recording.sample(10**9, 0x1010)
    recording.add(65, b"tachstk1" + recording.pack("5Q2I16x", 1, 0, 9, 0, 0, *causes))
    recording.save()
    assert expected in main_note() and report()["stacks"]["cut"] == 9
