"""Working out, from its first lines, what separates the cells of delimited text."""

import csv
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from bncli.errors import InputError
from bncli.progress import note
from bncli.spelling import spelled
from bncli.tables.header import lacks_row_names_heading
from bncli.tables.labels import is_number, tidy
from bncli.tables.records import Dialect, Record, parse_records, usual_width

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
    if delimiter or _spaces_separate(path, _records(lines, spaced), spaced, names):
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


def _spaces_separate(
    path: Path, records: list[Record], dialect: Dialect, names: Collection[str]
) -> bool:
    """Whether these are several columns, and not one whose labels hold spaces."""
    width, agreeing = usual_width(records)
    if not agreeing or 2 * agreeing < len(records) or tidy(" ".join(records[0].cells)) in names:
        return False
    if len(records[0].cells) > 1 and any(tidy(cell) in names for cell in records[0].cells):
        return True
    top = next(i for i, record in enumerate(records) if len(record.cells) == width)
    header, *body = (record.cells for record in records if len(record.cells) == width)
    if agreeing < _AGREEING_SHARE * (len(records) - top) and not records[top].quoted:
        several = False
    elif top:  # the first line is a title, or the one name of the one column
        short = lacks_row_names_heading(records[top - 1], records[top:], dialect.delimiter)
        several = short or records[top].quoted or _heads_columns(header, body)
    else:
        several = records[0].quoted or not _are_proper_names(header, body)
    only_words = all(cell.isalpha() for row in body for cell in row) and not records[top].quoted
    if not several and len(records[0].cells) > 1:
        hint = spelled("delimiter", " ")
        note(f"{path}: read as one column; if spaces separate the columns, add: {hint}")
    elif not several:
        hint = spelled("delimiter", " ")
        note(f"{path}: read as one column; if line 1 is a title above several, add: {hint}")
    elif only_words and width <= _MOST_WORDS_IN_A_NAME:
        hint = spelled("delimiter", ",")
        note(f"{path}: read as {width} columns between spaces; if it is one, add: {hint}")
    return several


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
    capitalised = all(word[:1].isupper() and not word.isupper() for word in words)
    if not words or not capitalised or len(header) > _MOST_WORDS_IN_A_NAME:
        return False
    if header[-1].casefold() == "name":
        return True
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
