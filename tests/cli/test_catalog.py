"""Importing, layering and checking catalogs, and the config."""

import json
import os
import tarfile
from pathlib import Path
from typing import Any

import pytest
from harness import SHARED, Word, needs_shared, on_machine, refusal, tacho, wait_until

ZEN = {"PERF_CPUID": "AuthenticAMD-25-11-1"}
FAULTS = {"MetricName": "faults", "MetricExpr": "page\\-faults * 2", "MetricGroup": "Own"}


def write(path: Word, content: Any) -> Path:
    Path(str(path)).parent.mkdir(parents=True, exist_ok=True)
    Path(str(path)).write_text(
        content if isinstance(content, str) else json.dumps(content, indent=1)
    )
    return Path(str(path))


def kernel_tree(formula: str = "1 + 1") -> Path:
    arch = Path("linux/tools/perf/pmu-events/arch")
    write(
        arch / "x86/mapfile.csv",
        "Family-model,Version,Filename,EventType\nAuthenticAMD-25-.*,v1,amdzen,core\n",
    )
    entry = {
        "MetricName": "retiring",
        "MetricExpr": formula,
        "MetricGroup": "Theirs",
        "BriefDescription": "theirs",
    }
    write(arch / "x86/amdzen/metrics.json", [entry])
    return Path("linux")


def metric(name: str, *words: Word, env: dict[str, str] = ZEN) -> dict[str, str]:
    listing = json.loads(tacho("list", "--json", *words, "metric", env=env).stdout)
    return next(dict(entry) for entry in listing if entry["MetricName"] == name)


@pytest.mark.parametrize(
    "source", ["linux", "linux/tools/perf/pmu-events", "linux.tar.xz", "linux.tar.gz"]
)
def test_an_import_replaces_formulas_and_takes_nothing_away(source: str) -> None:
    before = metric("retiring")
    tree = kernel_tree()
    if ".tar" in source:
        with tarfile.open(source, "w:" + source[-2:]) as tarball:
            tarball.add(tree)
    tacho("catalog", "import", source, env=ZEN)
    after = metric("retiring")
    assert after["MetricExpr"] == "1 + 1" and after["MetricThreshold"] == before["MetricThreshold"]
    assert after["BriefDescription"] == before["BriefDescription"]
    assert set(after["MetricGroup"].split(";")) == {*before["MetricGroup"].split(";"), "Theirs"}


def test_a_bad_import_keeps_the_last_good_one() -> None:
    tacho("catalog", "import", kernel_tree(), env=ZEN)
    write("linux/tools/perf/pmu-events/arch/x86/amdzen/metrics.json", "[{")
    for source in ("linux", str(write("junk.tar", "junk")), "missing", "home"):
        refusal("catalog", "import", source, env=ZEN)
    assert metric("retiring")["MetricExpr"] == "1 + 1"
    assert os.listdir("home/.local/share/tacho") == ["pmu-events"]


def test_a_tarball_cannot_write_elsewhere() -> None:
    with tarfile.open("evil.tar", "w") as tarball:
        tarball.add(kernel_tree())
        tarball.add(write("x.json", "[]"), "pmu-events/arch/../../../../../escaped.json")
    tacho("catalog", "import", "evil.tar", env=ZEN)
    assert not list(Path().rglob("escaped.json"))


def test_perfs_list_is_imported() -> None:
    rows = [
        {"MetricGroup": group, "MetricName": "from_perf", "MetricExpr": "3", "Unit": "default_core"}
        for group in "AB"
    ]
    write("bin/perf", f"#!/bin/sh\necho '{json.dumps(rows)}'\n").chmod(0o755)
    tacho("catalog", "import", env={**ZEN, "PATH": f"{Path('bin').resolve()}:{os.environ['PATH']}"})
    assert metric("from_perf")["MetricGroup"] == "A;B"


@needs_shared
def test_what_perf_lists_counts_as_the_kernels_files_do() -> None:
    perf = (
        Path(os.path.expanduser("~root" if os.geteuid() == 0 else "~"))
        / ".cache/perf-peer/bin/perf"
    )
    if not perf.exists():
        pytest.skip("needs a current perf")
    words = ("stat", "-x,", "-e", "ocr.demand_data_rd.any_response,uops_issued.any", "true")
    expected = on_machine("sapphirerapids", *words).stderr
    on_machine("sapphirerapids", "catalog", "import", perf)
    assert (
        on_machine(
            "sapphirerapids", *words, env={"TACHO_CATALOG": "home/.local/share/tacho/pmu-events"}
        ).stderr
        == expected
    )


def test_the_cache_renews_itself_and_survives_damage() -> None:
    env = {
        **ZEN,
        "TACHO_CATALOG": str(kernel_tree() / "tools/perf/pmu-events/arch"),
        "XDG_CACHE_HOME": str(Path("cache").resolve()),
    }
    assert metric("retiring", env=env)["MetricExpr"] == "1 + 1"
    kernel_tree("2 + 22")
    wait_until(
        lambda: metric("retiring", env=env)["MetricExpr"] == "2 + 22" and Path("cache").exists()
    )
    [cache] = [path for path in Path("cache").rglob("*") if path.is_file()]
    cache.write_bytes(cache.read_bytes().replace(b"2 + 22", b"9 + 99"))
    assert metric("retiring", env=env)["MetricExpr"] == "2 + 22"


def test_later_layers_win() -> None:
    tacho("catalog", "import", kernel_tree(), env=ZEN)
    write("home/.config/tacho/catalog/own.json", [{"MetricName": "RETIRING", "MetricExpr": "2"}])
    assert metric("RETIRING")["MetricExpr"] == "2"
    assert (
        metric(
            "retiring",
            "--metric-file",
            write("top.json", [{"MetricName": "retiring", "MetricExpr": "3"}]),
        )["MetricExpr"]
        == "3"
    )


@pytest.mark.parametrize("encoding,line_end", [("utf-8-sig", "\r\n"), ("utf-16", "\n")])
def test_files_read_as_people_save_them(encoding: str, line_end: str) -> None:
    text = json.dumps([{key.lower(): value for key, value in FAULTS.items()}], indent=1)
    Path("own.json").write_text(text, encoding, newline=line_end)
    assert "No problems" in tacho("catalog", "check", "own.json").stdout
    assert " faults" in tacho("stat", "--metric-file", "own.json", "-M", "own", "true").stderr
    Path("home/.config/tacho").mkdir(parents=True)
    Path("home/.config/tacho/config").write_text(
        "[TOP]\nOrder = time\n", encoding, newline=line_end
    )
    assert tacho("config", "top.order").stdout.lower() == "top.order=time\n"


@pytest.mark.parametrize(
    "entries,part",
    [
        ([{**FAULTS, "MetricExpr": "1 +"}], "^"),
        ([{**FAULTS, "MetricExpr": "duration_tim"}], "did you mean 'duration_time'"),
        ([{**FAULTS, "MetricExp": "1"}], "did you mean 'MetricExpr'"),
        ([{**FAULTS, "ScaleUnit": "%"}], "ScaleUnit"),
        ([{**FAULTS, "MetricExpr": "software@confg\\=1@"}], "confg"),
        (
            [
                {"MetricName": "a", "MetricExpr": "b", "Compat": "other"},
                {"MetricName": "b", "MetricExpr": "a", "Compat": "other"},
            ],
            "a -> b -> a",
        ),
        ([FAULTS, FAULTS], "duplicate"),
        ([{"MetricName": "lonely"}], "no MetricExpr"),
        ([{**FAULTS, "MetricExpr": "(" * 5000 + "1" + ")" * 5000}], "deep"),
        ('[{"MetricName": }]', "own.json:1"),
    ],
)
def test_check_finds_mistakes(entries: Any, part: str) -> None:
    message = refusal("catalog", "check", write("own.json", entries))
    assert part in message and "own.json:" in message


@needs_shared
@pytest.mark.parametrize(
    "name",
    [
        "arm64/freescale/imx94/sys/metrics.json",
        "x86/amdzen4/pipeline.json",
        "arm64/arm/neoverse-n2-v2/metrics.json",
    ],
)
def test_check_passes_the_kernels_files(name: str) -> None:
    tacho("catalog", "check", SHARED / "pmu-events" / name)


def test_setting_a_value_keeps_the_rest_of_the_file() -> None:
    config = write(
        "home/.config/tacho/config", "# mine\n[top]\n  order = time ; why\n\n[other]\nkey = 1"
    )
    tacho("config", "top.order=instructions", "hybrid.mergeable=a; b", "hybrid.same=a=b")
    assert (
        config.read_text() == "# mine\n[top]\n  order = instructions ; why\n\n[other]\nkey = 1\n"
        '[hybrid]\n\tmergeable = "a; b"\n\tsame = a=b\n'
    )
    assert tacho("config", "hybrid.mergeable").stdout == "hybrid.mergeable=a; b\n"
    assert "other.key=1" in tacho("config", "--list").stdout


def test_bad_settings_are_named() -> None:
    assert "did you mean 'top.order'" in refusal("config", "top.oder=time")
    assert "sideways" in refusal("config", "top.order=sideways")
    write("home/.config/tacho/config", "[top]\norder = time\n[broken\n")
    assert "config:3" in refusal("config", "--list")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_config_reads_as_people_save_it(encoding: str, end: str) -> None:
    text = end.join(["# mine", "[Top]", "Order = time", ""])
    write("home/.config/tacho/config", "").write_bytes(text.encode(encoding))
    assert tacho("config", "top.order").stdout == "top.order=time\n"
