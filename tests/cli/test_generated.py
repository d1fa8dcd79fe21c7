"""Groups, tracepoints, switches and losses, in recordings whose every value is known."""

import re
from collections.abc import Callable
from pathlib import Path

import pytest
from harness import tacho
from recordings import PID, Recording, report

Form = Callable[[Recording], bytes]
pytestmark = pytest.mark.parametrize("form", [Recording.file, Recording.pipe])


def test_a_group_read_at_each_sample_gives_differences(form: Form) -> None:
    recording = Recording(events=[])
    leader = recording.add_group({"cpu-clock": (1, 0), "page-faults": (1, 2)})
    at = recording.map_landmarks()
    recording.sample(1, at["on_big"], event=leader, counts=(1000, 3))
    recording.sample(2, at["on_little"], event=leader, counts=(2500, 10))
    Path("perf.data").write_bytes(form(recording))
    lines = tacho("script", "-G", "-F", "period,event").stdout.splitlines()
    assert [line.split() for line in lines] == [
        ["1000", "cpu-clock:"],
        ["3", "page-faults:"],
        ["1500", "cpu-clock:"],
        ["7", "page-faults:"],
    ]


def test_a_tracepoint_prints_by_its_format(form: Form) -> None:
    recording = Recording(events=[])
    printed = '"%s owes %d", REC->who, REC->amount'
    event = recording.add_tracepoint("shop:debt", printed, who="8s", amount="i")
    recording.sample(1, 0x1000, event=event, values=(b"ada", -5))
    Path("perf.data").write_bytes(form(recording))
    assert "shop:debt: ada owes -5" in tacho("script", "-F", "event,trace").stdout


def test_switches_and_losses_are_shown(form: Form) -> None:
    recording = Recording()
    recording.sample(1, 0x1000)
    recording.switch(2, out=True, preempted=True)
    recording.switch(3, out=False, tid=PID + 1)
    recording.lose(4, 7)
    Path("perf.data").write_bytes(form(recording))
    text = tacho("script", "--show-switch-events").stdout
    assert re.findall(r"(\d+) \[.*SWITCH (\w+(?: preempt)?)", text) == [
        (str(PID), "OUT preempt"),
        (str(PID + 1), "IN"),
    ]
    assert report()["lost_samples"] == 7
