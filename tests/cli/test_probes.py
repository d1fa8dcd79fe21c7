"""latency, probe and USDT markers, on programs whose calls are known."""

import functools
import json
import os
import re
import shutil
import signal
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from harness import (
    ROOT,
    TACHO,
    Word,
    as_nobody,
    needs_root,
    program,
    refusal,
    run,
    running,
    scratch,
    tacho,
    wait_until,
    workload,
)

TABLE = Path("/sys/kernel/tracing/uprobe_events")
GROUP = f"test_{os.getpid()}"
MS = 1_000_000
SHIP_FIELDS = (
    "order->id order->owner:string order->tag order->next->id order->flags order->sizes[1][2] "
    "n=copies orders_seen"
)

pytestmark = needs_root


@pytest.fixture(autouse=True)
def has_uprobes() -> Iterator[None]:
    tacho("list", "tracepoint", "sched_waking", status=None)  # mounts tracefs
    if not TABLE.exists():
        pytest.skip("needs uprobes")
    yield
    tacho("probe", "-d", f"{GROUP}:*")


def calls(level: str = "-O2") -> Path:
    return workload("slow_calls.c", level)


def timed(*words: Word, **options: Any) -> dict[str, Any]:
    tacho("latency", "--json", "-o", "out.json", *words, **options)
    return {x["name"]: x for x in json.loads(Path("out.json").read_text())["functions"]}


def probes_in(path: Path) -> list[str]:
    return [line for line in TABLE.read_text().splitlines() if str(path) in line]


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_slow_calls_are_told_by_their_arguments(level: str) -> None:
    serve = timed("serve", "-n", 1000, "--", calls(level), "serve")["serve"]
    assert (serve["calls"], serve["unreturned"]) == (1000, 0)
    durations = [call["duration"] for call in serve["slowest"]]
    assert durations == sorted(durations, reverse=True)
    assert (serve["max"], serve["p99"], serve["p50"]) == tuple(durations[i] for i in (0, 10, 500))
    assert 0.1 * MS <= serve["p50"] < 10 * MS
    assert sum(row["calls"] for row in serve["histogram"]) == 1000
    slow = [call for call in serve["slowest"] if call["arguments"]["kind"] == "slow"]
    assert sorted(call["arguments"]["id"] for call in slow) == list(range(7, 1000, 100))
    for call in slow:
        assert call["duration"] >= 10 * MS and call["arguments"]["microseconds"] == 10000
        assert call["result"] == -call["arguments"]["id"]
        assert call["running"] + call["runnable"] + call["blocked"] == call["duration"]
        assert call["stack"][0].startswith("main (slow_calls.c:")
    assert probes_in(calls(level)) == []


def test_recursion_threads_and_children() -> None:
    done = tacho("latency", "fib*", "--", calls(), "family", status=3)
    assert re.search(r"^ +708 .* 0  fibonacci \(slow_calls\)$", done.stdout, re.M)
    assert "(n=10) = 55" in done.stdout and "The probes cost about" in done.stdout


def test_tail_calls_are_followed_or_marked() -> None:
    found = timed("nap", "pass_on", "serve", "dispatch", "usleep", "--", calls(), "jumps")
    assert {name: (x["calls"], x["ended_at_jump"]) for name, x in found.items()} == {
        "nap": (4, 0),
        "pass_on": (4, 0),
        "serve": (4, 0),
        "dispatch": (4, 4),
        "usleep": (8, 0),
    }
    assert found["pass_on"]["total"] > found["serve"]["total"] >= 8 * MS
    assert all(call["blocked"] > 0 for call in found["nap"]["slowest"])
    assert min(call["duration"] for call in found["nap"]["slowest"]) >= 20 * MS


def test_calls_that_never_return_are_counted_apart() -> None:
    escape = timed("escape", "--", calls(), "escape")["escape"]
    assert (escape["calls"], escape["unreturned"]) == (7, 3)
    assert {call["result"] for call in escape["slowest"]} == {"stayed"}


def test_exceptions_pass_through() -> None:
    with open("said", "w") as said:
        found = timed(
            "shop::till::pay", "shop::ch*", "--", workload("throws.cc", "-O2"), stdout=said
        )
    assert Path("said").read_text() == "caught 10\n"
    assert {name: (x["calls"], x["unreturned"]) for name, x in found.items()} == {
        "shop::till::pay(int)": (20, 10),
        "shop::check(int)": (20, 10),
    }
    warning = tacho("probe", "-x", workload("throws.cc", "-O2"), "-n", "shop::check%return").stderr
    assert "exception" in warning


@functools.cache
def go_program() -> Path:
    path = scratch() / "grows"
    source = ROOT / "tests" / "workloads" / "grows.go"
    run(program("go"), "build", "-o", path, source, env={"GOCACHE": str(scratch() / "go")})
    return path


def test_go_stacks_may_grow() -> None:
    with open("said", "w") as said:
        descend = timed("main.descend", "--", go_program(), stdout=said)["main.descend"]
    assert Path("said").read_text() == "4784\n"
    assert (descend["calls"], descend["unreturned"]) == (1200, 0)
    assert descend["slowest"][0]["arguments"] == {"depth": 299, "label": "deep"}
    assert descend["slowest"][0]["result"] == 1196
    assert "crash" in tacho("probe", "-x", go_program(), "-n", "main.descend%return").stderr


def test_a_running_process_and_a_killed_run() -> None:
    path = Path(shutil.copy(calls(), "two words")).resolve()
    with running(path, "forever") as target:
        with running(TACHO, "latency", "nap", "-p", target.pid) as killed:
            group = f"tacho_{killed.pid}_"
            wait_until(lambda: group in TABLE.read_text())
            killed.send_signal(signal.SIGKILL)
        path.unlink()
        wait_until(lambda: timed("nap", "-p", target.pid, "--duration", 0.3)["nap"]["calls"])
        (nap,) = json.loads(Path("out.json").read_text())["functions"]
        assert nap["p50"] >= MS and nap["unreturned"] <= 1
        assert group not in TABLE.read_text() and target.poll() is None


def test_latency_refuses_with_the_reason() -> None:
    assert "did you mean 'serve'" in refusal("latency", "serv", "--", calls())
    assert "at load time" in refusal("latency", "strlen", "--", calls())
    assert "FUNCTION... -- COMMAND" in refusal("latency", "serve", calls())
    assert probes_in(calls()) == []


def test_an_ordinary_user_gets_the_command() -> None:
    path = str(calls())
    for words in (["latency", "serve", "--", path], ["probe", "-x", path, "serve"]):
        hint = as_nobody(*words, status=1).stderr.splitlines()[-1]
        assert hint.endswith(" ".join(map(str, ["sudo", scratch() / "tacho", *words])))
    assert re.search("probes.*sudo", as_nobody("doctor", status=None).stdout)
    assert "serve\n" in as_nobody("probe", "-x", calls(), "-F").stdout


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_probes_give_variables_fields_and_results(level: str) -> None:
    listing = tacho("probe", "-x", calls(level), "-L", "slow_calls.c").stdout
    line = re.findall(r"(\d+) .*the line with a local", listing)[0]
    definitions = [
        f"entry=ship {SHIP_FIELDS}",
        f"line=slow_calls.c:{line} total",
        "inlined=weigh orders_seen",
        "end=ship%return result=$retval:s64",
    ]
    tacho("probe", "-x", calls(level), *(f"--add={GROUP}:{text}" for text in definitions))
    listed = tacho("probe", "--list", f"{GROUP}:*").stdout
    assert re.search(rf":line +\(on ship\+\d+@slow_calls.c:{line} in .* with total\)", listed)
    assert "exists" in refusal("probe", "-x", calls(level), f"{GROUP}:entry=serve")
    tacho("record", "-e", f"{GROUP}:*", calls(level), "ship")
    fields = [row.split(") ")[-1] for row in tacho("script").stdout.splitlines()]
    assert fields[0] == 'id=7 owner="ada" tag="rush" id_1=-9 flags=21 sizes=6 n=3 orders_seen=41'
    assert (fields[1], fields[3]) == ("total=21", "result=86") and "orders_seen=" in fields[2]
    assert tacho("probe", "--del", f"{GROUP}:*").stderr.count("Removed event") == 4
    assert probes_in(calls(level)) == []


def test_probe_lists_and_refuses_without_changing_anything() -> None:
    probe = ("probe", "-x", calls())
    assert tacho(*probe, "-F", "s*").stdout == "serve\nship\n"
    assert "\t\tstruct order*\torder\n\t\tint\tcopies\n" in tacho(*probe, "-V", "ship").stdout
    assert re.search(r"^ +4 .*the line with a local", tacho(*probe, "-L", "ship").stdout, re.M)
    assert "probe_slow_calls:serve" in tacho(*probe, "-n", "serve id").stderr
    in_kernel = tacho("probe", "-k", calls("-O0"), "-D", "ship:4 total orders_seen").stdout
    assert re.fullmatch(
        r"p:probe/ship_L4 ship\+\d+ total=\S+ orders_seen=@orders_seen\+0:s64\n", in_kernel
    )
    assert "takes no name" in refusal(*probe, "-n", "a-b=ship")
    for definition, reason in {
        "ship+2": "inside an instruction",
        "ship:3": "no statement starts",
        "ship order->idd": "did you mean 'id'",
        "ship $retval": "FUNCTION%return",
        "ship order[0]": "whole struct",
        "weigh%return": "inlined",
        "ship copies:s7": "the kernel says",
    }.items():
        additions = ("-a", f"{GROUP}:first=serve", "-a", f"{GROUP}:second={definition}")
        assert reason in refusal("probe", "-x", calls("-O0"), *additions)
    assert probes_in(calls("-O0")) == []


def test_markers_are_events() -> None:
    markers = workload("markers.c", "-O2")
    listed = json.loads(tacho("list", "--json", "sdt", markers).stdout)
    assert [(x["EventName"], x["Places"]) for x in listed] == [
        ("sdt_shop:audit__start", 1),
        ("sdt_shop:sale", 2),
    ]
    counted = tacho("stat", "-x,", "-e", "sdt_shop:*", "env", markers)
    assert counted.stdout == "audits 5\n"
    assert re.findall(r"^(\d+),,(sdt_[^,]+)", counted.stderr, re.M) == [
        ("5", "sdt_shop:audit__start"),
        ("6", "sdt_shop:sale"),
    ]
    assert tacho("record", "-e", "sdt_shop:sale", markers).stdout == "audits 0\n"
    sales = re.findall(r"sdt_shop:sale: .* arg1=(\S+) arg2=(\S+)", tacho("script").stdout)
    assert sales == [(str(-i), str(40 + i)) for i in range(5)] + [("77", "99")]
    traced = tacho("trace", "-e", "sdt_shop:sale", markers).stderr
    assert traced.count("sdt_shop:sale") == 6 and "77" in traced
    assert "did you mean 'sdt_shop:sale'" in refusal("stat", "-e", "sdt_shop:sal", markers)
    assert probes_in(markers) == []
