"""A name is right or absent, and outlives its file."""

import gzip
import io
import os
import re
import shutil
import tarfile
from pathlib import Path

import pytest
from harness import (
    NOBODY,
    TACHO,
    Word,
    needs_root,
    perf_peers,
    program,
    refusal,
    run,
    running,
    tacho,
    wait_until,
    workload,
)
from recordings import Recording, known, report, shares, with_objects


@pytest.fixture(autouse=True)
def own_store(isolated: None, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("cache").resolve()))


def copy(*flags: str) -> Path:
    return Path(shutil.copy(known(*flags), "app")).resolve()


def record(*words: Word, tool: Path = TACHO) -> None:
    run(tool, "record", "-o", "perf.data", "-e", "cpu-clock:u", *words)


def build_id(path: Word) -> str:
    return tacho("buildid-list", "-i", path).stdout.strip()


def test_names_outlive_a_rebuild() -> None:
    record(copy(), "split", 100)
    os.remove("app")
    copy("-Dheavy=other")
    assert shares()["heavy"] > 50


@pytest.mark.parametrize("flags", ["", "-Wl,--build-id=none"])
def test_another_file_never_lends_its_names(flags: str) -> None:
    record("-N", copy(*flags.split()), "split", 100)
    shutil.copy(known("-Dheavy=other", *flags.split()), "app")
    assert not {"heavy", "other"} & set(shares())
    assert "no symbol name" in report()["notes"][0]


@pytest.mark.parametrize("flags", ["", "-Wl,--build-id=none"])
def test_a_deleted_binary_is_named_when_attaching(flags: str) -> None:
    with running(copy(*flags.split()), "split", 600000) as process:
        wait_until(lambda: "app" in Path(f"/proc/{process.pid}/maps").read_text())
        os.remove("app")
        record("-p", process.pid, "sleep", 0.2)
    assert shares()["heavy"] > 50


@needs_root
def test_a_binary_on_a_containers_own_mount_is_named() -> None:
    if run(program("unshare"), "-mpf", "true", status=None).returncode:
        pytest.skip("needs namespaces")
    os.mkdir("own")
    record(
        "unshare",
        "-mpf",
        "sh",
        "-c",
        f"mount -t tmpfs none own; cp {known()} own/app; own/app split 400",
    )
    assert shares()["heavy"] > 50


def test_a_stripped_file_gets_a_note() -> None:
    run("strip", copy())
    record("./app", "split", 100)
    [brief] = [note for note in report()["notes"] if "/app" in note]
    assert "install its debug package" in brief and "refused" not in brief
    assert len(brief) < 120 + len(str(Path.cwd()))
    [note] = [note for note in report("-v")["notes"] if "/app" in note]
    assert (
        re.match(r"(9\d|100)\.\d\d% ", note)
        and "lacks symbols" in note
        and build_id("app") in note
        and "/usr/lib/debug" in note
    )
    tacho("buildid-cache", "--add", known())
    assert shares()["heavy"] > 50


@pytest.mark.parametrize("way", ["debuglink", "build id", "minidebuginfo", "debuginfod"])
def test_separate_symbols_are_found(way: str) -> None:
    run("objcopy", "--only-keep-debug", copy(), "symbols")
    run("strip", "app")
    identity, words, env = build_id("app"), [], {}
    if way == "debuglink":
        run("objcopy", "--add-gnu-debuglink=symbols", "app")
    elif way == "minidebuginfo":
        run(program("xz"), "symbols")
        run("objcopy", "--add-section", ".gnu_debugdata=symbols.xz", "app")
    elif way == "build id":
        os.renames("symbols", f"root/usr/lib/debug/.build-id/{identity[:2]}/{identity[2:]}.debug")
        words = ["--symfs", "root"]
    else:
        os.renames("symbols", f"server/buildid/{identity}/debuginfo")
        env = {"DEBUGINFOD_URLS": Path("server").resolve().as_uri()}
    record("./app", "split", 100)
    assert shares(*words, env=env)["heavy"] > 50


def test_plt_entries_are_named() -> None:
    binary = known("-no-pie")
    address = int(
        re.findall(r"^(\w+) <usleep@plt>", run("objdump", "-d", binary).stdout, re.M)[0], 16
    )
    recording = with_objects([])
    recording.map(0x400000, 0x10000, binary)
    recording.sample(1, address + 1)
    recording.save()
    assert list(shares()) == ["usleep@plt"]


@pytest.mark.parametrize("perf", perf_peers())
def test_perfs_own_cache_is_read(perf: Path) -> None:
    os.mkdir("home")
    record(copy(), "split", 100, tool=perf)
    run(perf, "buildid-cache", "--add", "app")
    os.remove("app")
    assert shares()["heavy"] > 50


def test_a_jitdump_names_code_by_its_time() -> None:
    record("-k", "mono", workload("jit.c"), "dump")
    found = shares()
    assert min(found["first_version"], found["second_version"]) > 15


def test_a_jit_map_counts_only_if_its_owner_is_right() -> None:
    path = tacho("record", "-N", "-e", "cpu-clock:u", workload("jit.c"), "map").stdout.strip()
    try:
        assert shares()["mapped code"] > 80
        if os.geteuid() == 0:
            os.chown(path, NOBODY, NOBODY)
            assert "mapped code" not in shares()
    finally:
        os.remove(path)


def kernel_recording() -> None:
    start = 0xFFFFFFFF81000000
    recording = Recording()
    recording.describe(3, "elsewhere")
    recording.describe(4, "2.6.32")
    recording.add_timed(
        1,
        recording.pack("iIQQQ", -1, 0, start, 1 << 24, start) + b"[kernel.kallsyms]_text\0\0",
        misc=1,
    )
    recording.add(9, recording.pack("QQIIQIIQQ", 1, start + 0x123456, 1, 1, 1, 0, 0, 1, 0), misc=1)
    recording.save()


def test_this_kernels_symbols_are_not_anothers() -> None:
    kernel_recording()
    assert all(name is None or name.startswith("0x") for name in shares())
    Path("kallsyms").write_text(
        "ffffffff81000000 T _text\nffffffff81123400 T theirs\nffffffff81200000 T _etext\n"
    )
    assert list(shares("--kallsyms", "kallsyms")) == ["theirs"]


@pytest.mark.parametrize("shape", ["{:016x}", "{:016X}", "{:x}", "{:019x}"])
@pytest.mark.parametrize("base", [0, 0xC0000000, 0xFEDCBA9876500000])
def test_a_list_of_kernel_symbols_is_read_however_it_spells_addresses(
    shape: str, base: int
) -> None:
    kernel_recording()
    symbols = {0x10: "T _text", 0x12346F: "t after", 0x123465: "W theirs", 0x123466: "a other"}
    Path("kallsyms").write_text(
        "".join(f"{shape.format(base + offset)} {rest}\n" for offset, rest in symbols.items())
    )
    assert "theirs+0x1 " in tacho("script", "--kallsyms", "kallsyms").stdout


@needs_root
def test_the_running_kernel_is_named() -> None:
    tacho("record", "-e", "cpu-clock:k", known(), "pages", 50000)
    assert report()["unnamed_samples"] <= 2 and len(shares()) > 3


def test_an_archive_carries_the_names() -> None:
    record(copy(), "split", 100)
    tacho("archive")
    for path in ("app", "perf.data"):
        os.remove(path)
    shutil.rmtree("cache")
    tacho("archive", "--unpack", "perf.data.tar.gz")
    assert shares()["heavy"] > 50


def tar_of(*members: tarfile.TarInfo) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for member in members:
            member.size = 8 if member.isreg() else 0
            tar.addfile(member, io.BytesIO(b"PERFILE2"))
    return packed.getvalue()


def test_no_member_of_an_archive_chooses_where_it_goes() -> None:
    names = ["../out.data", "in/side.data", ".hidden.data", "a" * 200 + ".data", "perf.data"]
    members = [tarfile.TarInfo(name) for name in ["hard.data", "soft.data", *names]]
    for member, kind in zip(members, (tarfile.LNKTYPE, tarfile.SYMTYPE)):
        member.type, member.linkname = kind, "../sent.tar"
    Path("sent.tar").write_bytes(tar_of(*members))
    os.mkdir("there")
    assert tacho("archive", "--unpack", "../sent.tar", cwd="there").stderr.count("skipped") == 6
    assert os.listdir("there") == ["perf.data"] and not Path("out.data").exists()


def test_a_damaged_archive_leaves_nothing() -> None:
    plain, holed = tar_of(tarfile.TarInfo("perf.data")), tarfile.TarInfo("perf.data")
    holed.pax_headers = {"GNU.sparse.map": "0,8", "GNU.sparse.size": str(1 << 20)}
    stored = gzip.compress(plain, 0)
    changed = stored.replace(b"PERFILE2", b"PERFILE3")
    for damaged in (plain[:516], plain[:1024], stored[:-4], changed, tar_of(holed)):
        Path("sent.tar").write_bytes(damaged)
        assert "damaged" in refusal("archive", "--unpack", "sent.tar")
        assert not list(Path().glob("*perf.data*"))
    for foreign in (b"", b"text\n" * 300):
        Path("sent.tar").write_bytes(foreign)
        assert "not an archive" in refusal("archive", "--unpack", "sent.tar")


def test_the_store_is_managed_and_bounded() -> None:
    first, second = known(), known("-O0")
    tacho("buildid-cache", "--add", f"{first},{second}")
    tacho("buildid-cache", "--remove", build_id(first))
    assert tacho("buildid-cache").stdout == f"{build_id(second)} {second}\n"
    tacho("config", f"buildid.max-size={first.stat().st_size + 100}")
    tacho("buildid-cache", "--add", first)
    assert len(tacho("buildid-cache", "--list").stdout.splitlines()) == 1
    tacho("buildid-cache", "--purge-all")
    assert "not in the store" in refusal("buildid-cache", "--purge", first)
