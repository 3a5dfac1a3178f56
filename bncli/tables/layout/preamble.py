"""Finding the names among the lines above a table of numbers: metadata, comments and units.

The cases start where the columns of numbers and dates do. The lines of words right above them are
the header, and its names are in the line that gives each column a word of its own.
"""

import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from bncli.errors import InputError
from bncli.spelling import spelled_together
from bncli.tables.columns.kinds import TIMESTAMP
from bncli.tables.columns.labels import is_number
from bncli.tables.columns.notation import is_amount
from bncli.tables.layout.keywords import MISSING_BY_DEFAULT
from bncli.tables.layout.records import Record

_SAMPLE = 20  # of the last rows, which show what the columns hold
_WIDEST = 50  # columns that are looked at
_UNIT = re.compile(r"[\W_]*|[\[(].*[\])]")
_UNIT_LENGTH = 5  # characters, on average at most
_SHOWN = 60  # characters of a line


class Header(NamedTuple):
    """Positions among the records."""

    names: int
    last: int


def header_above_numbers(
    path: Path, records: list[Record], known: Collection[str], top: int | None
) -> Header | None:
    """None if the table has too few numbers to tell. The names are at `top`, if that is given.

    `known` are names that the caller expects.
    """
    filled = [i for i, record in enumerate(records) if record.extent]
    sample = [records[i] for i in filled[len(filled) // 2 :][-_SAMPLE:]]
    width = max(record.extent for record in sample)
    columns = [[_cell(record, c) for record in sample] for c in range(min(width, _WIDEST))]
    typed = [c for c, cells in enumerate(columns) if _are_typed(cells)]
    cases = (i for i in filled if _is_case(records[i], typed, width))
    if len(typed) < 2 or (start := next(cases, None)) is None:
        return None
    block: list[int] = []
    for i in reversed(filled[: filled.index(start)]):
        if i != top and any(_is_typed(_cell(records[i], c)) for c in range(len(columns))):
            break
        block.insert(0, i)
    wide = [i for i in block if _spans(records[i], width) or i == top]
    if not wide or (top is not None and top not in wide):
        return None
    rest = [i for i in wide if not _cell(records[i], 0).startswith("#")]
    rest = rest or [i for i in wide if records[i].extent == width] or wide[-1:]
    first = rest[0] if top is None else top
    # Lines that only lack numbers, as those of a sensor that is starting up do, are cases.
    further = [i for i in block if i > first and not _recurs(records[i], records[start:], typed)]
    last = max(further, default=first)
    named = [i for i in rest if i <= last and _cell_set(records[i]) & set(known)]
    if top is not None or named:
        return Header(named[0] if top is None else top, last)
    rivals = [i for i in rest if first < i <= last and _could_name(records[i], records[first])]
    if rivals:
        raise _ambiguous(path, records, [first, *rivals], last)
    return Header(first, last)


def _cell(record: Record, column: int) -> str:
    cell = "".join(record.cells[column : column + 1]).strip()
    return "" if cell in MISSING_BY_DEFAULT else cell


def _cell_set(record: Record) -> set[str]:
    return {cell.strip() for cell in record.cells} - {""}


def _is_typed(cell: str) -> bool:
    return bool(is_number(cell) or is_amount(cell) or TIMESTAMP.fullmatch(cell))


def _are_typed(cells: list[str]) -> bool:
    typed = set(filter(_is_typed, set(cells)))
    return 2 * sum(cell in typed for cell in cells) > sum(map(bool, cells))


def _is_case(record: Record, typed: list[int], width: int) -> bool:
    """Whether most of the columns of numbers and dates have one."""
    cells = [_cell(record, c) for c in typed]
    return (
        len(record.cells) >= width and _are_typed(cells) and 2 * sum(map(bool, cells)) > len(cells)
    )


def _spans(record: Record, width: int) -> bool:
    return record.extent >= width and 2 * sum(bool(cell.strip()) for cell in record.cells) > width


def _recurs(record: Record, cases: list[Record], typed: list[int]) -> bool:
    """Whether the cases have one of its words, or it has hardly any where they have numbers."""
    words = [(c, word) for c in range(min(record.extent, _WIDEST)) if (word := _cell(record, c))]
    if sum(c in typed for c, _ in words) < 2 and not any(_UNIT.fullmatch(w) for _, w in words):
        return True
    others = (case for case in cases if case.cells != record.cells)
    return any(_cell(case, c) == word for case in others for c, word in words)


def _could_name(record: Record, above: Record) -> bool:
    """Units repeat, are signs or in brackets, or are shorter than the names above them."""
    cells = [cell.strip() for cell in record.cells[: record.extent]]
    cells = cells if cells[0] or _cell(above, 0) else cells[1:]  # both stand above row names
    if len(set(cells)) < len(cells) or any(map(_UNIT.fullmatch, cells)):
        return False
    is_short = len("".join(cells)) <= min(len("".join(above.cells)), _UNIT_LENGTH * len(cells))
    return not (is_short and len(_cell_set(above)) == len(cells))


def _ambiguous(path: Path, records: list[Record], candidates: list[int], last: int) -> InputError:
    choices = []
    for i in reversed(candidates):
        text = ", ".join(records[i].cells)
        shown = text if len(text) <= _SHOWN else f"{text[:_SHOWN]}..."
        options = {"skip_rows": records[i].line - 1, "header_rows": last - i + 1}
        hint = spelled_together({key: count for key, count in options.items() if count})
        choices.append(f"  If it is line {records[i].line} ({shown!r}), add: {hint}")
    return InputError("\n".join([f"{path}: more than one line could name the columns.", *choices]))
