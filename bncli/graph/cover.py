"""A chordal graph that covers a changing moral graph, and so bounds its junction tree's size.

It changes one edge at a time and stays chordal. Such an edge uv lies in one maximal clique, that
of u, v and their common neighbours, so its effect on the size is exact and local. Every change is
logged until `keep` or `undo`.
"""

from typing import NamedTuple

import numpy as np

from bncli.graph.bitsets import (
    clear_set,
    copy_set,
    empty_sets,
    graph_of_cliques,
    has,
    intersect,
    is_complete,
    moral_graph,
    next_member,
    set_weight,
    to_bitsets,
    toggle,
    toggle_edge,
)
from bncli.graph.dag import Parents, children_of
from bncli.graph.junction_tree import JunctionTree
from bncli.native.arrays import Float1, Int1, Int2, Int3
from bncli.native.intrinsics import lowest_bit
from bncli.native.kernels import inline, subkernel

CHORDAL, MORAL, HOLDERS = range(3)  # HOLDERS: for each vertex, whose families it is in
_LOGGED, _SUSPECTED = range(2)
_MOST_LOGGED = 1 << 14


class Cover(NamedTuple):
    graphs: Int3  # one for each of the three names above
    cards: Float1
    log: Int2  # graph, u, v
    suspects: Int2  # fill edges that may have become redundant
    lengths: Int1  # of those two
    queues: Int3  # for two searches
    sets: Int2  # working rows


def new_cover(parents: Parents, cards: np.ndarray, tree: JunctionTree) -> Cover:
    n = len(cards)
    holders = to_bitsets(((v, *below) for v, below in enumerate(children_of(parents))), n)
    graphs = np.stack([graph_of_cliques(tree.cliques, n), moral_graph(parents), holders])
    lists = (
        np.zeros(shape, np.int64)
        for shape in [(2 * _MOST_LOGGED, 3), (_MOST_LOGGED, 2), 2, (2, 2, n)]
    )
    return Cover(graphs, cards.astype(float), *lists, empty_sets(4, n))  # type: ignore[call-arg]


@inline
def _flip(graphs: np.ndarray, which: int, u: int, v: int) -> None:
    if which == HOLDERS:
        toggle(graphs[which, u], v)
    else:
        toggle_edge(graphs[which], u, v)


@inline
def change(cover: Cover, which: int, u: int, v: int) -> None:
    _flip(cover.graphs, which, u, v)
    at = cover.lengths[_LOGGED]
    cover.log[at, 0], cover.log[at, 1], cover.log[at, 2] = which, u, v
    cover.lengths[_LOGGED] = at + 1


@inline
def keep(cover: Cover) -> None:
    cover.lengths[_LOGGED] = cover.lengths[_SUSPECTED] = 0


@inline
def undo(cover: Cover) -> None:
    for at in range(cover.lengths[_LOGGED]):
        _flip(cover.graphs, cover.log[at, 0], cover.log[at, 1], cover.log[at, 2])
    keep(cover)


@inline
def suspect(cover: Cover, u: int, v: int) -> None:
    at = cover.lengths[_SUSPECTED]
    if at < _MOST_LOGGED and not has(cover.graphs[MORAL, u], v):
        cover.suspects[at, 0], cover.suspects[at, 1] = u, v
        cover.lengths[_SUSPECTED] = at + 1


@inline
def remoralize(cover: Cover, u: int, v: int) -> None:
    """Make u and v moral neighbours exactly if a family holds both."""
    graphs, shared = cover.graphs, 0
    for i in range(graphs.shape[2]):
        shared |= graphs[HOLDERS, u, i] & graphs[HOLDERS, v, i]
    if (shared != 0) != has(graphs[MORAL, u], v):
        change(cover, np.int64(MORAL), u, v)  # type: ignore[arg-type]
        suspect(cover, u, v)


@inline
def _edge_cost(cover: Cover, common: np.ndarray, u: int, v: int) -> float:
    """What the absent edge uv would add: its clique, less the cliques that it would swallow."""
    graph, words, beyond_u, beyond_v = cover.graphs[CHORDAL], len(common), 0, 0
    around = cover.sets[1]  # the vertices adjacent to all of `common`
    for i in range(words):
        around[i] = -1
    s, heft = next_member(common, -1, words), 1.0
    while s >= 0:
        intersect(around, around, graph[s], words)
        heft *= cover.cards[s]
        s = next_member(common, s, words)
    for i in range(words):
        beyond_u |= around[i] & graph[u, i]
        beyond_v |= around[i] & graph[v, i]
    left, right = cover.cards[u], cover.cards[v]
    return heft * (left * right - (beyond_u == 0) * left - (beyond_v == 0) * right)


@subkernel
def thin_suspects(cover: Cover) -> float:
    """Drop the suspects that are redundant, and those that become so. Returns the size change."""
    graph, common, saved = cover.graphs[CHORDAL], cover.sets[0], 0.0
    words = len(common)
    while cover.lengths[_SUSPECTED] and cover.lengths[_LOGGED] < _MOST_LOGGED:
        cover.lengths[_SUSPECTED] -= 1
        at = cover.lengths[_SUSPECTED]
        u, v = cover.suspects[at, 0], cover.suspects[at, 1]
        if not has(graph[u], v) or has(cover.graphs[MORAL, u], v):
            continue
        intersect(common, graph[u], graph[v], words)
        if is_complete(graph, common, words):
            change(cover, np.int64(CHORDAL), u, v)  # type: ignore[arg-type]
            saved += _edge_cost(cover, common, u, v)
            s = next_member(common, -1, words)
            while s >= 0:
                suspect(cover, u, s)
                suspect(cover, v, s)
                s = next_member(common, s, words)
    return -saved


@subkernel
def _spread(graph: np.ndarray, queue: np.ndarray, seen: np.ndarray, goal: np.ndarray) -> int:
    """Search from `queue[0, 0]` through unseen vertices for one that has a neighbour in `goal`.

    Returns its place in the queue, or -1. `queue[1]` has the place from which each was reached.
    """
    head, tail = 0, 1
    while head < tail:
        row, met, fresh = graph[queue[0, head]], 0, 0
        for i in range(len(seen)):
            met |= row[i] & goal[i]
            fresh |= row[i] & ~seen[i]
        if met:
            return head
        for i in range(len(seen) if fresh else 0):
            word = row[i] & ~seen[i]
            seen[i] |= word
            while word:
                queue[0, tail], queue[1, tail] = (i << 6) + lowest_bit(word), head
                tail, word = tail + 1, word & (word - 1)
        head += 1
    return -1


@inline
def _joinable(cover: Cover, u: int, x: int) -> int:
    """x, or a vertex on the way to it, that u can join. Their common neighbours go into `sets[0]`.

    The edge ux is safe unless a chordless path of three edges or more links its ends. In a chordal
    graph such a path keeps to the vertices that are adjacent to all their common neighbours.
    """
    graph, queue = cover.graphs[CHORDAL], cover.queues[0]
    common, seen, goal, words = cover.sets[0], cover.sets[1], cover.sets[3], graph.shape[1]
    while True:
        intersect(common, graph[u], graph[x], words)
        copy_set(seen, graph[u], words)
        s = next_member(common, -1, words)
        if s < 0:
            return x
        while s >= 0:
            for i in range(words):
                seen[i] |= ~graph[s, i]
            s = next_member(common, s, words)
        for i in range(words):
            goal[i] = graph[u, i] & ~common[i]
        toggle(seen, x)
        queue[0, 0] = x
        found = _spread(graph, queue, seen, goal)
        if found < 0:
            return x
        x = queue[0, found]


@inline
def _join(cover: Cover, u: int, x: int) -> None:
    common, words = cover.sets[0], cover.sets.shape[1]
    change(cover, np.int64(CHORDAL), u, x)  # type: ignore[arg-type]
    suspect(cover, u, x)
    s = next_member(common, -1, words)
    while s >= 0:  # the new edge crosses those inside the separator
        t = next_member(common, s, words)
        while t >= 0:
            suspect(cover, s, t)
            t = next_member(common, t, words)
        s = next_member(common, s, words)


@subkernel
def connect(cover: Cover, u: int, v: int, allowance: float) -> float:
    """Join u to v, and to what lies between. Returns the cost, or infinity past `allowance`."""
    graph, path, seen, cost = cover.graphs[CHORDAL], cover.queues[1], cover.sets[1], 0.0
    if allowance < 0:
        return np.inf
    clear_set(seen, len(seen))
    toggle(seen, v)
    path[0, 0] = v
    place = max(_spread(graph, path, seen, graph[u]), 0)  # with no path, uv is safe
    while not has(graph[u], v):
        while has(graph[u], path[0, place]):
            place = path[1, place]
        x = _joinable(cover, u, path[0, place])
        cost += _edge_cost(cover, cover.sets[0], u, x)
        if cost > allowance or cover.lengths[_LOGGED] >= _MOST_LOGGED:
            return np.inf
        _join(cover, u, x)
    return cost


@subkernel
def displace(cover: Cover, u: int, v: int, most: float) -> float:
    """Be rid of the fill edge uv by merging its cliques, unless that would weigh over `most`."""
    graph, common, cost = cover.graphs[CHORDAL], cover.sets[2], 0.0
    words = len(common)
    intersect(common, graph[u], graph[v], words)
    if set_weight(common, cover.cards, words) * cover.cards[u] * cover.cards[v] > most:
        return np.inf
    s = next_member(common, -1, words)
    while s >= 0:
        t = next_member(common, s, words)
        while t >= 0:
            if not has(graph[s], t):
                cost += connect(cover, s, t, np.inf)
            t = next_member(common, t, words)
        s = next_member(common, s, words)
    suspect(cover, u, v)  # last in, so first out
    return cost + thin_suspects(cover)
