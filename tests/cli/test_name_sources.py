"""Names and lines from files that were stripped, folded, patched or packed."""

import functools
import os
import re
import shutil
import struct
import zipfile
from collections.abc import Iterable
from pathlib import Path

import pytest
from harness import ROOT, SANITIZED, TACHO, Word, program, run, scratch, tacho, workload
from recordings import known, report, segments, shares, with_objects

WORKLOADS = ROOT / "tests" / "workloads"
BASE = 0x10000000
Frame = tuple[str, str]


@pytest.fixture(autouse=True)
def own_store(isolated: None, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("cache").resolve()))


def code_of(binary: Path, name: str) -> range:
    """The file offsets of a function."""
    listing = run("nm", "-S", binary).stdout
    [(start, size)] = re.findall(rf"^(\w+) (\w+) [Tt] {re.escape(name)}$", listing, re.M)
    offset, address, _ = [part for part in segments(binary.resolve()) if part[1] <= int(start, 16)][
        -1
    ]
    first = int(start, 16) - address + offset
    return range(first, first + int(size, 16))


def sample_at(path: Word, offsets: Iterable[int]) -> None:
    recording = with_objects([])
    recording.map(BASE, BASE, Path(str(path)).absolute())
    for time, offset in enumerate(offsets, 1):
        recording.sample(time, BASE + offset)
    recording.save()


def sources(path: Word, offsets: Iterable[int]) -> list[list[Frame]]:
    """The functions and lines at each offset, innermost first."""
    sample_at(path, offsets)
    blocks = tacho("script", "-F", "ip,sym,srcline").stdout.strip("\n").split("\n\n")
    return [re.findall(r"^\s+\w+ (\S+)\n  (\S+)", block, re.M) for block in blocks]


def chains(found: list[list[Frame]]) -> set[str]:
    return {";".join(name for name, _ in frames) for frames in found}


def without_section_headers(binary: Path) -> Path:
    image = bytearray(binary.read_bytes())
    offset, counts = (
        (slice(32, 36), slice(48, 52)) if image[4] == 1 else (slice(40, 48), slice(60, 64))
    )
    image[offset], image[counts] = bytes(len(image[offset])), bytes(4)
    Path("bare").write_bytes(image)
    return Path("bare")


def needs_32_bits(*flags: str) -> None:
    probe = ("cc", "-m32", "-o", "probe", WORKLOADS / "landmarks.c")
    if "-m32" in flags and run(*probe, status=None).returncode:
        pytest.skip("needs a compiler for 32-bit x86")


@pytest.mark.parametrize(
    "build",
    ["cc -fuse-ld=bfd", "cc -fuse-ld=gold -gdwarf-4", "clang -fuse-ld=lld", "cc -gsplit-dwarf"],
)
def test_dropped_code_lends_nothing(build: str) -> None:
    compiler, *flags = build.split()
    inlined = "static inline __attribute__((always_inline))"
    Path("dead.c").write_text(
        f"volatile int cell;\n{inlined} void gone(void) {{\n"
        + "cell += 77;\n" * 700
        + '}\nvoid dead(void) { gone(); }\n#line 1 "live.c"\n'
        + f"{inlined} void inner(void) {{ cell *= 3; cell *= 5; cell *= 7; }}\n"
        + "int main(void) { inner(); }\n"
    )
    run(
        program(compiler), *flags, "-O1", "-g", "-ffunction-sections", "-Wl,--gc-sections", "dead.c"
    )
    found = sources("a.out", code_of(Path("a.out"), "main"))
    assert chains(found) == {"inner;main", "main"}
    assert {line for frames in found for _, line in frames} == {"live.c:1", "live.c:2"}


@pytest.mark.parametrize("units", [[[]], [["-DONLY_FIRST"], ["-DONLY_SECOND"]]])
@pytest.mark.parametrize("names", [("first", "second"), ("first_and_longer", "second")])
@pytest.mark.parametrize("linker", ["lld", "gold"])
def test_a_folded_function_has_only_its_own_source(
    linker: str, names: tuple[str, str], units: list[list[str]]
) -> None:
    program(f"ld.{linker}")
    source = WORKLOADS / "folded.c"
    for index, flags in enumerate(units):
        flags = [*flags, f"-Dfirst={names[0]}", "-fno-asynchronous-unwind-tables"]
        run("cc", "-O1", "-g", "-ffunction-sections", *flags, "-c", "-o", f"{index}.o", source)
    run("cc", f"-fuse-ld={linker}", "-Wl,--icf=all", *sorted(Path().glob("*.o")))
    code = code_of(Path("a.out"), names[0])
    assert code == code_of(Path("a.out"), names[1])
    found = sources("a.out", code)
    shown = found[0][-1][0]
    own = "in_second" if shown == "second" else "in_first"
    assert shown in names and chains(found) <= {shown, f"{own};{shown}"}
    border = source.read_text().splitlines().index("#ifndef ONLY_FIRST")
    lines = re.findall(r"folded\.c:(\d+)", str(found))
    assert all((int(line) > border) == (shown == "second") for line in lines)
    # The linker keeps the first, and so its description.
    assert shown == "second" or (lines and f"{own};{shown}" in chains(found))


def test_an_alias_keeps_its_inlined_frames() -> None:
    binary = workload("folded.c")
    assert "shared;aliased_with_a_longer_name" in chains(
        sources(binary, code_of(binary, "aliased"))
    )


def test_an_inlined_frames_offset_is_from_the_function_that_holds_it() -> None:
    binary = workload("folded.c")
    sample_at(binary, [*code_of(binary, "main"), *code_of(binary, "aliased")])
    text = tacho("script", "-F", "ip,sym,symoff").stdout
    found = re.findall(r"shared\+(\w+) \(inlined\)\n\s+\w+ (\w+)\+(\w+)", text)
    assert len({holder for _, holder, _ in found}) == 2
    assert all(inlined == real for inlined, _, real in found)


@functools.cache
def go_program(*flags: str) -> Path:
    path = scratch() / f"go{len(flags)}{abs(hash(flags))}"
    env = {"GOCACHE": str(scratch() / "go-cache"), "GOFLAGS": "", "GOPROXY": "off"}
    run(program("go"), "build", *flags, "-o", path, WORKLOADS / "calls.go", env=env)
    return path


@pytest.mark.parametrize("flags", ["", "-ldflags=-buildmode=pie"])
@pytest.mark.parametrize("has_sections", [True, False])
def test_a_stripped_go_program_has_names_lines_and_inlined_calls(
    flags: str, has_sections: bool
) -> None:
    binary = go_program(*flags.split())
    run("strip", "-o", "stripped", binary)
    stripped = Path("stripped") if has_sections else without_section_headers(Path("stripped"))
    text = (WORKLOADS / "calls.go").read_text().splitlines()
    marked = {line.split("// in ")[-1]: number for number, line in enumerate(text, 1)}
    wanted = [(f"main.{name}", f"calls.go:{marked[name]}") for name in ("inner", "outer", "leaf")]
    assert wanted in sources(stripped, code_of(binary, "main.leaf"))
    large = code_of(binary, "runtime.mallocgc")
    assert {frames[-1][0] for frames in sources(stripped, large)} == {"runtime.mallocgc"}


@pytest.mark.parametrize("flags", ["-Wl,--hash-style=gnu", "-Wl,--hash-style=sysv", "-m32"])
def test_a_file_without_section_headers_is_named(flags: str) -> None:
    needs_32_bits(flags)
    binary = workload("landmarks.c", "-shared", "-fPIC", flags)
    names = ["on_big", "on_little", "on_both", "main"]
    listing = run("objdump", "-dF", binary).stdout
    [stub] = re.findall(r"^\w+ <on_both@plt> \(File Offset: (\w+)\)", listing, re.M)
    offsets = [*(code_of(binary, name)[-1] for name in names), int(stub, 16)]
    for path in (binary, without_section_headers(binary)):
        assert [frames[0][0] for frames in sources(path, offsets)] == [*names, "on_both@plt"]


def test_a_file_without_section_headers_is_unwound() -> None:
    bare = without_section_headers(known("-rdynamic", "-fomit-frame-pointer"))
    bare.chmod(0o755)
    tacho("record", "-e", "cpu-clock:u", "--call-graph", "dwarf", "./bare", "split", 60)
    assert "__libc_start_main" in tacho("script", "-F", "ip,sym").stdout.split("\n\n")[-3]


@pytest.mark.parametrize("flags", ["-pie", "-no-pie", "-Wl,--no-eh-frame-hdr", "-m32", "bare"])
def test_unnamed_addresses_are_grouped_by_function(flags: str) -> None:
    needs_32_bits(flags)
    binary = workload("landmarks.c", flags.replace("bare", "-pie"))
    run("strip", "-o", "stripped", binary)
    functions = [code_of(binary, name) for name in ("on_big", "on_little", "main")]
    offsets = [offset for code in functions for offset in code]
    sample_at(without_section_headers(Path("stripped")) if flags == "bare" else "stripped", offsets)
    found = report("--no-children", "--sort", "symbol")
    rows = {int(row["symbol"], 16): row["samples"] for row in found["events"][0]["rows"]}
    assert rows == {code.start: len(code) for code in functions}
    assert found["unnamed_samples"] == len(offsets)
    assert len(shares(key="symoff")) == len(offsets)


@pytest.mark.parametrize("is_zip64", [False, True])
def test_libraries_in_a_zip_file_are_named(is_zip64: bool, monkeypatch: pytest.MonkeyPatch) -> None:
    if is_zip64:
        monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 100)
    libraries = [workload(name, "-shared", "-fPIC") for name in ("landmarks.c", "folded.c")]
    starts = []
    with open("app.apk", "wb") as file, zipfile.ZipFile(file, "w") as archive:
        archive.comment = b"signed"
        archive.writestr("classes.dex", b"text" * 100, zipfile.ZIP_DEFLATED)
        for library in libraries:
            member = zipfile.ZipInfo(f"lib/{library.name}.so")
            padding = -(file.tell() + 34 + len(member.filename) + 20 * is_zip64) % 4096
            member.extra = struct.pack("<HH", 0xD935, padding) + bytes(padding)
            archive.writestr(member, library.read_bytes())
            starts.append(file.tell() - library.stat().st_size)
    for library, start, name in zip(libraries, starts, ("on_little", "second")):
        code = code_of(library, name)
        plain = sources(library, code)
        assert name in chains(plain) and ".c:" in plain[0][0][1]
        assert sources("app.apk", [start + offset for offset in code]) == plain
        assert sources(f"app.apk!/lib/{library.name}.so", code) == plain


def record(*words: Word) -> None:
    tacho("record", "-e", "cpu-clock:u", *words, "split", 60)


@pytest.mark.parametrize("flags", [[], ["-N"]])
@pytest.mark.parametrize("ran, other", [("patched", "original"), ("original", "patched")])
def test_a_patched_copy_is_named_by_its_own_layout(ran: str, other: str, flags: list[str]) -> None:
    for name in (ran, other):
        shutil.copy(known("-no-pie"), name)
    run(program("patchelf"), "--set-rpath", "/opt/vendor/lib", "patched")
    tacho("buildid-cache", "--add", other)
    record(*flags, f"./{ran}")
    right = shares()
    assert right["heavy"] > 50
    os.remove(ran)
    assert shares() == right
    shutil.copy(other, ran)
    assert shares() == right


def test_programs_that_were_given_one_build_id_keep_their_own_names() -> None:
    same = "-Wl,--build-id=0x" + "ab" * 20
    old, new = known(same), known(same, "-O0", "-Dheavy=other")
    for data, binary in (("old.data", old), ("new.data", new)):
        shutil.copy(binary, "app")
        record("-o", data, "./app")
    assert shares("-i", "old.data")["heavy"] > 50
    os.remove("app")
    tacho("archive", "new.data")
    shutil.rmtree("cache")
    tacho("archive", "--unpack", "new.data.tar.gz")
    tacho("buildid-cache", "--add", old)
    assert shares("-i", "new.data")["other"] > 50


def test_a_debug_file_of_another_layout_is_refused() -> None:
    same = "-Wl,--build-id=0x" + "cd" * 20
    run("strip", "-o", "app", known(same))
    run("objcopy", "--only-keep-debug", known(same, "-O0"), "app.debug")
    record("./app")
    assert "app.debug (the same build ID, but another layout)" in "".join(report()["notes"])
    assert "heavy" not in shares()


@pytest.mark.skipif(SANITIZED, reason="the sanitizers need all of the address space")
def test_a_debug_file_too_large_to_map_is_an_error() -> None:
    binary = workload("landmarks.c")
    run("objcopy", "--only-keep-debug", binary, "app.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", binary, "app")
    os.truncate("app.debug", 4 << 30)
    sample_at("app", code_of(binary, "main"))
    assert list(shares()) == ["main"]
    limited = run("sh", "-c", f"ulimit -v 2000000; exec {TACHO} report", status=1)
    assert "app.debug" in limited.stderr and "ulimit -v" in limited.stderr
