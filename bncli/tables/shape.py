"""Where the header and the rows are among the records of a text file or a sheet."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from bncli.errors import InputError, TooLarge
from bncli.limits import MAX_VARIABLES
from bncli.progress import note
from bncli.spelling import spelled
from bncli.tables.header import check_is_header, column_names, lacks_row_names_heading
from bncli.tables.header_rows import check_one_header_row
from bncli.tables.layout import Layout
from bncli.tables.records import Record, usual_width
from bncli.tables.source import States

HEAD_RECORDS = 1000  # the most that are looked at to find a shape


@dataclass(frozen=True)
class Shape:
    names: list[str | None]  # None for a column that has neither name nor values
    lines_before: int  # the lines above the first row of data
    row_names: str | None  # what the first column is called, if the file gives it no name
    delimiter: str | None  # None in a sheet

    @property
    def named(self) -> list[str]:
        return list(filter(None, self.names))


def shape_of(
    path: Path, records: list[Record], layout: Layout, states: States, delimiter: str | None
) -> Shape:
    """The shape that the first `records` show, where the user's `layout` leaves it open."""
    has_header = layout.get("header") is not False
    top = filled = _first_filled(path, records)

    def is_short(position: int) -> bool:
        return lacks_row_names_heading(records[position], records[position + 1 :], delimiter)

    if "skip_rows" not in layout and not (has_header and is_short(top)):
        top = _below_titles(path, records, top, has_header)
    first, rest = records[top], records[top + 1 :]
    if first.extent > MAX_VARIABLES:
        raise TooLarge(
            f"{path}: there are {first.extent:,} columns; the limit is {MAX_VARIABLES:,}"
        )
    if not has_header:
        numbered: list[str | None] = [f"V{i + 1}" for i in range(len(first.cells))]
        return Shape(numbered, first.line - 1, None, delimiter)
    if is_short(top):
        first = first._replace(cells=["", *first.cells])
    further = (layout.get("header_rows") or 1) - 1
    if further > len(rest):
        raise InputError(f"{path}: {spelled('header_rows', further + 1)} leaves no rows")
    if not layout.keys() & {"skip_rows", "header_rows"}:
        check_is_header(path, first, rest, records[filled] if filled < top else None)
    names = column_names(path, first, rest[further:])
    if "header_rows" not in layout:
        check_one_header_row(path, [states.get(name or "", ()) for name in names], rest)
    last = records[top + further]
    lines_before = last.line + (_line_breaks(last) if delimiter else 0)
    return Shape(names, lines_before, None if first.cells[0].strip() else names[0], delimiter)


def _line_breaks(record: Record) -> int:
    return len(re.findall(r"\r\n?|\n", ",".join(record.cells)))


def _first_filled(path: Path, records: list[Record]) -> int:
    for position, record in enumerate(records):
        if record.extent:
            return position
    raise InputError(f"{path}: there is no table in this file")


def _below_titles(path: Path, records: list[Record], top: int, header: bool) -> int:
    """The position of the first record that is wide enough to belong to the table."""
    usual, _ = usual_width(records)
    width = max((r.extent for r in records if len(r.cells) == usual), default=0)
    wide = next((i for i in range(top, len(records)) if records[i].extent >= width), top)
    last_blank = max((i for i in range(wide) if not records[i].extent), default=-1)

    def is_title(position: int) -> bool:
        record = records[position]
        if not header:  # a short row with all its separators is data with blanks
            return len(record.cells) <= 1 < width
        set_apart = position < last_blank and (len(record.cells) < usual or last_blank == wide - 1)
        comment = "".join(record.cells[:1]).startswith("#") and len(record.cells) != usual
        return 2 * record.extent <= width or set_apart or comment

    start = next((i for i in range(top, len(records)) if not is_title(i)), top)
    if start > top:
        title = " ".join(records[top].cells).strip()[:40]
        note(
            f"{path}: the table starts at line {records[start].line}, below {title!r} "
            f"({spelled('skip_rows')} says otherwise)"
        )
    return start


def rows_of(path: Path, records: Iterable[Record], shape: Shape) -> Iterator[list[str]]:
    """The cells of the named columns. A line without separators or text is no row."""
    named = [i for i, name in enumerate(shape.names) if name]
    unnamed = [i for i in range(named[-1]) if not shape.names[i]]
    gap = 0
    for record in records:
        cells, extent = record.cells, record.extent
        if not extent and len(cells) < len(shape.names):
            gap += 1
            continue
        if len(shape.names) == 1:  # but between the rows of a single column it is a blank
            yield from [[""]] * gap
        gap = 0
        if not extent <= named[-1] + 1 <= len(cells) or any(cells[i].strip() for i in unnamed):
            raise _ragged(path, record, shape)
        yield [cells[i] for i in named] if unnamed else cells[: len(named)]


def _ragged(path: Path, record: Record, shape: Shape) -> InputError:
    place, found = f"{path}, line {record.line}", len(record.cells)
    if found == len(shape.names) or shape.delimiter is None:
        return InputError(f"{place}: there is a value in a column that has no name; name it")
    first_is_long = found == len(shape.names) + 1 and record.line == shape.lines_before + 1
    return InputError(
        f"{place}: this row has {found:,} cell{'s' * (found != 1)}, but the table has "
        f"{len(shape.names):,}, separated by {shape.delimiter!r}; "
        f"{'give every column a name' if first_is_long else 'mend the row'}, or give the "
        f"separator with {spelled('delimiter')}, or pass over lines above the header with "
        f"{spelled('skip_rows')}"
    )
