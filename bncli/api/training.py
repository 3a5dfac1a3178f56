"""The tables that a learner is given, read and encoded."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import Any, TypedDict, Unpack, cast

import numpy as np

from bncli.api.tables import Data, is_path, load_table
from bncli.errors import InputError, listing, located, suggestion
from bncli.evaluation.copies import case_weights
from bncli.evaluation.splits import Splits
from bncli.files import PathLike
from bncli.learning.options.declarations import Options
from bncli.model.dataset import MISSING, Dataset
from bncli.model.network import Network
from bncli.model.variable import Variable
from bncli.progress import Progress, note, silent, without_repeats
from bncli.tables.columns.column import Column
from bncli.tables.encoding.binnings import Binnings
from bncli.tables.encoding.declarations import declared_variables, read_edges, read_states
from bncli.tables.encoding.encode import encode_together
from bncli.tables.encoding.lookup import Lookup
from bncli.tables.layout.keywords import Layout
from bncli.tables.table import Table

States = Mapping[str, Sequence[str]] | PathLike
Edges = Mapping[str, Sequence[float] | int] | PathLike


class Columns(TypedDict, total=False):
    """What a user says of a table's columns."""

    ignore: Sequence[str]
    bins: int | str | None
    edges: Edges | None
    weights: str | None
    states: States | None


def columns_among(arguments: Mapping[str, Any]) -> Columns:
    """Those of a function's arguments, its `locals()`, that are about columns."""
    return cast(Columns, {k: v for k, v in arguments.items() if k in Columns.__annotations__})


class Encoding:
    """How the tables of one run become `Dataset`s. With a `graph`, only its variables are taken."""

    def __init__(
        self, columns: Columns, options: Options | None = None, graph: Network | None = None
    ) -> None:
        self._options, self._graph = options or Options(), graph
        self._weights, self._bins = columns.get("weights"), columns.get("bins")
        self._ignore = _names(columns.get("ignore", ()))
        self._states = declared_states(columns.get("states"))
        edges: Any = columns.get("edges")
        self._edges = read_edges(edges) if is_path(edges) else {} if edges is None else edges
        Binnings(self._bins, self._edges, None, None)  # refuses them before any table is read
        # These columns are read, but are no variables.
        self._roles = {self._weights, self._options.group, *self._options.time}

    def read(
        self, sources: Sequence[Data], layout: Layout, progress: Progress = silent
    ) -> list[Table]:
        graph, unread = self._graph, set(self._ignore) - self._roles
        known = [*(graph.variables if graph else ()), *self._states.values()]
        tables = [load_table(source, layout, known, unread, progress) for source in sources]
        if graph:
            with located(tables[0].place):
                self._ignore += _outside(graph, tables[0], {*self._ignore, *self._roles})
                given = [*self._states, *self._edges]
                self._states = _states_of(graph, tables, given) | self._states
        return tables

    def encode(self, tables: Sequence[Table], weights: np.ndarray | None = None) -> list[Dataset]:
        """A training table and any that are held out, under common states. `weights` take the
        place of a single table's own.

        How many bins the rows can bear depends on what they count as, which only their codes tell.
        """
        with without_repeats():
            data, *held_out = self._encoded(tables, None if weights is None else [weights])
            if data.clock or not any(variable.edges for variable in data.variables):
                return [data, *held_out]
            cases, apart = case_weights(data), None
            if self._options.target is not None:
                settled = data if cases is None else replace(data, weights=cases)
                apart = Splits(settled, target=self._options.target).apart()
            if cases is None and apart is None:
                return [data, *held_out]
            first = data.row_weights() if cases is None else cases
            all_weights = [first, *(part.row_weights() for part in held_out)]
            again, *held_out = self._encoded(tables, all_weights, apart)
        return [replace(again, weights=data.weights), *held_out]

    def keep_to(self, data: Dataset, table: Table) -> None:
        """From now on, leave out the columns that this encoding of the table left out."""
        used = {*(variable.name for variable in data.variables), *self._roles}
        self._ignore += [name for name in table.columns if name not in used]

    def _encoded(
        self,
        tables: Sequence[Table],
        weights: Sequence[np.ndarray] | None,
        apart: np.ndarray | None = None,
    ) -> list[Dataset]:
        options, column = self._options, self._weights
        if weights is not None:
            column = column or "".join(("weight of ", *tables[0].names))  # no column has this name
            tables = [_with_weights(t, column, w) for t, w in zip(tables, weights, strict=True)]
        return encode_together(
            tables,
            ignore=self._ignore,
            weights=column,
            states=self._states,
            bins=self._bins,
            edges=self._edges,
            target=None if options.time else options.target,
            budget=options.likely_budget,
            continuous=options.takes_continuous,
            group=options.group,
            time=options.time,
            every=options.every,
            apart=apart,
        )


def _with_weights(table: Table, name: str, weights: np.ndarray) -> Table:
    column = Column(name, [], np.full(table.rows, MISSING), weights)
    return replace(table, columns={**table.columns, name: column})


def training_data(
    source: Data, layout: Layout, options: Options | None = None, **columns: Unpack[Columns]
) -> Dataset:
    """Read and encode one table."""
    encoding = Encoding(columns, options)
    return encoding.encode(encoding.read([source], layout))[0]


def declared_states(states: Any) -> dict[str, Variable]:
    return read_states(states) if is_path(states) else declared_variables(states or {})


def _names(given: Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(map(str, given))


def _outside(graph: Network, table: Table, left_out: set[str | None]) -> list[str]:
    """The columns that are not in the graph. Only a parent, which EM can infer, may lack one."""
    usable = table.columns.keys() - left_out
    inferable = {parent for parent, _ in graph.arcs} if usable & set(graph.names) else set()
    inferable -= {name for name in inferable if _has_namesake(name, table, graph)}
    for name in graph.names:
        if name not in usable and name not in inferable and name not in graph.hidden:
            hint = "it is left out" if name in table.names else suggestion(name, table.names)
            raise InputError(f"the structure needs a column {name!r}; {hint}")
    usable -= set(graph.names)
    if others := [name for name in table.columns if name in usable]:
        note(f"left out, not being in the structure: {listing(others)}")
    return others


def _has_namesake(name: str, table: Table, graph: Network) -> bool:
    """Whether a column that is no variable is named so alike that it is probably misspelled."""
    spare = [other.casefold() for other in table.columns if other not in graph.names]
    return name not in table.names and bool(get_close_matches(name.casefold(), spare, cutoff=0.8))


def _states_of(graph: Network, tables: list[Table], declared: Iterable[str]) -> dict[str, Variable]:
    """The graph's own states and bins, for the columns that they describe."""
    variables = {variable.name: variable for variable in graph.variables}
    undeclared = variables.keys() - set(declared)
    others = dict.fromkeys(
        name
        for table in tables
        for name, column in table.columns.items()
        if name in undeclared and not Lookup(variables[name]).describes(column)
    )
    if others:
        note(f"states come from the data, where the structure's do not fit: {listing(others)}")
    return {
        name: variables[name]
        for name in (variables.keys() & tables[0].columns.keys()) - others.keys()
    }
