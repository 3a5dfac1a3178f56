"""A model as one HTML file, in which a person enters findings and watches the posteriors."""

from pathlib import Path

from bncli.exporting.javascript import module_text
from bncli.exporting.layout import hubs_of, lay_out
from bncli.exporting.page_cards import SIZES, bars_of, card_of, card_width, height_of
from bncli.exporting.rendering import render
from bncli.exporting.schedule import Schedule
from bncli.model.network import Network

_MOST_WATCHED = 6  # targets in the panel, and bars of each
_NO_NAMES = ("", "learned", "network", "unknown")  # given to networks that have none


def page_files(schedule: Schedule, path: Path) -> dict[Path, str]:
    network, targets = schedule.network, set(schedule.targets)
    hubs = hubs_of(network)
    cards = [card_of(network, v, v in hubs) for v in range(len(network.names))]
    width = card_width(network, cards)
    heights = [height_of(network, v, card, width, v in targets) for v, card in enumerate(cards)]
    layout = lay_out(network.parents, hubs, width, heights)
    name = path.stem if network.name in _NO_NAMES else network.name
    text = render(
        "page/page.html",
        name=name.encode(errors="replace").decode(),
        summary=_summary(network),
        takes_numbers=any(v.continuous or v.edges is not None for v in network.variables),
        sizes=SIZES | {"width": width},
        module=module_text(schedule),
        page={
            "cards": [c._asdict() | {"height": h} for c, h in zip(cards, heights, strict=True)],
            "width": width,
            "watched": [
                (v, bars_of(network.variables[v], cards[v].plotted, _MOST_WATCHED))
                for v in _watched(schedule)
            ],
            "layout": layout and layout._asdict(),
        },
    )
    return {path: text}


def _summary(network: Network) -> str:
    counts = {"variable": len(network.names), "arc": len(network.arcs)}
    sizes = ", ".join(f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items())
    return sizes if network.series is None else f"{sizes}; one row, without its past"


def _watched(schedule: Schedule) -> list[int]:
    """The targets that stay in view beside the findings: a few chosen ones, or the model's own."""
    network, targets = schedule.network, list(schedule.targets)
    if len(targets) < len(network.names) and len(targets) <= _MOST_WATCHED:
        return targets
    return [v for v in targets if network.names[v] == network.target]
