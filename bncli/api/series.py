"""What `predict` and `sample` do otherwise with a model that has a time.

The filter is imported where it is used, since a first run compiles the kernels of all imports.
"""

from collections.abc import Iterator, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bncli.api.columns import check_columns
from bncli.api.filling import Guesses
from bncli.api.logs import Log, split_times
from bncli.api.predicted_columns import predicted_columns
from bncli.api.tables import Data, naming
from bncli.errors import InputError
from bncli.inference.decisions import likeliest_states
from bncli.inference.propagator import Posteriors
from bncli.model.dataset import MISSING, Dataset
from bncli.model.network import Network
from bncli.model.unrolling import series_of
from bncli.model.variable import position_of
from bncli.spelling import spelled
from bncli.tables.layout.keywords import Layout

if TYPE_CHECKING:
    from bncli.inference.filtering.filter import Filter

MAX_AHEAD = 10_000


class Crossings:
    """When each sensor first read a sign that it never had in training. From then on it may."""

    def __init__(self) -> None:
        self.first: dict[int, float] = {}
        self._rows = 0

    def of(self, data: Dataset) -> dict[int, np.ndarray]:
        """For the sensors that have crossed 0, the rows of this batch by which they had."""
        times = np.arange(data.rows, dtype=float) + self._rows if data.times is None else data.times
        self._rows += data.rows
        for v, numbers in data.numbers.items():
            known = data.variables[v].measurement
            if known and len(beyond := times[abs(known.signed(numbers)) < abs(numbers)]):
                self.first[v] = np.fmin.reduce(beyond, initial=self.first.get(v, np.inf))
        return {v: times >= first for v, first in self.first.items()}


def filter_for(network: Network, targets: Sequence[int]) -> "Filter":
    """It predicts the targets, or without any, whatever is blank."""
    from bncli.inference.filtering.filter import Filter

    wanted = targets or range(len(network.names))
    return Filter(network, targets, [v for v in wanted if network.variables[v].measurement])


def filtered_guesses(found: Posteriors, data: Dataset) -> Guesses:
    """Each blank label's likeliest state, and each number's mean."""
    codes, possible = np.full_like(data.codes, MISSING), found.log_evidence > -np.inf
    for v, own in enumerate(np.split(found.marginals, np.cumsum(data.cards)[:-1], axis=1)):
        if v not in found.numbers:
            codes[v] = np.where(
                possible & (data.codes[v] == MISSING), likeliest_states(own), MISSING
            )
    return Guesses(codes, {v: number.mean for v, number in found.numbers.items()}, possible)


def forecasts(
    network: Network,
    source: Data,
    layout: Layout,
    targets: Sequence[str],
    ahead: int,
    interval: float,
    unknown: str,
) -> Iterator[pd.DataFrame]:
    """For each group, so many rows after its last."""
    from bncli.inference.filtering.filter import Filter
    from bncli.inference.filtering.forecast import forecast

    if not (isinstance(ahead, Integral) and 1 <= ahead <= MAX_AHEAD):
        raise InputError(f"{spelled('ahead')} takes 1 to {MAX_AHEAD:,} rows, not {ahead!r}")
    per_time = series_of(network).timeline.rows_per_time
    positions = {name: v for v, name in enumerate(network.names)}
    wanted = [position_of(name, positions) for name in targets or network.names]
    seen = Filter(network, (), [v for v in wanted if network.variables[v].measurement])
    log, grouped = Log(network, source, layout, unknown, lambda x: check_columns(network, x)), False
    crossings = Crossings()
    for _, data in log:
        if data.times is not None:  # a spreadsheet's empty rows are no steps in time
            data = data.take_rows(~np.isnan(data.times) | (data.codes != MISSING).any(0))
        crossings.of(data)
        seen.take_in(data, log.sort)
        grouped = data.groups is not None
    if not seen.chronicle.latest:
        with naming(source):
            raise InputError("there are no rows to forecast from")
    starts = np.cumsum([0, *network.cards])
    for group, latest in seen.chronicle.latest.items():
        marginals, _, numbers = forecast(seen, group, ahead)
        taken = min(seen.chronicle.at_latest[group], per_time) or per_time
        times = log.timeline.times_after(latest, (taken + np.arange(ahead)) // per_time)
        columns: dict[str, Any] = log.time_columns(
            times, np.full(ahead, group) if grouped else None
        )
        for v in wanted:
            own = marginals[:, starts[v] : starts[v + 1]]
            target, crossed = network.variables[v], v in crossings.first
            columns |= predicted_columns(target, own, numbers.get(v), interval, crossed)
        yield pd.DataFrame(columns)


def time_columns(network: Network, times: np.ndarray) -> dict[str, list]:
    """The columns that tell the times of a simulated series."""
    from bncli.tables.times.reading import TimeReader

    timeline = network.timeline
    return split_times(timeline, TimeReader(timeline.clock).labels(times)) if timeline.clock else {}
