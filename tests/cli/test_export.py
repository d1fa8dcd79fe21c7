"""profile and export."""

import gzip
import json
import re
import xml.etree.ElementTree as xml
from pathlib import Path
from typing import Any

import pytest
from harness import refusal, tacho
from recordings import PID, known, three_to_one, with_objects
from scheduler_events import MS, START, A, B, two_taking_turns

ODD = "<img src=x onerror=alert(1)>&\"';<!--<script>\n"


def exported(form: str, *words: str) -> str:
    return tacho("export", "--format", form, *words).stdout


def test_profile_does_it_all() -> None:
    done = tacho(
        "profile", "sh", "-c", f"{known('-O2', '-fomit-frame-pointer')} split 400; exit 3", status=3
    )
    share, _, function, _ = done.stdout.split("Object\n")[1].splitlines()[0].split()
    assert function == "heavy" and 60 <= float(share[:-1]) <= 85, done.stdout
    assert "in work (inlined)" in done.stdout
    assert re.search(r"Trust: 0 lost samples, \d+ cut stacks, \d+ samples at unnamed", done.stdout)
    assert "heavy" in Path("profile.html").read_text() and ";main;split;heavy" in exported("folded")


def test_folded_stacks_carry_the_periods() -> None:
    three_to_one().save()
    assert (
        exported("folded", "--tid", str(PID)) == "demo;[app];[cold] 5000\ndemo;[app];[hot] 5000\n"
    )
    assert "[hot];[app];demo 15\n" in exported("folded", "--inverted", "--samples")


def test_svg_is_xml_with_true_widths() -> None:
    three_to_one().save()
    boxes = {
        box[0].text or "": float(box[1].attrib["width"])
        for box in xml.fromstring(exported("svg").encode()).findall("{*}g")
    }
    assert boxes["[hot] (15.0 us, 75.00%)"] / boxes["[cold] (5.00 us, 25.00%)"] == pytest.approx(
        3, abs=0.01
    )


def test_speedscope_has_each_threads_stacks() -> None:
    three_to_one().save()
    document = json.loads(exported("speedscope"))
    names = [frame["name"] for frame in document["shared"]["frames"]]
    pairs = [
        ([names[i] for i in stack], weight)
        for each in document["profiles"]
        for stack, weight in zip(each["samples"], each["weights"])
    ]
    assert sum(weight for stack, weight in pairs if stack == ["[app]", "[hot]"]) == 15000


@pytest.mark.parametrize("samples", [20, 20000])
def test_a_gzipped_export_holds_the_plain_one(samples: int) -> None:
    three_to_one(samples=samples).save()
    tacho("export", "-o", "profile.json.gz")
    assert gzip.decompress(Path("profile.json.gz").read_bytes()).decode() == exported("firefox")


def test_firefox_tables_are_consistent() -> None:
    three_to_one().save()
    tacho("export", "-o", "profile.json.gz")
    document, found = json.loads(gzip.decompress(Path("profile.json.gz").read_bytes())), []
    for thread in document["threads"]:
        for table in (x for x in thread.values() if isinstance(x, dict)):
            assert {len(column) for column in table.values() if isinstance(column, list)} == {
                table["length"]
            }
        for stack in thread["samples"]["stack"]:
            function = thread["frameTable"]["func"][thread["stackTable"]["frame"][stack]]
            library = document["libs"][
                thread["resourceTable"]["lib"][thread["funcTable"]["resource"][function]]
            ]
            assert thread["stackTable"]["prefix"][stack] < stack
            found.append(
                (thread["stringArray"][thread["funcTable"]["name"][function]], library["name"])
            )
    assert found.count(("[hot]", "hot")) == 15 and len(found) == 20


def fields(message: bytes) -> dict[int, list[Any]]:
    """A protocol buffer's numbers and byte strings by field."""
    found: dict[int, list[Any]] = {}
    rest = iter(message)

    def number(first: int) -> int:
        return first if first < 128 else first - 128 + 128 * number(next(rest))

    for first in rest:
        key, value = number(first), number(next(rest))
        found.setdefault(key >> 3, []).append(
            bytes(next(rest) for _ in range(value)) if key & 2 else value
        )
    return found


def test_pprof_has_build_ids_lines_and_labels() -> None:
    tacho("record", "-g", "--all-cgroups", known(), "split", 100)
    tacho("export", "--format", "pprof", "-o", "out.pb.gz")
    message = fields(gzip.decompress(Path("out.pb.gz").read_bytes()))
    strings = [text.decode() for text in message[6]]
    assert {strings[fields(label)[1][0]] for label in fields(message[2][0])[3]} >= {
        "host",
        "process",
        "cgroup",
        "pid",
    }
    assert tacho("buildid-list", "-i", known()).stdout.strip() in [
        strings[fields(x).get(6, [0])[0]] for x in message[3]
    ]
    assert (
        strings[0] == ""
        and "heavy" in strings
        and any(text.endswith("known.c") for text in strings)
    )


def test_odd_names_stay_text_in_every_format() -> None:
    recording = with_objects([ODD])
    recording.name(ODD)
    recording.sample(1, 0x1000)
    recording.save()
    assert exported("folded").count(";") == exported("folded").count("\n") == 1
    assert not xml.fromstring(exported("svg").encode()).findall(".//{*}img")
    assert json.loads(exported("speedscope"))["shared"]["frames"][0]["name"] == f"[{ODD}]"
    assert json.loads(exported("firefox"))["threads"][0]["name"] == ODD


def test_an_export_never_replaces_its_recording() -> None:
    before = three_to_one().save().read_bytes()
    assert "recording itself" in refusal("export", "--format", "svg", "-o", "./perf.data")
    assert "did you mean 'folded'" in refusal("export", "--format", "foldd")
    assert Path("perf.data").read_bytes() == before


def folded_milliseconds(*words: str) -> dict[str, float]:
    lines = exported("folded", *words).splitlines()
    return {stack: int(ns) / MS for stack, ns in (line.rsplit(" ", 1) for line in lines)}


def test_wall_time_has_every_state_and_the_wakers() -> None:
    two_taking_turns().save()
    assert folded_milliseconds("--wall", "--tid", str(A)) == {
        "alpha;[running]": 24,
        "alpha;main;on_big;[blocked: other]": 15,
        "alpha;main;on_big;[waiting for a CPU]": 21,
    }
    assert folded_milliseconds("--wakers", "--time", "1.015,1.020") == {
        "alpha;main;on_big;[blocked: other];[woken by beta];on_little;main": 5,
        "beta;[running]": 5,
    }
    assert "--event" in refusal("export", "--format", "svg", "--wakers", "-e", "cycles")


def test_a_wall_recording_is_exported_as_wall_time() -> None:
    tacho("record", "--wall", "sleep", "0.2")
    stacks = folded_milliseconds()
    assert sum(time for stack, time in stacks.items() if "[blocked" in stack) >= 199
    assert "[blocked" not in exported("folded", "--no-wall")
    for form in ("svg", "html", "pprof", "firefox", "speedscope", "trace"):
        tacho("export", "--format", form, "-o", "out")


def test_trace_events_have_states_and_arrows() -> None:
    two_taking_turns().save()
    events = json.loads(exported("trace"))["traceEvents"]
    states = [(x["cat"], x["dur"] / 1000) for x in events if x["ph"] == "X" and x["tid"] == A]
    assert states[:4] == [("running", 10), ("blocked", 15), ("runnable", 5), ("running", 4)]
    tail, head = (x for x in events if x["ph"] in "sf")
    assert (tail["tid"], head["tid"], tail["id"]) == (B, A, head["id"])
    assert round(tail["ts"]) == round(head["ts"]) == 1025000
    assert [x["args"]["woken_by"] for x in events if "woken_by" in x.get("args", {})] == ["beta"]
    three_to_one().save()
    assert "record --wall" in refusal("export", "--format", "trace")


def test_a_wait_spans_its_whole_interval() -> None:
    recording = with_objects(["app"])
    recording.events = []
    recording.add_event("offcpu-time", 1, 3)
    recording.sample(START + 400 * MS, 0x1010, period=400 * MS)
    recording.save()
    samples = json.loads(exported("firefox"))["threads"][0]["samples"]
    early = sum(weight for time, weight in zip(samples["time"], samples["weight"]) if time < 100)
    assert early == pytest.approx(100, rel=0.01)
    assert json.loads(exported("speedscope"))["profiles"][0]["weights"] == [400 * MS]
    assert '"duration":400000000' in exported("html")
