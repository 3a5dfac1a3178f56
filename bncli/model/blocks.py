"""Blocks: the continuous variables that arcs join, and what they cost the junction tree."""

from collections.abc import Sequence
from typing import NamedTuple

from bncli.graph.dag import Dag, Parents, topological_order, weight
from bncli.model.variable import Variable


class Block(NamedTuple):
    """Given a case, a block is one factor over its discrete `parents`."""

    members: tuple[int, ...]  # parents before children
    parents: tuple[int, ...]  # of any member, rising
    size: int  # their joint states, times the members' intercepts, slopes and variances


def blocks_of(variables: Sequence[Variable], parents: Parents) -> list[Block]:
    continuous = {v for v, variable in enumerate(variables) if variable.continuous}
    if not continuous:
        return []
    joined = {v: {v} for v in continuous}
    for v in continuous:
        for u in continuous.intersection(parents[v]):
            if joined[u] is not joined[v]:
                both = joined[u] | joined[v]
                joined.update(dict.fromkeys(both, both))
    members: dict[int, list[int]] = {}
    for v in topological_order(parents):
        if v in continuous:
            members.setdefault(id(joined[v]), []).append(v)
    cards, blocks = [variable.card for variable in variables], []
    for block in members.values():
        discrete = sorted({u for v in block for u in parents[v]} - continuous)
        coefficients = sum(2 + len(continuous.intersection(parents[v])) for v in block)
        blocks.append(Block(tuple(block), tuple(discrete), weight(discrete, cards) * coefficients))
    return blocks


def tree_parents(variables: Sequence[Variable], parents: Dag) -> Dag:
    """The graph that the junction tree is of, in which a continuous variable has one state.

    A block's first member takes all its discrete parents, which puts them in one clique. The other
    members stand alone.
    """
    families = list(parents)
    for block in blocks_of(variables, parents):
        for v in block.members:
            families[v] = block.parents if v == block.members[0] else ()
    return tuple(families)
