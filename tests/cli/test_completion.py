"""Completion, typed into each real shell."""

import contextlib
import os
import re


from collections.abc import Iterator
from pathlib import Path

import pytest
from harness import ROOT, SHARED, TACHO, needs_root, needs_shared, on_machine, program, tacho
from terminal import Terminal, in_terminal

SCRIPTS = ROOT / "packaging" / "completion"
BASH_COMPLETION = "/usr/share/bash-completion/bash_completion"
SHELLS = {
    "bash": ("bash --norc", f"source {SCRIPTS}/tacho.bash"),
    "bash-completion": ("bash --norc", f"source {BASH_COMPLETION}; source {SCRIPTS}/tacho.bash"),
    "zsh": ("zsh -f", f"fpath=({SCRIPTS} $fpath); autoload compinit; compinit -uD; bindkey -e"),
    "fish": ("fish", f"set fish_autosuggestion_enabled 0; source {SCRIPTS}/tacho.fish"),
}
# What is typed before Tab, and the line after it.
ANYWHERE = {
    "tacho docto": "tacho doctor ",
    "tacho help docto": "tacho help doctor ",
    "tacho stat --interval-cou": "tacho stat --interval-count ",
    "tacho stat -e task-clock,context-sw": "tacho stat -e task-clock,context-switches ",
    "tacho stat --event=context-sw": "tacho stat --event=context-switches ",
    "tacho record --call-graph dwa": "tacho record --call-graph dwarf ",
    "tacho report -i some_rec": "tacho report -i some_recording ",
    "tacho report --input=some_rec": "tacho report --input=some_recording ",
    "tacho stat -e cs tacho_test_prog": "tacho stat -e cs tacho_test_program ",
    "tacho stat -- cat some_rec": "tacho stat -- cat some_recording ",
}
ON_ZEN4 = {
    "tacho stat -M lpm_ilp_id": "tacho stat -M lpm_ilp_idle ",
    "tacho explain lpm_ilp_id": "tacho explain lpm_ilp_idle ",
    "tacho stat -e ex_ret_brn_tkn_m": "tacho stat -e ex_ret_brn_tkn_misp ",
}
AS_ROOT = {"tacho stat -e sched:sched_swit": "tacho stat -e sched:sched_switch "}


@contextlib.contextmanager
def shell_in_terminal(name: str, *launcher: str) -> Iterator[Terminal]:
    command, setup = SHELLS[name]
    program(command.split()[0])
    if BASH_COMPLETION in setup and not Path(BASH_COMPLETION).exists():
        pytest.skip("needs bash-completion")
    Path("some_recording").touch()
    Path("bin").mkdir()
    Path("bin/tacho").symlink_to(TACHO)
    Path("bin/tacho_test_program").symlink_to("/bin/true")
    # Without this folder, fish starts to read every man page in the background.
    Path("home/.local/share/fish/generated_completions").mkdir(parents=True)
    env = {"PATH": f"{Path('bin').resolve()}:/usr/bin:/bin", "LC_ALL": "C.UTF-8"}
    with in_terminal(*launcher, "env", *command.split(), columns=200, env=env) as terminal:
        terminal.type(f"{setup}; echo READY'!'", "Enter")
        terminal.wait_for("READY!")
        yield terminal


def assert_completes(terminal: Terminal, cases: dict[str, str]) -> None:
    for number, (typed, expected) in enumerate(cases.items()):
        terminal.type(typed, "Tab", f"@{number}@")
        assert terminal.wait_for(f"tacho .*@{number}@") == f"{expected}@{number}@"
        terminal.type("", "C-u")


@pytest.mark.parametrize("shell", SHELLS)
def test_commands_options_events_and_files(shell: str) -> None:
    with shell_in_terminal(shell) as terminal:
        assert_completes(terminal, ANYWHERE | (AS_ROOT if os.geteuid() == 0 else {}))


@needs_shared
@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_the_machines_events_and_metrics(shell: str) -> None:
    machine = (str(SHARED / "tools" / "on-machine"), "zen4", "--sysfs-only", "--")
    with shell_in_terminal(shell, *machine) as terminal:
        assert_completes(terminal, ON_ZEN4)


def answer(*words: str) -> list[str]:
    lines = tacho("complete", "--", *words).stdout.splitlines()
    return [line.split("\t")[0] for line in lines]


def test_every_option_in_the_help_is_offered() -> None:
    for command in set(answer("")[1:]) - {"help", "manual"}:
        documented = re.findall(
            r"^  (?:-., |    )(--\w[\w-]*)", tacho(command, "--help").stdout, re.M
        )
        assert "--help" in documented
        assert set(documented) <= set(answer(command, "--")), command


def test_options_after_the_workload_are_the_workloads() -> None:
    assert answer("stat", "-e", "cs", "ls", "-") == ["program 4"]


def test_a_subcommand_has_its_own_options() -> None:
    assert "report" in answer("stat", "rep")
    assert "--input" in answer("stat", "report", "--inp")


def test_processes_are_offered() -> None:
    assert f"1,{os.getpid()}" in answer("stat", "-p", "1,")


@needs_root
def test_tracepoints_are_offered_by_system_first() -> None:
    assert "sched:" in answer("record", "-e", "sche")
    assert "sched:sched_switch" not in answer("record", "-e", "sche")


def test_events_are_offered_with_their_pmu() -> None:
    done = on_machine("alderlake", "complete", "--", "stat", "-e", "{cycles,cpu_atom/branch-m")
    assert "\n{cycles,cpu_atom/branch-misses/\t" in done.stdout
