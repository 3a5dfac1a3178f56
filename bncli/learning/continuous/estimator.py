"""A continuous variable's table from its moments.

Each configuration of the discrete parents is a regression, shrunk towards one in which those
parents only add an effect each. The data decides how far (empirical Bayes).
"""

import math

import numpy as np

from bncli.learning.continuous.additive import RIDGE, Groups, fit_additive, groups_of

_PRIOR_ROWS = np.geomspace(1e-3, 1e5, 17)  # the strengths of shrinkage that are compared
_LEAST_POOLED, _MOST_POOLED = 2.0, 100.0  # rows that the pooled variance lends to each


def fit_gaussian(
    moments: np.ndarray, floor: float, pseudo_count: float = 1.0, observed: float = math.inf
) -> np.ndarray:
    """From `[discrete parents..., k, k]`, the moments of the continuous parents and then the child,
    to `[discrete parents..., (intercept, slopes..., variance)]`.

    No variance is below `floor`. `pseudo_count` scales the shrinkage: at 0 this is least squares
    with the unbiased variance, in each configuration that has enough rows for it.

    If the child has blanks, `observed` is its number of readings. Its other values are only
    expected, and use no degree of freedom: to charge for them would widen a variance at each
    iteration of EM, without end.
    """
    cards, size = moments.shape[:-2], moments.shape[-1]
    groups = groups_of(moments.reshape(-1, size, size))
    table = np.zeros((int(np.prod(cards)), size))
    if not len(groups.rows):
        table[:, -1] = max(floor, 1.0)
        return table.reshape(*cards, -1)
    most_used = observed / 2
    table[:, 0], table[:, 1:-1], table[:, -1] = fit_additive(groups, cards, pseudo_count, most_used)
    if pseudo_count == 0:
        _least_squares(groups, table, unbiased=observed == math.inf)
    elif len(groups.rows) > 1:
        _deviations(groups, table, 1 + sum(cards) - len(cards), floor, pseudo_count, most_used)
    table[:, -1] = table[:, -1].clip(floor)
    return table.reshape(*cards, -1)


def _least_squares(groups: Groups, table: np.ndarray, unbiased: bool) -> None:
    coefficients = groups.means.shape[1]
    places, rows, means, scatter = (each[groups.rows > coefficients] for each in groups)
    ridges = RIDGE * (scatter.diagonal(0, 1, 2) + 1e-2 * rows[:, None] * means**2) + 1e-30
    penalised = scatter + ridges[:, None] * np.eye(coefficients)
    slopes = np.linalg.solve(penalised[:, :-1, :-1], scatter[:, :-1, -1:])[..., 0]
    errors = np.c_[-slopes, np.ones(len(rows))]
    squares = np.einsum("gi,gij,gj->g", errors, scatter, errors)
    table[places, 0] = means[:, -1] - (slopes * means[:, :-1]).sum(1)
    table[places, 1:-1], table[places, -1] = slopes, squares / (rows - unbiased * coefficients)


def _deviations(
    groups: Groups,
    table: np.ndarray,
    effects: int,
    floor: float,
    pseudo_count: float,
    most_used: float,
) -> None:
    """Move each configuration of the additive `table` towards its own regression."""
    places, rows, means, scatter = groups
    total, residual = rows.sum(), np.r_[-table[0, 1:-1], 1.0]
    offsets, products = means @ residual - table[places, 0], scatter @ residual
    squares = (products @ residual).clip(0) + rows * offsets**2
    # Along these axes a group's slopes are independent, each seen in `masses` rows of usual spread.
    spreads, directions = np.linalg.eigh(scatter[:, :-1, :-1].sum(0) / total)
    whitening = directions / np.sqrt(spreads.clip(0) + 1e-9)
    masses, axes = np.linalg.eigh(whitening.T @ scatter[:, :-1, :-1] @ whitening)
    axes = whitening @ axes
    masses = np.c_[rows, masses.clip(0)]
    pulls = np.c_[rows * offsets, np.einsum("gi,gij->gj", products[:, :-1], axes)]
    priors = _prior_rows(masses, pulls, squares.sum(), floor) * pseudo_count
    steps = pulls / (masses + priors)
    slopes = np.einsum("gij,gj->gi", axes, steps[:, 1:])
    table[places, 0] += steps[:, 0] - (slopes * means[:, :-1]).sum(1)
    table[places, 1:-1] += slopes
    squares = (squares - (steps * (2 * pulls - steps * masses)).sum(1)).clip(0)
    used = masses / (masses + priors)
    used[:, 0] = used[:, 0].clip(min(effects / len(rows), 1.0))
    freedom = (rows - used.sum(1)).clip(0)
    if freedom.sum() >= 1:
        pooled = max(squares.sum() / max(freedom.sum(), total - most_used), floor)
        lent = pseudo_count * _pooled_rows(squares, freedom, floor)
        table[:, -1] = min(pooled * (1 + 1 / priors[0]), max(table[0, -1], pooled))  # if unseen
        table[places, -1] = (squares + lent * pooled) / (freedom + lent)
        if most_used < math.inf:  # a configuration of blanks then tends to the pooled variance
            uncharged = (squares + lent * pooled) / (rows + lent)
            table[places, -1] = np.minimum(table[places, -1], uncharged.clip(pooled))


def _prior_rows(masses: np.ndarray, pulls: np.ndarray, squares: float, floor: float) -> np.ndarray:
    """The likeliest strength of the prior on the intercepts' deviations, and on the slopes'."""
    total, trial = masses[:, 0].sum(), _PRIOR_ROWS[:, None, None]
    gains, costs = (pulls**2 / (masses + trial)).sum(1), np.log1p(masses / trial).sum(1)
    left = (squares - gains[:, :1] - gains[:, 1:].sum(1)).clip(total * floor)
    deviance = total * np.log(left) + costs[:, :1] + costs[:, 1:].sum(1)
    intercepts, slopes = np.unravel_index(deviance.argmin(), deviance.shape)
    return _PRIOR_ROWS[[intercepts, *[slopes] * (masses.shape[1] - 1)]]


def _pooled_rows(squares: np.ndarray, freedom: np.ndarray, floor: float) -> float:
    """Many rows where the groups' variances differ no more than chance explains (Smyth 2004)."""
    known = freedom >= 2
    if known.sum() < 3:
        return _LEAST_POOLED
    logs = np.log((squares[known] / freedom[known]).clip(floor))
    excess = logs.var(ddof=1) - np.mean(2 / (freedom[known] - 0.8))
    return float(np.clip(2 / max(excess, 1e-9), _LEAST_POOLED, _MOST_POOLED))
