"""One profile on machines with several core types."""

import json
import re
from pathlib import Path

import pytest
from harness import SHARED, needs_root, needs_shared, on_machine, run, tacho
from recordings import Json, json_lines, known, report, shares

pytestmark = needs_shared


@pytest.fixture(params=["intel", "arm"])
def truth(request: pytest.FixtureRequest, isolated: None) -> Json:
    run(SHARED / "tools" / "make-hybrid-recording", "--scenario", request.param, "perf.data")
    return dict(json.loads(Path("perf.data.json").read_text()))


def kinds(*words: str) -> dict[str, str]:
    return {event["name"]: event["kind"] for event in report(*words)["events"]}


def test_every_period_is_the_ground_truth(truth: Json) -> None:
    for event in report("--sort", "symbol")["events"]:
        for index, member in enumerate(event["members"]):
            found = {row["symbol"]: row["members"][index]["period"] for row in event["rows"]}
            right = truth["events"][member["event"]]["functions"]
            assert {name: period for name, period in found.items() if period} == {
                name: right[name]["period"] for name in right
            }


def test_the_twins_tie_in_the_first_table_and_time_orders_cycles(truth: Json) -> None:
    assert shares()["twin_on_big"] == shares()["twin_on_little"]
    cycles = report("--sort", "symbol")["events"][-1]
    seconds = truth["cpu_time_ns"]
    assert "cycles" in cycles["name"] and "estimated CPU time" in tacho("report").stdout
    assert {row["symbol"]: row["overhead"] for row in cycles["rows"]} == pytest.approx(
        {name: 100 * value / sum(seconds.values()) for name, value in seconds.items()}, abs=0.5
    )


def test_flags_and_the_config_choose_what_merges(truth: Json) -> None:
    assert len(kinds("--no-hybrid-merge")) == len(truth["events"])
    assert set(kinds("--hybrid-merge").values()) == {"merged"}
    assert set(shares(key="pmu")) == set(truth["pmus"])
    first, *_, last = kinds()
    tacho("config", f"hybrid.mergeable={last}", f"hybrid.unmergeable={first}")
    assert kinds()[last] == "merged" != kinds()[first]


def test_script_and_exports_name_one_event(truth: Json) -> None:
    assert (
        len(set(tacho("script", "--hybrid-merge", "-F", "event").stdout.split()))
        == len(truth["events"]) // 2
    )
    done = tacho("export", "--format", "folded")
    weights = dict(line.split(";")[-1].split() for line in done.stdout.splitlines())
    assert (
        weights["twin_on_big"] == weights["twin_on_little"]
        and "merged across core types" in done.stderr
    )
    assert "estimated CPU time" in tacho("diff", "perf.data", "perf.data").stdout


def test_annotate_has_a_column_for_each_core_type(truth: Json) -> None:
    text = tacho("annotate", "--stdio", "hash_lookup").stdout
    assert all(pmu.split("_")[-1] in text for pmu in truth["pmus"])


def counts(*words: str) -> dict[str, float]:
    lines = json_lines(on_machine("alderlake", "stat", "-j", *words, "true").stderr)
    return {line["event"]: float(line["counter-value"]) for line in lines if "event" in line}


def test_stat_never_scales_for_time_on_the_other_type() -> None:
    assert counts("-e", "cycles") == {"cpu_core/cycles/": 1.5e9, "cpu_atom/cycles/": 1e9}
    assert counts("--hybrid-merge", "-e", "cycles") == {"cycles": 2.5e9}
    crowded = counts(
        "-e", ",".join(f"cpu_atom/event={n}/" for n in range(1, 12)) + ",cpu_atom/cycles/"
    )
    assert crowded["cpu_atom/cycles/"] == pytest.approx(1e9, rel=0.01)


def test_stat_shows_people_totals_and_the_time_on_each_type() -> None:
    text = on_machine("alderlake", "stat", "-e", "cycles,instructions", "true").stderr
    assert re.findall(r"(\d+) +(\S+) +# total", text) == [("3600000000", "instructions")]
    assert "50.0% of the time on cpu_atom" in text


@needs_root
@pytest.mark.parametrize("machine", ["alderlake-2cpu", "biglittle-2cpu"])
def test_record_and_top_run_live(machine: str) -> None:
    for flags, events in (((), 2), (("--hybrid-merge",), 4)):
        on_machine(machine, "record", *flags, known(), "split", 100)
        assert len(tacho("evlist").stdout.split()) == events
    assert "instructions" in next(iter(kinds())) and shares()["heavy"] > 50
    text = on_machine(machine, "top", "--iterations", 1).stdout
    assert "Merged, by instructions" in text and text.count("IPC") == 2
    tacho("config", "top.order=time")
    assert "Merged, by CPU time" in on_machine(machine, "top", "--iterations", 1).stdout
