"""Names, boxes and mistakes in the files of someone who brings up a PMU."""

import json
from pathlib import Path
from typing import Any

import pytest
from harness import refusal
from machines import Machine, Pmu, amd, imx95
from recordings import json_lines


def write(name: str, *entries: dict[str, Any]) -> str:
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(json.dumps(entries))
    return name


def two_controllers() -> Machine:
    machine = amd().give("cpu", {"instructions": 50})
    for box, reads in enumerate((100, 300)):
        events = {"read": "event=0x35"}
        machine.pmus[f"ddr_{box}"] = Pmu(
            20 + box,
            {"event": "config:0-7"},
            events,
            {"cpumask": "0"},
            counts={"read": reads, "event=0xd": 7},
        )
    return machine


@pytest.mark.parametrize(
    "event,count", [("ddr_0/read/", 100), ("read", 400), ("ddr_0/rd/", 7), ("ddr_0/r35/", 100)]
)
def test_a_pmus_names_come_before_raw_codes(event: str, count: int) -> None:
    lines = json_lines(two_controllers().tacho("stat", "-j", "-e", event, "true").stderr)
    assert [float(x["counter-value"]) for x in lines if "event" in x] == [count]


@pytest.mark.parametrize("event", ["ddr_0/reed/", "ddr_0/r100/", "r1000000000"])
def test_a_raw_code_must_fit_the_pmus_fields(event: str) -> None:
    assert "too large" in refusal("stat", "-e", event, "true", env=two_controllers().environment())


@pytest.mark.parametrize("flags", [("--no-merge",), ("-a", "-A")])
def test_each_box_has_its_own_value(flags: tuple[str, ...]) -> None:
    formulas = {
        "bytes": "64 * read",
        "mean": "read / source_count(read)",
        "mixed": "read / instructions",
    }
    file = write(
        "m.json", *({"MetricName": name, "MetricExpr": text} for name, text in formulas.items())
    )
    words = ("stat", "-j", *flags, "--metric-file", file, "-M", ",".join(formulas), "true")
    lines = [x for x in json_lines(two_controllers().tacho(*words).stderr) if "metric-value" in x]
    assert {(x["metric-unit"], x.get("metric-pmu")): float(x["metric-value"]) for x in lines} == {
        ("bytes", "ddr_0"): 6400,
        ("bytes", "ddr_1"): 19200,
        ("mean", "ddr_0"): 100,
        ("mean", "ddr_1"): 300,
        ("mixed", None): 8,
    }
    beside_a_box = [x for x in lines if x.get("event", "").startswith("ddr")]
    assert (
        [x["event"].split("/")[0] for x in beside_a_box]
        == [x["metric-pmu"] for x in beside_a_box]
        == ["ddr_0", "ddr_1"]
    )


@pytest.mark.parametrize(
    "entry,slip",
    [
        (
            {
                "MetricExpr": "imx9_ddr0@eddrtq_pm_wr_beat_filt@",
                "Unit": "imx9_ddr",
                "Compat": "imx95",
            },
            ("beat", "beet"),
        ),
        ({"MetricExpr": "cpu@own.event\\,cmask\\=1@"}, ("own.event", "own.evnt")),
    ],
)
def test_a_file_in_a_kernels_tree_is_checked(entry: dict[str, str], slip: tuple[str, str]) -> None:
    write("arm64/chip/sys/events.json", {"EventName": "own.event", "EventCode": "1"})
    Path("arm64/mapfile.csv").write_text("")
    file = Path(write("arm64/chip/sys/metrics.json", {"MetricName": "mine", **entry}))
    imx95().tacho("catalog", "check", file)
    file.write_text(file.read_text().replace(*slip))
    assert slip[1] in imx95().tacho("catalog", "check", file, status=1).stderr


@pytest.mark.parametrize(
    "fields,meant",
    [
        ({"Unit": "imx9_dr"}, "'imx9_ddr'"),
        ({"Unit": "imx9_dr", "Compat": "imx95"}, "'imx9_ddr'"),
        ({"Unit": "imx9_ddr", "Compat": "inx95"}, "'imx95'"),
    ],
)
def test_a_misspelt_unit_or_compat_gets_the_nearest(fields: dict[str, str], meant: str) -> None:
    file = write(
        "m.json",
        {"EventName": "board.ticks", "EventCode": "0", **fields},
        {"MetricName": "ticks", "MetricExpr": "board.ticks", **fields},
    )
    env, stat = imx95().environment(), ("stat", "--metric-file", file)
    for words in (
        (*stat, "-M", "ticks", "true"),
        (*stat, "-e", "board.ticks", "true"),
        ("catalog", "check", file),
    ):
        assert f"this machine has {meant}" in refusal(*words, env=env)


def test_a_file_for_another_model_is_no_problem() -> None:
    file = write(
        "m.json", {"EventName": "a.b", "EventCode": "0", "Unit": "imx9_ddr", "Compat": "imx94"}
    )
    assert "this machine has 'imx95'" in imx95().tacho("catalog", "check", file).stderr


@pytest.mark.parametrize(
    "text,message",
    [
        ('[{"MetricName": "a"},\n]', ":1:21: a trailing comma"),
        ('[\n{"MetricName": "a",\n}]', ":2:19: a trailing comma"),
        ('[{"ForEach": [{}, ]}]', ":1:17: a trailing comma"),
        ("// mine\n[]", ":1:1: a comment"),
        ("[\n# mine\n]", ":2:1: a comment"),
        ('[{"MetricName": "a" /* mine */}]', ":1:21: a comment"),
        ('[{"MetricName": "a"} // mine\n]', ":1:22: a comment"),
    ],
)
def test_what_json_forbids_is_named(text: str, message: str) -> None:
    Path("m.json").write_text(text)
    assert f"m.json{message}" in refusal("catalog", "check", "m.json")


def test_only_a_machine_without_its_catalog_is_told_to_update() -> None:
    write("tree/x86/zen/events.json", {"EventName": "some.event", "EventCode": "1"})
    write("tree/common/common/metrics.json", {"MetricName": "anywhere", "MetricExpr": "1"})
    for cpuid, known in ("AuthenticAMD-25-11", True), ("AuthenticAMD-23-1", False):
        Path("tree/x86/mapfile.csv").write_text(f"{cpuid},v1,zen,core\n")
        env = amd().environment() | {"TACHO_CATALOG": "tree"}
        for words in ("-e", "nonesuch"), ("-e", "cpu/nonesuch/"), ("-M", "nonesuch"):
            assert ("tacho catalog update" in refusal("stat", *words, "true", env=env)) != known
        findings = json.loads(amd().tacho("doctor", "--json", env=env).stdout)["findings"]
        [catalog] = [each for each in findings if each["topic"] == "catalog"]
        assert catalog["fix"] == (None if known else "tacho catalog update")
        assert catalog["text"].startswith(
            f"unknown version, which {'knows' if known else 'does not know'} this CPU"
        )
