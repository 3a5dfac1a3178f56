"""The rows of a Parquet file, in batches of columns."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from bncli.errors import InputError, TooLarge
from bncli.limits import MAX_ROWS, MAX_VARIABLES
from bncli.model.dataset import MISSING
from bncli.model.variable import first_repeated
from bncli.tables.column import Column, code_type
from bncli.tables.labels import label_of

_BATCH_CELLS = 2_000_000


def read_parquet(path: Path) -> Iterator[list[Column]]:
    """At least one batch, perhaps of no rows. Values are text."""
    try:
        with pq.ParquetFile(path, pre_buffer=False) as file:
            names = _names(path, file)
            if not file.metadata.num_rows:
                yield [_column(name, pa.array([], pa.string())) for name in names]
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


def _column(name: str, array: pa.Array) -> Column:
    array = array.dictionary_encode()
    distinct = array.dictionary
    floating = pa.types.is_floating(distinct.type)
    values = distinct.to_numpy(zero_copy_only=False) if floating else distinct.to_pylist()
    labels = ["" if value is None or value != value else label_of(value) for value in values]
    codes = array.indices.cast(pa.int32()).fill_null(MISSING).to_numpy()
    column = Column(name, labels, codes.astype(code_type(len(labels))))
    # A stored dictionary may list values that no row holds, which text could not.
    used = zip(labels, column.counts(), strict=True)
    return column.relabel([label if count else None for label, count in used])
