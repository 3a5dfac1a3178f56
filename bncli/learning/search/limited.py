"""A search under a time limit: if it is cut short, the result is still no worse than a forest."""

from collections.abc import Callable

from bncli.graph.atoms import search_size
from bncli.learning.problem import Problem, Structure
from bncli.learning.search.forest import search_forest
from bncli.native.clock import work_clock

_FOREST_SHARE = 0.8  # of the time, at most
_SECONDS_PER_VARIABLE = 100e-6  # about what fitting and checking the result will take


def search_in_time(problem: Problem, search: Callable[[Problem], Structure]) -> Structure:
    """The search's own result if it ends in time, or else the better of that and a forest."""
    if problem.start.parents != problem.constraints.required:  # an earlier result is the start
        return search(problem)
    reserve = min(_SECONDS_PER_VARIABLE * len(problem.data.cards), problem.time_left() / 2)
    problem = problem.until(problem.deadline - reserve)
    began = work_clock()
    forest = search_forest(problem.until(problem.after(_FOREST_SHARE)))
    # A search begins by scoring the same pairs, so with less time than that it finds nothing.
    if forest.timed_out or problem.time_left() < work_clock() - began:
        return forest._replace(timed_out=True)
    found = search(problem.until(problem.deadline - reserve))  # comparing takes as long again
    cut_short = found.timed_out and not found.interrupted
    if cut_short and _score(problem, forest) > _score(problem, found):
        return forest._replace(timed_out=True)
    return found


def _score(problem: Problem, structure: Structure) -> float:
    cost, score = problem.rule.size_cost, problem.scorer.network(structure.parents)
    return score - cost * search_size(structure.parents, problem.data.cards) if cost else score
