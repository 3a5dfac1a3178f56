import re
import shlex
import sys
from pathlib import Path

import pandas as pd
import pytest

import bncli
from bncli import bundled
from tests.experiment.helpers import ASIA, table, write_config

MEASURED = ["ll", "bic", "test_ll", "kl_bits", "acc_test", "acc_train", "shd", "jt_size"]
LEARNERS = """
from dataclasses import replace
import sys, time
import bncli

print("imported")

def arcs(data, seed):
    data.to_csv(f"seen-{seed}.csv", index=False)
    return iter(bncli.learn(data, score="bic").arcs)

def network(data, seed):
    backwards = {name: list(data[name].cat.categories)[::-1] for name in data}
    return bncli.learn(data.iloc[:, ::-1], structure=bncli.learn(data, score="bic").arcs,
                       states=backwards, pseudo_count=5)

def raises(data, seed):
    return data["no such column"]  # line 18

def exits(data, seed):
    sys.exit("gave up")

def sleeps(data, seed):
    time.sleep(600)

def nothing(data, seed):
    pass

def strange(data, seed):
    return [("smok", "lung")]

def narrow(data, seed):
    return bncli.learn(data[["smoke", "lung"]])
"""


@pytest.fixture
def bench(cli, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("mine.py").write_text(LEARNERS)

    def call(runs):
        return cli("bench", write_config(".", f"{ASIA}runs: {runs}"), "--learners", "mine.py")

    return call


def test_the_same_network_gets_the_same_numbers_whoever_provides_it(bench):
    outcome = bench("[{score: bic, pseudo_count: [1, 5]}, {learner: [arcs, network]}]")
    assert outcome.status == 0 and "imported" not in outcome.out
    rows = table("results").set_index("run_id")[1:]
    numbers = rows[MEASURED].to_numpy()
    assert numbers[2:] == pytest.approx(numbers[:2]) and numbers[0] != pytest.approx(numbers[1])
    assert rows.settings.tolist()[2:] == ['learner="arcs"', 'learner="network"']
    assert rows.index[2].startswith("r0-learner-arcs-") and (rows.learn_s > 0).all()
    seen = pd.read_csv(f"seen-{rows.seed.iloc[2]}.csv")
    assert seen.equals(pd.read_csv("results/study/data/r0-train.csv.gz"))

    model = bncli.read_network(f"results/study/models/{rows.index[0]}.json")
    pd.DataFrame(model.arcs, columns=["from", "to"]).to_csv("my arcs.csv", index=False)
    assert bench("[{structure: [my arcs.csv, asia]}]").status == 0
    gold, listed, true = (row for _, row in table("results").iterrows())
    assert listed[MEASURED].tolist() == pytest.approx(numbers[0])
    assert (true.shd, true.ll) == (0, gold.ll) and true.kl_bits > 0 and pd.isna(true.learn_s)


def test_a_learner_runs_again_only_when_its_code_changes(bench):
    Path("mine.py").write_text("from chosen_arcs import ARCS\nfixed = lambda data, seed: ARCS\n")
    Path("chosen_arcs.py").write_text("ARCS = []")
    runs = "[{learner: fixed}]"
    assert "2 computed now" in bench(runs).out and "0 computed now" in bench(runs).out
    Path("chosen_arcs.py").write_text("ARCS = [('smoke', 'lung')]")
    assert "1 computed now" in bench(runs).out and table("results").parameters[1] == 9
    Path("mine.py").write_text("fixed = lambda data, seed: []\n")
    assert "1 computed now" in bench(runs).out and table("results").parameters[1] == 8
    del sys.modules["chosen_arcs"]


def test_a_learner_that_fails_costs_only_its_row(bench):
    runs = "[{learner: [raises, exits, nothing, strange, narrow]}, "
    runs += "{learner: network, pseudo_count: 2}]"
    assert bench(runs).status == 1
    rows = table("results")
    assert rows.status.tolist() == ["ok", *["failed"] * 6]
    causes = [
        "KeyError at mine.py, line 18: 'no such column'",
        "gave up",
        "what nothing returned: a structure that is no Network must be a list of [parent, child]",
        "there is no variable 'smok'; did you mean 'smoke'?",
        "the network and the data do not both have 'asia'",
        "a Network has its own tables, so `pseudo_count` cannot apply",
    ]
    for cause, note in zip(causes, rows.note[1:], strict=True):
        assert cause in note


def test_limits_bind_a_learner(bench):
    assert bench("[{learner: sleeps}]\nlimits: {seconds: 1}").status == 1
    assert table("results").note[1] == "past the time limit of 1 s"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (LEARNERS, "runs, entry 1: mine.py has no function 'arks'; did you mean 'arcs'?"),
        ("arks = 3", "it defines none"),
        ("\nimport no_such_package", "ModuleNotFoundError at mine.py, line 2: No module named"),
        ("def arks(:", "SyntaxError at mine.py: invalid syntax (mine.py, line 1)"),
    ],
    ids=range(4),
)
def test_a_fault_in_the_file_shows_before_any_work(bench, source, message):
    Path("mine.py").write_text(source)
    status, _, err = bench("[{learner: arks}]")
    assert status == 2 and message in err and not Path("results").exists()


def test_a_config_alone_runs_no_code(cli):
    Path("learners.py").write_text("open('ran', 'w')\ndef miic(data, seed): return []")
    config = write_config(".", ASIA + "runs: [{learner: [miic, learners.miic]}]")
    assert (cli("bench", config).status, cli("learn", config).status) == (2, 2)
    assert cli("sample", config).status == 0 and not Path("ran").exists()


def test_the_example_in_the_docs(cli, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    page = (bundled.ROOT / "docs/experiments.md").read_text("utf-8")
    blocks = re.findall(r"```\w+\n(.*?)```", page.partition("## Your own learner")[2], re.DOTALL)
    for block in blocks[:2]:
        Path(block.splitlines()[0].removeprefix("# ")).write_text(block)
    for command in blocks[2].splitlines():
        status, _, err = cli(*shlex.split(command)[1:])
        assert status == 0, err
    rows = pd.read_csv("results/tables/learners-study.csv").set_index("learner")
    assert rows.index.tolist() == ["Gold", "miic", "graph of asia"]
    assert rows.test_ll["miic"] == pytest.approx(rows.test_ll["Gold"], abs=0.05)
