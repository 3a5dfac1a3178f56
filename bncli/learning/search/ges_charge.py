"""What a move between equivalence classes costs in junction tree size.

The members of a class share one moral graph, so one member's tree of atoms serves them all.
"""

import math

import numpy as np

from bncli.graph.atoms import Workspace
from bncli.graph.bitsets import to_bitsets
from bncli.graph.dag import Dag
from bncli.graph.essential import Pdag
from bncli.graph.inclusion import member_with
from bncli.graph.incremental import Compiler, Edit
from bncli.graph.marking import ADD, DELETE, AtomTree, Graphs, Marks
from bncli.graph.size_change import SizeCache, recompile, size_change_bound
from bncli.learning.problem import TOLERANCE, Problem
from bncli.native.arrays import Float1, Int1
from bncli.native.kernels import kernel


class ClassCharge:
    """Turns gains in fit into gains in score. A move that cannot tie with `best` may get -inf."""

    def __init__(self, problem: Problem) -> None:
        self._cards, self._cost = problem.data.cards, problem.scorer.rule.size_cost
        self._budget = problem.constraints.max_size or math.inf
        self._member = problem.start.parents
        self._compiler = Compiler(self._member, self._cards)
        self._slack = self._budget - self._compiler.size

    def move_to(self, member: Dag) -> None:
        sizes = self._compiler.sizes  # keyed by atoms and moral edges, so it holds in any DAG
        self._member, self._compiler = member, Compiler(member, self._cards)
        self._compiler.sizes = sizes
        self._slack = self._budget - self._compiler.size

    def insertions(self, y: int, given: frozenset[int], gains: np.ndarray, best: float) -> None:
        """Charge, in place, for each variable that may join y's parents `given`.

        Of the DAG an addition reads only y's family, so that alone is swapped for the call.
        """
        compiler = self._compiler
        graphs, tree = compiler.graphs, compiler.tree
        saved = graphs.families[y].copy(), tree.home[y]
        family = to_bitsets([[y, *given]], len(gains))[0]
        graphs.families[y], tree.home[y] = family, np.argmin((family & ~tree.sets).any(axis=1))
        state = graphs, tree, compiler.marks, compiler.sizes, compiler.region, compiler.work
        ranked = np.argsort(-gains, kind="stable")
        _charge_additions(*state, (self._cost, self._slack), y, ranked, gains, best)
        graphs.families[y], tree.home[y] = saved

    def deletions(
        self, graph: Pdag, y: int, fits: dict[int, float], best: float
    ) -> dict[int, float]:
        """`fits` has what y gains by losing each of its parents, in some member of the class."""
        if not fits or (self._cost == 0 and max(fits.values()) < best - TOLERANCE):
            return {}
        if fits.keys() != set(self._member[y]):
            self.move_to(member_with(graph, y, frozenset(fits)))
        gains = {}
        for x, fit in fits.items():
            edit = Edit(y, x, DELETE)
            if fit - self._cost * self._compiler.bound(edit)[0] >= best - TOLERANCE:
                change = self._compiler.score(edit)
                gains[x] = fit - self._cost * change if change <= self._slack else -math.inf
        return gains


@kernel
def _charge_additions(
    graphs: Graphs,
    tree: AtomTree,
    marks: Marks,
    sizes: SizeCache,
    region: Int1,
    work: Workspace,
    price: tuple[float, float],
    y: int,
    ranked: Int1,
    gains: Float1,
    best: float,
) -> None:
    """As in greedy search, an addition earns nothing if it shrinks the tree by luck."""
    cost, slack = price
    kind: int = np.int64(ADD)  # type: ignore[assignment]  # a literal would compile them anew
    for x in ranked:
        if gains[x] < best - TOLERANCE:
            break
        change, exact = size_change_bound(graphs, tree, marks, sizes, region, y, x, kind)
        if not exact and change <= slack and gains[x] - cost * change >= best - TOLERANCE:
            change = recompile(graphs, tree, marks, sizes, region, work, y, x, kind)[0]
        gains[x] = gains[x] - cost * max(change, 0.0) if change <= slack else -np.inf
        best = max(best, gains[x])
