"""Folders and several files as one recording, and --time by the clock."""

import calendar
import re
import time
from pathlib import Path

import pytest
from harness import TACHO, Word, program, refusal, run, tacho
from recordings import Recording, report, sample_count, shares, with_objects

SECOND = 10**9
SAMPLE_TIME, CLOCK_DATA = 21, 29
START = calendar.timegm((2026, 3, 1, 23, 57, 0))


@pytest.fixture(autouse=True)
def in_utc(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("TZ", "UTC")


def minute(number: int, uptime: int, finished: bool = True) -> Recording:
    """A sample in the middle of each second, in an object that has the minute's number."""
    recording = with_objects([f"m{number}"])
    times = [(uptime + second) * SECOND + SECOND // 2 for second in range(60)]
    for moment in times:
        recording.sample(moment, 0x1010)
    wall = (START + 60 * number) * SECOND
    recording.features[CLOCK_DATA] = recording.pack("IiQQ", 1, -1, wall, uptime * SECOND)
    if finished:
        recording.features[SAMPLE_TIME] = recording.pack("QQ", times[0], times[-1])
    return recording


def segment(number: int) -> str:
    return time.strftime("f/%Y%m%dT%H%M%S.000Z.data", time.gmtime(START + 60 * number))


def fill_folder(restart_at: int = 6) -> None:
    """From 23:57 to 00:03. After a restart, the uptime starts again at 20 s."""
    Path("f").mkdir()
    for number in range(6):
        uptime = 1000 + 60 * number if number < restart_at else 20 + 60 * (number - restart_at)
        minute(number, uptime, finished=number < 5).save(segment(number))


def seconds_by_minute(*words: Word, **options: object) -> dict[int, int]:
    rows = report("--sort", "dso", "-g", "none", *words, **options)["events"][0]["rows"]
    return {int(row["dso"][1:]): row["samples"] for row in rows}


@pytest.mark.parametrize("restart_at", [6, 2])
@pytest.mark.parametrize(
    "times, right",
    [
        ("-90.2s", {4: 31, 5: 60}),
        ("-1m30.2s,-1m", {4: 31}),
        ("-5m,-4m59s", {0: 1, 1: 1}),
        ("23:58,23:59", {1: 60}),
        ("23:59:30,00:00:15.25", {2: 30, 3: 15}),
        ("00:02", {5: 60}),
        (",23:57:10", {0: 10}),
        ("2026-03-01 23:58,23:58:05 2026-03-02T00:01:00,00:01:02", {1: 5, 4: 2}),
        ("2026-03-02", {3: 60, 4: 60, 5: 60}),
        ("2026-03-02T01:58+02:00,23:58:07z", {1: 7}),
        ("1190,1200", {3: 10}),
        ("50%-100%", {3: 60, 4: 60, 5: 60}),
    ],
)
def test_ranges_of_time(times: str, right: dict[int, int], restart_at: int) -> None:
    fill_folder(restart_at)
    assert seconds_by_minute("-i", "f", "--time", times) == right
    files = [word for n in (3, 0, 5, 1, 4, 2) for word in ("-i", segment(n))]
    assert seconds_by_minute(*files, "--time", times) == right


def test_times_of_day_are_local() -> None:
    fill_folder()
    assert seconds_by_minute("-i", "f", "--time", "18:58,18:59", env={"TZ": "EST5"}) == {1: 60}


def test_a_restart_of_the_machine_leaves_one_line_of_time() -> None:
    fill_folder(restart_at=2)
    lines = tacho("script", "-i", "f", "-G", "-F", "time,tod").stdout.splitlines()
    assert [float(line.split()[2][:-1]) for line in lines] == [1000.5 + n for n in range(360)]
    assert lines[-1].split()[:2] == ["2026-03-02", "00:02:59.500000"]
    tacho("repair", "f/")
    assert seconds_by_minute("-i", "f.repaired", "--time", "00:00,00:01") == {3: 60}


def test_only_the_segments_that_are_needed_are_opened() -> None:
    fill_folder()
    words = ("report", "-i", "f", "--time", "2026-03-01 23:58:10,23:59:20")
    trace = (program("strace"), "-o", "calls", "-e", "trace=openat")
    run(*trace, TACHO, *words, env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert set(re.findall(r"f/\w+\.000Z\.data", Path("calls").read_text())) == {
        segment(1),
        segment(2),
    }


@pytest.mark.parametrize("times", ["25:00", "-5", "-5x", "2026-02-30", "04:31:61", "1,2,3", "9,3"])
def test_a_bad_time(times: str) -> None:
    minute(0, 1000).save()
    assert "not a range of time" in refusal("report", "--time", times)


def test_a_time_that_is_not_there() -> None:
    fill_folder()
    assert "began at 2026-03-01 23:57:00" in refusal("report", "-i", "f", "--time", "20:00,21:00")
    late = tacho("script", "-i", segment(0), "--time", "23:59")
    assert not late.stdout and "from 2026-03-01 23:57:00 to" in late.stderr
    clockless = minute(0, 1000)
    del clockless.features[CLOCK_DATA]
    clockless.save()
    assert "-k mono" in refusal("report", "--time", "23:57")
    assert sample_count("--time", "-2s") == 3


def test_what_is_not_one_recording() -> None:
    fill_folder()
    other = minute(0, 1000)
    other.events = [(1, 2)]
    other.save(segment(0))
    Path(segment(1)).write_bytes(b"")
    Path("f/notes.txt").write_text("no recording")
    whole = report("-i", "f", "--sort", "dso")
    notes = tacho("evlist", "-i", "f").stderr
    assert whole["events"][0]["samples"] == 240 and whole["truncated"]
    assert "with other events" in notes and "it is empty" in notes
    assert "other events" in refusal("report", "-i", segment(0), "-i", segment(2))
    assert "count twice" in refusal("report", "-i", segment(2), "-i", "./" + segment(2))
    assert "not a file" in refusal("report", "-i", segment(2), "-i", "-")
    assert "recording itself" in refusal("export", "-i", "f", "--format", "svg", "-o", segment(2))
    Path("empty").mkdir()
    assert "holds no recording" in refusal("report", "-i", "empty")


def test_files_that_overlap_are_summed_and_said_to() -> None:
    minute(0, 1000).save("a")
    second = minute(0, 1000)
    second.sample(1030 * SECOND, 0x1010)
    second.save("b")
    whole = report("-i", "a", "-i", "b")
    assert whole["events"][0]["samples"] == 121 and not whole["truncated"]
    assert "overlaps" in tacho("evlist", "-i", "a", "-i", "b").stderr


@pytest.mark.parametrize(
    "command",
    ["evlist", "buildid-list", "export --format firefox -o -", "archive", "script --json"],
)
def test_other_commands_take_a_folder(command: str) -> None:
    fill_folder()
    tacho(*command.split(), "-i", "f")
    found: object = shares("-i", "f", key="dso")
    assert found == {f"m{n}": pytest.approx(100 / 6, abs=0.01) for n in range(6)}
