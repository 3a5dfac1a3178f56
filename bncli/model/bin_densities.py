"""How the numbers of a binned variable lie within each of its bins.

Nearly all of a bin is spread evenly between neighbouring quantiles; two equal ones make a spike.
The rest is a background, flat over the whole bin, which in the end bins falls off exponentially
beyond the outermost quantile. So every number has a density, which far away only falls.
"""

import math
from collections.abc import Sequence

import numpy as np

from bncli.model.variable import Variable

_MOST_PIECES, _ROWS_PER_PIECE = 16, 10
_LONE = 0.1  # numbers come in heaps if at most this share of the rows have one to themselves
_FEWEST_ROWS = 5  # of a bin that gets a shape of its own
_BACKGROUND = 0.01
_LEAST_BACKGROUND = 1e-9
_FINEST_STEP = 1e-6  # of the range: the width of a spike, where the resolution is less


def fit_quantiles(
    numbers: np.ndarray, weights: np.ndarray | None, edges: Sequence[float], among_heaps: int = 0
) -> tuple[tuple[float, ...], ...]:
    """`Measurement.quantiles`. They are rounded, so that only a spike repeats a training value.

    A bin whose numbers come in heaps may have up to `among_heaps` pieces.
    """
    weights = np.ones(len(numbers)) if weights is None else weights
    kept = np.isfinite(numbers) & (weights > 0)
    if not (kept.all() and (numbers[:-1] <= numbers[1:]).all()):
        order = np.flatnonzero(kept)[numbers[kept].argsort()]
        numbers, weights = numbers[order], weights[order]
    every = np.array([*numbers[:1], *numbers[-1:], *edges] or [0.0])
    step = _step_below(np.ptp(every) / 10)
    ends = [np.floor(every.min() / step) * step, *edges, np.ceil(every.max() / step) * step]
    ends[0], ends[-1] = min(_tidy(ends[0]), every.min()), max(_tidy(ends[-1]), every.max())
    cuts = numbers.searchsorted(edges, "right")
    bins = zip(np.split(numbers, cuts), np.split(weights, cuts), ends[:-1], ends[1:], strict=True)
    return tuple(
        _bin_quantiles(x, own, float(low), float(high), among_heaps) for x, own, low, high in bins
    )


def _bin_quantiles(
    x: np.ndarray, weights: np.ndarray, low: float, high: float, among_heaps: int
) -> tuple[float, ...]:
    """`x` is sorted."""
    if (rows := max(len(x), weights.sum())) < _FEWEST_ROWS:
        return low, high
    pieces = int(np.clip(rows // _ROWS_PER_PIECE, 2, _MOST_PIECES))
    if among_heaps and x[0] < x[-1]:
        # The piece between two heaps spreads its rows over numbers that hardly occur.
        totals = np.bincount(np.unique(x, return_inverse=True)[1], weights)
        if totals[totals < 2].sum() <= _LONE * totals.sum():
            pieces = max(pieces, min(int(rows // _FEWEST_ROWS), among_heaps))
    below = weights.cumsum()
    knots = x[(below / below[-1]).searchsorted(np.linspace(0, 1, pieces + 1))]
    spike = (knots[:, None] == knots).sum(1) > 1
    # An end piece gets its rows' mean, which in a long tail lies far from half-way to the extreme.
    for end, inner, outside in ((0, 1, x < knots[1]), (-1, -2, x > knots[-2])):
        if outside.any():
            mean = np.average(x[outside], weights=weights[outside])
            knots[end] = np.clip(2 * mean - knots[inner], x[0], x[-1])
    gaps = np.diff(knots, prepend=-np.inf, append=np.inf)
    steps = [_step_below(gap / 4) for gap in np.minimum(gaps[:-1], gaps[1:])]
    rounded = [_tidy(np.round(knot / step) * step) for knot, step in zip(knots, steps, strict=True)]
    return tuple(np.sort(np.where(spike, knots, rounded)).clip(low, high).tolist())


def _step_below(width: float) -> float:
    """A power of ten."""
    return 10.0 ** math.floor(math.log10(width)) if 1e-300 < width < math.inf else 1.0


def _tidy(number: float) -> float:
    return float(f"{number:.15g}")


class BinDensities:
    """A number's *rank* is the index of its bin, plus the share of that bin at or below it.

    Ranks run straight between the points (`knots`, `ranks`), and beyond them as tails whose
    lengths are `scales`. `means` and `variances` are each bin's.
    """

    def __init__(self, variable: Variable) -> None:
        assert variable.measurement and variable.edges is not None
        self.edges = np.array(variable.edges)
        self.quantiles = [np.array(row) for row in variable.measurement.quantiles]
        self.ends = np.array([self.quantiles[0][0], *self.edges, self.quantiles[-1][-1]])
        self.step = max(
            variable.measurement.resolution,
            _FINEST_STEP * (np.ptp(self.ends) or 1),
            1e-12 * abs(self.ends).max(),
        )
        gaps = np.diff(np.unique(np.concatenate([self.ends, *self.quantiles])))
        self.scales = np.maximum(gaps[[0, -1]] if len(gaps) else np.zeros(2), self.step)
        # A bin that is mostly empty gets less background, which would else spoil its moments.
        widths = self._background_widths()
        filled = np.array([row[-1] - row[0] for row in self.quantiles]) / widths
        self.shares = (_BACKGROUND * (2 * filled) ** 2).clip(_LEAST_BACKGROUND, _BACKGROUND)
        self.heights = self.shares / widths
        points = [self._points(b) for b in range(len(self.quantiles))]
        self.knots = np.concatenate([knots for knots, _ in points])
        self.ranks = np.concatenate([b + below for b, (_, below) in enumerate(points)])
        self.tails = self.heights[[0, -1]] * self.scales  # their shares of the end bins
        self.means, self.variances = np.transpose(
            [self._moments(b, *each) for b, each in enumerate(points)]
        )

    def log_density(self, x: np.ndarray) -> np.ndarray:
        """Given its bin. A number stands for the `step` around it, which a spike fills."""
        bins, logs = np.searchsorted(self.edges, x), np.empty(np.shape(x))
        with np.errstate(divide="ignore", over="ignore"):
            below, above = (self.ends[0] - x) / self.scales[0], (x - self.ends[-1]) / self.scales[1]
            for b, row in enumerate(self.quantiles):
                inside, levels = x[bins == b], np.linspace(0, 1 - self.shares[b], len(row))
                less, more = (np.interp(inside + s * self.step / 2, row, levels) for s in (-1, 1))
                logs[bins == b] = np.log((more - less).clip(0) / self.step)
        background = np.log(self.heights)[bins] - np.maximum(below, above).clip(0)
        with np.errstate(invalid="ignore"):  # a blank stays NaN
            return np.logaddexp(logs, background)

    def rank(self, x: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            lower = np.expm1(np.minimum(x - self.knots[0], 0) / self.scales[0])
            upper = np.expm1(np.minimum(self.knots[-1] - x, 0) / self.scales[1])
        return np.interp(x, self.knots, self.ranks) + self.tails[0] * lower - self.tails[1] * upper

    def cdf(self, x: np.ndarray) -> np.ndarray:
        """P(number <= x | bin), with a last axis for the bins."""
        return (self.rank(x)[..., None] - np.arange(len(self.quantiles))).clip(0, 1)

    def draw(self, bins: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
        """The number that has this share of its bin below it."""
        ranks, last = bins + uniforms, len(self.quantiles) - 1
        lower = np.log((ranks / self.tails[0]).clip(1e-300, 1))
        upper = np.log(((last - bins + (1 - uniforms)) / self.tails[1]).clip(1e-300, 1))
        inner = np.interp(ranks, self.ranks, self.knots)
        return inner + self.scales[0] * lower - self.scales[1] * upper

    def _background_widths(self) -> np.ndarray:
        widths = np.diff(self.ends)
        widths[0] += self.scales[0]
        widths[-1] += self.scales[1]
        return widths

    def _points(self, b: int) -> tuple[np.ndarray, np.ndarray]:
        """A bin's ends and quantiles, and its share at or below each."""
        row = self.quantiles[b]
        knots = np.array([self.ends[b], *row, self.ends[b + 1]])
        shaped = np.array([0, *np.linspace(0, 1, len(row)), 1]) * (1 - self.shares[b])
        return knots, shaped + self.heights[b] * (knots - knots[0] + self.scales[0] * (b == 0))

    def _moments(self, b: int, knots: np.ndarray, below: np.ndarray) -> tuple[float, float]:
        """Those of a mixture: the lower tail, the even pieces, the upper tail."""
        tails = self.tails * [b == 0, b == len(self.quantiles) - 1]
        shares = np.array([tails[0], *np.diff(below), tails[1]])
        knots = knots - (origin := knots[1])
        middles = (knots[:-1] + knots[1:]) / 2
        means = np.array([knots[0] - self.scales[0], *middles, knots[-1] + self.scales[1]])
        variances = np.array([self.scales[0], *np.diff(knots) / 12**0.5, self.scales[1]]) ** 2
        mean = shares @ means
        return origin + mean, shares @ (variances + (means - mean) ** 2)
