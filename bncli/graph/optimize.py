"""The search for a small junction tree. Atoms are independent, so each is searched alone."""

import math
from collections.abc import Sequence

import numpy as np

from bncli.graph.atoms import atoms, in_original_numbers, perfect_order, tree_of_atoms
from bncli.graph.bitsets import empty_sets, graph_of_cliques, moral_graph, to_bitsets
from bncli.graph.dag import Parents
from bncli.graph.junction_tree import JunctionTree, tree_from_order
from bncli.graph.retriangulation import Walk, advance, new_walk
from bncli.graph.triangulation import induce, new_subgraph, thin
from bncli.native.clock import work_clock
from bncli.native.rng import new_rng
from bncli.native.threads import map_threads
from bncli.progress import Progress, silent

_WALKS = 2  # fixed, so that the tree does not depend on the number of cores
_EFFORT_PER_VERTEX = 1000  # eliminations in a first round; then each round is longer
_MOST_DEFAULT_EFFORT = 100_000
_SLICE = 10_000
_HOTTEST, _COLDEST = 0.05, 0.001


def best_tree(
    parents: Parents,
    cards: Sequence[int],
    *,
    start: Sequence[int] | None = None,
    seconds: float | None = None,
    progress: Progress = silent,
) -> JunctionTree:
    """A tree no larger than the one that JTC charges, nor than that of the order `start`.

    Without `seconds` the effort is fixed, and so is the result.
    """
    began, pieces = work_clock(), atoms(parents, cards)
    tree = tree_of_atoms(parents, cards, pieces)
    if start is not None:
        tree = min(tree_from_order(parents, cards, start), tree, key=_size)
    moral, filled = moral_graph(parents), graph_of_cliques(tree.cliques, len(cards))
    thin(moral, filled, len(cards), empty_sets(2, len(cards)))
    searches = _open_atoms(moral, filled, cards, pieces)
    if not searches:
        return tree
    vertices = sum(len(search.vertices) for search in searches)
    effort = min(_EFFORT_PER_VERTEX, _MOST_DEFAULT_EFFORT / vertices)
    for search in searches:
        search.cool(effort, math.inf)
    while seconds is not None and work_clock() < began + seconds:
        total = sum(search.size for search in searches)
        for search in searches:
            search.cool(effort * math.sqrt(search.size / total), began + seconds)
        progress(min(work_clock() - began, seconds), seconds, f"{total:,.0f} entries to improve")
        effort *= 1.2
    for search in searches:
        moral[search.vertices] |= search.triangulation(len(cards))
    return min(tree, tree_from_order(parents, cards, perfect_order(moral)), key=_size)


def _size(tree: JunctionTree) -> int:
    return tree.size


class _AtomSearch:
    """Walks over one atom's triangulations, which go on from round to round."""

    def __init__(self, vertices: np.ndarray, walks: list[Walk]) -> None:
        self.vertices, self._walks = vertices, walks

    @property
    def size(self) -> float:
        return min(float(walk.best_size[0]) for walk in self._walks)

    def cool(self, effort_per_vertex: float, deadline: float) -> None:
        """One round of annealing."""
        n = len(self.vertices)
        effort = effort_per_vertex * n * min(1, (n / 40) ** 2)  # small atoms have few choices
        stages = np.geomspace(_HOTTEST, _COLDEST, 4 + int(effort / _SLICE))

        def walk_down(part: slice) -> None:
            def run(walk: Walk) -> None:
                for temperature in stages[part]:
                    advance(walk, math.ceil(effort / len(stages)), temperature)

            map_threads(run, self._walks, worthwhile=effort > _SLICE)

        for first in range(0, len(stages), 4):
            if work_clock() < deadline:
                walk_down(slice(first, first + 4))

    def triangulation(self, n: int) -> np.ndarray:
        """The best found, with the vertices numbered as in the whole graph of n."""
        best = min(self._walks, key=lambda walk: walk.best_size[0]).best
        return in_original_numbers(self.vertices, best, n)


def _open_atoms(
    moral: np.ndarray, filled: np.ndarray, cards: Sequence[int], pieces: list[tuple[int, ...]]
) -> list[_AtomSearch]:
    """A search for each atom that is not complete."""
    n, weights, searches = len(cards), np.array(cards, float), []
    sub, chords = new_subgraph(n), filled & ~moral
    for row in to_bitsets((piece for piece in pieces if len(piece) > 3), n):
        count = induce(sub, chords, weights, row, n)
        fill = sub.graph[:count, : (count + 63) // 64].copy()
        if fill.any():
            induce(sub, moral, weights, row, n)
            graph = sub.graph[:count, : fill.shape[1]]
            atom = graph, graph | fill, sub.cards[:count]
            walks = [new_walk(*atom, new_rng(walk)) for walk in range(_WALKS)]
            searches.append(_AtomSearch(sub.vertices[:count].copy(), walks))
    return searches
