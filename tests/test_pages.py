"""Runs the study of sachs, and the Python examples of the pages on asking a model."""

from pathlib import Path

import pytest

import bncli
from tests.walks import blocks, run_commands


def test_the_study_of_sachs_does_what_it_shows(cli, corpus):
    for name in ("sachs.csv.gz", "sachs-arcs.csv"):
        Path(name).symlink_to(corpus / "targets" / name)
    run_commands(cli, "docs/sachs.md")
    strength = bncli.read_network("consensus.json").learned["strength"]
    assert ["akt", "raf", 1.0] in [row[:3] for row in strength]


def test_the_guide_to_an_experts_network_does_what_it_shows(cli):
    run_commands(cli, "docs/expert.md")
    names = {}
    exec(blocks("docs/expert.md", "python"), names)
    assert (names["low"], names["high"]) == pytest.approx((0.5488, 0.7038), abs=1e-4)
    assert Path("tornado.png").exists() and Path("tornado.svg").exists()


def test_the_examples_of_inference_run():
    names = {}
    exec(blocks("docs/inference.md", "python"), names)
    assert len(names["posteriors"]) == len(names["cases"])


def test_the_notebook_examples_run():
    names = {}
    exec(blocks("docs/models.md", "python"), names)
    assert names["changed"].table("dysp").loc[("yes", "no"), "yes"] == 0.5
    wet = bncli.Engine(names["garden"]).query().marginals["grass"]["wet"]
    assert wet == pytest.approx(0.08 * 0.99 + 0.12 * 0.8 + 0.32 * 0.9)
