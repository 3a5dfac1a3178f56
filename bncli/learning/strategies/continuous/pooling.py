"""Several mixtures of one graph as a single one, whose hidden variable has all their states.

EM ends at a different peak from each start, and the mean of those fits predicts better than any.
"""

import math
from collections.abc import Sequence

import numpy as np

from bncli.learning.continuous.expectation import HybridEStep
from bncli.learning.continuous.fit import HybridFit
from bncli.learning.continuous.starts import nearest_seeds
from bncli.learning.fit.em import Iteration
from bncli.learning.fit.expectation import Completion
from bncli.learning.problem import Problem
from bncli.learning.strategies.best_fit.candidates import AnyFit, Candidate, Learner
from bncli.model.dataset import Dataset

_MOST_FITS, _MOST_ITERATIONS = 24, 40
_MOST_STATES = 768  # a row with blanks takes time for each, and more add little
_PATIENCE, _WORTHWHILE = 3, 0.05  # so many fits must together gain so many nats for each row
# A pool bears fits that alone would be too flexible: they get more states, and less shrinkage.
_GROWTH, _SHRINKAGE = 1.5, 0.3
_MOST_GROWTH, _ROWS_PER_STATE = 3, 20  # where each state still has so many rows


def for_pool(problem: Problem) -> Problem:
    return problem.asking(pseudo_count=_SHRINKAGE * problem.options.pseudo_count)


def pool_members(
    problem: Problem, learner: Learner, first: Candidate, valid: Dataset
) -> list[Candidate]:
    """More fits of the first one's graph, while there is room and time and they help."""
    members, graph, seed = [first], first.fitted.graph, problem.options.seed
    room, completed = _most_states(problem, first.fitted), first.fitted.completion(seed).data
    summed, scores = _row_logs(first.fitted, valid), [first.score]
    growth = np.clip(completed.total_weight / _ROWS_PER_STATE / graph.states, _GROWTH, _MOST_GROWTH)
    while len(members) < _MOST_FITS:
        left = room - sum(member.recipe.hidden for member in members)
        states = min(round(growth * graph.states), _MOST_STATES // 3, left)
        seconds = members[-1].fitted.run.seconds_each * _MOST_ITERATIONS
        if 2 * states < max(graph.states, 4) or problem.deadline.left() < seconds:
            break
        rng = np.random.default_rng([seed, states, len(members)])
        start = Completion(completed, nearest_seeds(completed, states, rng))
        own, tables = graph._replace(states=states), first.recipe.tables
        fitted = learner.fit(problem, own, tables, start, _MOST_ITERATIONS)
        members.append(Candidate(first.recipe._replace(hidden=states), first.structure, fitted))
        summed = np.logaddexp(summed, _row_logs(fitted, valid))
        scores.append(np.average(summed, weights=valid.weights) - math.log(len(members)))
        if len(scores) > _PATIENCE and scores[-1] - scores[-1 - _PATIENCE] < _WORTHWHILE:
            break
    return members


def pooled(members: Sequence[Candidate], data: Dataset, valid: Dataset | None) -> Candidate:
    """Each member has an equal share. The score is for the `valid` rows, if there are any."""
    first, states = members[0], sum(member.recipe.hidden for member in members)
    *observed, hidden = zip(*(member.fitted.tables for member in members), strict=True)
    tables = [np.concatenate(each, axis=-2) for each in observed]
    tables.append(np.concatenate(hidden) / len(members))
    graph = first.fitted.graph._replace(states=states)
    expect = HybridEStep(data, graph)
    ll = expect.log_likelihood(tables)
    score = HybridEStep(valid, graph).log_likelihood(tables) / valid.total_weight if valid else ll
    run = first.fitted.run._replace(best=Iteration(tables, None, ll, ll), score=score)
    recipe = first.recipe._replace(hidden=states)
    return first._replace(recipe=recipe, fitted=HybridFit(expect, run))


def _row_logs(fitted: AnyFit, rows: Dataset) -> np.ndarray:
    return HybridEStep(rows, fitted.graph).log_likelihoods(fitted.tables)


def _most_states(problem: Problem, fitted: AnyFit) -> int:
    limits, network, states = problem.constraints, fitted.network(problem, 0), fitted.graph.states
    by_size = (limits.max_size or 0) // math.ceil(network.jt_size / states)
    by_family = limits.max_family_size * states // max(table.size for table in network.tables)
    return min(by_size, by_family, _MOST_STATES)
