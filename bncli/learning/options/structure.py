"""A structure that the user gives: a model, of which the graph counts, or a list of arcs."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from bncli.errors import InputError, located
from bncli.files import PathLike
from bncli.formats.networks import read_network
from bncli.learning.options import types
from bncli.model.arcs import Arcs, dag_over, names_in
from bncli.model.network import Network
from bncli.tables.arcs import arcs_in, read_arcs
from bncli.tables.table import as_table

Pairs = Iterable[tuple[str, str]]

_TABLE_EXTENSIONS = (".csv", ".tsv", ".txt", ".xlsx", ".parquet")


def load_structure(source: Network | Pairs | PathLike) -> Network | Arcs:
    """A file's extension tells a table of arcs from a model."""
    if not isinstance(source, str | os.PathLike):
        return as_structure(source)
    if not Path(source).name.lower().removesuffix(".gz").endswith(_TABLE_EXTENSIONS):
        return read_network(source)
    arcs = read_arcs(source)
    with located(str(source)):
        return as_structure(arcs)


def as_structure(value: Any) -> Network | Arcs:
    """A network as it is; or acyclic arcs, from pairs or from a DataFrame's `from` and `to`."""
    if isinstance(value, Network):
        return value
    if hasattr(value, "columns"):
        value = arcs_in(as_table(value, lambda name: True, lambda name: True))
    try:
        arcs: Any = types.arcs(value)
    except InputError as error:
        raise InputError(f"a structure that is no Network {error}") from None
    dag_over(names_in(arcs), arcs)
    return arcs
