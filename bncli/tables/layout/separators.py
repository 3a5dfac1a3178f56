"""Working out, from its first lines, what separates the cells of delimited text."""

import csv
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from bncli.errors import InputError
from bncli.progress import note
from bncli.spelling import spelled
from bncli.tables.columns.labels import is_number, tidy
from bncli.tables.layout.header import lacks_row_names_heading
from bncli.tables.layout.records import Dialect, Record, parse_records, usual_width

_SIGNS = ",;\t|"
_AGREEING_SHARE = 0.8  # of the lines have equally many words, if spaces separate columns
_MOST_WORDS_IN_A_NAME = 3


def choose_dialect(
    path: Path, lines: list[str], delimiter: str | None, quote: str, names: Collection[str]
) -> Dialect:
    """`delimiter` is None unless it is given. `names` are columns that the caller expects."""
    if delimiter is None and not _starts_with_quoted_words(lines, quote):
        delimiter = _best_sign(path, lines, quote)
    if delimiter not in (None, " "):
        return Dialect(delimiter, quote)
    spaced = _spaces(lines, quote)
    if delimiter or _spaces_separate(path, _records(lines, spaced), names):
        return spaced
    return Dialect(_best_sign(path, lines, quote) or ",", quote)


def _records(lines: list[str], dialect: Dialect) -> list[Record]:
    """The records that are not empty lines. The head may end inside a quoted cell."""
    records: list[Record] = []
    with suppress(csv.Error):
        records.extend(r for r in parse_records(lines, dialect) if r.extent or r.cells[1:])
    if dialect.delimiter == " " and dialect.padded:
        return [record._replace(cells=record.cells[: record.extent]) for record in records]
    return records


def _starts_with_quoted_words(lines: list[str], quote: str) -> bool:
    """As R writes a header. Signs further down are then inside labels, or decimal commas."""
    word = "{0}[^{0}]*{0}".format(re.escape(quote or '"'))
    return bool(lines and re.fullmatch(rf" *{word}( +{word})+\s*", lines[0]))


def _best_sign(path: Path, lines: list[str], quote: str) -> str | None:
    """The sign that cuts the most records into equally many cells."""
    text = "".join(lines)
    votes = {}
    for sign in filter(text.__contains__, _SIGNS):
        records = _records(lines, Dialect(sign, quote))
        _, agreeing = usual_width(records)
        if agreeing and (2 * agreeing >= len(records) or len(records[0].cells) > 1):
            votes[sign] = agreeing
    best = [sign for sign in votes if votes[sign] == max(votes.values())]
    if "," in best and not re.search(r"(?<!\d),|,(?!\d)", text):  # they may all be decimal commas
        spaced = best == [","] and usual_width(_records(lines, Dialect(" ", quote)))[1] > votes[","]
        if spaced or len(best) > 1:
            best.remove(",")
    if len(best) > 1:
        first, second = (spelled("delimiter", sign.replace("\t", "tab")) for sign in best[:2])
        raise InputError(
            f"{path}: both {best[0]!r} and {best[1]!r} could separate the columns; "
            f"say which with {first} or {second}"
        )
    return best[0] if best else None


def _spaces(lines: list[str], quote: str) -> Dialect:
    """A run of spaces is one separator, unless rows only line up if it holds blank cells."""
    dialects = [Dialect(" ", quote, padded) for padded in (True, False)]
    return max(dialects, key=lambda dialect: usual_width(_records(lines, dialect))[1])


def _spaces_separate(path: Path, records: list[Record], names: Collection[str]) -> bool:
    """Whether these are several columns, and not one whose labels hold spaces."""
    width, agreeing = usual_width(records)
    if not agreeing or 2 * agreeing < len(records) or tidy(" ".join(records[0].cells)) in names:
        return False
    if len(records[0].cells) > 1 and any(tidy(cell) in names for cell in records[0].cells):
        return True
    several = _look_like_columns(records, width)
    numbers = all(is_number(cell) for record in records[1:] for cell in record.cells if cell)
    if not several:
        titled = "" if len(records[0].cells) > 1 else "there is a title and "
        hint = spelled("delimiter", " ")
        note(f"{path}: read as one column; if {titled}spaces separate the columns, add: {hint}")
    elif width <= _MOST_WORDS_IN_A_NAME and not (numbers or any(r.quoted for r in records)):
        hint = spelled("delimiter", ",")
        note(f"{path}: read as columns between spaces; if it is one column, add: {hint}")
    return several


def _look_like_columns(records: list[Record], width: int) -> bool:
    top = next(i for i, record in enumerate(records) if len(record.cells) == width)
    rows = [record.cells for record in records if len(record.cells) == width]
    header, *body = rows
    if records[top].quoted:
        return True
    if len(rows) < _AGREEING_SHARE * (len(records) - top):
        return False
    if top and lacks_row_names_heading(records[top - 1], records[top:], " "):
        numbered = all(row[0].isdecimal() for row in rows)
        return numbered or _heads_columns(records[top - 1].cells, [row[1:] for row in rows])
    if _are_proper_names(header, body):
        return False
    # Otherwise the first line is either a title, or the name of the one column.
    return not top or _heads_columns(header, body)


def _heads_columns(header: list[str], body: list[list[str]]) -> bool:
    """Whether each word stands above other words that repeat, or above numbers."""
    return len(body) > 1 and all(
        name not in column
        and not is_number(name)
        and (2 * len(set(column)) <= len(column) or all(map(is_number, column)))
        for name, column in zip(header, zip(*body, strict=True), strict=True)
    )


def _are_proper_names(header: list[str], body: list[list[str]]) -> bool:
    """Capitalised words, as in `New York`, that do not combine freely as states do."""
    words = [word for row in body for word in row]
    if len(header) > _MOST_WORDS_IN_A_NAME or any(map(is_number, words)):
        return False
    if header[-1].casefold() == "name" or not words:
        return True
    if not all(word[:1].isupper() and not word.isupper() for word in words):
        return False
    columns = [set(column) for column in zip(*body, strict=True)]
    shared = len(set(words)) < sum(map(len, columns))
    crossed = len(set(map(tuple, body))) > max(map(len, columns))
    repeating = 4 * max(map(len, columns)) <= len(body)
    return not (repeating and (shared or crossed))


def note_single_quotes(path: Path, records: list[Record]) -> None:
    for record in records:
        cells = [cell.strip() for cell in record.cells]
        opened = next((i for i, cell in enumerate(cells) if cell.startswith("'")), None)
        if opened is not None and any(c.endswith("'") and c != "'" for c in cells[opened:]):
            hint = spelled("quote", "'")
            note(
                f"{path}, line {record.line}: single quotes, as in {cells[opened][:40]}, "
                f"are read as part of the text; if they only enclose it, add: {hint}"
            )
            return
