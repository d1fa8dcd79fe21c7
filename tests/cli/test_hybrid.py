"""One profile on machines with several core types."""

import json
import re
from collections.abc import Callable
from pathlib import Path

import pytest
from harness import SHARED, Word, needs_root, needs_shared, run, running, tacho
from machines import Machine, Partly, big_little, intel_hybrid
from recordings import json_lines, known, on_two_core_types, report, shares

CORE_TYPES = {"intel": ("cpu_core", "cpu_atom"), "arm": ("armv8_cortex_a76", "armv8_cortex_a55")}


@pytest.fixture(params=CORE_TYPES)
def pmus(request: pytest.FixtureRequest, isolated: None) -> tuple[str, str]:
    """The big and the little type of perf.data."""
    on_two_core_types(*CORE_TYPES[request.param]).save()
    return CORE_TYPES[request.param]


def kinds(*words: str) -> dict[str, str]:
    return {event["name"]: event["kind"] for event in report(*words)["events"]}


@needs_shared
@pytest.mark.parametrize("scenario", CORE_TYPES)
def test_a_large_recording_gives_its_ground_truth(scenario: str) -> None:
    run(SHARED / "tools" / "make-hybrid-recording", "--scenario", scenario, "perf.data")
    truth = json.loads(Path("perf.data.json").read_text())
    events = report("--sort", "symbol")["events"]
    for event in events:
        for index, member in enumerate(event["members"]):
            found = {row["symbol"]: row["members"][index]["period"] for row in event["rows"]}
            right = truth["events"][member["event"]]["functions"]
            assert {name: period for name, period in found.items() if period} == {
                name: right[name]["period"] for name in right
            }
    seconds = truth["cpu_time_ns"]
    assert {row["symbol"]: row["overhead"] for row in events[-1]["rows"]} == pytest.approx(
        {name: 100 * value / sum(seconds.values()) for name, value in seconds.items()}, abs=0.5
    )


def test_instructions_add_up_and_time_orders_cycles(pmus: tuple[str, str]) -> None:
    text = tacho("report", "--no-children", "-g", "none", "--sort", "symbol").stdout
    instructions, cycles = (
        {name: figures.split() for figures, name in re.findall(r"(.*%) +\[\.\] (\w+)", table)}
        for table in text.split("# Samples: ")[1:]
    )
    assert re.search(rf"Overhead +\S*{pmus[0][-3:]} +\S*{pmus[1][-3:]}", text)
    # Of 10,000 instructions.
    assert instructions == {
        "on_both": ["40.00%", "30.00%", "10.00%"],
        "on_big": ["30.00%", "30.00%", "0.00%"],
        "on_little": ["30.00%", "0.00%", "30.00%"],
    }
    # Of 50 ms, of the big type's 4,000 cycles, and of the little type's 10,000.
    assert "estimated CPU time" in text and list(cycles.items()) == [
        ("on_little", ["60.00%", "0.00%", "60.00%"]),
        ("on_both", ["30.00%", "75.00%", "40.00%"]),
        ("on_big", ["10.00%", "25.00%", "0.00%"]),
    ]


def test_json_has_the_period_on_each_type(pmus: tuple[str, str]) -> None:
    events = report("--no-children", "--sort", "symbol")["events"]
    assert [tuple(member["pmu"] for member in event["members"]) for event in events] == [pmus] * 2
    assert {
        event["name"]: {x["symbol"]: [y["period"] for y in x["members"]] for x in event["rows"]}
        for event in events
    } == {
        "instructions": {"on_big": [3000, 0], "on_both": [3000, 1000], "on_little": [0, 3000]},
        "cycles": {"on_big": [1000, 0], "on_both": [3000, 4000], "on_little": [0, 6000]},
    }


def test_flags_and_the_config_choose_what_merges(pmus: tuple[str, str]) -> None:
    assert len(kinds("--no-hybrid-merge")) == 4
    assert set(kinds("--hybrid-merge").values()) == {"merged"}
    assert shares("--hybrid-merge", event=1) == pytest.approx(
        {"on_big": 100 / 14, "on_both": 700 / 14, "on_little": 600 / 14}
    )
    assert shares(key="pmu") == {pmus[0]: 60, pmus[1]: 40}
    tacho("config", "hybrid.mergeable=cycles", "hybrid.unmergeable=instructions")
    assert kinds()["cycles"] == "merged" != kinds()["instructions"]


def test_script_and_exports_name_one_event(pmus: tuple[str, str]) -> None:
    def folded(*words: Word) -> dict[str, int]:
        text = tacho("export", "--format", "folded", *words).stdout
        return {name: int(x) for name, x in re.findall(r"main;(\w+) (\d+)", text)}

    assert folded() == {"on_big": 3000, "on_both": 4000, "on_little": 3000}
    assert "merged across core types" in tacho("export", "--format", "folded").stderr
    assert folded("--event", "cycles") == {"on_big": 5e6, "on_both": 15e6, "on_little": 30e6}
    assert folded("--event", f"{pmus[1]}/cycles/") == {"on_both": 4000, "on_little": 6000}
    names = tacho("script", "--hybrid-merge", "-F", "event").stdout.split()
    assert set(names) == {"cycles:", "instructions:"}
    assert "estimated CPU time" in tacho("diff", "perf.data", "perf.data").stdout


def test_annotate_has_a_column_for_each_core_type(pmus: tuple[str, str]) -> None:
    text = tacho("annotate", "--stdio", "on_both").stdout
    assert all(pmu.split("_")[-1] in text for pmu in pmus)


def mostly_on_the_big_core() -> Machine:
    """A task spends three quarters of its time there. One event has a counter for half of that."""
    big = {"cpu-cycles": Partly(1500, 0.75), "instructions": Partly(3000, 0.75)}
    little = {"cpu-cycles": Partly(400, 0.25), "instructions": Partly(200, 0.25)}
    machine = intel_hybrid().give("cpu_core", {**big, "event=0xc4": Partly(50, 0.375)})
    return machine.give("cpu_atom", {**little})


def counts(*words: str) -> dict[str, float]:
    lines = json_lines(mostly_on_the_big_core().tacho("stat", "-j", *words, "true").stderr)
    return {line["event"]: float(line["counter-value"]) for line in lines if "event" in line}


def test_stat_never_scales_for_time_on_the_other_type() -> None:
    assert counts("-e", "cycles") == {"cpu_core/cycles/": 1500, "cpu_atom/cycles/": 400}
    assert counts("--hybrid-merge", "-e", "cycles") == {"cycles": 1900}
    assert counts("-e", "cycles,cpu_core/event=0xc4/")["cpu_core/event=0xc4/"] == 100


def test_stat_shows_people_totals_and_the_time_on_each_type() -> None:
    text = mostly_on_the_big_core().tacho("stat", "-e", "cycles,instructions", "true").stderr
    assert re.findall(r"(\d+) +(\S+) +# total", text) == [("3200", "instructions")]
    assert "25.0% of the time on cpu_atom" in text


@needs_root
@pytest.mark.parametrize("make", [intel_hybrid, big_little])
def test_record_and_top_run_live(make: Callable[[], Machine]) -> None:
    machine = make()
    for flags, events in (((), 2), (("--hybrid-merge",), 4)):
        machine.tacho("record", *flags, known(), "split", 100)
        assert len(tacho("evlist").stdout.split()) == events
    assert "instructions" in next(iter(kinds())) and shares()["heavy"] > 50
    with running(known(), "split", 600000):
        top = ("top", "--iterations", 1, "-d", 1)
        text = machine.tacho(*top).stdout
        assert "Merged, by instructions" in text and text.count("IPC") == 2
        tacho("config", "top.order=time")
        assert "Merged, by CPU time" in machine.tacho(*top).stdout
