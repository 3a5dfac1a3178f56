"""A tornado plot: how far an answer moves with each of a few parameters."""

import textwrap
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import matplotlib.style
from matplotlib.figure import Figure

from bncli.files import PathLike, replacing

_LOWERED, _RAISED = "#0072b2", "#d55e00"  # from the palette of Okabe and Ito
_LINE, _MOST_LINES = 52, 3  # of a label, in characters
_STYLE = {"text.parse_math": False, "font.size": 9, "svg.fonttype": "none", "svg.hashsalt": ""}


class Bar(NamedTuple):
    """A parameter, and the answers with it lowered and raised."""

    label: str
    lowered: float
    raised: float


def save_tornado(
    bars: Sequence[Bar], question: str, answer: float, step: float, path: PathLike
) -> None:
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure = _figure(bars, question, answer, step)
        with replacing(path) as scratch:
            figure.savefig(scratch, format=Path(path).suffix.lower()[1:], dpi=160)


def _figure(bars: Sequence[Bar], question: str, answer: float, step: float) -> Figure:
    bars = sorted(bars, key=lambda bar: -abs(bar.raised - bar.lowered))
    labels = [_wrapped(bar.label, _LINE) for bar in bars]
    lines = max((label.count("\n") + 1 for label in labels), default=1)
    figure = Figure((8.5, 1.7 + (0.14 + 0.15 * lines) * len(bars)), layout="constrained")
    figure.suptitle(_wrapped(f"{question} = {answer:.4g}", 2 * _LINE - 14), fontweight="bold")
    axes, places = figure.subplots(), range(len(bars))
    for side, colour in (("lowered", _LOWERED), ("raised", _RAISED)):
        lengths = [getattr(bar, side) - answer for bar in bars]
        axes.barh(places, lengths, 0.6, answer, color=colour, label=f"{side} by up to {step:g}")
    axes.axvline(answer, color="#444444", linewidth=1)
    axes.use_sticky_edges = False
    axes.set_yticks(places, labels)
    axes.invert_yaxis()
    axes.tick_params(left=False)
    axes.ticklabel_format(axis="x", useOffset=False)
    axes.locator_params(axis="x", nbins=6)
    axes.spines[["left", "top", "right"]].set_visible(False)
    if bars:
        axes.set_xlabel("The answer, with one parameter changed")
        figure.legend(loc="outside lower right", ncols=2, frameon=False)
    else:
        axes.set_xlabel("No parameter moves this answer")
    return figure


def _wrapped(text: str, width: int) -> str:
    return textwrap.fill(text, width, max_lines=_MOST_LINES, placeholder=" …")
