"""A log's rows in the order in which they are learned from."""

from dataclasses import replace

import numpy as np

from bncli.errors import InputError
from bncli.model.chronology import Chronicle, readings_of, timeline_of
from bncli.model.dataset import Dataset
from bncli.model.series import Timeline
from bncli.progress import note
from bncli.spelling import spelled


def in_order(data: Dataset, group: str | None) -> tuple[Dataset, np.ndarray, Timeline]:
    """Series by series, the earliest row first; whether each row has no past; and the timeline."""
    clock = data.clock
    assert clock is not None and data.times is not None
    if untimed := int(np.isnan(data.times).sum()):
        if untimed == data.rows:
            raise InputError("no row has a time")
        note(f"{untimed:,} rows have no time, and are left out")
        data = data.take_rows(~np.isnan(data.times))
    timeline = timeline_of(data, clock, group)
    runs = list(Chronicle(timeline).runs(data, sort=True))
    data = data.take_rows(np.concatenate([run.rows for run in runs]))
    starts = np.concatenate([run.starts for run in runs])
    if (gaps := int(starts.sum()) - len(runs)) > 0:
        note(f"the rows have {gaps:,} gap{'s' * (gaps > 1)} in time, across which no lag reaches")
    kept = _without_doubles(data, starts, group)
    data, starts = data.take_rows(kept), starts[kept]
    return data, starts, replace(timeline, rows_per_time=_rows_per_time(data, starts))


def _rows_per_time(data: Dataset, starts: np.ndarray) -> int:
    """Above 1 where the clock is coarser than the log, as a date is for hourly rows."""
    assert data.times is not None
    firsts = np.flatnonzero(starts | (np.diff(data.times, prepend=np.nan) != 0))
    return int(np.median(np.diff(firsts, append=data.rows)))


def _without_doubles(data: Dataset, starts: np.ndarray, group: str | None) -> np.ndarray:
    """Overlapping exports hold rows twice. Labels alone may well repeat within one time."""
    assert data.times is not None
    again = np.flatnonzero((np.diff(data.times) == 0) & ~starts[1:]) + 1
    kept = np.ones(data.rows, bool)
    if any(variable.continuous for variable in data.variables):
        now, before = (readings_of(data.take_rows(rows)) for rows in (again, again - 1))
        kept[again] = ~np.isclose(now, before, 0, 0, equal_nan=True).all(1)
    if doubles := int((~kept).sum()):
        note(f"{doubles:,} rows repeat the row before them, time and all, and are left out")
    if others := len(again) - doubles:
        hint = "" if group else f"; if they are of several series, name those by {spelled('group')}"
        note(f"{others:,} rows have the time of the row before them, and follow it{hint}")
    return kept
