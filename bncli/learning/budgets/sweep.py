"""Learning at one budget after another."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

from bncli.learning.budgets.smallest import within_smallest
from bncli.learning.deadline import Deadline
from bncli.learning.finish import finish
from bncli.learning.options.declarations import Options
from bncli.learning.prepare import prepare
from bncli.learning.problem import Problem, Structure
from bncli.learning.search.anneal.search import SearchSpace, default_iterations, search_anneal
from bncli.learning.strategies.plain import learn_plain
from bncli.model.dataset import Dataset
from bncli.model.network import Network
from bncli.progress import Progress

_WARM_SHARE = 0.25  # of the default number of moves, since a small budget has less to find

Pipeline = Callable[..., Network]  # `pipeline.learn`, which itself needs this package


class Sweep:
    """Plain searches each start from the last one's network, and on complete rows they share one
    cache of scores. Any other learner begins afresh."""

    def __init__(
        self, learn: Pipeline, data: Dataset, options: Options, progress: Progress
    ) -> None:
        self._learn, self._data, self._progress = learn, data, progress
        self._problem = prepare(data, options, progress)  # refuses too small a largest budget
        self._options, self._last = options, self._problem.start
        if not (options.time_limit or options.iterations or options.target):
            moves = math.ceil(_WARM_SHARE * default_iterations(self._problem))
            self._options = replace(options, iterations=moves or None)
        plain = not (options.target or options.best_fit or options.refits)
        searched = self._problem.data.variables
        self._warm = plain and len(searched) > 1 and not any(v.continuous for v in searched)

    def learn(self, budget: int, deadline: Deadline) -> tuple[Network, int]:
        """The best network found within this budget, or the smallest larger one that can be met."""
        step: Callable[[Options, Deadline], Network] = self._warmly if self._warm else self._afresh
        return within_smallest(
            lambda size: step(replace(self._options, max_size=size), deadline),
            budget,
            self._options.max_size,
        )

    def _afresh(self, options: Options, deadline: Deadline) -> Network:
        return self._learn(self._data, options, self._progress, deadline=deadline)

    def _warmly(self, options: Options, deadline: Deadline) -> Network:
        problem = prepare(self._data, options, self._progress, deadline=deadline)
        network = learn_plain(replace(problem, start=self._last), self._anneal)
        self._last = Structure(network.parents, order=network.order)
        return finish(network, problem, self._data)

    def _anneal(self, problem: Problem) -> Structure:
        return search_anneal(problem, self._search_space)

    @cached_property
    def _search_space(self) -> SearchSpace:
        return SearchSpace(self._problem)
