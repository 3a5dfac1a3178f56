"""Keeping a column of numbers as numbers, so that no string is made for each of them."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
import pyarrow as pa

from bncli.model.dataset import MISSING
from bncli.tables.arrow import chosen, is_text, plain_numbers, text_array, trimmed
from bncli.tables.column import MANY_VALUES, Column, code_type
from bncli.tables.labels import label_of
from bncli.tables.source import Cells

_SAMPLE = 4 * MANY_VALUES  # values, enough to see that they are many


def labelled(cells: Cells, decimal: str | None = None) -> Column:
    """The cells as text."""
    labels = _labels(cells.values, decimal)
    codes = cells.codes.astype(code_type(len(labels)))
    return Column(cells.name, labels, codes, None, cells.categorical, cells.unreadable)


def measured(cells: Cells, decimal: str | None = None, reserved: Sequence[float] = ()) -> Column:
    """The cells as numbers, if most values are and they are many. Otherwise as text.

    Whatever is not plainly a number stays text, and so do the `reserved` numbers.
    """
    values = cells.values
    if len(values) <= MANY_VALUES or cells.categorical:
        return labelled(cells, decimal)
    is_list = isinstance(values, list)
    numbers = plain_numbers(trimmed(text_array(values) if is_list else values), decimal)
    for number in reserved:
        numbers[numbers == number] = np.nan
    is_word = np.isnan(numbers)
    words = int(is_word.sum())
    if 2 * words > len(values) or len(set(numbers[~is_word][:_SAMPLE].tolist())) <= MANY_VALUES:
        return labelled(cells, decimal)
    rest = list(compress(values, is_word)) if is_list else chosen(values, is_word)
    moved = np.full(len(values) + 1, MISSING, code_type(words))
    moved[:-1][is_word] = np.arange(words)
    per_row = np.append(numbers, np.nan)[cells.codes]
    return Column(cells.name, _labels(rest, decimal), moved[cells.codes], per_row)


def _labels(values: Any, decimal: str | None) -> list[str]:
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
