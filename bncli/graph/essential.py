"""Essential graphs: what all the DAGs of one equivalence class have in common."""

import heapq
from collections.abc import Iterable
from dataclasses import dataclass

from bncli.graph.dag import Dag, Parents, topological_order

Pair = tuple[int, int]


@dataclass
class Pdag:
    """A graph of arcs and lines (undirected edges), as three sets for each vertex."""

    parents: list[set[int]]
    children: list[set[int]]
    lines: list[set[int]]

    @classmethod
    def of(cls, count: int, arcs: Iterable[Pair] = (), lines: Iterable[Pair] = ()) -> "Pdag":
        sides: list[list[set[int]]] = [[set() for _ in range(count)] for _ in range(3)]
        graph = cls(*sides)
        for a, b in lines:
            graph.lines[a].add(b)
            graph.lines[b].add(a)
        for a, b in arcs:
            graph.orient(a, b)
        return graph

    def __len__(self) -> int:
        return len(self.parents)

    @property
    def directed(self) -> list[Pair]:
        return [(a, b) for a in range(len(self)) for b in sorted(self.children[a])]

    @property
    def undirected(self) -> list[Pair]:
        return [(a, b) for a in range(len(self)) for b in sorted(self.lines[a]) if a < b]

    def copy(self) -> "Pdag":
        sides = (self.parents, self.children, self.lines)
        return Pdag(*([set(vertices) for vertices in side] for side in sides))

    def around(self, v: int) -> set[int]:
        return self.parents[v] | self.children[v] | self.lines[v]

    def adjacent(self, a: int, b: int) -> bool:
        return b in self.lines[a] or b in self.parents[a] or b in self.children[a]

    def remove(self, a: int, b: int) -> None:
        """Take away whatever joins a and b."""
        for side in (self.parents, self.children, self.lines):
            side[a].discard(b)
            side[b].discard(a)

    def orient(self, a: int, b: int) -> None:
        """Join a and b by the arc a -> b, in place of whatever joined them."""
        self.remove(a, b)
        self.parents[b].add(a)
        self.children[a].add(b)


def essential_graph(parents: Parents) -> Pdag:
    """The arcs that every equivalent DAG has, with lines for the rest (Chickering, 1995)."""
    order = topological_order(parents)
    rank = {v: i for i, v in enumerate(order)}
    graph = Pdag.of(len(parents))
    for child in order:
        family = set(parents[child])
        if not family:
            continue
        last = max(family, key=rank.__getitem__)
        inherited = graph.parents[last]
        shielded = inherited <= family and family <= {last, *parents[last]}
        for parent in family:
            if shielded and parent not in inherited:
                graph.lines[child].add(parent)
                graph.lines[parent].add(child)
            else:
                graph.parents[child].add(parent)
                graph.children[parent].add(child)
    return graph


def extension(graph: Pdag) -> Dag:
    """A DAG with the graph's adjacencies, arcs and immoralities (Dor and Tarsi, 1992).

    Lines point to the later vertex where that is possible. Raises ValueError if there is no
    such DAG; an essential graph always has one.
    """
    rest = graph.copy()
    families: dict[int, tuple[int, ...]] = {}
    waiting = [-v for v in reversed(range(len(graph)))]
    while waiting:
        v = -heapq.heappop(waiting)
        if v in families or not _can_be_sink(rest, v):
            continue
        families[v] = tuple(sorted(rest.around(v)))
        for parent in families[v]:
            rest.remove(parent, v)
            heapq.heappush(waiting, -parent)
    if len(families) < len(graph):
        raise ValueError("no DAG has exactly these arcs and immoralities")
    return tuple(families[v] for v in range(len(graph)))


def _can_be_sink(graph: Pdag, v: int) -> bool:
    if graph.children[v]:
        return False
    around = graph.around(v)
    return all(graph.adjacent(a, b) for a in graph.lines[v] for b in around if a != b)


def differing_pairs(first: Pdag, second: Pdag) -> list[Pair]:
    """The pairs (a < b) that the graphs join differently, or that only one of them joins."""
    arcs = set(first.directed) ^ set(second.directed)
    lines = set(first.undirected) ^ set(second.undirected)
    return sorted({(min(pair), max(pair)) for pair in arcs | lines})


def shd(first: Parents, second: Parents) -> int:
    """The structural Hamming distance between the essential graphs of two DAGs."""
    return len(differing_pairs(essential_graph(first), essential_graph(second)))
