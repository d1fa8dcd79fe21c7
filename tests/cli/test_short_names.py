"""People see short names that stay distinct, and programs get the whole ones."""

import re
from pathlib import Path

import pytest
from harness import REAL_HOME, TACHO, program, run, scratch, tacho, workload
from recordings import shares
from terminal import in_terminal

RECORD = ("record", "-e", "cpu-clock:u", "-F", 2000)
SHORT = "search<std::map<..., std::vector<double, ...>, ...> >(...)"
WHOLE = "std::char_traits<char>"


@pytest.fixture(scope="module")
def lambdas() -> Path:
    path = scratch() / "lambdas.data"
    tacho(*RECORD, "-N", "-g", "-o", path, workload("lambdas.cc"))
    return path


@pytest.mark.parametrize(
    "line",
    [
        "report --stdio -i",
        "export --format svg",
        "diff {}",
    ],
)
def test_people_get_short_names_or_ask_for_whole_ones(lambdas: Path, line: str) -> None:
    command, *words = line.format(lambdas).split()
    text = tacho(command, *words, lambdas).stdout
    assert "std::char_traits" not in text and re.search(r"double, \.\.\.", text)
    assert "std::char_traits" in tacho(command, "--whole-names", *words, lambdas).stdout


def test_the_page_has_both_forms(lambdas: Path) -> None:
    text = tacho("export", "--format", "html", "--no-source", lambdas).stdout
    assert "std::char_traits" in text and "double, ..." in text


@pytest.mark.parametrize(
    "line", ["report --json", "report -t ;", "script", "export --format folded"]
)
def test_programs_get_whole_names(lambdas: Path, line: str) -> None:
    text = tacho(*line.split(), "-i", lambdas).stdout
    assert WHOLE in text and "(...)" not in text and "operator() (lambdas" not in text


def test_lambdas_and_instances_stay_apart(lambdas: Path) -> None:
    text = tacho("report", "--stdio", "-g", "none", "-i", lambdas).stdout
    assert set(re.findall(r"operator\(\) \((lambdas.cc:\d+)\)", text)) == {
        "lambdas.cc:17",
        "lambdas.cc:22",
    }
    assert SHORT in text and SHORT.replace("double", "short") in text


def test_filters_take_either_form(lambdas: Path) -> None:
    (whole,) = shares("-i", lambdas, "-S", SHORT)
    assert WHOLE in whole and list(shares("-i", lambdas, "-S", whole)) == [whole]
    assert len(shares("-i", lambdas, "-S", "search<...>(...)")) == 2
    for name in (SHORT, whole):
        assert f"<{SHORT}>:" in tacho("annotate", "--stdio", "-i", lambdas, name).stdout


def test_a_key_shows_the_whole_names(lambdas: Path) -> None:
    with in_terminal(TACHO, "report", "--no-children", "-i", lambdas, columns=160) as terminal:
        terminal.wait_for(r"vector<double, \.\.\.>", without=WHOLE)
        terminal.press("W")
        terminal.wait_for(WHOLE)


def test_files_of_one_name_are_told_apart() -> None:
    for name in ("left", "right"):
        Path(name).mkdir()
        loop = "for (volatile int i = 0; i < 30000000; i++);"
        Path(name, "util.c").write_text(f"void {name}(void) {{ {loop} }}\n")
    Path("main.c").write_text("void left(void), right(void); int main() { left(); right(); }\n")
    run("cc", "-g", "main.c", "left/util.c", "right/util.c")
    tacho(*RECORD, "./a.out")
    text = tacho("report", "--stdio", "-s", "srcline").stdout
    assert "  left/util.c:1" in text and "  right/util.c:1" in text
    assert shares(key="srcline")["util.c:1"] > 80


def test_rust_closures_are_numbered() -> None:
    closure = "run(&|| for i in 0..3_000_000 { SINK.store(i, Relaxed) });"
    Path("app.rs").write_text(
        "use std::sync::atomic::{AtomicU32, Ordering::Relaxed};\n"
        "static SINK: AtomicU32 = AtomicU32::new(0);\n"
        f"fn run(f: &dyn Fn()) {{ f() }}\nfn main() {{ {closure} {closure} }}\n"
    )
    run(program("rustc"), "app.rs", env={"HOME": str(REAL_HOME)})
    tacho(*RECORD, "./app")
    text = tacho("report", "--stdio", "-s", "symbol").stdout
    assert len(set(re.findall(r"app::main::\{.*", text))) == 2
