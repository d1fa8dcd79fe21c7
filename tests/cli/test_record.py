"""record on the real kernel, and that nothing is lost."""

import os
import re
import resource
import signal
import struct
import subprocess
import time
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
)
from recordings import known, report, sample_count, shares, stacks

RECORD = ("record", "-o", "perf.data")
FOREVER = 600000


def size() -> int:
    return Path("perf.data").stat().st_size if Path("perf.data").exists() else 0


def assert_perfs_read(*words: Word) -> None:
    for perf in perf_peers():
        done = run(perf, "script", "-G", "-F", "event,ip,sym", *words)
        assert (
            len(done.stdout.splitlines()) == sample_count(*words) and "heavy" in done.stdout
        ), perf
        assert "skipping" not in done.stderr


def test_work_split_three_to_one_reads_so() -> None:
    tacho(*RECORD, known(), "split", 800)
    found = shares()
    # The rest is the program's start and its reading of the clock, which differ between machines.
    working = found["heavy"] + found["light"]
    assert working > 80 and 100 * found["heavy"] / working == pytest.approx(75, abs=5)
    assert Path("perf.data").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "-g",
        "-z",
        "--call-graph dwarf",
        "--call-graph unwind",
        "-d -W --sample-cpu --switch-events",
        "-e cpu-clock,task-clock -c 500000",
        "--overwrite",
    ],
)
def test_perf_reads_what_tacho_writes(flags: str) -> None:
    tacho(*RECORD, *flags.split(), known(), "split", 100)
    assert shares()["heavy"] > 50
    assert_perfs_read("-i", "perf.data")


def test_the_attribute_is_no_larger_than_it_must_be() -> None:
    tacho(*RECORD, "-e", "cpu-clock", "true")
    assert struct.unpack_from("Q", Path("perf.data").read_bytes(), 16)[0] == 64 + 16


def test_a_pipe_carries_the_recording_alone() -> None:
    with open("piped", "wb") as file:
        tacho("record", "-o", "-", "sh", "-c", f"echo noise; exec {known()} split 100", stdout=file)
    assert_perfs_read("-i", "piped")
    assert "heavy" in run("sh", "-c", f"{TACHO} record {known()} split 100 | {TACHO} report").stdout


@needs_root
def test_a_pipe_shows_a_burst_while_the_program_sleeps() -> None:
    program = f"{known()} writes 50; sleep 600"
    record = f"{TACHO} record -o - -e syscalls:sys_enter_write sh -c '{program}'"
    with open("lines", "w") as lines:
        with running("sh", "-c", f"{record} | {TACHO} script -i - -F event", stdout=lines):
            wait_until(lambda: Path("lines").read_text().count("sys_enter_write") == 50)


@pytest.mark.parametrize("target", ["-p", "-t", pytest.param("-a", marks=needs_root)])
def test_running_tasks_get_their_names(target: str) -> None:
    with running(known(), "split", FOREVER) as process:
        tacho(*RECORD, target, *([] if target == "-a" else [process.pid]), "--", "sleep", 0.3)
    assert "heavy" in shares()


def test_recording_ends_with_the_process() -> None:
    with running("sleep", 0.5) as process:
        tacho(*RECORD, "-p", process.pid)
    assert not report()["truncated"]


def await_work(pid: int) -> str:
    """A script that ends once the process has run for five more ticks, however busy the machine."""
    ticks = f"$(awk '{{print $14 + $15}}' /proc/{pid}/stat)"
    return f"end=$(({ticks} + 5)); while [ {ticks} -lt $end ]; do sleep 0.02; done"


def test_a_process_that_keeps_forking_does_not_miss_the_start() -> None:
    with running(known(), "churn", FOREVER) as process:
        for _ in range(30):
            tacho(*RECORD, "-N", "-p", process.pid, "sh", "-c", await_work(process.pid))
            assert sample_count() > 0
            words = ("-x,", "-D", 1, "-e", "task-clock", "-p", process.pid)
            done = tacho("stat", *words, "sh", "-c", await_work(process.pid))
            assert float(done.stderr.splitlines()[-1].split(",")[0]) > 10


def test_threads_may_come_and_go_during_attach() -> None:
    with running(known(), "churn", FOREVER) as process:
        for _ in range(5):
            tacho(*RECORD, "-p", process.pid, "sh", "-c", await_work(process.pid))
            tacho("stat", "-p", process.pid, "sleep", 0.01)
    assert set(shares(key="comm")) == {"known"}


@needs_root
def test_offline_cpus_are_passed_over(tmp_path: Path) -> None:
    (tmp_path / "devices/system/cpu").mkdir(parents=True)
    (tmp_path / "devices/system/cpu/online").write_text("0\n")
    (tmp_path / "devices/system/cpu/possible").write_text("0-7\n")
    env = {"SYSFS_PATH": str(tmp_path)}
    tacho(*RECORD, "-a", "sleep", 0.05, env=env)
    assert set(tacho("script", "-F", "cpu").stdout.split()) == {"[000]"}
    assert "offline" in refusal("stat", "-C", 1, "true", env=env)


@pytest.mark.parametrize("flags", ["", "-z", "--call-graph unwind"])
def test_a_killed_recording_keeps_all_but_the_last_second(flags: str) -> None:
    with running(
        TACHO, *RECORD, "-k", "mono", "-e", "cpu-clock:u", *flags.split(), known(), "split", FOREVER
    ) as process:
        wait_until(size)
        time.sleep(1.5)
        killed_at = time.monotonic()
        process.kill()
    assert killed_at - float(tacho("script", "-G", "-F", "time").stdout.split()[-1].rstrip(":")) < 1
    assert report()["truncated"] and tacho("evlist").stdout == "cpu-clock:u\n"
    assert_perfs_read("-i", "perf.data")
    for tool in (TACHO, *perf_peers()):
        assert str(known()) in run(tool, "buildid-list", "-i", "perf.data").stdout


def test_a_file_is_read_while_it_is_written() -> None:
    with running(TACHO, *RECORD, known(), "split", FOREVER):
        wait_until(lambda: size() and sample_count())
        first = sample_count()
        wait_until(lambda: sample_count() > first)


@pytest.mark.parametrize("writer", [TACHO, *perf_peers()])
@pytest.mark.parametrize("damage", ["killed", "cut"])
def test_a_damaged_recording_is_read_and_repaired(writer: Path, damage: str) -> None:
    with running(
        writer, *RECORD, "-e", "cpu-clock:u", "-m", 4, known(), "split", FOREVER
    ) as process:
        wait_until(lambda: size() > 100000)
        process.send_signal(signal.SIGKILL if damage == "killed" else signal.SIGTERM)
        process.wait()
    if damage == "cut":
        os.truncate("perf.data", 90001)
    done = tacho("report", "--stdio")
    assert "heavy" in done.stdout and re.search(r"byte \d+", done.stderr), done.stderr
    tacho("repair")
    assert sample_count("-i", "perf.data.repaired") == sample_count() > 100
    assert not report("-i", "perf.data.repaired")["truncated"]
    assert_perfs_read("-i", "perf.data.repaired")


def test_a_full_disk_gives_one_message_and_a_readable_file() -> None:
    def limit() -> None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (50000, 50000))

    message = refusal(
        *RECORD, "-N", "-e", "cpu-clock:u", known(), "split", FOREVER, preexec_fn=limit
    )
    assert message.count("tacho:") == 1 and "cannot write perf.data" in message
    assert sample_count() > 100
    assert_perfs_read("-i", "perf.data")


def test_failed_starts_leave_earlier_files_alone() -> None:
    for _ in range(2):
        tacho(*RECORD, "true")
    Path("script").write_text("#!/no/such/shell\n")
    Path("script").chmod(0o755)
    before = {path: path.read_bytes() for path in Path().glob("*perf.data*")}
    for words in (
        "no-such-command",
        "./script",
        "-e nothing true",
        "-p 4194303",
        "-e duration_time true",
    ):
        refusal(*RECORD, *words.split())
    assert len(before) == 2 and before == {
        path: path.read_bytes() for path in Path().glob("*perf.data*")
    }


@needs_root
def test_kept_and_lost_samples_add_up() -> None:
    done = tacho(*RECORD, "-m", 1, "-e", "syscalls:sys_enter_write", known(), "writes", 200000)
    lost = report("--sort", "comm")["lost_samples"]
    assert sample_count() + lost == 200000
    assert (f"{lost} samples" in done.stderr) == (lost > 0)


@needs_root
def test_tracepoints_have_their_fields() -> None:
    tacho(
        *RECORD, "-e", "syscalls:sys_enter_write", "--filter", "count == 2", known(), "writes", 10
    )
    for tool in (TACHO, *perf_peers()):
        assert (
            len(re.findall(r"count(: 0x0*|=)2\b", run(tool, "script", "-i", "perf.data").stdout))
            == 5
        )


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("command", ["record -o perf.data", "stat", "profile"])
def test_signals_end_a_measurement_and_its_workload(command: str, number: int) -> None:
    with running(
        TACHO, *command.split(), "sh", "-c", f"echo $$ >pid; exec {known()} split {FOREVER}"
    ) as process:
        wait_until(lambda: Path("pid").exists() and Path("pid").read_text())
        process.send_signal(number)
        messages = process.communicate(timeout=30)[1]
        assert (
            process.returncode == 128 + number
            and not Path("/proc", Path("pid").read_text().strip()).exists()
        )
    assert "seconds time elapsed" in messages if command == "stat" else not report()["truncated"]


@pytest.mark.parametrize(
    "command",
    [
        "record -e cpu-clock:u -o - WORK",
        "stat -e cs:u --log-fd 1 -I 10 WORK",
        "script",
        "report",
        "list",
        "export --format svg",
        "top --stdio -p PID",
    ],
)
def test_a_closed_pipe_ends_a_command_quietly(command: str) -> None:
    tacho(*RECORD, known(), "split", 40)
    reading, writing = os.pipe()
    os.close(reading)
    words = (
        command.replace("WORK", f"{known()} split {FOREVER}")
        .replace("PID", str(os.getpid()))
        .split()
    )
    done = tacho(*words, stdout=writing, status=None)
    os.close(writing)
    assert done.returncode in (-signal.SIGPIPE, 128 + signal.SIGPIPE) and "pipe" not in done.stderr


def test_switched_files_each_stand_alone() -> None:
    tacho(*RECORD, "--switch-output=0.2s", "--switch-max-files", 3, known(), "split", 1200)
    files = sorted(Path().glob("perf.data*"))
    assert len(files) == 3 and all(re.fullmatch(r"perf\.data\.\d{16}", path.name) for path in files)
    assert {"heavy", "light"} & set(shares("-i", files[1]))


def test_a_signal_switches_and_a_size_stops() -> None:
    with running(
        TACHO, *RECORD, "--switch-output", "--overwrite", "-m", 2, known(), "split", FOREVER
    ) as process:
        wait_until(size)
        time.sleep(0.5)
        process.send_signal(signal.SIGUSR2)
        wait_until(lambda: list(Path().glob("perf.data.2*")))
    assert 0 < sample_count("-i", next(Path().glob("perf.data.2*"))) <= 256 * (os.cpu_count() or 1)
    assert "--max-size" in tacho(*RECORD, "--max-size", "40K", known(), "split", FOREVER).stderr
    assert size() >= 40 * 1024


def test_control_records_only_while_enabled() -> None:
    for name in ("ctl", "ack"):
        os.mkfifo(name)
    script = f"{known()} clocks 3000000; echo enable >ctl; head -n1 ack; {known()} split 100"
    tacho(*RECORD, "-D", -1, "--control", "fifo:ctl,ack", "sh", "-c", script)
    assert "heavy" in shares() and "clocks" not in shares()


def test_several_at_once_share_the_caches() -> None:
    commands = [
        [str(TACHO), "record", "-q", "-o", f"{n}.data", str(known()), "split", "60"]
        for n in range(4)
    ]
    assert [process.wait() for process in [subprocess.Popen(words) for words in commands]] == [
        0
    ] * 4
    assert all("heavy" in shares("-i", f"{n}.data") for n in range(4))


@needs_root
def test_off_cpu_time_is_the_time_blocked() -> None:
    tacho(*RECORD, "--off-cpu", "--call-graph", "unwind", known(), "naps", 400)
    lines = tacho("export", "--format", "folded", "-e", "offcpu-time").stdout.splitlines()
    assert 400e6 <= sum(int(line.split()[-1]) for line in lines if ";main;naps;" in line) < 4000e6


@pytest.mark.skipif(paranoid_level() != 2, reason="needs perf_event_paranoid 2")
@pytest.mark.parametrize("mode", ["fp", "unwind"])
def test_an_ordinary_user_gets_user_stacks(mode: str) -> None:
    done = as_nobody(
        *RECORD, "-e", "cpu-clock", "-F", 1000, "--call-graph", mode, known(), "split", 100
    )
    assert done.stderr.count("perf_event_paranoid") == 1
    assert "main;split;heavy" in as_nobody("export", "--format", "folded", "--no-inline").stdout
    assert "perf_event_paranoid" in as_nobody(*RECORD, "--off-cpu", "true", status=1).stderr


def test_a_ring_that_cannot_be_locked_names_the_limit() -> None:
    assert re.search(
        r"(ulimit -l|mlock_kb)\D*\d+", as_nobody(*RECORD, "-m", "1G", "true", status=1).stderr
    )


def test_frame_pointers_give_the_callers() -> None:
    tacho(*RECORD, "-g", known(), "split", 100)
    assert ["heavy", "split", "main"] in [stack[:3] for stack in stacks("--no-inline")]


@pytest.mark.parametrize("words", [("--call-graph", "dwarf"), ("-z",), ("-F", "1")])
def test_a_finished_recording_never_passes_for_unfinished(words: tuple[str, ...]) -> None:
    for milliseconds in (0, 100, 200, 250):
        tacho("record", "-e", "cpu-clock:u", *words, known(), "split", milliseconds)
        assert "unfinished" not in tacho("report", "--stats").stderr


@needs_root
def test_an_event_starts_a_new_file_and_is_not_recorded() -> None:
    script = "sleep 0.1; cd /; sleep 0.2; cd /; sleep 0.2"
    trigger = ("--switch-output-event", "syscalls:sys_enter_chdir")
    tacho("record", "-N", "-e", "cpu-clock", *trigger, "sh", "-c", script)
    files = list(Path().glob("perf.data.*"))
    assert [tacho("evlist", "-i", path).stdout for path in files] == ["cpu-clock\n"] * 3


@pytest.mark.parametrize("kinds, names, maps", [("no", 0, 0), ("task", 1, 0), ("mmap", 1, 1)])
def test_what_is_described_of_a_running_process(kinds: str, names: int, maps: int) -> None:
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as waiting:
        tacho("record", "-Ne", "cs:u", "--synth", kinds, "-p", waiting.pid, "true")
    text = tacho("report", "--mmaps").stdout
    assert (text.count("| cat"), text.count("bin/cat")) == (names, maps)


def test_another_file_is_not_taken_for_the_kernel() -> None:
    assert "not the running kernel" in refusal("record", "--vmlinux", "/bin/sh", "true")
    assert not Path("perf.data").exists()
