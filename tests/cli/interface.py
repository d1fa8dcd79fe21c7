"""What programs rely on: exported symbols, flags and JSON fields. tests/interface has the lists."""

import functools
import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from harness import ROOT, SHARED, TACHO, Result, Word, on_machine, run, scratch, tacho, workload

BASELINES = ROOT / "tests" / "interface"


def exported_symbols(library: Path) -> set[str]:
    listing = run("nm", "--defined-only", "-g" if library.suffix == ".a" else "-D", library).stdout
    return set(re.findall(r"^\w+ [^A] (\S+)$", listing, re.M))


@functools.cache
def command_names(parent: str = "") -> list[str]:
    """Every command under the parent, each followed by its subcommands."""
    section = re.search(r"^Commands:\n((?:  .*\n)+)", tacho(*parent.split(), "--help").stdout, re.M)
    names = re.findall(r"^  (\S+(?: \S+)*)", section[1], re.M) if section else []
    return [each for name in names for each in (name, *command_names(name))]


def flags() -> Iterator[str]:
    """As "stat --event=", where the sign says that it takes a value."""
    option = r"^  (?:(-\S)(?:, |(?=[ [\n]))|    (?=--))(--(?:\[no-\])?[\w-]+)?(\[=| (?=\S))?"
    for name in command_names():
        yield name
        options = tacho(*name.split(), "--help").stdout.split("\nOptions:\n")[1]
        for letter, long, value in re.findall(option, options, re.M):
            spellings = {letter, long.replace("[no-]", ""), long.replace("[no-]", "no-")} - {""}
            yield from (f"{name} {each}{'=' * (value == ' ')}" for each in spellings)
