"""The log-linear model with its design matrix written out, and the E step by enumeration."""

import itertools
from functools import reduce

import numpy as np

from bncli import Variable
from bncli.model.dataset import Dataset


def random_problem(seed, rows=60, blanks=0.0):
    """Weighted rows of binary, unordered and binned variables (some with a word), and a DAG."""
    rng = np.random.default_rng(seed)
    variables = []
    for v in range(4):
        states = int(rng.integers(2, 5))
        bins = rng.choice([0, states, states - 1])
        edges = tuple(range(bins - 1)) if bins else None
        variables.append(Variable(f"V{v}", tuple(map(str, range(states))), edges))
    codes = np.array([rng.integers(len(v.states), size=rows) for v in variables])
    copies = rng.random(codes.shape) < 0.5
    for v in range(1, 4):
        codes[v] = np.where(copies[v], codes[v - 1] % len(variables[v].states), codes[v])
    codes[rng.random(codes.shape) < blanks] = -1
    parents = tuple(tuple(rng.permutation(v)[: rng.integers(v + 1)].tolist()) for v in range(4))
    return Dataset(tuple(variables), codes, rng.choice([0.5, 1, 3], rows)), parents


def indicators(variable):
    """[state, j]: whether the state is j or, among bins, at least j."""
    states, bins = len(variable.states), 0 if variable.edges is None else len(variable.edges) + 1
    return np.array(
        [[s == j or j <= s < bins for j in range(states)] for s in range(states)], float
    )


def design(variables, frequencies, child, parents):
    """Logits as [child, parents...], from effects laid out likewise."""
    factors = [
        np.array([[0.0], [1.0]]) if len(frequencies[child]) == 2 else indicators(variables[child])
    ]
    for u in parents:
        centred = indicators(variables[u]) - frequencies[u] @ indicators(variables[u])
        centred[:, frequencies[u].argmax() if variables[u].edges is None else 0] = 1
        factors.append(centred)
    return reduce(np.kron, factors)


def table_of(effects, matrix, frequencies, states):
    """As [child, parents' configuration, hidden state]."""
    own, shared = effects[: -matrix.shape[1]].reshape(-1, states), effects[-matrix.shape[1] :]
    logits = (matrix @ (own + shared[:, None])).reshape(len(frequencies), -1, states)
    mass = np.exp(logits) * frequencies[:, None, None]
    return mass / mass.sum(0)


def objective(effects, means, matrix, frequencies, counts, precisions):
    """Minus the log posterior. `precisions` are those of the shared and of the own parts."""
    states = counts.shape[-1]
    penalty = np.r_[precisions[1].repeat(states), precisions[0]] @ effects**2 / 2
    return penalty - (counts * np.log(table_of(effects + means, matrix, frequencies, states))).sum()


def expected_counts(codes, weights, parents, tables):
    """And the log-likelihood. `codes` has -1 for each blank and hidden state."""
    counts, ll = [np.zeros(table.shape) for table in tables], 0.0
    for row, weight in zip(codes.T, weights, strict=True):
        choices = [range(t.shape[-1]) if c < 0 else [c] for c, t in zip(row, tables, strict=True)]
        joint = {}
        for case in itertools.product(*choices):
            cells = tuple(tuple(case[u] for u in (*ps, v)) for v, ps in enumerate(parents))
            joint[cells] = np.prod([t[cell] for t, cell in zip(tables, cells, strict=True)])
        total = sum(joint.values())
        ll += weight * np.log(total)
        for cells, p in joint.items():
            for table, cell in zip(counts, cells, strict=True):
                table[cell] += weight * p / total
    return counts, ll
