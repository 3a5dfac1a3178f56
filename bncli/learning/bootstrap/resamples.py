"""The search of one resample (Friedman, Goldszmidt and Wyner, 1999)."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bncli.graph.dag import Dag, arcs_of, from_arcs
from bncli.learning.constraints import Constraints
from bncli.learning.fit.incomplete import Incomplete
from bncli.learning.learn import search
from bncli.learning.options import Options
from bncli.learning.problem import Problem, Structure
from bncli.learning.structural_em import StructuralEM
from bncli.model.dataset import Dataset
from bncli.native.clock import work_clock


@dataclass(frozen=True, eq=False)
class Resampler:
    """Called with a resample's number, which with the seed fixes its rows and its search."""

    data: Dataset  # over the searched variables
    options: Options
    constraints: Constraints
    seconds: float = math.inf  # for each search

    def __call__(self, number: int) -> Structure:
        """The columns are shuffled too. Searches break ties by their order, and an early tie can
        settle later arcs, which would then look certain."""
        random = np.random.default_rng([self.options.seed, number])
        rows, columns = self.rows(random), random.permutation(len(self.data.variables))
        constraints = _shuffled(self.constraints, columns)
        problem = Problem(
            rows.take_variables(columns.tolist()),
            replace(self.options, seed=int(random.integers(2**63))),
            constraints,
            Structure(constraints.required),
            deadline=work_clock() + self.seconds,
        )
        if problem.data.complete or self.options.score is None:
            found = search(problem)
        else:
            found = StructuralEM(Incomplete(problem.data), problem, search).run()[0]
        if found.interrupted:
            raise KeyboardInterrupt  # half a search is no vote
        return found._replace(parents=_renumbered(found.parents, columns), order=None)

    def rows(self, random: np.random.Generator) -> Dataset:
        """Whole weights are counts of cases, which are drawn one by one. Other weights stay with
        their rows."""
        data = self.data
        if data.weights is None:
            return data.take_rows(random.integers(data.rows, size=data.rows))
        if self._weights_are_counts:
            weights = random.multinomial(int(data.total_weight), data.weights / data.total_weight)
        else:
            live = data.weights > 0
            weights = random.multinomial(live.sum(), live / live.sum()) * data.weights
        return replace(data, weights=weights.astype(float)).take_rows(np.flatnonzero(weights))

    @cached_property
    def _weights_are_counts(self) -> bool:
        return self.data.total_weight < 2**53 and not (self.data.row_weights() % 1).any()


def _shuffled(constraints: Constraints, columns: np.ndarray) -> Constraints:
    return replace(
        constraints,
        cards=constraints.cards[columns],
        allowed=constraints.allowed[np.ix_(columns, columns)],
        required=_renumbered(constraints.required, columns.argsort()),
    )


def _renumbered(parents: Dag, new: np.ndarray) -> Dag:
    return from_arcs(len(parents), [(new[a], new[b]) for a, b in arcs_of(parents)])
