"""Metrics and top-down, from counts whose results can be worked out on paper."""

import json
import re
from pathlib import Path

import pytest
from harness import Word, refusal
from machines import (
    Counts,
    Machine,
    Partly,
    amd,
    imx95,
    intel_hybrid,
    neoverse,
    zen_waiting_for_memory,
)
from recordings import Json, json_lines


def metrics(machine: Machine, *words: Word) -> dict[str, Json]:
    """By name, after the core type where there are several."""
    lines = json_lines(machine.tacho("stat", "-j", *words, "true").stderr)
    return {
        f"{x.get('metric-pmu', '')} {x['metric-unit'].split()[-1]}".strip(): x
        for x in lines
        if "metric-unit" in x
    }


def values(machine: Machine, *words: Word) -> dict[str, float]:
    found = metrics(machine, *words)
    return {name: float(x["metric-value"]) for name, x in found.items() if "metric-value" in x}


def verdict(machine: Machine, *words: Word) -> str:
    text = machine.tacho("stat", "--topdown", *words, "true").stderr
    return "\n".join(re.findall("Bottleneck: (.*)", text))


@pytest.mark.parametrize(
    "memory,flags,peak",
    [
        ("lpddr4x", (), 16e9),
        ("lpddr5", (), 25.6e9),
        ("lpddr5", ("--define", "ddr_peak_rate=1e9"), 1e9),
    ],
)
def test_ddr_bandwidth_is_32_bytes_a_beat(memory: str, flags: tuple[str, ...], peak: float) -> None:
    beats: Counts = {"eddrtq_pm_rd_beat_filt0": 3200, "eddrtq_pm_wr_beat_filt": 1600}
    machine = imx95().give("imx9_ddr0", beats)
    assert values(machine, "-M", "imx95_ddr_read.all,imx95_ddr_write.all") == {
        "imx95_ddr_read.all": 100,  # KB
        "imx95_ddr_write.all": 50,
    }
    usage = f"imx95_bandwidth_usage.{memory}"
    lines = json_lines(machine.tacho("stat", "-j", "-a", *flags, "-M", usage, "true").stderr)
    [nanoseconds] = [float(x["counter-value"]) for x in lines if x.get("event") == "duration_time"]
    [percent] = [float(x["metric-value"]) for x in lines if "metric-value" in x]
    assert percent == pytest.approx(100 * 153600 / (nanoseconds / 1e9) / peak, rel=1e-3, abs=1e-6)


def retiring_at_least(*cycles: int) -> Counts:
    """The cycles that retired at least one instruction, at least two, and so on."""
    return {f"event=0xc0,cmask={n}": count for n, count in enumerate(cycles, 1)}


def test_parallelism_is_the_steps_between_thresholds() -> None:
    machine = amd().give("cpu", {"cpu-cycles": 1000} | retiring_at_least(600, 350, 200, 80, 30))
    found = values(machine, "-M", "lpm_ilp")
    assert [found[f"lpm_ilp_inst_ret_{n}"] for n in range(6)] == [40, 25, 15, 12, 5, 3]
    text = machine.tacho("stat", "-M", "lpm_ilp", "true").stderr
    assert re.search(r"25\.0.*#+\.+ +cycles that retired 1 instruction\n", text)


def test_each_core_type_has_its_own_parallelism() -> None:
    machine = intel_hybrid()
    machine.give("cpu_core", {"event=0xec,umask=2": 1000} | retiring_at_least(900, 700, 400, 0, 0))
    machine.give("cpu_atom", {"cpu-cycles": 200} | retiring_at_least(100, 20, 10, 4, 2))
    found = values(machine, "-a", "-M", "lpm_ilp")
    assert [found[f"cpu_core lpm_ilp_inst_ret_{n}"] for n in range(6)] == [10, 20, 30, 40, 0, 0]
    assert [found[f"cpu_atom lpm_ilp_inst_ret_{n}"] for n in range(6)] == [50, 40, 5, 3, 1, 1]


def test_amds_topdown() -> None:
    machine = zen_waiting_for_memory()
    assert values(machine, "-M", "TopdownL1,TopdownL2") == {
        "frontend_bound": 10,
        "frontend_bound_latency": 7,
        "frontend_bound_bandwidth": 3,
        "bad_speculation": 5,
        "bad_speculation_mispredicts": 4,
        "bad_speculation_pipeline_restarts": 1,
        "backend_bound": 50,
        "backend_bound_memory": 40,
        "backend_bound_cpu": 10,
        "retiring": 30,
        "retiring_microcode": 3,
        "retiring_fastpath": 27,
        "smt_contention": 5,
    }
    assert verdict(machine).startswith("back end")
    assert "above all memory" in verdict(machine, "--td-level", 2)
    assert verdict(machine, "--workload", "server").startswith("none over its limit")


def test_each_intel_core_type_has_its_own_topdown() -> None:
    slots = {"retiring": 2000, "bad-spec": 500, "fe-bound": 6000, "be-bound": 1500}
    machine = intel_hybrid().give("cpu_core", {f"topdown-{x}": slots[x] for x in slots})
    # 200 of the front end's slots were dropped, which is bad speculation.
    machine.give("cpu_core", {"slots": 10000, "event=0xad,umask=0x10": 200})
    # 400 cycles have 2,000 slots.
    little: Counts = {"cpu-cycles": 400, "event=0x71": 200, "event=0x74": 1200, "event=0xc2": 500}
    machine.give("cpu_atom", little)
    assert values(machine, "-a", "-M", "TopdownL1") == {
        "cpu_core tma_frontend_bound": 58,
        "cpu_core tma_bad_speculation": 7,
        "cpu_core tma_backend_bound": 15,
        "cpu_core tma_retiring": 20,
        "cpu_atom tma_frontend_bound": 10,
        "cpu_atom tma_bad_speculation": 5,
        "cpu_atom tma_backend_bound": 60,
        "cpu_atom tma_retiring": 25,
    }
    assert sorted(re.findall(r"^\w+ end", verdict(machine, "-a"), re.M)) == [
        "back end",
        "front end",
    ]


def test_arms_topdown_charges_mispredictions_to_speculation() -> None:
    counts: Counts = {
        "cpu-cycles": 1000,  # 8,000 slots
        "event=0x3e": 1600,  # 20% stalled in the front end, less 1 cycle for each misprediction
        "event=0x3d": 2400,  # 30% in the back end, less 3
        "event=0x3f": 4000,
        "event=0x10": 10,  # mispredictions
        "event=0x3b": 4000,  # operations executed
        "event=0x3a": 3200,  # retired: four fifths of the other 50%
    }
    assert values(neoverse().give("armv8_pmuv3_0", counts), "-M", "TopdownL1") == {
        "frontend_bound": 19,
        "backend_bound": 27,
        "bad_speculation": 14,
        "retiring": 40,
    }


def test_a_core_with_stall_events_only_says_so() -> None:
    counts: Counts = {"cpu-cycles": 1000, "event=0x23": 50, "event=0x24": 450}
    text = imx95().give("armv8_cortex_a55", counts).tacho("stat", "--topdown", "true").stderr
    assert "no slot events" in text and "(backend_stalled_cycles, 45.0%)" in text


@pytest.mark.parametrize(
    "flags,lines",
    [("-A", 2), ("--per-core", 2), ("--per-socket", 1), ("-r 2", 1), ("--metric-no-group", 1)],
)
def test_metrics_go_with_every_aggregation(flags: str, lines: int) -> None:
    words = ("stat", "-j", "-a", *flags.split(), "-M", "retiring", "true")
    found = json_lines(zen_waiting_for_memory().tacho(*words).stderr)
    assert [float(x["metric-value"]) for x in found if "metric-value" in x] == [30] * lines


def test_a_count_that_shared_its_counter_is_scaled() -> None:
    machine = amd().give("cpu", {"cpu-cycles": 1000, "event=0xc1": Partly(300, 0.25)})
    assert values(machine, "--metric-no-group", "-M", "retiring") == {"retiring": 20}


def own_metrics(**formulas: str) -> tuple[str, ...]:
    entries = [
        {"MetricName": name, "MetricExpr": formula, "ScaleUnit": "100%"}
        for name, formula in formulas.items()
    ]
    Path("own.json").write_text(json.dumps(entries, indent=1))
    return "--metric-file", "own.json", "-M", ",".join(formulas)


def test_a_machine_without_counters_is_explained(tmp_path: Path) -> None:
    (tmp_path / "bus/event_source/devices").mkdir(parents=True)
    assert "no hardware counters" in refusal(
        "stat", "--topdown", "true", env={"SYSFS_PATH": str(tmp_path)}
    )


def test_a_metric_has_a_value_or_a_reason() -> None:
    words = own_metrics(
        zero="instructions / (cycles - cycles)",
        big="instructions / cycles",
        lacking="stalled\\-cycles\\-backend / cycles",
    )
    machine = amd().give("cpu", {"cpu-cycles": 100, "instructions": 150})
    found = metrics(machine, *words)
    assert (
        "zero in a divisor" in found["zero"]["metric-status"]
        and "metric-value" not in found["zero"]
    )
    assert "stalled-cycles-backend is missing" in found["lacking"]["metric-status"]
    assert float(found["big"]["metric-value"]) == 150 and "outside" in found["big"]["metric-status"]
    for form in (
        (),
        ("-x,",),
        ("--metric-only",),
        ("--metric-only", "-x,"),
        ("--metric-only", "-j"),
    ):
        assert "zero in a divisor" in machine.tacho("stat", *form, *words, "true").stderr


def test_a_term_replaces_the_named_events_value() -> None:
    words = own_metrics(
        same="cpu@ls_dispatch.ld_dispatch\\,umask\\=2@ / ls_dispatch.store_dispatch"
    )
    machine = amd().give("cpu", {"event=0x29,umask=2": 7, "event=0x29,umask=3": 50})
    assert values(machine, *words) == {"same": 100}


@pytest.mark.parametrize(
    "formulas,parts",
    [
        ({"a": "instructons / 2"}, ["own.json:4", "'instructions'", "^"]),
        ({"a": "b", "b": "a"}, ["a -> b -> a"]),
    ],
)
def test_bad_references_are_errors(formulas: dict[str, str], parts: list[str]) -> None:
    message = amd().tacho("stat", *own_metrics(**formulas), "true", status=1).stderr
    assert all(part in message for part in parts), message
