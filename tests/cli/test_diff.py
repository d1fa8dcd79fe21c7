"""diff: verdicts, the gate for builds, and its forms of output."""

import json
import random
import re
import xml.etree.ElementTree as xml
from typing import Optional

import pytest
from harness import needs_root, refusal, tacho
from recordings import Json, Recording, known, with_objects

COMMAND_LINE = 11


def run_of(samples: dict[str, int], caller: Optional[str] = None) -> Recording:
    recording = with_objects([*samples, caller or "unused"])
    above = [0x1000 * (len(samples) + 1)] * 2 if caller else []
    for index, count in enumerate(samples.values(), 1):
        for _ in range(count):
            recording.sample(len(recording.records), 0x1000 * index, *above, period=1_000_000)
    return recording


def pair(old: dict[str, int], new: dict[str, int]) -> None:
    run_of(old).save("perf.data.old")
    run_of(new).save("perf.data")


def compared(*words: str) -> Json:
    event: Json = json.loads(tacho("diff", "--json", *words).stdout)["events"][0]
    return event


def verdicts(*words: str, key: str = "dso") -> dict[str, str]:
    return {row[key]: row["files"][1]["judged"]["verdict"] for row in compared(*words)["rows"]}


def draw(path: str, seed: int, weights: list[int]) -> None:
    drawn = random.Random(seed).choices(range(len(weights)), weights, k=4000)
    run_of({f"part{index}": drawn.count(index) for index in range(len(weights))}).save(path)


def test_a_change_is_told_from_noise() -> None:
    draw("perf.data.old", 1, [10] * 10)
    draw("perf.data", 4, [10] * 10)
    assert tacho("diff", "-q", "-s", "dso").stdout.count("noise") == 10
    draw("perf.data", 3, [15, 5] + [10] * 8)
    text = tacho("diff", "-s", "dso", "--flame-graph", "diff.svg").stdout
    assert re.search(r"# Baseline +Delta Abs +Change +Interval", text)
    assert set(re.findall(r"(more|less) +(\w+)", text)) == {("more", "part0"), ("less", "part1")}
    first = compared("-s", "dso", "-c", "delta")["rows"][0]
    assert first["dso"] == "part0" and first["files"][1]["low"] < 5 < first["files"][1]["high"]
    fills = {
        (box[0].text or "").split()[0]: box[1].attrib["fill"]
        for box in xml.parse("diff.svg").findall("{*}g")
    }
    assert [fills[f"[part{n}]"].split("%")[0] for n in range(3)] == [
        "hsl(4,90",
        "hsl(215,90",
        "hsl(215,0",
    ]


def test_a_program_that_is_slower_everywhere_is_no_noise() -> None:
    pair(dict(parse=300, render=300), dict(parse=600, render=600))
    assert verdicts() == dict(parse="more", render="more")
    assert re.search(r"Total: from 600 ms to 1.20 s, \+100% \(.*\), more", tacho("diff").stdout)


def test_the_last_line_names_what_grew() -> None:
    pair(dict(render=300, parse=300), dict(render=300, parse=595))
    assert list(verdicts().items()) == [("parse", "more"), ("render", "noise")]
    done = tacho("diff", "-s", "dso", "--fail-above", "10", status=3)
    assert done.stdout.splitlines()[-1] == "total +49%, parse +295 ms: FAIL"
    assert "not what varies between runs" in done.stdout
    assert tacho("diff", "-qs", "dso", "--fail-above=60%", status=3).stdout.endswith(
        "\nparse +295 ms: FAIL\n"
    )
    assert tacho("diff", "--fail-above", "100").stdout.endswith(": ok\n")
    assert tacho("diff", "--fail-above", "0", "perf.data", "perf.data.old").returncode == 0
    assert json.loads(tacho("diff", "--json", "--fail-above", "10", status=3).stdout)["failed"]
    separated = tacho("diff", "-qt,", "-s", "dso", "--fail-above", "10", status=3)
    assert [line.split(",")[3:6] for line in separated.stdout.splitlines()] == [
        ["more", "parse", "+295 ms"],
        ["noise", "render", "+0 ns"],
    ]


def test_a_light_function_fails_no_build() -> None:
    pair(dict(heavy=5000, light=10), dict(heavy=5000, light=80))
    assert verdicts()["light"] == "more"
    assert tacho("diff", "--fail-above", "5").stdout.endswith(": ok\n")


def test_noise_comes_last_unless_perfs_order_is_asked_for() -> None:
    pair(dict(large=5000, small=20), dict(large=5150, small=100))
    assert list(verdicts()) == ["small", "large"]
    assert list(verdicts("-o", "0")) == ["large", "small"]


def test_several_runs_cover_what_varies_between_them() -> None:
    for name, samples in dict(a=1000, b=1300, c=800, d=1250, e=900, f=1100).items():
        run_of(dict(work=samples)).save(name)
    assert verdicts("a", "d") == dict(work="more")
    assert verdicts(*"a b c vs d e f".split()) == dict(work="noise")
    event = compared(*"a c vs d".split())
    assert event["covers_runs"] and event["totals"][0]["before"] == 900e6
    for words in ("vs a", "a vs", "a vs b vs c"):
        assert "stands once" in refusal("diff", *words.split())


def test_children_count_a_stack_once_for_each_caller() -> None:
    run_of(dict(a=100, b=100), "main").save("perf.data.old")
    run_of(dict(a=300, b=100), "main").save("perf.data")
    costs = {
        row["dso"]: [side["weight"] / 1e6 for side in row["files"]]
        for row in compared("-s", "dso", "--children")["rows"]
    }
    assert costs == dict(main=[200, 400], a=[100, 300], b=[100, 100])


@pytest.mark.parametrize("cause", ["lost samples", "is not as long"])
def test_recordings_of_unlike_extent_are_judged_by_share(cause: str) -> None:
    run_of(dict(a=500, b=500)).save("perf.data.old")
    new = run_of(dict(a=1000, b=1000))
    if cause == "lost samples":
        new.lose(5000, 500)
    else:
        new.features[COMMAND_LINE] = new.pack("I", 1) + new.string("perf")
    new.save()
    text = tacho("diff", "--fail-above", "5").stdout
    assert f"Shares are judged, not costs: perf.data {cause}" in text
    assert verdicts() == dict(a="noise", b="noise") and compared()["totals"][0]["verdict"] is None
    assert verdicts("--judge", "cost") == dict(a="more", b="more")


def test_markdown_keeps_names_as_text_and_leaves_noise_out() -> None:
    odd = "a|`b`<i>@team"
    pair({odd: 100, "same": 300}, {odd: 400, "same": 300})
    lines = tacho("diff", "-s", "dso", "--markdown", "--fail-above", "5", status=3).stdout
    assert "| more | `` a\\|`b`<i>@team `` |\n" in lines
    assert "same" not in lines and "1 row of noise" in lines


def test_stored_counts_are_compared_with_their_metrics() -> None:
    for name, count in dict(a=1, b=1, c=3, d=3).items():
        events = "task-clock,page-faults,syscalls:sys_enter_write"
        tacho(
            "stat",
            "record",
            "-o",
            name,
            "-e",
            events,
            "dd",
            "if=/dev/zero",
            "of=/dev/null",
            f"count={count}000",
        )
    rows = {
        row["name"]: row["files"][1]["judged"] for row in compared(*"a b vs c d".split())["rows"]
    }
    writes = rows["syscalls:sys_enter_write"]
    assert writes["change"] == 2000 and writes["verdict"] == "more"
    assert rows["page-faults"]["verdict"] == "noise" and "CPUs_utilized" in rows
    text = tacho("diff", "-e", "syscalls:sys_enter_write", "--fail-above", "9", "a", "c", status=3)
    assert "cannot tell a change from noise" in text.stdout
    assert text.stdout.endswith("\nsyscalls:sys_enter_write +199%: FAIL\n")
    run_of(dict(work=10)).save()
    assert "a has counts, and perf.data has samples" in refusal("diff", "a", "perf.data")


def test_a_real_regression_fails() -> None:
    for name, length in (("old", 100), ("new", 400)):
        tacho("record", "-o", name, known("-O2"), "split", str(length))
    last = tacho("diff", "--fail-above", "20", "old", "new", status=3).stdout.splitlines()[-1]
    assert last.startswith("total +") and ", heavy +" in last


@needs_root
def test_wall_time_shows_the_wait_that_grew() -> None:
    for name, seconds in (("old", "0.05"), ("new", "1.05")):
        tacho("record", "--wall", "-o", name, "sleep", seconds)
    path = compared("old", "new")
    [sleep] = [row["files"][1]["judged"] for row in path["rows"] if row["state"] == "sleep"]
    assert path["event"] == "critical-path" and sleep["change"] == pytest.approx(1e9, rel=0.05)
    text = tacho("diff", "--fail-above", "20", "old", "new", status=3).stdout
    assert "sleep in " in text.splitlines()[-1] and "context-switches" not in text
    assert "sched:" not in text
