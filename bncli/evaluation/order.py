"""What the order of a table's rows shows: whether neighbours are alike, and for how long."""

from typing import NamedTuple

import numpy as np

from bncli.evaluation.copies import row_keys
from bncli.model.dataset import Dataset

_LEAST_ROWS, _SCREENED_PAIRS, _MOST_PAIRS, _MOST_COLUMNS = 50, 300, 4000, 200
_ALIKE, _ALIKE_IN_ONE_COLUMN = 0.2, 0.5  # by how much less neighbours differ than any two rows
_LEAST_SPANS = 100  # a table of fewer has not shown all that its later rows may do
_LEAST_SECTION = 20  # rows for each value of the columns that a table is sorted by
_MOST_CLASS_RUNS = 3  # for each class, in a table that was joined from sorted ones
_BINS = 8  # of equal count, in which numbers are compared


class Order(NamedTuple):
    alike: bool = False  # neighbours tell about each other
    drifting: bool = False  # and for so long that later rows may be unlike all earlier ones
    span: float = 1.0  # about how many neighbouring rows say as much as one row by itself


def order_of(data: Dataset, classes: np.ndarray | None = None) -> Order:
    """Being sorted by a few columns is no order, and neither is a frequency table written out."""
    if (likeness := _likeness_if_alike(data, classes)) is None:
        return Order()
    # In a series, what looked like sort keys are slow sensors, and their runs would hide the drift.
    across = _Likeness(likeness.columns, np.append(0, _class_runs(classes, data.rows).cumsum()))
    lags = np.unique(np.geomspace(1, data.rows / 5, 24).astype(int))
    curve = np.minimum.accumulate([max(across.at(lag)[0], 0.0) for lag in lags])
    span = 1 + 2 * float(np.interp(np.arange(1, lags[-1] + 1), lags, curve).sum())
    wanders = likeness.at(max(data.rows // _LEAST_SPANS, _LEAST_SECTION))[1] > _ALIKE_IN_ONE_COLUMN
    return Order(True, bool(_LEAST_SPANS * span > data.rows or wanders), span)


def neighbours_are_alike(data: Dataset) -> bool:
    return _likeness_if_alike(data, None) is not None


def _likeness_if_alike(data: Dataset, classes: np.ndarray | None) -> "_Likeness | None":
    if data.rows < _LEAST_ROWS or not _may_be_alike(data) or _is_frequency_table(data):
        return None
    columns = _comparable(data)
    varying = columns[columns.min(1) < columns.max(1)]
    likeness = _Likeness(*_without_sort_keys(varying, _class_runs(classes, data.rows)))
    overall, in_one_column = likeness.at(1)
    return likeness if overall > _ALIKE or in_one_column > _ALIKE_IN_ONE_COLUMN else None


def _may_be_alike(data: Dataset) -> bool:
    """A look at a few pairs of neighbours, which spares most tables all further work."""
    firsts = np.arange(0, data.rows - 1, 1 + data.rows // _SCREENED_PAIRS)
    columns = _comparable(data.take_rows(np.append(firsts, firsts + 1)))
    first, second = np.split(columns, 2, axis=1)
    others = np.random.default_rng(0).permutation(len(firsts))
    near, far = (first != second).sum(1), (first != second[:, others]).sum(1)
    overall, in_one_column = _likeness(near, far, 2.5)
    return overall > _ALIKE / 2 or in_one_column > _ALIKE_IN_ONE_COLUMN / 2


def _likeness(near: np.ndarray, far: np.ndarray, errors: float) -> tuple[float, float]:
    """One less the ratio of two counts of differences, for each column: over all columns, and in
    the column where it is highest after so many standard errors are taken off."""
    surely = (far - near - errors * np.sqrt(far + near)) / far.clip(1)
    return float((far.sum() - near.sum()) / max(far.sum(), 1)), float(surely.max(initial=0))


def _class_runs(classes: np.ndarray | None, rows: int) -> np.ndarray:
    """Where a new class begins, if the table is sorted by class."""
    if classes is not None:
        starts = classes[1:] != classes[:-1]
        if starts.sum() < min(
            _MOST_CLASS_RUNS * len(np.unique(classes)), 2 * rows / _LEAST_SECTION
        ):
            return starts
    return np.zeros(rows - 1, bool)


def _is_frequency_table(data: Dataset) -> bool:
    """Whether most cases repeat a row, and the copies of a row are never apart."""
    if data.numbers and any(variable.continuous for variable in data.variables):
        return False
    keys = row_keys(data)
    runs = keys[np.append(True, keys[1:] != keys[:-1])]
    return 2 * len(runs) <= data.total_weight and len(np.unique(runs)) == len(runs)


def _comparable(data: Dataset) -> np.ndarray:
    """`[column, row]`, for some of the columns, with continuous ones cut into bins."""
    chosen = np.arange(0, len(data.variables), 1 + len(data.variables) // _MOST_COLUMNS)
    columns = data.codes[chosen]
    for place, v in enumerate(chosen.tolist()):
        if data.variables[v].continuous and (seen := columns[place] == 0).any():
            numbers = data.numbers[v][seen]
            some = numbers[:: 1 + len(numbers) // _MOST_PAIRS]
            edges = np.quantile(some, np.arange(1, _BINS) / _BINS)
            columns[place, seen] = edges.searchsorted(numbers)
    return columns


def _without_sort_keys(columns: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The other columns, and for each row the number of its run of equal keys."""
    rows = columns.shape[1]
    changes = columns[:, 1:] != columns[:, :-1]
    rest = list(np.argsort(changes.sum(1), kind="stable"))
    while rest:
        finer = starts | changes[rest[0]]
        firsts = np.flatnonzero(np.append(True, finer))
        runs = np.column_stack([np.append(0, starts.cumsum())[firsts], columns[rest[0], firsts]])
        if _LEAST_SECTION * len(runs) > rows or len(np.unique(runs, axis=0)) < len(runs):
            break
        starts, rest = finer, rest[1:]
    return columns[rest], np.append(0, starts.cumsum())


class _Likeness:
    """Compares rows at a lag with rows that are drawn at random from the same section."""

    def __init__(self, columns: np.ndarray, sections: np.ndarray) -> None:
        self.columns, self._sections = columns, sections
        random, rows = np.random.default_rng(0), len(sections)
        self._rows = random.permutation(rows)[:_MOST_PAIRS]
        own = sections[self._rows]
        others = random.integers(sections.searchsorted(own), sections.searchsorted(own, "right"))
        self._by_chance = columns[:, self._rows] != columns[:, others]

    def at(self, lag: int) -> tuple[float, float]:
        later = (self._rows + lag).clip(max=len(self._sections) - 1)
        paired = (later == self._rows + lag) & (self._sections[later] == self._sections[self._rows])
        near = (self.columns[:, self._rows[paired]] != self.columns[:, later[paired]]).sum(1)
        return _likeness(near, self._by_chance[:, paired].sum(1), 4)
