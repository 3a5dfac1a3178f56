"""Probability tables by the names of their states: out as DataFrames, and in as people write them.

A table is a DataFrame like those that go out, a dict from the parents' states to rows, or an
array. A row is a list of probabilities, or a dict from states to them. The rows of a
continuous variable hold its Gaussian, and go by the states of its discrete parents.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from bncli.errors import InputError, listing, located, suggestion
from bncli.graph.dag import Dag
from bncli.model.measurement import Measurement
from bncli.model.variable import Variable, position_of

if TYPE_CHECKING:
    import pandas as pd

_ROUNDING = 1e-6  # a row that is this close to a sum of 1 is scaled to it
_INTERCEPT, _VARIANCE = "intercept", "variance"


def as_frame(table: np.ndarray, child: Variable, parents: Sequence[Variable]) -> "pd.DataFrame":
    import pandas as pd

    index, (parents, headings) = None, _axes(child, parents)
    if len(parents) == 1:
        index = pd.Index(parents[0].states, name=parents[0].name)
    elif parents:
        # Levels in the model's order count as sorted, which spares pandas' warning on lookup.
        codes = np.indices(table.shape[:-1]).reshape(len(parents), -1)
        levels, names = [p.states for p in parents], [p.name for p in parents]
        index = pd.MultiIndex(levels, list(codes), names=names)
    columns = pd.Index(headings, name=child.name)
    return pd.DataFrame(table.reshape(-1, len(columns)), index, columns, copy=True)


def structure_of(
    tables: Mapping[str, Any],
    parents: Mapping[str, Sequence[str]],
    states: Mapping[str, Sequence[str]],
) -> tuple[tuple[Variable, ...], Dag]:
    """The variables and their parents, as declared or else as their tables name them."""
    if not isinstance(tables, Mapping) or not all(isinstance(name, str) for name in tables):
        raise InputError("give the tables as a dict from the names of the variables")
    positions = {name: v for v, name in enumerate(tables)}
    for what, declared in (("parents", parents), ("states", states)):
        if lacking := [name for name in declared if name not in positions]:
            raise InputError(f"{lacking[0]!r} has {what} but no table")
    variables, families = [], []
    for name, table in tables.items():
        family = parents.get(name, _parents_named_by(table))
        family = [family] if isinstance(family, str) else family
        slopes = None if name in states else _slopes_named_by(table)
        with located(f"the parents of {name!r}"):
            family = [*family, *(parent for parent in slopes or () if parent not in family)]
            families.append(tuple(position_of(parent, positions) for parent in family))
        labels = states.get(name, _states_named_by(table, bool(family))) if slopes is None else ()
        if labels is None or isinstance(labels, str | int):
            raise InputError(f"list the states of {name!r}, as in states={{{name!r}: ['a', 'b']}}")
        labels = tuple(map(str, labels))
        variables.append(Variable(name, labels, None, None if labels else Measurement()))
    return tuple(variables), tuple(families)


def as_array(table: Any, child: Variable, parents: Sequence[Variable]) -> np.ndarray:
    """The table in the layout of `Network.tables`. A refusal names the row at fault."""
    parents, headings = _axes(child, parents)
    shape = [*(parent.card for parent in parents), len(headings)]
    with located(f"the table of {child.name!r}"):
        rows = _rows(table, parents, shape)
        cells = []
        for key in product(*(parent.states for parent in parents)):
            if key not in rows:
                raise InputError(f"there is no {_row_name(key, parents)}")
            with located(_row_name(key, parents) if parents else ""):
                row = rows[key]
                cells.append(
                    _gaussian(row, headings) if child.continuous else _distribution(row, child)
                )
    return np.array(cells).reshape(shape)


def _axes(child: Variable, parents: Sequence[Variable]) -> tuple[list[Variable], Sequence[str]]:
    """The parents that choose the row, and the headings of its cells."""
    slopes = [parent.name for parent in parents if parent.continuous]
    headings = child.states or (_INTERCEPT, *slopes, _VARIANCE)
    return [parent for parent in parents if not parent.continuous], headings


def _is_frame(table: Any) -> bool:
    return hasattr(table, "columns")


def _parents_named_by(table: Any) -> list[str]:
    """Those in a DataFrame's index."""
    return [str(name) for name in table.index.names if name is not None] if _is_frame(table) else []


def _states_named_by(table: Any, has_parents: bool) -> list[str] | None:
    """A DataFrame's columns, or the keys of the first row."""
    if has_parents and isinstance(table, Mapping):
        table = next(iter(table.values()), None)
    return [str(state) for state, _ in table.items()] if hasattr(table, "items") else None


def _slopes_named_by(table: Any) -> list[str] | None:
    """The continuous parents, if the table names the cells of a Gaussian."""
    for has_rows in (False, True):
        if {_INTERCEPT, _VARIANCE} <= set(headings := _states_named_by(table, has_rows) or ()):
            return [heading for heading in headings if heading not in (_INTERCEPT, _VARIANCE)]
    return None


def _row_name(key: Sequence[str], parents: Sequence[Variable]) -> str:
    return "row for " + ", ".join(f"{p.name}={s}" for p, s in zip(parents, key, strict=True))


def _rows(table: Any, parents: Sequence[Variable], shape: list[int]) -> dict[tuple[str, ...], Any]:
    if _is_frame(table):
        return _keyed(_frame_rows(table, parents), parents)
    if not parents:
        if isinstance(table, Mapping) and any(np.iterable(row) for row in table.values()):
            raise InputError("it has rows, but the variable has no parents")
        return {(): table}
    if isinstance(table, Mapping):
        return _keyed(list(table.items()), parents)
    cells, count = np.array(table, object), math.prod(shape[:-1])
    rows = cells.reshape(count, -1) if cells.shape == tuple(shape) else np.atleast_1d(cells)
    if len(rows) != count:
        raise InputError(
            f"its parents {listing(p.name for p in parents)} need {count:,} rows, "
            f"or the shape {tuple(shape)}, but it has the shape {cells.shape}"
        )
    return dict(zip(product(*(parent.states for parent in parents)), rows, strict=True))


def _frame_rows(frame: "pd.DataFrame", parents: Sequence[Variable]) -> list[tuple[Any, Any]]:
    wanted, named = [parent.name for parent in parents], _parents_named_by(frame)
    if named and sorted(named) != sorted(wanted):
        raise InputError(
            f"its index names {listing(named)}, but the parents are {listing(wanted) or 'none'}"
        )
    if frame.columns.has_duplicates:
        raise InputError(f"it has two columns {frame.columns[frame.columns.duplicated()][0]!r}")
    if not parents and len(frame) != 1:
        raise InputError(f"a variable without parents has one row, not {len(frame):,}")
    index = frame.index
    if len(named) > 1:
        index = index.reorder_levels([named.index(name) for name in wanted])
    return list(zip(index if parents else [()], frame.to_dict("records"), strict=True))


def _keyed(rows: list[tuple[Any, Any]], parents: Sequence[Variable]) -> dict[tuple[str, ...], Any]:
    keyed = {}
    for label, row in rows:
        key = tuple(map(str, label if isinstance(label, tuple) else [label]))
        with located(f"row {label!r}"):
            if len(key) != len(parents):
                raise InputError(f"name one state for each of {listing(p.name for p in parents)}")
            for state, parent in zip(key, parents, strict=True):
                _check_state(state, parent)
        if key in keyed:
            raise InputError(f"the {_row_name(key, parents)} is given twice")
        keyed[key] = row
    return keyed


def _check_state(state: str, variable: Variable) -> None:
    if state not in variable.states:
        hint = suggestion(state, variable.states)
        raise InputError(f"{state!r} is not a state of {variable.name!r}; {hint}")


def _numbers(row: Any) -> np.ndarray:
    try:
        return np.array(row, float)
    except (TypeError, ValueError):
        raise InputError(f"{row!r} is no list of numbers") from None


def _gaussian(row: Any, headings: Sequence[str]) -> np.ndarray:
    if hasattr(row, "items"):
        given = {str(heading): number for heading, number in row.items()}
        if sorted(given) != sorted(headings):
            raise InputError(f"it must name {listing(headings)}, not {listing(given)}")
        row = [given[heading] for heading in headings]
    if (cells := _numbers(row)).shape != (len(headings),):
        raise InputError(f"give one number for each of {listing(headings)}, not {cells.tolist()}")
    if not (np.isfinite(cells).all() and cells[-1] > 0):
        raise InputError(f"the numbers must be finite and the variance above 0: {cells.tolist()}")
    return cells


def _distribution(row: Any, child: Variable) -> np.ndarray:
    if hasattr(row, "items"):
        given = {str(state): p for state, p in row.items()}
        for state in given:
            _check_state(state, child)
        row = [given.get(state, 0) for state in child.states]
    cells = _numbers(row)
    if cells.shape != (len(child.states),):
        raise InputError(
            f"give one probability for each of {listing(child.states)}, not {cells.tolist()}"
        )
    if not (cells >= 0).all():
        raise InputError(f"{cells[~(cells >= 0)][0]} is no probability")
    if abs((total := cells.sum()) - 1) > _ROUNDING:
        raise InputError(f"the probabilities sum to {total:.7g}, not 1")
    return cells if math.isclose(total, 1, rel_tol=1e-12) else cells / total
