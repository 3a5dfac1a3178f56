"""The consensus of made-up resamples, which disagree far more than real ones."""

import networkx
import numpy as np
import pytest

from bncli import Variable
from bncli.graph.dag import arcs_of, from_arcs
from bncli.graph.junction_tree import tree_from_order
from bncli.learning.options.settings import parse_options
from bncli.learning.prepare import prepare
from bncli.learning.strategies.bootstrap.consensus import consensus
from bncli.learning.strategies.bootstrap.votes import Tally
from bncli.model.dataset import Dataset


def agreed(count, resamples, **settings):
    variables = tuple(Variable(str(v), ("a", "b")) for v in range(count))
    problem = prepare(Dataset(variables, np.zeros((count, 1))), parse_options(settings))
    tally = Tally(problem)
    for arcs in resamples:
        tally.add(from_arcs(count, arcs))
    return consensus(problem, tally)


def test_a_rare_collider_is_not_made_the_consensus():
    chain, collider = [(0, 1), (1, 2)], [(0, 1), (2, 1)]
    assert len(agreed(3, [chain] * 9 + [collider]).parents[1]) == 1
    assert agreed(3, [chain] * 6 + [collider] * 4).parents[1] == (0, 2)


def test_a_budget_drops_the_weakest_and_keeps_what_still_fits(caplog):
    strong, weak = [(0, 1), (1, 2), (2, 3)], [(0, 3)]
    resamples = [[*strong, *weak, (4, 5)]] * 6 + [strong + weak] * 2 + [strong] * 2
    arcs = arcs_of(agreed(6, resamples, max_size=16).parents)
    assert set(map(frozenset, arcs)) == set(map(frozenset, [*strong, (4, 5)]))
    assert "or the budget: '0 - 3'" in caplog.text


@pytest.mark.parametrize("seed", range(40))
def test_it_is_acyclic_and_within_every_limit(seed):
    random, count = np.random.default_rng(seed), 7
    forbidden = {tuple(random.choice(range(2, count), 2, replace=False)) for _ in range(6)}
    resamples = []
    for _ in range(5):
        rank = [-2, -1, *random.permutation(count - 2)]
        pairs = {(a, b) for a in range(count) for b in range(count) if rank[a] < rank[b]}
        resamples.append({(0, 1)} | {p for p in sorted(pairs - forbidden) if random.random() < 0.7})
    most, budget = random.integers(1, 6), random.integers(14, 70)
    found = agreed(
        count,
        resamples,
        require=[("0", "1")],
        forbid=[(str(a), str(b)) for a, b in forbidden],
        max_parents=most,
        max_family_size=16,
        max_size=budget,
    )
    arcs = set(arcs_of(found.parents))
    assert networkx.is_directed_acyclic_graph(networkx.DiGraph(arcs))
    assert (0, 1) in arcs and not arcs & forbidden
    assert max(map(len, found.parents)) <= min(most, 3)
    assert tree_from_order(found.parents, [2] * count, found.order).size <= budget
    assert all(sum((a, b) in r or (b, a) in r for r in resamples) >= 3 for a, b in arcs)
