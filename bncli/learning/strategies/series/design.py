"""Each row beside its past, as the columns that a variable may be regressed on."""

from typing import NamedTuple

import numpy as np

from bncli.errors import TooLarge
from bncli.inference.surprise.calibration import STRETCHES, even_stretches
from bncli.model.chronology import ages_of, carried
from bncli.model.dataset import Dataset
from bncli.model.series import Lagged
from bncli.spelling import spelled

_DRIFTING = 0.3  # the share of a column's variance that lies between the means of its stretches
JUMPING = 20.0  # the kurtosis of its changes, which is 3 for normal ones
_TRENDING = 4.0  # standard errors of its mean change
ENOUGH_ROWS = 0.25  # of those that have a variable; with fewer, its blanks are not just left out
_MOST_COLUMNS = 5_000
_MOST_CELLS = 20_000_000  # of more rows, an even sample is taken


class Column(NamedTuple):
    """A variable some rows ago, or its `change` from the row before that."""

    variable: int
    lag: int
    change: bool = False


class Design:
    """A blank takes the last value before it, and `known` says where that was not needed.

    `readings` are the rows of `data` in order, with numbers as standard scores. A number is
    `sparse` if it is seldom read in two rows running, and has the mean rows from one to the next.
    """

    def __init__(self, data: Dataset, readings: np.ndarray, starts: np.ndarray, lags: int) -> None:
        self.variables, self.lags = data.variables, lags
        self.continuous = [v for v, each in enumerate(data.variables) if each.continuous]
        self.drifting = {v for v in self.continuous if lags and _drifts(readings[:, v])}
        self.trending = {v for v in self.drifting if _trends(readings[:, v])}
        gapped = [v for v in self.continuous if lags and np.isnan(readings[:, v]).any()]
        self._waits = {v: _waits(readings[:, v], starts) for v in gapped}
        self.sparse = {
            v: float(waits[waits > 0].mean())
            for v, waits in self._waits.items()
            if (waits == 1).sum() < ENOUGH_ROWS * (waits > 0).sum()
        }
        self.columns = [Column(v, lag) for lag in range(lags + 1) for v in self.continuous]
        self.columns += [Column(v, lag, True) for lag in range(lags) for v in sorted(self.drifting)]
        self.labels = [
            Lagged(v, lag)
            for lag in range(lags + 1)
            for v, each in enumerate(data.variables)
            if not each.continuous
        ]
        if (width := len(self.columns) + len(self.labels)) > _MOST_COLUMNS:
            raise TooLarge(
                f"{len(data.variables):,} variables with {lags:,} lags give {width:,} possible "
                f"parents, and the limit is {_MOST_COLUMNS:,}; lower {spelled('lags')}"
            )
        stretches, rows = even_stretches(len(starts)), np.flatnonzero(ages_of(starts) >= lags)
        if len(rows) * width > _MOST_CELLS:  # at random, since a fixed stride could meet a cycle
            rows = np.sort(np.random.default_rng(0).choice(rows, _MOST_CELLS // width, False))
        self.stretches, self.weights = stretches[rows], data.row_weights()[rows]
        self._rows, self._known = rows, ~np.isnan(readings.T)
        self._filled = np.nan_to_num([carried(column) for column in readings.T])
        self.numbers = np.array([self._values(c) for c in self.columns]).reshape(-1, len(rows))
        self.codes = {label: self._values(Column(*label)).astype(np.int16) for label in self.labels}

    def _values(self, column: Column) -> np.ndarray:
        values, rows = self._filled[column.variable], self._rows - column.lag
        if not column.change:
            return values[rows]
        changes = values[rows] - values[rows - 1]
        if wait := self.sparse.get(column.variable):
            return _over_equal_waits(changes, self._waits[column.variable][rows], wait)
        return changes

    def plain_variance(self, v: int) -> float:
        """Of the errors of its mean or of its last value, whichever foretells it better."""
        now = self._values(Column(v, 0))
        errors = [now - now.mean(), *([self._values(Column(v, 0, True))] if self.lags else [])]
        read = self.known([Lagged(v, 0)])
        return min(float(read @ each**2) for each in errors) / max(int(read.sum()), 1)

    def known(self, cells: list[Lagged]) -> np.ndarray:
        """Whether each row has all of these."""
        return np.all([self._known[v, self._rows - lag] for v, lag in cells], axis=0)

    def follows_itself(self, v: int) -> np.ndarray:
        """Whether each row has it, and had it in the row before; if sparse, in any row before."""
        if v in self.sparse:
            return self._waits[v][self._rows] > 0
        return self.known([Lagged(v, 0), Lagged(v, 1)])


def cells_of(column: Column) -> list[Lagged]:
    return [Lagged(column.variable, column.lag + back) for back in range(1 + column.change)]


def kurtosis(errors: np.ndarray, weights: np.ndarray | None = None, floor: float = 0.0) -> float:
    """About 0. The variance is at least `floor`, so that rounding makes no tails."""
    variance = max(float(np.average(errors**2, weights=weights)), floor, 1e-100)
    return float(np.average((errors**2 / variance) ** 2, weights=weights))


def _drifts(column: np.ndarray) -> bool:
    """Whether it has no level to return to: it wanders, or stays where rare jumps take it."""
    known = column[~np.isnan(column)]
    if len(known) < STRETCHES:
        return False
    means = [part.mean() for part in np.array_split(known, STRETCHES)]
    changes = np.diff(known)
    jumps = changes.var() < known.var() and kurtosis(changes) > JUMPING
    return bool(jumps or np.var(means) > _DRIFTING * known.var())


def _trends(column: np.ndarray) -> bool:
    """Whether it keeps going one way, as a counter does, so that new rows will leave its range."""
    changes = np.diff(column[~np.isnan(column)])
    return bool(abs(changes.mean()) * np.sqrt(len(changes)) > _TRENDING * changes.std())


def _waits(column: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The rows since the last reading of its series; 0 for a blank, and for the first reading."""
    read, waits = np.flatnonzero(~np.isnan(column)), np.zeros(len(column), np.int32)
    waits[read[1:]] = np.diff(read) * (np.diff(starts.cumsum()[read]) == 0)
    return waits


def _over_equal_waits(changes: np.ndarray, waits: np.ndarray, usual: float) -> np.ndarray:
    """A random walk's changes as they would be after the `usual` wait; 0 where there is none."""
    rate = changes[waits > 0].sum() / max(waits.sum(), 1)
    return (waits > 0) * (rate * usual + (changes - rate * waits) * np.sqrt(usual / waits.clip(1)))
