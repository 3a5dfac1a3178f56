"""Between tables and pandas. Files are read and encoded without importing this module."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from bncli.errors import InputError
from bncli.model.dataset import Dataset
from bncli.model.variable import first_repeated
from bncli.tables.column import MANY_VALUES, Column
from bncli.tables.measurements import measured
from bncli.tables.source import Cells
from bncli.tables.table import AsText, Table

_MOST_CACHED = 100
_AS_FOUND = "bncli_categories_as_found"  # in `attrs`: a file had these labels; nobody declared them


def names_of(frame: pd.DataFrame) -> list[str]:
    """The column names as text, which must differ."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"the data must be a DataFrame, not {type(frame).__name__}")
    names = [str(name) for name in frame.columns.tolist()]
    if (name := first_repeated(names)) is not None:
        raise InputError(f"two columns are named {name!r}; rename one")
    return names


def table_of(frame: pd.DataFrame, wanted: Callable[[str], bool], as_text: AsText) -> Table:
    """The `wanted` columns, in the frame's order."""
    names = names_of(frame)
    columns = {
        name: column_of(name, series.array, as_text(name))
        for name, (_, series) in zip(names, frame.items(), strict=True)
        if wanted(name)
    }
    if frame.attrs.get(_AS_FOUND):
        columns = {name: column._replace(declared=False) for name, column in columns.items()}
    named_index = [str(name) for name in frame.index.names if name is not None]
    left_out = [name for name in [*names, *named_index] if name not in columns]
    return Table(columns, len(frame), left_out=left_out)


def column_of(name: str, array: Any, as_text: bool = True) -> Column:
    """A categorical keeps its categories, used or not, in their order. Other values are sorted."""
    if isinstance(array, pd.Categorical):
        return Column(name, _values(array.categories), array.codes, ordered=True, declared=True)
    try:
        codes, distinct = pd.factorize(pd.Series(array, copy=False))
    except (TypeError, NotImplementedError):
        return Column(name, [], np.full(len(array), -1, np.int8), unreadable="lists or the like")
    if array.dtype.kind not in "iuf":
        return Column(name, _values(distinct), codes).in_order()
    numbers = np.asarray(distinct)
    if len(numbers) > MANY_VALUES and not as_text and numbers.dtype != np.longdouble:
        return measured(Cells(name, pa.array(numbers), codes)).in_order()
    return Column(name, _values(distinct), codes).reordered(numbers.argsort())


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


def frame_of_file(table: Table) -> pd.DataFrame:
    """A file's table, which `table_of` takes as it would take the file. Row names are the index."""
    frame = frame_of(table.columns.values())
    if (names := table.row_names) is not None:
        frame.index = pd.Index(names.spread(names.values, None, object), str, name=names.name)
    frame.attrs[_AS_FOUND] = True
    return frame


def decode(data: Dataset) -> pd.DataFrame:
    """The cases as a DataFrame of categoricals, in which a missing value is NaN."""
    return frame_of(
        Column(variable.name, list(variable.states), codes)
        for variable, codes in zip(data.variables, data.codes, strict=True)
    )
