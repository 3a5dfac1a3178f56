"""Tables in files, as DataFrames of text categoricals. Any file but Parquet is delimited text."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from bncli.errors import InputError, TooLarge, listing
from bncli.files import PathLike
from bncli.limits import MAX_ROWS
from bncli.model.dataset import MISSING
from bncli.model.variable import Variable
from bncli.progress import Progress, note, silent
from bncli.tables.cells import DEFAULT_NA_VALUES, plain_number, unguard
from bncli.tables.column import Column, code_type, counts_text, frame_of
from bncli.tables.delimited import read_delimited
from bncli.tables.labels import tidy
from bncli.tables.layout import Layout, detect
from bncli.tables.writer import is_parquet, write_batches

__all__ = ["Layout", "read_batches", "read_table", "write_batches", "write_table"]

_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)
_DETECTED = Layout()


def read_table(
    path: PathLike,
    layout: Layout = _DETECTED,
    variables: Sequence[Variable] = (),
    progress: Progress = silent,
) -> pd.DataFrame:
    """The whole table, without its empty rows. The states of `variables` are never missing."""
    source = _Source(Path(path), layout, variables)
    columns = _joined(source.batches(progress))
    columns = _without_empty_rows([source.tidied(column) for column in columns])
    _check_no_second_header(source.path, columns)
    _note_totals(source.path, columns)
    columns = [source.interpreted(column).in_order() for column in columns]
    source.note_missing()
    return frame_of(columns)


def read_batches(
    path: PathLike, layout: Layout, variables: Sequence[Variable]
) -> Iterator[pd.DataFrame]:
    """Cases for a model, in bounded memory. Columns that are not `variables` keep their text."""
    source = _Source(Path(path), layout, variables)
    for batch in source.batches(silent):
        columns = map(source.tidied, batch)
        yield frame_of(source.interpreted(c) if c.name in source.states else c for c in columns)
    source.note_missing()


def write_table(frame: pd.DataFrame, path: PathLike | None) -> None:
    """Write in the format that the extension names, or as CSV to standard output."""
    write_batches([frame], path)


class _Source:
    """An open table, and the rules by which its cells become labels."""

    def __init__(self, path: Path, layout: Layout, variables: Sequence[Variable]) -> None:
        _check_is_table(path)
        self.path = path
        self.states: Mapping[str, Collection[str]] = {v.name: set(v.states) for v in variables}
        markers = DEFAULT_NA_VALUES if layout.na_values is None else layout.na_values
        self._markers = {tidy(str(marker)) for marker in markers}
        self._found: set[str] = set()
        self._missing: Counter[str] = Counter()
        self._shape = None if is_parquet(path) else detect(path, layout)
        self._decimal = self._shape.decimal if self._shape else layout.decimal

    def batches(self, progress: Progress) -> Iterator[list[Column]]:
        if self._shape is None:
            from bncli.tables.parquet import read_parquet

            batches = read_parquet(self.path)
        else:
            batches = read_delimited(self.path, self._shape)
        rows = 0
        for batch in batches:
            rows += len(batch[0].codes)
            if rows > MAX_ROWS:
                raise TooLarge(f"{self.path}: there are more rows than the limit, {MAX_ROWS:,}")
            progress(rows, None, "reading")
            yield batch

    def tidied(self, column: Column) -> Column:
        labels = map(tidy, column.values)
        unguarded = map(unguard, labels) if self._shape else labels
        return column.relabel([label or None for label in unguarded])

    def interpreted(self, column: Column) -> Column:
        """Apply the missing-value markers and the decimal mark, but not to a declared state."""
        states = self.states.get(column.name, ())
        labels: list[str | None] = list(column.values)
        if self._decimal:
            labels = [
                label if label in states else plain_number(label, self._decimal)
                for label in column.values
            ]
        for marker in self._markers.intersection(column.values).difference(states):
            position = column.values.index(marker)
            labels[position] = None
            self._found.add(marker)
            self._missing[column.name] += int(np.count_nonzero(column.codes == position))
        return column.relabel(labels)

    def note_missing(self) -> None:
        if counts := +self._missing:
            note(
                f"{self.path}: {listing(sorted(self._found))} read as missing: "
                f"{counts_text(counts)} (--na-values replaces that list)"
            )


def _check_is_table(path: Path) -> None:
    if not path.exists():
        raise InputError(f"{path}: there is no such file")
    if not path.is_file():  # the first lines are read twice, which a pipe does not allow
        raise InputError(f"{path}: a table must be a regular file, not a folder or a pipe")
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise InputError(f"{path}: bncli does not read workbooks; save the sheet as CSV")


def _joined(batches: Iterable[list[Column]]) -> list[Column]:
    positions: dict[str, dict[str, int]] = {}
    parts: dict[str, list[np.ndarray]] = {}
    for batch in batches:
        for column in batch:
            position = positions.setdefault(column.name, {})
            moved = [position.setdefault(value, len(position)) for value in column.values]
            codes = column.spread(moved, MISSING, code_type(len(position)))
            parts.setdefault(column.name, []).append(codes)
    return [
        Column(name, list(positions[name]), np.concatenate(parts.pop(name))) for name in positions
    ]


def _without_empty_rows(columns: list[Column]) -> list[Column]:
    filled = np.zeros(len(columns[0].codes), bool)
    for column in columns:
        filled |= column.codes != MISSING
        if filled.all():
            return columns
    return [column._replace(codes=column.codes[filled]) for column in columns]


def _check_no_second_header(path: Path, columns: list[Column]) -> None:
    """Files that were joined end to end repeat their header, whose names would become states."""
    if len(columns) > 1 and all(column.name in column.values for column in columns):
        same = np.all([c.codes == c.values.index(c.name) for c in columns], axis=0)
        if same.any():
            raise InputError(
                f"{path}, row {same.argmax() + 1}: this row repeats the header; remove it, "
                "or say --no-header if the first line is data too"
            )


def _note_totals(path: Path, columns: list[Column]) -> None:
    for _, labels, codes in columns[:2]:
        last = labels[codes[-1]] if len(codes) and codes[-1] != MISSING else ""
        if _TOTAL.fullmatch(last) and np.count_nonzero(codes == codes[-1]) == 1:
            note(f"{path}: the last row, {last!r}, is read as data; remove it if it holds totals")
