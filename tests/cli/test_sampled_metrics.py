"""Metrics for each function: on the real kernel, in generated recordings and on simulated CPUs."""

import json
import random
import re
from pathlib import Path
from typing import Optional

import pytest
from harness import Word, on_machine, perf_peers, refusal, run, running, tacho, workload
from machines import Machine, zen_waiting_for_memory
from recordings import (
    ARCH,
    CPUID,
    Json,
    Recording,
    json_lines,
    on_two_core_types,
    report,
    with_objects,
)

from stored_metrics import with_metrics

FAULT_RATE = {"MetricName": "rate", "MetricExpr": r"per * page\-faults / cpu\-clock"}
IPC = {"cycles": (0, 0), "instructions": (0, 1)}
PLACE = 0x1000


def program() -> Path:
    return workload("faults_or_sums.c")


def rate_options() -> tuple[Word, ...]:
    Path("rate.json").write_text(json.dumps([FAULT_RATE]))
    return "--metric-file", "rate.json", "--define", "per=1e9", "--metrics", "rate"


def rows(*words: Word, key: str = "symbol", event: int = 0) -> dict[str, Json]:
    found = report("--no-children", "-g", "none", "--sort", key, *words)["events"][event]["rows"]
    return {row[key]: row for row in found}


def values(name: str, *words: Word, key: str = "symbol") -> dict[str, Optional[float]]:
    return {label: row["metrics"][name] for label, row in rows(*words, key=key).items()}


@pytest.mark.parametrize("flags", [(), ("--metric-no-group",), ("-z", "-g", "-e", "cs")])
def test_only_the_function_that_faults_has_a_high_rate(flags: tuple[Word, ...]) -> None:
    tacho("record", *flags, *rate_options(), "sh", "-c", f"{program()}; true")
    Path("rate.json").unlink()
    found = rows(event="cs" in flags and len(report()["events"]) - 1)
    high, low = (found[name]["metrics"]["rate"] for name in ("faults", "sums"))
    assert high > 1000 and low < high / 10
    assert found["sums"]["metric_intervals"]["rate"][1] < high / 2


def test_an_older_kernel_samples_each_event_and_still_follows_children() -> None:
    env = {"LD_PRELOAD": str(workload("no_inherited_reads.c", "-shared", "-fPIC"))}
    done = tacho("record", *rate_options(), "sh", "-c", f"{program()}; true", env=env)
    assert "Linux 6.12" in done.stderr and "READ" not in tacho("evlist", "-v").stdout
    found = values("rate")
    assert found["faults"] and found["faults"] > 1000 and found["sums"] == 0


def test_every_view_has_the_metric() -> None:
    tacho("profile", "-q", *rate_options(), program())
    text = tacho("report", "--stdio", "--no-children", "-g", "none", "-s", "rate,symbol").stdout
    assert re.search(r"# Overhead +rate +\+- +Symbol", text)
    assert text.index("[.] faults") < text.index("[.] sums")
    assert "rate" not in tacho("report", "--stdio", "--metrics", "none", "-q", "-S", "sums").stdout

    lines = tacho("annotate", "--stdio", "faults").stdout
    assert re.search(r"\d+ \+-\d+ +faults_or_sums.c:\d+", lines) and "since the one before" in lines

    picture = tacho("export", "--format", "svg", "--colour-by", "rate").stdout
    hues = {
        name: re.search(rf"<title>{name} .*?hsl\((\d+)", picture) for name in ("faults", "sums")
    }
    assert hues["faults"] and hues["sums"] and int(hues["faults"][1]) < int(hues["sums"][1])

    for perf in perf_peers():
        assert "sums" in run(perf, "report", "--stdio", "-g", "none").stdout
    tacho("repair", "-o", "copy.data")
    assert values("rate", "-i", "copy.data") == values("rate")


def test_profile_and_top_print_the_column() -> None:
    assert re.search(r"rate +\+-.*Symbol", tacho("profile", *rate_options(), program()).stdout)
    with running(program(), "forever") as loop:
        text = tacho(
            "top", *rate_options(), "-p", loop.pid, "-d", 0.3, "--iterations", 3, "-s", "comm"
        ).stdout
    assert re.search(r"rate +\+- +Command", text)
    assert re.search(r"100.00% +[1-9]\d+ +\d+ +faults_or_sums", text)


def test_what_cannot_be_sampled_is_refused_before_the_command_runs() -> None:
    assert "duration_time" in refusal("record", "-M", "CPUs_utilized", "touch", "ran")
    assert "no metric or group" in refusal("profile", "-M", "nonsense", "touch", "ran")
    assert not Path("ran").exists()
    done = tacho("record", "-M", "Software", program())
    assert "CPUs_utilized has no value" in done.stderr
    row = rows()["sums"]
    assert row["metrics"]["CPUs_utilized"] is None
    assert "duration_time" in row["metric_reasons"]["CPUs_utilized"]


def read_together(
    events: dict[str, tuple[int, int]], counts: dict[str, list[tuple[int, ...]]], cpuid: str = ""
) -> Recording:
    """Each function is an object, and has a sample for each of its tuples."""
    recording = with_objects(list(counts))
    recording.events = []
    recording.describe(ARCH, "x86_64")
    recording.describe(CPUID, cpuid)
    leader, totals = recording.add_group(events), [0] * len(events)
    for place, samples in enumerate(counts.values(), 1):
        for sample in samples:
            totals = [total + count for total, count in zip(totals, sample)]
            recording.sample(len(recording.records), PLACE * place, event=leader, counts=totals)
    return recording


def test_ipc_of_a_group_that_perf_read() -> None:
    counts: dict[str, list[tuple[int, ...]]] = {
        "fast": [(1000, 3000)] * 40,
        "slow": [(1000, 400), (1000, 600)] * 20,
        "rare": [(1000, 1000)] * 4,
        "wild": [(1000, 10 if index else 30000) for index in range(6)],
    }
    read_together(IPC, counts).save()
    found = rows("--metrics", "IPC", key="dso")
    ipc = {name: row["metrics"]["insn_per_cycle"] for name, row in found.items()}
    assert ipc == {"fast": 3, "slow": 0.5, "rare": None, "wild": None}
    assert found["slow"]["metrics"]["cycles_per_insn"] == 2
    assert found["rare"]["metric_reasons"]["insn_per_cycle"] == "too few samples"
    assert "too wide" in found["wild"]["metric_reasons"]["insn_per_cycle"]
    assert "metrics" not in rows(key="dso")["fast"]
    assert "lacks the event" in refusal("report", "--metrics", "branch_miss_rate")
    assert "insn_per_cycle" in refusal("report", "--metrics", "insn_per_cycel")

    lines = tacho("script", "-F", "comm,event,metric").stdout.splitlines()
    assert [line.split() for line in lines[:3]] == [
        ["demo", "cycles:"],
        ["demo", "instructions:"],
        ["demo", "metric:", "3.00", "instructions", "insn_per_cycle"],
    ]
    assert sum("metric:" in line for line in lines) == 90


def test_a_hybrid_recording_has_a_value_for_each_core_type() -> None:
    # So few samples of each event by itself say little, so the test repeats them.
    recording = on_two_core_types()
    recording.records += [x for x in recording.records if x[0] == 9] * 40
    recording.save()
    found = rows("--metrics", "insn_per_cycle")
    assert {name: list(row["metrics"].values()) for name, row in found.items()} == {
        "on_big": [3, None],
        "on_both": [1, 0.25],
        "on_little": [None, pytest.approx(0.5)],
    }
    apart = rows("--metrics", "insn_per_cycle", "--no-hybrid-merge")
    assert apart["on_big"]["metrics"] == {"cpu_core/insn_per_cycle/": 3}


@pytest.mark.parametrize("read", [True, False])
@pytest.mark.parametrize("samples", [12, 100])
def test_intervals_hold_the_truth_as_often_as_they_claim(read: bool, samples: int) -> None:
    """Each function is one trial, with a seed of its own. Its true IPC is 1.5."""
    names = [f"f{seed}" for seed in range(400)]
    counts: dict[str, list[tuple[int, ...]]] = {}
    recording = with_objects(names)
    recording.events = []
    events = [recording.add_event(name, *code) for name, code in IPC.items()]
    for seed, name in enumerate(names):
        chance = random.Random(seed)
        counts[name] = [(1000, chance.randint(500, 2500)) for _ in range(samples)]
        # Sampled apart, each event's samples are a Poisson process.
        for event, rate in zip(events if not read else [], (2, 3)):
            time = 0.0
            while (time := time + chance.expovariate(rate)) < samples * (1 if samples > 50 else 2):
                recording.sample(len(recording.records), PLACE * (seed + 1), event=event)
    (read_together(IPC, counts) if read else recording).save()
    found = rows("--metrics", "insn_per_cycle", key="dso").values()
    intervals = [x for row in found for x in row["metric_intervals"].values()]
    assert len(intervals) > 300
    assert 0.92 < sum(low <= 1.5 <= high for low, high in intervals) / len(intervals) < 0.98


def replay(machine: Machine, counts: dict[str, dict[str, int]], *flags: Word) -> None:
    """Takes what --topdown opens and stores, and gives each function 30 turns of these counts."""
    machine.tacho("record", "--topdown", *flags, "-o", "plan.data", "true")
    stored = re.search(rb'\{"metrics":.*?"auxiliary":\[.*?\]\}', Path("plan.data").read_bytes())
    assert stored
    recording = with_objects(list(counts))
    recording.events = []
    groups = [x.strip("{}") for x in tacho("evlist", "-g", "-i", "plan.data").stdout.split()]
    for turns, group in enumerate(groups, 1):
        names = group.split(",")
        leader = recording.add_group({name: (4, 0) for name in names})
        totals = [0] * len(names)
        # Groups get unequal turns, which must not matter.
        for place, own in enumerate(counts.values(), 1):
            for _ in range(30 * turns):
                totals = [total + own[name] for total, name in zip(totals, names)]
                recording.sample(len(recording.records), PLACE * place, event=leader, counts=totals)
    with_metrics(recording, stored[0]).save()


def zen_counts(front: int, back: int, retired: int, wasted: int) -> dict[str, int]:
    """Of the 6,000 slots of 1,000 cycles."""
    return {
        "cycles": 1000,
        "de_no_dispatch_per_slot.no_ops_from_frontend": front,
        "de_no_dispatch_per_slot.no_ops_from_frontend/cmask=6/": front // 8,
        "de_no_dispatch_per_slot.backend_stalls": back,
        "de_no_dispatch_per_slot.smt_contention": 6000 - front - back - retired - wasted,
        "de_src_op_disp.all": retired + wasted,
        "ex_ret_ops": retired,
        "ex_ret_ucode_ops": 60,
        "ex_ret_brn_misp": 9,
        "resyncs_or_nc_redirects": 1,
        "ex_no_retire.not_complete": 500,
        "ex_no_retire.load_not_complete": 400,
    }


def test_the_topdown_split_of_each_function() -> None:
    counts = {"waits": zen_counts(600, 4200, 900, 120), "guesses": zen_counts(600, 600, 2100, 2400)}
    replay(zen_waiting_for_memory(), counts)
    found = rows(key="dso")
    names = "frontend_bound backend_bound retiring bad_speculation backend_bound_memory".split()
    for function, split in (("waits", (10, 70, 15, 2, 56)), ("guesses", (10, 10, 35, 40, 8))):
        assert [found[function]["metrics"][name] for name in names] == pytest.approx(split)
    assert len(report()["events"]) == 1

    text = tacho("report", "--topdown").stdout
    assert re.search(r"Bottleneck: back end \(backend_bound, 40.0% .* above all memory", text)
    assert re.search(r"50.00% +70% .* 2% .* 10% .* 15% .* memory 56%", text)
    assert re.search(r"50.00% +10% .* 40% .* mispredict\w* 36%", text)
    table = tacho("report", "--stdio", "-g", "none", "-s", "dso").stdout
    assert re.search(r"70.0% .* backend_bound_memory +waits", table)


@pytest.mark.parametrize(
    "machine,sizes",
    [
        ("zen4", {"cpu": [6, 6, 2]}),
        ("sapphirerapids", {"cpu": [11]}),
        ("alderlake", {"cpu_core": [11], "cpu_atom": [7, 3]}),
        ("neoverse-v2", {"armv8_pmuv3_0": [7]}),
    ],
)
def test_the_groups_that_topdown_opens(machine: str, sizes: dict[str, list[int]]) -> None:
    text = on_machine(machine, "profile", "--topdown", program(), flags=("--log", "log")).stdout
    assert re.search(r"Bottleneck: .*Hottest functions.* sums\n", text, re.S)
    opened = [x for x in json_lines(Path("log").read_text()) if x["op"] == "open" and x["inherit"]]
    first_cpus = {x["pmu"]: x["cpu"] for x in reversed(opened)}
    groups: dict[int, list[Json]] = {}
    for event in opened:
        if event["cpu"] == first_cpus[event["pmu"]] and event["pmu"] in sizes:
            assert not event["error"]
            groups.setdefault(event["leader"], []).append(event)
    found: dict[str, list[int]] = {}
    for group in groups.values():
        [sampling] = [x for x in group if x["period"] or x["freq"]]
        if len(group) == 1:
            assert sampling["precise_ip"]
            continue
        found.setdefault(sampling["pmu"], []).append(len(group))
        assert sampling["selector"] in ("0x3c", "0x76", "0x11")
        assert int(sampling["sample_type"], 16) & 16 and int(sampling["read_format"], 16) & 8
        assert sampling is group[group[0]["selector"] == "0x400"]
    assert found == sizes
    is_intel = machine in ("sapphirerapids", "alderlake")
    assert bool(re.search(r"Where tma_\w+ arises.*faults_or_sums.c:\d+", text, re.S)) == is_intel


@pytest.mark.parametrize(
    "stored",
    [
        b"{",
        b'{"metrics":[{"name":"m","terms":["e7"],"value":0}]}',
        b'{"metrics":[{"name":"m","terms":["t0"],"value":0}]}',
        b'{"metrics":[{"name":"m","terms":["1"],"value":0,"parent":0}]}',
    ],
)
def test_damaged_definitions_cost_only_the_metrics(stored: bytes) -> None:
    with_metrics(read_together(IPC, {"app": [(1, 2)] * 9}), stored).save()
    done = tacho("report", "--stdio", "-s", "dso")
    assert "app" in done.stdout and "metrics are left out" in done.stderr


@pytest.mark.parametrize("order", "<>")
def test_long_definitions_in_a_pipe_of_either_byte_order(order: str) -> None:
    recording = with_objects(["app"], order)
    for time in range(20):
        recording.sample(time, PLACE)
    metric = {"name": "m", "title": "x" * 70000, "terms": ["e0 / e0", "t0 * 7"], "value": 1}
    with_metrics(recording, json.dumps({"metrics": [metric]}).encode())
    Path("perf.data").write_bytes(recording.pipe())
    assert values("m", key="dso") == {"app": 7}
