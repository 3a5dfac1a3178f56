"""Parameter EM: the tables of a given graph, from data with missing values."""

import math
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from bncli.learning.fit import Estimate, Estimator, Tables
from bncli.learning.fit.counts import smooth, smoothed_counts
from bncli.learning.fit.expectation import EStep, Graph
from bncli.learning.fit.incomplete import Incomplete
from bncli.learning.problem import Problem, Structure
from bncli.model.dataset import MISSING, Dataset
from bncli.progress import note

CONVERGED = 1e-7  # nats gained in one iteration, per row
_MOST_ITERATIONS = 500
_DRAWS = 4  # completions of a row of weight 1 ...
_MOST_DRAWS = 400_000  # ... unless that would make more than this; each row gets at least one
_RANDOM_STARTS, _TRIAL_ITERATIONS = 8, 25


class Iteration(NamedTuple):
    tables: Tables
    counts: Tables  # expected under those
    ll: float
    objective: float  # with the log prior; it never falls while the prior stays the same


def iterate(expect: EStep, estimator: Estimator, estimate: Estimate) -> Iterator[Iteration]:
    """EM's iterations from a first estimate, without end."""
    while True:
        counts, ll = expect(estimate.tables)
        yield Iteration(estimate.tables, counts, ll, ll + estimate.log_prior)
        estimate = estimator(counts)


def draw_rate(data: Dataset) -> float:
    """Completions for each unit of weight. A power of two keeps the weights quick to count."""
    return min(_DRAWS, 2.0 ** math.floor(math.log2(_MOST_DRAWS / max(data.total_weight, 1))))


class Fit(NamedTuple):
    """Expected counts, and what gives the log-likelihood of the observed cells under any tables."""

    counts: list[np.ndarray]
    log_likelihood: Callable[[Tables], float]


class EM:
    """EM with smoothed counts, for one structure over all the variables."""

    def __init__(self, rows: Incomplete, structure: Structure, problem: Problem) -> None:
        self._rows, self._problem = rows, problem
        self._expect = EStep(rows, Graph(structure.parents, structure.order))
        self.expectation = self._expect.partial

    def first_counts(self) -> Tables:
        """A guess at the counts, from the rows that have each family whole.

        For a variable that is never observed, that guess is symmetric, and EM would stay there.
        Its families take the best of a few random starts.
        """
        parents = self._expect.graph.parents
        counts = self._rows.available_counts(parents)
        latent = set(np.flatnonzero(self._rows.data.codes.max(1) == MISSING).tolist())
        if latent.isdisjoint(u for others in parents for u in others):
            return counts
        rng = np.random.default_rng(self._problem.options.seed)

        def trial() -> Iteration:
            for v, others in enumerate(parents):
                if latent & {v, *others}:
                    counts[v] = 10 * rng.exponential(size=counts[v].shape)
            return self._converge(counts, CONVERGED, _TRIAL_ITERATIONS)[0]

        return max((trial() for _ in range(_RANDOM_STARTS)), key=lambda last: last.objective).counts

    def fit(self, counts: Tables, tolerance: float = CONVERGED) -> Fit:
        """Iterate from a guess at the counts, until converged or out of time."""
        last, stopped = self._converge(counts, tolerance, _MOST_ITERATIONS)
        if not stopped:
            note(f"EM stopped after {_MOST_ITERATIONS} iterations, before it had converged")
        return self.evaluate(last.counts)

    def evaluate(self, counts: Tables) -> Fit:
        """These counts as they are, with their likelihood."""
        return Fit(list(counts), self._expect.log_likelihood)

    def _converge(self, counts: Tables, tolerance: float, most: int) -> tuple[Iteration, bool]:
        problem, pseudo_count = self._problem, self._problem.options.pseudo_count
        estimator, last = smoothed_counts(pseudo_count), -math.inf
        # EM never leaves a zero, so it starts without any.
        first = estimator(counts) if pseudo_count else Estimate(smooth(counts, 1.0), 0.0)
        for done, now in enumerate(islice(iterate(self._expect, estimator, first), most), 1):
            problem.progress(done, None, "fitting tables by EM")
            gain, last = now.objective - last, now.objective
            if gain <= tolerance * self._rows.data.total_weight or problem.out_of_time():
                return now, True
        return now, False

    def complete(self, counts: Tables, draw: int) -> Dataset:
        """The data with its blanks drawn from the posterior."""
        options = self._problem.options
        tables = smooth(counts, options.pseudo_count or 1.0)
        return self._expect.complete(
            tables, draw_rate(self._rows.partial), (options.seed, draw)
        ).data
