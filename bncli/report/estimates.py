"""Means over replicates, with their 95% intervals."""

import math
from collections.abc import Iterable
from statistics import fmean
from typing import NamedTuple

from scipy.special import stdtrit


class Estimate(NamedTuple):
    """A mean of `n` values. With one value the interval is that value alone."""

    mean: float
    low: float
    high: float
    n: int


def mean_of(
    values: Iterable[float], bounds: tuple[float, float] = (-math.inf, math.inf)
) -> Estimate | None:
    """The arithmetic mean and Student's t interval; None if there is nothing to average.

    The interval is cut off at `bounds`, outside which the true mean cannot lie.
    """
    sample = [value for value in values if not math.isnan(value)]
    n = len(sample)
    if n == 0:
        return None
    if min(sample) == max(sample):
        return Estimate(sample[0], sample[0], sample[0], n)
    if not math.isfinite(total := sum(sample)):  # KL is infinite without smoothing
        return None if math.isnan(total) else Estimate(total, total, total, n)
    mean = fmean(sample)
    error = math.hypot(*(value - mean for value in sample)) / math.sqrt(n * (n - 1))
    margin = float(stdtrit(n - 1, 0.975)) * error
    return Estimate(mean, max(mean - margin, bounds[0]), min(mean + margin, bounds[1]), n)


def geometric_mean_of(values: Iterable[float]) -> Estimate | None:
    """The same on a log scale, for ratios and for log axes. Only positive values count."""
    logs = mean_of(math.log(value) for value in values if value > 0)
    if logs is None:
        return None
    return Estimate(_exp(logs.mean), _exp(logs.low), _exp(logs.high), logs.n)


def _exp(power: float) -> float:
    return math.exp(power) if power < 709 else math.inf
