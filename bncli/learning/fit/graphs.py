"""Fitting a graph's tables by EM: with either estimator, with or without a hidden variable."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bncli.graph.optimize import best_tree
from bncli.learning.fit import Estimate, Estimator, Tables
from bncli.learning.fit.counts import smooth, smoothed_counts
from bncli.learning.fit.em import Iteration, Run, gains_under, iterate, levels_off, run_em
from bncli.learning.fit.expectation import Completion, EStep, Graph
from bncli.learning.fit.rows import TrainingRows
from bncli.learning.problem import Problem
from bncli.model.dataset import MISSING, Dataset
from bncli.model.network import Network
from bncli.model.record import Learned
from bncli.progress import note

if TYPE_CHECKING:
    from bncli.learning.fit.loglinear.estimator import LogLinear

MOST_ITERATIONS = 300
_CONVERGED = 1e-7  # nats gained in one iteration, per row, under smoothed counts ...
_MOST_FOR_COUNTS = 500  # ... or so many iterations
_RANDOM_STARTS, _TRIAL_ITERATIONS = 8, 25
# From a random start, hidden states are noise at first, which learned priors would shrink away.
_SETTLING = 6
_DRAWS = 4  # completions of a row of weight 1 ...
_MOST_DRAWS = 400_000  # ... unless that would make more than this; each row gets at least one


class Fitted(NamedTuple):
    """The score of its `run` is per validation row, or per training row if there are none."""

    expect: EStep  # of the training rows
    run: Run

    @property
    def graph(self) -> Graph:
        return self.expect.graph

    @property
    def tables(self) -> Tables:
        return self.run.best.tables

    def completion(self, seed: int) -> Completion:
        """At most one draw for each case, with its hidden state."""
        rate = min(_draw_rate(self.expect.rows.data), 1.0)
        return self.expect.complete(self.tables, rate, seed)

    def log_likelihood(self, rows: TrainingRows) -> float:
        return EStep(rows, self.graph).log_likelihood(self.tables)

    def completed(self, seed: int, draw: int) -> Dataset:
        """The rows with their blanks drawn a few times. No completion is ruled out."""
        tables = self.tables
        if not all(table.all() for table in tables):
            tables = smooth(self.run.best.counts, 1.0)
        return self.expect.complete(tables, _draw_rate(self.expect.rows.partial), (seed, draw)).data

    def network(self, problem: Problem, steps: int) -> Network:
        """With the log-likelihood of the rows that it was fitted to, if those are the problem's."""
        graph, data = self.graph, self.expect.rows.data
        variables, parents = graph.with_hidden(data.variables)
        order = graph.order
        if order is not None or problem.options.max_size is not None:
            order = best_tree(graph.parents, data.cards, start=order).order
        order = order and (*order, *range(len(data.cards), len(variables)))
        record = Learned(steps=steps)
        if data is problem.data:
            record["ll"] = self.run.best.ll
        hidden = tuple(variable.name for variable in variables[len(data.cards) :])
        return Network(
            variables, parents, tuple(self.tables), order=order, learned=record, hidden=hidden
        )


def _draw_rate(data: Dataset) -> float:
    """Completions for each unit of weight. A power of two keeps the weights quick to count."""
    return min(_DRAWS, 2.0 ** math.floor(math.log2(_MOST_DRAWS / max(data.total_weight, 1))))


def with_random_states(completed: Dataset, states: int, seed: int) -> Completion:
    rng = np.random.default_rng([seed, states])
    return Completion(completed, rng.integers(states, size=completed.rows))


def fit_counts(
    expect: EStep,
    problem: Problem,
    counts: Tables | None = None,
    tolerance: float = _CONVERGED,
    estimator: Estimator | None = None,
) -> Fitted:
    """Smoothed counts for a graph without an added hidden variable, from a guess at the counts."""
    guess = _first_counts(expect, problem) if counts is None else counts
    run = _converge(expect, problem, guess, tolerance, _MOST_FOR_COUNTS, estimator)
    if run.iterations == _MOST_FOR_COUNTS and not run.converged:
        note(f"EM stopped after {_MOST_FOR_COUNTS} iterations, before it had converged")
    return Fitted(expect, run)


def _first_counts(expect: EStep, problem: Problem) -> Tables:
    """Those of the rows that have each family whole.

    For a variable that is never observed, that guess is symmetric, and EM would stay there. Its
    families take the best of a few random starts.
    """
    parents = expect.graph.parents
    counts = expect.rows.available_counts(parents)
    latent = set(np.flatnonzero(expect.rows.data.codes.max(1) == MISSING).tolist())
    if latent.isdisjoint(u for others in parents for u in others):
        return counts
    rng = np.random.default_rng(problem.options.seed)

    def trial() -> Run:
        for v, others in enumerate(parents):
            if latent & {v, *others}:
                counts[v] = 10 * rng.exponential(size=counts[v].shape)
        return _converge(expect, problem, counts, _CONVERGED, _TRIAL_ITERATIONS)

    return max((trial() for _ in range(_RANDOM_STARTS)), key=lambda run: run.score).best.counts


def _converge(
    expect: EStep,
    problem: Problem,
    counts: Tables,
    tolerance: float,
    most: int,
    estimator: Estimator | None = None,
) -> Run:
    pseudo_count, cases = problem.options.pseudo_count, expect.rows.data.total_weight
    estimator = estimator or smoothed_counts(pseudo_count)
    first = estimator(counts)
    if not (pseudo_count or expect.counts_are_known):  # EM never leaves a zero
        first = Estimate(smooth(counts, 1.0), -math.inf)
    steps = iterate(expect, estimator, first)
    rule = (lambda scores: True) if expect.counts_are_known else gains_under(tolerance)
    return run_em(steps, problem, lambda now: now.objective / cases, rule, most)


def fit_graph(
    expect: EStep,
    counts: Tables,
    problem: Problem,
    valid: TrainingRows | None = None,
    *,
    random_start: bool = False,
    most: int = MOST_ITERATIONS,
) -> Fitted:
    """EM from a guess at the counts, with the estimator that the problem's options name.

    With `valid` rows it returns the tables that were best on those, and otherwise the last.
    """
    check, cases = valid and EStep(valid, expect.graph), (valid or expect.rows).data.total_weight
    settling = _SETTLING * random_start
    rule = levels_off(validated=bool(check), after=settling)
    if problem.options.tables == "loglinear":
        steps = _log_linear_steps(expect, counts, problem.options.seed, settling)
    else:
        estimator = smoothed_counts(problem.options.pseudo_count)
        steps = iterate(expect, estimator, estimator(counts))
        most = 1 if expect.rows.data.complete and expect.counts_are_known else most

    def score(now: Iteration) -> float:
        return (check.log_likelihood(now.tables) if check else now.ll) / cases

    return Fitted(expect, run_em(steps, problem, score, rule, most, keep_best=bool(check)))


def log_linear_estimator(expect: EStep, seed: int) -> "LogLinear":
    from bncli.learning.fit.loglinear.basis import new_basis
    from bncli.learning.fit.loglinear.estimator import LogLinear

    graph, rows = expect.graph, expect.rows
    basis = new_basis(rows.data.variables, rows.frequencies)
    return LogLinear(expect.layout, basis, graph.searched or [*map(len, graph.parents)], seed)


def _log_linear_steps(
    expect: EStep, counts: Tables, seed: int, settling: int
) -> Iterator[Iteration]:
    """The priors are learned between the iterations, after `settling` of them."""
    estimator = log_linear_estimator(expect, seed)
    if not settling:
        estimator(counts)
        estimator.learn_priors()  # the first guess at them can be far too narrow
    for done, now in enumerate(iterate(expect, estimator, estimator(counts)), 1):
        yield now
        if done > settling:
            estimator.learn_priors()
