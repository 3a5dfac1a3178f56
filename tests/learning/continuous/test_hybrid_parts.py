"""The E step, the sizes and the additive fit, each against a slow and obvious version."""

from dataclasses import replace

import numpy as np
import pytest

from bncli import Network
from bncli.graph.atoms import search_size
from bncli.graph.dag import find_cycle
from bncli.learning.continuous.additive import without_effects
from bncli.learning.continuous.expectation import HybridEStep
from bncli.learning.continuous.parts import discrete_count, graph_over
from bncli.learning.continuous.sizes import Sizes, arcs_into
from bncli.learning.fit.expectation import Graph
from bncli.learning.problem import Structure
from bncli.model.blocks import blocks_of, tree_parents
from bncli.model.network import table_shape
from bncli.model.sampling import forward_sample, hide
from bncli.scoring.moments import configurations_of, moments_of
from tests.inference import naive_hybrid


def discrete_first(seed, rows):
    network = naive_hybrid.random_hybrid(seed, discrete=3, continuous=4, warps=False)
    order = sorted(range(len(network.cards)), key=lambda v: network.variables[v].continuous)
    data = forward_sample(network, rows, seed).take_variables(order)
    return data, graph_over(network.parents, order)


def random_tables(variables, parents, rng):
    for v, others in enumerate(parents):
        table = rng.uniform(0.3, 1.5, table_shape(variables, others, v))
        yield table if variables[v].continuous else table / table.sum(-1, keepdims=True)


def naive_statistics(network, data):
    """Row by row, and joint discrete state by state."""
    sums, ll = {}, 0.0
    for row, weight in enumerate(data.row_weights()):
        codes, numbers = naive_hybrid.case_of(data, row)
        codes = np.r_[codes, [-1] * (len(network.cards) - len(codes))]
        answer = naive_hybrid.answer(network, codes, numbers)
        ll += weight * answer.log_evidence
        for states in np.ndindex(answer.joint.shape):
            for v, others in enumerate(network.parents):
                own = [u for u in (*others, v) if u in numbers]
                z = np.r_[1, answer.means[states][own]]
                products = np.outer(z, z)
                products[1:, 1:] += answer.covariances[states][np.ix_(own, own)]
                key = v, tuple(states[u] for u in (*others, v) if u not in numbers)
                sums[key] = sums.get(key, 0) + weight * answer.joint[states] * products
    return sums, ll


@pytest.mark.parametrize("states", [1, 3, 17])
@pytest.mark.parametrize("seed", range(6))
def test_expected_counts_and_moments(seed, states):
    rng, (data, parents) = np.random.default_rng(seed), discrete_first(seed, 8)
    data = hide(data, 0.15 * (seed % 2), seed)
    data = replace(data, weights=rng.uniform(0.5, 2, 8))
    expect = HybridEStep(data, Graph(parents, None, states))
    tables = tuple(random_tables(expect.variables, expect.parents, rng))
    sums, ll = naive_statistics(Network(expect.variables, expect.parents, tables), data)
    statistics, found = expect(tables)
    assert found == pytest.approx(ll) == expect.log_likelihood(tables)
    for (v, configuration), expected in sums.items():
        np.testing.assert_allclose(statistics[v][configuration], expected.squeeze(), 1e-5, 1e-3)


def test_hidden_states_are_drawn_from_their_posterior():
    rng, (data, parents) = np.random.default_rng(0), discrete_first(1, 1)
    expect = HybridEStep(data.take_rows(np.zeros(5000, int)), Graph(parents, None, 4))
    tables = tuple(random_tables(expect.variables, expect.parents, rng))
    drawn, expected = np.bincount(expect.complete(tables, 0).hidden, None, 4), expect(tables)[0][-1]
    assert expected.max() < 4900
    assert (abs(drawn - expected) < 4 * expected**0.5 + 1).all()


@pytest.mark.parametrize("seed", range(30))
def test_sizes_are_those_of_the_network(seed):
    data, parents = discrete_first(seed, 1)
    first = discrete_count(data)
    sizes, arcs = Sizes(data.cards, Structure(parents[:first])), arcs_into(parents, first)

    def in_blocks(graph):
        return sum(block.size for block in blocks_of(data.variables, graph))

    tree = search_size(tree_parents(data.variables, parents), data.cards)
    assert sizes.total(arcs) == tree + in_blocks(parents)
    for row, u in zip(*np.nonzero(~arcs), strict=True):
        more = [(*others, u) if v == first + row else others for v, others in enumerate(parents)]
        if not find_cycle(more):
            assert sizes.changes(arcs)[row, u] == in_blocks(more) - in_blocks(parents)


def test_effects_are_taken_out_as_a_regression_on_indicators_would():
    rng, cards = np.random.default_rng(0), (3, 5, 2)
    codes = np.array([rng.integers(card, size=200) for card in cards])
    numbers = rng.normal(size=(2, 200)) + codes[:2] ** 2
    moments = moments_of(numbers, None, *configurations_of(codes, cards, range(3)))
    left, effects = without_effects(moments.reshape(*cards, 3, 3))
    design = np.hstack([np.eye(card)[column] for card, column in zip(cards, codes, strict=True)])
    residuals = numbers.T - design @ np.linalg.lstsq(design, numbers.T)[0]
    scatter = left[:, 1:, 1:] - left[:, 1:, :1] * left[:, :1, 1:] / left[:, :1, :1]
    np.testing.assert_allclose(scatter.sum(0), residuals.T @ residuals, 1e-6)
    assert effects == 6
