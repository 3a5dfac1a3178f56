"""The variances of the effects' Gaussian priors, learned from the data by MacKay's rule.

Effects of one kind share a variance within a variable, which is shrunk towards that of all
variables. An effect's kind is the number of searched and of free parents that it involves.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from bncli.graph.dag import Dag
from bncli.learning.fit.loglinear.basis import Basis, steps_of
from bncli.learning.fit.loglinear.solver import OWN, SHARED

_SEARCHED_ORDERS, _FREE_ORDERS = 5, 3  # higher orders count as the highest
_KINDS = _SEARCHED_ORDERS * _FREE_ORDERS

_POOLING = 10.0  # degrees of freedom that the pooled variance is worth to a variable
_INTERCEPT_VARIANCE = 10.0
_LEAST, _MOST = 1e-9, 100.0
_BIN_SPAN = 4.0  # the steps over all bins together vary as much as so many unordered states


def pooled_variances(
    squares: np.ndarray, freedom: np.ndarray, guess: np.ndarray | float, pooling: float = _POOLING
) -> tuple[np.ndarray, np.ndarray]:
    """A variance is its effects' sum of squares, over the number that the data determine.

    Returns one for each `[group, kind]`, and those of the kinds, towards which they are shrunk.
    """
    pooled = ((squares.sum(0) + guess) / (freedom.sum(0) + 1)).clip(_LEAST, _MOST)
    return ((squares + pooling * pooled) / (freedom + pooling)).clip(_LEAST, _MOST), pooled


class Priors:
    def __init__(self, basis: Basis, parents: Dag, searched: Sequence[int], states: int) -> None:
        """The first `searched[v]` parents of v were chosen by a search, and the rest came free."""
        axes = list(
            zip(*(a.tolist() for a in (basis.cards, basis.bins, basis.reference)), strict=True)
        )
        describe = cache(_describe)
        families = [
            describe(axes[v], tuple(axes[u] for u in others), searched[v])
            for v, others in enumerate(parents)
        ]
        kinds, self._scales = (np.concatenate(part) for part in zip(*families, strict=True))
        sizes = [len(family[0]) for family in families]
        self._groups = kinds + _KINDS * np.arange(len(parents)).repeat(sizes)
        self._parts = (SHARED, OWN) if states > 1 else (SHARED,)
        self.intercepts = np.flatnonzero(kinds == 0)

        searched_order, free_order = np.divmod(np.arange(_KINDS), _FREE_ORDERS)
        guess = 0.5**searched_order * 0.1**free_order
        self._pooled = np.array([guess, guess / 4 if states > 1 else np.full(_KINDS, _LEAST)])
        self.precisions = np.ascontiguousarray(1 / (self._pooled[:, kinds] * self._scales))
        self.precisions[SHARED, self.intercepts] = 1 / _INTERCEPT_VARIANCE

    def learn(self, squares: np.ndarray, freedom: np.ndarray) -> None:
        for part in self._parts:
            spread, count = (
                self._by_group(each) for each in (squares[part] / self._scales, freedom[part])
            )
            variances, self._pooled[part] = pooled_variances(spread, count, self._pooled[part])
            self.precisions[part] = 1 / (variances.ravel()[self._groups] * self._scales)
        self.precisions[SHARED, self.intercepts] = 1 / _INTERCEPT_VARIANCE

    def _by_group(self, values: np.ndarray) -> np.ndarray:
        variables = self._groups[-1] // _KINDS + 1
        return np.bincount(self._groups, values, variables * _KINDS).reshape(-1, _KINDS)


_Axis = tuple[int, int, int]  # states, bins, reference


def _describe(child: _Axis, parents: tuple[_Axis, ...], searched: int) -> tuple[np.ndarray, ...]:
    """The kind of each effect of a family, and the factor on its kind's variance."""
    scales = _step_scales(child)[child[0] - steps_of(child[0]) :]
    orders = np.zeros((2, len(scales)), int)
    for place, axis in enumerate(parents):
        involved = np.arange(axis[0]) != axis[2]
        added = np.outer([place < searched, place >= searched], involved)
        orders = (orders[:, :, None] + added[:, None]).reshape(2, -1)
        scales = np.outer(scales, np.where(involved, _step_scales(axis), 1.0)).ravel()
    kinds = orders[0].clip(max=_SEARCHED_ORDERS - 1) * _FREE_ORDERS
    return kinds + orders[1].clip(max=_FREE_ORDERS - 1), scales


def _step_scales(axis: _Axis) -> np.ndarray:
    states, bins, _ = axis
    return np.where(np.arange(states) < bins, min(1.0, _BIN_SPAN / max(bins, 1)), 1.0)
