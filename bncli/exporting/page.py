"""A model as one HTML file, in which a person enters findings and watches the posteriors."""

import math
from pathlib import Path
from typing import Any

from bncli.exporting.javascript import module_text
from bncli.exporting.layout import hubs_of, lay_out
from bncli.exporting.rendering import render
from bncli.exporting.schedule import Schedule
from bncli.model.network import Network

# A card's measures in pixels, which the layout and the style sheet share.
_SIZES = {"width": 184, "padding": 6, "line": 17, "row": 24}
_LETTERS_PER_LINE, _MOST_LINES = 20, 4
_MOST_BARS, _LIKELIEST = 16, 5  # past the first number, only the likeliest states get a bar


def page_files(schedule: Schedule, path: Path) -> dict[Path, str]:
    network = schedule.network
    hubs = hubs_of(network)
    cards = [_card(network, v, hubs) for v in range(len(network.names))]
    layout = lay_out(network, hubs, _SIZES["width"], [card["height"] for card in cards])
    text = render(
        "page.html",
        name=network.name.encode(errors="replace").decode(),
        arcs=len(network.arcs),
        sizes=_SIZES,
        module=module_text(schedule),
        page={"cards": cards, "layout": layout and layout._asdict()},
    )
    return {path: text}


def _card(network: Network, v: int, hubs: list[int]) -> dict[str, Any]:
    variable = network.variables[v]
    remarks = ["hidden"] * (variable.name in network.hidden) + ["parent of all"] * (v in hubs)
    lines = min(_MOST_LINES, max(1, math.ceil(len(variable.name) / _LETTERS_PER_LINE)))
    many = len(variable.states) > _MOST_BARS
    bars = _LIKELIEST if many else len(variable.states)
    rows = bars + 2 * many + (variable.edges is not None)  # the other states, a menu, a number
    text = _SIZES["line"] * (lines + bool(remarks))
    return {
        "parents": [u for u in network.parents[v] if u not in hubs],
        "remark": ", ".join(remarks),
        "lines": lines,
        "bars": bars,
        "height": 3 * _SIZES["padding"] + text + _SIZES["row"] * rows,
    }
