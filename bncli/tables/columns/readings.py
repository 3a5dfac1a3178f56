"""What a measurement's numbers show: their step and range, spikes, and values far from the rest."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from functools import cached_property

import numpy as np

from bncli.tables.columns.column import MANY_VALUES
from bncli.tables.columns.labels import label_of

_MOST_DIGITS = 12  # numbers with more were computed, not read off
_SAMPLE = 1000
_FEWEST_VALUES = 9  # among fewer, any value may be common or stand apart
_LEVEL_ROWS = 10
_SPIKE_RATIO = 4  # a spike has so many times the rows of the values next to it


class Readings:
    """The different `values` of a column, rising, and the `totals` of their rows' weights.

    `numbers` has a float for each row, NaN where there is none. A row of weight 0 has no say.
    """

    def __init__(self, numbers: np.ndarray, weights: np.ndarray | None = None) -> None:
        self.numbers, self.weights = numbers, weights
        seen = ~np.isnan(numbers) if weights is None else ~np.isnan(numbers) & (weights > 0)
        self.seen = numbers[seen]
        self._weights = None if weights is None or (weights[seen] == 1).all() else weights[seen]

    @cached_property
    def _tally(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The values, their weights and their rows. A continuous column seldom needs them."""
        if self._weights is None:  # sorting alone is many times as fast
            values, rows = np.unique(self.seen, return_counts=True)
            return values, rows, rows
        values, position = np.unique(self.seen, return_inverse=True)
        return values, np.bincount(position, self._weights), np.bincount(position)

    @property
    def values(self) -> np.ndarray:
        return self._tally[0]

    @property
    def totals(self) -> np.ndarray:
        return self._tally[1]

    @property
    def _rows(self) -> np.ndarray:
        return self._tally[2]

    @cached_property
    def _ends(self) -> tuple[float, float]:
        return (float(self.seen.min()), float(self.seen.max())) if len(self.seen) else (0.0, 0.0)

    @cached_property
    def _most_repeats(self) -> int:
        return most_repeats(self.seen)

    @cached_property
    def resolution(self) -> float:
        """The step in which the numbers are written: 1, 0.1, 0.01 ..., or 0 if they have none."""
        largest, sample = max(map(abs, self._ends)) or 1, self.seen[:_SAMPLE]
        most = min(max(_MOST_DIGITS - math.floor(math.log10(largest)), 1), 23)
        if (sample.round(most - 1) == sample).all():
            for places in range(most):
                if all((part.round(places) == part).all() for part in (sample, self.seen)):
                    return float(f"1e-{places}")
        return 0.0

    @property
    def range(self) -> tuple[float | None, float | None]:
        """Rounded outwards to two digits of its length, so as to give no row's value away."""
        if not len(self.seen):
            return None, None
        low, high = (Decimal(repr(end)) for end in self._ends)
        step = Decimal(1).scaleb(((high - low) or high).adjusted() - 1)
        step = max(step, Decimal(repr(self.resolution)))
        low, high = (
            (end / step).to_integral_value(way) * step
            for end, way in ((low, ROUND_FLOOR), (high, ROUND_CEILING))
        )
        return float(low) + 0.0, float(high) + 0.0

    @property
    def are_levels(self) -> bool:
        """Whether a few values each recur often, as the settings of an experiment do."""
        few = 0 < len(self.seen) <= MANY_VALUES * self._most_repeats
        few = few and len(self.values) <= MANY_VALUES
        return few and bool(self._rows.min() > 1 and np.median(self._rows) >= _LEVEL_ROWS)

    def spikes(self, share: float) -> list[int]:
        """The positions of values with this share of the rows, and far more than those beside."""
        rare = self._weights is None and self._most_repeats < share * len(self.seen)
        if rare or len(self.values) < _FEWEST_VALUES:
            return []
        padded = np.pad(self.totals, 1)
        least = np.maximum(padded[:-2], padded[2:]) * _SPIKE_RATIO
        return np.flatnonzero(self.totals >= np.maximum(least, share * self.totals.sum())).tolist()

    @cached_property
    def far(self) -> list[int]:
        """The positions of repeated values far from all others, as a code for no reading is."""
        repeated = any(np.count_nonzero(self.seen == end) > 1 for end in self._ends)
        if not repeated or len(self.values) < _FEWEST_VALUES:
            return []
        first, low, high, last = self.values[[0, 1, -2, -1]].tolist()
        against_sign = first < 0 <= low  # as -1 among ages
        gaps = {0: (low - first) * (10 if against_sign else 1), len(self.values) - 1: last - high}
        far = [k for k, gap in gaps.items() if gap > high - low and self._rows[k] > 1]
        return [k for k in far if _looks_chosen(self.values[k])]


def most_repeats(numbers: np.ndarray) -> int:
    """No value occurs more often: a count of hashes, which is quicker than a sort."""
    hashes = np.add(numbers, 0.0, dtype=float).view(np.uint64)  # adding 0 drops the sign of -0.0
    hashes *= np.uint64(0x9E3779B97F4A7C15)
    hashes >>= np.uint64(54)
    return int(np.bincount(hashes.view(np.int64)).max(initial=0))


def _looks_chosen(number: float) -> bool:
    """Whole, all nines, or the end of 16 bits: unlike what a stopped machine's sensor reads."""
    digits = label_of(abs(number)).replace(".", "")
    return number % 1 == 0 or set(digits) == {"9"} or digits in ("32767", "32768", "65535")
