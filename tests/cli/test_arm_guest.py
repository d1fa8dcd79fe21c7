"""The arm64 build under a real kernel with emulated counters. TACHO_ARM64 names the program."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from harness import REAL_HOME, ROOT, SHARED, run, tacho
from recordings import json_lines, report, sample_count, stacks

PROGRAM = os.environ.get("TACHO_ARM64")
pytestmark = pytest.mark.skipif(not PROGRAM, reason="needs TACHO_ARM64, from scripts/cross-build")


def cross_compile(name: str, source: str, *flags: str) -> None:
    usual = ("-O2", "-g", "-static", "-pthread", "-D_GNU_SOURCE")
    run("aarch64-linux-gnu-gcc", *usual, *flags, "-o", name, ROOT / "tests" / "workloads" / source)


def in_guest(board: str, script: str) -> None:
    shutil.copy(str(PROGRAM), "tacho")
    cross_compile("known", "known.c", "-fomit-frame-pointer")
    guest = (SHARED / "tools" / "arm-guest", "--board", board, "--share", ".", "--")
    run(
        *guest, "sh", "-ec", script, env={"HOME": str(REAL_HOME), "XDG_CACHE_HOME": ""}, timeout=600
    )


def counts(path: str) -> dict[str, float]:
    lines = json_lines(Path(path).read_text())
    return {x["event"]: float(x["counter-value"]) for x in lines if "counter-value" in x}


def test_counts_stacks_and_code() -> None:
    in_guest(
        "virt",
        """./tacho stat -j -o counts -e cycles,instructions ./known split 100
        ./tacho record -N -c 1000000 --call-graph dwarf -o dwarf.data ./known split 100
        ./tacho record -N -c 1000000 --call-graph unwind,32768 -o unwind.data ./known handler
        ./tacho annotate -i dwarf.data --stdio heavy >code""",
    )
    counted = counts("counts")
    assert counted["cycles"] / counted["instructions"] == pytest.approx(2, rel=0.01)
    for path, callers in (("dwarf.data", {"main"}), ("unwind.data", {"on_signal", "main"})):
        found = [set(stack) for stack in stacks("-i", path) if "light" in stack]
        assert len(found) > 10 and [stack for stack in found if not callers <= stack] == []
    code = Path("code").read_text()
    assert re.search(r"bl +.*clock_gettime", code)
    assert "sink += i;" in tacho("annotate", "-i", "dwarf.data", "--stdio", "heavy").stdout


def test_latency_and_kernel_probes() -> None:
    cross_compile("calls", "slow_calls.c")
    in_guest(
        "virt",
        """./tacho latency --json -o times nap pass_on escape -- sh -c '$0 jumps; $0 escape' ./calls
        ./tacho probe -a 'opened=do_sys_openat2 name=$arg2:ustring'
        ./tacho record -N -e probe:opened cat times
        ./tacho probe -d opened""",
    )
    found = {x["name"]: x for x in json.loads(Path("times").read_text())["functions"]}
    counted = {name: (x["calls"], x["unreturned"]) for name, x in found.items()}
    assert counted == {"nap": (4, 0), "pass_on": (4, 0), "escape": (7, 3)}
    slowest = found["nap"]["slowest"][0]
    assert slowest["arguments"] == {"microseconds": 20000} and slowest["blocked"] > 0
    assert 'name="times"' in tacho("script").stdout


def test_code_without_a_frame_record_keeps_its_caller() -> None:
    no_tables = ("-g0", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables")
    cross_compile("framed", "known.c")
    cross_compile("leaf", "nested_calls.c")
    cross_compile("bare", "nested_calls.c", *no_tables)
    # The period is a prime, so that samples spread over a loop's instructions.
    in_guest(
        "virt",
        """for mode in fp dwarf unwind; do
            record="./tacho record -N -e cycles:u -c 100003 --call-graph $mode"
            $record -o framed.$mode ./framed clocks 300000
            $record -o known.$mode ./known clocks 300000
            $record -o leaf.$mode ./leaf 2000000
            $record -o bare.$mode ./bare 2000000
        done""",
    )

    def inside(function: str, path: str) -> set[str]:
        found = [stack for stack in stacks("--no-inline", "-i", path) if "main" in stack]
        assert len(found) > max(50, 0.9 * sample_count("-i", path))
        return {" ".join(stack[: stack.index("main")]) for stack in found if function in stack}

    # The kernel's vDSO has no table, and its names stay in the guest.
    through_vdso = "[unknown] __clock_gettime clocks"
    for path in ("framed.fp", "framed.dwarf", "framed.unwind", "known.dwarf", "known.unwind"):
        assert inside("clocks", path) - {"__clock_gettime clocks", "clocks"} == {through_vdso}, path
    for mode in ("fp", "dwarf", "unwind"):
        for path in (f"leaf.{mode}", f"bare.{mode}"):
            assert inside("innermost", path) == {"innermost middle outer"}, path


def test_two_core_types() -> None:
    in_guest(
        "biglittle",
        """both='taskset -c 0 ./known split 100; taskset -c 2 ./known split 300'
        ./tacho stat -j -o apart -e instructions sh -c "$both"
        ./tacho stat -j -o merged --hybrid-merge -e instructions sh -c "$both"
        ./tacho record -N -c 1000000 sh -c "$both"
        ./tacho report --json --sort pmu >report""",
    )
    little, big = (count for _, count in sorted(counts("apart").items()))
    assert big / little == pytest.approx(3, rel=0.2)
    assert counts("merged") == pytest.approx({"instructions": little + big}, rel=0.1)
    [event] = json.loads(Path("report").read_text())["events"]
    assert [row["overhead"] for row in event["rows"]] == pytest.approx([75, 25], abs=5)


def test_ddr_bandwidth_under_the_real_driver() -> None:
    beats, write_counter = 100_000_000, "0x4e090e38"
    in_guest(
        "imx94",
        f"""./tacho stat -j -o counts --define ddr_peak_rate=1e10 \
            -M imx94_bandwidth_usage.lpddr5 sh -c 'devmem {write_counter} 32 {beats}; sleep 1'""",
    )
    counted = counts("counts")
    [share] = [
        float(line["metric-value"])
        for line in json_lines(Path("counts").read_text())
        if "bandwidth_usage" in line.get("metric-unit", "")
    ]
    assert beats in counted.values()
    assert share == pytest.approx(100 * beats * 32 / counted["duration_time"] / 10, rel=0.01)


def test_metrics_for_each_function() -> None:
    in_guest(
        "virt",
        """./tacho profile --topdown -N -c 1000000 -o tree.data ./known split 100 >verdict
        ./tacho record -N -c 1000000 -M IPC -o read.data sh -c './known split 100; true'
        ./tacho record -N -c 100003 -M IPC --metric-no-group -o apart.data ./known split 100""",
    )
    # The emulator takes two cycles for an instruction, and never stalls.
    verdict = Path("verdict").read_text()
    assert re.search(r"Bottleneck: none over.*Hottest.* 0% \+-0 .* heavy\n", verdict, re.S)
    for path in ("read.data", "apart.data"):
        rows = report("-i", path, "--sort", "symbol")["events"][0]["rows"]
        found = {row["symbol"]: row["metrics"]["insn_per_cycle"] for row in rows}
        assert [found["heavy"], found["light"]] == pytest.approx([0.5, 0.5], rel=0.05), path
