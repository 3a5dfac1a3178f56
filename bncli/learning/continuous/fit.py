"""Fitting a graph with continuous variables: by sums, or by EM from a completion of the rows."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from bncli.learning.continuous.estimator import fit_gaussian
from bncli.learning.continuous.expectation import HybridEStep
from bncli.learning.continuous.parts import discrete_part
from bncli.learning.continuous.scales import floor_of
from bncli.learning.fit import Estimate, Tables
from bncli.learning.fit.counts import smoothed_counts
from bncli.learning.fit.em import Iteration, Run, iterate, run_em
from bncli.learning.fit.expectation import Completion, EStep, Graph
from bncli.learning.fit.graphs import MOST_ITERATIONS, log_linear_estimator
from bncli.learning.fit.rows import TrainingRows
from bncli.learning.options.declarations import Options
from bncli.learning.problem import Problem
from bncli.model.dataset import MISSING
from bncli.model.network import Network
from bncli.model.record import Learned

ROUGHLY, CONVERGED = 1e-3, 1e-6  # nats for each row, that the last few iterations may still gain
_PATIENCE = 4


class HybridFit(NamedTuple):
    """The score of its `run` is per validation row, or per training row if there are none."""

    expect: HybridEStep  # of the training rows
    run: Run

    @property
    def graph(self) -> Graph:
        return self.expect.graph

    @property
    def tables(self) -> Tables:
        return self.run.best.tables

    def completion(self, seed: int) -> Completion:
        return self.expect.complete(self.tables, seed)

    def log_likelihood(self, rows: TrainingRows) -> float:
        return HybridEStep(rows.data, self.graph).log_likelihood(self.tables)

    def network(self, problem: Problem, steps: int) -> Network:
        """In standard scores. With the log-likelihood of its rows, if those are the problem's."""
        known: Learned = {"ll": self.run.best.ll} if problem.data is self.expect.data else {}
        variables, observed = self.expect.variables, len(self.expect.data.cards)
        return Network(
            variables,
            self.expect.parents,
            tuple(self.tables),
            order=self.graph.order and (*self.graph.order, *range(observed, len(variables))),
            learned=Learned(steps=steps) | known,
            hidden=tuple(variable.name for variable in variables[observed:]),
        )


def fit_hybrid(
    expect: HybridEStep,
    statistics: Tables,
    problem: Problem,
    valid: HybridEStep | None = None,
    tolerance: float = ROUGHLY,
    most: int = MOST_ITERATIONS,
) -> HybridFit:
    """EM from a guess at the statistics. With `valid` rows, the tables that were best on those."""
    cases, options = (valid or expect).data.total_weight, problem.options
    if expect.data.complete and expect.graph.states == 1 and options.tables != "loglinear":
        most = 1

    def score(now: Iteration) -> float:
        return (valid.log_likelihood(now.tables) if valid else now.ll) / cases

    def converged(scores: list[float]) -> bool:
        earlier, latest = scores[:-_PATIENCE], scores[-_PATIENCE:]
        if not earlier:
            return False
        # The fit to the training rows may fall as priors tighten, so there any change counts.
        return not max(latest) - (max(earlier) if valid else min(latest)) > tolerance

    steps = _iterations(expect, statistics, options)
    return HybridFit(expect, run_em(steps, problem, score, converged, most, bool(valid)))


def _iterations(expect: HybridEStep, statistics: Tables, options: Options) -> Iterator[Iteration]:
    """The priors are learned along the way, so no objective but the likelihood is kept."""
    data, graph = expect.data, expect.graph
    first, end = len(data.cards) - len(data.numbers), len(data.cards)
    floors = [floor_of(variable.measurement) for variable in data.variables[first:]]
    known = data.codes[first:] != MISSING
    readings = [math.inf if each.all() else float(data.row_weights() @ each) for each in known]
    log_linear = None
    if options.tables == "loglinear" and first:
        own = graph._replace(parents=graph.parents[:first])
        part = EStep(TrainingRows(discrete_part(data)), own)
        log_linear = log_linear_estimator(part, options.seed)
    discrete = log_linear or smoothed_counts(options.pseudo_count)

    def estimate(statistics: Tables) -> Estimate:
        tables = list(discrete([*statistics[:first], *statistics[end:]]).tables)
        if log_linear:
            log_linear.learn_priors()
        tables[first:first] = (
            fit_gaussian(moments, floor, options.pseudo_count, count)
            for moments, floor, count in zip(statistics[first:end], floors, readings, strict=True)
        )
        return Estimate(tables, 0.0)

    if log_linear:
        estimate(statistics)  # the first guess at the priors can be far too narrow
    elif not (options.pseudo_count or data.complete):  # EM never leaves a zero
        statistics = [*(counts + 1e-3 for counts in statistics[:first]), *statistics[first:]]
    return iterate(expect, estimate, estimate(statistics))
