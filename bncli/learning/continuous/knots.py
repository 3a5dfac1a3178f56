"""The knots of one column's warp."""

import math
from statistics import NormalDist

import numpy as np

from bncli.model.measurement import Measurement
from bncli.native.arrays import Bool1, Float1
from bncli.native.kernels import kernel

Knots = tuple[tuple[float, float], ...]

_MOST_KNOTS = 16
_END_ROWS = 10
_STEEPEST = 2.0  # beyond the data, times the mean slope of that half of the warp
_SHARES = np.array([NormalDist().cdf(z) for z in np.arange(-4.5, 4.55, 0.1)])  # where one may be


def fit_warp(numbers: np.ndarray, weights: np.ndarray | None) -> Knots:
    """Knots that send quantiles to normal scores, added while each pays its price under BIC."""
    xs, ranks, total = _quantiles(numbers, weights)
    zs = np.array([*map(NormalDist().inv_cdf, ranks.clip(1e-12, 1 - 1e-12).tolist())])
    kept = _are_steady(xs, zs, total * (1 - ranks))
    kept &= _are_steady(-xs[::-1], -zs[::-1], total * ranks[::-1])[::-1]
    xs, zs, ranks = xs[kept], zs[kept], ranks[kept]
    masses = np.diff(np.concatenate([[0.0], ranks[1:-1], [1.0]]))
    chosen, fits = np.zeros(len(xs), bool), np.empty(len(xs))
    chosen[0] = chosen[-1] = True
    for _ in range(min(_MOST_KNOTS, len(xs)) - 2):
        _fit_each_knot(xs / 2, zs, masses, chosen, fits)
        if total * (fits.max() - fits[0]) <= math.log(max(total, 3.0)):
            break
        chosen[fits.argmax()] = True
    return tuple(zip(xs[chosen].tolist(), zs[chosen].tolist(), strict=True))


def with_tails(knots: Knots, numbers: np.ndarray, measurement: Measurement) -> Knots:
    """The same warp within the range of the `numbers`, fit to go on beyond it."""
    upper = _with_upper_tail(knots, float(numbers.max()), measurement.high)
    low = None if measurement.low is None else -measurement.low
    return _mirrored(_with_upper_tail(_mirrored(upper), -float(numbers.min()), low))


def _with_upper_tail(knots: Knots, extreme: float, bound: float | None) -> Knots:
    """A steep last piece would take a reading just beyond the data for an absurd one."""
    (near_x, near_z), (x, z) = knots[-2:]
    xs, zs = np.transpose(knots)
    middle_z = (zs[0] + z) / 2
    middle_x = float(np.interp(middle_z, zs, xs))

    def at(end: float) -> tuple[float, float]:
        return end, near_z + (z - near_z) * ((end - near_x) / (x - near_x))

    if (z - near_z) / (z - middle_z) > _STEEPEST * ((x - near_x) / (x - middle_x)):
        # It goes on for one more deviation, which holds the rows that lie at the very end.
        x, z = end = at(max(x, extreme) + (x - near_x) / (z - near_z))
        return *knots[:-1], end, (x + (x - middle_x), z + _STEEPEST * float(z - middle_z))
    # The piece is straight, so its knot need not give the extreme value away.
    if bound is not None and 1 <= (bound - near_x) / (x - near_x) < 1e6:
        return *knots[:-1], at(bound)
    return knots


def _mirrored(knots: Knots) -> Knots:
    return tuple((0.0 - x, 0.0 - z) for x, z in reversed(knots))


def _are_steady(xs: np.ndarray, zs: np.ndarray, beyond: np.ndarray) -> np.ndarray:
    """Which points may begin the last piece, given the rows `beyond` each. A few values that
    chance put close together must not make it steep."""
    enough = beyond >= min(_END_ROWS, beyond[0] / 2)
    runs = (xs[-1] / 2 - xs[:-1] / 2) / (zs[-1] - zs[:-1]).clip(1e-9)
    return np.append(enough[:-1] | (runs >= runs[enough[:-1]][-1]), True)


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
