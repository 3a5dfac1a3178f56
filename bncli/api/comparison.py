"""How two models differ."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from bncli.api.changes import ChangedRow, changes
from bncli.api.equivalence import Independence, named_statement
from bncli.drawing.differences import difference_drawing
from bncli.drawing.graphviz import check_picture, save
from bncli.errors import InputError, listing, located
from bncli.files import PathLike
from bncli.graph import imsets
from bncli.graph.dag import Dag, arcs_of
from bncli.graph.essential import Pdag, differing_pairs, essential_graph
from bncli.learning.options.structure import Pairs, as_structure
from bncli.model.arcs import Arcs, dag_over, names_in, visible_arcs
from bncli.model.network import Network, check_network
from bncli.progress import note


@dataclass(frozen=True)
class Comparison:
    """How two models differ.

    Where they are inclusion neighbours, the `sparser` one alone has the independence `statement`.
    `differences` has (a, b, first, second) for each pair that the essential graphs join
    differently, by "->", "<-", "--" or None. `shd` counts those pairs. Whatever the directions,
    `precision` is the share of the first's edges that the second has too, and `recall` the share
    of the second's that the first has; a share of no edges is None.

    Two networks with the same states also have a `divergence`: Kullback and Leibler's, in nats,
    with the second as the truth. `divergence_error` is its standard error if it was sampled.
    `changed_rows` has (variable, parents, first, second) for the rows of tables that differ most.
    """

    equivalent: bool
    shd: int
    sparser: Literal["first", "second"] | None
    statement: Independence | None
    differences: tuple[tuple[str, str, str | None, str | None], ...]
    precision: float | None
    recall: float | None
    divergence: float | None = None
    divergence_error: float | None = None
    changed_rows: tuple[ChangedRow, ...] = ()


def compare(
    first: Network | Pairs, second: Network | Pairs, *, output: PathLike | None = None
) -> Comparison:
    """Compare two networks or lists of (parent, child) pairs, matching variables by name.

    Hidden variables are left out. `output` is a file for a picture of the difference, in one of
    the formats of `draw`.

    >>> import bncli
    >>> asia = bncli.read_network("asia")
    >>> found = bncli.compare(asia.with_table("smoke", [0.2, 0.8]), asia)
    >>> found.equivalent, round(found.divergence, 3), found.changed_rows[0].variable
    (True, 0.223, 'smoke')
    >>> found = bncli.compare([("lung", "smoke"), ("asia", "smoke")], asia)
    >>> found.precision, found.recall, found.shd
    (0.5, 0.125, 9)
    """
    for given in (first, second):
        if isinstance(given, str) or not isinstance(given, Iterable):  # these are no pairs
            check_network(given)
    return compare_titled([as_structure(first), as_structure(second)], output=output)


def compare_titled(
    structures: Sequence[Network | Arcs],
    titles: Sequence[str] = ("the first", "the second"),
    output: PathLike | None = None,
) -> Comparison:
    """The work of `compare`. `titles` name the two in messages and in the picture."""
    if output is not None:
        check_picture(output)
    hidden = {name for each in structures if isinstance(each, Network) for name in each.hidden}
    names = _common_names(structures, hidden)
    dags = []
    for structure, title in zip(structures, titles, strict=True):
        with located(title):
            dags.append(dag_over(names, _visible(structure, hidden)))
    if hidden:
        note(f"compared without the hidden {listing(sorted(hidden))}")
    networks = [each for each in structures if isinstance(each, Network)]
    if any(network.series for network in networks):
        note("of a model with a time, only the row without a past is compared")
    if output is not None:
        save(difference_drawing(names, dags, titles), output)
    return replace(_compared(names, *dags), **(changes(*networks) if len(networks) == 2 else {}))


def _common_names(structures: Sequence[Network | Arcs], hidden: set[str]) -> tuple[str, ...]:
    """A list of arcs does not name the variables that have none, so a network's names rule."""
    known = [each.names for each in structures if isinstance(each, Network)]
    if not known:
        return names_in(tuple(arc for each in structures for arc in _visible(each, hidden)))
    first, second = set(known[0]) - hidden, set(known[-1]) - hidden
    sides = {"first": first - second, "second": second - first}
    if own := [f"only the {side} has {listing(sorted(s))}" for side, s in sides.items() if s]:
        raise InputError(f"the networks have different variables: {'; '.join(own)}")
    return tuple(name for name in known[0] if name not in hidden)


def _visible(structure: Network | Arcs, hidden: set[str]) -> Arcs:
    return visible_arcs(structure.arcs if isinstance(structure, Network) else structure, hidden)


def _compared(names: tuple[str, ...], *dags: Dag) -> Comparison:
    graphs = [essential_graph(dag) for dag in dags]
    differences = tuple(
        (names[a], names[b], _mark(graphs[0], a, b), _mark(graphs[1], a, b))
        for a, b in differing_pairs(*graphs)
    )
    u, v = map(imsets.standard_imset, dags)
    in_first = imsets.statement_of(imsets.difference(u, v))
    statement = in_first or imsets.statement_of(imsets.difference(v, u))
    found, true = (set(map(frozenset, arcs_of(dag))) for dag in dags)
    return Comparison(
        equivalent=not differences,
        shd=len(differences),
        sparser="first" if in_first else "second" if statement else None,
        statement=named_statement(statement, names) if statement else None,
        differences=differences,
        precision=len(found & true) / len(found) if found else None,
        recall=len(found & true) / len(true) if true else None,
    )


def _mark(graph: Pdag, a: int, b: int) -> str | None:
    sides = {"->": graph.children, "<-": graph.parents, "--": graph.lines}
    return next((mark for mark, side in sides.items() if b in side[a]), None)
