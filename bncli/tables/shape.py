"""Working out, from its first lines, how a file of delimited text is laid out."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from bncli.errors import InputError, TooLarge
from bncli.limits import MAX_VARIABLES
from bncli.progress import note
from bncli.spelling import spelled
from bncli.tables.cells import decimal_mark
from bncli.tables.header import check_is_header, column_names, note_second_header
from bncli.tables.layout import Layout
from bncli.tables.records import Record, parse_records, read_lines

_DELIMITERS = ",;\t|"
_HEAD_LINES, _HEAD_CHARACTERS, _FEWEST_LINES = 1000, 100_000, 12
_SEPARATOR_LINE = re.compile(r'"?sep=([^"\r\n])"?\s*')  # Excel's way to name the delimiter


@dataclass(frozen=True)
class Shape:
    """How a file is laid out. A column that has neither name nor values has the name None."""

    encoding: str
    delimiter: str
    decimal: str | None  # None leaves numbers as they are written
    names: list[str | None]
    lines_before: int  # the lines above the first row of data


def detect(path: Path, layout: Layout) -> Shape:
    encoding, skipped = layout.get("encoding") or "UTF-8", layout.get("skip_rows") or 0
    header = bool(layout.get("header", True))
    lines = _head(path, encoding, skipped)
    delimiter = layout.get("delimiter")
    if lines and (named := _SEPARATOR_LINE.fullmatch(lines[0])):
        delimiter, lines, skipped = delimiter or named[1], lines[1:], skipped + 1
    delimiter = delimiter or _choose_delimiter(path, lines)
    records = _head_records(path, lines, delimiter, skipped)
    top = filled = _first_filled(path, records)
    if "skip_rows" not in layout:
        top = _below_titles(path, records, top, header)
    first, rest = records[top], records[top + 1 :]
    if first.extent > MAX_VARIABLES:
        raise TooLarge(
            f"{path}: there are {first.extent:,} columns; the limit is {MAX_VARIABLES:,}"
        )
    names: list[str | None]
    if header:
        if "skip_rows" not in layout:
            check_is_header(path, first, rest, records[filled] if filled < top else None)
        names, body = column_names(path, first, rest), rest
        note_second_header(path, rest)
        lines_before = first.line + len(re.findall(r"\r\n?|\n", ",".join(first.cells)))
    else:
        names, body = [f"V{i + 1}" for i in range(len(first.cells))], records[top:]
        lines_before = first.line - 1
    decimal = layout.get("decimal")
    if decimal is None and delimiter != ",":
        decimal = decimal_mark({cell.strip() for record in body for cell in record.cells})
        if decimal:
            hint = spelled("decimal", ".")
            note(f"{path}: read with decimal commas ({hint} if they are something else)")
    return Shape(encoding, delimiter, decimal, names, lines_before)


def _head(path: Path, encoding: str, skipped: int) -> list[str]:
    lines, characters = [], 0
    with closing(read_lines(path, encoding)) as source:
        for line in islice(source, skipped, skipped + _HEAD_LINES):
            lines.append(line)
            characters += len(line)
            if characters > _HEAD_CHARACTERS and len(lines) >= _FEWEST_LINES:
                break
    return lines


def _head_records(path: Path, lines: list[str], delimiter: str, skipped: int) -> list[Record]:
    records: list[Record] = []
    try:
        records.extend(parse_records(lines, delimiter, skipped))
    except csv.Error as error:
        # Further down, the head may just end inside a quoted cell: the reader will judge that.
        if not any(record.extent for record in records):
            raise InputError(f"{path}, {error}") from None
    return records


def _usual_width(records: Iterable[Record]) -> tuple[int, int]:
    """The commonest number of cells above one, and how many records have it."""
    widths = Counter(len(record.cells) for record in records if len(record.cells) > 1)
    return max(widths.items(), key=lambda item: (item[1], item[0]), default=(1, 0))


def _choose_delimiter(path: Path, lines: list[str]) -> str:
    """The delimiter that cuts the most records into equally many cells."""
    text = "".join(lines)
    votes = {}
    for delimiter in filter(text.__contains__, _DELIMITERS):
        records: list[Record] = []
        with suppress(csv.Error):
            records.extend(r for r in parse_records(lines, delimiter) if r.extent or r.cells[1:])
        _, agreeing = _usual_width(records)
        if agreeing and (2 * agreeing >= len(records) or len(records[0].cells) > 1):
            votes[delimiter] = agreeing
    best = [delimiter for delimiter in votes if votes[delimiter] == max(votes.values())]
    if len(best) > 1 and "," in best and not re.search(r"(?<!\d),|,(?!\d)", text):
        best.remove(",")  # all of them are decimal commas
    if len(best) > 1:
        raise InputError(
            f"{path}: both {best[0]!r} and {best[1]!r} could separate the columns; "
            f"say which with {spelled('delimiter')}"
        )
    if not best and _is_spaced(lines):
        hint = spelled("delimiter", " ")
        note(f"{path}: read as one column ({hint} if spaces separate the columns)")
    return best[0] if best else ","


def _is_spaced(lines: list[str]) -> bool:
    words = {len(line.split()) for line in lines} - {0}
    return len(words) == 1 and words != {1}


def _first_filled(path: Path, records: list[Record]) -> int:
    for position, record in enumerate(records):
        if record.extent:
            return position
    raise InputError(f"{path}: there is no table in this file")


def _below_titles(path: Path, records: list[Record], top: int, header: bool) -> int:
    """The position of the first record that is wide enough to belong to the table."""
    usual, _ = _usual_width(records)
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
