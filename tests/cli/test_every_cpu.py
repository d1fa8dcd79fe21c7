"""Every CPU of the vendors' map files, on the simulated machine that is most like it."""

import json
import re
from pathlib import Path

import pytest
from harness import SANITIZED, SHARED, TACHO, needs_root, needs_shared, run

pytestmark = [needs_shared, needs_root]
TREE = SHARED / "pmu-events"
WALK = """
for cpu; do
    export PERF_CPUID=$cpu
    "$TACHO" doctor --json >$cpu.doctor
    "$TACHO" stat --td-level 0 --td-unfold -o $cpu.tree true 2>$cpu.errors
done
true
"""


def example(pattern: str) -> str:
    """An id that the pattern matches. Free digits are f, which earlier rows leave alone."""
    text = pattern.replace("[[:xdigit:]]", "f" if pattern.startswith("0x") else "F")
    text = re.sub(r"\(([^|)]*)[^)]*\)", r"\1", text)
    text = re.sub(r"\[(.)[^]]*\]", r"\1", text)
    text = re.sub(r"(.)\+", r"\1\1", text.replace("f{4}", "ffff"))
    return text + "-0" if not text.startswith("0x") and text.count("-") == 2 else text


def rows() -> list[tuple[str, Path]]:
    lines = [
        (line.split(","), path.parent)
        for path in sorted(TREE.glob("*/mapfile.csv"))
        for line in path.read_text().splitlines()
        if line and not line.startswith(("#", "Family-model"))
    ]
    return [(example(words[0]), folder / words[2]) for words, folder in lines]


def metrics_of(folder: Path) -> str:
    return "".join(
        path.read_text()
        for path in folder.glob("*.json")
        if "pipeline" in path.name or "metric" in path.name
    )


def machine_for(cpuid: str, metrics: str) -> str:
    if not cpuid.startswith("Genuine"):
        return "zen4" if cpuid.startswith("Authentic") else "neoverse-n2"
    if "cpu_atom" in metrics:
        return "alderlake"
    return "sapphirerapids" if "TOPDOWN.SLOTS" in metrics else "skylake"


@pytest.mark.parametrize(
    "machine", ["skylake", "sapphirerapids", "alderlake", "zen4", "neoverse-n2"]
)
def test_each_cpu_loads_and_top_down_has_a_verdict(machine: str) -> None:
    cpus = {cpuid: metrics_of(folder) for cpuid, folder in rows()}
    cpus = {cpuid: text for cpuid, text in cpus.items() if machine_for(cpuid, text) == machine}
    # Every fourth is enough to find misuse of memory, and takes as long there as all do here.
    cpus = dict(list(cpus.items())[:: 4 if SANITIZED else 1])
    assert cpus
    on_machine = SHARED / "tools" / "on-machine"
    done = run(on_machine, machine, "--", "sh", "-c", WALK, "sh", *cpus, env={"TACHO": str(TACHO)})
    assert not done.stderr
    for cpuid, metrics in cpus.items():
        findings = json.loads(Path(f"{cpuid}.doctor").read_text())["findings"]
        [catalog] = [each["text"] for each in findings if each["topic"] == "catalog"]
        assert "which knows this CPU" in catalog, (cpuid, catalog)
        errors = Path(f"{cpuid}.errors").read_text()
        assert re.fullmatch(
            r"(.*(top-down tree .* ends|no top-down metrics|catalog update).*\n)*", errors
        ), (cpuid, errors)
        if not re.search(r'"(tma_)?frontend_bound"', metrics):
            continue
        tree = Path(f"{cpuid}.tree").read_text()
        verdicts = re.findall("Bottleneck: (.*)", tree)
        assert len(verdicts) == (2 if machine == "alderlake" else 1), (cpuid, tree)
        assert not re.search("unknown|not judged|no value|retir", "".join(verdicts)), (cpuid, tree)
        # Only level 1 stands at the top: every deeper share has found its parent.
        tops = re.findall(r"^   (\w+) ", tree, re.M)
        assert len(tops) - tops.count("smt_contention") == 4 * len(verdicts), (cpuid, tops)
