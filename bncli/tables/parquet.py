"""The rows of a Parquet file, in batches of columns."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from bncli.errors import InputError, TooLarge
from bncli.limits import MAX_ROWS, MAX_VARIABLES
from bncli.model.variable import first_repeated
from bncli.tables.arrow import codes_of
from bncli.tables.layout import Layout
from bncli.tables.source import Cells, Source

_BATCH_CELLS = 2_000_000


def open_parquet(path: Path, layout: Layout) -> Source:
    return Source(_batches(path), layout.get("decimal"))


def _batches(path: Path) -> Iterator[list[Cells]]:
    try:
        with pq.ParquetFile(path, pre_buffer=False) as file:
            names = _names(path, file)
            if not file.metadata.num_rows:
                yield [Cells(name, [], np.zeros(0, np.int8)) for name in names]
            for batch in file.iter_batches(_BATCH_CELLS // len(names), columns=names):
                yield [_column(name, batch[name]) for name in names]
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError, OverflowError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"{path}: this cannot be read as Parquet ({cause})") from None


def _names(path: Path, file: pq.ParquetFile) -> list[str]:
    # pandas stores an index without a name under this one.
    fields = [field for field in file.schema_arrow if not field.name.startswith("__index_level_")]
    names = [field.name for field in fields]
    if not names:
        raise InputError(f"{path}: there is no table in this file")
    if len(names) > MAX_VARIABLES or file.metadata.num_rows > MAX_ROWS:
        raise TooLarge(
            f"{path}: there are {file.metadata.num_rows:,} rows of {len(names):,} columns; "
            f"the limits are {MAX_ROWS:,} and {MAX_VARIABLES:,}"
        )
    if (repeated := first_repeated(names)) is not None:
        raise InputError(f"{path}: two columns are named {repeated!r}; rename one")
    for field in fields:
        if pa.types.is_nested(field.type):
            raise InputError(f"{path}: column {field.name!r} holds {field.type}, not labels")
    return names


def _column(name: str, array: pa.Array) -> Cells:
    if pa.types.is_dictionary(array.type):  # it may list values that no row holds
        array = array.dictionary_decode()
    array = array.dictionary_encode()
    array.validate(full=True)  # text that is not UTF-8 must be found while the file is open
    values = array.dictionary
    return Cells(name, values, codes_of(array))
