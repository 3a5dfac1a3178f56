import json
import math
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bncli
from bncli import Network, Variable, bundled


@pytest.fixture
def frame(cli):
    """age -> smoker -> disease and a separate coin, also saved as d.csv."""
    random = np.random.default_rng(0)
    age, coin = random.random((2, 400)) < 0.5
    smoker = age ^ (random.random(400) < 0.1)
    disease = smoker ^ (random.random(400) < 0.1)
    frame = pd.DataFrame({"disease": disease, "smoker": smoker, "age": age, "coin": coin})
    frame = frame.astype(int)
    frame.to_csv("d.csv", index=False)
    return frame


@pytest.fixture
def learn(cli):
    def call(*arguments):
        outcome = cli("learn", *arguments, "-o", "m.json")
        assert outcome.status == 0, outcome.err
        return bncli.read_network("m.json")

    return call


def assert_same(one, other):
    assert (one.variables, one.parents) == (other.variables, other.parents)
    for mine, theirs in zip(one.tables, other.tables, strict=True):
        np.testing.assert_allclose(mine, theirs, rtol=1e-12)


def test_the_figures_are_those_of_the_saved_model(cli, frame):
    flags = ["--score", "bic", "--pseudo-count", 0]
    figures = json.loads(cli("learn", "d.csv", "-o", "m.json", "--json", *flags).out)
    model = bncli.read_network("m.json")
    assert {frozenset(arc) for arc in model.arcs} == {
        frozenset({"age", "smoker"}),
        frozenset({"smoker", "disease"}),
    }
    ll = sum(
        math.log(table[tuple(row[[*model.parents[v], v]])])
        for row in frame.to_numpy()
        for v, table in enumerate(model.tables)
    )
    assert figures.pop("learn_s") > 0 and figures.pop("timed_out") is False
    sizes = {"rows": 400, "steps": 2, "cpt_size": 12, "jt_size_search": 10, "jt_size": 10}
    assert figures == pytest.approx(sizes | {"ll": ll, "bic": ll - 3 * math.log(400)})
    assert "Junction tree   10 entries" in cli("learn", "d.csv", "-o", "m.bif").out


def test_a_frame_a_path_and_the_command_agree(learn, frame):
    frame.to_parquet("d.parquet")
    frame.to_csv("d.txt", sep=" ", index=False, encoding="utf-16")
    model = learn("d.csv", "--score", "bic", "--lambda", 0.4, "--max-parents", 1)
    options = {"score": "bic", "lam": 0.4, "max_parents": 1}
    for data in (frame, "d.parquet", bncli.read_data("d.csv")):
        assert_same(bncli.learn(data, **options), model)
    assert_same(bncli.learn("d.txt", delimiter=" ", encoding="utf-16", **options), model)
    assert model.learned["options"] == options | {"search": "greedy"}


def test_no_incremental_reaches_the_search(learn, frame):
    model = learn("d.csv", "--no-incremental")
    assert model.learned["options"]["incremental"] is False
    assert bncli.learn(frame, incremental=False).learned["options"]["incremental"] is False
    assert_same(model, learn("d.csv"))


def test_the_flags_that_describe_the_file(learn):
    Path("d.csv").write_bytes("note\nå:1,5\nNA:-\nx:2,5\n".encode("cp1252"))
    flags = "--delimiter : --decimal , --encoding cp1252 --skip-rows 1 --no-header --na-values -,x"
    assert learn("d.csv", *flags.split()).variables == (
        Variable("V1", ("NA", "å")),
        Variable("V2", ("1.5", "2.5")),
    )


def test_rows_with_blanks_are_used(cli):
    Path("d.csv").write_text("A,B\n1,\n,x\n0,\n1,\n,y\n")
    outcome = cli(
        "learn", "d.csv", "-o", "m.json", "--json", "--pseudo-count", 0, "--max-parents", 0
    )
    model = bncli.read_network("m.json")
    assert json.loads(outcome.out)["rows"] == 5
    assert model.variables[0].states == ("0", "1")
    assert model.tables[0] == pytest.approx([1 / 3, 2 / 3], abs=0.01)
    assert "5 " in outcome.err and "Note" in outcome.err


def test_a_constant_column_stays_in_the_model(cli, frame):
    frame.assign(site="x").to_csv("d.csv", index=False)
    assert "constant, so kept without arcs: 'site'" in cli("learn", "d.csv", "-o", "m.json").err
    model = bncli.read_network("m.json")
    assert model.variables[-1] == Variable("site", ("x",))
    assert not any("site" in arc for arc in model.arcs)
    assert set(bncli.predict(model, frame, ["site"])["P(site=x)"].round(12)) == {1}


def test_declared_states_keep_their_order_and_may_be_unseen(learn):
    Path("d.csv").write_text("pain,b\nno,x\nNA,x\nno,y\n")
    Path("s.yaml").write_text("pain: [yes, no, NA]\n")
    model = learn("d.csv", "--states", "s.yaml", "--max-parents", 0)
    assert model.variables[0].states == ("yes", "no", "NA")
    assert model.tables[0] == pytest.approx([1 / 6, 3 / 6, 2 / 6])


def test_a_weight_counts_as_copies(learn, frame):
    random = np.random.default_rng(1)
    frame["level"], weights = random.normal(frame["age"]), random.integers(0, 4, len(frame))
    frame.assign(w=weights).to_csv("d.csv", index=False)
    weighted = learn("d.csv", "--weights", "w", "--bins", 3)
    copied = bncli.learn(frame.loc[frame.index.repeat(weights)], bins=3)
    assert_same(weighted, copied)
    assert weighted.learned["bic"] == pytest.approx(copied.learned["bic"])


@pytest.mark.parametrize("search", ["greedy", "anneal", "order"])
def test_constraints_hold(learn, frame, search):
    flags = ["d.csv", "--score", "bic", "--search", search]
    flags += ["--iterations", 2000] * (search == "anneal")
    arcs = learn(*flags, "--require", "coin", "age", "--forbid", "smoker", "disease").arcs
    assert ("coin", "age") in arcs
    assert ("disease", "smoker") in arcs
    Path("t.yaml").write_text("- [age]\n- [smoker]\n- [disease]\n")
    assert set(learn(*flags, "--tiers", "t.yaml").arcs) == {
        ("age", "smoker"),
        ("smoker", "disease"),
    }
    assert learn(*flags, "--max-parents", 0).arcs == []


def test_a_column_in_no_tier_is_free(frame):
    arcs = bncli.learn(frame, tiers=[["age"], ["disease"]], require=[("smoker", "age")]).arcs
    assert {frozenset(arc) for arc in arcs} >= {frozenset({"smoker", "disease"})}


def test_a_given_structure_is_fitted_by_name(cli, frame):
    variables = [Variable("coin", ("1", "0", "edge")), Variable("disease", ("no", "yes"))]
    given = Network(variables, [(), (0,)], [np.full(3, 1 / 3), np.full((3, 2), 0.5)])
    bncli.write_network(given, "g.json")
    outcome = cli("learn", "d.csv", "--structure", "g.json", "--pseudo-count", 0, "-o", "m.json")
    assert "'smoker', 'age'" in outcome.err and "do not fit: 'disease'" in outcome.err
    model = bncli.read_network("m.json")
    assert model.variables == (Variable("disease", ("0", "1")), variables[0])
    assert model.arcs == [("coin", "disease")]
    shares = frame.groupby("coin")["disease"].mean()
    assert model.tables[0][:, 1] == pytest.approx([shares[1], shares[0], 0.5])


def test_a_family_too_wide_to_fit_is_refused_by_name(cli):
    names = [f"x{i}" for i in range(70)]
    frame = pd.DataFrame(np.arange(710).reshape(10, 71) % 2, columns=[*names, "Y"])
    with pytest.raises(bncli.TooLarge, match=f"'Y'.*{2**71:,}"):
        bncli.learn(frame, require=[(name, "Y") for name in names])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--require age coin --require coin age", "cycle"),
        ("--require age coin --forbid age coin", "also forbidden"),
        ("--forbid age cion", "did you mean 'coin'"),
        ("--require age coin --require smoker coin --max-size 9", "required arcs alone need 10"),
        ("--require age coin --max-parents 0", "--max-parents is 0"),
        ("--lambda 0", "(0, 1]"),
        ("--search ges --require age coin", "cannot honour --require"),
        ("--search pc --score bic", "takes no score"),
        ("--search tan", "needs --class"),
        ("--ess 2", "needs --score bdeu"),
        ("--max-size 50 --time-limit 1 --iterations 9", "not both"),
        ("--structure asia --score bic", "--structure skips the search"),
        ("--structure asia", "d.csv: the structure needs a column 'asia'"),
        ("--ignore cion", "d.csv: --ignore: there is no column 'cion'"),
        ("--tiers no.yaml", "no.yaml: No such file"),
    ],
)
def test_a_refusal_is_one_line_and_keeps_the_old_model(cli, frame, flags, message):
    Path("m.json").write_text("old")
    outcome = cli("learn", "d.csv", "-o", "m.json", *flags.split())
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert message in outcome.err
    assert Path("m.json").read_text() == "old"


def test_the_output_is_checked_before_the_data(cli):
    assert "folder nowhere does not exist" in cli("learn", "no.csv", "-o", "nowhere/m.json").err
    assert "extension" in cli("learn", "no.csv", "-o", "m.csv").err
    assert "-o model.json" in cli("learn", "no.csv").err


def test_a_config_learns_its_runs_and_takes_no_settings(cli):
    config = "name: tiny\nnetwork: asia\ncases: {train: 200, test: 50}\nruns: [{score: bic}]\n"
    Path("c.yaml").write_text(config)
    assert "give only -o" in cli("learn", "c.yaml", "--bins", 3).err
    assert cli("learn", "c.yaml", "-o", "out").status == 0
    assert list(Path("out/tiny/models").iterdir())


def test_an_interrupted_search_still_saves_its_best(cli, frame, monkeypatch):
    def interrupt(chains):
        raise KeyboardInterrupt

    monkeypatch.setattr("bncli.learning.search.anneal.search.Chains.cool", interrupt)
    outcome = cli("learn", "d.csv", "--search", "anneal", "-o", "m.json")
    assert (outcome.status, "interrupted" in outcome.err) == (130, True)
    assert len(bncli.read_network("m.json").arcs) == 2


def test_a_fresh_process_learns_the_same_file(cli, frame):
    frame.assign(twin=frame["smoker"]).to_csv("d.csv", index=False)
    cli("learn", "d.csv", "-o", "here.json")
    settings = {"PYTHONHASHSEED": "7", "BNCLI_THREADS": "3", "PYTHONPATH": str(bundled.ROOT)}
    command = [sys.executable, "-m", "bncli", "learn", "d.csv", "-o", "there.json"]
    subprocess.run(command, env=os.environ | settings, check=True, capture_output=True)
    assert Path("here.json").read_text() == Path("there.json").read_text()
