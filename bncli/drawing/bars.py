"""A variable's box with a bar for each of its states, or for ranges of its numbers."""

from collections.abc import Mapping
from typing import NamedTuple

from bncli.drawing.graphviz import marked_up, wrapped

_BAR = 60  # points
_MOST_BARS = 12
_UNOBSERVED = ("#eef3f8", "#3b78b4")  # the colours of box and bar
_OBSERVED = ("#fdebd0", "#d9822b")


class Marginal(NamedTuple):
    bars: Mapping[str, float]
    summary: str = ""  # a line under the name


def box_label(name: str, marginal: Marginal, observed: bool) -> str:
    """In Graphviz's HTML-like language."""
    fill, colour = _OBSERVED if observed else _UNOBSERVED
    rows = "".join(
        f'<tr><td align="right">{marked_up(state)}</td><td>{_bar(p, colour)}</td>'
        f'<td align="right">{_percent(p)}</td></tr>'
        for state, p in _likeliest(marginal.bars)
    )
    if marginal.summary:
        rows = f'<tr><td colspan="3">{marked_up(marginal.summary)}</td></tr>{rows}'
    return (
        f'<table style="rounded" bgcolor="{fill}" cellborder="0" cellspacing="2" cellpadding="1">'
        f'<tr><td colspan="3"><b>{marked_up(wrapped(name))}</b></td></tr>{rows}</table>'
    )


def _likeliest(marginal: Mapping[str, float]) -> list[tuple[str, float]]:
    """The states in their order; of too many, the least likely share one bar."""
    kept = len(marginal) if len(marginal) <= _MOST_BARS else _MOST_BARS - 1
    rest = set(sorted(marginal, key=lambda state: -marginal[state])[kept:])
    bars = [(wrapped(state), p) for state, p in marginal.items() if state not in rest]
    if rest:
        bars.append((f"({len(rest):,} others)", sum(marginal[state] for state in sorted(rest))))
    return bars


def _bar(p: float, colour: str) -> str:
    filled = round(p * _BAR)
    cells = "".join(
        f'<td fixedsize="true" width="{width}" height="9" bgcolor="{fill}"></td>'
        for width, fill in ((filled, colour), (_BAR - filled, "white"))
        if width
    )
    return f'<table border="0" cellspacing="0" cellpadding="0"><tr>{cells}</tr></table>'


def _percent(p: float) -> str:
    """Never 0% or 100% for what is only nearly so."""
    if 0 < p < 0.0005:
        return "&lt;0.1%"
    return "&gt;99.9%" if 0.9995 <= p < 1 - 1e-12 else f"{p:.1%}"
