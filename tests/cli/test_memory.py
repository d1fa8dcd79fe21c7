"""mem and c2c."""

import json
import lzma
import random
import re
from collections import Counter
from pathlib import Path
from typing import Optional

import pytest
from harness import SHARED, Word, needs_shared, perf_peers, refusal, run, tacho
from machines import Configs, Machine, Pmu, amd, intel_hybrid, neoverse
from recordings import (
    MEMORY_FIELDS,
    PID,
    Json,
    known,
    spe_record,
    with_objects,
    with_sharing,
    with_spe_trace,
)

KEYS = "mem cache memory region snoop tlb locked blocked op".split()
KEYS += "symbol_daddr dso_daddr dcacheline local_weight".split()


def parsed(*words: Word) -> Json:
    return dict(json.loads(tacho(*words, "--json").stdout))


def samples_by(key: str, *words: Word) -> Counter[str]:
    found: Counter[str] = Counter()
    for event in parsed("mem", *words, "report", "--sort", key)["events"]:
        for row in event["rows"]:
            found[row[key]] += row["samples"]
    return found


@needs_shared
@pytest.mark.parametrize(
    "seed,scenario", enumerate(["levels", "legacy", "regions", "sharing", "all", "peer"], 1)
)
def test_every_scenario_gives_its_ground_truth(scenario: str, seed: int) -> None:
    run(
        SHARED / "tools" / "make-mem-recording",
        "--scenario",
        scenario,
        "--seed",
        seed,
        "--samples",
        4000,
        "perf.data",
    )
    truth = json.loads(Path("perf.data.json").read_text())
    hierarchy, contention = parsed("mem", "report")["hierarchy"], parsed("c2c", "report")
    for kind in ("load", "store"):
        right = truth.get(f"{kind}_levels", {}).values()
        assert sorted(
            (x["samples"], x["weight"]) for x in hierarchy if x["operation"] == kind
        ) == sorted((x["samples"], x["weight"]) for x in right)
        assert sorted(
            x["samples"] for x in contention["statistics"]["levels"] if x["operation"] == kind
        ) == sorted(x["samples"] for x in right)
    assert sorted(samples_by("region").values()) == sorted(
        x["samples"] for x in truth["regions"].values()
    )
    assert samples_by("symbol") == {name: x["samples"] for name, x in truth["functions"].items()}
    assert sum(samples_by("op", "-t", "load").values()) == truth["operations"]["load"]["samples"]
    verdicts = {
        (name, x["address"], x["verdict"])
        for name, x in truth.get("cache_lines", {}).items()
        if "sharing" in x["verdict"]
    }
    assert {
        (x["symbol"], x["address"], x["verdict"])
        for x in contention["lines"]
        if "sharing" in x["verdict"]
    } == verdicts


def test_every_sample_lands_in_one_row_of_every_table() -> None:
    generator, recording = random.Random(5), with_objects(["app"], fields=MEMORY_FIELDS)
    for time in range(1, 3001):
        word = generator.getrandbits(64) & generator.choice(
            [2**64 - 1, generator.getrandbits(64)]
        )
        recording.sample(
            time, 0x1000, access=(generator.getrandbits(20), generator.randrange(500), word)
        )
    recording.save()
    assert [sum(samples_by(key).values()) for key in KEYS] == [3000] * len(KEYS)
    assert sum(row["samples"] for row in parsed("mem", "report")["hierarchy"]) == 3000
    text = tacho("c2c", "report", "--stats").stdout
    for kind in ("Load", "Store"):
        total = int(re.findall(rf"^  {kind} Operations +: +(\d+)", text, re.M)[0])
        assert sum(map(int, re.findall(rf"^    {kind} .*: +(\d+)$", text, re.M))) == total > 500


def test_both_spellings_share_a_row_and_latency_has_percentiles() -> None:
    recording = with_objects(["app"], fields=MEMORY_FIELDS)
    for latency in range(1, 101):
        recording.sample(
            latency,
            0x1000,
            access=(64, latency, 2 | 2 << 5 | (2 << 33 if latency % 2 else 0x20 << 5)),
        )
    recording.save()
    [row] = parsed("mem", "report")["hierarchy"]
    assert (row["name"], row["samples"], row["median_latency"], row["p99_latency"]) == (
        "L2 hit",
        100,
        50,
        99,
    )
    assert "LVL L2 hit" in tacho("script", "-F", "data_src").stdout
    assert re.search(r"Load CXL hit +: +0", tacho("c2c", "report", "--stats").stdout)


def test_each_level_has_its_share_of_the_latency() -> None:
    with_sharing().save()
    rows = parsed("mem", "report")["hierarchy"]
    assert [(x["operation"], x["name"], x["samples"], x["weight"]) for x in rows] == [
        ("load", "L1 hit", 10, 40),
        ("load", "L2 hit", 4, 60),
        ("load", "L3 hit", 6, 600),
        ("load", "RAM hit", 2, 700),
        ("load", "Remote L3 hit", 2, 600),
        ("store", "L1 hit", 8, 0),
    ]
    assert [x["latency_percent"] for x in rows[:5]] == pytest.approx([2, 3, 30, 35, 30])
    assert re.search(r"RAM hit +2 +35\.00% +350 +350", tacho("mem", "report").stdout)
    assert samples_by("symbol") == {"on_big": 12, "on_both": 4, "on_little": 16}
    assert samples_by("symbol", "-t", "store") == {"on_big": 6, "on_both": 2}


def test_false_and_true_sharing_are_told_apart() -> None:
    with_sharing().save()
    figures = "symbol verdict percent loads stores local_hitm remote_hitm contended_latency".split()
    assert [[x[name] for name in figures] for x in parsed("c2c", "report")["lines"]] == [
        ["stats", "false sharing", 75, 6, 6, 6, 0, 100],
        ["turn", "true sharing", 25, 2, 2, 0, 2, 300],
    ]
    assert [x["symbol"] for x in parsed("c2c", "report", "-d", "rmt")["lines"]] == ["turn"]
    text = tacho("c2c", "report").stdout
    assert re.search(r"Load Operations +: +24\n", text)
    assert re.search(r"(?s)false sharing +stats.*true sharing +turn", text)


def test_a_contended_global_has_its_fields() -> None:
    with_sharing().save()
    offsets = parsed("c2c", "report", "-g")["lines"][0]["offsets"]
    assert [(x["data"], x["type"], x["threads"]) for x in offsets] == [
        ("stats.hits", "struct stats", [PID]),
        ("stats.misses", "struct stats", [PID + 1]),
    ]
    assert offsets[0]["stacks"][0]["samples"] == 6
    assert "on_big <- main" in tacho("c2c", "report", "-g").stdout
    assert (
        parsed("c2c", "report", "--double-cl", "--coalesce", "tid")["statistics"]["line_size"]
        == 128
    )


def test_spe_packets_become_samples() -> None:
    operations = [
        spe_record(0x1010, 0x5000, 4, 0x0),
        spe_record(0x1010, 0x6000, 200, 0xE),
        spe_record(0x1020, 0x7000, 90, 0x9),
        spe_record(0x1030, 0x7008, 3, 0, store=True),
    ]
    with_spe_trace(b"\0\0".join(operations) + operations[0][:11]).save()
    done = tacho("mem", "report", "--json")
    rows = [(x["operation"], x["name"], x["weight"]) for x in json.loads(done.stdout)["hierarchy"]]
    assert rows == [
        ("load", "L1 hit", 4),
        ("load", "L2 hit", 90),
        ("load", "RAM hit", 200),
        ("store", "L1 hit", 3),
    ]
    assert samples_by("dso") == {"app": 4} and "SPE" in done.stderr
    assert parsed("c2c", "report")["statistics"]["local_peer"] == 1


@needs_shared
@pytest.mark.parametrize("perf", perf_peers())
def test_a_real_recording_agrees_with_perf(perf: Path) -> None:
    Path("perf.data").write_bytes(
        lzma.decompress((SHARED / "recordings/quipper-weight-struct.data.xz").read_bytes())
    )
    theirs = run(
        perf, "script", "-f", "-i", "perf.data", "-F", "data_src,weight"
    ).stdout.splitlines()
    weights: Counter[str] = Counter()
    for line in theirs:
        weights[re.findall(r"LVL (L\w+)", line)[0]] += int(line.split()[-1])
    assert {
        x["level"].split("/")[0]: x["weight"] for x in parsed("mem", "report")["hierarchy"]
    } == weights


def test_page_faults_stand_in_where_nothing_else_can(tmp_path: Path) -> None:
    assert "-e page-faults" in refusal(
        "mem", "record", "true", env={"SYSFS_PATH": str(bare_sysfs(tmp_path))}
    )
    tacho("mem", "record", "-e", "page-faults", known(), "pages", 500)
    assert samples_by("dso_daddr")["anon"] >= 500 and "pages" in tacho("mem", "report").stdout
    assert "c2c record" in refusal("c2c", "report")


def bare_sysfs(root: Path) -> Path:
    (root / "bus/event_source/devices").mkdir(parents=True)
    (root / "devices/system/cpu").mkdir(parents=True)
    (root / "devices/system/cpu/online").write_text("0\n")
    return root


def opened(machine: Machine, *words: Word, status: Optional[int] = 0) -> dict[str, list[Configs]]:
    machine.tacho("mem", "record", *words, "true", status=status)
    return machine.opened()


def skylake() -> Machine:
    terms = intel_hybrid().pmus["cpu_core"].format
    events = {"mem-loads": "event=0xcd,umask=1,ldlat=3", "mem-stores": "event=0xd0,umask=0x82"}
    return Machine("GenuineIntel-6-5E-3", {"cpu": Pmu(4, terms, events)})


def test_intels_events() -> None:
    loads, leader = (0x1CD, 50, 0), (0x8203, 0, 0)
    older = skylake().give("cpu", {"event=0xcd,umask=1,ldlat=50": 0})
    assert opened(older, "--ldlat", 50) == {"cpu": [loads, (0x82D0, 0, 0)]}
    assert opened(older, "-t", "store") == {"cpu": [(0x82D0, 0, 0)]}
    hybrid = intel_hybrid().give("cpu_core", {"event=0xcd,umask=1,ldlat=50": 0})
    hybrid.give("cpu_atom", {"event=0xd0,umask=5,ldlat=50": 0})
    assert opened(hybrid, "--ldlat", 50) == {
        "cpu_core": [leader, loads, (0x2CD, 0, 0)],
        "cpu_atom": [(0x5D0, 50, 0), (0x6D0, 0, 0)],
    }
    assert opened(hybrid, "--ldlat", 50, "-t", "load")["cpu_core"] == [leader, loads]


def test_amds_and_arms_events() -> None:
    zen, arm = amd(), neoverse()
    terms = {"cnt_ctl": "config:19", "ldlat": "config1:0-11"}
    zen.pmus["ibs_op"] = Pmu(40, terms, files={"caps/ldlat": "1"}, counts={"ldlat=256": 0})
    assert opened(zen, "--ldlat", 256) == {"ibs_op": [(0, 256, 0)]}
    terms = {"ts_enable": "config:0", "pa_enable": "config:1", "min_latency": "config2:0-11"}
    terms |= {"load_filter": "config:33", "store_filter": "config:34"}
    arm.pmus["arm_spe_0"] = Pmu(40, terms)
    # No clock can stand in for a trace, so the event is asked for and refused.
    assert opened(arm, "-t", "load", status=1) == {"arm_spe_0": [(1 << 33 | 3, 0, 30)]}
