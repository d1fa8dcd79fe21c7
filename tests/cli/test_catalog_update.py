"""Getting the vendors' catalog: from local repositories and files, and from a stand-in for apt."""

import json
import os
import shutil
import signal
import tarfile
from pathlib import Path

import pytest
from harness import ROOT, TACHO, Word, program, refusal, run, running, tacho, wait_until
from test_catalog import ZEN, kernel_tree, metric, write

EVENTS = Path("linux/tools/perf/pmu-events")
OWN_COPY = Path("home/.local/share/tacho/pmu-events")
KERNEL_REPOSITORY = "https://git.kernel.org/pub/scm/linux/kernel/git/torvalds/linux.git"
PACKAGE = "linux-source-9.10"

GENERATOR = """import argparse, json, os, helper
parser = argparse.ArgumentParser()
parser.add_argument("-metricgroups", action="store_true")
parser.add_argument("model")
parser.add_argument("events")
given = parser.parse_args()
assert os.path.exists(f"{given.events}/x86/{given.model}/metrics.json")
metric = {"MetricName": "lpm_made", "MetricExpr": helper.FORMULA, "MetricGroup": "lpm"}
print(json.dumps({"lpm": "made by a script"} if given.metricgroups else [metric]))
"""

APT = f"""#!/bin/sh
mkdir -p "$HOME"; echo "$*" >>"$HOME/../apt.log"
case "$*" in
*indextargets*) echo "Other|nodistro|file:/other"; echo "Debian|old|file:/archive/" ;;
*update*) cat "$HOME"/.local/share/tacho/*/sources.list >"$HOME/../sources.list" ;;
*pkgnames*) printf '%s\\n' linux-source-9.9 {PACKAGE} linux-source-extras ;;
*show*) printf 'Version: 9.10.3-1\\n\\nVersion: 9.10.1-1\\n' ;;
*download*{PACKAGE}=9.10.3-1) cp "$HOME/../source.deb" . ;;
*) exit 100 ;;
esac
"""


def kernel(formula: str = "1 + 1") -> Path:
    tree = kernel_tree(formula)
    write(tree / "Makefile", "VERSION = 9\nPATCHLEVEL = 10\nSUBLEVEL = 3\nEXTRAVERSION =\n")
    write(tree / "LICENSES/preferred/GPL-2.0", "the licence")
    write(tree / "kernel/fork.c", "not wanted")
    write(EVENTS / "helper.py", "FORMULA = '42'")
    write(EVENTS / "amd_metrics.py", GENERATOR)
    write(EVENTS / "arch/x86/older/shared.json", [{"MetricName": "linked", "MetricExpr": "7"}])
    if not (EVENTS / "arch/x86/amdzen/shared.json").exists():
        (EVENTS / "arch/x86/amdzen/shared.json").symlink_to("../older/shared.json")
    return tree


def as_tarball(tree: Path, name: str = "linux.tar.xz", inside: str = "linux") -> str:
    with tarfile.open(name, "w:xz") as tarball:
        tarball.add(tree, inside)
    return name


def as_package(tree: Path) -> str:
    as_tarball(Path(as_tarball(tree)), "data.tar.xz", f"./usr/src/{PACKAGE}.tar.xz")
    run("ar", "rc", "source.deb", write("debian-binary", "2.0\n"), "data.tar.xz")
    return "source.deb"


def as_repository(tree: Path) -> str:
    git = (program("git"), "-C", tree, "-c", "user.name=a", "-c", "user.email=a@example.org")
    for words in ("init -q", "config uploadpack.allowFilter true", "add .", "commit -qm all"):
        run(*git, *words.split())
    return tree.resolve().as_uri()


def with_apt(script: str) -> dict[str, str]:
    for name in ("apt-get", "apt-cache"):
        write(f"bin/{name}", script).chmod(0o755)
    return {**ZEN, "PATH": f"{Path('bin').resolve()}:{os.environ['PATH']}"}


def update(*words: Word, env: dict[str, str] = ZEN) -> str:
    done = tacho("catalog", "update", *words, env=env)
    return done.stdout + done.stderr


def assert_whole() -> None:
    formulas = [metric(name)["MetricExpr"] for name in ("retiring", "linked", "lpm_made")]
    assert formulas == ["1 + 1", "7", "42"]
    shown = tacho("catalog", env=ZEN).stdout
    assert "version: Linux 9.10.3\n" in shown and "known as amdzen" in shown
    assert os.listdir(OWN_COPY.parent) == [OWN_COPY.name]


@pytest.mark.parametrize("form", ["tree", "tarball", "package", "repository"])
def test_each_form_of_a_kernel_gives_the_whole_catalog(form: str) -> None:
    tree = kernel()
    update("--from", tree if form == "tree" else globals()[f"as_{form}"](tree))
    assert_whole()
    assert "made by a script" in tacho("list", "metricgroup", env=ZEN).stdout
    assert (OWN_COPY / "GPL-2.0").read_text() == "the licence"
    assert "GPL-2.0-only" in (OWN_COPY / "NOTICE").read_text()
    assert not list(tree.rglob("__pycache__")) and not list(tree.rglob("extra-*"))


def test_an_unknown_cpu_is_told_so() -> None:
    other = {"PERF_CPUID": "GenuineIntel-99-1-1"}
    assert "does not know this machine's CPU" in update("--from", kernel(), env=other)
    assert "GenuineIntel-99-1-1, not known" in tacho("catalog", env=other).stdout


def test_the_distributions_newest_package_is_fetched_once() -> None:
    as_package(kernel())
    env = with_apt(APT)
    update(env=env)
    assert_whole()
    assert f"{PACKAGE} 9.10.3-1" in (OWN_COPY / "NOTICE").read_text()
    sources = Path("sources.list").read_text().splitlines()
    assert len(sources) > 1 and all("signed-by=" in x and " file:/archive/ " in x for x in sources)
    assert "nothing newer than Linux 9.10.3" in update(env=env)
    assert Path("apt.log").read_text().count(" download ") == 1
    for older in ("Linux 9.9.20", "Linux 9.10.3-rc2", "Linux 9.10.3, without generated metrics"):
        write(OWN_COPY / "VERSION", older)
        assert "Imported" in update(env=env)


def test_git_stands_in_for_the_distribution_but_its_scripts_do_not_run() -> None:
    env = with_apt("#!/bin/sh\necho 'E: no network' >&2; exit 100")
    write("home/.gitconfig", f'[url "{as_repository(kernel())}"]\ninsteadOf = {KERNEL_REPOSITORY}')
    said = update(env=env)
    assert "no network" in said and f"--from {KERNEL_REPOSITORY}" in said
    assert metric("linked") and "lpm_made" not in tacho("list", "metric", env=ZEN).stdout
    update("--from", KERNEL_REPOSITORY)
    assert_whole()


def test_an_unsigned_archive_is_refused_and_the_systems_hooks_do_not_run() -> None:
    program("apt-get")
    package = Path(as_package(kernel()))
    index = f"Package: {PACKAGE}\nVersion: 9.10.3-1\nArchitecture: all\nFilename: ../{package}\n"
    architecture = run("dpkg", "--print-architecture").stdout.strip()
    write(f"archive/dists/old/main/binary-{architecture}/Packages", index)
    write("archive/dists/old/Release", "Label: Debian\nCodename: old\nComponents: main\n")
    for suite in ("stable-backports", "unstable"):
        Path("archive/dists", suite).symlink_to("old")
    here = Path.cwd()
    write(
        "apt.conf",
        f'Dir::Etc::sourcelist "{here}/system.list"; Dir::Etc::sourceparts "/dev/null";\n'
        f'APT::Update::Post-Invoke {{"touch {here}/hook"}};\n'
        'Acquire::AllowInsecureRepositories "true"; APT::Get::AllowUnauthenticated "true";\n',
    )
    write("system.list", f"deb [trusted=yes] file:{here}/archive old main\n")
    message = refusal("catalog", "update", env={**ZEN, "APT_CONFIG": str(here / "apt.conf")})
    assert "is not signed" in message and "--from PATH" in message
    assert not Path("hook").exists() and not OWN_COPY.exists()


def test_a_failing_generator_is_named() -> None:
    tree = kernel()
    write(EVENTS / "helper.py", "raise ValueError('too new')")
    assert "amd_metrics.py failed: ValueError: too new" in update("--from", tree)
    assert "9.10.3, without generated metrics" in tacho("catalog").stdout


def test_scripts_beside_a_bare_folder_do_not_run() -> None:
    kernel()
    update("--from", (EVENTS / "arch").rename(EVENTS / "mine"))
    assert metric("linked") and "lpm_made" not in tacho("list", "metric", env=ZEN).stdout


@pytest.mark.parametrize("form", ["tarball", "repository"])
def test_a_link_cannot_bring_in_other_files(form: str) -> None:
    tree = kernel()
    (EVENTS / "arch/x86/amdzen/private.json").symlink_to(write("private.json", "[]").resolve())
    source = globals()[f"as_{form}"](tree)
    assert "private.json is a link" in refusal("catalog", "update", "--from", source)


def test_a_failed_update_keeps_the_old_catalog() -> None:
    update("--from", kernel())
    whole = Path(as_package(kernel("2 + 2"))).read_bytes()
    Path("cut.deb").write_bytes(whole[: len(whole) // 2])
    write(EVENTS / "arch/x86/amdzen/metrics.json", "[{")
    for source, cause in [
        ("linux", "metrics.json:1"),
        ("cut.deb", "cannot read cut.deb"),
        ("missing", "No such file"),
        (Path("missing").resolve().as_uri(), "git failed"),
        (as_repository(Path("linux/kernel")), "has no tools/perf/pmu-events"),
    ]:
        assert cause in refusal("catalog", "update", "--from", source, env=ZEN)
    assert_whole()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_update_keeps_the_old_catalog(number: int) -> None:
    update("--from", kernel())
    tree = kernel("2 + 2")
    write(EVENTS / "helper.py", "import time; open('begun', 'w'); time.sleep(100)")
    with running(TACHO, "catalog", "update", "--from", tree) as first:
        wait_until(Path("begun").exists)
        assert "another tacho" in refusal("catalog", "update", "--from", tree)
        first.send_signal(number)
        assert first.wait(30) in (128 + number, -signal.SIGKILL)
    assert metric("retiring")["MetricExpr"] == "1 + 1"
    if number == signal.SIGKILL:
        update("--from", kernel())
    assert_whole()


def test_a_terminal_gets_a_bar() -> None:
    tree = kernel()
    write(EVENTS / "helper.py", "import time; time.sleep(0.7); FORMULA = '1'")
    command = f"{TACHO} catalog update --from {tree}"
    env = {**ZEN, "TERM": "xterm"}
    shown = run(program("script"), "-qec", command, "/dev/null", env=env).stdout
    assert "Generating metrics" in shown and "]   0%" in shown and "\033[KImported" in shown


def test_a_shipped_catalog_needs_no_compiling_until_it_is_edited() -> None:
    update("--from", kernel(), "--into", "made")
    update("--from", "made", "--into", "made")
    shipped = Path(shutil.copytree("made", "moved"))
    env = {**ZEN, "TACHO_SHIPPED_CATALOG": "moved"}
    assert "Linux 9.10.3" in tacho("catalog", env=env).stdout and not OWN_COPY.exists()
    listing = ("list", "--json", "--details", "metric")
    expected = json.loads(tacho(*listing, env={**ZEN, "TACHO_CATALOG": "made"}).stdout)
    trace = (program("strace"), "-o", "calls", "-e", "trace=openat")
    traced = run(*trace, TACHO, *listing, env={**env, "ASAN_OPTIONS": "detect_leaks=0"})
    assert json.loads(traced.stdout) == expected and ".json" not in Path("calls").read_text()
    edited = shipped / "x86/amdzen/metrics.json"
    edited.write_text(edited.read_text().replace("1 + 1", "3 + 3"))
    assert metric("retiring", env=env)["MetricExpr"] == "3 + 3"


def test_cpus_that_differ_within_a_file_do_not_share_a_shipped_table() -> None:
    tree = kernel()
    entry = {"MetricName": "only_here", "MetricExpr": "1", "Cpuid": "AuthenticAMD-25-11"}
    write(EVENTS / "arch/x86/amdzen/some.json", [entry])
    update("--from", tree, "--into", "made")
    for cpuid, expected in ("AuthenticAMD-25-11-1", True), ("AuthenticAMD-25-1-1", False):
        env = {"PERF_CPUID": cpuid, "TACHO_SHIPPED_CATALOG": "made"}
        assert ("only_here" in tacho("list", "metric", env=env).stdout) == expected


def test_into_replaces_nothing_but_a_catalog() -> None:
    tree = kernel()
    for folder in (tree, tree / "Makefile"):
        assert str(folder) in refusal("catalog", "update", "--from", tree, "--into", folder)
    assert (tree / "kernel/fork.c").exists() and (tree / "Makefile").exists()


def test_the_build_fetches_once_and_goes_on_offline() -> None:
    Path("out").mkdir()
    Path("out/tacho").symlink_to(TACHO)
    ship = (ROOT / "scripts/ship-catalog", "out")
    assert "built-in catalog alone" in run(*ship, env=with_apt("#!/bin/sh\nexit 100")).stderr
    assert os.listdir("out") == ["tacho"]
    as_package(kernel())
    for _ in range(2):
        run(*ship, env=with_apt(APT))
    assert Path("out/vendor-catalog/VERSION").read_text() == "Linux 9.10.3\n"
    assert Path("apt.log").read_text().count(" download ") == 1
