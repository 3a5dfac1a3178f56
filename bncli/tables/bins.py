"""Cutting numbers into bins that hold about equally many rows."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from bncli.tables.labels import label_of


def quantile_edges(numbers: np.ndarray, counts: np.ndarray, bins: int) -> tuple[float, ...]:
    """The cut points for numbers that occur `counts` times. Tied cuts merge, so no bin is empty."""
    seen = counts > 0
    values, position = np.unique(numbers[seen], return_inverse=True)
    if len(values) < 2:
        return ()
    below = np.cumsum(np.bincount(position, counts[seen]))
    cuts = np.searchsorted(below * bins, below[-1] * np.arange(1, bins))
    # A cut at the largest value would leave nothing above it, so it moves down by one.
    return tuple(values[np.unique(np.minimum(cuts, len(values) - 2))].tolist())


def bin_labels(edges: Sequence[float]) -> list[str]:
    """Intervals closed on the right, such as `(1.5, 3]`. The two at the ends are unbounded."""
    bounds = ["-inf", *map(label_of, edges), "inf"]
    return [f"({low}, {high}{')' if high == 'inf' else ']'}" for low, high in pairwise(bounds)]
