"""Writes a target's seeds, and the files that it needs beside them. Usage: seeds.py NAME FOLDER"""

import io
import json
import os
import shutil
import struct
import sys
import tarfile
import time
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "tests" / "cli"))

import recordings  # noqa: E402
import traces  # noqa: E402
from harness import ROOT, Word, run, tacho, workload  # noqa: E402
from scheduler_events import two_taking_turns  # noqa: E402
from stored_metrics import with_metrics  # noqa: E402

Seeds = Iterator[bytes]
READING_COMMANDS = 24


def recorded(*words: Word) -> bytes:
    tacho(*words[:-1], "-o", "seed.data", "--", "sh", "-c", words[-1])
    return Path("seed.data").read_bytes()


def built_recordings() -> Seeds:
    for order in "<>":
        yield recordings.three_to_one(order, 6).file()
        yield recordings.three_to_one(order, 6).pipe()
    fields = recordings.USUAL_FIELDS | recordings.ADDR | recordings.WEIGHT | recordings.DATA_SRC
    shared = recordings.with_objects(["app"], fields=fields)
    for index, source in enumerate((0x800442, 0x144, 0x800442, 0x200100142)):
        shared.sample(index, 0x1010, tid=100 + index % 2, access=(0x9000 + 8 * index, 90, source))
    yield shared.file()
    for printed in (
        '"%s %5d %ps", REC->name, REC->size / REC->count, (void *)REC->size',
        '"%s", REC->size & 1 ? __print_flags(REC->size, "|", {1, "A"}, {2, "B"}) : "none"',
        '"%*d %s", 3, REC->name[REC->count] % REC->size, __print_hex(REC->name, REC->count)',
    ):
        traced = recordings.Recording(events=[])
        event = traced.add_tracepoint("a:b", printed, name="8s", count="i", size="Q")
        traced.sample(1, 0x1000, event=event, values=(b"text", 2, 7))
        yield traced.file()
    yield recordings.with_spe_trace(b"".join(spe())).file()
    branching = recordings.with_objects(["app"], fields=fields | recordings.BRANCH_STACK)
    branching.sample(1, 0x1010, branches=[(0x1020, 0x1010, 9), (0x1008, 0x1018, 2)])
    yield branching.file()
    grouped = recordings.with_objects(["app"])
    grouped.events = []
    leader = grouped.add_group({"cycles": (0, 0), "instructions": (0, 1)})
    for index in range(1, 8):
        grouped.sample(index, 0x1010, event=leader, counts=(90 * index, index * index))
    share = {"name": "a", "unit": "%", "terms": ["e1 * p0 / e0", "t0 > 2"], "value": 0, "level": 1}
    tree = [share | {"threshold": 1, "locator": 1}, share | {"name": "b", "level": 2, "parent": 0}]
    yield with_metrics(grouped, json.dumps({"metrics": tree, "auxiliary": [1]}).encode()).file()


def real_recordings() -> Seeds:
    rare = ("record", "-N", "-e", "page-faults:u", "-c", "20")
    yield recorded(*rare, "-g", "-d", "--switch-events", "--sample-cpu", ":")
    yield recorded(*rare, "-z", ":")
    yield recorded(*rare, "--call-graph", "dwarf,256", ":")
    yield recorded("record", "-N", "-e", "{page-faults,cs}:uS", "-c", "20", ":")
    yield recorded("stat", "record", "-e", "task-clock:u,cs:u", "-I", "10", "sleep 0.03")
    if os.geteuid() == 0:
        yield recorded("record", "-N", "-e", "sched:sched_process_exec", ":")


def perfdata() -> Seeds:
    Path("kallsyms").write_text("ffffffff81000000 T _text\nffffffff81800000 t later [module]\n")
    for recording in (*built_recordings(), *real_recordings()):
        yield from (recording + bytes([command]) for command in range(READING_COMMANDS))


def trace() -> Seeds:
    Path("kallsyms").write_text("ffffffff81000000 T _text\n")
    built = traces.CallRecording()
    for step, number in enumerate((257, 32, 33, 72, 293, 41, 42, 56, 80, 436, 202, 9, 3, 59), 1):
        built.call(100 * step, 10, number, 3, 4, 1, result=step % 5)
        built.start_thread(100 * step + 5, recordings.PID + step)
    built.lose(1205, 1)
    files = [built.file()]
    if os.geteuid() == 0:
        events = "raw_syscalls:*,syscalls:sys_enter_openat,syscalls:sys_enter_write"
        events += ",sched:sched_process_exec,task:task_newtask,sock:inet_sock_set_state"
        files.append(recorded("record", "-N", "-e", events, f"{workload('calls.c')} loopback"))
    yield from (file + bytes([use]) for file in files for use in range(3))
    yield b"trace=open*,%file,sched:*/max-stack=1,call-graph=fp/,!read,all\xff"


def why() -> Seeds:
    Path("kallsyms").write_text("ffffffff81000000 T _text\n")
    wall = ("record", "-N", "--wall", "-e", "cpu-clock:u", "-F", "50")
    files = [recorded(*wall, "sleep 0.03 | cat"), recorded(*wall, "-D", "10", "sleep 0.1")]
    files.append(two_taking_turns().file())
    yield from (file + bytes([use]) for file in files for use in range(9))


def folders() -> Seeds:
    Path("kallsyms").write_text("ffffffff81000000 T _text\n")
    for name in ("segments", "rings"):
        Path(name).mkdir(exist_ok=True)
    rare = ("record", "-N", "-e", "page-faults:u", "-c", "20")
    for packing in ((), ("-z",)):
        pair = b"--next--".join(recorded(*rare, *packing, ":") for _ in range(2))
        yield from (pair + bytes([use]) for use in range(3))
    whole = recordings.three_to_one("<", 6).file()
    start, size = struct.unpack_from("<QQ", whole, 40)
    yield whole + b"--next--" + whole[start : start + size] + b"\3"


def ranges() -> Seeds:
    yield from b"-5m,-1m30.5s 100.5,200 10%/2,0%-5% 23:58,00:01:02.5 2026-03-01T23:58Z,".split()
    yield from (b"2026-03-01 23:58+01:00,2026-03-02", b"0/0:1/0-1", b"core", b"2", b"500M", b"1h")


def unwind() -> Seeds:
    # One build ID and one address, so that a recording of either program fits the other.
    layout = f"-Wl,-e,begin,--build-id=0x{'ab' * 20},-z,noseparate-code,-Ttext=0x400300"
    small = ("-O1", "-fno-stack-protector", "-nostdlib", "-static", layout)
    sampling = ("-N", "-e", "cpu-clock:u", "-F", "200", "--call-graph", "dwarf,512")
    for has_search_table in (False, True):
        search_table = ["-Wl,--eh-frame-hdr"] if has_search_table else []
        run("cc", *small, *search_table, "-o", "program", HERE / "unwound.c")
        if not has_search_table:
            workload = ("timeout", "0.1", "./program")
            tacho("record", *sampling, "-o", "unwind.data", *workload, status=None)
        assert "begin" in tacho("script", "-i", "unwind.data").stdout
        yield Path("program").read_bytes()


def objects() -> Seeds:
    small = ("-g", "-O1", "-nostdlib", "-Wl,-z,noseparate-code,-z,max-page-size=4096")
    run("cc", *small, "-static", "-Wl,-e,begin", "-o", "go", HERE / "go_table.s")
    run("cc", *small, "-shared", "-fPIC", "-o", "library", ROOT / "tests/workloads/landmarks.c")
    for name in ("go", "library"):
        whole = Path(name).read_bytes()
        yield from (whole, whole[:40] + bytes(8) + whole[48:60] + bytes(4) + whole[64:])
    member = zipfile.ZipInfo("a.so")
    member.extra = struct.pack("<HH", 0xD935, 4058) + bytes(4058)
    with zipfile.ZipFile("app.apk", "w") as packed:
        packed.writestr(member, Path("go").read_bytes())
    yield Path("app.apk").read_bytes()


def accesses() -> Seeds:
    small = ("-g", "-nostdlib", "-Wl,-e,0,-z,noseparate-code,-z,max-page-size=4096")
    for flags in (["-O0"], ["-O2"], ["-O2", "-gdwarf-4", "-fno-pie", "-no-pie"]):
        run("cc", *small, *flags, "-o", "program", ROOT / "tests/workloads/accesses.c")
        yield Path("program").read_bytes()


def archive() -> Seeds:
    for mode in ("w", "w:gz"):
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode=mode, format=tarfile.USTAR_FORMAT) as tar:
            for name in ("perf.data", f".build-id/ab/{'cd' * 19}/elf"):
                member = tarfile.TarInfo(name)
                member.size = 4
                tar.addfile(member, io.BytesIO(b"data"))
        yield packed.getvalue()[:3072]


def events() -> Seeds:
    formats = {"event": "config:0-7,32-35", "umask": "config:8-15", "cmask": "config:24-31"}
    files = {f"format/{name}": bits for name, bits in formats.items()}
    files |= {"events/reads": "event=0x4,umask=?", "events/reads.scale": "6.1e-5"}
    for pmu, kind, cpus in (
        ("cpu_core", 4, "cpus"),
        ("cpu_atom", 10, "cpus"),
        ("imc_0", 20, "cpumask"),
    ):
        for name, text in (files | {"type": str(kind), cpus: str(kind // 10 % 2)}).items():
            path = Path("sysfs/bus/event_source/devices", pmu, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text + "\n")
    Path("tracing/events/sched/sched_switch").mkdir(parents=True, exist_ok=True)
    Path("tracing/events/sched/sched_switch/id").write_text("300\n")
    Path("sysfs/devices/system/cpu").mkdir(parents=True, exist_ok=True)
    Path("sysfs/devices/system/cpu/online").write_text("0-1\n")
    yield b"cycles:uppP,{instructions,branches}:Wk,L1-dcache-load-misses,r1c0,duration_time"
    yield b"cpu_core/event=0xfc0,cmask=2,name='a,b',period=7,call-graph=dwarf/u"
    yield b"imc/reads,umask=3/,software/config=1,cpu=0/,inst_retired.any/cmask=1/"
    yield b"mem:0x1000/8:rw:u,name{cs,sched:sched_s*}:S,cpu_atom/cycles/"


def built_in(field: str) -> Seeds:
    for path in sorted((ROOT / "catalog").rglob("*.json")):
        for line in path.read_text().splitlines():
            if (place := line.find(f'"{field}": "')) >= 0:
                yield json.JSONDecoder().raw_decode(line, place + len(field) + 4)[0].encode()


def formula() -> Seeds:
    yield from built_in("MetricExpr")
    yield rb"d_ratio(cpu@a\,cmask\=1@k, b\.c) % 3 if has_event(x) & #smt_on else source_count(y)"
    yield rb"min(-1e3, NaN) ^ strcmp_cpuid_str(0x410fd493) | max(a, mm) > .5"


def cache() -> Seeds:
    Path("tree/x86/model").mkdir(parents=True, exist_ok=True)
    Path("tree/x86/mapfile.csv").write_text("GenuineIntel-6-01,v1,model,core\n")
    entries = [{"EventName": "A.B", "EventCode": "1"}, {"MetricName": "m", "MetricExpr": "1"}]
    Path("tree/x86/model/all.json").write_text(json.dumps(entries))
    # A file that has only just changed is not cached.
    time.sleep(0.1)
    tacho("list", env={"TACHO_CATALOG": "tree", "PERF_CPUID": "GenuineIntel-6-01-0"})
    yield from (path.read_bytes() for path in Path("cache/tacho/catalog").iterdir())


def config() -> Seeds:
    text = '# note\n[top]\n\torder = time ; why\n[hybrid "x"]\nsame = "a=b\\t" \\\n c\nflag\n'
    text += "[buildid]\nmax-size = 1G"
    yield from (
        text.encode(),
        text.replace("\n", "\r\n").encode("utf-8-sig"),
        text.encode("utf-16"),
    )


def jit_map() -> Seeds:
    yield b"1000 20 first\n0x1010 0x40 LazyCompile:*second a.js:1\r\nbad\nffffffffffffff00 ff last"


def python() -> Seeds:
    def text(value: str, encoding: str, width: int) -> bytes:
        return struct.pack("<II512s", len(value) * width, width, value.encode(encoding))

    for minor, lines in [(9, b"\0\1\4\xff"), (10, b"\4\1\2\x80"), (11, b"\xf1\x42\1\xd9\0\0")]:
        names = text("hot", "latin-1", 1) + text("函数.py", "utf-16-le", 2)
        yield struct.pack("<8xQII", 1, minor, 4) + names + struct.pack("<Q", len(lines)) + lines
    half_a_letter = struct.pack("<II512s", 1, 2, b"x")
    yield struct.pack("<8xQII", 1, 11, 4) + 2 * half_a_letter + bytes(8)


def names() -> Seeds:
    template = b"void a::f<b<int, %s>, c>(d<e> const&, unsigned long) const\n"
    yield template % b"long" + template % b"char"
    yield b"JS:*get size /a/index.js:4:15\nJS:~ file:///b/../c/index.js:4:9\nf (/a/b.js:1:2)"
    yield b"long a.B$$Lambda$1/0x7f.run(int)\nLa/B;::c\npy::f:/a.py"
    yield b"<a::B<T> as c::D>::e::{{closure}}"


def jitdump() -> Seeds:
    run(workload("jit.c"), "dump")
    for path in Path().glob("jit-*.dump"):
        moved = struct.pack("<IIQII5Q", 1, 64, 2**62, 1, 1, 0x5000, 0x1000, 0x5000, 6, 1)
        yield path.read_bytes() + moved
        path.unlink()


def spe() -> Seeds:
    yield recordings.spe_record(0x1010, 0x9000, 90, 9)
    yield recordings.spe_record(0x1020, 0x9008, 5, 0, store=True)


def main(name: str, folder: str) -> None:
    os.chdir(Path(folder).parent)
    shutil.rmtree(folder, ignore_errors=True)
    os.mkdir(folder)
    make: Callable[[], Seeds] = globals()[name]
    seeds = set(make())
    assert seeds
    for number, seed in enumerate(sorted(seeds)):
        Path(folder, str(number)).write_bytes(seed)


if __name__ == "__main__":
    main(*sys.argv[1:])
