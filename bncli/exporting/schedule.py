"""A junction tree as the data that exported code walks.

Only messages are kept. The pass towards the root multiplies out each clique's table in one shared
buffer, and sums it into the clique's message. The pass back multiplies it out again, for the
cliques that lead to a target, and replaces each message by the posterior of its separator.

Every table lays out its variables in one common order, so a bit mask says how it pairs with a
clique. In that order, the variables that a clique sums out run fastest.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from bncli.errors import TooLarge
from bncli.exporting.blocks import ScheduledBlock, schedule_blocks
from bncli.exporting.factors import Factor, clique_factors, factor_of
from bncli.exporting.precision import Precision
from bncli.graph.dag import weight
from bncli.inference.plan import make_plan
from bncli.inference.surprise.plan import Plan
from bncli.limits import MAX_EXPORTED
from bncli.model.blocks import tree_parents
from bncli.model.network import Network, count_text, junction_tree
from bncli.spelling import spelled


class Link(NamedTuple):
    """A table over some of a clique's members."""

    start: int  # where it begins in its array
    axes: int  # bit k is set if it has an axis for the k-th member


class Clique(NamedTuple):
    members: list[int]  # without variables of one state
    message: Link  # to its parent
    factors: list[Link]  # into the cells
    finished: list[Link]  # the messages of children, and of blocks, that lead to no target
    onward: list[Link]  # those of the other children
    outputs: list[Link]  # into the posteriors


@dataclass(frozen=True)
class Schedule:
    network: Network
    targets: tuple[int, ...]
    precision: Precision
    cliques: list[Clique]  # children before parents
    cells: np.ndarray  # of all factors
    blocks: list[ScheduledBlock]
    coefficients: np.ndarray  # of all blocks
    message_entries: int
    largest_clique: int  # in entries
    largest_scale: int  # that any evidence can bring about
    monitor: Plan | None = None  # of a series, if the code is to step through rows

    @property
    def output_starts(self) -> list[int]:
        """Where each target's posterior begins, and where the last one ends."""
        return _output_starts(self.network, self.targets)


def make_schedule(network: Network, targets: Sequence[int], precision: Precision) -> Schedule:
    tree, cards, n = junction_tree(network), network.cards, len(network.cards)
    _check_size(network.jt_size, "junction tree")
    families = tree_parents(network.variables, network.parents)
    homes = make_plan(families, cards, tree).links[:, 0].tolist()
    answering = homes[n : 2 * n]  # the clique that each variable's posterior comes from
    for block in network.blocks:
        for v in block.members:
            answering[v] = homes[block.members[0]]
    order, children = _rooted(tree.up, root=answering[targets[0]])
    top = {v: step for step, c in enumerate(order) for v in tree.cliques[c] if cards[v] > 1}
    rank = {v: top[v] * n + v for v in top}
    members = [sorted(rank.keys() & set(clique), key=rank.__getitem__) for clique in tree.cliques]
    separators = {c: [v for v in members[c] if top[v] > step] for step, c in enumerate(order)}

    tables: list[list[Factor]] = [[] for _ in order]
    for v, variable in enumerate(network.variables):
        if not variable.continuous:
            tables[homes[v]].append(factor_of(network, v, rank))
    factors = {c: clique_factors(tables[c], precision) for c in order}
    every_factor = [factor for c in order for factor in factors[c]]
    _check_size(sum(factor.cells.size for factor in every_factor), "probability tables")

    outputs: list[list[Link]] = [[] for _ in order]
    for v, start in zip(targets, _output_starts(network, targets), strict=False):
        if not network.variables[v].continuous:
            outputs[answering[v]].append(_link(start, [v], members[answering[v]]))
    revisited = {answering[v] for v in targets}
    for c in order:
        if revisited.intersection(children[c]):
            revisited.add(c)
    blocks, coefficients = schedule_blocks(network, rank)
    attached: list[list[ScheduledBlock]] = [[] for _ in order]
    for each in blocks:
        attached[answering[each.gaussians[0].variable]].append(each)
    order = _pruned(order, children, {c for c in order if members[c] or tables[c] or attached[c]})
    widths = {c: weight(separators[c], cards) for c in order}
    slots = _place_messages(order, children, revisited, widths, sum(b.width for b in blocks))

    cliques, cell_starts = [], iter(_starts(factor.cells.size for factor in every_factor))
    for c in order:
        message = {k: _link(slots[k], separators[k], members[c]) for k in (c, *children[c])}
        links: list[Link] = []
        for factor in factors[c]:
            links += [_link(next(cell_starts), factor.scope, members[c])] * factor.power
        finished = [message[k] for k in children[c] if k not in revisited]
        onward = [message[k] for k in children[c] if k in revisited]
        for each in attached[c]:
            asked = any(gaussian.variable in targets for gaussian in each.gaussians)
            (onward if asked else finished).append(_link(each.message, each.parents, members[c]))
        cliques.append(Clique(members[c], message[c], links, finished, onward, outputs[c]))
    return Schedule(
        network,
        tuple(targets),
        precision,
        cliques,
        cells=np.concatenate([factor.cells.ravel() for factor in every_factor] or [np.ones(1)]),
        blocks=blocks,
        coefficients=coefficients,
        message_entries=max(slots[c] + widths[c] for c in order),
        largest_clique=max(tree.weights),
        largest_scale=1 + math.ceil(sum(factor.bits for factor in every_factor) / precision.bits),
    )


def _check_size(entries: int, where: str) -> None:
    if entries > MAX_EXPORTED:
        raise TooLarge(
            f"the model has {count_text(entries)} entries in its {where}, and the limit for "
            f"an export is {MAX_EXPORTED:,}; learn a smaller one with {spelled('max_size')}"
        )


def _starts(sizes: Iterable[int]) -> list[int]:
    return list(accumulate(sizes, initial=0))


def _output_starts(network: Network, targets: Sequence[int]) -> list[int]:
    return _starts(len(network.variables[v].states) for v in targets)


def _link(start: int, scope: Sequence[int], members: Sequence[int]) -> Link:
    return Link(start, sum(1 << k for k, v in enumerate(members) if v in scope))


def _rooted(up: Sequence[int], root: int) -> tuple[list[int], list[list[int]]]:
    """A post-order from `root`, and each clique's children. A forest is joined into one tree."""
    neighbours: list[list[int]] = [[] for _ in up]
    for c in range(1, len(up)):
        parent = max(up[c], 0)
        neighbours[c].append(parent)
        neighbours[parent].append(c)
    order, stack = [], [root]
    while stack:
        order.append(c := stack.pop())
        for child in neighbours[c]:
            neighbours[child].remove(c)
        stack += neighbours[c]
    return order[::-1], neighbours


def _pruned(order: list[int], children: list[list[int]], busy: set[int]) -> list[int]:
    """Without the idle cliques that continuous variables leave. They go from `children` too."""
    for c in order:
        children[c] = [k for k in children[c] if k in busy or children[k]]
    return [c for c in order if c in busy or children[c]]


def _place_messages(
    order: list[int],
    children: list[list[int]],
    revisited: set[int],
    widths: dict[int, int],
    top: int,
) -> dict[int, int]:
    """Where each message begins, on a stack: a clique visited once overwrites its children's."""
    slots: dict[int, int] = {}
    for c in order:
        if c not in revisited:
            top = min((slots[child] for child in children[c]), default=top)
        slots[c] = top
        top += widths[c]
    return slots
