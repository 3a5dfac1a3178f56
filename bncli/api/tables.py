"""Reading tables."""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypedDict, Unpack

import pandas as pd

from bncli.errors import InputError, located
from bncli.files import PathLike
from bncli.tables.files import Layout, read_table


class LayoutKeywords(TypedDict, total=False):
    """The keywords of `read_data`, which every function that takes a table's path also takes."""

    delimiter: str
    decimal: str
    encoding: str
    skip_rows: int
    header: bool
    na_values: Sequence[str]


def read_data(path: PathLike, **layout: Unpack[LayoutKeywords]) -> pd.DataFrame:
    """Read delimited text (also gzipped) or Parquet as a DataFrame of text categoricals.

    The `delimiter`, the `decimal` mark and the `skip_rows` lines above the header are worked out
    unless given; the `encoding` is UTF-8 unless given. With `header=False` the columns are named
    V1, V2, ... Blank cells become NaN, and so do the `na_values`: by default ?, NA and NaN.

    >>> import bncli, pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "doses.csv")
    ...     _ = path.write_text("ward;dose\\n01;1,5\\n02;?\\n")
    ...     bncli.read_data(path)
      ward dose
    0   01  1.5
    1   02  NaN
    """
    return read_table(path, layout_of(path, layout))


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def layout_of(source: Any, keywords: LayoutKeywords) -> Layout:
    """Check keywords that describe the file `source`."""
    for key in keywords:
        if key not in LayoutKeywords.__annotations__:
            raise TypeError(f"unexpected keyword argument {key!r}")
        if not is_path(source):
            raise InputError(f"{key} describes a file, but the data are not given as a path")
    return Layout(**keywords)


def naming(source: Any) -> AbstractContextManager[None]:
    """Put the path, if `source` is one, before the message of a refusal."""
    return located(str(source)) if is_path(source) else nullcontext()
