"""A good forest, quickly: what a search that runs out of time has to beat.

Prim's algorithm scores each variable against those still waiting, and so stores no matrix. If time
is too short for all pairs, it scores the nearest columns, which in most tables are the most alike.
"""

import math
from typing import NamedTuple

import numpy as np

from bncli.graph.atoms import search_size
from bncli.graph.dag import arcs_of, from_arcs
from bncli.learning.problem import TOLERANCE, Problem, Structure
from bncli.native.arrays import Bool2, Float1, Int1
from bncli.native.clock import work_clock
from bncli.native.kernels import inline, kernel, subkernel
from bncli.scoring.counting import Counter, Rows, Scratch, count
from bncli.scoring.criteria import Criterion, tabulated, term
from bncli.scoring.independence import with_missing_state
from bncli.scoring.scorer import count_buffer

_SLICE_SECONDS = 0.02


class _Prim(NamedTuple):
    states: Int1  # without the one that stands for a blank
    allowed: Bool2
    most_cells: int
    priority: Float1  # what each variable's best parent so far gains; -inf once it is placed
    gain: Float1
    parent: Int1  # or -1
    pair: Int1  # the variable being placed, then those that it is scored against
    counts: Float1
    margin: Float1


def search_forest(problem: Problem) -> Structure:
    """The start, with at most one parent for each variable that has no arc there.

    Each pair is scored on the rows that have both.
    """
    data, n = problem.data, len(problem.data.cards)
    counter = problem.counter if data.complete else Counter(with_missing_state(data))
    state = counter.rows, counter.scratch, tabulated(problem.rule), (prim := _new_prim(problem))
    left, steps, reach, narrowed = n, 1, n, False
    _place(*state, 0, 0)  # loads the kernel
    while left and not problem.deadline.passed():
        began, steps = work_clock(), min(steps, left)
        pairs = _place(*state, steps, reach)
        seconds = max(work_clock() - began, 1e-9)
        narrowed |= reach < left - 1
        left -= steps
        affordable = max(pairs, 1) / seconds * problem.deadline.left()
        reach = n if affordable >= left * left / 2 else 1 + int(affordable / max(left, 1))
        steps = max(1, int(steps * min(2, _SLICE_SECONDS / seconds)))
    arcs = [(prim.parent[v], v) for v in _within_budget(problem, prim)]
    parents = from_arcs(n, arcs_of(problem.start.parents) + arcs)
    if narrowed or left > 1:
        problem.deadline.cut_short()
    return Structure(parents, len(arcs))


def _new_prim(problem: Problem) -> _Prim:
    constraints, n = problem.constraints, len(problem.data.cards)
    cards, allowed = constraints.cards, np.ascontiguousarray(constraints.allowed)
    # Roots come from the earliest tier, and variables that have arcs are placed first.
    priority = -1.0 * np.count_nonzero(allowed, axis=1) if problem.options.tiers else np.zeros(n)
    priority[[v for arc in arcs_of(problem.start.parents) for v in arc]] = np.inf
    cells = min(constraints.max_family_size, int(cards.max()) ** 2) * (constraints.max_parents > 0)
    found = np.zeros(n), np.full(n, -1), np.empty(n + 1, np.int64)
    buffers = count_buffer(3 * cells), np.empty(cards.max())  # blanks add a row and a column
    return _Prim(cards, allowed, cells, priority, *found, *buffers)


def _within_budget(problem: Problem, prim: _Prim) -> np.ndarray:
    """The variables that keep their new parent: those that gain most for each entry."""
    children, budget = np.flatnonzero(prim.parent >= 0), problem.constraints.max_size
    if budget is None:
        return children
    parents, cards = problem.start.parents, problem.data.cards
    spare = budget - (search_size(parents, cards) if any(parents) else sum(cards))
    entries = (prim.states[prim.parent[children]] - 1) * prim.states[children]
    ranked = np.argsort(-prim.gain[children] / entries, kind="stable")
    return children[ranked[entries[ranked].cumsum() <= spare]]


@kernel
def _place(
    rows: Rows, scratch: Scratch, rule: Criterion, prim: _Prim, steps: int, reach: int
) -> int:
    """Place variables, offer each to `reach` others as a parent, and return the pairs scored."""
    pairs = 0
    for _ in range(steps):
        v, highest = 0, -math.inf
        for u in range(len(prim.priority)):
            if prim.priority[u] > highest:
                v, highest = u, prim.priority[u]
        prim.priority[v] = -math.inf
        end = _list_nearest(prim, v, reach)
        _offer(rows, scratch, rule, prim, end)
        pairs += end - 1
    return pairs


@inline
def _list_nearest(prim: _Prim, v: int, reach: int) -> int:
    """Fill `prim.pair` with v and its possible children, and return where they end."""
    n, end, step = len(prim.states), 1, 1
    prim.pair[0] = v
    while end <= reach and step < 2 * max(v + 1, n - v):
        u, step = v + (step + 1) // 2 * (1 if step & 1 else -1), step + 1
        waiting = 0 <= u < n and abs(prim.priority[u]) < math.inf
        if waiting and prim.states[u] * prim.states[v] <= prim.most_cells:
            prim.pair[end], end = u, end + 1
    return end


@subkernel
def _offer(rows: Rows, scratch: Scratch, rule: Criterion, prim: _Prim, end: int) -> None:
    v, start = prim.pair[0], 1
    while start < end:
        stop, used = start, 0
        while stop < end and used + rows.cards[v] * rows.cards[prim.pair[stop]] <= len(prim.counts):
            used, stop = used + rows.cards[v] * rows.cards[prim.pair[stop]], stop + 1
        count(rows, scratch, prim.pair[:1], prim.pair[start:stop], prim.counts)
        at = 0
        for u in prim.pair[start:stop]:
            margin = prim.margin[: prim.states[v]]
            gain = _arc_gain(rule, prim.counts[at:], rows.cards[v], prim.states[u], margin)
            if gain > max(prim.gain[u], TOLERANCE) and prim.allowed[u, v]:
                prim.priority[u], prim.gain[u], prim.parent[u] = gain, gain, v
            at += rows.cards[v] * rows.cards[u]
        start = stop


@inline
def _arc_gain(rule: Criterion, table: Float1, stride: int, height: int, margin: Float1) -> float:
    """From a table with the parent running fastest, whose cells for blanks are overwritten."""
    width = len(margin)
    for j in range(width):
        margin[j] = 0.0
    for i in range(height):
        for j in range(width):
            table[i * width + j] = table[i * stride + j]
            margin[j] += table[i * width + j]
    both, one = table[: height * width], min(width, 1)
    apart = term(rule, margin, one) + term(rule, both, width) - term(rule, margin, width)
    return apart - term(rule, both, one) - rule.size_cost * height * (width - 1)
