"""An installed tacho: this build's, or the one under TACHO_PREFIX."""

import functools
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest
from harness import ROOT, SANITIZED, TACHO, run, scratch, workload
from interface import command_names, exported_symbols

pytestmark = pytest.mark.skipif(SANITIZED, reason="a sanitized library needs a sanitized caller")


@functools.cache
def prefix() -> Path:
    if "TACHO_PREFIX" in os.environ:
        return Path(os.environ["TACHO_PREFIX"])
    run("cmake", "--install", TACHO.parent, "--prefix", scratch() / "first")
    return (scratch() / "first").rename(scratch() / "moved")


def installed(name: str) -> Path:
    found = [*prefix().glob(f"lib*/{name}"), *prefix().glob(f"lib/*/{name}")]
    assert found, name
    return found[0]


def pkg_config(*flags: str) -> list[str]:
    env = {"PKG_CONFIG_PATH": str(installed("pkgconfig/tacho.pc").parent)}
    return shlex.split(run("pkg-config", *flags, "tacho", env=env).stdout)


def assert_examples_work(folder: Path) -> None:
    env = {"LD_LIBRARY_PATH": str(installed("libtacho.so.1").parent)}
    run(prefix() / "bin/tacho", "record", "-g", workload("nested_calls.c"), 100_000_000)
    assert re.search(r"\tmain at \S*nested_calls.c", run(folder / "print_stacks", env=env).stdout)
    assert re.search(r"10\d\d +page-faults", run(folder / "count_region", env=env).stdout)


def test_the_main_job() -> None:
    program, job = prefix() / "bin/tacho", (workload("nested_calls.c"), 200_000_000)
    assert "task-clock" in run(program, "stat", *job).stderr
    run(program, "record", "-g", *job)
    hottest = run(program, "report", "--stdio", "--no-children", "-q", "-s", "sym").stdout
    assert "innermost" in hottest.strip().splitlines()[0]
    assert " main+0x" in run(program, "script").stdout
    run(program, "profile", *job)
    assert "innermost" in Path("profile.html").read_text()


def test_the_catalog_is_built_in() -> None:
    assert "CPUs_utilized" in run(prefix() / "bin/tacho", "list", "metric").stdout


def test_a_shipped_catalog_is_found_in_a_moved_tree(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.delenv("TACHO_SHIPPED_CATALOG")
    Path("moved/bin").mkdir(parents=True)
    program = shutil.copy(prefix() / "bin/tacho", "moved/bin")
    Path("arch/x86").mkdir(parents=True)
    Path("arch/x86/mapfile.csv").touch()
    Path("arch/all.json").write_text('[{"MetricName": "shipped_one", "MetricExpr": "1"}]')
    folder = Path("moved/share/tacho/vendor-catalog").resolve()
    run(program, "catalog", "update", "--from", "arch", "--into", folder)
    assert f"{folder} (installed with tacho)" in run(program, "catalog").stdout
    assert "shipped_one" in run(program, "list", "metric").stdout


@pytest.mark.parametrize("static", [False, True])
def test_the_examples_build_with_pkg_config(static: bool) -> None:
    flags = pkg_config("--cflags", "--libs", *["--static"] * static)
    flags = ["-l:libtacho.a" if static and flag == "-ltacho" else flag for flag in flags]
    for source in (ROOT / "examples").glob("*.c"):
        run("cc", "-Wall", "-Wextra", "-Werror", source, "-o", source.stem, *flags)
        assert ("libtacho.so.1" in run("readelf", "-d", source.stem).stdout) != static
    assert_examples_work(Path.cwd())


@pytest.mark.parametrize("target", ["tacho::tacho", "tacho::static"])
def test_the_examples_build_with_cmake(target: str) -> None:
    project = shutil.copytree(ROOT / "examples", Path("examples")) / "CMakeLists.txt"
    project.write_text(project.read_text().replace("PRIVATE tacho::tacho", f"PRIVATE {target}"))
    run("cmake", "-S", "examples", "-B", "out", f"-DCMAKE_PREFIX_PATH={prefix()}")
    run("cmake", "--build", "out")
    assert_examples_work(Path("out").resolve())


@pytest.mark.parametrize("compiler", ["cc -x c -std=c99", "c++ -x c++ -std=c++11"])
def test_each_header_stands_alone(compiler: str) -> None:
    headers = list((prefix() / "include/tacho").iterdir())
    assert len(headers) == len(list((ROOT / "include/tacho").iterdir()))
    flags = ["-fsyntax-only", "-Wall", "-Wextra", "-pedantic", "-Werror", *pkg_config("--cflags")]
    run(*compiler.split(), *flags, *headers)


def test_the_libraries_show_just_what_the_headers_declare() -> None:
    text = "".join(path.read_text() for path in (prefix() / "include/tacho").iterdir())
    declared = set(re.findall(r"^TACHO_API [^(]*?(\w+)\(", text, re.M))
    assert "tacho_version" in declared
    assert {name.split("@")[0] for name in exported_symbols(installed("libtacho.so"))} == declared
    assert exported_symbols(installed("libtacho.a")) == declared


def test_man_pages_and_completion_are_in_place() -> None:
    share = prefix() / "share"
    for name in command_names():
        assert list(share.glob(f"man/man1/tacho-{name.replace(' ', '-')}.1*")), name
    assert (share / "bash-completion/completions/tacho").is_file()
    assert (share / "fish/vendor_completions.d/tacho.fish").is_file()
    assert list(share.glob("zsh/*/_tacho"))


def test_the_perf_link_is_off_the_path_and_works() -> None:
    assert run(prefix() / "libexec/tacho/perf", "--version").stdout.startswith("perf version ")
    assert (prefix() / "bin/perf").resolve().name != "tacho"
