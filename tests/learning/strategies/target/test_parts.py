from itertools import product

import numpy as np
import pytest
from scipy import optimize, special

from bncli import Variable
from bncli.learning.constraints import build_constraints
from bncli.learning.deadline import Deadline
from bncli.learning.options.declarations import Options
from bncli.learning.strategies.target.blend import HeldOut
from bncli.learning.strategies.target.cliques import Cliques
from bncli.learning.strategies.target.graph import PerfectGraph
from bncli.learning.strategies.target.logistic import Logistic
from bncli.learning.strategies.target.rates import Holder, rates_of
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
    model.descend(lambda: None, 500, 1e-7)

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


def random_cliques(random):
    """Six variables, of which the first is the target, and random tables for them."""
    cards, budget = random.integers(2, 4, 6).tolist(), int(random.integers(30, 200))
    constraints = build_constraints(variables(cards), Options(max_size=budget))
    graph = PerfectGraph(constraints, random.permutation(6).tolist(), 0)
    for a, b in random.permutation([(a, b) for a, b in product(range(6), repeat=2) if a < b])[:8]:
        graph.join(a, b)
        assert graph.tree().size == graph.size <= budget
    shapes = [[cards[u] for u in family] for family in graph.families()]
    return Cliques(graph), [np.log(random.dirichlet([2] * s[-1], s[:-1])) for s in shapes]


def dense(cliques, joint):
    dag = cliques.graph.dag()
    return naive.joint(naive.build(dag, cliques.tables(joint, dag)))


@pytest.mark.parametrize("seed", range(12))
def test_a_joint_has_the_given_conditional_and_the_wanted_inputs(seed):
    cliques, generative = random_cliques(random := np.random.default_rng(seed))
    pairs = zip(cliques.families, generative, strict=True)
    logits = [(family, random.normal(size=t.shape)) for family, t in pairs if 0 in family]
    joint = dense(cliques, cliques.with_inputs_of(cliques.product(logits), generative, 30))
    wanted = naive.joint(naive.build(cliques.graph.dag(), list(map(np.exp, generative))))
    grid = np.indices(cliques.graph.cards)
    sums = sum(table[tuple(grid[v] for v in scope)] for scope, table in logits)
    np.testing.assert_allclose(joint / joint.sum(0), special.softmax(sums, 0), rtol=1e-9)
    for family in cliques.families:
        inputs = [v for v in family if v != 0]
        np.testing.assert_allclose(*(naive.margin(p, inputs) for p in (joint, wanted)), atol=1e-3)


@pytest.mark.parametrize("seed", range(12))
def test_a_held_joint_has_the_prior_and_the_rates_of_the_counts(seed):
    cliques, start = random_cliques(random := np.random.default_rng(seed))
    truth = random.dirichlet(np.ones(np.prod(cliques.graph.cards))).reshape(cliques.graph.cards)
    pairs = {v: naive.margin(truth, [0, v]).T for v in cliques.graph.inputs()}
    rates = {v: rates_of(1e9 * pair, pair.sum(1)) for v, pair in pairs.items()}
    prior = naive.margin(truth, [0])
    for sweeps in (1, 100):
        joint = dense(cliques, Holder(cliques, prior, rates)(start, sweeps, Deadline()))
        np.testing.assert_allclose(naive.margin(joint, [0]), prior, rtol=1e-9)
    for v, pair in pairs.items():
        np.testing.assert_allclose(naive.margin(joint, [0, v]).T, pair, atol=2e-3)
