"""Inference by enumerating the joint distribution, and small networks to try it on."""

from dataclasses import replace

import numpy as np

from bncli import Network, Variable


def build(parents, tables):
    tables = [np.array(table, float) for table in tables]
    variables = [
        Variable(f"V{v}", tuple(f"s{k}" for k in range(table.shape[-1])))
        for v, table in enumerate(tables)
    ]
    return Network(variables, parents, tables)


def random_network(seed, most=8, states=4):
    """Often disconnected, with zeros, one-state variables and parents in any order."""
    random = np.random.default_rng(seed)
    count = random.integers(1, most + 1)
    cards, rank = random.integers(1, states + 1, count), random.permutation(count)
    density, zeros = random.choice([0.2, 0.5, 0.8]), random.choice([0, 0.3])
    parents, tables = [], []
    for v in range(count):
        others = [u for u in random.permutation(count) if rank[u] < rank[v]]
        parents.append([u for u in others if random.random() < density][:4])
        table = random.random([*cards[parents[v]], cards[v]])
        table[(random.random(table.shape) < zeros) & (table < table.max(-1, keepdims=True))] = 0
        tables.append(table / table.sum(-1, keepdims=True))
    return build(parents, tables)


def with_hidden_parent(network, states, seed, concentration=1.0):
    """The same graph below a last, hidden variable "H", with new tables."""
    random, count = np.random.default_rng(seed), len(network.cards)
    tables = [
        random.dirichlet([concentration] * table.shape[-1], (states, *table.shape[:-1]))
        for table in network.tables
    ]
    return replace(
        network,
        variables=(*network.variables, Variable("H", tuple(f"h{k}" for k in range(states)))),
        parents=(*((count, *family) for family in network.parents), ()),
        tables=(*tables, random.dirichlet([5.0] * states)),
        order=None,
        hidden=("H",),
    )


def random_cases(network, rows, seed):
    """Uniform states, so that some cases are impossible; from no blanks to all blank."""
    random = np.random.default_rng(seed)
    codes = np.array([random.integers(0, states, rows) for states in network.cards], np.int16)
    codes[random.random(codes.shape) < np.linspace(0, 1, rows)] = -1
    return codes


def joint(network, case=None):
    """P(x, evidence) for every x, with one axis for each variable."""
    grid = np.indices(network.cards)
    result = np.ones(network.cards)
    for v, table in enumerate(network.tables):
        result *= table[tuple(grid[u] for u in (*network.parents[v], v))]
        if case is not None and case[v] >= 0:
            result *= grid[v] == case[v]
    return result


def margin(table, kept):
    return np.einsum(table, range(table.ndim), list(kept))


def marginals(network, codes):
    tables = [joint(network, case) for case in codes.T]
    totals = np.array([table.sum() for table in tables])
    sums = [np.concatenate([margin(table, [v]) for v in range(table.ndim)]) for table in tables]
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.array(sums) / totals[:, None], np.log(totals)
