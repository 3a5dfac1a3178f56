"""Making variables of a table's columns, and codes of its cells."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, islice, pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from bncli.errors import InputError, TooLarge, listing, located
from bncli.limits import MAX_ROWS, MAX_VARIABLES
from bncli.model.dataset import CODE, MISSING, Dataset
from bncli.model.variable import Variable
from bncli.progress import note
from bncli.spelling import spelled
from bncli.tables.columns.column import MANY_VALUES, Column
from bncli.tables.columns.kinds import Census, Kind
from bncli.tables.encoding.binnings import Binnings
from bncli.tables.encoding.declarations import declared_variables
from bncli.tables.encoding.lookup import Lookup
from bncli.tables.encoding.measurements import weights_within
from bncli.tables.encoding.resampling import resampled
from bncli.tables.encoding.rows import rows_of
from bncli.tables.encoding.variables import Chooser
from bncli.tables.layout.long import check_not_long
from bncli.tables.layout.panel import check_one_series
from bncli.tables.table import Table, as_table, stacked, text_for

if TYPE_CHECKING:
    import pandas as pd


def encode(
    data: "Table | pd.DataFrame",
    *,
    ignore: Iterable[str] = (),
    bins: int | str | None = None,
    edges: Mapping[str, Any] | None = None,
    weights: str | None = None,
    states: Mapping[str, Sequence[str] | Variable] | None = None,
    fit_rows: np.ndarray | slice | None = None,
    target: str | None = None,
    apart: np.ndarray | None = None,
    budget: int | None = None,
    continuous: bool = False,
    group: str | None = None,
    time: str | Sequence[str] | None = None,
    every: str | float | None = None,
) -> Dataset:
    """Make a variable of each column. States come from all rows, edges and ranges from `fit_rows`.

    `weights`, `group` and `time` name columns that are no variables. `states` fixes the states of
    some columns, and `edges` their cuts. A measurement stays `continuous` where it can, or else
    gets automatic bins, which serve a `target` of classes and suit the `budget`. Only the
    classes of the rows that are `apart`, a mask of the first rows, guide the cuts.
    """
    declared, ignore = declared_variables(states or {}), list(map(str, ignore))
    times = [time] if isinstance(time, str) else list(time or ())
    if every is not None and not times:
        raise InputError(f"{spelled('every')} needs {spelled('time')}")
    roles = {weights, group, *times}
    unwanted = set(ignore) - roles
    binnings = Binnings(bins, edges, target, budget, continuous, bool(times))
    if both := [name for name in binnings.by_hand if name in declared]:
        raise InputError(f"{spelled('edges')} cannot cut {listing(both)}, whose states are given")
    table = as_table(data, lambda name: name not in unwanted, text_for(declared.values()))
    with located(table.place):
        named = {"ignore": ignore, "states": declared, "edges": binnings.by_hand}
        _check(table, named | {"target": [] if target is None else [target]})
        rows = rows_of(table, weights, group, times, every)
        columns = [c for name, c in table.columns.items() if name not in {*ignore, *roles}]
        if len(columns) > MAX_VARIABLES:
            raise TooLarge(f"there are {len(columns):,} columns; the limit is {MAX_VARIABLES:,}")
        if target is not None and all(column.name != target for column in columns):
            raise InputError(f"the target {target!r} cannot also be left out, or have another role")
        declared = {k: v for k, v in table.declared.items() if k not in binnings.by_hand} | declared
        fitted = weights_within(fit_rows, rows.weights, table.rows)
        tallied = len(columns) == 1 and bool((rows.row_weights() != 1).any())
        chooser = Chooser(
            fitted, not binnings.asked, rows.times, _measured(columns), tallied, table.markers
        )
        result = _encoded(rows, columns, declared, chooser, binnings, target, apart)
        if (times or chooser.left_out_times) and group is None:
            check_not_long(result, in_file=table.markers is not None)
            check_one_series(result, in_file=table.markers is not None)
    chooser.note(columns)
    if constant := [v.name for v in result.variables if len(v.states) == 1]:
        note(f"constant, so kept without arcs: {listing(constant)}")
    return resampled(result)


def _encoded(
    rows: Dataset,
    columns: list[Column],
    declared: Mapping[str, Variable],
    chooser: Chooser,
    binnings: Binnings,
    target: str | None,
    apart: np.ndarray | None,
) -> Dataset:
    codes, classes = np.empty((len(columns), rows.rows), CODE), None
    variables: dict[int, Variable] = {}
    numbers: dict[int, np.ndarray] = {}
    # The target comes first, since its classes guide the cuts of the others.
    for place, column in sorted(enumerate(columns), key=lambda each: each[1].name != target):
        if (variable := declared.get(column.name)) is None:
            binning = binnings.of(column, classes, len(columns), chooser.measured)
            chosen = chooser.choose(column, binning)
            if chosen is None and column.name == target:
                raise InputError(f"the target {target!r} holds {chooser.left_out[column.name]}")
            if chosen is None:
                continue
            variable, column = chosen
            if column.name == target and target in binnings.by_hand:  # its bins are classes
                variable = replace(variable, measurement=None)
        found = Lookup(variable).known(column, chooser.markers)
        codes[place], variables[place] = found.codes, variable
        if found.numbers is not None:
            numbers[place] = found.numbers
        if column.name == target and not variable.continuous:
            classes = codes[place].copy()
            if apart is not None:
                classes[: len(apart)][~apart] = MISSING
    if not (kept := sorted(variables)):
        causes = "".join(f"; {k!r} holds {v}" for k, v in islice(chooser.left_out.items(), 3))
        raise InputError(f"there is no column with values to learn from{causes}")
    return replace(
        rows,
        variables=tuple(variables[place] for place in kept),
        codes=codes if len(kept) == len(columns) else codes[kept],
        numbers={v: numbers[place] for v, place in enumerate(kept) if place in numbers},
    )


def encode_together(tables: Sequence[Table], **options: Any) -> list[Dataset]:
    """Training data, and the tables that are held out from it, under common variables.

    States come from all rows, so that no held-out row is strange; bin edges from the first table
    alone. The options are those of `encode`.
    """
    whole = stacked(tables)
    if tables[1:] and options.get("every") is not None:
        raise InputError(f"{spelled('every')} takes one table; the later rows of it are held out")
    data = encode(whole, fit_rows=slice(tables[0].rows) if tables[1:] else None, **options)
    if len(tables) == 1:
        return [data]
    bounds = pairwise(accumulate((table.rows for table in tables), initial=0))
    parts = [data.take_rows(slice(start, end)) for start, end in bounds]
    if not all(part.total_weight > 0 for part in parts):
        raise InputError(f"{whole.place}: each table needs at least one row, of a weight above 0")
    return parts


def timestamps_of(table: Table) -> list[str]:
    """The columns that hold dates or times."""
    return [name for name, column in table.columns.items() if _kind(column) is Kind.DATES]


def _measured(columns: list[Column]) -> bool:
    many = (c for c in columns if c.numbers is not None or len(c.values) > MANY_VALUES)
    return any(_kind(column) is Kind.MEASUREMENT for column in many if not column.declared)


def _kind(column: Column) -> Kind:
    return Census(column.relabel(column.labels())).kind


def _check(table: Table, named: Mapping[str, Iterable[str]]) -> None:
    """`named` has the columns that each option names."""
    present = set(table.names)
    for option, names in named.items():
        for name in names:
            if name not in present:
                table.column(name, option)
    if table.rows > MAX_ROWS:
        raise TooLarge(f"there are {table.rows:,} rows; the limit is {MAX_ROWS:,}")
    if not table.rows:
        raise InputError("there are no rows to learn from")
