"""Finding the state that a value means."""

import math
from bisect import bisect_left
from functools import cached_property
from typing import Any

import numpy as np

from bncli.errors import InputError, listing, suggestion
from bncli.model.dataset import CODE, MISSING
from bncli.model.variable import Variable
from bncli.tables.column import Column
from bncli.tables.labels import label_of, number_of, numbers_of, tidy
from bncli.tables.states import not_a_number

_UNKNOWN = -2
_NO_ROWS = np.zeros(0, np.intp)


def is_blank(value: Any) -> bool:
    """Whether a value is None or NaN, or one of pandas' ways to say so."""
    if isinstance(value, str | int | float):
        return bool(value != value)
    if value is None:
        return True
    import pandas as pd

    return pd.isna(value) is True


class Lookup:
    """Takes labels, and raw numbers for a binned variable. A value is never a position."""

    def __init__(self, variable: Variable) -> None:
        self.variable = variable

    @cached_property
    def _positions(self) -> dict[str, int]:
        states = self.variable.states
        tidied = {tidy(state): code for code, state in enumerate(states)}
        return {"": MISSING} | tidied | {state: code for code, state in enumerate(states)}

    def code(self, value: Any) -> int:
        label = label_of(value)
        code = self._positions.get(label)
        if code is not None:
            return code
        if self.variable.edges is not None and not math.isnan(number := number_of(label.strip())):
            return bisect_left(self.variable.edges, number)
        if isinstance(value, str):
            return self._positions.get(tidy(label), _UNKNOWN)
        # A parser has turned TRUE into True, or 1.50 into 1.5: accept the one state that fits.
        fits = [
            code
            for code, state in enumerate(self.variable.states)
            if state.casefold() == label.casefold() or number_of(state) == number_of(label)
        ]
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
            bins = np.searchsorted(self.variable.edges or (), column.numbers)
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
