"""Reading a table from a file: choose the reader, clean its batches, and join them."""

import sys
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from types import ModuleType

from bncli.errors import InputError, TooLarge, located
from bncli.files import PathLike, protect
from bncli.limits import MAX_ROWS
from bncli.model.variable import Variable
from bncli.native.threads import map_threads
from bncli.progress import Progress, muted, note, silent
from bncli.spelling import spelled
from bncli.tables.columns.column import MANY_VALUES, Column, joined
from bncli.tables.columns.kinds import PADDED_CODE
from bncli.tables.encoding.lookup import Lookup
from bncli.tables.layout.keywords import Layout, States, checked_layout
from bncli.tables.layout.long import widened
from bncli.tables.layout.rows import only_cases, row_names_in
from bncli.tables.readers.cleaning import Cleaner
from bncli.tables.readers.source import Cells, Source, format_of
from bncli.tables.table import AsText, Table, text_for

STANDARD_INPUT = "-"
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
    cleaner = Cleaner(source, layout, variables)
    as_text = as_text or text_for([*variables, *source.declared.values()])
    columns = _whole(path, source, cleaner, _always if "long" in layout else as_text, progress)
    if spelt := {c.name for c in columns if c.name not in ignore and _needs_text(c)}:
        # Only some batches were numbers. They are labels after all, whose spelling matters.
        with muted():
            again = _whole(path, _open(path, layout, states), cleaner, spelt.__contains__, progress)
        columns = [b if b.name in spelt else a for a, b in zip(columns, again, strict=True)]
    columns = only_cases(path, columns)
    row_names = None
    if source.row_names not in {None, *ignore, *states}:
        row_names = row_names_in(path, columns[0])
    left_out = [] if row_names is None else [row_names.name]
    columns = [column for column in columns if column is not row_names]
    if long := layout.get("long"):
        with located(str(path)):
            columns = widened(columns, long, ignore)
    kept = {
        column.name: _finished(cleaner.interpreted(column), source.declared.get(column.name))
        for column in columns
        if column.name not in ignore
    }
    cleaner.note_missing(path)
    left_out += [column.name for column in columns if column.name not in kept]
    rows = len(columns[0].codes) if columns else 0
    declared = {name: variable for name, variable in source.declared.items() if name in kept}
    return Table(
        kept, rows, str(path), left_out, declared, row_names, cleaner.markers, layout.get("dates")
    )


def read_batches(
    path: PathLike, layout: Layout, variables: Sequence[Variable], as_text: AsText
) -> Iterator[Table]:
    """Cases for a model, in bounded memory. Only the columns of `variables` are interpreted.

    The path `-` is standard input, whose lines are given as soon as they have come. A long file is
    read whole, since its lines may be in any order.
    """
    live, layout = str(path) == STANDARD_INPUT, checked_layout(layout)
    if "long" in layout and not live:
        yield read_table(path, layout, variables)
        return
    path = Path(place_of(path))
    states = {variable.name: set(variable.states) for variable in variables}
    source = (_reader("stream").open_table if live else _open)(path, layout, states)
    cleaner, rows = Cleaner(source, layout, variables), 0
    for cells in source.batches:
        rows += 0 if live else cells[0].rows
        batch = _tidied(path, cells, cleaner, as_text, rows)
        columns = {c.name: cleaner.interpreted(c) if c.name in states else c for c in batch}
        table = Table(columns, cells[0].rows, str(path), live=live)
        yield replace(table, markers=cleaner.markers, date_order=layout.get("dates"))
    cleaner.note_missing(path)


def place_of(path: PathLike) -> str:
    """What a message calls the file."""
    return "standard input" if str(path) == STANDARD_INPUT else str(path)


def _always(name: str) -> bool:
    return True


def _reader(kind: str) -> ModuleType:
    return import_module(f"bncli.tables.readers.{kind}")  # each loads a library of its own


def _open(path: Path, layout: Layout, states: States) -> Source:
    if str(path) == STANDARD_INPUT:
        raise InputError("this command needs its whole table, so give a file, not standard input")
    if not path.exists():
        raise InputError(f"{path}: there is no such file")
    if not (path.is_file() or path.is_dir()):  # the first lines are read twice
        raise InputError(f"{path}: a table must be a regular file, not a pipe")
    if path.suffix.lower() in (".xls", ".xlsb", ".ods"):
        raise InputError(f"{path}: bncli does not read this kind of workbook; save it as .xlsx")
    kind = "parquet" if path.is_dir() else format_of(path)
    if "sheet" in layout and kind != "workbook":
        note(f"{path} is no workbook, so {spelled('sheet')} does not apply to it")
    protect(path)
    return _reader(kind).open_table(path, layout, states)


def _tidied(
    path: Path, batch: list[Cells], cleaner: Cleaner, as_text: AsText, rows_so_far: int
) -> list[Column]:
    if rows_so_far > MAX_ROWS:
        raise TooLarge(f"{path}: there are more rows than the limit, {MAX_ROWS:,}")
    worth_threads = any(len(cells.values) > _WORTH_THREADS for cells in batch)
    return map_threads(lambda c: cleaner.tidied(c, as_text(c.name)), batch, worth_threads)


def _whole(
    path: Path, source: Source, cleaner: Cleaner, as_text: AsText, progress: Progress
) -> list[Column]:
    parts: dict[str, list[Column]] = {}
    rows = 0
    for batch in source.batches:
        rows += batch[0].rows
        progress(rows, None, "reading")
        for column in _tidied(path, batch, cleaner, as_text, rows):
            # The batches of a column share one string for each label.
            column = column._replace(values=list(map(sys.intern, column.values)))
            parts.setdefault(column.name, []).append(column)
    return [joined(parts.pop(name)) for name in list(parts)]


def _needs_text(column: Column) -> bool:
    if column.numbers is not None and any(map(PADDED_CODE.fullmatch, column.values)):
        return True
    if column.numbers is None or len(column.values) <= MANY_VALUES:
        return False
    column = column.as_numbers()
    return len(column.values) > len(column.distinct_numbers())


def _finished(column: Column, declared: Variable | None) -> Column:
    if declared is None:
        return column.in_order()
    codes = Lookup(declared).find(column).codes
    return Column(column.name, list(declared.states), codes, ordered=True, declared=True)
