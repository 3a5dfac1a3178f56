"""Runs the commands and programs of docs/export.md."""

import json
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from bncli import bundled
from tests.exporting import models
from tests.walks import blocks, run_commands

PAGE = "docs/export.md"


@models.needs("gcc")
def test_the_walk_ends_in_a_program_that_agrees_with_query(cli):
    Path("data").symlink_to(bundled.ROOT / "data")
    Path("main.c").write_text(blocks(PAGE, "c"))
    printed = run_commands(cli, PAGE)
    query = re.search("`bncli (query .*?)`", (bundled.ROOT / PAGE).read_text("utf-8"))[1]
    answer = json.loads(cli(*shlex.split(query), "--json").out)
    (marginal,) = answer["marginals"].values()
    numbers = [float(line.split()[-1]) for line in printed.splitlines()]
    assert numbers == pytest.approx([*marginal.values(), answer["log_evidence"]], abs=1e-4)


@models.needs("node")
def test_the_javascript_example_agrees_with_query(cli):
    cli("export", "alarm", "-o", "alarm.mjs")
    Path("main.mjs").write_text(blocks(PAGE, "js"))
    printed = subprocess.check_output(["node", "main.mjs"], text=True, timeout=60)
    answer = json.loads(cli("query", "alarm", "-e", "HR=HIGH", "--json").out)
    expected = [answer["marginals"]["BP"]["LOW"], answer["log_evidence"]]
    assert list(map(float, printed.split())) == pytest.approx(expected)
