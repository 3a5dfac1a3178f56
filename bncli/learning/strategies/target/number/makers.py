"""The kinds of network that are tried for a number, each made from any of the rows."""

from dataclasses import replace

import numpy as np

from bncli.learning.continuous.knots import fit_warp, with_tails
from bncli.learning.continuous.scales import Scales
from bncli.learning.continuous.warps import with_warps
from bncli.learning.problem import Problem
from bncli.learning.strategies.continuous.learn import learn_continuous
from bncli.learning.strategies.target.holdout import labelled, sample_of
from bncli.learning.strategies.target.number.selection import Selection
from bncli.learning.strategies.target.number.shapes import Shape
from bncli.learning.strategies.target.number.tuning import Tuner, experts_shape
from bncli.model.dataset import MISSING, Dataset
from bncli.model.network import Network
from bncli.progress import muted

_MOST_REGRESSIONS, _ROWS_PER_REGRESSION, _MOST_MIXED_ROWS = 6, 100, 20_000
_MOST_LINEAR_ROWS = 500
_SKEWED = 0.5


def regression(problem: Problem, target: int) -> Network:
    problem = _warped(problem, problem.data)
    return _fitted(problem, Selection(problem, target).shape())


def linear(problem: Problem, target: int) -> Network | None:
    """Without warps, whose ends a few rows of a skewed column leave unsure."""
    if not problem.options.warp or problem.data.rows > _MOST_LINEAR_ROWS:
        return None
    return regression(problem.asking(warp=False), target)


def prior(problem: Problem, target: int) -> Network:
    """The inputs still depend on each other."""
    allowed = problem.constraints.allowed.copy()
    allowed[target] = allowed[:, target] = False
    return regression(
        replace(problem, constraints=replace(problem.constraints, allowed=allowed)), target
    )


def regressions(problem: Problem, target: int) -> Network | None:
    """A mixture of a few, which EM fits to the rows as a whole."""
    problem = _warped(problem, sample_of(problem.data, _MOST_MIXED_ROWS, problem.options.seed))
    most = min(problem.data.total_weight / _ROWS_PER_REGRESSION, _MOST_REGRESSIONS)
    shape = Selection(problem, target).shape().widest(most, problem.constraints)
    return _fitted(problem, shape) if shape.states > 1 else None


def experts(problem: Problem, target: int) -> Network | None:
    data = with_warps(labelled(problem.data, target), only_needed=True)
    data = _unskewed(data, target) if problem.options.warp else data
    shape = experts_shape(data, target, problem.constraints)
    if shape is None:
        return None
    return Tuner(data, target, shape, problem.options.seed).fit(problem.deadline)


MAKERS = {make.__name__: make for make in (prior, regression, linear, experts, regressions)}


def _warped(problem: Problem, data: Dataset) -> Problem:
    return replace(problem, data=with_warps(data, only_needed=not problem.options.warp))


def _fitted(problem: Problem, shape: Shape) -> Network:
    given = replace(problem, given=shape.arcs, valid=None)
    with muted():
        network = learn_continuous(given.asking(best_fit=False, hidden=shape.states))
    return shape.network(network.tables)


def _unskewed(data: Dataset, target: int) -> Dataset:
    """With skewed inputs warped to normal scores, or most experts would crowd at one end."""
    variables, scales = list(data.variables), Scales(data)
    for v, variable in enumerate(variables):
        if variable.continuous and (measurement := variable.measurement) and v != target:
            known = data.codes[v] != MISSING
            numbers, z = data.numbers[v][known], scales.numbers(data, v)[known]
            if abs(np.sum(z**3)) > _SKEWED * np.sum(z**2):
                knots = fit_warp(numbers, data.row_weights()[known])
                warp = with_tails(knots, numbers, measurement)
                variables[v] = replace(variable, measurement=replace(measurement, warp=warp))
    return replace(data, variables=tuple(variables))
