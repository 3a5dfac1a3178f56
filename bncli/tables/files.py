"""Reading a table from a file: choose the reader, clean its batches, and join them."""

import re
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from importlib import import_module
from pathlib import Path

import numpy as np

from bncli.errors import InputError, TooLarge
from bncli.files import PathLike
from bncli.limits import MAX_ROWS
from bncli.model.dataset import MISSING
from bncli.model.variable import Variable
from bncli.native.threads import map_threads
from bncli.progress import Progress, muted, note, silent
from bncli.spelling import spelled
from bncli.tables.cleaning import Cleaner
from bncli.tables.column import MANY_VALUES, Column, joined
from bncli.tables.header import note_unnamed
from bncli.tables.labels import numbers_of
from bncli.tables.layout import Layout, checked_layout
from bncli.tables.lookup import Lookup
from bncli.tables.source import Cells, Source, States, format_of
from bncli.tables.table import AsText, Table, text_for

_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)
_WORTH_THREADS = 2_000  # different values in one column of a batch


def read_table(
    path: PathLike,
    layout: Layout | None = None,
    variables: Sequence[Variable] = (),
    *,
    ignore: Collection[str] = (),
    as_text: AsText | None = None,
    progress: Progress = silent,
) -> Table:
    """The whole table, without its empty rows. The states of `variables` are never missing.

    Columns of many numbers are kept as numbers, unless `as_text` or `variables` want their text.
    """
    path, layout = Path(path), checked_layout(layout or {})
    states = {variable.name: set(variable.states) for variable in variables}
    source = _open(path, layout, states)
    cleaner = Cleaner(source, layout, states)
    as_text = as_text or text_for([*variables, *source.declared.values()])
    columns = _joined(_tidied(path, source, cleaner, as_text, progress))
    if wordy := {c.name for c in columns if c.name not in ignore and _is_mostly_words(c)}:
        # Only some batches were numbers. They are labels after all, whose spelling matters.
        with muted():
            again = _tidied(
                path, _open(path, layout, states), cleaner, wordy.__contains__, progress
            )
            texts = {c.name: c for c in _joined(again) if c.name in wordy}
        columns = [texts.get(column.name, column) for column in columns]
    columns = _without_empty_rows(columns)
    _check_no_second_header(path, columns)
    _note_totals(path, columns)
    row_names = None
    if source.row_names not in {None, *ignore, *states}:
        row_names = _row_names(path, columns[0])
    kept = {
        column.name: _finished(cleaner.interpreted(column), source.declared.get(column.name))
        for column in columns
        if column.name not in ignore and column is not row_names
    }
    cleaner.note_missing(path)
    left_out = [column.name for column in columns if column.name not in kept]
    return Table(kept, len(columns[0].codes), str(path), left_out, source.declared, row_names)


def read_batches(
    path: PathLike, layout: Layout, variables: Sequence[Variable], as_text: AsText
) -> Iterator[Table]:
    """Cases for a model, in bounded memory. Only the columns of `variables` are interpreted."""
    path, layout = Path(path), checked_layout(layout)
    states = {variable.name: set(variable.states) for variable in variables}
    source = _open(path, layout, states)
    cleaner = Cleaner(source, layout, states)
    for batch in _tidied(path, source, cleaner, as_text, silent):
        columns = {c.name: cleaner.interpreted(c) if c.name in states else c for c in batch}
        yield Table(columns, len(batch[0].codes), str(path))
    cleaner.note_missing(path)


def _open(path: Path, layout: Layout, states: States) -> Source:
    if not path.exists():
        raise InputError(f"{path}: there is no such file")
    if not (path.is_file() or path.is_dir()):  # the first lines are read twice
        raise InputError(f"{path}: a table must be a regular file, not a pipe")
    if path.suffix.lower() in (".xls", ".xlsb", ".ods"):
        raise InputError(f"{path}: bncli does not read this kind of workbook; save it as .xlsx")
    kind = "parquet" if path.is_dir() else format_of(path)
    if "sheet" in layout and kind != "workbook":
        note(f"{path} is no workbook, so {spelled('sheet')} does not apply to it")
    reader = import_module(f"bncli.tables.{kind}")  # each loads a library of its own
    return reader.open_table(path, layout, states)


def _tidied(
    path: Path, source: Source, cleaner: Cleaner, as_text: AsText, progress: Progress
) -> Iterator[list[Column]]:
    def tidied(cells: Cells) -> Column:
        return cleaner.tidied(cells, as_text(cells.name))

    rows = 0
    for batch in source.batches:
        rows += batch[0].rows
        if rows > MAX_ROWS:
            raise TooLarge(f"{path}: there are more rows than the limit, {MAX_ROWS:,}")
        progress(rows, None, "reading")
        yield map_threads(tidied, batch, any(len(c.values) > _WORTH_THREADS for c in batch))


def _joined(batches: Iterable[list[Column]]) -> list[Column]:
    parts: dict[str, list[Column]] = {}
    for batch in batches:
        for column in batch:
            # The batches of a column share one string for each label.
            column = column._replace(values=list(map(sys.intern, column.values)))
            parts.setdefault(column.name, []).append(column)
    return [joined(parts.pop(name)) for name in list(parts)]


def _is_mostly_words(column: Column) -> bool:
    if column.numbers is None or len(column.values) <= MANY_VALUES:
        return False
    column = column.as_numbers()
    return len(column.values) > len(column.distinct_numbers())


def _row_names(path: Path, first: Column) -> Column | None:
    """A first column without a name, if its cells all differ and are no measurements."""
    numbers = np.append(first.distinct_numbers(), numbers_of(first.values))
    if len(numbers) < len(first.codes) or (numbers % 1 > 0).any():
        note_unnamed(path, 0, first.name)
        return None
    note(f"{path}: the first column has no name and never repeats, so it is left out as row names")
    return first


def _finished(column: Column, declared: Variable | None) -> Column:
    if declared is None:
        return column.in_order()
    codes, _ = Lookup(declared).codes(column)
    return Column(column.name, list(declared.states), codes, ordered=True, declared=True)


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


def _note_totals(path: Path, columns: list[Column]) -> None:
    for _, labels, codes, *_ in columns[:2]:
        last = labels[codes[-1]] if len(codes) and codes[-1] != MISSING else ""
        if _TOTAL.fullmatch(last) and np.count_nonzero(codes == codes[-1]) == 1:
            note(f"{path}: the last row, {last!r}, is read as data; remove it if it holds totals")
