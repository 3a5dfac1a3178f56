"""Minimal triangulation: greedy elimination, then recursive thinning."""

from typing import NamedTuple

import numpy as np

from bncli.graph.bitsets import (
    clear_set,
    copy_set,
    count_members,
    empty_sets,
    has,
    intersect,
    is_complete,
    next_member,
    set_weight,
    toggle,
    toggle_edge,
    unite,
)
from bncli.native.arrays import Float1, Int1, Int2
from bncli.native.intrinsics import lowest_bit, popcount
from bncli.native.kernels import inline, kernel, subkernel

CLIQUE_SIZE, FILL_IN, WEIGHTED_FILL_IN = HEURISTICS = range(3)
_HEAVIEST = 1e300  # costs stay finite, since infinity marks an eliminated vertex


class Subgraph(NamedTuple):
    """Memory to triangulate an induced subgraph, renumbered from 0 in the original order."""

    vertices: Int1  # the original number of each vertex
    local: Int1  # and its inverse
    cards: Float1
    graph: Int2
    filled: Int2  # the graph and its fill edges
    order: Int1  # a perfect elimination order of `filled`
    later: Int2  # each vertex's neighbours in `filled` that come later in that order
    cost: Float1
    bias: Float1  # multiplies each vertex's cost; 1 unless a caller wants noise
    scratch: Int2


def new_subgraph(capacity: int) -> Subgraph:
    vertices, local, order = np.zeros((3, capacity), np.int64)
    cards, cost, bias = np.ones((3, capacity))
    graph, filled, later = (empty_sets(capacity, capacity) for _ in range(3))
    scratch = empty_sets(3, capacity)
    return Subgraph(vertices, local, cards, graph, filled, order, later, cost, bias, scratch)


@kernel
def induce(sub: Subgraph, graph: Int2, cards: Float1, region: Int1, n: int) -> int:
    """Load the subgraph on `region` of a graph of n vertices, and return its vertex count."""
    outer_words, count = (n + 63) >> 6, 0
    v = next_member(region, -1, outer_words)
    while v >= 0:
        sub.vertices[count], sub.local[v], sub.cards[count] = v, count, cards[v]
        count += 1
        v = next_member(region, v, outer_words)
    for u in range(count):
        clear_set(sub.graph[u], (count + 63) >> 6)
        for i in range(outer_words):
            word = graph[sub.vertices[u], i] & region[i]
            while word:
                toggle(sub.graph[u], sub.local[(i << 6) + lowest_bit(word)])
                word &= word - 1
    return count


@subkernel
def fill_ins(graph: np.ndarray, v: int, words: int) -> int:
    """The number of pairs of v's neighbours that are not adjacent."""
    missing = 0
    u = next_member(graph[v], -1, words)
    while u >= 0:
        for i in range(words):
            missing += popcount(graph[v, i] & ~graph[u, i])
        missing -= 1  # u itself
        u = next_member(graph[v], u, words)
    return missing // 2


@subkernel
def _fill_weight(graph: np.ndarray, cards: np.ndarray, v: int, words: int) -> float:
    """The joint states of each pair of v's neighbours that are not adjacent, summed."""
    total = 0.0
    u = next_member(graph[v], -1, words)
    while u >= 0:
        states = -cards[u]
        for i in range(words):
            word = graph[v, i] & ~graph[u, i]
            while word:
                states += cards[(i << 6) + lowest_bit(word)]
                word &= word - 1
        total += cards[u] * states
        u = next_member(graph[v], u, words)
    return total / 2


@inline
def _cheapest(cost: np.ndarray, count: int) -> int:
    # Non-negative floats order as their bits do, and only the integer minimum vectorises.
    bits = cost.view(np.int64)
    least = bits[0]
    for v in range(count):
        least = min(least, bits[v])
    v = 0
    while bits[v] != least:
        v += 1
    return v


@inline
def _cost(graph: np.ndarray, cards: np.ndarray, v: int, words: int, heuristic: int) -> float:
    if heuristic == CLIQUE_SIZE:
        return min(cards[v] * set_weight(graph[v], cards, words), _HEAVIEST)
    if heuristic == FILL_IN:
        return fill_ins(graph, v, words)
    return _fill_weight(graph, cards, v, words)


@subkernel
def _eliminate(sub: Subgraph, count: int, heuristic: int) -> None:
    """Eliminate the cheapest vertex, the earliest of equals, until none is left."""
    words, later, cost, stale = (count + 63) >> 6, sub.later, sub.cost, sub.scratch[0]
    clear_set(stale, words)
    for v in range(count):
        copy_set(later[v], sub.graph[v], words)
        copy_set(sub.filled[v], sub.graph[v], words)
        toggle(stale, v)
    for step in range(count):
        u = next_member(stale, -1, words)
        while u >= 0:
            cost[u] = sub.bias[u] * _cost(later, sub.cards, u, words, heuristic)
            u = next_member(stale, u, words)
        v = _cheapest(cost, count)
        spreads = heuristic != CLIQUE_SIZE and cost[v] > 0  # new edges lower others' fill-in
        sub.order[step], cost[v] = v, np.inf
        copy_set(stale, later[v], words)
        u = next_member(later[v], -1, words)
        while u >= 0:
            for i in range(words):
                later[u, i] |= later[v, i]
                sub.filled[u, i] |= later[v, i]
            toggle(sub.filled[u], u)
            toggle(later[u], u)
            toggle(later[u], v)
            if spreads:
                unite(stale, later[u], words)
            u = next_member(later[v], u, words)


@kernel
def thin(graph: Int2, filled: Int2, count: int, scratch: Int2) -> bool:
    """Drop redundant fill edges, and tell whether there were any.

    They go one at a time: removing all that are redundant at once can break chordality.
    """
    words, common, pending = (count + 63) >> 6, scratch[0], scratch[1]
    clear_set(pending, words)
    for v in range(count):
        toggle(pending, v)
    thinned = False
    u = next_member(pending, -1, words)
    while u >= 0:
        toggle(pending, u)
        for i in range(words):
            fill = filled[u, i] & ~graph[u, i] & ~pending[i]  # a pending end will try the edge
            while fill:
                v = (i << 6) + lowest_bit(fill)
                fill &= fill - 1
                intersect(common, filled[u], filled[v], words)
                if is_complete(filled, common, words):
                    toggle_edge(filled, u, v)
                    thinned = True
                    toggle(pending, v)  # only edges at u and v can have become redundant
                    if not has(pending, u):
                        toggle(pending, u)
        u = next_member(pending, -1, words)
    return thinned


@kernel
def order_perfectly(sub: Subgraph, count: int) -> None:
    """Set `order` and `later` for the chordal graph `filled`, by maximum cardinality search."""
    words, numbered = (count + 63) >> 6, sub.scratch[0]
    clear_set(numbered, words)
    for v in range(count):
        sub.cost[v] = count
    for step in range(count - 1, -1, -1):
        v = _cheapest(sub.cost, count)
        sub.order[step], sub.cost[v] = v, np.inf
        intersect(sub.later[v], sub.filled[v], numbered, words)
        toggle(numbered, v)
        u = next_member(sub.filled[v], -1, words)
        while u >= 0:
            sub.cost[u] -= 1
            u = next_member(sub.filled[v], u, words)


@kernel
def triangulate(sub: Subgraph, count: int, heuristic: int) -> None:
    """Set `filled`, `order` and `later` to a minimal triangulation of the loaded graph."""
    _eliminate(sub, count, heuristic)
    if thin(sub.graph, sub.filled, count, sub.scratch):
        order_perfectly(sub, count)


class Clusters(NamedTuple):
    """A forest of vertex sets with the running intersection property; parents come first."""

    sets: Int2
    up: Int1  # each cluster's parent, or -1
    size: Float1  # the total weight of the maximal cliques in each
    cliques: Int1  # and their number
    vertex: Int2  # working rows, a column for each vertex


def new_clusters(capacity: int) -> Clusters:
    up, cliques = np.zeros((2, capacity), np.int64)
    vertex = np.zeros((3, capacity), np.int64)
    return Clusters(empty_sets(capacity, capacity), up, np.zeros(capacity), cliques, vertex)


@inline
def _earliest(row: np.ndarray, position: np.ndarray, words: int) -> int:
    first = u = next_member(row, -1, words)
    while u >= 0:
        if position[u] < position[first]:
            first = u
        u = next_member(row, u, words)
    return first


@kernel
def gather(sub: Subgraph, count: int, judge: Int2, found: Clusters) -> int:
    """Build the clique tree, merging across each separator that is incomplete in `judge`.

    Judged by `sub.filled` the clusters are the cliques; judged by `sub.graph` they are the atoms
    (the paper's Algorithm 1). Returns their number.
    """
    words, clusters = (count + 63) >> 6, 0
    position, cluster_of, clique_length = found.vertex[0], found.vertex[1], found.vertex[2]
    for step in range(count - 1, -1, -1):
        v = sub.order[step]
        separator = sub.later[v]
        above = _earliest(separator, position, words)
        members, heft = count_members(separator, words), set_weight(separator, sub.cards, words)
        position[v], clique_length[v] = step, members + 1
        if above >= 0 and clique_length[above] == members:  # v extends the clique that `above` ends
            clique_length[above] = -1
            c = cluster_of[above]
            found.size[c] += heft * (sub.cards[v] - 1)
        elif not is_complete(judge, separator, words):
            c = cluster_of[above]
            found.size[c] += heft * sub.cards[v]
            found.cliques[c] += 1
        else:
            c, clusters = clusters, clusters + 1
            clear_set(found.sets[c], words)
            found.up[c] = cluster_of[above] if above >= 0 else -1
            found.size[c], found.cliques[c] = heft * sub.cards[v], 1
        cluster_of[v] = c
        unite(found.sets[c], separator, words)
        toggle(found.sets[c], v)
    return clusters
