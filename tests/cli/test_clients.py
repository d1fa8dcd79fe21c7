"""The command lines of programs that start perf themselves, through a link of that name."""

import os
import re
from pathlib import Path
from typing import Any

import pytest
from harness import TACHO, needs_root, run, running
from recordings import CALLCHAIN, USUAL_FIELDS, known, shares, with_objects


@pytest.fixture(autouse=True)
def perf_link(isolated: None, monkeypatch: pytest.MonkeyPatch) -> None:
    os.mkdir("bin")
    Path("bin/perf").symlink_to(TACHO)
    monkeypatch.setenv("PATH", f"{Path('bin').resolve()}:{os.environ['PATH']}")


def shell(line: str, **options: Any) -> str:
    """Standard output and error together. WORK is a short workload."""
    return run(
        "sh", "-c", "exec 2>&1; " + line.replace("WORK", f"{known()} split 60"), **options
    ).stdout


def test_version_probes() -> None:
    version = re.match(r"perf version (\d+)\.(\d+)\.", shell("perf --version"))
    assert version and (int(version[1]), int(version[2])) >= (5, 10)
    assert all(
        f"{part}: [ on  ]" in shell("perf version --build-options")
        for part in ("zstd", "aio", "libtraceevent")
    )
    assert all(
        flag in run("perf", "record", "--help").stdout
        for flag in ("--switch-events", "--sample-cpu")
    )
    assert "record" in shell("perf --help")


def test_cargo_flamegraph_and_the_readers_of_script() -> None:
    shell("perf record -F 997 --call-graph dwarf,64000 -g -z=3 -o perf.data WORK")
    text = run("perf", "script", "--force", "--no-inline", "-i", "perf.data").stdout
    header, frame = r"known +\d+ +\d+\.\d{6}: +\d+ \S+: \n", r"\t *[0-9a-f]+ .+ \(\S+\)\n"
    assert re.fullmatch(f"({header}({frame})+\n)+", text) and re.search(r" main\+0x\w+ \(/", text)
    assert re.match(r"known +\d+/\d+ ", run("perf", "script", "-F", "+pid").stdout)
    assert re.match(r"# ========\n.*\n# cmdline : ", run("perf", "script", "--header").stdout, re.S)
    with running(known(), "split", 600000) as one, running(known(), "split", 600000) as two:
        shell(
            f"perf record -F 997 --call-graph dwarf,64000 -g -o perf.data"
            f" -p {one.pid},{two.pid} sleep 0.3"
        )
    assert len(shares(key="pid")) == 2


@needs_root
def test_hotspot() -> None:
    shell(
        "perf record -o a.data --call-graph dwarf --event cpu-clock --aio"
        " --compression-level=1 --sample-cpu --mmap-pages 256 --switch-events"
        " --event sched:sched_switch WORK"
    )
    assert "sched:sched_switch" in shell("perf evlist -i a.data") and "heavy" in shares(
        "-i", "a.data"
    )
    with running(known(), "split", 600000) as process:
        shell(
            f"mkfifo C A; perf record -o perf.data --call-graph dwarf -z --control fifo:C,A"
            f" --pid {process.pid} -D -1 & echo enable >C; head -n1 A;"
            " sleep 0.2; kill -TERM $!; wait $!"
        )
    assert "heavy" in shares()


@needs_root
def test_toplev() -> None:
    shell("perf stat --log-fd 3 true 3>&1")
    events = "-e '{software/config=2/,cs},emulation-faults,cs,emulation-faults'"
    for flags, lead in (
        ("", ""),
        ("-a -A", r"CPU\d+;"),
        ("-a --per-core", r"S\d+-D\d+-C\d+;\d+;"),
        ("-I 500 -a --per-socket --percore-show-thread", r"[\d.]+;S\d+;\d+;"),
    ):
        rows = shell(f"perf stat -x';' --log-fd 1 {flags} {events} true").splitlines()
        assert all(re.match(lead + r"\d+;;[^;]+;\d+;100.00;", row) for row in rows)
    shell(f"perf stat record -o counts {events} true")
    assert [
        row.split(";")[2] for row in shell("perf stat report -x';' -i counts").splitlines()
    ] == ["software/config=2/", "cs", "emulation-faults", "cs", "emulation-faults"]


def test_jmh() -> None:
    events = "cycles instructions branches branch-misses L1-dcache-loads L1-icache-load-misses"
    for event in f"{events} LLC-stores dTLB-store-misses iTLB-loads stalled-cycles-backend".split():
        assert re.search(
            rf"^(\d+|<not supported>|<not counted>),,(\w+/)?{event}",
            shell(f"perf stat --log-fd 2 --field-separator , --event {event} echo 1"),
            re.M,
        )
    assert re.search(
        r"^[\d.]+,[\d.]+,msec,task-clock\S*,\d+,100.00,",
        shell("perf stat --log-fd 2 --field-separator , --event task-clock -I 100 WORK"),
        re.M,
    )
    text = shell("perf stat --log-fd 2 --delay 1 --detailed --detailed --detailed WORK")
    assert (
        "Performance counter stats" in text
        and re.search(r"[ /]cycles", text)
        and "iTLB-loads" in text
    )
    shell("perf record -q --event cycles -o - echo 1 >/dev/null")
    shell("perf record --freq 1000 --event cycles --output asm.data WORK")
    assert re.search(
        r"^ *\d+\.\d+: +\S+: +[0-9a-f]+ heavy \(/\S+\)$",
        shell("perf script --fields time,event,ip,sym,dso --input asm.data"),
        re.M,
    )
    shell("perf c2c record -e page-faults -o c2c.data -- --delay 1 WORK")
    assert "page-faults" in shell("perf evlist -i c2c.data")


def test_bolt() -> None:
    shell("perf record -o perf.data sh -c 'WORK; true'")
    tail = " -f -i perf.data"
    assert re.search(rf"^[0-9a-f]{{40}} {known()}$", shell("perf buildid-list" + tail), re.M)
    assert re.match(
        r" *\d+ +\S+: +[0-9a-f]+$",
        run(*("perf script -F pid,event,ip" + tail).split()).stdout.splitlines()[0],
    )
    assert "do not have ADDR attribute set. Cannot print 'addr' field." in shell(
        "perf script -F pid,event,addr,ip" + tail, status=1
    )
    assert re.search(
        rf"PERF_RECORD_MMAP2 \d+/\d+: \[0x\w+\(0x\w+\) @ \w+ <\w+>\]: r-xp {known()}",
        shell("perf script --show-mmap-events --no-itrace" + tail),
    )
    tasks = shell("perf script --show-task-events --no-itrace" + tail)
    assert re.search(r"PERF_RECORD_COMM exec: known:\d+/\d+", tasks) and re.search(
        r"PERF_RECORD_FORK\(\d+:\d+\):\(\d+:\d+\)", tasks
    )


def test_bolts_branch_stacks() -> None:
    recording = with_objects(["app"], fields=USUAL_FIELDS & ~CALLCHAIN | 1 << 11)
    recording.add(
        9, recording.pack("QQIIQIIQ4Q", 1, 0x1000, 100, 100, 1, 0, 0, 1, 1, 0x1010, 0x1020, 1)
    )
    recording.save()
    assert re.match(
        r" *100 +1000 +0x1010/0x1020/M/-/-/0", run("perf", "script", "-F", "pid,ip,brstack").stdout
    )


def test_0x() -> None:
    run("perf", "record", "-q", "-F 99", "-g", "-o", "0x.data", "--", known(), "split", 200)
    assert " heavy+0x" in shell("perf script -i 0x.data")
