"""Running the search that the options name."""

from collections.abc import Callable
from importlib import import_module

from bncli.learning.options.declarations import SEARCHES
from bncli.learning.problem import Problem, Structure

Search = Callable[[Problem], Structure]


def search(problem: Problem) -> Structure:
    """A search with a score needs complete rows. The others use those complete for each count."""
    if len(problem.data.variables) < 2:
        return problem.start
    module, function = SEARCHES[problem.options.search].function.split(":")
    chosen = getattr(import_module(f"bncli.learning.search.{module}"), function)
    if not problem.deadline.limited:
        return chosen(problem)
    from bncli.learning.search.limited import search_in_time

    return search_in_time(problem, chosen)
