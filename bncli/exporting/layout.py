"""Where the page puts its cards and arcs. That is decided once, when the page is written."""

import math
from statistics import fmean
from typing import NamedTuple

from bncli.graph.dag import Parents, arcs_of, children_of, topological_order
from bncli.limits import MAX_DRAWN
from bncli.model.network import Network
from bncli.progress import note

_POINTS_PER_INCH = 72  # a point of Graphviz is a pixel of the page
_GAP, _ARROW = 36, 10
_MOST_FANNED = 12  # arcs from a variable that is a parent of every other
_MOST_CURVED = 400  # routing more arcs around the cards is slow
_MOST_LAYERS = 8  # that a window shows legibly
_ASPECT = 1.4  # of a window
_WIDEST_STRIP = 4  # times its height, and as many windows
_WINDOW = 1000
_EFFORT = {"nslimit": 5, "nslimit1": 5, "mclimit": 0.5}

Point = tuple[int, int]
Arc = tuple[int, int]


class Layout(NamedTuple):
    corners: dict[int, Point]  # each card's top left
    arcs: list[tuple[int, int, list[Point]]]  # parent, child, and a Bézier spline from one to other
    dense: bool  # arcs may pass behind cards
    size: Point = (0, 0)  # of the box around it all, which begins at (0, 0)


def hubs_of(network: Network) -> list[int]:
    """Parents of every other variable, whose arcs would bury the graph. Words stand for those.

    Constants do not count, since learners give them no arcs.
    """
    seen = {v for v, name in enumerate(network.names) if name not in network.hidden}
    varying = {v for v in seen if len(network.variables[v].states) != 1}
    return [
        v
        for v, below in enumerate(children_of(network.parents))
        if len(below) > (_MOST_FANNED if v in seen else 1) and varying <= {v, *below}
    ]


def lay_out(parents: Parents, hubs: list[int], width: int, heights: list[int]) -> Layout | None:
    """A layout with the hubs at its left, or None, with a note, if there can be none."""
    arcs = [(a, b) for a, b in arcs_of(parents) if a not in hubs and b not in hubs]
    if (count := len(heights) + len(arcs)) > MAX_DRAWN:
        note(
            f"the page lists the variables without a graph, which would have {count:,} boxes and "
            f"lines; the limit is {MAX_DRAWN:,}"
        )
        return None
    cards = {v: height for v, height in enumerate(heights) if v not in hubs}
    depths = _depths(parents, cards)
    # Best fit and targets give such graphs. In layers, their cards would be too small to read.
    if len(arcs) > (1 if hubs else 2) * len(cards) and max(depths.values()) > _MOST_LAYERS:
        layout = _in_grid(sorted(cards, key=depths.__getitem__), arcs, width, cards)
    else:
        try:
            layout = _in_layers(arcs, width, cards)
        except ImportError:
            note("the page lists the variables without a graph, which needs bncli's `draw` extra")
            return None
        across, down = _from_origin(layout, width, heights).size
        if across > _WIDEST_STRIP * max(down, _WINDOW):  # as of a pedigree, or a naive Bayes model
            layout = _in_grid(_by_family(layout, depths), arcs, width, cards)
    x, y = map(min, zip(*layout.corners.values(), strict=True))
    for v in hubs:
        layout.corners[v] = x - width - _GAP, y
        y += heights[v] + _GAP
    return _from_origin(layout, width, heights)


def _from_origin(layout: Layout, width: int, heights: list[int]) -> Layout:
    """The layout moved to begin at (0, 0), with its size."""
    points = [*layout.corners.values(), *(point for *_, spline in layout.arcs for point in spline)]
    points += [(x + width, y + heights[v]) for v, (x, y) in layout.corners.items()]
    (left, right), (top, bottom) = ((min(axis), max(axis)) for axis in zip(*points, strict=True))
    return Layout(
        {v: (x - left, y - top) for v, (x, y) in layout.corners.items()},
        [(a, b, [(x - left, y - top) for x, y in spline]) for a, b, spline in layout.arcs],
        layout.dense,
        (right - left, bottom - top),
    )


def _depths(parents: Parents, cards: dict[int, int]) -> dict[int, int]:
    depths: dict[int, int] = {}
    for v in topological_order(parents):
        if v in cards:
            depths[v] = 1 + max((depths.get(u, 0) for u in parents[v]), default=0)
    return depths


def _by_family(layout: Layout, depths: dict[int, int]) -> list[int]:
    """From left to right, with each variable shortly before the first of its descendants."""
    with_children = {a for a, _, _ in layout.arcs}
    places = {v: math.inf if v in with_children else x for v, (x, _) in layout.corners.items()}
    for a, b, _ in sorted(layout.arcs, key=lambda arc: -depths[arc[1]]):
        places[a] = min(places[a], places[b])
    return sorted(places, key=lambda v: (places[v], depths[v]))


def _in_layers(arcs: list[Arc], width: int, heights: dict[int, int]) -> Layout:
    """Parents above children, by Graphviz."""
    from pygraphviz import AGraph

    curved = len(arcs) <= _MOST_CURVED
    graph = AGraph(directed=True, nodesep=0.3, ranksep=0.55, **_EFFORT)
    # Packed, unconnected parts fill a square and not one row.
    graph.graph_attr.update(splines="spline" if curved else "line", pack=14, packmode="graph")
    graph.node_attr.update(shape="box", label="", fixedsize="true", width=width / _POINTS_PER_INCH)
    for v, height in heights.items():
        graph.add_node(v, height=height / _POINTS_PER_INCH)
    graph.add_edges_from(arcs)
    graph.layout(prog="dot")

    def point(text: str) -> Point:
        x, y = map(float, text.split(","))
        return round(x), -round(y)  # Graphviz's y points up

    centres = {int(node): point(node.attr["pos"]) for node in graph.nodes()}
    corners = {v: (x - width // 2, y - heights[v] // 2) for v, (x, y) in centres.items()}
    # A spline is listed as the tip of its arrow, and then its control points.
    splines = [
        (int(edge[0]), int(edge[1]), [point(text) for text in edge.attr["pos"].split()[1:]])
        for edge in graph.edges()
    ]
    return Layout(corners, splines, dense=not curved)


def _in_grid(order: list[int], arcs: list[Arc], width: int, heights: dict[int, int]) -> Layout:
    """Rows filled in `order`. Within its row, a card goes towards its parents."""
    pitch = width + _GAP
    columns = math.ceil(math.sqrt(_ASPECT * sum(h + _GAP for h in heights.values()) / pitch))
    corners: dict[int, Point] = {}
    y = 0
    for first in range(0, len(order), columns):
        row = order[first : first + columns]
        pulls = {v: [corners[a][0] for a, b in arcs if b == v and a in corners] for v in row}
        row.sort(key=lambda v: fmean(pulls[v] or [0]))
        corners |= {v: (k * pitch, y) for k, v in enumerate(row)}
        y += max(heights[v] for v in row) + _GAP

    def curve(a: int, b: int) -> list[Point]:
        (xa, ya), (xb, yb) = corners[a], corners[b]
        lean = round(0.4 * width * math.tanh((xb - xa) / (3 * pitch)))  # spreads the arcs' ends
        xa, xb, yb = xa + width // 2 + lean, xb + width // 2 - lean, yb - _ARROW
        if corners[b][1] == ya:  # within a row, over the top
            return [(xa, ya), (xa, ya - _GAP), (xb, ya - _GAP), (xb, yb)]
        ya += heights[a]
        return [(xa, ya), (xa, (ya + yb) // 2), (xb, (ya + yb) // 2), (xb, yb)]

    return Layout(corners, [(a, b, curve(a, b)) for a, b in arcs], dense=True)
