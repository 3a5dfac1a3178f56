import random
from collections import Counter
from itertools import combinations, permutations

import networkx as nx
import numpy as np
import pytest
from scipy.stats import chisquare

from bncli import InputError, read_network
from bncli.graph.atoms import search_size
from bncli.graph.dag import arcs_of
from bncli.inference.propagator import log_probabilities
from bncli.model.network import junction_tree
from bncli.model.random_networks import Chain, Recipe, random_network
from bncli.model.sampling import forward_sample
from bncli.progress import silent


@pytest.mark.parametrize("seed", range(40))
def test_limits_hold(seed):
    rng = random.Random(seed)
    nodes, parents, width = rng.randint(1, 30), rng.randint(1, 4), rng.choice([None, 1, 2, 3, 5])
    arcs = rng.randint(nodes - 1, Recipe(nodes, None, parents, max_width=width).most_arcs)
    network = random_network(Recipe(nodes, arcs, parents, 2, 3, width, seed=seed))
    graph = nx.DiGraph(network.arcs)
    graph.add_nodes_from(network.names)
    assert (len(graph), len(graph.edges)) == (nodes, arcs)
    assert nx.is_weakly_connected(graph)
    assert max(map(len, network.parents)) <= parents
    assert set(network.cards) <= {2, 3}
    assert max(map(len, junction_tree(network).cliques)) <= (width or nodes) + 1


def test_graphs_are_uniform():
    graphs = map(nx.DiGraph, combinations(permutations(range(4), 2), 3))
    allowed = {
        frozenset(graph.edges)
        for graph in graphs
        if len(graph) == 4 and nx.is_tree(graph) and max(d for _, d in graph.in_degree) <= 2
    }
    chains = (Chain(Recipe(4, 3, max_parents=2), random.Random(seed)) for seed in range(1200))
    seen = Counter(frozenset(arcs_of(chain.run(silent))) for chain in chains)
    assert set(seen) == allowed
    assert chisquare(list(seen.values())).pvalue > 0.01


def test_concentration_changes_only_the_tables():
    sharp, flat = (random_network(Recipe(20, concentration=value)) for value in (0.01, 100))
    assert (sharp.variables, sharp.parents) == (flat.variables, flat.parents)
    peaks = [np.mean([table.max(-1).mean() for table in n.tables]) for n in (sharp, flat)]
    assert peaks[0] > 0.9 > 0.6 > peaks[1]


@pytest.mark.parametrize(
    ("recipe", "cause"),
    [
        ({"nodes": 0}, "at least 1"),
        ({"nodes": 10**9}, "limits"),
        ({"nodes": 5, "arcs": 3}, "between 4 and 9"),
        ({"nodes": 5, "arcs": 8, "max_width": 2}, "between 4 and 7"),
        ({"nodes": 5, "min_states": 5}, "min_states="),
        ({"nodes": 5, "concentration": float("nan")}, "concentration="),
        ({"nodes": 9, "min_states": 9000, "max_states": 9000}, "cells"),
    ],
)
def test_impossible_recipes(recipe, cause):
    with pytest.raises(InputError, match=cause):
        random_network(Recipe(**recipe))


@pytest.mark.parametrize(
    ("name", "nodes", "cells", "parameters", "tree", "ll"),
    [("hut", 74, 8148, 6751, 93_114, -32.583), ("big_dense", 25, 5084, 3577, 2_379_136, -23.346)],
)
def test_stand_ins_match_the_reports_gold_rows(name, nodes, cells, parameters, tree, ll):
    network = read_network(name)
    assert len(network.names) == nodes
    assert network.cpt_size == pytest.approx(cells, rel=0.02)
    assert network.parameters == pytest.approx(parameters, rel=0.1)
    for size in (network.jt_size, search_size(network.parents, network.cards)):
        assert tree / 1.5 <= size <= tree * 1.5
    cases = forward_sample(network, 10_000, 1)
    assert log_probabilities(network, cases.codes).mean() == pytest.approx(ll, rel=0.1)
