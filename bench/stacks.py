#!/usr/bin/env python3
"""The share of user stacks that reach the thread's entry, with the slowdown and the file's size."""

import gzip
import json
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from measure import ROOT, TACHO, output, perf, quietly, scratch_folder

RUNS = 5
CPUS = len(os.sched_getaffinity(0))
PYTHON = """import json, re, time, zlib
start = time.perf_counter()
def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)
for _ in range(200):
    text = json.dumps([{"k": str(i), "v": [i, i / 3]} for i in range(2000)])
    json.loads(text); re.findall("[0-9]+", text); zlib.compress(text.encode()); fib(18)
print(time.perf_counter() - start)"""
NODE = """const start = performance.now(), fib = n => n < 2 ? n : fib(n - 1) + fib(n - 2);
for (let i = 0; i < 300; i++) {
  const text = JSON.stringify(Array.from({length: 3000}, (_, k) => ({k: "" + k, v: [k, k / 3]})));
  JSON.parse(text).sort((a, b) => a.k < b.k ? -1 : 1); text.match(/[0-9]+/g); fib(24);
}
console.log((performance.now() - start) / 1000)"""
ENTRY = re.compile(r"\b(_start|_dl_start_user|_?_?clone3?)\b")


def script_roots(tool: str) -> Iterator[bool]:
    script = [tool, "script", "--no-inline", "--max-stack", "1024", "-F", "comm,ip,sym"]
    text = output(*script, *["--show-interpreter"] * (tool == str(TACHO)))
    for sample in text.strip().split("\n\n"):
        yield bool(ENTRY.search(sample.splitlines()[-1]))


def samply_roots() -> Iterator[bool]:
    """Its profile has no names, so each root is looked up in the file that it lies in."""
    profile = json.loads(gzip.decompress(Path("profile.json.gz").read_bytes()))
    for thread in profile["threads"]:
        stacks, frames = thread["stackTable"], thread["frameTable"]
        roots: list[int] = []
        for frame, prefix in zip(stacks["frame"], stacks["prefix"]):
            roots.append(frame if prefix is None else roots[prefix])
        is_entry = {}
        for root in set(roots):
            resource = thread["funcTable"]["resource"][frames["func"][root]]
            path = (
                profile["libs"][thread["resourceTable"]["lib"][resource]]["path"]
                if resource >= 0
                else ""
            )
            is_entry[root] = Path(path).is_file() and bool(
                ENTRY.search(name_at(path, frames["address"][root]))
            )
        yield from (is_entry[roots[x]] for x in thread["samples"]["stack"] if x is not None)


def name_at(path: str, offset: int) -> str:
    base = int(re.findall(r"LOAD +\w+ (\w+)", output("readelf", "-lW", path))[0], 16)
    return output("addr2line", "-fe", path, hex(base + offset))


def compare(name: str, program: list[str]) -> None:
    sampling = ["record", "-e", "cpu-clock", "-F", "1000", "-o", "perf.data", "--call-graph"]
    tools = {
        "tacho": [str(TACHO), *sampling, "unwind", "--"],
        "tacho -z": [str(TACHO), *sampling, "unwind", "-z", "--"],
        "perf": [perf(), *sampling, "dwarf", "--"],
        "samply": ["samply", "record", "--save-only", "-r", "1000", "-o", "profile.json.gz", "--"],
    }
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 1:
        print(f"{name}, samply: left out, since it needs kernel.perf_event_paranoid at 1 or lower")
        del tools["samply"]
    alone = min(float(output(*program)) for _ in range(RUNS))
    for tool, command in tools.items():
        seconds = min(float(output(*command, *program)) for _ in range(RUNS))
        whole = list(samply_roots() if tool == "samply" else script_roots(command[0]))
        size = Path("profile.json.gz" if tool == "samply" else "perf.data").stat().st_size
        print(
            f"{name}, {tool}: {100 * sum(whole) / len(whole):.1f}% of {len(whole)} stacks,"
            f" {seconds / alone:.2f}x the time, {size / len(whole):.0f} bytes a sample"
        )


with scratch_folder():
    source = ROOT / "bench" / "containers.cc"
    quietly(["c++", "-O2", "-fomit-frame-pointer", "-pthread", "-o", "containers", source])
    compare("Python", [sys.executable, "-c", PYTHON])
    compare("Node.js", ["node", "-e", NODE])
    compare("C++", ["./containers"])
    everywhere = "timeout 20 sh -c 'while ./containers; do :; done' & " * CPUS + "wait"
    quietly([TACHO, "record", "-a", "-F", "1000", "--call-graph", "unwind", "sh", "-c", everywhere])
    report = json.loads(output(TACHO, "report", "--json", "-g", "none", "--sort", "comm"))
    samples = report["events"][0]["samples"]
    print(f"{CPUS} busy CPUs at 1 kHz: {samples} samples, {report['lost_samples']} lost")
