"""A walk over the minimal triangulations of one atom, redoing a piece of its tree at each step."""

import math
from typing import NamedTuple

import numpy as np

from bncli.graph.bitsets import (
    clear_set,
    copy_set,
    empty_sets,
    has,
    intersect,
    next_member,
    toggle,
    unite,
)
from bncli.graph.triangulation import (
    HEURISTICS,
    Clusters,
    Subgraph,
    gather,
    induce,
    new_clusters,
    new_subgraph,
    order_perfectly,
    triangulate,
)
from bncli.native.arrays import Float1, Int1, Int2
from bncli.native.kernels import inline, kernel, subkernel
from bncli.native.rng import below, uniform

_HEURISTIC_COUNT = len(HEURISTICS)
_FIRST_CHILD, _NEXT_SIBLING, _FROM, _TO = range(4)  # the rows of `Walk.links`


class Walk(NamedTuple):
    whole: Subgraph  # the atom, and its present triangulation
    tree: Clusters  # the cliques of that
    piece: Subgraph
    new: Clusters  # the cliques of the piece
    links: Int2  # the tree downwards, and the links that leave the piece
    sets: Int2  # the piece's vertices, and a separator
    best: Int2  # the smallest triangulation so far
    best_size: Float1
    rng: Int1


def new_walk(graph: np.ndarray, filled: np.ndarray, cards: np.ndarray, rng: np.ndarray) -> Walk:
    """A walk that starts from `filled`, a minimal triangulation of the connected `graph`."""
    n = len(cards)
    whole = new_subgraph(n)
    whole.graph[:], whole.filled[:], whole.cards[:] = graph, filled, cards
    buffers = new_clusters(n), new_subgraph(n), new_clusters(n), np.zeros((4, n), np.int64)
    return Walk(whole, *buffers, empty_sets(2, n), filled.copy(), np.array([np.inf]), rng)


@inline
def _find_cliques(walk: Walk) -> tuple[int, float]:
    """Rebuild the clique tree, note a record, and return the number of cliques and the size."""
    n, words = walk.best.shape
    order_perfectly(walk.whole, n)
    cliques, size = gather(walk.whole, n, walk.whole.filled, walk.tree), 0.0
    for c in range(cliques):
        size += walk.tree.size[c]
        walk.links[_FIRST_CHILD, c] = -1
        above = walk.tree.up[c]
        if above >= 0:
            walk.links[_NEXT_SIBLING, c] = walk.links[_FIRST_CHILD, above]
            walk.links[_FIRST_CHILD, above] = c
    if size < walk.best_size[0]:
        walk.best_size[0] = size
        for v in range(n):
            copy_set(walk.best[v], walk.whole.filled[v], words)
    return cliques, size


@inline
def _heavy_clique(walk: Walk, cliques: int, size: float) -> int:
    if uniform(walk.rng) < 0.3:
        return below(walk.rng, cliques)
    c, left = 0, uniform(walk.rng) * size - walk.tree.size[0]
    while left > 0 and c + 1 < cliques:
        c += 1
        left -= walk.tree.size[c]
    return c


@inline
def _leave_by(links: np.ndarray, border: int, inside: int, outside: int, came: int) -> int:
    if outside < 0 or outside == came:
        return border
    links[_FROM, border], links[_TO, border] = inside, outside
    return border + 1


@subkernel
def _choose_piece(walk: Walk, cliques: int, size: float) -> tuple[int, float]:
    """Grow a subtree, favouring heavy cliques. Returns its border links' number and its size."""
    links, tree, rng, region = walk.links, walk.tree, walk.rng, walk.sets[0]
    c, came, border, old = _heavy_clique(walk, cliques, size), -1, 0, 0.0
    clear_set(region, len(region))
    for left in range(int(cliques ** (uniform(rng) ** 1.5) + uniform(rng) * 4), -1, -1):
        unite(region, tree.sets[c], len(region))
        old += tree.size[c]
        border = _leave_by(links, border, c, tree.up[c], came)
        child = links[_FIRST_CHILD, c]
        while child >= 0:
            border = _leave_by(links, border, c, child, came)
            child = links[_NEXT_SIBLING, child]
        if left == 0 or border == 0:
            break
        pick = below(rng, border)
        for _ in range(2):
            rival = below(rng, border)
            if tree.size[links[_TO, rival]] > tree.size[links[_TO, pick]]:
                pick = rival
        came, c, border = links[_FROM, pick], links[_TO, pick], border - 1
        links[_FROM, pick], links[_TO, pick] = links[_FROM, border], links[_TO, border]
    return border, old


@subkernel
def _load_piece(walk: Walk, border: int) -> int:
    """The piece's graph, with each separator on its border made complete."""
    n, words = walk.best.shape
    piece, separator, sets = walk.piece, walk.sets[1], walk.tree.sets
    count = induce(piece, walk.whole.graph, walk.whole.cards, walk.sets[0], n)
    local, local_words = piece.scratch[0], (count + 63) >> 6
    for link in range(border):
        intersect(separator, sets[walk.links[_FROM, link]], sets[walk.links[_TO, link]], words)
        clear_set(local, local_words)
        v = next_member(separator, -1, words)
        while v >= 0:
            toggle(local, piece.local[v])
            v = next_member(separator, v, words)
        u = next_member(local, -1, local_words)
        while u >= 0:
            unite(piece.graph[u], local, local_words)
            toggle(piece.graph[u], u)
            u = next_member(local, u, local_words)
    return count


@subkernel
def _adopt_piece(walk: Walk, count: int) -> bool:
    """Copy the piece's triangulation into the whole, and tell whether that changed anything."""
    piece, changed = walk.piece, False
    for u in range(count):
        row = walk.whole.filled[piece.vertices[u]]
        for v in range(count):
            if has(row, piece.vertices[v]) != has(piece.filled[u], v):
                toggle(row, piece.vertices[v])
                changed = True
    return changed


@kernel
def advance(walk: Walk, effort: int, temperature: float) -> None:
    """Walk until `effort` vertices are eliminated. A step that makes the tree larger by the share
    `temperature` of the piece is kept with probability 1/e."""
    piece, rng = walk.piece, walk.rng
    cliques, size = _find_cliques(walk)
    while effort > 0:
        border, old = _choose_piece(walk, cliques, size)
        count, noise = _load_piece(walk, border), 3 * uniform(rng) ** 2
        for v in range(count):
            piece.bias[v] = 1 + noise * uniform(rng)
        triangulate(piece, count, below(rng, _HEURISTIC_COUNT))
        new = 0.0
        for c in range(gather(piece, count, piece.filled, walk.new)):
            new += walk.new.size[c]
        tolerated = old * (1 - temperature * math.log(1 - uniform(rng)))
        if new <= tolerated and _adopt_piece(walk, count):
            cliques, size = _find_cliques(walk)
        effort -= count
