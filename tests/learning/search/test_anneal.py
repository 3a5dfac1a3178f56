import math
from dataclasses import replace
from functools import cache
from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest

from bncli.errors import InputError
from bncli.graph.atoms import search_size, search_tree
from bncli.graph.bitsets import members_of
from bncli.graph.cover import CHORDAL, MORAL
from bncli.learning.options.settings import parse_options
from bncli.learning.pipeline import learn
from bncli.learning.prepare import prepare
from bncli.learning.search.anneal import cooling
from bncli.learning.search.anneal.chain import PRICE, SIZE, Conditions, advance, new_chain
from bncli.learning.search.anneal.proposals import parents_of
from bncli.learning.search.anneal.search import SearchSpace
from bncli.model.sampling import hide
from bncli.native.rng import new_rng
from tests.graph import naive as graphs
from tests.scoring import naive


def sample(seed, variables, rows=800):
    rng = np.random.default_rng(seed)
    return naive.dependent_data(rng, rng.integers(2, 5, variables).tolist(), rows)


def anneal(data, **settings):
    return learn(data, parse_options({"search": "anneal", "iterations": 20_000} | settings))


def size_by_elimination(network):
    step = {v: i for i, v in enumerate(network.order)}
    filled = graphs.eliminate(graphs.moral(network.parents), lambda _, v: step[v])
    return graphs.size_of(filled, network.cards)


@pytest.mark.parametrize(("seed", "variables"), [*enumerate([5, 9, 14, 14, 30, 70])])
def test_a_hot_chain_keeps_its_books(seed, variables):
    """Hot, so that every kind of move is often taken and often undone."""
    data = sample(seed, variables, 200)
    problem = prepare(data, parse_options({"search": "anneal"}))
    space, empty = SearchSpace(problem), problem.start.parents
    fits = [space.scorer.family(v, ()) for v in range(variables)]
    chain = new_chain(space.rules, empty, fits, search_tree(empty, data.cards), new_rng(seed))
    chain.state[PRICE], view, filled_in = 0.1, space.new_view(), 0
    conditions = Conditions(200.0, 100.0 * variables, 1e-3, 1e-3, False, 3.0)
    for _ in range(12):
        advance(chain, space.rules, view, conditions, 100 * variables)
        parents = parents_of(chain.dag)
        moral, cover = (
            nx.Graph(dict(enumerate(map(members_of, chain.cover.graphs[which]))))
            for which in (MORAL, CHORDAL)
        )
        assert nx.is_directed_acyclic_graph(graphs.digraph(parents))
        assert nx.utils.edges_equal(moral.edges, graphs.moral(parents).edges)
        assert nx.is_chordal(cover) and all(cover.has_edge(*edge) for edge in moral.edges)
        assert chain.state[SIZE] == graphs.size_of(cover, data.cards)
        filled_in += cover.number_of_edges() - moral.number_of_edges()
    expected = [naive.family_score(data, v, others, "bic") for v, others in enumerate(parents)]
    np.testing.assert_allclose(chain.fits, expected)
    assert filled_in or variables < 9


@pytest.mark.parametrize("seed", range(24))
def test_no_network_is_over_budget_or_worse_than_the_greedy_one(seed):
    rng = np.random.default_rng(seed)
    data = sample(seed, rng.integers(2, 25))
    if seed % 3 == 0:
        data = naive.dataset([*data.codes, 0 * data.codes[0]], [*data.cards, 1])
    budget = int(sum(data.cards) * 12 ** rng.random())
    settings = {"max_size": budget, "score": ["bic", "ll", "bdeu", "jtc"][seed % 4], "seed": seed}
    learned = anneal(data, iterations=int(10 ** rng.uniform(0, 4.5)), **settings)
    assert size_by_elimination(learned) == learned.jt_size <= budget
    if settings["score"] == "bic":
        assert (
            learned.learned["bic"]
            >= learn(data, parse_options(settings | {"search": "greedy"})).learned["bic"] - 1e-6
        )


@pytest.mark.parametrize(
    "settings", [{}, {"max_size": 22}, {"max_size": 40}, {"score": "jtc", "lam": 0.4}], ids=str
)
@pytest.mark.parametrize("seed", range(2))
def test_the_best_of_all_small_networks_is_found(seed, settings):
    data = naive.dependent_data(np.random.default_rng(seed), [2, 3, 2, 3], 1500)
    name, lam = settings.get("score", "bic"), settings.get("lam")
    family = cache(lambda v, others: naive.family_score(data, v, others, name, lam))
    cost = (1 - lam) * math.log(data.rows) / 2 if lam else 0

    def score(parents):
        size = search_size(parents, data.cards)
        fit = sum(family(v, others) for v, others in enumerate(parents))
        return fit - cost * size if size <= settings.get("max_size", size) else -math.inf

    choices = [
        [c for k in range(4) for c in combinations(set(range(4)) - {v}, k)] for v in range(4)
    ]
    dags = (dag for dag in product(*choices) if nx.is_directed_acyclic_graph(graphs.digraph(dag)))
    assert score(anneal(data, **settings).parents) == pytest.approx(max(map(score, dags)))


def test_the_network_depends_on_the_seed_but_not_on_threads_or_the_clock(monkeypatch):
    data, found = sample(0, 30), []
    for threads, seconds, seed in [("1", 1.0, 0), ("3", 1e-4, 0), ("3", 1.0, 1)]:
        monkeypatch.setenv("BNCLI_THREADS", threads)
        monkeypatch.setattr(cooling, "_SLICE_SECONDS", seconds)
        found.append(anneal(data, max_size=400, iterations=200_000, seed=seed).parents)
    assert found[0] == found[1] != found[2]


@pytest.mark.parametrize("seed", range(4))
def test_constraints_hold(seed):
    limits = {"max_parents": 2, "max_family_size": 30, "max_size": 150, "score": "ll"}
    tiers = [["V7", "V8", "V9"], ["V0", "V1", "V2"]]
    forbid = [(a, b) for a, b in product(["V3", "V4", "V5"], repeat=2) if a != b]
    require = [("V9", "V3"), ("V3", "V0")]
    network = anneal(sample(seed, 10), tiers=tiers, forbid=forbid, require=require, **limits)
    assert set(require) <= set(network.arcs) and len(network.arcs) > 6
    assert not set(network.arcs) & {*forbid, *product(tiers[1], tiers[0])}
    assert max(map(len, network.parents)) <= 2 and max(t.size for t in network.tables) <= 30


def test_a_weight_counts_as_copies():
    data = sample(1, 12, 300)
    weights = np.random.default_rng(0).integers(0, 4, data.rows)
    copies = data.take_rows(np.repeat(np.arange(data.rows), weights))
    weighted = replace(data, weights=weights.astype(float))
    first, second = (anneal(d, max_size=120) for d in (weighted, copies))
    assert first.parents == second.parents
    assert first.learned["bic"] == pytest.approx(second.learned["bic"])


def test_the_budget_holds_with_missing_values():
    network = anneal(hide(sample(2, 10), 0.2, 0), max_size=90)
    assert 60 < size_by_elimination(network) <= 90


def test_a_budget_that_nothing_meets_is_refused_with_the_smallest():
    data = naive.dataset([[0, 1], [0, 2], [1, 0]], [2, 3, 2])
    with pytest.raises(InputError, match="needs 7 entries"):
        anneal(data, max_size=6)
    with pytest.raises(InputError, match="need 8 entries"):
        anneal(data, max_size=7, require=[("V0", "V1")])
    assert anneal(data, max_size=8, require=[("V0", "V1")]).jt_size == 8


@pytest.mark.parametrize("phase", ["last gain", "best score"])
def test_ctrl_c_gives_the_best_network_so_far(phase):
    calls = []

    def interrupt(done, total, text):
        calls.append(text.startswith(phase))
        if sum(calls) == 5:
            raise KeyboardInterrupt

    options = parse_options({"max_size": 200, "time_limit": 1e6})
    learned = learn(sample(3, 15), options, interrupt)
    assert learned.learned.get("interrupted") and len(learned.arcs) >= 5
    assert size_by_elimination(learned) <= 200


def test_a_time_limit_ends_the_search(monkeypatch):
    ticks = iter(range(10**6))
    monkeypatch.setattr(cooling, "work_clock", lambda: next(ticks) / 100)
    shares = [piece.share for piece in cooling.slices(math.inf, deadline=2.0)]
    assert shares == sorted(shares) and shares[0] < 0.05 and 0.95 < shares[-1] < 1
