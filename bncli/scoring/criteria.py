"""The criteria, each defined once by its data vector t(S) over sets of variables.

A family scores t(parents) − t(family), so a network scores k + ⟨u, t⟩ with u its standard imset.
Everything is in nats, on unsmoothed counts.
"""

import math
from typing import NamedTuple

import numpy as np

from bncli.graph.dag import Parents
from bncli.model.dataset import Dataset
from bncli.native.arrays import Float1
from bncli.native.kernels import inline, kernel
from bncli.scoring.counting import Counter

_MOST_TABULATED = 4096  # few cells hold more, and a longer table would fall out of the cache


class Criterion(NamedTuple):
    """t(S) = fit · (h(S), or its BDeu twin if ess > 0) + cell_cost · w(S).

    h is N times the entropy, and w the number of cells. JTC also charges `size_cost` for each
    entry of the junction tree, which no data vector can express.
    """

    total: float  # N
    fit: float = 1.0
    cell_cost: float = 0.0
    ess: float = 0.0
    size_cost: float = 0.0
    entropies: Float1 = np.zeros(1)  # a cell's share of h, by its count


def criterion(score: str, total: float, lam: float | None = None, ess: float = 1.0) -> Criterion:
    """The named criterion for N = `total`. Without λ, BIC is the textbook one."""
    fit, penalty = (1.0, 1.0) if lam is None else (float(lam), 1.0 - lam)
    total = float(total)
    cost = penalty * max(math.log(total), 0.0) / 2  # weights may sum to less than one row
    return {
        "ll": Criterion(total),
        "aic": Criterion(total, cell_cost=1.0),
        "bic": Criterion(total, fit, cell_cost=cost),
        "bdeu": Criterion(total, ess=float(ess)),
        "jtc": Criterion(total, fit, size_cost=cost),
    }[score]


def tabulated(rule: Criterion) -> Criterion:
    """The same criterion for scoring many tables: it looks up the logarithms of small counts."""
    entropies = np.zeros(_MOST_TABULATED)
    _tabulate(rule.total, entropies)
    return rule._replace(entropies=entropies)


@inline
def _entropy(n: float, total: float) -> float:
    share = n / total  # EM's counts can be so small that this is 0
    return -n * math.log(share) if share > 0 else 0.0


@kernel
def _tabulate(total: float, entropies: Float1) -> None:
    for n in range(1, len(entropies)):
        entropies[n] = _entropy(n, total)


@kernel
def term(rule: Criterion, counts: Float1, group: int) -> float:
    """t(S), from a table whose cells are first summed in runs of `group`."""
    cells, data = len(counts) // group, 0.0
    prior = rule.ess / cells
    for cell in range(cells):
        n = 0.0
        for i in range(cell * group, (cell + 1) * group):
            n += counts[i]
        if prior > 0:
            data -= math.lgamma(prior + n) - math.lgamma(prior) if n > 0 else 0.0
        elif n == int(n) and n < len(rule.entropies):
            data += rule.entropies[np.uint64(n)]
        else:
            data += _entropy(n, rule.total)
    return rule.fit * data + rule.cell_cost * cells


@inline
def family_score(rule: Criterion, counts: np.ndarray, states: int) -> float:
    """The score of a family, from its table with the child running fastest."""
    return term(rule, counts, states) - term(rule, counts, min(states, 1))


def scores_of_counts(counts: list[np.ndarray], total: float) -> tuple[float, float]:
    """The textbook log-likelihood and BIC, from each family's table."""
    rule = criterion("ll", total)
    ll = sum(term(rule, t.ravel(), t.shape[-1]) - term(rule, t.ravel(), 1) for t in counts)
    parameters = sum(t.size - t.size // t.shape[-1] for t in counts)
    return ll, ll - parameters * criterion("bic", total).cell_cost


def family_counts(counter: Counter, parents: Parents) -> list[np.ndarray]:
    return [counter.table((*others, v)) for v, others in enumerate(parents)]


def textbook_scores(data: Dataset, parents: Parents) -> tuple[float, float]:
    """The log-likelihood and BIC of a graph on complete data."""
    return scores_of_counts(family_counts(Counter(data), parents), data.total_weight)
