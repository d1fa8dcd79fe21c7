"""report, script and their kin, on recordings that are built by hand."""

import os
import re
import resource
import struct
from collections.abc import Callable
from pathlib import Path

import pytest
from harness import SANITIZED, program, refusal, run, tacho
from recordings import (
    PID,
    ROUND,
    Recording,
    report,
    sample_count,
    shares,
    three_to_one,
    with_objects,
)

SPLIT = {"hot": 75, "cold": 25}


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("form", [Recording.file, Recording.pipe])
def test_either_byte_order_and_format_reads_the_same(
    order: str, form: Callable[[Recording], bytes]
) -> None:
    Path("perf.data").write_bytes(form(three_to_one(order)))
    assert shares(key="dso") == SPLIT
    tacho("repair")
    assert shares("-i", "perf.data.repaired", key="dso") == SPLIT


@pytest.mark.parametrize("kind", [81, 83])
def test_both_compressed_kinds_are_read(kind: int) -> None:
    recording = three_to_one()
    Path("records").write_bytes(b"".join(recording.records))
    run(program("zstd"), "records")
    packed = Path("records.zst").read_bytes()
    recording.records = []
    for part in (packed[:50], packed[50:]):
        recording.add(
            kind,
            part if kind == 81 else recording.pack("Q", len(part)) + part + bytes(-len(part) % 8),
        )
    recording.save()
    assert shares(key="dso") == SPLIT


def test_unknown_records_and_features_are_skipped() -> None:
    recording = three_to_one()
    recording.add(200, bytes(16))
    recording.records.insert(5, recording.records.pop())
    recording.features[60] = b"from the future"
    recording.save()
    assert (
        shares(key="dso") == SPLIT and "hostname : host" in tacho("report", "--header-only").stdout
    )


def test_samples_take_the_mapping_and_name_of_their_time() -> None:
    recording = with_objects(["old"])
    recording.sample(30, 0x1000)
    recording.map(0x1000, 0x1000, "/missing/new", time=20)
    recording.name("renamed", time=20)
    recording.sample(10, 0x1000)
    recording.add(ROUND, b"")
    recording.save()
    lines = tacho("script", "-G", "-F", "comm,ip,dso").stdout.split()
    assert lines == ["demo", "1000", "(/missing/old)", "renamed", "1000", "(/missing/new)"]


@pytest.mark.parametrize(
    "words,samples",
    [
        (f"--tid {PID}", 10),
        (f"--pid {PID}", 20),
        ("--comms other", 0),
        ("--dsos cold", 5),
        ("--cpu 1", 10),
        ("--time 1.0,1.0045", 5),
    ],
)
def test_filters(words: str, samples: int) -> None:
    three_to_one().save()
    assert len(tacho("script", "-G", *words.split()).stdout.splitlines()) == samples
    assert (
        sum(
            row["samples"]
            for event in report("--no-children", *words.split())["events"]
            for row in event["rows"]
        )
        == samples
    )


@pytest.mark.parametrize(
    "words,rows",
    [
        ("--dsos app,cold", ["100.00% 0.00% app demo", "25.00% 25.00% cold demo"]),
        ("--dsos cold", ["100.00% 100.00% demo"]),
        ("--dsos app,cold --no-children", ["100.00% cold demo"]),
    ],
)
def test_relative_shares_are_of_the_samples_that_some_row_counts(
    words: str, rows: list[str]
) -> None:
    three_to_one().save()
    relative = ("--percentage", "relative", "-q", "-g", "none", "--sort", "dso,comm")
    lines = tacho("report", *relative, *words.split()).stdout.splitlines()
    assert [" ".join(line.split()) for line in lines if line] == rows


def test_columns_separators_and_limits() -> None:
    three_to_one().save()
    table = ("report", "-q", "-g", "none", "-t", ";", "--sort", "dso")
    assert tacho(*table).stdout.split() == [
        "100.00%;0.00%;app",
        "75.00%;75.00%;hot",
        "25.00%;25.00%;cold",
    ]
    assert tacho(*table, "--no-children", "-n", "--percent-limit", 50).stdout.split() == [
        "75.00%;15;hot"
    ]
    assert tacho(*table, "--no-children", "-F", "period,dso").stdout.split() == [
        "15000;hot",
        "5000;cold",
    ]
    assert re.search(r"SAMPLE events: +20", tacho("report", "--stats").stdout)


def test_call_graphs_fold() -> None:
    three_to_one().save()
    text = tacho(
        "report", "-q", "--no-children", "-g", "folded,0,caller,count", "--sort", "dso"
    ).stdout
    assert re.search(r"^15 0x0*10;0x0*10$", text, re.M), text


def test_a_group_stands_side_by_side() -> None:
    recording = three_to_one()
    recording.events.append((1, 2))
    recording.sample(2 * 10**9, 0x3010, event=1)
    recording.save()
    assert len(tacho("evlist").stdout.split()) == len(report()["events"]) == 2
    text = tacho("report", "-q", "--group", "--no-children", "-g", "none", "--sort", "dso").stdout
    assert text.split() == ["75.00%", "0.00%", "hot", "25.00%", "100.00%", "cold"]


def test_script_prints_perfs_shape() -> None:
    three_to_one(samples=1).save()
    frames = "\t            3010 [unknown] (/missing/cold)\n"
    frames += "\t            1010 [unknown] (/missing/app)\n"
    assert re.fullmatch(
        rf"demo +100 \[000\] +1\.000000: +1000 cpu-clock\S*: \n{re.escape(frames)}\n",
        tacho("script").stdout,
    )
    assert (
        "100/100" in tacho("script", "-F", "+pid").stdout
        and "[000]" not in tacho("script", "-F", "-cpu").stdout
    )
    assert (
        "1.000000000:" in tacho("script", "--ns").stdout
        and "app" not in tacho("script", "--max-stack", 1).stdout
    )
    assert (
        "PERF_RECORD_MMAP 100/100: [0x1000(0x1000)" in tacho("script", "--show-mmap-events").stdout
    )
    assert "PERF_RECORD_COMM: demo:100/100" in tacho("script", "--show-task-events").stdout


def test_lost_samples_are_stated() -> None:
    recording = three_to_one()
    recording.add_timed(2, recording.pack("QQ", 1, 7))
    recording.save()
    assert report()["lost_samples"] == 7 and "7 samples" in tacho("report").stderr


def test_names_stay_text() -> None:
    recording = with_objects(['\033[2J"\udcff'])
    recording.sample(1, 0x1000)
    recording.save()
    assert list(shares(key="dso")) == ['\033[2J"\ufffd']
    for command in ("report", "script"):
        done = tacho(command)
        assert "\033" not in done.stdout + done.stderr and "\\x1b[2J" in done.stdout


@pytest.mark.parametrize(
    "content", [b"", b"hello, world, and more than sixteen bytes", b"PERFILE2"]
)
def test_a_file_that_is_no_recording_is_named(content: bytes) -> None:
    Path("odd").write_bytes(content)
    assert "odd" in refusal("report", "-i", "odd")


def test_a_path_in_a_recording_never_blocks() -> None:
    os.mkfifo("fifo")
    recording = with_objects([])
    for index, path in enumerate((os.path.abspath("fifo"), "/dev/zero", "/dev/stdin"), 1):
        recording.map(0x1000 * index, 0x1000, path)
        recording.sample(index, 0x1000 * index)
    recording.save()
    assert sample_count() == 3 and len(shares(key="dso", timeout=20)) == 3


@pytest.mark.skipif(SANITIZED, reason="sanitizers need address space")
def test_no_size_field_takes_more_memory_than_the_file_justifies() -> None:
    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (256 << 20, 256 << 20))
        resource.setrlimit(resource.RLIMIT_CPU, (5, 5))

    recording = three_to_one(samples=2)
    recording.features |= {
        feature: recording.pack("II", 1, 8) + bytes(16) for feature in (11, 12, 13, 14, 16, 17, 22)
    }
    whole = recording.file()
    for place in range(8, len(whole) - 4, 4):
        Path("perf.data").write_bytes(
            whole[:place] + struct.pack("I", 0x7FFFFFF0) + whole[place + 4 :]
        )
        done = tacho("report", status=None, preexec_fn=cap)
        assert done.returncode in (0, 1) and "out of memory" not in done.stderr, place


def test_too_many_events_are_refused() -> None:
    Path("perf.data").write_bytes(Recording(events=[(1, 0)] * 70000).pipe())
    assert "65536" in refusal("report", timeout=20)


@pytest.mark.parametrize("command", ["report", "script --hybrid-merge", "export --format html"])
def test_an_event_that_is_described_last_has_a_name(command: str) -> None:
    recording = three_to_one()
    recording.add(64, recording.attr(1, 2) + recording.pack("Q", 9))
    Path("perf.data").write_bytes(recording.pipe())
    assert "hot" in tacho(*command.split()).stdout
