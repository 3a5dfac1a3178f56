"""The `series` of a dynamic model, in bncli's JSON format."""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np

from bncli.errors import InputError, located
from bncli.model.clock import Clock
from bncli.model.network import table_shape
from bncli.model.series import Calibration, Lagged, Series, Timeline
from bncli.model.variable import Variable, position_of

# Shapes, as `model_json` checks them.
_CLOCK = {"columns": [str], "counter": bool, "order": str, "utc": bool, "every": float}
_TRANSITION = {"name": str, "parents": [str], "lags": [int], "table": [float]}
_MONITOR = {
    "usual": [float],
    "variances": [float],
    "frozen": [float],
    "scales": [[float]],
    "limits": [[float]],
}
SHAPE = {
    "clock": _CLOCK,
    "group": str,
    "step": float,
    "gap": float,
    "rows_per_time": int,
    "months": int,
    "variables": [_TRANSITION],
    "shorter": [[_TRANSITION]],
    "monitor": _MONITOR,
}
OPTIONAL = {
    "series",
    "clock",
    "order",
    "every",
    "group",
    "rows_per_time",
    "months",
    "shorter",
    "monitor",
}


def series_from(stored: dict[str, Any] | None, variables: Sequence[Variable]) -> Series | None:
    """From JSON values that have `SHAPE`."""
    if stored is None:
        return None
    with located("series"):
        clock = Clock(**stored["clock"]) if stored.get("clock") else None
        pace = {key: stored[key] for key in ("rows_per_time", "months") if stored.get(key)}
        return replace(
            _transition(stored["variables"], variables),
            timeline=Timeline(clock, stored.get("group"), stored["step"], stored["gap"], **pace),
            calibration=_calibration(stored.get("monitor")),
            shorter=tuple(_transition(each, variables) for each in stored.get("shorter") or ()),
        )


def _transition(entries: list[dict[str, Any]], variables: Sequence[Variable]) -> Series:
    positions = {variable.name: v for v, variable in enumerate(variables)}
    if [entry["name"] for entry in entries] != list(positions):
        raise InputError("it must list the model's variables, in their order")
    parents, tables = [], []
    for v, entry in enumerate(entries):
        others = [position_of(name, positions) for name in entry["parents"]]
        shape = table_shape(variables, others, v)
        if len(entry["lags"]) != len(others) or len(entry["table"]) != math.prod(shape):
            raise InputError(
                f"{entry['name']!r} needs a lag for each parent, and a table of shape {shape}"
            )
        parents.append(tuple(map(Lagged, others, entry["lags"])))
        tables.append(np.array(entry["table"], float).reshape(shape))
    return Series(tuple(parents), tuple(tables))


def _calibration(stored: dict[str, Any] | None) -> Calibration | None:
    if stored is None:
        return None
    try:
        return Calibration(**{name: np.array(values, float) for name, values in stored.items()})
    except ValueError:
        raise InputError("the rows of the monitor's scales or limits differ in length") from None


def series_text(series: Series | None, names: Sequence[str]) -> str:
    """The last key of a model, with a line for each variable."""
    if series is None:
        return ""
    fields = {key: _text(value) for key, value in asdict(series.timeline).items()}
    fields["variables"] = _lines(series, names)
    if series.shorter:
        fields["shorter"] = f"[{', '.join(_lines(each, names) for each in series.shorter)}]"
    if series.calibration:
        fields["monitor"] = _text({k: x.tolist() for k, x in vars(series.calibration).items()})
    lines = ",\n".join(f'    "{key}": {value}' for key, value in fields.items())
    return f',\n  "series": {{\n{lines}\n  }}'


def _lines(series: Series, names: Sequence[str]) -> str:
    entries = (
        {
            "name": name,
            "parents": [names[u] for u, _ in family],
            "lags": [int(lag) for _, lag in family],
            "table": table.ravel().tolist(),
        }
        for name, family, table in zip(names, series.parents, series.tables, strict=True)
    )
    return "[\n      " + ",\n      ".join(map(_text, entries)) + "\n    ]"


_text = partial(json.dumps, ensure_ascii=False)
