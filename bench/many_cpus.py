#!/usr/bin/env python3
"""The cost of a sample and its serial share, on generated rings of 256 CPUs. It needs root."""

import re
import subprocess
import sys

from measure import TACHO, output, quietly, scratch_folder

BUSY = "import json, zlib\nrows = [{1: i} for i in range(999)]\n"
BUSY += "while True: zlib.compress(json.dumps(rows).encode())"
FEEDER = TACHO.parent / "many_cpus"
SPREAD = ("empty_rings", "pack_slice")
RATE = 1000


def serial_share(*command: str) -> tuple[float, float]:
    """The parts of the work that fall to the recorder's own thread, and to the file's."""
    quietly([TACHO, "record", "-F", "10000", "--call-graph", "unwind,16384", "--", *command])
    serial = writing = spread = 0
    for line in output(TACHO, "export", "--format", "folded").splitlines():
        stack, weight = line.rsplit(" ", 1)
        if any(name in stack for name in SPREAD):
            spread += int(weight)
        elif "serve;" in stack and "write_batch" in stack:
            writing += int(weight)
        elif "recorder_step" in stack:
            serial += int(weight)
    return serial / (serial + writing + spread), writing / (serial + writing + spread)


def cost(*command: str) -> float:
    texts = [output(*command) for _ in range(3)]
    for text in texts:
        generated, stored, whole, _ = map(int, re.findall(r"\d+", text))
        assert generated == stored and whole > 0.99 * stored, text
    return min(int(text.split()[-3]) for text in texts) / 1000


quietly(["cmake", "--build", TACHO.parent, "--target", FEEDER.name])
with scratch_folder(), subprocess.Popen(["nice", "-19", sys.executable, "-c", BUSY]) as busy:
    try:
        alone = cost("env", "TACHO_THREADS=1", str(FEEDER), str(busy.pid), "0", "0")
        print(f"one thread: {alone:.2f} us a sample")
        for level in "01":
            feed = (str(FEEDER), str(busy.pid), "8", level)
            each = cost(*feed)
            share, writing = sorted(serial_share(*feed) for _ in range(5))[2]
            print(f"8 threads, -z{level}: {each:.2f} us a sample, {100 * share:.1f}% of it serial")
            print(f"  and {100 * writing:.1f}% on the thread that writes the file meanwhile")
            for cpus in (64, 256):
                load = cpus * RATE * each / 1e6
                print(f"  {cpus} CPUs at {RATE} Hz: {load:.2f} CPUs, {load * share:.3f} serial")
    finally:
        busy.kill()
