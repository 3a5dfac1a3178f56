"""Fitting a graph by either estimator, with or without a hidden variable, and when to stop."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bncli.learning.fit import Estimator, Tables
from bncli.learning.fit.counts import smoothed_counts
from bncli.learning.fit.em import draw_rate, iterate
from bncli.learning.fit.expectation import Completion, EStep, Graph
from bncli.learning.fit.incomplete import Incomplete
from bncli.learning.fit.loglinear.basis import new_basis
from bncli.learning.fit.loglinear.estimator import LogLinear
from bncli.learning.problem import Problem
from bncli.model.dataset import Dataset
from bncli.native.clock import work_clock

MOST_ITERATIONS = 300
_PATIENCE = 8  # iterations that must together gain ...
_WORTHWHILE = 4e-5  # ... this share of the log-likelihood
# From a random start, hidden states are noise at first, which learned priors would shrink away.
_SETTLING = 6


class Fitted(NamedTuple):
    expect: EStep  # of the training rows
    tables: Tables
    score: float  # the log-likelihood per validation row, or per training row if there are none
    iterations: int  # that led to these tables
    seconds_each: float = 0.0
    interrupted: bool = False  # by Ctrl-C

    @property
    def graph(self) -> Graph:
        return self.expect.graph

    def completion(self, seed: int) -> Completion:
        rate = min(draw_rate(self.expect.rows.data), 1.0)
        return self.expect.complete(self.tables, rate, seed)


def with_random_states(completed: Dataset, states: int, seed: int) -> Completion:
    rng = np.random.default_rng([seed, states])
    return Completion(completed, rng.integers(states, size=completed.rows))


def fit_graph(
    expect: EStep,
    counts: Tables,
    problem: Problem,
    valid: Incomplete | None = None,
    *,
    random_start: bool = False,
    most: int = MOST_ITERATIONS,
) -> Fitted:
    """EM from a guess at the counts, with the estimator that the problem's options name.

    It ends at the problem's deadline, after `most` iterations, or once it gains little. With
    `valid` rows it returns the tables that were best on those, and otherwise the last.
    """
    began, rows, settling = work_clock(), expect.rows, _SETTLING * random_start
    check = valid and EStep(valid, expect.graph)
    estimator, learn_priors = _estimator(expect, problem)
    counted = rows.data.complete and expect.graph.states == 1 and learn_priors is None
    if learn_priors and not random_start:
        estimator(counts)
        learn_priors()  # the first guess at them can be far too narrow
    steps = iterate(expect, estimator, estimator(counts))
    best, scores = None, []
    try:
        for done, now in enumerate(steps, 1):
            ll = check.log_likelihood(now.tables) if check else now.ll
            scores.append(ll / (valid or rows).data.total_weight)
            if not check or scores[-1] >= max(scores):
                best = Fitted(expect, now.tables, scores[-1], done)
            problem.progress(done, None, "fitting tables")
            if counted or done >= most or problem.out_of_time():
                break
            if _has_levelled_off(scores[settling:], validated=bool(check)):
                break
            if learn_priors and done > settling:
                learn_priors()
    except KeyboardInterrupt:
        if best is None:
            raise
        return best._replace(interrupted=True)
    assert best is not None
    return best._replace(seconds_each=(work_clock() - began) / done)


def _estimator(expect: EStep, problem: Problem) -> tuple[Estimator, Callable[[], None] | None]:
    """The estimator, and what learns its priors if it has any to learn."""
    options, graph = problem.options, expect.graph
    if options.tables != "loglinear":
        return smoothed_counts(options.pseudo_count), None
    basis = new_basis(expect.rows.data.variables, expect.rows.frequencies)
    searched = graph.searched or tuple(map(len, graph.parents))
    estimator = LogLinear(expect.layout, basis, searched, options.seed)
    return estimator, estimator.learn_priors


def _has_levelled_off(scores: list[float], validated: bool) -> bool:
    """The fit to the training rows may fall as priors tighten, so there any change counts."""
    earlier, latest = scores[:-_PATIENCE], scores[-_PATIENCE:]
    if not earlier:
        return False
    change = max(latest) - max(earlier) if validated else max(latest) - min(latest)
    return math.isnan(change) or change <= _WORTHWHILE * abs(scores[-1])
