"""One column of a table, as its distinct values and an index into them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from bncli.errors import InputError
from bncli.model.dataset import MISSING
from bncli.model.variable import first_repeated
from bncli.tables.labels import label_of, label_order

_MOST_COUNTED = 6
_MOST_CACHED = 100


class Column(NamedTuple):
    """`codes[row]` indexes `values`, or is `MISSING`. Work is done per value, not per row."""

    name: str
    values: list[Any]
    codes: np.ndarray

    def labels(self) -> list[str]:
        return [value if type(value) is str else label_of(value) for value in self.values]

    def spread(self, per_value: Sequence[Any] | np.ndarray, blank: Any, dtype: Any) -> np.ndarray:
        """For each row, the entry of `per_value` for its value, or else `blank`."""
        table = np.empty(len(self.values) + 1, dtype)
        table[:-1], table[MISSING] = per_value, blank
        return table[self.codes]

    def counts(self, weights: np.ndarray | None = None) -> np.ndarray:
        """How often each value occurs."""
        return np.bincount(self.codes.astype(np.intp) + 1, weights, len(self.values) + 1)[1:]

    def first_row(self, value: int) -> int:
        """The first row, counted from 1, that holds the value at this position."""
        return int(np.argmax(self.codes == value)) + 1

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
        return Column(self.name, list(position), codes)

    def in_order(self) -> "Column":
        order = label_order(self.labels())
        codes = self.spread(np.argsort(order), MISSING, code_type(len(order)))
        return Column(self.name, [self.values[i] for i in order], codes)


def code_type(values: int) -> np.dtype:
    """The narrowest integers that index this many values."""
    return np.min_scalar_type(-values - 1)


def names_of(frame: pd.DataFrame) -> list[str]:
    """The column names as text, which must differ."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"the data must be a DataFrame, not {type(frame).__name__}")
    names = [str(name) for name in frame.columns.tolist()]
    if (name := first_repeated(names)) is not None:
        raise InputError(f"two columns are named {name!r}; rename one")
    return names


def columns_of(frame: pd.DataFrame, wanted: Iterable[str]) -> Iterator[Column]:
    """The wanted columns, in the frame's order."""
    wanted = set(wanted)
    for name, (_, series) in zip(names_of(frame), frame.items(), strict=True):
        if name in wanted:
            yield column_of(name, series.array)


def column_of(name: str, array: Any) -> Column:
    """A categorical keeps its categories, used or not, in their order. Other values are sorted."""
    if isinstance(array, pd.Categorical):
        return Column(name, _values(array.categories), array.codes)
    numeric = array.dtype.kind in "iuf"
    try:
        codes, distinct = pd.factorize(pd.Series(array, copy=False), sort=numeric)
    except (TypeError, NotImplementedError):
        raise InputError(
            f"column {name!r} holds lists or other values that are no labels"
        ) from None
    column = Column(name, _values(distinct), codes)
    return column if numeric else column.in_order()


def _values(distinct: Any) -> list[Any]:
    if isinstance(distinct.array, pd.arrays.ArrowStringArray):  # six times as fast as `tolist`
        return pa.array(distinct.array).to_pylist()
    # As Python floats, single-precision values would grow digits: 0.1 to 0.10000000149.
    return list(np.asarray(distinct)) if distinct.dtype.kind == "f" else distinct.tolist()


def categorical(labels: Sequence[str], codes: np.ndarray) -> pd.Categorical:
    """Codes into distinct labels, as pandas holds them."""
    # Types are slow to build, so the small ones, which columns and batches share, are kept.
    build = _categories if len(labels) <= _MOST_CACHED else _categories.__wrapped__
    return pd.Categorical.from_codes(codes, dtype=build(tuple(labels)), validate=False)


@lru_cache(maxsize=1024)
def _categories(labels: tuple[str, ...]) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(pd.Index(labels, dtype=str))


def frame_of(columns: Iterable[Column]) -> pd.DataFrame:
    """Columns of distinct labels as a DataFrame of categoricals."""
    arrays = {name: categorical(labels, codes) for name, labels, codes in columns}
    return pd.DataFrame(arrays, copy=False)


def counts_text(counts: Mapping[str, int]) -> str:
    """Counts by column for a note, the largest first."""
    largest = Counter(counts).most_common(_MOST_COUNTED)
    text = ", ".join(f"{count:,} in {name!r}" for name, count in largest)
    rest = sum(counts.values()) - sum(count for _, count in largest)
    return f"{text} and {rest:,} in other columns" if rest else text
