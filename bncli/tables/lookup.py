"""Finding the state that a value means."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from bncli.errors import InputError, listing, suggestion
from bncli.model.dataset import CODE, MISSING
from bncli.model.variable import Variable
from bncli.tables.column import Column
from bncli.tables.labels import exact_number, label_of, number_of, numbers_of, tidy
from bncli.tables.states import not_a_number

_UNKNOWN = -2
_FEW_EDGES = 16
_NO_ROWS = np.zeros(0, np.intp)


def is_blank(value: Any) -> bool:
    """Whether a value is None or NaN, or one of pandas' ways to say so."""
    if isinstance(value, str | int | float):
        return bool(value != value)
    if value is None:
        return True
    import pandas as pd

    return pd.isna(value) is True


def _bins_of(numbers: np.ndarray, edges: Sequence[float]) -> np.ndarray:
    if len(edges) > _FEW_EDGES:
        return np.searchsorted(edges, numbers)
    bins = np.zeros(len(numbers), CODE)
    for edge in edges:  # several times as fast as a search, whose branches cannot be predicted
        bins += numbers > edge
    return bins


class Lookup:
    """Takes labels, and raw numbers for a binned variable. A value is never a position."""

    def __init__(self, variable: Variable) -> None:
        self.variable = variable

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

    def code(self, value: Any) -> int:
        label = label_of(value)
        code = self._positions.get(label)
        if code is not None:
            return code
        if self.variable.edges is not None and not math.isnan(number := number_of(label.strip())):
            return bisect_left(self.variable.edges, number)
        if (code := self._positions.get(tidy(label))) is not None:
            return code
        if not math.isnan(number := exact_number(label.strip())):  # 1.0 for 1, or 1.5 for 1.50
            return self._positions_by_value.get(number, _UNKNOWN)
        if isinstance(value, str):
            return _UNKNOWN
        # A parser has turned TRUE into True: accept the one state that fits.
        folded = [state.casefold() for state in self.variable.states]
        fits = [code for code, state in enumerate(folded) if state == label.casefold()]
        return fits[0] if len(fits) == 1 else _UNKNOWN

    def codes(self, column: Column) -> tuple[np.ndarray, np.ndarray]:
        """The code of each row, and the rows whose value is no state, which are left missing."""
        column = self._suited(column)
        if column.numbers is None and tuple(column.values) == self.variable.states:
            return column.codes, _NO_ROWS
        per_value = self._codes_of_values(column)
        codes = column.spread(per_value, MISSING, CODE)
        unknown = np.flatnonzero(codes == _UNKNOWN) if _UNKNOWN in per_value else _NO_ROWS
        codes[unknown] = MISSING
        if column.numbers is not None:
            bins = _bins_of(column.numbers, self.variable.edges or ())
            np.copyto(codes, bins, where=~np.isnan(column.numbers))
        return codes, unknown

    def _suited(self, column: Column) -> Column:
        """Only bins can take numbers as they are."""
        return column.readable().as_labels() if self.variable.edges is None else column.readable()

    def _codes_of_values(self, column: Column) -> np.ndarray:
        if self.variable.edges is None:
            return np.array([self.code(value) for value in column.values], CODE)
        numbers = numbers_of(column.labels())
        codes = np.searchsorted(self.variable.edges, numbers)
        for word in np.flatnonzero(np.isnan(numbers)):
            codes[word] = self.code(column.values[word])
        return codes

    def known_codes(self, column: Column, rows_before: int = 0, remedy: str = "") -> np.ndarray:
        codes, unknown = self.codes(column)
        if len(unknown):
            column = self._suited(column)
            cause = self.complaint(column.values[column.codes[unknown[0]]])
            row = rows_before + unknown[0] + 1
            raise InputError(f"row {row}, column {column.name!r}: {cause}{remedy}")
        return codes

    def describes(self, column: Column) -> bool:
        """Whether every value in the column means a state."""
        return not len(self.codes(column)[1])

    def complaint(self, value: Any) -> str:
        label, states = label_of(value), self.variable.states
        if self.variable.edges is not None and any(map(str.isdigit, label)):
            return not_a_number(label)
        hint = suggestion(label, states)
        known = f" (its states are {listing(states)})" if hint.endswith("?") else ""
        return f"{label!r} is not a state of {self.variable.name!r}{known}; {hint}"
