"""Learning for a target at one budget after another."""

import math
from dataclasses import replace

from bncli.learning.learn import Learned
from bncli.learning.options import Options
from bncli.learning.problem import build_problem
from bncli.learning.target.graph import PerfectGraph, ordering
from bncli.learning.target.learn import check_target, learn_target
from bncli.model.dataset import Dataset
from bncli.progress import Progress, muted

_LEAST_SECONDS = 1e-9  # a limit of 0 would be none


class TargetSweep:
    """What `BudgetSweep` is to annealing. Each budget is learned afresh."""

    def __init__(self, data: Dataset, options: Options, progress: Progress) -> None:
        self._data, self._options, self._progress = data, options, progress
        check_target(data, str(options.target))
        problem = build_problem(data, options)
        target = [variable.name for variable in problem.data.variables].index(str(options.target))
        order = ordering(problem.constraints, target, {})
        graph = PerfectGraph(problem.constraints, order, target)
        self.smallest = graph.tree().size + data.cards.count(1)

    def learn(self, budget: int, seconds: float = math.inf) -> Learned:
        time_limit = max(seconds, _LEAST_SECONDS) if seconds < math.inf else None
        options = replace(self._options, max_size=budget, time_limit=time_limit)
        with muted():  # that a small budget predicts nothing is plain from the frontier
            return learn_target(self._data, options, self._progress)
