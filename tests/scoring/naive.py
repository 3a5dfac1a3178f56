"""Counting with dictionaries, and the textbook scores family by family."""

import math
from collections import defaultdict

import numpy as np

from bncli.model.dataset import Dataset
from bncli.model.variable import Variable


def dataset(codes, cards, weights=None):
    variables = [Variable(f"V{v}", tuple(map(str, range(r)))) for v, r in enumerate(cards)]
    return Dataset(tuple(variables), np.array(codes), weights)


def dependent_data(rng, cards, rows, weights=None):
    """Each column is a noisy function of up to three earlier ones."""
    codes = np.array([rng.integers(r, size=rows) for r in cards])
    for v in range(1, len(cards)):
        for u in rng.choice(v, min(v, 3), replace=False):
            copied = rng.random(rows) < 0.4
            codes[v, copied] = codes[u, copied] % cards[v]
    return dataset(codes, cards, weights)


def local_data(rng, cards, rows, reach=10):
    """Each column mostly copies one of two among the `reach` columns before it."""
    codes = np.array([rng.integers(r, size=rows) for r in cards])
    for v in range(1, len(cards)):
        sources = rng.choice(rng.integers(max(0, v - reach), v, 2), rows)
        copied = rng.random(rows) < 0.7
        codes[v, copied] = codes[sources, np.arange(rows)][copied] % cards[v]
    return dataset(codes, cards)


def counts(data, variables):
    found = defaultdict(float)
    for row, weight in zip(data.codes.T.tolist(), data.row_weights(), strict=True):
        found[tuple(row[v] for v in variables)] += weight
    return found


def family_ll(data, child, parents):
    totals = counts(data, parents)
    cells = counts(data, [*parents, child]).items()
    return sum(n * math.log(n / totals[key[:-1]]) for key, n in cells if n)


def family_parameters(data, child, parents):
    return (data.cards[child] - 1) * math.prod(data.cards[p] for p in parents)


def family_score(data, child, parents, score, lam=None, ess=1.0):
    """For JTC this is the fit alone."""
    if score == "bdeu":
        a = ess / math.prod(data.cards[p] for p in parents)
        b = a / data.cards[child]
        cells, rows = counts(data, [*parents, child]).values(), counts(data, parents).values()
        gained = sum(math.lgamma(b + n) - math.lgamma(b) for n in cells)
        return gained - sum(math.lgamma(a + n) - math.lgamma(a) for n in rows)
    cost = {"ll": 0, "jtc": 0, "aic": 1, "bic": math.log(data.total_weight) / 2}[score]
    ll, penalty = family_ll(data, child, parents), cost * family_parameters(data, child, parents)
    return ll - penalty if lam is None else lam * ll - (1 - lam) * penalty
