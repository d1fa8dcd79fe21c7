"""Figures and notes that two features, or two commands, must agree on."""

import json
import re
import struct
from pathlib import Path

from harness import refusal, tacho, workload
from recordings import PID, Recording, padded, shares, three_to_one


def test_another_event_does_not_dilute_the_unnamed_share() -> None:
    recording = Recording(events=[])
    clock, waits = recording.add_event("cpu-clock"), recording.add_event("waits", config=3)
    at = recording.map_landmarks()
    recording.map(0x7000000, 4096, "/nowhere/stripped")
    for time in range(1, 2001):
        event = clock if time <= 50 else waits
        recording.sample(time, 0x7000010 if time <= 8 else at["on_big"], event=event)
    recording.save()
    assert "16.00% of the samples of cpu-clock have no symbol" in tacho("report", "--stdio").stderr


def test_profile_and_report_agree_on_self_and_mark_inlined_code() -> None:
    text = tacho("profile", workload("inlined.c", "-O2")).stdout
    row = re.search(r"([\d.]+)% +[\d.]+% +holder .*\n +(\d+)% in helper \(inlined\)", text)
    assert row, text
    assert abs(float(row[1]) - shares("--no-children")["holder"]) < 0.02
    assert 50 < int(row[2]) <= float(row[1]) + 1


def test_each_program_of_one_pid_has_its_own_track() -> None:
    recording = Recording()
    recording.name("first")
    recording.sample(1, 0x1000)
    recording.add_timed(3, struct.pack("<II", PID, PID) + padded("second"), 2, misc=1 << 13)
    recording.sample(3, 0x1000)
    recording.add_timed(4, struct.pack("<IIIIQ", PID, 1, PID, 1, 4), 4)
    recording.add_timed(7, struct.pack("<IIIIQ", PID, 1, PID, 1, 5), 5)
    recording.name("third", time=6)
    recording.sample(7, 0x1000)
    recording.save()
    threads = json.loads(tacho("export", "--format", "firefox").stdout)["threads"]
    assert [(x["name"], x["pid"], x["tid"]) for x in threads] == [
        (name, f"{PID}{suffix}", f"{PID}{suffix}")
        for name, suffix in (("first", ""), ("second", ".1"), ("third", ".2"))
    ]
    assert len(json.loads(tacho("export", "--format", "speedscope").stdout)["profiles"]) == 3


def test_no_flag_is_dropped_silently() -> None:
    three_to_one().save()
    assert "sample_type" in tacho("evlist", "-v").stdout
    for command in ("report", "script", "mem report"):
        assert "other.data" in refusal(*command.split(), "-i", "perf.data", "-i", "other.data")
    assert "given twice" in refusal("stat", "report", "-i", "perf.data", "-i", "other.data")
    tacho("manual", "--folder", "pages")
    assert Path("pages/tacho-evlist.1").exists()


def test_wide_characters_keep_columns_aligned() -> None:
    recording = Recording()
    for tid, name in enumerate(("日本語", "abcdef", "e\u0301"), PID):
        recording.name(name, tid)
        recording.sample(1, 0x1000, tid=tid)
    recording.save()
    lines = tacho("report", "-q", "-g", "none", "-F", "comm,sample").stdout.splitlines()[:3]
    assert sorted(len(line) for line in lines) == [20, 23, 24]
