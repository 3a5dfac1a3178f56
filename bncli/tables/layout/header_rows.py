"""Noticing further header rows below the names: units, questions, or numbers of states."""

from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

from bncli.errors import InputError, listing
from bncli.progress import note
from bncli.spelling import spelled
from bncli.tables.columns.labels import is_number
from bncli.tables.layout.keywords import MISSING_BY_DEFAULT
from bncli.tables.layout.records import Record

_MOST_FURTHER = 4  # header rows below the names
_SAMPLE_CELLS = 4_000
_FEWEST_SAMPLED, _FEWEST_TO_REFUSE = 30, 8  # rows
_UNLIKELY = 0.05  # the chance below which a row of data is not new in every column
_SURVEY_IDS = '{"ImportId"'  # how Qualtrics starts each cell of its last header row


class _Below:
    """What one column holds under a row."""

    def __init__(self, cells: Sequence[str], states: Collection[str]) -> None:
        self.counts = Counter(cell for cell in cells if _is_value(cell))
        self.states = states
        self.numeric = bool(self.counts) and all(map(_is_number, self.counts))

    def knows(self, cell: str) -> bool:
        return cell in self.counts or cell in self.states or (self.numeric and _is_number(cell))

    def novelty(self) -> float:
        """The chance that one more case is unlike these, as Good and Turing estimate it."""
        once = 0 if self.numeric else sum(count == 1 for count in self.counts.values())
        return (once + 1) / (self.counts.total() + 1)

    def could_number(self, arity: str) -> bool:
        """Whether this could be the number of the column's states, and is not one of them."""
        if arity in self.counts or arity in self.states or len(self.counts) > int(arity):
            return False
        return not self.numeric or all(_is_count(c) and int(c) < int(arity) for c in self.counts)


def _is_value(cell: str) -> bool:
    return bool(cell) and cell not in MISSING_BY_DEFAULT


def _is_number(cell: str) -> bool:
    return is_number(cell.replace(",", "."))


def _is_count(cell: str) -> bool:
    return cell.isdecimal() and len(cell) < 10


def check_one_header_row(path: Path, states: Sequence[Collection[str]], rest: list[Record]) -> None:
    """Refuse rows that are plainly more header, and note those that may be.

    `rest` follows the names. `states` has, for each column, the labels that are known to be data.
    """
    sample = rest[: max(_FEWEST_SAMPLED, _SAMPLE_CELLS // len(states))]
    filled = [record for record in sample if record.extent]
    if len(states) < 2 or not filled:
        return
    rows = [[cell.strip() for cell in record.cells] for record in filled]
    count, kind, certain = _further_rows(rows, states)
    if not count:
        return
    first, last = filled[0], filled[count - 1]
    place = f"line {first.line}" if count == 1 else f"lines {first.line} to {last.line}"
    shown = listing([cell[:30] for cell in rows[0] if cell][:3])
    cause = f"{path}, {place}: this looks like {kind} ({shown}), not like cases"
    hint = spelled("header_rows", rest.index(last) + 2)
    if certain:
        raise InputError(
            f"{cause}. If these are cases, say {spelled('header_rows', 1)}. Otherwise add: {hint}"
        )
    note(f"{cause}, but is read as data. To pass over it, add: {hint}")


def _further_rows(
    rows: list[list[str]], states: Sequence[Collection[str]]
) -> tuple[int, str, bool]:
    """How many of the first rows are header, what they hold, and whether that is beyond doubt."""

    def below(position: int) -> list[_Below]:
        whole = [row for row in rows[position + 1 :] if len(row) >= len(states)]
        return [_Below([row[i] for row in whole], known) for i, known in enumerate(states)]

    for position, row in enumerate(rows[:_MOST_FURTHER]):
        if row[0].startswith(_SURVEY_IDS) and row[0] not in states[0]:
            return position + 1, "a survey's questions and their IDs", True
    firsts = [(i, cell) for i, cell in enumerate(rows[0]) if _is_value(cell)]
    if any(row[i : i + 1] == [cell] for i, cell in firsts for row in rows[1:]):
        return 0, "", False  # as in nearly every file, which is spared the closer look
    enough = len(rows) > _FEWEST_TO_REFUSE
    if _are_arities(rows[0], below(0)):
        # GOBNILP's older format then gives the number of cases.
        counted = len(rows) > 1 and not any(rows[1][1:]) and len(rows[1]) < len(states)
        return 1 + counted, "each column's number of states", enough
    count, certain = 0, False
    while count < min(_MOST_FURTHER, len(rows)) and _is_new(rows[count], below(count)):
        certain |= enough and _are_phrases(rows[count], below(_MOST_FURTHER - 1))
        count += 1
    return count, "more of the header", certain


def _are_arities(row: list[str], columns: list[_Below]) -> bool:
    pairs = list(zip(row, columns, strict=False))
    if len(pairs) < len(columns) or not all(_is_count(c) and b.could_number(c) for c, b in pairs):
        return False
    exact = sum(1 < len(below.counts) == int(cell) < below.counts.total() for cell, below in pairs)
    return 2 * exact >= len(pairs)


def _is_new(row: list[str], columns: list[_Below]) -> bool:
    """Whether no cell is like those below it, where chance would hardly bring that about."""
    chance = 1.0
    for cell, below in zip(row, columns, strict=False):
        if _is_value(cell):
            if below.knows(cell):
                return False
            chance *= below.novelty()
    if sum(map(_is_value, row)) == 1:  # a lone label is rare data, unless it stands above numbers
        return any(_is_value(c) and b.numeric for c, b in zip(row, columns, strict=False))
    return chance < _UNLIKELY and len(row) >= len(columns)


def _are_phrases(row: list[str], columns: list[_Below]) -> bool:
    """Whether most cells are questions, or other phrases far longer than the labels below."""
    phrases = sum(
        " " in cell
        and (cell.endswith("?") or len(cell) > 2 * max(map(len, below.counts), default=0))
        for cell, below in zip(row, columns, strict=False)
    )
    return 2 * phrases > len(columns)
