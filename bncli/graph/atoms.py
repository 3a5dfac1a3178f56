"""Atoms, the maximal prime subgraphs of a moral graph, and the size that JTC charges.

That size is the sum, over atoms, of each atom's own triangulation by the clique-size heuristic
with thinning. Atoms are unique, so the size depends on the graph and not on its history.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from bncli.graph.bitsets import empty_sets, members_of, moral_graph, to_bitsets
from bncli.graph.dag import Parents
from bncli.graph.junction_tree import JunctionTree, tree_from_order
from bncli.graph.triangulation import (
    CLIQUE_SIZE,
    Clusters,
    Subgraph,
    gather,
    induce,
    new_clusters,
    new_subgraph,
    order_perfectly,
    triangulate,
)
from bncli.native.kernels import kernel


class Workspace(NamedTuple):
    """Memory to split a region into atoms, and to triangulate one of those."""

    region: Subgraph
    atoms: Clusters
    atom: Subgraph
    cliques: Clusters


def new_workspace(capacity: int) -> Workspace:
    return Workspace(*(new(capacity) for new in (new_subgraph, new_clusters) * 2))  # type: ignore[arg-type]


@kernel
def decompose(work: Workspace, count: int) -> int:
    """Fill `work.atoms` from the graph loaded in `work.region`, and return their number."""
    region, found, atom = work.region, work.atoms, work.atom
    heuristic = np.int64(CLIQUE_SIZE)
    triangulate(region, count, heuristic)  # type: ignore[arg-type]
    total = gather(region, count, region.graph, found)
    for a in range(total):
        if total > 1 and found.cliques[a] > 1:  # its neighbours swayed the heuristic
            members = induce(atom, region.graph, region.cards, found.sets[a], count)
            triangulate(atom, members, heuristic)  # type: ignore[arg-type]
            gather(atom, members, atom.graph, work.cliques)
            found.size[a] = work.cliques.size[0]
    return total


def load_graph(sub: Subgraph, graph: np.ndarray, cards: Sequence[int]) -> int:
    """Load a whole graph, and return its vertex count."""
    n = len(cards)
    return induce(sub, graph, np.array(cards, float), to_bitsets([range(n)], n)[0], n)


def _decomposed(parents: Parents, cards: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    work = new_workspace(len(cards))
    total = decompose(work, load_graph(work.region, moral_graph(parents), cards))
    return work.atoms.sets[:total], work.atoms.size[:total]


def atoms(parents: Parents, cards: Sequence[int]) -> list[tuple[int, ...]]:
    """The atoms of the moral graph, sorted."""
    return sorted(map(members_of, _decomposed(parents, cards)[0]))


def search_size(parents: Parents, cards: Sequence[int]) -> int:
    """The size that JTC charges, exactly."""
    size = _decomposed(parents, cards)[1].sum()
    return int(size) if size < 2**53 else search_tree(parents, cards).size


def search_tree(parents: Parents, cards: Sequence[int]) -> JunctionTree:
    """The junction tree whose size JTC charges."""
    return tree_of_atoms(parents, cards, atoms(parents, cards))


def tree_of_atoms(
    parents: Parents, cards: Sequence[int], pieces: Iterable[Sequence[int]]
) -> JunctionTree:
    """Triangulate each of the atoms `pieces` alone, and join the results."""
    n = len(cards)
    moral, weights, sub = moral_graph(parents), np.array(cards, float), new_subgraph(n)
    filled = moral.copy()
    for row in to_bitsets((piece for piece in pieces if len(piece) > 3), n):
        count = induce(sub, moral, weights, row, n)
        triangulate(sub, count, CLIQUE_SIZE)
        vertices = sub.vertices[:count]
        filled[vertices] |= in_original_numbers(vertices, sub.filled[:count], n)
    return tree_from_order(parents, cards, perfect_order(filled))


def perfect_order(chordal: np.ndarray) -> list[int]:
    """An elimination order that adds no edge to a chordal graph."""
    sub = new_subgraph(len(chordal))
    sub.filled[:] = chordal
    order_perfectly(sub, len(chordal))
    return sub.order.tolist()


def in_original_numbers(vertices: np.ndarray, rows: np.ndarray, n: int) -> np.ndarray:
    """Sets of positions in `vertices`, as sets of those vertices of a graph of n."""
    bits = np.unpackbits(empty_sets(len(rows), n).view(np.uint8), axis=1)
    bits[:, vertices] = np.unpackbits(rows.view(np.uint8), 1, len(vertices), "little")
    return np.packbits(bits, 1, "little").view(np.int64)
