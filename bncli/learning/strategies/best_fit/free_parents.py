"""Parents that cost the junction tree nothing, because the family stays inside a clique."""

import numpy as np

from bncli.graph.dag import Dag, topological_order, weight
from bncli.graph.junction_tree import tree_from_order
from bncli.learning.constraints import Constraints
from bncli.learning.fit.expectation import Graph
from bncli.learning.problem import Structure
from bncli.scoring.scorer import FamilyScorer

_MOST_CELLS = 8192  # of one table, the hidden variable aside
_CELLS_PER_ENTRY = 4  # of all tables, for each entry of the tree: they are stored too


def with_free_parents(
    structure: Structure, constraints: Constraints, scorer: FamilyScorer, states: int
) -> Graph:
    """Add all that the constraints allow, the most dependent pairs first."""
    assert structure.order is not None
    cards, parents = constraints.cards.tolist(), [list(others) for others in structure.parents]
    tree = tree_from_order(parents, cards, structure.order)
    neighbours: list[set[int]] = [set() for _ in cards]
    for clique in tree.cliques:
        for v in clique:
            neighbours[v].update(clique)
    cells = [weight((v, *others), cards) for v, others in enumerate(parents)]
    spare, ancestors = _CELLS_PER_ENTRY * tree.size - sum(cells), _ancestors(structure.parents)
    for child, parent in _ranked_arcs(structure.parents, neighbours, constraints, scorer):
        added = cells[child] * (cards[parent] - 1)
        if (
            neighbours[parent].issuperset(parents[child])
            and not ancestors[parent, child]
            and cards[parent] <= constraints.most_states(len(parents[child]), cells[child])
            and added <= min(spare, _MOST_CELLS - cells[child])
        ):
            parents[child].append(parent)
            cells[child], spare = cells[child] + added, spare - added
            ancestors[ancestors[:, child]] |= ancestors[parent]
    searched = tuple(map(len, structure.parents))
    return Graph(tuple(map(tuple, parents)), structure.order, states, searched)


def _ancestors(parents: Dag) -> np.ndarray:
    """As [variable, ancestor]. Each counts among its own."""
    ancestors = np.eye(len(parents), dtype=bool)
    for v in topological_order(parents):
        for u in parents[v]:
            ancestors[v] |= ancestors[u]
    return ancestors


def _ranked_arcs(
    parents: Dag, neighbours: list[set[int]], constraints: Constraints, scorer: FamilyScorer
) -> list[tuple[int, int]]:
    ranked = []
    for child, near in enumerate(neighbours):
        others = [u for u in sorted(near - set(parents[child])) if constraints.allowed[child, u]]
        if others:
            gains = scorer.extensions(child, (), np.array(others), False) - scorer.family(child, ())
            ranked += [(-gain, child, u) for gain, u in zip(gains.tolist(), others, strict=True)]
    return [(child, parent) for _, child, parent in sorted(ranked)]
