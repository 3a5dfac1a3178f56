"""Greedy search by adding, deleting and reversing arcs: the paper's method."""

import math
from collections.abc import Iterator

import numpy as np

from bncli.graph.atoms import Workspace
from bncli.graph.dag import Dag, arcs_of, from_arcs
from bncli.graph.incremental import Compiler, Edit
from bncli.graph.marking import ADD, REVERSE, AtomTree, Graphs, Marks
from bncli.graph.size_change import SizeCache, recompile, size_change_bound, sum_sizes_around
from bncli.learning.problem import TOLERANCE, Problem, Structure
from bncli.learning.search.moves import Moves
from bncli.native.arrays import Bool1, Float1, Int1, Int2
from bncli.native.kernels import inline, kernel

_COMPILES_PER_SLICE = 128  # between chances for Ctrl-C and the time limit
_MANY_EDITS = 1500  # fewer are bounded one by one
_ROUNDING = 1e-13  # of a score, for each row: below it, turning an arc to and fro can seem to gain


def search_greedy(problem: Problem) -> Structure:
    """Take the best edit until none gains more than the tolerance."""
    moves, edits = Moves(problem), []
    with problem.deadline.interruptible(lambda: problem.options.anytime):
        for edit, gain in _best_edits(problem, moves):
            edits.append(edit)
            problem.progress(len(edits), None, f"last gain {gain:,.1f}")
    if problem.deadline.passed():
        problem.deadline.cut_short()
    order = None if edits else problem.start.order
    return Structure(_edited(problem.start.parents, edits), len(edits), order)


def _best_edits(problem: Problem, moves: Moves) -> Iterator[tuple[Edit, float]]:
    sized = problem.scorer.rule.size_cost > 0 or problem.constraints.max_size is not None
    charge = _SizeCharge(problem, moves) if sized and not problem.deadline.passed() else None
    least = max(TOLERANCE, _ROUNDING * problem.data.total_weight)
    while not problem.deadline.passed():
        edits, gains = charge.contenders() if charge else moves.best()
        best, first = _first_best(edits, gains)
        if best <= least:
            return
        edit = Edit(*first)
        yield edit, best
        moves.apply(edit)
        if charge:
            charge.compiler.commit(edit)


@kernel
def _first_best(edits: Int2, gains: Float1) -> tuple[float, tuple[int, int, int]]:
    """The best gain, and the earliest edit that ties with it."""
    best, first = 0.0, (-1, -1, -1)
    for gain in gains:
        best = max(best, gain)
    for i in range(len(gains)):
        edit = edits[i, 0], edits[i, 1], edits[i, 2]
        if gains[i] >= best - TOLERANCE and (first[0] < 0 or edit < first):
            first = edit
    return best, first


def _edited(parents: Dag, edits: list[Edit]) -> Dag:
    """Replayed, since Ctrl-C may have caught the search's own graph in the middle of an edit."""
    arcs = set(arcs_of(parents))
    for child, parent, kind in edits:
        arcs ^= {(parent, child), (child, parent)} if kind == REVERSE else {(parent, child)}
    return from_arcs(len(parents), arcs)


class _SizeCharge:
    """Charges edits for their change in size, compiling only those that could still win."""

    def __init__(self, problem: Problem, moves: Moves) -> None:
        self._problem, self._moves = problem, moves
        self.compiler = Compiler(moves.parents(), problem.data.cards, problem.options.incremental)
        self._last_gain = moves.peak()
        self._around = np.empty(len(problem.data.cards))

    def contenders(self) -> tuple[np.ndarray, np.ndarray]:
        """Edits with their true gains, among them all that tie with the best.

        An addition never gains more than its fit, so additions come in falling bands of fit.
        """
        edits, gains = [], []
        best, low, high = 0.0, self._last_gain, math.inf
        while high > max(best - TOLERANCE, 0.0):
            low = max(low / 2 if low > 0.1 else 0.0, best - TOLERANCE)
            band, values = self._moves.band(low, high)
            if len(band) >= _MANY_EDITS:  # small searches never compile these kernels
                from bncli.learning.search.distant import without_distant

                price, least = self._price(), best - TOLERANCE
                band, values = without_distant(self.compiler, price, band, values, least)
            best = self._settle(band, values, best)
            tied = values >= best - TOLERANCE
            edits.append(band[tied])
            gains.append(values[tied])
            high = low
        self._last_gain = best
        return np.concatenate(edits), np.concatenate(gains)

    def _price(self) -> tuple[float, float]:
        """What an entry costs, and how many the budget has left."""
        budget = self._problem.constraints.max_size or math.inf
        return self._problem.scorer.rule.size_cost, budget - self.compiler.size

    def _settle(self, edits: np.ndarray, values: np.ndarray, best: float) -> float:
        """Turn each fit in `values` into a true gain, or into a bound that loses to the best."""
        compiler, problem, price = self.compiler, self._problem, self._price()
        state = compiler.graphs, compiler.tree, compiler.marks, compiler.sizes, compiler.region
        fits, exact = values.copy(), np.zeros(len(values), bool)
        best = _bound_gains(*state, self._around, price, edits, values, exact, best)
        pending = np.flatnonzero(~exact & (values >= best - TOLERANCE))
        pending = pending[np.argsort(-values[pending], kind="stable")]
        for start in range(0, len(pending), _COMPILES_PER_SLICE):
            if problem.deadline.passed():
                values[pending[start:]] = -np.inf
            if values[pending[start]] < best - TOLERANCE:
                break
            part = pending[start : start + _COMPILES_PER_SLICE]
            best = _compile_gains(*state, compiler.work, price, edits, fits, values, part, best)
        return best


@inline
def _gain(fit: float, change: float, kind: int, price: tuple[float, float]) -> float:
    """A heuristic can shrink the tree by luck when an arc is added; that earns nothing."""
    cost, slack = price
    if change > slack:
        return -np.inf
    return fit - cost * (max(change, 0.0) if kind == ADD else change)


@kernel
def _bound_gains(
    graphs: Graphs,
    tree: AtomTree,
    marks: Marks,
    sizes: SizeCache,
    region: Int1,
    around: Float1,
    price: tuple[float, float],
    edits: Int2,
    values: Float1,
    exact: Bool1,
    best: float,
) -> float:
    sum_sizes_around(tree, around)
    for i in range(len(edits)):
        child, parent, kind = edits[i, 0], edits[i, 1], edits[i, 2]
        most_saved = 0.0 if kind == ADD else price[0] * around[parent]
        if values[i] + most_saved >= best - TOLERANCE:
            change, known = size_change_bound(
                graphs, tree, marks, sizes, region, child, parent, kind
            )
            values[i], exact[i] = _gain(values[i], change, kind, price), known
            if known:
                best = max(best, values[i])
    return best


@kernel
def _compile_gains(
    graphs: Graphs,
    tree: AtomTree,
    marks: Marks,
    sizes: SizeCache,
    region: Int1,
    work: Workspace,
    price: tuple[float, float],
    edits: Int2,
    fits: Float1,
    values: Float1,
    pending: Int1,
    best: float,
) -> float:
    for i in pending:
        if values[i] < best - TOLERANCE:
            break
        child, parent, kind = edits[i, 0], edits[i, 1], edits[i, 2]
        change = recompile(graphs, tree, marks, sizes, region, work, child, parent, kind)[0]
        values[i] = _gain(fits[i], change, kind, price)
        best = max(best, values[i])
    return best
