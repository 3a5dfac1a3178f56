from itertools import islice

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize

from bncli.learning.fit.counts import smoothed_counts
from bncli.learning.fit.em import iterate
from bncli.learning.fit.expectation import Completion, EStep, Graph
from bncli.learning.fit.loglinear import objective, solver
from bncli.learning.fit.loglinear.basis import new_basis
from bncli.learning.fit.loglinear.estimator import LogLinear
from bncli.learning.fit.rows import TrainingRows
from bncli.model.dataset import Dataset
from tests.learning.fit import naive


def set_up(seed, states, blanks=0.0):
    """An E step, counts under random hidden states, and an estimator."""
    data, parents = naive.random_problem(seed, blanks=blanks)
    rows = TrainingRows(data)
    expect = EStep(rows, Graph(parents, None, states))
    filled = Dataset(data.variables, data.codes.clip(0), data.weights)
    hidden = np.random.default_rng(seed).integers(states, size=data.rows)
    basis = new_basis(data.variables, rows.frequencies)
    estimator = LogLinear(expect.layout, basis, [len(p) // 2 for p in parents], seed)
    return expect, expect.counts_of(Completion(filled, hidden)), estimator


def families(expect, counts, model):
    """For each variable: its slice of the effects, and the other arguments of the objective."""
    rows, states = expect.rows, model.states
    for v, others in enumerate(expect.graph.parents):
        low, high = model.first_effect[v : v + 2]
        own = slice(low * (states + 1), high * (states + 1))
        matrix = naive.design(rows.data.variables, rows.frequencies, v, others)
        cells = np.moveaxis(counts[v], -1, 0).reshape(rows.data.cards[v], -1, states)
        yield (
            v,
            own,
            (model.means[own], matrix, rows.frequencies[v], cells, model.precisions[:, low:high]),
        )


def randomise_priors(model, seed):
    rng = np.random.default_rng(seed)
    model.precisions[:] = rng.uniform(0.3, 5, model.precisions.shape)
    model.means[:] = rng.normal(0, 0.3, len(model.means))


@pytest.mark.parametrize("states", [1, 3])
@pytest.mark.parametrize("seed", range(6))
def test_tables_equal_those_of_an_obvious_optimiser(seed, states):
    expect, counts, estimator = set_up(seed, states)
    randomise_priors(estimator.model, seed)
    tables = estimator(counts, steps=2000, tolerance=1e-13).tables
    for v, own, given in families(expect, counts, estimator.model):
        if own.stop - own.start > 200:
            continue  # too slow with numerical gradients; the next test has such families
        best = minimize(naive.objective, np.zeros(own.stop - own.start), given, tol=1e-7).x
        expected = naive.table_of(best + given[0], *given[1:3], states)
        assert_allclose(np.moveaxis(tables[v], -1, 0).ravel(), expected.ravel(), atol=1e-5)


@pytest.mark.parametrize("states", [1, 2, 19])
@pytest.mark.parametrize("seed", range(6))
def test_gradients_equal_finite_differences(seed, states):
    expect, counts, estimator = set_up(seed, states)
    model, rng = estimator.model, np.random.default_rng(seed)
    randomise_priors(model, seed)
    model.effects[:] = rng.normal(0, 0.5, len(model.effects))
    cells = expect.layout.for_kernels(counts)[0]
    work = np.zeros((objective.WORK_ROWS, 2 * len(cells)))
    for v, own, given in families(expect, counts, model):
        solver.solve(model, cells, np.empty_like(cells), work, v, v + 1, 1, np.inf)
        at = model.effects[own]
        for direction in rng.normal(0, 1e-6, (5, len(at))):
            rise = naive.objective(at + direction, *given) - naive.objective(at - direction, *given)
            slope = work[objective.GRADIENT, : len(at)] @ direction
            assert slope == pytest.approx(rise / 2, rel=1e-5, abs=1e-11)


@pytest.mark.parametrize("blanks", [0, 0.2])
@pytest.mark.parametrize("states", [1, 3, 16, 21])
@pytest.mark.parametrize("seed", range(3))
def test_the_e_step_equals_enumeration(seed, states, blanks):
    expect, counts, _ = set_up(seed, states, blanks)
    data, rng = expect.rows.data, np.random.default_rng(seed)
    tables = [rng.dirichlet(np.ones(t.shape[-1]), t.shape[:-1]) for t in counts]
    parents = expect.graph.with_hidden(data.variables)[1]
    codes = np.vstack([data.codes, np.full((len(tables) - 4, data.rows), -1)])
    expected, expected_ll = naive.expected_counts(codes, data.weights, parents, tables)
    found, ll = expect(tables)
    assert ll == pytest.approx(expected_ll, rel=1e-12)
    assert expect.log_likelihood(tables) == pytest.approx(expected_ll, rel=1e-12)
    for table, wanted in zip(found, expected, strict=True):
        assert_allclose(table, wanted, atol=1e-10)


def test_hidden_states_are_drawn_from_their_posterior():
    expect, counts, _ = set_up(0, 3)
    tables = smoothed_counts(0.5)(counts).tables
    many = EStep(
        TrainingRows(expect.rows.data.take_rows(np.tile(np.arange(60), 500))), expect.graph
    )
    drawn = many.counts_of(many.complete(tables, 1, 0))
    for table, wanted in zip(drawn, many(tables)[0], strict=True):
        assert (abs(table - wanted) <= 5 * np.sqrt(wanted) + 1e-6).all()


@pytest.mark.parametrize("loglinear", [False, True])
@pytest.mark.parametrize("blanks", [0, 0.3])
@pytest.mark.parametrize("seed", range(4))
def test_with_the_priors_fixed_the_objective_never_falls(seed, blanks, loglinear):
    expect, counts, estimator = set_up(seed, 4, blanks)
    estimator = estimator if loglinear else smoothed_counts(0.0)
    start = estimator([table + 0.1 for table in counts])
    objectives = [step.objective for step in islice(iterate(expect, estimator, start), 30)]
    assert min(np.diff(objectives)) >= -1e-9 and objectives[-1] > objectives[0] + 0.01


def test_learning_the_priors_leaves_the_tables_as_they_are():
    _, counts, estimator = set_up(1, 6)
    before, precisions = list(estimator(counts).tables), estimator.model.precisions.copy()
    estimator.learn_priors()
    assert estimator.model.means.any() and (estimator.model.precisions != precisions).any()
    for table, same in zip(before, estimator(counts, tolerance=np.inf).tables, strict=True):
        assert_allclose(table, same, atol=1e-12)
