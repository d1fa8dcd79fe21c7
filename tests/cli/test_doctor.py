"""tacho doctor, on the real kernel and on simulated machines."""

import json
from pathlib import Path
from typing import Any

import pytest
from harness import SHARED, Result, as_nobody, needs_root, on_machine, tacho

PARANOID = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
TOPICS = ["core PMU", "other PMUs", "virtualisation", "paranoid", "kernel symbols", "tracefs"]
TOPICS += ["open files", "locked memory", "sample rate", "NMI watchdog", "catalog"]


def findings(done: Result, topic: str) -> list[dict[str, Any]]:
    return [each for each in json.loads(done.stdout)["findings"] if each["topic"] == topic]


def test_every_topic_is_covered_and_every_gap_has_a_fix() -> None:
    done, text = tacho("doctor", "--json"), tacho("doctor").stdout
    for topic in TOPICS:
        finding = findings(done, topic)[0]
        assert finding["ok"] == (finding["fix"] is None)
        assert finding["ok"] or f"fix: {finding['fix']}" in text


@needs_root
def test_root_is_not_limited_by_the_paranoid_level() -> None:
    assert findings(tacho("doctor", "--json"), "paranoid")[0]["ok"]


@pytest.mark.skipif(PARANOID != 2, reason="needs perf_event_paranoid 2")
def test_an_ordinary_user_is_told_what_is_in_the_way() -> None:
    done = as_nobody("doctor", "--json")
    assert json.loads(done.stdout)["can_measure"]
    assert "sysctl kernel.perf_event_paranoid=1" in findings(done, "paranoid")[0]["fix"]
    assert "kptr_restrict=0" in findings(done, "kernel symbols")[0]["fix"]


def test_a_machine_without_counters() -> None:
    Path("sys/bus/event_source/devices").mkdir(parents=True)
    Path("sys/devices/system/cpu").mkdir(parents=True)
    Path("sys/devices/system/cpu/online").write_text("0-1\n")
    done = tacho("doctor", "--json", env={"SYSFS_PATH": str(Path("sys").resolve())})
    [core] = findings(done, "core PMU")
    assert "no hardware counters" in core["text"] and core["fix"]


def test_each_core_type_of_a_hybrid_machine_is_named() -> None:
    cores = findings(on_machine("alderlake", "doctor", "--json"), "core PMU")
    assert [core["text"].split()[0] for core in cores] == ["cpu_core", "cpu_atom"]
    assert all(core["ok"] for core in cores)


def test_the_catalog_is_a_gap_until_the_vendors_is_there() -> None:
    for catalog, ok in ("", False), (SHARED / "pmu-events", True):
        done = on_machine("zen4", "doctor", "--json", env={"TACHO_CATALOG": str(catalog)})
        [finding] = findings(done, "catalog")
        assert finding["ok"] == ok, finding


def test_a_broken_config_is_a_finding() -> None:
    Path("home/.config/tacho").mkdir(parents=True)
    Path("home/.config/tacho/config").write_text("[report\n")
    assert "config:1" in findings(tacho("doctor", "--json"), "settings")[0]["text"]
