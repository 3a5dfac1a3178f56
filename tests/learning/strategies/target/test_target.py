import json
from itertools import count, product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bncli


def planted(rows, seed):
    """A table, and the true P(y = yes): a trend in x, an effect of a, and b xor c."""
    random = np.random.default_rng(seed)
    x, (a, b, c, noise) = random.normal(size=rows), random.integers(2, size=(4, rows))
    p = 1 / (1 + np.exp(-(x + a - 2 + 3 * (b ^ c))))
    echo = np.where(random.random(rows) < 0.9, a, 1 - a)
    y = np.where(random.random(rows) < p, "yes", "no")
    return pd.DataFrame({"x": x, "a": a, "b": b, "c": c, "echo": echo, "noise": noise, "y": y}), p


@pytest.fixture(scope="module")
def train():
    return planted(2000, 0)[0]


@pytest.fixture(scope="module")
def model(train):
    return bncli.learn(train, target="y")


def divergence(model):
    test, p = planted(3000, 1)
    q = bncli.predict(model, test, ["y"])["P(y=yes)"]
    return float((p * np.log(p / q) + (1 - p) * np.log((1 - p) / (1 - q))).mean())


def test_a_planted_conditional_is_found(model):
    assert divergence(model) < 0.01
    assert ["b", "c"] in model.learned["target"]["interactions"]
    assert (model.target, model.jt_size <= 10_000) == ("y", True)


def test_the_model_is_still_a_joint_one(model, train):
    engine = bncli.Engine(model)
    assert engine.query({"echo": 1}).marginals["a"]["1"] == pytest.approx(0.9, abs=0.03)
    for state in (0, 1):  # the echo stands in for a
        rate = (train["y"][train["echo"] == state] == "yes").mean()
        assert engine.query({"echo": state}).marginals["y"]["yes"] == pytest.approx(rate, abs=0.025)


def test_without_evidence_the_classes_have_their_frequencies():
    """Copies of an input, which the budget cannot join, would bend the target's marginal."""
    random = np.random.default_rng(0)
    x = random.random((3000, 3)) < [0.5, 0.5, 0.2]
    y = random.random(3000) < 1 / (1 + np.exp(5 - 3 * x.sum(1)))
    table = pd.DataFrame(np.c_[x, x, x]).assign(y=y)
    prior = bncli.Engine(bncli.learn(table, target="y", max_size=36)).query().marginals["y"]
    assert prior["True"] == pytest.approx(y.mean())


def test_validation_rows_decide_how_far_to_trust_the_fit(train, caplog):
    other = planted(500, 2)[0]
    trusting = bncli.learn(train, target="y", valid=other, best_fit=True)
    held_out = bncli.evaluate(trusting, other)["log_loss"]
    assert trusting.learned["target"]["log_loss"] == pytest.approx(held_out)
    bncli.learn(train, target="y", valid=other.assign(y=other["y"].to_numpy()[::-1]))
    assert "nothing predicted" in caplog.text


@pytest.mark.parametrize("y", [["u", "v"], ["u", "v", None], ["u", None, None, "v", "v", "v"]])
@pytest.mark.parametrize("inputs", [0, 1])
def test_a_handful_of_rows_gives_the_prior(y, inputs):
    table = pd.DataFrame({"y": y, "x": np.arange(len(y)) / 2}).iloc[:, : 1 + inputs]
    assert not bncli.learn(table, target="y").arcs


def test_a_seed_gives_one_model(train, model):
    again = bncli.learn(train, target="y")
    assert all(map(np.array_equal, again.tables, model.tables))


def test_blanks_in_inputs_and_target(train, caplog):
    holed = train.mask(np.random.default_rng(0).random(train.shape) < 0.2)
    assert divergence(bncli.learn(holed, target="y")) < 0.03
    assert f"{holed['y'].isna().sum()} rows lack 'y'" in caplog.text


def test_weights_count_as_rows(train):
    rows = train.drop(columns="x")
    counted = rows.value_counts().reset_index()
    models = bncli.learn(rows, target="y"), bncli.learn(counted, target="y", weights="count")
    plain, weighted = (bncli.predict(m, counted, ["y"])["P(y=yes)"] for m in models)
    np.testing.assert_allclose(weighted, plain, atol=0.03)


def test_many_classes():
    alarm = bncli.read_network("alarm")
    keep = ["VENTLUNG", "MINVOL", "EXPCO2", "VENTALV", "INTUBATION", "PRESS", "HR"]
    train, test = (bncli.sample(alarm, 3000, seed=seed)[keep] for seed in (0, 1))
    found = bncli.evaluate(bncli.learn(train, target="VENTLUNG"), test)
    assert found["log_loss"] < bncli.evaluate(alarm, test, "VENTLUNG")["log_loss"] + 0.03


def test_a_target_of_noise_gets_its_prior(train, caplog):
    noise = train.assign(y=np.random.default_rng(5).permutation(train["y"]))
    model = bncli.learn(noise, target="y")
    predicted = bncli.predict(model, noise, ["y"])["P(y=yes)"]
    np.testing.assert_allclose(predicted, (noise["y"] == "yes").mean(), atol=1e-3)
    assert "nothing predicted 'y'" in caplog.text
    assert all("y" not in arc for arc in model.arcs) and model.arcs


@pytest.mark.parametrize("budget", [14, 17, 25, 40, 90, 200])
def test_no_budget_is_exceeded(train, budget):
    assert (
        bncli.learn(train[:500].assign(k=1), target="y", max_size=budget + 1).jt_size <= budget + 1
    )


def test_a_small_budget_goes_to_the_inputs_that_matter(train):
    model = bncli.learn(train.assign(x=train["x"] > 0), target="y", max_size=14)
    assert ("y", "x") in model.arcs and ("y", "noise") not in model.arcs


@pytest.mark.parametrize(
    ("limits", "most_divergence"),
    [
        ({"tiers": [["x", "a", "b", "c", "echo", "noise"], ["y"]]}, 0.015),
        ({"tiers": [["b", "c"], ["y"], ["x", "a"]]}, 0.015),
        ({"forbid": [("y", "a"), ("b", "c")], "require": [("noise", "x")]}, 0.015),
        ({"require": [("a", "y"), ("x", "y")], "forbid": [("a", "x"), ("x", "a")]}, 0.03),
        ({"forbid": [("y", "x"), ("x", "y")]}, 0.2),
        ({"max_parents": 1}, 0.3),
        ({"max_family_size": 8}, 0.3),
    ],
)
def test_constraints_hold(train, limits, most_divergence):
    model = bncli.learn(train, target="y", **limits)
    tiers = limits.get("tiers", [])
    backward = [arc for i, t in enumerate(tiers) for u in tiers[:i] for arc in product(t, u)]
    assert set(limits.get("require", [])) <= set(model.arcs)
    assert not {*limits.get("forbid", []), *backward} & set(model.arcs)
    assert max(map(len, model.parents)) <= limits.get("max_parents", 9)
    assert all(
        table.size <= limits.get("max_family_size", 10_000)
        for table, parents in zip(model.tables, model.parents, strict=True)
        if parents
    )
    assert divergence(model) < most_divergence


@pytest.mark.parametrize("calls", [0, 5, 60, 130, 400])
def test_ctrl_c_leaves_a_model(train, calls, caplog):
    ticks = count()

    def progress(done, total, text):
        if text != "reading" and next(ticks) == calls:
            raise KeyboardInterrupt

    model = bncli.learn(train, target="y", progress=progress)
    assert "interrupted" in caplog.text and model.jt_size <= 10_000
    assert divergence(model) < (0.02 if calls == 400 else 0.35)


def test_a_time_limit_says_that_it_cut_in(train, monkeypatch, caplog):
    monkeypatch.setattr("bncli.learning.deadline.work_clock", count().__next__)
    model = bncli.learn(train, target="y", time_limit=40)
    assert "time_limit" in caplog.text and "not checked on held-out rows" in caplog.text
    assert model.learned["target"]["log_loss"] is None


def test_the_command_reports_its_held_out_loss(cli, train):
    train[:600].to_csv("rows.csv", index=False)
    status, out, _ = cli("learn", "rows.csv", "--target", "y", "-o", "m.json", "--json")
    chosen = json.loads(out)["target"]
    assert status == 0 and chosen["log_loss"] < chosen["prior_log_loss"]
    assert "Target          y" in cli("evaluate", "m.json", "rows.csv").out
    train[:9].assign(y=None).to_csv("new.csv", index=False)
    assert "Log-likelihood" in cli("evaluate", "m.json", "new.csv").out


def test_a_frontier_follows_the_log_loss(cli, train):
    train.drop(columns="x").to_csv("rows.csv", index=False)
    status, out, _ = cli("frontier", "rows.csv", "--target", "y", "-o", "out")
    table = pd.read_csv("out/frontier.csv")
    assert status == 0 and "Log-loss" in out and table["log_loss"].is_monotonic_decreasing
    knee = bncli.read_network(Path("out", table["model"][table["knee"]].item()))
    assert ["b", "c"] in knee.learned["target"]["interactions"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--target yy", "there is no column 'yy'; did you mean 'y'"),
        ("--target y --ignore y", "cannot also be left out"),
        ("--target same", "has one class only"),
        ("--target blank", "holds no values"),
        ("--target y --search ges", "cannot honour --search"),
        ("--target y --structure asia", "cannot honour --target"),
        ("--target y --max-size 5", "the smallest budget that can be met"),
    ],
)
def test_refusals(cli, train, flags, message):
    train[:50].assign(same=1, blank=None).to_csv("rows.csv", index=False)
    status, _, err = cli("learn", "rows.csv", "-o", "m.json", *flags.split())
    assert status == 2 and message in err
