"""A table's rows as cases for a model, in batches that keep a series in its order."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from bncli.api.tables import Data, check_layout, is_path, naming
from bncli.errors import InputError
from bncli.model.dataset import Dataset
from bncli.model.network import Network
from bncli.model.series import Timeline
from bncli.progress import muted, note
from bncli.tables.encoding.cases import CaseEncoder
from bncli.tables.encoding.resampling import resampled, resampled_batches
from bncli.tables.files import STANDARD_INPUT, read_batches, read_table
from bncli.tables.frames import decode, names_of
from bncli.tables.layout.keywords import Layout
from bncli.tables.table import AsText, Table, text_for
from bncli.tables.times.dates import DAY


class Batch(NamedTuple):
    rows: "Table | pd.DataFrame"  # as they were given; after merging by `every`, made anew
    data: Dataset


class Log:
    """Any model's cases. For a dynamic one, a batch's rows may need sorting (if `sort`), but no
    batch has a row that is earlier than one before it, unless the source is a stream.

    `check` is given the names of the columns, before any row is encoded. `as_text` names columns
    whose spelling is needed, and `hidden` those that are not read. A label never seen gets the
    code `strange`, if there is one.
    """

    def __init__(
        self,
        network: Network,
        source: Data,
        layout: Layout,
        unknown: str = "error",
        check: Callable[[list[str]], None] = lambda names: None,
        as_text: AsText = lambda name: False,
        hidden: Collection[str] = (),
        strange: int | None = None,
    ) -> None:
        check_layout(source, layout)
        self._network, self._source, self._layout = network, source, layout
        self._unknown, self._check, self._strange = unknown, check, strange
        self._hidden = hidden
        self.timeline = network.timeline
        self.sort = not (is_path(source) and str(source) == STANDARD_INPUT)
        self.encoder = CaseEncoder(network.variables, unknown)
        has_states = text_for(network.variables)
        self._as_text = lambda name: as_text(name) or has_states(name)

    def __iter__(self) -> Iterator[Batch]:
        tables, whole = self._tables()
        batches = (self._encoded(table, number == 0) for number, table in enumerate(tables))
        if keeps_rows(self._network):
            yield from batches
        else:
            parts = (batch.data for batch in batches)
            for data in map(resampled, parts) if whole else resampled_batches(parts):
                yield Batch(self._frame(data), data)
        self.encoder.note_unknown(labels=self._strange is None)

    def time_columns(self, times: np.ndarray | None, groups: np.ndarray | None) -> dict[str, list]:
        """The text of times and groups, under the names of their columns."""
        columns = {}
        if self.timeline.group and groups is not None:
            columns[self.timeline.group] = [self.encoder.groups.labels[g] for g in groups.tolist()]
        if self.timeline.clock and times is not None:
            columns |= split_times(self.timeline, self.encoder.times.labels(times))
        return columns

    def _frame(self, data: Dataset) -> pd.DataFrame:
        cells = decode(replace(data, codes=data.codes.clip(-1)), bin_names=False)
        return pd.concat([pd.DataFrame(self.time_columns(data.times, data.groups)), cells], axis=1)

    def _tables(self) -> tuple[Iterable["Table | pd.DataFrame"], bool]:
        """And whether they are one, which holds all the rows."""
        source, variables = self._source, self._network.variables
        if isinstance(source, pd.DataFrame) or not is_path(source):
            return [self._with_time_column(source)], True
        tables = read_batches(source, self._layout, variables, self._as_text)
        if not (self.timeline.clock and self.sort and Path(source).is_file()):
            return tables, False
        if len(first := list(islice(tables, 2))) < 2:
            return first, True
        if set(self.timeline.clock.columns) - set(first[0].names) or self._is_in_order():
            return chain(first, tables), False
        return [read_table(source, self._layout, variables, as_text=self._as_text)], True

    def _with_time_column(self, frame: pd.DataFrame) -> pd.DataFrame:
        roles = {self.timeline.group, *self.timeline.columns}
        absent = roles - {None, *names_of(frame)}
        levels = [name for name in frame.index.names if name in absent]
        return frame.reset_index(levels) if levels else frame

    def _is_in_order(self) -> bool:
        """Whether a long file can be taken batch by batch. It is read once more to find out."""
        encoder = CaseEncoder((), "missing", self.timeline.clock, self.timeline.group)
        latest = pd.Series(dtype=float)
        with muted(), naming(self._source):
            for table in read_batches(str(self._source), self._layout, (), lambda name: False):
                data = encoder.encode(table)
                groups = np.zeros(data.rows, int) if data.groups is None else data.groups
                times = pd.concat([latest, pd.Series(data.times, groups).dropna()]).groupby(level=0)
                if (times.diff() < 0).any():
                    return False
                latest = times.last()
        return True

    def _encoded(self, table: "Table | pd.DataFrame", first: bool) -> Batch:
        with naming(self._source):
            if first:
                self._begin(table.names if isinstance(table, Table) else names_of(table))
            data = self.encoder.encode(table, self._hidden)
            self._check_one_series(data)
        if self._strange is not None:
            data.codes[self.encoder.unseen] = self._strange
        return Batch(table, data)

    def _check_one_series(self, data: Dataset) -> None:
        """Without the groups' column, one machine's row would be the past of another's."""
        if not self.timeline.group or data.groups is not None or data.times is None:
            return
        counts = np.unique(data.times[~np.isnan(data.times)], return_counts=True)[1]
        if len(counts) > 1 and np.median(counts) >= 2 * self.timeline.rows_per_time:
            raise InputError(
                f"rows share their times, but there is no column {self.timeline.group!r} to tell "
                "their series apart; give that name to the column that does"
            )

    def _begin(self, names: list[str]) -> None:
        self._check(names)
        clock = self.timeline.clock
        if clock and (absent := [name for name in clock.columns if name not in names]):
            note(f"there is no column {absent[0]!r}, so each row is taken to follow the one above")
            self.timeline = replace(self.timeline, clock=None)
        clock, group = self.timeline.clock, self.timeline.group
        if group and group not in names:
            note(f"there is no column {group!r}, so all rows are taken to be of one series")
        self.encoder = CaseEncoder(self._network.variables, self._unknown, clock, group)


def keeps_rows(network: Network) -> bool:
    """Whether each row of a table is a case, and none are merged."""
    clock = network.timeline.clock
    return not (clock and clock.every)


def split_times(timeline: Timeline, labels: list[str]) -> dict[str, list]:
    """One column, or those of the date and of the time of day. Whole days need no midnight."""
    names = timeline.columns
    if len(names) == 2:
        return {names[0]: [text[:10] for text in labels], names[1]: [text[11:] for text in labels]}
    if timeline.step % DAY == 0:
        labels = [text.removesuffix(" 00:00:00") for text in labels]
    return dict.fromkeys(names, labels)
