"""Standard scores, in which continuous variables are learned, and the way back to their units."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bncli.model.dataset import MISSING, Dataset
from bncli.model.measurement import Measurement

_LEAST_VARIANCE = 1e-10  # of a standard score: moments cannot tell a smaller one from 0
_ROUNDING = 1e-14  # of a parent's mean: no finer step survives in an intercept
_FARTHEST = 1e100  # a held-out score is kept within this, so that it can be squared


class Scales:
    """For each continuous variable, the mean and deviation of its warped numbers in some rows.

    `floors` are the least variances of the standard scores: that of rounding to the resolution.
    """

    def __init__(self, data: Dataset) -> None:
        self.variables = data.variables
        self._measurements = {
            v: variable.measurement or Measurement()
            for v, variable in enumerate(data.variables)
            if variable.continuous
        }
        self._means, self._deviations = np.zeros(len(data.cards)), np.ones(len(data.cards))
        self.floors: dict[int, float] = {}
        for v, measurement in self._measurements.items():
            known = data.codes[v] != MISSING
            weights, step = data.row_weights()[known], _step(measurement)
            if (total := weights.sum()) > 0:
                z = measurement.warped(data.numbers[v][known])
                self._means[v] = mean = z[0] + weights @ (z - z[0]) / total
                deviation = math.sqrt(weights @ (z - mean) ** 2 / total)
                self._deviations[v] = deviation or min(max(step, 1 / _FARTHEST), 1.0)
            self.floors[v] = min(step / self._deviations[v], 1e3) ** 2 / 12
        rounding = min(_ROUNDING * abs(self._means / self._deviations).max(), 0.01)
        least = max(rounding**2, _LEAST_VARIANCE)
        self.floors = {v: max(floor, least) for v, floor in self.floors.items()}

    def numbers(self, data: Dataset, v: int) -> np.ndarray:
        """The standard scores of a column, with NaN for a blank."""
        with np.errstate(over="ignore"):
            z = (self._measurements[v].warped(data.numbers[v]) - self._means[v]) / self._deviations[
                v
            ]
        return np.where(data.codes[v] == MISSING, np.nan, z.clip(-_FARTHEST, _FARTHEST))

    def log_slopes(self, data: Dataset, v: int) -> np.ndarray:
        """What turns the log-density of each row's standard score into that of its number."""
        slopes = self._measurements[v].log_slope(data.numbers[v]) - math.log(self._deviations[v])
        return np.where(data.codes[v] == MISSING, 0.0, slopes)

    def standardised(self, data: Dataset) -> Dataset:
        """The rows as standard scores, without warps. A variable's `floor_of` is then its floor.

        Binned variables lose their numbers, which tell nothing about any table.
        """
        variables = tuple(
            replace(variable, measurement=Measurement(math.sqrt(12 * self.floors[v])))
            if variable.continuous
            else replace(variable, measurement=None)
            for v, variable in enumerate(self.variables)
        )
        numbers = {v: self.numbers(data, v) for v in self._measurements}
        return replace(data, variables=variables, numbers=numbers)

    def in_units(self, v: int, parents: Sequence[int], table: np.ndarray) -> np.ndarray:
        """A table of standard scores as a network has it. A discrete variable's stays as it is."""
        if v not in self._measurements:
            return table
        regressors = [u for u in parents if u in self._measurements]
        table = table * self._deviations[v]
        table[..., 1:-1] /= self._deviations[regressors]
        table[..., 0] += self._means[v] - table[..., 1:-1] @ self._means[regressors]
        table[..., -1] *= self._deviations[v]
        return table


def floor_of(measurement: Measurement | None) -> float:
    """The variance of rounding to the resolution, on the warped scale."""
    return _step(measurement or Measurement()) ** 2 / 12


def _step(measurement: Measurement) -> float:
    """The resolution on the warped scale, where that is steepest."""
    if not measurement.warp:
        return measurement.resolution
    runs, rises = np.diff(measurement.warp, axis=0).T
    return float((rises * (measurement.resolution / runs)).max())
