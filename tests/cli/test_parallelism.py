"""report --latency and the key parallelism."""

import pytest
from harness import refusal, tacho
from recordings import PID, Recording, known, report, shares, three_to_one, with_objects

MS = 10**6


class WithSwitches(Recording):
    def attr(self, *details: object) -> bytes:
        plain = super().attr(*details)  # type: ignore[arg-type]
        flags = int.from_bytes(plain[40:48], "little") | 1 << 26
        return plain[:40] + flags.to_bytes(8, "little") + plain[48:]


def serial_then_parallel() -> None:
    """One thread for 30 ms, a sleep of 30, and then three threads for 20."""
    recording = WithSwitches(records=with_objects(["serial", "parallel"]).records)
    for start, length, threads, address in ((1000, 30, 1, 0x1010), (1060, 20, 3, 0x2010)):
        for cpu in range(threads):
            recording.switch(start * MS, out=False, tid=PID + cpu, cpu=cpu)
        for time in range(start, start + length):
            for cpu in range(threads):
                recording.sample(time * MS + 1, address, tid=PID + cpu, cpu=cpu)
        for cpu in range(threads):
            recording.switch((start + length) * MS, out=True, tid=PID + cpu, cpu=cpu)
    recording.save()


def test_latency_divides_by_the_running_threads() -> None:
    serial_then_parallel()
    rows = report("--latency", "-s", "dso")["events"][0]["rows"]
    assert [(row["dso"], row["latency"], round(row["overhead"])) for row in rows] == [
        ("serial", 60, 33),
        ("parallel", 40, 67),
    ]
    assert rows[0]["latency_children"] == 60 and "total_weight" not in rows[0]
    done = tacho("report", "--stdio", "--no-children", "--latency", "-s", "dso")
    assert "60.00%    33.33%  serial" in done.stdout
    assert "no thread ran for 37.5%" in done.stderr


def test_parallelism_is_a_key_and_a_filter() -> None:
    serial_then_parallel()
    assert shares(key="parallelism") == pytest.approx({1: 100 / 3, 3: 200 / 3})
    assert shares("--parallelism", "2-4", key="dso") == pytest.approx({"parallel": 200 / 3})


def test_a_recording_without_switches_is_refused() -> None:
    three_to_one().save()
    for words in (["--latency"], ["-s", "parallelism"], ["-F", "latency,sym"]):
        assert "record --latency" in refusal("report", *words)


def test_one_real_thread_has_the_same_latency_as_overhead() -> None:
    tacho("record", "--latency", "-e", "cpu-clock", known(), "split", 50)
    top = report("--latency", "-s", "parallelism")["events"][0]["rows"][0]
    assert (top["parallelism"], top["latency"], top["overhead"]) == (1, 100, 100)
