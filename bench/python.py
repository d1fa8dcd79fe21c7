#!/usr/bin/env python3
"""What sampling Python at 1 kHz costs, and how often it names the wrong function, beside py-spy.

Usage: python.py [PYTHON [RUNS]]. Needs root, and py-spy in the PATH or in $PY_SPY.
"""

import os
import re
import statistics
import subprocess
import sys
from pathlib import Path

from measure import ENV, TACHO, output, scratch_folder

PYTHON = sys.argv[1] if sys.argv[1:] else "/usr/bin/python3"
RUNS = int(sys.argv[2]) if sys.argv[2:] else 7
SPY = [os.environ.get("PY_SPY", "py-spy"), "record", "-r1000", "-n", "-fraw", "-o", "spy", "--"]

# Each call takes about 15 µs, under 20 frames. The program times itself, which leaves out start-up.
PROGRAM = """
import sys, time
from decimal import Decimal, getcontext

getcontext().prec = 10**6

def operands(digits):
    return Decimal('7' * 2 * digits), Decimal('9' * digits)

def sized(operation):
    for digits in range(100, 100000, 50):
        a, b = operands(digits)
        times = []
        for _ in range(20):
            start = time.perf_counter()
            operation(a, b)
            times.append(time.perf_counter() - start)
        if min(times) >= 15e-6:
            return digits

if sys.argv[1] == "size":
    sys.exit(print(sized(Decimal.__mul__), sized(Decimal.__floordiv__)))
(A, B), (C, D) = [operands(int(n)) for n in sys.argv[1:]]

def multiply():
    return A * B

def divide():
    return C // D

def nest(depth):
    if depth:
        return nest(depth - 1)
    start = time.perf_counter()
    for _ in range(20000):
        multiply()
        divide()
    print("took", time.perf_counter() - start, flush=True)

nest(18)
"""
# Those of decimal, since py-spy hides the interpreter's own native frames.
NATIVE = {"multiply": "mpd_qmul|mpd_basemul", "divide": "mpd_qdiv|mpd_basediv"}
TOOLS = {
    "tacho": [str(TACHO), "record", "-N", "-F1000", "--call-graph", "unwind", "--"],
    "py-spy": [word for word in SPY if word != "-n"],
    "py-spy --nonblocking": [word.replace("-n", "--nonblocking") for word in SPY],
    "py-spy --native": SPY,
}


def seconds(*command: str) -> float:
    # py-spy often fails at the very end, when its child has gone.
    done = subprocess.run(command, env=ENV, text=True, capture_output=True)
    return float(re.findall(r"took ([\d.]+)", done.stdout)[0])


def pairings(folded: str) -> tuple[int, int]:
    """How many samples have a function with its own native frame, and with the other's."""
    right = wrong = 0
    for line in folded.splitlines():
        found = re.search(r";(multiply|divide) \((.*) (\d+)$", line)
        for function, pattern in NATIVE.items():
            if found and re.search(pattern, found[2]):
                right += int(found[3]) * (function == found[1])
                wrong += int(found[3]) * (function != found[1])
    return right, wrong


def folded_stacks(tool: str) -> str:
    if tool != "tacho":
        return Path("spy").read_text()
    samples = output(TACHO, "script", "--show-interpreter", "-F", "ip,sym").split("\n\n")
    frames = ([line.split(None, 1)[1] for line in s.strip().splitlines()] for s in samples)
    return "\n".join(";".join(reversed(stack)) + " 1" for stack in frames)


with scratch_folder():
    Path("program.py").write_text(PROGRAM)
    program = [PYTHON, "program.py", *output(PYTHON, "program.py", "size").split()]
    for tool, words in TOOLS.items():
        ratios, right, wrong = [], 0, 0
        for _ in range(RUNS):
            ratios.append(seconds(*words, *program) / seconds(*program))
            counts = pairings(folded_stacks(tool))
            right, wrong = right + counts[0], wrong + counts[1]
        error = f"{wrong} of {right + wrong} samples" if right + wrong else "no native frames"
        print(
            f"{tool}: {statistics.median(ratios):.3f} times as long "
            f"({min(ratios):.3f} to {max(ratios):.3f}); paired wrongly: {error}",
            flush=True,
        )
