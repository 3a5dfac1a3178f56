import json
from itertools import count, product

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import bncli
from bncli.learning.strategies.target.number import experts, learn


def curved(rows, seed):
    """The target bends with x, has a slope in w that depends on the kind, and noise of 0.3."""
    random = np.random.default_rng(seed)
    x, w = random.uniform(-2, 2, (2, rows)).round(3)
    kind = random.choice(["a", "b"], rows)
    y = 2 * np.cos(2 * x) + np.where(kind == "a", w, -w) + 0.3 * random.normal(size=rows)
    return pd.DataFrame({"x": x, "w": w, "kind": kind, "y": y.round(3)})


def billed(rows, seed):
    """Eight prices, plus a rate times the use, plus noise of 0.1. `last` echoes `use`."""
    random = np.random.default_rng(seed)
    plans, use = random.integers(2, size=(rows, 8)), random.normal(size=rows)
    y = plans @ np.arange(3, 11) + 4 * use + 0.1 * random.normal(size=rows)
    table = pd.DataFrame(np.where(plans, "yes", "no")).add_prefix("plan")
    return table.assign(use=use, last=use + 0.1 * random.normal(size=rows), y=y).round(3)


@pytest.fixture(scope="module")
def model():
    return bncli.learn(curved(400, 0), target="y")


def test_a_curve_is_found_and_claimed_honestly(model):
    found, claimed = bncli.evaluate(model, curved(3000, 1)), model.learned["target"]
    assert found["rmse"] < 0.4 and 0.87 <= found["coverage"] <= 0.93
    assert 0.95 * found["rmse"] < claimed["rmse"] < 1.2 * found["rmse"]
    assert model.jt_size <= 10_000


def test_with_fewer_inputs_the_answer_is_the_true_one(model):
    """Without the kind, w says nothing of the mean; and without any input, nor does x."""
    x = np.linspace(-1.8, 1.8, 10)
    found = bncli.predict(model, pd.DataFrame({"x": x, "w": 1.0}))["y_predicted"]
    np.testing.assert_allclose(found, 2 * np.cos(2 * x), atol=0.5)
    prior, y = bncli.Engine(model).query().numbers["y"], curved(400, 0)["y"]
    assert (prior.mean, prior.sd) == pytest.approx((y.mean(), y.std()), abs=0.15)


def batched(settings, seed):
    """Ten neighbouring rows share each setting, on which the target depends in a rough way."""
    random, x = np.random.default_rng(seed), settings.repeat(10, 0)
    u = random.uniform(-2, 2, len(x))
    y = np.sin(2 * x[:, 0]) * x[:, 1] + x[:, 2] ** 2 + u + 0.2 * random.normal(size=len(x))
    return pd.DataFrame(x).add_prefix("x").assign(u=u, y=y).round(3)


@pytest.mark.slow
def test_familiar_batches_are_spared_the_wide_intervals_of_new_ones(monkeypatch):
    known, new = np.split(np.random.default_rng(0).normal(size=(360, 4)), [60])
    twinned = bncli.learn(batched(known, 0), target="y")
    monkeypatch.setattr(learn, "with_twins", lambda plain, *_: plain)
    plain = bncli.learn(batched(known, 0), target="y")

    def width(model):
        found = bncli.predict(model, batched(known, 1))
        return (found["y_high"] - found["y_low"]).median()

    assert width(twinned) < 0.9 * width(plain) and twinned.jt_size <= 10_000
    assert bncli.evaluate(twinned, batched(known, 1))["coverage"] > 0.88
    assert bncli.evaluate(twinned, batched(new, 1))["coverage"] > 0.88


def test_twins_stay_within_the_budget():
    table = batched(np.random.default_rng(0).normal(size=(30, 4)), 0)
    assert bncli.learn(table, target="y", max_size=1000).jt_size <= 1000


def test_a_sum_is_exact_and_an_echo_stands_in():
    model, new = bncli.learn(billed(150, 0), target="y"), billed(1000, 1)
    assert bncli.evaluate(model, new)["rmse"] < 0.12
    assert bncli.evaluate(model, new.drop(columns="use"))["rmse"] < 0.45


def test_no_warp_breaks_an_exact_sum():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"x": random.normal(size=100), "y": random.lognormal(size=100)})
    model = bncli.learn(table := table.assign(z=table.sum(axis=1)), target="y")
    assert bncli.evaluate(model, table)["rmse"] < 1e-4


def test_a_small_budget_is_kept_and_a_larger_one_named(caplog):
    model = bncli.learn(billed(200, 0), target="y", max_size=60)
    assert model.jt_size <= 60 and "try max_size=10000" in caplog.text


def test_noise_gets_its_prior(caplog):
    table = curved(80, 0).assign(y=np.random.default_rng(1).normal(size=80))
    model = bncli.learn(table, target="y")
    assert "nothing predicted 'y'" in caplog.text
    np.testing.assert_allclose(
        bncli.predict(model, table)["y_predicted"], table["y"].mean(), atol=0.05
    )


@pytest.mark.slow
def test_blanks_in_inputs_and_target():
    table = curved(400, 0)
    holed = table.mask(np.random.default_rng(0).random(table.shape) < 0.15)
    assert bncli.evaluate(bncli.learn(holed, target="y"), curved(1000, 1))["rmse"] < 0.45


@pytest.mark.parametrize(
    "limits",
    [
        {"tiers": [["kind"], ["y"], ["x", "w"]]},
        {"forbid": [("x", "y"), ("kind", "y")], "require": [("w", "y")]},
        {"require": [("y", "x"), ("kind", "w")]},
        {"max_parents": 1},
        {"max_size": 12},
    ],
)
def test_constraints_hold(limits):
    model, tiers = bncli.learn(curved(60, 0), target="y", **limits), limits.get("tiers", [])
    backward = [arc for i, t in enumerate(tiers) for u in tiers[:i] for arc in product(t, u)]
    assert set(limits.get("require", [])) <= set(model.arcs)
    assert not {*limits.get("forbid", []), *backward} & set(model.arcs)
    assert max(map(len, model.parents)) <= limits.get("max_parents", 9)
    assert model.jt_size <= limits.get("max_size", 10_000)


@pytest.mark.parametrize(
    "change",
    [
        lambda table: table[:10],
        lambda table: table[["y"]],
        lambda table: table[["kind", "y"]],
        lambda table: table.assign(twin=table["x"], same=1.5, y=table["x"] + table["w"]),
        lambda table: table.assign(y=table["y"] * 1e90, x=table["x"] * 1e-200),
        lambda table: table.assign(x=table["x"].where(table.index != 3, 1e99)),
    ],
    ids=["ten rows", "no input", "no number", "exact sum", "extreme units", "far value"],
)
def test_odd_tables_give_finite_answers(change):
    table = change(curved(50, 0))
    model = bncli.learn(table, target="y")
    found = bncli.predict(model, table)[["y_low", "y_predicted", "y_high"]]
    assert np.isfinite(found).all(axis=None) and (found["y_low"] <= found["y_high"]).all()
    json.dumps(dict(model.learned), allow_nan=False)


@pytest.mark.parametrize("limit", [1, 100, 1000])
def test_a_time_limit_leaves_a_model(monkeypatch, limit):
    """The clock ticks whenever it is read, as it is at each step of a fit."""
    monkeypatch.setattr("bncli.learning.deadline.work_clock", (clock := count()).__next__)
    model = bncli.learn(curved(300, 0), target="y", time_limit=limit)
    assert model.learned["timed_out"] and next(clock) < 1.1 * limit + 50
    assert bncli.evaluate(model, curved(500, 1))["rmse"] < (1 if limit == 1000 else 2)


def test_ctrl_c_leaves_a_model(caplog):
    def progress(done, total, text):
        if text.startswith("fold 2"):
            raise KeyboardInterrupt

    model = bncli.learn(billed(200, 0), target="y", progress=progress)
    assert "not checked on held-out rows" in caplog.text
    assert bncli.evaluate(model, billed(500, 1))["rmse"] < 0.2


def test_the_gradient_is_that_of_the_score():
    random, k, cards = np.random.default_rng(0), 3, np.array([2, 3])
    shapes = [k, (k, 2), (k, 2), (k, 5), k, (k, 2), 2, k]
    parts = [random.normal(size=shape) / 2 for shape in shapes]
    states = experts.States(cards, np.array([0.3, 0.7, 0.2, 0.3, 0.5]))
    known, codes = 1.0 * (random.random((8, 2)) < 0.6), random.integers(-1, cards, (8, 2))
    x, y, whole = random.normal(size=(8, 2)) * known, random.normal(size=8), np.arange(8) < 3
    absent = np.eye(k, dtype=bool)[random.integers(k, size=8)]

    def score(flat):
        pieces = np.split(flat, np.cumsum([part.size for part in parts]))
        m = experts.Experts(*(a.reshape(b.shape) for a, b in zip(pieces, parts, strict=False)))
        total, misses = 0.0, []
        for row in range(8):
            p, mean, variance = (
                np.exp(m.weights) / np.exp(m.weights).sum(),
                m.levels,
                np.exp(m.noise),
            )
            for j, slope in enumerate((m.slopes + m.shared).T):
                if known[row, j]:
                    p = p * stats.norm.pdf(x[row, j], m.centres[:, j], np.exp(m.spreads[:, j] / 2))
                    mean = mean + slope * (x[row, j] - m.centres[:, j])
                else:
                    variance = variance + slope**2 * np.exp(m.spreads[:, j])
            for code, odds in zip(
                codes[row], np.split(states.frequencies * np.exp(m.tilts), [2], 1), strict=True
            ):
                p = p * (odds[:, code] / odds.sum(1) if code >= 0 else 1)
            gate = p * ~absent[row] / (p * ~absent[row]).sum()
            total += np.log(gate @ stats.norm.pdf(y[row], mean, variance**0.5)) + 0.15 * np.log(
                p.sum()
            )
            misses.append((y[row] - gate @ mean) ** 2)
        return total - 2 * sum(
            rows.sum() * np.log(np.mean(misses, where=rows)) for rows in (whole, ~whole)
        )

    indicators = np.hstack(
        [np.eye(n + 1)[code, :-1] for n, code in zip(cards, codes.T, strict=True)]
    )
    cases = experts.Cases(x, known, indicators, y, whole)
    found = experts.gradient(experts.Experts(*parts), states, cases, absent)
    flat = np.concatenate([part.ravel() for part in parts])
    slopes = np.concatenate([part.ravel() for part in found])
    np.testing.assert_allclose(slopes, optimize.approx_fprime(flat, score), atol=1e-4)
