"""What is known of one case, and the numbers of many."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

# As `Dataset.numbers`. A number counts only where its variable's code is not `MISSING`.
Numbers = Mapping[int, np.ndarray]
NO_NUMBERS: Numbers = MappingProxyType({})


class Findings(NamedTuple):
    """A state or `MISSING` for each variable, and for some a log weight for each state.

    A measurement may have its number too, beside the code of its bin, or 0 if it is continuous.
    """

    codes: np.ndarray
    log_likelihoods: Mapping[int, np.ndarray] = MappingProxyType({})
    numbers: Mapping[int, float] = MappingProxyType({})

    @property
    def variables(self) -> list[int]:
        """Those of which something is known."""
        return [*np.flatnonzero(self.codes >= 0).tolist(), *self.log_likelihoods]

    @property
    def case(self) -> tuple[np.ndarray, Numbers]:
        """The codes and numbers of a batch of one."""
        return self.repeated(1)

    def repeated(self, rows: int) -> tuple[np.ndarray, Numbers]:
        numbers = {v: np.full(rows, float(x)) for v, x in self.numbers.items()}
        return self.codes[:, None].repeat(rows, 1), numbers


def observed(codes: np.ndarray, numbers: Numbers, v: int) -> np.ndarray:
    """A new array of one variable's numbers, with NaN wherever there is none that counts."""
    return np.where(codes[v] >= 0, numbers.get(v, np.nan), np.nan)


def of_rows(numbers: Numbers, rows: np.ndarray | slice) -> Numbers:
    return {v: column[rows] for v, column in numbers.items()}
