"""Reading tables."""

import os
from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any, TypeAlias, Unpack

from bncli.errors import InputError, located
from bncli.files import PathLike
from bncli.model.variable import Variable
from bncli.progress import Progress, silent
from bncli.tables.files import place_of, read_table
from bncli.tables.layout.keywords import Layout
from bncli.tables.table import Table, as_table, text_for

if TYPE_CHECKING:
    import pandas as pd

Data: TypeAlias = "pd.DataFrame | PathLike"


def read_data(path: PathLike, **layout: Unpack[Layout]) -> "pd.DataFrame":
    """Read delimited text, Parquet, ARFF or an .xlsx sheet as a DataFrame of text categoricals.

    The `delimiter`, the `decimal` mark and the `skip_rows` lines above the header are worked out
    unless given; the `encoding` is UTF-8 and the `quote` is `"` unless given. `sheet` chooses among
    a workbook's sheets. Of several `header_rows` the first has the names; with `header=False` the
    columns are named V1, V2, ... Blank cells become NaN, and so do the `na_values`: by default ?,
    NA, NaN in any case, #N/A, #NULL! and a far -9999. `long=(tag, value)` makes a column of each
    tag's values. Row names, as R and pandas write them, become the index.

    >>> import bncli, pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "doses.csv")
    ...     _ = path.write_text("ward;dose\\n01;1,5\\n02;?\\n")
    ...     bncli.read_data(path)
      ward dose
    0   01  1.5
    1   02  NaN
    """
    from bncli.tables.frames import frame_of_file  # loads pandas

    check_layout(path, layout)
    table = read_table(path, layout, as_text=lambda name: True)
    with naming(path):
        return frame_of_file(table.columns.values(), table.row_names)


def load_table(
    data: Data,
    layout: Layout,
    variables: Sequence[Variable] = (),
    ignore: Collection[str] = (),
    progress: Progress = silent,
) -> Table:
    """A file or a DataFrame, ready to be encoded. `variables` are those that are known already."""
    check_layout(data, layout)
    if is_path(data):
        return read_table(data, layout, variables, ignore=ignore, progress=progress)
    return as_table(data, lambda name: name not in ignore, text_for(variables))


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def check_layout(source: Any, keywords: Layout) -> None:
    """Check keywords that describe the file `source`."""
    for key in keywords:
        if key not in Layout.__annotations__:
            raise TypeError(f"unexpected keyword argument {key!r}")
        if not is_path(source):
            raise InputError(f"{key} describes a file, but the data are not given as a path")


def naming(source: Any) -> AbstractContextManager[None]:
    """Put the path, if `source` is one, before the message of a refusal."""
    return located(place_of(source)) if is_path(source) else nullcontext()
