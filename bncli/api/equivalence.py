"""Equivalence classes of networks, by name."""

from collections.abc import Iterable, Mapping

from bncli.errors import InputError
from bncli.graph import imsets, inclusion
from bncli.graph.dag import arcs_of
from bncli.graph.essential import Pdag, essential_graph, extension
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
        return {named_statement(s, self.names): self._of(self.names, g) for s, g in found.items()}


def named_statement(statement: imsets.Statement, names: tuple[str, ...]) -> Independence:
    return names[statement.a], names[statement.b], tuple(names[v] for v in sorted(statement.given))
