"""The regression in which each state of a discrete parent only adds an effect."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

RIDGE = 1e-11  # of each regressor's squares: it settles duplicated columns
MOST_EFFECTS = 1500  # beside those of the parent with most states; further parents get none


class Groups(NamedTuple):
    """The configurations that have rows."""

    places: np.ndarray
    rows: np.ndarray
    means: np.ndarray  # [group, column]
    scatter: np.ndarray  # about those means


def groups_of(moments: np.ndarray) -> Groups:
    places = np.flatnonzero(moments[:, 0, 0] > 1e-9 * min(moments[:, 0, 0].max(), 1.0))
    rows, sums = moments[places, 0, 0], moments[places, 0, 1:]
    means = sums / rows[:, None]
    return Groups(places, rows, means, moments[places, 1:, 1:] - sums[:, None] * means[..., None])


class _Products:
    """The sums of products of the states' indicators, a 1, and the centred columns.

    The parent with most states, often a hidden one, is kept apart: its own products are diagonal,
    so it is absorbed in time linear in its states.
    """

    def __init__(self, groups: Groups, cards: Sequence[int]) -> None:
        self.cards, rows = cards, groups.rows
        self._states = np.unravel_index(groups.places, self.cards)
        self._widest, *others = np.argsort(self.cards, kind="stable")[::-1].tolist()
        self._others = others if sum(self.cards[axis] for axis in others) <= MOST_EFFECTS else []
        self._starts = np.cumsum([0, *(self.cards[axis] for axis in self._others)])
        centre, self.effects = rows @ groups.means / rows.sum(), int(self._starts[-1])
        z = np.c_[np.ones(len(rows)), groups.means - centre]
        widest, weighted, size = self._states[self._widest], z * rows[:, None], z.shape[1]
        self.masses = np.bincount(widest, rows, self.cards[self._widest])
        self.border = np.zeros((len(self.masses), self.effects + size))
        self.gram = np.zeros((self.effects + size,) * 2)
        np.add.at(self.border[:, -size:], widest, weighted)
        pairs = zip(self._starts, self._others, strict=False)
        indicators = [start + self._states[axis] for start, axis in pairs]
        for first in indicators:
            np.add.at(self.border, (widest, first), rows)
            np.add.at(self.gram[:, -size:], first, weighted)
            for second in indicators:
                np.add.at(self.gram, (first, second), rows)
        self.gram[-size:, :-size] = self.gram[:-size, -size:].T
        self.gram[-size:, -size:] = weighted.T @ z

    def regress(self, count: int, ridge: np.ndarray, own: float) -> tuple[np.ndarray, ...]:
        """The last columns on the first `count`, which get the `ridge`, and on the widest parent,
        which gets its `own`. Returns the coefficients of both, and their degrees of freedom."""
        absorbed = self.border / (self.masses + own)[:, None]
        left = self.gram[:count] - self.border[:, :count].T @ absorbed
        solved = np.linalg.solve(
            left[:, :count] + np.diag(ridge), np.hstack([np.eye(count), left[:, count:]])
        )
        inverse, solution = solved[:, :count], solved[:, count:]
        spared = ridge @ inverse.diagonal() + own * (1 / (self.masses + own)).sum()
        spared += own * (absorbed[:, :count] @ inverse * absorbed[:, :count]).sum()
        widest = absorbed[:, count:] - absorbed[:, :count] @ solution
        return solution, widest, count + len(self.masses) - spared

    def by_axis(self, solution: np.ndarray, widest: np.ndarray) -> dict[int, np.ndarray]:
        """Each parent's effects, as `[state, column]`."""
        pieces = (solution[start:end] for start, end in pairwise(self._starts))
        return dict(zip(self._others, pieces, strict=False)) | {self._widest: widest}


def fit_additive(
    groups: Groups, cards: Sequence[int], pseudo_count: float, most_used: float
) -> tuple[np.ndarray, np.ndarray, float]:
    """Of the last column: each configuration's intercept, and the slopes and variance of all.

    That variance is charged for up to `most_used` degrees of freedom.
    """
    total, scatter = groups.rows.sum(), groups.scatter.sum(0)
    products = _Products(groups, cards) if len(cards) else None
    centre = groups.rows @ groups.means / total
    spread = scatter.diagonal() + groups.rows @ (groups.means - centre) ** 2
    # A constant column's variance is rounding, which the least ridge must outweigh.
    variances = np.maximum(spread / total, 1e-2 * centre**2 + 1e-30)[:-1]
    if products:
        products.gram[products.effects + 1 :, products.effects + 1 :] += scatter

    def fit(ridge: float) -> tuple[np.ndarray, np.ndarray, float]:
        if products:
            effects, slopes, used = _with_effects(products, ridge, variances, total)
        else:
            effects, slopes, used = _without_parents(scatter, ridge * variances)
        intercepts, error = effects + centre[-1] - slopes @ centre[:-1], np.append(-slopes, 1.0)
        offsets = groups.means @ error - intercepts[groups.places]
        squares = max(error @ scatter @ error, 0.0) + groups.rows @ offsets**2
        return intercepts, slopes, squares / max(total - min(used, most_used), min(total, 1.0))

    plain = fit(RIDGE * total)
    if not pseudo_count:
        return plain
    # The prior lets each regressor explain all of the child, so an exact relation is not shrunk.
    unexplained = plain[2] * total / max(spread[-1], plain[2] * total, 1e-300)
    return fit(RIDGE * total + pseudo_count * unexplained)


def _with_effects(
    products: _Products, ridge: float, variances: np.ndarray, total: float
) -> tuple[np.ndarray, np.ndarray, float]:
    """Each configuration's sum of effects, the slopes, and their degrees of freedom."""
    one = products.effects
    # The intercept is not shrunk, but the indicators add up to it.
    ridges = np.concatenate([np.full(one, ridge), [RIDGE * total], ridge * variances])
    solution, widest, used = products.regress(len(ridges), ridges, ridge)
    sums = np.full(products.cards, solution[one, 0])
    for axis, effects in products.by_axis(solution, widest).items():
        sums += effects.reshape(-1, *[1] * (sums.ndim - 1 - axis))
    return sums.ravel(), solution[one + 1 :, 0], float(used)


def _without_parents(
    scatter: np.ndarray, ridges: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """The same for a single configuration, where it is a plain ridge regression."""
    right = np.concatenate([np.diag(ridges), scatter[:-1, -1:]], axis=1)
    solved = np.linalg.solve(scatter[:-1, :-1] + right[:, :-1], right)
    return np.zeros(1), solved[:, -1], len(scatter) - solved[:, :-1].trace()


def without_effects(moments: np.ndarray) -> tuple[np.ndarray, int]:
    """From `[parents..., stratum, k, k]` to `[stratum, k, k]`: the moments of what is left of each
    column without the parents' effects, which the strata share. And the number of those."""
    *cards, strata, size, _ = moments.shape
    groups = groups_of(moments.reshape(-1, size, size))
    products, ridge = _Products(groups, (*cards, strata)), RIDGE * groups.rows.sum()
    count = products.effects + 1
    solution, widest, _ = products.regress(count, np.full(count, ridge), ridge)
    *states, stratum = np.unravel_index(groups.places, (*cards, strata))
    z = np.c_[np.ones(len(stratum)), groups.means]
    for axis, effects in products.by_axis(solution, widest).items():
        z[:, 1:] -= effects[states[axis]] if axis < len(cards) else 0.0
    own = groups.rows[:, None, None] * z[:, None] * z[..., None]
    own[:, 1:, 1:] += groups.scatter
    left = np.zeros((strata, size, size))
    np.add.at(left, stratum, own)
    return left, sum(cards) - len(cards)
