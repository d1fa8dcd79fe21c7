"""Metrics and top-down on the simulated machines."""

import json
import re
from pathlib import Path
from typing import Any

import pytest
from harness import SHARED, Word, needs_root, needs_shared, on_machine
from recordings import Json, json_lines

pytestmark = [needs_shared, needs_root]
CATALOGS = ["built in", "kernel's"]


def catalog(which: str) -> dict[str, str]:
    Path("empty").mkdir(exist_ok=True)
    return {"TACHO_CATALOG": "empty" if which == "built in" else str(SHARED / "pmu-events")}


def metrics(machine: Word, *words: Word, **options: Any) -> dict[str, Json]:
    """By name, after the core type where there are several."""
    lines = json_lines(on_machine(machine, "stat", "-j", *words, "true", **options).stderr)
    return {
        f"{x.get('metric-pmu', '')} {x['metric-unit'].split()[-1]}".strip(): x
        for x in lines
        if "metric-unit" in x
    }


def values(machine: Word, *words: Word, **options: Any) -> dict[str, float]:
    found = metrics(machine, *words, **options)
    return {name: float(x["metric-value"]) for name, x in found.items() if "metric-value" in x}


def with_cpuid(machine: str, cpuid: str) -> Path:
    Path("machine.json").write_text(json.dumps({"extends": machine, "cpuid": cpuid}))
    return Path("machine.json")


@pytest.mark.parametrize(
    "machine,cpuid",
    [
        *(
            (name, "")
            for name in (
                "zen4",
                "skylake",
                "sapphirerapids",
                "alderlake",
                "neoverse-n2",
                "neoverse-v2",
                "biglittle",
                "imx94",
                "imx95",
            )
        ),
        *(
            ("sapphirerapids", f"GenuineIntel-6-{model}-0")
            for model in ("6A", "8C", "AD", "AF", "BE")
        ),
        *(("alderlake", f"GenuineIntel-6-{model}-0") for model in ("AA", "BD")),
        *(("zen4", f"AuthenticAMD-{model}-0") for model in ("23-31", "25-1", "26-2")),
        *(("neoverse-v2", f"0x00000000410f{part}") for part in ("d0c0", "d400")),
        ("neoverse-n2", "0x00000000410fd493"),
    ],
)
def test_built_in_values_agree_with_the_kernels(machine: str, cpuid: str) -> None:
    target = str(with_cpuid(machine, cpuid)) if cpuid else machine
    listing = json.loads(
        on_machine(target, "list", "--json", "metric", env=catalog("built in")).stdout
    )
    timed = re.compile(
        r"duration_time|topdown\\-"
        if cpuid.startswith("Gen") and "AF" in cpuid
        else "duration_time"
    )
    names = ",".join(
        {
            x["MetricName"]
            for x in listing
            if not timed.search(x["MetricExpr"]) and "-clock" not in x["MetricExpr"]
        }
    )
    ours, theirs = (values(target, "-a", "-M", names, env=catalog(which)) for which in CATALOGS)
    assert len(ours) >= 12
    # With counts that are unrelated to each other, the kernel's sum of the bars differs.
    shared = [name for name in ours if name in theirs and not (cpuid and name.endswith("ret_0"))]
    assert {x: ours[x] for x in shared} == pytest.approx(
        {x: theirs[x] for x in shared}, rel=1e-4, abs=1e-5
    )
    assert {name for name in ours if name not in theirs and "lpm_ilp" not in name} == set()


@pytest.mark.parametrize("which", CATALOGS)
@pytest.mark.parametrize("machine", ["zen4", "neoverse-v2", "sapphirerapids"])
def test_level_1_adds_up_without_multiplexing(machine: str, which: str) -> None:
    found = metrics(machine, "-M", "TopdownL1", env=catalog(which))
    shares = [x for name, x in found.items() if "info" not in name]
    assert sum(float(x["metric-value"]) for x in shares) == pytest.approx(100, abs=0.5)
    assert {x["metric-pcnt-running"] for x in found.values()} == {100}


@pytest.mark.parametrize("which", CATALOGS)
@pytest.mark.parametrize(
    "machine,borrowed",
    [("sapphirerapids", False), ("alderlake", False), ("zen4", True), ("neoverse-n2", True)],
)
def test_topdown_ends_with_a_verdict(machine: str, borrowed: bool, which: str) -> None:
    text = on_machine(machine, "stat", "--topdown", "true", env=catalog(which)).stderr
    verdict, advice = [x for x in text.strip().splitlines() if not x.startswith(" Also: ")][-2:]
    assert verdict.startswith(" Bottleneck: back end")
    assert advice.startswith((" Next: tacho stat --topdown", " Next: tacho profile --topdown"))
    assert "<== over threshold" in text and "####" in text and ("borrowed" in text) == borrowed
    on_machine(machine, *advice.split()[2:], env=catalog(which))


@pytest.mark.parametrize("which", CATALOGS)
def test_deeper_levels_and_workload_ranges_change_the_verdict(which: str) -> None:
    def verdict(*words: Word) -> str:
        text = on_machine(
            "sapphirerapids", "stat", "--topdown", *words, "true", env=catalog(which)
        ).stderr
        return str(re.findall("Bottleneck: (.*)", text)[0])

    assert "above all memory" in verdict("--td-level", 2)
    assert verdict("--workload", "server").startswith("none over its limit")
    assert verdict("--workload", "client").startswith("front end")


@pytest.mark.parametrize("which", CATALOGS)
def test_a_core_with_stall_events_only_says_so(which: str) -> None:
    text = on_machine("imx95", "stat", "--topdown", "true", env=catalog(which)).stderr
    assert "no slot events" in text and "backend_stalled_cycles" in text


@pytest.mark.parametrize("which", CATALOGS)
@pytest.mark.parametrize(
    "machine,metric,peak", [("imx94", "lpddr5", 17064e6), ("imx95", "lpddr4x", 16000e6)]
)
def test_ddr_usage_is_beats_over_the_peak(
    machine: str, metric: str, peak: float, which: str
) -> None:
    beats = {"eddrtq_pm_rd_beat_filt0": 100000, "eddrtq_pm_wr_beat_filt": 33707}
    Path("counts.json").write_text(json.dumps({"imx9_ddr0": beats}))
    options: Json = {"flags": ("--counts", "counts.json"), "env": catalog(which)}
    name = f"{machine}_bandwidth_usage.{metric}"
    for rate, flags in ((peak, ()), (1e9, ("--define", "ddr_peak_rate=1e9"))):
        lines = json_lines(
            on_machine(machine, "stat", "-j", *flags, "-M", name, "true", **options).stderr
        )
        seconds = (
            next(float(x["counter-value"]) for x in lines if x.get("event") == "duration_time")
            / 1e9
        )
        [usage] = [float(x["metric-value"]) for x in lines if "metric-value" in x]
        assert usage == pytest.approx(100 * 133707 * 32 / seconds / rate, rel=1e-4)
        assert "system-wide" in lines[0]["note"]
    options["flags"] += ("--real-time",)
    text = on_machine(
        machine, "stat", "-a", "-I", 300, "--interval-count", 1, "-M", name, **options
    ).stderr
    assert re.search(r"# +0\.02\d %", text)


@pytest.mark.parametrize("which", CATALOGS)
def test_parallelism_is_a_histogram_from_one_group(which: str) -> None:
    found = metrics("zen4", "-a", "-M", "lpm_ilp", env=catalog(which))
    assert [float(found[f"lpm_ilp_inst_ret_{n}"]["metric-value"]) for n in range(6)] == [
        35,
        20,
        17,
        13,
        9,
        6,
    ]
    assert {x["metric-pcnt-running"] for x in found.values()} == {100}
    text = on_machine(
        "sapphirerapids", "stat", "-a", "-M", "lpm_ilp", "true", env=catalog(which)
    ).stderr
    assert re.search(r"#+\.+ +cycles that retired 5 or more instructions", text)


@pytest.mark.parametrize("which", CATALOGS)
def test_power_is_in_watts(which: str) -> None:
    found = values(
        "skylake", "-a", "-M", "tma_info_system_power,lpm_cpu_power_pkg", env=catalog(which)
    )
    assert found["tma_info_system_power"] == pytest.approx(found["lpm_cpu_power_pkg"])


def test_exact_reruns_in_place_of_multiplexing() -> None:
    words = ("-M", "TopdownL2,Cache,LoadStore")
    shared, exact = metrics("zen4", *words), metrics("zen4", "--exact", *words)
    assert min(x["metric-pcnt-running"] for x in shared.values()) < 100
    assert {x["metric-pcnt-running"] for x in exact.values()} == {100}
    assert values("zen4", *words) == pytest.approx(values("zen4", "--exact", *words))


@pytest.mark.parametrize(
    "machine,group",
    [
        ("neoverse-n2", ",".join(f"r{n}" for n in range(1, 9))),
        ("imx94", ",".join(f"imx9_ddr0/eddrtq_pm_wr_beat_filt,axi_id={n}/" for n in (1, 2))),
    ],
)
def test_a_group_that_could_never_run_is_split(machine: str, group: str) -> None:
    lines = json_lines(
        on_machine(machine, "stat", "-j", "-a", "-e", "{" + group + "}", "true").stderr
    )
    assert "note" in lines[0] and all(float(x["counter-value"]) > 0 for x in lines[1:])


def test_explain_names_every_source() -> None:
    text = on_machine("zen4", "explain", "frontend_bound").stdout
    for part in (
        "Expanded:",
        "6 * ls_not_halted_cyc",
        "config 0x76",
        "Counted as: {",
        "borrowed from Intel",
        "(imported: ",
        "(built in: ",
    ):
        assert part in text
