"""Cutting numbers into bins. Cut k falls between the k-th different value and the next."""

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bncli.errors import InputError
from bncli.limits import MAX_STATES
from bncli.spelling import spelled
from bncli.tables.columns.column import MANY_VALUES
from bncli.tables.columns.labels import label_of
from bncli.tables.columns.readings import Readings

_FLOAT32_STEP = 2.0**-23  # relative to a number, at most
_MOST_DIGITS = 17


class Binning(NamedTuple):
    """Which numeric columns are taken as numbers, and whether and where they are then cut.

    A measurement always is, and so are more than `most_whole` whole numbers or `most_fractions`
    others. With a `spike`, it stays continuous unless a value has that share of the rows, or is
    far from the rest. Otherwise `edges` gives its rising cut points.
    """

    edges: Callable[[Readings], tuple[float, ...]]
    most_whole: int = MANY_VALUES
    most_fractions: int = MANY_VALUES
    spike: float | None = None
    levels: bool = False  # whether a few numbers that each recur often get a bin each
    counters: bool = False  # whether nearly consecutive numbers are a measurement too
    by_hand: bool = False  # then the column is cut whatever it looks like


def by_quantiles(bins: int) -> Binning:
    """Bins that hold about equally many rows."""
    if not (isinstance(bins, int | np.integer) and 2 <= bins <= MAX_STATES):
        name = spelled("bins").removesuffix("=")
        raise InputError(
            f"{name} must be a whole number from 2 to {MAX_STATES:,}, or 'auto', not {bins!r}"
        )
    return Binning(
        lambda readings: quantile_edges(readings, bins), most_fractions=bins, counters=True
    )


def quantile_edges(readings: Readings, bins: int) -> tuple[float, ...]:
    """At most so many bins, none empty. A spike has its own, and the rest share the others."""
    totals, alone = readings.totals, set[int]()
    heaviest = sorted(readings.spikes(1 / bins), key=lambda k: -totals[k])
    for spike in [*readings.far, *heaviest]:
        if len(_stretches(alone | {spike}, len(totals))) <= bins:
            alone.add(spike)
    stretches = _stretches(alone, len(totals))
    rows = np.array([0 if start in alone else totals[start:end].sum() for start, end in stretches])
    shares = np.ones(len(stretches), int)
    for _ in range(bins - len(stretches) if rows.any() else 0):
        shares[(rows / shares).argmax()] += 1
    cuts = [
        start + cut
        for (start, end), share in zip(stretches, shares, strict=True)
        for cut in [*_equal_cuts(totals[start:end], share), end - start - 1]
    ]
    return edges_at(readings, cuts[:-1], alone)


def _stretches(alone: Collection[int], length: int) -> list[tuple[int, int]]:
    """Ranges of values: one for each that is `alone`, and one for each run of others."""
    return list(pairwise(sorted({0, length, *alone, *(k + 1 for k in alone)})))


def _equal_cuts(totals: np.ndarray, bins: int) -> list[int]:
    if len(totals) < 2:
        return []
    below = np.cumsum(totals)
    cuts = np.searchsorted(below * bins, below[-1] * np.arange(1, bins))
    # A cut at the largest value would leave nothing above it, so it moves down by one.
    return np.unique(np.minimum(cuts, len(totals) - 2)).tolist()


def edges_at(readings: Readings, cuts: Iterable[int], alone: Collection[int]) -> tuple[float, ...]:
    """The edge for each cut. Those around a value that is `alone` in its bin keep close to it."""
    return tuple(
        _edge(readings, cut, near_upper=cut + 1 in alone and cut not in alone) for cut in cuts
    )


def _edge(readings: Readings, cut: int, near_upper: bool) -> float:
    """A short number that no reading can cross by being rounded to single precision.

    It lies half a step off the numbers that the column can hold. Whole numbers are not rounded,
    so one of them serves.
    """
    low, high = readings.values[cut : cut + 2].tolist()
    step = readings.resolution
    rounding = max(abs(low), abs(high)) * _FLOAT32_STEP
    if step == 1 and rounding <= 1:
        return high - 1 if near_upper else low
    if step / 2 > rounding:
        return _shortest_near(high - step / 2 if near_upper else low + step / 2, step / 100)
    edge = _shortest_near(low / 2 + high / 2, high / 4 - low / 4)
    return edge if edge < high else low


def _shortest_near(number: float, tolerance: float) -> float:
    rounded = (float(f"{number:.{digits}g}") for digits in range(1, _MOST_DIGITS + 1))
    return next(each for each in rounded if abs(each - number) <= tolerance)


def bin_labels(edges: Sequence[float]) -> list[str]:
    """Intervals closed on the right, such as `(1.5, 3]`. The two at the ends are unbounded."""
    bounds = ["-inf", *map(label_of, edges), "inf"]
    return [f"({low}, {high}{')' if high == 'inf' else ']'}" for low, high in pairwise(bounds)]
