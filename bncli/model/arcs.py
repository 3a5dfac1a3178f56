"""A graph as (parent, child) pairs of names."""

from collections.abc import Collection, Iterable, Sequence
from itertools import product

from bncli.errors import InputError
from bncli.graph.dag import Dag, find_cycle, from_arcs
from bncli.model.variable import position_of

Arcs = tuple[tuple[str, str], ...]


def names_in(arcs: Arcs) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for arc in arcs for name in arc))


def dag_over(names: Sequence[str], arcs: Iterable[tuple[str, str]]) -> Dag:
    """The parents of each of `names`. An unknown name, or a cycle, is refused."""
    positions = {name: v for v, name in enumerate(names)}
    pairs = [(position_of(a, positions), position_of(b, positions)) for a, b in arcs]
    parents = from_arcs(len(names), pairs)
    if cycle := find_cycle(parents):
        hint = "; give an undirected edge one direction" if len(cycle) == 3 else ""
        raise InputError(f"the arcs form a cycle: {' -> '.join(names[v] for v in cycle)}{hint}")
    return parents


def visible_arcs(arcs: Iterable[tuple[str, str]], hidden: Collection[str]) -> Arcs:
    """Acyclic arcs without the `hidden` variables. A path through those alone becomes an arc."""
    kept = dict.fromkeys(arcs)
    for name in sorted(hidden):
        parents, children = [a for a, b in kept if b == name], [b for a, b in kept if a == name]
        others = [arc for arc in kept if name not in arc]
        kept = dict.fromkeys([*others, *product(parents, children)])
    return tuple(kept)
