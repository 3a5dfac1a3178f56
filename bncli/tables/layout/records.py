"""Delimited text, record by record: slow, forgiving of spaces, and exact about where a fault is."""

import codecs
import csv
import gzip
import re
import zlib
from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from bncli.errors import InputError, TooLarge
from bncli.limits import MAX_LINE_LENGTH
from bncli.spelling import spelled

GZIP_ERRORS = (gzip.BadGzipFile, EOFError, zlib.error)
NOT_TEXT = re.compile("[\0\ud800-\udfff]")  # bytes that do not decode arrive as surrogates


class Dialect(NamedTuple):
    delimiter: str
    quote: str = '"'  # empty if no sign quotes
    padded: bool = True  # spaces before a cell mean nothing, so a run of spaces is one delimiter

    def reader(self, lines: Iterable[str], strict: bool = False) -> Iterator[list[str]]:
        return csv.reader(
            lines,
            delimiter=self.delimiter,
            quotechar=self.quote or None,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            skipinitialspace=self.padded,
            strict=strict,
        )


class Record(NamedTuple):
    line: int  # where it starts, counted from 1
    cells: list[str]
    quoted: bool = False  # whether its first cell is

    @property
    def extent(self) -> int:
        """The number of cells, without the blank ones at the end."""
        extent = len(self.cells)
        while extent and not self.cells[extent - 1].strip():
            extent -= 1
        return extent


def usual_width(records: Iterable[Record]) -> tuple[int, int]:
    """The commonest number of cells above one, and how many records have it."""
    widths = Counter(len(record.cells) for record in records if len(record.cells) > 1)
    return max(widths.items(), key=lambda item: (item[1], item[0]), default=(1, 0))


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def is_utf8(encoding: str) -> bool:
    return codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")


def read_lines(path: Path, encoding: str) -> Generator[str, None, None]:
    opener = gzip.open if is_gzipped(path) else open
    codec = "utf-8-sig" if is_utf8(encoding) else encoding
    number = 1
    try:
        with opener(path, "rt", encoding=codec, errors="surrogateescape", newline="") as file:
            while line := file.readline(MAX_LINE_LENGTH + 1):
                if len(line) > MAX_LINE_LENGTH:
                    raise TooLarge(
                        f"{path}, line {number}: a line may hold {MAX_LINE_LENGTH:,} characters"
                    )
                if "\0" in line and number > 1:  # no encoding would help
                    raise InputError(f"{path}, line {number}: this line holds a zero byte")
                if "\0" in line or (not line.isascii() and NOT_TEXT.search(line)):
                    raise UnicodeError
                yield line
                number += 1
    except UnicodeError:
        raise InputError(
            f"{path}, line {number}: this is not {encoding} text; save it as CSV in UTF-8, or name "
            f"its encoding, such as {spelled('encoding', 'cp1252')} or "
            f"{spelled('encoding', 'utf-16')}"
        ) from None
    except GZIP_ERRORS as error:
        raise InputError(f"{path}: this is not a whole gzip file ({error})") from None


def parse_records(lines: Iterable[str], dialect: Dialect, skipped: int = 0) -> Iterator[Record]:
    """The records in the lines that follow `skipped` others. Raises `csv.Error` with a place."""
    raw: list[str] = []

    def remembered() -> Iterator[str]:
        for line in lines:
            raw.append(line)
            yield line

    start = skipped + 1
    try:
        for cells in dialect.reader(remembered()):
            if len(raw) > 1 or any("\n" in cell for cell in cells[-1:]):
                _check_quotes(raw, dialect)
            yield Record(start, cells, raw[0].lstrip(" ")[:1] == dialect.quote)
            start += len(raw)
            raw.clear()
    except csv.Error:
        raise csv.Error(
            f"line {start}: a quote is not closed, or a cell is longer than "
            f"{csv.field_size_limit():,} characters"
        ) from None


def _check_quotes(lines: list[str], dialect: Dialect) -> None:
    """A stray quote swallows the rows after it, so a record of several lines must be exact."""
    trimmed = [line.rstrip() + "\n" for line in lines]
    list(dialect.reader(trimmed, strict=True))
