"""Choosing among the candidates on validation rows, and then learning the winner at length."""

import math
import operator
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from bncli.learning.fit.expectation import Graph
from bncli.learning.fit.rows import TrainingRows
from bncli.learning.fit.timing import pass_timer
from bncli.learning.hidden import most_hidden_states
from bncli.learning.options.declarations import ESTIMATORS
from bncli.learning.problem import Problem, Structure
from bncli.learning.search.limited_em import has_time_for_em
from bncli.learning.strategies.best_fit.candidates import Candidate, Learner, Recipe
from bncli.learning.strategies.best_fit.effort import Effort
from bncli.learning.strategies.by_em import structure_and_rows
from bncli.model.dataset import Dataset

_LAMBDAS = (0.5, 0.75)  # textbook BIC, and a third of its penalty
_MOST_STATES, _ROWS_PER_STATE = 256, 20
_TREE_FACTOR = 2.5  # a tree of arcs takes about this many times the entries of no arcs
_STEP, _LEAST_STEP = 3, 1.3  # from one number of hidden states to the next
# Each step's share of the effort.
_BIC_SEARCH, _BIC_FIT = 0.05, 0.03
_MIXTURE, _SEARCH, _FIT = 0.03, 0.05, 0.04
_CHOOSING = 0.6  # no further candidate begins after this share of a time limit
_ROUNDS = (0.2, 0.35, 1.0)  # of search and EM for the winner: each one's share of what is left
_LEAST_ITERATIONS = 15
_SLOWDOWN = 1.5  # of an iteration of EM, with a quarter more rows and its setting up


class Tried(NamedTuple):
    recipe: Recipe
    score: float
    finished: bool


class Choice:
    """`best` is always a whole model, so that Ctrl-C or the time limit can end the work.

    If `valid` consists of several `stretches`, each is about one independent observation, so a
    candidate counts only if it beats the first and plainest on all of them.
    """

    learner_type = Learner  # data with continuous variables has its own

    def __init__(
        self,
        problem: Problem,
        train: TrainingRows,
        valid: TrainingRows,
        stretches: Sequence[TrainingRows] = (),
    ) -> None:
        self._problem, self._effort = replace(problem, data=train.data), Effort(problem)
        self._learner = self.learner_type(train, valid)
        self._deadline, self._stretches = problem.deadline, stretches
        self._to_beat: list[float] = []  # the first candidate's log-likelihood of each stretch
        self.tried: list[Tried] = []
        self.best: Candidate | None = None
        self.valid_ll = -math.inf  # of `best`, before any rows were taken back
        self.steps = 0

    def choose(self) -> None:
        """An option that the user gave is not chosen."""
        options = self._problem.options
        estimators = [options.tables] if options.tables else list(ESTIMATORS)
        if options.hidden in (None, 1):
            for lam in [options.lam] if options.lam else _LAMBDAS:
                if self._has_time():
                    self._try_bic(lam, estimators)
        last, start = -math.inf, self._problem.start
        for states in [] if options.lam else self._ladder():
            if not self._has_time():
                break
            if self.best and not self._can_fit_the_budget():
                break
            tried = self._try_hidden(Recipe(None, estimators[-1], states), start)
            if tried.score < last:
                break
            last, start = tried.score, tried.structure

    def _ladder(self) -> list[int]:
        problem = self._problem
        return hidden_states(problem, _TREE_FACTOR * int(problem.constraints.cards.sum()))

    def _has_time(self) -> bool:
        if late := self.best is not None and self._effort.share_used() > _CHOOSING:
            self._deadline.cut_short()
        return not late

    def _can_fit_the_budget(self) -> bool:
        """A hidden variable fills the budget, and each row with blanks passes through all of it."""
        problem, rows = self._problem, self._learner.rows
        if rows.data.complete or not problem.deadline.limited:
            return True
        growth = (problem.constraints.max_size or 0) / sum(rows.data.cards)
        seconds = growth * pass_timer(rows)(Graph(problem.start.parents))
        return problem.deadline.allows(_LEAST_ITERATIONS * seconds)

    def _try_bic(self, lam: float, estimators: list[str]) -> None:
        effort, start = self._effort, self.best and self.best.structure
        effort.status = f"trying BIC at λ = {lam:g}"
        searching = _with_lambda(effort.part(self._problem, _BIC_SEARCH, start), lam)
        end = effort.deadline(_BIC_SEARCH + _BIC_FIT)
        for candidate in self._learner.by_bic(searching, estimators, end):
            self._consider(candidate)
        self.steps += candidate.structure.steps

    def _try_hidden(self, recipe: Recipe, start: Structure) -> Candidate:
        learner, effort, problem = self._learner, self._effort, self._problem
        effort.status = f"trying {recipe.hidden:,} hidden states"
        completion = learner.first_states(effort.part(problem, _MIXTURE), recipe, self._completed())
        searching = effort.part(problem, _SEARCH, start)
        structure, graph = learner.search_given(searching, recipe, completion)
        fitted = learner.fit(effort.part(problem, _FIT), graph, recipe.tables, completion)
        self.steps += structure.steps
        candidate = Candidate(recipe, structure, fitted, not self._deadline.limited)
        self._consider(candidate)
        return candidate

    def _completed(self) -> Dataset:
        """The training rows, with blanks drawn from the best model, or from one without arcs."""
        rows, problem = self._learner.rows, self._effort.until_the_end(self._problem)
        if rows.data.complete:
            return rows.data
        if self.best:
            return self.best.fitted.completion(problem.options.seed).data
        return structure_and_rows(rows, replace(problem, given=((),) * len(rows.data.cards)))[1]

    def _consider(self, candidate: Candidate) -> None:
        self.tried.append(Tried(candidate.recipe, candidate.score, candidate.finished))
        if self.best is None:
            self._to_beat = self._by_stretch(candidate)
        self._offer(candidate, validated=True)

    def _by_stretch(self, candidate: Candidate) -> list[float]:
        return list(map(candidate.fitted.log_likelihood, self._stretches))

    def _is_better(self, candidate: Candidate) -> bool:
        return candidate.score > self.valid_ll and all(
            map(operator.gt, self._by_stretch(candidate), self._to_beat)
        )

    def _offer(self, candidate: Candidate, validated: bool) -> None:
        """Once the validation rows are taken back, the later candidate is taken on trust."""
        if not validated:
            self.best = candidate
        elif self.best is None or self._is_better(candidate):
            self.best, self.valid_ll = candidate, candidate.score
        if self._deadline.interrupted:
            raise KeyboardInterrupt

    def refine(self, rows: TrainingRows | None) -> None:
        """Learn the winner again with the rest of the effort, on `rows` if more are taken back."""
        assert self.best is not None
        effort, recipe, validated = self._effort, self.best.recipe, rows is None
        effort.status = "learning the best of them"
        learner = self._learner if rows is None else self.learner_type(rows, None)
        problem = replace(self._problem, data=learner.rows.data)
        iterations = max(self.best.fitted.run.iterations, _LEAST_ITERATIONS)
        seconds_each = _SLOWDOWN * self.best.fitted.run.seconds_each
        if not validated:
            self._offer(learner.take_over(effort.until_the_end(problem), self.best), validated)
        refined = False
        for share in _ROUNDS if recipe.lam is None else (1.0,):
            if share * problem.deadline.left() < seconds_each * _LEAST_ITERATIONS:
                continue  # tables that EM had to leave early would be worse than those at hand
            start = self.best.structure
            if recipe.lam and not problem.deadline.limited:
                start = problem.start  # which makes it the very search of a plain `learn`
            searching = effort.rest(problem, share, start, seconds_each * iterations)
            if recipe.lam:
                searching = _with_lambda(searching, recipe.lam)
                (new,) = learner.by_bic(searching, [recipe.tables], problem.deadline.aside())
            else:
                completion = self.best.fitted.completion(problem.options.seed)
                structure, graph = learner.search_given(searching, recipe, completion)
                fitting = effort.until_the_end(problem)
                fitted = learner.fit(fitting, graph, recipe.tables, completion, iterations)
                new = Candidate(recipe, structure, fitted)
            self.steps += new.structure.steps
            self._offer(new, validated)
            refined = True
        if not refined:
            self._deadline.cut_short()


def has_time_to_choose(rows: TrainingRows, problem: Problem) -> bool:
    """If blanks leave the first candidate no time, all of it is better spent on one search."""
    return has_time_for_em(rows, problem, _BIC_SEARCH)


def hidden_states(problem: Problem, tree: float) -> list[int]:
    """From the most that fit, by way of the most that fit beside a tree of arcs, to none."""
    if problem.options.hidden:
        return [problem.options.hidden]
    constraints, by_rows = problem.constraints, int(problem.data.total_weight / _ROWS_PER_STATE)
    most = max(1, min(most_hidden_states(constraints), _MOST_STATES, by_rows))
    with_tree = max(1, round((constraints.max_size or 0) / tree))
    ladder = [most, with_tree] if _LEAST_STEP * with_tree < most else [most]
    while ladder[-1] > 1:
        ladder.append(round(ladder[-1] / _STEP))
    return ladder


def _with_lambda(problem: Problem, lam: float) -> Problem:
    """At 0.5 the score is the textbook one, which is twice as large."""
    return problem.asking(lam=None if lam == 0.5 else lam)
