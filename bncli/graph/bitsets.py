"""Sets of vertices as rows of 64-bit words. An undirected graph is one such row per vertex."""

from collections.abc import Iterable

import numpy as np

from bncli.graph.dag import Parents
from bncli.native.intrinsics import lowest_bit, popcount
from bncli.native.kernels import inline, subkernel
from bncli.native.rng import below


def empty_sets(rows: int, vertices: int) -> np.ndarray:
    return np.zeros((rows, (vertices + 63) // 64), np.int64)


def _pack(masks: list[int], vertices: int) -> np.ndarray:
    words = (vertices + 63) // 64
    packed = bytearray().join(mask.to_bytes(8 * words, "little") for mask in masks)
    return np.frombuffer(packed, np.int64).reshape(len(masks), words)


def to_bitsets(sets: Iterable[Iterable[int]], vertices: int) -> np.ndarray:
    return _pack([sum(1 << int(v) for v in members) for members in sets], vertices)


def members_of(row: np.ndarray) -> tuple[int, ...]:
    return tuple(np.unpackbits(row.view(np.uint8), bitorder="little").nonzero()[0].tolist())


def graph_of_cliques(cliques: Iterable[Iterable[int]], vertices: int) -> np.ndarray:
    masks = [0] * vertices
    for clique in cliques:
        members = list(map(int, clique))
        mask = sum(1 << v for v in members)
        for v in members:
            masks[v] |= mask ^ (1 << v)
    return _pack(masks, vertices)


def moral_graph(parents: Parents) -> np.ndarray:
    """The undirected graph in which every family is complete."""
    return graph_of_cliques(((v, *others) for v, others in enumerate(parents)), len(parents))


@inline
def has(row: np.ndarray, v: int) -> bool:
    return (row[v >> 6] >> (v & 63)) & 1 != 0


@inline
def toggle(row: np.ndarray, v: int) -> None:
    row[v >> 6] ^= 1 << (v & 63)


@inline
def toggle_edge(graph: np.ndarray, u: int, v: int) -> None:
    toggle(graph[u], v)
    toggle(graph[v], u)


@inline
def next_member(row: np.ndarray, after: int, words: int) -> int:
    """The lowest member above `after`, or -1. Start a walk from -1."""
    i = (after + 1) >> 6
    if i >= words:
        return -1
    word = row[i] & (-1 << ((after + 1) & 63))
    while word == 0:
        i += 1
        if i == words:
            return -1
        word = row[i]
    return (i << 6) + lowest_bit(word)


@inline
def copy_set(target: np.ndarray, source: np.ndarray, words: int) -> None:
    for i in range(words):
        target[i] = source[i]


@inline
def clear_set(row: np.ndarray, words: int) -> None:
    for i in range(words):
        row[i] = 0


@inline
def unite(target: np.ndarray, source: np.ndarray, words: int) -> None:
    for i in range(words):
        target[i] |= source[i]


@inline
def intersect(target: np.ndarray, left: np.ndarray, right: np.ndarray, words: int) -> None:
    for i in range(words):
        target[i] = left[i] & right[i]


@inline
def is_subset(small: np.ndarray, large: np.ndarray, words: int) -> bool:
    outside = 0
    for i in range(words):
        outside |= small[i] & ~large[i]
    return outside == 0


@inline
def count_members(row: np.ndarray, words: int) -> int:
    total = 0
    for i in range(words):
        total += popcount(row[i])
    return total


@inline
def set_weight(row: np.ndarray, cards: np.ndarray, words: int) -> float:
    """The number of joint states. As a float it is exact to 2^53 and never wraps."""
    product = 1.0
    for i in range(words):
        word = row[i]
        while word:
            product *= cards[(i << 6) + lowest_bit(word)]
            word &= word - 1
    return product


@subkernel
def is_complete(graph: np.ndarray, row: np.ndarray, words: int) -> bool:
    for i in range(words):
        word = row[i]
        while word:
            v = (i << 6) + lowest_bit(word)
            word &= word - 1
            if word & ~graph[v, i]:
                return False
            for j in range(i + 1, words):
                if row[j] & ~graph[v, j]:
                    return False
    return True


@inline
def any_member(rng: np.ndarray, row: np.ndarray) -> int:
    """A member of a set, or -1 if it is empty."""
    skip = below(rng, count_members(row, len(row)))
    for i in range(len(row)):
        word = row[i]
        if skip < popcount(word):
            for _ in range(skip):
                word &= word - 1
            return (i << 6) + lowest_bit(word)
        skip -= popcount(word)
    return -1
