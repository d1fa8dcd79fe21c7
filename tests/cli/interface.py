"""What programs rely on: exported symbols, flags and JSON fields. tests/interface has the lists."""

import functools
import json
import re
from collections.abc import Iterator
from pathlib import Path

from harness import ROOT, SHARED, TACHO, on_machine, run, tacho
from recordings import known

BASELINES = ROOT / "tests" / "interface"
RELEASE = 3  # the one being made; as in src/cli/options.c


def exported_symbols(library: Path) -> set[str]:
    listing = run("nm", "--defined-only", "-g" if library.suffix == ".a" else "-D", library).stdout
    return set(re.findall(r"^\w+ [^A] (\S+)$", listing, re.M))


@functools.cache
def command_names(parent: str = "") -> list[str]:
    """Every command under the parent, each followed by its subcommands."""
    text = tacho(*parent.split(), "--help").stdout
    section = re.search(r"^Commands:\n((?:  .*\n)+)" if parent else r"(?s)\n\n(.*)", text, re.M)
    names = re.findall(r"^  (\S+(?: \S+)*)", section[1], re.M) if section else []
    names = names if parent else sorted(names, key=lambda name: str(name).replace("-", "_"))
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


def date_new_flags(new: set[str], released: set[str]) -> None:
    """Tells the parser which options must yield to older ones that start alike."""
    with open(ROOT / "src" / "cli" / "later_flags.h", "a") as rows:
        for command, name in (
            flag.rstrip("=").split(" --") for flag in sorted(new) if " --" in flag
        ):
            if command in released:
                rows.write(f'{{.command = "{command}", .name = "{name}", .release = {RELEASE}}},\n')


def symbols() -> Iterator[str]:
    yield from exported_symbols(TACHO.parent / "libtacho.so")


def field_paths(value: object, path: str) -> Iterator[str]:
    """As "report.events[].name: str"."""
    if isinstance(value, dict):
        for name, inner in value.items():
            # A tree's levels all have the same fields.
            yield from field_paths(inner, f"{path.removesuffix(f'.{name}[]')}.{name}")
    elif isinstance(value, list):
        for inner in value:
            yield from field_paths(inner, f"{path}[]")
    elif value is not None:
        yield f"{path}: {'number' if type(value) in (int, float) else type(value).__name__}"


def document_fields(command: str, *words: str) -> Iterator[str]:
    text = tacho(*command.split(), "--json", *words).stdout
    return field_paths(json.loads(text), command)


def line_fields(text: str) -> Iterator[str]:
    for line in text.splitlines():
        yield from field_paths(json.loads(line), "stat")


def json_fields() -> Iterator[str]:
    """Those that need no simulated machine."""
    for _ in range(2):
        tacho("record", "-N", "-e", "cpu-clock:u", "--call-graph", "unwind", known(), "split", 50)
    for command in ("report", "diff", "doctor"):
        yield from document_fields(command)
    yield from document_fields("list", "sw")
    for flags in ("-r 2", "-I 10", "-M CPUs_utilized"):
        words = ("-j", "--log-fd", "1", "-e", "cs:u", *flags.split())
        yield from line_fields(tacho("stat", *words, "sleep", "0.05").stdout)


def simulated_json_fields() -> Iterator[str]:
    run(SHARED / "tools" / "make-mem-recording", "--scenario", "all", "perf.data")
    yield from document_fields("mem report")
    yield from document_fields("c2c report")
    run(SHARED / "tools" / "make-hybrid-recording", "perf.data")
    yield from document_fields("report")
    yield from field_paths(
        json.loads(on_machine("zen4", "list", "--json", "metric").stdout), "list"
    )
    for flags in ("-A", "--per-core", "--per-die", "--per-socket", "--per-node"):
        words = ("-j", "--log-fd", "1", "-a", flags, "-M", "TopdownL1")
        yield from line_fields(on_machine("zen4", "stat", *words, "true").stdout)
