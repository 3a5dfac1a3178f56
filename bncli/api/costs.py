"""What a network costs, and making it cost less."""

import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import product
from typing import Any

from bncli.errors import InputError
from bncli.graph.atoms import atoms, search_size
from bncli.graph.essential import essential_graph
from bncli.graph.imsets import entries, standard_imset
from bncli.graph.optimize import best_tree
from bncli.inference.propagator import tree_bytes
from bncli.model.blocks import tree_parents
from bncli.model.network import Network, check_network, junction_tree
from bncli.model.variable import position_of
from bncli.progress import Progress, silent


def info(
    network: Network, *, essential: bool = False, imset: bool = False, table: str | None = None
) -> dict[str, Any]:
    """The structure of a network and what inference in it costs, as `bncli info --json` gives them.

    Cliques and blocks come heaviest first. `essential` adds the essential graph, and `imset` the
    non-zero entries of the standard imset. `table` names a variable whose table to add.

    >>> import bncli
    >>> facts = bncli.info(bncli.read_network("asia"), essential=True)
    >>> facts["cpt_size"], facts["parameters"], facts["jt_size"]
    (36, 18, 40)
    >>> facts["essential"]["undirected"]
    [['asia', 'tub'], ['smoke', 'lung'], ['smoke', 'bronc']]
    """
    check_network(network)

    def named(vertices: tuple[int, ...]) -> list[str]:
        return [network.names[v] for v in vertices]

    def discrete(groups: Iterable[tuple[int, ...]]) -> list[list[str]]:
        kept = (tuple(v for v in group if network.variables[v].states) for group in groups)
        return [named(group) for group in kept if group]

    asked = {} if table is None else {"table": _table(network, table)}
    tree = junction_tree(network)
    graph, blocks = tree_parents(network.variables, network.parents), network.blocks
    heaviest = sorted(zip(tree.weights, tree.cliques, strict=True), key=lambda c: (-c[0], c[1]))
    in_blocks = sum(block.size for block in blocks)
    facts: dict[str, Any] = {
        "name": network.name,
        "variables": {variable.name: list(variable.states) for variable in network.variables},
        "continuous": named(network.continuous),
        "hidden": list(network.hidden),
        "target": network.target,
        "arcs": [list(arc) for arc in network.arcs],
        **_time(network),
        "cpt_size": network.cpt_size,
        "parameters": network.parameters,
        "jt_size": network.jt_size,
        "jt_size_search": search_size(graph, network.cards) + in_blocks,
        "jt_bytes": tree_bytes(tree, network.cards) + 8 * in_blocks,
        "cliques": discrete(clique for _, clique in heaviest),
        "atoms": discrete(atoms(graph, network.cards)),
        "blocks": [
            [named(members), named(parents), size]
            for members, parents, size in sorted(blocks, key=lambda block: -block.size)
        ],
        "experience": network.experience and network.experience.rows,
        "learned": dict(network.learned),
    }
    if essential:
        shared = essential_graph(network.parents)
        facts["essential"] = {
            "directed": [named(arc) for arc in shared.directed],
            "undirected": [named(line) for line in shared.undirected],
        }
    if imset:
        terms = entries(standard_imset(network.parents))
        facts["imset"] = [[named(subset), coefficient] for subset, coefficient in terms]
    return facts | asked


def _time(network: Network) -> dict[str, Any]:
    if (series := network.series) is None:
        return {"lagged": [], "time": None}
    clock, timeline = series.timeline.clock, series.timeline
    return {
        "lagged": [list(arc) for arc in series.lagged(network.names)],
        "time": {
            "columns": list(clock.columns) if clock else [],
            "step": timeline.step,
            "seconds": bool(clock and not clock.counter),
            "group": timeline.group,
        },
    }


def _table(network: Network, name: str) -> dict[str, Any]:
    v = position_of(name, {name: v for v, name in enumerate(network.names)})
    family = [network.variables[u] for u in network.parents[v]]
    parents = [parent for parent in family if parent.states]
    slopes = [parent.name for parent in family if parent.continuous]
    columns = list(network.variables[v].states) or ["intercept", *slopes, "variance"]
    keys = product(*(parent.states for parent in parents))
    rows = network.tables[v].reshape(-1, len(columns)).tolist()
    involved = (network.variables[v], *family)
    return {
        "variable": name,
        "parents": [parent.name for parent in parents],
        "columns": columns,
        "rows": [[list(key), row] for key, row in zip(keys, rows, strict=True)],
        "warped": [each.name for each in involved if each.measurement and each.measurement.warp],
    }


def optimize(network: Network, seconds: float, *, progress: Progress = silent) -> Network:
    """The same network with the smallest junction tree found in `seconds`, never a larger one.

    `write_network` saves the tree with the model. The result may vary with the machine's speed.

    >>> import bncli
    >>> alarm = bncli.read_network("alarm")
    >>> bncli.optimize(alarm, 0.1).jt_size <= alarm.jt_size
    True
    """
    check_network(network)
    if not 0 <= seconds < math.inf:
        raise InputError(f"the time to optimize must be 0 or more seconds, not {seconds}")
    graph = tree_parents(network.variables, network.parents)
    tree = best_tree(graph, network.cards, start=network.order, seconds=seconds, progress=progress)
    return replace(network, order=tree.order)
