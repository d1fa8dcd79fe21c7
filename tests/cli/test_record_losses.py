"""What a recording could lack or lose, and what it says then."""

import os
import re
import signal
from pathlib import Path

import pytest
from harness import (
    TACHO,
    Word,
    as_nobody,
    needs_root,
    paranoid_level,
    perf_peers,
    refusal,
    run,
    running,
    tacho,
    wait_until,
    workload,
)
from recordings import Recording, known, report, sample_count, shares, stacks, three_to_one

RECORD = ("record", "-N", "-o", "perf.data", "-e", "cpu-clock:u")
FOREVER = 600000


def said_samples(messages: str) -> int:
    return int(re.findall(r"\((\d+) samples\)", messages)[0])


def event_names(path: Path) -> list[str]:
    return tacho("evlist", "-i", path).stdout.split()


def record_twice_more() -> dict[str, bytes]:
    for _ in range(2):
        tacho("record", "-N", "-o", "perf.data", "-e", "faults:u", "true")
    return {name: Path(name).read_bytes() for name in ("perf.data", "perf.data.old")}


def test_a_series_and_other_recordings_in_its_folder_leave_each_other_whole() -> None:
    with running(TACHO, *RECORD, "--switch-output", known(), "split", FOREVER) as process:
        wait_until(lambda: Path("perf.data").exists() and sample_count())
        others = record_twice_more()
        process.send_signal(signal.SIGUSR2)
        wait_until(lambda: list(Path().glob("perf.data.unfinished-*")))
        process.terminate()
        messages = process.communicate(timeout=30)[1]
    series = list(Path().glob("perf.data.2*"))
    assert [event_names(path) for path in series] == [["cpu-clock:u"]] * 2
    assert sum(sample_count("-i", path) for path in series) == said_samples(messages)
    assert others == {name: Path(name).read_bytes() for name in others}
    assert len(list(Path().glob("perf.data*"))) == 4


@pytest.mark.parametrize("harm", ["mv perf.data moved", "rm perf.data"])
def test_a_recording_that_loses_its_name_is_found_or_saved(harm: str) -> None:
    script = f"{known()} split 40; until [ -e perf.data ]; do sleep 0.01; done; {harm}"
    messages = tacho(*RECORD, "sh", "-c", script).stderr
    path = re.findall(r"this recording is (\S+)", messages)[0]
    assert sample_count("-i", path) == said_samples(messages) > 0
    assert "known" in tacho("profile", "sh", "-c", script).stdout


def test_a_flight_recorder_unwinds_first_and_keeps_the_newest() -> None:
    script = f"{known()} split 400; {known()} clocks 100000"
    tacho(*RECORD, "--overwrite", "--call-graph", "unwind", "-F", 2000, "sh", "-c", script)
    found = stacks("--no-inline")
    assert sum(stack[1:3] == ["split", "main"] for stack in found) + report()["lost_samples"] > 600

    small = ("--overwrite", "--call-graph", "unwind", "-m", "4K")
    tacho(*RECORD, *small, "sh", "-c", f"{known()} clocks 1000000; exec {known()} split 100")
    kept = report()
    assert 0 < sample_count() <= 64 * (os.cpu_count() or 1) and "clocks" not in shares()
    assert sum(kept["stacks"][end] for end in ("whole", "joined", "cut", "stuck")) == sample_count()


def test_a_signal_writes_what_an_unwinding_flight_recorder_holds() -> None:
    script = f"{known()} split 50; touch ran; sleep 600"
    with running(
        TACHO, *RECORD, "--overwrite", "--call-graph=unwind", "sh", "-c", script
    ) as process:
        wait_until(Path("ran").exists)
        assert sample_count() == 0
        process.send_signal(signal.SIGUSR2)
        wait_until(sample_count)
    assert ["heavy", "split", "main"] in [stack[:3] for stack in stacks("--no-inline")]


@pytest.mark.parametrize("flags, rest", [("", ""), ("--call-graph=unwind", ""), ("", "forks")])
def test_lost_mappings_are_read_again_and_their_span_is_stated(flags: str, rest: str) -> None:
    libraries = [
        workload("swaps_library.c", "-shared", "-fPIC", f"-DFUNCTION={name}")
        for name in ("first", "second")
    ]
    on_one_cpu = ("taskset", "-c", str(min(os.sched_getaffinity(0))))
    command: list[Word] = [
        *on_one_cpu,
        workload("swaps_library.c", "-ldl"),
        *libraries,
        *rest.split(),
    ]
    messages = tacho(*RECORD, "-F", 1000, *flags.split(), *command).stderr
    whole = report()
    (note,) = [x for x in whole["notes"] if "mappings were lost" in x]
    assert whole["lost_samples"] == 0 and note in messages and "%) were lost" not in messages
    spans = [(float(a), float(b)) for a, b in re.findall(r"from ([\d.]+) to ([\d.]+) s", note)]
    for tool in (TACHO, *perf_peers()):
        lines = run(tool, "script", "-i", "perf.data", "-G", "-F", "time,ip,sym").stdout
        samples = [(float(at), name) for at, name in re.findall(r"([\d.]+): +\w+ (\S+)", lines)]
        sure = [name for at, name in samples if not any(a <= at <= b for a, b in spans)]
        assert "first" not in sure and sure.count("second") > 50, tool


def test_what_perfs_tracking_event_lost_is_not_samples() -> None:
    recording: Recording = three_to_one()
    recording.events.append((1, 9))
    recording.lose(2 * 10**9, 12)
    recording.add(13, recording.pack("QIIQIIQ", 10, 0, 0, 0, 0, 0, 2))
    recording.save()
    found = report()
    assert found["lost_samples"] == 2 and "10 records of processes" in " ".join(found["notes"])


@needs_root
def test_lost_switches_are_not_samples() -> None:
    naps = "for n in $(seq 150); do sleep 0; done"
    script = f"kill -STOP $PPID; {naps}; kill -CONT $PPID; {naps}"
    done = tacho(*RECORD, "-c", 10**12, "--switch-events", "-m", 1, "sh", "-c", script)
    assert "records of context switches were lost" in done.stderr
    assert report()["lost_samples"] == 0


@needs_root
def test_a_tracepoint_has_a_ring_that_outlasts_a_stall() -> None:
    script = f"kill -STOP $PPID; {known()} writes 100000; kill -CONT $PPID"
    tacho("record", "-o", "perf.data", "-e", "syscalls:sys_enter_write", "sh", "-c", script)
    assert sample_count() == 100000


@needs_root
def test_a_user_has_the_processes_that_start_later_and_no_others() -> None:
    user = 40000 + os.getpid() % 20000
    become = f"setpriv --reuid {user} --regid {user} --clear-groups"
    others = known("-Dheavy=other")
    script = f"{others} split 60 & {become} {known()} split 400; wait"
    tacho(*RECORD, "-u", user, "sh", "-c", script)
    assert shares()["heavy"] > 50 and "other" not in shares()


@needs_root
def test_a_users_brief_programs_are_kept_or_said_to_be_left_out() -> None:
    user = 40000 + os.getpid() % 20000
    become = f"setpriv --reuid {user} --regid {user} --clear-groups"
    writes = f"{known()} writes 1000"
    words = ("record", "-N", "-u", user, "-e", "syscalls:sys_enter_write", "--filter")
    stalled = f"kill -STOP $PPID; {become} {writes}; kill -CONT $PPID"
    unsure = re.findall(
        r"(\d+) samples are left out", tacho(*words, "count <= 2", "sh", "-c", stalled).stderr
    )
    assert sample_count() == 0 and int(unsure[0]) >= 1000
    script = f"{writes}; sleep 0.5"
    tacho(*words, "count <= 2", *become.split(), "sh", "-c", script)
    assert sample_count() == 1000


def test_a_pipe_is_not_taken_for_a_file_that_was_moved() -> None:
    assert "moved" not in tacho("record", "-o", "-", "true").stderr


@pytest.mark.skipif(paranoid_level() not in (1, 2), reason="needs perf_event_paranoid 1 or 2")
@needs_root
def test_an_ordinary_user_has_the_command_and_hears_of_the_rest() -> None:
    with running("sleep", 600, user=65534):
        done = as_nobody(*RECORD, "-u", 65534, known("-Dheavy=other"), "split", 60)
    assert "as at a login" in done.stderr and "other" in as_nobody("report").stdout


def test_running_children_are_said_to_be_left_out_or_are_taken_in() -> None:
    def overview(*words: Word) -> str:
        return tacho("profile", "-p", server.pid, *words, "sleep", 0.3).stdout

    worker = f"sh -c 'touch started; {known()} split {FOREVER} & wait'"
    with running("sh", "-c", f"{worker} & wait") as server:
        wait_until(Path("started").exists)
        text = overview()
        assert "--with-children" in text and "run for longer" not in text
        assert "--with-children" in tacho(*RECORD, "-p", server.pid, "true").stderr
        text = overview("--with-children")
        assert "known" in text and "left out" not in text
    assert "needs -p" in refusal(*RECORD, "--with-children", "true")
    with running("sleep", 600) as childless:
        assert "left out" not in tacho(*RECORD, "-p", childless.pid, "true").stderr
