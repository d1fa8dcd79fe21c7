"""Man pages say what the help says."""

import re
import shutil
from pathlib import Path

import pytest
from harness import refusal, run, tacho
from interface import command_names


def words(text: str) -> str:
    return " ".join(text.split())


@pytest.mark.skipif(not shutil.which("groff"), reason="needs groff")
def test_every_command_has_a_clean_page_with_all_its_options() -> None:
    tacho("manual", "--folder", "man")
    names = command_names()
    pages = {name: Path("man", f"tacho-{name.replace(' ', '-')}.1") for name in names}
    assert set(Path("man").iterdir()) == {*pages.values(), Path("man/tacho.1")}
    for name, page in pages.items():
        shown = run("groff", "-man", "-Tascii", "-ww", "-P-cbou", "-rLL=2000n", page)
        assert shown.stderr == "", name
        options = tacho(*name.split(), "--help").stdout.split("\nOptions:\n")[1]
        assert words(options.rsplit("--help", 1)[0]) in words(shown.stdout), name


def test_the_main_page_names_every_command() -> None:
    listed = re.findall(r"^\.BR tacho\\-(\S+) \(1\)", tacho("manual").stdout, re.M)
    assert [name.replace("\\", "") for name in listed] == [
        name for name in command_names() if " " not in name
    ]


def test_an_unknown_command_has_no_page() -> None:
    assert "'frobnicate'" in refusal("manual", "frobnicate")
