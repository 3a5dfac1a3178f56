"""Reading delimited text.

Arrow reads for as long as the text is regular. At anything else the record reader takes over,
which either copes or names the line.
"""

import csv
import gzip
import re
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path

import pyarrow as pa
from pyarrow import csv as arrow_csv

from bncli.errors import InputError
from bncli.native.threads import map_threads, thread_count
from bncli.progress import note
from bncli.spelling import spelled
from bncli.tables.columns.arrow import bytes_of, codes_of, has_empty
from bncli.tables.columns.notation import decimal_marks
from bncli.tables.layout.keywords import Layout, States
from bncli.tables.layout.records import (
    GZIP_ERRORS,
    Dialect,
    Record,
    is_gzipped,
    is_utf8,
    parse_records,
    read_lines,
)
from bncli.tables.layout.separators import choose_dialect, note_single_quotes
from bncli.tables.layout.shape import HEAD_RECORDS, Shape, rows_of, shape_of
from bncli.tables.readers.source import Cells, Source, batches_of_rows

_HEAD_CHARACTERS, _FEWEST_LINES = 100_000, 12
_SEPARATOR_LINE = re.compile(r'"?sep=([^"\r\n])"?\s*')  # Excel's way to name the delimiter
_BLOCK_BYTES = 1 << 21
_INDEXED_TEXT = pa.dictionary(pa.int32(), pa.string())
_FEW_ROWS = 100
_MOST_BLOCKS = 4  # parsed at once


def open_table(path: Path, layout: Layout, states: States) -> Source:
    """What the layout leaves open is worked out from the first lines."""
    encoding = layout.get("encoding") or "UTF-8"
    lines = _head(path, encoding, layout.get("skip_rows") or 0)
    dialect, shape, decimal = described(path, lines, layout, states)
    batches = _batches(path, encoding, dialect, shape)
    return Source(batches, decimal, guarded=True, row_names=shape.row_names)


def described(
    path: Path, lines: list[str], layout: Layout, states: States
) -> tuple[Dialect, Shape, str | None]:
    """The dialect, the shape and the decimal mark, from the first lines that are not skipped."""
    skipped, delimiter = layout.get("skip_rows") or 0, layout.get("delimiter")
    if lines and (named := _SEPARATOR_LINE.fullmatch(lines[0])):
        delimiter, lines, skipped = delimiter or named[1], lines[1:], skipped + 1
    quote = layout.get("quote")
    dialect = choose_dialect(path, lines, delimiter, '"' if quote is None else quote, states)
    records = _head_records(path, lines, dialect, skipped)
    if quote is None and any("'" in line for line in lines):
        note_single_quotes(path, records)
    shape = shape_of(path, records, layout, states, dialect.delimiter)
    decimal = layout.get("decimal")
    if decimal is None and dialect.delimiter != ",":
        decimal = _decimal(path, [r for r in records if r.line > shape.lines_before])
    return dialect, shape, decimal


def _head(path: Path, encoding: str, skipped: int) -> list[str]:
    lines, characters = [], 0
    with closing(read_lines(path, encoding)) as source:
        for line in islice(source, skipped, skipped + HEAD_RECORDS):
            lines.append(line)
            characters += len(line)
            if characters > _HEAD_CHARACTERS and len(lines) >= _FEWEST_LINES:
                break
    return lines


def _head_records(path: Path, lines: list[str], dialect: Dialect, skipped: int) -> list[Record]:
    records: list[Record] = []
    try:
        records.extend(parse_records(lines, dialect, skipped))
    except csv.Error as error:
        # Further down, the head may just end inside a quoted cell: the reader will judge that.
        if not any(record.extent for record in records):
            raise InputError(f"{path}, {error}") from None
    return records


def _decimal(path: Path, body: list[Record]) -> str | None:
    if decimal_marks({cell.strip() for record in body for cell in record.cells}) != {","}:
        return None
    hint = spelled("decimal", ".")
    note(f"{path}: read with decimal commas ({hint} if they are something else)")
    return ","


def _batches(path: Path, encoding: str, dialect: Dialect, shape: Shape) -> Iterator[list[Cells]]:
    rows, finished = 0, False
    if is_utf8(encoding):
        rows, finished = yield from _arrow_batches(path, dialect, shape)
    if finished and rows:
        return
    lines = islice(read_lines(path, encoding), shape.lines_before, None)
    records = parse_records(lines, dialect, shape.lines_before)
    try:
        yield from batches_of_rows(shape.named, islice(rows_of(path, records, shape), rows, None))
    except csv.Error as error:
        raise InputError(f"{path}, {error}") from None


def _arrow_batches(
    path: Path, dialect: Dialect, shape: Shape
) -> Generator[list[Cells], None, tuple[int, bool]]:
    """Returns the number of rows read, and whether those were all."""
    rows, blocks = 0, enumerate(_blocks(path))
    types = [_INDEXED_TEXT] * len(shape.names)

    def parse(numbered: tuple[int, bytes]) -> list[Cells] | None:
        number, block = numbered
        return regular_batch(
            block, dialect, shape.names, types, 0 if number else shape.lines_before
        )

    with suppress(*GZIP_ERRORS):
        while group := list(islice(blocks, min(thread_count(), _MOST_BLOCKS))):
            for columns in map_threads(parse, group):
                if columns is None:
                    return rows, False
                yield columns
                rows += columns[0].rows
            # Indexing cells that mostly differ, as measurements do, would only take time.
            varied = {c.name for c in columns or () if 2 * len(c.values) > max(c.rows, _FEW_ROWS)}
            types = [pa.string() if name in varied else _INDEXED_TEXT for name in shape.names]
        return rows, True
    return rows, False


def _blocks(path: Path) -> Iterator[bytes]:
    """Whole lines. A cut inside a quoted cell leaves a line break in it, which is irregular."""
    with gzip.open(path) if is_gzipped(path) else path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            rest = file.readline(_BLOCK_BYTES)
            yield block + rest if len(rest) < _BLOCK_BYTES else b""  # which Arrow refuses


def regular_batch(
    block: bytes,
    dialect: Dialect,
    names: list[str | None],
    types: list[pa.DataType] | None = None,
    skipped: int = 0,
) -> list[Cells] | None:
    """The columns of some lines of UTF-8, unless there is anything irregular about them."""
    if len(names) < 2 or not (dialect.delimiter + dialect.quote).isascii():
        return None
    keys, types = [str(i) for i in range(len(names))], types or [_INDEXED_TEXT] * len(names)
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(block),
            arrow_csv.ReadOptions(
                column_names=keys, skip_rows=skipped, block_size=len(block) + 1, use_threads=False
            ),
            arrow_csv.ParseOptions(delimiter=dialect.delimiter, quote_char=dialect.quote or False),
            arrow_csv.ConvertOptions(column_types=dict(zip(keys, types, strict=True))),
        )
    except pa.ArrowInvalid:
        return None
    return _regular_columns(table, dialect, names)


def _regular_columns(
    table: pa.Table, dialect: Dialect, names: list[str | None]
) -> list[Cells] | None:
    columns = []
    for name, chunks in zip(names, table.columns, strict=True):
        array = chunks.chunk(0) if chunks.num_chunks == 1 else chunks.combine_chunks()
        indexed = array.type == _INDEXED_TEXT
        cells = array.dictionary if indexed else array
        if _is_irregular(cells, dialect) or (name is None and bytes_of(cells).strip()):
            return None
        if name is not None:
            columns.append(Cells(name, cells, codes_of(array) if indexed else None))
    return columns


def _is_irregular(cells: pa.Array, dialect: Dialect) -> bool:
    text = bytes_of(cells)
    if any(sign in text for sign in (b"\0", b"\r", b"\n")):
        return True
    if dialect.delimiter == " " and dialect.padded:  # Arrow finds blanks in a run of spaces
        return has_empty(cells)
    if not dialect.quote or dialect.quote.encode() not in text:
        return False
    late_quote = re.compile(" +" + re.escape(dialect.quote))  # which Arrow takes for text
    return any(map(late_quote.match, cells.to_pylist()))
