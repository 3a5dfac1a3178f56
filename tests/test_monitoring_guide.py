from pathlib import Path

import pytest

from bncli import bundled
from tests.walks import blocks, run_commands

PAGE = "docs/monitoring.md"


def test_the_guide_does_what_it_shows(cli):
    Path("data").symlink_to(bundled.ROOT / "data")
    run_commands(cli, PAGE)
    assert "plant_step" in Path("plant.h").read_text()
    assert "XMV10" in Path("alarms.html").read_text()

    names = {}
    exec(blocks(PAGE, "python"), names)
    alarms = names["alarms"]
    assert alarms["alarm"][:160].sum() <= 2 and alarms["alarm"][160:].mean() > 0.99
    scores = [verdict["score"] for verdict in names["verdicts"]]
    assert scores == pytest.approx(list(alarms["score"][:200]))
