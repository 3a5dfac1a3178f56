"""A drawing of how the essential graphs of two DAGs differ."""

from collections.abc import Sequence

from bncli.drawing.graphviz import Drawing, quoted, wrapped
from bncli.graph.dag import Dag, arcs_of
from bncli.graph.essential import essential_graph

_FIRST = 'color="#0072b2", penwidth=2'
_SECOND = 'color="#d55e00", penwidth=2, style=dashed'
_BOTH = 'color="#a8b2bc"'


def difference_drawing(names: Sequence[str], dags: Sequence[Dag], titles: Sequence[str]) -> Drawing:
    """A pair that the two join differently gets a line for each."""
    first, second = map(_edges, dags)
    styles = dict.fromkeys(first, _FIRST) | dict.fromkeys(second, _SECOND)
    styles |= dict.fromkeys(first.keys() & second.keys(), _BOTH)
    boxes = [f"v{v} [label={quoted(wrapped(name))}]" for v, name in enumerate(names)]
    lines = [
        f"v{a} -> v{b} [{styles[edge]}{', dir=none' if isinstance(edge, frozenset) else ''}]"
        for edge, (a, b) in (second | first).items()
    ]
    title = f"Essential graphs. Blue: only {titles[0]}. Dashed orange: only {titles[1]}."
    return Drawing(title, [*boxes, *lines])


def _edges(parents: Dag) -> dict[tuple[int, int] | frozenset[int], tuple[int, int]]:
    """An arrow is a pair and a line is a set. Each has its arc, which steers the layout."""
    lines = essential_graph(parents).lines
    return {(frozenset((a, b)) if b in lines[a] else (a, b)): (a, b) for a, b in arcs_of(parents)}
