"""`why`, `record --wall` and `--off-cpu`, on programs whose waits are known."""

import json
import os
import re
import signal
import socket
import sys
import tempfile
from pathlib import Path
from typing import Any

import pytest
from harness import (
    SANITIZED,
    NOBODY,
    TACHO,
    Word,
    as_nobody,
    needs_root,
    paranoid_level,
    program,
    refusal,
    run,
    running,
    scratch,
    tacho,
    wait_until,
    workload,
)
from recordings import PID
from scheduler_events import START, A, B, Scheduler

Json = dict[str, Any]
STATES = ("running", "runnable", "blocked", "unknown")
MS = 10**6


def waiting() -> Path:
    return workload("waiting.c")


def near(expected: float) -> Any:
    return pytest.approx(expected, rel=0.1, abs=5 * MS)


def checked(text: str) -> Json:
    answer: Json = json.loads(text)
    for thread in answer["threads"]:
        assert sum(thread[state] for state in STATES) == thread["lifetime"] <= answer["elapsed"]
    if answer["waits"]:
        assert total(answer["waits"]) == sum(thread["blocked"] for thread in answer["threads"])
    assert total(answer["critical_path"]) == total(answer["steps"]) <= answer["elapsed"]
    return answer


def why(*words: Word) -> Json:
    return checked(tacho("why", "--json", *words).stdout)


def explain(case: str) -> tuple[Json, dict[str, list[int]]]:
    """The answer, and what the workload says of itself: [running, runnable, blocked] by thread."""
    done = tacho("why", "--json", waiting(), case, status=None)
    if done.returncode == 77:
        pytest.skip("needs /proc/PID/schedstat")
    assert done.returncode == 0, done.stderr
    lines = [line.split() for line in done.stderr.splitlines() if not line.startswith("tacho")]
    return checked(done.stdout), {name: [int(word) for word in rest] for name, *rest in lines}


def rows(table: list[Json], **fields: object) -> list[Json]:
    return [row for row in table if fields.items() <= row.items()]


def total(table: list[Json], **fields: object) -> int:
    return sum(row["total"] for row in rows(table, **fields))


@needs_root
def test_two_spinners_on_one_cpu_wait_for_each_other() -> None:
    answer, truth = explain("spinners")
    for name in ("left", "right"):
        (thread,) = rows(answer["threads"], comm=name)
        # The scheduler leaves out what a hypervisor takes, which then passes for blocked.
        assert thread["running"] == near(truth[name][0] + truth[name][2])
        assert thread["runnable"] == near(truth[name][1]) and thread["runnable"] > 150 * MS
        assert thread["blocked"] + thread["unknown"] < 20 * MS


@needs_root
def test_the_critical_path_follows_a_chain_and_leaves_out_a_bystander() -> None:
    answer, truth = explain("chain")
    path = answer["critical_path"]
    assert total(path) == near(answer["elapsed"])
    (computer,) = rows(answer["threads"], comm="b")
    assert total(path, comm="b", state="running") == near(computer["running"])
    assert computer["running"] + computer["blocked"] == near(truth["b"][0] + truth["b"][2])
    assert total(path, comm="b", state="running", function="burn") > truth["b"][0] / 2
    assert total(path, comm="c", function="doze", state="blocked", kind="sleep") == near(300 * MS)
    assert total(path, comm="bystander", state="running") < answer["elapsed"] / 10
    (sleep,) = rows(answer["waits"], function="doze", kind="sleep")
    assert (sleep["count"], sleep["woken_by"]["comm"], sleep["idle"]) == (10, "timer", False)
    assert sleep["p50"] == near(30 * MS) and sleep["p50"] <= sleep["p99"] <= sleep["max"]
    (lead,) = rows(answer["waits"], function="lead")
    assert (lead["woken_by"]["comm"], lead["woken_by"]["function"]) == ("c", "doze")
    assert [wait["idle"] for wait in rows(answer["waits"], function="wait_for_work")] == [True]

    (bystander,) = rows(answer["threads"], comm="bystander")
    own = why("--thread", bystander["tid"])["critical_path"]
    assert total(own, comm="bystander") == near(bystander["lifetime"])
    half = why("--time", "50%-100%")
    assert half["elapsed"] == near(answer["elapsed"] / 2) == total(half["critical_path"])


def test_a_slow_exit_does_not_put_a_bystanders_life_on_the_path() -> None:
    events = Scheduler()
    events.hand_over(0, 0, "R", A)
    events.hand_over(1, A, "S", B)
    events.wake(400, 0, A)
    events.hand_over(400, B, "R", A)
    events.hand_over(401, A, "S", B)
    events.add_timed(4, events.pack("IIIIQ", PID, PID, B, PID, 0), START + 402 * MS, tid=B)
    events.wake(460, B, A)
    events.hand_over(460, B, "S", A)
    events.hand_over(461, A, "S", 0)
    events.save()
    path = json.loads(tacho("why", "--json", "--thread", A).stdout)["critical_path"]
    assert (total(path, comm="beta"), total(path, comm="alpha")) == (59 * MS, 402 * MS)


@needs_root
def test_a_mutex_is_named_with_its_holder() -> None:
    answer, truth = explain("mutex")
    (wait,) = rows(answer["waits"], function="take_ledger", kind="lock", object="ledger")
    assert wait["total"] == near(truth["waiter"][2]) and not wait["idle"]
    assert (wait["woken_by"]["comm"], wait["woken_by"]["function"]) == ("holder", "hold_ledger")
    assert total(answer["critical_path"], function="hold_ledger", kind="sleep") == near(300 * MS)
    assert answer["deadlocks"] == []
    screen = tacho("why").stdout
    assert "pthread_mutex_lock in take_ledger on ledger" in screen
    assert "ended by holder in hold_ledger" in screen
    assert len(screen.splitlines()) < 40 and "Verdict: " in screen.splitlines()[-2]


@needs_root
def test_fsync_is_a_wait_for_the_disk_on_its_file() -> None:
    answer, truth = explain("fsync")
    if truth["logger"][2] < 2 * MS:
        pytest.skip("this folder is on no disk")
    log = str(Path("log.bin").resolve())
    found = total(answer["waits"], kind="disk", function="flush_log", object=log)
    (thread,) = rows(answer["threads"], comm="logger")
    assert found == pytest.approx(thread["blocked"], rel=0.1)
    # The scheduler's figure has what a hypervisor takes too, and a wake-up's way to the CPU.
    assert 0 < found < 1.1 * truth["logger"][2] + 5 * MS


@needs_root
@pytest.mark.parametrize("case, kind", [("pipe", "pipe"), ("socket", "network")])
def test_a_reader_waits_for_its_writer(case: str, kind: str) -> None:
    answer, truth = explain(case)
    (wait,) = rows(answer["waits"], function="consume", kind=kind)
    assert wait["total"] == near(truth["reader"][2])
    assert (wait["woken_by"]["comm"], wait["woken_by"]["function"]) == ("writer", "produce")
    if case == "socket":
        assert wait["object"] == f"tcp 127.0.0.1:{truth['port'][0]}"
    else:
        assert wait["object"].startswith("pipe:[")


@needs_root
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_the_standard_library_is_not_the_programs_own_code(level: str) -> None:
    waits = why(workload("guarded.cc", level))["waits"]
    assert total(waits, function="restock()", kind="sleep") >= 290 * MS
    assert rows(waits, function="restock()", kind="lock", object="stock")
    assert rows(waits, function="main", kind="child")


def states_of(pid: int) -> set[str]:
    tasks = Path(f"/proc/{pid}/task").iterdir()
    return {(task / "stat").read_text().rsplit(")")[-1].split()[0] for task in tasks}


@needs_root
def test_a_deadlock_is_met_by_attaching() -> None:
    with running(waiting(), "deadlock", stdout=-1) as process:
        assert process.stdout and [process.stdout.readline() for _ in "12"] == ["locking\n"] * 2
        wait_until(lambda: states_of(process.pid) == {"S"})
        answer = why("-p", process.pid, "sleep", 0.3)
    assert [thread["blocked"] for thread in answer["threads"]] == [answer["elapsed"]] * 3
    assert answer["elapsed"] > 50 * MS
    (cycle,) = answer["deadlocks"]
    wanted = {thread["comm"]: thread["lock"] for thread in cycle["threads"]}
    assert wanted == {"debtor": "journal", "creditor": "ledger"}
    first, second = cycle["threads"]
    assert (first["holder"], second["holder"]) == (second["tid"], first["tid"])
    (wait,) = rows(answer["waits"], object="journal")
    assert wait["function"] == "lock_in_order"
    assert wait["callers"][:1] == ["debit"] or os.uname().machine != "x86_64"
    assert "Verdict: a deadlock of 2 threads" in tacho("why").stdout


@needs_root
def test_the_steps_of_a_build_are_its_slowest_chain() -> None:
    rules = {
        "all: link docs": 0,
        "link: big small": 0.21,
        "big:": 0.42,
        "small:": 0.1,
        "docs:": 0.3,
    }
    Path("Makefile").write_text("".join(f"{rule}\n\tsleep {s}\n" for rule, s in rules.items()))
    answer = why(program("make"), "-sj4")
    steps = [step for step in answer["steps"] if (step["command"] or "").startswith("sleep 0.")]
    # On a busy machine the path also passes the moments that make waits for the others to start.
    long = [step["command"] for step in steps if step["total"] > 200 * MS]
    assert long == ["sleep 0.42", "sleep 0.21"]
    assert total(answer["critical_path"], comm="sleep", kind="sleep") == near(630 * MS)
    assert "sleep 0.42" in tacho("why").stdout


@needs_root
def test_postgresql_waits_for_its_row_locks_and_its_log() -> None:
    programs = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not programs:
        pytest.skip("needs PostgreSQL")
    data, folder = Path(tempfile.mkdtemp(dir=scratch())), programs.parent
    os.chown(data, NOBODY, NOBODY)
    nobody: dict[str, Any] = {"user": NOBODY, "group": NOBODY, "extra_groups": [], "cwd": data}
    run(programs, "--no-sync", "-A", "trust", "-U", "tests", data, **nobody)
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = ("-h", "127.0.0.1", "-p", free.getsockname()[1])
    client = (*address, "-U", "tests")
    with running(folder / "postgres", "-D", data, "-k", data, *address, **nobody) as server:
        try:
            wait_until(lambda: not run(folder / "pg_isready", *client, status=None).returncode)
            run(folder / "pgbench", *client, "-i", "postgres")
            load = (folder / "pgbench", *client, "-n", "-c", 8, "-t", 30, "postgres")
            waits = why("-p", server.pid, *load)["waits"]
        finally:
            server.send_signal(signal.SIGQUIT)
            server.wait()
    locks = rows(waits, kind="lock", idle=False)
    assert any("XactLockTableWait" in wait["callers"] for wait in locks)
    assert any(wait["woken_by"]["comm"] == "pgbench" for wait in rows(waits, kind="network"))
    flushes = rows(waits, kind="disk", call="fdatasync")
    assert any("/pg_wal/" in (wait["object"] or "") for wait in flushes) or not rows(
        waits, kind="disk"
    )


@needs_root
def test_each_file_of_a_series_stands_alone() -> None:
    tacho("record", "--wall", "--switch-output=1s", "sleep", 1.3)
    last = why("-i", max(Path().glob("perf.data.*")))
    assert total(last["waits"], kind="sleep") > last["elapsed"] / 2


@needs_root
def test_a_pause_is_unknown_and_a_sleeper_is_found_again() -> None:
    (thread,) = why("-D", "0-200,500-5000", "sleep", 0.8)["threads"]
    assert thread["unknown"] > 150 * MS and thread["blocked"] > 200 * MS
    assert thread["blocked"] < 800 * MS - thread["unknown"] + 20 * MS


@needs_root
def test_lost_events_make_time_unknown() -> None:
    """The recorder is stopped while its small rings overflow."""
    script = "kill -STOP $PPID; for i in $(seq 20); do sleep 0.02; done; kill -CONT $PPID"
    answer = why("-m", "64K", "sh", "-c", script + "; sleep 0.1")
    (shell,) = [thread for thread in answer["threads"] if thread["lifetime"] > 300 * MS]
    assert answer["lost_samples"] and shell["unknown"] > 200 * MS > shell["running"]


@needs_root
def test_throttling_names_the_cgroup() -> None:
    version1 = Path("/sys/fs/cgroup/cpu")
    group = (version1 if version1.is_dir() else version1.parent) / f"tacho-test-{os.getpid()}"
    try:
        group.mkdir()
    except OSError:
        pytest.skip("cannot make a cgroup")
    try:
        limit = group / ("cpu.cfs_quota_us" if version1.is_dir() else "cpu.max")
        if not limit.exists():
            pytest.skip("needs the cpu controller")
        limit.write_text("2000")
        with running("sh", "-c", "while :; do :; done") as spinner:
            (group / "cgroup.procs").write_text(str(spinner.pid))
            answer = why("-p", spinner.pid, "sleep", 0.5)
    finally:
        group.rmdir()
    (quota,) = rows(answer["throttling"], cgroup=f"/{group.name}")
    assert (quota["quota"], quota["period"]) == (2 * MS, 100 * MS) and quota["throttled"] > 0
    assert answer["threads"][0]["blocked"] == 0


@pytest.mark.skipif(paranoid_level() != 2, reason="needs perf_event_paranoid 2")
def test_an_ordinary_user_gets_the_states() -> None:
    answer = checked(as_nobody("why", "--json", "sleep", 0.3).stdout)
    assert answer["threads"][0]["blocked"] >= 290 * MS and not answer["critical_path"]
    assert "need a recording made by root" in as_nobody("why").stdout


def test_what_why_refuses() -> None:
    tacho("record", "-e", "cpu-clock:u", "true")
    assert "record --wall" in refusal("why")
    assert "-i explains a recording" in refusal("why", "-i", "perf.data", "true")
    assert "one file" in refusal("why", "-o", "-", "true")
    assert "--overwrite" in refusal("record", "--wall", "--overwrite", "true")
    assert tacho("why", "sh", "-c", "exit 3", status=3).stdout.count("Verdict") == 1


def off_cpu_time(*words: Word) -> int:
    report = json.loads(tacho("report", "--json", "-g", "none", *words).stdout)
    return sum(event["period"] for event in rows(report["events"], name="offcpu-time"))


@needs_root
@pytest.mark.parametrize("stacks", ["fp", "unwind"])
def test_off_cpu_time_outlasts_an_overwritten_ring(stacks: str) -> None:
    tacho("record", "--off-cpu", "--overwrite", "--call-graph", stacks, waiting(), "pipe")
    assert off_cpu_time() > 3 * 270 * MS


@needs_root
def test_off_cpu_time_leaves_out_a_pause() -> None:
    tacho("record", "--off-cpu", "-D", "100-300,800-900", waiting(), "pipe")
    assert 0 < off_cpu_time() < 3 * 300 * MS
    tacho("record", "--off-cpu", "-D", "0-300,900-5000", "sh", "-c", "sleep 0.1; sleep 1")
    assert off_cpu_time() < 2 * 700 * MS


@needs_root
@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")
def test_running_on_another_cpu_is_not_off_cpu_time() -> None:
    here, there = sorted(os.sched_getaffinity(0))[:2]
    script = f"""import os, time
os.sched_setaffinity(0, [{here}]); time.sleep(0.05); os.sched_setaffinity(0, [{there}])
start = time.monotonic()
while time.monotonic() < start + 0.4: pass
os.sched_setaffinity(0, [{here}]); print(os.getpid(), f"{{start:.6f}},{{start + 0.4:.6f}}")"""
    done = tacho("record", "--off-cpu", "-C", here, sys.executable, "-c", script)
    pid, spinning = done.stdout.split()

    def blocked(*words: Word) -> int:
        lines = tacho("script", "--tid", pid, "-G", "-F", "period,event", *words).stdout
        return sum(int(line.split()[0]) for line in lines.splitlines() if "offcpu" in line)

    assert blocked() > 45 * MS and blocked("--time", spinning) < 100 * MS


@needs_root
def test_open_waits_survive_a_killed_recorder() -> None:
    with running(TACHO, "record", "--off-cpu", "sleep", 30) as recorder:
        wait_until(Path("perf.data").exists)
        wait_until(lambda: "offcpu-time" in tacho("script", status=None).stdout)
        recorder.send_signal(signal.SIGKILL)
    assert off_cpu_time() >= 400 * MS


@needs_root
def test_a_time_range_takes_its_part_of_a_wait() -> None:
    tacho("record", "--off-cpu", "sleep", 0.3)
    waits = [
        line.split() for line in tacho("script", "-G", "-F", "time,period").stdout.splitlines()
    ]
    end = float(max(waits, key=lambda wait: int(wait[1]))[0].rstrip(":"))
    assert off_cpu_time("--time", f"{end - 0.2:.6f},{end - 0.1:.6f}") == near(100 * MS)


@needs_root
def test_profile_points_to_the_waits() -> None:
    assert "'tacho why' says for what" in tacho("profile", "sleep", 0.2).stdout
    assert "tacho why -i perf.data" in tacho("profile", "--wall", waiting(), "mutex").stdout
    assert rows(why()["waits"], function="take_ledger", object="ledger")
    table = tacho("profile", "--off-cpu", waiting(), "mutex").stdout.split("Functions that wait")[1]
    assert "take_ledger" in table and "hold_ledger" in table and "schedule" not in table


@needs_root
@pytest.mark.parametrize("turns", [10, 8000])
def test_a_note_says_when_the_stacks_were_many_enough_to_slow_the_program(turns: int) -> None:
    program = f"""import os
(a, b), (c, d) = os.pipe(), os.pipe()
source, sink = (a, d) if os.fork() else (c, b)
os.write(b, b"x") if source == c else None
for _ in range({turns}):
    os.write(sink, os.read(source, 1))"""
    done = tacho("why", "--json", "/usr/bin/python3", "-c", program)
    samples = len(tacho("script", "-G", "-F", "tid").stdout.splitlines())
    is_costly = samples > 20000 and samples * 1e9 / json.loads(done.stdout)["elapsed"] > 10000
    assert ("stacks a second" in done.stderr) == is_costly


@needs_root
@pytest.mark.parametrize("flags", [[], ["--call-graph", "dwarf,2048"]])
def test_thinned_stacks_keep_every_wait_and_leave_other_programs_out(flags: list[str]) -> None:
    with running("sh", "-c", "while :; do /usr/bin/env true; sleep 0.05; done"):
        done = tacho("why", "--json", *flags, workload("storm.c"))
    answer = checked(done.stdout)
    if answer["lost_samples"] or "came too fast" not in done.stderr:
        assert os.getloadavg()[0] > 1, done.stderr
        pytest.skip("the machine is too busy for a storm")
    asks = {wait["callers"][0]: wait for wait in rows(answer["waits"], function="ask", kind="pipe")}
    truth = {
        name: int(count) for name, count in re.findall(r"^(ask_\w+) (\d+)$", done.stderr, re.M)
    }
    assert {name: wait["count"] for name, wait in asks.items()} == pytest.approx(truth, rel=0.02)
    if SANITIZED:
        return  # the rest needs a recorder that keeps pace
    often = asks["ask_often"]
    assert often["woken_by"]["function"] == "answer"
    assert total(answer["waits"], function="pause_once", kind="sleep") == near(300 * MS)
    assert rows(answer["threads"], comm="sleep")[0]["command"] == "sleep 0.3"
    assert sum(thread["unknown"] for thread in answer["threads"]) < 50 * MS
    # On one CPU the answer often comes before `ask` can block, so both threads' waits count.
    assert answer["stacks"]["whole"] < sum(wait["count"] for wait in answer["waits"]) / 4
    side_band = tacho("script", "--show-mmap-events", "--show-task-events", "-F", "comm")
    assert "bin/sleep" in side_band.stdout and "bin/env" not in side_band.stdout
    assert "only some have stacks" in side_band.stderr


@needs_root
def test_all_stacks_takes_one_at_every_wait() -> None:
    done = tacho("why", "--json", "--all-stacks", workload("storm.c"))
    answer = checked(done.stdout)
    assert "came too fast" not in done.stderr
    assert answer["stacks"]["whole"] > rows(answer["waits"], function="ask")[0]["count"]
