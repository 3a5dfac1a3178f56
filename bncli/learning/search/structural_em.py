"""Structural EM (Friedman 1997): search on completed data, and keep what fits the real data better.

Most candidate families lie in no clique of the current tree, so their expected counts would each
cost a propagation. The search counts a few posterior completions of each row instead.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from bncli.errors import TooLarge
from bncli.graph.atoms import search_size
from bncli.learning.fit.counts import smooth
from bncli.learning.fit.expectation import EStep, Graph
from bncli.learning.fit.graphs import Fitted, fit_counts
from bncli.learning.fit.rows import TrainingRows
from bncli.learning.problem import TOLERANCE, Problem, Structure
from bncli.learning.search.choose import search
from bncli.model.dataset import Dataset
from bncli.progress import note
from bncli.scoring.counting import Counter
from bncli.scoring.criteria import family_counts, scores_of_counts, term

_ROUGHLY_CONVERGED = 1e-4  # nats per row: enough to compare two structures
_MOST_ROUNDS = 10  # in each stage
_ANNEAL_ROUNDS = 2
_INFLATION = 8.0  # counting each row this often weakens any penalty by about as much
_MOST_SLOWDOWN = 20
_SHORTEST_FIT = 2  # passes over the rows: one for the counts, and one for the score


class _Model(NamedTuple):
    structure: Structure
    fitted: Fitted
    score: float


class StructuralEM:
    """`pass_seconds` is the time of one pass of EM, so that none begins that would end late."""

    def __init__(
        self,
        rows: TrainingRows,
        problem: Problem,
        pass_seconds: Callable[[Structure], float] = lambda structure: 0.0,
    ) -> None:
        self._rows, self._problem, self._pass_seconds = rows, problem, pass_seconds
        self._deadline, self._rule = problem.deadline, replace(problem, data=rows.data).rule
        self._draws = self._steps = 0
        self._best = self._fitted(problem.start, self._e_step(problem.start), None)

    def run(self) -> tuple[Structure, Fitted]:
        """The best structure found, and its fit."""
        structure, fitted = self.search(), self._best.fitted
        if self._has_time(structure):
            fitted = fit_counts(fitted.expect, self._problem, fitted.run.best.counts)
        return structure, fitted

    def search(self) -> Structure:
        """Searches start afresh, since the early completions suggest false arcs. Annealing is
        slow, and waits until greedy rounds have made the completions good."""
        start, name = self._problem.start, self._problem.options.search
        anneals = name == "anneal"
        first, until = ("greedy", self._deadline.share(0.5)) if anneals else (name, None)
        with self._deadline.interruptible(lambda: self._problem.options.anytime):
            for enriched in (False, True):
                for _ in range(_MOST_ROUNDS):
                    if (until and until.passed()) or not self._round(first, start, 0.5, enriched):
                        break
            for left in range(_ANNEAL_ROUNDS if anneals else 0, 0, -1):
                self._round("anneal", self._best.structure, 0.9 / left)
        return self._best.structure._replace(steps=self._steps)

    def _has_time(self, structure: Structure) -> bool:
        return self._deadline.allows(_SHORTEST_FIT * self._pass_seconds(structure))

    def _round(self, name: str, start: Structure, share: float, enriched: bool = False) -> bool:
        """Complete the data, search it for a share of the time left, and fit the result.

        Returns whether that was better.
        """
        best = self._best
        if not self._has_time(best.structure):
            return False
        if (source := self._enriched() if enriched else best) is None:
            return False
        completed = self._completed(source)
        found = self._searched(completed, name, start, share)
        self._steps += found.steps
        if found.parents == best.structure.parents:
            return False
        if not (self._deadline.interrupted or self._has_time(found)):
            return False
        try:
            expect = self._e_step(found)
        except TooLarge as error:
            if best.structure is self._problem.start:
                raise
            note(f"kept the last network that EM could fit, since in the next one {error}")
            return False
        model = self._fitted(found, expect, completed)
        if model.score > best.score + TOLERANCE:
            self._best = model
        return self._best is model

    def _enriched(self) -> _Model | None:
        """The best model with arcs to spare, unless that would be far slower to work with.

        Completions echo the model that drew them: an arc that it lacks shows only in the rows that
        have the whole family, and rarely pays its penalty. A richer model can show it in them all.
        """
        best = self._best
        completed = self._completed(best)
        inflated = replace(completed, weights=_INFLATION * completed.row_weights())
        found = self._searched(inflated, "greedy", best.structure, 0.3)
        if not self._has_time(found):
            return None
        try:
            expect = self._e_step(found)
        except TooLarge:
            return None
        affordable = expect.partial.case_ns <= _MOST_SLOWDOWN * best.fitted.expect.partial.case_ns
        return self._fitted(found, expect, completed) if affordable else None

    def _completed(self, model: _Model) -> Dataset:
        self._draws += 1
        return model.fitted.completed(self._problem.options.seed, self._draws)

    def _searched(self, data: Dataset, name: str, start: Structure, share: float) -> Structure:
        problem, deadline = self._problem.asking(search=name), self._deadline.share(share)
        return search(replace(problem, data=data, start=start._replace(steps=0), deadline=deadline))

    def _e_step(self, structure: Structure) -> EStep:
        expect = EStep(self._rows, Graph(structure.parents, structure.order))
        expect.partial  # noqa: B018 - refuses a tree that memory cannot hold
        return expect

    def _fitted(self, structure: Structure, expect: EStep, completed: Dataset | None) -> _Model:
        if completed is None:
            guess = self._rows.available_counts(structure.parents)
        else:
            guess = family_counts(Counter(completed), structure.parents)
        problem = self._problem.until(self._deadline.sparing(self._pass_seconds(structure)))
        fitted = fit_counts(expect, problem, guess, _ROUGHLY_CONVERGED)
        return _Model(structure, fitted, self._score(structure, fitted))

    def _score(self, structure: Structure, fitted: Fitted) -> float:
        """The criterion on the expected counts, their likelihood replaced by the observed one.

        That is exact for the penalised likelihoods. For BDeu it is Cheeseman and Stutz's estimate.
        """
        rule, counts = self._rule, list(fitted.run.best.counts)
        score = sum(term(rule, t.ravel(), t.shape[-1]) - term(rule, t.ravel(), 1) for t in counts)
        observed = fitted.expect.log_likelihood(smooth(counts, 0.0))
        score += rule.fit * (observed - scores_of_counts(counts, rule.total)[0])
        if rule.size_cost:
            score -= rule.size_cost * search_size(structure.parents, self._rows.data.cards)
        return score
