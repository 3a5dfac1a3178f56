"""Parameter EM: the tables of a given graph, from data with missing values."""

import math
from typing import NamedTuple

import numpy as np

from bncli.graph.atoms import search_tree
from bncli.graph.dag import Dag
from bncli.graph.junction_tree import tree_from_order
from bncli.inference.expectation import Expectation
from bncli.learning.fit.counts import smooth
from bncli.learning.problem import Problem, Structure
from bncli.model.dataset import MISSING, Dataset
from bncli.model.network import check_structure
from bncli.progress import note
from bncli.scoring.counting import Counter
from bncli.scoring.criteria import family_counts

CONVERGED = 1e-7  # nats gained in one iteration, per row
_MOST_ITERATIONS = 500
_DRAWS = 4  # completions of a row of weight 1 ...
_MOST_DRAWS = 400_000  # ... unless that would make more than this; each row gets at least one


class Incomplete:
    """Data split into its complete rows, which are counted once, and the rest."""

    def __init__(self, data: Dataset) -> None:
        counted, blank = data.row_weights() > 0, data.codes.min(0) == MISSING
        self.data = data
        self.complete = Counter(data.take_rows(counted & ~blank))
        self.partial = data.take_rows(counted & blank)

    def available_counts(self, parents: Dag) -> list[np.ndarray]:
        """Each family's counts over the rows that have all of it."""
        partial, weights = self.partial, self.partial.row_weights()
        tables = family_counts(self.complete, parents)
        for v, table in enumerate(tables):
            codes = partial.codes[[*parents[v], v]]
            known = codes.min(0) != MISSING
            np.add.at(table, tuple(codes[:, known]), weights[known])
        return tables


class Fit(NamedTuple):
    """Expected counts, and the log-likelihood of the observed cells under their proportions."""

    counts: list[np.ndarray]
    ll: float


class EM:
    """EM for one structure over all the variables."""

    def __init__(self, rows: Incomplete, structure: Structure, problem: Problem) -> None:
        parents, cards = structure.parents, rows.data.cards
        check_structure(rows.data.variables, parents)
        if structure.order is None:
            tree = search_tree(parents, cards)
        else:
            tree = tree_from_order(parents, cards, structure.order)
        self._rows, self._problem = rows, problem
        self._known = family_counts(rows.complete, parents)
        self.expectation = Expectation(rows.partial, parents, tree)

    def fit(self, counts: list[np.ndarray], tolerance: float = CONVERGED) -> Fit:
        """Iterate from a guess at the counts, until converged or out of time.

        What rises is the likelihood of the data and the pseudo-counts together.
        """
        problem, pseudo_count = self._problem, self._problem.options.pseudo_count
        tables, last = smooth(counts, pseudo_count or 1.0), -math.inf  # EM never leaves a zero
        for iteration in range(1, _MOST_ITERATIONS + 1):
            partial, ll = self.expectation.counts(tables)
            counts = [a + b for a, b in zip(self._known, partial, strict=True)]
            known = zip(self._known, tables, strict=True)
            objective = ll + sum(_weighted_log(n + pseudo_count, table) for n, table in known)
            problem.progress(iteration, None, "fitting tables by EM")
            if objective - last <= tolerance * self._rows.data.total_weight:
                break
            if problem.out_of_time():
                break
            tables, last = smooth(counts, pseudo_count), objective
        else:
            note(f"EM stopped after {_MOST_ITERATIONS} iterations, before it had converged")
        return self.evaluate(counts)

    def evaluate(self, counts: list[np.ndarray]) -> Fit:
        """These counts as they are, with their likelihood."""
        return Fit(counts, self._log_likelihood(smooth(counts, 0.0)))

    def complete(self, counts: list[np.ndarray], draw: int) -> Dataset:
        """The data with its blanks drawn from the posterior. A row's copies share its weight."""
        complete, partial = self._rows.complete.data, self._rows.partial
        options, weights = self._problem.options, partial.row_weights()
        # A power of two keeps the weights in the form that is fastest to count.
        rate = min(_DRAWS, 2.0 ** math.floor(math.log2(_MOST_DRAWS / max(weights.sum(), 1))))
        times = np.ceil(weights * rate).astype(np.int64)
        tables = smooth(counts, options.pseudo_count or 1.0)
        drawn = self.expectation.draw(tables, times, (options.seed, draw))
        return Dataset(
            complete.variables,
            np.concatenate([complete.codes, drawn], axis=1),
            np.concatenate([complete.row_weights(), np.repeat(weights / times, times)]),
        )

    def _log_likelihood(self, tables: tuple[np.ndarray, ...]) -> float:
        partial = self._rows.partial.row_weights() * self.expectation.log_evidence(tables)
        return float(partial.sum()) + sum(map(_weighted_log, self._known, tables))


def _weighted_log(counts: np.ndarray, table: np.ndarray) -> float:
    seen = counts > 0
    return float((counts[seen] * np.log(table[seen])).sum())
