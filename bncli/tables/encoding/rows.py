"""What some columns say of the rows themselves: their weights, groups and times."""

from dataclasses import replace
from typing import Any

import numpy as np

from bncli.errors import InputError, listing
from bncli.model.dataset import CODE, MISSING, Dataset
from bncli.spelling import spelled
from bncli.tables.columns.column import Column
from bncli.tables.columns.labels import exact_number, label_of
from bncli.tables.table import Table

_MOST_WEIGHT = 1e15  # of all rows together, so that counts stay exact


def rows_of(
    table: Table, weights: str | None, group: str | None, times: list[str], every: Any
) -> Dataset:
    """The rows' weights, groups and times, as yet without variables."""
    rows = Dataset(
        (),
        np.empty((0, table.rows), CODE),
        None if weights is None else _read_weights(table.column(weights, "weights")),
        groups=None if group is None else Groups().read(table.column(group, "group")),
    )
    if not times:
        return rows
    from bncli.tables.times.reading import TimeReader, clock_of  # loads pandas

    clock = clock_of(table, times, every)
    seconds = TimeReader(clock).read(table, rows.groups)
    if np.isnan(seconds).all():
        raise InputError(f"{spelled('time')}: no row has a time in {listing(times)}")
    return replace(rows, times=seconds, clock=clock)


def row_weights_of(column: Column, rows_before: int = 0) -> np.ndarray:
    column = column.readable().as_numbers()
    weights = column.numbers
    assert weights is not None
    if not (valid := weights >= 0).all():
        row = int(valid.argmin())
        code = column.codes[row]
        label = label_of(weights[row] if code == MISSING else column.values[code])
        found = repr(label) if column.filled()[row] else "a blank"
        raise InputError(
            f"row {rows_before + row + 1}, column {column.name!r}: "
            f"a weight is a number of 0 or more, not {found}"
        )
    return weights


def _read_weights(column: Column) -> np.ndarray:
    weights = row_weights_of(column)
    if weights.max() > _MOST_WEIGHT or not 0 < weights.sum() <= _MOST_WEIGHT:
        raise InputError(
            f"column {column.name!r}: the sum must be above 0, and at most {_MOST_WEIGHT:g}"
        )
    return weights


class Groups:
    """Numbers the labels of one batch after another. Blanks are one group, and so are 7 and 7.0."""

    def __init__(self) -> None:
        self.labels: list[str] = []
        self._numbers: dict[str | float, int] = {}

    def read(self, column: Column) -> np.ndarray:
        column = column.readable().as_labels().without_unused()
        blank = 0 if column.filled().all() else self._number("")
        return column.spread(list(map(self._number, column.labels())), blank, np.intp)

    def _number(self, label: str) -> int:
        value = exact_number(label)
        number = self._numbers.setdefault(value if value == value else label, len(self.labels))
        if number == len(self.labels):
            self.labels.append(label)
        return number
