"""Greedy equivalence search (Chickering, 2002), over the inclusion neighbourhood of a class.

Equivalent DAGs share their moral graph, their largest family and their greatest number of
parents, so JTC, a size budget and the limits on families all apply to the class as a whole.
"""

from collections.abc import Iterator

import numpy as np

from bncli.graph.essential import Pdag, essential_graph, extension
from bncli.graph.inclusion import Move, after, descendants, parent_sets
from bncli.learning.problem import TOLERANCE, Problem, Structure
from bncli.learning.search.ges_charge import ClassCharge

Family = tuple[int, frozenset[int]]  # a child, and its parents in some member of the class


def search_ges(problem: Problem) -> Structure:
    """Insert edges while that gains, then delete them, and again until neither does."""
    search = _Search(problem)
    search.forward()
    while search.backward() and search.forward():
        pass
    return Structure(extension(search.graph), search.steps) if search.steps else problem.start


class _Contest:
    """The best of the moves entered. Ties go to the lowest (child, parent, other parents)."""

    def __init__(self) -> None:
        self.best = 0.0
        self._entries: list[tuple[float, Move]] = []

    def enter(self, gain: float, move: Move) -> None:
        self.best = max(self.best, gain)
        self._entries.append((gain, move))

    def winner(self) -> Move | None:
        if self.best <= TOLERANCE:
            return None
        tied = (move for gain, move in self._entries if gain >= self.best - TOLERANCE)
        return min(tied, key=lambda move: (move.y, move.x, sorted(move.given)))


class _Search:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self.graph: Pdag = essential_graph(problem.start.parents)
        self.steps = 0
        sized = problem.scorer.rule.size_cost > 0 or problem.constraints.max_size is not None
        self._charge = ClassCharge(problem) if sized else None
        # What each variable would gain as one more parent of a family, and the most that any would.
        self._fits: dict[Family, np.ndarray] = {}
        self._peaks: dict[Family, float] = {}

    def forward(self) -> bool:
        self._fits, self._peaks, start = {}, {}, self.steps
        while self._take(self._insertions()):
            pass
        return self.steps > start

    def backward(self) -> bool:
        start = self.steps
        while self._take(self._deletions()):
            pass
        return self.steps > start

    def _take(self, contest: _Contest) -> bool:
        if (move := contest.winner()) is None:
            return False
        member = after(self.graph, move)
        self.graph = essential_graph(member)
        if self._charge:
            self._charge.move_to(member)
        self.steps += 1
        self._problem.progress(self.steps, None, f"last gain {contest.best:,.1f}")
        return True

    def _families(self) -> Iterator[Family]:
        return ((y, given) for y in range(len(self.graph)) for given in parent_sets(self.graph, y))

    def _insertions(self) -> _Contest:
        """No insertion gains more than its fit, so families are tried by their peak of fit."""
        known, contest = self._fits, _Contest()
        self._fits = {f: known[f] if f in known else self._score(f) for f in self._families()}
        for family in sorted(self._fits, key=self._peaks.__getitem__, reverse=True):
            if self._peaks[family] < contest.best - TOLERANCE:
                break
            y, given = family
            fits = self._fits[family]
            fits[list(self.graph.around(y))] = -np.inf  # for good: this phase deletes no edge
            self._peaks[family] = fits.max()
            gains = fits.copy()
            gains[list(descendants(self.graph, y, given))] = -np.inf
            if self._charge:
                self._charge.insertions(y, given, gains, contest.best)
            for x in np.flatnonzero(gains >= max(gains.max(), contest.best) - TOLERANCE).tolist():
                contest.enter(gains[x], Move(x, y, given))
        return contest

    def _score(self, family: Family) -> np.ndarray:
        scorer, y, given = self._problem.scorer, family[0], sorted(family[1])
        candidates = self._problem.constraints.candidates(y, given)
        fits = np.full(len(self.graph), -np.inf)
        fits[candidates] = scorer.extensions(y, given, candidates) - scorer.family(y, given)
        self._peaks[family] = fits.max()
        return fits

    def _deletions(self) -> _Contest:
        scorer, contest = self._problem.scorer, _Contest()
        for y, parents in self._families():
            gains = {
                x: scorer.family(y, parents - {x}) - scorer.family(y, parents) for x in parents
            }
            if self._charge:
                gains = self._charge.deletions(self.graph, y, gains, contest.best)
            for x, gain in gains.items():
                contest.enter(gain, Move(x, y, parents - {x}))
        return contest
