import math
from functools import cache

import numpy as np
import pytest

import bncli
from bncli.graph.atoms import search_size
from bncli.learning.options.settings import parse_options
from bncli.learning.pipeline import learn
from tests.graph.naive import neighbours
from tests.scoring import naive


def oracle(data, options):
    """Score every move from scratch, with no bounds and nothing kept."""
    family = cache(
        lambda v, others: naive.family_score(data, v, others, options.score, options.lam)
    )
    cost = (1 - options.lam) * math.log(data.rows) / 2 if options.score == "jtc" else 0
    parents, steps = ((),) * len(data.cards), 0
    while True:
        gains, size = {}, search_size(parents, data.cards)
        for edit, dag in neighbours(parents):
            change = search_size(dag, data.cards) - size
            crowded = max(map(len, dag)) > (options.max_parents or math.inf)
            if not crowded and size + change <= (options.max_size or math.inf):
                fit = sum(family(v, dag[v]) - family(v, parents[v]) for v in edit[:2])
                gains[edit, dag] = fit - cost * (max(change, 0) if edit[2] == 0 else change)
        best = max(gains.values(), default=0)
        if best <= 1e-6:
            return parents, steps
        parents, steps = min(k for k, gain in gains.items() if gain >= best - 1e-6)[1], steps + 1


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "settings",
    [
        {"lam": 0.5},
        {"lam": 0.85},
        {"lam": 0.7, "incremental": False},
        {"lam": 0.8, "max_parents": 2},
        {"score": "bic", "lam": 0.8},
        {"score": "bic", "search": "greedy", "max_size": 70},
        {"score": "bdeu"},
    ],
    ids=str,
)
def test_greedy_takes_the_moves_of_the_oracle(settings, seed):
    rng = np.random.default_rng(seed)
    data = naive.dependent_data(rng, rng.integers(2, 4, 6 + seed).tolist(), 600)
    options = parse_options(settings)
    learned = learn(data, options)
    assert (learned.parents, learned.learned["steps"]) == oracle(data, options)


@pytest.mark.parametrize("lam", [0.3, 0.6, 0.9])
def test_full_recompilation_learns_the_same_network(lam):
    rng = np.random.default_rng(0)
    data = naive.dependent_data(rng, rng.integers(2, 4, 70).tolist(), 1000)
    quick, full = (
        learn(data, parse_options({"lam": lam, "incremental": i})) for i in (True, False)
    )
    assert quick.learned["steps"] > 60
    assert (quick.parents, quick.learned["steps"]) == (full.parents, full.learned["steps"])


@pytest.mark.parametrize("states", [(2, 2), (2, 4), (3, 3)], ids=str)
@pytest.mark.parametrize(
    "settings", [{"lam": 0.5}, {"lam": 0.8}, {"score": "aic", "search": "greedy", "max_size": 600}]
)
def test_ruling_out_distant_additions_changes_no_step(monkeypatch, settings, states):
    rng = np.random.default_rng(0)
    cards = rng.integers(states[0], states[1] + 1, 50).tolist()
    data = naive.local_data(rng, cards, 500, reach=4)
    results = []
    for many in (1, math.inf):
        monkeypatch.setattr("bncli.learning.search.greedy._MANY_EDITS", many)
        learned = learn(data, parse_options(settings))
        results.append((learned.parents, learned.learned["steps"]))
    assert results[0] == results[1]


def test_the_bound_on_fit_is_weighted_by_lambda():
    data = naive.dataset([[0] * 8 + [1] * 8] * 2, [2, 2])
    assert learn(data, parse_options({"lam": 0.2})).parents == ((1,), ())


def test_the_result_does_not_depend_on_the_threads(monkeypatch):
    data = naive.dependent_data(np.random.default_rng(0), [3] * 30, 150_000)
    data.codes[7] = data.codes[3]
    results = []
    for threads in "13":
        monkeypatch.setenv("BNCLI_THREADS", threads)
        learned = learn(data, parse_options({"score": "bic"}))
        results.append((learned.parents, learned.learned["bic"]))
    assert results[0] == results[1]


@pytest.mark.parametrize("weight", [1e7, 1e9, 1e12])
@pytest.mark.parametrize("budget", [None, 40])
def test_rounding_under_huge_weights_does_not_keep_the_search_going(weight, budget):
    def progress(done, total, text):
        assert done < 300

    for seed in range(5):
        data = bncli.sample(bncli.read_network("asia"), 300, seed=seed).assign(w=weight)
        settings = {"search": "greedy", "score": "bic", "max_size": budget}
        assert bncli.learn(data, weights="w", progress=progress, **settings).arcs
