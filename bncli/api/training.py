"""The tables that a learner is given, read and encoded."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from bncli.api.tables import LayoutKeywords, is_path, layout_of, naming
from bncli.errors import InputError, listing, located, suggestion
from bncli.files import PathLike
from bncli.learning.holdout import held_out_rows, split_copies
from bncli.model.dataset import Dataset
from bncli.model.network import Network
from bncli.model.variable import Variable
from bncli.progress import Progress, note, silent
from bncli.tables.column import columns_of, names_of
from bncli.tables.declarations import read_states
from bncli.tables.encoding import declared_variables, encode
from bncli.tables.files import read_table
from bncli.tables.lookup import Lookup

Table: TypeAlias = pd.DataFrame | PathLike


def training_data(
    source: pd.DataFrame | PathLike,
    layout: LayoutKeywords,
    *,
    ignore: Sequence[str] = (),
    bins: int | None = None,
    weights: str | None = None,
    states: Any = None,
    graph: Network | None = None,
    progress: Progress = silent,
) -> Dataset:
    """Read and encode a table. With a `graph`, only its variables are taken."""
    declared = read_states(states) if is_path(states) else declared_variables(states or {})
    ignore = [ignore] if isinstance(ignore, str) else list(ignore)
    known = [*(graph.variables if graph else ()), *declared.values()]
    file_layout = layout_of(source, layout)
    frame = read_table(source, file_layout, known, progress) if is_path(source) else source
    with naming(source):
        if graph:
            ignore += _outside(graph, frame, {*ignore, weights})
            declared = _states_of(graph, frame, declared) | declared
        return encode(frame, ignore=ignore, bins=bins, weights=weights, states=declared)


def _outside(graph: Network, frame: pd.DataFrame, left_out: set[str | None]) -> list[str]:
    """The columns that are not in the graph, which must have a column for each variable."""
    names = names_of(frame)
    usable = set(names) - left_out
    for name in graph.names:
        if name not in usable:
            hint = "it is left out" if name in names else suggestion(name, names)
            raise InputError(f"the structure needs a column {name!r}; {hint}")
    usable -= set(graph.names)
    if others := [name for name in names if name in usable]:
        note(f"left out, not being in the structure: {listing(others)}")
    return others


def _states_of(graph: Network, frame: pd.DataFrame, declared: Iterable[str]) -> dict[str, Variable]:
    """The graph's own states and bins, for the columns that they describe."""
    variables = {variable.name: variable for variable in graph.variables}
    columns = columns_of(frame, variables.keys() - set(declared))
    if others := [c.name for c in columns if not Lookup(variables[c.name]).describes(c)]:
        note(f"states come from the data, where the structure's do not fit: {listing(others)}")
    return {name: variables[name] for name in variables.keys() - set(others)}


def train_and_test(
    source: Table,
    test: Table | None,
    layout: LayoutKeywords,
    seed: int,
    ignore: Sequence[str] = (),
    states: Any = None,
    **columns: Any,
) -> tuple[Dataset, Dataset]:
    """States come from all rows, so that no test row is strange; bin edges from training rows."""
    declared = read_states(states) if is_path(states) else declared_variables(states or {})
    columns |= {"ignore": [ignore] if isinstance(ignore, str) else ignore, "states": declared}

    def read(table: Table) -> pd.DataFrame:
        shape = layout_of(table, layout)
        return read_table(table, shape, [*declared.values()]) if is_path(table) else table

    frame = read(source)
    if test is None:
        held = held_out_rows(len(frame), seed)
        with naming(source):
            data = encode(frame, fit_rows=np.flatnonzero(~held), **columns)
            parts = split_copies(data, held, seed)
        note(f"held out a random fifth of the rows to test on ({parts[1].total_weight:,.0f})")
        return parts
    test_frame = read(test)
    with naming(test):
        both = _stacked(frame, test_frame, columns["ignore"])
    rows = len(frame)
    name = source if is_path(source) else "the data"
    with located(f"{name}, with the test rows after its {rows:,}"):
        data = encode(both, fit_rows=slice(rows), **columns)
        parts = data.take_rows(slice(rows)), data.take_rows(slice(rows, None))
        if not all(part.total_weight > 0 for part in parts):
            raise InputError("both tables need at least one row, of a weight above 0")
    return parts


def _stacked(train: pd.DataFrame, test: pd.DataFrame, ignore: Sequence[str]) -> pd.DataFrame:
    """One table under the other, with columns matched by name."""
    train, test = (frame.set_axis(names_of(frame), axis=1) for frame in (train, test))
    if absent := [name for name in train if name not in test and name not in ignore]:
        raise InputError(f"the test data lack the columns {listing(absent)}")
    return pd.concat([train, test.filter(train.columns)], ignore_index=True)
