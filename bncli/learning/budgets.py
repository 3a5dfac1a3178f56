"""Learning at one budget after another."""

import math
import time
from dataclasses import replace
from functools import cached_property

from bncli.graph.optimize import best_tree
from bncli.learning.constraints import searched_variables
from bncli.learning.fit.incomplete import incomplete_rows
from bncli.learning.hidden import beside_hidden
from bncli.learning.learn import Learned, assemble, fit, learn, search
from bncli.learning.options import Options
from bncli.learning.problem import Problem, Structure, build_problem, with_constants
from bncli.learning.search.anneal.search import SearchSpace, default_iterations, search_anneal
from bncli.learning.structural_em import StructuralEM
from bncli.model.dataset import Dataset
from bncli.native.clock import work_clock
from bncli.progress import Progress, muted
from bncli.scoring.counting import Counter

_WARM_SHARE = 0.25  # of the default number of moves, since a warm start has less to find
_LEAST_SECONDS = 1e-9  # a limit of 0 would be none


def new_sweep(data: Dataset, options: Options, progress: Progress) -> "BudgetSweep | FreshSweep":
    plain = not (options.target or options.best_fit or options.refits)
    return (BudgetSweep if plain else FreshSweep)(data, options, progress)


class FreshSweep:
    """Learns each budget from the start, with any learner."""

    def __init__(self, data: Dataset, options: Options, progress: Progress) -> None:
        self._data, self._options, self._progress = data, options, progress
        if options.target is not None:
            from bncli.learning.target.sweep import smallest_budget

            self.smallest = smallest_budget(data, options)
            return
        problem = build_problem(data, options)
        self._options = _with_fewer_moves(problem)
        tree = best_tree(problem.start.parents, problem.data.cards) if problem.data.cards else None
        self.smallest = (options.hidden or 1) * (tree.size if tree else 0) + data.cards.count(1)
        beside_hidden(
            problem.constraints, options.hidden or 1
        )  # refuses too small a largest budget

    def learn(self, budget: int, seconds: float = math.inf) -> Learned:
        time_limit = max(seconds, _LEAST_SECONDS) if seconds < math.inf else None
        options = replace(self._options, max_size=budget, time_limit=time_limit)
        with muted():  # that a small budget buys little is plain from the frontier
            return learn(self._data, options, self._progress)


def _with_fewer_moves(problem: Problem) -> Options:
    if problem.options.time_limit or problem.options.iterations:
        return problem.options
    moves = max(1, int(_WARM_SHARE * default_iterations(problem)))
    return replace(problem.options, iterations=moves)


class BudgetSweep:
    """Each search starts from the last one's network.

    On complete data all budgets share one score cache. EM's completions differ for each.
    """

    def __init__(self, data: Dataset, options: Options, progress: Progress) -> None:
        self._data = data
        self._problem = problem = build_problem(data, options, progress)
        self._rows = None if data.complete else incomplete_rows(data)
        self._constants = len(data.variables) - len(problem.data.variables)
        self._last = problem.start
        self.smallest = sum(data.cards)
        if any(self._last.parents):  # required arcs
            tree = best_tree(self._last.parents, problem.data.cards)
            self._last = self._last._replace(order=tree.order)
            self.smallest = tree.size + self._constants

    def learn(self, budget: int, seconds: float = math.inf) -> Learned:
        """The best network found within a budget, which is no smaller than the last."""
        started, problem = time.perf_counter(), self._problem_at(budget, seconds)
        if self._rows is None:
            self._last = self._anneal(problem)
            structure = with_constants(self._last, self._data)
            return fit(self._counter, structure, problem.options, started)
        structure, (counts, observed_ll) = StructuralEM(self._rows, problem, search).run()
        self._last = _without_constants(structure, self._data)
        return assemble(self._data, structure, counts, observed_ll, problem.options, started)

    def _problem_at(self, budget: int, seconds: float) -> Problem:
        problem = self._problem
        return replace(
            problem,
            options=replace(_with_fewer_moves(problem), max_size=budget),
            constraints=replace(problem.constraints, max_size=budget - self._constants),
            start=self._last,
            deadline=work_clock() + seconds,
        )

    def _anneal(self, problem: Problem) -> Structure:
        if len(problem.data.variables) < 2:
            return problem.start
        return search_anneal(problem, self._search_space)

    @cached_property
    def _search_space(self) -> SearchSpace:
        return SearchSpace(self._problem)

    @cached_property
    def _counter(self) -> Counter:
        return Counter(self._data) if self._constants else self._problem.counter


def _without_constants(structure: Structure, data: Dataset) -> Structure:
    """The inverse of `with_constants`."""
    rank = {v: place for place, v in enumerate(searched_variables(data.variables))}
    parents = tuple(tuple(rank[u] for u in structure.parents[v]) for v in rank)
    order = structure.order and tuple(rank[v] for v in structure.order if v in rank)
    return Structure(parents, order=order)
