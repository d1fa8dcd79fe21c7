"""The terminal browser, driven in tmux."""

import contextlib
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
from harness import (
    TACHO,
    needs_root,
    run,
    running,
    scratch,
    tacho,
    wait_until,
    workload,
)
from machines import Machine, big_little, intel_hybrid
from recordings import known, on_two_core_types, three_to_one, with_sharing
from terminal import Terminal, in_terminal


@contextlib.contextmanager
def browsing(line: str, columns: int = 100, before: str = "") -> Iterator[Terminal]:
    """Runs a tacho command between two looks at the terminal's settings.

    `before` holds variables for tacho alone.
    """
    script = f"stty -g >before; sh -c 'echo $$ >pid; exec env {before} {TACHO} {line}'; status=$?"
    script += "; stty -g >after; echo status $status; sleep 100"
    with in_terminal("sh", "-c", f"trap : INT; {script}", columns=columns) as terminal:
        yield terminal


@pytest.fixture(scope="module")
def split() -> Path:
    path = scratch() / "browser.data"
    events = ("-e", "cpu-clock:u,page-faults:u", "--call-graph", "unwind")
    tacho("record", "-N", *events, "-o", path, known(), "split", 200)
    return path


def test_it_opens_on_the_profile_and_tab_changes_the_event(split: Path) -> None:
    with browsing(f"report -i {split} --no-children") as terminal:
        terminal.wait_for(r"event 'cpu-clock:u'.*\n.*Overhead.*\n.*heavy\n.*light\n")
        terminal.press("Tab")
        terminal.wait_for("event 'page-faults:u'.*Tab 2/2")
        terminal.press("?")
        terminal.wait_for("Tab +show the next event")


def test_stacks_open_on_the_hot_code(split: Path) -> None:
    with browsing(f"report -i {split}") as terminal:
        terminal.wait_for(r"Children +Self.*\n.*heavy\n.*light\n")


def test_callers_and_callees_unfold(split: Path) -> None:
    with browsing(f"report -i {split}") as terminal:
        terminal.wait_for("heavy")
        terminal.type("/heavy", "Enter", "e")
        terminal.wait_for(r"callers\n +[\d.]+% split\n +main\n", without=r"\[\.\] light")
        terminal.wait_for(r"callees\n +[\d.]+% work_for \(inlined\)")
        terminal.press("C", "Escape")
        terminal.wait_for(r"\[\.\] light", without="callers")


def test_metrics_are_columns_and_go_by_line() -> None:
    tacho("record", "-M", "page_faults_per_second", workload("faults_or_sums.c"))
    with browsing("report --sort symbol") as terminal:
        terminal.wait_for(r"page_faults_per_second +\+- +Symbol")
        terminal.type("/sums", "Enter")
        terminal.wait_for(r"% +[\d.]+ +[\d.]+ +\[\.\] sums", without=r"\] faults")
        terminal.press("a")
        terminal.wait_for("hot lines")
        terminal.press("M")
        terminal.wait_for(r"\+-[\d.]+ +faults_or_sums.c:\d+")


def test_zoom_and_sort() -> None:
    three_to_one().save()
    with browsing("report --no-children --sort pid,dso") as terminal:
        terminal.wait_for(r"50.00% +101:demo +hot")
        terminal.press("d")
        terminal.wait_for("object hot", without="cold")
        terminal.press("Escape")
        terminal.wait_for("cold")
        terminal.press("t")
        terminal.wait_for("thread 101", without="100:demo")
        terminal.press("Escape")
        terminal.wait_for("100:demo")
        terminal.press("o", "End", "Enter")
        terminal.wait_for(r"▼Shared Object\n.* cold\n")


def test_the_flame_graph_zooms_and_inverts(split: Path) -> None:
    with browsing(f"report -i {split} --no-inline") as terminal:
        terminal.wait_for("heavy")
        terminal.press("g")
        assert 65 < len(terminal.wait_for("│heavy +(?=│light)")) < 85
        terminal.press("i")
        terminal.wait_for("│all.*\n│heavy.*\n│split")
        terminal.press("Down", "Enter")
        terminal.wait_for("│heavy", without="│light")


def test_enter_annotates(split: Path) -> None:
    with browsing(f"report -i {split} --no-children") as terminal:
        terminal.wait_for("heavy")
        terminal.press("Enter")
        terminal.wait_for(r"\[\d+\.\d\d\] │ +\d+ +sink \+= i;")
        terminal.press("s")
        terminal.wait_for(r"\d\.\d\d │", without=r"sink \+= i")
        terminal.press("q")
        terminal.wait_for("Overhead")


def test_it_follows_a_resize(split: Path) -> None:
    with browsing(f"report -i {split}", columns=80) as terminal:
        assert len(terminal.wait_for(".*Tab 1/2")) == 80
        for columns, rows in ((4, 2), (30, 6), (132, 40)):
            terminal.tmux("resize-window", "-x", columns, "-y", rows)
        terminal.wait_for(r"^.{125}Tab 1/2\n(.*\n){38}\? help")


@pytest.mark.parametrize("before", ["", "NO_COLOR=1", "TERM=vt100"])
def test_colour_is_used_only_where_it_is_wanted(split: Path, before: str) -> None:
    with browsing(f"report -i {split}", before=before) as terminal:
        terminal.wait_for("q quit")
        assert bool(re.search(r"\033\[3[1-6]m", terminal.screen("-e"))) == (not before)


def test_a_terminal_without_utf_8_gets_ascii(split: Path) -> None:
    with browsing(f"annotate -i {split} heavy", before="LC_ALL=C") as terminal:
        terminal.wait_for(r"sink \+= i;")
        assert terminal.screen().isascii()


def test_control_characters_in_names_are_escaped() -> None:
    recording = three_to_one()
    recording.name("\033[2Jevil\a")
    recording.save()
    with browsing("report") as terminal:
        terminal.wait_for(re.escape(r"\x1b[2Jevil\x07"))


@pytest.mark.parametrize("end", ["q", "C-c", "TERM", "HUP", "SEGV"])
def test_the_terminal_is_restored_on_any_exit(split: Path, end: str) -> None:
    with browsing(f"report -i {split}", before="ASAN_OPTIONS=handle_segv=0") as terminal:
        terminal.wait_for("q quit")
        if end.isupper():
            run("sh", "-c", f"kill -{end} $(cat pid)")
        else:
            terminal.press(end)
        terminal.wait_for(r"status \d+", without="q quit")
        assert Path("before").read_text() == Path("after").read_text()
        assert terminal.tmux("display", "-p", "#{alternate_on}#{cursor_flag}") == "01\n"


@pytest.mark.parametrize("command", ["report -i FILE", "top -p $$"])
def test_it_ends_when_the_terminal_goes_away_without_a_signal(split: Path, command: str) -> None:
    words = command.replace("FILE", str(split))
    # Only the shell is sent SIGHUP, as long as it lives.
    script = f"trap : HUP; {TACHO} {words} 2>errors; echo $? >new; mv new status"
    with in_terminal("sh", "-c", script) as terminal:
        terminal.wait_for("q quit")
        terminal.tmux("kill-server")
        wait_until(Path("status").exists)
    assert Path("status").read_text() == "0\n", Path("errors").read_text()


def test_a_long_load_shows_progress() -> None:
    recording = three_to_one(samples=20000).pipe()
    Path("start").write_bytes(recording[: len(recording) * 2 // 3])
    Path("rest").write_bytes(recording[len(recording) * 2 // 3 :])
    run("mkfifo", "perf.data", "go")
    with running("sh", "-c", "(sleep 0.5; cat start go rest) >perf.data"):
        with browsing("report") as terminal:
            terminal.wait_for("Reading")
            Path("go").write_text("")
            terminal.wait_for("75.00%")


def test_top_is_live() -> None:
    with running(known(), "split", 600000) as process:
        with browsing(f"top -d 1 -g -p {process.pid}") as terminal:
            terminal.wait_for(r"(?s)lost: 0.*\[\.\] heavy")
            terminal.type("/heavy", "Enter", "Enter")
            terminal.wait_for(r"sink \+= i;")


def test_core_types_merge_and_split() -> None:
    on_two_core_types().save()
    with browsing("report --no-children", columns=80) as terminal:
        terminal.wait_for(r"event 'instructions'(.*\n)+.*cpu_core +cpu_atom.*\n.*on_both")
        terminal.press("T")
        terminal.wait_for(r"IPC.*\n.*on_little\n.* 1\.00 .* 0\.25 +\[\.\] on_both")
        terminal.press("a")
        terminal.wait_for("cpu_core +cpu_atom │")
        terminal.press("q", "M")
        terminal.wait_for("event 'cpu_atom/", without="on_big")


@needs_root
@pytest.mark.parametrize("make", [intel_hybrid, big_little])
def test_top_opens_on_merged_instructions(make: Callable[[], Machine]) -> None:
    settings = " ".join(f"{name}={value}" for name, value in make().environment().items())
    with running(known(), "split", 600000), browsing("top", before=settings) as terminal:
        terminal.wait_for(r"(?s)Merged, by instructions.*IPC +Time +IPC.*heavy")
        terminal.press("T")
        terminal.wait_for("Merged, by CPU time")


def test_mem_and_c2c_open_in_the_browser() -> None:
    with_sharing().save()
    with browsing("mem report") as terminal:
        terminal.wait_for("(?s)Loads by level.*L1 hit.*Remote L3 hit")
        terminal.press("l", "End")
        terminal.wait_for("Memory hierarchy─")
    with browsing("c2c report", columns=140) as terminal:
        terminal.wait_for(r"(?s)false sharing +stats.*stats\.misses.*true sharing")
        terminal.press("Enter")
        terminal.wait_for("true sharing", without="stats.misses")


def test_a_hierarchy_opens_level_by_level(split: Path) -> None:
    with browsing(f"report -i {split} -H --no-children -g none -s dso,sym") as terminal:
        terminal.wait_for(r"Shared Object / Symbol.*\n.*known.*\n.*heavy.*\n.*light")
