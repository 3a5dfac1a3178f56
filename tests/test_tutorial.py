"""Runs the tutorial. Each line of output that it shows must appear; `...` stands for any text."""

from pathlib import Path

import pandas as pd

import bncli
from bncli import bundled
from tests.walks import blocks, run_commands

PAGE = "docs/tutorial.md"


def test_the_tutorial_does_what_it_shows(cli):
    Path("data").symlink_to(bundled.ROOT / "data")
    run_commands(cli, PAGE)

    names = {}
    exec(blocks(PAGE, "python"), names)
    assert names["scores"]["log_loss"] < names["scores"]["prior"]["log_loss"] / 4
    model = bncli.read_network("tag100.json")
    partial = bncli.evaluate(model, "today.csv", unknown="missing", hide=0.4)
    assert partial["log_loss"] < partial["prior"]["log_loss"]
    written = pd.read_csv("estimates.csv")
    assert len(written) == 288
    assert list(names["estimates"]["tag100_predicted"]) == list(written["tag100_predicted"])


def test_the_page_on_best_fit_does_what_it_shows(cli):
    assert "Log-likelihood" in run_commands(cli, "docs/best-fit.md")
