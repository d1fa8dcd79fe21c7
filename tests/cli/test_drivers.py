"""Counting under the rules of real drivers and older kernels."""

import json
import re
from pathlib import Path

import pytest
from harness import (
    TACHO,
    as_nobody,
    needs_root,
    on_machine,
    paranoid_level,
    program,
    refusal,
    run,
    tacho,
    workload,
)
from machines import Machine, Pmu, intel_hybrid
from recordings import json_lines


def counts(text: str) -> dict[str, str]:
    return {x["event"]: x["counter-value"] for x in json_lines(text) if "event" in x}


def test_a_group_is_read_again_while_a_child_exits() -> None:
    library = workload("busy_group.c", "-shared", "-fPIC", "-U_FORTIFY_SOURCE")
    done = tacho(
        "stat", "-j", "-e", "{task-clock,page-faults}", "true", env={"LD_PRELOAD": str(library)}
    )
    assert [float(count) > 0 for count in counts(done.stderr).values()] == [True, True]


def test_big_little_before_linux_6_6_counts_each_pmus_own_events() -> None:
    # Without sysfs events of x86's spelling, the fixture knows no generic event.
    events = {
        "cpu_cycles": "event=0x0011",
        "inst_retired": "event=0x0008",
        "l1d_cache_refill": "event=0x0003",
    }
    pmus = {
        name: Pmu(8 + cpu, {"event": "config:0-15"}, events, {"cpus": str(cpu)})
        for cpu, name in enumerate(["armv8_cortex_a76", "armv8_cortex_a55"])
    }
    machine = Machine("", pmus, midrs=("0x00000000414fd0b0", "0x00000000412fd050"))
    machine.give(
        "armv8_cortex_a76", {"cpu_cycles": 100, "inst_retired": 300, "l1d_cache_refill": 7}
    )
    wanted = "cycles,instructions,L1-dcache-load-misses,L1-dcache-stores"
    text = machine.tacho("stat", "-j", "--cputype", "a76", "-e", wanted, "true").stderr
    found = [count.split(".")[0] for count in counts(text).values()]
    assert found == ["100", "300", "7", "<not supported>"]
    assert [x["metric-value"] for x in json_lines(text) if "metric-value" in x] == ["3.000000"]
    findings = json.loads(machine.tacho("doctor", "--json").stdout)["findings"]
    assert [x["ok"] for x in findings if x["topic"] == "core PMU"] == [True, True]


@needs_root
def test_apples_rule_holds_for_probes_lists_and_doctor() -> None:
    quirk = ("--quirk", "needs-exclude-guest")
    words = ("stat", "-j", "-M", "branch_miss_rate,TopdownL1", "true")
    usual = on_machine("neoverse-n2", *words).stderr
    assert on_machine("neoverse-n2", *words, flags=quirk).stderr == usual
    assert "stalled-cycles-backend" in on_machine("neoverse-n2", "list", "hw", flags=quirk).stdout
    assert re.search("ok +core PMU", on_machine("neoverse-n2", "doctor", flags=quirk).stdout)


@needs_root
def test_top_down_without_the_right_to_count_both_threads() -> None:
    text = on_machine(
        "skylake", "stat", "--topdown", "true", flags=("--fresh", "--quirk", "no-any-thread")
    ).stderr
    assert re.search(r"tma_frontend_bound +15\.8%", text) and re.search(
        r"tma_retiring +21\.5%", text
    )
    assert re.search("tma_backend_bound +no value: this user may not count", text)
    assert re.search("both threads of a core .*perf_event_paranoid=0", text)
    assert "Bottleneck: unknown, since the shares without a value come to 62.7%" in text


@pytest.mark.skipif(paranoid_level() != 2, reason="needs perf_event_paranoid 2")
def test_a_metric_that_needs_privilege_leaves_the_others(tmp_path: Path) -> None:
    metrics = [
        {"MetricName": "mine", "MetricExpr": "faults:u"},
        {"MetricName": "kernels", "MetricExpr": "faults:k"},
    ]
    words = ("stat", "-j", "--metric-file", "/dev/fd/0", "-M")
    (tmp_path / "m.json").write_text(json.dumps(metrics))
    with (tmp_path / "m.json").open() as file:
        lines = json_lines(as_nobody(*words, "mine,kernels", "true", stdin=file).stderr)
        alone = as_nobody(*words, "kernels", "true", stdin=file, status=1).stderr
    found = {x["metric-unit"]: x for x in lines if "metric-unit" in x}
    assert float(found["mine"]["metric-value"]) > 0
    assert "may not count the event faults:k" in found["kernels"]["metric-status"]
    assert "perf_event_paranoid=1" in alone


@needs_root
@pytest.mark.skipif(paranoid_level() < 1, reason="needs perf_event_paranoid 1 or more")
def test_debians_level_3_takes_cap_sys_admin() -> None:
    """The level is a file mounted over the real one, in a namespace of the test's own."""
    Path("level").write_text("3\n")
    script = 'mount --bind level /proc/sys/kernel/perf_event_paranoid || exit 77; exec "$@"'
    drop = (program("setpriv"), "--bounding-set=-all", "--inh-caps=-all")
    if run(program("unshare"), "-m", "true", status=None).returncode:
        pytest.skip("needs a mount namespace")
    done = run(
        "unshare", "-m", "sh", "-c", script, "sh", *drop, TACHO, "stat", "-a", "true", status=None
    )
    if done.returncode == 77:
        pytest.skip("needs to mount a file")
    assert "is 3" in done.stderr and "CAP_SYS_ADMIN" in done.stderr
    assert "CAP_PERFMON" not in done.stderr


@pytest.mark.parametrize("imported", [False, True])
def test_skymont_uses_codes_that_every_kernel_takes(imported: bool) -> None:
    machine = intel_hybrid()
    machine.cpuid = "GenuineIntel-6-BD-1"
    given = {"cpu-cycles": 1000, "event=0x9c,umask=1": 4000, "event=0xc2,umask=2": 2000}
    machine.give("cpu_atom", {**given})
    Path("tree").mkdir()
    events = [("FE_BOUND", "0x6"), ("RETIRING", "0x7")] * imported
    entries = [
        {"EventName": f"TOPDOWN_{name}.ALL", "UMask": mask, "Unit": "cpu_atom"}
        for name, mask in events
    ]
    Path("tree/events.json").write_text(json.dumps(entries))
    words = ("stat", "-j", "--cputype", "atom", "-M", "tma_frontend_bound,tma_retiring", "true")
    lines = json_lines(machine.tacho(*words, env={"TACHO_CATALOG": "tree"}).stderr)
    assert sorted(float(x["metric-value"]) for x in lines if "metric-value" in x) == [25, 50]


@pytest.mark.parametrize("word", ["123", "e", ""])
def test_an_unknown_core_type_is_refused_whatever_is_counted(word: str) -> None:
    bare = Machine("GenuineIntel-6-97-2", {})
    for machine in intel_hybrid(), bare:
        words = ("stat", "--cputype", word, "-e", "task-clock", "true")
        assert f"no core type '{word}'" in refusal(*words, env=machine.environment())
