import random
from dataclasses import replace
from itertools import combinations

import networkx as nx
import numpy as np
import pytest

from bncli.graph.essential import essential_graph
from bncli.learning.options.settings import parse_options
from bncli.learning.pipeline import learn
from bncli.learning.prepare import prepare
from bncli.learning.search.choose import search
from bncli.learning.search.pc import pc
from tests.graph.naive_classes import classes, dag, digraph, random_dag
from tests.scoring import naive


def recovers(parents):
    graph = digraph(parents)

    def test(rows):
        return np.array(
            [nx.is_d_separator(graph, a, b, set(s)) for a, b, *s in rows.tolist()], float
        )

    return essential_graph(pc(len(parents), test, 0.05)) == essential_graph(parents)


def test_d_separation_gives_every_class_on_four_variables():
    assert all(recovers(members[-1]) for members in classes(4).values())


@pytest.mark.parametrize(("count", "density"), [(6, 0.7), (8, 0.5), (12, 0.25), (20, 0.1)])
def test_d_separation_gives_the_class_of_random_dags(count, density):
    rng = random.Random(count)
    assert all(recovers(random_dag(rng, count, density)) for _ in range(120 // count))


@pytest.mark.parametrize("arcs", ["A>B B>C A>D", "A>D D>B A>C B>C", "D>A D>B A>C B>C D>C"])
def test_graphs_that_shortcuts_get_wrong(arcs):
    assert recovers(dag(4, arcs))


@pytest.mark.parametrize("seed", range(40))
def test_conflicting_tests_still_give_a_dag(seed):
    rng = np.random.default_rng(seed)
    joined = {pair for pair in combinations(range(9), 2) if rng.random() < 0.45}

    def test(rows):
        apart = [(a, b) not in joined for a, b, *_ in rows.tolist()]
        return rng.random(len(rows)) * apart

    graph = digraph(pc(9, test, 0.5))
    assert nx.is_directed_acyclic_graph(graph)
    assert all(graph.has_edge(a, b) or graph.has_edge(b, a) for a, b in joined)


def test_the_order_of_the_columns_changes_nothing():
    rng = np.random.default_rng(0)
    data = naive.dependent_data(rng, [2, 3] * 7, 400)
    shuffles = [data.take_variables(rng.permutation(14).tolist()) for _ in range(5)]
    found = {frozenset(learn(d, parse_options({"search": "pc"})).arcs) for d in shuffles}
    assert len(found) == 1
    assert len(found.pop()) > 10


@pytest.mark.parametrize(("significance", "arcs"), [(0.05, 1), (0.01, 0)])
def test_significance_decides_a_weak_edge(significance, arcs):
    """G² is 5.1: between the critical values 3.84 and 6.63 of one degree of freedom."""
    data = naive.dataset([[0, 0, 1, 1], [0, 1, 0, 1]], [2, 2], np.array([58.0, 42, 42, 58]))
    options = parse_options({"search": "pc", "significance": significance})
    assert len(learn(data, options).arcs) == arcs


def test_a_collider_is_found_with_a_blank_in_every_row():
    rng = np.random.default_rng(0)
    codes = rng.integers(2, size=(4, 4000))
    codes[2] = (codes[0] | codes[1]) ^ (rng.random(4000) < 0.1)
    data = naive.dataset(codes, [2] * 4)
    codes[rng.integers(4, size=4000), np.arange(4000)] = -1
    options = parse_options({"search": "pc", "significance": 0.001})
    assert search(prepare(replace(data, codes=codes), options)).parents == dag(4, "A>C B>C")
