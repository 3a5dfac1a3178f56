"""One variable's regression on its parents: its table, and its errors on rows not fitted."""

from typing import NamedTuple

import numpy as np

from bncli.inference.surprise.calibration import STRETCHES
from bncli.learning.continuous.estimator import fit_gaussian
from bncli.learning.fit.counts import smooth
from bncli.learning.strategies.series.design import ENOUGH_ROWS, Column, Design, cells_of
from bncli.model.series import Family, Lagged
from bncli.scoring.moments import configurations_of, moments_of


class Choice(NamedTuple):
    """`child` is a variable, or its change. A label has no `columns`."""

    child: Column
    labels: tuple[Lagged, ...] = ()
    columns: tuple[int, ...] = ()  # places in the design


def family_of(design: Design, choice: Choice) -> Family:
    columns = [choice.child, *(design.columns[c] for c in choice.columns)]
    numbers = {cell for column in columns for cell in cells_of(column)}
    return (*choice.labels, *sorted(numbers - {Lagged(choice.child.variable, 0)}))


def configurations(design: Design, labels: tuple[Lagged, ...]) -> tuple[np.ndarray, int]:
    codes = np.array([design.codes[label] for label in labels]).reshape(-1, len(design.weights))
    cards = [design.variables[u].card for u, _ in labels]
    return configurations_of(codes, cards, range(len(labels)))


class Regression:
    """Rows with a blank parent are left out, unless that would leave too few."""

    def __init__(self, design: Design, choice: Choice, floor: float, pseudo_count: float) -> None:
        self._design, self._choice, self._floor, self._prior = design, choice, floor, pseudo_count
        self._variable = design.variables[choice.child.variable]
        self.family = family_of(design, choice)
        v = choice.child.variable
        read = design.known([Lagged(v, 0)])
        whole = read & design.known(list(self.family)) if self.family else read
        self._wait = design.sparse.get(v) if Lagged(v, 1) in self.family else None
        if self._wait or whole.sum() < ENOUGH_ROWS * read.sum():
            # A change over several rows must not be fitted as that of one.
            own_past = self._variable.continuous and Lagged(v, 1) in self.family
            whole = design.follows_itself(v) if own_past else read
        self._weights = design.weights * whole
        self._cards = [design.variables[u].card for u, _ in choice.labels]
        self._places, count = configurations(design, choice.labels)
        places, count = design.stretches * count + self._places, STRETCHES * count
        if self._variable.continuous:
            self._values = design.numbers[[*choice.columns, design.columns.index(choice.child)]]
            sums = moments_of(self._values, self._weights, places, count)
        else:
            self._values, card = design.codes[Lagged(*choice.child[:2])], self._variable.card
            sums = np.bincount(places * card + self._values, self._weights, count * card)
            sums = sums.reshape(-1, card)
        self._sums = sums.reshape(STRETCHES, *self._cards, *sums.shape[1:])

    def _fitted(self, without: int | None) -> np.ndarray:
        """The table over the design's columns, from all stretches but one."""
        sums = self._sums[np.arange(STRETCHES) != without].sum(0)
        if self._variable.continuous:
            return fit_gaussian(sums, self._floor, self._prior)
        return smooth((sums,), self._prior)[0]

    def loss(self, stretch: int) -> float:
        """In nats a row, on a stretch that is not fitted. Numbers get the variance that suits it,
        so that one wild row does not decide."""
        rows = self._rows(stretch)
        if not len(rows):
            return 0.0
        table = self._table_rows(stretch, rows)
        if self._variable.continuous:
            squares = np.average(self._errors(table, rows) ** 2, weights=self._weights[rows])
            return float(np.log(max(squares, self._floor)) / 2)
        chances = table[np.arange(len(rows)), self._values[rows]].clip(1e-12)
        return float(np.average(-np.log(chances), weights=self._weights[rows]))

    def squares(self, stretch: int) -> tuple[float, float]:
        """Of a number, on a stretch that is not fitted: its squared errors, and the rows."""
        rows = self._rows(stretch)
        errors, weights = self._errors(self._table_rows(stretch, rows), rows), self._weights[rows]
        return float(weights @ errors**2), float(weights.sum())

    def table(self, without: int | None, variance: float) -> np.ndarray:
        """Over `family`, with at least this variance on average. A slope on a change is two on
        levels."""
        table = self._fitted(without)
        if not self._variable.continuous:
            return table
        numbers = self.family[len(self._cards) :]
        wide = np.zeros((*self._cards, len(numbers) + 2))
        rows = self._sums[..., 0, 0].sum(0) + 1e-300
        widening = max(variance / np.average(table[..., -1], weights=rows), 1.0)
        wide[..., 0], wide[..., -1] = table[..., 0], table[..., -1] * widening
        for place, c in enumerate(self._choice.columns, 1):
            for sign, cell in zip((1, -1), cells_of(self._design.columns[c]), strict=False):
                wide[..., 1 + numbers.index(cell)] += sign * table[..., place]
        for cell in cells_of(self._choice.child)[1:]:
            wide[..., 1 + numbers.index(cell)] += 1
        return _for_one_row(wide, self._wait) if self._wait else wide

    def _rows(self, stretch: int) -> np.ndarray:
        return np.flatnonzero((self._design.stretches == stretch) & (self._weights > 0))

    def _table_rows(self, stretch: int, rows: np.ndarray) -> np.ndarray:
        table = self._fitted(stretch)
        return table.reshape(-1, table.shape[-1])[self._places[rows]]

    def _errors(self, table: np.ndarray, rows: np.ndarray) -> np.ndarray:
        values = self._values[:, rows]
        return values[-1] - table[:, 0] - np.einsum("rc,cr->r", table[:, 1:-1], values[:-1])


def _for_one_row(table: np.ndarray, rows: float) -> np.ndarray:
    """The autoregression that, applied so many rows running, gives this one of a single lag."""
    intercept, slope, variance = table
    slope = max(slope, 0.0) ** (1 / rows)

    def summed(ratio: float) -> float:
        return rows if abs(ratio - 1) < 1e-9 else (1 - ratio**rows) / (1 - ratio)

    return np.array([intercept / summed(slope), slope, variance / summed(slope**2)])
