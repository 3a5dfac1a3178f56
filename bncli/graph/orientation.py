"""Directing the lines of a pattern by Meek's (1995) rules, without ever closing a cycle."""

from collections.abc import Iterable
from itertools import combinations

from bncli.graph.dag import Dag
from bncli.graph.essential import Pair, Pdag


def add_collider(graph: Pdag, a: int, middle: int, b: int) -> None:
    """Direct a -> middle <- b, unless that contradicts the arcs so far."""
    if not _below(graph, middle) & {a, b}:
        graph.orient(a, middle)
        graph.orient(b, middle)


def apply_rules(graph: Pdag) -> None:
    """Direct every line that the arcs force."""
    _propagate(graph, range(len(graph)))


def direct_lines(pattern: Pdag, preferred: Iterable[Pair] = ()) -> Dag:
    """A DAG with the pattern's arcs and adjacencies, and no new immorality if there is such a DAG.

    The rules are applied again after each free choice, and the `preferred` arcs are chosen first.
    """
    graph = pattern.copy()
    apply_rules(graph)
    for a, b in preferred:
        if b in graph.lines[a]:
            _propagate(graph, _direct(graph, a, b))
    for a in range(len(graph)):
        while graph.lines[a]:
            _propagate(graph, _direct(graph, a, min(graph.lines[a])))
    return tuple(tuple(sorted(family)) for family in graph.parents)


def _propagate(graph: Pdag, vertices: Iterable[int]) -> None:
    waiting = sorted(vertices, reverse=True)
    while waiting:
        v = waiting.pop()
        for u in sorted(graph.lines[v]):
            for a, b in ((v, u), (u, v)):
                if b in graph.lines[a] and _forced(graph, a, b):
                    waiting.extend(_direct(graph, a, b))


def _direct(graph: Pdag, a: int, b: int) -> list[int]:
    """Make a -> b, or b -> a to avoid a cycle. Returns the vertices whose lines it may force."""
    if a in _below(graph, b):
        a, b = b, a
    graph.orient(a, b)
    return [a, b, *sorted(graph.children[b])]


def _forced(graph: Pdag, a: int, b: int) -> bool:
    """Whether one of the four rules turns the line a - b into a -> b."""
    beside = graph.parents[b] & graph.lines[a]
    return (
        any(not graph.adjacent(c, b) for c in graph.parents[a])
        or bool(graph.children[a] & graph.parents[b])
        or any(not graph.adjacent(c, d) for c, d in combinations(beside, 2))
        or any(
            not graph.adjacent(d, b)
            for c in graph.parents[b] & graph.around(a)
            for d in graph.parents[c] & graph.lines[a]
        )
    )


def _below(graph: Pdag, v: int) -> set[int]:
    reached, stack = {v}, [v]
    while stack:
        fresh = graph.children[stack.pop()] - reached
        reached |= fresh
        stack.extend(fresh)
    return reached
