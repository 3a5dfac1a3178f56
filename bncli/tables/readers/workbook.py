"""Reading one sheet of an Excel workbook, as the cells' stored values."""

import datetime
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import Any

import openpyxl

from bncli.errors import InputError, TooLarge, listing, suggestion
from bncli.limits import MAX_WORKBOOK_BYTES, MAX_WORKBOOK_CELLS
from bncli.spelling import spelled
from bncli.tables.columns.labels import label_of
from bncli.tables.layout.keywords import Layout, States
from bncli.tables.layout.records import Record
from bncli.tables.layout.shape import HEAD_RECORDS, rows_of, shape_of
from bncli.tables.readers.sheet_xml import extras_of, unmerged
from bncli.tables.readers.source import Source, batches_of_rows

_MOST_ROWS = 2**20  # Excel's own limit


def open_table(path: Path, layout: Layout, states: States) -> Source:
    with _opened(path) as book:
        sheet = _sheet(path, book, layout.get("sheet"))
        name, extras = sheet.title, extras_of(path, sheet)
    records = islice(_records(path, name, layout.get("decimal")), layout.get("skip_rows"), None)
    head = list(islice(records, HEAD_RECORDS))
    width = max((len(record.cells) for record in head), default=0)
    shape = shape_of(path, list(_padded(head, width)), layout, states, None)
    if cells := [address for line, address in extras.unworked if line > shape.lines_before]:
        raise InputError(
            f"{path}, cell {cells[0]}: this formula has no stored result. Open the workbook in "
            "Excel or LibreOffice and save it, which stores the results"
        )
    body = dropwhile(lambda record: record.line <= shape.lines_before, chain(head, records))
    rows = rows_of(path, unmerged(_padded(body, width), extras.merged), shape)
    batches = batches_of_rows(shape.named, rows)
    return Source(batches, layout.get("decimal"), guarded=True, row_names=shape.row_names)


def _padded(records: Iterable[Record], width: int) -> Iterator[Record]:
    """As Excel would save them as text."""
    return (r._replace(cells=r.cells + [""] * (width - len(r.cells))) for r in records)


def _records(path: Path, sheet: str, decimal: str | None) -> Iterator[Record]:
    """The rows down to the last that has a value, each without the blanks at its end."""
    with _opened(path) as book:
        last, widest = 0, 0
        for line, values in enumerate(_rows(path, book[sheet]), 1):
            cells = [_text(value, decimal) for value in values]
            if extent := Record(line, cells).extent:
                widest = max(widest, extent)
                _check_cells(path, line * widest)
                yield from (Record(empty, []) for empty in range(last + 1, line))
                yield Record(line, cells[:extent])
                last = line


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with zipfile.ZipFile(path) as archive:  # which never unpacks more than it declares
            size = sum(member.file_size for member in archive.infolist())
        if size > MAX_WORKBOOK_BYTES:
            raise TooLarge(
                f"{path}: this workbook unpacks to {size:,} bytes; the limit is "
                f"{MAX_WORKBOOK_BYTES:,}. Save the sheet as CSV"
            )
        with warnings.catch_warnings(action="ignore"):  # about styles and other things unread
            book = openpyxl.load_workbook(path, read_only=True, data_only=True, keep_links=False)
        with closing(book):
            yield book
    except (InputError, MemoryError, PermissionError):
        raise
    except Exception as error:  # damage surfaces as any error of zip, XML or the values
        cause = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        raise InputError(
            f"{path}: this cannot be read as an .xlsx workbook ({cause}); it may be damaged, "
            "have a password, or be another kind of file under this name"
        ) from None


def _sheet(path: Path, book: Any, name: str | None) -> Any:
    """The sheet of that name, or else the only one that is shown and not empty."""
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if name is not None:
        if name not in sheets:
            raise InputError(f"{path}: there is no sheet {name!r}; {suggestion(name, sheets)}")
        return sheets[name]
    filled = [
        title
        for title, sheet in sheets.items()
        if sheet.sheet_state == "visible"
        and any(value is not None for row in _rows(path, sheet) for value in row)
    ]
    if not filled:
        raise InputError(f"{path}: there is no table in this file")
    if len(filled) > 1:
        raise InputError(
            f"{path}: this workbook has the sheets {listing(filled)}; "
            f"for the first, add: {spelled('sheet', filled[0])}"
        )
    return sheets[filled[0]]


def _rows(path: Path, sheet: Any) -> Iterator[tuple[Any, ...]]:
    sheet.reset_dimensions()  # some programs declare a range that cuts the table short
    cells = 0
    for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
        cells += len(row)
        _check_cells(path, cells)
        if number > _MOST_ROWS:
            raise TooLarge(f"{path}: a sheet has at most {_MOST_ROWS:,} rows")
        yield row


def _check_cells(path: Path, cells: int) -> None:
    if cells > MAX_WORKBOOK_CELLS:
        raise TooLarge(
            f"{path}: the sheet spans more than the limit of {MAX_WORKBOOK_CELLS:,} cells; "
            "clear what lies outside the table, or save it as CSV"
        )


def _text(value: Any, decimal: str | None) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, float):
        return label_of(value).replace(".", decimal or ".")
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return str(value)
