"""Choosing among the candidates on validation rows, and then learning the winner at length."""

import math
from dataclasses import replace

from bncli.learning.best_fit.candidates import Candidate, Learner, Recipe
from bncli.learning.fit.incomplete import Incomplete
from bncli.learning.hidden import most_hidden_states
from bncli.learning.options import ESTIMATORS
from bncli.learning.problem import Problem, Structure
from bncli.learning.refit import structure_and_rows
from bncli.learning.search.anneal.search import default_iterations
from bncli.model.dataset import Dataset
from bncli.native.clock import work_clock

_LAMBDAS = (0.5, 0.75)  # textbook BIC, and a third of its penalty
_MOST_STATES, _ROWS_PER_STATE = 256, 20
_TREE_FACTOR = 2.5  # a tree of arcs takes about this many times the entries of no arcs
_STEP, _LEAST_STEP = 3, 1.3  # from one number of hidden states to the next
# Shares of the time limit. Without one, searches take twice these shares of the usual moves.
_BIC_SEARCH, _BIC_FIT = 0.05, 0.03
_MIXTURE, _SEARCH, _FIT = 0.03, 0.05, 0.04
_CHOOSING = 0.55  # no further candidate begins after this
_ROUNDS = (0.2, 0.35, 1.0)  # of search and EM for the winner: each one's share of what is left
_LEAST_ITERATIONS = 15


class Choice:
    """`best` is always a whole model, so that Ctrl-C or the time limit can end the work."""

    def __init__(self, problem: Problem, train: Incomplete, valid: Incomplete) -> None:
        self._whole, self._problem = problem, replace(problem, data=train.data)
        self._learner, self._began = Learner(train, valid), work_clock()
        self._seconds = problem.deadline - self._began
        self._moves = problem.options.iterations or default_iterations(problem)
        self._spent, self._status = 0.0, ""  # the share of the work that has been handed out
        self._shown = 0.0
        self.tried: list[tuple[Recipe, float]] = []
        self.best: Candidate | None = None
        self.valid_ll = -math.inf  # of `best`, before any rows were taken back
        self.steps = 0
        self.cut_short = False

    def choose(self) -> None:
        options = self._problem.options
        estimators = [options.tables] if options.tables else list(ESTIMATORS)
        if options.hidden in (None, 1):
            for lam in [options.lam] if options.lam else _LAMBDAS:
                self._try_bic(lam, estimators)
        last, start = -math.inf, self._problem.start
        for states in self._hidden_states():
            if self.best and work_clock() > self._began + _CHOOSING * self._seconds:
                self.cut_short = True
                break
            tried = self._try_hidden(Recipe(None, estimators[-1], states), start)
            if tried.fitted.score < last:
                break
            last, start = tried.fitted.score, tried.structure

    def _hidden_states(self) -> list[int]:
        """From the most that fit, by way of the most that fit beside a tree of arcs, to none."""
        problem, constraints = self._problem, self._problem.constraints
        if problem.options.hidden:
            return [problem.options.hidden] * (problem.options.lam is None)
        if problem.options.lam:
            return []
        rows, most = problem.data.total_weight, most_hidden_states(constraints)
        most = max(1, min(most, _MOST_STATES, int(rows / _ROWS_PER_STATE)))
        tree = _TREE_FACTOR * constraints.cards.sum()
        with_tree = max(1, round((constraints.max_size or 0) / tree))
        ladder = [most, with_tree] if _LEAST_STEP * with_tree < most else [most]
        while ladder[-1] > 1:
            ladder.append(round(ladder[-1] / _STEP))
        return ladder

    def _try_bic(self, lam: float, estimators: list[str]) -> None:
        if self.best and self._problem.out_of_time():
            return
        self._status = f"trying BIC at λ = {lam:g}"
        start = self.best.structure if self.best else self._problem.start
        problem = _with_lambda(self._part(self._problem, _BIC_SEARCH, start), lam)
        self._spent += _BIC_FIT
        end = problem.deadline + _BIC_FIT * self._seconds
        for candidate in self._learner.by_bic(problem, estimators, end):
            self._consider(candidate)
        self.steps += candidate.structure.steps

    def _try_hidden(self, recipe: Recipe, start: Structure) -> Candidate:
        self._status = f"trying {recipe.hidden:,} hidden states"
        learner, whole = self._learner, self._problem
        completion = learner.first_states(self._part(whole, _MIXTURE), recipe, self._completed())
        structure, graph = learner.search_given(
            self._part(whole, _SEARCH, start), recipe, completion
        )
        fitted = learner.fit(self._part(whole, _FIT), graph, recipe.tables, completion)
        self.steps += structure.steps
        self._consider(candidate := Candidate(recipe, structure, fitted))
        return candidate

    def _completed(self) -> Dataset:
        """The training rows, with blanks drawn from the best model, or from one without arcs."""
        rows, problem = self._learner.rows, self._problem
        if self.best and not rows.data.complete:
            return self.best.fitted.completion(problem.options.seed).data
        if rows.data.complete:
            return rows.data
        return structure_and_rows(rows, problem, ((),) * len(rows.data.cards))[1]

    def _consider(self, candidate: Candidate) -> None:
        self.tried.append((candidate.recipe, candidate.fitted.score))
        if self.best is None or candidate.fitted.score > self.best.fitted.score:
            self.best, self.valid_ll = candidate, candidate.fitted.score
        if candidate.fitted.interrupted:
            raise KeyboardInterrupt

    def refine(self, rows: Incomplete | None) -> None:
        """Learn the winner again with the rest of the effort, on `rows` if more are taken back."""
        assert self.best is not None
        self._status = "learning the best of them"
        learner = self._learner if rows is None else Learner(rows, None)
        problem, winner = replace(self._whole, data=learner.rows.data), self.best
        most = max(winner.fitted.iterations, _LEAST_ITERATIONS)
        if rows is not None:
            self.best = winner = learner.take_over(
                self._limited(problem, problem.start, 0, 1, problem.deadline), winner
            )
            if winner.fitted.interrupted:
                raise KeyboardInterrupt
        if winner.recipe.lam is not None:
            # Without a time limit this is the very search of a plain `learn`.
            start = problem.start if math.isinf(problem.deadline) else winner.structure
            searching = self._rest(problem, start, 1.0, winner, most)
            searching = _with_lambda(searching, winner.recipe.lam)
            (new,) = learner.by_bic(searching, [winner.recipe.tables], problem.deadline)
            return self._accept(new, validated=rows is None)
        for share in _ROUNDS:
            completion = self.best.fitted.completion(problem.options.seed)
            searching = self._rest(problem, self.best.structure, share, winner, most)
            structure, graph = learner.search_given(searching, winner.recipe, completion)
            fitting = replace(problem, progress=searching.progress)
            fitted = learner.fit(fitting, graph, winner.recipe.tables, completion, most)
            self._accept(Candidate(winner.recipe, structure, fitted), validated=rows is None)

    def _accept(self, new: Candidate, validated: bool) -> None:
        assert self.best is not None
        self.steps += new.structure.steps
        if not validated:
            self.best = new
        elif new.fitted.score > self.valid_ll:
            self.best, self.valid_ll = new, new.fitted.score
        if new.fitted.interrupted:
            raise KeyboardInterrupt

    def _part(self, problem: Problem, share: float, start: Structure | None = None) -> Problem:
        """The problem for a step that gets this share of the whole effort."""
        deadline = min(work_clock() + share * self._seconds, problem.deadline)
        return self._limited(problem, start or problem.start, share, 2 * share, deadline)

    def _rest(
        self, problem: Problem, start: Structure, share: float, winner: Candidate, iterations: int
    ) -> Problem:
        """The problem for a search that takes a share of what is left, less the time to fit."""
        left = problem.deadline - work_clock()
        fitting = min(1.3 * (iterations + 3) * winner.fitted.seconds_each, share * left / 2)
        deadline = work_clock() + share * left - fitting
        return self._limited(problem, start, share * (1 - self._spent), share, deadline)

    def _limited(
        self, problem: Problem, start: Structure, share: float, moves: float, deadline: float
    ) -> Problem:
        before, self._spent = self._spent, min(self._spent + share, 1.0)
        timed = math.isfinite(deadline)

        def progress(done: float, total: float | None, text: str) -> None:
            over = (work_clock() - self._began) / self._seconds
            over = over if timed else before + share * (done / total if total else 0)
            self._shown = min(max(self._shown, over), 1.0)
            self._whole.progress(100 * self._shown, 100, self._status)

        iterations = None if timed else math.ceil(moves * self._moves)
        options = replace(problem.options, iterations=iterations)
        start = start._replace(steps=0)
        return replace(problem, options=options, start=start, deadline=deadline, progress=progress)


def _with_lambda(problem: Problem, lam: float) -> Problem:
    """At 0.5 the score is the textbook one, which is twice as large."""
    return replace(problem, options=replace(problem.options, lam=None if lam == 0.5 else lam))
