#!/usr/bin/env python3
"""`report -s typeoff` beside perf, on Debian's python3 with the debug files of python3-dbg."""

import re
import sys
from pathlib import Path

from measure import TACHO, measure, output, perf, print_comparison, quietly, scratch_folder

PYTHON = "/usr/bin/python3"
WORK = """
import argparse, ast, collections, inspect, json, re, typing
source, kept = inspect.getsource(typing) + inspect.getsource(argparse), []
for _ in range(6):
    kept.append(tree := ast.parse(source))
    compile(tree, "source", "exec")
    kept.append(json.loads(json.dumps([{"a": n, "b": str(n), "c": [n] * 3} for n in range(20000)])))
    collections.Counter(re.findall(r"\\w+", source))
    sorted(ast.dump(tree).split(","))
"""
EVENTS = {
    "page faults": ["-d", "-e", "page-faults:u", "-c", "1"],
    "CPU clock": ["-e", "cpu-clock:u", "-F", "10000"],
}
REPORT = ["report", "--stdio", "-n", "-s", "typeoff"]


def samples_with_a_type(tool: str) -> tuple[int, int]:
    """And all samples. Both tools put the rows without a type in parentheses."""
    rows = re.findall(r"^ +[\d.]+% +(\d+) +(\S)", output(tool, *REPORT), re.M)
    return sum(int(n) for n, first in rows if first != "("), sum(int(n) for n, _ in rows)


def main() -> None:
    digits = re.findall(r"Build ID: (\w\w)(\w+)", output("readelf", "-n", PYTHON))[0]
    if not Path("/usr/lib/debug/.build-id/{}/{}.debug".format(*digits)).exists():
        sys.exit(f"{PYTHON} has no debug file; install python3-dbg")
    with scratch_folder():
        for case, event in EVENTS.items():
            quietly([perf(), "record", *event, "--", PYTHON, "-c", WORK])
            print_comparison(case, measure([TACHO, *REPORT], [perf(), *REPORT]))
            ours, total = samples_with_a_type(str(TACHO))
            print(
                f"  of {total} samples, {ours} have a type; perf {samples_with_a_type(perf())[0]}"
            )


if __name__ == "__main__":
    main()
