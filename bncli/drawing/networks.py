"""Drawings whose boxes are variables: a network, and its essential graph."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from importlib.util import find_spec

from bncli.drawing.bars import Marginal, box_label
from bncli.drawing.graphviz import Drawing, picture, quoted, wrapped
from bncli.drawing.hidden import hidden_parents_of_all
from bncli.graph.dag import arcs_of
from bncli.graph.essential import essential_graph
from bncli.model.network import Network
from bncli.model.series import Series

_THINNEST, _THICKEST = 0.5, 3.0  # points, for arcs in half of the resamples and in all
_MOST_PREVIEWED = 400  # boxes and lines; more take long to lay out, and cannot be read
_TABLE = "shape=plain, style=solid"
_DASHED = ', style="rounded,dashed"'
_CONTINUOUS = ", shape=ellipse, style=filled"
_LAGGED = 'style=dashed, color="#d9822b", fontcolor="#a85f16", constraint=false'
_LINE = ' [dir=none, color="#d9822b", penwidth=2]'


def network_drawing(network: Network) -> Drawing:
    """The network, with the strengths of its arcs if it was learned from resamples."""
    if network.series:
        return _series_drawing(network, network.series)
    if not (strengths := _strengths(network)):
        return Drawing(network.name, [*_boxes(network), *_arcs(network)])
    names = network.names
    arcs = [
        arc + strengths.get((names[a], names[b]), "")
        for arc, (a, b) in zip(_arcs(network), _drawn_arcs(network), strict=True)
    ]
    title = f"{network.name}: share of resamples that join a pair / of those, in this direction"
    return Drawing(title, [*_boxes(network), *arcs])


def _series_drawing(network: Network, series: Series) -> Drawing:
    ids, lags = _ids(network), defaultdict(list)
    for child, family in enumerate(series.parents):
        for parent, lag in sorted(family):
            if lag:
                lags[parent, child].append(str(lag))
    arcs = [f"{ids[a]} -> {ids[b]}" for a, b in arcs_of(series.same_row)]
    arcs += [
        f'{ids[a]} -> {ids[b]} [label=" {", ".join(each)}", {_LAGGED}]'
        for (a, b), each in lags.items()
    ]
    title = f"{network.name}: dashed arcs come from so many rows earlier"
    return Drawing(title, [*_boxes(network), *arcs])


def preview(network: Network) -> str | None:
    """The SVG that a notebook shows unasked, or None if that would be slow or would fail."""
    drawing = network_drawing(network)
    if len(drawing.statements) > _MOST_PREVIEWED or not find_spec("pygraphviz"):
        return None
    return picture(drawing).svg


def marginals_drawing(
    network: Network, marginals: Mapping[str, Marginal], observed: Sequence[str]
) -> Drawing:
    """The network with a bar for each state. A variable without a marginal keeps its plain box."""
    boxes = [
        f"{node} [{_TABLE}, label=<{box_label(name, marginals[name], name in observed)}>]"
        if name in marginals
        else box
        for node, name, box in zip(_ids(network), network.names, _boxes(network), strict=True)
    ]
    what = "marginals given the evidence, in orange" if observed else "marginals with no evidence"
    return Drawing(f"{network.name}: {what}", [*boxes, *_arcs(network)])


def essential_drawing(network: Network) -> Drawing:
    ids, graph = _ids(network), essential_graph(network.parents)
    # Lines keep the direction of their arcs, unseen, so that the layout is the network's.
    links = [
        f"{ids[a]} -> {ids[b]}{_LINE if b in graph.lines[a] else ''}"
        for a, b in _drawn_arcs(network)
    ]
    title = f"{network.name}: essential graph (orange lines have no fixed direction)"
    return Drawing(title, [*_boxes(network), *links])


def _ids(network: Network) -> list[str]:
    """Plain names stand for themselves, which makes the DOT easy to edit."""
    return [
        quoted(name) if name.isidentifier() and wrapped(name) == name else f'"#{v + 1}"'
        for v, name in enumerate(network.names)
    ]


def _boxes(network: Network) -> list[str]:
    common, boxes = hidden_parents_of_all(network), []
    for v, (node, name) in enumerate(zip(_ids(network), network.names, strict=True)):
        states = network.variables[v].states
        label, style = wrapped(name), "" if states else _CONTINUOUS
        if name in network.hidden:
            label += f"\nhidden, {len(states):,} states" if states else "\nhidden"
            label += "\na parent of every variable\n(arcs not drawn)" if v in common else ""
            style += _DASHED
        boxes.append(f"{node} [label={quoted(label)}{style}]")
    return boxes


def _drawn_arcs(network: Network) -> list[tuple[int, int]]:
    common = hidden_parents_of_all(network)
    return [(a, b) for a, b in arcs_of(network.parents) if a not in common]


def _arcs(network: Network) -> list[str]:
    ids = _ids(network)
    return [f"{ids[a]} -> {ids[b]}" for a, b in _drawn_arcs(network)]


def _strengths(network: Network) -> dict[tuple[str, str], str]:
    """The attributes of an arc, for each pair in the record and either direction."""
    record, attributes = network.learned.get("strength"), {}
    for row in record if isinstance(record, list) else ():
        match row:  # a model file may hold any record
            case [str(a), str(b), int(joined) | float(joined), int(ahead) | float(ahead)]:
                for arc, share in (((a, b), ahead), ((b, a), 1 - ahead)):
                    width = _THINNEST + (_THICKEST - _THINNEST) * max(0, 2 * joined - 1)
                    attributes[arc] = f' [label=" {joined:.0%} / {share:.0%} ", penwidth={width:g}]'
    return attributes
