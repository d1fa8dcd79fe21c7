"""What perf's users are used to: prefixes, the pager, colour, .perfconfig, and perf itself."""

import os
import pty
import subprocess
from pathlib import Path

import pytest
from harness import TACHO, Word, refusal, run, tacho
from recordings import three_to_one

RED = "\033[31m"


@pytest.fixture(autouse=True)
def recording(isolated: None) -> None:
    three_to_one().save()


def on_terminal(*words: Word, **env: str) -> str:
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **env}
    subprocess.run(
        [TACHO, *map(str, words)], stdout=theirs, stderr=theirs, env=environment, timeout=60
    )
    os.close(theirs)
    chunks = []
    with pytest.raises(OSError):
        while chunk := os.read(ours, 65536):
            chunks.append(chunk)
    os.close(ours)
    return b"".join(chunks).decode()


def script(path: str, text: str) -> str:
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(f"#!/bin/sh\n{text}\n")
    Path(path).chmod(0o755)
    return str(Path(path).parent.resolve())


def perfconfig(text: str) -> None:
    Path.home().mkdir(exist_ok=True)
    (Path.home() / ".perfconfig").write_text(text)


def test_any_unambiguous_prefix_names_an_option() -> None:
    whole = tacho("report", "--no-children", "--sort=dso", "--json").stdout
    assert tacho("report", "--no-chi", "--sor=dso", "--j").stdout == whole
    assert "--show-nr-samples, " in refusal("report", "--show-")


def test_a_prefix_keeps_the_meaning_that_it_had() -> None:
    # --children came after --comms and --compute; --judge after --json.
    assert "--comms" in refusal("diff", "--comm")
    assert "--flame-graph: it needs a value" in refusal("diff", "--flam")
    assert "--fail-above, " in refusal("diff", "--f")


def test_text_on_a_terminal_is_paged_and_coloured() -> None:
    pager = "sed s/^/paged/"
    text = on_terminal("report", "--stdio", PAGER=pager)
    assert all(line.startswith("paged") for line in text.splitlines()) and f"{RED}75.00%" in text
    for words in (["--no-pager", "script"], ["script", "--no-pager"], ["stat", "true"]):
        assert "paged" not in on_terminal(*words, PAGER=pager)
    assert "paged" in on_terminal("script", PERF_PAGER=pager)
    assert RED not in on_terminal("report", "--stdio", NO_COLOR="1")
    assert RED not in on_terminal("report", "--stdio", "--stdio-color", "never")
    assert RED in tacho("report", "--stdio-color=always").stdout
    assert RED not in tacho("report", env={"PAGER": pager}).stdout


def test_a_pager_that_is_missing_or_quits_does_no_harm() -> None:
    assert "75.00%" in on_terminal("report", "--stdio", PAGER="no-such-pager")
    assert on_terminal("script", PAGER="true") == ""
    assert "cannot open missing" in on_terminal("script", "-i", "missing", PAGER="sed s/^/paged/")


def test_perfconfig_gives_defaults_beneath_tachos_settings_and_flags() -> None:
    def header(*words: str) -> str:
        return next(x for x in tacho("report", *words).stdout.splitlines() if "Overhead" in x)

    perfconfig("\ufeff[Report]\r\nsort_order = dso\r\nchildren = OFF\r\n[kmem]\r\ndefault=slab\r\n")
    assert header().split()[1:] == ["Overhead", "Shared", "Object"]
    tacho("config", "report.sort_order=comm")
    assert header().split()[1:] == ["Overhead", "Command"]
    assert header("-s", "symbol").split()[1:] == ["Overhead", "Symbol"]
    assert tacho("config", "report.children").stdout == "report.children=OFF\n"


def test_perfconfig_chooses_the_stacks_and_the_pager() -> None:
    perfconfig("[call-graph]\nrecord-mode = Dwarf\ndump-size = 1024\n[pager]\nscript = off\n")
    assert "paged" not in on_terminal("script", PAGER="sed s/^/paged/")
    tacho("record", "-g", "true")
    assert "sample_stack_user: 1024" in tacho("evlist", "-v").stdout


def test_a_fault_in_perfconfig_stops_nothing() -> None:
    perfconfig("[report]\nchildren = perhaps\n")
    assert ".perfconfig:2: report.children is true or false" in tacho("report").stderr
    perfconfig("[report\n")
    assert ".perfconfig:1: " in tacho("report").stderr
    assert ".perfconfig" not in tacho("report", env={"PERF_CONFIG": "/dev/null"}).stderr


@pytest.mark.parametrize("words", ["kmem stat", "script -s a.py", "report --itrace=i100"])
def test_what_stays_perfs_is_handed_over(words: str) -> None:
    Path("link").mkdir()
    Path("link/perf").symlink_to(TACHO)
    looping = script("loop/perf", f'exec {TACHO} "$@"')
    real = script("real/perf", 'echo "real $*"; exit 7')
    done = run("link/perf", *words.split(), env={"PATH": f"link:{looping}:{real}"}, status=7)
    assert done.stdout == f"real {words}\n" and done.stderr.endswith(f"; running {real}/perf\n")
    assert "stays perf's job" in refusal(*words.split(), env={"PATH": f"link:{looping}"})
