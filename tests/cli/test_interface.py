"""Nothing that programs rely on may disappear. TACHO_ADD_TO_INTERFACE=1 adds what is new."""

import os

import interface
import pytest
from harness import needs_root, needs_shared

SIMULATED = pytest.param("simulated_json_fields", marks=[needs_shared, needs_root])


@pytest.mark.parametrize("kind", ["symbols", "flags", "json_fields", SIMULATED])
def test_everything_released_is_still_there(kind: str) -> None:
    baseline = interface.BASELINES / f"{kind}.txt"
    released, present = set(baseline.read_text().splitlines()), set(getattr(interface, kind)())
    if os.environ.get("TACHO_ADD_TO_INTERFACE"):
        if kind == "flags":
            interface.date_new_flags(present - released, released)
        released |= present
        baseline.write_text("".join(f"{line}\n" for line in sorted(released)))
    assert released and not released - present
    # Some JSON fields come and go with the machine.
    assert "json" in kind or not present - released, "run again with TACHO_ADD_TO_INTERFACE=1"
