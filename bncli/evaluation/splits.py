"""Dividing rows into those that are fitted and those that are held out.

Rows that tell about each other stay on one side: copies, the rows of a group, and neighbours that
are alike. A series that drifts is tested only on rows later than those that were fitted.
"""

import math
from collections.abc import Iterator
from itertools import accumulate
from typing import Literal, NamedTuple

import numpy as np

from bncli.errors import InputError
from bncli.evaluation.copies import counts_cases, row_keys, weighted
from bncli.evaluation.order import Order, order_of
from bncli.model.dataset import Dataset

Kind = Literal["random", "groups", "stretches", "later"]

FOLDS = 5
_LEAST_APART = 50  # rows
_MOST_DRAWN_EXACTLY = 10**9  # numpy's limit
_REASONS: dict[Kind, str] = {
    "groups": "whole groups are held out",
    "stretches": "neighbouring rows are alike, so stretches of rows are held out",
    "later": "the rows are a series, so those held out are later than those fitted",
}


class TooFewRows(InputError):
    """One side of a split would be empty."""


class Fold(NamedTuple):
    """How much of each row is fitted, and how much is held out."""

    train: np.ndarray
    test: np.ndarray


class Splits:
    """The splits of a table whose weights are those of `copies.case_weights`.

    Random folds get equal shares of each class of the variable `target`.
    """

    def __init__(self, data: Dataset, seed: int = 0, target: str | None = None) -> None:
        self._data, self._seed, self._weights = data, seed, data.row_weights()
        columns = (data.codes[v] for v, each in enumerate(data.variables) if each.name == target)
        self._classes = next(columns, np.zeros(data.rows, int))
        self._counting = np.flatnonzero(self._weights)
        self.order = Order()
        self.kind: Kind = "random"
        if data.times is not None:
            self.kind = "later"
        elif data.groups is not None:
            self.kind, adjacent = "groups", data.groups[self._counting].argsort(kind="stable")
            self.order = Order(span=order_of(data.take_rows(self._counting[adjacent])).span)
        elif (
            order := order_of(weighted(data, self._weights), self._classes[self._counting])
        ).alike:
            self.order, self.kind = order, "later" if order.drifting else "stretches"

    @property
    def reason(self) -> str | None:
        """For a note, if the folds are not random."""
        hint = "; if their order means nothing, shuffle them" * self.order.alike
        return _REASONS[self.kind] + hint if self.kind in _REASONS else None

    def weights(self, count: int = FOLDS) -> list[Fold]:
        """The folds. In a series they hold out the later half, and the last has the last rows."""
        if self.kind == "later":
            folds = list(self._forwards(count))
        else:
            held = self._dealt(count) if self.kind == "random" else self._whole(count)
            folds = [Fold(self._weights - test, test) for test in held]
        if not all(side.any() for fold in folds for side in fold):
            what = "groups" if self.kind == "groups" else "rows"
            raise TooFewRows(f"there are too few {what} for {count:,} folds")
        return folds

    def folds(self, count: int = FOLDS) -> Iterator[tuple[Dataset, Dataset]]:
        """The training and test rows of each fold."""
        return map(self.rows_of, self.weights(count))

    def holdout(self) -> list[Fold]:
        """A fifth of the rows, in parts that share their training rows.

        Stretches come one by one, since each is about one independent observation.
        """
        if self.kind in ("random", "groups"):
            count = FOLDS if self.kind == "random" else min(FOLDS, self._group_count())
            return self.weights(max(count, 2))[:1]
        parts = self._stretches(FOLDS**2)
        spread = np.linspace(0, FOLDS**2 - 1, FOLDS).round()  # like new rows, two are at an end
        chosen = np.arange(FOLDS**2 - FOLDS, FOLDS**2) if self.kind == "later" else spread
        train = self._weights * ~np.isin(parts, chosen)
        folds = [Fold(train, self._weights * (parts == part)) for part in chosen]
        if not (folds := [fold for fold in folds if fold.test.any()]) or not train.any():
            raise TooFewRows("there are too few rows to hold a fifth of them out")
        return folds

    def apart(self) -> np.ndarray | None:
        """A mask of rows that tell little about each other, unless that is true of all."""
        if self.order.span == 1:
            return None
        rows, groups = self._counting, self._data.groups
        rows = rows if groups is None else rows[groups[rows].argsort(kind="stable")]
        step = min(math.ceil(self.order.span), math.ceil(len(rows) / _LEAST_APART))
        return np.isin(np.arange(self._data.rows), rows[::step])

    def rows_of(self, fold: Fold) -> tuple[Dataset, Dataset]:
        return weighted(self._data, fold.train), weighted(self._data, fold.test)

    def _group_count(self) -> int:
        assert self._data.groups is not None
        return len(np.unique(self._data.groups[self._counting]))

    def _forwards(self, count: int) -> Iterator[Fold]:
        parts = self._stretches(2 * count)
        for part in range(count, 2 * count):
            yield Fold(self._weights * (parts < part), self._weights * (parts == part))

    def _whole(self, count: int) -> list[np.ndarray]:
        parts = self._groups(count) if self.kind == "groups" else self._stretches(count)
        return [self._weights * (parts == part) for part in range(count)]

    def _stretches(self, count: int) -> np.ndarray:
        """Each row's stretch. Rows of one moment share theirs."""
        times = self._data.times
        moments = np.arange(self._data.rows) if times is None else times
        before = np.sort(moments[self._counting]).searchsorted(moments)
        return before * count // len(self._counting)

    def _groups(self, count: int) -> np.ndarray:
        """Each row's fold. Groups are dealt round by their first row's class, the largest first."""
        assert self._data.groups is not None
        _, first, ids = np.unique(self._data.groups, return_index=True, return_inverse=True)
        sizes = np.bincount(ids, self._weights > 0)
        chance = np.random.default_rng(self._seed).random(len(first))
        order = np.lexsort([chance, -np.frexp(sizes)[1], self._classes[first], sizes == 0])
        return order.argsort()[ids] % count

    def _dealt(self, count: int) -> Iterator[np.ndarray]:
        """Equal rows are of one kind, and cases are drawn by kind. So the folds depend neither on
        the order of the rows, nor on whether a case has a row of its own or is counted in a weight.
        """
        rows, separate = self._counting, counts_cases(self._data)
        cases = self._weights[rows] if separate else np.ones(len(rows))
        keys = row_keys(self._data)[rows]
        order = np.lexsort([keys, self._classes[rows]])
        rows, cases, keys = rows[order], cases[order], keys[order]
        is_first = np.append(True, keys[1:] != keys[:-1])
        kinds, running = is_first.cumsum() - 1, cases.cumsum() - cases
        earlier = running - running[is_first][kinds]  # cases of its kind in the rows before a row
        totals, classes = np.bincount(kinds, cases).astype(np.int64), self._classes[rows[is_first]]
        given = np.zeros(len(rows))
        for taken in accumulate(_drawn(totals, classes, count, self._seed)):
            before, given = given, (taken[kinds] - earlier).clip(0, cases)
            held = np.zeros(self._data.rows)
            held[rows] = (given - before) * (self._weights[rows] / cases)
            yield held


def _drawn(totals: np.ndarray, classes: np.ndarray, count: int, seed: int) -> Iterator[np.ndarray]:
    """How many cases of each kind each fold gets. Folds differ by at most one case, in all and in
    each class. The kinds come class by class."""
    random, left = np.random.default_rng(seed), totals.copy()
    bounds = np.append(np.unique(classes, return_index=True)[1], len(classes))
    ends = np.append(0, totals.cumsum())[bounds]
    for fold in range(count):
        drawn, sizes = np.empty_like(left), np.diff((ends + count - 1 - fold) // count)
        for start, stop, size in zip(bounds, bounds[1:], sizes, strict=False):
            if (some := left[start:stop]).sum() < _MOST_DRAWN_EXACTLY:
                drawn[start:stop] = random.multivariate_hypergeometric(some, size)
            else:
                drawn[start:stop] = random.binomial(some, 1 / (count - fold))
        left -= drawn
        yield drawn


def together(folds: list[Fold]) -> Fold:
    """The parts of a holdout as one."""
    return Fold(folds[0].train, np.sum([fold.test for fold in folds], 0))
