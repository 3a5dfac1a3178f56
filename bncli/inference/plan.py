"""A junction tree as the arrays that the case-by-case kernels read."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from bncli.graph.dag import Parents
from bncli.graph.junction_tree import JunctionTree
from bncli.native.arrays import Float1, Int1, Int2


class Plan(NamedTuple):
    """A *link* joins a clique to a table over some of its variables.

    With n variables and c cliques, the links are, in this order: n to the probability tables; n to
    single variables; c to the separator above the clique; c from the parent to that separator.
    """

    cards: Int1
    up: Int1  # each clique's parent, or -1
    first_member: Int1  # where each clique begins in `members`
    members: Int1
    links: Int2  # rows of (clique, where its strides begin, where its table begins)
    strides: Int1  # one for each member of the link's clique; 0 if the table lacks it


class Tables(NamedTuple):
    """All probability tables, end to end."""

    cells: Float1
    logs: Float1


def flatten(tables: Iterable[np.ndarray]) -> Tables:
    cells = np.concatenate([table.ravel() for table in tables])
    with np.errstate(divide="ignore"):
        return Tables(cells, np.log(cells))


def make_plan(parents: Parents, cards: Sequence[int], tree: JunctionTree) -> Plan:
    members = [set(clique) for clique in tree.cliques]
    holders: list[list[int]] = [[] for _ in cards]  # the lightest first
    for c in sorted(range(len(members)), key=tree.weights.__getitem__):
        for v in members[c]:
            holders[v].append(c)
    links: list[tuple[int, int, int]] = []
    strides: list[int] = []

    def link(clique: int, stride_of: dict[int, int], start: int = 0) -> None:
        links.append((clique, len(strides), start))
        strides.extend(stride_of.get(v, 0) for v in tree.cliques[clique])

    for families in (
        [(*others, v) for v, others in enumerate(parents)],
        np.c_[: len(cards)].tolist(),
    ):
        start = 0
        for family in families:
            stride_of, cells = {}, 1
            for v in reversed(family):
                stride_of[v], cells = cells, cells * cards[v]
            candidates = min((holders[v] for v in family), key=len)
            link(next(c for c in candidates if members[c].issuperset(family)), stride_of, start)
            start += cells
    # A separator's strides depend on the case, so these only mark its variables.
    shared = [dict.fromkeys(separator, 1) for separator in separators(tree)]
    for c, marks in enumerate(shared):
        link(c, marks)
    for parent, marks in zip(tree.up, shared, strict=True):
        link(max(parent, 0), marks)
    first_member = np.cumsum([0, *map(len, members)])
    arrays = cards, tree.up, first_member, np.concatenate(tree.cliques), links, strides
    return Plan(*(np.array(array, np.int64) for array in arrays))


def separators(tree: JunctionTree) -> list[tuple[int, ...]]:
    """What each clique shares with its parent."""
    return [
        tuple(set(clique).intersection(tree.cliques[parent])) if parent >= 0 else ()
        for clique, parent in zip(tree.cliques, tree.up, strict=True)
    ]
