"""Best fit's candidates, where some variables are continuous.

The discrete variables' arcs come from the ordinary candidates' searches. A hidden variable makes
the continuous ones a mixture of Gaussians.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bncli.learning.continuous.expectation import HybridEStep
from bncli.learning.continuous.families import Families
from bncli.learning.continuous.fit import HybridFit, fit_hybrid
from bncli.learning.continuous.parts import (
    discrete_count,
    discrete_part,
    discrete_problem,
    discrete_structure,
)
from bncli.learning.continuous.search import (
    continuous_need,
    search_continuous,
    within,
)
from bncli.learning.continuous.sizes import required_part, required_size
from bncli.learning.continuous.starts import first_completion, nearest_seeds
from bncli.learning.deadline import Deadline
from bncli.learning.fit.expectation import Completion, Graph
from bncli.learning.fit.graphs import MOST_ITERATIONS
from bncli.learning.hidden import beside_hidden
from bncli.learning.problem import Problem, Structure
from bncli.learning.strategies.best_fit.candidates import Candidate, Learner, Recipe
from bncli.learning.strategies.best_fit.free_parents import with_free_parents
from bncli.learning.strategies.continuous.plain import search_graph
from bncli.model.dataset import Dataset
from bncli.scoring.criteria import Criterion

# Nats. Shrinkage makes a needless coefficient harmless, so it costs less than under AIC.
_COEFFICIENT_COST, _ENTRY_COST = 0.6, 0.1
_CONTINUOUS_SHARE = 0.5  # of the spare entries at most, where discrete variables can use them too
_DISCRETE_TIME = 0.8
_MIXTURE_ITERATIONS, _TAKING_OVER, _TAKING_OVER_POOLED = 12, 4, 25


class HybridLearner(Learner):
    def by_bic(self, problem: Problem, estimators: list[str], end: Deadline) -> Iterator[Candidate]:
        start = first_completion(self.rows.data, problem.options.seed)
        structure, completed = search_graph(problem, start, additive=True)
        completion, first = Completion(completed, np.zeros(0)), discrete_count(completed)
        for tables in estimators if first > 1 else estimators[:1]:
            graph = Graph(structure.parents, structure.order)
            if tables == "loglinear" and first > 1:
                part = discrete_problem(replace(problem, data=completed), None)
                own = discrete_structure(structure, first)
                graph = _joined(with_free_parents(own, part.constraints, part.scorer, 1), structure)
            fitted = self.fit(problem.until(end), graph, tables, completion)
            finished = not (problem.deadline.timed_out or end.timed_out or end.interrupted)
            yield Candidate(Recipe(problem.options.lam or 0.5, tables), structure, fitted, finished)

    def first_states(self, problem: Problem, recipe: Recipe, completed: Dataset) -> Completion:
        """From a mixture with the arcs among continuous variables that suit all the rows."""
        rng = np.random.default_rng([problem.options.seed, recipe.hidden])
        start = Completion(completed, nearest_seeds(completed, recipe.hidden, rng))
        if recipe.hidden == 1:
            return start
        limits = beside_hidden(problem.constraints, recipe.hidden)
        limits = replace(limits, allowed=limits.allowed & (limits.cards == 1))
        searching = replace(problem, constraints=limits).asking(search="greedy")
        families = Families(completed, limits, _rule(completed, 1))
        found = search_continuous(searching, families, required_part(limits)[0])
        expect = HybridEStep(self.rows.data, Graph(found.parents, found.order, recipe.hidden))
        statistics, counting = expect.statistics_of(start), problem.asking(tables=None)
        fitted = fit_hybrid(expect, statistics, counting, most=_MIXTURE_ITERATIONS)
        if problem.deadline.interrupted:
            raise KeyboardInterrupt
        return fitted.completion(problem.options.seed)

    def search_given(
        self, problem: Problem, recipe: Recipe, completion: Completion
    ) -> tuple[Structure, Graph]:
        (data, hidden), limits = completion, beside_hidden(problem.constraints, recipe.hidden)
        problem = replace(problem, data=data, constraints=limits).asking(search="greedy")
        families = Families(data, limits, _rule(data, recipe.hidden), hidden, additive=True)
        discrete, graphs = required_part(limits)[0], {}

        def search_part(part: Problem) -> Structure:
            given = Completion(discrete_part(data), hidden)
            found, graph = Learner.search_given(self, part, recipe._replace(hidden=1), given)
            graphs[found] = graph
            return found

        if families.first > 1:
            whole, least = limits.max_size or 0, required_size(limits)
            need = continuous_need(problem, families, least + _CONTINUOUS_SHARE * (whole - least))
            searching = problem.until(problem.deadline.share(_DISCRETE_TIME))
            discrete = within(searching, whole - need, search_part)
        # Without its arcs the candidate would be of no use, so this quick step takes its time.
        structure = search_continuous(problem.until(Deadline()), families, discrete)
        graph = _joined(graphs.get(discrete, Graph(discrete.parents)), structure)
        return structure, graph._replace(states=recipe.hidden)

    def fit(
        self,
        problem: Problem,
        graph: Graph,
        tables: str,
        start: Completion,
        most: int = MOST_ITERATIONS,
    ) -> HybridFit:
        expect, valid = HybridEStep(self.rows.data, graph), self.valid
        check = HybridEStep(valid.data, graph) if valid else None
        statistics = expect.statistics_of(start)
        return fit_hybrid(expect, statistics, problem.asking(tables=tables), check, most=most)

    def take_over(self, problem: Problem, candidate: Candidate, pooled: bool = False) -> Candidate:
        """A pool bears members that fit their rows closely, so those go on while that fit rises."""
        expect = HybridEStep(self.rows.data, candidate.fitted.graph)
        statistics = expect(candidate.fitted.tables)[0]
        problem = problem.asking(tables=candidate.recipe.tables)
        check, most = (expect, _TAKING_OVER_POOLED) if pooled else (None, _TAKING_OVER)
        return candidate._replace(fitted=fit_hybrid(expect, statistics, problem, check, most=most))


def _rule(data: Dataset, states: int) -> Criterion:
    return Criterion(data.total_weight, 1.0, _COEFFICIENT_COST, size_cost=_ENTRY_COST * states)


def _joined(discrete: Graph, whole: Structure) -> Graph:
    """The discrete variables' graph, which may have free parents, and the others' families."""
    parents = discrete.parents + whole.parents[len(discrete.parents) :]
    return discrete._replace(parents=parents, order=whole.order)
