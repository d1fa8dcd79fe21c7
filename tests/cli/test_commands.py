"""What every command shares: help, and refusing what tacho lacks."""

import re

from harness import refusal, tacho


def commands() -> list[str]:
    names = re.findall(r"^  (\S+)  ", tacho("--help").stdout, re.M)
    assert "version" in names
    return names


def test_every_command_has_help() -> None:
    for name in commands():
        assert tacho(name, "--help").stdout.startswith(f"Usage: tacho {name}")
        assert tacho("help", name).stdout == tacho(name, "--help").stdout


def test_an_unknown_flag_is_refused_by_name() -> None:
    for name in commands():
        assert "--frobnicate" in refusal(name, "--frobnicate")


def test_a_perf_command_that_tacho_lacks_is_refused_by_name() -> None:
    assert "perf's 'kmem'" in refusal("kmem", "record", env={"PATH": ""})


def test_a_mistyped_command_gets_the_nearest() -> None:
    assert "did you mean 'version'" in refusal("verison")
