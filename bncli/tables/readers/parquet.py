"""Reading a Parquet file, or a folder of them."""

import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from bncli.errors import InputError, TooLarge, listing, located
from bncli.files import protect
from bncli.limits import MAX_ROWS, MAX_VARIABLES
from bncli.model.dataset import MISSING
from bncli.model.variable import Variable, first_repeated
from bncli.tables.columns.arrow import codes_of, is_text
from bncli.tables.columns.labels import tidy
from bncli.tables.layout.keywords import Layout, States
from bncli.tables.readers.measurements import labels_of
from bncli.tables.readers.source import Cells, Source, format_of

_BATCH_CELLS = 2_000_000
_BLANK_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def open_table(path: Path, layout: Layout, states: States) -> Source:
    decimal = layout.get("decimal")
    parts = _parts(path) if path.is_dir() else [path]
    batches = _folder_batches(path, parts, decimal) if path.is_dir() else _batches(path, decimal)
    return Source(batches, decimal, declared=_ordered(parts, layout))


def _ordered(parts: list[Path], layout: Layout) -> dict[str, Variable]:
    """The categoricals that have an order, with the categories of every part."""
    labels: dict[str, dict[str, None]] = {}
    for path in parts:
        with _opened(path) as file:
            names = [f.name for f in file.schema_arrow if getattr(f.type, "ordered", False)]
            for batch in file.iter_batches(columns=names) if names else ():
                for name in names:
                    found = map(tidy, labels_of(batch[name].dictionary, None))
                    labels.setdefault(name, {}).update(dict.fromkeys(found))
    missing = {"", *(layout.get("na_values") or ())}
    kept = {name: [s for s in states if s not in missing] for name, states in labels.items()}
    with located(str(parts[0])):
        return {name: Variable(name, tuple(states)) for name, states in kept.items() if states}


def _folder_batches(folder: Path, parts: list[Path], decimal: str | None) -> Iterator[list[Cells]]:
    """The files in turn. A subfolder such as `year=2024` gives their rows one more column."""
    names: list[str] = []
    for path in parts:
        steps = (step.partition("=") for step in path.relative_to(folder).parts[:-1])
        partitions = {unquote(key): unquote(value) for key, sign, value in steps if sign}
        for batch in _batches(path, decimal):
            columns = {cells.name: cells for cells in batch}
            for name, value in partitions.items():
                label = "" if value == _BLANK_PARTITION else value
                columns.setdefault(name, Cells(name, [label], np.zeros(batch[0].rows, np.int8)))
            names = names or list(columns)
            if odd := sorted(columns.keys() ^ set(names)):
                raise InputError(f"{path}: only some files of {folder} have {listing(odd)}")
            yield [columns[name] for name in names]


def _parts(folder: Path) -> list[Path]:
    """Writers keep their own records under names that start with a dot or an underscore."""
    parts = [
        path
        for path in sorted(folder.rglob("*"))
        if format_of(path if path.suffix else folder) == "parquet"
        and path.is_file()
        and not any(s[0] in "._" and "=" not in s for s in path.relative_to(folder).parts)
    ]
    if not parts:
        raise InputError(f"{folder}: a table must be a regular file, or a folder of Parquet files")
    for path in parts:
        protect(path)
    return parts


@contextmanager
def _opened(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(path, pre_buffer=False, coerce_int96_timestamp_unit="us") as file:
            yield file
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError, OverflowError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"{path}: this cannot be read as Parquet ({cause})") from None


def _batches(path: Path, decimal: str | None) -> Iterator[list[Cells]]:
    with _opened(path) as file:
        fields, categorical = _fields(path, file), _categorical(file.schema_arrow)
        flat = [field.name for field in fields if not _is_nested(field.type)]
        if not file.metadata.num_rows:
            yield [Cells(field.name, [], np.zeros(0, np.int8)) for field in fields]
        for batch in file.iter_batches(_BATCH_CELLS // len(fields), columns=flat):
            blank = np.full(batch.num_rows, MISSING, np.int8)
            yield [
                Cells(f.name, [], blank, unreadable=str(f.type))
                if _is_nested(f.type)
                else _cells(f, batch[f.name], decimal)._replace(declared=f.name in categorical)
                for f in fields
            ]


def _fields(path: Path, file: pq.ParquetFile) -> list[pa.Field]:
    # pandas stores an index without a name under this one.
    fields = [field for field in file.schema_arrow if not field.name.startswith("__index_level_")]
    if not fields:
        raise InputError(f"{path}: there is no table in this file")
    if len(fields) > MAX_VARIABLES or file.metadata.num_rows > MAX_ROWS:
        raise TooLarge(
            f"{path}: there are {file.metadata.num_rows:,} rows of {len(fields):,} columns; "
            f"the limits are {MAX_ROWS:,} and {MAX_VARIABLES:,}"
        )
    if (repeated := first_repeated(field.name for field in fields)) is not None:
        raise InputError(f"{path}: two columns are named {repeated!r}; rename one")
    return fields


def _categorical(schema: pa.Schema) -> set[str]:
    """Categories that are numbers come back plain, so only the record of pandas tells of them."""
    names = {field.name for field in schema if pa.types.is_dictionary(field.type)}
    with suppress(ValueError, LookupError, TypeError):
        columns = schema.pandas_metadata["columns"]
        names |= {c["field_name"] for c in columns if c["pandas_type"] == "categorical"}
    return names


def _is_nested(kind: pa.DataType) -> bool:
    return bool(pa.types.is_nested(getattr(kind, "storage_type", kind)))


def _cells(field: pa.Field, array: pa.Array, decimal: str | None) -> Cells:
    extension, about = _extension(field)
    array = _plain(array).dictionary_encode()
    array.validate(full=True)  # text that is not UTF-8 must be found while the file is open
    name, values, codes = field.name, array.dictionary, codes_of(array)
    if extension == "arrow.uuid":
        labels = [str(uuid.UUID(bytes=value)) for value in values.to_pylist()]
        return Cells(name, labels, codes, unreadable="UUIDs")
    if extension == "pandas.period":
        import pandas as pd

        periods = pd.PeriodIndex.from_ordinals(values.to_pylist(), freq=json.loads(about)["freq"])
        return Cells(name, list(map(str, periods)), codes)
    if is_text(values) or pa.types.is_integer(values.type) or pa.types.is_floating(values.type):
        return Cells(name, values, codes)
    if getattr(values.type, "unit", "") == "ns":  # which Python's own times do not hold
        is_time = pa.types.is_time(values.type)
        items = values.cast(pa.string()).to_pylist() if is_time else values.to_pandas()
        return Cells(name, list(map(str, items)), codes)
    return Cells(name, labels_of(values, decimal), codes)


def _extension(field: pa.Field) -> tuple[str, bytes]:
    """The name and the parameters of a field's special type, whether or not Arrow knows it."""
    if isinstance(field.type, pa.ExtensionType):
        return field.type.extension_name, field.type.__arrow_ext_serialize__()
    about = field.metadata or {}
    name = getattr(field.type, "extension_name", about.get(b"ARROW:extension:name", b"").decode())
    return name, about.get(b"ARROW:extension:metadata", b"")


def _plain(array: pa.Array) -> pa.Array:
    kind = array.type
    if isinstance(array, pa.ExtensionArray):
        return array.storage
    if pa.types.is_dictionary(kind):  # it may list values that no row holds
        return array.dictionary_decode()
    if pa.types.is_decimal(kind) and kind.bit_width < 128:  # Arrow cannot index these
        return array.cast(pa.decimal128(kind.precision, kind.scale))
    with suppress(pa.ArrowInvalid):  # nanoseconds are rarely used, and take pandas to read
        if pa.types.is_timestamp(kind):
            return array.cast(pa.timestamp("us", kind.tz))
        if pa.types.is_duration(kind) or pa.types.is_time64(kind):
            return array.cast(pa.duration("us") if pa.types.is_duration(kind) else pa.time64("us"))
    return array
