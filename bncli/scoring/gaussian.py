"""Scores of linear Gaussian families, from the moments of each discrete configuration.

Children and parents are columns of the numbers that the moments were taken of. A `floor` is the
least variance that the child may have.
"""

import math
from collections.abc import Sequence

import numpy as np

from bncli.native.arrays import Float2, Float3, Int1
from bncli.native.kernels import kernel, subkernel
from bncli.scoring.criteria import Criterion

_COLLINEAR = 1e-11  # a regressor that keeps less of its square than this adds nothing
_POOLED_ROWS = 2.0  # lent to each configuration's variance, or one of a single row would have none
_WORTHWHILE = 1e-6


def toggled_scores(
    moments: np.ndarray, child: int, parents: Sequence[int], floor: float, rule: Criterion
) -> tuple[float, np.ndarray]:
    """The family's score, and its score with each column added to the parents or taken from them.

    It is the log-likelihood under least squares with the unbiased variance, less the rule's cost
    for each coefficient and variance. Parents that would use up half of the rows score -inf.
    """
    size, places = moments.shape[1], np.array([0, *parents, child], np.int64) + 1
    places[0] = 0
    scores = np.empty((2, size))
    work, squares = np.empty((len(places) + 1, size)), np.empty((size, len(moments)))
    _score_toggles(moments, places, floor, work, squares, scores)
    scores = rule.fit * scores[0] - rule.cell_cost * len(moments) * scores[1]
    scores[child + 1] = -np.inf
    return float(scores[0]), scores[1:]


def select_parents(
    moments: np.ndarray,
    child: int,
    candidates: Sequence[int],
    floor: float,
    rule: Criterion,
    required: Sequence[int] = (),
    most: int | None = None,
) -> tuple[list[int], float]:
    """Stepwise regression: the parents, at most so many with the required ones, and their score."""
    parents, free = list(required), np.zeros(moments.shape[1] - 1, bool)
    free[list(candidates)], free[parents] = True, False
    best: tuple[list[int], float] = parents, -math.inf
    while True:
        score, toggled = toggled_scores(moments, child, parents, floor, rule)
        if score <= best[1]:  # rounding promised a gain
            return best
        best, movable = (parents, score), free.copy()
        if most is not None and len(parents) >= most:
            movable &= np.isin(np.arange(len(free)), parents)
        column = int(np.where(movable, toggled, -np.inf).argmax())
        if not (movable[column] and toggled[column] > score + _WORTHWHILE):
            return best
        parents = [u for u in parents if u != column] if column in parents else [*parents, column]


@subkernel
def _sweep(work: np.ndarray, row: int, pivot: int) -> None:
    """One step of Gauss-Jordan inversion in place. The last row of `work` is the diagonal."""
    last, inverse = len(work) - 1, 1.0 / work[row, pivot]
    for j in range(work.shape[1]):
        work[last, j] -= work[row, j] * work[row, j] * inverse
        work[row, j] *= inverse
    work[row, pivot] = inverse
    for i in range(last):
        if i != row:
            factor = work[i, pivot]
            work[i, pivot] = 0.0
            for j in range(work.shape[1]):
                work[i, j] -= factor * work[row, j]


@subkernel
def _toggled_squares(
    moments: np.ndarray, c: int, places: np.ndarray, work: np.ndarray, squares: np.ndarray
) -> None:
    """The residual sum of squares in configuration c: in place 0 as it is, else with a toggle."""
    own, diagonal, child = len(places) - 1, len(places), places[len(places) - 1]
    for j in range(work.shape[1]):
        work[diagonal, j] = moments[c, j, j]
        for i in range(len(places)):
            work[i, j] = moments[c, places[i], j]
    for i in range(own):
        if work[i, places[i]] > _COLLINEAR * moments[c, places[i], places[i]]:
            _sweep(work, i, places[i])
        else:
            work[i, places[i]] = np.inf  # so that taking it away costs nothing
    rest = max(work[own, child], 0.0)
    for j in range(work.shape[1]):
        informs = work[diagonal, j] > _COLLINEAR * moments[c, j, j]
        squares[j, c] = max(rest - work[own, j] ** 2 / work[diagonal, j], 0.0) if informs else rest
    for i in range(1, own):
        inverse = work[i, places[i]]
        squares[places[i], c] = rest + (work[i, child] ** 2 / inverse if inverse < np.inf else 0.0)
    squares[0, c] = rest


@subkernel
def _log_likelihood(
    moments: np.ndarray, squares: np.ndarray, j: int, coefficients: int, floor: float
) -> float:
    rows, freedom, total = 0.0, 0.0, 0.0
    for c in range(len(moments)):
        rows += moments[c, 0, 0]
        freedom += max(moments[c, 0, 0] - coefficients, 0.0)
        total += squares[j, c]
    if 2 * freedom < rows and coefficients * len(moments) > 1:
        return -np.inf
    pooled, ll = total / freedom if freedom > 0 else 0.0, 0.0
    for c in range(len(moments)):
        n = moments[c, 0, 0]
        if n > 0:
            own = max(n - coefficients, 0.0)
            variance = max((squares[j, c] + _POOLED_ROWS * pooled) / (own + _POOLED_ROWS), floor)
            ll -= (n * math.log(2 * math.pi * variance) + squares[j, c] / variance) / 2
    return ll


@kernel
def _score_toggles(
    moments: Float3, places: Int1, floor: float, work: Float2, squares: Float2, scores: Float2
) -> None:
    """`scores` gets the log-likelihoods, and the parameters of one configuration."""
    for c in range(len(moments)):
        _toggled_squares(moments, c, places, work, squares)
    for j in range(len(squares)):
        coefficients = len(places) - (j == 0)
        for i in range(1, len(places) - 1):
            coefficients -= 2 * (places[i] == j)
        scores[0, j] = _log_likelihood(moments, squares, j, coefficients, floor)
        scores[1, j] = coefficients + 1
