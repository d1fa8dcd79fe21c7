"""Every command when an allocation or a write fails."""

from pathlib import Path

import pytest
from faults import FOLDER, Job, assert_survives
from harness import TACHO, Word, scratch, tacho
from recordings import ADDR, DATA_SRC, USUAL_FIELDS, WEIGHT, known, with_objects

READERS = [
    "report --stdio",
    "report --json",
    "report --stdio --no-children -g none",
    "script",
    "evlist -v",
    "buildid-list",
    "annotate --stdio heavy",
    *(f"export --format {form}" for form in "folded svg html pprof firefox speedscope".split()),
]


@pytest.fixture(scope="module")
def recording() -> Path:
    path = scratch() / "faults.data"
    tacho(
        "record",
        "-N",
        "-e",
        "cpu-clock:u",
        "-F",
        200,
        "--call-graph",
        "dwarf,1024",
        "-o",
        path,
        known("-g0", "-static"),
        "split",
        40,
    )
    return path


@pytest.mark.parametrize("kind", ["allocation", "write"])
@pytest.mark.parametrize("command", READERS)
def test_reading(command: str, kind: str, recording: Path) -> None:
    assert_survives(Job([TACHO, *command.split(), "-i", recording]), kind)


def test_tables_that_cannot_be_read_are_not_taken_for_missing() -> None:
    # In the vDSO, where frame pointers alone would skip a caller.
    sampling = ("-e", "cpu-clock:u", "-F", 200, "--call-graph", "dwarf,1024")
    tacho("record", "-N", *sampling, known("-static"), "clocks", 5000000)
    words = ("script", "-F", "ip,sym,srcline", "-i", Path("perf.data").resolve())
    assert "known.c:" in tacho(*words).stdout
    assert_survives(Job([TACHO, *words]), "allocation")


@pytest.mark.parametrize("kind", ["allocation", "write"])
@pytest.mark.parametrize(
    "command",
    [
        "mem report -i FILE",
        "c2c report -i FILE",
        "diff FILE FILE",
        "explain cs_per_second",
        "list sw",
    ],
)
def test_other_reports(command: str, kind: str) -> None:
    built = with_objects(["app"], fields=USUAL_FIELDS | ADDR | WEIGHT | DATA_SRC)
    built.sample(1, 0x1000, access=(64, 9, 2 | 16 << 19))
    assert_survives(
        Job([TACHO, *command.replace("FILE", str(built.save().resolve())).split()]), kind
    )


@pytest.mark.parametrize("kind", ["allocation", "write"])
def test_writing_files(kind: str, recording: Path) -> None:
    assert_survives(
        Job([TACHO, "repair", recording, "copy"], lambda _: (FOLDER / "copy").read_bytes()), kind
    )
    assert_survives(
        Job(
            [TACHO, "config", "top.order=time"],
            lambda _: (FOLDER / ".config/tacho/config").read_text(),
        ),
        kind,
    )


@pytest.mark.parametrize("kind", ["allocation", "write"])
def test_measuring(kind: str) -> None:
    assert_survives(
        Job(
            [TACHO, "stat", "-x,", "--log-fd", 1, "-e", "cs:u", "-M", "CPUs_utilized", "true"],
            lambda run: run.stdout.count(b","),
        ),
        kind,
    )
    record: list[Word] = [
        TACHO,
        "record",
        "-N",
        "-e",
        "faults:u",
        "-c",
        1,
        "--call-graph",
        "unwind",
        known("-g0", "-static"),
        "pages",
    ]
    assert_survives(Job(record, lambda _: "main" in tacho("script", cwd=FOLDER).stdout), kind)
