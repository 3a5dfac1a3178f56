"""What among a file's cells is no case: empty rows, a second header, totals, and row names."""

import re
from pathlib import Path

import numpy as np

from bncli.errors import InputError
from bncli.model.dataset import MISSING
from bncli.progress import note
from bncli.spelling import spelled
from bncli.tables.columns.column import Column
from bncli.tables.columns.labels import numbers_of
from bncli.tables.columns.notation import with_plain_numbers
from bncli.tables.layout.header import note_unnamed

_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)


def only_cases(path: Path, columns: list[Column]) -> list[Column]:
    columns = _without_empty_rows(columns)
    _check_no_second_header(path, columns)
    return _without_totals(path, columns)


def _without_empty_rows(columns: list[Column]) -> list[Column]:
    filled = np.zeros(len(columns[0].codes), bool)
    for column in columns:
        filled |= column.filled() | bool(column.unreadable)
        if filled.all():
            return columns
    return [column.take(filled) for column in columns]


def _check_no_second_header(path: Path, columns: list[Column]) -> None:
    """Files that were joined end to end repeat their header, whose names would become states."""
    if len(columns) > 1 and all(column.name in column.values for column in columns):
        same = np.all([c.codes == c.values.index(c.name) for c in columns], axis=0)
        if same.any():
            raise InputError(
                f"{path}, row {same.argmax() + 1}: this row repeats the header; remove it, "
                f"or say {spelled('header', False)} if the first line is data too"
            )


def _without_totals(path: Path, columns: list[Column]) -> list[Column]:
    """A last row that is called so is dropped if one of its numbers is the sum of those above."""
    for _, labels, codes, *_ in columns[:2]:
        last = labels[codes[-1]] if len(codes) and codes[-1] != MISSING else ""
        if not _TOTAL.fullmatch(last) or np.count_nonzero(codes == codes[-1]) > 1:
            continue
        if any(map(_ends_in_sum, columns)):
            note(f"{path}: the last row, {last!r}, holds totals, and is left out")
            return [column.take(slice(-1)).without_unused() for column in columns]
        note(f"{path}: the last row, {last!r}, is read as data; remove it if it holds totals")
    return columns


def _ends_in_sum(column: Column) -> bool:
    numbers = with_plain_numbers(column, ".").as_numbers().numbers
    assert numbers is not None
    is_sum = np.isclose(numbers[-1], np.nansum(numbers[:-1]), rtol=1e-3, atol=0)
    return bool(is_sum and np.count_nonzero(np.nan_to_num(numbers)) > 2)


def row_names_in(path: Path, first: Column) -> Column | None:
    """A first column without a name, if its cells all differ and are no measurements."""
    numbers = np.append(first.distinct_numbers(), numbers_of(first.values))
    if len(numbers) < len(first.codes) or (numbers % 1 > 0).any():
        note_unnamed(path, 0, first.name)
        return None
    note(f"{path}: the first column has no name and never repeats, so it is left out as row names")
    return first
