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
_SIZES = {"padding": 6, "line": 17, "row": 24}
_NARROWEST, _WIDEST = 184, 280
_LETTER, _BOLD_LETTER, _BESIDE_LABEL = 7, 9, 80
_MOST_LINES = 4  # of a name
_MOST_BARS, _LIKELIEST = 16, 5  # past the first number, only the likeliest states get a bar
_MOST_WATCHED = 6  # bars
_NO_NAMES = ("", "learned", "network", "unknown")  # given to networks that have none


def page_files(schedule: Schedule, path: Path) -> dict[Path, str]:
    network = schedule.network
    hubs = hubs_of(network)
    longest = max(len(state) for variable in network.variables for state in variable.states)
    width = min(max(_NARROWEST, _BESIDE_LABEL + _LETTER * longest), _WIDEST)
    cards = [_card(network, v, hubs, width) for v in range(len(network.names))]
    layout = lay_out(network.parents, hubs, width, [card["height"] for card in cards])
    name = path.stem if network.name in _NO_NAMES else network.name
    text = render(
        "page.html",
        name=name.encode(errors="replace").decode(),
        arcs=len(network.arcs),
        sizes=_SIZES | {"width": width},
        module=module_text(schedule),
        page={
            "cards": cards,
            "width": width,
            "watched": _watched(schedule),
            "layout": layout and layout._asdict(),
        },
    )
    return {path: text}


def _watched(schedule: Schedule) -> list[int]:
    """The targets whose bars stay in view beside the findings, if they are few."""
    network, targets = schedule.network, list(schedule.targets)
    if len(targets) == len(network.names):
        targets = [v for v in targets if network.names[v] == network.target]
    return targets if sum(network.cards[v] for v in targets) <= _MOST_WATCHED else []


def _card(network: Network, v: int, hubs: list[int], width: int) -> dict[str, Any]:
    variable = network.variables[v]
    remarks = ["hidden"] * (variable.name in network.hidden) + ["parent of all"] * (v in hubs)
    lines = min(_MOST_LINES, max(1, math.ceil(len(variable.name) * _BOLD_LETTER / width)))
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
