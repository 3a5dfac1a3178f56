"""Between tables and pandas. Files are read and encoded without importing this module."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from bncli.errors import InputError
from bncli.model.dataset import MISSING, Dataset
from bncli.model.variable import Variable, first_repeated
from bncli.tables.columns.column import MANY_VALUES, Column, are_many
from bncli.tables.readers.measurements import measured
from bncli.tables.readers.source import Cells

_MOST_CACHED = 100
_FIRST_ROWS = 1000
_AS_FOUND = "bncli_categories_as_found"  # in `attrs`: a file had these labels; nobody declared them


def names_of(frame: pd.DataFrame) -> list[str]:
    """The column names as text, which must differ."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"the data must be a DataFrame, not {type(frame).__name__}")
    names = [str(name) for name in frame.columns.tolist()]
    if (name := first_repeated(names)) is not None:
        raise InputError(f"two columns are named {name!r}; rename one")
    return names


def columns_of(
    frame: pd.DataFrame, wanted: Callable[[str], bool], as_text: Callable[[str], bool]
) -> tuple[dict[str, Column], list[str]]:
    """The `wanted` columns, in the frame's order, and the names of the others and of its index."""
    names = names_of(frame)
    columns = {
        name: column_of(name, array, as_text(name))
        for name, array in zip(names, _arrays(frame), strict=True)
        if wanted(name)
    }
    if frame.attrs.get(_AS_FOUND):
        columns = {name: column._replace(declared=False) for name, column in columns.items()}
    named_index = [str(name) for name in frame.index.names if name is not None]
    return columns, [name for name in [*names, *named_index] if name not in columns]


def _arrays(frame: pd.DataFrame) -> list[Any]:
    """Each column's `array`. The public way builds a Series, which takes longer than encoding."""
    if not hasattr(pd.DataFrame, "_iter_column_arrays"):
        return [series.array for _, series in frame.items()]
    return [
        pd.arrays.NumpyExtensionArray(array) if isinstance(array, np.ndarray) else array
        for array in frame._iter_column_arrays()
    ]


def column_of(name: str, array: Any, as_text: bool = True) -> Column:
    """A categorical keeps its categories, used or not, in their order. Other values are sorted."""
    if isinstance(array, pd.Categorical):
        return Column(name, _values(array.categories), array.codes, ordered=True, declared=True)
    if not as_text and _are_many_floats(array):  # hashing them takes longer than learning does
        return Column(name, [], np.full(len(array), MISSING, np.int8), np.array(array))
    try:
        codes, distinct = pd.factorize(pd.Series(array, copy=False))
    except (TypeError, NotImplementedError):
        return Column(
            name, [], np.full(len(array), MISSING, np.int8), unreadable="lists or the like"
        )
    if array.dtype.kind not in "iuf":
        return Column(name, _values(distinct), codes).in_order()
    numbers = np.asarray(distinct)
    if len(numbers) > MANY_VALUES and not as_text and numbers.dtype != np.longdouble:
        return measured(Cells(name, pa.array(numbers), codes)).in_order()
    return Column(name, _values(distinct), codes).reordered(numbers.argsort())


def _are_many_floats(array: Any) -> bool:
    if (
        not isinstance(array, pd.arrays.NumpyExtensionArray)
        or array.dtype.numpy_dtype != np.float64
    ):
        return False
    numbers = np.asarray(array)
    first = numbers[:_FIRST_ROWS]
    return are_many(first[first > np.floor(first)]) and not np.isinf(numbers).any()


def _values(distinct: Any) -> list[Any]:
    if isinstance(distinct.array, pd.arrays.ArrowStringArray):  # six times as fast as `tolist`
        return pa.array(distinct.array).to_pylist()
    if distinct.dtype.kind != "f":
        return distinct.tolist()
    # As Python floats, single-precision values would grow digits: 0.1 to 0.10000000149.
    # To Arrow, NaN is a value like any other.
    return ["" if number != number else number for number in np.asarray(distinct)]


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
    arrays = {c.name: categorical(c.values, c.codes) for c in map(Column.readable, columns)}
    return pd.DataFrame(arrays, copy=False)


def frame_of_file(columns: Iterable[Column], names: Column | None) -> pd.DataFrame:
    """A file's columns, which `columns_of` gives back as they were. Row `names` are the index."""
    frame = frame_of(columns)
    if names is not None:
        frame.index = pd.Index(names.spread(names.values, None, object), str, name=names.name)
    frame.attrs[_AS_FOUND] = True
    return frame


def decode(data: Dataset, bin_names: bool = True) -> pd.DataFrame:
    """The cases as a DataFrame, in which a missing value is NaN.

    Labels are categoricals. Continuous variables are numbers, integers if they are whole; and so
    are binned measurements, without `bin_names`.
    """
    arrays = {
        v.name: decoded(v, data.codes[i], None if bin_names and v.states else data.numbers.get(i))
        for i, v in enumerate(data.variables)
    }
    return pd.DataFrame(arrays, copy=False)


def decoded(variable: Variable, codes: np.ndarray, numbers: np.ndarray | None) -> Any:
    """One column of `decode`. With words among them, numbers are labels too."""
    if numbers is None or variable.measurement is None:
        return categorical(variable.states, codes)
    bins = len(variable.edges or ()) + 1
    numbers = np.where((codes == MISSING) | (codes >= bins), np.nan, numbers)
    if words := list(variable.states[bins:]):
        codes = np.where(codes >= bins, codes - bins, MISSING)
        column = Column(variable.name, words, codes, numbers).as_labels()
        return categorical(column.values, column.codes)
    seen = numbers[~np.isnan(numbers)]
    if variable.measurement.resolution < 1 or (seen % 1).any() or (abs(seen) > 2**53).any():
        return numbers
    return numbers.astype(np.int64) if len(seen) == len(numbers) else pd.array(numbers, "Int64")
