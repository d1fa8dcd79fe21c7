"""record --keep and --on-segment, on the real kernel."""

import datetime
import json
import random
import re
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import (
    TACHO,
    needs_root,
    perf_peers,
    refusal,
    run,
    running,
    tacho,
    wait_until,
    workload,
)
from recordings import known, report, sample_count, shares, stacks

RECORD = ("record", "-o", "f", "-e", "cpu-clock:u", "-F", 1000, "--call-graph", "unwind")
OFTEN = "--switch-output=0.1s"
FOREVER = 600000


def segments() -> list[Path]:
    return sorted(Path("f").glob("*Z.data"))


def said_samples(messages: str) -> int:
    return int(re.findall(r"\((\d+) samples\)", messages)[0])


def test_segments_stand_alone_and_add_up() -> None:
    done = tacho(*RECORD, "--keep", "1h", OFTEN, known(), "split", 600)
    counts = [sample_count("-i", path) for path in segments()]
    assert len(counts) > 4 and sum(counts) == sample_count("-i", "f") == said_samples(done.stderr)
    middle = segments()[2]
    assert ["heavy", "split", "main"] in [x[:3] for x in stacks("-i", middle, "--no-inline")]
    for perf in perf_peers():
        assert " heavy\n" in run(perf, "script", "-i", middle, "-F", "ip,sym").stdout
    assert not report("-i", "f")["truncated"]


def test_every_recording_knows_the_time_of_day() -> None:
    before = datetime.datetime.now()
    tacho("record", "-N", "-e", "cpu-clock:u", "sh", "-c", f"{known()} split 30")
    after = datetime.datetime.now()
    lines = tacho("script", "-F", "tod").stdout.splitlines()
    assert before < datetime.datetime.fromisoformat(lines[0].strip()) < after
    assert sample_count("--time", f"{before},{after}") == len(lines)
    assert sample_count("--time", f",{before:%H:%M:%S.%f}") == 0


def test_the_oldest_go_and_a_restart_resumes() -> None:
    Path("f").mkdir()
    Path("f/mine.data").write_text("not a segment")
    script = f"{known('-Dheavy=early')} split 200; sleep 1.5; {known()} split 200"
    tacho(*RECORD, "--keep", "1s", OFTEN, "sh", "-c", script)
    first_run = segments()
    assert "early" not in shares("-i", "f") and "heavy" in shares("-i", "f")
    time.sleep(1.1)
    tacho(*RECORD, "--keep", "1s", OFTEN, known("-Dheavy=late"), "split", 100)
    assert {"heavy", "late"} <= set(shares("-i", "f")) and first_run[-1] in segments()
    assert "heavy" not in shares("-i", "f", "--time", "-1s") and Path("f/mine.data").exists()


@needs_root
def test_a_limit_of_size() -> None:
    words = ("record", "-N", "-o", "f", "--keep", "1M", "-e", "syscalls:sys_enter_write")
    done = tacho(*words, "-m", 256, known(), "writes", 1500000)
    assert 300000 < sum(path.stat().st_size for path in segments()) <= 2**20
    assert 0 < sample_count("-i", "f") < said_samples(done.stderr)


def test_one_that_is_killed_at_any_moment_leaves_a_folder_that_reads() -> None:
    draw, words = random.Random(1), (*RECORD, "--keep", "1s", "--switch-output=0.02s", "--threads")
    for _ in range(8):
        last = segments()[-1:]
        with running(TACHO, *words, known(), "split", FOREVER) as recorder:
            wait_until(lambda: len(segments()) > 2 and segments()[-1:] != last)
            time.sleep(draw.random() * 0.15)
            recorder.send_signal(signal.SIGKILL)
        whole = report("-i", "f", "--sort", "symbol", "-g", "none")
        assert whole["events"][0]["samples"] and not tacho("evlist", "-i", "f").stderr.count("left")
    assert len(list(Path("f").glob("*.tmp"))) <= 1


def test_a_full_disk_stops_it_and_leaves_a_folder_that_reads() -> None:
    def limit() -> None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (12000, 12000))

    tacho(*RECORD, "-N", "--keep", "1h", known("-Dheavy=early"), "split", 50)
    words = (*RECORD, "-N", "-F", 8000, "--keep", "1h", known(), "split", FOREVER)
    assert "make room" in refusal(*words, preexec_fn=limit)
    assert "early" in shares("-i", "f") and report("-i", "f")["truncated"]


def test_it_is_read_while_it_runs_and_keeps_a_second_one_out() -> None:
    with running(TACHO, *RECORD, "--keep", "1h", known(), "split", FOREVER):
        wait_until(lambda: segments() and sample_count("-i", "f"))
        whole = report("-i", "f", "--time", "-5m")
        assert not whole["truncated"] and "unfinished" not in tacho("script", "-i", "f").stderr
        assert "another recorder" in refusal(*RECORD, "--keep", "1h", "true")


def test_generated_code_keeps_its_names() -> None:
    script = f"sleep 0.3; exec {workload('jit.c')} map"
    tacho(*RECORD, "--keep", "1h", OFTEN, "sh", "-c", script)
    rows = report("-i", "f", "--sort", "dso,symbol", "--no-children")["events"][0]["rows"]
    (pid,) = {row["dso"].split()[-1] for row in rows if row["dso"].startswith("[JIT]")}
    Path(f"/tmp/perf-{pid}.map").unlink()
    names = {row["symbol"] for row in rows if row["dso"].startswith("[JIT]")}
    assert names <= set(shares("-i", "f")) and not any(x.startswith("0x") for x in names)
    tacho("archive", "f")
    elsewhere = {"XDG_CACHE_HOME": str(Path("other").resolve())}
    tacho("archive", "--unpack", "f.tar.gz", env=elsewhere)
    assert names <= set(shares(env=elsewhere))


@needs_root
def test_wall_time_goes_on_across_segments() -> None:
    tacho("record", "--wall", "-o", "f", "--keep", "1h", "--switch-output=0.3s", "sleep", 1)
    answer = json.loads(tacho("why", "-i", "f", "--json").stdout)
    assert len(segments()) > 2 and answer["threads"][0]["lifetime"] == pytest.approx(1e9, rel=0.2)
    assert answer["threads"][0]["blocked"] > 0.6e9 and answer["waits"][0]["kind"] == "sleep"
    alone = json.loads(tacho("why", "-i", segments()[1], "--json").stdout)
    assert alone["waits"][0]["kind"] == "sleep"


def test_a_slow_or_failing_command_loses_nothing() -> None:
    folder = "a b;$(touch harm)"
    command = f'{TACHO} export --format pprof -i "$1" -o "$1.pb"; sleep 0.3; exit 3'
    words = (*RECORD, "-o", folder, "--keep", "1h", OFTEN, "--on-segment", command)
    done = tacho(*words, known(), "split", 350)
    files = sorted(Path(folder).glob("*.data"))
    assert len(files) > 2 and done.stderr.count("ended with status 3") == len(files)
    assert [Path(f"{path}.pb") for path in files] == sorted(Path(folder).glob("*.pb"))
    assert report("-i", folder)["lost_samples"] == 0 and not Path("harm").exists()
    assert tacho("record", "-q", "--on-segment", "echo got", "true").stdout == "got perf.data\n"


@pytest.mark.parametrize(
    "words, cause",
    [
        ("--keep 10m", "name one with -o"),
        ("--keep 10 -o f", "is not a time"),
        ("--keep 10m -o f --overwrite", "--overwrite"),
        ("--keep 10m -o /etc/passwd", "is a file"),
        ("--on-segment true -o -", "needs files"),
    ],
)
def test_refusals(words: str, cause: str) -> None:
    assert cause in refusal("record", *words.split(), "true", stdout=subprocess.DEVNULL)
    assert not list(Path().glob("f*"))
