"""Finding the state, and the number, that a value means."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from bncli.errors import InputError, listing, suggestion
from bncli.model.dataset import CODE, MISSING
from bncli.model.variable import Variable
from bncli.spelling import spelled
from bncli.tables.columns.column import Column
from bncli.tables.columns.labels import GROUPED_NUMBER, exact_number, label_of, number_of, tidy
from bncli.tables.table import is_numeric

LARGEST = 1e100  # of a measurement, so that sums of squares stay finite
_UNKNOWN = -2
_FEW_EDGES = 16
_NO_ROWS = np.zeros(0, np.intp)
_TRUTH = {"true": "1", "false": "0", "1": "true", "0": "false"}


def is_blank(value: Any) -> bool:
    """Whether a value is None or NaN, or one of pandas' ways to say so."""
    if isinstance(value, str | int | float):
        return bool(value != value)
    if value is None:
        return True
    import pandas as pd

    return pd.isna(value) is True


def bins_of(numbers: np.ndarray, edges: Sequence[float]) -> np.ndarray:
    if len(edges) > _FEW_EDGES:
        return np.searchsorted(edges, numbers)
    bins = np.zeros(len(numbers), CODE)
    for edge in edges:  # several times as fast as a search, whose branches cannot be predicted
        bins += numbers > edge
    return bins


class Found(NamedTuple):
    """A column as a variable takes it. The `unknown` rows mean no state, and are left missing."""

    codes: np.ndarray
    numbers: np.ndarray | None  # for a variable with a measurement
    unknown: np.ndarray
    column: Column  # whose labels they hold


class Lookup:
    """Takes labels, and numbers for a binned or continuous variable; never a state's position."""

    def __init__(self, variable: Variable) -> None:
        self.variable, self._numeric = variable, is_numeric(variable)

    @cached_property
    def _positions(self) -> dict[str, int]:
        states = self.variable.states
        tidied = {tidy(state): code for code, state in enumerate(states)}
        return {"": MISSING} | tidied | {state: code for code, state in enumerate(states)}

    @cached_property
    def _positions_by_value(self) -> dict[float, int]:
        """The states that are numbers, unless another state has the same value."""
        positions: dict[float, int] = {}
        for code, state in enumerate(self.variable.states):
            if not math.isnan(number := exact_number(state.strip())):
                positions[number] = _UNKNOWN if number in positions else code
        return positions

    @cached_property
    def _is_numbered(self) -> bool:
        """Whether most states are numbers, as those of a switch or a coarse sensor are."""
        states = self.variable.states
        return 2 * sum(not math.isnan(number_of(state)) for state in states) > len(states)

    def is_failed_reading(self, value: Any) -> bool:
        """Whether a value that is no state is a word among numbers, rather than a new state."""
        return self._numeric or (self._is_numbered and math.isnan(number_of(label_of(value))))

    def number(self, value: Any) -> float:
        """NaN unless the value is a number."""
        return min(max(number_of(label_of(value).strip()), -LARGEST), LARGEST)

    def code(self, value: Any) -> int:
        """Below `MISSING` for a value that means no state. A continuous variable's number has 0."""
        label = label_of(value)
        code = self._positions.get(label)
        if code is not None:
            return code
        if self._numeric and not math.isnan(number := number_of(label.strip())):
            return bisect_left(self.variable.edges or (), number)
        if (code := self._positions.get(tidy(label))) is not None:
            return code
        number = exact_number(label.strip())
        if (code := self._positions_by_value.get(number)) is not None:  # 1.0 for 1, 1.5 for 1.50
            return code
        return self._code_of_truth(value, label.strip() if math.isnan(number) else label_of(number))

    def _code_of_truth(self, value: Any, label: str) -> int:
        """Parsers turn TRUE into True, and True into 1: accept the one state that fits."""
        folded = [state.casefold() for state in self.variable.states]
        meant = set() if isinstance(value, str) else {label.casefold()}
        if set(folded) <= _TRUTH.keys():
            meant.add(_TRUTH.get(label.casefold(), ""))
        fits = [code for code, state in enumerate(folded) if state in meant]
        return fits[0] if len(fits) == 1 else _UNKNOWN

    def find(self, column: Column) -> Found:
        column = self._suited(column.readable())
        if column.numbers is None and tuple(column.values) == self.variable.states:
            return Found(column.codes, None, _NO_ROWS, column)
        per_value = np.array([self.code(value) for value in column.values], CODE)
        codes = column.spread(per_value, MISSING, CODE)
        unknown = np.flatnonzero(codes == _UNKNOWN) if _UNKNOWN in per_value else _NO_ROWS
        codes[unknown] = MISSING
        if column.numbers is None:
            return Found(codes, None, unknown, column)
        bins = bins_of(column.numbers, self.variable.edges or ())
        np.copyto(codes, bins, where=~np.isnan(column.numbers))
        numbers = column.numbers if self.variable.measurement else None
        if numbers is not None and (abs(numbers) > LARGEST).any():  # else a table is held twice
            numbers = numbers.clip(-LARGEST, LARGEST)
        return Found(codes, numbers, unknown, column)

    def _suited(self, column: Column) -> Column:
        """With every number among its `numbers` if the variable takes such, and else with none."""
        if not self._numeric:
            return column.as_labels()
        column = column.as_numbers()
        if all(label in self._positions for label in column.values):
            return column
        known = self.variable.measurement
        if known and abs(known.high or 0) <= 1 and any("%" in label for label in column.values):
            return column  # the model may have learned 0.13 for 13%
        from bncli.tables.columns.notation import with_plain_numbers  # its patterns slow a query

        return with_plain_numbers(
            column, "." if known and known.resolution == 1 else None
        ).as_numbers()

    def known(self, column: Column, markers: Sequence[str] | None) -> Found:
        """As `find`, but a value that means no state is refused. `markers` are as for `Table`."""
        found = self.find(column)
        if len(found.unknown):
            raise InputError(self.first_complaint(found, markers, 0))
        return found

    def first_complaint(self, found: Found, markers: Sequence[str] | None, rows_before: int) -> str:
        row, column = found.unknown[0], found.column
        cause = self.complaint(column.values[column.codes[row]], markers)
        return f"row {rows_before + row + 1}, column {column.name!r}: {cause}"

    def describes(self, column: Column) -> bool:
        """Whether every value in the column means a state."""
        return not len(self.find(column).unknown)

    def complaint(self, value: Any, markers: Sequence[str] | None = None) -> str:
        label, states = label_of(value), self.variable.states
        has_words = len(states) > len(self.variable.edges or ()) + 1
        if self._numeric and (not has_words or any(map(str.isdigit, label))):
            return not_a_number(label, markers)
        hint = suggestion(label, states)
        known = f" (its states are {listing(states)})" if hint.endswith("?") else ""
        return f"{label!r} is not a state of {self.variable.name!r}{known}; {hint}"


def not_a_number(label: str, markers: Sequence[str] | None) -> str:
    """Why a label is refused where numbers belong, and what would settle it."""
    if markers is None:
        return f"{label!r} is not a plain number, such as 1234.5"
    if GROUPED_NUMBER.fullmatch(label):
        return (
            f"{label!r} is not a plain number; say which mark is the decimal one, "
            f"with {spelled('decimal', ',')} or {spelled('decimal', '.')}"
        )
    return f"{label!r} is not a plain number; {remedy(label, markers)}"


def remedy(label: str, markers: Sequence[str] | None) -> str:
    """Only a file's cells can be called missing."""
    if markers is None:
        return "correct it"
    return f"correct it, or if it means missing, add: {spelled('na_values', [*markers, label])}"
