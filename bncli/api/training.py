"""The tables that a learner is given, read and encoded."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import Any

import numpy as np

from bncli.api.tables import Data, is_path, load_table
from bncli.errors import InputError, listing, located, suggestion
from bncli.learning.options import Options
from bncli.model.dataset import MISSING, Dataset
from bncli.model.network import Network
from bncli.model.variable import Variable
from bncli.progress import Progress, note, silent
from bncli.tables.binnings import Binnings
from bncli.tables.declarations import declared_variables, read_edges, read_states
from bncli.tables.encoding import encode, encode_together
from bncli.tables.layout import Layout
from bncli.tables.lookup import Lookup
from bncli.tables.table import Table


def training_data(source: Data, layout: Layout, **options: Any) -> Dataset:
    """Read and encode one table. The options are those of `common_data`."""
    return common_data([source], layout, **options)[0]


def common_data(
    sources: Sequence[Data],
    layout: Layout,
    *,
    ignore: Sequence[str] = (),
    weights: str | None = None,
    states: Any = None,
    graph: Network | None = None,
    progress: Progress = silent,
    **binning: Any,
) -> list[Dataset]:
    """Read a training table and any that are held out, and encode them under common states.

    With a `graph`, only its variables are taken. `binning` is for `binning_options`.
    """
    declared, ignore, binning = declared_states(states), _names(ignore), binning_options(**binning)
    known = [*(graph.variables if graph else ()), *declared.values()]
    unread = set(ignore) - {weights}
    tables = [load_table(source, layout, known, unread, progress) for source in sources]
    if graph:
        with located(tables[0].place):
            ignore += _outside(graph, tables[0], {*ignore, weights})
            declared = _states_of(graph, tables, [*declared, *binning["edges"]]) | declared
    return encode_together(tables, ignore=ignore, weights=weights, states=declared, **binning)


def train_and_test(
    source: Data, test: "Data | None", layout: Layout, seed: int, **columns: Any
) -> tuple[Dataset, Dataset]:
    """As `common_data`. Without a `test` table, a random fifth of the rows is held out."""
    if test is not None:
        train, held_out = common_data([source, test], layout, **columns)
        return train, held_out
    from bncli.learning.holdout import held_out_rows, split_copies  # loads inference

    table, options = table_to_divide(source, layout, **columns)
    held = held_out_rows(table.rows, seed)
    data = encode(table, fit_rows=np.flatnonzero(~held), **options)
    with located(table.place):
        parts = split_copies(data, held, seed)
    note(f"held out a random fifth of the rows to test on ({parts[1].total_weight:,.0f})")
    return parts


def table_to_divide(
    source: Data,
    layout: Layout,
    *,
    ignore: Sequence[str] = (),
    weights: str | None = None,
    states: Any = None,
    graph: Network | None = None,
    **binning: Any,
) -> tuple[Table, dict[str, Any]]:
    """A table that is read but not yet encoded, and the keywords for `encode`."""
    declared, ignore, binning = declared_states(states), _names(ignore), binning_options(**binning)
    known = [*(graph.variables if graph else ()), *declared.values()]
    table = load_table(source, layout, known, set(ignore) - {weights})
    return table, {"ignore": ignore, "weights": weights, "states": declared, **binning}


def binning_options(
    bins: int | str | None = None, edges: Any = None, options: Options | None = None
) -> dict[str, Any]:
    """The keywords of `encode` that place cuts, given the learner's `options`."""
    target, budget = (options.target, options.likely_budget) if options else (None, None)
    edges = read_edges(edges) if is_path(edges) else {} if edges is None else edges
    Binnings(bins, edges, target, budget)  # refuses them before any table is read
    return {"bins": bins, "edges": edges, "target": target, "budget": budget}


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


def with_absent(data: Dataset, graph: Network | None) -> tuple[Dataset, list[str]]:
    """The data with a blank column for each variable of the graph that it lacks; their names."""
    present = {variable.name for variable in data.variables}
    absent = [v for v in (graph.variables if graph else ()) if v.name not in present]
    if not absent:
        return data, []
    names = [variable.name for variable in absent]
    note(f"taken as hidden, having no column: {listing(names)}")
    codes = np.vstack([data.codes, np.full((len(absent), data.rows), MISSING, data.codes.dtype)])
    return Dataset((*data.variables, *absent), codes, data.weights), names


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
