"""The random edits that annealing tries. Each rewrites one family, or two."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bncli.graph.bitsets import any_member
from bncli.graph.dag import Dag
from bncli.learning.problem import Problem
from bncli.native.arrays import Bool2, Int1, Int2
from bncli.native.kernels import inline, macro, subkernel
from bncli.native.rng import below, uniform
from bncli.native.threads import map_threads
from bncli.scoring.scorer import FamilyScorer

_PARTNERS = 200


class Families(NamedTuple):
    """Row i lists `lengths[i]` variables: a child, then its parents."""

    members: Int2
    lengths: Int1


class ProposalRules(NamedTuple):
    """What proposals must obey, and where to look for good parents."""

    partners: Int2  # for each variable, others in falling order of dependence
    allowed: Bool2  # [child, parent]
    required: Bool2
    cards: Int1
    max_parents: int
    max_family_size: int
    arc_gain: float  # what a variable's best single parent gains, on average


def new_families(families: Sequence[Sequence[int]], width: int) -> Families:
    members = np.zeros((len(families), width), np.int64)
    for row, given in zip(members, families, strict=True):
        row[: len(given)] = given
    return Families(members, np.array([len(given) for given in families], np.int64))


def parents_of(dag: Families) -> Dag:
    rows = zip(dag.members.tolist(), dag.lengths.tolist(), strict=True)
    return tuple(tuple(sorted(members[1:length])) for members, length in rows)


def proposal_rules(problem: Problem, scorer: FamilyScorer) -> ProposalRules:
    constraints, n = problem.constraints, len(problem.data.variables)
    partners = np.empty((n, min(n - 1, _PARTNERS)), np.int64)

    def rank(child: int) -> float:
        others = constraints.candidates(child, ())
        gains = np.zeros(len(others))
        if not problem.deadline.passed():
            gains = scorer.extensions(child, (), others, False) - scorer.family(child, ())
        ranked = others[np.argsort(-gains, kind="stable")]
        partners[child] = np.resize(ranked, partners.shape[1]) if len(ranked) else child
        return float(gains.max(initial=0.0))

    arc_gain = sum(map_threads(rank, range(n))) / n
    required = constraints.required_matrix()
    cells = constraints.max_family_size
    max_parents = min(constraints.max_parents, cells.bit_length())
    allowed = np.ascontiguousarray(constraints.allowed)
    return ProposalRules(
        partners, allowed, required, constraints.cards, max_parents, cells, arc_gain
    )


@macro
def family(families: Families, row: int) -> np.ndarray:
    return families.members[row, : families.lengths[row]]


@inline
def holds(members: np.ndarray, v: int) -> bool:
    found = False
    for member in members:
        found |= member == v
    return found


@inline
def _append(new: Families, row: int, v: int) -> None:
    if not holds(family(new, row), v):
        new.members[row, new.lengths[row]] = v
        new.lengths[row] += 1


@inline
def _drop(new: Families, row: int, position: int) -> None:
    new.lengths[row] -= 1
    new.members[row, position] = new.members[row, new.lengths[row]]


@inline
def _adopt(new: Families, row: int, child: int, parents: np.ndarray) -> None:
    new.members[row, 0], new.lengths[row] = child, 1 + len(parents)
    for i in range(len(parents)):
        new.members[row, 1 + i] = parents[i]


@inline
def _candidate(
    rules: ProposalRules, graph: np.ndarray, members: np.ndarray, rng: np.ndarray
) -> int:
    """A possible parent: a neighbour in `graph`, which is cheap, or one that is likely to fit."""
    draw, partners = uniform(rng), rules.partners[members[0]]
    if draw < 0.5:
        near = any_member(rng, graph[members[0 if draw < 0.2 else below(rng, len(members))]])
        if near >= 0:
            return near
    if draw < 0.9:
        return partners[int(math.exp(uniform(rng) * math.log(len(partners) + 1))) - 1]
    return below(rng, len(graph))


@inline
def _reverse(dag: Families, new: Families, position: int, rng: np.ndarray) -> None:
    """Turn an arc of the first new family round: alone, shedding parents, or trading them."""
    child, parent = new.members[0, 0], new.members[0, position]
    style = uniform(rng)
    _drop(new, 0, position)
    if style < 0.35:
        _adopt(new, 1, parent, family(new, 0))
        _adopt(new, 0, child, family(dag, parent)[1:])
        return
    _adopt(new, 1, parent, family(dag, parent)[1:])
    if style < 0.7:
        for i in range(new.lengths[1] - 1, 0, -1):
            if not holds(family(new, 0), new.members[1, i]) and uniform(rng) < 0.6:
                _drop(new, 1, i)
    _append(new, 1, child)


@inline
def _move_under(dag: Families, new: Families, host: int, rng: np.ndarray) -> None:
    """Give the child a fresh start below `host` and some of its parents."""
    share = uniform(rng)
    new.lengths[0] = 1
    for v in family(dag, host):
        if v == host or uniform(rng) < share:
            _append(new, 0, v)


@inline
def _is_legal(rules: ProposalRules, old: np.ndarray, members: np.ndarray) -> bool:
    child, cells, legal = members[0], float(rules.cards[members[0]]), True
    for parent in members[1:]:
        cells *= rules.cards[parent]
        legal &= holds(old[1:], parent) or rules.allowed[child, parent]
    for parent in old[1:]:
        legal &= holds(members, parent) or not rules.required[child, parent]
    return legal and len(members) <= rules.max_parents + 1 and cells <= rules.max_family_size


@subkernel
def propose(
    rules: ProposalRules, dag: Families, graph: np.ndarray, new: Families, rng: np.ndarray
) -> int:
    """Write an edit that is legal, cycles aside, and return its number of families, or 0."""
    child, kind, changed = below(rng, len(graph)), uniform(rng), 1
    old = family(dag, child)
    _adopt(new, 0, child, old[1:])
    position = 1 + below(rng, len(old) - 1)
    if kind < 0.1 and len(old) > 1:
        _drop(new, 0, position)
    elif kind < 0.4 and len(old) > 1:
        _reverse(dag, new, position, rng)
        changed = 2
    else:
        parent = _candidate(rules, graph, old, rng)
        if holds(old, parent):
            return 0
        if kind < 0.7 and len(old) > 1:
            new.members[0, position] = parent
        elif kind < 0.95:
            _append(new, 0, parent)
        else:
            _move_under(dag, new, parent, rng)
    for row in range(changed):
        if not _is_legal(rules, family(dag, new.members[row, 0]), family(new, row)):
            return 0
    return changed
