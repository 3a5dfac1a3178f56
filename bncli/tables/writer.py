"""Writing tables, batch by batch: CSV, TSV, either gzipped, and Parquet."""

import gzip
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bncli.errors import InputError
from bncli.files import PathLike, replacing
from bncli.tables.formulas import guard
from bncli.tables.frames import column_of, names_of
from bncli.tables.layout.records import is_gzipped
from bncli.tables.readers.source import format_of

_SLICE_CELLS = 1_000_000
_NEEDS_QUOTES = re.compile(r'[,;|\t"\r\n]')  # any delimiter that a reader might try


def write_table(frame: pd.DataFrame, path: PathLike | None) -> None:
    """Write in the format that the extension names, or as CSV to standard output."""
    write_batches([frame], path)


def write_batches(frames: Iterable[pd.DataFrame], path: PathLike | None) -> None:
    """Write frames with the same columns as one table. No path means CSV on standard output."""
    if path is None:
        sys.stdout.flush()
        for chunk in _text(frames, ","):
            sys.stdout.buffer.write(chunk)
            sys.stdout.buffer.flush()  # the next frame may wait for a line of standard input
        return
    path = Path(path)
    if format_of(path) in ("workbook", "weka"):
        raise InputError(f"{path}: tables are written as CSV, TSV or Parquet; choose such a name")
    with replacing(path) as scratch, ExitStack() as stack:
        if format_of(path) == "parquet":
            _write_parquet(frames, scratch)
            return
        file = stack.enter_context(scratch.open("wb"))
        tabs = path.name.lower().removesuffix(".gz").endswith((".tsv", ".tab"))
        chunks = _text(frames, "\t" if tabs else ",")
        if is_gzipped(path):  # without name or time, so that equal tables give equal files
            stack.enter_context(gzip.GzipFile("", "wb", 4, file, mtime=0)).writelines(chunks)
        else:
            file.writelines(chunks)


def _text(frames: Iterable[pd.DataFrame], delimiter: str) -> Iterator[bytes]:
    for number, frame in enumerate(frames):
        names = names_of(frame)
        if number == 0:
            yield (delimiter.join(map(_cell, names)) + "\n").encode()
        step = max(1, _SLICE_CELLS // len(names))
        blank = '""' if len(names) == 1 else ""  # an empty line would be no row
        columns = [_cells(name, frame.iloc[:, i]) for i, name in enumerate(names)]
        for start in range(0, len(frame), step):
            cells = [column[start : start + step].cast(pa.string()) for column in columns]
            lines = pc.binary_join_element_wise(
                *cells, delimiter, null_handling="replace", null_replacement=blank
            )
            whole = pa.ListArray.from_arrays([0, len(lines)], lines)
            yield pc.binary_join(whole, "\n")[0].as_buffer().to_pybytes() + b"\n"


def _cell(label: str) -> str:
    label = guard(label)
    return '"' + label.replace('"', '""') + '"' if _NEEDS_QUOTES.search(label) else label


def _cells(name: str, series: pd.Series, as_text: bool = True) -> pa.Array:
    """Numbers as they are, and anything else as labels: ready for a text file if `as_text`."""
    if series.dtype.kind in "iuf":
        return pa.array(series, from_pandas=True)
    column = column_of(name, series.array).readable()
    labels = list(map(_cell, column.labels())) if as_text else column.labels()
    indices = pa.array(column.codes.astype(np.int32), mask=column.codes < 0)
    return pa.DictionaryArray.from_arrays(indices, pa.array(labels, pa.string()))


def _write_parquet(frames: Iterable[pd.DataFrame], path: Path) -> None:
    import pyarrow.parquet as pq

    with ExitStack() as stack:
        writer = None
        for frame in frames:
            names = names_of(frame)
            arrays = [_cells(name, frame.iloc[:, i], False) for i, name in enumerate(names)]
            table = pa.table(arrays, names)
            writer = writer or stack.enter_context(pq.ParquetWriter(path, table.schema))
            for first, field in zip(writer.schema, table.schema, strict=True):
                if first.type != field.type:
                    raise InputError(
                        f"column {field.name!r} has numbers in some rows and text in others, "
                        "and Parquet needs one kind; write CSV instead"
                    )
            writer.write_table(table)
