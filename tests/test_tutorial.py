"""Runs the tutorial. Each line of output that it shows must appear; `...` stands for any text."""

import os
import sys
from pathlib import Path

import pandas as pd
import pytest

from tests.walks import blocks, run_commands

PAGE = "docs/tutorial.md"


def test_the_tutorial_does_what_it_shows(cli, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    run_commands(cli, PAGE)
    real, filled, masses = map(pd.read_csv, ["penguins.csv", "filled.csv", "masses.csv"])
    assert filled.notna().all(axis=None) and filled.where(real.notna()).compare(real).empty
    inside = real.body_mass_g.between(masses.body_mass_g_low, masses.body_mass_g_high)
    assert inside.mean() == pytest.approx(0.9, abs=0.04)

    names = {}
    exec(blocks(PAGE, "python"), names)
    gentoo = real.body_mass_g[real.species == "Gentoo"]
    assert names["interval"] == pytest.approx(gentoo.quantile([0.05, 0.95]).tolist(), rel=0.05)
    copy, columns = pd.read_csv("synthetic.csv"), ["flipper_length_mm", "body_mass_g"]
    assert copy[columns].corr().to_numpy() == pytest.approx(
        real[columns].corr().to_numpy(), abs=0.05
    )


def test_the_page_on_best_fit_does_what_it_shows(cli):
    assert "Log-likelihood" in run_commands(cli, "docs/best-fit.md")
