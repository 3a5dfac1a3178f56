"""Equivalence classes of networks, by name, and how two networks differ."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from bncli.errors import InputError, listing
from bncli.graph import imsets, inclusion
from bncli.graph.dag import arcs_of
from bncli.graph.essential import Pdag, differing_pairs, essential_graph, extension
from bncli.model.network import Network, check_network
from bncli.model.variable import first_repeated, position_of

# (a, b, given): a is independent of b, given those variables.
Independence = tuple[str, str, tuple[str, ...]]


class EquivalenceClass:
    """All the structures that state the same independences as `network`.

    Two classes are equal if their imsets are, whatever the order of their variables.

    >>> import bncli
    >>> asia = bncli.EquivalenceClass(bncli.read_network("asia"))
    >>> asia.undirected
    [('asia', 'tub'), ('smoke', 'lung'), ('smoke', 'bronc')]
    >>> asia == bncli.EquivalenceClass.from_imset(asia.imset, asia.names)
    True
    >>> asia.upper_neighbours()["asia", "tub", ()].undirected
    [('smoke', 'lung'), ('smoke', 'bronc')]
    """

    def __init__(self, network: Network) -> None:
        check_network(network)
        self.names = network.names
        self._graph = essential_graph(network.parents)

    @classmethod
    def _of(cls, names: tuple[str, ...], graph: Pdag) -> "EquivalenceClass":
        made = cls.__new__(cls)
        made.names, made._graph = names, graph
        return made

    @classmethod
    def from_imset(
        cls, imset: Mapping[frozenset[str], int], names: Iterable[str]
    ) -> "EquivalenceClass":
        """The class with this standard imset. Any other vector raises `InputError`."""
        names = tuple(names)
        if (name := first_repeated(names)) is not None:
            raise InputError(f"two variables are named {name!r}")
        positions = {name: v for v, name in enumerate(names)}
        u = {
            frozenset(position_of(name, positions) for name in subset): coefficient
            for subset, coefficient in imset.items()
        }
        return cls._of(names, imsets.essential_of_imset(u, len(names)))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, EquivalenceClass):
            return NotImplemented
        return set(self.names) == set(other.names) and self.imset == other.imset

    def __hash__(self) -> int:
        return hash(frozenset(self.imset.items()))

    def __repr__(self) -> str:
        return (
            f"<EquivalenceClass: {len(self.names)} variables, "
            f"{len(self.directed)} directed and {len(self.undirected)} undirected edges>"
        )

    @property
    def directed(self) -> list[tuple[str, str]]:
        """The (parent, child) arcs that every member has."""
        return self._named(self._graph.directed)

    @property
    def undirected(self) -> list[tuple[str, str]]:
        """The edges whose direction differs between members."""
        return self._named(self._graph.undirected)

    @property
    def arcs(self) -> list[tuple[str, str]]:
        """The (parent, child) arcs of one member."""
        return self._named(arcs_of(extension(self._graph)))

    @property
    def imset(self) -> dict[frozenset[str], int]:
        """The non-zero entries of the standard imset."""
        found = imsets.entries(imsets.imset_of_essential(self._graph))
        return {frozenset(self.names[v] for v in subset): value for subset, value in found}

    def upper_neighbours(self) -> dict[Independence, "EquivalenceClass"]:
        """The classes with one edge less, each under the (a, b, given) that it adds."""
        return self._neighbours(inclusion.upper_neighbours(self._graph))

    def lower_neighbours(self) -> dict[Independence, "EquivalenceClass"]:
        """The classes with one edge more, each under the (a, b, given) that it gives up."""
        return self._neighbours(inclusion.lower_neighbours(self._graph))

    def _named(self, pairs: Iterable[tuple[int, int]]) -> list[tuple[str, str]]:
        return [(self.names[a], self.names[b]) for a, b in pairs]

    def _neighbours(
        self, found: Mapping[imsets.Statement, Pdag]
    ) -> dict[Independence, "EquivalenceClass"]:
        return {_by_name(s, self.names): self._of(self.names, g) for s, g in found.items()}


@dataclass(frozen=True)
class Comparison:
    """How the structures of two networks differ.

    Where they are inclusion neighbours, the `sparser` one alone has the independence `statement`.
    `differences` has (a, b, first, second) for each pair that the essential graphs join
    differently, by "->", "<-", "--" or None. `shd` counts those pairs.
    """

    equivalent: bool
    shd: int
    sparser: Literal["first", "second"] | None
    statement: Independence | None
    differences: tuple[tuple[str, str, str | None, str | None], ...]


def compare(first: Network, second: Network) -> Comparison:
    """Compare the structures of two networks, matching their variables by name.

    >>> import bncli
    >>> asia = bncli.read_network("asia")
    >>> bncli.compare(asia, asia)
    Comparison(equivalent=True, shd=0, sparser=None, statement=None, differences=())
    """
    check_network(first)
    check_network(second)
    names = first.names
    dags = first.parents, _parents_in_order(second, names)
    graphs = essential_graph(dags[0]), essential_graph(dags[1])
    differences = tuple(
        (names[a], names[b], _mark(graphs[0], a, b), _mark(graphs[1], a, b))
        for a, b in differing_pairs(*graphs)
    )
    u, v = map(imsets.standard_imset, dags)
    in_first = imsets.statement_of(imsets.difference(u, v))
    statement = in_first or imsets.statement_of(imsets.difference(v, u))
    return Comparison(
        equivalent=not differences,
        shd=len(differences),
        sparser="first" if in_first else "second" if statement else None,
        statement=_by_name(statement, names) if statement else None,
        differences=differences,
    )


def _parents_in_order(network: Network, names: tuple[str, ...]) -> list[list[int]]:
    sides = {"first": set(names) - set(network.names), "second": set(network.names) - set(names)}
    if own := [f"only the {side} has {listing(sorted(s))}" for side, s in sides.items() if s]:
        raise InputError(f"the networks have different variables: {'; '.join(own)}")
    positions = {name: v for v, name in enumerate(names)}
    parents: list[list[int]] = [[] for _ in names]
    for parent, child in network.arcs:
        parents[positions[child]].append(positions[parent])
    return parents


def _mark(graph: Pdag, a: int, b: int) -> str | None:
    sides = {"->": graph.children, "<-": graph.parents, "--": graph.lines}
    return next((mark for mark, side in sides.items() if b in side[a]), None)


def _by_name(statement: imsets.Statement, names: tuple[str, ...]) -> Independence:
    return names[statement.a], names[statement.b], tuple(names[v] for v in sorted(statement.given))
