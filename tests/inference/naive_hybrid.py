"""Inference with continuous variables by one dense Gaussian for each joint discrete state."""

import math
from itertools import product
from typing import NamedTuple

import numpy as np

from bncli import Network, Variable
from bncli.model.dataset import Dataset
from bncli.model.measurement import Measurement


def random_hybrid(seed, discrete=4, continuous=6, warps=True):
    """Variables and parents in any order, often in several blocks; some zeros and warps."""
    random = np.random.default_rng(seed)
    cards = [*random.integers(1, 4, random.integers(0, discrete + 1))]
    cards += [0] * random.integers(1, continuous + 1)  # parents come first in this list
    place, density = random.permutation(len(cards)), random.choice([0.2, 0.5, 0.9])
    variables, parents, tables = ([None] * len(cards) for _ in range(3))
    for rank, (v, card) in enumerate(zip(place, cards, strict=True)):
        family = [u for u in random.permutation(rank) if random.random() < density]
        shape = [cards[u] for u in family if cards[u]]
        if card:
            table = random.random([*shape, card])
            table[(random.random(table.shape) < 0.15) & (table < table.max(-1, keepdims=True))] = 0
            table /= table.sum(-1, keepdims=True)
            variables[v] = Variable(f"V{v}", tuple(f"s{k}" for k in range(card)))
        else:
            table = random.normal(size=[*shape, 2 + len(family) - len(shape)])
            table[..., -1] = random.uniform(0.2, 2, shape)
            knots = np.cumsum(random.uniform(0.4, 2, (random.integers(2, 6), 2)), 0) - 3
            warp = knots.tolist() if random.random() < 0.4 and warps else ()
            variables[v] = Variable(f"V{v}", (), measurement=Measurement(warp=warp))
        parents[v], tables[v] = [place[u] for u in family], table
    return Network(variables, parents, tables)


def random_hybrid_cases(network, rows, seed):
    """Uniform states, so that some cases are impossible; from no blanks to all blank."""
    random = np.random.default_rng(seed)
    codes = np.array([random.integers(0, states, rows) for states in network.cards], np.int16)
    codes[random.random(codes.shape) < np.linspace(0, 1, rows)] = -1
    numbers = {
        v: np.where(codes[v] < 0, np.nan, random.normal(0, 2, rows)) for v in _continuous(network)
    }
    return Dataset(network.variables, codes, numbers=numbers)


def case_of(data, row):
    """The last two arguments of `answer`."""
    return data.codes[:, row], {v: x[row] for v, x in data.numbers.items()}


class Answer(NamedTuple):
    """`joint` has an axis for each variable, of length 1 if continuous. So have `means` and
    `covariances`, followed by axes for all variables; they are on the warped scale."""

    network: Network
    log_evidence: float
    joint: np.ndarray
    means: np.ndarray
    covariances: np.ndarray

    def marginals(self):
        axes = range(self.joint.ndim)
        return np.concatenate([np.einsum(self.joint, axes, [v]) for v in axes])

    def components(self, v):
        """The weight, mean and deviation of each Gaussian of an unobserved variable."""
        columns = self.joint, self.means[..., v], np.sqrt(self.covariances[..., v, v])
        return list(zip(*(column.ravel() for column in columns), strict=True))

    def cdf(self, v, x):
        z = _warped(self.network.variables[v], x)[0]
        return sum(w * math.erfc((m - z) / s / 2**0.5) / 2 for w, m, s in self.components(v))

    def pdf(self, v, x):
        z, slope = _warped(self.network.variables[v], x)
        return slope * sum(w * _normal(z, m, s) for w, m, s in self.components(v))

    def mean_and_sd(self, v):
        """By Gauss-Legendre quadrature between the knots of the warp."""
        knots = self.network.variables[v].measurement.warp or ((0, 0), (1, 1))
        xs, zs = np.array(knots).T
        nodes, node_weights = np.polynomial.legendre.leggauss(60)
        masses, numbers = [], []
        for w, m, s in self.components(v):
            cuts = np.unique(np.clip([m - 10 * s, *zs, m + 10 * s], m - 10 * s, m + 10 * s))
            half = np.diff(cuts)[:, None] / 2
            z = cuts[:-1, None] + half * (1 + nodes)
            piece = np.clip((z[..., None] > zs).sum(-1) - 1, 0, len(zs) - 2)
            numbers.append(xs[piece] + (z - zs[piece]) * (np.diff(xs) / np.diff(zs))[piece])
            masses.append(w * half * node_weights * _normal(z, m, s))
        masses, numbers = np.concatenate(masses), np.concatenate(numbers)
        mean = (masses * numbers).sum()
        return mean, math.sqrt((masses * (numbers - mean) ** 2).sum())


def answer(network, codes, numbers):
    """For one case. If it is impossible, `joint` is NaN."""
    count, continuous = len(network.cards), _continuous(network)
    seen = [v for v in continuous if codes[v] >= 0]
    z, slopes = np.reshape([_warped(network.variables[v], numbers[v]) for v in seen], (-1, 2)).T
    logs = np.full(network.cards, -np.inf)
    means, covariances = np.zeros((*logs.shape, count)), np.zeros((*logs.shape, count, count))
    for states in product(*map(range, network.cards)):
        p, mean, covariance = _given(network, states)
        inverse, error = np.linalg.inv(covariance[np.ix_(seen, seen)]), z - mean[seen]
        gain = covariance[:, seen] @ inverse
        means[states], covariances[states] = (
            mean + gain @ error,
            covariance - gain @ covariance[seen],
        )
        if p and all(code in (-1, state) for code, state in zip(codes, states, strict=True)):
            spread = np.linalg.slogdet(inverse / (2 * np.pi))[1]
            logs[states] = math.log(p * slopes.prod()) + (spread - error @ inverse @ error) / 2
    total = np.logaddexp.reduce(logs.ravel())
    with np.errstate(invalid="ignore"):
        return Answer(network, total, np.exp(logs - total), means, covariances)


def _given(network, states):
    """P(states), and the mean and covariance of all variables; the discrete ones have zeros."""
    count, continuous = len(states), _continuous(network)
    p, intercepts, variances, slopes = 1.0, np.zeros(count), np.zeros(count), np.zeros((count,) * 2)
    for v, (family, table) in enumerate(zip(network.parents, network.tables, strict=True)):
        row = table[tuple(states[u] for u in family if u not in continuous)]
        if v in continuous:
            intercepts[v], variances[v] = row[0], row[-1]
            slopes[v, [u for u in family if u in continuous]] = row[1:-1]
        else:
            p *= row[states[v]]
    effects = np.linalg.inv(np.eye(count) - slopes)
    return p, effects @ intercepts, effects * variances @ effects.T


def _continuous(network):
    return [v for v, variable in enumerate(network.variables) if not variable.states]


def _warped(variable, x):
    """z and dz/dx."""
    knots = variable.measurement.warp or ((0, 0), (1, 1))
    piece = sum(x > knot[0] for knot in knots[1:-1])
    (x0, z0), (x1, z1) = knots[piece : piece + 2]
    return z0 + (x - x0) * (z1 - z0) / (x1 - x0), (z1 - z0) / (x1 - x0)


def _normal(z, mean, sd):
    return np.exp(-(((z - mean) / sd) ** 2) / 2) / (sd * math.sqrt(2 * math.pi))
