import math
from dataclasses import replace

import numpy as np
import pytest

from bncli import TooLarge
from bncli.graph.junction_tree import tree_from_order
from bncli.inference.circuit import compile_circuit
from bncli.inference.lanes import Lanes
from bncli.inference.memory import capacity_for_cases
from bncli.inference.plan import flatten
from bncli.inference.propagator import Propagator, log_probabilities
from bncli.inference.sliced import Slicer
from bncli.model.sampling import forward_sample, hide
from tests.inference import naive


def any_tree(network, seed):
    order = np.random.default_rng(seed).permutation(len(network.cards))
    return tree_from_order(network.parents, network.cards, order)


def case_by_case(propagator, codes):
    results = [propagator.marginals(codes[:, [row]]) for row in range(codes.shape[1])]
    return [np.concatenate(part) for part in zip(*results, strict=True)]


PATHS = [Propagator.marginals, Propagator.marginals_whole, case_by_case]


def assert_same(found, expected):
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("seed", range(60))
def test_marginals_equal_enumeration(seed):
    network = naive.random_network(seed)
    codes = naive.random_cases(network, 37, seed)
    expected = naive.marginals(network, codes)
    propagator = Propagator(network, any_tree(network, seed))
    for path in PATHS:
        assert_same(path(propagator, codes), expected)
    assert_same([propagator.log_evidence(codes)], expected[1:])
    assert_same([log_probabilities(network, codes)], expected[1:])


@pytest.mark.parametrize("seed", range(60))
def test_the_circuit_alone_equals_enumeration(seed):
    network = naive.random_network(seed)
    codes = naive.random_cases(network, 16 + seed, seed)
    p, logs = naive.marginals(network, codes)
    out, evidence = Lanes(compile_circuit(network, any_tree(network, seed).order)).marginals(codes)
    assert_same([evidence, out.T[evidence > 0]], [np.exp(logs), p[evidence > 0]])


@pytest.mark.parametrize("seed", range(60))
def test_the_most_probable_explanation_equals_enumeration(seed):
    network = naive.random_network(seed)
    codes = naive.random_cases(network, 12, seed)
    filled, logs = Propagator(network, any_tree(network, seed)).most_probable(codes)
    assert_same([logs], naive.marginals(network, codes)[1:])
    for case, answer in zip(codes.T, filled.T, strict=True):
        table = naive.joint(network, case)
        if table.any():
            assert answer.min() >= 0
            assert table[tuple(answer)] == pytest.approx(table.max(), rel=1e-9)
        else:
            assert np.array_equal(answer, case)


def slicer_for(network, codes, seed):
    tree = any_tree(network, seed)
    return Slicer(
        network.parents, network.cards, tree, capacity_for_cases(tree, network.cards, codes)
    )


@pytest.mark.parametrize("seed", range(30))
def test_expected_counts_equal_enumeration(seed):
    network = naive.random_network(seed)
    codes = hide(forward_sample(network, 10, seed), 0.5, seed).codes
    weights = np.random.default_rng(seed).random(10)
    tables = [naive.joint(network, case) for case in codes.T]
    mixed = sum(w * table / table.sum() for w, table in zip(weights, tables, strict=True))
    families = [naive.margin(mixed, (*p, v)).ravel() for v, p in enumerate(network.parents)]
    expected = np.concatenate(families), weights @ np.log([table.sum() for table in tables])
    slicer = slicer_for(network, codes, seed)
    assert_same(slicer.expected_counts(flatten(network.tables), codes, weights), expected)


@pytest.mark.parametrize("seed", range(20))
def test_completions_follow_the_posterior(seed):
    network, rows = naive.random_network(seed, most=6), 10_000
    case = hide(forward_sample(network, 1, seed), 0.7, seed).codes
    codes = np.repeat(case, rows, 1)
    filled = slicer_for(network, case, seed).completions(flatten(network.tables), codes, seed)
    table = naive.joint(network, case[:, 0]).ravel()
    expected = rows * table / table.sum()
    counts = np.bincount(np.ravel_multi_index(filled, network.cards), minlength=table.size)
    assert np.all(abs(counts - expected) <= 5 * np.sqrt(expected) + 2 * (expected > 0))


@pytest.mark.parametrize("path", PATHS)
def test_impossible_evidence_in_another_component_marks_only_its_row(path):
    network = naive.build([(), (0,), ()], [[0.5, 0.5], np.eye(2), [0.3, 0.7]])
    p, logs = path(Propagator(network), np.tile([[0, 0], [1, 0], [-1, -1]], 20))
    assert np.isnan(p[::2]).all() and np.all(logs[::2] == -np.inf)
    assert_same([p[1::2], logs[1::2]], [[[1, 0, 1, 0, 0.3, 0.7]] * 20, math.log(0.5)])


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize(("half", "rare"), [(1500, 0.1), (40, 1e-12), (2, 1e-160)])
def test_a_state_that_underflows_on_the_way_recovers(path, half, rare):
    """Half the children speak against each state of the root, and one more is unobserved."""
    child, count = [[1 - rare, rare], [rare, 1 - rare]], 2 * half + 1
    network = naive.build([(), *[(0,)] * count], [[0.3, 0.7], *[child] * count])
    propagator = Propagator(
        network, tree_from_order(network.parents, network.cards, range(count, -1, -1))
    )
    codes = np.tile(np.c_[[-1, -1] + [0] * half + [1] * half, [-1] * (count + 1)], 10)
    p, logs = path(propagator, codes)
    first = 0.3 * (1 - rare) + 0.7 * rare
    assert_same([p[:, :3], logs[1]], [[[0.3, 0.7, first]] * 20, 0])
    assert logs[0] == pytest.approx(half * math.log(rare * (1 - rare)), rel=1e-12)
    assert propagator.most_probable(codes)[0][:2, 0].tolist() == [1, 1]


@pytest.mark.parametrize("seed", range(30))
def test_propagation_in_logarithms_equals_enumeration(seed):
    """Two very rare findings, whatever the parents, push every case out of the plain range."""
    small = naive.random_network(seed)
    last, rare = len(small.cards) - 1, np.tile([1e-170, 1.0], (small.cards[-1], 1))
    network = naive.build([*small.parents, (last,), (last,)], [*small.tables, rare, rare])
    codes = naive.random_cases(small, 20, seed)
    p, logs = naive.marginals(small, codes)
    propagator = Propagator(network, any_tree(network, seed))
    for path in PATHS:
        found, found_logs = path(propagator, np.pad(codes, ((0, 2), (0, 0))))
        assert_same([found[:, :-4], found_logs], [p, logs + 2 * math.log(1e-170)])


def grid(side):
    parents = [
        [v - step for step, has in ((1, v % side), (side, v >= side)) if has]
        for v in range(side * side)
    ]
    return naive.build(parents, [np.full([2] * (len(p) + 1), 0.5) for p in parents])


def test_a_tree_past_memory_is_refused_with_its_cost():
    network = grid(30)
    tree = tree_from_order(network.parents, network.cards, range(900))
    with pytest.raises(TooLarge, match=r"needs [\d,]+ bytes.*largest clique has 31 variables \('V"):
        Propagator(network, tree)


def test_rows_with_few_blanks_are_scored_in_a_tree_past_memory():
    network = replace(grid(30), order=tuple(range(900)))
    codes = hide(forward_sample(network, 20, 0), 0.05, 0).codes
    assert_same([log_probabilities(network, codes)], [(codes >= 0).sum(0) * math.log(0.5)])


def test_no_cases_give_empty_results():
    p, logs = Propagator(naive.build([()], [[0.5, 0.5]])).marginals(np.empty((1, 0), np.int16))
    assert (p.shape, logs.shape) == ((0, 2), (0,))
