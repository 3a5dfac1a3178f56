"""Cutting numbers into bins. Where to cut is a step of its own: see `Binning`."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from bncli.errors import InputError
from bncli.limits import MAX_STATES
from bncli.spelling import spelled
from bncli.tables.labels import label_of


class Binning(NamedTuple):
    """Which columns are cut, and where.

    A numeric column is cut if it has many different numbers, or more than `bins` and a fraction.
    The `scope` "numbers" asks for no fraction, and "always" for nothing at all.
    `edges(name, numbers, weights)` gives its rising cut points. `numbers` has a float for each row
    of the table, NaN where there is none. `weights` is None, or 0 in the rows that have no say.
    """

    bins: int
    edges: Callable[[str, np.ndarray, np.ndarray | None], tuple[float, ...]]
    scope: Literal["fractions", "numbers", "always"] = "fractions"


def by_quantiles(bins: int) -> Binning:
    """Bins that hold about equally many rows."""
    if not (isinstance(bins, int | np.integer) and 2 <= bins <= MAX_STATES):
        name = spelled("bins").removesuffix("=")
        raise InputError(
            f"{name} must be a whole number from 2 to {MAX_STATES:,}, or 'auto', not {bins!r}"
        )
    return Binning(bins, lambda name, numbers, weights: quantile_edges(numbers, weights, bins))


def quantile_edges(numbers: np.ndarray, weights: np.ndarray | None, bins: int) -> tuple[float, ...]:
    """The cut points for numbers that count `weights` times. Ties merge, so no bin is empty."""
    values, totals = tally(numbers, weights)
    if len(values) < 2:
        return ()
    below = np.cumsum(totals)
    cuts = np.searchsorted(below * bins, below[-1] * np.arange(1, bins))
    # A cut at the largest value would leave nothing above it, so it moves down by one.
    return tuple(values[np.unique(np.minimum(cuts, len(values) - 2))].tolist())


def tally(numbers: np.ndarray, weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The different numbers of a weight above 0, rising, and the total weight of each."""
    seen = ~np.isnan(numbers) if weights is None else ~np.isnan(numbers) & (weights > 0)
    if weights is None or (weights[seen] == 1).all():  # sorting alone is many times as fast
        return np.unique(numbers[seen], return_counts=True)
    values, position = np.unique(numbers[seen], return_inverse=True)
    return values, np.bincount(position, weights[seen])


def bin_labels(edges: Sequence[float]) -> list[str]:
    """Intervals closed on the right, such as `(1.5, 3]`. The two at the ends are unbounded."""
    bounds = ["-inf", *map(label_of, edges), "inf"]
    return [f"({low}, {high}{')' if high == 'inf' else ']'}" for low, high in pairwise(bounds)]
