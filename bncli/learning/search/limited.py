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
    reserve = min(_SECONDS_PER_VARIABLE * len(problem.data.cards), problem.deadline.left() / 2)
    deadline, began = problem.deadline.sparing(reserve), work_clock()
    problem.counter  # noqa: B018 - for both searches
    forest = search_forest(problem.until(deadline.share(_FOREST_SHARE)))
    # A search begins by scoring the same pairs, so with less time than that it finds nothing.
    if deadline.timed_out or not deadline.allows(work_clock() - began):
        return forest
    found = search(problem.until(deadline.sparing(reserve)))  # comparing takes as long again
    worse = deadline.timed_out and _score(problem, forest) > _score(problem, found)
    return forest if worse else found


def _score(problem: Problem, structure: Structure) -> float:
    cost, score = problem.rule.size_cost, problem.scorer.network(structure.parents)
    return score - cost * search_size(structure.parents, problem.data.cards) if cost else score
