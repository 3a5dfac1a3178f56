from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np
import pytest

from bncli.learning.options.settings import parse_options
from bncli.learning.pipeline import learn
from bncli.learning.prepare import prepare
from bncli.learning.search.choose import search
from tests.scoring import naive


def best_score(data, score):
    """The optimum over all DAGs, by trying each variable as the last of each subset."""
    family = cache(lambda v, others: naive.family_score(data, v, others, score))

    def best_family(v, rest):
        sets = (s for size in range(len(rest) + 1) for s in combinations(sorted(rest), size))
        return max(family(v, others) for others in sets)

    @cache
    def best(subset):
        return max((best(subset - {v}) + best_family(v, subset - {v}) for v in subset), default=0)

    return best(frozenset(range(len(data.cards))))


@pytest.mark.parametrize("score", ["bic", "aic", "bdeu", "ll"])
@pytest.mark.parametrize("seed", range(3))
def test_small_problems_are_solved_exactly(score, seed):
    rng = np.random.default_rng(seed)
    data = naive.dependent_data(rng, rng.integers(2, 4, 6).tolist(), 400)
    parents = learn(data, parse_options({"search": "order", "score": score})).parents
    found = sum(naive.family_score(data, v, others, score) for v, others in enumerate(parents))
    assert found == pytest.approx(best_score(data, score))


@pytest.mark.parametrize("seed", range(4))
def test_constraints_hold(seed):
    data = naive.dependent_data(np.random.default_rng(seed), [2, 3] * 5, 2000)
    free = learn(data, parse_options({"search": "order"})).arcs
    require = [("V9", "V4"), ("V4", "V0"), ("V8", "V0")]
    forbid = [arc for arc in free[::2] if arc not in require]
    tiers = [["V5", "V6"], ["V1", "V2"]]
    settings = {"require": require, "forbid": forbid, "tiers": tiers, "max_parents": 2}
    network = learn(data, parse_options({"search": "order", "seed": seed} | settings))
    assert set(require) < set(network.arcs)
    assert not set(forbid) & set(network.arcs)
    assert not any(a in tiers[1] and b in tiers[0] for a, b in network.arcs)
    assert max(map(len, network.parents)) == 2


def test_a_start_that_it_cannot_beat_is_kept():
    """No single parent tells anything about an exclusive or, so none is ever chosen."""
    data = naive.dataset(np.tile([[0, 0, 1, 1], [0, 1, 0, 1], [0, 1, 1, 0]], 50), [2, 2, 2])
    problem = prepare(data, parse_options({"search": "order"}))
    start = problem.start._replace(parents=((), (), (0, 1)))
    assert search(replace(problem, start=start)) == start
