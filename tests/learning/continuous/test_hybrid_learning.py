"""Learning networks with continuous variables, from tables to networks."""

import numpy as np
import pandas as pd
import pytest

import bncli
from bncli.inference.propagator import log_probabilities
from bncli.learning.constraints import BudgetTooSmall
from bncli.learning.continuous.expectation import HybridEStep
from bncli.learning.options.settings import parse_options
from bncli.learning.pipeline import learn
from bncli.learning.strategies.continuous import detail
from bncli.model.sampling import forward_sample, hide
from bncli.tables.encoding.encode import encode
from tests.inference.naive_hybrid import random_hybrid

TRUE_ARCS = {("kind", "shift"), ("kind", "a"), ("a", "b"), ("b", "d"), ("c", "d"), ("shift", "c")}


def plant(rows, seed=0, blanks=0.0):
    rng = np.random.default_rng(seed)
    kind = rng.integers(3, size=rows)
    shift = rng.random(rows) < 0.2 + 0.3 * kind
    a = 2 * kind + rng.normal(size=rows)
    b, c = 10 - 3 * a + rng.normal(size=rows), 4 * shift + rng.normal(size=rows)
    frame = pd.DataFrame({"a": a, "kind": np.array([*"xyz"])[kind], "b": b, "c": c})
    frame["shift"], frame["d"] = np.where(shift, "night", "day"), b + 2 * c + rng.normal(size=rows)
    return frame.mask(rng.random(frame.shape) < blanks)


def rings(rows, seed=0):
    rng = np.random.default_rng(seed)
    angle, wide = rng.uniform(0, 2 * np.pi, rows), rng.random(rows) < 0.5
    x, y = (1 + wide) * np.array([np.cos(angle), np.sin(angle)]) + rng.normal(0, 0.05, (2, rows))
    return pd.DataFrame({"x": x, "y": y, "ring": np.where(wide, "outer", "inner")})


def mean_ll(network, frame):
    variables = {name: network.variables[network.names.index(name)] for name in frame}
    data = encode(frame, states=variables, continuous=True)
    return log_probabilities(network, data.codes, data.numbers).mean()


def skeleton(arcs):
    return set(map(frozenset, arcs))


@pytest.mark.parametrize("blanks", [0, 0.25])
@pytest.mark.parametrize("search", ["greedy", "anneal"])
def test_a_known_network_is_found(search, blanks):
    network = bncli.learn(plant(4000, blanks=blanks), search=search, score="bic")
    assert skeleton(TRUE_ARCS) <= skeleton(network.arcs)
    assert len(network.arcs) <= len(TRUE_ARCS) + 2 * (search == "greedy")
    assert not any(network.variables[v].measurement.warp for v in network.continuous)


def test_noise_gets_hardly_an_arc_by_default():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 20))).rename(columns=str)
    assert len(bncli.learn(noise).arcs) <= 3


def test_a_fixed_graph_without_a_prior_is_least_squares():
    frame = plant(500).assign(d=lambda frame: np.exp(frame.d / 10))
    arcs = [("a", "d"), ("kind", "d"), ("c", "d")]
    network = bncli.learn(frame, structure=arcs, pseudo_count=0)
    for kind, rows in frame.groupby("kind"):
        solution, (squares,) = np.linalg.lstsq(np.c_[np.ones(len(rows)), rows.a, rows.c], rows.d)[
            :2
        ]
        expected = [*solution, squares / (len(rows) - 3)]
        np.testing.assert_allclose(network.table("d").loc[kind], expected, rtol=1e-9)


def test_em_recovers_a_regression_whose_blanks_depend_on_the_parent():
    frame = plant(20_000)[["a", "b"]]
    frame.loc[frame.a > 2, "b"] = np.nan
    network = bncli.learn(frame, structure=[("b", "a")], pseudo_count=0)
    whole = plant(20_000)
    np.testing.assert_allclose(network.tables[1], [whole.b.mean(), whole.b.var()], rtol=0.02)


@pytest.mark.parametrize("unmeasured", [8, 300])
@pytest.mark.parametrize("settings", [{}, {"best_fit": True}])
def test_a_kind_that_is_never_measured_gets_ordinary_numbers(unmeasured, settings):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(600, 4)), columns=[*"stuv"])
    kind = rng.integers(3, size=600)
    y = np.array([1, -1, 0.3])[kind] * frame.sum(axis=1) + rng.normal(0, 0.2 + 0.9 * kind)
    kind[rng.choice(600, unmeasured, replace=False)] = 3
    frame["kind"], frame["y"] = np.array([*"abcz"])[kind], y.where(kind < 3)
    rows = bncli.sample(bncli.learn(frame, **settings), 20_000, seed=0)
    assert 0.5 < rows.y[rows.kind == "z"].std() / frame.y.std() < 1.2
    assert rows[rows.kind == "a"].corr(numeric_only=True).y.drop("y").max() > 0.4


@pytest.mark.parametrize("pseudo_count", [0, 1])
def test_fewer_readings_than_coefficients_keep_their_spread(pseudo_count):
    rng = np.random.default_rng(0)
    site = np.r_[rng.integers(3, size=25), rng.integers(60, size=375)]
    frame = pd.DataFrame({"site": [f"s{k}" for k in site], "y": rng.normal(size=400)})
    frame.loc[25:, "y"] = np.nan
    network = bncli.learn(frame, structure=[("site", "y")], pseudo_count=pseudo_count)
    assert 0.8 < bncli.sample(network, 5000, seed=0).y.std() / frame.y.std() < 1.7


@pytest.mark.parametrize("settings", [{}, {"max_size": 60}, {"structure": sorted(TRUE_ARCS)}])
def test_weights_count_as_copies(settings):
    frame = plant(600).round(0).assign(w=np.random.default_rng(0).integers(1, 3, 600))
    frame[["a", "b", "c", "d"]] += plant(600, 1)[["a", "b", "c", "d"]].round(2) / 10
    copies = frame.loc[frame.index.repeat(frame.w)].drop(columns="w")
    weighted, copied = bncli.learn(frame, weights="w", **settings), bncli.learn(copies, **settings)
    assert skeleton(weighted.arcs) == skeleton(copied.arcs)
    assert weighted.learned["ll"] == pytest.approx(copied.learned["ll"], rel=1e-6)


SETTINGS = [
    {"search": "greedy", "score": "bic"},
    {"search": "greedy", "score": "jtc"},
    {"score": "aic", "iterations": 20_000},
    {"hidden": 2, "iterations": 20_000},
    {"tables": "loglinear", "iterations": 20_000},
    {"best_fit": True, "iterations": 5_000},
]


@pytest.mark.parametrize("seed", range(24))
def test_the_budget_holds_and_the_likelihood_is_the_engines(seed):
    rng, settings = np.random.default_rng(seed), SETTINGS[seed % len(SETTINGS)]
    data = forward_sample(random_hybrid(seed, discrete=6), 300, seed)
    data = hide(data, 0.1, seed) if seed % 4 == 3 else data
    least = sum(3 if each.continuous else each.card for each in data.variables)
    budget = int(settings.get("hidden", 1) * least * rng.choice([1, 1.3, 2, 4, 20]))
    network = learn(data, parse_options({"max_size": budget, **settings}))
    assert network.jt_size <= budget
    logs = log_probabilities(network, data.codes, data.numbers)
    assert network.learned["ll"] == pytest.approx(logs.sum(), rel=1e-7)


def test_more_budget_fits_better_and_the_least_is_named():
    frame = plant(2000)
    with pytest.raises(BudgetTooSmall, match="needs 17 entries"):
        bncli.learn(frame, max_size=16)
    with pytest.raises(BudgetTooSmall) as refusal:
        bncli.learn(frame, max_size=30, hidden=3)
    assert bncli.learn(frame, max_size=refusal.value.smallest, hidden=3).hidden
    fits = [bncli.learn(frame, max_size=size).learned["ll"] for size in (17, 20, 40, 200)]
    assert fits == sorted(set(fits))


def test_annealing_mends_what_greedy_search_gets_wrong():
    rng, columns = np.random.default_rng(0), []
    for _ in range(14):
        parents = rng.permutation(len(columns))[:3]
        columns.append(
            sum(rng.uniform(0.5, 1) * columns[u] for u in parents) + rng.normal(size=2000)
        )
    frame = pd.DataFrame(dict(zip("nmlkjihgfedcba", columns[::-1], strict=True)))
    greedy, annealed = (bncli.learn(frame, search=s, score="bic") for s in ("greedy", "anneal"))
    assert annealed.learned["bic"] > greedy.learned["bic"] + 10


@pytest.mark.parametrize("more", [{}, {"max_size": 80}, {"max_size": 400, "best_fit": True}])
def test_constraints_hold(more):
    limits = {"require": [("d", "a"), ("shift", "a")], "forbid": [("b", "d"), ("d", "b")]}
    tiers = [["kind", "shift"], ["c"], ["b"]]
    network = bncli.learn(plant(1000), **limits, tiers=tiers, max_parents=3, **more)
    assert set(limits["require"]) <= set(network.arcs)
    assert not {*limits["forbid"], ("b", "c")} & set(network.arcs)
    assert max(map(len, network.parents)) <= 3
    assert network.jt_size <= more.get("max_size", np.inf)


@pytest.mark.parametrize(
    "settings",
    [
        {"require": [("a", "b"), ("b", "kind")]},
        {"structure": [("a", "b"), ("b", "kind")]},
        {"tiers": [["a", "b"], ["kind"]]},
    ],
)
def test_a_measurement_before_a_discrete_variable_is_binned(settings, caplog):
    network = bncli.learn(plant(1000), **settings)
    assert [network.names[v] for v in network.continuous] == ["c", "d"]
    assert {("a", "kind"), ("b", "kind")} & set(network.arcs)
    assert "a parent of a discrete one: 'a', 'b'" in caplog.text


def test_lumps_are_binned_unless_the_column_is_part_of_a_sum(caplog):
    rng = np.random.default_rng(0)
    x, y, z = rng.normal(50, 30, (3, 4000)).round(2)
    x, y = (np.where(rng.random(4000) < 0.8, (each / 10).round() * 10, each) for each in (x, y))
    network = bncli.learn(pd.DataFrame({"x": x, "y": y, "z": z, "sum": (y + z).round(2)}))
    assert [each.continuous for each in network.variables] == [False, True, True, True]
    assert "their values come in lumps: 'x'" in caplog.text


def test_a_hidden_variable_and_best_fit_follow_a_curve():
    train, test = rings(1500), rings(1000, 1)
    plain, hidden = bncli.learn(train), bncli.learn(train, hidden=8)
    best = bncli.learn(train, best_fit=True, max_size=2000)
    truth = -np.log(2 * 2 * np.pi * 2**0.5 * 0.05 * (2 * np.pi * np.e) ** 0.5)
    assert mean_ll(plain, test) + 0.5 < mean_ll(hidden, test) < mean_ll(best, test)
    assert mean_ll(best, test) > truth - 0.2
    assert best.jt_size <= 2000


def test_best_fit_finds_a_sum_of_many_discrete_effects():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(3, size=(1400, 6)), columns=[*"abcdef"])
    frame["bill"] = frame @ np.arange(5.0, 11.0) + rng.normal(size=1400)
    network = bncli.learn(frame[:700], best_fit=True, max_size=5000, iterations=5000)
    assert mean_ll(network, frame[700:]) > -6 * np.log(3) - np.log(2 * np.pi * np.e) / 2 - 0.1


ODD = {
    "a duplicate": lambda frame: frame.assign(e=frame.a),
    "an exact sum": lambda frame: frame.assign(e=frame.a + frame.b),
    "a constant": lambda frame: frame.assign(e=2.5),
    "1e99": lambda frame: frame.assign(e=frame.a * 1e99),
    "1e-300": lambda frame: frame.assign(e=frame.a * 1e-300),
    "one 1e99": lambda frame: frame.assign(e=frame.a.mask(frame.index == 3, 1e99)),
    "a far mean": lambda frame: frame.assign(e=frame.a + 1e12),
    "ten rows": lambda frame: frame[:10],
    "nearly all blank": lambda frame: frame.assign(a=frame.a[:7]),
    "no whole row": lambda frame: frame.mask(np.eye(6, dtype=bool)[frame.index % 6]),
}


@pytest.mark.parametrize(
    "settings",
    [{}, {"hidden": 3}, pytest.param({"best_fit": True, "max_size": 300}, marks=pytest.mark.slow)],
)
@pytest.mark.parametrize("odd", ODD)
def test_odd_tables_give_proper_models(odd, settings):
    frame = ODD[odd](plant(200))
    network = bncli.learn(frame, **settings, **({"iterations": 2000} if len(settings) > 1 else {}))
    assert network.continuous
    assert network.learned["ll"] == pytest.approx(mean_ll(network, frame) * len(frame), rel=1e-3)


def test_best_fit_draws_the_heaps_of_a_binned_column():
    rng = np.random.default_rng(0)
    heaps = np.r_[0, rng.choice(10_000, 60, replace=False)]
    frame = pd.DataFrame({"x": rng.normal(size=4000), "paid": rng.choice(heaps, 4000)})
    frame.loc[rng.random(4000) < 0.3, "paid"] = 0

    def on_heaps(**settings):
        return bncli.sample(bncli.learn(frame, **settings), 4000)["paid"].isin(heaps).mean()

    assert on_heaps(best_fit=True, max_size=50_000, hidden=2) > 0.9 > 0.75 > on_heaps()


@pytest.mark.parametrize("validated", [False, True])
def test_best_fit_matches_its_warps_to_the_data(validated, monkeypatch):
    def gapped(rows, seed):
        rng = np.random.default_rng(seed)
        size = rng.lognormal(size=rows)
        teeth = rng.integers(8, size=rows) + 0.5 * rng.random(rows)
        return pd.DataFrame({"size": size, "teeth": np.exp(teeth / 2)})

    train, new = gapped(4000, 0), gapped(2000, 1)
    settings = {"best_fit": True, "max_size": 5000, "hidden": 2} | (
        {"valid": new} if validated else {}
    )
    network = bncli.learn(train, **settings)
    assert network.learned["ll"] / len(train) == pytest.approx(mean_ll(network, train))
    if validated:
        assert network.learned["best_fit"]["valid_ll"] == pytest.approx(mean_ll(network, new))
    monkeypatch.setattr(detail, "with_matched_warps", lambda network, _: network)
    assert mean_ll(network, new) > mean_ll(bncli.learn(train, **settings), new) + 0.02


def test_the_figures_of_best_fit_are_in_the_units_of_the_data():
    frame = plant(700).assign(a=lambda f: np.exp(f.a), c=lambda f: 100 * f.c.clip(0))
    train, valid = frame[:500], frame[500:]
    network = bncli.learn(train, best_fit=True, max_size=200, valid=valid, iterations=2000)
    assert network.variables[0].measurement.warp and network.variables[3].edges
    assert network.learned["ll"] == pytest.approx(500 * mean_ll(network, train))
    assert network.learned["best_fit"]["valid_ll"] == pytest.approx(mean_ll(network, valid))


def test_best_fit_with_blanks_and_no_time_does_one_search(caplog):
    network = bncli.learn(plant(300, blanks=0.2), best_fit=True, time_limit=1e-9)
    assert network.learned["timed_out"] and "best_fit" not in network.learned
    assert "leaves no time to choose" in caplog.text


def test_titanic_fills_each_class_with_its_own_ages(corpus):
    table = pd.read_csv(corpus / "targets" / "titanic.csv.gz")
    filled = bncli.predict(bncli.learn(table), table, fill=True).Age[table.Age.isna()]
    found, known = filled.groupby(table.Pclass).mean(), table.groupby("Pclass").Age.mean()
    assert abs(found - known).max() < 4
    assert bncli.learn(table, lam=0.5).learned["options"]["lam"] == 0.5


def test_an_exact_sum_stays_exact():
    frame = np.exp(plant(1000)[["a", "c"]] / 2).round(2).assign(total=lambda f: f.a + f.c)
    drawn = forward_sample(bncli.learn(frame), 1000, 0).numbers
    positive = (drawn[0] > 0) & (drawn[1] > 0)
    assert abs(drawn[0] + drawn[1] - drawn[2])[positive].max() < 0.025


def test_a_hidden_variable_gets_one_pass_of_em_once_the_time_is_up(monkeypatch):
    passes, expect = [], HybridEStep.__call__

    def counted(self, tables):
        passes.append(self.graph.states)
        return expect(self, tables)

    monkeypatch.setattr(HybridEStep, "__call__", counted)
    network = bncli.learn(plant(300, blanks=0.2), hidden=3, time_limit=1e-9)
    assert passes.count(3) == 1
    assert network.hidden and network.learned["timed_out"]


@pytest.mark.parametrize("seed", range(4))
def test_a_mostly_blank_column_is_filled_from_those_that_tell_of_it(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(4000, 3)), columns=["a", "b", "noise"])
    frame["site"] = rng.choice(["north", "south"], 4000)
    truth = frame["a"] - frame["b"] + 2 * (frame["site"] == "north") + rng.normal(0, 0.3, 4000)
    frame["lab"] = truth.where(rng.random(4000) < 0.02)
    filled = bncli.predict(bncli.learn(frame), frame, fill=True)["lab"]
    assert np.sqrt(np.mean((filled - truth) ** 2)) < 0.5
