from itertools import product

import numpy as np
import pytest
from scipy import optimize, special

from bncli import Variable
from bncli.learning.constraints import build_constraints
from bncli.learning.options import Options
from bncli.learning.target.blend import HeldOut
from bncli.learning.target.graph import PerfectGraph
from bncli.learning.target.joint import (
    family_marginals,
    joint_marginals,
    tables_for,
    tables_of_factors,
    with_inputs_of,
)
from bncli.learning.target.logistic import Logistic
from bncli.model.dataset import Dataset
from tests.inference import naive


def variables(cards):
    return tuple(Variable(f"V{v}", tuple("abcdefg"[:states])) for v, states in enumerate(cards))


@pytest.mark.parametrize("classes", [2, 3])
def test_coefficients_are_those_of_a_plain_optimiser(classes):
    random, cards = np.random.default_rng(classes), [3, 4, classes]
    codes = np.array([random.integers(-1, 3, 200), random.integers(4, size=200), [0] * 200])
    codes[2] = (codes[0] + codes[1] * random.integers(2, size=200)) % classes
    data = Dataset(variables(cards), codes, random.random(200) * 2)
    model, variances = Logistic(data, 2), {(0,): 0.5, (1,): 2.0, (0, 1): 0.2}
    for term, variance in variances.items():
        model.add(term, variance)
    model.descend(lambda: None, 500, 1e-12)

    a, b = model.basis(0)[codes[0]] * (codes[0] >= 0)[:, None], model.basis(1)[codes[1]]
    features = np.c_[np.ones(200), a, b, [np.kron(x, y) for x, y in zip(a, b, strict=True)]]
    priors = np.repeat([25, *variances.values()], [1, 2, 3, 6])[:, None]

    def objective(flat):
        coefficients = flat.reshape(len(priors), -1)
        logits = features @ coefficients
        logs = special.log_softmax(np.c_[np.zeros(200), logits] if classes == 2 else logits, 1)
        return -data.weights @ logs[range(200), codes[2]] + (coefficients**2 / priors).sum() / 2

    found = np.concatenate(
        [model.intercept, *(e.coefficients.ravel() for e in model.effects.values())]
    )
    best = optimize.minimize(objective, np.zeros(found.size), tol=1e-10)
    assert objective(found) <= best.fun + 1e-8
    np.testing.assert_allclose(found, best.x, atol=2e-3)


def test_the_gradient_of_a_blend_is_its_finite_difference():
    random = np.random.default_rng(0)
    rows = np.repeat(range(10), random.integers(1, 4, 10))
    components, answers = random.normal(size=(len(rows), 4, 3)), random.integers(4, size=10)
    fold = HeldOut(components, np.log([0.1, 0.2, 0.3, 0.4]), rows, answers, random.random(10))
    shares = random.random(3)
    slopes = optimize.approx_fprime(shares, lambda shares: fold.loss(shares)[0])
    np.testing.assert_allclose(fold.loss(shares)[1], slopes, atol=1e-5)


@pytest.mark.parametrize("seed", range(12))
def test_the_joint_has_the_given_conditional_and_the_wanted_marginals(seed):
    random = np.random.default_rng(seed)
    cards, target, budget = random.integers(2, 4, 6).tolist(), 0, int(random.integers(30, 200))
    constraints = build_constraints(variables(cards), Options(max_size=budget))
    graph = PerfectGraph(constraints, random.permutation(6).tolist(), target)
    for a, b in random.permutation([(a, b) for a, b in product(range(6), repeat=2) if a < b])[:8]:
        graph.join(a, b)
        assert graph.tree().size == graph.size <= budget
    families = [graph.family(v) for v in range(6)]
    shapes = [[cards[u] for u in family] for family in families]
    generative = [random.dirichlet([2] * shape[-1], shape[:-1]) for shape in shapes]
    logits = [(f, random.normal(size=s)) for f, s in zip(families, shapes, strict=True) if 0 in f]

    def joint_of(marginals):
        return naive.joint(naive.build(graph.dag(), tables_for(graph, marginals, graph.dag())))

    start = family_marginals(graph, tables_of_factors(graph, logits))
    joint = joint_of(with_inputs_of(graph, start, family_marginals(graph, generative)))
    wanted = naive.joint(naive.build(graph.dag(), generative))
    reweighted = joint_of(joint_marginals(graph, logits, generative, naive.margin(wanted, [0])))
    grid = np.indices(cards)
    sums = sum(table[tuple(grid[v] for v in scope)] for scope, table in logits)
    for found in (joint, reweighted):
        np.testing.assert_allclose(found / found.sum(0), special.softmax(sums, 0), rtol=1e-9)
    for family in families:
        inputs = [v for v in family if v != target]
        np.testing.assert_allclose(*(naive.margin(p, inputs) for p in (joint, wanted)), atol=1e-3)
