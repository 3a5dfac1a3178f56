"""Sharing out the time limit, or else the annealer's moves, among the steps of best fit."""

import math
from dataclasses import replace

from bncli.learning.problem import Problem, Structure
from bncli.learning.search.anneal.search import default_iterations
from bncli.native.clock import work_clock


class Effort:
    """Gives each step a `Problem` with its own deadline or moves, and its part of the progress."""

    def __init__(self, problem: Problem) -> None:
        self._progress, self._began = problem.progress, work_clock()
        self.seconds = problem.deadline - self._began
        self._moves = problem.options.iterations or default_iterations(problem)
        self._given = self._shown = 0.0  # shares of the whole
        self.status = ""

    def share_used(self) -> float:
        """Of the time limit; 0 if there is none."""
        return (work_clock() - self._began) / self.seconds if self.seconds > 0 else 1.0

    def part(self, problem: Problem, share: float, start: Structure | None = None) -> Problem:
        """For a step that gets this share of the time, or twice this share of the usual moves."""
        deadline = min(work_clock() + share * self.seconds, problem.deadline)
        return self._step(problem, start or problem.start, share, 2 * share, deadline)

    def rest(self, problem: Problem, share: float, start: Structure, spared: float) -> Problem:
        """For a search that gets a share of what is left, less the seconds `spared` for EM."""
        deadline = problem.after(share) - min(spared, share * problem.time_left() / 2)
        return self._step(problem, start, share * (1 - self._given), share, deadline)

    def until_the_end(self, problem: Problem) -> Problem:
        return self._step(problem, problem.start, 0.0, 1.0, problem.deadline)

    def _step(
        self, problem: Problem, start: Structure, share: float, moves: float, deadline: float
    ) -> Problem:
        before, self._given = self._given, min(self._given + share, 1.0)
        timed = math.isfinite(deadline)

        def progress(done: float, total: float | None, text: str) -> None:
            over = self.share_used() if timed else before + share * (done / total if total else 0)
            self._shown = min(max(self._shown, over), 1.0)
            self._progress(100 * self._shown, 100, self.status)

        iterations = None if timed else math.ceil(moves * self._moves)
        options = replace(problem.options, iterations=iterations)
        start = start._replace(steps=0)
        return replace(problem, options=options, start=start, deadline=deadline, progress=progress)
