"""The rows of a delimited file, in batches of columns.

Arrow reads for as long as the text is regular. At anything else the record reader takes over,
which either copes or names the line.
"""

import csv
import gzip
import re
from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import pyarrow as pa
from pyarrow import csv as arrow_csv

from bncli.errors import InputError
from bncli.native.threads import map_threads, thread_count
from bncli.spelling import spelled
from bncli.tables.arrow import bytes_of, codes_of
from bncli.tables.layout import Layout
from bncli.tables.records import (
    GZIP_ERRORS,
    Record,
    is_gzipped,
    is_utf8,
    parse_records,
    read_lines,
)
from bncli.tables.shape import Shape, detect
from bncli.tables.source import Cells, Source, batches_of_rows

_BLOCK_BYTES = 1 << 21
_MOST_BLOCKS = 4  # parsed at once


def open_delimited(path: Path, layout: Layout) -> Source:
    shape = detect(path, layout)
    return Source(_batches(path, shape), shape.decimal, guarded=True)


def _batches(path: Path, shape: Shape) -> Iterator[list[Cells]]:
    rows, finished = 0, False
    simple = shape.delimiter.isascii() and shape.delimiter != " " and len(shape.names) > 1
    if simple and is_utf8(shape.encoding):
        rows, finished = yield from _arrow_batches(path, shape)
    if not (finished and rows):
        rest = islice(_rows(path, shape), rows, None)
        yield from batches_of_rows(list(filter(None, shape.names)), rest)


def _arrow_batches(path: Path, shape: Shape) -> Generator[list[Cells], None, tuple[int, bool]]:
    """Returns the number of rows read, and whether those were all."""
    rows, blocks = 0, enumerate(_blocks(path))

    def parse(numbered: tuple[int, bytes]) -> list[Cells] | None:
        number, block = numbered
        return _parse_block(block, shape, 0 if number else shape.lines_before)

    with suppress(*GZIP_ERRORS):
        while group := list(islice(blocks, min(thread_count(), _MOST_BLOCKS))):
            for columns in map_threads(parse, group):
                if columns is None:
                    return rows, False
                yield columns
                rows += len(columns[0].codes)
        return rows, True
    return rows, False


def _blocks(path: Path) -> Iterator[bytes]:
    """Whole lines. A cut inside a quoted cell leaves a line break in it, which is irregular."""
    with gzip.open(path) if is_gzipped(path) else path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            rest = file.readline(_BLOCK_BYTES)
            yield block + rest if len(rest) < _BLOCK_BYTES else b""  # which Arrow refuses


def _parse_block(block: bytes, shape: Shape, skipped: int) -> list[Cells] | None:
    keys = [str(i) for i in range(len(shape.names))]
    labels = pa.dictionary(pa.int32(), pa.string())
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(block),
            arrow_csv.ReadOptions(
                column_names=keys, skip_rows=skipped, block_size=len(block) + 1, use_threads=False
            ),
            arrow_csv.ParseOptions(delimiter=shape.delimiter),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(keys, labels)),
        )
    except pa.ArrowInvalid:
        return None
    return _regular_columns(table, shape.names)


def _regular_columns(table: pa.Table, names: list[str | None]) -> list[Cells] | None:
    columns = []
    for name, chunks in zip(names, table.columns, strict=True):
        array = chunks.chunk(0) if chunks.num_chunks == 1 else chunks.combine_chunks()
        cells = array.dictionary
        if _is_irregular(cells) or (name is None and bytes_of(cells).strip()):
            return None
        if name is not None:
            columns.append(Cells(name, cells, codes_of(array)))
    return columns


def _is_irregular(cells: pa.Array) -> bool:
    text = bytes_of(cells)
    if any(sign in text for sign in (b"\0", b"\r", b"\n")):
        return True
    # Arrow misses a quote that follows spaces.
    return b'"' in text and any(re.match(' +"', cell) for cell in cells.to_pylist())


def _rows(path: Path, shape: Shape) -> Iterator[list[str]]:
    """The cells of the named columns. A line without separators or text is no row."""
    named = [i for i, name in enumerate(shape.names) if name]
    unnamed = [i for i in range(named[-1]) if not shape.names[i]]
    lines = islice(read_lines(path, shape.encoding), shape.lines_before, None)
    gap = 0
    try:
        for record in parse_records(lines, shape.delimiter, shape.lines_before):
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
    except csv.Error as error:
        raise InputError(f"{path}, {error}") from None


def _ragged(path: Path, record: Record, shape: Shape) -> InputError:
    place, found = f"{path}, line {record.line}", len(record.cells)
    if found == len(shape.names):
        return InputError(f"{place}: there is a value in a column that has no name; name it")
    return InputError(
        f"{place}: this row has {found:,} cell{'s' * (found != 1)}, but the table has "
        f"{len(shape.names):,}, separated by {shape.delimiter!r}; mend the row, or give the "
        f"separator with {spelled('delimiter')}, or pass over lines above the header with "
        f"{spelled('skip_rows')}"
    )
