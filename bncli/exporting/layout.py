"""Where the page puts its cards and arcs. Graphviz decides that once, when the page is written."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from bncli.graph.dag import arcs_of
from bncli.limits import MAX_DRAWN
from bncli.model.network import Network
from bncli.progress import note

_POINTS_PER_INCH = 72  # a point of Graphviz is a pixel of the page
_GAP = 28
_MOST_FANNED = 12  # arcs from a variable that is a parent of every other
_MOST_CURVED = 400  # routing more arcs around the cards takes Graphviz minutes

Point = tuple[int, int]


class Layout(NamedTuple):
    width: int
    height: int
    corners: list[Point]  # each card's top left
    arcs: list[tuple[int, int, list[Point]]]  # parent, child, and a Bézier spline from one to other


def hubs_of(network: Network) -> list[int]:
    """Parents of every other variable, whose arcs would bury the graph. Words stand for those."""
    seen = {v for v, name in enumerate(network.names) if name not in network.hidden}
    children: list[set[int]] = [set() for _ in network.names]
    for parent, child in arcs_of(network.parents):
        children[parent].add(child)
    return [
        v
        for v, below in enumerate(children)
        if len(below) > (_MOST_FANNED if v in seen else 1) and seen <= below | {v}
    ]


def lay_out(network: Network, hubs: list[int], width: int, heights: Sequence[int]) -> Layout | None:
    """The hubs in a row, above the rest. None, with a note, if there can be no graph."""
    arcs = [(a, b) for a, b in arcs_of(network.parents) if a not in hubs and b not in hubs]
    if (count := len(heights) + len(arcs)) > MAX_DRAWN:
        note(
            f"the page lists the variables without a graph, which would have {count:,} boxes and "
            f"lines; the limit is {MAX_DRAWN:,}"
        )
        return None
    try:
        from pygraphviz import AGraph
    except ImportError:
        note("the page lists the variables without a graph, which needs bncli's `draw` extra")
        return None
    graph = AGraph(string=_dot({v: h for v, h in enumerate(heights) if v not in hubs}, width, arcs))
    graph.layout(prog="dot")
    return _read(graph, hubs, width, heights)


def _dot(heights: dict[int, int], width: int, arcs: list[tuple[int, int]]) -> str:
    splines = "spline" if len(arcs) <= _MOST_CURVED else "line"
    lines = [
        f"graph [nslimit=5, nslimit1=5, mclimit=0.5, nodesep=0.3, ranksep=0.55, splines={splines}]",
        f"graph [pack={_GAP // 2}, packmode=graph]",  # unconnected parts fill a square, not one row
        f'node [shape=box, fixedsize=true, label="", width={width / _POINTS_PER_INCH}]',
        *(f"{v} [height={height / _POINTS_PER_INCH}]" for v, height in heights.items()),
        *(f"{a} -> {b}" for a, b in arcs),
    ]
    return "digraph {" + ";".join(lines) + "}"


def _read(graph: Any, hubs: list[int], width: int, heights: Sequence[int]) -> Layout:
    left, bottom, right, top = map(float, graph.graph_attr["bb"].split(","))
    above = max((heights[v] + _GAP for v in hubs), default=0)
    row = len(hubs) * (width + _GAP) - _GAP

    def point(text: str) -> Point:
        x, y = map(float, text.split(",")[-2:])
        return round(x - left), round(above + top - y)  # Graphviz's y points up

    indent = max(0, round(right - left - row) // 2)
    corners = {v: (indent + k * (width + _GAP), 0) for k, v in enumerate(hubs)}
    for node in graph.nodes():
        x, y = point(node.attr["pos"])
        corners[int(node)] = x - width // 2, y - heights[int(node)] // 2
    # A spline is listed as the tip of its arrow, "e,x,y", and then its control points.
    arcs = [
        (int(edge[0]), int(edge[1]), [point(text) for text in edge.attr["pos"].split()[1:]])
        for edge in graph.edges()
    ]
    size = max(round(right - left), row), round(above + top - bottom)
    return Layout(*size, [corners[v] for v in range(len(heights))], arcs)
