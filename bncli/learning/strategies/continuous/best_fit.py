"""Best fit with continuous variables: the ordinary choice among other candidates, and a pool."""

import math

import numpy as np

from bncli.learning.continuous.expectation import HybridEStep
from bncli.learning.continuous.fit import fit_hybrid
from bncli.learning.continuous.parts import discrete_part
from bncli.learning.continuous.starts import first_completion
from bncli.learning.deadline import Deadline
from bncli.learning.fit.expectation import Completion, Graph
from bncli.learning.fit.rows import TrainingRows, training_rows
from bncli.learning.hidden import beside_hidden
from bncli.learning.problem import Problem
from bncli.learning.strategies.best_fit.candidates import Candidate
from bncli.learning.strategies.best_fit.choice import Choice, hidden_states
from bncli.learning.strategies.best_fit.learn import chosen_network, without_choice
from bncli.learning.strategies.continuous.candidates import HybridLearner
from bncli.learning.strategies.continuous.plain import learn_one
from bncli.learning.strategies.continuous.pooling import for_pool, pool_members, pooled
from bncli.model.dataset import Dataset
from bncli.model.network import Network
from bncli.native.clock import timed

_TREE_FACTOR = 2.5
_USUAL_COEFFICIENTS = 12  # of a continuous variable, in each hidden state
_PROBED_EVERY = 40  # rows
_LEAST_PASSES = 600  # of EM over the rows with blanks; the first candidate gets a twentieth
_POOLING_TIME = 0.75  # of what is left; the members then take the held-out rows back


def learn_best_hybrid(problem: Problem) -> Network:
    beside_hidden(problem.constraints, problem.options.hidden or 1)  # refuses too many at once
    rows = training_rows(problem.data)
    if not _has_time_to_choose(rows, problem):
        return without_choice(rows, problem, learn_one)
    return chosen_network(problem, rows, HybridChoice)


def _has_time_to_choose(rows: TrainingRows, problem: Problem) -> bool:
    """Judging by a pass of EM over a few of the rows with blanks."""
    if not (problem.deadline.limited and rows.partial.rows):
        return True
    probe = rows.partial.take_rows(slice(None, None, _PROBED_EVERY))
    expect = HybridEStep(probe, Graph(problem.constraints.required))
    start = Completion(first_completion(probe, 0), np.zeros(0))
    untimed = problem.asking(tables=None).until(Deadline())
    tables = fit_hybrid(expect, expect.statistics_of(start), untimed, most=1).tables
    seconds = timed(lambda: expect(tables))[1] * rows.partial.rows / probe.rows
    return _LEAST_PASSES * seconds < problem.deadline.left()


class HybridChoice(Choice):
    learner_type = HybridLearner
    _mixture: Candidate | None = None  # the best one with a hidden variable

    def refine(self, rows: TrainingRows | None) -> None:
        """Where the budget has room for several fits of the best mixture, those may be pooled."""
        assert self._learner.valid is not None
        if len(members := self._pool(valid := self._learner.valid.data)) < 2:
            return super().refine(rows)
        self._consider(pool := pooled(members, self._learner.rows.data, valid))
        if self.best is not pool:
            return super().refine(rows)
        if rows is not None:
            learner = HybridLearner(rows, None)
            problem = for_pool(self._effort.until_the_end(self._problem))
            for k, member in enumerate(members):
                turn = problem.until(problem.deadline.share(1 / (len(members) - k)))
                members[k] = learner.take_over(turn, member, pooled=True)
            self.best = pooled(members, rows.data, None)

    def _pool(self, valid: Dataset) -> list[Candidate]:
        if self._mixture is None or self._problem.options.hidden:
            return []
        self._effort.status = "pooling fits"
        problem = for_pool(self._effort.until_the_end(self._problem))
        problem = problem.until(problem.deadline.share(_POOLING_TIME))
        return pool_members(problem, self._learner, self._mixture, valid)

    def _consider(self, candidate: Candidate) -> None:
        top = self._mixture.score if self._mixture else -math.inf
        if candidate.recipe.hidden > 1 and candidate.score > top:
            self._mixture = candidate
        super()._consider(candidate)

    def _ladder(self) -> list[int]:
        data = self._problem.data
        count, states = len(data.numbers), sum(discrete_part(data).cards)
        coefficients = count * min((count + 5) / 2, _USUAL_COEFFICIENTS)
        return hidden_states(self._problem, _TREE_FACTOR * states + coefficients)

    def _can_fit_the_budget(self) -> bool:
        assert self.best is not None
        if self._problem.data.complete or not self._deadline.limited:
            return True
        size = self.best.fitted.network(self._problem, 0).jt_size
        growth = (self._problem.constraints.max_size or 0) / size
        return self._deadline.allows(growth * self.best.fitted.run.seconds_each)

    def _completed(self) -> Dataset:
        if self.best:
            return self.best.fitted.completion(self._problem.options.seed).data
        return first_completion(self._problem.data, self._problem.options.seed)
