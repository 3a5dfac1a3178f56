"""What the reader of each file format delivers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bncli.model.variable import Variable
from bncli.tables.columns.column import code_type

BATCH_CELLS = 500_000  # for readers that go row by row

_ENDINGS = {
    "parquet": (".parquet", ".pq"),
    "weka": (".arff", ".arff.gz"),
    "workbook": (".xlsx", ".xlsm"),
}


class Cells(NamedTuple):
    """Some rows of one column, as the file has them. The fields are those of `Column`."""

    name: str
    values: Any  # a list of text, or an Arrow array
    codes: np.ndarray | None  # None if `values` is an Arrow array with a value for each row
    declared: bool = False
    unreadable: str = ""

    @property
    def rows(self) -> int:
        return len(self.values if self.codes is None else self.codes)


@dataclass(frozen=True)
class Source:
    """An open file. It has at least one batch, perhaps of no rows."""

    batches: Iterator[list[Cells]]
    decimal: str | None = None  # None leaves numbers as they are written
    guarded: bool = False  # whether an apostrophe may stand before a would-be formula
    declared: Mapping[str, Variable] = field(default_factory=dict)
    row_names: str | None = None  # the column that holds them, if its values all differ


def format_of(path: Path) -> str:
    """The name of the module that reads a file of this name, with its `open_table`."""
    name = path.name.lower()
    return next((kind for kind, ends in _ENDINGS.items() if name.endswith(ends)), "delimited")


def batches_of_rows(names: Sequence[str], rows: Iterator[Sequence[str]]) -> Iterator[list[Cells]]:
    size = max(1, BATCH_CELLS // len(names))
    while True:
        batch = list(islice(rows, size))
        yield batch_of_rows(names, batch)
        if len(batch) < size:
            return


def batch_of_rows(names: Sequence[str], rows: Sequence[Sequence[str]]) -> list[Cells]:
    columns = zip(*rows, strict=True) if rows else [()] * len(names)
    return [_indexed(name, cells) for name, cells in zip(names, columns, strict=True)]


def _indexed(name: str, cells: Sequence[str]) -> Cells:
    position = {cell: i for i, cell in enumerate(dict.fromkeys(cells))}
    codes = np.fromiter(map(position.__getitem__, cells), code_type(len(position)), len(cells))
    return Cells(name, list(position), codes)
