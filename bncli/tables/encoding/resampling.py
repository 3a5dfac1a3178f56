"""Merging the rows of a log into one for each step of its clock."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from bncli.model.dataset import MISSING, Dataset
from bncli.tables.encoding.lookup import bins_of


def resampled(data: Dataset) -> Dataset:
    """A row for each group and step that has any: the mean of numbers, and the latest label.

    Its time is the step's start. Steps keep the order of their first rows, and rows without a time
    are dropped. Without the clock's `every`, nothing changes.
    """
    if data.clock is None or data.clock.every is None or data.times is None:
        return data
    steps = _steps(data)
    timed = np.flatnonzero(~np.isnan(steps))
    data, steps = data.take_rows(timed), steps[timed]
    keys = steps if data.groups is None else steps + 1j * data.groups
    _, firsts, merged = np.unique(keys, return_index=True, return_inverse=True)
    merged, firsts = firsts.argsort().argsort()[merged], np.sort(firsts)
    result = data.take_rows(firsts)
    assert data.times is not None and data.clock and data.clock.every
    by_time, numbers = data.times.argsort(kind="stable"), {}
    for v, variable in enumerate(data.variables):
        filled = by_time[data.codes[v, by_time] != MISSING]
        result.codes[v, merged[filled]] = data.codes[v, filled]  # of several, the last stays
        if v in data.numbers:
            numbers[v] = _means(data.numbers[v], merged, len(firsts))
            bins = bins_of(numbers[v], variable.edges or ())
            np.copyto(result.codes[v], bins, where=~np.isnan(numbers[v]))
    weights = None if data.weights is None else _means(data.weights, merged, len(firsts))
    return replace(result, numbers=numbers, weights=weights, times=steps[firsts] * data.clock.every)


def resampled_batches(batches: Iterable[Dataset]) -> Iterator[Dataset]:
    """As `resampled`, for rows that come in order. A step is given once a row of another comes."""
    waiting = None
    for batch in batches:
        if batch.clock is None or batch.clock.every is None:
            yield batch
            continue
        batch = batch if waiting is None else stacked(waiting, batch)
        steps = _steps(batch)
        is_open = np.isin(steps, steps[~np.isnan(steps)][-1:])
        waiting = batch.take_rows(np.flatnonzero(is_open))
        if (done := resampled(batch.take_rows(np.flatnonzero(~is_open)))).rows:
            yield done
    if waiting is not None:
        yield resampled(waiting)


def _steps(data: Dataset) -> np.ndarray:
    assert data.times is not None and data.clock and data.clock.every
    return np.floor((data.times / data.clock.every).round(6))  # 0.3 / 0.1 is not quite 3


def _means(numbers: np.ndarray, merged: np.ndarray, rows: int) -> np.ndarray:
    seen = ~np.isnan(numbers)
    with np.errstate(invalid="ignore"):
        return np.bincount(merged[seen], numbers[seen], rows) / np.bincount(
            merged[seen], None, rows
        )


def stacked(first: Dataset, second: Dataset) -> Dataset:
    columns: dict[str, Any] = {
        name: np.concatenate([getattr(first, name), getattr(second, name)], axis=-1)
        for name in ("codes", "weights", "groups", "times")
        if getattr(first, name) is not None
    }
    numbers = {v: np.append(first.numbers[v], second.numbers[v]) for v in first.numbers}
    return replace(first, numbers=numbers, **columns)
