"""The kinds of model that best fit chooses among, and how each is learned."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

from bncli.learning.deadline import Deadline
from bncli.learning.fit import Tables
from bncli.learning.fit.em import Run
from bncli.learning.fit.expectation import Completion, EStep, Graph
from bncli.learning.fit.graphs import MOST_ITERATIONS, fit_graph, with_random_states
from bncli.learning.fit.rows import TrainingRows
from bncli.learning.hidden import beside_hidden
from bncli.learning.problem import Problem, Structure
from bncli.learning.search.anneal.search import Chains
from bncli.learning.search.anneal.stratified import StratifiedSpace
from bncli.learning.strategies.best_fit.free_parents import with_free_parents
from bncli.learning.strategies.by_em import structure_and_rows
from bncli.model.dataset import Dataset
from bncli.model.network import Network
from bncli.scoring.stratified import MOST_PARENTS

_MOST_SEARCHED_CELLS = 4096  # in a family under the leave-one-out score, which counts cell by cell
_TAKING_OVER = 4  # iterations
_MIXTURE_ITERATIONS = 24


class Recipe(NamedTuple):
    """How a candidate is made. `lam` is None under the leave-one-out score."""

    lam: float | None
    tables: str
    hidden: int = 1

    def record(self) -> dict[str, Any]:
        score = "leave-one-out" if self.lam is None else "bic"
        return {"score": score, "lambda": self.lam, "tables": self.tables, "hidden": self.hidden}


class AnyFit(Protocol):
    """A `Fitted`, or its like with continuous variables."""

    @property
    def run(self) -> Run: ...
    @property
    def graph(self) -> Graph: ...
    @property
    def tables(self) -> Tables: ...
    def completion(self, seed: int) -> Completion: ...
    def log_likelihood(self, rows: TrainingRows) -> float: ...
    def network(self, problem: Problem, steps: int) -> Network: ...


class Candidate(NamedTuple):
    recipe: Recipe
    structure: Structure  # as searched, without the free parents
    fitted: AnyFit
    finished: bool = False  # more time would not have changed it

    @property
    def score(self) -> float:
        return self.fitted.run.score


class Learner:
    """Learns candidates from some rows. Each step gets a `Problem` with its moves and deadline."""

    def __init__(self, rows: TrainingRows, valid: TrainingRows | None) -> None:
        self.rows, self.valid = rows, valid

    def by_bic(self, problem: Problem, estimators: list[str], end: Deadline) -> Iterator[Candidate]:
        """The ordinary annealer's network under each estimator. Fitting may go on until `end`."""
        structure, completed = structure_and_rows(self.rows, problem)
        completion, lam = with_random_states(completed, 1, 0), problem.options.lam or 0.5
        for tables in estimators:
            graph = Graph(structure.parents, structure.order)
            if tables == "loglinear":
                scorer = replace(problem, data=completion.data).scorer
                graph = with_free_parents(structure, problem.constraints, scorer, 1)
            fitted = self.fit(problem.until(end), graph, tables, completion)
            finished = not (problem.deadline.timed_out or end.timed_out or end.interrupted)
            yield Candidate(Recipe(lam, tables), structure, fitted, finished)

    def first_states(self, problem: Problem, recipe: Recipe, completed: Dataset) -> Completion:
        """Hidden states to search with, from a mixture whose variables are independent."""
        rows, seed = self.rows, problem.options.seed
        start = with_random_states(completed, recipe.hidden, seed)
        if recipe.hidden == 1:
            return start
        graph = Graph(
            ((),) * len(rows.data.cards), tuple(range(len(rows.data.cards))), recipe.hidden
        )
        expect = EStep(rows, graph)
        problem = problem.asking(tables=recipe.tables)
        counts = expect.counts_of(start)
        fitted = fit_graph(expect, counts, problem, random_start=True, most=_MIXTURE_ITERATIONS)
        if problem.deadline.interrupted:
            raise KeyboardInterrupt
        return fitted.completion(seed)

    def search_given(
        self, problem: Problem, recipe: Recipe, completion: Completion
    ) -> tuple[Structure, Graph]:
        """Anneal with the hidden states taken as given, within what they leave of the budget."""
        limits = beside_hidden(problem.constraints, recipe.hidden)
        searched = replace(
            limits,
            max_parents=min(limits.max_parents, MOST_PARENTS),
            max_family_size=min(limits.max_family_size, _MOST_SEARCHED_CELLS),
        )
        problem = replace(problem, data=completion.data, constraints=searched)
        space, structure = StratifiedSpace(problem, completion.hidden), problem.start
        if len(limits.cards) > 1:
            chains = Chains(problem, space, structure)
            chains.cool()
            structure = chains.best()._replace(steps=chains.moves)
        structure = structure._replace(order=structure.order or (0,))
        if recipe.tables == "loglinear":
            return structure, with_free_parents(structure, limits, space.scorer, recipe.hidden)
        return structure, Graph(structure.parents, structure.order, recipe.hidden)

    def fit(
        self,
        problem: Problem,
        graph: Graph,
        tables: str,
        start: Completion,
        most: int = MOST_ITERATIONS,
    ) -> AnyFit:
        expect = EStep(self.rows, graph)
        problem = problem.asking(tables=tables)
        return fit_graph(expect, expect.counts_of(start), problem, self.valid, most=most)

    def take_over(self, problem: Problem, candidate: Candidate) -> Candidate:
        """A candidate of other rows, with its tables fitted to these."""
        expect = EStep(self.rows, candidate.fitted.graph)
        problem = problem.asking(tables=candidate.recipe.tables)
        counts = expect(candidate.fitted.tables)[0]
        fitted = fit_graph(expect, counts, problem, most=_TAKING_OVER)
        return candidate._replace(fitted=fitted)
