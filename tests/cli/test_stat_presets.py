"""stat's flags that stand for groups of metrics."""

import json
from pathlib import Path

from harness import Word, tacho
from machines import X86_FORMAT, Machine, Pmu

IIO_FORMAT = X86_FORMAT | {"ch_mask": "config:36-47", "fc_mask": "config:48-50"}


def server() -> Machine:
    events = {"cpu-cycles": "event=0x3c", "tx-start": "event=0xc9,umask=1"}
    events |= {"cycles-t": "event=0x3c,in_tx=1", "cycles-ct": "event=0x3c,in_tx=1,in_tx_cp=1"}
    terms = X86_FORMAT | {"in_tx": "config:32", "in_tx_cp": "config:33"}
    pmus = {
        "cpu": Pmu(4, terms, events, {"freeze_on_smi": "0"}),
        "msr": Pmu(9, {"event": "config:0-63"}, {"aperf": "event=1", "smi": "event=4"}),
    }
    for box in (0, 1):
        files = {"cpumask": "0", "die0": f"0000:{box}7"}
        pmus[f"uncore_iio_{box}"] = Pmu(20 + box, IIO_FORMAT, {}, files)
        for code in ("0x83,umask=4", "0x83,umask=1", "0xc0,umask=4", "0xc0,umask=1"):
            pmus[f"uncore_iio_{box}"].counts[f"event={code},ch_mask=0xff,fc_mask=7"] = 0
    return Machine("GenuineIntel-6-8F-8", pmus)


def metrics(machine: Machine, *words: Word) -> dict[str, float]:
    lines = map(json.loads, machine.tacho("stat", "-j", *words, "true").stderr.splitlines())
    return {
        line["metric-unit"].split()[-1] + line.get("metric-pmu", ""): float(line["metric-value"])
        for line in lines
        if "metric-value" in line
    }


def test_transactions() -> None:
    counts = {"cpu-cycles": 1000, "cycles-t": 400, "cycles-ct": 300, "tx-start": 8}
    assert metrics(server().give("cpu", {**counts}), "-T") == {
        "tsx_transactional_cycles": 40,
        "tsx_aborted_cycles": 10,
        "tsx_cycles_per_transaction": 50,
    }


def test_counters_are_frozen_only_meanwhile() -> None:
    machine = server().give("cpu", {"cpu-cycles": 900}).give("msr", {"aperf": 1000, "smi": 3})
    env = machine.environment()
    setting = Path(env["SYSFS_PATH"], "bus/event_source/devices/cpu/freeze_on_smi")
    done = tacho("stat", "--smi-cost", "cat", setting, env=env)
    assert (done.stdout, setting.read_text()) == ("1\n", "0\n")
    assert ["10.0", "3.00"] in [line.split() for line in done.stderr.splitlines()]


def test_traffic_by_root_port() -> None:
    machine = server().give("uncore_iio_1", {"event=0x83,umask=1,ch_mask=0xff,fc_mask=7": 10**6})
    found = metrics(machine, "--iostat")
    assert len(found) == 8
    assert {name: x for name, x in found.items() if x} == {"iostat_inbound_writeuncore_iio_1": 4}
    ports = machine.tacho("stat", "--iostat=list").stdout
    assert ports == "S0-uncore_iio_0<0000:07>\nS0-uncore_iio_1<0000:17>\n"
