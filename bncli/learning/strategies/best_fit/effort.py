"""Sharing out the time limit, or else the annealer's moves, among the steps of best fit."""

import math
from dataclasses import replace

from bncli.learning.deadline import Deadline
from bncli.learning.problem import Problem, Structure
from bncli.learning.search.anneal.search import default_iterations


class Effort:
    """Gives each step a `Problem` with its own deadline or moves, and its part of the progress."""

    def __init__(self, problem: Problem) -> None:
        self._progress, self._deadline = problem.progress, problem.deadline
        self._seconds = problem.deadline.left()
        self._moves = problem.options.iterations or default_iterations(problem)
        self._given = self._shown = 0.0  # shares of the whole
        self.status = ""

    def share_used(self) -> float:
        """Of the time limit; 0 if there is none."""
        if not self._deadline.limited:
            return 0.0
        return 1 - self._deadline.left() / self._seconds if self._seconds else 1.0

    def deadline(self, share: float) -> Deadline:
        return self._deadline.within(share * self._seconds).aside()

    def part(self, problem: Problem, share: float, start: Structure | None = None) -> Problem:
        """For a step that gets this share of the time, or twice this share of the usual moves."""
        return self._step(problem, start or problem.start, share, 2 * share, self.deadline(share))

    def rest(self, problem: Problem, share: float, start: Structure, spared: float) -> Problem:
        """For a search that gets a share of what is left, less the seconds `spared` for EM."""
        deadline = self._deadline.share(share)
        deadline = deadline.sparing(min(spared, deadline.left() / 2)).aside()
        return self._step(problem, start, share * (1 - self._given), share, deadline)

    def until_the_end(self, problem: Problem) -> Problem:
        return self._step(problem, problem.start, 0.0, 1.0, self._deadline.aside())

    def _step(
        self, problem: Problem, start: Structure, share: float, moves: float, deadline: Deadline
    ) -> Problem:
        before, self._given = self._given, min(self._given + share, 1.0)
        timed = deadline.limited

        def progress(done: float, total: float | None, text: str) -> None:
            over = self.share_used() if timed else before + share * (done / total if total else 0)
            self._shown = min(max(self._shown, over), 1.0)
            self._progress(100 * self._shown, 100, self.status)

        problem = problem.asking(iterations=None if timed else math.ceil(moves * self._moves))
        return replace(problem, start=start._replace(steps=0), deadline=deadline, progress=progress)
