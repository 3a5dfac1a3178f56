"""A drawing of how the essential graphs of two DAGs differ."""

from collections.abc import Sequence
from typing import NamedTuple

from bncli.drawing.graphviz import Drawing, quoted, wrapped
from bncli.graph.dag import Dag, arcs_of
from bncli.graph.essential import essential_graph

_FIRST = 'color="#0072b2", penwidth=2'
_SECOND = 'color="#d55e00", penwidth=2, style=dashed'
_OTHERWISE = 'color="#000000", penwidth=1.4'
_SAME = 'color="#a8b2bc"'


class _Edge(NamedTuple):
    arc: tuple[int, int]  # of the DAG; it steers the layout even where no arrow is shown
    directed: bool


def difference_drawing(names: Sequence[str], dags: Sequence[Dag], titles: Sequence[str]) -> Drawing:
    """A pair that both join is drawn as the first joins it."""
    first, second = map(_edges, dags)
    statements = [f"v{v} [label={quoted(wrapped(name))}]" for v, name in enumerate(names)]
    for pair, ((a, b), directed) in (second | first).items():
        style = _style(first.get(pair), second.get(pair))
        statements.append(f"v{a} -> v{b} [{style}{'' if directed else ', dir=none'}]")
    key = f"Blue: only in {titles[0]}. Dashed: only in {titles[1]}. Black: directions differ."
    return Drawing(key, statements)


def _edges(parents: Dag) -> dict[frozenset[int], _Edge]:
    lines = essential_graph(parents).lines
    return {frozenset((a, b)): _Edge((a, b), b not in lines[a]) for a, b in arcs_of(parents)}


def _style(first: _Edge | None, second: _Edge | None) -> str:
    if first is None or second is None:
        return _FIRST if first else _SECOND
    return _SAME if first == second or not (first.directed or second.directed) else _OTHERWISE
