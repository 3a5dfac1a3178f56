from itertools import combinations

import networkx as nx
import numpy as np
import pytest

from bncli.errors import InputError
from bncli.learning.options.settings import parse_options
from bncli.learning.pipeline import learn
from bncli.learning.prepare import prepare
from bncli.learning.search.choose import search
from tests.scoring import naive


def information(data, a, b, given):
    complete = data.take_rows((data.codes[[a, b, *given]] >= 0).all(axis=0))
    gain = naive.family_ll(complete, a, [b, *given]) - naive.family_ll(complete, a, given)
    return gain / complete.total_weight


@pytest.mark.parametrize("blanks", [0, 0.3])
@pytest.mark.parametrize("given", [[], [0], [4]])
def test_the_tree_is_a_maximum_spanning_tree(given, blanks):
    rng = np.random.default_rng(len(given))
    data = naive.dependent_data(rng, [2, 3, 4] * 3, 600, rng.integers(4, size=600).astype(float))
    data.codes[rng.random(data.codes.shape) < blanks * rng.random((9, 1))] = -1
    graph = nx.Graph()
    for a, b in combinations(sorted(set(range(9)) - set(given)), 2):
        graph.add_edge(a, b, weight=information(data, a, b, given))
    tree = nx.bfs_predecessors(nx.maximum_spanning_tree(graph), min(graph))
    expected = dict.fromkeys(given, ()) | {min(graph): tuple(given)}
    expected |= {child: tuple(sorted([parent, *given])) for child, parent in tree}
    settings = {"search": "tan", "class": f"V{given[0]}"} if given else {"search": "chow-liu"}
    assert dict(enumerate(search(prepare(data, parse_options(settings))).parents)) == expected


@pytest.mark.parametrize("name", ["naive-bayes", "tan"])
def test_a_constant_column_stays_apart_from_the_class(name):
    data = naive.dependent_data(np.random.default_rng(0), [1, 2, 3], 50)
    network = learn(data, parse_options({"search": name, "class": "V2"}))
    assert network.arcs == [("V2", "V1")]


def test_naive_bayes_has_only_arcs_from_the_class():
    data = naive.dependent_data(np.random.default_rng(0), [2] * 4, 500)
    network = learn(data, parse_options({"search": "naive-bayes", "class": "V1"}))
    assert network.parents == ((1,), (), (1,), (1,))


def test_identical_columns_hang_from_the_first():
    data = naive.dataset([[0, 1, 1, 2, 0, 1, 1]] * 4, [3] * 4)
    assert learn(data, parse_options({"search": "chow-liu"})).parents == ((), *[(0,)] * 3)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"search": "tan"}, "needs class_variable="),
        ({"search": "tan", "class": "V9"}, "no variable 'V9'"),
        ({"search": "naive-bayes", "class": "V0"}, "is constant"),
        ({"search": "chow-liu", "class": "V1"}, "cannot honour class_variable="),
        ({"search": "chow-liu", "score": "bic"}, "takes no score"),
        ({"search": "pc", "max_size": 100}, "cannot honour max_size="),
        ({"search": "ges", "forbid": [("V1", "V2")]}, "cannot honour forbid="),
        ({"search": "ges", "significance": 0.1}, "cannot honour significance="),
        ({"search": "order", "score": "jtc"}, "cannot use score='jtc'"),
    ],
    ids=str,
)
def test_what_a_learner_cannot_honour_is_refused(settings, cause):
    data = naive.dependent_data(np.random.default_rng(0), [1, 2, 3], 50)
    with pytest.raises(InputError, match=cause):
        learn(data, parse_options(settings))


def test_the_tree_is_the_same_when_pairs_are_tested_a_few_at_a_time(monkeypatch):
    data = naive.dependent_data(np.random.default_rng(0), [2, 3] * 10, 300)
    options = parse_options({"search": "tan", "class": "V3"})
    at_once = learn(data, options).parents
    monkeypatch.setattr("bncli.learning.search.trees._PAIRS_AT_ONCE", 7)
    assert learn(data, options).parents == at_once
