"""One annealing chain: a DAG, and a chordal cover of its moral graph that certifies its size."""

import math
from typing import Any, NamedTuple

import numpy as np

from bncli.graph.bitsets import any_member, has
from bncli.graph.cover import (
    CHORDAL,
    HOLDERS,
    MORAL,
    Cover,
    change,
    connect,
    displace,
    keep,
    new_cover,
    remoralize,
    thin_suspects,
    undo,
)
from bncli.graph.dag import Dag
from bncli.graph.junction_tree import JunctionTree
from bncli.learning.search.anneal.proposals import (
    Families,
    ProposalRules,
    family,
    holds,
    new_families,
    propose,
)
from bncli.native.arrays import Float1, Int1, Int2
from bncli.native.kernels import inline, kernel, subkernel
from bncli.native.rng import below, uniform
from bncli.scoring.family_cache import FamilyScores, compute_score, known_score, sort_parents

SIZE, PRICE = range(2)  # the entries of `Chain.state`
_COVER_MOVES = 0.05  # the share of moves that change only the triangulation
_OVERDRAFT = 1.5  # joining may cost this much of the allowance, since thinning wins some back


class Chain(NamedTuple):
    dag: Families
    fits: Float1  # each family's score
    cover: Cover
    state: Float1
    rng: Int1
    new: Families  # the proposal; while it is tried, the families that it replaced
    new_fits: Float1
    search: Int2  # a stack and visit flags, for finding cycles


class Conditions(NamedTuple):
    """What a stretch of the chain runs under."""

    temperature: float
    budget: float  # infinite if there is none
    least_price: float  # of one entry of the tree; 0 if size is of no concern
    drift: float  # the share by which a move raises the price if over budget, else lowers it
    walled: bool  # whether a chain that is within the budget must stay there
    power: float  # the charge grows as size to this power, which keeps the size near the budget


def new_chain(
    rules: ProposalRules, parents: Dag, fits: list[float], tree: JunctionTree, rng: np.ndarray
) -> Chain:
    width = rules.max_parents + 2  # a proposal may have one parent too many
    return Chain(
        new_families([(v, *others) for v, others in enumerate(parents)], width),
        np.array(fits),
        new_cover(parents, rules.cards, tree),
        np.array([tree.size, 0], float),
        rng,
        new_families([(), ()], width),
        np.zeros(2),
        np.zeros((2, len(parents) + 1), np.int64),
    )


@inline
def _exchange(dag: Families, new: Families, changed: int) -> None:
    for row in range(changed):
        v = new.members[row, 0]
        for i in range(max(new.lengths[row], dag.lengths[v])):
            dag.members[v, i], new.members[row, i] = new.members[row, i], dag.members[v, i]
        dag.lengths[v], new.lengths[row] = new.lengths[row], dag.lengths[v]


@subkernel
def _closes_cycle(dag: Families, old: np.ndarray, search: np.ndarray) -> bool:
    """Whether the child of the replaced family `old` is an ancestor of one of its new parents."""
    stack, seen, child, length, done = search[0], search[1], old[0], 0, 0
    for parent in family(dag, child):
        if not holds(old, parent):
            stack[length], seen[parent], length = parent, 1, length + 1
    while done < length and not seen[child]:
        v, done = stack[done], done + 1
        for i in range(1, dag.lengths[v]):
            parent = dag.members[v, i]
            stack[length] = parent
            length += 1 - seen[parent]
            seen[parent] = 1
    found = seen[child] == 1
    for i in range(length):
        seen[stack[i]] = 0
    return found


@inline
def _remoralize(cover: Cover, dag: Families, old: Families, changed: int) -> None:
    for stage in range(2):  # every family must be in place before any edge is judged
        for row in range(changed):
            child = old.members[row, 0]
            for side in range(2):
                here = family(old, row) if side else family(dag, child)
                there = family(dag, child) if side else family(old, row)
                for u in here:
                    if holds(there, u):
                        continue
                    if stage == 0:
                        change(cover, np.int64(HOLDERS), u, child)  # type: ignore[arg-type]
                    for v in here[: stage * len(here)]:
                        if v != u:
                            remoralize(cover, u, v)


@subkernel
def _cover_edit(chain: Chain, changed: int, allowance: float) -> float:
    """Bring the cover up to date, and return the change in size, or infinity past `allowance`."""
    cover, dag, old = chain.cover, chain.dag, chain.new
    _remoralize(cover, dag, old, changed)
    cost, most = thin_suspects(cover), max(allowance, _OVERDRAFT * allowance)
    for row in range(changed):
        members = family(dag, old.members[row, 0])
        inward = uniform(chain.rng) < 0.7  # whether newcomers reach the family, or it them
        for u in members:
            if not holds(family(old, row), u):
                for v in members[::-1]:
                    if v != u and not has(cover.graphs[CHORDAL, u], v):
                        a, b = (u, v) if inward else (v, u)
                        cost += connect(cover, a, b, most - cost)
                        if cost == np.inf:
                            return cost
    return cost + thin_suspects(cover)


@inline
def _allowance(chain: Chain, conditions: Conditions, margin: float) -> float:
    """By how much the tree may grow, given what a move's fit has to spare."""
    size, budget, power = chain.state[SIZE], conditions.budget, conditions.power
    allowance = margin / chain.state[PRICE]
    if power > 1:
        level = (size / budget) ** power + power * allowance / budget
        allowance = budget * max(level, 0.0) ** (1 / power) - size
    return min(allowance, max(budget - size, 0.0)) if conditions.walled else allowance


@inline
def _settle(chain: Chain, cost: float, allowance: float) -> bool:
    if cost <= allowance and cost < np.inf:
        chain.state[SIZE] += cost
        keep(chain.cover)
        return True
    undo(chain.cover)
    return False


@inline
def _try_cover(chain: Chain, conditions: Conditions, threshold: float) -> None:
    graphs, fill = chain.cover.graphs, chain.cover.sets[2]
    u = below(chain.rng, graphs.shape[1])
    for i in range(len(fill)):
        fill[i] = graphs[CHORDAL, u, i] & ~graphs[MORAL, u, i]
    v = any_member(chain.rng, fill)
    if v >= 0:
        cost = displace(chain.cover, u, v, 4 * chain.state[SIZE])
        _settle(chain, cost, _allowance(chain, conditions, -threshold))


@inline
def _gain(chain: Chain, changed: int) -> float:
    gain = 0.0
    for row in range(changed):
        gain += chain.new_fits[row] - chain.fits[chain.new.members[row, 0]]
    return gain


@inline
def _try_edit(
    compute: Any, chain: Chain, scores: Any, conditions: Conditions, changed: int, threshold: float
) -> None:
    dag, new, sized = chain.dag, chain.new, conditions.least_price > 0
    for row in range(changed):
        chain.new_fits[row] = known_score(scores.slots, family(new, row))
    # Only an edit that takes a parent away can shrink the tree, seldom by two variables' share.
    sheds = changed == 2 or new.lengths[0] <= dag.lengths[new.members[0, 0]]
    saving = chain.state[SIZE] * min(0.25, 2 / len(dag.lengths))
    hopeless = threshold - (sized and sheds) * chain.state[PRICE] * saving
    if _gain(chain, changed) < hopeless:  # false for the NaN of an unknown score
        return
    for row in range(changed):
        sort_parents(family(new, row))
    _exchange(dag, new, changed)
    good, few_rows = True, scores.rows.bitmaps.shape[1] < len(dag.lengths)
    for test in range(2):  # of the cycle test and the count, the cheaper goes first
        for row in range(changed if good else 0):
            if test == few_rows:
                good = good and not _closes_cycle(dag, family(new, row), chain.search)
            elif math.isnan(chain.new_fits[row]):
                chain.new_fits[row] = compute(scores, family(dag, new.members[row, 0]))
        gain = _gain(chain, changed)
        good = good and not gain < hopeless
    if good and sized:
        allowance = _allowance(chain, conditions, gain - threshold)
        good = _settle(chain, _cover_edit(chain, changed, allowance), allowance)
    if good:
        for row in range(changed):
            chain.fits[new.members[row, 0]] = chain.new_fits[row]
    else:
        _exchange(dag, new, changed)


@inline
def try_moves(
    compute: Any,
    chain: Chain,
    rules: ProposalRules,
    scores: Any,
    conditions: Conditions,
    iterations: int,
) -> None:
    """Try so many moves. The threshold is drawn first, so that most die on a cached score.

    `compute(scores, family)` is the subkernel that scores a family and stores the result.
    """
    state, rng = chain.state, chain.rng
    for _ in range(iterations):
        threshold = conditions.temperature * math.log(1 - uniform(rng))
        if conditions.least_price > 0 and uniform(rng) < _COVER_MOVES:
            _try_cover(chain, conditions, threshold)
        else:
            changed = propose(rules, chain.dag, chain.cover.graphs[CHORDAL], chain.new, rng)
            if changed:
                _try_edit(compute, chain, scores, conditions, changed, threshold)
        drift = conditions.drift if state[SIZE] > conditions.budget else -conditions.drift
        state[PRICE] = min(max(state[PRICE] * (1 + drift), conditions.least_price), 1e100)


@kernel
def advance(
    chain: Chain,
    rules: ProposalRules,
    scores: FamilyScores,
    conditions: Conditions,
    iterations: int,
) -> None:
    try_moves(compute_score, chain, rules, scores, conditions, iterations)
