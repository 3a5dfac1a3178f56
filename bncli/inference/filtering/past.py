"""What is believed of the last rows, where some of their cells were blank."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import NamedTuple

import numpy as np

from bncli.model.series import Lagged, Series
from bncli.model.variable import Variable


@dataclass(frozen=True)
class Past:
    """Row 0 of `values` is for the row to come, and row k is k rows before it.

    Blank numbers are jointly Gaussian, with their means in `values`. Blank labels are NaN there,
    and are taken as independent of each other and of the numbers.
    """

    values: np.ndarray  # [lag, variable]
    blanks: np.ndarray = field(default_factory=lambda: np.zeros(0, int))  # places in `values.flat`
    covariance: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)))
    beliefs: dict[Lagged, np.ndarray] = field(default_factory=dict)


class Update(NamedTuple):
    """A row's numbers, given the past and those of them that were read."""

    past: Past  # with the row itself in row 0
    variances: np.ndarray  # [variable]
    log_density: float


class Kalman:
    """A Kalman filter whose state is only the blank cells, so that its cost follows their number.

    Where a parent is a blank label, the tables of its states are averaged.
    """

    def __init__(self, variables: Sequence[Variable], series: Series) -> None:
        self._variables, self._series = variables, series
        self._numbers = np.flatnonzero([variable.continuous for variable in variables])
        self._labels, self._places = {}, {}
        for v in self._numbers.tolist():
            family = series.parents[v]
            self._labels[v] = [p for p in family if not variables[p.variable].continuous]
            self._places[v] = [
                lag * len(variables) + u for u, lag in family if variables[u].continuous
            ]
        self._fixed: tuple[np.ndarray, ...] | None = None

    def update(self, past: Past, row: np.ndarray, beliefs: dict[Lagged, np.ndarray]) -> Update:
        """`beliefs` are those about the row's own blank labels."""
        values, beliefs = past.values.copy(), past.beliefs | beliefs
        values[0], numbers = row, self._numbers
        intercepts, slopes, mixing, noise = self._equations(values, beliefs)
        earlier = np.nan_to_num(values.ravel())
        means = np.append(earlier[past.blanks], intercepts + slopes @ earlier)
        gains = np.vstack([np.eye(len(past.blanks)), slopes[:, past.blanks]])
        joint = gains @ past.covariance @ gains.T
        joint[len(past.blanks) :, len(past.blanks) :] += (mixing * noise) @ mixing.T
        read = np.append(np.zeros(len(past.blanks), bool), ~np.isnan(row[numbers]))
        cells = np.append(past.blanks, numbers)
        errors, within = row[cells[read]] - means[read], joint[read]
        solved = np.linalg.solve(within[:, read], np.column_stack([errors, within[:, ~read]]))
        values.flat[cells[~read]] = means[~read] + within[:, ~read].T @ solved[:, 0]
        covariance = joint[~read][:, ~read] - within[:, ~read].T @ solved[:, 1:]
        covariance = (covariance + covariance.T) / 2
        variances = np.zeros(values.size)
        variances[cells[~read]] = covariance.diagonal().clip(1e-300)
        volume = np.linalg.slogdet(2 * math.pi * within[:, read])[1]
        after = Past(values, cells[~read], covariance, beliefs)
        return Update(after, variances[: len(row)], -(errors @ solved[:, 0] + volume) / 2)

    def _equations(
        self, values: np.ndarray, beliefs: dict[Lagged, np.ndarray]
    ) -> tuple[np.ndarray, ...]:
        """The row's numbers are intercepts + slopes @ past + mixing @ errors of variance noise."""
        if self._fixed:
            return self._fixed
        count = len(self._numbers)
        intercepts, noise, slopes = np.empty(count), np.empty(count), np.zeros((count, values.size))
        for i, v in enumerate(self._numbers.tolist()):
            line = self._line(v, values, beliefs)
            intercepts[i], slopes[i, self._places[v]], noise[i] = line[0], line[1:-1], line[-1]
        mixing = np.linalg.inv(np.eye(count) - slopes[:, self._numbers])
        slopes[:, self._numbers] = 0.0
        equations = mixing @ intercepts, mixing @ slopes, mixing, noise
        if not any(self._labels.values()):
            self._fixed = equations
        return equations

    def _line(self, v: int, values: np.ndarray, beliefs: dict[Lagged, np.ndarray]) -> np.ndarray:
        labels = self._labels[v]
        states = (slice(None) if p in beliefs else int(values[p.lag, p.variable]) for p in labels)
        lines = self._series.tables[v][tuple(states)]
        if lines.ndim == 1:
            return lines
        weights = reduce(np.multiply.outer, [beliefs[p] for p in labels if p in beliefs]).ravel()
        lines = lines.reshape(len(weights), -1)
        line, given = weights @ lines, values.ravel()[self._places[v]]
        last = values[1].ravel()[np.array(self._places[v], int) % values.shape[1]]
        means = (lines - line)[:, :-1] @ np.append(
            1.0, np.nan_to_num(np.where(np.isnan(given), last, given))
        )
        line[-1] += weights @ means**2  # how far the states' means lie apart
        return line


def advanced(past: Past, depths: np.ndarray) -> Past:
    """One row later. Doubt is forgotten beyond each variable's longest lag, its depth."""
    count = past.values.shape[1]
    kept = past.blanks // count < depths[past.blanks % count]
    beliefs = {Lagged(v, lag + 1): p for (v, lag), p in past.beliefs.items() if lag < depths[v]}
    values = np.vstack([past.values[:1], past.values[:-1]])
    return Past(values, past.blanks[kept] + count, past.covariance[kept][:, kept], beliefs)
