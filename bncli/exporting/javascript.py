"""A model as an ES module."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from bncli.exporting.measurements import bins_of
from bncli.exporting.monitor import step_constants
from bncli.exporting.rendering import in_lines, render
from bncli.exporting.schedule import Schedule
from bncli.model.variable import Variable


def module_files(schedule: Schedule, path: Path) -> dict[Path, str]:
    return {path: module_text(schedule)}


def module_text(schedule: Schedule) -> str:
    """The source. It has no `<` in any string, so it may also stand inside a page."""
    network = schedule.network
    return render(
        "model.mjs.jinja",
        schedule=schedule,
        variables=[_described(v, v.name in network.hidden) for v in network.variables],
        cells=_numbers(schedule.cells),
        shapes=[_shape(variable) for variable in network.variables],
        blocks=_plain(schedule.blocks),
        coefficients=_numbers(schedule.coefficients),
        plan=_plain(schedule.monitor),
        step_constants=step_constants,
    )


def _described(variable: Variable, hidden: bool) -> dict[str, Any]:
    facts = ("resolution", "low", "high", "density")
    measurement = variable.measurement and {
        key: getattr(variable.measurement, key) for key in facts
    }
    named = {"name": variable.name, "states": variable.states, "edges": variable.edges}
    return named | {"hidden": hidden} | ({"measurement": measurement} if measurement else {})


def _shape(variable: Variable) -> dict[str, Any] | None:
    if variable.measurement is None:
        return None
    return {"warp": variable.measurement.warp} if variable.continuous else _plain(bins_of(variable))


def _plain(value: Any) -> Any:
    """Named tuples as objects, with JavaScript's spelling of their fields."""
    if hasattr(value, "_fields"):
        names = (re.sub("_(.)", lambda found: found[1].upper(), name) for name in value._fields)
        return dict(zip(names, map(_plain, value), strict=True))
    if isinstance(value, np.ndarray):
        return value.tolist()
    return [_plain(item) for item in value] if isinstance(value, list) else value


def _numbers(values: np.ndarray) -> str:
    return in_lines(map(repr, values.tolist()), 2, 4)
