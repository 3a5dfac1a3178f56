"""A problem's variables in another order, and its discrete ones alone."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bncli.graph.dag import Dag
from bncli.graph.junction_tree import tree_from_order
from bncli.learning.problem import Problem, Structure
from bncli.model.dataset import Dataset


def problem_over(problem: Problem, chosen: Sequence[int]) -> Problem:
    """The problem of some variables, in this order. They must include their required parents."""
    chosen, limits = list(chosen), problem.constraints
    required = graph_over(limits.required, chosen)
    allowed = limits.allowed[np.ix_(chosen, chosen)]
    return replace(
        problem,
        data=problem.data.take_variables(chosen),
        constraints=replace(limits, cards=limits.cards[chosen], allowed=allowed, required=required),
        start=Structure(required),
        given=problem.given and graph_over(problem.given, chosen),
        valid=problem.valid and problem.valid.take_variables(chosen),
    )


def graph_over(parents: Dag, chosen: Sequence[int]) -> Dag:
    place = {v: new for new, v in enumerate(chosen)}
    return tuple(tuple(place[u] for u in parents[v]) for v in chosen)


def discrete_count(data: Dataset) -> int:
    return sum(not variable.continuous for variable in data.variables)


def discrete_part(data: Dataset) -> Dataset:
    """Of rows whose discrete variables come first."""
    return data.take_variables(list(range(discrete_count(data))))


def discrete_problem(problem: Problem, budget: float | None) -> Problem:
    """Of a problem whose discrete variables come first, within a budget of their own.

    It keeps an earlier result as its start, if that fits.
    """
    part = problem_over(problem, range(discrete_count(problem.data)))
    limits = replace(part.constraints, max_size=None if budget is None else int(budget))
    start = discrete_structure(problem.start, len(limits.cards))
    fits = start.order and tree_from_order(start.parents, part.data.cards, start.order).size
    fitting = fits and budget and fits <= budget
    return replace(part, constraints=limits, start=start if fitting else part.start)


def discrete_structure(structure: Structure, count: int) -> Structure:
    order = structure.order and tuple(v for v in structure.order if v < count)
    return Structure(structure.parents[:count], order=order)
