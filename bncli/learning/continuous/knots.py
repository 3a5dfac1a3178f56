"""The knots of one column's warp."""

import math
from statistics import NormalDist

import numpy as np

from bncli.model.measurement import Measurement
from bncli.native.arrays import Bool1, Float1
from bncli.native.kernels import kernel

Knots = tuple[tuple[float, float], ...]

_MOST_KNOTS = 16
_SHARES = np.array([NormalDist().cdf(z) for z in np.arange(-4.5, 4.55, 0.1)])  # where one may be


def fit_warp(numbers: np.ndarray, weights: np.ndarray | None, measurement: Measurement) -> Knots:
    """Knots that send quantiles to normal scores, added while each pays its price under BIC."""
    xs, ranks, total = _quantiles(numbers, weights)
    zs = np.array([*map(NormalDist().inv_cdf, ranks.clip(1e-12, 1 - 1e-12).tolist())])
    masses = np.diff(np.concatenate([[0.0], ranks[1:-1], [1.0]]))
    chosen, fits = np.zeros(len(xs), bool), np.empty(len(xs))
    chosen[0] = chosen[-1] = True
    for _ in range(min(_MOST_KNOTS, len(xs)) - 2):
        _fit_each_knot(xs / 2, zs, masses, chosen, fits)
        if total * (fits.max() - fits[0]) <= math.log(max(total, 3.0)):
            break
        chosen[fits.argmax()] = True
    knots = np.array([xs[chosen], zs[chosen]]).T
    # The end pieces are straight, so their knots need not give the extreme values away.
    for end, inner, bound in ((0, 1, measurement.low), (-1, -2, measurement.high)):
        (x, z), (near_x, near_z) = knots[end], knots[inner]
        if bound is not None and 1 <= (longer := (bound - near_x) / (x - near_x)) < 1e6:
            knots[end] = bound, near_z + (z - near_z) * longer
    return tuple(map(tuple, knots.tolist()))


def _quantiles(
    numbers: np.ndarray, weights: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, float]:
    """Some of the values, the extremes among them; the middles of their ranks; the total weight."""
    if weights is None:
        ordered, below = np.sort(numbers), np.arange(len(numbers) + 1.0)
    else:
        order = numbers.argsort()
        ordered, below = numbers[order], np.r_[0.0, weights[order].cumsum()]
    places = np.searchsorted(below[1:-1], _SHARES * below[-1])
    xs = ordered[np.concatenate([[0], places, [-1]])]
    xs = xs[np.append(True, xs[1:] > xs[:-1])]
    ranks = below[ordered.searchsorted(xs)] + below[ordered.searchsorted(xs, "right")]
    return xs, ranks / (2 * below[-1]), float(below[-1])


@kernel
def _fit_each_knot(xs: Float1, zs: Float1, masses: Float1, chosen: Bool1, fits: Float1) -> None:
    """The log-likelihood per row with each point as one more knot. `masses` lie between points."""
    for added in range(len(xs)):
        logs, mean, squares, left = 0.0, 0.0, 0.0, 0
        for right in range(1, len(xs)):
            if chosen[right] or right == added:
                rise, run, mass = zs[right] - zs[left], xs[right] - xs[left], 0.0
                for cell in range(left, right):
                    width = (xs[cell + 1] - xs[cell]) / run
                    z = zs[left] + rise * ((xs[cell] - xs[left]) / run + width / 2)
                    mass += masses[cell]
                    mean += masses[cell] * z
                    squares += masses[cell] * (z * z + (rise * width) ** 2 / 12)
                possible = rise > 1e-9 and run > 0
                logs += mass * (math.log(rise) - math.log(run)) if possible else -np.inf
                left = right
        variance = max(squares - mean * mean, 1e-14)  # less than that is rounding
        fits[added] = logs - math.log(variance) / 2 if logs > -np.inf else -np.inf
