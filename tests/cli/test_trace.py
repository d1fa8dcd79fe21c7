"""tacho trace, on the real kernel and on recordings whose truth is known."""

import json
import os
import re
import shutil
import signal
import subprocess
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
    scratch,
    tacho,
    wait_until,
    workload,
)
from recordings import PID, Json
from traces import CallRecording, calls, marks, texts, trace

TRACEFS = Path("/sys/kernel/tracing")
READ, WRITE, CLONE, OPENAT = 0, 1, 56, 257
LONG_NAME = "a-name-that-is-longer-than-the-sixty-three-bytes-which-the-kernel-keeps"


def kernel_has_paths() -> bool:
    path = TRACEFS / "events/syscalls/sys_enter_openat/format"
    return os.geteuid() == 0 and path.exists() and "__filename_val" in path.read_text()


needs_paths = pytest.mark.skipif(not kernel_has_paths(), reason="needs root and Linux 6.19")


def app() -> Path:
    return workload("calls.c")


def known_files() -> dict[int, str]:
    first, second = str(Path.cwd() / "first"), str(Path.cwd() / "second")
    names = [first, second, first, "pipe", second, second, "", first, second, first]
    return dict(enumerate([*names, "/dev/null", "/etc/passwd", "/dev/null"], 1))


def files_of(parsed: Json) -> dict[int, str]:
    return {mark: re.sub(r"^pipe:.*", "pipe", name) for mark, name in marks(parsed).items()}


def held_trace(*words: Word, wanted: str, env: object = None) -> str:
    """Feeds `calls hold` until its trace shows what is wanted."""
    command: list[Word] = [TACHO, "trace", "-o", "trace.txt", *words]
    with running(*command, stdin=subprocess.PIPE, env=env) as tracer:

        def shows() -> bool:
            assert tracer.stdin and tracer.poll() is None
            print(file=tracer.stdin, flush=True)
            return Path("trace.txt").exists() and wanted in Path("trace.txt").read_text()

        wait_until(shows)
        return tracer.communicate()[1]


@needs_paths
def test_lines_have_perfs_shape_and_the_status_is_the_commands() -> None:
    text = tacho("trace", "sh", "-c", "echo 'a\"b' 2>/dev/null; cat /no/such; exit 3", status=3)
    head = r"\n +\d+\.\d{3} \( *\d+\.\d{3} ms\): "
    failed = r'openat\(dfd: AT_FDCWD, filename: "/no/such", flags: O_RDONLY\) += -1 ENOENT \(No'
    written = r'write\(fd: 1<pipe:\[\d+\]>, buf: "a\\"b\\n", count: 4\) += 4\n'
    assert re.search(head + r"cat/\d+ " + failed, text.stderr)
    assert re.search(head + r"sh/\d+ " + written, text.stderr)
    assert re.search(r"\( +\): sh/\d+ exit_group\(error_code: 3\) += \?\n", text.stderr)


@needs_paths
@pytest.mark.parametrize("words", [(), ("-e", "lseek")])
def test_a_descriptor_has_the_file_of_that_moment(words: tuple[str, ...]) -> None:
    assert files_of(trace(*words, app(), "descriptors")) == known_files()


@needs_paths
def test_a_descriptor_that_came_unseen_is_not_taken_for_a_pipe() -> None:
    assert marks(trace("-e", "lseek", app(), "passed"))[1] in ("", str(Path.cwd() / "sent"))


@needs_root
def test_a_socket_has_its_peer() -> None:
    parsed = trace("-e", "%network,kill", app(), "loopback")
    client, server = (f"127.0.0.1:{int(port)}" for port in parsed["out"].split())
    assert calls(parsed, "socket")[1]["file"] == "TCP"
    assert calls(parsed, "sendto")[0]["arguments"][0]["file"].endswith(f"->{server}]")
    # Its name comes with its close, unless a busy machine has held that up.
    assert calls(parsed, "accept4")[0]["file"] in (f"TCP:[{server}->{client}]", "TCP")
    assert texts(calls(parsed, "kill")[0])[1] == "SIGUSR1"


@needs_paths
def test_a_long_path_is_marked_and_completed_where_that_is_sound() -> None:
    long_program = shutil.copy(app(), Path.cwd() / f"{LONG_NAME}-to-run")
    words = ("-e", "openat,lseek,execve", "env", long_program, "hold", LONG_NAME)
    notes = held_trace(*words, wanted=f"lseek(fd: 3<{Path.cwd()}/{LONG_NAME}>")
    text = Path("trace.txt").read_text()
    assert f'filename: "{LONG_NAME[:63]}"..., flags: O_RDWR|O_CREAT, mode: 0640' in text
    assert f'execve(filename: "{long_program}", argv' in text and "cut 1 paths" in notes


def copy_tracefs(folder: Path) -> None:
    """As a kernel before 6.19 has it."""
    for event in [*TRACEFS.glob("events/*syscalls/sys_*")]:
        copy = folder / event.relative_to(TRACEFS)
        copy.mkdir(parents=True)
        (copy / "id").write_text((event / "id").read_text())
        text = re.sub(r"\tfield:__data_loc.*\n", "", (event / "format").read_text())
        (copy / "format").write_text(re.sub("print fmt: .*", 'print fmt: ""', text))


@needs_root
def test_an_older_kernel_gets_names_from_proc_and_says_what_is_missing() -> None:
    copy_tracefs(Path("tracefs"))
    env = {**os.environ, "TRACEFS_PATH": str(Path.cwd() / "tracefs")}
    notes = held_trace(app(), "hold", "held", wanted=f"lseek(fd: 3<{Path.cwd()}/held>", env=env)
    assert "only from Linux 6.19" in notes and 'filename: "' not in Path("trace.txt").read_text()
    right = known_files()
    for mark, name in files_of(trace(app(), "descriptors", env=env)).items():
        assert name in ("", right[mark])


@needs_root
@pytest.mark.parametrize("target", ["-p", "-t", "-a", "-u"])
def test_a_running_program_and_what_it_already_has_open(target: str) -> None:
    user = 65532
    held = scratch() / f"held{target}"
    held.touch()
    held.chmod(0o666)
    with running(app(), "hold", held, stdin=subprocess.PIPE, user=user) as process:
        words = {"-a": ["-a"], "-u": ["-u", str(user)]}.get(target, [target, str(process.pid)])
        with running(TACHO, "trace", *words, "-e", "lseek", "-o", "trace.txt") as tracer:

            def shows() -> bool:
                assert process.stdin and tracer.poll() is None
                print(file=process.stdin, flush=True)
                line = f"calls/{process.pid} lseek(fd: 3<{held}>, offset: 1001, whence: SEEK_SET)"
                return Path("trace.txt").exists() and line in Path("trace.txt").read_text()

            wait_until(shows)
            tracer.send_signal(signal.SIGINT)
            assert tracer.wait() == 0


@needs_root
def test_a_cgroup_is_traced_alone() -> None:
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    roots = [x[1] for x in mounts if x[2] == "cgroup" and "perf_event" in x[3]]
    roots += [x[1] for x in mounts if x[2] == "cgroup2"]
    try:
        group = Path(roots[0]) / f"tacho-test-{os.getpid()}"
        group.mkdir()
    except (IndexError, OSError):
        pytest.skip("cannot make a cgroup")
    try:
        script = f"cat /no/outside; (echo 0 >{group}/cgroup.procs; cat /no/inside); true"
        parsed = trace("-G", group.name, "-e", "openat", "sh", "-c", script)
    finally:
        group.rmdir()
    assert len({call["pid"] for call in calls(parsed) if call["comm"] == "cat"}) == 1
    assert not kernel_has_paths() or '"/no/inside"' in sum(map(texts, calls(parsed)), [])
    assert "one cgroup" in refusal("trace", "-G", "a,b", "true")
    assert "does not go with -p" in refusal("trace", "-G", "/", "-p", os.getpid())


def test_tracepoints_switch_the_trace_on_and_off() -> None:
    recording = CallRecording()
    recording.add_tracepoint("app:begin", '"%ld", REC->turn', turn="q")
    recording.add_tracepoint("app:end", '"%ld", REC->turn', turn="q")
    for turn in range(2):
        start = 10000 * (turn + 1)
        recording.call(start, 100, WRITE, 1)
        recording.enter(start + 1000, READ, 3)
        recording.sample(start + 2000, 1, event=2, values=(turn,))
        recording.leave(start + 3000, READ, 7)
        recording.sample(start + 4000, 1, event=3, values=(turn,))
        recording.call(start + 5000, 100, WRITE, 1)
    recording.save()
    words = ("-i", "perf.data", "--switch-on", "app:begin", "--switch-off", "app:end")
    parsed = trace(*words, "-S")
    assert [(x["name"], x["duration"]) for x in parsed["events"]] == [("read", 2000)] * 2
    assert [(x["name"], x["calls"]) for x in parsed["summary"][0]["syscalls"]] == [("read", 2)]
    shown = trace(*words, "--show-on-off-events")["events"]
    assert [x["name"] for x in shown] == ["app:begin", "read", "app:end"] * 2
    assert [x["name"] for x in trace(*words[:2], *words[4:])["events"]][-1] == "read"
    assert "no hit of app:begin" in trace(*words, "-e", "read")["notes"]
    assert "cannot switch" in refusal("trace", "-i", "perf.data", "--switch-on", "app:other")


def test_a_summary_may_keep_only_its_slowest_rows() -> None:
    recording = CallRecording()
    for place, (number, duration) in enumerate([(READ, 100), (WRITE, 300), (OPENAT, 200)]):
        recording.call(1000 * (place + 1), duration, number)
    recording.save()
    parsed = trace("-i", "perf.data", "--max-summary", 2)
    assert [row["name"] for row in parsed["summary"][0]["syscalls"]] == ["write", "openat"]
    assert "leaves out 1 rows" in parsed["notes"]


@needs_root
def test_a_call_that_waits_is_shown_before_it_returns() -> None:
    with running(TACHO, "trace", "-e", "%desc", "-o", "out", "cat", stdin=subprocess.PIPE) as it:
        waiting = re.compile(r"read\(fd: 0<pipe.*\) +\.\.\.\n")
        wait_until(lambda: Path("out").exists() and waiting.search(Path("out").read_text()))
        it.communicate()
    assert re.search(r"\[continued\]: read\(fd: 0<pipe.* = 0\n", Path("out").read_text())


@needs_root
def test_an_exec_from_a_thread_is_one_call() -> None:
    second = calls(trace("-e", "%process", app(), "thread-exec"), "execve")[1:]
    assert [(call["state"], call["result"]) for call in second] == [("whole", 0)]


@needs_root
def test_choosing_calls() -> None:
    tacho("trace", "record", app(), "descriptors")

    def names(*words: str) -> set[str]:
        return {call["name"] for call in calls(trace("-i", "perf.data", *words))}

    everything = names()
    assert names("-e", "lseek,ch*") == names("-e", "trace=lseek", "-e", "chdir") != everything
    assert names("-e", "!lseek,mmap") == everything - {"lseek", "mmap"}
    assert {"openat", "execve", "chdir"} <= names("-e", "%file") <= everything - {"close", "mmap"}
    assert names("-e", "%file,!openat") == names("-e", "file") - {"openat"}
    assert len(trace("-i", "perf.data", "--max-events", 3)["events"]) == 3
    failed = calls(trace("-i", "perf.data", "--failure", "-e", "lseek"))
    assert [call["error"] for call in failed] == ["ESPIPE", "EBADF"]
    assert "did you mean openat" in refusal("trace", "-e", "opneat", "true").replace("'", "")
    assert "neither a system call" in refusal("trace", "-e", "cpu-clock:u", "true")


@needs_root
def test_max_events_ends_the_command_and_a_cpu_chooses_lines() -> None:
    cpu = max(os.sched_getaffinity(0))
    words = ("--max-events", 5, "-C", cpu, "-e", "getppid", "taskset", "-c", cpu)
    parsed = trace(*words, "sh", "-c", "while sh -c :; do :; done")
    assert [(x["name"], x["cpu"]) for x in parsed["events"]] == [("getppid", cpu)] * 5


@needs_root
@pytest.mark.parametrize("mode", ["fp", "unwind"])
def test_stacks_tracepoints_and_faults(mode: str) -> None:
    words = ("-e", "lseek,sched:sched_process_exit", "-F", "all", "--call-graph", mode)
    events = trace(*words, app())["events"]
    stack = [frame["symbol"] for frame in calls({"events": events})[-1]["stack"]]
    assert "lseek" in stack[0] and "main" in stack and (mode == "fp" or stack[1] == "mark")
    assert any(x["name"] == "minfault" and x["code"].startswith("_") for x in events)
    assert events[-1]["name"] == "sched:sched_process_exit" and "comm=calls" in events[-1]["text"]


@needs_paths
def test_a_recording_has_the_paths_and_perf_reads_it() -> None:
    tacho("trace", "record", "-F", "all", app(), "descriptors")
    files = files_of(trace("-i", "perf.data"))
    assert (files[2], files[3], files[12]) == (".../second", ".../first", "/etc/passwd")
    for perf in perf_peers():
        assert run(perf, "script").stdout.count("raw_syscalls:sys_enter: NR 8 ") >= 13


@needs_root
@pytest.mark.parametrize("perf", perf_peers(), ids=str)
def test_perfs_recording(perf: Path) -> None:
    run(perf, "trace", "record", "-m", "256", "-o", "perf.data", app())
    parsed = trace("-i", "perf.data")
    assert marks(parsed) == {0: ""} and "lacks" in parsed["notes"]


@needs_root
def test_a_real_loss_is_marked_and_never_mispaired() -> None:
    parsed = trace("-m", "16", "-e", "lseek", app(), "flood")
    whole = [call for call in calls(parsed) if call["state"] == "whole"]
    assert parsed["lost_events"] > 1000 and "events were lost" in parsed["notes"] and whole
    assert all(call["result"] == int(texts(call)[1]) for call in whole)
    for mark, name in marks(parsed).items():
        assert not name or name.endswith("other" if mark // 3000 == 1 else "flooded")


@pytest.mark.parametrize("leaving_cpu", [0, 1])
def test_halves_around_a_loss_are_not_paired(leaving_cpu: int) -> None:
    recording = CallRecording()
    recording.call(1000, 100, WRITE, 1, result=1)
    recording.enter(2000, READ, 3)
    # On another CPU the exit comes first, since a ring tells of a loss only with its next record.
    recording.leave(9000 if leaving_cpu else 9900, READ, 7, cpu=leaving_cpu)
    recording.lose(9500, 2)
    recording.call(20000, 100, WRITE, 1, result=1)
    recording.save()
    parsed = trace("-S", "-i", "perf.data")
    states = [call["state"] for call in calls(parsed)]
    assert states == ["whole", "unpaired entry", "unpaired exit", "whole"]
    read = parsed["summary"][0]["syscalls"][1]
    assert (read["name"], read["calls"], read["max"]) == ("read", 1, None)
    assert tacho("trace", "-i", "perf.data").stderr.count("[unpaired: events were lost]") == 2


def test_the_record_that_comes_with_a_loss_is_after_it_whatever_their_times() -> None:
    recording = CallRecording()
    recording.enter(2000, READ, 3)
    recording.lose(9300, 2)
    recording.leave(9000, READ, 7)
    recording.save()
    states = [call["state"] for call in calls(trace("-i", "perf.data"))]
    assert states == ["unpaired entry", "unpaired exit"]


def test_a_loss_that_is_told_long_after_is_placed_by_a_note() -> None:
    recording = CallRecording()
    recording.enter(10**6, READ, 3, cpu=1)
    for i in range(13000):
        recording.call(2 * 10**6 + i * 1000, 100, WRITE, 1)
    recording.lose(10**8, 2, cpu=1)
    recording.save()
    assert "lines from 0 to " in tacho("trace", "-s", "-i", "perf.data").stderr


def test_every_call_that_starts_a_thread_is_whole() -> None:
    recording = CallRecording()
    for i in range(1, 2001):
        recording.enter(i * 1000, CLONE)
        recording.start_thread(i * 1000 + 100, PID + i)
        recording.leave(i * 1000 + 300, CLONE, PID + i)
    recording.save()
    found = [(x["state"], x["duration"], x["result"]) for x in calls(trace("-i", "perf.data"))]
    assert found == [("whole", 300, PID + i) for i in range(1, 2001)]


def test_the_summary_of_known_times() -> None:
    recording = CallRecording()
    for i in range(1, 201):
        recording.call(i * 10**7, i * 10**4, READ, 3, result=-11 if i % 50 == 0 else 1)
    recording.save()
    text = tacho("trace", "-i", "perf.data", "-s", "--errno-summary").stderr
    row = "read 200 4 201.000 0.010 1.005 2.000 4.07% 1.000 1.980 EAGAIN: 4"
    assert " app (100), 400 events, 100.0%\n" in text and row in " ".join(text.split())
    assert len(trace("-i", "perf.data", "--duration", 1.5)["events"]) == 51
    assert tacho("trace", "-i", "perf.data", "-T").stderr.startswith("    10.000 ( 0.010 ms): app/")


@needs_paths
def test_the_summary_by_file() -> None:
    rows = trace("--summary-mode", "file", app(), "descriptors")["summary"][0]["syscalls"]
    counts = {(Path(row["file"]).name, row["name"]): row["calls"] for row in rows}
    assert counts["first", "lseek"] == counts["second", "lseek"] == 4
    assert counts["passwd", "openat"] == counts["first", "close"] == 1


@pytest.mark.parametrize(
    "arch, order, number, flags",
    [
        ("x86_64", "<", OPENAT, 0o200000),
        ("aarch64", "<", 56, 0o40000),
        ("aarch64", ">", 56, 0o40000),
    ],
)
def test_each_architectures_numbers_and_flags(
    arch: str, order: str, number: int, flags: int
) -> None:
    recording = CallRecording(arch, order)
    recording.call(1000, 10, number, -100, 0x1234, flags, result=-2)
    recording.call(2000, 10, 999, 1)
    recording.save()
    opened, unknown = calls(trace("-i", "perf.data"))
    assert (opened["name"], opened["error"], unknown["name"]) == ("openat", "ENOENT", "syscall_999")
    assert texts(opened) == ["AT_FDCWD", "0x1234", "O_RDONLY|O_DIRECTORY"]


def test_a_32_bit_programs_calls_are_not_given_64_bit_names() -> None:
    recording = CallRecording()
    recording.map(0xF7F00000, 0x2000, "[vdso]")
    recording.call(1000, 10, 4)
    recording.save()
    parsed = trace("-i", "perf.data")
    assert calls(parsed)[0]["name"] == "syscall32_4" and "32-bit" in parsed["notes"]


@needs_paths
def test_the_command_that_an_ordinary_user_is_given_works() -> None:
    status = TRACEFS.stat()
    if status.st_mode & 0o77 or paranoid_level() > 2:
        pytest.skip("needs a tracefs that only root reads")
    message = as_nobody("trace", "true", status=1).stderr
    remedy = message.partition("with: sudo ")[2].strip()
    assert remedy and f"sudo {remedy}" in as_nobody("doctor", status=None).stdout
    # For a group of its own, so that other tests' users stay shut out meanwhile.
    user, home = 65531, scratch() / "tracer"
    home.mkdir()
    os.chown(home, user, user)
    os.chdir(home)
    program = shutil.copy(TACHO, home)
    try:
        run("sh", "-c", remedy.replace("$(id -g)", str(user)))
        words = (program, "trace", "--json", "-o", "-", "-e", "lseek", app(), "descriptors")
        done = run(*words, user=user, group=user, extra_groups=[], env={"HOME": str(home)})
    finally:
        run("mount", "-o", f"remount,mode={status.st_mode & 0o777:o},gid={status.st_gid}", TRACEFS)
    assert files_of(json.loads(done.stdout)) == known_files() and not done.stderr


@pytest.mark.skipif(paranoid_level() < 0, reason="needs a paranoid level of 0 or more")
def test_an_ordinary_user_may_not_trace_whole_cpus() -> None:
    assert "name a command or -p" in as_nobody("trace", "-a", "true", status=1).stderr


def own_instance(pid: int) -> Path:
    return TRACEFS / "instances" / f"tacho_{pid}"


@needs_root
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_the_kernels_trace_buffer_goes_away_however_tacho_ends(ending: int) -> None:
    with running(TACHO, "trace", "-o", "out", "cat", stdin=subprocess.PIPE) as tracer:
        wait_until(lambda: Path("out").exists() and "read(fd: 0" in Path("out").read_text())
        if not own_instance(tracer.pid).exists():
            pytest.skip("needs the first PID namespace")
        os.killpg(tracer.pid, ending)
        tracer.wait()
        assert ending == signal.SIGKILL or not own_instance(tracer.pid).exists()
        wait_until(lambda: not own_instance(tracer.pid).exists())


@needs_root
def test_kept_and_lost_calls_add_up_when_every_call_is_traced() -> None:
    def counts(*words: Word) -> tuple[int, int]:
        dd = ("dd", "if=/dev/zero", "of=/dev/null", "bs=1", "count=20000", "status=none")
        parsed = trace("-s", *words, *dd)
        return parsed["summary"][0]["events"], parsed["lost_events"]

    (whole, none), (kept, lost) = counts(), counts("-m", "2")
    assert whole > 80000 and not none and lost > 1000
    # The kernel also counts what it lost from before the command's exec.
    assert whole <= kept + lost <= whole + 100
