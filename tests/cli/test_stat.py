"""stat and list on the real kernel."""

import csv
import json
import os
import re
import resource
import signal
from pathlib import Path
from typing import Any

import pytest
from harness import (
    TACHO,
    Word,
    as_nobody,
    needs_root,
    paranoid_level,
    perf_peers,
    program,
    refusal,
    run,
    running,
    tacho,
    wait_until,
)
from recordings import Json, json_lines, known


def counts(*words: Word, **options: Any) -> list[Json]:
    return [
        line
        for line in json_lines(tacho("stat", "-j", *words, **options).stderr)
        if "event" in line
    ]


def count(*words: Word) -> float:
    return sum(float(line["counter-value"]) for line in counts(*words))


def test_touching_pages_counts_as_many_faults() -> None:
    base, more = (count("-e", "page-faults", known(), "pages", pages) for pages in (0, 5000))
    assert more - base == pytest.approx(5000, abs=20)


@needs_root
def test_writes_are_counted_exactly_with_wildcards_and_filters() -> None:
    event = ("-e", "syscalls:sys_enter_write")
    assert count(*event, known(), "writes", 1234) == 1234
    assert count(*event, "--filter", "count == 2", known(), "writes", 1234) == 617
    assert count("-e", "syscalls:sys_e*_write", known(), "writes", 100) == 200


def test_a_breakpoint_counts_stores() -> None:
    binary = known("-no-pie")
    address = re.findall(r"^(\w+) B watched", run("nm", binary).stdout, re.M)[0]
    [line] = counts("-e", f"mem:0x{address}/8:w:u", binary, "stores", 321)
    if line["counter-value"] == "<not supported>":
        pytest.skip("needs hardware breakpoints")
    assert float(line["counter-value"]) == 321


@pytest.mark.parametrize(
    "mode", ["", "-I 100", "-r 2", "-x,", "-j", "--timeout 9000", "-D 1", "record"]
)
def test_the_exit_status_is_the_workloads(mode: str) -> None:
    tacho("stat", *mode.split(), "sh", "-c", "exit 3", status=3)
    tacho("stat", *mode.split(), "sh", "-c", "kill -SEGV $$", status=128 + signal.SIGSEGV)


def test_the_default_has_figures_and_never_nan() -> None:
    text = tacho("stat", "true").stderr
    assert re.search(r"task-clock\S* +# +[\d.]+ CPUs", text) and "nan" not in text
    for line in counts("true"):
        assert ("metric-value" in line) != ("metric-status" in line)


def test_csv_and_json_are_the_same_in_german(tmp_path: Path) -> None:
    run(program("localedef"), "-i", "de_DE", "-f", "UTF-8", tmp_path / "de_DE.UTF-8")
    german = {"LOCPATH": str(tmp_path), "LC_ALL": "de_DE.UTF-8"}
    assert run("/usr/bin/printf", "%.1f", 1, env=german).stdout == "1,0"
    assert float(counts("-e", "task-clock", "true", env=german)[0]["metric-value"]) > 0
    assert tacho("stat", "-x,", "-e", "task-clock:u", "true", env=german).stderr.count(",") == 6


def test_a_comma_in_an_event_adds_no_field() -> None:
    event = "software/config=1,config1=0/u"
    [row] = csv.reader(tacho("stat", "-x,", "-e", event, "true").stderr.splitlines())
    assert len(row) == 7 and row[2] == event


def test_a_threads_name_stays_text() -> None:
    with running(known(), "named", 60000) as process:
        wait_until(lambda: '"' in Path(f"/proc/{process.pid}/comm").read_text())
        words = ("--per-thread", "-p", process.pid, "-e", "task-clock", "--timeout", 50)
        assert counts(*words)[0]["thread"] == f'a"b\\c,\033[1m<i>-{process.pid}'
        assert "\033" not in tacho("stat", *words).stderr


def test_intervals_add_up_to_their_summary() -> None:
    lines = counts("-I", 20, "--summary", "-e", "page-faults", known(), "pages", 30000)
    parts = [
        float(x["counter-value"])
        for x in lines
        if "interval" in x and "<" not in x["counter-value"]
    ]
    assert sum(parts) == float(lines[-1]["counter-value"]) > 30000


def test_limits_of_time_end_the_workload() -> None:
    assert len(counts("-I", 10, "--interval-count", 3, "-e", "cs", "sleep", 600)) == 3
    assert len(counts("--timeout", 20, "-e", "cs", "sleep", 600)) == 1


def test_repeats_have_a_spread_and_run_hooks() -> None:
    text = tacho(
        "stat", "-r", 3, "--table", "--pre", "echo a >>log", "--post", "echo b >>log", "true"
    ).stderr
    assert "(3 runs)" in text and "( +-" in text and len(re.findall(r"\) #+$", text, re.M)) == 3
    assert Path("log").read_text() == "a\nb\n" * 3


def test_a_delay_leaves_the_start_out() -> None:
    [line] = counts("-D", 60000, "-e", "page-faults", "true")
    assert line["counter-value"] == "<not counted>"


def test_control_counts_only_while_enabled() -> None:
    for name in ("ctl", "ack"):
        os.mkfifo(name)
    say = "echo {} >ctl; head -n1 ack >/dev/null"
    steps = [
        f"{known()} pages 9000",
        say.format("enable"),
        f"{known()} pages 3000",
        say.format("disable"),
    ]
    script = "; ".join([*steps, steps[0]])
    assert (
        3000
        < count("-D", -1, "--control", "fifo:ctl,ack", "-e", "faults", "sh", "-c", script)
        < 4000
    )


@needs_root
@pytest.mark.parametrize(
    "flag,key", [("-A", "cpu"), *((f"--per-{x}", x) for x in ("core", "die", "socket", "node"))]
)
def test_every_aggregation_covers_every_cpu(flag: str, key: str) -> None:
    lines = counts("-a", flag, "-e", "cpu-clock", "sleep", 0.02)
    assert sum(line.get("counters", 1) for line in lines) == os.sysconf("SC_NPROCESSORS_ONLN")
    assert len({line[key] for line in lines}) == len(lines)


@needs_root
def test_a_cgroup_has_its_field() -> None:
    done = tacho("stat", "-j", "-a", "-e", "cpu-clock", "-G", "/", "true", status=None)
    if done.returncode and "cgroup" in done.stderr:
        pytest.skip("needs a cgroup hierarchy")
    assert json_lines(done.stderr)[0]["cgroup"] == "/"


def test_output_files_are_replaced_only_by_a_result() -> None:
    for flags in ((), ("--append",)):
        tacho("stat", "-j", "-o", "out", *flags, "-e", "cs", "true")
    tacho("stat", "-j", "-o", "out", "no-such-command", status=127)
    assert len(json_lines(Path("out").read_text())) == 2
    assert "task-clock" in tacho("stat", "--log-fd", 1, "true").stdout


def test_stored_counts_read_back_the_same() -> None:
    events = ("-e", "task-clock,faults,duration_time")
    for flags in ((), ("-I", "20")):
        live = tacho("stat", "record", "-j", *flags, *events, known(), "pages", 20000).stderr
        stored = tacho("stat", "report", "-j").stderr
        before, after = (
            [x["counter-value"] for x in json_lines(text) if "event" in x]
            for text in (live, stored)
        )
        assert before == after


@needs_root
@pytest.mark.parametrize("perf", perf_peers())
def test_perf_and_tacho_read_each_others_counts(perf: Path) -> None:
    for writer, reader in ((TACHO, perf), (perf, TACHO)):
        live = run(
            writer, "stat", "record", "-x,", "-a", "-e", "faults", known(), "pages", 100
        ).stderr
        assert re.search(rf"\b{live.split(',')[0]} +faults", run(reader, "stat", "report").stderr)


def test_prometheus_takes_the_file() -> None:
    tacho(
        "stat",
        "-I",
        20,
        "--interval-count",
        3,
        "--prometheus",
        "t.prom",
        "-e",
        "task-clock,cs,cs,cycles",
        known(),
        "split",
        9000,
    )
    text = Path("t.prom").read_text()
    assert re.search(r'^tacho_events_total{event="task-clock[:u]*",unit="msec"} \d', text, re.M)
    assert 'tacho_metric{metric="CPUs_utilized"' in text
    run(program("promtool"), "check", "metrics", input=text)


@pytest.mark.parametrize(
    "words,parts",
    [
        ("-e cs,task-clokc true", ["did you mean 'task-clock'", "^"]),
        ("-e software/confg=1/ true", ["confg", "^"]),
        ("-e {cs true", ["^"]),
        ("no-such-command", ["'no-such-command'"]),
        ("--record-tpebs true", ["--record-tpebs"]),
        ("-p 4194303", ["4194303"]),
        ("-C 4000", ["4000"]),
        ("-A true", ["-a"]),
        ("-D 30-20 true", ["30-20"]),
        ("-x, -j true", ["CSV or JSON"]),
        ("--log-fd 77 true", ["77"]),
        ("report -i /dev/null", ["/dev/null"]),
    ],
)
def test_errors_name_the_cause(words: str, parts: list[str]) -> None:
    message = refusal("stat", *words.split())
    assert all(part in message for part in parts), message


def test_a_descriptor_limit_is_raised_or_explained() -> None:
    words = ("stat", "-e", ",".join(["cs"] * 100), "sh", "-c", "ulimit -n")
    assert (
        tacho(
            *words, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (40, 400))
        ).stdout
        == "40\n"
    )
    done = as_nobody(
        *words, status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40))
    )
    assert re.search(r"ulimit -n 1\d\d", done.stderr)


@pytest.mark.skipif(paranoid_level() != 2, reason="needs perf_event_paranoid 2")
def test_an_ordinary_user_gets_user_space_and_one_line() -> None:
    text = as_nobody("stat", "-e", "faults,cs", "true").stderr
    assert "faults:u" in text and text.count("tacho:") == 1
    assert "perf_event_paranoid" in as_nobody("stat", "-a", "true", status=1).stderr


def test_list_filters_and_prints_json() -> None:
    names = {entry["EventName"] for entry in json.loads(tacho("list", "--json", "sw").stdout)}
    assert {"task-clock", "page-faults", "duration_time"} <= names
    assert tacho("list", "--raw-dump", "sw", "*-clock").stdout.split() == [
        "cpu-clock",
        "task-clock",
    ]
