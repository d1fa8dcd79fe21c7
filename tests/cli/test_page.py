"""The page in Chromium and Firefox, against the figures of report, why and diff."""

import json
import os
from pathlib import Path
from typing import Any

import pytest
from browsers import in_pages
from harness import refusal, tacho
from recordings import PID, Recording, known, on_two_core_types, report, three_to_one, with_objects
from scheduler_events import two_taking_turns

ODD = "<img src=x onerror=alert(1)>&\"';<!--<script>\n"
Seen = dict[str, Any]

BASICS = """
seen.title = document.title; seen.verdict = text('#verdict'); seen.table = rows('functions');
seen.callers = rows('callers'); seen.legend = texts('#legend span');
seen.inView = ['#flames', '#functions tbody tr', '#callers tbody tr'].map(
    query => all(query)[0].getBoundingClientRect().bottom <= innerHeight);
const boxes = () => texts('.box').join(' '), reset = () => press(document.body, 'Escape');
seen.boxes = boxes(); click('.box', '[cold]'); seen.zoomed = boxes();
await back(); seen.back = boxes();
set('search', 'COLD ', 'input');
seen.matched = [texts('.match'), text('#matched'), text('#chosen')];
set('search', 'absent', 'input'); seen.unmatched = [text('#list .foot'), text('#details')];
reset(); click('#functions th button', 'Total'); seen.sorted = rows('functions')[0][2];
reset(); const flame = all('.flame')[0];
for (const key of ['ArrowDown', 'ArrowDown', 'ArrowDown', 'ArrowRight', 'Enter']) press(flame, key);
seen.zoomedByKeys = boxes();
reset(); press(all('#functions tbody tr')[0], 'ArrowDown'); press(document.activeElement, 'Enter');
seen.chosenByKeys = [text('#chosen'), document.activeElement.className];
reset(); set('to', 7.5); seen.typedRange = text('#summary');
reset(); const strip = all('.strip')[0], box = strip.getBoundingClientRect();
strip.dispatchEvent(new PointerEvent('pointerdown', {clientX: box.left}));
dispatchEvent(new PointerEvent('pointerup', {clientX: box.left + box.width * 0.4}));
seen.draggedRange = text('#summary');
reset(); click('#tools button', 'Hide hot'); seen.hidden = rows('functions')[0];
reset(); click('#functions tr', '[cold]'); click('#tools button', 'Focus');
seen.focused = [boxes(), text('#filters')];
"""

THREADS = """
seen.merged = texts('.track button'); seen.box = texts('.box')[1];
click('#functions tr', '[c]'); seen.callers = rows('callers');
click('#functions tr', '[b]'); seen.callees = rows('callees');
const depth = () => Math.max(...all('.box').map(x => parseInt(x.style.top))) / 18;
seen.depths = [depth()]; byId('fold').click(); seen.depths.push(depth());
byId('merge').click(); click('#timeline > button', 'more threads');
seen.tracks = all('.track').length;
"""

EVENTS = """
const summaries = seen.summaries = [text('#summary')];
set('core-type', all('#core-type option')[1].value); summaries.push(text('#summary'));
set('event', find('#event option', 'cycles').value); summaries.push(text('#summary'));
await back(); summaries.push(text('#summary'));
seen.menu = byId('event').selectedOptions[0].text;
"""

CODE = """
seen.table = rows('functions'); seen.own = rows('functions')[0];
click('#tools button', 'Source'); seen.source = rows('source');
click('#tools button', 'Instructions'); seen.instructions = rows('instructions');
"""

WALL = """
seen.verdict = text('#verdict'); seen.path = rows('path');
click('#lists button', 'Waits'); seen.waits = rows('waits');
click('#waits tbody tr', 'on_big'); seen.wait = text('#stretch');
click('#stretch button', 'waker'); seen.waker = [text('#stretch'), text('#filters')];
press(document.body, 'Escape'); click('.track button', 'alpha');
set('from', 15); set('to', 20); set('time', 'waiting'); seen.range = text('#summary');
"""

COMPARISON = """
seen.verdict = text('#verdict'); seen.changes = rows('changes');
click('.box', 'on_big');
seen.titles = all('.flame').map(flame => flame.querySelector('.box.chosen').title);
"""

METRICS = """
seen.headings = texts('#functions th'); seen.table = rows('functions');
seen.legend = texts('#legend span');
"""


def page(*words: str) -> str:
    return tacho("export", "--format", "html", *words).stdout


def recursive_workers() -> Recording:
    """In each of 290 threads, a calls b, b calls c, c calls b, and b calls d."""
    recording = with_objects(list("abcd"))
    for index in range(290):
        recording.name(f"worker-{index}", PID + index)
        recording.sample(1 + index, 0x4010, 0x2010, 0x3010, 0x2010, 0x1010, tid=PID + index)
    return recording


def with_work(big: int) -> Recording:
    recording = Recording()
    recording.name("demo")
    at = recording.map_landmarks()
    for index, name in enumerate(["on_big"] * big + ["on_little"] * 400):
        recording.sample(10**9 + index * 1000, at[name], at["main"] + 1)
    return recording


def with_faults() -> Recording:
    """For each unit of time, on_big has two faults and on_little has three."""
    recording = Recording(events=[])
    clock, faults = recording.add_event("task-clock", 1, 1), recording.add_event("faults", 1, 2)
    recording.name("demo")
    at = recording.map_landmarks()
    for index, (name, rate) in enumerate([("on_big", 2)] * 300 + [("on_little", 3)] * 200):
        for event, period in (clock, 1000), (faults, 1000 * rate):
            recording.sample(1 + index, at[name], at["main"] + 1, event=event, period=period)
    return recording


def visits_and_figures() -> tuple[dict[str, tuple[str, str, str]], Seen]:
    visits, figures = {}, {}
    three_to_one().save()
    visits["basics"] = page(), "", BASICS
    linked = "seen.view = [byId('invert').checked, text('#filters'), text('#summary')]"
    visits["linked"] = page(), "#invert=true&thread=0&site=99&zoom=x", linked
    recursive_workers().save()
    visits["threads"] = page(), "", THREADS
    odd = with_objects([ODD])
    odd.name(ODD)
    odd.sample(1, 0x1000)
    odd.save()
    visits["odd"] = page(), "", "seen.odd = [document.images.length, rows('functions')[0][2]]"
    on_two_core_types().save()
    visits["events"] = page(), "", EVENTS
    with_faults().save()
    Path("own.json").write_text('[{"MetricName": "rate", "MetricExpr": "faults / task\\\\-clock"}]')
    visits["metrics"] = page("--metric-file", "own.json", "--colour-by", "rate"), "", METRICS
    two_taking_turns().save()
    visits["wall"] = page("--wall"), "", WALL
    figures["why"] = json.loads(tacho("why", "--json", "-i", "perf.data").stdout)
    with_work(400).save("perf.data.old")
    with_work(800).save()
    visits["comparison"] = tacho("diff", "--html", "-").stdout, "", COMPARISON
    tacho("record", "-g", known(), "split", 100)
    visits["code"] = page(), "", CODE
    figures["report"] = report("--children", "--sort", "symbol")["events"][0]["rows"]
    return visits, figures


@pytest.fixture(scope="module", params=["chromium", "firefox-esr"])
def seen(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Seen:
    folder = tmp_path_factory.mktemp("pages")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("HOME", str(folder))
        for name in [name for name in os.environ if name.startswith("XDG_")]:
            patch.delenv(name)
        visits, figures = visits_and_figures()
        answers = in_pages(getattr(request, "param"), folder, visits)
    assert not {name: each["error"] for name, each in answers.items() if "error" in each}
    return answers | figures


def test_it_opens_on_the_answer(seen: Seen) -> None:
    page = seen["basics"]
    assert page["verdict"] == "[hot] takes 75.00%, mostly called from [app]. Then [cold] 25.00%."
    assert page["table"][0] == ["75.00%", "75.00%", "[hot]", "hot"]
    assert page["callers"] == [["75.00%", "[app]", "app"]] and page["inView"] == [True] * 3
    assert page["title"] == "demo in perf.data" and "no name" in page["legend"]
    assert seen["odd"]["odd"] == [0, f"[{ODD}]"]


def test_mouse_and_keyboard_do_the_same(seen: Seen) -> None:
    page = seen["basics"]
    assert page["zoomed"] == page["zoomedByKeys"] == "all demo [app] [cold]"
    assert page["chosenByKeys"] == ["[cold]", "chosen"] and page["sorted"] == "[app]"
    assert page["typedRange"] == page["draggedRange"] and page["typedRange"].startswith("8 samples")


def test_search_hiding_and_focus(seen: Seen) -> None:
    page = seen["basics"]
    assert page["matched"] == [["[cold]"], "25.00% match", "[cold]"]
    assert page["unmatched"] == ['No function or object matches "absent".', ""]
    assert page["hidden"] == ["75.00%", "100.00%", "[app]", "app"]
    assert page["focused"] == ["all [cold]", "focus on [cold]"]


def test_the_view_is_in_the_address(seen: Seen) -> None:
    assert seen["basics"]["back"] == seen["basics"]["boxes"] != seen["basics"]["zoomed"]
    inverted, filters, summary = seen["linked"]["view"]
    assert inverted and f"thread demo {PID}" in filters and summary.startswith("10 samples")
    merged, one_type, cycles, again = seen["events"]["summaries"]
    assert "instructions, merged" in merged and "instructions on cpu_" in one_type
    assert "estimated CPU time" in cycles
    assert (again, seen["events"]["menu"]) == (one_type, "instructions")


def test_like_threads_and_recursion(seen: Seen) -> None:
    page = seen["threads"]
    assert (page["merged"], page["box"], page["tracks"]) == (["worker-* (290)"], "worker-*", 291)
    assert page["callers"] == [["100.00%", "[b]", "b"]] and page["depths"] == [6, 4]
    assert page["callees"] in ([["100.00%", f"[{x}]", x] for x in order] for order in ("cd", "dc"))


def test_functions_and_their_code_agree_with_report(seen: Seen) -> None:
    page = seen["code"]
    shown = {row[2]: [float(x.strip("(%)")) for x in row[:2]] for row in page["table"]}
    compared = [row for row in seen["report"] if row["symbol"] in ("work", "heavy", "split")]
    assert len(compared) >= 2
    for row in compared:
        expected = [row["overhead"], row["overhead_children"]]
        assert shown[row["symbol"]] == pytest.approx(expected, abs=0.011)
    for rows in page["source"], page["instructions"]:
        total = sum(float(row[0][:-1]) for row in rows if row[0])
        assert total == pytest.approx(shown[page["own"][2]][0], abs=0.2)
    source = (Path(__file__).parents[1] / "workloads" / "known.c").read_text().splitlines()
    assert all(text == source[int(at) - 1] for _, at, text in page["source"] if at.isdigit())


def test_metrics_have_columns_and_colours(seen: Seen) -> None:
    page = seen["metrics"]
    assert page["headings"][3] == "rate"
    assert [float(row[3].split()[0]) for row in page["table"][:2]] == [2, 3]
    assert page["legend"][-1] == "too few samples" and len(page["legend"]) == 3


def test_wall_time_leads_from_a_wait_to_its_waker(seen: Seen) -> None:
    page, why = seen["wall"], seen["why"]
    assert page["verdict"] == why["verdict"] and len(page["path"]) == len(why["critical_path"])
    assert [row[:3] for row in page["waits"]] == [["35 ms", "35 ms", "2"]]
    assert "blocked for 15 ms in on_big" in page["wait"] and "woken by beta" in page["wait"]
    assert page["waker"][0].startswith("beta") and "thread beta" in page["waker"][1]
    assert float(page["range"].split(" ms")[0]) == pytest.approx(5, abs=0.05)


def test_two_recordings_stand_side_by_side(seen: Seen) -> None:
    page = seen["comparison"]
    assert page["verdict"].startswith("Total: from 800 us to 1.20 ms")
    assert [row[2:5] for row in page["changes"]][0] == ["+400 us", "more", "on_big"]
    assert [title.split(":")[0] for title in page["titles"]] == ["50.00%, 400 us", "66.67%, 800 us"]


def test_profile_keeps_the_old_page_and_can_leave_source_out() -> None:
    tacho("profile", known(), "split", 50)
    first = Path("profile.html").read_text()
    tacho("profile", "--no-source", "-o", "other.data", known(), "split", 50)
    assert Path("profile.html.old").read_text() == first and '"listings":[{' in first
    assert '"listings":' not in Path("profile.html").read_text() + page("--no-source")


def test_a_comparison_has_two_sides_and_spares_its_recordings() -> None:
    three_to_one().save()
    assert "two versions" in refusal("diff", "--html", "out", *["perf.data"] * 3)
    assert "recording itself" in refusal("diff", "--html", *["perf.data"] * 3)
