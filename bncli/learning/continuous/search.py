"""Searching a graph of both kinds of variable, of which the discrete ones come first.

No discrete variable has a continuous parent, so the score falls into two parts, and the ordinary
searches find the one. Only the budget ties them together.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from bncli.learning.continuous.climbing import Climber
from bncli.learning.continuous.families import Families
from bncli.learning.continuous.parts import discrete_problem
from bncli.learning.continuous.sizes import Sizes, required_part, required_size
from bncli.learning.problem import Problem, Structure
from bncli.learning.search.choose import search

_SHARES = (1.0, 0.9, 0.7, 0.45, 0.2, 0.0)  # of the spare entries, tried for the discrete variables
_SHARING_TIME, _DISCRETE_TIME = 0.15, 0.7  # of a time limit
_MOVES_PER_ROUND, _ROUNDS_PER_VARIABLE, _MOST_ROUNDS = 5_000, 20, 1_000  # of annealing
_LARGEST_SUMMED_BLOCK = 1 << 20  # EM keeps moments for each configuration of a whole block


def search_discrete(
    problem: Problem, families: Families, search_part: Callable[[Problem], Structure]
) -> Structure:
    """The graph of the discrete variables, within the share of the budget that serves best."""
    if families.first < 2:
        return required_part(problem.constraints)[0]
    trial = replace(problem, data=families.data).until(
        problem.deadline.share(_SHARING_TIME).aside()
    )
    budget = None if problem.constraints.max_size is None else _best_share(trial, families)
    return within(problem.until(problem.deadline.share(_DISCRETE_TIME)), budget, search_part)


def within(
    problem: Problem, budget: float | None, search_part: Callable[[Problem], Structure]
) -> Structure:
    """The discrete variables' graph, with less than `budget` if required arcs need the room."""
    limits = problem.constraints
    if budget is None or limits.max_size is None:
        return search_part(discrete_problem(problem, None))
    required, least = required_part(limits)
    while budget > least:
        found = search_part(discrete_problem(problem, budget))
        if required_size(limits, found) <= limits.max_size:
            return found
        budget = least + (budget - least) // 2
    return required


def search_continuous(
    problem: Problem, families: Families, discrete: Structure, start: np.ndarray | None = None
) -> Structure:
    """The whole graph, by the problem's search."""
    climber, sizes = _climber(problem, families, discrete)
    found, options = climber.greedy(start), problem.options
    if options.search == "anneal":
        rounds = min(_ROUNDS_PER_VARIABLE * len(found.arcs), _MOST_ROUNDS)
        if options.iterations:
            rounds = min(rounds, options.iterations // _MOVES_PER_ROUND)
        found = climber.anneal(found, rounds, options.seed)
    structure = sizes.structure(found.arcs)._replace(steps=discrete.steps + found.steps)
    return structure._replace(order=None) if problem.constraints.max_size is None else structure


def continuous_need(problem: Problem, families: Families, budget: float) -> float:
    """The entries that greedy search adds to the required discrete arcs, within a budget."""
    required, least = required_part(problem.constraints)
    limited = replace(problem, constraints=replace(problem.constraints, max_size=int(budget)))
    climber, sizes = _climber(limited, families, required)
    return sizes.total(climber.greedy().arcs) - least


def _climber(problem: Problem, families: Families, discrete: Structure) -> tuple[Climber, Sizes]:
    sizes, budget = Sizes(problem.data.cards, discrete), problem.constraints.max_size or math.inf
    by_em = not problem.data.complete or problem.options.hidden
    largest = _LARGEST_SUMMED_BLOCK / (problem.options.hidden or 1) if by_em else math.inf
    return Climber(families, sizes, problem.deadline, budget, largest), sizes


def _best_share(problem: Problem, families: Families) -> float:
    """Judged by greedy search of both parts. What the continuous one leaves goes to the other."""
    limits, problem = problem.constraints, problem.asking(search="greedy")
    whole, least = limits.max_size or 0, required_part(limits)[1]
    spare, scorer = whole - required_size(limits), discrete_problem(problem, None).scorer
    best = -math.inf, least + spare / 2
    for share in _SHARES:
        discrete = within(problem, least + share * spare, search)
        climber, sizes = _climber(problem, families, discrete)
        found = climber.greedy()
        if problem.deadline.passed():
            break
        own = sizes.tree(())
        budget = min(whole - (sizes.total(found.arcs) - own), least + spare)
        best = max(best, (scorer.network(discrete.parents) + found.score, budget))
        if not climber.walled:
            break
    return best[1]
