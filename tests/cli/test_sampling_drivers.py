"""What record asks of the drivers that sample."""

from pathlib import Path

import pytest
from harness import Result, Word, needs_root, on_machine, tacho, workload
from machines import Machine, Pmu, amd, intel_hybrid
from recordings import Json, json_lines, known, sample_count

RECORD = ("record", "-N", "-o", "perf.data")


def opened(machine: str, *words: Word, quirk: str = "") -> list[Json]:
    """The hardware events that a recording of a short run got."""
    flags = ("--log", "log", *(("--quirk", quirk) if quirk else ()))
    on_machine(machine, *RECORD, *words, known(), "split", 30, flags=flags)
    lines = json_lines(Path("log").read_text())
    return [x for x in lines if x.get("error") == "" and x["pmu"] not in ("", "software")]


def event_names() -> list[str]:
    return tacho("evlist").stdout.split()


def under_rules(machine: Machine, *words: Word, status: int = 0) -> Result:
    env = machine.environment()
    rules = workload("sampling_rules.c", "-shared", "-fPIC")
    env["LD_PRELOAD"] = f"{rules} {env['LD_PRELOAD']}"
    return tacho(*RECORD, *words, env=env, status=status)


@needs_root
def test_amd_gets_ibs_and_the_label_says_so() -> None:
    last = opened("zen4", quirk="precise-is-ibs")[-1]
    assert last["precise_ip"] == 2 and event_names() == ["cycles:pp"]


@needs_root
@pytest.mark.parametrize(
    "mode, name", [("fp", "cycles:ppp"), ("unwind", "cycles"), ("dwarf", "cycles")]
)
def test_stack_copies_come_with_imprecise_cycles(mode: str, name: str) -> None:
    last = opened("skylake", "--call-graph", mode)[-1]
    assert last["precise_ip"] == name.count("p") and event_names() == [name]


def test_a_typed_precision_is_kept_with_stack_copies() -> None:
    assert opened("skylake", "--call-graph", "unwind", "-e", "cycles:upp")[-1]["precise_ip"] == 2


@pytest.mark.parametrize("rest", ["cycles,topdown-retiring", "topdown-retiring,cycles"])
def test_under_a_slots_leader_another_member_samples(rest: str) -> None:
    events = opened("sapphirerapids", "-e", f"{{slots,{rest}}}:uS")
    assert {x["selector"] for x in events if x["period"]} == {"0x3c"}
    assert sample_count() > 0


@pytest.mark.parametrize(
    "machine, quirk",
    [("biglittle-2cpu", "no-extended-type"), ("neoverse-n2", "needs-exclude-guest")],
)
def test_cycles_are_sampled_on_every_core_type_of_arm(machine: str, quirk: str) -> None:
    pmus = {x["pmu"] for x in opened(machine, quirk=quirk) if x["period"]}
    assert len(pmus) == len(event_names()) == (2 if "biglittle" in machine else 1)


@pytest.mark.parametrize(
    "words, names",
    [
        ("LOADS", "AUX LOADS"),
        ("cs,LOADS,faults", "cs AUX LOADS faults"),
        ("{cpu_core/cpu-cycles/,LOADS},{cs,faults}", "cpu_core/cpu-cycles/ AUX LOADS cs faults"),
        ("{AUX,LOADS}", "AUX LOADS"),
        ("cpu_atom/mem-loads/", "cpu_atom/mem-loads/"),
    ],
)
@needs_root
def test_loads_with_their_source_get_the_auxiliary_event(words: str, names: str) -> None:
    def spelled(text: str) -> str:
        text = text.replace("LOADS", "cpu_core/mem-loads/P")
        return text.replace("AUX", "cpu_core/mem-loads-aux/")

    under_rules(intel_hybrid(), "-d", "-e", spelled(words), "true")
    assert event_names() == spelled(names).split()


@needs_root
def test_ibs_of_an_old_kernel_advises_whole_cpus() -> None:
    machine = amd()
    machine.pmus["ibs_op"] = Pmu(11, {}, counts={"": 1})
    assert "add -a" in under_rules(machine, "-e", "ibs_op//", "true", status=1).stderr
    under_rules(machine, "-a", "-e", "ibs_op//", "true")
    assert "add -a" not in under_rules(machine, "-e", "ibs_op/config=1/", "true", status=1).stderr
