"""Structural EM (Friedman 1997): search on completed data, and keep what fits the real data better.

Most candidate families lie in no clique of the current tree, so their expected counts would each
cost a propagation. The search counts a few posterior completions of each row instead.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from bncli.errors import TooLarge
from bncli.graph.atoms import search_size
from bncli.learning.constraints import searched_variables
from bncli.learning.fit.counts import smooth
from bncli.learning.fit.em import EM, Fit
from bncli.learning.fit.incomplete import Incomplete
from bncli.learning.problem import TOLERANCE, Problem, Structure, with_constants
from bncli.model.dataset import Dataset
from bncli.native.clock import work_clock
from bncli.progress import note
from bncli.scoring.counting import Counter
from bncli.scoring.criteria import criterion, family_counts, scores_of_counts, term

_ROUGHLY_CONVERGED = 1e-4  # nats per row: enough to compare two structures
_MOST_ROUNDS = 10  # in each stage
_ANNEAL_ROUNDS = 2
_INFLATION = 8.0  # counting each row this often weakens any penalty by about as much
_MOST_SLOWDOWN = 20
SHORTEST_FIT = 2  # passes over the rows: one for the counts, and one for the likelihood


class _Model(NamedTuple):
    structure: Structure  # over the searched variables
    em: EM
    fit: Fit
    score: float


class StructuralEM:
    """`pass_seconds` is the time of one pass of EM, so that none begins that would end late."""

    def __init__(
        self,
        rows: Incomplete,
        problem: Problem,
        search: Callable[[Problem], Structure],
        pass_seconds: Callable[[Structure], float] = lambda structure: 0.0,
    ) -> None:
        self._rows, self._problem, self._search = rows, problem, search
        self._pass_seconds = pass_seconds
        options = problem.options
        self._rule = criterion(str(options.score), rows.data.total_weight, options.lam, options.ess)
        self._draws = self._steps = 0
        self._interrupted = self._timed_out = False
        self._best = self._fitted(problem.start, self._em(problem.start), None)

    def run(self) -> tuple[Structure, Fit]:
        """The best structure found, over all variables, and its fit."""
        structure = self.search(converge=True)
        return with_constants(structure, self._rows.data), self._best.fit

    def search(self, converge: bool = False) -> Structure:
        """The best structure found, over the searched variables."""
        search = self._problem.options.search
        try:
            self._improve(search)
            best = self._best
            if converge and not self._interrupted and self._has_time(best.structure):
                self._best = best._replace(fit=best.em.fit(best.fit.counts))
                self._has_time(best.structure)  # notes whether EM stopped for the limit
        except KeyboardInterrupt:
            if search != "anneal":  # the one search that survives Ctrl-C
                raise
            self._interrupted = True
        return self._best.structure._replace(
            steps=self._steps, interrupted=self._interrupted, timed_out=self._timed_out
        )

    def _has_time(self, structure: Structure) -> bool:
        """Whether the shortest fit of this structure would end in time. If not, the run says so."""
        enough = self._problem.time_left() > SHORTEST_FIT * self._pass_seconds(structure)
        self._timed_out |= not enough
        return enough

    def _improve(self, search: str) -> None:
        """Searches start afresh, since the early completions suggest false arcs. Annealing is
        slow, and waits until greedy rounds have made the completions good."""
        start, anneals = self._problem.start, search == "anneal"
        search, until = ("greedy", self._problem.after(0.5)) if anneals else (search, math.inf)
        for enriched in (False, True):
            for _ in range(_MOST_ROUNDS):
                if work_clock() >= until or not self._round(search, start, 0.5, enriched):
                    break
        for left in range(_ANNEAL_ROUNDS if anneals else 0, 0, -1):
            self._round("anneal", self._best.structure, 0.9 / left)

    def _round(self, search: str, start: Structure, share: float, enriched: bool = False) -> bool:
        """Complete the data, search it for a share of the time left, and fit the result.

        Returns whether that was better.
        """
        best = self._best
        if self._interrupted or not self._has_time(best.structure):
            return False
        if (source := self._enriched() if enriched else best) is None:
            return False
        completed = self._completed(source)
        found = self._searched(completed, search, start, share)
        self._steps += found.steps
        if found.parents == best.structure.parents or not self._has_time(found):
            return False
        try:
            em = self._em(found)
        except TooLarge as error:
            if best.structure is self._problem.start:
                raise
            note(f"kept the last network that EM could fit, since in the next one {error}")
            return False
        model = self._fitted(found, em, completed)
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
            em = self._em(found)
        except TooLarge:
            return None
        affordable = em.expectation.case_ns <= _MOST_SLOWDOWN * best.em.expectation.case_ns
        return self._fitted(found, em, completed) if affordable else None

    def _completed(self, model: _Model) -> Dataset:
        self._draws += 1
        return model.em.complete(model.fit.counts, self._draws)

    def _searched(self, data: Dataset, search: str, start: Structure, share: float) -> Structure:
        problem = replace(
            self._problem,
            data=data.take_variables(searched_variables(data.variables)),
            options=replace(self._problem.options, search=search),
            start=start._replace(steps=0),
            deadline=self._problem.after(share),
        )
        found = self._search(problem)
        self._interrupted |= found.interrupted
        self._timed_out |= found.timed_out
        return found

    def _em(self, structure: Structure) -> EM:
        deadline = self._problem.deadline - SHORTEST_FIT * self._pass_seconds(structure)
        whole = with_constants(structure, self._rows.data)
        return EM(self._rows, whole, replace(self._problem, deadline=deadline))

    def _fitted(self, structure: Structure, em: EM, completed: Dataset | None) -> _Model:
        rows, whole = self._rows, with_constants(structure, self._rows.data)
        if completed is None:
            guess = rows.available_counts(whole.parents)
        else:
            guess = family_counts(Counter(completed), whole.parents)
        fit = em.fit(guess, math.inf if self._interrupted else _ROUGHLY_CONVERGED)
        return _Model(structure, em, fit, self._score(whole, fit))

    def _score(self, structure: Structure, fit: Fit) -> float:
        """The criterion on the expected counts, their likelihood replaced by the observed one.

        That is exact for the penalised likelihoods. For BDeu it is Cheeseman and Stutz's estimate.
        """
        rule = self._rule
        score = sum(
            term(rule, t.ravel(), t.shape[-1]) - term(rule, t.ravel(), 1) for t in fit.counts
        )
        observed = fit.log_likelihood(smooth(fit.counts, 0.0))
        score += rule.fit * (observed - scores_of_counts(fit.counts, rule.total)[0])
        if rule.size_cost:
            score -= rule.size_cost * search_size(structure.parents, self._rows.data.cards)
        return score
