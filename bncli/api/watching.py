"""The monitor over a table or a stream, batch by batch."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bncli.api.columns import check_columns
from bncli.api.logs import Log
from bncli.api.tables import Data, is_path, naming
from bncli.errors import InputError, suggestion
from bncli.inference.surprise.episodes import Watched
from bncli.inference.surprise.errors import STRANGE
from bncli.inference.surprise.gaps import Gaps
from bncli.inference.surprise.judge import Judge
from bncli.inference.surprise.limits import check_rate
from bncli.inference.surprise.step import Verdicts
from bncli.inference.surprise.watcher import BLAMED
from bncli.model.chronology import Run, readings_of
from bncli.model.dataset import Dataset
from bncli.model.network import Network, check_network
from bncli.model.variable import Variable
from bncli.progress import note
from bncli.spelling import spelled
from bncli.tables.encoding.resampling import stacked
from bncli.tables.frames import categorical, frame_of, names_of
from bncli.tables.layout.keywords import Layout
from bncli.tables.table import Table

BLAMES = [f"blame_{place + 1}" for place in range(BLAMED)]
COLUMNS = ["surprise", "score", "alarm", *BLAMES, "observed", "expected"]


class Judged(NamedTuple):
    """One batch: its result, in the order of the table, and the same group by group."""

    frame: pd.DataFrame
    watched: Callable[[], list[Watched]]  # which copies every reading, so only on demand


def judge_for(
    network: Network, normal: "Data | None", false_alarms: float, layout: Layout
) -> Judge:
    check_network(network)
    check_rate(false_alarms)
    if normal is None:
        return Judge(network, false_alarms, None)
    own: Layout = layout if is_path(normal) else {}
    log = Log(network, normal, own, "missing", lambda names: check_columns(network, names))
    parts = [batch.data for batch in log]
    with naming(normal):
        if not parts:
            raise InputError("there are no normal rows")
        return Judge(network, false_alarms, reduce(stacked, parts))


def judged_batches(
    judge: Judge, source: Data, layout: Layout, keep: Sequence[str] = ()
) -> Iterator[Judged]:
    network, keep = judge.network, [keep] if isinstance(keep, str) else list(keep)
    timeline, times = network.timeline, network.timeline.columns
    copied = list(dict.fromkeys([*filter(None, [timeline.group]), *times, *keep]))
    if clash := set(copied).intersection(COLUMNS):
        raise InputError(f"the result has its own column {min(clash)!r}; rename the one to keep")

    def check(names: list[str]) -> None:
        check_columns(network, names)
        _check_kept(keep, names)

    log = Log(network, source, layout, "missing", check, copied.__contains__, (), int(STRANGE))
    done, gaps = 0, Gaps(timeline)
    for rows, data in log:
        with naming(source):
            _check_kept(keep, rows.names if isinstance(rows, Table) else names_of(rows))
            given = _columns(rows, copied)
        readings = readings_of(data)
        verdicts, runs = judge.verdicts(data, readings, log.sort)
        blind = gaps.blinding
        gaps.add(runs)
        if gaps.blinding and not (blind or log.sort):  # a stream goes on
            note(gaps.complaint())
        readings = _with_binned_numbers(readings, data)
        results = _results(data.variables, rows, readings, verdicts)
        labels = partial(_time_labels, given, times, range(done + 1, done + data.rows + 1))
        groups = log.encoder.groups.labels or [""]
        watched = partial(_watched, groups, runs, labels, readings, verdicts)
        yield Judged(pd.DataFrame(given | results, copy=False), watched)
        done += data.rows
    if gaps.blinding and log.sort:
        with naming(source):
            raise InputError(gaps.complaint())


def _check_kept(keep: Sequence[str], names: list[str]) -> None:
    for name in keep:
        if name not in names:
            hint = suggestion(name, names)
            raise InputError(f"there is no column {name!r} for {spelled('keep')}; {hint}")


def _columns(rows: "Table | pd.DataFrame", names: Sequence[str]) -> dict[str, Any]:
    """Those of the names that the rows have."""
    if isinstance(rows, Table):
        rows = frame_of(rows.columns[name] for name in names if name in rows.columns)
    own = names_of(rows)
    return {name: rows.iloc[:, own.index(name)].array for name in names if name in own}


def _with_binned_numbers(readings: np.ndarray, data: Dataset) -> np.ndarray:
    for v, numbers in data.numbers.items():
        if data.variables[v].states:
            readings[:, v] = numbers
    return readings


def _results(
    variables: Sequence[Variable],
    rows: "Table | pd.DataFrame",
    readings: np.ndarray,
    found: Verdicts,
) -> dict[str, Any]:
    first, places = found.blamed[:, 0], np.arange(len(readings))
    names = [variable.name for variable in variables]
    observed, expected = (
        np.where(first < 0, np.nan, x[places, first]) for x in (readings, found.expected)
    )
    if not all(variable.continuous for variable in variables):  # so all batches have one type
        observed, expected = observed.astype(object), expected.astype(object)
        for v in np.unique(first[first >= 0]).tolist():
            if variables[v].continuous:
                continue
            own = np.flatnonzero(first == v)
            cells = np.asarray(_columns(rows, [names[v]])[names[v]][own], object)
            observed[own] = np.where(
                np.isnan(readings[own, v]) | (not variables[v].measurement), cells, observed[own]
            )
            if not variables[v].measurement:
                expected[own] = [shown_value(variables[v], code) for code in expected[own]]
    blames = [categorical(names, column) for column in found.blamed.T]
    values = [
        found.surprise,
        found.score,
        (found.score > 1).astype(np.int64),
        *blames,
        observed,
        expected,
    ]
    return dict(zip(COLUMNS, values, strict=True))


def shown_value(variable: Variable, value: float) -> float | str:
    """A state for its code. Numbers, and NaN, stay as they are."""
    return value if variable.measurement or np.isnan(value) else variable.states[int(value)]


def _time_labels(given: dict[str, Any], times: Sequence[str], numbers: range) -> np.ndarray:
    if not times or not set(times) <= given.keys():
        return np.array([f"row {number}" for number in numbers], object)
    first, *others = (pd.Series(given[name]).astype(str).fillna("") for name in times)
    return (first.str.cat(others, sep=" ") if others else first).to_numpy(object)


def _watched(
    groups: Sequence[str],
    runs: list[Run],
    labels: Callable[[], np.ndarray],
    readings: np.ndarray,
    found: Verdicts,
) -> list[Watched]:
    columns = labels(), found.score, found.blamed, readings, found.expected
    return [Watched(groups[run.group], *(column[run.rows] for column in columns)) for run in runs]


def whole_groups(batches: Iterator[Judged]) -> list[Watched]:
    """All the rows of each group at once."""
    parts: dict[str, list[Watched]] = {}
    for batch in batches:
        for watched in batch.watched():
            parts.setdefault(watched.group, []).append(watched)
    return [
        Watched(group, *map(np.concatenate, list(zip(*own, strict=True))[1:]))
        for group, own in parts.items()
    ]
