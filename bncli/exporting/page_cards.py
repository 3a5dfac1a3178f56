"""What a variable's card on the page holds, and how much room that takes in the graph."""

import math
import re
import unicodedata
from itertools import pairwise
from typing import NamedTuple

from bncli.model.network import Network
from bncli.model.variable import Variable

# A card's measures in pixels, which the layout and the style sheets share.
SIZES = {"padding": 6, "line": 17, "row": 24, "box": 30, "plot": 40}
_NARROWEST, _NARROWEST_PLOT, _WIDEST = 184, 220, 280
_BESIDE_LABEL = 76  # padding and the percentage
_NAME, _LABEL, _REMARK = 14.3, 13, 12  # font sizes; bold counts as a tenth more
_MOST_BARS, _LIKELIEST = 16, 5  # past the first number, only the likeliest states get a bar
_MOST_BINS = 8  # past which a density says more than bars


class Card(NamedTuple):
    labels: list[str]  # of the states, as people read them
    parents: tuple[int, ...]
    remark: str
    plotted: bool  # it shows a density
    bars: int  # states that show until all are asked for
    menu: bool  # of all states
    range: tuple[float, float] | None  # of the data
    density: bool  # a number for it has a density, not a probability


def card_of(network: Network, v: int, is_hub: bool) -> Card:
    variable = network.variables[v]
    measurement = variable.measurement
    remarks = {
        "target": variable.name == network.target,
        "hidden": variable.name in network.hidden,
        "parent of all": is_hub,
    }
    few_bins = variable.edges is not None and len(variable.edges) < _MOST_BINS
    numeric = measurement is not None and not (few_bins and _reads_as_bars(variable))
    bars = bars_of(variable, numeric, _MOST_BARS)
    low, high = (measurement.low, measurement.high) if measurement else (None, None)
    return Card(
        labels=labels_of(variable),
        parents=network.parents[v],
        remark=", ".join(remark for remark, holds in remarks.items() if holds),
        plotted=numeric,
        bars=bars,
        menu=variable.edges is None and bars < len(variable.states),
        range=None if low is None or high is None else (low, high),
        density=measurement is not None and (variable.continuous or measurement.density),
    )


def _reads_as_bars(variable: Variable) -> bool:
    """Counts do, and bins that the user asked for."""
    return _is_whole(variable) or not (variable.measurement and variable.measurement.density)


def _is_whole(variable: Variable) -> bool:
    step = variable.measurement.resolution if variable.measurement else 0
    return step >= 1 and step % 1 == 0


def bars_of(variable: Variable, plotted: bool, most: int) -> int:
    """How many states get a bar at first. A density stands for the bins, but not for words."""
    count = len(variable.states)
    if plotted and variable.edges is not None:
        count -= len(variable.edges) + 1
    return count if count <= most else _LIKELIEST


def labels_of(variable: Variable) -> list[str]:
    """The states, with intervals such as `(1, 4]` in words."""
    states = list(variable.states)
    if not variable.edges or not states[0].startswith("(-inf,"):
        return states
    bounds = list(pairwise([-math.inf, *variable.edges, math.inf]))
    labels = [_bin_in_words(variable, low, high) for low, high in bounds] + states[len(bounds) :]
    return labels if len(set(labels)) == len(labels) else states


def _bin_in_words(variable: Variable, low: float, high: float) -> str:
    measurement = variable.measurement
    if measurement and _is_whole(variable):
        # The data's range closes an end bin, if that leaves one number in it.
        first = math.floor(low) + 1 if low > -math.inf else measurement.low
        last = math.floor(high) if high < math.inf else measurement.high
        if first is not None and first == last:
            return _text(first)
        if low == -math.inf:
            return f"up to {math.floor(high)}"
        if high == math.inf:
            return f"{first} or more"
        if math.floor(low) < math.floor(high):
            return f"{first} to {last}"
    if low == -math.inf:
        return f"up to {_text(high)}"
    return f"over {_text(low)}" + (f" to {_text(high)}" if high < math.inf else "")


def _text(number: float) -> str:
    return str(number + 0).removesuffix(".0")  # adding 0 drops the sign of -0.0


def card_width(network: Network, cards: list[Card]) -> int:
    """One width for all, in which labels and names need no second line if that can be had."""
    labels = (label for card in cards if not card.plotted for label in card.labels)
    needs = [
        _NARROWEST_PLOT if any(card.plotted for card in cards) else _NARROWEST,
        *(_BESIDE_LABEL + _width(label, _LABEL) for label in labels),
        *(2 * SIZES["padding"] + _width(name, _NAME) for name in network.names),
    ]
    return math.ceil(min(max(needs), _WIDEST))


def height_of(network: Network, v: int, card: Card, width: int, is_target: bool) -> int:
    variable, inner = network.variables[v], width - 2 * SIZES["padding"]
    parents = ", ".join(network.names[u] for u in card.parents)
    lines = _lines(variable.name, _NAME, inner) + bool(card.remark)
    lines += _lines(f"Parents: {parents}", _REMARK, inner) if parents else 0
    extra = sorted(_lines(label, _LABEL, width - _BESIDE_LABEL) - 1 for label in card.labels)
    plot = card.plotted and is_target
    counts = {
        "padding": 3,
        "line": lines + sum(extra[::-1][: card.bars]) + 2 * plot,
        "row": card.bars + (card.bars < len(card.labels)),
        "box": card.menu + (variable.continuous or variable.edges is not None),
        "plot": plot,
    }
    return sum(SIZES[part] * count for part, count in counts.items())


def _lines(text: str, size: float, width: int) -> int:
    """The lines that text wraps into: at spaces, and within a word that no line holds."""
    lines, used = 1, 0.0
    for word in re.findall(r"\n|[^ \n]+ *| +", text):
        needed = _width(word.rstrip(), size)
        if word == "\n" or (used and used + needed > width):
            lines, used = lines + 1, 0.0
        lines += max(0, math.ceil(needed / width) - 1)
        used += _width(word.strip("\n"), size) % width
    return lines


def _width(text: str, size: float) -> float:
    """A guess on the wide side, since the reader's font is unknown."""

    def ems(letter: str) -> float:
        if letter in "MWmw@%" or unicodedata.east_asian_width(letter) in "WF":
            return 1
        return 0.35 if letter in " ,.:;'()[]-fijlrtI" else 0.72 if letter.isupper() else 0.62

    return size * sum(map(ems, text))
