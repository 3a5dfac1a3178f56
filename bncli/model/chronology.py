"""Which row follows which: the order of a log, its step, and its gaps.

Rows of one time follow each other as they stand, and so does a row without a time.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bncli.model.clock import MONTH, Clock
from bncli.model.dataset import MISSING, Dataset
from bncli.model.series import Timeline


class Run(NamedTuple):
    """One group's rows in a table, the earliest first."""

    group: int
    rows: np.ndarray
    starts: np.ndarray  # whether each has no past: it is the first, or follows a gap


class Chronicle:
    """Follows each group from one batch of rows to the next."""

    def __init__(self, timeline: Timeline) -> None:
        self._gap = timeline.gap
        self.latest: dict[int, float] = {}  # each group's last time; NaN if none was told
        self.at_latest: dict[int, int] = {}  # how many of its rows had that time

    def runs(self, data: Dataset, sort: bool) -> Iterator[Run]:
        """Unless the rows are to be sorted, a step backwards in time is a gap."""
        times = np.full(data.rows, np.nan) if data.times is None else data.times
        for group, rows in _by_group(data):
            rows = _earliest_first(rows, times[rows]) if sort else rows
            own = carried(np.append(self.latest.get(group, np.nan), times[rows]))
            starts = (np.diff(own) > self._gap) | (np.diff(own) < 0)
            starts[0] |= group not in self.latest
            before = self.at_latest[group] if own[0] == own[-1] else 0
            self.at_latest[group] = before + int((own[1:] == own[-1]).sum())
            self.latest[group] = own[-1]
            yield Run(group, rows, starts)


def timeline_of(data: Dataset, clock: Clock, group: str | None) -> Timeline:
    """With the usual time from row to row, and the longest that is no gap."""
    if clock.every:
        return Timeline(clock, group, clock.every, 1.5 * clock.every)
    times = np.zeros(data.rows) if data.times is None else data.times
    steps = np.concatenate([np.diff(np.sort(times[rows])) for _, rows in _by_group(data)])
    if not len(steps := steps[steps > 0]):
        return Timeline(clock, group)
    low, step, high = np.quantile(steps, [0.25, 0.5, 0.75], method="lower").round(9).tolist()
    # A logger at about 1 Hz that writes whole seconds skips one now and then, and loses no row.
    rounding = step == 1 and not clock.counter
    gap = max(1.5 * step, step + 4 * (high - low)) + rounding
    months = 0 if clock.counter else _months(steps[abs(steps - step) < step / 8], step)
    return Timeline(clock, group, step, gap, months=months)


def _months(steps: np.ndarray, usual: float) -> int:
    """Months and years differ in length by days, unlike steps of 30 days or of 13 weeks."""
    if not (months := round(usual / MONTH)) or np.ptp(steps) < MONTH / 40:
        return 0
    return months if abs(steps.mean() / (months * MONTH) - 1) < 0.01 else 0


def readings_of(data: Dataset) -> np.ndarray:
    """`[row, variable]`: the number of a continuous variable, the state of any other, or NaN."""
    readings = np.empty(data.codes.shape)
    for v, variable in enumerate(data.variables):
        readings[v] = data.numbers.get(v, np.nan) if variable.continuous else data.codes[v]
    readings[data.codes == MISSING] = np.nan
    return np.ascontiguousarray(readings.T)


def ages_of(starts: np.ndarray) -> np.ndarray:
    """How many rows of its series stand before each row. The first row must be a start."""
    places = np.arange(len(starts))
    return places - np.maximum.accumulate(places * starts)


def _by_group(data: Dataset) -> list[tuple[int, np.ndarray]]:
    if data.groups is None or not data.rows:
        return [(0, np.arange(data.rows))] if data.rows else []
    order = np.argsort(data.groups, kind="stable")
    groups, firsts = np.unique(data.groups[order], return_index=True)
    return list(zip(groups.tolist(), np.split(order, firsts[1:]), strict=True))


def _earliest_first(rows: np.ndarray, times: np.ndarray) -> np.ndarray:
    steps = np.diff(times[~np.isnan(times)])
    if (steps < 0).sum() > (steps > 0).sum():  # newest first, also among rows of one time
        rows, times = rows[::-1], times[::-1]
    return rows[np.argsort(np.nan_to_num(carried(times), nan=-np.inf), kind="stable")]


def carried(values: np.ndarray) -> np.ndarray:
    """Each NaN replaced by the last number before it, if there is one."""
    return values[np.maximum.accumulate(np.arange(len(values)) * ~np.isnan(values))]
