"""Making variables of a table's columns, and codes of its cells."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from bncli.errors import InputError, TooLarge, listing, located, suggestion
from bncli.limits import MAX_ROWS, MAX_VARIABLES
from bncli.model.dataset import CODE, MISSING, Dataset
from bncli.model.variable import Variable
from bncli.progress import note
from bncli.spelling import spelled
from bncli.tables.binnings import Binnings
from bncli.tables.bins import Binning
from bncli.tables.column import Column
from bncli.tables.declarations import declared_variables
from bncli.tables.labels import label_of
from bncli.tables.lookup import Lookup
from bncli.tables.states import Unsuitable, choose_states, refusal
from bncli.tables.table import Table, as_table, stacked, text_for

if TYPE_CHECKING:
    import pandas as pd

_MOST_WEIGHT = 1e15  # of all rows together, so that counts stay exact


def encode(
    data: "Table | pd.DataFrame",
    *,
    ignore: Iterable[str] = (),
    bins: int | str | Binning | None = None,
    edges: Mapping[str, Any] | None = None,
    weights: str | None = None,
    states: Mapping[str, Sequence[str] | Variable] | None = None,
    fit_rows: np.ndarray | slice | None = None,
    target: str | None = None,
    budget: int | None = None,
) -> Dataset:
    """Make a variable of each column. States come from all rows, bin edges from `fit_rows`.

    `weights` names the column of row weights, `states` fixes the states of some columns, and
    `edges` their cuts. Automatic bins, which a `target` implies, serve it and suit the `budget`.
    """
    declared, ignore = declared_variables(states or {}), list(map(str, ignore))
    unwanted = set(ignore) - {weights}
    binnings = Binnings(bins, edges, target, budget)
    if both := [name for name in binnings.by_hand if name in declared]:
        raise InputError(f"{spelled('edges')} cannot cut {listing(both)}, whose states are given")
    table = as_table(data, lambda name: name not in unwanted, text_for(declared.values()))
    with located(table.place):
        named = {"states": declared, "edges": binnings.by_hand, "target": [target] * bool(target)}
        columns = _chosen_columns(table, ignore, weights, named)
        row_weights = None if weights is None else _read_weights(table.columns[weights])
        edge_weights = _only(fit_rows, row_weights, table.rows)
        declared = {k: v for k, v in table.declared.items() if k not in binnings.by_hand} | declared
        codes, classes = np.empty((len(columns), table.rows), CODE), None
        found: dict[int, Variable] = {}
        empty, problems = [], []
        # The target comes first, since its classes guide the cuts of the others.
        for place, column in sorted(enumerate(columns), key=lambda each: each[1].name != target):
            if (variable := declared.get(column.name)) is None:
                binning = binnings.of(column, classes, len(columns))
                column = column.relabel([label or None for label in column.labels()])
                if not (column.values or column.unreadable or column.numbers is not None):
                    empty.append(column.name)
                    continue
                try:
                    variable = choose_states(column, binning, edge_weights)
                except Unsuitable as problem:
                    problems.append(problem)
                    continue
            codes[place], found[place] = Lookup(variable).known_codes(column), variable
            classes = codes[place] if column.name == target else classes
        _check_target(target, columns, empty, problems)
        variables = [found[place] for place in sorted(found)]
        if problems:
            raise refusal(problems, ignore, alone=not variables)
        if not variables:
            raise InputError("there is no column with values to learn from")
    _note_decisions(variables, empty, declared)
    return Dataset(tuple(variables), codes[sorted(found)] if empty else codes, row_weights)


def encode_together(tables: Sequence[Table], **options: Any) -> list[Dataset]:
    """Training data, and the tables that are held out from it, under common variables.

    States come from all rows, so that no held-out row is strange; bin edges from the first table
    alone. The options are those of `encode`.
    """
    whole = stacked(tables)
    data = encode(whole, fit_rows=slice(tables[0].rows) if tables[1:] else None, **options)
    if len(tables) == 1:
        return [data]
    bounds = pairwise(accumulate((table.rows for table in tables), initial=0))
    parts = [data.take_rows(slice(start, end)) for start, end in bounds]
    if not all(part.total_weight > 0 for part in parts):
        raise InputError(f"{whole.place}: each table needs at least one row, of a weight above 0")
    return parts


def _chosen_columns(
    table: Table, ignore: list[str], weights: str | None, others: Mapping[str, Any]
) -> list[Column]:
    named = {"ignore": ignore, "weights": [] if weights is None else [weights], **others}
    present = set(table.names)
    for option, given in named.items():
        for name in given:
            if name not in (table.columns if option == "weights" else present):
                hint = suggestion(str(name), table.columns)
                raise InputError(f"{spelled(option)}: there is no column {name!r}; {hint}")
    dropped = {*ignore, weights}
    columns = [column for name, column in table.columns.items() if name not in dropped]
    if len(columns) > MAX_VARIABLES:
        raise TooLarge(f"there are {len(columns):,} columns; the limit is {MAX_VARIABLES:,}")
    if table.rows > MAX_ROWS:
        raise TooLarge(f"there are {table.rows:,} rows; the limit is {MAX_ROWS:,}")
    if not table.rows:
        raise InputError("there are no rows to learn from")
    return columns


def _check_target(
    target: str | None, columns: list[Column], empty: list[str], problems: list[Unsuitable]
) -> None:
    if target is not None and all(column.name != target for column in columns):
        raise InputError(f"the target {target!r} cannot also be left out, or be the weights")
    if target in empty:
        raise InputError(f"the target {target!r} has no values")
    if problems and problems[0].name == target:
        raise InputError(f"the target {target!r} {problems[0].reason}, so it has no classes")


def row_weights_of(column: Column, rows_before: int = 0) -> np.ndarray:
    column = column.readable().as_numbers()
    weights = column.numbers
    assert weights is not None
    if not (valid := weights >= 0).all():
        row = int(valid.argmin())
        code = column.codes[row]
        label = label_of(weights[row] if code == MISSING else column.values[code])
        found = repr(label) if column.filled()[row] else "a blank"
        raise InputError(
            f"row {rows_before + row + 1}, column {column.name!r}: "
            f"a weight is a number of 0 or more, not {found}"
        )
    return weights


def _read_weights(column: Column) -> np.ndarray:
    weights = row_weights_of(column)
    if weights.max() > _MOST_WEIGHT or not 1 <= weights.sum() <= _MOST_WEIGHT:
        raise InputError(
            f"column {column.name!r}: weights count rows, so their sum must be from 1 to "
            f"{_MOST_WEIGHT:g}; scale them to sum to the number of observations"
        )
    return weights


def _only(
    rows: np.ndarray | slice | None, weights: np.ndarray | None, length: int
) -> np.ndarray | None:
    """Row weights that are 0 outside `rows`."""
    if rows is None:
        return weights
    chosen = np.zeros(length)
    chosen[rows] = 1.0 if weights is None else weights[rows]
    return chosen


def _note_decisions(variables: list[Variable], empty: list[str], declared: Iterable[str]) -> None:
    if empty:
        note(f"left out, having no values: {listing(empty)}")
    binned = [v for v in variables if v.edges is not None and v.name not in declared]
    if binned:
        note(f"cut into bins: {listing(v.name for v in binned)}")
    words = (word for v in binned for word in v.states[len(v.edges or ()) + 1 :])
    if distinct := dict.fromkeys(words):
        note(
            f"words among the numbers became states of their own: {listing(distinct)} "
            f"({spelled('na_values')} would make them missing)"
        )
    if constant := [v.name for v in variables if len(v.states) == 1]:
        note(f"constant, so kept without arcs: {listing(constant)}")
