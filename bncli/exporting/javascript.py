"""A model as an ES module."""

from pathlib import Path

from bncli.exporting.rendering import in_lines, render
from bncli.exporting.schedule import Schedule


def module_files(schedule: Schedule, path: Path) -> dict[Path, str]:
    return {path: module_text(schedule)}


def module_text(schedule: Schedule) -> str:
    """The source. It has no `<` in any string, so it may also stand inside a page."""
    network = schedule.network
    variables = [
        {"name": v.name, "states": v.states, "edges": v.edges, "hidden": v.name in network.hidden}
        for v in network.variables
    ]
    return render(
        "model.mjs.jinja",
        schedule=schedule,
        variables=variables,
        cells=in_lines(map(repr, schedule.cells.tolist()), 2, 4),
    )
