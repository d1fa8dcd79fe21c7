"""The manual's links and worked examples."""

import re
from pathlib import Path

import pytest
from harness import ROOT, on_machine, refusal

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_every_link_leads_somewhere_and_every_page_is_listed() -> None:
    for page in PAGES:
        for path, anchor in re.findall(r"\]\(([\w./-]+)(?:#([\w-]+))?\)", page.read_text()):
            headings = re.findall(
                r"^#+ (.*)", (page.parent / path).read_text(errors="replace"), re.M
            )
            anchors = [text.lower().replace(" ", "-").rstrip("?") for text in headings]
            assert not anchor or anchor in anchors
    assert all(f"(docs/{page.name})" in PAGES[0].read_text() for page in PAGES[1:])


def test_the_way_from_a_new_pmu_to_a_metric() -> None:
    page = (ROOT / "docs" / "new-pmu.md").read_text()
    Path("board.json").write_text(re.findall(r"```json\n(.*?)```", page, re.S)[0])
    for line in re.findall(r"^tacho (.*)", page, re.M):
        done = on_machine("imx94", *line.replace("sleep 1", "sleep 0.1").split())
    assert re.search(r"\d % +board_read_usage", done.stderr)


@pytest.mark.parametrize("command", ["stat", "record", "report", "script", "top", "annotate"])
def test_the_flags_listed_as_lacking_are_refused(command: str) -> None:
    page = (ROOT / "docs" / "perf-differences.md").read_text()
    [row] = re.findall(rf"^\| `{command}` \|(.*)", page, re.M)
    for flag in re.findall(r"--[\w-]+", row):
        assert flag in refusal(command, flag, "--help", env={"PATH": ""})
