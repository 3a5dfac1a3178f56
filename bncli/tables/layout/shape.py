"""Where the header and the rows are among the records of a text file or a sheet."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from bncli.errors import InputError, TooLarge, listing
from bncli.limits import MAX_VARIABLES
from bncli.progress import note
from bncli.spelling import spelled
from bncli.tables.layout.header import check_is_header, column_names, lacks_row_names_heading
from bncli.tables.layout.header_rows import check_one_header_row
from bncli.tables.layout.keywords import Layout, States
from bncli.tables.layout.preamble import header_above_numbers
from bncli.tables.layout.records import Record, usual_width

HEAD_RECORDS = 1000  # the most that are looked at to find a shape
_MOST_FOOTNOTES = 50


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

    found = None
    if has_header and "header_rows" not in layout and not is_short(top):
        found = header_above_numbers(path, records, states, top if "skip_rows" in layout else None)
    if found:
        top = found.names
    elif "skip_rows" not in layout and not (has_header and is_short(top)):
        top = _below_titles(records, top, has_header, states)
    if top > filled:
        title = " ".join(records[filled].cells).strip()[:40]
        note(
            f"{path}: the table starts at line {records[top].line}, below {title!r} "
            f"({spelled('skip_rows')} says otherwise)"
        )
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
    further = found.last - top if found else (layout.get("header_rows") or 1) - 1
    if found and further:
        _note_further(path, [record for record in rest[:further] if record.extent])
    if further > len(rest):
        raise InputError(f"{path}: {spelled('header_rows', further + 1)} leaves no rows")
    if not layout.keys() & {"skip_rows", "header_rows"}:
        check_is_header(path, first, rest, records[filled] if filled < top else None)
    names = column_names(path, first, rest[further:])
    if "header_rows" not in layout and not further:
        check_one_header_row(path, [states.get(name or "", ()) for name in names], rest)
    last = records[top + further]
    lines_before = last.line + (_line_breaks(last) if delimiter else 0)
    return Shape(names, lines_before, None if first.cells[0].strip() else names[0], delimiter)


def _note_further(path: Path, records: list[Record]) -> None:
    first, last = records[0], records[-1]
    place = f"line {first.line}" if first is last else f"lines {first.line} to {last.line}"
    shown = listing([cell[:30] for cell in first.cells if cell.strip()][:3])
    note(
        f"{path}, {place}: passed over as more of the header ({shown}); "
        f"{spelled('header_rows', 1)} says otherwise"
    )


def _line_breaks(record: Record) -> int:
    return len(re.findall(r"\r\n?|\n", ",".join(record.cells)))


def _first_filled(path: Path, records: list[Record]) -> int:
    for position, record in enumerate(records):
        if record.extent:
            return position
    raise InputError(f"{path}: there is no table in this file")


def _below_titles(records: list[Record], top: int, header: bool, known: States) -> int:
    """The position of the first record that is wide enough to belong to the table."""
    usual, _ = usual_width(records)
    width = max((r.extent for r in records if len(r.cells) == usual), default=0)
    wide = next((i for i in range(top, len(records)) if records[i].extent >= width), top)
    last_blank = max((i for i in range(wide) if not records[i].extent), default=-1)

    def is_title(position: int) -> bool:
        record = records[position]
        if not header:  # a short row with all its separators is data with blanks
            return len(record.cells) <= 1 < width
        if sum(cell.strip() in known for cell in record.cells) > 1:
            return False
        set_apart = position < last_blank and (len(record.cells) < usual or last_blank == wide - 1)
        comment = "".join(record.cells[:1]).startswith("#") and len(record.cells) != usual
        return 2 * record.extent <= width or set_apart or comment

    return next((i for i in range(top, len(records)) if not is_title(i)), top)


def rows_of(path: Path, records: Iterable[Record], shape: Shape) -> Iterator[list[str]]:
    """The cells of the named columns. A line without separators or text is no row."""
    named = [i for i, name in enumerate(shape.names) if name]
    unnamed = [i for i in range(named[-1]) if not shape.names[i]]
    gap, records = 0, iter(records)
    for record in records:
        cells, extent = record.cells, record.extent
        if not extent and len(cells) < len(shape.names):
            gap += 1
            continue
        if len(shape.names) == 1:  # but between the rows of a single column it is a blank
            yield from [[""]] * gap
        if gap and len(cells) <= named[-1] and _are_footnotes(record, records, named[-1]):
            note(f"{path}: the table ends above line {record.line}, {cells[0][:40]!r}")
            return
        gap = 0
        if not extent <= named[-1] + 1 <= len(cells) or any(cells[i].strip() for i in unnamed):
            raise _ragged(path, record, shape)
        yield [cells[i] for i in named] if unnamed else cells[: len(named)]


def _are_footnotes(first: Record, rest: Iterator[Record], most_cells: int) -> bool:
    """Whether the file ends in a few short lines that start with a phrase."""
    lines = [first, *islice(rest, _MOST_FOOTNOTES)]
    filled = [line for line in lines if line.extent]
    short = all(len(line.cells) <= most_cells for line in filled)
    return (
        len(lines) <= _MOST_FOOTNOTES
        and short
        and all(" " in line.cells[0].strip() and not line.cells[0][0].isdigit() for line in filled)
    )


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
