"""Telling a log of several series, with a row for each at each time, from a coarse clock's log."""

import numpy as np

from bncli.errors import InputError
from bncli.model.dataset import MISSING, Dataset
from bncli.spelling import spelled
from bncli.tables.columns.column import are_many

_FEWEST_SHARED = 20  # rows that have the time of another
_CLASHES = 0.05  # of those, so many may have its series too
_FILLED = 0.25  # of all pairs of a time and a series; among fewer, chance avoids clashes too
_NEARER = 2 / 3  # a series' own last row is so much nearer than another's of the same time


def check_one_series(data: Dataset, in_file: bool) -> None:
    """Refuse to take the rows of several series for each other's past."""
    if data.times is None or (name := series_column(data, data.times)) is None:
        return
    remedy = ""
    if in_file and data.numbers:
        remedy = f"If it names sensors, give {spelled('long')} with it and their values' column. "
    raise InputError(
        f"there is a row for each {name!r} at each time, and each follows its own past. {remedy}"
        f"For a series each, add: {spelled('group', name)}"
    )


def series_column(data: Dataset, times: np.ndarray) -> str | None:
    """The variable that names the series, if there are several. `times` need only be in order."""
    rows = np.argsort(times, kind="stable")
    shared = np.flatnonzero(np.diff(times[rows]) == 0)
    if len(shared) < max(_FEWEST_SHARED, _FILLED * data.rows):
        return None
    across = rows[shared], rows[shared + 1]
    most, clashes = int(data.rows / (data.rows - len(shared)) / _FILLED), _CLASHES * len(shared)
    for v, variable in enumerate(data.variables):
        keys = _values(data, v)
        if (keys[across[0]] == keys[across[1]]).sum() > clashes:  # this spares most a sort
            continue
        if are_many(keys[~np.isnan(keys)], most + 1):
            continue
        by_series = rows[np.argsort(keys[rows], kind="stable")]
        own = np.flatnonzero(np.diff(keys[by_series]) == 0)
        within = by_series[own], by_series[own + 1]
        if (times[within[0]] == times[within[1]]).sum() > clashes:
            continue
        others = [u for u in range(len(data.variables)) if u != v]
        steps = [(_mean_step(data, u, *within), _mean_step(data, u, *across)) for u in others]
        ratios = [near / far for near, far in steps if near >= 0 and far > 0]
        if ratios and np.median(ratios) < _NEARER:
            return variable.name
    return None


def _values(data: Dataset, v: int) -> np.ndarray:
    if v in data.numbers:
        return data.numbers[v]
    return np.where(data.codes[v] == MISSING, np.nan, data.codes[v])


def _mean_step(data: Dataset, v: int, first: np.ndarray, second: np.ndarray) -> float:
    """Between pairs of rows; for labels, how often they differ. NaN if no pair is filled."""
    values = _values(data, v)
    steps = abs(values[first] - values[second])
    if not len(steps := steps[~np.isnan(steps)]):
        return np.nan
    return float(np.mean(steps if v in data.numbers else steps > 0))
