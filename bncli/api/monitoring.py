"""Watching rows for faults."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import numpy as np
import pandas as pd

from bncli.api.columns import check_columns
from bncli.api.logs import keeps_rows
from bncli.api.tables import Data, is_path
from bncli.api.watching import COLUMNS, judge_for, judged_batches, shown_value
from bncli.errors import InputError
from bncli.inference.surprise.errors import STRANGE
from bncli.model.dataset import CODE, MISSING, Dataset
from bncli.model.network import Network
from bncli.model.series import FALSE_ALARMS
from bncli.tables.columns.column import Column
from bncli.tables.columns.labels import label_of
from bncli.tables.encoding.cases import CaseEncoder
from bncli.tables.encoding.lookup import Lookup
from bncli.tables.layout.keywords import Layout
from bncli.tables.table import Table


def monitor(
    model: Network,
    data: Data,
    *,
    keep: Sequence[str] = (),
    normal: "Data | None" = None,
    false_alarms: float = FALSE_ALARMS,
    **layout: Unpack[Layout],
) -> pd.DataFrame:
    """One row for each row of a DataFrame or a file: how surprising it is, and what is to blame.

    After the group, the time and the `keep` columns come `surprise` in nats; `score`, which is 1
    at the threshold; `alarm`; the variables `blame_1` to `blame_3`; and the first one's `observed`
    and `expected` value.

    The threshold lets a share `false_alarms` of normal rows pass, at most. It is from the `normal`
    rows, which the model should not have been fitted to. Without them a model with time has its
    own, and for any other it is from simulated rows. With a path, `read_data`'s keywords apply.

    >>> import bncli, pandas as pd
    >>> asia = bncli.read_network("asia")
    >>> rows = pd.DataFrame({"lung": ["no", "yes"], "either": ["no", "no"], "xray": ["no", "no"]})
    >>> bncli.monitor(asia, rows)[["alarm", "blame_1", "observed", "expected"]].iloc[1].tolist()
    [np.int64(1), 'lung', 'yes', 'no']
    """
    judge = judge_for(model, normal, false_alarms, layout)
    own: Layout = layout if is_path(data) or not is_path(normal) else {}
    parts = [batch.frame for batch in judged_batches(judge, data, own, keep)]
    result = pd.concat(parts, ignore_index=True)
    if isinstance(data, pd.DataFrame) and keeps_rows(model):
        return result.set_axis(data.index)
    # Batches have categories of their own, which concat gives up.
    return result.astype(dict.fromkeys(parts[0].select_dtypes("category"), "category"))


class Monitor:
    """`monitor`, for one row at a time. The keywords are the same.

    >>> import bncli
    >>> watch = bncli.Monitor(bncli.read_network("asia"))
    >>> verdict = watch.step({"smoke": "sometimes", "xray": "no"})
    >>> verdict["alarm"], verdict["blame_1"], verdict["observed"]
    (1, 'smoke', 'sometimes')
    """

    def __init__(
        self, model: Network, *, normal: "Data | None" = None, false_alarms: float = FALSE_ALARMS
    ) -> None:
        self._judge, self._model = judge_for(model, normal, false_alarms, {}), model
        self._lookups = [Lookup(variable) for variable in model.variables]
        timeline = model.timeline
        self._times = timeline.columns
        self._roles = [*filter(None, [timeline.group]), *self._times]
        self._encoder = CaseEncoder((), "missing", timeline.clock, timeline.group)
        self._measured = [v for v, each in enumerate(model.variables) if each.measurement]
        self._checked = False

    def step(self, row: "Mapping[str, Any] | pd.Series") -> dict[str, Any]:
        """A row of `monitor`'s result, for the next row: a value for each name, or none for a
        blank. A row without a time follows the one before, and rows are never merged."""
        if not isinstance(row, Mapping | pd.Series):
            raise InputError(f"a row must be a dict or a Series, not {type(row).__name__}")
        cells = {str(name): value for name, value in row.items()}
        if not self._checked and cells.keys() - set(self._roles):
            check_columns(self._model, list(cells), self._model.names)
            self._checked = True
        codes, numbers = np.array([_read(x, cells.get(x.variable.name)) for x in self._lookups]).T
        given = {name: cells[name] for name in self._roles if name in cells}
        times, groups = self._place(given)
        measured = {v: numbers[v : v + 1] for v in self._measured}
        data = Dataset(
            self._model.variables, codes[:, None].astype(CODE), None, measured, groups, times
        )
        readings = np.where(codes == MISSING, np.nan, codes)
        readings[list(self._model.continuous)] = numbers[list(self._model.continuous)]
        found = self._judge.verdicts(data, readings[None], False)[0]
        blamed, score = found.blamed[0].tolist(), float(found.score[0])
        observed: Any = None
        expected: Any = None
        if (v := blamed[0]) >= 0:
            variable = self._model.variables[v]
            observed = cells[variable.name] if np.isnan(numbers[v]) else float(numbers[v])
            expected = shown_value(variable, float(found.expected[0, v]))
        names = [self._model.names[v] if v >= 0 else None for v in blamed]
        values = [float(found.surprise[0]), score, int(score > 1), *names, observed, expected]
        return given | dict(zip(COLUMNS, values, strict=True))

    def _place(self, given: dict[str, Any]) -> tuple[np.ndarray | None, np.ndarray | None]:
        """The row's time and group."""
        if not given:
            return None, None
        labels = {
            name: "" if pd.isna(given.get(name)) else label_of(given[name]) for name in self._roles
        }
        columns = {
            name: Column(name, [label] if label else [], np.array([0 if label else MISSING]))
            for name, label in labels.items()
        }
        data = self._encoder.encode(Table(columns, 1, live=True))
        return data.times, data.groups


def _read(lookup: Lookup, value: Any) -> tuple[float, float]:
    """A cell's code and number."""
    variable = lookup.variable
    if isinstance(value, float) and variable.continuous and math.isfinite(value):
        return 0, value
    if pd.isna(value) is True:
        return MISSING, math.nan
    if (code := lookup.code(value)) < MISSING:
        return MISSING if lookup.is_failed_reading(value) else STRANGE, math.nan
    return code, lookup.number(value) if variable.measurement else math.nan
