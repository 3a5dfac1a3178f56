"""Reading delimited text from standard input, as it arrives. A faulty line is noted and skipped."""

import codecs
import csv
import io
import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import cast

from bncli.errors import InputError, located
from bncli.files import protect_standard_input
from bncli.limits import MAX_LINE_LENGTH
from bncli.progress import note
from bncli.spelling import spelled
from bncli.tables.layout.keywords import Layout, States
from bncli.tables.layout.long import Widener
from bncli.tables.layout.records import NOT_TEXT, Dialect, is_utf8
from bncli.tables.layout.shape import HEAD_RECORDS, Shape
from bncli.tables.readers.delimited import described, regular_batch
from bncli.tables.readers.source import Cells, Source, batch_of_rows

_BLOCK_BYTES = 1 << 20
_WORTH_ARROW = 50  # lines


def open_table(path: Path, layout: Layout, states: States) -> Source:
    """The layout is worked out from what has arrived with the first row. `path` is for messages."""
    protect_standard_input()
    arrivals = _arrivals(layout.get("encoding") or "UTF-8")
    skipped = layout.get("skip_rows") or 0
    needed = 1 + (0 if layout.get("header") is False else layout.get("header_rows") or 1)
    lines: list[str] = []
    while sum(bool(line.strip()) for line in lines[skipped:]) < needed:
        if not (more := next(arrivals, None)):
            break
        lines += more
    if any(map(NOT_TEXT.search, lines[skipped : skipped + 1])):
        raise InputError(f"{path}: this is not text; name its encoding with {spelled('encoding')}")
    head = lines[skipped : skipped + HEAD_RECORDS]
    dialect, shape, decimal = described(path, head, layout, states)
    body = chain([lines[shape.lines_before :]], arrivals)
    parser = _Parser(path, dialect, shape, lines[: shape.lines_before])
    if long := layout.get("long"):
        with located(str(path)):
            batches = parser.widened(body, Widener(shape.named, long, states))
    else:
        batches = map(parser.batch, body)
    return Source(batches, decimal, guarded=True)


def _arrivals(encoding: str) -> Iterator[list[str]]:
    """The whole lines that have come since the last call, waiting only if there is none."""
    codec = codecs.getincrementaldecoder("utf-8-sig" if is_utf8(encoding) else encoding)
    decoder = io.IncrementalNewlineDecoder(codec("surrogateescape"), translate=True)
    rest = ""
    while block := cast(io.BufferedReader, sys.stdin.buffer).read1(_BLOCK_BYTES):
        *lines, rest = (rest + decoder.decode(block)).split("\n")
        if len(rest) > MAX_LINE_LENGTH:
            rest = "\0"  # which marks the line as faulty
        if lines:
            yield [line + "\n" for line in lines]
    if rest := rest + decoder.decode(b"", final=True):
        yield [rest]


class _Parser:
    """Each line is a row by itself, so that a stray quote cannot swallow those after it."""

    def __init__(self, path: Path, dialect: Dialect, shape: Shape, header: list[str]) -> None:
        self._path, self._dialect, self._shape = path, dialect, shape
        self._header = {line for line in header if line.strip()}
        self._named = [i for i, name in enumerate(shape.names) if name]
        self._line = shape.lines_before

    def batch(self, lines: list[str]) -> list[Cells]:
        if len(lines) >= _WORTH_ARROW and self._header.isdisjoint(lines):
            block = "".join(lines).encode(errors="surrogatepass")
            if cells := regular_batch(block, self._dialect, self._shape.names):
                self._line += len(lines)
                return cells
        return batch_of_rows(self._shape.named, list(self._rows(lines)))

    def widened(self, arrivals: Iterator[list[str]], widener: Widener) -> Iterator[list[Cells]]:
        for lines in arrivals:
            yield batch_of_rows(widener.names, list(widener.rows(self._rows(lines))))
        yield batch_of_rows(widener.names, list(widener.rest()))

    def _rows(self, lines: list[str]) -> Iterator[list[str]]:
        for line in lines:
            self._line += 1
            if line.strip() or len(line) > len(self._named) > 1:  # tabs alone are a row of blanks
                try:
                    yield self._cells(line)
                except csv.Error as error:
                    note(f"{self._path}, line {self._line}: skipped, since {error}")

    def _cells(self, line: str) -> list[str]:
        if line.removeprefix("\ufeff") in self._header:
            raise csv.Error("it repeats the header")
        if NOT_TEXT.search(line) or len(line) > csv.field_size_limit() * len(self._named):
            raise csv.Error("it is not a line of text")
        cells = next(self._dialect.reader([line.rstrip("\n") + "\n"]))
        if "\n" in cells[-1]:
            raise csv.Error("a quote is not closed")
        width = self._named[-1] + 1
        if len(cells) < width or "".join(cells[width:]).strip():
            found = f"{len(cells):,} cell{'s' * (len(cells) != 1)}"
            raise csv.Error(f"it has {found}, but the table has {width:,}")
        return [cells[i] for i in self._named]
