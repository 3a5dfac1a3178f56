"""The search of one resample (Friedman, Goldszmidt and Wyner, 1999)."""

import math
from dataclasses import dataclass, replace

import numpy as np

from bncli.evaluation.copies import counts_cases, weighted
from bncli.graph.dag import Dag, arcs_of, from_arcs
from bncli.learning.constraints import Constraints
from bncli.learning.deadline import Deadline
from bncli.learning.fit.rows import TrainingRows
from bncli.learning.options.declarations import Options
from bncli.learning.problem import Problem, Structure
from bncli.learning.search.choose import search
from bncli.learning.search.structural_em import StructuralEM
from bncli.model.dataset import Dataset


@dataclass(frozen=True, eq=False)
class Resampler:
    """Called with a resample's number, which with the seed fixes its rows and its search."""

    data: Dataset
    options: Options
    constraints: Constraints
    seconds: float = math.inf  # for each search

    def __call__(self, number: int) -> tuple[Structure, bool]:
        """The structure, and whether time cut its search short.

        The columns are shuffled too. Searches break ties by their order, and an early tie can
        settle later arcs, which would then look certain.
        """
        random = np.random.default_rng([self.options.seed, number])
        rows, columns = self.rows(random), random.permutation(len(self.data.variables))
        constraints = _shuffled(self.constraints, columns)
        problem = Problem(
            rows.take_variables(columns.tolist()),
            replace(self.options, seed=int(random.integers(2**63))),
            constraints,
            Structure(constraints.required),
            deadline=Deadline(self.seconds),
        )
        if problem.data.complete or self.options.score is None:
            found = search(problem)
        else:
            found = StructuralEM(TrainingRows(problem.data), problem).search()
        if problem.deadline.interrupted:
            raise KeyboardInterrupt  # half a search is no vote
        structure = Structure(_renumbered(found.parents, columns), found.steps)
        return structure, problem.deadline.timed_out

    def rows(self, random: np.random.Generator) -> Dataset:
        """Whole weights are counts of cases, which are drawn one by one. Other weights stay with
        their rows, and a group's rows are drawn together."""
        data = self.data
        if data.groups is not None:
            groups, ids = np.unique(data.groups, return_inverse=True)
            drawn = random.multinomial(len(groups), np.full(len(groups), 1 / len(groups)))
            return weighted(data, drawn[ids] * data.row_weights())
        if data.weights is None:
            return data.take_rows(random.integers(data.rows, size=data.rows))
        if counts_cases(data):
            weights = random.multinomial(int(data.total_weight), data.weights / data.total_weight)
        else:
            live = data.weights > 0
            weights = random.multinomial(live.sum(), live / live.sum()) * data.weights
        return weighted(data, weights.astype(float))


def _shuffled(constraints: Constraints, columns: np.ndarray) -> Constraints:
    return replace(
        constraints,
        cards=constraints.cards[columns],
        allowed=constraints.allowed[np.ix_(columns, columns)],
        required=_renumbered(constraints.required, columns.argsort()),
    )


def _renumbered(parents: Dag, new: np.ndarray) -> Dag:
    return from_arcs(len(parents), [(new[a], new[b]) for a, b in arcs_of(parents)])
