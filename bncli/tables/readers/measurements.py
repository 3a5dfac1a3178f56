"""Keeping a column of numbers as numbers, so that no string is made for each of them."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
import pyarrow as pa

from bncli.model.dataset import MISSING
from bncli.tables.columns.arrow import (
    chosen,
    codes_of,
    has_padded_number,
    is_text,
    plain_numbers,
    text_array,
    trimmed,
)
from bncli.tables.columns.column import MANY_VALUES, Column, are_many, code_type
from bncli.tables.columns.labels import label_of
from bncli.tables.readers.source import Cells


def labelled(cells: Cells, decimal: str | None = None) -> Column:
    """The cells as text."""
    values, codes = _distinct(cells)
    labels = labels_of(values, decimal)
    codes = codes.astype(code_type(len(labels)))
    return Column(cells.name, labels, codes, declared=cells.declared, unreadable=cells.unreadable)


def measured(cells: Cells, decimal: str | None = None, reserved: Sequence[float] = ()) -> Column:
    """The cells as numbers, if most values are and they are many. Otherwise as text.

    Whatever is not plainly a number stays text, and so do the `reserved` numbers.
    """
    values = cells.values
    if len(values) <= MANY_VALUES or cells.declared:
        return labelled(cells, decimal)
    is_list = isinstance(values, list)
    array = trimmed(text_array(values) if is_list else values)
    if is_text(array) and has_padded_number(array):  # 01234 may be a postal code
        return labelled(cells, decimal)
    numbers = plain_numbers(array, decimal)
    for number in reserved:
        numbers[numbers == number] = np.nan
    is_word = np.isnan(numbers)
    words = Column(cells.name, [], np.zeros(0, np.int8))
    if is_word.any():
        if is_list:
            rest = Cells(cells.name, list(compress(values, is_word)), np.arange(is_word.sum()))
        else:
            rest = Cells(cells.name, chosen(values, is_word), None)
        words = labelled(rest, decimal)
    if not are_many(numbers[~is_word], max(MANY_VALUES + 1, len(words.values))):
        return labelled(cells, decimal)
    codes = np.full(len(values) + 1, MISSING, words.codes.dtype)
    codes[:-1][is_word] = words.codes
    if cells.codes is None:
        return words._replace(codes=codes[:-1], numbers=numbers)
    return words._replace(codes=codes[cells.codes], numbers=np.append(numbers, np.nan)[cells.codes])


def _distinct(cells: Cells) -> tuple[Any, np.ndarray]:
    if cells.codes is not None:
        return cells.values, cells.codes
    encoded = cells.values.dictionary_encode()
    return encoded.dictionary, codes_of(encoded)


def labels_of(values: Any, decimal: str | None) -> list[str]:
    """The text of an Arrow array's values, as a file with this decimal mark would have it."""
    if isinstance(values, list):
        return values
    items = values.to_pylist()
    if is_text(values) and not values.null_count:
        return items
    if values.type == pa.float32():  # as Python floats they would grow digits
        items = [None if item is None else np.float32(item) for item in items]
    labels = ["" if item is None or item != item else label_of(item) for item in items]
    if decimal == "," and (pa.types.is_floating(values.type) or pa.types.is_decimal(values.type)):
        return [label.replace(".", ",") for label in labels]  # or 1.234 would be read as 1234
    return labels
