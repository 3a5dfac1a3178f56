"""The strategy for a target."""

from bncli.learning.problem import Problem
from bncli.model.network import Network
from bncli.progress import note


def learn_target(problem: Problem) -> Network:
    """Each kind is imported when it is used, since a first run compiles the kernels of imports."""
    target = problem.position(problem.options.target)
    if problem.valid is None and problem.splits.reason:
        note(problem.splits.reason)
    if problem.data.variables[target].continuous:
        from bncli.learning.strategies.target.number.learn import learn_number

        return learn_number(problem, target)
    from bncli.learning.strategies.target.classes import learn_classes

    return learn_classes(problem, target)
