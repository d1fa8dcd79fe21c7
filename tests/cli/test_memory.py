"""mem and c2c."""

import json
import lzma
import random
import re
from collections import Counter
from pathlib import Path

import pytest
from harness import (
    SHARED,
    Word,
    needs_root,
    needs_shared,
    on_machine,
    perf_peers,
    refusal,
    run,
    tacho,
    workload,
)
from recordings import (
    ADDR,
    DATA_SRC,
    PID,
    USUAL_FIELDS,
    WEIGHT,
    Json,
    json_lines,
    known,
    spe_record,
    with_objects,
    with_spe_trace,
)

MEMORY_FIELDS = USUAL_FIELDS | ADDR | WEIGHT | DATA_SRC
KEYS = "mem cache memory region snoop tlb locked blocked op".split()
KEYS += "symbol_daddr dso_daddr dcacheline local_weight".split()
LOAD_HITM, STORE = 2 | 2 << 5 | 16 << 19 | 3 << 33, 4 | 2 << 5 | 1 << 33


def parsed(*words: Word) -> Json:
    return dict(json.loads(tacho(*words, "--json").stdout))


def samples_by(key: str, *words: Word) -> Counter[str]:
    found: Counter[str] = Counter()
    for event in parsed("mem", *words, "report", "--sort", key)["events"]:
        for row in event["rows"]:
            found[row[key]] += row["samples"]
    return found


@needs_shared
@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize("scenario", ["levels", "legacy", "regions", "sharing", "all", "peer"])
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


def test_a_contended_global_has_its_fields() -> None:
    binary = workload("counters.c", "-no-pie")
    address = int(re.findall(r"^(\w+) D stats", run("nm", binary).stdout, re.M)[0], 16)
    recording = with_objects([], fields=MEMORY_FIELDS)
    for segment in re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+)", run("readelf", "-lW", binary).stdout):
        offset, start, size = (int(number, 16) for number in segment)
        recording.map(start & ~4095, size + start % 4096, binary, offset & ~4095)
    for time in range(1, 41):
        thread, source = time % 2, (LOAD_HITM, STORE)[time // 2 % 2]
        recording.sample(
            time, 0x401000, 0x401010, tid=PID + thread, access=(address + 8 * thread, 100, source)
        )
    recording.save()
    [line] = parsed("c2c", "report", "-g")["lines"]
    assert (line["symbol"], line["verdict"]) == ("stats", "false sharing")
    assert [(x["data"], x["type"], x["threads"]) for x in line["offsets"]] == [
        ("stats.hits", "struct stats", [PID]),
        ("stats.misses", "struct stats", [PID + 1]),
    ]
    assert (
        line["offsets"][0]["stacks"][0]["samples"] == 20
        and " <- " in tacho("c2c", "report", "-g").stdout
    )
    assert parsed("c2c", "report", "-d", "rmt")["lines"] == []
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


def opened(machine: Word, *words: Word) -> list[Json]:
    """Each hardware event that `mem record` asks for, once."""
    Path("log").unlink(missing_ok=True)
    on_machine(machine, "mem", "record", *words, "true", flags=("--log", "log"), status=None)
    calls = [
        x
        for x in json_lines(Path("log").read_text())
        if x["op"] == "open" and x["pmu"] not in ("", "software")
    ]
    return list({(x["pmu"], x["config"]): x for x in calls}.values())


def with_pmu(machine: str, pmu: Json) -> Path:
    base = json.loads((SHARED / "machines" / f"{machine}.json").read_text())
    pmus = base["pmus"] | {pmu["name"]: pmu}
    Path("machine.json").write_text(json.dumps({"extends": machine, "pmus": pmus}))
    return Path("machine.json")


@needs_shared
@needs_root
@pytest.mark.parametrize(
    "machine,words,events",
    [
        ("skylake", "", {"cpu": [0x1CD, 0x82D0]}),
        ("skylake", "-t store", {"cpu": [0x82D0]}),
        ("sapphirerapids", "-t load", {"cpu": [0x8203, 0x1CD]}),
        ("alderlake", "", {"cpu_core": [0x8203, 0x1CD, 0x2CD], "cpu_atom": [0x5D0, 0x6D0]}),
    ],
)
def test_intels_events(machine: str, words: str, events: dict[str, list[int]]) -> None:
    calls = opened(machine, "--ldlat", 50, *words.split())
    assert {
        pmu: [int(x["config"], 16) for x in calls if x["pmu"] == pmu] for pmu in events
    } == events
    assert all(int(x["config1"], 16) == 50 for x in calls if int(x["config"], 16) in (0x1CD, 0x5D0))


@needs_shared
@needs_root
def test_amds_and_arms_events() -> None:
    ibs = {
        "name": "ibs_op",
        "kind": "free",
        "type": 40,
        "format": {"cnt_ctl": "config:19", "ldlat": "config1:0-11"},
        "caps": {"ldlat": "1"},
    }
    [call] = opened(with_pmu("zen4", ibs), "--ldlat", 256)
    assert (call["pmu"], int(call["config1"], 16)) == ("ibs_op", 256)
    bits = {
        "ts_enable": "config:0",
        "pa_enable": "config:1",
        "load_filter": "config:33",
        "store_filter": "config:34",
        "min_latency": "config2:0-11",
    }
    [call] = opened(
        with_pmu("neoverse-n2", {"name": "arm_spe_0", "kind": "free", "type": 40, "format": bits}),
        "-t",
        "load",
    )
    assert (call["pmu"], int(call["config"], 16), int(call["config2"], 16)) == (
        "arm_spe_0",
        1 << 33 | 3,
        30,
    )
