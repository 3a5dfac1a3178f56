"""Reading the time of each row, from one column or from a date and a time of day."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from bncli.errors import InputError
from bncli.model.clock import Clock
from bncli.progress import note
from bncli.spelling import spelled
from bncli.tables.columns.column import Column
from bncli.tables.columns.kinds import DIGIT_DATE, EPOCH
from bncli.tables.columns.labels import label_of, number_of
from bncli.tables.table import Table
from bncli.tables.times import dates

_DIGIT_MONTH = re.compile(r"^((?:1[6-9]|2[01])\d\d)(0[1-9]|1[0-2])$")  # 202503
_HOUR = 3600
_SAMPLE = 100
_SUNDAY = 3  # days after 1 January 1970
_AUTUMN = (3, 4, 9, 10, 11)  # months in which clocks go back, in the south or the north


def clock_of(table: Table, names: Sequence[str], every: Any = None) -> Clock:
    """How the columns of these `names` tell the time."""
    if len(names) > 2:
        raise InputError(f"{spelled('time')} takes one column, or a date and a time of day")
    columns = [table.column(name, "time").readable() for name in names]
    if len(columns) == 2 and any(map(dates.is_time, columns[0].labels()[:1])):
        columns.reverse()
    first = columns[0]
    numbers = first.as_numbers()
    counter = len(numbers.values) < len(found := numbers.distinct_numbers())
    sample = [f"{number:.0f}" for number in found[:: 1 + len(found) // _SAMPLE]]
    counter &= not any(
        all(map(form.fullmatch, sample)) for form in (DIGIT_DATE, _DIGIT_MONTH, EPOCH)
    )
    if counter and len(columns) == 2:
        raise InputError(f"of two columns for {spelled('time')}, {first.name!r} must hold dates")
    return Clock(
        tuple(column.name for column in columns),
        counter,
        _order(first, table),
        dates.has_zone(numbers.values),
        None if every is None else _step(every, counter),
    )


def _order(column: Column, table: Table) -> str | None:
    if table.date_order:
        return table.date_order
    labels = column.labels()
    orders = dates.possible_orders(labels)
    if len(orders) < 2:
        return orders[0] if orders else None
    row = int(column.filled().argmax())
    remedy = "make the column one of datetimes"
    if table.markers is not None:
        remedy = f"say which with {' or '.join(spelled('dates', order) for order in orders)}"
    first = " or the ".join({"d": "day", "m": "month", "y": "year"}[order[0]] for order in orders)
    raise InputError(
        f"row {row + 1}, column {column.name!r}: {labels[column.codes[row]]!r} may start with "
        f"the {first}; {remedy}"
    )


def _step(every: Any, counter: bool) -> float:
    step = number_of(label_of(every))
    if not counter:
        step = dates.duration(str(every)) if math.isnan(step) else math.nan
    if not step > 0:
        wanted = (
            "a number, as the time is one" if counter else "a duration such as 30s, 10min or 1h"
        )
        raise InputError(f"{spelled('every')} takes {wanted}, not {every!r}")
    return step


class TimeReader:
    """Reads one batch of rows after another. Unless `strict`, what is no time is a blank."""

    def __init__(self, clock: Clock, strict: bool = True) -> None:
        self.clock, self._strict, self._rows = clock, strict, 0
        self._order = clock.order
        self._ends: dict[int, tuple[float, float]] = {}  # each group's last time and its shift
        self._changes: dict[float, int] = {}  # when clocks went back, and which way the rows ran

    def read(self, table: Table, groups: np.ndarray | None = None) -> np.ndarray:
        """A time for each row, NaN for a blank. No two hours share a time when clocks go back."""
        first, *others = (table.column(name, "time").readable() for name in self.clock.columns)
        times = self._checked(first, self._of_dates(first, table), table)
        for column in map(Column.as_labels, others):
            of_day = column.spread(list(map(dates.seconds_of_day, column.labels())), np.nan, float)
            times = times + self._checked(column, of_day, table)
        self._rows += table.rows
        if not (self.clock.counter or self.clock.utc):
            groups = np.zeros(table.rows, int) if groups is None else groups
            timed = np.flatnonzero(~np.isnan(times))
            timed = timed[groups[timed].argsort(kind="stable")]
            for rows in filter(len, np.split(timed, np.flatnonzero(np.diff(groups[timed])) + 1)):
                times[rows] = self._steady(times[rows], int(groups[rows[0]]))
        return times

    def labels(self, times: np.ndarray) -> list[str]:
        """The text of times like those that were read."""
        if self.clock.counter:
            return ["" if math.isnan(time) else label_of(round(time, 9)) for time in times.tolist()]
        shift = sum((way * _HOUR * (way * (times - at) >= 0) for at, way in self._changes.items()))
        return dates.date_labels(times - shift, self.clock.utc)

    def _of_dates(self, column: Column, table: Table) -> np.ndarray:
        if self.clock.counter:
            return np.array(column.as_numbers().numbers)
        column = column.as_labels()
        labels = [_DIGIT_MONTH.sub(r"\1-\2-01", label) for label in column.labels()]
        self._order = table.date_order or self._order or _order(column, table)
        seconds = np.full(len(labels), np.nan)
        if any(map(EPOCH.fullmatch, labels[:1])):  # in seconds, or in thousandths and so on
            seconds[:] = [
                number_of(label) if EPOCH.fullmatch(label) else np.nan for label in labels
            ]
            seconds /= 1000 ** (np.log10(seconds) // 3 - 3)
        elif any(map(dates.is_time, labels[:1])):
            seconds[:] = list(map(dates.seconds_of_day, labels))
        else:
            seconds = dates.seconds_of(labels, self._order)
        return column.spread(seconds, np.nan, float)

    def _checked(self, column: Column, times: np.ndarray, table: Table) -> np.ndarray:
        if len(unread := np.flatnonzero(np.isnan(times) & column.filled())):
            label = column.take(unread[:1]).as_labels().without_unused().labels()[0]
            wanted = "a number" if self.clock.counter else "a date or a time"
            order = f" (dates are read as {self._order})" if self._order else ""
            place = f"row {self._rows + unread[0] + 1}, column {column.name!r}"
            if self._strict and not table.live:
                raise InputError(f"{place}: {label!r} is not {wanted}{order}")
            rows = "this row has" if len(unread) == 1 else f"{len(unread):,} rows have"
            note(f"{place}: {label!r} is not {wanted}{order}, so {rows} no time")
        return times

    def _steady(self, times: np.ndarray, group: int) -> np.ndarray:
        """Local times that go on counting through midnight without a date, and a repeated hour."""
        last, shift = self._ends.get(group, (times[0], 0.0))
        before = np.append(last, times[:-1])
        steps = times - before
        way = -1 if np.sign(steps).sum() < 0 else 1  # newest first, or oldest
        jumps = (
            way
            * dates.DAY
            * ((way * steps < -dates.DAY / 2) & (before >= 0) & (before < dates.DAY))
        )
        back = (way * steps <= -_HOUR / 2) & (times // _HOUR == before // _HOUR)
        back[back] = _clocks_may_go_back(times[back])
        shifts = shift + np.cumsum(jumps + way * _HOUR * back)
        self._changes |= dict.fromkeys((times + shifts)[back].tolist(), way)
        self._ends[group] = times[-1], shifts[-1]
        return times + shifts


def _clocks_may_go_back(times: np.ndarray) -> np.ndarray:
    """In the small hours of a Sunday in autumn."""
    months = times.astype("M8[s]").astype("M8[M]").astype(int) % 12 + 1
    return (
        (times // dates.DAY % 7 == _SUNDAY)
        & (times % dates.DAY < 4 * _HOUR)
        & np.isin(months, _AUTUMN)
    )
