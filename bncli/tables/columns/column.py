"""One column of a table: its distinct labels and an index into them, or its numbers."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from bncli.errors import InputError
from bncli.model.dataset import MISSING
from bncli.tables.columns.labels import label_of, label_order, numbers_of

MANY_VALUES = 32  # different numbers; days of the month are still states
_MOST_COUNTED = 6


class Column(NamedTuple):
    """`codes[row]` indexes `values`, or is `MISSING`. Work is done per value, not per row.

    A column of more than `MANY_VALUES` different numbers may hold them in `numbers`, a float for
    each row. That is NaN in the rows without a number, and only those rows have a code.
    """

    name: str
    values: list[Any]
    codes: np.ndarray
    numbers: np.ndarray | None = None
    ordered: bool = False  # `values` are its source's categories, used or not, in their order
    declared: bool = False  # its source says that it holds categories, however many
    unreadable: str = ""  # what it holds that is no variable, such as "lists"

    def labels(self) -> list[str]:
        return [value if type(value) is str else label_of(value) for value in self.values]

    def readable(self, remedy: str = "") -> "Column":
        """The column itself, if its cells have any text."""
        if self.unreadable and not self.values:
            raise InputError(f"column {self.name!r} holds {self.unreadable}, not labels{remedy}")
        return self

    def spread(self, per_value: Sequence[Any] | np.ndarray, blank: Any, dtype: Any) -> np.ndarray:
        """For each row, the entry of `per_value` for its value, or else `blank`."""
        if not self.values:
            return np.full(len(self.codes), blank, dtype)
        table = np.empty(len(self.values) + 1, dtype)
        table[:-1], table[MISSING] = per_value, blank
        return table[self.codes]

    def counts(self) -> np.ndarray:
        """How often each value occurs."""
        if not self.values:
            return np.zeros(0, np.intp)
        return np.bincount(self.codes.astype(np.intp) + 1, minlength=len(self.values) + 1)[1:]

    def first_row(self, value: int) -> int:
        """The first row, counted from 1, that holds the value at this position."""
        return int(np.argmax(self.codes == value)) + 1

    def filled(self) -> np.ndarray:
        """A mask of the rows that are not blank."""
        labelled = self.codes != MISSING
        return labelled if self.numbers is None else labelled | ~np.isnan(self.numbers)

    def take(self, rows: np.ndarray | slice) -> "Column":
        numbers = None if self.numbers is None else self.numbers[rows]
        return self._replace(codes=self.codes[rows], numbers=numbers)

    def relabel(self, labels: Sequence[str | None]) -> "Column":
        """Give each value a new label. Equal labels merge, and None is missing."""
        if labels == self.values:
            return self
        position: dict[str, int] = {}
        moved = [
            MISSING if label is None else position.setdefault(label, len(position))
            for label in labels
        ]
        codes = self.spread(moved, MISSING, code_type(len(position)))
        return self._replace(values=list(position), codes=codes)

    def without_unused(self) -> "Column":
        used = zip(self.labels(), self.counts().tolist(), strict=True)
        return self.relabel([label if count else None for label, count in used])

    def reordered(self, order: Sequence[int] | np.ndarray) -> "Column":
        codes = self.spread(np.argsort(order), MISSING, code_type(len(order)))
        return self._replace(values=[self.values[i] for i in order], codes=codes)

    def in_order(self) -> "Column":
        return self.reordered(label_order(self.labels()))

    def as_numbers(self) -> "Column":
        """The same cells, with every number in `numbers`, so that the labels left are words."""
        labels = self.labels()
        spelt = numbers_of(labels)
        is_word = np.isnan(spelt)
        if self.numbers is not None and is_word.all():
            return self
        numbers = self.spread(spelt, np.nan, float)
        if self.numbers is not None:
            numbers = np.fmax(numbers, self.numbers)  # at most one of the two is not NaN
        words = [label if word else None for label, word in zip(labels, is_word, strict=True)]
        return self.relabel(words)._replace(numbers=numbers)

    def as_labels(self) -> "Column":
        """The same cells, with every number as a label in its shortest spelling."""
        if self.numbers is None:
            return self
        is_number = ~np.isnan(self.numbers)
        distinct, positions = np.unique(self.numbers[is_number], return_inverse=True)
        codes = self.codes.astype(np.intp)
        codes[is_number] = positions + len(self.values)
        both = self._replace(values=[*self.values, *distinct.tolist()], codes=codes, numbers=None)
        return both.relabel(both.labels()).in_order()

    def distinct_numbers(self) -> np.ndarray:
        """The different values in `numbers`, rising."""
        if self.numbers is None:
            return np.zeros(0)
        return np.unique(self.numbers[~np.isnan(self.numbers)])


def are_many(numbers: np.ndarray, least: int = MANY_VALUES + 1) -> bool:
    """Whether so many of the numbers differ. The first few mostly show it."""
    return (
        len(set(numbers[: 2 * MANY_VALUES].tolist())) >= least or len(np.unique(numbers)) >= least
    )


def code_type(values: int) -> np.dtype:
    """The narrowest integers that index this many values."""
    return np.min_scalar_type(-values - 1)


def joined(parts: Sequence[Column]) -> Column:
    """The rows of each part in turn, with the labels in the order in which the parts list them."""
    if len(parts) == 1:
        return parts[0]
    position: dict[str, int] = {}
    codes = []
    for part in parts:
        moved = [position.setdefault(label, len(position)) for label in part.labels()]
        codes.append(part.spread(moved, MISSING, code_type(len(position))))
    numbers = None
    if any(part.numbers is not None for part in parts):
        numbers = np.concatenate(
            [np.full(len(p.codes), np.nan) if p.numbers is None else p.numbers for p in parts]
        )
    return Column(
        parts[0].name,
        list(position),
        np.concatenate(codes),
        numbers,
        ordered=all(part.ordered for part in parts),
        declared=all(part.declared for part in parts),
        unreadable=max(part.unreadable for part in parts),
    )


def counts_text(counts: Mapping[str, int]) -> str:
    """Counts by column for a note, the largest first."""
    largest = Counter(counts).most_common(_MOST_COUNTED)
    text = ", ".join(f"{count:,} in {name!r}" for name, count in largest)
    rest = sum(counts.values()) - sum(count for _, count in largest)
    return f"{text} and {rest:,} in other columns" if rest else text
