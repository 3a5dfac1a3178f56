"""Where a sweep of budgets for a target begins."""

from bncli.learning.options import Options
from bncli.learning.problem import build_problem
from bncli.learning.target.graph import PerfectGraph, ordering
from bncli.learning.target.learn import check_target
from bncli.model.dataset import Dataset


def smallest_budget(data: Dataset, options: Options) -> int:
    check_target(data, str(options.target))
    problem = build_problem(data, options)
    target = [variable.name for variable in problem.data.variables].index(str(options.target))
    order = ordering(problem.constraints, target, {})
    return PerfectGraph(problem.constraints, order, target).tree().size + data.cards.count(1)
