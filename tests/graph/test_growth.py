import math

import numpy as np
import pytest

from bncli.graph.atoms import search_size
from bncli.graph.growth import bound_growth, new_growth
from bncli.graph.incremental import Compiler


def long_dag(rng, count, reach):
    """Parents are among the last few variables; with a reach of 3 or more, atoms can be open."""
    near = (range(max(0, v - reach), v) for v in range(count))
    return tuple(tuple(u for u in others if rng.random() < 1.7 / reach) for others in near)


def bounds(parents, cards, child, enough=math.inf):
    compiler = Compiler(parents, cards)
    growth = new_growth(compiler.tree, compiler.graphs.cards)
    bound_growth(compiler.tree, growth, child, enough)
    return growth.least


@pytest.mark.parametrize("states", [(2, 2), (2, 4), (3, 3), (3, 5)], ids=str)
@pytest.mark.parametrize("reach", [1, 2, 3, 5])
def test_no_addition_grows_the_tree_by_less_than_its_bound(states, reach):
    rng = np.random.default_rng([reach, *states])
    for _ in range(4):
        cards = rng.integers(states[0], states[1] + 1, 20).tolist()
        parents = long_dag(rng, 20, reach)
        size = search_size(parents, cards)
        for child in range(1, 20, 3):
            least = np.maximum(bounds(parents, cards, child, 1e9), bounds(parents, cards, child, 6))
            for x in set(range(child)) - set(parents[child]):
                edited = [
                    (*others, x) if v == child else others for v, others in enumerate(parents)
                ]
                assert least[x] <= search_size(edited, cards) - size


def test_the_bound_grows_along_a_chain_and_says_nothing_of_other_components():
    parents = [(), (0,), (1,), (2,), (3,), ()]
    assert bounds(parents, [3] * 6, 4).tolist() == [27, 18, 9, 0, -math.inf, -math.inf]
    assert bounds(parents, [2] * 6, 0)[1:5].tolist() == [0, 0, 1, 2]
    assert bounds(parents, [3] * 6, 0, enough=5)[1:5].tolist() == [0, 9, 5, 5]
