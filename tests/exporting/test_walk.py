"""Runs the commands and programs of docs/export.md."""

import json
import re
import shlex
import subprocess
from pathlib import Path

import pytest

import bncli
from bncli import bundled
from tests.exporting import models
from tests.walks import blocks, run_commands

PAGE = "docs/export.md"


@models.needs("gcc")
def test_the_walks_end_in_programs_that_agree_with_query_and_monitor(cli):
    Path("data").symlink_to(bundled.ROOT / "data")
    _, *programs = blocks(PAGE, "c").split("#include <stdio.h>")
    for name, program in zip(["main.c", "watch.c"], programs, strict=True):
        Path(name).write_text(f"#include <stdio.h>{program}")
    watched = [line.split() for line in run_commands(cli, PAGE).splitlines()]

    query = re.search("`bncli (query .*?)`", (bundled.ROOT / PAGE).read_text("utf-8"))[1]
    (number,) = json.loads(cli(*shlex.split(query), "--json").out)["numbers"].values()
    printed = subprocess.check_output("./estimate", text=True).split()[1::2]
    expected = [number["mean"], number["quantiles"]["0.05"], number["quantiles"]["0.95"]]
    assert list(map(float, printed)) == pytest.approx(expected, abs=2e-4)

    alarms = bncli.monitor(bncli.read_network("line.json"), "log.csv").query("alarm == 1")
    assert len(alarms) > 10
    assert [(int(t), name) for t, name, _ in watched] == list(alarms["blame_1"].items())
    assert [float(line[2]) for line in watched] == pytest.approx(list(alarms["score"]), 1e-3)


@models.needs("node")
def test_the_javascript_example_agrees_with_query(cli):
    cli("export", "alarm", "-o", "alarm.mjs")
    Path("main.mjs").write_text(blocks(PAGE, "js"))
    printed = subprocess.check_output(["node", "main.mjs"], text=True, timeout=60)
    answer = json.loads(cli("query", "alarm", "-e", "HR=HIGH", "--json").out)
    expected = [answer["marginals"]["BP"]["LOW"], answer["log_evidence"]]
    assert list(map(float, printed.split())) == pytest.approx(expected)
