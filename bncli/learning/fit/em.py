"""The loop of EM, for any kind of table, and the rules that end it."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from bncli.learning.fit import Estimate, Tables
from bncli.learning.problem import Problem
from bncli.native.clock import work_clock

_PATIENCE = 8  # iterations that must together gain ...
_WORTHWHILE = 4e-5  # ... this share of the log-likelihood

# From tables to the expected statistics of the rows, and their log-likelihood.
Expect = Callable[[Tables], tuple[Any, float]]
# Whether to stop, given each iteration's score so far.
Rule = Callable[[list[float]], bool]


class Iteration(NamedTuple):
    tables: Tables
    counts: Any  # expected under those
    ll: float
    objective: float  # with the log prior; it never falls while the prior stays the same


class Run(NamedTuple):
    best: Iteration
    score: float
    iterations: int  # that led to the best
    seconds_each: float
    converged: bool


def iterate(
    expect: Expect, estimator: Callable[[Any], Estimate], estimate: Estimate
) -> Iterator[Iteration]:
    """EM's iterations from a first estimate, without end."""
    while True:
        counts, ll = expect(estimate.tables)
        yield Iteration(estimate.tables, counts, ll, ll + estimate.log_prior)
        estimate = estimator(counts)


def run_em(
    steps: Iterator[Iteration],
    problem: Problem,
    score: Callable[[Iteration], float],
    converged: Rule,
    most: int,
    keep_best: bool = False,
) -> Run:
    """Until `converged`, for `most` iterations, or until another would end past the deadline.

    The result is the last iteration, or with `keep_best` that of the highest score. Ctrl-C ends
    the run too, unless it is of the kind that has no limit on its effort.
    """
    began, deadline, scores = work_clock(), problem.deadline, []
    run: Run | None = None
    with deadline.interruptible(lambda: run and problem.options.anytime):
        for done, now in enumerate(steps, 1):
            scores.append(score(now))
            seconds, settled = (work_clock() - began) / done, converged(scores)
            if run is None or not keep_best or scores[-1] >= run.score:
                run = Run(now, scores[-1], done, seconds, settled)
            run = run._replace(seconds_each=seconds, converged=settled)
            problem.progress(done, None, "fitting tables by EM")
            if settled or done >= most or not deadline.allows(seconds):
                break
    assert run is not None
    return run


def gains_under(tolerance: float) -> Rule:
    """For a score that never falls."""
    return lambda scores: scores[-1] - (scores[-2] if scores[1:] else -math.inf) <= tolerance


def levels_off(validated: bool, after: int = 0) -> Rule:
    """The fit to the training rows may fall as priors tighten, so there any change counts."""

    def rule(scores: list[float]) -> bool:
        earlier, latest = scores[after:-_PATIENCE], scores[-_PATIENCE:]
        if not earlier:
            return False
        change = max(latest) - max(earlier) if validated else max(latest) - min(latest)
        return math.isnan(change) or change <= _WORTHWHILE * abs(scores[-1])

    return rule
