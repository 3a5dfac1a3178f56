"""Saving a drawing, given in Graphviz's DOT language, as DOT, SVG, PNG or PDF."""

import html
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from bncli.errors import InputError, TooLarge, shown
from bncli.files import PathLike, check_writable, replacing
from bncli.limits import MAX_DRAWN

_EXTENSIONS = (".svg", ".png", ".pdf", ".dot")
_LINE = 30  # characters
_LONGEST = 300
_PNG = {"dpi": "110", "size": "60,60"}  # inches; a larger picture is scaled down


class Drawing(NamedTuple):
    """A title, and one DOT statement for each box and line."""

    title: str
    statements: Sequence[str]

    def dot(self) -> str:
        lines = [
            f'graph [label={quoted(shown(self.title))}, labelloc=t, fontname="Helvetica", pad=0.2]',
            # Bounds on the layout's effort, which only large graphs reach.
            "graph [nslimit=5, nslimit1=5, mclimit=0.5, ranksep=0.4]",
            'node [shape=box, style="rounded,filled", fillcolor="#eef3f8", color="#5b6b7b"]',
            'node [fontname="Helvetica", fontsize=11, height=0.35]',
            'edge [color="#5b6b7b", arrowsize=0.7, fontname="Helvetica", fontsize=9]',
            *self.statements,
        ]
        return "digraph {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"


@dataclass(frozen=True)
class Picture:
    """A drawing laid out, which a notebook shows."""

    title: str
    svg: str = field(repr=False)

    def _repr_svg_(self) -> str:
        return self.svg


def quoted(text: str) -> str:
    """A DOT string in which Graphviz finds no escape or entity of its own, only line breaks."""
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
    return '"' + escaped.replace("\n", "\\n") + '"'


def marked_up(text: str) -> str:
    """The same for the inside of an HTML-like label."""
    return html.escape(text.replace("\\", "\\\\")).replace("\n", "<br/>") or " "


def wrapped(label: str) -> str:
    """A name or a state, in lines short enough for a box."""
    text = shown(label)
    text = text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…"
    return text if len(text) <= _LINE else "\n".join(textwrap.wrap(text, _LINE))


def check_picture(path: PathLike) -> None:
    if Path(path).suffix.lower() not in _EXTENSIONS:
        raise InputError(f"{path}: a drawing's name must end in one of {', '.join(_EXTENSIONS)}")
    check_writable(path)


def save(drawing: Drawing, path: PathLike) -> None:
    kind = Path(path).suffix.lower()[1:]
    content = drawing.dot().encode() if kind == "dot" else _render(drawing, kind)
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def picture(drawing: Drawing) -> Picture:
    return Picture(drawing.title, _render(drawing, "svg").decode())


def _render(drawing: Drawing, kind: str) -> bytes:
    if len(drawing.statements) > MAX_DRAWN:
        raise TooLarge(
            f"the picture would have {len(drawing.statements):,} boxes and lines, and the limit "
            f"is {MAX_DRAWN:,}; write a .dot file, and lay it out with Graphviz's sfdp"
        )
    try:
        from pygraphviz import AGraph
    except ImportError:
        raise InputError(
            f"{kind.upper()} needs pygraphviz: pip install pygraphviz, or write a .dot file"
        ) from None
    graph = AGraph(string=drawing.dot())
    graph.graph_attr.update(_PNG if kind == "png" else {})
    return graph.draw(format=kind, prog="dot")
