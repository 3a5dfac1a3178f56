"""Choosing the cuts of a numeric column, and how many, from its rows and their classes."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bncli.limits import MAX_STATES
from bncli.model.dataset import MISSING
from bncli.tables.columns.readings import Readings
from bncli.tables.encoding.bins import edges_at

SPIKE_SHARE = 0.15  # of the rows: no Gaussian fits a column with such a spike
# The most bins of equal count. A target's learner smooths over neighbours, so it can use more.
_MOST_PLAIN, _MOST_WITH_TARGET = 8, 16
_MOST_CLASS_CUTS = 31
# Among fewer rows, a cut between classes must improve on the bins of equal count. Else it mostly
# follows chance, and flatters the rows that are later held out.
_FEW_ROWS = 500
_MOST_TRIED = 2048  # places at which a cut between classes may fall
_NEAR = 1 / 3  # of a bin's rows: a cut of equal count gives way to another cut that is so near


def auto_edges(
    readings: Readings, classes: np.ndarray | None = None, most_bins: int = MAX_STATES
) -> tuple[float, ...]:
    """Cut off far values, then where the classes change, around spikes, and into equal counts.

    `classes` has a code for each row.
    """
    values, totals = readings.values, readings.totals
    if len(values) < 2:
        return ()
    cuts = [cut for k in readings.far for cut in (k - 1, k)]
    bins = min(_bin_count(totals.sum(), classes is not None), most_bins)
    if classes is not None:
        plain = _equal_cuts(totals, bins, []) if totals.sum() < _FEW_ROWS else []
        cuts += _class_cuts(readings, classes, plain)
    common = np.flatnonzero(totals * bins >= totals.sum())
    spikes = np.union1d(common, readings.spikes(SPIKE_SHARE)).astype(int)
    if len(values) <= bins:
        spikes = np.arange(len(values))
    cuts += [cut for k in spikes[(-totals[spikes]).argsort(kind="stable")] for cut in (k - 1, k)]
    totals = np.where(np.isin(np.arange(len(values)), spikes), 0, totals)
    cuts += _equal_cuts(totals, min(_bin_count(totals.sum(), classes is not None), bins), cuts)
    inside = [cut for cut in dict.fromkeys(cuts) if 0 <= cut < len(values) - 1]
    return edges_at(readings, sorted(inside[: most_bins - 1]), {*spikes.tolist(), *readings.far})


def _bin_count(rows: float, with_target: bool) -> int:
    if with_target:
        return min(round(1.5 * rows ** (1 / 3)), _MOST_WITH_TARGET)
    return min(round(1 + rows ** (1 / 5)), _MOST_PLAIN)


def _equal_cuts(totals: np.ndarray, bins: int, others: list[int]) -> list[int]:
    if not totals.any():
        return []
    below = np.cumsum(totals)
    cuts = np.searchsorted(below * bins, below[-1] * np.arange(1, bins))
    taken = below[[cut for cut in others if cut >= 0]]
    return [cut for cut in cuts if (abs(taken - below[cut]) * bins > _NEAR * below[-1]).all()]


class _Split(NamedTuple):
    gain: float
    start: int
    cut: int
    end: int


def _class_cuts(readings: Readings, classes: np.ndarray, given: list[int]) -> list[int]:
    """Split the ranges between the `given` cuts by entropy, the best first, while MDL allows it."""
    numbers, values = readings.numbers, readings.values
    weights = np.ones(len(numbers)) if readings.weights is None else readings.weights
    used = ~np.isnan(numbers) & (weights > 0) & (classes != MISSING)
    if not used.any():
        return []
    ends = np.unique(np.linspace(0, len(values) - 1, _MOST_TRIED).round().astype(int))
    width = int(classes.max()) + 1
    cells = np.searchsorted(values[ends], numbers[used]) * width + classes[used]
    counts = np.bincount(cells, weights[used], len(ends) * width).reshape(-1, width)
    cuts: list[int] = []
    bounds = np.unique([0, *np.searchsorted(ends, given, "right"), len(ends)]).tolist()
    price = math.log(max(counts.sum(), 1)) if given else 0.0
    waiting = [split for part in pairwise(bounds) for split in _splits(counts, *part, price)]
    while waiting and len(cuts) < _MOST_CLASS_CUTS:
        waiting.remove(best := max(waiting))
        cuts.append(int(ends[best.cut - 1]))
        for part in pairwise((best.start, best.cut, best.end)):
            waiting += _splits(counts, *part, price)
    return cuts


def _splits(counts: np.ndarray, start: int, end: int, price: float) -> list[_Split]:
    """The best split of a range, if it passes Fayyad and Irani's test by `price` nats."""
    whole, left = counts[start:end].sum(0), counts[start : end - 1].cumsum(0)
    if end - start < 2 or whole.sum() <= 1:
        return []
    right = (whole - left).clip(0)
    gains = _entropy(whole) - _entropy(left) - _entropy(right)
    best = int(gains.argmax())
    spreads = [
        np.count_nonzero(part) * _entropy(part) / max(part.sum(), 1)
        for part in (whole, left[best], right[best])
    ]
    naming_classes = math.log(3 ** int(np.count_nonzero(whole)) - 2)
    cost = math.log(whole.sum() - 1) + naming_classes - spreads[0] + spreads[1] + spreads[2]
    passes = gains[best] > max(cost, 0) + price
    return [_Split(gains[best], start, start + best + 1, end)] if passes else []


def _entropy(counts: np.ndarray) -> np.ndarray:
    """Of the last axis, in nats, times the number of rows."""
    totals = counts.sum(-1, keepdims=True)
    return -(counts * np.log(np.where(counts > 0, counts, 1) / totals.clip(1e-300))).sum(-1)
