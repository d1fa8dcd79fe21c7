#!/usr/bin/env python3
"""The Firefox export beside samply's, and how long the page takes to open a million samples."""

import re
from pathlib import Path

from measure import (
    TACHO,
    measure,
    output,
    print_comparison,
    quietly,
    race_recording,
    scratch_folder,
)

with scratch_folder():
    for name in ("python.data", "build.data"):
        path = race_recording(name)
        ours = f"{TACHO} export --format firefox -i {path} -o ours.json.gz".split()
        whole, plain, theirs = measure(
            ours,
            [*ours, "--no-inline"],
            ["samply", "import", "--save-only", "-o", "theirs.json.gz", path],
            runs=4,
        )
        print_comparison(f"firefox, {name}", [whole, theirs], peer="samply")
        print_comparison(f"firefox --no-inline, {name}", [plain, theirs], peer="samply")
    page = Path("profile.html").resolve()
    quietly([TACHO, "export", "--format", "html", "-i", path, "-o", page])
    browser = ("chromium", "--headless", "--no-sandbox", "--dump-dom", page.as_uri())
    opened = [int(re.findall(r'data-opened-ms="(\d+)"', output(*browser))[0]) for _ in range(5)]
    print(
        f"page of {page.stat().st_size / 2**20:.1f} MiB: opens in {min(opened)} to {max(opened)} ms"
    )
