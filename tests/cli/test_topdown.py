"""Top-down below its first level, and CPUs that the built-in catalog does not know."""

import json
import re
import shlex
from pathlib import Path
from typing import Any

import pytest
from harness import Word, needs_root, on_machine, refusal, tacho
from machines import X86_FORMAT, Counts, Machine, Pmu, amd, arm_core, zen_waiting_for_memory
from recordings import json_lines

UNKNOWN_ARM = "0x00000000410fdff0"


def shares(text: str) -> dict[str, float]:
    return {name: float(value) for name, value in re.findall(r"^ +(\w+) +([\d.]+)%  ", text, re.M)}


def line(start: str, text: str) -> str:
    [rest] = re.findall(f"^ {start}: (.*)", text, re.M)
    return str(rest)


def vendor_catalog(cpuid: str, entries: list[dict[str, Any]]) -> dict[str, str]:
    folder = Path("tree", "arm64" if cpuid.startswith("0x") else "x86")
    (folder / "core").mkdir(parents=True)
    (folder / "mapfile.csv").write_text(f"{cpuid},v1,core,core\n")
    (folder / "core/all.json").write_text(
        json.dumps([{"EventName": "some.event", "EventCode": "1"}, *entries])
    )
    return {"TACHO_CATALOG": "tree"}


def metric(name: str, formula: str, group: str, **more: str) -> dict[str, Any]:
    return {"MetricName": name, "MetricExpr": formula, "MetricGroup": group, **more}


@pytest.mark.parametrize(
    "cpuid",
    [
        "AuthenticAMD-31-1-1",
        "GenuineIntel-19-1-0",
        "0x489-0x8000000000000007-0x1",
        "0x00820200",
        "0x00000000611f0221",
        "unheard of",
    ],
)
def test_any_cpu_has_ipc_from_the_generic_events(cpuid: str) -> None:
    machine = amd().give("cpu", {"cpu-cycles": 400, "instructions": 1000})
    machine.cpuid = cpuid
    lines = json_lines(machine.tacho("stat", "-j", "-M", "IPC", "true").stderr)
    assert {float(x.get("metric-value", 0)) for x in lines if "metric-unit" in x} == {0.4, 2.5}
    listed = machine.tacho("list", "metric").stdout
    assert "branch_mpki" in listed and "l1d_cache_mpki" in listed
    assert ("backend_stalled_cycles" in listed) == (len(cpuid) == 18 and cpuid.startswith("0x"))


def arm_with_slots(cpuid: str = UNKNOWN_ARM, slots: int = 5) -> Machine:
    """1,000 cycles, of whose slots 10% lack operations, 50% are refused and 40% are used."""
    core = arm_core(8, "0-1")
    core.files["caps/slots"] = hex(slots)
    events = {
        "cpu_cycles": (0x11, 1000), "inst_retired": (0x8, 1400), "stall_slot": (0x3F, 3000),
        "stall_slot_frontend": (0x3E, 500), "stall_slot_backend": (0x3D, 2500),
        "op_spec": (0x3B, 2000), "op_retired": (0x3A, 1500),
        "stall_frontend": (0x23, 100), "stall_backend": (0x24, 400),
    }  # fmt: skip
    core.events |= {name: f"event={code:#06x}" for name, (code, _) in events.items()}
    core.counts = {name: count for name, (_, count) in events.items()}
    return Machine(cpuid, {"armv8_pmuv3_0": core})


def test_an_unknown_arm_core_has_level_1_if_sysfs_has_its_slots() -> None:
    text = arm_with_slots().tacho("stat", "--topdown", "true").stderr
    assert shares(text) == {
        "frontend_bound": 10,
        "backend_bound": 50,
        "retiring": 30,
        "bad_speculation": 10,
    }
    assert line("Bottleneck", text) == "back end (backend_bound, 50.0%)"
    text = arm_with_slots(slots=0).tacho("stat", "--topdown", "true").stderr
    assert shares(text) == {"frontend_stalled_cycles": 10, "backend_stalled_cycles": 40}


def test_a_vendors_plain_ratios_are_shares_with_a_verdict() -> None:
    cpuid = "0x00000000480fd010"
    env = vendor_catalog(
        cpuid,
        [
            metric("frontend_bound", "0.04", "TopdownL1"),
            metric("backend_bound", "0.16", "TopdownL1"),
            metric("retiring", "0.8", "TopdownL1"),
            metric("memory_bound", "0.1", "TopdownL2"),
        ],
    )
    text = arm_with_slots(cpuid).tacho("stat", "--td-level", 2, "true", env=env).stderr
    assert shares(text) == {
        "frontend_bound": 4,
        "backend_bound": 16,
        "retiring": 80,
        "memory_bound": 10,
    }
    assert re.search("backend_bound .*\n     memory_bound", text)
    assert line("Bottleneck", text).endswith("the largest loss is back end (backend_bound, 16.0%)")
    assert "none over its limit" in text and "borrowed from Intel" in text


def test_arms_second_level_is_of_its_parent() -> None:
    cpuid, percent = "0x00000000410fd830", "1percent of cycles"
    env = vendor_catalog(
        cpuid,
        [
            metric("frontend_bound", "5", "TopdownL1", ScaleUnit=percent),
            metric("backend_bound", "50", "TopdownL1", ScaleUnit=percent),
            metric("backend_mem_bound", "85", "Topdown_Backend", ScaleUnit=percent),
            metric("backend_core_bound", "15", "Topdown_Backend", ScaleUnit=percent),
        ],
    )
    machine = arm_with_slots(cpuid)
    assert "--td-level 2" in line(
        "Next", machine.tacho("stat", "--topdown", "true", env=env).stderr
    )
    text = machine.tacho("stat", "--td-level", 2, "true", env=env).stderr
    assert re.search("backend_mem_bound .* of backend_bound  <== over", text)
    assert re.search("backend_core_bound .* of backend_bound\n", text)
    assert line("Bottleneck", text).endswith("memory (backend_mem_bound, 85.0% of its parent)")


# Each share's parent, level and percent. Its event's code is its place here, from 1.
TREE = {
    "front": ("", 1, 10), "back": ("", 1, 60),
    "fetch": ("front", 2, 8), "core": ("back", 2, 15), "memory": ("back", 2, 45),
    "icache": ("fetch", 3, 7), "divider": ("core", 3, 14), "l1": ("memory", 3, 5),
    "dram": ("memory", 3, 38),
    "tlb": ("l1", 4, 4), "latency": ("dram", 4, 30), "bandwidth": ("dram", 4, 8),
}  # fmt: skip


def deep_machine() -> tuple[Machine, dict[str, str]]:
    """A share is over its threshold if it and its parent are above 20%."""
    entries = []
    counts: Counts = {}
    for code, (name, (parent, level, percent)) in enumerate(TREE.items(), 1):
        counts[f"event={code}"] = percent
        threshold = f"{name} > 0.2 & {parent or 1} > 0.2"
        entries.append(
            metric(
                name,
                f"cpu@event\\={code}@ / 100",
                f"TopdownL{level};{parent}_group",
                ScaleUnit="100%",
                MetricThreshold=threshold,
            )
        )
    machine = Machine(
        "GenuineIntel-19-1-0", {"cpu": Pmu(4, X86_FORMAT, counters=12, counts=counts)}
    )
    return machine, vendor_catalog("GenuineIntel-19-1", entries)


def test_below_level_2_only_the_path_over_threshold_is_shown() -> None:
    machine, env = deep_machine()
    text = machine.tacho("stat", "--td-level", 4, "true", env=env).stderr
    assert list(shares(text)) == ["back", "core", "memory", "dram", "latency", "front", "fetch"]
    assert line("Folded", text).startswith("5 more")
    text = machine.tacho("stat", "--td-level", 4, "--td-unfold", "true", env=env).stderr
    assert shares(text).keys() == TREE.keys() and "Folded" not in text


def test_next_leads_down_a_level_at_a_time() -> None:
    machine, env = deep_machine()
    words = ["stat", "--topdown", "true"]
    steps: list[str] = []
    while words[0] == "stat" and len(steps) < 9:
        steps.append(line("Next", machine.tacho(*words, env=env).stderr))
        words = steps[-1].split()[1:]
    assert steps == [
        *(f"tacho stat --topdown --td-level {n} -- true" for n in (2, 3, 4)),
        "tacho profile --topdown --td-level 4 -- true",
    ]


def test_drilling_counts_only_the_children_of_the_worst_share() -> None:
    machine, env = deep_machine()
    text = machine.tacho(
        "stat", "--drill", "sh", "-c", "echo >>runs; exit 3", env=env, status=3
    ).stderr
    path = ["front", "back", "core", "memory", "l1", "dram", "latency", "bandwidth"]
    assert shares(text) == {name: TREE[name][2] for name in path}
    assert Path("runs").read_text() == "\n" * 4
    assert line("Bottleneck", text) == "back (60.0%), above all latency (30.0%)"
    assert {list(TREE)[code - 1] for code, _, _ in machine.opened()["cpu"]} == set(path)

    [row] = json_lines(
        machine.tacho("stat", "--drill", "--td-level", 2, "-j", "true", env=env).stderr
    )
    assert {key.split()[-1]: float(value) for key, value in row.items()} == {
        name: TREE[name][2] for name in path[:4]
    }


@pytest.mark.parametrize("flags", [("-I", 100), ("-a", "-A"), ("-e", "cs"), ("-r", 0)])
def test_drilling_refuses_what_it_cannot_do(flags: tuple[Word, ...]) -> None:
    assert "--drill" in refusal("stat", "--drill", *flags, "true")


@needs_root
def test_next_keeps_the_scope() -> None:
    scope = ["--cputype", "cpu", "--workload", "hpc", "-G", "/", "--all-user", "-C", "0"]
    machine = zen_waiting_for_memory()
    done = machine.tacho("stat", "--topdown", *scope, "echo", "a b", status=None)
    if done.returncode and "cgroup" in done.stderr:
        pytest.skip("needs a cgroup hierarchy")
    words = shlex.split(line("Next", done.stderr))
    assert words == ["tacho", "stat", "--topdown", "--td-level", "2", *scope, "--", "echo", "a b"]
    text = machine.tacho(*words[1:]).stderr
    words = shlex.split(line("Next", text))
    assert words == ["tacho", "profile", "--topdown", *scope[:2], *scope[4:], "--", "echo", "a b"]
    machine.tacho(words[1], "--dry-run", *words[2:])
    words = shlex.split(line("Also", text))
    assert words == ["tacho", "mem", "record", *scope[4:], "--", "echo", "a b"]
    tacho(*words[1:3], "--dry-run", "-e", "page-faults", *words[3:])


@needs_root
def test_each_core_type_is_drilled_along_its_own_path() -> None:
    text = on_machine("alderlake", "stat", "--drill", "true").stderr
    big, little = (shares(part) for part in text.split("Top-down")[1:])
    assert "tma_l1_bound" in big and "tma_mem_scheduler" in little
    assert "tma_fetch_latency" not in big and "tma_ifetch_latency" not in little
