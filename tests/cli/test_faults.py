"""Every command when an allocation or a write fails."""

import re
from pathlib import Path

import pytest
from faults import FOLDER, Job, Outcome, assert_survives, fault_in
from harness import TACHO, Word, scratch, tacho
from machines import zen_waiting_for_memory
from recordings import known, on_two_core_types, with_sharing
from scheduler_events import two_taking_turns
from test_series import fill_folder
from traces import CallRecording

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
        "diff --children --markdown --fail-above 5 FILE FILE vs FILE",
        "script --json -i FILE",
        "data convert --to-json out.json -i FILE",
        "explain cs_per_second",
        "list sw",
    ],
)
def test_other_reports(command: str, kind: str) -> None:
    path = str(with_sharing().save().resolve())
    assert_survives(Job([TACHO, *command.replace("FILE", path).split()]), kind)


@pytest.mark.parametrize("kind", ["allocation", "write"])
@pytest.mark.parametrize("command", ["sched latency", "sched timehist -Sw", "why"])
def test_reports_of_waits(command: str, kind: str) -> None:
    path = two_taking_turns().save().resolve()
    assert_survives(Job([TACHO, *command.split(), "-i", path]), kind)


@pytest.mark.parametrize("kind", ["allocation", "write"])
def test_listing_calls(kind: str) -> None:
    built = CallRecording()
    for step, number in enumerate((257, 32, 0, 3), 1):
        built.call(100 * step, 10, number, 3, 4, 1, result=3)
    assert_survives(Job([TACHO, "trace", "-S", "-o", "-", "-i", built.save().resolve()]), kind)


@pytest.mark.parametrize("kind", ["allocation", "write"])
def test_reading_a_folder(kind: str) -> None:
    fill_folder()
    folder = ("-i", Path("f").resolve())
    assert_survives(Job([TACHO, "report", "--stdio", "--time", "-90s", *folder]), kind)
    copy: list[Word] = [TACHO, "inject", "-z", "-o", "perf.data", *folder]
    assert_survives(Job(copy, lambda _: tacho("script", cwd=FOLDER).stdout), kind)


@pytest.mark.parametrize("command", ["report --stdio", "annotate --stdio on_both"])
def test_merging_core_types(command: str) -> None:
    words: list[Word] = [TACHO, *command.split(), "-i", on_two_core_types().save().resolve()]
    assert_survives(Job(words, losses=("cannot annotate on_both",)), "allocation")


def test_topdown_keeps_its_values() -> None:
    job = Job(
        [TACHO, "stat", "--log-fd", 1, "--topdown", "true"],
        lambda run: re.sub(rb".* seconds .*", b"", run.stdout),
        zen_waiting_for_memory().environment(),
    )
    assert_survives(job, "allocation")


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


@pytest.mark.parametrize(
    "status,output,note,passes",
    [
        (0, b"right", "", True),
        (1, b"", "cannot go on", True),
        (0, b"wrong", "no names for app: out of memory", True),
        (0, b"wrong", "", False),
        (0, b"wrong", "app has no symbols", False),
        (0, b"wrong", "No space left on device", False),
        (1, b"", "", False),
        (-11, b"right", "out of memory", False),
    ],
)
def test_only_the_true_cause_excuses(status: int, output: bytes, note: str, passes: bool) -> None:
    clean, outcome = Outcome(0, b"right", "", ""), Outcome(status, output, note, "")
    assert passes != bool(fault_in(outcome, Job([]), "allocation", clean, b"right"))
