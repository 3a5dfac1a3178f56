"""What every reader fills in: variables and tables by name, in any order, checked in one place."""

import math
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bncli.errors import InputError, TooLarge, listing, located
from bncli.formats import portable
from bncli.limits import MAX_VARIABLES
from bncli.model.network import Network, check_structure, table_shape
from bncli.model.variable import Variable, position_of
from bncli.progress import note

_EXACT = 1e-12  # rows this close to 1 are left alone, so that numbers reload exactly
_UNREMARKABLE = 1e-5  # what printing six digits can cost
_ROUNDED = 2e-3
_MOST_PARENTS = 63  # numpy's limit on axes; only one-state parents can come near it

# Makes a table, with the child varying fastest, given the family: the parents, then the child.
TableMaker = Callable[[Sequence[Variable]], np.ndarray]


class _Definition(NamedTuple):
    parents: Sequence[str]
    make: TableMaker
    place: str


class Draft:
    """A network being read. No table is made until the size of all of them is known to be fine.

    With `weights`, the format lets a row have any positive sum.
    """

    def __init__(self, name: str = "", weights: bool = False) -> None:
        self.name = name
        self._tolerance = sys.float_info.max if weights else _ROUNDED
        self._variables: list[Variable] = []
        self._properties: list[Mapping[str, str]] = []
        self._positions: dict[str, int] = {}
        self._definitions: dict[str, _Definition] = {}

    def declare(self, variable: Variable, properties: Mapping[str, str] | None = None) -> None:
        if variable.name in self._positions:
            raise InputError(f"two variables are named {variable.name!r}")
        if len(self._variables) == MAX_VARIABLES:
            raise TooLarge(f"there are more than {MAX_VARIABLES:,} variables, which is the limit")
        self._positions[variable.name] = len(self._variables)
        self._variables.append(variable)
        self._properties.append(properties or {})

    def declares(self, name: str) -> bool:
        return name in self._positions

    def define(self, child: str, parents: Sequence[str], make: TableMaker, place: str = "") -> None:
        if child in self._definitions:
            raise InputError(f"variable {child!r} has two tables")
        self._definitions[child] = _Definition(parents, make, place)

    def network(self) -> Network:
        if not self._variables:
            raise InputError("no variables were found; is the file in the format of its extension?")
        parents = self._parents()
        check_structure(self._variables, parents)
        made = [self._table([*family, v]) for v, family in enumerate(parents)]
        _note_misses(dict(zip(self._positions, (off for _, off in made), strict=True)))
        variables, order, hidden = portable.restore(self._variables, self._properties)
        tables = tuple(table for table, _ in made)
        return Network(variables, parents, tables, self.name or "network", order, hidden=hidden)

    def _parents(self) -> tuple[tuple[int, ...], ...]:
        found = {}
        for child, (parents, _, place) in self._definitions.items():
            with located(_table_place(child, place)):
                v, *others = (position_of(name, self._positions) for name in (child, *parents))
            found[v] = tuple(others)
        for name, v in self._positions.items():
            if v not in found:
                raise InputError(f"variable {name!r} has no table of probabilities")
        return tuple(found[v] for v in range(len(found)))

    def _table(self, members: list[int]) -> tuple[np.ndarray, float]:
        """A family's table, and by how much its rows missed 1."""
        family = [self._variables[v] for v in members]
        definition = self._definitions[family[-1].name]
        with located(_table_place(family[-1].name, definition.place)):
            if len(definition.parents) > _MOST_PARENTS:
                raise TooLarge(f"a variable may have at most {_MOST_PARENTS} parents")
            if family[-1].continuous:
                shape = table_shape(self._variables, members[:-1], members[-1])
                return _shaped(definition.make(family), shape), 0.0
            rows = as_rows(definition.make(family), family)
            off = renormalise(rows, lambda row: row_name(family, row), self._tolerance)
        return rows.reshape(shape_of(family)), off


def _note_misses(misses: Mapping[str, float]) -> None:
    if scaled := [name for name, off in misses.items() if off > _ROUNDED + _EXACT]:
        note(f"rows that do not sum to 1 were scaled to 1, in the tables of {listing(scaled)}")
    elif (worst := max(misses.values())) > _UNREMARKABLE:
        note(f"rows of probabilities that missed 1 by up to {worst:.1g} were renormalised")


def _table_place(child: str, place: str) -> str:
    return f"the table of {child!r}" + (f" ({place})" if place else "")


def counted_variable(name: str, states: Sequence[str], count: int) -> Variable:
    """A variable of a format that gives the number of states as well as their names."""
    if len(states) != count:
        raise InputError(f"variable {name!r} declares {count} states but lists {len(states)}")
    return Variable(name, tuple(states))


def shape_of(family: Sequence[Variable]) -> list[int]:
    return [len(variable.states) for variable in family]


def row_name(family: Sequence[Variable], row: int) -> str:
    """A row for a message, by the states of the parents."""
    given: list[str] = []
    for parent in reversed(family[:-1]):
        row, state = divmod(row, len(parent.states))
        given.insert(0, f"{parent.name}={parent.states[state]}")
    return f"the row for {', '.join(given)}" if given else "its row"


def as_rows(values: np.ndarray, family: Sequence[Variable]) -> np.ndarray:
    """One row for each joint state of the parents."""
    return _shaped(values, shape_of(family)).reshape(-1, family[-1].card)


def _shaped(values: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    if values.size != math.prod(shape):
        raise InputError(f"it has {values.size:,} numbers, but needs {math.prod(shape):,}")
    return values.reshape(shape)


def renormalise(
    rows: np.ndarray, name_of: Callable[[int], str], tolerance: float = _ROUNDED
) -> float:
    """Mend rounded rows in place, refuse rows that are further off, and return the largest miss."""
    outside = ~((rows >= 0) & (rows < np.inf))
    if outside.any():
        row, column = np.argwhere(outside)[0]
        raise InputError(f"{name_of(row)} holds {rows[row, column]:g}, which is no probability")
    with np.errstate(over="ignore"):
        sums = rows.sum(1)
    off = abs(sums - 1)
    if (wrong := np.flatnonzero((off > tolerance + _EXACT) | (sums == 0))).size:
        raise InputError(f"{name_of(wrong[0])} sums to {sums[wrong[0]]:.6g}, not to 1")
    rounded = off > _EXACT
    rows[rounded] /= sums[rounded, None]
    return float(off.max())


def numbers(words: Sequence[str]) -> np.ndarray:
    try:
        return np.array(words, dtype=np.float64)
    except ValueError:
        wrong = next(word for word in words if not _is_number(word))
        raise InputError(f"{wrong[:40]!r} is not a number") from None


def _is_number(word: str) -> bool:
    try:
        float(word)
    except ValueError:
        return False
    return True


def listed(words: Sequence[str]) -> TableMaker:
    """The maker of a table whose numbers stand in our own order."""
    return lambda family: numbers(words)


def unsupported(kind: str, name: str) -> InputError:
    """The refusal of a node that is no discrete chance variable."""
    diagram = ", so this is an influence diagram" if kind in ("decision", "utility") else ""
    return InputError(
        f"{name!r} is a node of type {kind!r}{diagram}; "
        "bncli reads networks of discrete chance variables only"
    )


def row_texts(table: np.ndarray, separator: str = " ") -> Iterator[str]:
    """Each row of a table, in digits that reload exactly."""
    return (separator.join(map(repr, row)) for row in table.reshape(-1, table.shape[-1]).tolist())
