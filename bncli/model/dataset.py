"""Cases as integer codes."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from bncli.model.clock import Clock
from bncli.model.variable import Variable

MISSING = -1
CODE = np.int16


@dataclass(frozen=True, eq=False)
class Dataset:
    """`codes[v, row]` indexes the states of variable v, or is `MISSING`.

    Codes are C-ordered 16-bit integers, so each variable's column is contiguous. A row of weight
    3 counts as three rows; `weights` is None where every row counts once.

    `numbers[v]` has a float for each row, if variable v has a measurement: in the data's units,
    and NaN for a blank or a word. A continuous variable's code is 0 where it has a number.
    Rows with the same number in `groups` belong together. `times` are in seconds, or count rows,
    as the `clock` says.
    """

    variables: tuple[Variable, ...]
    codes: np.ndarray
    weights: np.ndarray | None = None
    numbers: Mapping[int, np.ndarray] = field(default_factory=dict)
    groups: np.ndarray | None = None
    times: np.ndarray | None = None
    clock: Clock | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "codes", np.ascontiguousarray(self.codes, CODE))

    @property
    def rows(self) -> int:
        return int(self.codes.shape[1])

    @cached_property
    def total_weight(self) -> float:
        """The N of the scores."""
        return float(self.rows if self.weights is None else self.weights.sum())

    @cached_property
    def cards(self) -> tuple[int, ...]:
        return tuple(variable.card for variable in self.variables)

    @cached_property
    def complete(self) -> bool:
        return bool(self.codes.min(initial=0) != MISSING)

    def row_weights(self) -> np.ndarray:
        return np.ones(self.rows) if self.weights is None else self.weights

    def take_rows(self, rows: np.ndarray | slice) -> "Dataset":
        weights, groups, times = (
            None if each is None else each[rows] for each in (self.weights, self.groups, self.times)
        )
        numbers = {v: column[rows] for v, column in self.numbers.items()}
        codes = self.codes[:, rows]
        return Dataset(self.variables, codes, weights, numbers, groups, times, self.clock)

    def take_variables(self, chosen: list[int]) -> "Dataset":
        variables = tuple(self.variables[v] for v in chosen)
        numbers = {place: self.numbers[v] for place, v in enumerate(chosen) if v in self.numbers}
        return replace(self, variables=variables, codes=self.codes[chosen], numbers=numbers)
