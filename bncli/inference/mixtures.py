"""The posterior of a continuous variable: a mixture of Gaussians on its warped scale."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bncli.inference.normal import excess, normal
from bncli.inference.numbers import NumberPosterior
from bncli.model.measurement import Measurement
from bncli.native.arrays import Float1, Float2, Int1
from bncli.native.intrinsics import LANES, accumulate
from bncli.native.kernels import inline, kernel
from bncli.native.threads import map_threads, split

_NEGLIGIBLE = 1e-15  # a component's weight
_LIGHT = 1e-8  # one that cannot show in six digits
_REACH = 39.0  # deviations, beyond which a Gaussian is zero in doubles
_MOST_STEPS = 200
_SLICE_COMPONENTS = 200_000
_X, _Z, _SLOPE = range(3)  # a knot, and dx/dz from it to the next


class Components(NamedTuple):
    """Each row's are those from its start to its stop."""

    starts: Int1
    stops: Int1
    weights: Float1
    means: Float1
    variances: Float1

    def packed(self) -> "Components":
        """End to end, and without those of negligible weight."""
        counts = self.stops - self.starts
        rows = np.repeat(np.arange(len(counts)), counts)
        at = np.arange(len(rows)) + (self.stops - counts.cumsum())[rows]
        kept = self.weights[at] > _NEGLIGIBLE
        counts = np.bincount(rows[kept], minlength=len(counts))
        return _end_to_end(counts, *(column[at[kept]] for column in self[2:]))


def joined(parts: Sequence[Components]) -> Components:
    """The rows of several that are `packed`."""
    starts, stops, *columns = map(np.concatenate, zip(*parts, strict=True))
    return _end_to_end(stops - starts, *columns)


def _end_to_end(counts: np.ndarray, *columns: np.ndarray) -> Components:
    return Components(counts.cumsum() - counts, counts.cumsum(), *columns)


def rough_means(components: Components, measurement: Measurement) -> np.ndarray:
    """Each row's mean to about six digits, several times as fast as `Mixture` finds it."""
    means, knots = np.empty(len(components.starts)), _knots(measurement)
    inner = len(knots) - 2
    places, bends = np.zeros((2, inner + -inner % LANES))  # whole vectors
    places[:inner], bends[:inner] = knots[1:-1, _Z], np.diff(knots[:-1, _SLOPE])
    _unwarped_means(components, knots, places, bends, means)
    return means


def _knots(measurement: Measurement) -> np.ndarray:
    xs, zs = np.transpose(measurement.warp or ((0.0, 0.0), (1.0, 1.0)))
    return np.column_stack([xs, zs, [*np.diff(xs) / np.diff(zs), 0]])


class Mixture(NumberPosterior):
    def __init__(self, components: Components, measurement: Measurement, known: np.ndarray) -> None:
        possible = (components.stops > components.starts) | ~np.isnan(known)
        super().__init__(known, np.where(possible, 1.0, np.nan))
        self.components, self._measurement = components, measurement

    @cached_property
    def _moments(self) -> tuple[np.ndarray, np.ndarray]:
        means, sds = np.empty((2, len(self.known)))
        _unwarped_moments(self.components, _knots(self._measurement), means, sds)
        return means, sds

    def _quantile(self, rows: np.ndarray, p: np.ndarray) -> np.ndarray:
        z = np.empty(len(rows))
        map_threads(lambda s: _quantiles(self.components, rows[s], p[s], z[s]), self._slices(rows))
        return self._measurement.unwarped(z)

    def _cdf(self, rows: np.ndarray, x: np.ndarray) -> np.ndarray:
        return self._evaluated(rows, x)[:, 0]

    def _pdf(self, rows: np.ndarray, x: np.ndarray) -> np.ndarray:
        return self._evaluated(rows, x)[:, 1] * np.exp(self._measurement.log_slope(x))

    def _evaluated(self, rows: np.ndarray, x: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            z, out = self._measurement.warped(x), np.empty((len(rows), 2))
        map_threads(lambda s: _evaluate(self.components, rows[s], z[s], out[s]), self._slices(rows))
        return out

    def _slices(self, rows: np.ndarray) -> list[slice]:
        count = int((self.components.stops - self.components.starts)[rows].sum())
        return split(len(rows), count // _SLICE_COMPONENTS)


@inline
def _cdf_and_pdf(mixture: Components, row: int, z: float) -> tuple[float, float]:
    cdf, pdf = 0.0, 0.0
    for k in range(mixture.starts[row], mixture.stops[row]):
        sd = math.sqrt(mixture.variances[k])
        below, height = normal((z - mixture.means[k]) / sd)
        cdf += mixture.weights[k] * below
        pdf += mixture.weights[k] * height / sd
    return cdf, pdf


@kernel
def _evaluate(mixture: Components, rows: Int1, z: Float1, out: Float2) -> None:
    for i in range(len(rows)):
        out[i, 0], out[i, 1] = _cdf_and_pdf(mixture, rows[i], z[i])


@inline
def _quantile(mixture: Components, row: int, p: float) -> float:
    """Newton's method, which gives way to bisection when it would leave the bracket."""
    low, high, z = np.inf, -np.inf, 0.0
    for k in range(mixture.starts[row], mixture.stops[row]):
        mean, sd = mixture.means[k], math.sqrt(mixture.variances[k])
        low, high = min(low, mean - _REACH * sd), max(high, mean + _REACH * sd)
        z += mixture.weights[k] * (mean + 4.91 * sd * (p**0.14 - (1 - p) ** 0.14))  # Tukey's
    for _ in range(_MOST_STEPS):
        cdf, pdf = _cdf_and_pdf(mixture, row, z)
        if abs(cdf - p) <= 1e-14 * p:
            break
        low, high = (z, high) if cdf < p else (low, z)
        step = (p - cdf) / pdf
        if abs(cdf - p) < 1e-7 * min(p, 1 - p) and low <= z + step <= high:
            return z + step
        z = z + step if low < z + step < high else (low + high) / 2
        if not low < z < high:
            break
    return z


@kernel
def _quantiles(mixture: Components, rows: Int1, p: Float1, out: Float1) -> None:
    for i in range(len(rows)):
        inside = 0 < p[i] < 1
        out[i] = _quantile(mixture, rows[i], p[i]) if inside else (p[i] - 0.5) * np.inf


@inline
def _line(knots: np.ndarray, piece: int, z: float) -> float:
    """x at z, on the line of this piece."""
    return knots[piece, _X] + (z - knots[piece, _Z]) * knots[piece, _SLOPE]


@inline
def _one_gaussian(knots: np.ndarray, mean: float, sd: float, reach: float) -> tuple[float, float]:
    """The mean and variance of x, piece by piece. Knots beyond `reach` deviations are ignored."""
    piece, last = 0, len(knots) - 2
    while piece < last and knots[piece + 1, _Z] < mean - reach * sd:
        piece += 1
    origin, first, second = _line(knots, piece, mean), 0.0, 0.0
    low, low_cdf, low_pdf, scale = 0.0, 0.0, 0.0, 1 / sd
    while True:
        high = (knots[piece + 1, _Z] - mean) * scale
        final = piece == last or high > reach
        high, (high_cdf, high_pdf) = (0.0, (1.0, 0.0)) if final else (high, normal(high))
        x, slope = _line(knots, piece, mean), knots[piece, _SLOPE]
        a, b, share, tilt = x - origin, slope * sd, high_cdf - low_cdf, low_pdf - high_pdf
        first += a * share + b * tilt
        second += a * (a * share + 2 * b * tilt) + b * b * (share + low * low_pdf - high * high_pdf)
        if final:
            return origin + first, max(second - first * first, 0.0)
        piece, low, low_cdf, low_pdf = piece + 1, high, high_cdf, high_pdf


@kernel
def _unwarped_moments(mixture: Components, knots: Float2, means: Float1, sds: Float1) -> None:
    for row in range(len(means)):
        total, mean, squares = 0.0, 0.0, 0.0
        for k in range(mixture.starts[row], mixture.stops[row]):
            weight = mixture.weights[k]
            if weight > _NEGLIGIBLE:
                reach = math.sqrt(2 * math.log(weight / _NEGLIGIBLE))
                sd = math.sqrt(mixture.variances[k])
                own, variance = _one_gaussian(knots, mixture.means[k], sd, reach)
                step = (own - mean) * (weight / (total + weight))
                squares += weight * variance + total * step * (own - mean)
                total, mean = total + weight, mean + step
        means[row], sds[row] = mean if total else np.nan, math.sqrt(squares / total)


@kernel
def _unwarped_means(
    mixture: Components, knots: Float2, places: Float1, bends: Float1, means: Float1
) -> None:
    """x is the first piece's line, plus a hinge with a bend at the place of each inner knot."""
    for row in range(len(means)):
        total, weights = 0.0, 0.0
        for k in range(mixture.starts[row], mixture.stops[row]):
            if mixture.weights[k] > _LIGHT:
                mean, sd = mixture.means[k], math.sqrt(mixture.variances[k])
                x, scale = _line(knots, 0, mean), 1 / sd
                for j in range(len(places)):
                    past = mean - places[j]
                    x = accumulate(x, bends[j] * (max(past, 0.0) + sd * excess(abs(past) * scale)))
                total += mixture.weights[k] * x
                weights += mixture.weights[k]
        means[row] = total / weights
